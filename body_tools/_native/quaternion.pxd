# Between rotation matrices and quaternions, which are four doubles (x, y, z, w).

from libc.math cimport copysign, sqrt

from body_tools._native.pose cimport Pose


cdef inline void set_rotation(Pose* pose, const double* xyzw) noexcept nogil:
    """Give the pose the rotation of a unit quaternion, and keep its translation."""
    cdef double x = xyzw[0], y = xyzw[1], z = xyzw[2], w = xyzw[3]
    cdef double[4]* R = pose.m
    R[0][0], R[0][1], R[0][2] = 1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)
    R[1][0], R[1][1], R[1][2] = 2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)
    R[2][0], R[2][1], R[2][2] = 2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)


cdef inline void get_quaternion(const Pose* pose, double* xyzw) noexcept nogil:
    """Write the unit quaternion of the pose's rotation, with w >= 0."""
    cdef const double* x = pose.m[0]
    cdef const double* y = pose.m[1]
    cdef const double* z = pose.m[2]
    # Each row is a multiple of the quaternion; the one with the largest diagonal loses no digits.
    cdef double[4][4] rows = [
        [1 + x[0] - y[1] - z[2], x[1] + y[0], x[2] + z[0], z[1] - y[2]],
        [x[1] + y[0], 1 - x[0] + y[1] - z[2], y[2] + z[1], x[2] - z[0]],
        [x[2] + z[0], y[2] + z[1], 1 - x[0] - y[1] + z[2], y[0] - x[1]],
        [z[1] - y[2], x[2] - z[0], y[0] - x[1], 1 + x[0] + y[1] + z[2]],
    ]
    cdef int index, best = 0
    for index in range(1, 4):
        if rows[index][index] > rows[best][best]:
            best = index
    cdef double size = copysign(quaternion_length(rows[best]), rows[best][3])
    for index in range(4):
        xyzw[index] = rows[best][index] / size


cdef inline double quaternion_length(const double* xyzw) noexcept nogil:
    return sqrt(xyzw[0] * xyzw[0] + xyzw[1] * xyzw[1] + xyzw[2] * xyzw[2] + xyzw[3] * xyzw[3])
