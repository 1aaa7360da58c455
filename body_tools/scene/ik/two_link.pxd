# Closed-form IK of a hip (a ball, or up to three hinges through one point), a knee and an end.

from libc.math cimport INFINITY, acos, atan2, fabs, hypot, sin

from body_tools.scene.ik.chain cimport BALL, SLIDE, TURN, Chain, can_move, place_chain, turn_ball
from body_tools.scene.ik.hip cimport Aim, move_by, split_among_hinges, swivel_nearer
from body_tools.scene.ik.vectors cimport (
    clamp, distance, length, pose_column, rotate_back, shortest_turn, to_local,
)


# The keys of REFUSALS in steps.py.
cdef enum Fitness:
    FIT = 0
    NOT_ALL_TURNS
    NO_HINGE
    NO_ROOT
    ROOT_NOT_ONE_POINT
    NOT_PERPENDICULAR
    NOT_PARALLEL


ctypedef struct Limb:
    int knee
    int hips[3]
    int hip_count
    double center[3]  # of the hip
    double upper  # the two lengths, across the knee's axis
    double lower
    double sideways  # along it: rounding in the model only
    double bend  # 0 when straight


cdef inline Fitness find_limb(Chain* chain, Limb* limb) noexcept nogil:
    """Tells the hip from the knee, ignoring later joints whose axes pass through the end."""
    cdef double end[3]
    cdef int index, kind
    limb.knee, limb.hip_count = -1, 0
    for index in range(chain.count - 1, -1, -1):
        if not can_move(chain, index):
            continue
        kind = chain.steps[index].kind
        if kind == SLIDE or chain.steps[index].coupled:
            return NOT_ALL_TURNS
        if limb.knee < 0:
            to_local(&chain.frames[index + 1], chain.end, end)
            if (length(end) if kind == BALL else hypot(end[0], end[1])) > 1e-9 + 1e-5 * fabs(end[2]):
                limb.knee = index
        elif limb.hip_count == 3:
            return ROOT_NOT_ONE_POINT
        else:
            limb.hips[0], limb.hips[1], limb.hips[2] = index, limb.hips[0], limb.hips[1]
            limb.hip_count += 1
    if limb.knee < 0 or chain.steps[limb.knee].kind != TURN:
        return NO_HINGE
    if limb.hip_count == 0:
        return NO_ROOT
    if not find_hip_center(chain, limb):
        return ROOT_NOT_ONE_POINT
    return measure_limb(chain, limb)


cdef inline bint find_hip_center(Chain* chain, Limb* limb) noexcept nogil:
    cdef double axis[3]
    cdef double point[3]
    cdef double along, across
    cdef int i
    pose_column(&chain.frames[limb.hips[0] + 1], 3, limb.center)
    if limb.hip_count == 1:
        return True
    # The point of the first axis that is nearest the second.
    pose_column(&chain.frames[limb.hips[0] + 1], 2, axis)
    to_local(&chain.frames[limb.hips[1] + 1], limb.center, point)
    rotate_back(&chain.frames[limb.hips[1] + 1], axis, axis)
    across = axis[0] * axis[0] + axis[1] * axis[1]
    if across < 1e-12:
        return False
    along = -(point[0] * axis[0] + point[1] * axis[1]) / across
    for i in range(3):
        limb.center[i] += along * chain.frames[limb.hips[0] + 1].m[i][2]
    for i in range(limb.hip_count):
        to_local(&chain.frames[limb.hips[i] + 1], limb.center, point)
        if chain.steps[limb.hips[i]].kind == BALL or hypot(point[0], point[1]) > 1e-6:
            return False
    return True


cdef inline Fitness measure_limb(Chain* chain, Limb* limb) noexcept nogil:
    cdef double hip[3]
    cdef double end[3]
    to_local(&chain.frames[limb.knee + 1], limb.center, hip)
    to_local(&chain.frames[limb.knee + 1], chain.end, end)
    limb.upper, limb.lower, limb.sideways = hypot(hip[0], hip[1]), hypot(end[0], end[1]), end[2] - hip[2]
    limb.bend = atan2(hip[1] * end[0] - hip[0] * end[1], -hip[0] * end[0] - hip[1] * end[1])
    if limb.upper < 1e-9:
        return NO_HINGE
    # The allowance is for files that write a right angle as 1.5708.
    if fabs(limb.sideways) > 1e-4 * (limb.upper + limb.lower):
        return NOT_PERPENDICULAR
    cdef double angle = chain.steps[limb.knee].multiplier * chain.values[chain.steps[limb.knee].slot]
    return NOT_PARALLEL if fabs(sin(limb.bend - angle - chain.steps[limb.knee].offset)) > 1e-4 else FIT


cdef inline void aim_hip(Chain* chain, const Limb* limb, double tolerance) noexcept nogil:
    cdef Aim aim
    cdef double axis[3]
    cdef double span = distance(limb.center, chain.target), angle
    cdef int hip, index, i
    if span < 1e-12 or distance(limb.center, chain.end) < 1e-12:
        return
    for i in range(3):
        aim.start[i] = chain.end[i] - limb.center[i]
        aim.goal[i] = (chain.target[i] - limb.center[i]) * distance(limb.center, chain.end) / span
    if chain.steps[limb.hips[0]].kind == BALL:
        angle = shortest_turn(aim.start, aim.goal, axis)
        rotate_back(&chain.frames[limb.hips[0] + 1], axis, axis)
        turn_ball(&chain.values[chain.steps[limb.hips[0]].slot], axis, angle)
        return
    aim.chain, aim.count, aim.tolerance = chain, limb.hip_count, min(tolerance / 2, 1e-9)
    aim.best_error, aim.best_change, aim.keeps_branch = INFINITY, INFINITY, not chain.may_jump
    for hip in range(aim.count):
        index = limb.hips[hip]
        aim.slots[hip] = chain.steps[index].slot
        aim.best[hip] = chain.values[aim.slots[hip]]
        for i in range(3):
            aim.axes[hip][i] = chain.steps[index].multiplier * chain.frames[index + 1].m[i][2]
    split_among_hinges(&aim)
    if aim.count == 3 and aim.best_error <= aim.tolerance:
        swivel_nearer(&aim)
    for hip in range(aim.count):
        chain.values[aim.slots[hip]] = aim.best[hip]


cdef inline double solve_limb(Chain* chain, const Limb* limb, double tolerance) noexcept nogil:
    """Solves a placed chain that `find_limb` accepted, and returns the error.

    The knee keeps its side if it can; a straight one tries its positive side first.
    """
    cdef double span = distance(limb.center, chain.target), error, best_error = INFINITY
    cdef double excess = span * span - limb.sideways * limb.sideways - limb.upper ** 2 - limb.lower ** 2
    cdef double bend = acos(clamp(excess / (2 * limb.upper * limb.lower), -1, 1))
    cdef double multiplier = chain.steps[limb.knee].multiplier
    cdef bint straight = fabs(sin(limb.bend)) < 1e-4
    cdef int knee = chain.steps[limb.knee].slot, side, i
    cdef int slots[4]
    cdef double before[5]
    cdef double best[5]
    cdef bint is_ball = chain.steps[limb.hips[0]].kind == BALL
    cdef int count = 4 if is_ball else limb.hip_count
    for i in range(count):
        slots[i] = chain.steps[limb.hips[0]].slot + i if is_ball else chain.steps[limb.hips[i]].slot
        before[i] = best[i] = chain.values[slots[i]]
    before[4] = best[4] = chain.values[knee]
    if (multiplier if straight else limb.bend) < 0:
        bend = -bend
    for side in range(2 if straight or chain.may_jump else 1):
        for i in range(count):
            chain.values[slots[i]] = before[i]
        chain.values[knee] = before[4]
        chain.values[knee] = move_by(chain, knee, multiplier * ((-bend if side else bend) - limb.bend))
        place_chain(chain)
        aim_hip(chain, limb, tolerance)
        error = place_chain(chain)
        if error <= tolerance:
            return error
        if error < best_error - 1e-9:
            best_error, best[4] = error, chain.values[knee]
            for i in range(count):
                best[i] = chain.values[slots[i]]
    for i in range(count):
        chain.values[slots[i]] = best[i]
    chain.values[knee] = best[4]
    return place_chain(chain)
