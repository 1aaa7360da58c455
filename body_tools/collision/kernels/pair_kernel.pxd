from body_tools._native.pose cimport Pose
from body_tools._native.vector cimport Vector
from body_tools.collision.kernels.workspace cimport Solid, SolidPair, Workspace
from body_tools.model.tree_kernel cimport KinematicTree


cdef class PairTable:
    cdef KinematicTree robot
    cdef const Solid* solids
    cdef const SolidPair* pairs
    cdef int solid_count
    cdef int pair_count
    cdef int other_count
    cdef bint has_patches
    cdef readonly object kept
    cdef list names  # of the solids
    cdef list sets
    cdef list owners

    cpdef add_patches(self)
    cdef tuple pair_names(self, int pair)
    cdef object one_pose(self, object q)
    cdef Pose root_pose(self, object T_world_root) except *
    cdef int open_workspace(self, Workspace* workspace, object T_world_others) except -1


cdef object as_array(Vector point)
cdef Pose orthonormalised(const Pose* pose) noexcept nogil
