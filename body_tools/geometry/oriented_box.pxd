# Oriented bounding boxes, and how far apart one is at least from each of four others.
#
# The four are tested side by side in single precision. The caller allows for its rounding.

from body_tools.geometry.lanes cimport (
    Lanes,
    every_lane,
    lane,
    lanes_above,
    lanes_abs,
    lanes_max,
    lanes_of,
    lanes_sqrt,
    set_lane,
)
from body_tools.geometry.rigid cimport Pose
from body_tools.geometry.vectors3 cimport Vector


ctypedef struct OrientedBox:
    Vector center
    Vector axes[3]
    double half[3]


ctypedef struct FourBoxes:
    Lanes center[3]
    Lanes axes[3][3]
    Lanes half[3]


ctypedef struct Columns:
    Lanes of[4]


cdef inline void store_vector(Lanes* out, int slot, Vector value) noexcept nogil:
    set_lane(out[0], slot, value.x)
    set_lane(out[1], slot, value.y)
    set_lane(out[2], slot, value.z)


cdef inline Vector load_vector(const Lanes* values, int slot) noexcept nogil:
    return Vector(lane(values[0], slot), lane(values[1], slot), lane(values[2], slot))


cdef inline void store_box(FourBoxes* boxes, int slot, const OrientedBox* box) noexcept nogil:
    cdef int i
    store_vector(boxes.center, slot, box.center)
    for i in range(3):
        store_vector(boxes.axes[i], slot, box.axes[i])
        set_lane(boxes.half[i], slot, box.half[i])


cdef inline void store_columns(Columns* out, const Pose* pose) noexcept nogil:
    cdef int i
    for i in range(4):
        out.of[i] = lanes_of(pose.m[0][i], pose.m[1][i], pose.m[2][i], 0)


cdef inline Lanes turn_slot(const Columns* pose, const Lanes* vectors, int slot) noexcept nogil:
    return (
        pose.of[0] * every_lane(lane(vectors[0], slot))
        + pose.of[1] * every_lane(lane(vectors[1], slot))
        + pose.of[2] * every_lane(lane(vectors[2], slot))
    )


cdef inline Lanes lanes_dot(const Lanes* a, const Lanes* b) noexcept nogil:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


cdef inline Lanes box_gaps(
    const FourBoxes* a, const Columns* T_a_b, const FourBoxes* b, int slot, float cutoff, bint sharp
) noexcept nogil:
    """Lower bounds on the distances of a's boxes from b's box `slot`, refined no further than `cutoff`.

    They are negative where boxes overlap, the more so the deeper. `sharp` pays when the cutoff is not tiny.
    """
    cdef Lanes apart[3]
    cdef Lanes b_axis[3]
    cdef Lanes b_half[3]
    cdef Lanes in_a[3]
    cdef Lanes in_b[3]
    cdef Lanes R[3][3]
    cdef Lanes spread[3][3]
    cdef Lanes gaps[6]
    cdef Lanes moved = turn_slot(T_a_b, b.center, slot) + T_a_b.of[3], zero = every_lane(0)
    cdef Lanes widest, gap, beside_a = zero, beside_b = zero
    cdef int i, j

    for i in range(3):
        apart[i] = every_lane(lane(moved, i)) - a.center[i]
        b_half[i] = every_lane(lane(b.half[i], slot))
    for j in range(3):
        moved = turn_slot(T_a_b, b.axes[j], slot)
        for i in range(3):
            b_axis[i] = every_lane(lane(moved, i))
        in_b[j] = lanes_abs(lanes_dot(apart, b_axis))
        gaps[3 + j] = in_b[j] - b_half[j]
        for i in range(3):
            R[i][j] = lanes_dot(a.axes[i], b_axis)
            spread[i][j] = lanes_abs(R[i][j])
            gaps[3 + j] = gaps[3 + j] - spread[i][j] * a.half[i]
    for i in range(3):
        in_a[i] = lanes_dot(apart, a.axes[i])
        gaps[i] = lanes_abs(in_a[i]) - a.half[i] - lanes_dot(spread[i], b_half)
    widest = lanes_max(
        lanes_max(lanes_max(gaps[0], gaps[1]), gaps[2]), lanes_max(lanes_max(gaps[3], gaps[4]), gaps[5])
    )
    if lanes_above(widest, every_lane(cutoff)) == 15:
        return widest

    if sharp:
        # Gaps along one box's three axes add up, and small boxes are best told apart along their centres.
        gap = lanes_dot(apart, apart)
        moved = lanes_sqrt(gap) + every_lane(1e-15)
        for i in range(3):
            gaps[i], gaps[3 + i] = lanes_max(gaps[i], zero), lanes_max(gaps[3 + i], zero)
            beside_a, beside_b = beside_a + gaps[i] * gaps[i], beside_b + gaps[3 + i] * gaps[3 + i]
            gap = gap - lanes_abs(in_a[i]) * a.half[i] - in_b[i] * b_half[i]
        widest = widest + (lanes_sqrt(lanes_max(beside_a, beside_b)) - lanes_max(widest, zero))
        return lanes_max(gap / moved, widest)

    # The cross products of two edges. None is longer than 1, so a gap along one is never overstated.
    gap = edge_gaps(in_a, R, spread, a.half, b_half, 0, 1, 2)
    gap = lanes_max(gap, edge_gaps(in_a, R, spread, a.half, b_half, 1, 2, 0))
    gap = lanes_max(gap, edge_gaps(in_a, R, spread, a.half, b_half, 2, 0, 1))
    return lanes_max(gap, widest)


cdef inline Lanes edge_gaps(
    const Lanes* in_a, Lanes[3][3] R, Lanes[3][3] spread, const Lanes* a_half, const Lanes* b_half,
    int i, int after, int before,
) noexcept nogil:
    """The widest gap across a's axis `i` and any of b's axes."""
    cdef Lanes gaps[3]
    cdef int j
    for j in range(3):
        gaps[j] = lanes_abs(in_a[before] * R[after][j] - in_a[after] * R[before][j]) - (
            a_half[after] * spread[before][j]
            + a_half[before] * spread[after][j]
            + b_half[(j + 1) % 3] * spread[i][(j + 2) % 3]
            + b_half[(j + 2) % 3] * spread[i][(j + 1) % 3]
        )
    return lanes_max(lanes_max(gaps[0], gaps[1]), gaps[2])
