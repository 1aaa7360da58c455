# Cyclic coordinate descent. `saved` is scratch for the chain's movable values. Each function takes a
# placed chain and, unless it says otherwise, leaves it placed.

from libc.math cimport INFINITY, M_PI, sqrt
from libc.string cimport memcpy

from body_tools.geometry.rigid cimport Pose, move_point
from body_tools.scene.ik.chain cimport (
    BALL, SLIDE, TURN, Chain, Step, can_move, place_chain, place_step, turn_ball,
)
from body_tools.scene.ik.vectors cimport (
    angle_about, clamp, cross, distance, dot, length, nearest_turn, perpendicular, pose_column, shortest_turn,
    to_local, turn_about,
)


cdef inline void aim_step(Chain* chain, int index, double* point) noexcept nogil:
    """Moves one step so that `point`, which rides on it, comes nearest the target. Renews only `point`."""
    cdef const Step* step = &chain.steps[index]
    cdef const Pose* frame = &chain.frames[index + 1]
    cdef double* value = &chain.values[step.slot]
    cdef double lower = chain.lower[step.slot], upper = chain.upper[step.slot], before = value[0], angle
    cdef double[3] axis = [0, 0, 1]
    cdef double target[3]
    to_local(frame, point, point)
    to_local(frame, chain.target, target)
    if step.kind == SLIDE:
        value[0] = clamp(before + step.multiplier * (target[2] - point[2]), lower, upper)
        point[2] += step.multiplier * (value[0] - before)
    elif length(point) < 1e-12 * length(target):
        pass  # The point is the step's origin, but for rounding.
    elif step.kind == BALL:
        angle = shortest_turn(point, target, axis)
        turn_ball(value, axis, angle)
        turn_about(axis, angle, point, point)
    else:
        angle = before + step.multiplier * angle_about(axis, point, target)
        value[0] = nearest_turn(angle, before, lower, upper) if chain.may_jump else clamp(angle, lower, upper)
        turn_about(axis, step.multiplier * (value[0] - before), point, point)
    move_point(frame, point, point)


cdef inline void aim_coupled(Chain* chain, int slot) noexcept nogil:
    """Steps that share a value have no closed form, so this takes a Newton step, shortened until it helps."""
    cdef double error = place_chain(chain), before = chain.values[slot], change = 0
    cdef double[3] velocity = [0, 0, 0]
    cdef double axis[3]
    cdef double lever[3]
    cdef int index, i, _
    for index in range(chain.count):
        if chain.steps[index].slot == slot:
            pose_column(&chain.frames[index + 1], 2, axis)
            if chain.steps[index].kind != SLIDE:
                for i in range(3):
                    lever[i] = chain.end[i] - chain.frames[index + 1].m[i][3]
                cross(axis, lever, axis)
            for i in range(3):
                velocity[i] += chain.steps[index].multiplier * axis[i]
    for i in range(3):
        change += velocity[i] * (chain.target[i] - chain.end[i])
    change = clamp(change / (dot(velocity, velocity) + 1e-30), -1, 1)
    for _ in range(8):
        chain.values[slot] = clamp(before + change, chain.lower[slot], chain.upper[slot])
        if place_chain(chain) < error:
            return
        change /= 3
    chain.values[slot] = before
    place_chain(chain)


cdef inline double aim_steps_before(Chain* chain, int stop) noexcept nogil:
    """Aims the end with steps `stop - 1` down to 0, and returns the error."""
    cdef int index
    for index in range(stop - 1, -1, -1):
        if not can_move(chain, index):
            continue
        if chain.steps[index].coupled:
            aim_coupled(chain, chain.steps[index].slot)
        else:
            aim_step(chain, index, chain.end)
    return place_chain(chain)


cdef inline double bend(Chain* chain, double* saved, double error) noexcept nogil:
    """Frees a chain that lies, straight or folded, in line with its target, where no single turn helps.

    It bends a joint near the middle, aims the joints before it, and keeps that if it helped.
    """
    cdef size_t size = chain.movable * sizeof(double)
    cdef double axis[3]
    cdef double end[3]
    cdef double angle, after
    cdef int rank, index, slot, _
    memcpy(saved, chain.values, size)
    for rank in range(min(chain.count, 8)):
        index = chain.count // 2 + (-(rank + 1) // 2 if rank & 1 else rank // 2)
        if not can_move(chain, index) or chain.steps[index].kind == SLIDE:
            continue
        slot = chain.steps[index].slot
        to_local(&chain.frames[index + 1], chain.end, end)
        if length(end) < 1e-12:
            continue
        perpendicular(end, axis)
        angle = 1
        for _ in range(12):
            if chain.steps[index].kind == BALL:
                turn_ball(&chain.values[slot], axis, angle)
            else:
                chain.values[slot] = clamp(saved[slot] + angle, chain.lower[slot], chain.upper[slot])
            place_chain(chain)
            after = aim_steps_before(chain, index)
            if after < 0.999 * error:
                return after
            memcpy(chain.values, saved, size)
            angle = -angle if angle > 0 else -angle / 4
        place_chain(chain)
    return error


cdef inline double full_length(const Chain* chain) noexcept nogil:
    cdef double offset[3]
    cdef double total = length(chain.tip)
    cdef int index
    for index in range(chain.count):
        if chain.steps[index].kind == SLIDE and index:
            return INFINITY
        pose_column(&chain.steps[index].T_parent_step, 3, offset)
        total += length(offset) if index else 0
    return total


cdef inline bint is_too_far(const Chain* chain) noexcept nogil:
    """Whether the target is beyond the straightened chain, which has at least one step."""
    cdef double start[3]
    pose_column(&chain.frames[1], 3, start)
    return distance(start, chain.target) >= full_length(chain) * (1 - 1e-12)


cdef inline double sweep(Chain* chain, double* saved, long long done) noexcept nogil:
    """One sweep from the end to the start, after `done` others. Returns the error, which has not grown."""
    cdef double before = distance(chain.end, chain.target), error = aim_steps_before(chain, chain.count)
    # Bending costs many sweeps, so a long crawl tries it only now and then.
    cdef double stalled = 0.999 if done < 8 or done % 64 == 0 else 1 - 1e-9
    if chain.count > 1 and error >= stalled * before and error > 1e-12 and not is_too_far(chain):
        return bend(chain, saved, error)
    return error


cdef inline double straighten(Chain* chain, double* saved) noexcept nogil:
    """Points each step at a target out of reach, which sweeps do only slowly. Returns the error."""
    cdef double error = distance(chain.end, chain.target), reach = full_length(chain)
    cdef double point[3]
    cdef double origin[3]
    cdef int index, later
    if chain.count == 0 or not is_too_far(chain):
        return error
    memcpy(saved, chain.values, chain.movable * sizeof(double))
    for index in range(chain.count):
        place_step(&chain.steps[index], chain.values, chain.frames, &chain.frames[index + 1])
        if can_move(chain, index) and not chain.steps[index].coupled:
            pose_column(&chain.frames[index + 1], 3, origin)
            # The next origin that is not this step's own; a hip's joints share theirs.
            for later in range(index + 1, min(index + 4, chain.count + 1)):
                if later == chain.count:
                    move_point(&chain.frames[later], chain.tip, point)
                    break
                place_step(&chain.steps[later], chain.values, chain.frames, &chain.frames[later + 1])
                pose_column(&chain.steps[later].T_parent_step, 3, point)
                move_point(&chain.frames[later], point, point)
                if distance(point, origin) > 1e-9 * reach:
                    break
            aim_step(chain, index, point)
            place_step(&chain.steps[index], chain.values, chain.frames, &chain.frames[index + 1])
    if place_chain(chain) >= error:
        memcpy(chain.values, saved, chain.movable * sizeof(double))
    return place_chain(chain)


cdef inline double sweep_until(Chain* chain, double* saved, double tolerance, long long* left) noexcept nogil:
    """Sweeps while that helps and some are `left`. Returns the error."""
    cdef double error = distance(chain.end, chain.target), before = INFINITY
    cdef long long done = 0
    while left[0] > 0 and tolerance < error < before * (1 - 1e-9):
        before, error = error, sweep(chain, saved, done)
        left[0], done = left[0] - 1, done + 1
    return error


cdef inline bint scatter_hinges(Chain* chain, int attempt) noexcept nogil:
    """Puts each hinge that has limits at another place between them. Says whether there is one."""
    cdef double fraction
    cdef bint found = False
    cdef int index, slot
    for index in range(chain.count):
        slot = chain.steps[index].slot
        if chain.steps[index].kind == TURN and 0 < chain.upper[slot] - chain.lower[slot] < 2 * M_PI:
            # The middle first; multiples of a square root then spread evenly.
            fraction = (0.5 + attempt * sqrt(index + 2.3)) % 1
            chain.values[slot] = chain.lower[slot] + fraction * (chain.upper[slot] - chain.lower[slot])
            found = True
    place_chain(chain)
    return found


cdef inline void iterate(
    Chain* chain, double* saved, double* stuck, double tolerance, long long left
) noexcept nogil:
    """Sweeps, and starts afresh where a limit traps the chain. Only an answer replaces the pose `stuck`."""
    cdef int attempt
    if left == 0 or distance(chain.end, chain.target) <= tolerance:
        return
    straighten(chain, saved)
    if sweep_until(chain, saved, tolerance, &left) <= tolerance or chain.count == 0 or is_too_far(chain):
        return
    memcpy(stuck, chain.values, chain.movable * sizeof(double))
    for attempt in range(16):
        if left == 0 or not scatter_hinges(chain, attempt):
            break
        if sweep_until(chain, saved, tolerance, &left) <= tolerance:
            return
    memcpy(chain.values, stuck, chain.movable * sizeof(double))
    place_chain(chain)
