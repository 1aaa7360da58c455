from libc.stdint cimport int64_t, uint32_t

from body_tools._native.pose cimport Pose


# A translation, then a quaternion (x, y, z, w), as in geometry_msgs/Transform.
ctypedef struct Transform:
    double translation[3]
    double rotation[4]


cdef class TransformWriter:
    cdef list names  # for each edge, its parent's and its child's name in wire form
    cdef char* buffer
    cdef size_t size
    cdef uint32_t count

    cdef void begin(self) noexcept
    cdef void add(self, int edge, int64_t stamp, const Transform* transform) noexcept
    cdef void add_pose(self, int edge, int64_t stamp, const Pose* pose) noexcept
    cdef inline void write(self, const void* data, size_t size) noexcept
    cdef bytes finish(self)
