# Scan conversion. A sample lies at the middle of its cell, and a larger nearness is nearer the eye.

from libc.math cimport INFINITY, fabs

from body_tools._native.vector cimport Vector, cross, minus


ctypedef struct Fragment:
    float nearness
    int face


# The rows from `top` to before `bottom`. Each sample keeps its `layers` nearest fragments, nearest first.
ctypedef struct Target:
    Fragment* fragments
    int width
    int top
    int bottom
    int layers


cdef inline void clear(const Target* target) noexcept nogil:
    cdef Py_ssize_t index
    for index in range(<Py_ssize_t>target.width * (target.bottom - target.top) * target.layers):
        target.fragments[index] = Fragment(-INFINITY, -1)


cdef inline int first_sample(double position, int low, int high) noexcept nogil:
    """The first sample at or after `position`, kept from `low` to `high` even for a NaN."""
    cdef double shifted = position - 0.5
    if not shifted > low:
        return low
    if shifted > high:
        return high
    cdef int whole = <int>shifted
    return whole + (whole < shifted)


cdef inline void keep_nearest(Fragment* kept, int layers, Fragment fragment) noexcept nogil:
    # The margin makes the first of two coincident surfaces win everywhere, instead of by rounding.
    cdef float nearness = fragment.nearness - <float>(2e-7 * fabs(fragment.nearness))
    cdef int layer = layers - 1
    if nearness > kept[layer].nearness:
        while layer > 0 and nearness > kept[layer - 1].nearness:
            kept[layer] = kept[layer - 1]
            layer -= 1
        kept[layer] = fragment


cdef inline void rasterise(const Target* target, Vector a, Vector b, Vector c, int face) noexcept nogil:
    """The corners are (column, row, nearness).

    Two triangles work out a shared edge from the same numbers, so no sample is missed or taken twice.
    """
    if b.y < a.y:
        a, b = b, a
    if c.y < b.y:
        b, c = c, b
    if b.y < a.y:
        a, b = b, a
    cdef int top = first_sample(a.y, target.top, target.bottom)
    cdef int bottom = first_sample(c.y, target.top, target.bottom)
    if top >= bottom:
        return
    cdef Vector plane = cross(minus(b, a), minus(c, a))
    cdef double per_column = -plane.x / plane.z, per_row = -plane.y / plane.z
    cdef double slope_ac = (c.x - a.x) / (c.y - a.y)
    cdef double slope_ab = (b.x - a.x) / (b.y - a.y), slope_bc = (c.x - b.x) / (c.y - b.y)
    cdef double y, long_side, short_side, at_first_column
    cdef Fragment* line
    cdef int row, column, left, right
    if not fabs(per_column) + fabs(per_row) < 1e6:
        return
    for row in range(top, bottom):
        y = row + 0.5
        long_side = a.x + (y - a.y) * slope_ac
        short_side = a.x + (y - a.y) * slope_ab if y < b.y else b.x + (y - b.y) * slope_bc
        left = first_sample(min(long_side, short_side), 0, target.width)
        right = first_sample(max(long_side, short_side), 0, target.width)
        at_first_column = a.z + (y - a.y) * per_row + (0.5 - a.x) * per_column
        line = target.fragments + <Py_ssize_t>(row - target.top) * target.width * target.layers
        for column in range(left, right):
            keep_nearest(
                line + column * target.layers,
                target.layers,
                Fragment(<float>(at_first_column + column * per_column), face),
            )
