"""Loops over a TriangleMesh, which has checked its own indices."""

import numpy as np

from libc.math cimport INFINITY, acos, cos, M_PI

from body_tools._native.arguments cimport load_vector
from body_tools._native.arrays cimport allocate, doubles_of, ints_of
from body_tools._native.vector cimport Vector, cross, dot, meet_plane, minus, plus_scaled, unit

# Keeps a ray from slipping between two triangles that share an edge.
cdef double EDGE_SLACK = 1e-9
# A larger fan is sampled, since comparing all of its pairs would take quadratic time.
cdef int MOST_NEIGHBOURS = 128


def nearest_triangle(mesh, origin, direction):
    cdef const Vector* vertices = <const Vector*>doubles_of(mesh.vertices)
    cdef const int* corners = ints_of(mesh.faces)
    cdef Vector met, start = load_vector(origin), along = load_vector(direction)
    cdef double nearest = INFINITY
    cdef Py_ssize_t _face, count = len(mesh.faces)
    with nogil:
        for _face in range(count):
            met = meet_plane(start, along, vertices[corners[0]], vertices[corners[1]], vertices[corners[2]])
            corners += 3
            if met.x >= -EDGE_SLACK and met.y >= -EDGE_SLACK and met.x + met.y <= 1 + EDGE_SLACK:
                if 0 <= met.z < nearest:
                    nearest = met.z
    return nearest


def creased_normals(mesh):
    cdef const Vector* vertices = <const Vector*>doubles_of(mesh.vertices)
    cdef const int* vertex_of = ints_of(mesh.faces)
    cdef Py_ssize_t corners = mesh.faces.size, vertex_count = len(mesh.vertices)
    cdef Py_ssize_t corner, face, first, count, index, other
    cdef list owners = []
    result = np.empty((corners // 3, 3, 3))
    cdef Vector* normals = <Vector*>doubles_of(result)
    cdef Vector* flat = <Vector*>allocate(owners, corners // 3, sizeof(Vector))
    cdef double* angles = <double*>allocate(owners, corners, sizeof(double))
    # The corners at vertex v are fan[starts[v]:starts[v + 1]].
    cdef Py_ssize_t* starts = <Py_ssize_t*>allocate(owners, vertex_count + 2, sizeof(Py_ssize_t))
    cdef Py_ssize_t* fan = <Py_ssize_t*>allocate(owners, corners, sizeof(Py_ssize_t))
    cdef double crease = mesh.crease_angle
    cdef double least_cosine = cos(min(crease, M_PI)) - 1e-9
    cdef Vector edges[3]
    cdef Vector own, total
    with nogil:
        for face in range(corners // 3):
            for index in range(3):
                edges[index] = minus(
                    vertices[vertex_of[3 * face + (index + 1) % 3]], vertices[vertex_of[3 * face + index]]
                )
            flat[face] = unit(cross(edges[0], edges[1]))
            if crease > 0:
                for index in range(3):
                    angles[3 * face + index] = angle_between(edges[(index + 2) % 3], edges[index])
        for corner in range(corners):
            starts[vertex_of[corner] + 2] += 1
        for index in range(2, vertex_count + 2):
            starts[index] += starts[index - 1]
        for corner in range(corners):
            fan[starts[vertex_of[corner] + 1]] = corner
            starts[vertex_of[corner] + 1] += 1

        for corner in range(corners):
            own = flat[corner // 3]
            total = Vector(0, 0, 0)
            first = starts[vertex_of[corner]]
            count = starts[vertex_of[corner] + 1] - first if crease > 0 else 0
            index = 0
            while index < count:
                other = fan[first + index]
                if dot(own, flat[other // 3]) >= least_cosine:
                    total = plus_scaled(total, flat[other // 3], angles[other])
                index += 1 + count // MOST_NEIGHBOURS
            if not dot(total, total) > 1e-20:
                total = own if dot(own, own) > 0.5 else Vector(0, 0, 1)
            normals[corner] = unit(total)
    return result


cdef inline double angle_between(Vector arriving, Vector leaving) noexcept nogil:
    return acos(max(-1.0, min(1.0, -dot(unit(arriving), unit(leaving)))))
