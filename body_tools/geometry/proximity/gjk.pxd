# The distance between two convex pieces, by Gilbert, Johnson and Keerthi's method.
#
# Two pieces count as apart only when a plane between them has been found. So rounding, a degenerate
# simplex or a NaN can turn a near miss into a touch, but never a touch into a miss.

from libc.math cimport INFINITY, sqrt

from body_tools._native.vector cimport Vector, cross, dot, length, minus, plus_scaled, scaled
from body_tools.geometry.proximity.convex cimport Convex, inner_point, support, touching_distance


# Corners of the set {a - b}, each with the point of the first shape that it came from.
ctypedef struct Simplex:
    Vector corners[4]
    Vector on_first[4]
    int count


# The point of a simplex that is nearest to the origin, and each corner's share in it.
ctypedef struct Nearest:
    Vector point
    double squared
    double shares[4]


cdef inline void offer(Nearest* best, Vector point) noexcept nogil:
    best.point, best.squared = point, dot(point, point)
    best.shares[0] = best.shares[1] = best.shares[2] = best.shares[3] = 0


cdef inline void try_edge(const Vector* corners, int i, int j, Nearest* best) noexcept nogil:
    cdef Vector edge = minus(corners[j], corners[i]), point
    cdef double squared = dot(edge, edge), share = -dot(corners[i], edge)
    if share <= 0:
        share, point = 0, corners[i]
    elif share >= squared:
        share, point = 1, corners[j]
    else:
        squared = 1 / squared
        share *= squared
        point = plus_scaled(corners[i], edge, share)
        # A short vector that is the difference of long ones has lost its direction: square it up again.
        point = plus_scaled(point, edge, -dot(point, edge) * squared)
    if dot(point, point) < best.squared:
        offer(best, point)
        best.shares[i], best.shares[j] = 1 - share, share


cdef inline void try_face(const Vector* corners, int i, int j, int k, Nearest* best) noexcept nogil:
    cdef Vector ij = minus(corners[j], corners[i]), ik = minus(corners[k], corners[i])
    cdef Vector normal = cross(ij, ik), point
    cdef double squared = dot(normal, normal), share_i = 0, share_j = 0, share_k = 0
    # A thinner face has no trustworthy normal, and its edges stand for it.
    if squared > 1e-20 * dot(ij, ij) * dot(ik, ik):
        squared = 1 / squared
        point = cross(normal, corners[i])
        share_j, share_k = -dot(point, ik) * squared, dot(point, ij) * squared
        share_i = 1 - share_j - share_k
        if share_i > 0 and share_j > 0 and share_k > 0:
            point = scaled(normal, dot(normal, corners[i]) * squared)
            if dot(point, point) < best.squared:
                offer(best, point)
                best.shares[i], best.shares[j], best.shares[k] = share_i, share_j, share_k
            return
    if not share_j > 0:
        try_edge(corners, i, k, best)
    if not share_i > 0:
        try_edge(corners, j, k, best)
    if not share_k > 0:
        try_edge(corners, i, j, best)


cdef inline void try_tetrahedron(const Vector* corners, Nearest* best) noexcept nogil:
    """The last corner is the newest, and only the faces that hold it can be nearer than before."""
    cdef Vector edges[3]
    cdef double shares[3]
    cdef Vector rest = corners[3]
    cdef int i
    for i in range(3):
        edges[i] = minus(corners[i], corners[3])
    cdef double volume = dot(edges[0], cross(edges[1], edges[2]))
    cdef bint flat = not volume * volume > (
        1e-20 * dot(edges[0], edges[0]) * dot(edges[1], edges[1]) * dot(edges[2], edges[2])
    )
    for i in range(3):
        shares[i] = 0 if flat else -dot(corners[3], cross(edges[(i + 1) % 3], edges[(i + 2) % 3])) / volume
        rest = plus_scaled(rest, edges[i], shares[i])
    cdef bint within = shares[0] > 0 and shares[1] > 0 and shares[2] > 0
    if within and shares[0] + shares[1] + shares[2] <= 1 and length(rest) <= touching_distance():
        offer(best, Vector(0, 0, 0))
        best.shares[0], best.shares[1], best.shares[2] = shares[0], shares[1], shares[2]
        best.shares[3] = 1 - shares[0] - shares[1] - shares[2]
        return
    for i in range(3):
        if within or not shares[i] > 0:
            try_face(corners, 3, (i + 1) % 3, (i + 2) % 3, best)


cdef inline void shrink(Simplex* simplex, Nearest* nearest) noexcept nogil:
    """Finds the nearest point, and drops the corners that have no share in it."""
    cdef int corner, kept = 0
    offer(nearest, simplex.corners[simplex.count - 1])
    nearest.shares[simplex.count - 1] = 1
    if simplex.count == 1:
        return
    nearest.squared = INFINITY
    if simplex.count == 2:
        try_edge(simplex.corners, 1, 0, nearest)
    elif simplex.count == 3:
        try_face(simplex.corners, 2, 0, 1, nearest)
    else:
        try_tetrahedron(simplex.corners, nearest)
    for corner in range(simplex.count):
        simplex.corners[kept], simplex.on_first[kept] = simplex.corners[corner], simplex.on_first[corner]
        nearest.shares[kept] = nearest.shares[corner]
        kept += nearest.shares[corner] != 0
    simplex.count = kept


cdef inline double convex_distance(
    const Convex* first, const Convex* second, double cutoff, Vector* points
) noexcept nogil:
    """The distance, with the nearest point of each shape in `points`; or 0, with a point that they share.

    Once the distance is known to be above `cutoff`, returns a lower bound above it, and no points.
    """
    cdef Simplex simplex
    cdef Nearest nearest
    cdef Vector on_first, corner, direction = minus(inner_point(first), inner_point(second))
    cdef double radii = first.radius + second.radius, touching = radii + touching_distance()
    cdef double upper = length(direction), lower = -INFINITY, bound, least = INFINITY
    cdef int step, stalls = 0
    if not upper > 1e-100:
        direction, upper = Vector(1, 0, 0), 1
    simplex.count = 0
    for step in range(200):
        on_first = support(first, scaled(direction, -1))
        corner = minus(on_first, support(second, direction))
        bound = dot(corner, direction) / upper
        if bound > lower:
            lower = bound
            if lower - radii > cutoff and lower > touching:
                return lower - radii
        if step and lower > touching and upper - lower <= touching_distance():
            break
        simplex.corners[simplex.count], simplex.on_first[simplex.count] = corner, on_first
        simplex.count += 1
        shrink(&simplex, &nearest)
        direction, upper = nearest.point, sqrt(nearest.squared)
        # The direction still improves for some steps after the length has run out of digits.
        stalls += not upper < least
        least = min(least, upper)
        if not upper > touching or simplex.count == 4 or stalls > 24:
            break

    on_first = Vector(0, 0, 0)
    for step in range(simplex.count):
        on_first = plus_scaled(on_first, simplex.on_first[step], nearest.shares[step])
    if lower > touching and upper > touching:
        points[0] = plus_scaled(on_first, direction, -first.radius / upper)
        points[1] = plus_scaled(on_first, direction, second.radius / upper - 1)
        return upper - radii
    points[0] = points[1] = plus_scaled(on_first, direction, -first.radius / radii if radii > 0 else 0)
    return 0
