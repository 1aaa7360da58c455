from body_tools._native.pose cimport Pose
from body_tools._native.vector cimport Vector
from body_tools.geometry.proximity.convex cimport Convex
from body_tools.geometry.proximity.distance cimport Separation
from body_tools.geometry.proximity.obb_tree cimport Tree


# Two patches, one of each tree. A patch is a node's index, or ~piece.
cdef struct PatchPair:
    Vector direction  # in the first tree's frame, along which they were last seen apart
    double clear_until  # their gap is at least this, less the cache's `travel`
    double retest_at  # the `travel` from which it is worth trying to do without the children
    PatchPair* children  # NULL, or four; a spare one has patch 0
    int patches[2]


# What the searches between two trees have learnt. All zeros is an empty cache.
ctypedef struct PairCache:
    PatchPair root
    Pose T_first_second  # at the last search
    double travel  # the most that any distance between the two can have changed, over all searches
    int pieces[2]  # the nearest that are known
    bint has_pieces


cdef void track(
    PairCache* cache, const Tree* first, const Tree* second, const Pose* T_first_second, double margin,
    double tolerance, Separation* out,
) noexcept nogil
cdef void forget(PairCache* cache) noexcept nogil
cdef void get_patch(const Tree* tree, int patch, Convex* out) noexcept nogil
cdef double patch_reach(const Tree* tree, int patch) noexcept nogil


cdef inline int larger_side(const Tree** trees, const int* patches) noexcept nogil:
    """Return which of two patches to split. It is a piece only if both are."""
    return patches[0] < 0 or (
        patches[1] > 0 and trees[1].patches.hulls[patches[1]].size > trees[0].patches.hulls[patches[0]].size
    )
