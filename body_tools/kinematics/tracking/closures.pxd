# The equalities of a step: the bases other than the anchor, and the closed loops. Each has six rows. It is a
# part of constraints.pyx.

from libc.math cimport fabs
from libc.string cimport memset

from body_tools._native.arguments cimport load_pose, load_vector
from body_tools._native.arrays cimport allocate
from body_tools._native.joint cimport Twist
from body_tools._native.pose cimport Pose, origin_of, transform_point
from body_tools._native.rotation cimport rotation_vector_between
from body_tools._native.vector cimport Vector, minus, scaled, store_vector
from body_tools.kinematics.loop cimport Loop, LoopEnds, load_loop, loop_rate, loop_residual, place_ends
from body_tools.kinematics.tracking.mechanism cimport Mechanism, Posture, find_twists, store_column
from body_tools.kinematics.tracking.qp cimport inner


ctypedef struct Base:
    Pose T_world_link
    Vector point  # in the link's frame, which stays
    int link
    bint may_turn  # about that point


ctypedef struct Closures:
    Base* bases
    Loop* loops
    int base_count
    int loop_count
    int row_count
    double* gaps  # as the step begins
    double* aims  # where it should leave them
    double* reached  # at the step that is on trial
    double* curvature  # what the linear rows missed in the last step, and so will likely miss in this one


cdef inline int load_closures(Closures* closures, object plan, list owners) except -1:
    cdef Base* base
    cdef int i
    closures.base_count, closures.loop_count = len(plan.other_bases), len(plan.loops)
    closures.row_count = 6 * (closures.base_count + closures.loop_count)
    closures.bases = <Base*>allocate(owners, closures.base_count + 1, sizeof(Base))
    closures.loops = <Loop*>allocate(owners, closures.loop_count + 1, sizeof(Loop))
    closures.gaps = <double*>allocate(owners, 4 * closures.row_count + 1, sizeof(double))
    closures.aims = closures.gaps + closures.row_count
    closures.reached = closures.aims + closures.row_count
    closures.curvature = closures.reached + closures.row_count
    for i in range(closures.base_count):
        base = &closures.bases[i]
        base.link, T_world_link, pivot = plan.other_bases[i]
        base.may_turn, base.point = pivot is not None, load_vector((0, 0, 0) if pivot is None else pivot)
        load_pose(T_world_link, &base.T_world_link)
    for i in range(closures.loop_count):
        load_loop(&closures.loops[i], plan.loops[i])
    return 0


cdef inline double closed_within() noexcept nogil:
    """In metres and radians. Gaps are measured from the fixed goals, so they do not add up."""
    return 5e-7


cdef inline void find_gaps(const Closures* closures, const Posture* posture, double* out) noexcept nogil:
    cdef const Base* base
    cdef const Pose* pose
    cdef Vector goal
    cdef LoopEnds ends
    cdef int index
    for index in range(closures.base_count):
        base = &closures.bases[index]
        pose = &posture.links[base.link]
        goal = transform_point(&base.T_world_link, base.point)
        store_vector(minus(transform_point(pose, base.point), goal), out)
        store_vector(scaled(rotation_vector_between(&base.T_world_link, pose), not base.may_turn), out + 3)
        out += 6
    for index in range(closures.loop_count):
        place_ends(&closures.loops[index], posture.links, &ends)
        loop_residual(&closures.loops[index], &ends, out + 6 * index)


cdef inline void differentiate_gaps(
    const Closures* closures, const Mechanism* mechanism, const Posture* posture, Twist* twists, double* rows
) noexcept nogil:
    cdef const Base* base
    cdef const Loop* loop
    cdef Vector point
    cdef LoopEnds ends
    cdef double rate[6]
    cdef int n = mechanism.size, index, i
    for index in range(closures.base_count):
        base = &closures.bases[index]
        point = transform_point(&posture.links[base.link], base.point)
        find_twists(mechanism, posture, mechanism.anchor, base.link, point, twists)
        for i in range(n):
            store_vector(twists[i].linear, rate)
            store_vector(scaled(twists[i].angular, not base.may_turn), rate + 3)
            store_column(rate, rows + 6 * index * n + i, n)
    for index in range(closures.loop_count):
        loop = &closures.loops[index]
        place_ends(loop, posture.links, &ends)
        find_twists(mechanism, posture, loop.first, loop.second, origin_of(&ends.second), twists)
        for i in range(n):
            loop_rate(loop, &ends, twists[i], rate)
            store_column(rate, rows + 6 * (closures.base_count + index) * n + i, n)
    for index in range(closures.row_count):
        # What a planar linkage cannot change is zero but for rounding, and must not bind it.
        if inner(rows + index * n, rows + index * n, n) < 1e-12:
            memset(rows + index * n, 0, n * sizeof(double))


cdef inline void aim_gaps(Closures* closures, double most_change, double* bounds) noexcept nogil:
    """Set the rows' bounds. A loop that was measured open closes by at most `most_change`."""
    cdef double widest, kept
    cdef int first, row
    for first in range(0, closures.row_count, 6):
        widest = 0
        for row in range(first, first + 6):
            widest = max(widest, fabs(closures.gaps[row]))
        kept = max(1 - most_change / widest, 0.0) if widest > closed_within() else 0
        for row in range(first, first + 6):
            closures.aims[row] = kept * closures.gaps[row]
            bounds[row] = closures.aims[row] - closures.gaps[row] - closures.curvature[row]
            if not most_change:
                bounds[row] = 0


cdef inline bint correct_gaps(Closures* closures, const Posture* trial, double* bounds) noexcept nogil:
    """Return False if the trial meets the aims. Otherwise shift the bounds by what the linear rows missed."""
    cdef bint is_open = False
    cdef int row
    find_gaps(closures, trial, closures.reached)
    for row in range(closures.row_count):
        is_open |= not fabs(closures.reached[row] - closures.aims[row]) <= closed_within()
    for row in range(closures.row_count if is_open else 0):
        bounds[row] -= closures.reached[row] - closures.aims[row]
    return is_open


cdef inline void note_curvature(
    Closures* closures, const double* rows, const double* step, int size
) noexcept nogil:
    """`step` is the one that was accepted, or NULL."""
    cdef int row
    for row in range(closures.row_count):
        closures.curvature[row] = 0
        if step:
            closures.curvature[row] = closures.reached[row] - closures.gaps[row]
            closures.curvature[row] -= inner(rows + row * size, step, size)
