# Levenberg-Marquardt within bounds, from one starting pose. It is a part of solver_kernel.pyx.

from libc.string cimport memcpy, memset

from body_tools._native.vector cimport clamp
from body_tools.kinematics.ik.problem cimport Workspace, range_of, spend_iteration
from body_tools.kinematics.ik.residuals cimport differentiate, evaluate


cdef inline double inner(const double* a, const double* b, Py_ssize_t size) noexcept nogil:
    cdef double total = 0
    cdef Py_ssize_t i
    for i in range(size):
        total += a[i] * b[i]
    return total


cdef inline void solve_normal(
    Workspace* work, Py_ssize_t rows, double damping, double* A, double* y
) noexcept nogil:
    """y = (J J' + damping I)^-1 residual over the free variables, by an LDL' factorisation in `A`."""
    cdef const double* column
    cdef double factor
    cdef Py_ssize_t variable, i, j, k
    memset(A, 0, rows * rows * sizeof(double))
    for variable in range(work.problem.variable_count):
        if work.is_free[variable]:
            column = work.jacobian + variable * rows
            for i in range(rows):
                # With several effectors, most joints move only some of them.
                if rows > 6 and column[i] == 0:
                    continue
                for j in range(i & ~1, rows):
                    A[i * rows + j] += column[i] * column[j]
    for i in range(rows):
        y[i] = work.residual[i]
    for k in range(rows):
        # Rounding can take a pivot of a singular matrix below zero.
        A[k * rows + k] = 1 / (max(A[k * rows + k], 0.0) + damping)
        for i in range(k + 1, rows):
            factor = A[k * rows + i] * A[k * rows + k]
            y[i] -= factor * y[k]
            for j in range(i, rows):
                A[i * rows + j] -= factor * A[k * rows + j]
    for k in range(rows - 1, -1, -1):
        for j in range(k + 1, rows):
            y[k] -= A[k * rows + j] * y[j]
        y[k] *= A[k * rows + k]


cdef inline double bounded(const Workspace* work, int variable, double value) noexcept nogil:
    """A knee only goes part of the way to straight, where the error would no longer tell it to bend."""
    cdef double nearest
    if work.side[variable]:
        nearest = 0.75 * work.straight[variable] + 0.25 * work.values[variable]
        if (value - nearest) * work.side[variable] < 0:
            value = nearest
    return clamp(value, work.lower[variable], work.upper[variable])


cdef inline void propose(
    Workspace* work, Py_ssize_t rows, double damping, double* A, double* y
) noexcept nogil:
    """Fill in `trial`. A variable that meets a bound stays there, and the others make up for it."""
    cdef const double* column
    cdef double value, wanted, scale
    cdef bint blocked
    cdef int variable, _
    cdef Py_ssize_t i
    memcpy(work.residual, work.error, rows * sizeof(double))
    for variable in range(work.problem.variable_count):
        value = work.trial[variable] = work.values[variable]
        work.is_free[variable] = True
        if value <= work.lower[variable] or value >= work.upper[variable]:
            if inner(work.jacobian + variable * rows, work.error, rows) > 0:
                work.is_free[variable] = value < work.upper[variable]
            else:
                work.is_free[variable] = value > work.lower[variable]
    for _ in range(4):
        solve_normal(work, rows, damping, A, y)
        blocked = False
        for variable in range(work.problem.variable_count):
            if work.is_free[variable]:
                column, scale = work.jacobian + variable * rows, range_of(work, variable).scale
                wanted = work.values[variable] + scale * inner(column, y, rows)
                value = work.trial[variable] = bounded(work, variable, wanted)
                if value != wanted:
                    blocked, work.is_free[variable] = True, False
                    for i in range(rows):
                        work.residual[i] -= column[i] * (value - work.values[variable]) / scale
        if not blocked:
            return


cdef inline void propose_for_one(Workspace* work, double damping) noexcept nogil:
    """`propose` for one effector. With a constant size and local arrays, the compiler unrolls the loops."""
    cdef double A[36]
    cdef double y[6]
    propose(work, 6, damping, A, y)


cdef inline void slide_near(Workspace* work) noexcept nogil:
    """Move only the prismatic joints, whose error is linear: damped steps would crawl along a long rail."""
    cdef int variable, rows = work.problem.row_count
    differentiate(work)
    for variable in range(work.problem.variable_count):
        if not range_of(work, variable).slides:
            memset(work.jacobian + variable * rows, 0, rows * sizeof(double))
    propose(work, rows, 1e-6, work.normal, work.solution)
    if evaluate(work, work.trial, work.trial_error) < work.cost:
        work.values, work.trial = work.trial, work.values
    work.cost = evaluate(work, work.values, work.error)


cdef inline bint descend(Workspace* work, int patience, double progress) noexcept nogil:
    """Improve `values` until every effector is at its goal, and return whether they are.

    It gives up when `patience` iterations leave more than the fraction `progress` of the cost.
    """
    cdef double cost, damping = 0.1
    cdef bint moved = True
    cdef int waited = 0, rows = work.problem.row_count
    work.cost = evaluate(work, work.values, work.error)
    # Turning joints alone cannot make up an error of this size.
    if work.cost > 100 and not work.met and spend_iteration(work):
        slide_near(work)
    cdef double earlier = work.cost
    while not work.met and spend_iteration(work):
        if moved:
            differentiate(work)
        # Damping in proportion to the cost bounds the step, and vanishes at the answer.
        if rows == 6:
            propose_for_one(work, damping * work.cost + 1e-14)
        else:
            propose(work, rows, damping * work.cost + 1e-14, work.normal, work.solution)
        cost = evaluate(work, work.trial, work.trial_error)
        moved = cost < work.cost or work.met
        if moved:
            work.values, work.trial = work.trial, work.values
            work.error, work.trial_error = work.trial_error, work.error
            work.cost, damping = cost, max(damping / 3, 1e-3)
        else:
            damping *= 8
        waited += 1
        # Near an answer at a singularity, progress is slow but worth waiting for.
        if waited >= (4 * patience if work.cost < 1e-5 else patience):
            if not work.cost < progress * earlier:
                break
            earlier, waited = work.cost, 0
    return work.met
