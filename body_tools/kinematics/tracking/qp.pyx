"""A small, dense, strictly convex quadratic program, by Goldfarb and Idnani's dual active-set method.

It starts at the unconstrained minimum and takes in one violated constraint at a time. So after rows are added
or their bounds are changed, `resume` goes on from the last answer. It is written here because one call of a
QP library from Python costs more than a whole tracking step may.
"""

cimport cython
from libc.math cimport INFINITY, fabs, sqrt
from libc.string cimport memcpy, memset

from body_tools._native.arrays cimport allocate, doubles_of

import numpy as np

# A constraint may be violated by this much.
cdef double TOLERANCE = 1e-10
# A normal depends on the active ones if no more than this share of its length is outside their span.
cdef double DEPENDENT = 1e-9


@cython.final
cdef class QuadraticProgram:
    def __cinit__(self, int size, int capacity, int equality_count):
        cdef int room = size + 1
        self.equality_count = equality_count
        self.size, self.capacity, self.owners, self.equality_tolerance = size, capacity, [], 1e-9
        cdef double* vectors = <double*>allocate(self.owners, 9 * room, sizeof(double))
        self.linear, self.lower, self.upper = vectors, vectors + room, vectors + 2 * room
        self.x, self.multipliers, self.center = vectors + 3 * room, vectors + 4 * room, vectors + 5 * room
        self.point, self.normal, self.rates = vectors + 6 * room, vectors + 7 * room, vectors + 8 * room
        self.active = <int*>allocate(self.owners, 2 * room, sizeof(int))
        # Rows are factorised in fours, so three rows of zeros follow the last.
        self.factor = <double*>allocate(self.owners, (room + equality_count + 3) * room, sizeof(double))
        room *= room
        self.hessian = <double*>allocate(self.owners, 3 * room, sizeof(double))
        self.basis, self.triangle = self.hessian + room, self.hessian + 2 * room
        self.rows = <double*>allocate(self.owners, capacity * size + 1, sizeof(double))
        self.bounds = <double*>allocate(self.owners, capacity + 1, sizeof(double))
        self.is_active = <char*>allocate(self.owners, 2 * size + capacity + 1, 1)

    cdef void clear_cost(self) noexcept nogil:
        memset(self.hessian, 0, self.size * self.size * sizeof(double))
        memset(self.linear, 0, self.size * sizeof(double))

    cdef void add_cost(self, const double* row, double goal, double weight) noexcept nogil:
        """Add weight * (row x - goal)^2 / 2."""
        cdef int i
        for i in range(self.size):
            if row[i] != 0:
                add_scaled(self.hessian + i * self.size, row, weight * row[i], i + 1)
                self.linear[i] += weight * row[i] * goal

    cdef void add_three_costs(
        self, const double* rows, const double* goals, const double* scales
    ) noexcept nogil:
        """Add (scale * (row x - goal))^2 / 2 for three rows, in one pass over the Hessian."""
        cdef Py_ssize_t n = self.size, i, k
        cdef double* target
        cdef double a, b, c
        cdef Double2 added
        for i in range(n):
            a, b = scales[0] * scales[0] * rows[i], scales[1] * scales[1] * rows[n + i]
            c = scales[2] * scales[2] * rows[2 * n + i]
            if a == 0 and b == 0 and c == 0:
                continue
            self.linear[i] += a * goals[0] + b * goals[1] + c * goals[2]
            target = self.hessian + i * n
            for k in range(0, i, 2):
                added = double2_all(a) * double2_at(rows + k) + double2_all(b) * double2_at(rows + n + k)
                added = added + double2_all(c) * double2_at(rows + 2 * n + k)
                store_double2(double2_at(target + k) + added, target + k)
            if i % 2 == 0:
                target[i] += a * rows[i] + b * rows[n + i] + c * rows[2 * n + i]

    cdef Ending solve(self) noexcept nogil:
        """Solve, starting on the variables' bounds that the last answer lay on. Those must be finite."""
        cdef int n = self.size, place, count = 0
        cdef int* earlier = self.active + n + 1
        cdef double length
        for place in range(self.active_count):
            earlier[count] = self.active[place]
            count += earlier[count] < 2 * n
        self.active_count = 0
        memset(self.is_active, 0, 2 * n + self.capacity)
        if not self.factorise():
            return NOT_CONVEX
        memcpy(self.center, self.factor + n * n, n * sizeof(double))
        for place in range(self.equality_count):
            memcpy(self.normal, self.factor + (n + 1 + place) * n, n * sizeof(double))
            length = self.orthogonalise(inner(self.normal, self.normal, n))
            if length:
                self.activate(2 * n + place, length, 0)
        for place in range(count):
            length = self.orthogonalise(self.load_normal(earlier[place]))
            if length:
                self.activate(earlier[place], length, 0)
        return self.resume()

    cdef Ending resume(self) noexcept nogil:
        """Solve again with the same cost and equalities, but for their bounds. Rows may have been added."""
        cdef int n = self.size, place, worst = 0, constraint, row, _
        cdef double* along = self.rates
        # Go to the minimum on the active constraints, and let go of any that pulls rather than pushes.
        while worst >= 0:
            memcpy(self.point, self.center, n * sizeof(double))
            for place in range(self.active_count):
                along[place] = self.bound_of(self.active[place])
                along[place] -= inner(self.triangle + place * n, along, place)
                along[place] /= self.triangle[place * n + place]
                self.multipliers[place] = along[place] - inner(self.basis + place * n, self.center, n)
                add_scaled(self.point, self.basis + place * n, self.multipliers[place], n)
            self.solve_triangle(self.multipliers)
            worst = -1
            for place in range(self.active_count):
                if self.multipliers[place] < 0 and not is_equality(self, self.active[place]):
                    worst = place if worst < 0 or self.multipliers[place] < self.multipliers[worst] else worst
            if worst >= 0:
                self.deactivate(worst)
        for _ in range(20 + 4 * (2 * n + self.row_count)):
            self.find_x()
            constraint = self.most_violated()
            if constraint < 0:
                break
            if not self.enforce(constraint):
                return INFEASIBLE
        else:
            return ITERATION_LIMIT
        for row in range(self.equality_count):
            if not fabs(inner(self.rows + row * n, self.x, n) - self.bounds[row]) <= self.equality_tolerance:
                return INFEASIBLE
        return SOLVED if inner(self.x, self.x, n) < INFINITY else NOT_CONVEX

    cdef bint factorise(self) noexcept nogil:
        """Find L. The linear term and the equalities are further rows, and come out divided by it."""
        cdef Py_ssize_t n = self.size, count = n + 1 + self.equality_count, i, j
        cdef double* factor = self.factor
        cdef double* row
        cdef double* below
        memcpy(factor, self.hessian, n * n * sizeof(double))
        memcpy(factor + n * n, self.linear, n * sizeof(double))
        memcpy(factor + n * n + n, self.rows, self.equality_count * n * sizeof(double))
        # Two columns at a time, in which the rows do not wait for each other.
        for j in range(0, n, 2):
            row, below = factor + j * n, factor + j * n + n
            if not invert_pivot(row, j):
                return False
            if j + 1 == n:
                for i in range(n, count):
                    factor[i * n + j] = (factor[i * n + j] - inner(factor + i * n, row, j)) * row[j]
                break
            below[j] = (below[j] - inner(below, row, j)) * row[j]
            if not invert_pivot(below, j + 1):
                return False
            for i in range(j + 2, count, 4):
                eliminate_block(factor + i * n, n, row, j)
        return True

    cdef void substitute_forward(self, double* values, int first) noexcept nogil:
        """Multiply by the inverse of L. The values before `first` are zero."""
        cdef const double* row
        cdef Py_ssize_t n = self.size, start = first, i, k
        cdef double sums[4]
        while start + 4 <= n:
            four_inners(self.factor + start * n + first, n, values + first, start - first, sums)
            for i in range(4):
                row = self.factor + (start + i) * n + start
                for k in range(i):
                    sums[i] += row[k] * sums[k]
                sums[i] = (values[start + i] - sums[i]) * row[i]
            memcpy(values + start, sums, sizeof(sums))
            start += 4
        for i in range(start, n):
            row = self.factor + i * n
            values[i] = (values[i] - inner(row + first, values + first, i - first)) * row[i]

    cdef void find_x(self) noexcept nogil:
        cdef int n = self.size, i
        memcpy(self.x, self.point, n * sizeof(double))
        for i in range(n - 1, -1, -1):
            self.x[i] *= self.factor[i * n + i]
            add_scaled(self.x, self.factor + i * n, -self.x[i], i)

    cdef double bound_of(self, int constraint) noexcept nogil:
        if constraint >= 2 * self.size:
            return self.bounds[constraint - 2 * self.size]
        return -self.upper[constraint // 2] if constraint % 2 else self.lower[constraint // 2]

    cdef double load_normal(self, int constraint) noexcept nogil:
        """Set `normal` to the constraint's, as the search sees it, and return its squared length."""
        cdef int n = self.size
        if constraint >= 2 * n:
            memcpy(self.normal, self.rows + (constraint - 2 * n) * n, n * sizeof(double))
            self.substitute_forward(self.normal, 0)
        else:
            memset(self.normal, 0, n * sizeof(double))
            self.normal[constraint // 2] = -1 if constraint % 2 else 1
            self.substitute_forward(self.normal, constraint // 2)
        return inner(self.normal, self.normal, n)

    cdef double orthogonalise(self, double squared_length) noexcept nogil:
        """Split `normal` into the next rows of `triangle` and `basis`, and return the latter's size or 0."""
        cdef int n = self.size, count = self.active_count, place, i, _
        cdef double* rest = self.basis + count * n
        cdef double* parts = self.triangle + count * n
        cdef double sums[4]
        cdef double part, before = squared_length, after = 0
        memcpy(rest, self.normal, n * sizeof(double))
        memset(parts, 0, count * sizeof(double))
        # A second pass mends the rounding of a first that cancelled most of the vector.
        for _ in range(2):
            for place in range(0, count - 3, 4):
                four_inners(self.basis + place * n, n, rest, n, sums)
                subtract_four(rest, self.basis + place * n, sums, n)
                for i in range(4):
                    parts[place + i] += sums[i]
            for place in range(count - count % 4, count):
                part = inner(self.basis + place * n, rest, n)
                parts[place] += part
                add_scaled(rest, self.basis + place * n, -part, n)
            after = inner(rest, rest, n)
            if after > 1e-3 * before:
                break
            before = after
        return sqrt(after) if count < n and after > DEPENDENT * DEPENDENT * squared_length else 0

    cdef void solve_triangle(self, double* values) noexcept nogil:
        """Turn a vector's parts along the basis into its parts along the active normals."""
        cdef int place
        for place in range(self.active_count - 1, -1, -1):
            values[place] /= self.triangle[place * self.size + place]
            add_scaled(values, self.triangle + place * self.size, -values[place], place)

    cdef void activate(self, int constraint, double length, double multiplier) noexcept nogil:
        """Make the constraint that was last orthogonalised active."""
        cdef int n = self.size, place = self.active_count, i
        cdef double scale = 1 / length
        for i in range(n):
            self.basis[place * n + i] *= scale
        self.triangle[place * n + place] = length
        self.active[place], self.multipliers[place], self.is_active[constraint] = constraint, multiplier, True
        self.active_count += 1

    cdef void deactivate(self, int place) noexcept nogil:
        """Remove one row of `triangle`, and rotate the basis so that the rest is a triangle again."""
        cdef int n = self.size, row, i
        cdef double cosine, sine, length
        self.is_active[self.active[place]] = False
        self.active_count -= 1
        for row in range(place, self.active_count):
            self.active[row], self.multipliers[row] = self.active[row + 1], self.multipliers[row + 1]
            memcpy(self.triangle + row * n, self.triangle + (row + 1) * n, (row + 2) * sizeof(double))
        for row in range(place, self.active_count):
            cosine, sine = self.triangle[row * n + row], self.triangle[row * n + row + 1]
            length = sqrt(cosine * cosine + sine * sine)
            cosine, sine = cosine / length, sine / length
            for i in range(row, self.active_count):
                rotate_pair(&self.triangle[i * n + row], &self.triangle[i * n + row + 1], cosine, sine)
            for i in range(n):
                rotate_pair(&self.basis[row * n + i], &self.basis[(row + 1) * n + i], cosine, sine)

    cdef int most_violated(self) noexcept nogil:
        cdef int n = self.size, i, worst = -1
        cdef double violation, most = TOLERANCE
        for i in range(n):
            if self.lower[i] - self.x[i] > most and not self.is_active[2 * i]:
                worst, most = 2 * i, self.lower[i] - self.x[i]
            if self.x[i] - self.upper[i] > most and not self.is_active[2 * i + 1]:
                worst, most = 2 * i + 1, self.x[i] - self.upper[i]
        for i in range(self.equality_count, self.row_count):
            if not self.is_active[2 * n + i]:
                violation = self.bounds[i] - inner(self.rows + i * n, self.x, n)
                if violation > most:
                    worst, most = 2 * n + i, violation
        return worst

    cdef bint enforce(self, int constraint) noexcept nogil:
        """Move onto a violated constraint, letting go of those in the way. Returns False if nothing can."""
        cdef int n = self.size, place, leaving
        cdef double squared_length = self.load_normal(constraint), multiplier = 0, length, stride, noise
        while True:
            length = self.orthogonalise(squared_length)
            memcpy(self.rates, self.triangle + self.active_count * n, self.active_count * sizeof(double))
            self.solve_triangle(self.rates)
            stride, leaving = INFINITY, -1
            if length:
                stride = max(self.bound_of(constraint) - inner(self.normal, self.point, n), 0.0)
                stride /= length * length
            noise = 1e-12 * sqrt(inner(self.rates, self.rates, self.active_count))
            for place in range(self.active_count):
                if self.rates[place] > noise and not is_equality(self, self.active[place]):
                    if self.multipliers[place] < stride * self.rates[place]:
                        stride, leaving = max(self.multipliers[place], 0.0) / self.rates[place], place
            if not stride < INFINITY:
                return False
            if length:
                add_scaled(self.point, self.basis + self.active_count * n, stride, n)
            add_scaled(self.multipliers, self.rates, -stride, self.active_count)
            multiplier += stride
            if leaving < 0:
                self.activate(constraint, length, multiplier)
                return True
            self.deactivate(leaving)


cdef inline bint is_equality(QuadraticProgram program, int constraint) noexcept nogil:
    return 2 * program.size <= constraint < 2 * program.size + program.equality_count


cdef inline bint invert_pivot(double* row, Py_ssize_t column) noexcept nogil:
    """Finish a row of the factor, with its diagonal as the reciprocal. Returns False if there is none."""
    cdef double pivot = row[column] - inner(row, row, column)
    if not 0 < pivot < INFINITY:
        return False
    row[column] = 1 / sqrt(pivot)
    return True


cdef inline void eliminate_block(
    double* rows, Py_ssize_t width, const double* pivot_rows, Py_ssize_t column
) noexcept nogil:
    """Finish an even column of the factor and the next one, in four rows."""
    cdef const double* second = pivot_rows + width
    cdef Double2 sums[8]
    cdef Double2 values
    cdef double* place
    cdef Py_ssize_t row, k
    for row in range(8):
        sums[row] = double2_all(0)
    for k in range(0, column, 2):
        for row in range(4):
            values = double2_at(rows + row * width + k)
            sums[row] = sums[row] + values * double2_at(pivot_rows + k)
            sums[4 + row] = sums[4 + row] + values * double2_at(second + k)
    for row in range(4):
        place = rows + row * width + column
        place[0] = (place[0] - double2_sum(sums[row])) * pivot_rows[column]
        place[1] = (place[1] - double2_sum(sums[4 + row]) - place[0] * second[column]) * second[column + 1]


cdef inline void four_inners(
    const double* rows, Py_ssize_t width, const double* vector, Py_ssize_t count, double* out
) noexcept nogil:
    """Write the inner products of four rows with one vector. They share its loads, and run side by side."""
    cdef Double2 sums[4]
    cdef Double2 values
    cdef Py_ssize_t row, k = 0
    sums[0] = sums[1] = sums[2] = sums[3] = double2_all(0)
    while k + 2 <= count:
        values = double2_at(vector + k)
        for row in range(4):
            sums[row] = sums[row] + values * double2_at(rows + row * width + k)
        k += 2
    for row in range(4):
        out[row] = double2_sum(sums[row]) + (rows[row * width + k] * vector[k] if k < count else 0)


cdef inline void subtract_four(
    double* target, const double* rows, const double* factors, Py_ssize_t width
) noexcept nogil:
    """Subtract four rows from a vector, each times its factor."""
    cdef Double2 rest
    cdef Py_ssize_t row, k
    for k in range(0, width - 1, 2):
        rest = double2_at(target + k)
        for row in range(4):
            rest = rest - double2_all(factors[row]) * double2_at(rows + row * width + k)
        store_double2(rest, target + k)
    if width & 1:
        for row in range(4):
            target[width - 1] -= factors[row] * rows[row * width + width - 1]


cdef inline void rotate_pair(double* a, double* b, double cosine, double sine) noexcept nogil:
    a[0], b[0] = cosine * a[0] + sine * b[0], cosine * b[0] - sine * a[0]


cdef int fill(double* target, values, tuple shape) except -1:
    values = np.ascontiguousarray(np.broadcast_to(values, shape), np.float64)
    memcpy(target, doubles_of(values), values.nbytes)
    return 0


def solve_qp(
    hessian, linear, lower, upper, rows, bounds, int equality_count=0, earlier_bounds=None, bint anew=False
):
    cdef int size = len(linear), count = len(bounds)
    cdef QuadraticProgram program = QuadraticProgram(size, count, min(max(equality_count, 0), count))
    program.row_count = count
    fill(program.hessian, hessian, (size, size))
    fill(program.linear, linear, (size,))
    fill(program.lower, lower, (size,))
    fill(program.upper, upper, (size,))
    fill(program.rows, rows, (count, size))
    fill(program.bounds, bounds if earlier_bounds is None else earlier_bounds, (count,))
    cdef Ending ending = program.solve()
    if earlier_bounds is not None and ending != NOT_CONVEX:
        fill(program.bounds, bounds, (count,))
        ending = program.solve() if anew else program.resume()
    return np.array([program.x[i] for i in range(size)]) if ending == SOLVED else None
