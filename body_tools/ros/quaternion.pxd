from libc.math cimport copysign, sqrt


cdef inline void quaternion_from_axes(
    const double* x, const double* y, const double* z, double* xyzw
) noexcept nogil:
    # Each row is a multiple of the quaternion; the one with the largest diagonal loses no digits.
    cdef double[4][4] rows = [
        [1 + x[0] - y[1] - z[2], y[0] + x[1], z[0] + x[2], y[2] - z[1]],
        [y[0] + x[1], 1 - x[0] + y[1] - z[2], z[1] + y[2], z[0] - x[2]],
        [z[0] + x[2], z[1] + y[2], 1 - x[0] - y[1] + z[2], x[1] - y[0]],
        [y[2] - z[1], z[0] - x[2], x[1] - y[0], 1 + x[0] + y[1] + z[2]],
    ]
    cdef int index, best = 3
    for index in range(3):
        if rows[index][index] > rows[best][best]:
            best = index
    for index in range(4):
        xyzw[index] = rows[best][index] / copysign(2 * sqrt(rows[best][best]), rows[best][3])
