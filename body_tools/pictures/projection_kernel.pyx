"""Moves vertices, and draws the parallel projections that shadows are made from."""

import numpy as np

from body_tools._native.arrays cimport allocate, as_doubles, doubles_of, floats_of, ints_of
from body_tools._native.pose cimport Pose, transform_point
from body_tools._native.vector cimport Vector
from body_tools.pictures.raster cimport Fragment, Target, clear, first_sample, rasterise


# The first sample at or after a point.
ctypedef struct Cell:
    int column, row


def moved(vertices, matrix):
    # numpy hands so thin a product to BLAS, whose threads cost more than the work.
    rows, result = as_doubles(matrix[:3]).reshape(3, 4), np.empty((len(vertices), 3))
    cdef Pose T = (<const Pose*>doubles_of(rows))[0]
    cdef const Vector* points = <const Vector*>doubles_of(vertices)
    cdef Vector* out = <Vector*>doubles_of(result)
    cdef Py_ssize_t index, count = len(vertices)
    with nogil:
        for index in range(count):
            out[index] = transform_point(&T, points[index])
    return result


def nearness_map(vertices, faces, matrix, int size):
    cdef list owners = [moved(vertices, matrix)]
    cdef Py_ssize_t index, point_count = len(vertices), face_count = len(faces)
    cdef const Vector* points = <const Vector*>doubles_of(owners[0])
    cdef const int* corners = ints_of(faces)
    cdef Cell* cells = <Cell*>allocate(owners, point_count, sizeof(Cell))
    # A Fragment is as large as two floats.
    result = np.empty((size, size, 2), np.float32)
    cdef Target target = Target(<Fragment*>floats_of(result), size, 0, size, 1)
    cdef int a, b, c
    with nogil:
        clear(&target)
        for index in range(point_count):
            cells[index].column = first_sample(points[index].x, 0, size)
            cells[index].row = first_sample(points[index].y, 0, size)
        for index in range(face_count):
            a, b, c = corners[3 * index], corners[3 * index + 1], corners[3 * index + 2]
            # Most triangles fall between two rows or two columns of texels.
            if differ(cells[a].column, cells[b].column, cells[c].column) & differ(
                cells[a].row, cells[b].row, cells[c].row
            ):
                rasterise(&target, points[a], points[b], points[c], 0)
    return np.ascontiguousarray(result[..., 0])


cdef inline int differ(int a, int b, int c) noexcept nogil:
    return ((a ^ b) | (a ^ c)) != 0
