# Three-vectors and angles for the IK kernels.

from libc.math cimport M_PI, atan2, ceil, floor, sqrt

from body_tools.geometry.rigid cimport Pose, sine_cosine


cdef inline double dot(const double* a, const double* b) noexcept nogil:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


cdef inline double length(const double* a) noexcept nogil:
    return sqrt(dot(a, a))


cdef inline double distance(const double* a, const double* b) noexcept nogil:
    cdef double[3] gap = [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
    return length(gap)


cdef inline void cross(const double* a, const double* b, double* out) noexcept nogil:
    """`out` may be either input."""
    out[0], out[1], out[2] = a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


cdef inline void pose_column(const Pose* pose, int index, double* out) noexcept nogil:
    """Column 2 is the Z axis, and column 3 the origin."""
    out[0], out[1], out[2] = pose.m[0][index], pose.m[1][index], pose.m[2][index]


cdef inline void rotate_back(const Pose* pose, const double* vector, double* out) noexcept nogil:
    """The inverse of `rotate`. `out` may be `vector`."""
    cdef double x = vector[0], y = vector[1], z = vector[2]
    cdef int i
    for i in range(3):
        out[i] = pose.m[0][i] * x + pose.m[1][i] * y + pose.m[2][i] * z


cdef inline void to_local(const Pose* pose, const double* point, double* out) noexcept nogil:
    """The inverse of `move_point`. `out` may be `point`."""
    cdef int i
    for i in range(3):
        out[i] = point[i] - pose.m[i][3]
    rotate_back(pose, out, out)


cdef inline void turn_about(const double* axis, double angle, const double* v, double* out) noexcept nogil:
    """`axis` has unit length. `out` may be `v`."""
    cdef double sine, cosine, along = dot(axis, v)
    cdef double side[3]
    cdef int i
    sine_cosine(angle, &sine, &cosine)
    cross(axis, v, side)
    for i in range(3):
        out[i] = cosine * v[i] + sine * side[i] + (1 - cosine) * along * axis[i]


cdef inline double angle_about(const double* axis, const double* start, const double* end) noexcept nogil:
    """The turn about a unit axis that brings `start` nearest to `end`; 0 if either lies on the axis."""
    cdef double a[3]
    cdef double b[3]
    cross(axis, start, a)
    cross(axis, end, b)
    if dot(a, a) <= 1e-22 * dot(start, start) or dot(b, b) <= 1e-22 * dot(end, end):
        return 0
    return atan2(dot(a, end), dot(a, b))


cdef inline void perpendicular(const double* v, double* out) noexcept nogil:
    """Some unit vector at right angles to `v`, which is not zero."""
    cdef double[3] other = [0, 0, 0]
    cdef int i
    other[0 if v[0] * v[0] < 0.5 * dot(v, v) else 1] = 1
    cross(v, other, out)
    cdef double size = length(out)
    for i in range(3):
        out[i] /= size


cdef inline double shortest_turn(const double* start, const double* end, double* axis) noexcept nogil:
    """The angle, and the unit axis, of the least rotation that points `start` along `end`."""
    cdef double along = dot(start, end)
    cdef int i
    cross(start, end, axis)
    cdef double across = length(axis)
    if across > 1e-11 * -along and across > 1e-150:
        for i in range(3):
            axis[i] /= across
        return atan2(across, along)
    if along < 0:
        perpendicular(start, axis)
        return M_PI
    axis[0], axis[1], axis[2] = 0, 0, 1
    return 0


cdef inline double clamp(double value, double lower, double upper) noexcept nogil:
    return lower if value < lower else upper if value > upper else value


cdef inline double nearest_turn(double angle, double near, double lower, double upper) noexcept nogil:
    """`angle` plus whole turns, within the limits and nearest `near`; failing that, the nearer limit."""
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
