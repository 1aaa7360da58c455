# Slides an answer toward the rest pose, through the poses that are answers too: projected gradient descent
# in the null space of the goals. It is a part of solver_kernel.pyx.

from libc.math cimport INFINITY, fabs
from libc.string cimport memcpy

from body_tools._native.rotation cimport nearest_turn
from body_tools._native.vector cimport clamp
from body_tools.kinematics.ik.descent cimport descend, inner, solve_normal
from body_tools.kinematics.ik.problem cimport (
    JointRange, SolveOptions, Workspace, copy_values, range_of, spend_iteration,
)
from body_tools.kinematics.ik.residuals cimport differentiate, evaluate, weigh


cdef inline double rest_cost(const Workspace* work, const double* values) noexcept nogil:
    """Return half the squared distance from the rest pose."""
    cdef double way, total = 0
    cdef int variable
    for variable in range(work.problem.variable_count):
        way = (work.rest[variable] - values[variable]) / range_of(work, variable).scale
        total += way * way
    return total / 2


cdef inline void project_pull(Workspace* work, double gain) noexcept nogil:
    """Fill in `trial`: `gain` of the way to rest, less what the linearised goals and the bounds forbid."""
    cdef const double* column
    cdef double scale, wanted, value
    cdef bint is_free, settled
    cdef int variable, i, _, rows = work.problem.row_count
    for variable in range(work.problem.variable_count):
        work.aim[variable] = work.values[variable] + gain * (work.rest[variable] - work.values[variable])
        work.is_free[variable] = work.lower[variable] < work.upper[variable]
        work.trial[variable] = work.values[variable]
    for _ in range(10):
        memcpy(work.residual, work.error, rows * sizeof(double))
        for variable in range(work.problem.variable_count):
            column, scale = work.jacobian + variable * rows, range_of(work, variable).scale
            value = work.aim[variable] if work.is_free[variable] else work.trial[variable]
            for i in range(rows):
                work.residual[i] -= column[i] * (value - work.values[variable]) / scale
        solve_normal(work, rows, 1e-10, work.normal, work.solution)
        settled = True
        for variable in range(work.problem.variable_count):
            column, scale = work.jacobian + variable * rows, range_of(work, variable).scale
            wanted = work.aim[variable] + scale * inner(column, work.solution, rows)
            value = clamp(wanted, work.lower[variable], work.upper[variable])
            is_free = fabs(value - wanted) < 1e-7 and work.lower[variable] < work.upper[variable]
            if is_free != work.is_free[variable] or not (is_free or value == work.trial[variable]):
                settled = False
            work.trial[variable], work.is_free[variable] = value, is_free
        if settled:
            return


cdef inline double longest_move(const Workspace* work, const double* values) noexcept nogil:
    """Return the most that a variable differs from `best`."""
    cdef double longest = 0
    cdef int variable
    for variable in range(work.problem.variable_count):
        longest = max(longest, fabs(values[variable] - work.best[variable]) / range_of(work, variable).scale)
    return longest


cdef inline void slide_to_rest(Workspace* work) noexcept nogil:
    """Take strides from `best`, which is evaluated in `values`, and meet the goals again after each."""
    # As in a walk of the loops, short strides keep the pose on its branch and each loop in its assembly.
    cdef double stride = 0.25, gain = 1, cost = rest_cost(work, work.best)
    cdef double longest, share, move, scale, slope, saved
    cdef int variable, _
    for _ in range(200):
        if gain < 1e-4 or not spend_iteration(work):
            return
        differentiate(work)
        project_pull(work, gain)
        longest = longest_move(work, work.trial)
        if not longest > 1e-4 * min(gain, 1.0):
            return
        share, slope = min(1.0, stride / longest), 0
        for variable in range(work.problem.variable_count):
            move, scale = share * (work.trial[variable] - work.best[variable]), range_of(work, variable).scale
            slope += move * (work.rest[variable] - work.best[variable]) / (scale * scale)
            work.values[variable] = clamp(
                work.best[variable] + move, work.lower[variable], work.upper[variable]
            )
        saved = 0
        if descend(work, 4, 0.6) and longest_move(work, work.values) < 2 * stride:
            saved = cost - rest_cost(work, work.values)
        if saved > 0:
            copy_values(work, work.values, work.best)
            cost -= saved
            # The gain that would have been best for this stride, by a parabola, serves for the next.
            gain *= share * (slope / (2 * (slope - saved)) if saved < 0.875 * slope else 4)
        else:
            copy_values(work, work.best, work.values)
            evaluate(work, work.values, work.error)
            gain *= share / 4


cdef inline void pull_to_rest(Workspace* work, const double* rest) noexcept nogil:
    """If `best` is an answer, bring it as near to the pose `rest` as it can get while it stays one."""
    cdef const SolveOptions* options = work.options
    cdef const JointRange* limits
    cdef int variable
    weigh(work, False, 1, 1)
    evaluate(work, work.best, work.error)
    if not work.met:
        return
    for variable in range(work.problem.variable_count):
        limits, work.rest[variable] = range_of(work, variable), rest[work.problem.slots[variable]]
        if limits.periodic and limits.upper - limits.lower == INFINITY:
            work.rest[variable] = nearest_turn(work.rest[variable], work.best[variable], -INFINITY, INFINITY)
    # Slack in the goals would hide the last strides' progress, so they are met tightly where they can be.
    cdef SolveOptions tight = options[0]
    tight.position_tolerance = min(options.position_tolerance, 1e-10)
    tight.orientation_tolerance = min(options.orientation_tolerance, 1e-9)
    work.options = &tight
    copy_values(work, work.best, work.values)
    if descend(work, 4, 0.6) and longest_move(work, work.values) < 0.25:
        copy_values(work, work.values, work.best)
    else:
        work.options = options
        copy_values(work, work.best, work.values)
        evaluate(work, work.values, work.error)
    slide_to_rest(work)
    work.options = options
