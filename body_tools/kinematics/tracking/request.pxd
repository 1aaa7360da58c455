cimport cython

from body_tools._native.pose cimport Pose


# One step's arguments, checked. The centre of mass comes last, as one more target.
@cython.final
cdef class Request:
    cdef int link_count
    cdef Pose* goals
    cdef char* is_active
    cdef bint has_height  # of the centre of mass
    cdef double dt
    cdef tuple position_only
    cdef list owners

    cdef int read_targets(self, targets) except -1
    cdef int read_target(self, target, int index) except -1
    cdef int read_center(self, center_of_mass) except -1
