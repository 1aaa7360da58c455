cimport cython

from body_tools.kinematics.problem cimport Outcome


@cython.final
cdef class IKResult:
    cdef Outcome outcome
    cdef readonly object q
    cdef readonly object colliding_pair
    cdef bytes moved
    cdef tuple names  # the joints' and the tasks'
    cdef object root_matrix
