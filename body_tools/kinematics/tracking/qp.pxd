cimport cython

from body_tools._native.double2 cimport Double2, double2_all, double2_at, double2_sum, store_double2


cdef enum Ending:
    SOLVED
    INFEASIBLE
    NOT_CONVEX
    ITERATION_LIMIT


# Minimises x'Hx / 2 - b'x for lower <= x <= upper and rows x >= bounds. The first rows are equalities.
# A constraint's number is 2 i for variable i's lower bound, 2 i + 1 for its upper, and 2 size + r for row r.
@cython.final
cdef class QuadraticProgram:
    cdef int size
    cdef int capacity  # the most rows
    cdef double* hessian  # (size, size); only its lower triangle is read
    cdef double* linear  # b
    cdef double* lower
    cdef double* upper
    cdef double* rows  # (capacity, size), each of about unit length
    cdef double* bounds
    cdef int row_count
    cdef int equality_count
    cdef double equality_tolerance  # by how much an equality that repeats others may disagree with them

    cdef double* x
    cdef int* active  # the constraints that x lies on
    cdef double* multipliers
    cdef int active_count

    # With H = L L', the search is for the point u = L'x that is nearest `center` = inverse(L) b.
    cdef double* factor  # L, with the reciprocals of its diagonal
    cdef double* center
    cdef double* point
    cdef double* basis  # orthonormal rows that span the active constraints' normals
    cdef double* triangle  # row k holds the normal of active constraint k in that basis
    cdef double* normal
    cdef double* rates
    cdef char* is_active
    cdef list owners

    cdef void clear_cost(self) noexcept nogil
    cdef void add_cost(self, const double* row, double goal, double weight) noexcept nogil
    cdef void add_three_costs(
        self, const double* rows, const double* goals, const double* scales
    ) noexcept nogil
    cdef Ending solve(self) noexcept nogil
    cdef Ending resume(self) noexcept nogil

    cdef bint factorise(self) noexcept nogil
    cdef void substitute_forward(self, double* values, int first) noexcept nogil
    cdef void find_x(self) noexcept nogil
    cdef double bound_of(self, int constraint) noexcept nogil
    cdef double load_normal(self, int constraint) noexcept nogil
    cdef double orthogonalise(self, double squared_length) noexcept nogil
    cdef void solve_triangle(self, double* values) noexcept nogil
    cdef void activate(self, int constraint, double length, double multiplier) noexcept nogil
    cdef void deactivate(self, int place) noexcept nogil
    cdef int most_violated(self) noexcept nogil
    cdef bint enforce(self, int constraint) noexcept nogil


cdef inline double inner(const double* a, const double* b, Py_ssize_t count) noexcept nogil:
    cdef Double2 even = double2_all(0), odd = even
    cdef Py_ssize_t i = 0
    while i + 4 <= count:
        even = even + double2_at(a + i) * double2_at(b + i)
        odd = odd + double2_at(a + i + 2) * double2_at(b + i + 2)
        i += 4
    if count & 2:
        even = even + double2_at(a + i) * double2_at(b + i)
    return double2_sum(even + odd) + (a[count - 1] * b[count - 1] if count & 1 else 0)


cdef inline void add_scaled(double* target, const double* a, double factor, Py_ssize_t count) noexcept nogil:
    cdef Double2 factors = double2_all(factor)
    cdef Py_ssize_t i
    for i in range(0, count - 1, 2):
        store_double2(double2_at(target + i) + factors * double2_at(a + i), target + i)
    if count & 1:
        target[count - 1] += factor * a[count - 1]
