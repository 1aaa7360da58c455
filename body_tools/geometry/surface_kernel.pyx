"""Loops over a TriangleMesh, which has checked its own indices."""

import numpy as np

from libc.math cimport INFINITY, acos, cos, M_PI

from body_tools.geometry.vectors3 cimport (
    Vector, cross, dot, meet_plane, minus, plus_scaled, unit, vector_at
)

# Keeps a ray from slipping between two triangles that share an edge.
cdef double EDGE_SLACK = 1e-9
# A larger fan is sampled, since comparing all of its pairs would take quadratic time.
cdef int MOST_NEIGHBOURS = 128


def nearest_triangle(mesh, origin, direction):
    cdef const double[:, ::1] vertices = mesh.vertices
    cdef const int[:, ::1] faces = mesh.faces
    cdef Vector start = Vector(origin[0], origin[1], origin[2])
    cdef Vector along = Vector(direction[0], direction[1], direction[2])
    cdef Vector met
    cdef double nearest = INFINITY
    cdef Py_ssize_t face
    with nogil:
        for face in range(faces.shape[0]):
            met = meet_plane(
                start,
                along,
                vector_at(&vertices[faces[face, 0], 0]),
                vector_at(&vertices[faces[face, 1], 0]),
                vector_at(&vertices[faces[face, 2], 0]),
            )
            if met.x >= -EDGE_SLACK and met.y >= -EDGE_SLACK and met.x + met.y <= 1 + EDGE_SLACK:
                if 0 <= met.z < nearest:
                    nearest = met.z
    return nearest


def creased_normals(mesh):
    cdef const double[:, ::1] vertices = mesh.vertices
    cdef const int[::1] vertex_of = mesh.faces.reshape(-1)
    cdef Py_ssize_t corners = vertex_of.shape[0], corner, face, first, count, index, other
    result = np.empty((corners, 3))
    cdef double[:, ::1] normals = result, flat = np.empty((corners // 3, 3))
    cdef double[::1] angles = np.empty(corners)
    # The corners at vertex v are fan[starts[v]:starts[v + 1]].
    cdef Py_ssize_t[::1] starts = np.zeros(vertices.shape[0] + 2, np.intp), fan = np.empty(corners, np.intp)
    cdef double crease = mesh.crease_angle
    cdef double least_cosine = cos(min(crease, M_PI)) - 1e-9
    cdef Vector edges[3]
    cdef Vector own, total
    with nogil:
        for face in range(corners // 3):
            for index in range(3):
                edges[index] = minus(
                    vector_at(&vertices[vertex_of[3 * face + (index + 1) % 3], 0]),
                    vector_at(&vertices[vertex_of[3 * face + index], 0]),
                )
            store(unit(cross(edges[0], edges[1])), &flat[face, 0])
            if crease > 0:
                for index in range(3):
                    angles[3 * face + index] = angle_between(edges[(index + 2) % 3], edges[index])
        for corner in range(corners):
            starts[vertex_of[corner] + 2] += 1
        for index in range(2, starts.shape[0]):
            starts[index] += starts[index - 1]
        for corner in range(corners):
            fan[starts[vertex_of[corner] + 1]] = corner
            starts[vertex_of[corner] + 1] += 1

        for corner in range(corners):
            own = vector_at(&flat[corner // 3, 0])
            total = Vector(0, 0, 0)
            first = starts[vertex_of[corner]]
            count = starts[vertex_of[corner] + 1] - first if crease > 0 else 0
            index = 0
            while index < count:
                other = fan[first + index]
                if dot(own, vector_at(&flat[other // 3, 0])) >= least_cosine:
                    total = plus_scaled(total, vector_at(&flat[other // 3, 0]), angles[other])
                index += 1 + count // MOST_NEIGHBOURS
            if not dot(total, total) > 1e-20:
                total = own if dot(own, own) > 0.5 else Vector(0, 0, 1)
            store(unit(total), &normals[corner, 0])
    return result.reshape(-1, 3, 3)


cdef inline double angle_between(Vector arriving, Vector leaving) noexcept nogil:
    return acos(max(-1.0, min(1.0, -dot(unit(arriving), unit(leaving)))))


cdef inline void store(Vector value, double* out) noexcept nogil:
    out[0], out[1], out[2] = value.x, value.y, value.z
