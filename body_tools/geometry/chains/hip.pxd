# Splits a rotation among up to three hinges through one point, within their limits and nearest the seed.
# It is a part of chain_kernel.pyx.

from libc.math cimport INFINITY, M_PI, fabs, sqrt

from body_tools._native.rotation cimport angle_about, nearest_turn, rotate_about, shortest_rotation
from body_tools._native.vector cimport (
    Vector, clamp, cross, distance, dot, perpendicular, plus_scaled, scaled, vector_at,
)
from body_tools.geometry.chains.chain cimport Chain


# The search for the hip's angles. `start` is to point along `goal`; both begin at the hip's centre.
ctypedef struct Aim:
    Chain* chain
    int count
    int slots[3]
    Vector axes[3]
    Vector start
    Vector goal
    double tolerance
    bint keeps_branch
    double best[3]
    double best_error
    double best_change


cdef inline void two_rotations(
    Vector first, Vector second, Vector start, Vector goal, int sign,
    double* first_angle, double* second_angle
) noexcept nogil:
    """Find the angles about `second` and then `first` that take `start` to `goal`.

    This is the second Paden-Kahan subproblem, and `sign` picks one of its two solutions.
    """
    cdef Vector normal = cross(first, second)
    cdef double cosine = dot(first, second), across = dot(normal, normal)
    if across < 1e-18:
        first_angle[0], second_angle[0] = angle_about(first, start, goal), 0
        return
    cdef double a = (dot(first, goal) - cosine * dot(second, start)) / across
    cdef double b = (dot(second, start) - cosine * dot(first, goal)) / across
    cdef double c = sign * sqrt(max(0.0, dot(start, start) - a * a - b * b - 2 * a * b * cosine) / across)
    cdef Vector between = plus_scaled(plus_scaled(scaled(first, a), second, b), normal, c)
    first_angle[0], second_angle[0] = angle_about(first, between, goal), angle_about(second, start, between)


cdef inline double move_by(const Chain* chain, int slot, double angle) noexcept nogil:
    """Return the value that a hinge takes when it is to rotate by this angle, within its limits."""
    cdef double value = chain.values[slot], lower = chain.lower[slot], upper = chain.upper[slot]
    if chain.may_jump:
        return nearest_turn(value + angle, value, lower, upper)
    return clamp(nearest_turn(value + angle, value, -INFINITY, INFINITY), lower, upper)


cdef inline void consider(Aim* aim, const double* angles) noexcept nogil:
    """Keep these angles, cut to the limits, if they aim better, or as well with less motion."""
    cdef double values[3]
    cdef double change = 0, angle
    cdef Vector normal, point, last = aim.axes[2] if aim.count == 3 else aim.start
    cdef int i
    if aim.count > 1 and aim.keeps_branch:
        # The two ways to split a rotation differ in the sign of this volume.
        normal, point = cross(aim.axes[0], aim.axes[1]), rotate_about(aim.axes[1], angles[1], last)
        if dot(normal, last) * dot(normal, point) < 0 and fabs(angles[1]) > 0.5:
            return
    point = aim.start
    for i in range(aim.count - 1, -1, -1):
        values[i] = move_by(aim.chain, aim.slots[i], angles[i])
        angle = values[i] - aim.chain.values[aim.slots[i]]
        point = rotate_about(aim.axes[i], angle, point)
        change += angle * angle
    cdef double error = max(distance(point, aim.goal), aim.tolerance)
    if error < aim.best_error or (error == aim.best_error and change < aim.best_change - 1e-12):
        aim.best_error, aim.best_change = error, change
        for i in range(aim.count):
            aim.best[i] = values[i]


cdef inline void consider_shortest(Aim* aim, int sign) noexcept nogil:
    """Split the least rotation among three hinges."""
    cdef double angles[3]
    cdef Vector axis, side = perpendicular(aim.axes[2])
    cdef double angle = shortest_rotation(aim.start, aim.goal, &axis)
    cdef Vector moved = rotate_about(axis, angle, aim.axes[2])
    two_rotations(aim.axes[0], aim.axes[1], aim.axes[2], moved, sign, &angles[0], &angles[1])
    moved = rotate_about(aim.axes[0], -angles[0], rotate_about(axis, angle, side))
    angles[2] = angle_about(aim.axes[2], side, rotate_about(aim.axes[1], -angles[1], moved))
    consider(aim, angles)


cdef inline void consider_pinned(Aim* aim, int pinned, double angle, int sign) noexcept nogil:
    """Give one of three hinges this angle, and solve for the other two."""
    cdef double angles[3]
    cdef Vector start, second
    if not fabs(angle) < 2 * M_PI:
        return
    angles[pinned] = angle
    if pinned == 0:
        second = rotate_about(aim.axes[0], -angle, aim.goal)
        two_rotations(aim.axes[1], aim.axes[2], aim.start, second, sign, &angles[1], &angles[2])
    else:
        start = rotate_about(aim.axes[pinned], angle, aim.start)
        second = rotate_about(aim.axes[1], angle, aim.axes[2]) if pinned == 1 else aim.axes[1]
        two_rotations(aim.axes[0], second, start, aim.goal, sign, &angles[0], &angles[3 - pinned])
    consider(aim, angles)


cdef inline void split_among_hinges(Aim* aim) noexcept nogil:
    """Try the few splits that have a closed form.

    Three hinges leave the limb free to swivel. If any swivel is within the limits, then either all are or
    one has a hinge at its limit, so these splits miss no answer.
    """
    cdef double[3] angles = [0, 0, 0]
    cdef int sign, i, slot
    consider(aim, angles)
    for sign in range(-1, 2, 2):
        if aim.count == 1:
            angles[0] = angle_about(aim.axes[0], aim.start, aim.goal)
            consider(aim, angles)
        elif aim.count == 2:
            two_rotations(aim.axes[0], aim.axes[1], aim.start, aim.goal, sign, &angles[0], &angles[1])
            consider(aim, angles)
        else:
            consider_shortest(aim, sign)
            for i in range(3):
                slot = aim.slots[i]
                consider_pinned(aim, i, 0, sign)
                consider_pinned(aim, i, aim.chain.lower[slot] - aim.chain.values[slot], sign)
                consider_pinned(aim, i, aim.chain.upper[slot] - aim.chain.values[slot], sign)


cdef inline void swivel_nearer(Aim* aim) noexcept nogil:
    """Swivel the best split of three hinges towards the seed. Every split that this tries is exact."""
    cdef double angles[3]
    cdef double rates[3]
    cdef Vector axes[3]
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
            angles[i] = aim.best[i] - aim.chain.values[aim.slots[i]]
        axes[0] = aim.axes[0]
        axes[1] = rotate_about(aim.axes[0], angles[0], aim.axes[1])
        axes[2] = rotate_about(aim.axes[0], angles[0], rotate_about(aim.axes[1], angles[1], aim.axes[2]))
        pinned = 0
        # These rates of the hinges rotate the limb about the line to its goal.
        for i in range(3):
            rates[i] = dot(cross(axes[(i + 1) % 3], axes[(i + 2) % 3]), aim.goal)
            pinned = i if fabs(rates[i]) > fabs(rates[pinned]) else pinned
        swivel = -fraction * dot(vector_at(rates), vector_at(angles))
        swivel /= dot(vector_at(rates), vector_at(rates)) + 1e-300
        if not fabs(swivel * rates[pinned]) > 1e-4:
            return
        before = aim.best_change
        for sign in range(-1, 2, 2):
            consider_pinned(aim, pinned, angles[pinned] + swivel * rates[pinned], sign)
        if aim.best_change == before:
            fraction /= 3
