# Oriented bounding boxes, and how far apart two of them are at least.

from libc.math cimport INFINITY, fabs, sqrt

from body_tools.geometry.convex cimport placed, turned
from body_tools.geometry.rigid cimport Pose
from body_tools.geometry.vectors3 cimport Vector, dot, minus


ctypedef struct OrientedBox:
    Vector center
    Vector axes[3]
    double half[3]


cdef inline void place_box(const Pose* pose, const OrientedBox* box, OrientedBox* out) noexcept nogil:
    cdef int i
    out.center = placed(pose, box.center)
    for i in range(3):
        out.axes[i] = turned(pose, box.axes[i])
        out.half[i] = box.half[i]


cdef inline double positive_part(double value) noexcept nogil:
    """Without a branch, since the sign cannot be predicted."""
    return 0.5 * (value + fabs(value))


cdef inline double box_gap(const OrientedBox* a, const OrientedBox* b, double cutoff) noexcept nogil:
    """A lower bound on the distance, which is not refined once it is above `cutoff`.

    Negative where the boxes overlap, and the more so the deeper.
    """
    cdef double R[3][3]
    cdef double spread[3][3]
    cdef double in_a[3]
    cdef double in_b[3]
    cdef Vector apart = minus(b.center, a.center)
    cdef double gap, widest = -INFINITY, beside_a = 0, beside_b = 0
    cdef int i, j, i1, i2, j1, j2

    for i in range(3):
        in_a[i] = dot(apart, a.axes[i])
        gap = fabs(in_a[i]) - a.half[i]
        for j in range(3):
            R[i][j] = dot(a.axes[i], b.axes[j])
            spread[i][j] = fabs(R[i][j])
            gap -= spread[i][j] * b.half[j]
        widest = max(widest, gap)
        beside_a += positive_part(gap) * positive_part(gap)
    for j in range(3):
        in_b[j] = dot(apart, b.axes[j])
        gap = fabs(in_b[j]) - b.half[j]
        for i in range(3):
            gap -= spread[i][j] * a.half[i]
        widest = max(widest, gap)
        beside_b += positive_part(gap) * positive_part(gap)

    if widest > 0:
        widest = sqrt(max(beside_a, beside_b))
        if widest > cutoff:
            return widest
        # For small boxes far apart, the line between the centres is the sharper test.
        gap = dot(apart, apart)
        for i in range(3):
            gap -= fabs(in_a[i]) * a.half[i] + fabs(in_b[i]) * b.half[i]
        return max(widest, gap / sqrt(dot(apart, apart)))

    # The cross products of two edges. None is longer than 1, so a gap along one is never overstated.
    cdef double across = -INFINITY
    for i in range(3):
        i1, i2 = (i + 1) % 3, (i + 2) % 3
        for j in range(3):
            j1, j2 = (j + 1) % 3, (j + 2) % 3
            gap = fabs(in_a[i2] * R[i1][j] - in_a[i1] * R[i2][j]) - (
                a.half[i1] * spread[i2][j] + a.half[i2] * spread[i1][j]
                + b.half[j1] * spread[i][j2] + b.half[j2] * spread[i][j1]
            )
            across = max(across, gap)
    return across if across > 0 else widest
