# Moves loops as their mechanisms move: in short strides, closed after each. The same links can often be
# assembled in another way, which a jump may land on and no motion reaches. It is a part of solver_kernel.pyx.

from libc.math cimport INFINITY, fabs, sqrt

from body_tools.kinematics.ik.descent cimport descend
from body_tools.kinematics.ik.problem cimport Workspace, copy_values, range_of
from body_tools.kinematics.ik.residuals cimport evaluate, weigh


cdef inline bint walk_loops(Workspace* work, const double* origin) noexcept nogil:
    """Take the loops' joints from `origin` toward `values`, which is kept in `aim`, and say if they arrive.

    They also count as arrived if no pose near `origin` is closed, since it then has no assembly to keep.
    """
    cdef double way, longest, left, before = INFINITY, stride = 0.25
    cdef bint arrived = False
    cdef int variable, count
    copy_values(work, work.values, work.aim)
    for variable in range(work.problem.variable_count):
        if range_of(work, variable).in_loop:
            work.values[variable] = origin[variable]
    weigh(work, False, 0, 0)
    for count in range(100):
        if not descend(work, 4, 0.6):
            arrived = count == 0 and not work.stopped
            copy_values(work, <const double*>work.aim if arrived else origin, work.values)
            break
        longest = left = 0
        for variable in range(work.problem.variable_count):
            way = (work.aim[variable] - work.values[variable]) / range_of(work, variable).scale
            longest, left = max(longest, fabs(way)), left + way * way
        arrived = longest <= stride
        if arrived or sqrt(left) > before - 0.05 * stride:
            break
        before = sqrt(left)
        for variable in range(work.problem.variable_count):
            work.values[variable] += (work.aim[variable] - work.values[variable]) * stride / longest
    weigh(work, False, 1, 1)
    return arrived


cdef inline bint keeps_assembly(Workspace* work, const double* origin) noexcept nogil:
    """Return whether the loops can move from `origin` to `values`, which is evaluated again."""
    cdef bint arrived = walk_loops(work, origin)
    copy_values(work, work.aim, work.values)
    work.cost = evaluate(work, work.values, work.error)
    return arrived
