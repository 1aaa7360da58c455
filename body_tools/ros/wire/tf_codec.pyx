"""Packs transforms: tf2_msgs/TFMessage in its wire form, without message objects, and poses in replies."""

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_GET_SIZE
from libc.math cimport isfinite
from libc.stdint cimport int64_t, uint32_t
from libc.stdlib cimport calloc, free
from libc.string cimport memcpy, memset

from body_tools._native.arrays cimport as_doubles, doubles_of
from body_tools._native.pose cimport origin_of
from body_tools._native.quaternion cimport get_quaternion
from body_tools._native.vector cimport store_vector
from body_tools.ros.wire.cdr cimport (
    Reader, host_is_little_endian, open_message, read_count, read_double, read_stamp, read_string
)

import struct


cdef class TransformWriter:
    """Between `begin` and `finish`, each edge may be added once at most."""

    def __cinit__(self, edges):
        self.names = []
        for parent, child in edges:
            first = wire_string(parent)
            self.names.append(first + bytes(-len(first) & 3) + wire_string(child))
        # The stamp and the padding after the names take 15 bytes at most.
        self.buffer = <char*>calloc(8 + sum([len(names) + 16 + sizeof(Transform) for names in self.names]), 1)
        if self.buffer == NULL:
            raise MemoryError()
        self.buffer[1] = host_is_little_endian()

    def __dealloc__(self):
        free(self.buffer)

    cdef void begin(self) noexcept:
        self.size = 8
        self.count = 0

    cdef void add(self, int edge, int64_t stamp, const Transform* transform) noexcept:
        """A transform that is not finite is left out: TF never holds a NaN."""
        cdef int index
        for index in range(7):
            if not isfinite((<const double*>transform)[index]):
                return
        cdef uint32_t[2] time = [stamp // 1000000000, stamp % 1000000000]
        cdef bytes names = <bytes>self.names[edge]
        self.write(time, sizeof(time))
        self.write(PyBytes_AS_STRING(names), PyBytes_GET_SIZE(names))
        cdef size_t padding = (4 - self.size) % 8
        memset(self.buffer + self.size, 0, padding)
        self.size += padding
        self.write(transform, sizeof(Transform))
        self.count += 1

    cdef void add_pose(self, int edge, int64_t stamp, const Pose* pose) noexcept:
        cdef Transform transform
        store_vector(origin_of(pose), transform.translation)
        get_quaternion(pose, transform.rotation)
        self.add(edge, stamp, &transform)

    cdef inline void write(self, const void* data, size_t size) noexcept:
        memcpy(self.buffer + self.size, data, size)
        self.size += size

    cdef bytes finish(self):
        memcpy(self.buffer + 4, &self.count, 4)
        return self.buffer[:self.size]


cdef bytes wire_string(str text):
    encoded = text.encode() + b"\0"
    return struct.pack("=I", len(encoded)) + encoded


def pack_transforms(edges, int64_t stamp):
    cdef TransformWriter writer = TransformWriter([(edge.parent, edge.child) for edge in edges])
    cdef Transform transform
    writer.begin()
    for index, edge in enumerate(edges):
        transform.translation = edge.translation
        transform.rotation = edge.rotation_xyzw
        writer.add(index, stamp, &transform)
    return writer.finish()


def unpack_transforms(bytes message not None, set skipped_children not None):
    cdef Reader reader = open_message(message, len(message))
    cdef uint32_t _, parent_length, child_length
    cdef const char* parent
    cdef const char* child
    cdef int64_t stamp
    cdef double[7] numbers
    cdef int index
    transforms = []
    for _ in range(read_count(&reader)):
        stamp = read_stamp(&reader)
        parent = read_string(&reader, &parent_length)
        child = read_string(&reader, &child_length)
        for index in range(7):
            numbers[index] = read_double(&reader)
        if reader.failed:
            break
        if child[:child_length] not in skipped_children:
            transforms.append((
                stamp,
                parent[:parent_length].decode("utf-8", "replace"),
                child[:child_length].decode("utf-8", "replace"),
                numbers,
            ))
    return transforms


def fill_poses(messages, Ts):
    cdef const Pose* pose
    cdef double[4] xyzw
    cdef Py_ssize_t index
    matrices = as_doubles(Ts)
    if matrices.shape != (len(messages), 4, 4):
        raise ValueError("each message needs a 4x4 pose")
    cdef const double* numbers = doubles_of(matrices)
    for index, message in enumerate(messages):
        pose = <const Pose*>(numbers + 16 * index)
        get_quaternion(pose, xyzw)
        p, r = message.position, message.orientation
        p.x, p.y, p.z = pose.m[0][3], pose.m[1][3], pose.m[2][3]
        r.x, r.y, r.z, r.w = xyzw[0], xyzw[1], xyzw[2], xyzw[3]
