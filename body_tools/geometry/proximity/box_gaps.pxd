# How far apart one oriented box is at least from each of four others: a part of distance.pyx.
#
# The four are tested side by side in single precision. The caller allows for its rounding.

from body_tools._native.float4 cimport (
    Float4, float4_above, float4_abs, float4_all, float4_max, float4_of, float4_sqrt, lane,
)
from body_tools._native.pose cimport Pose
from body_tools.geometry.proximity.oriented_box cimport FourBoxes


ctypedef struct Columns:
    Float4 of[4]


cdef inline void store_columns(Columns* out, const Pose* pose) noexcept nogil:
    cdef int i
    for i in range(4):
        out.of[i] = float4_of(pose.m[0][i], pose.m[1][i], pose.m[2][i], 0)


cdef inline Float4 rotate_slot(const Columns* pose, const Float4* vectors, int slot) noexcept nogil:
    return (
        pose.of[0] * float4_all(lane(vectors[0], slot))
        + pose.of[1] * float4_all(lane(vectors[1], slot))
        + pose.of[2] * float4_all(lane(vectors[2], slot))
    )


cdef inline Float4 float4_dot(const Float4* a, const Float4* b) noexcept nogil:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


cdef inline Float4 box_gaps(
    const FourBoxes* a, const Columns* T_a_b, const FourBoxes* b, int slot, float cutoff, bint sharp
) noexcept nogil:
    """Lower bounds on the distances of a's boxes from b's box `slot`, refined no further than `cutoff`.

    They are negative where boxes overlap, the more so the deeper. `sharp` pays when the cutoff is not tiny.
    """
    cdef Float4 apart[3]
    cdef Float4 b_axis[3]
    cdef Float4 b_half[3]
    cdef Float4 in_a[3]
    cdef Float4 in_b[3]
    cdef Float4 R[3][3]
    cdef Float4 spread[3][3]
    cdef Float4 gaps[6]
    cdef Float4 moved = rotate_slot(T_a_b, b.center, slot) + T_a_b.of[3], zero = float4_all(0)
    cdef Float4 widest, gap, beside_a = zero, beside_b = zero
    cdef int i, j

    for i in range(3):
        apart[i] = float4_all(lane(moved, i)) - a.center[i]
        b_half[i] = float4_all(lane(b.half[i], slot))
    for j in range(3):
        moved = rotate_slot(T_a_b, b.axes[j], slot)
        for i in range(3):
            b_axis[i] = float4_all(lane(moved, i))
        in_b[j] = float4_abs(float4_dot(apart, b_axis))
        gaps[3 + j] = in_b[j] - b_half[j]
        for i in range(3):
            R[i][j] = float4_dot(a.axes[i], b_axis)
            spread[i][j] = float4_abs(R[i][j])
            gaps[3 + j] = gaps[3 + j] - spread[i][j] * a.half[i]
    for i in range(3):
        in_a[i] = float4_dot(apart, a.axes[i])
        gaps[i] = float4_abs(in_a[i]) - a.half[i] - float4_dot(spread[i], b_half)
    widest = float4_max(
        float4_max(float4_max(gaps[0], gaps[1]), gaps[2]), float4_max(float4_max(gaps[3], gaps[4]), gaps[5])
    )
    if float4_above(widest, float4_all(cutoff)) == 15:
        return widest

    if sharp:
        # Gaps along one box's three axes add up, and small boxes are best told apart along their centres.
        gap = float4_dot(apart, apart)
        moved = float4_sqrt(gap) + float4_all(1e-15)
        for i in range(3):
            gaps[i], gaps[3 + i] = float4_max(gaps[i], zero), float4_max(gaps[3 + i], zero)
            beside_a, beside_b = beside_a + gaps[i] * gaps[i], beside_b + gaps[3 + i] * gaps[3 + i]
            gap = gap - float4_abs(in_a[i]) * a.half[i] - in_b[i] * b_half[i]
        widest = widest + (float4_sqrt(float4_max(beside_a, beside_b)) - float4_max(widest, zero))
        return float4_max(gap / moved, widest)

    # The cross products of two edges. None is longer than 1, so a gap along one is never overstated.
    gap = edge_gaps(in_a, R, spread, a.half, b_half, 0, 1, 2)
    gap = float4_max(gap, edge_gaps(in_a, R, spread, a.half, b_half, 1, 2, 0))
    gap = float4_max(gap, edge_gaps(in_a, R, spread, a.half, b_half, 2, 0, 1))
    return float4_max(gap, widest)


cdef inline Float4 edge_gaps(
    const Float4* in_a, Float4[3][3] R, Float4[3][3] spread, const Float4* a_half, const Float4* b_half,
    int i, int after, int before,
) noexcept nogil:
    """The widest gap across a's axis `i` and any of b's axes."""
    cdef Float4 gaps[3]
    cdef int j
    for j in range(3):
        gaps[j] = float4_abs(in_a[before] * R[after][j] - in_a[after] * R[before][j]) - (
            a_half[after] * spread[before][j]
            + a_half[before] * spread[after][j]
            + b_half[(j + 1) % 3] * spread[i][(j + 2) % 3]
            + b_half[(j + 2) % 3] * spread[i][(j + 1) % 3]
        )
    return float4_max(float4_max(gaps[0], gaps[1]), gaps[2])
