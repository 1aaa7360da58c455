# Cyclic coordinate descent, a part of chain_kernel.pyx. `saved` is scratch for the chain's movable values.
# Each function takes a placed chain and, unless it says otherwise, leaves it placed.

from libc.math cimport INFINITY, M_PI, sqrt
from libc.string cimport memcpy

from body_tools._native.joint cimport BALL, PRISMATIC, REVOLUTE, Joint, joint_twist
from body_tools._native.pose cimport Pose, origin_of, to_local, transform_point
from body_tools._native.rotation cimport angle_about, nearest_turn, rotate_about, shortest_rotation
from body_tools._native.vector cimport Vector, clamp, distance, dot, length, minus, perpendicular, plus_scaled
from body_tools.geometry.chains.chain cimport Chain, can_move, place_chain, place_step, rotate_ball


cdef inline Vector aim_step(Chain* chain, int index, Vector carried) noexcept nogil:
    """Move one step so that a point which it carries comes nearest the target, and return that point.

    The frames are not updated.
    """
    cdef const Joint* joint = &chain.steps[index].joint
    cdef const Pose* frame = &chain.frames[index + 1]
    cdef double* value = &chain.values[joint.slot]
    cdef double lower = chain.lower[joint.slot], upper = chain.upper[joint.slot], before = value[0], angle
    cdef Vector axis = joint.axis, point = to_local(frame, carried), target = to_local(frame, chain.target)
    if joint.kind == PRISMATIC:
        value[0] = clamp(before + joint.multiplier * (target.z - point.z), lower, upper)
        point.z += joint.multiplier * (value[0] - before)
    elif length(point) < 1e-12 * length(target):
        pass  # The point is the step's origin, but for rounding.
    elif joint.kind == BALL:
        angle = shortest_rotation(point, target, &axis)
        rotate_ball(value, axis, angle)
        point = rotate_about(axis, angle, point)
    else:
        angle = before + joint.multiplier * angle_about(axis, point, target)
        value[0] = nearest_turn(angle, before, lower, upper) if chain.may_jump else clamp(angle, lower, upper)
        point = rotate_about(axis, joint.multiplier * (value[0] - before), point)
    return transform_point(frame, point)


cdef inline void aim_coupled(Chain* chain, int slot) noexcept nogil:
    """Steps that share a value have no closed form, so take a Newton step, shortened until it helps."""
    cdef double error = place_chain(chain), before = chain.values[slot]
    cdef Vector velocity = Vector(0, 0, 0), column
    cdef const Joint* joint
    cdef int index, _
    for index in range(chain.count):
        joint = &chain.steps[index].joint
        if joint.slot == slot:
            column = joint_twist(joint, &chain.frames[index + 1], chain.end).linear
            velocity = plus_scaled(velocity, column, joint.multiplier)
    cdef double change = dot(velocity, minus(chain.target, chain.end)) / (dot(velocity, velocity) + 1e-30)
    change = clamp(change, -1, 1)
    for _ in range(8):
        chain.values[slot] = clamp(before + change, chain.lower[slot], chain.upper[slot])
        if place_chain(chain) < error:
            return
        change /= 3
    chain.values[slot] = before
    place_chain(chain)


cdef inline double aim_steps_before(Chain* chain, int stop) noexcept nogil:
    """Aim the end with steps `stop - 1` down to 0, and return the error."""
    cdef int index
    for index in range(stop - 1, -1, -1):
        if not can_move(chain, index):
            continue
        if chain.steps[index].coupled:
            aim_coupled(chain, chain.steps[index].joint.slot)
        else:
            chain.end = aim_step(chain, index, chain.end)
    return place_chain(chain)


cdef inline double bend(Chain* chain, double* saved, double error) noexcept nogil:
    """Free a chain that lies, straight or folded, in line with its target, where no single joint helps.

    This bends a joint near the middle, aims the joints before it, and keeps that if it helped.
    """
    cdef size_t size = chain.movable * sizeof(double)
    cdef Vector end
    cdef double angle, after
    cdef int rank, index, slot, _
    memcpy(saved, chain.values, size)
    for rank in range(min(chain.count, 8)):
        index = chain.count // 2 + (-(rank + 1) // 2 if rank & 1 else rank // 2)
        if not can_move(chain, index) or chain.steps[index].joint.kind == PRISMATIC:
            continue
        slot = chain.steps[index].joint.slot
        end = to_local(&chain.frames[index + 1], chain.end)
        if length(end) < 1e-12:
            continue
        angle = 1
        for _ in range(12):
            if chain.steps[index].joint.kind == BALL:
                rotate_ball(&chain.values[slot], perpendicular(end), angle)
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
    cdef double total = length(chain.tip)
    cdef int index
    for index in range(1, chain.count):
        if chain.steps[index].joint.kind == PRISMATIC:
            return INFINITY
        total += length(origin_of(&chain.steps[index].joint.T_parent_joint))
    return total


cdef inline bint is_too_far(const Chain* chain) noexcept nogil:
    """Return whether the target is beyond the straightened chain, which must have at least one step."""
    return distance(origin_of(&chain.frames[1]), chain.target) >= full_length(chain) * (1 - 1e-12)


cdef inline double sweep(Chain* chain, double* saved, long long done) noexcept nogil:
    """Sweep once from the end to the start, after `done` other sweeps. The error returned has not grown."""
    cdef double before = distance(chain.end, chain.target), error = aim_steps_before(chain, chain.count)
    # Bending costs many sweeps, so a long crawl tries it only now and then.
    cdef double stalled = 0.999 if done < 8 or done % 64 == 0 else 1 - 1e-9
    if chain.count > 1 and error >= stalled * before and error > 1e-12 and not is_too_far(chain):
        return bend(chain, saved, error)
    return error


cdef inline double straighten(Chain* chain, double* saved) noexcept nogil:
    """Point each step at a target that is out of reach, which sweeps do only slowly. Returns the error."""
    cdef double error = distance(chain.end, chain.target), reach = full_length(chain)
    cdef Vector point = chain.end
    cdef int index, later
    if chain.count == 0 or not is_too_far(chain):
        return error
    memcpy(saved, chain.values, chain.movable * sizeof(double))
    for index in range(chain.count):
        place_step(chain.steps, index, chain.values, chain.frames)
        if can_move(chain, index) and not chain.steps[index].coupled:
            # Aim the next origin that is not this step's own; a hip's joints share theirs.
            for later in range(index + 1, min(index + 4, chain.count + 1)):
                if later == chain.count:
                    point = transform_point(&chain.frames[later], chain.tip)
                    break
                place_step(chain.steps, later, chain.values, chain.frames)
                point = origin_of(&chain.steps[later].joint.T_parent_joint)
                point = transform_point(&chain.frames[later], point)
                if distance(point, origin_of(&chain.frames[index + 1])) > 1e-9 * reach:
                    break
            aim_step(chain, index, point)
            place_step(chain.steps, index, chain.values, chain.frames)
    if place_chain(chain) >= error:
        memcpy(chain.values, saved, chain.movable * sizeof(double))
    return place_chain(chain)


cdef inline double sweep_until(Chain* chain, double* saved, double tolerance, long long* left) noexcept nogil:
    """Sweep while that helps and some sweeps are `left`, and return the error."""
    cdef double error = distance(chain.end, chain.target), before = INFINITY
    cdef long long done = 0
    while left[0] > 0 and tolerance < error < before * (1 - 1e-9):
        before, error = error, sweep(chain, saved, done)
        left[0], done = left[0] - 1, done + 1
    return error


cdef inline bint scatter_hinges(Chain* chain, int attempt) noexcept nogil:
    """Put each hinge that has limits at another place between them, and return whether there is one."""
    cdef double fraction
    cdef bint found = False
    cdef int index, slot
    for index in range(chain.count):
        slot = chain.steps[index].joint.slot
        if chain.steps[index].joint.kind == REVOLUTE and 0 < chain.upper[slot] - chain.lower[slot] < 2 * M_PI:
            # The middle first; multiples of a square root then spread evenly.
            fraction = (0.5 + attempt * sqrt(index + 2.3)) % 1
            chain.values[slot] = chain.lower[slot] + fraction * (chain.upper[slot] - chain.lower[slot])
            found = True
    place_chain(chain)
    return found


cdef inline void iterate(
    Chain* chain, double* saved, double* stuck, double tolerance, long long left
) noexcept nogil:
    """Sweep, and start afresh where a limit traps the chain. Only an answer replaces the pose `stuck`."""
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
