cimport cython

from body_tools._native.arguments cimport PoseList
from body_tools._native.joint cimport Joint
from body_tools._native.pose cimport Pose
from body_tools._native.vector cimport Vector


cdef extern from "body_tools/model/tree_query.h" nogil:
    ctypedef struct LinkMass:
        Vector center
        double share
        double subtree_share


@cython.final
cdef class KinematicTree:
    cdef Joint* joints  # one for each link; a parent comes before its children
    cdef LinkMass* masses
    cdef Pose root  # where the file puts the root
    cdef readonly int link_count
    cdef readonly int joint_count
    cdef tuple joint_names
    cdef list owners

    cpdef object check(self, object q)
    cdef int read_root(self, object T_world_root, Pose* out) except -1
    cdef object read_roots(self, object T_world_root, Py_ssize_t count, PoseList* out)
