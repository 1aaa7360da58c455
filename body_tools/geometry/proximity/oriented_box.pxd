# Oriented bounding boxes: one in double precision, or four side by side in single.

from body_tools._native.float4 cimport Float4, lane, set_lane
from body_tools._native.vector cimport Vector


ctypedef struct OrientedBox:
    Vector center
    Vector axes[3]
    double half[3]


ctypedef struct FourBoxes:
    Float4 center[3]
    Float4 axes[3][3]
    Float4 half[3]


cdef inline void set_lane_vector(Float4* out, int slot, Vector value) noexcept nogil:
    set_lane(out[0], slot, value.x)
    set_lane(out[1], slot, value.y)
    set_lane(out[2], slot, value.z)


cdef inline Vector lane_vector(const Float4* values, int slot) noexcept nogil:
    return Vector(lane(values[0], slot), lane(values[1], slot), lane(values[2], slot))


cdef inline void store_box(FourBoxes* boxes, int slot, const OrientedBox* box) noexcept nogil:
    cdef int i
    set_lane_vector(boxes.center, slot, box.center)
    for i in range(3):
        set_lane_vector(boxes.axes[i], slot, box.axes[i])
        set_lane(boxes.half[i], slot, box.half[i])
