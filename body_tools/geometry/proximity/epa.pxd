# How deep two convex shapes overlap, by the expanding polytope algorithm (EPA). A part of penetration.pyx.
#
# Moving the second shape along a unit vector n parts the two after the support of {a - b} in direction n. The
# depth is the least such support. Every direction tried gives an upper bound, and the answer is the best of
# those, so it parts the shapes whatever rounding does to the polytope.

from libc.math cimport INFINITY, fabs

from body_tools._native.vector cimport Vector, cross, dot, length, minus, perpendicular, scaled, unit
from body_tools.geometry.proximity.convex cimport Convex, support

cdef enum:
    MOST_CORNERS = 256
    MOST_FACES = 2 * MOST_CORNERS


ctypedef struct Face:
    Vector normal
    double height  # of its plane above the origin
    int corners[3]


ctypedef struct Polytope:
    const Convex* first
    const Convex* second
    Vector corners[MOST_CORNERS]
    Face faces[MOST_FACES]
    int corner_count
    int face_count
    double least_support
    Vector best_direction


cdef inline Vector probe(Polytope* polytope, Vector direction) noexcept nogil:
    """Return the point of {a - b} that is farthest along a unit vector, and note the bound that it gives."""
    cdef Vector corner = minus(
        support(polytope.first, direction), support(polytope.second, scaled(direction, -1))
    )
    if dot(corner, direction) < polytope.least_support:
        polytope.least_support, polytope.best_direction = dot(corner, direction), direction
    return corner


cdef inline bint add_face(Polytope* polytope, int a, int b, int c) noexcept nogil:
    cdef const Vector* corners = polytope.corners
    cdef Vector normal = unit(cross(minus(corners[b], corners[a]), minus(corners[c], corners[a])))
    if polytope.face_count == MOST_FACES or not dot(normal, normal) > 0.5:
        return False
    cdef Face* face = &polytope.faces[polytope.face_count]
    face.normal, face.height = normal, dot(normal, corners[a])
    face.corners[0], face.corners[1], face.corners[2] = a, b, c
    polytope.face_count += 1
    return True


cdef inline Vector probe_both_ways(Polytope* polytope, Vector direction) noexcept nogil:
    """Return whichever of the two extreme points along a line is farther along it from the first corner."""
    cdef Vector ahead = probe(polytope, direction), behind = probe(polytope, scaled(direction, -1))
    cdef double start = dot(polytope.corners[0], direction)
    return ahead if dot(ahead, direction) - start >= start - dot(behind, direction) else behind


cdef inline bint start_polytope(Polytope* polytope, Vector hint) noexcept nogil:
    """Make a tetrahedron of points of {a - b}, which need not hold the origin. Returns False if that is flat.

    A flat set has no depth, and one of the directions tried here is at right angles to it.
    """
    cdef Vector* corners = polytope.corners
    polytope.corner_count, polytope.face_count = 4, 0
    corners[0], corners[1] = probe(polytope, hint), probe(polytope, scaled(hint, -1))
    cdef Vector edge = minus(corners[1], corners[0])
    if not length(edge) > 1e-12:
        return False
    corners[2] = probe_both_ways(polytope, perpendicular(edge))
    cdef Vector normal = cross(edge, minus(corners[2], corners[0]))
    if not length(normal) > 1e-12 * length(edge):
        return False
    corners[3] = probe_both_ways(polytope, unit(normal))
    cdef double rise = dot(unit(normal), minus(corners[3], corners[0]))
    if not fabs(rise) > 1e-12:
        return False
    if rise > 0:
        corners[0], corners[1] = corners[1], corners[0]
    return (
        add_face(polytope, 0, 1, 2)
        and add_face(polytope, 0, 3, 1)
        and add_face(polytope, 1, 3, 2)
        and add_face(polytope, 2, 3, 0)
    )


cdef inline bint expand(Polytope* polytope, Vector corner) noexcept nogil:
    """Replace the faces that see the new corner by a fan from it to their rim. Returns False if it cannot."""
    cdef int rim[3 * MOST_FACES][2]
    cdef int i, a, b, edge, index = 0, edges = 0
    cdef Face* face
    while index < polytope.face_count:
        face = &polytope.faces[index]
        if not dot(face.normal, corner) - face.height > 1e-13:
            index += 1
            continue
        for i in range(3):
            a, b, edge = face.corners[i], face.corners[(i + 1) % 3], 0
            while edge < edges and not (rim[edge][0] == b and rim[edge][1] == a):
                edge += 1
            # An edge that two such faces share is not on the rim.
            if edge < edges:
                edges -= 1
                a, b = rim[edges][0], rim[edges][1]
            else:
                edges += 1
            rim[edge][0], rim[edge][1] = a, b
        polytope.face_count -= 1
        face[0] = polytope.faces[polytope.face_count]
    polytope.corners[polytope.corner_count] = corner
    polytope.corner_count += 1
    for edge in range(edges):
        if not add_face(polytope, rim[edge][0], rim[edge][1], polytope.corner_count - 1):
            return False
    return edges > 0


cdef inline double convex_depth(
    const Convex* first, const Convex* second, Vector hint, double tolerance, Vector* normal
) noexcept nogil:
    """Return how far the second shape must move along `normal` to part them, to within `tolerance`.

    The shapes less their radii must touch. `hint` is any unit vector, and wins a tie.
    """
    cdef Polytope polytope
    cdef const Face* lowest
    cdef Vector corner
    cdef int index
    polytope.first, polytope.second = first, second
    polytope.least_support, polytope.best_direction = INFINITY, hint
    cdef bint is_sound = start_polytope(&polytope, hint)
    while is_sound and polytope.corner_count < MOST_CORNERS:
        lowest = polytope.faces
        for index in range(1, polytope.face_count):
            if polytope.faces[index].height < lowest.height:
                lowest = &polytope.faces[index]
        corner = probe(&polytope, lowest.normal)
        is_sound = polytope.least_support - lowest.height > tolerance and expand(&polytope, corner)
    normal[0] = polytope.best_direction
    return polytope.least_support + first.radius + second.radius
