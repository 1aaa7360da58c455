cimport cython

from body_tools.collision.kernels.pair_kernel cimport PairTable
from body_tools.collision.kernels.workspace cimport Workspace
from body_tools.geometry.proximity.patch_search cimport PairCache
from body_tools.geometry.proximity.penetration cimport Contact, Parting


ctypedef struct PairMemory:
    PairCache cache
    Parting parting
    double parted_at  # the cache's `travel` when `parting` was last updated


# A contact in the world's frame.
ctypedef struct PairContact:
    Contact contact
    int pair


@cython.final
cdef class ContactFinder:
    cdef readonly PairTable table
    cdef double tolerance
    cdef PairMemory** memories
    cdef int memory_count
    cdef int last_nearest
    cdef bint is_busy

    cdef list search(self, q, T_world_root, T_world_others, double margin, bint only_nearest)
    cdef int find_within(
        self, Workspace* workspace, int count, double margin, PairContact* out
    ) noexcept nogil
    cdef int find_nearest(self, Workspace* workspace, PairContact* out) noexcept nogil
    cdef bint find_pair(
        self, const Workspace* workspace, int pair, double margin, PairContact* out
    ) noexcept nogil
    cdef PairMemory* memory_of(self, int pair) noexcept nogil
    cdef object describe(self, const PairContact* found)


cdef int nearer_first(const void* one, const void* other) noexcept nogil
