# What IKSolver's kernel calls. Each function takes a placed chain, and leaves it placed.

from body_tools.geometry.chains.chain cimport Chain


cdef double ccd_straighten(Chain* chain, double* scratch) noexcept nogil
cdef double ccd_sweep(Chain* chain, double* scratch, long long done) noexcept nogil
cdef bint solve_if_two_link(Chain* chain, double tolerance) noexcept nogil
