"""The margin of a point in a convex hull, for thousands of poses. One call of Qhull costs as much as 50."""

from libc.math cimport INFINITY, rint
from libc.stdint cimport uint8_t
from libc.stdlib cimport qsort

from body_tools._native.arrays cimport allocate, bytes_of, doubles_of
from body_tools._native.vector cimport Vector, clamp, cross, dot, length, minus, plus_scaled, scaled, unit

import numpy as np

# In metres. On this grid the cross products are exact, so rounding cannot fold the hull.
cdef double GRID = 2.0 ** -26


def polygon_margins(points, counts):
    cdef Py_ssize_t row, index, rows = points.shape[0], width = points.shape[2]
    cdef list owners = []
    cdef int count
    cdef Vector inward = Vector(0, 0, 0)
    margins, directions, flags = np.empty(rows), np.empty((rows, 2)), counts.astype(np.uint8, order="C")
    cdef const double* xy = doubles_of(points)
    cdef const uint8_t* is_counted = bytes_of(flags)
    cdef double* margin = doubles_of(margins)
    cdef double* direction = doubles_of(directions)
    cdef Vector* chosen = <Vector*>allocate(owners, width + 8, sizeof(Vector))
    cdef Vector* corners = <Vector*>allocate(owners, 2 * width + 17, sizeof(Vector))
    with nogil:
        for row in range(rows):
            count = 0
            for index in range(width):
                chosen[count] = Vector(on_grid(xy[index]), on_grid(xy[width + index]), 0)
                count += is_counted[row * width + index]
            xy += 2 * width
            count = convex_hull(chosen, outermost(chosen, count), corners)
            margin[row] = margin_of_origin(corners, count, &inward)
            direction[2 * row], direction[2 * row + 1] = inward.x, inward.y
    return margins, directions


cdef inline double on_grid(double value) noexcept nogil:
    return rint(value / GRID) * GRID


cdef int outermost(Vector* points, int count) noexcept nogil:
    """Keep the extreme points in eight directions, and those outside their octagon, which are few to sort."""
    cdef double[8] along_x = [1, 1, 0, -1, -1, -1, 0, 1]
    cdef Vector octagon[9]
    cdef Vector direction
    cdef int side, index, kept = 0
    for side in range(8):
        direction, octagon[side] = Vector(along_x[side], along_x[(side + 6) % 8], 0), points[0]
        for index in range(count):
            if dot(points[index], direction) > dot(octagon[side], direction):
                octagon[side] = points[index]
    octagon[8] = octagon[0]
    for index in range(count):
        for side in range(8):
            if turns_left(octagon[side + 1], octagon[side], points[index]):
                points[kept] = points[index]
                kept += 1
                break
    for side in range(8):
        points[kept + side] = octagon[side]
    return kept + 8


cdef int by_x_then_y(const void* one, const void* other) noexcept nogil:
    cdef const Vector* a = <const Vector*>one
    cdef const Vector* b = <const Vector*>other
    return (a.x > b.x) - (a.x < b.x) if a.x != b.x else (a.y > b.y) - (a.y < b.y)


cdef int convex_hull(Vector* points, int count, Vector* corners) noexcept nogil:
    """Andrew's monotone chain. Return the number of edges; the first corner is repeated after the last."""
    cdef int index, size = 0, kept = 1
    cdef Vector point
    qsort(points, count, sizeof(Vector), by_x_then_y)
    for index in range(2 * count - 1):
        if index == count:
            kept = size
        point = points[index if index < count else 2 * count - 2 - index]
        while size > kept and not turns_left(corners[size - 2], corners[size - 1], point):
            size -= 1
        corners[size] = point
        size += 1
    corners[size] = corners[0]
    return max(size - 1, 1)


cdef inline bint turns_left(Vector a, Vector b, Vector c) noexcept nogil:
    return cross(minus(b, a), minus(c, a)).z > 0


cdef double margin_of_origin(const Vector* corners, int edges, Vector* inward) noexcept nogil:
    cdef Vector edge, point, nearest = corners[0]
    cdef double least = INFINITY
    cdef bint is_inside = edges > 2
    cdef int index
    for index in range(edges):
        edge = minus(corners[index + 1], corners[index])
        is_inside &= cross(corners[index], edge).z >= 0
        point = plus_scaled(
            corners[index], edge, clamp(-dot(corners[index], edge) / max(dot(edge, edge), 1e-300), 0, 1)
        )
        if length(point) < least:
            least, nearest, inward[0] = length(point), point, unit(Vector(-edge.y, edge.x, 0))
    if is_inside:
        return least
    if least > 1e-12:
        inward[0] = scaled(nearest, 1 / least)
    return -least
