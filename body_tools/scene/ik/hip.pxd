# Splits a rotation among up to three hinges through one point, within their limits and nearest the seed.

from libc.math cimport INFINITY, M_PI, fabs, sqrt

from body_tools.scene.ik.chain cimport Chain
from body_tools.scene.ik.vectors cimport (
    angle_about, clamp, cross, distance, dot, nearest_turn, perpendicular, shortest_turn, turn_about,
)


# The search for the hip's angles. `start` is to point along `goal`; both begin at the hip's centre.
ctypedef struct Aim:
    Chain* chain
    int count
    int slots[3]
    double axes[3][3]
    double start[3]
    double goal[3]
    double tolerance
    bint keeps_branch
    double best[3]
    double best_error
    double best_change


cdef inline void two_turns(
    const double* first, const double* second, const double* start, const double* goal, int sign,
    double* first_angle, double* second_angle,
) noexcept nogil:
    """One of the two pairs of turns, about `second` and then `first`, that take `start` to `goal`."""
    cdef double normal[3]
    cdef double between[3]
    cdef double cosine = dot(first, second), a, b, c
    cdef int i
    cross(first, second, normal)
    cdef double across = dot(normal, normal)
    if across < 1e-18:
        first_angle[0], second_angle[0] = angle_about(first, start, goal), 0
        return
    a = (dot(first, goal) - cosine * dot(second, start)) / across
    b = (dot(second, start) - cosine * dot(first, goal)) / across
    c = sign * sqrt(max(0.0, dot(start, start) - a * a - b * b - 2 * a * b * cosine) / across)
    for i in range(3):
        between[i] = a * first[i] + b * second[i] + c * normal[i]
    first_angle[0], second_angle[0] = angle_about(first, between, goal), angle_about(second, start, between)


cdef inline double move_by(const Chain* chain, int slot, double turn) noexcept nogil:
    cdef double value = chain.values[slot]
    if chain.may_jump:
        return nearest_turn(value + turn, value, chain.lower[slot], chain.upper[slot])
    return clamp(nearest_turn(value + turn, value, -INFINITY, INFINITY), chain.lower[slot], chain.upper[slot])


cdef inline void consider(Aim* aim, const double* turns) noexcept nogil:
    """Keeps these turns, cut to the limits, if they aim better, or as well with less motion."""
    cdef double values[3]
    cdef double point[3]
    cdef double normal[3]
    cdef double change = 0, turn
    cdef const double* last = &aim.axes[2][0] if aim.count == 3 else &aim.start[0]
    cdef int i
    if aim.count > 1 and aim.keeps_branch:
        # The two ways to split a rotation differ in the sign of this volume.
        cross(aim.axes[0], aim.axes[1], normal)
        turn_about(aim.axes[1], turns[1], last, point)
        if dot(normal, last) * dot(normal, point) < 0 and fabs(turns[1]) > 0.5:
            return
    point = aim.start
    for i in range(aim.count - 1, -1, -1):
        values[i] = move_by(aim.chain, aim.slots[i], turns[i])
        turn = values[i] - aim.chain.values[aim.slots[i]]
        turn_about(aim.axes[i], turn, point, point)
        change += turn * turn
    cdef double error = max(distance(point, aim.goal), aim.tolerance)
    if error < aim.best_error or (error == aim.best_error and change < aim.best_change - 1e-12):
        aim.best_error, aim.best_change = error, change
        for i in range(aim.count):
            aim.best[i] = values[i]


cdef inline void consider_shortest(Aim* aim, int sign) noexcept nogil:
    """Splits the least rotation among three hinges."""
    cdef double axis[3]
    cdef double moved[3]
    cdef double side[3]
    cdef double turns[3]
    cdef double angle = shortest_turn(aim.start, aim.goal, axis)
    turn_about(axis, angle, aim.axes[2], moved)
    two_turns(aim.axes[0], aim.axes[1], aim.axes[2], moved, sign, &turns[0], &turns[1])
    perpendicular(aim.axes[2], side)
    turn_about(axis, angle, side, moved)
    turn_about(aim.axes[0], -turns[0], moved, moved)
    turn_about(aim.axes[1], -turns[1], moved, moved)
    turns[2] = angle_about(aim.axes[2], side, moved)
    consider(aim, turns)


cdef inline void consider_pinned(Aim* aim, int pinned, double turn, int sign) noexcept nogil:
    """Gives one of three hinges this turn, and solves for the other two."""
    cdef double start[3]
    cdef double moved[3]
    cdef double turns[3]
    if not fabs(turn) < 2 * M_PI:
        return
    turns[pinned] = turn
    if pinned == 0:
        turn_about(aim.axes[0], -turn, aim.goal, moved)
        two_turns(aim.axes[1], aim.axes[2], aim.start, moved, sign, &turns[1], &turns[2])
    else:
        turn_about(aim.axes[pinned], turn, aim.start, start)
        turn_about(aim.axes[pinned], turn, aim.axes[2], moved)
        two_turns(
            aim.axes[0], &moved[0] if pinned == 1 else &aim.axes[1][0], start, aim.goal, sign,
            &turns[0], &turns[3 - pinned],
        )
    consider(aim, turns)


cdef inline void split_among_hinges(Aim* aim) noexcept nogil:
    """Three hinges leave the limb free to swivel. If any swivel is within the limits, then either all are
    or one has a hinge at its limit, so these few closed forms miss no answer."""
    cdef double[3] turns = [0, 0, 0]
    cdef int sign, i, slot
    consider(aim, turns)
    for sign in range(-1, 2, 2):
        if aim.count == 1:
            turns[0] = angle_about(aim.axes[0], aim.start, aim.goal)
            consider(aim, turns)
        elif aim.count == 2:
            two_turns(aim.axes[0], aim.axes[1], aim.start, aim.goal, sign, &turns[0], &turns[1])
            consider(aim, turns)
        else:
            consider_shortest(aim, sign)
            for i in range(3):
                slot = aim.slots[i]
                consider_pinned(aim, i, 0, sign)
                consider_pinned(aim, i, aim.chain.lower[slot] - aim.chain.values[slot], sign)
                consider_pinned(aim, i, aim.chain.upper[slot] - aim.chain.values[slot], sign)


cdef inline void swivel_nearer(Aim* aim) noexcept nogil:
    """Swivels the best split of three hinges towards the seed. Every split that it tries is exact."""
    cdef double turns[3]
    cdef double axes[3][3]
    cdef double rates[3]
    cdef double normal[3]
    cdef double swivel, before, fraction = 1
    cdef int i, pinned, sign, _
    if aim.best_change > 0.25:
        # After a large move, a nearer split may lie at quite another swivel, or on the other branch.
        aim.keeps_branch = False
        split_among_hinges(aim)
        for pinned in range(3):
            for i in range(-5, 6):
                for sign in range(-1, 2, 2):
                    consider_pinned(aim, pinned, i / 6.0 * sqrt(aim.best_change), sign)
    for _ in range(12):
        for i in range(3):
            turns[i] = aim.best[i] - aim.chain.values[aim.slots[i]]
        axes[0] = aim.axes[0]
        turn_about(aim.axes[0], turns[0], aim.axes[1], axes[1])
        turn_about(aim.axes[1], turns[1], aim.axes[2], axes[2])
        turn_about(aim.axes[0], turns[0], axes[2], axes[2])
        pinned = 0
        # The hinges' rates that turn the limb about the line to its goal.
        for i in range(3):
            cross(axes[(i + 1) % 3], axes[(i + 2) % 3], normal)
            rates[i] = dot(normal, aim.goal)
            pinned = i if fabs(rates[i]) > fabs(rates[pinned]) else pinned
        swivel = -fraction * dot(rates, turns) / (dot(rates, rates) + 1e-300)
        if not fabs(swivel * rates[pinned]) > 1e-4:
            return
        before = aim.best_change
        for sign in range(-1, 2, 2):
            consider_pinned(aim, pinned, turns[pinned] + swivel * rates[pinned], sign)
        if aim.best_change == before:
            fraction /= 3
