# Angles, and rotations about an axis. Each axis has unit length.

from libc.math cimport M_PI, atan2, ceil, copysign, floor, sqrt, tan

from body_tools._native.pose cimport Pose
from body_tools._native.vector cimport (
    Vector, clamp, cross, dot, length, perpendicular, plus_scaled, scaled, vector_at,
)


cdef extern from "body_tools/_native/rotation.h" nogil:
    void sine_cosine(double angle, double* sine, double* cosine)
    Vector rotate_about(Vector axis, double angle, Vector a)


cdef inline double angle_about(Vector axis, Vector start, Vector end) noexcept nogil:
    """Return the angle about the axis that brings `start` nearest to `end`, or 0 if either is on the axis."""
    cdef Vector a = cross(axis, start), b = cross(axis, end)
    if dot(a, a) <= 1e-22 * dot(start, start) or dot(b, b) <= 1e-22 * dot(end, end):
        return 0
    return atan2(dot(a, end), dot(a, b))


cdef inline double shortest_rotation(Vector start, Vector end, Vector* axis) noexcept nogil:
    """Return the angle, and set the axis, of the least rotation that points `start` along `end`."""
    cdef Vector normal = cross(start, end)
    cdef double along = dot(start, end), across = length(normal)
    if across > 1e-11 * -along and across > 1e-150:
        axis[0] = scaled(normal, 1 / across)
        return atan2(across, along)
    axis[0] = perpendicular(start) if along < 0 else Vector(0, 0, 1)
    return M_PI if along < 0 else 0


cdef inline double nearest_turn(double angle, double near, double lower, double upper) noexcept nogil:
    """Return `angle` plus whole turns, within the limits and nearest `near`, or else the nearer limit."""
    cdef double turn = 2 * M_PI
    angle += turn * floor((near - angle) / turn + 0.5)
    # The slack keeps rounding at a limit from costing a whole turn.
    if angle < lower - 1e-9:
        angle += turn * ceil((lower - angle) / turn)
        if angle - upper > lower - (angle - turn):
            return lower
    elif angle > upper + 1e-9:
        angle -= turn * ceil((angle - upper) / turn)
        if lower - angle > (angle + turn) - upper:
            return upper
    return clamp(angle, lower, upper)


cdef inline Vector rotation_vector_between(const Pose* pose, const Pose* goal) noexcept nogil:
    """Return the axis, in the world, times the angle of the rotation that takes `pose` to `goal`."""
    cdef double R[3][3]
    cdef double axis[3]
    cdef int i, j
    for i in range(3):
        for j in range(3):
            R[i][j] = dot(vector_at(goal.m[i]), vector_at(pose.m[j]))
    cdef Vector skew = scaled(Vector(R[2][1] - R[1][2], R[0][2] - R[2][0], R[1][0] - R[0][1]), 0.5)
    cdef double sine = length(skew), cosine = (R[0][0] + R[1][1] + R[2][2] - 1) / 2
    if cosine > 0 and sine < 1e-2:
        return scaled(skew, 1 + sine * sine * (1 / 6.0 + sine * sine * 0.075))
    if sine > 1e-4:
        return scaled(skew, atan2(sine, cosine) / sine)
    # At half a turn the skew part vanishes, and the symmetric part holds the axis.
    j = 0 if R[0][0] >= R[1][1] and R[0][0] >= R[2][2] else 1 if R[1][1] >= R[2][2] else 2
    for i in range(3):
        axis[i] = (R[i][j] + R[j][i]) / 2 - (cosine if i == j else 0)
    cdef double angle = copysign(atan2(sine, cosine), skew.x if j == 0 else skew.y if j == 1 else skew.z)
    return scaled(vector_at(axis), angle / length(vector_at(axis)))


cdef inline Vector so3_inverse_jacobian(Vector rotation_vector, Vector angular_velocity) noexcept nogil:
    """Multiply an angular velocity by the inverse right Jacobian of SO(3) at `rotation_vector`."""
    cdef double squared = dot(rotation_vector, rotation_vector), half = sqrt(squared) / 2
    cdef double factor = (1 - half / tan(half)) / squared if squared > 1e-6 else 1 / 12.0
    cdef Vector once = cross(rotation_vector, angular_velocity)
    return plus_scaled(plus_scaled(angular_velocity, once, 0.5), cross(rotation_vector, once), factor)
