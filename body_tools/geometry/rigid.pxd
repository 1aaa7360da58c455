# Rigid transforms for the kernels. Everything is inline, so cimporting this links nothing.

from libc.math cimport cos, fabs, sin


# The top three rows of a 4x4 transform, so a pointer to a C-ordered 4x4 array is a Pose*.
ctypedef struct Pose:
    double m[3][4]


cdef inline void compose(const Pose* a, const Pose* b, Pose* out) noexcept nogil:
    """out = a * b. `out` may be either input."""
    cdef Pose result
    cdef int row, column
    for row in range(3):
        for column in range(4):
            result.m[row][column] = (
                a.m[row][0] * b.m[0][column] + a.m[row][1] * b.m[1][column] + a.m[row][2] * b.m[2][column]
            )
        result.m[row][3] += a.m[row][3]
    out[0] = result


cdef inline void invert(const Pose* pose, Pose* out) noexcept nogil:
    """`out` may be the input."""
    cdef Pose result
    cdef int row, column
    for row in range(3):
        result.m[row][3] = 0
        for column in range(3):
            result.m[row][column] = pose.m[column][row]
            result.m[row][3] -= pose.m[column][row] * pose.m[column][3]
    out[0] = result


cdef inline void rotate(const Pose* pose, const double* vector, double* out) noexcept nogil:
    """`out` may be `vector`."""
    cdef double x = vector[0], y = vector[1], z = vector[2]
    cdef int row
    for row in range(3):
        out[row] = pose.m[row][0] * x + pose.m[row][1] * y + pose.m[row][2] * z


cdef inline void move_point(const Pose* pose, const double* point, double* out) noexcept nogil:
    """`out` may be `point`."""
    cdef int row
    rotate(pose, point, out)
    for row in range(3):
        out[row] += pose.m[row][3]


cdef inline void sine_cosine(double angle, double* sine, double* cosine) noexcept nogil:
    """Both to 1e-15, without the branches that make libm's the larger part of FK."""
    if not fabs(angle) < 1e5:
        sine[0] = sin(angle)
        cosine[0] = cos(angle)
        return
    # Truncation rounds down once the offset, a whole number of turns, has made the value positive.
    cdef int quadrant = <int>(angle * 0.6366197723675814 + 131072.5) - 131072
    # pi/2 in two parts, the first short enough to multiply exactly.
    cdef double x = (angle - quadrant * 1.5707963267341256) - quadrant * 6.077100506506192e-11
    cdef double xx = x * x
    cdef double cycle[5]
    cycle[0] = x + x * xx * (-1 / 6.0 + xx * (1 / 120.0 + xx * (-1 / 5040.0 + xx * (1 / 362880.0 + xx * (
        -1 / 39916800.0 + xx * (1 / 6227020800.0 - xx * (1 / 1307674368000.0)))))))
    cycle[1] = 1 + xx * (-0.5 + xx * (1 / 24.0 + xx * (-1 / 720.0 + xx * (1 / 40320.0 + xx * (
        -1 / 3628800.0 + xx * (1 / 479001600.0 + xx * (-1 / 87178291200.0 + xx * (1 / 20922789888000.0))))))))
    cycle[2] = -cycle[0]
    cycle[3] = -cycle[1]
    cycle[4] = cycle[0]
    sine[0] = cycle[quadrant & 3]
    cosine[0] = cycle[(quadrant & 3) + 1]
