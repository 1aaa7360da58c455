"""Cuts polygons, convex or not, into triangles."""

from libc.math cimport fabs
from libc.stdint cimport int64_t

from body_tools._native.arrays cimport allocate, doubles_of, int64s_of

import numpy as np

from body_tools.errors import InputError

# Clipping ears takes quadratic time at best. This many tests take about a second.
cdef int64_t MOST_TESTS = 200_000_000


cdef struct Outline:
    # A polygon in its plane, counter-clockwise, as a ring from which corners are removed.
    double* x
    double* y
    int64_t* before
    int64_t* after
    int64_t tests_left


def triangulate(vertices, index_list):
    """The triangles (F, 3) as positions in `index_list`, and the number of each one's polygon.

    A negative index ends a polygon. One with fewer than three corners gives no triangle.
    """
    cdef const double* points = doubles_of(vertices)
    cdef const int64_t* indices = int64s_of(index_list)
    cdef Py_ssize_t total = index_list.size, vertex_count = len(vertices)
    cdef Py_ssize_t end, start = 0, longest = 0, wanted = 0, count = 0
    if vertices.shape[1:] != (3,):
        raise InputError("vertices must have three coordinates")
    for end in range(total + 1):
        if end == total or indices[end] < 0:
            longest = max(longest, end - start)
            wanted += max(end - start - 2, 0)
            start = end + 1
        elif indices[end] >= vertex_count:
            raise InputError(f"vertex index {indices[end]} is past the {vertex_count} vertices")
    corners_array = np.empty((wanted, 3), dtype=np.int64)
    polygons_array = np.empty(wanted, dtype=np.int64)
    cdef int64_t* corners = int64s_of(corners_array)
    cdef int64_t* polygons = int64s_of(polygons_array)
    cdef list owners = []
    cdef double* flat = <double*>allocate(owners, 2 * longest, sizeof(double))
    cdef int64_t* ring = <int64_t*>allocate(owners, 2 * longest, sizeof(int64_t))
    cdef Outline outline = Outline(flat, flat + longest, ring, ring + longest, MOST_TESTS)
    cdef int64_t polygon = 0
    cdef Py_ssize_t size, k
    start = 0
    with nogil:
        for end in range(total + 1):
            if end < total and indices[end] >= 0:
                continue
            size = end - start
            if size >= 3:
                if size > 3:
                    project(&outline, points, &indices[start], size)
                if size == 3 or is_convex(&outline, size):
                    for k in range(size - 2):
                        put(corners + 3 * (count + k), start, 0, k + 1, k + 2)
                elif not clip_ears(&outline, size, start, corners + 3 * count):
                    break
                for k in range(size - 2):
                    polygons[count + k] = polygon
                count += size - 2
            polygon += size > 0
            start = end + 1
    if count < wanted:
        raise InputError("its concave polygons have too many corners; cut them into triangles")
    return corners_array, polygons_array


cdef inline void put(int64_t* triangle, int64_t start, int64_t a, int64_t b, int64_t c) noexcept nogil:
    triangle[0], triangle[1], triangle[2] = start + a, start + b, start + c


cdef void project(
    Outline* outline, const double* vertices, const int64_t* indices, Py_ssize_t size
) noexcept nogil:
    """Drops the coordinate along which the polygon's normal, by Newell's method, is largest."""
    cdef double[3] normal = [0, 0, 0]
    cdef const double* here
    cdef const double* ahead
    cdef Py_ssize_t k
    cdef int axis, u, v, largest = 0
    for k in range(size):
        here, ahead = vertices + 3 * indices[k], vertices + 3 * indices[(k + 1) % size]
        for axis in range(3):
            u, v = (axis + 1) % 3, (axis + 2) % 3
            normal[axis] += (here[u] - ahead[u]) * (here[v] + ahead[v])
    for axis in range(1, 3):
        if fabs(normal[axis]) > fabs(normal[largest]):
            largest = axis
    u, v = (largest + 1) % 3, (largest + 2) % 3
    if normal[largest] < 0:
        u, v = v, u
    for k in range(size):
        outline.x[k], outline.y[k] = vertices[3 * indices[k] + u], vertices[3 * indices[k] + v]
        outline.before[k], outline.after[k] = (k + size - 1) % size, (k + 1) % size


cdef inline double turn(const Outline* o, int64_t a, int64_t b, int64_t c) noexcept nogil:
    return (o.x[b] - o.x[a]) * (o.y[c] - o.y[a]) - (o.y[b] - o.y[a]) * (o.x[c] - o.x[a])


cdef inline bint coincide(const Outline* o, int64_t a, int64_t b) noexcept nogil:
    return o.x[a] == o.x[b] and o.y[a] == o.y[b]


cdef bint is_convex(const Outline* outline, Py_ssize_t size) noexcept nogil:
    """Whether no corner turns right, and a fan from the first corner has no reversed triangle."""
    cdef Py_ssize_t k
    for k in range(size):
        if turn(outline, outline.before[k], k, outline.after[k]) < 0:
            return False
        if turn(outline, 0, k, outline.after[k]) < 0:
            return False
    return True


cdef bint is_ear(Outline* outline, int64_t b) noexcept nogil:
    cdef int64_t a = outline.before[b], c = outline.after[b], other = outline.after[c]
    if coincide(outline, a, b) or coincide(outline, b, c) or coincide(outline, a, c):
        return True
    if turn(outline, a, b, c) <= 0:
        return False
    while other != a:
        outline.tests_left -= 1
        if (
            turn(outline, a, b, other) >= 0
            and turn(outline, b, c, other) >= 0
            and turn(outline, c, a, other) >= 0
            and not (coincide(outline, other, a) or coincide(outline, other, b))
            and not coincide(outline, other, c)
        ):
            return False
        other = outline.after[other]
    return True


cdef bint clip_ears(Outline* outline, Py_ssize_t size, int64_t start, int64_t* triangles) noexcept nogil:
    """Writes size - 2 triangles. A polygon that crosses itself may have no ear; any corner then serves."""
    cdef int64_t corner = 0, misses = 0, a, c
    while size >= 3:
        outline.tests_left -= 1
        if outline.tests_left < 0:
            return False
        a, c = outline.before[corner], outline.after[corner]
        if size == 3 or misses >= size or is_ear(outline, corner):
            put(triangles, start, a, corner, c)
            triangles += 3
            outline.after[a], outline.before[c] = c, a
            size -= 1
            misses = 0
        else:
            misses += 1
        corner = c
    return True
