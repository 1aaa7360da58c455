"""Moves vertices, and draws the parallel projections that shadows are made from."""

import numpy as np

from body_tools.geometry.vectors3 cimport Vector, dot, vector_at
from body_tools.pictures.raster cimport Fragment, Target, clear, first_sample, rasterise


def moved(const double[:, ::1] vertices, const double[:, ::1] matrix):
    # numpy hands so thin a product to BLAS, whose threads cost more than the work.
    result = np.empty((vertices.shape[0], 3))
    cdef double[:, ::1] out = result
    cdef Py_ssize_t index
    cdef Vector vertex
    cdef int row
    with nogil:
        for index in range(vertices.shape[0]):
            vertex = vector_at(&vertices[index, 0])
            for row in range(3):
                out[index, row] = dot(vector_at(&matrix[row, 0]), vertex) + matrix[row, 3]
    return result


def nearness_map(vertices, const int[:, ::1] faces, matrix, int size):
    cdef const double[:, ::1] points = moved(vertices, matrix)
    cdef int[:, ::1] cells = np.empty((points.shape[0], 2), np.int32)
    # A Fragment is as large as two floats.
    result = np.empty((size, size, 2), np.float32)
    cdef float[:, :, ::1] storage = result
    cdef Target target = Target(<Fragment*>&storage[0, 0, 0], size, 0, size, 1)
    cdef Py_ssize_t index
    cdef int a, b, c
    with nogil:
        clear(&target)
        for index in range(points.shape[0]):
            cells[index, 0] = first_sample(points[index, 0], 0, size)
            cells[index, 1] = first_sample(points[index, 1], 0, size)
        for index in range(faces.shape[0]):
            a, b, c = faces[index, 0], faces[index, 1], faces[index, 2]
            # Most triangles fall between two rows or two columns of texels.
            if differ(cells[a, 0], cells[b, 0], cells[c, 0]) & differ(cells[a, 1], cells[b, 1], cells[c, 1]):
                rasterise(
                    &target, vector_at(&points[a, 0]), vector_at(&points[b, 0]), vector_at(&points[c, 0]), 0
                )
    return np.ascontiguousarray(result[..., 0])


cdef inline int differ(int a, int b, int c) noexcept nogil:
    return ((a ^ b) | (a ^ c)) != 0
