# Closed-form IK of a hip (a ball, or up to three hinges through one point), a knee and an end.
# It is a part of chain_kernel.pyx.

from libc.math cimport INFINITY, acos, atan2, fabs, hypot, sin

from body_tools._native.joint cimport BALL, PRISMATIC, REVOLUTE, Joint, joint_value
from body_tools._native.pose cimport Pose, column_of, origin_of, rotate_back, to_local
from body_tools._native.rotation cimport shortest_rotation
from body_tools._native.vector cimport Vector, clamp, distance, length, minus, plus_scaled, scaled
from body_tools.geometry.chains.chain cimport Chain, can_move, place_chain, rotate_ball
from body_tools.geometry.chains.hip cimport Aim, move_by, split_among_hinges, swivel_nearer


# chain_kernel.pyx puts each refusal into words.
cdef enum Fitness:
    FIT
    NOT_ALL_REVOLUTE
    NO_HINGE
    NO_ROOT
    ROOT_NOT_ONE_POINT
    NOT_PERPENDICULAR
    NOT_PARALLEL


ctypedef struct Limb:
    int knee
    int hips[3]
    int hip_count
    Vector center  # of the hip
    double upper  # the two lengths, across the knee's axis
    double lower
    double sideways  # along it: rounding in the model only
    double bend  # 0 when straight


cdef inline Fitness find_limb(Chain* chain, Limb* limb) noexcept nogil:
    """Tell the hip from the knee, ignoring later joints whose axes pass through the end."""
    cdef Vector end
    cdef int index, kind
    limb.knee, limb.hip_count = -1, 0
    for index in range(chain.count - 1, -1, -1):
        if not can_move(chain, index):
            continue
        kind = chain.steps[index].joint.kind
        if kind == PRISMATIC or chain.steps[index].coupled:
            return NOT_ALL_REVOLUTE
        if limb.knee < 0:
            end = to_local(&chain.frames[index + 1], chain.end)
            if (length(end) if kind == BALL else hypot(end.x, end.y)) > 1e-9 + 1e-5 * fabs(end.z):
                limb.knee = index
        elif limb.hip_count == 3:
            return ROOT_NOT_ONE_POINT
        else:
            limb.hips[0], limb.hips[1], limb.hips[2] = index, limb.hips[0], limb.hips[1]
            limb.hip_count += 1
    if limb.knee < 0 or chain.steps[limb.knee].joint.kind != REVOLUTE:
        return NO_HINGE
    if limb.hip_count == 0:
        return NO_ROOT
    if not find_hip_center(chain, limb):
        return ROOT_NOT_ONE_POINT
    return measure_limb(chain, limb)


cdef inline bint find_hip_center(Chain* chain, Limb* limb) noexcept nogil:
    """Set `center`, and return whether the hip's axes all pass through it."""
    cdef const Pose* first = &chain.frames[limb.hips[0] + 1]
    cdef int i
    limb.center = origin_of(first)
    if limb.hip_count == 1:
        return True
    # The centre is the point of the first axis that is nearest the second.
    cdef Vector point = to_local(&chain.frames[limb.hips[1] + 1], limb.center)
    cdef Vector axis = rotate_back(&chain.frames[limb.hips[1] + 1], column_of(first, 2))
    cdef double across = axis.x * axis.x + axis.y * axis.y
    if across < 1e-12:
        return False
    cdef double along = -(point.x * axis.x + point.y * axis.y) / across
    limb.center = plus_scaled(limb.center, column_of(first, 2), along)
    for i in range(limb.hip_count):
        point = to_local(&chain.frames[limb.hips[i] + 1], limb.center)
        if chain.steps[limb.hips[i]].joint.kind == BALL or hypot(point.x, point.y) > 1e-6:
            return False
    return True


cdef inline Fitness measure_limb(Chain* chain, Limb* limb) noexcept nogil:
    cdef const Joint* knee = &chain.steps[limb.knee].joint
    cdef Vector hip = to_local(&chain.frames[limb.knee + 1], limb.center)
    cdef Vector end = to_local(&chain.frames[limb.knee + 1], chain.end)
    limb.upper, limb.lower, limb.sideways = hypot(hip.x, hip.y), hypot(end.x, end.y), end.z - hip.z
    limb.bend = atan2(hip.y * end.x - hip.x * end.y, -hip.x * end.x - hip.y * end.y)
    if limb.upper < 1e-9:
        return NO_HINGE
    # The allowance is for files that write a right angle as 1.5708.
    if fabs(limb.sideways) > 1e-4 * (limb.upper + limb.lower):
        return NOT_PERPENDICULAR
    return NOT_PARALLEL if fabs(sin(limb.bend - joint_value(knee, chain.values))) > 1e-4 else FIT


cdef inline void aim_hip(Chain* chain, const Limb* limb, double tolerance) noexcept nogil:
    cdef Aim aim
    cdef Vector axis
    cdef double span = distance(limb.center, chain.target), reach = distance(limb.center, chain.end), angle
    cdef int hip, index
    if span < 1e-12 or reach < 1e-12:
        return
    aim.start = minus(chain.end, limb.center)
    aim.goal = scaled(minus(chain.target, limb.center), reach / span)
    if chain.steps[limb.hips[0]].joint.kind == BALL:
        angle = shortest_rotation(aim.start, aim.goal, &axis)
        axis = rotate_back(&chain.frames[limb.hips[0] + 1], axis)
        rotate_ball(&chain.values[chain.steps[limb.hips[0]].joint.slot], axis, angle)
        return
    aim.chain, aim.count, aim.tolerance = chain, limb.hip_count, min(tolerance / 2, 1e-9)
    aim.best_error, aim.best_change, aim.keeps_branch = INFINITY, INFINITY, not chain.may_jump
    for hip in range(aim.count):
        index = limb.hips[hip]
        aim.slots[hip] = chain.steps[index].joint.slot
        aim.best[hip] = chain.values[aim.slots[hip]]
        aim.axes[hip] = scaled(column_of(&chain.frames[index + 1], 2), chain.steps[index].joint.multiplier)
    split_among_hinges(&aim)
    if aim.count == 3 and aim.best_error <= aim.tolerance:
        swivel_nearer(&aim)
    for hip in range(aim.count):
        chain.values[aim.slots[hip]] = aim.best[hip]


cdef inline double solve_limb(Chain* chain, const Limb* limb, double tolerance) noexcept nogil:
    """Solve a placed chain that `find_limb` accepted, and return the error.

    The knee keeps its side if it can; a straight one tries its positive side first.
    """
    cdef double span = distance(limb.center, chain.target), error, best_error = INFINITY
    cdef double excess = span * span - limb.sideways * limb.sideways - limb.upper ** 2 - limb.lower ** 2
    cdef double bend = acos(clamp(excess / (2 * limb.upper * limb.lower), -1, 1))
    cdef double multiplier = chain.steps[limb.knee].joint.multiplier
    cdef bint straight = fabs(sin(limb.bend)) < 1e-4
    cdef int knee = chain.steps[limb.knee].joint.slot, side, i
    cdef int slots[4]
    cdef double before[5]
    cdef double best[5]
    cdef bint is_ball = chain.steps[limb.hips[0]].joint.kind == BALL
    cdef int count = 4 if is_ball else limb.hip_count
    for i in range(count):
        slots[i] = chain.steps[limb.hips[0 if is_ball else i]].joint.slot + (i if is_ball else 0)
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
