"""Signed distances: how deep two trees overlap, and which way parts them.

Between primitives this is exact. With a mesh it is a short translation that is proven to part the two. The
hulls of the patches around a crossing give a first one, and distance queries at the parted pose improve it.
"""

from libc.math cimport INFINITY, fabs

from body_tools._native.pose cimport origin_of, set_column, transform_point
from body_tools._native.vector cimport dot, length, minus, plus_scaled, scaled, unit
from body_tools.geometry.proximity.convex cimport Convex, place_convex
from body_tools.geometry.proximity.distance cimport measure
from body_tools.geometry.proximity.epa cimport convex_depth
from body_tools.geometry.proximity.gjk cimport convex_distance
from body_tools.geometry.proximity.patch_search cimport get_patch, track

# In metres. Shapes that were moved this much past touching count as apart.
cdef double HAIR = 1e-7
# The search for a shorter translation ends once this share of the best one is known to be too little.
cdef double ENOUGH = 0.8
# As a share of the smaller tree's size, the gap at which a parted pose is looked at. With less it is slow.
cdef double ROOM = 0.08


ctypedef struct Overlap:
    const Tree* trees[2]
    const Pose* T_first_second
    PairCache* cache
    # Moving the second tree by `depth` along `normal` parts them.
    double depth
    Vector normal
    Vector point  # of the first tree, where they then touch


cdef void find_contact(
    const Tree* first, const Tree* second, const Pose* T_first_second, const Separation* found,
    Parting* parting, double shift, double tolerance, Contact* out,
) noexcept nogil:
    """Give a separation its normal, and its depth if it is 0. Trees with a mesh must then have patches.

    `parting` is from a pose that differs by at most `shift`, and is updated. If that was near, the depth of
    a mesh is followed from there, to within `tolerance`. Otherwise it depends on this pose alone.
    """
    if found.distance > 0:
        out.distance, out.points[0], out.points[1] = found.distance, found.points[0], found.points[1]
        out.normal = unit(minus(found.points[1], found.points[0]))
        parting.normal, parting.distance = out.normal, out.distance
        return
    cdef Overlap overlap
    overlap.trees[0], overlap.trees[1], overlap.T_first_second = first, second, T_first_second
    overlap.normal = unit(minus(transform_point(T_first_second, second.box.center), first.box.center))
    if not dot(overlap.normal, overlap.normal) > 0.5:
        overlap.normal = Vector(0, 0, 1)
    overlap.depth, overlap.point, overlap.cache = 0, found.points[0], &parting.cache
    if first.triangle_count or second.triangle_count:
        part_meshes(&overlap, parting, shift, tolerance)
    else:
        part_deepest_primitives(&overlap)
    out.distance, out.normal = 0 - max(overlap.depth, 0.0), overlap.normal
    out.points[0], out.points[1] = overlap.point, plus_scaled(overlap.point, out.normal, out.distance)


cdef void part_deepest_primitives(Overlap* overlap) noexcept nogil:
    cdef Convex shapes[2]
    cdef Vector points[2]
    cdef Vector normal
    cdef double depth, deepest = -INFINITY
    cdef int first, second
    for first in range(overlap.trees[0].primitive_count):
        for second in range(overlap.trees[1].primitive_count):
            get_patches(overlap, ~first, ~second, shapes)
            if convex_distance(&shapes[0], &shapes[1], 0, points) > 0:
                continue
            depth = shape_depth(shapes, overlap.normal, 1e-10, &normal)
            if depth > deepest:
                deepest = overlap.depth = depth
                overlap.normal, overlap.point = normal, touching_point(shapes, normal, depth)


cdef inline void get_patches(const Overlap* overlap, int first, int second, Convex* shapes) noexcept nogil:
    get_patch(overlap.trees[0], first, &shapes[0])
    get_patch(overlap.trees[1], second, &shapes[1])
    place_convex(overlap.T_first_second, &shapes[1])


cdef double shape_depth(const Convex* shapes, Vector hint, double tolerance, Vector* normal) noexcept nogil:
    """Return how deep two convex shapes overlap. Where only their radii do, no polytope is needed."""
    cdef Convex first = shapes[0], second = shapes[1]
    cdef Vector points[2]
    first.radius = second.radius = 0
    cdef double apart = convex_distance(&first, &second, INFINITY, points)
    if apart == 0:
        return convex_depth(&shapes[0], &shapes[1], hint, tolerance, normal)
    normal[0] = unit(minus(points[1], points[0]))
    return shapes[0].radius + shapes[1].radius - apart


cdef Vector touching_point(const Convex* shapes, Vector normal, double depth) noexcept nogil:
    """Return the first shape's point that is nearest the second, once that has moved well past `depth`."""
    cdef Convex moved = shapes[1]
    cdef Vector points[2]
    moved.origin = plus_scaled(moved.origin, normal, depth + 1e-4)
    convex_distance(&shapes[0], &moved, INFINITY, points)
    return points[0]


cdef inline Pose shifted(const Overlap* overlap, Vector direction, double amount) noexcept nogil:
    cdef Pose pose = overlap.T_first_second[0]
    set_column(&pose, 3, plus_scaled(origin_of(&pose), direction, amount))
    return pose


cdef bint try_parting(Overlap* overlap, Vector direction, double amount) noexcept nogil:
    """Take this translation as the answer if it does part the trees. Returns whether so."""
    cdef Pose pose = shifted(overlap, direction, amount + HAIR)
    cdef Separation found
    track(overlap.cache, overlap.trees[0], overlap.trees[1], &pose, 0, INFINITY, &found)
    if found.distance > 0:
        overlap.normal, overlap.depth = direction, amount
    return found.distance > 0


cdef void part_meshes(Overlap* overlap, Parting* parting, double shift, double tolerance) noexcept nogil:
    cdef Convex shapes[2]
    cdef double size = min(tree_size(overlap.trees[0]), tree_size(overlap.trees[1]))
    cdef double before, room = ROOM * size
    cdef int _
    # Parting the two whole hulls always works, but may be far too much where a shape is concave.
    get_patches(overlap, overlap.trees[0].nodes.children[0], overlap.trees[1].nodes.children[0], shapes)
    overlap.depth = shape_depth(shapes, overlap.normal, 0.005 * size, &overlap.normal)
    overlap.point = touching_point(shapes, overlap.normal, overlap.depth)
    if dot(parting.normal, parting.normal) and shift < 4 * room:
        if -parting.distance > overlap.depth:
            # The way that the trees came in is no longer the shortest way out.
            adopt(parting, overlap)
        if slide(overlap, parting, room + shift, tolerance):
            return
        # A deep overlap is not worth the long search.
        if -parting.distance > room:
            adopt(parting, overlap)
            slide(overlap, parting, room, tolerance)
            return
    part_nearby_patches(overlap, size)
    shorten(overlap)
    adopt(parting, overlap)
    for _ in range(8):
        before = parting.distance
        if not slide(overlap, parting, room, 0.02 * room) or fabs(parting.distance - before) < 0.01 * room:
            break
    adopt(parting, overlap)


cdef inline void adopt(Parting* parting, const Overlap* overlap) noexcept nogil:
    parting.normal, parting.distance = overlap.normal, -overlap.depth


cdef inline double tree_size(const Tree* tree) noexcept nogil:
    return max(tree.box.half[0], tree.box.half[1], tree.box.half[2], 1e-6)


cdef void part_nearby_patches(Overlap* overlap, double size) noexcept nogil:
    """Try what parts ever larger patches around two crossing pieces, until that parts the whole trees."""
    cdef Separation crossing
    cdef Convex shapes[2]
    cdef Vector normal
    cdef int patches[2]
    cdef double depth, scale = size / 4
    cdef int side, before
    cdef bint changed = True
    if overlap.depth < 0.05 * size:
        return
    # This search keeps no state, so the answer depends on the pose alone.
    measure(overlap.trees[0], overlap.trees[1], overlap.T_first_second, 0, 1, &crossing)
    if crossing.distance > 0 or crossing.pieces[0] < 0:
        return
    patches[0], patches[1] = ~crossing.pieces[0], ~crossing.pieces[1]
    while scale <= size:
        for side in range(2):
            before, patches[side] = patches[side], widened(overlap.trees[side], patches[side], scale)
            changed |= patches[side] != before
        if changed:
            get_patches(overlap, patches[0], patches[1], shapes)
            depth = 1.3 * max(shape_depth(shapes, overlap.normal, 0.02 * scale, &normal), 0.0) + 0.01 * scale
            if depth > ENOUGH * overlap.depth:
                return
            if try_parting(overlap, normal, depth):
                overlap.point = crossing.points[0]
                return
        scale, changed = 2 * scale, False


cdef inline int widened(const Tree* tree, int patch, double size) noexcept nogil:
    """Return the largest patch that holds this one and is within the size, or else this one."""
    cdef int parent = tree.patches.piece_parents[~patch] if patch < 0 else tree.patches.hulls[patch].parent
    while parent and tree.patches.hulls[parent].size <= size:
        patch, parent = parent, tree.patches.hulls[parent].parent
    return patch


cdef void shorten(Overlap* overlap) noexcept nogil:
    """Shorten the translation along its own line, until a little less would not part the trees."""
    cdef double too_short = ENOUGH * overlap.depth, middle
    cdef int _
    if not try_parting(overlap, overlap.normal, too_short):
        return
    too_short = 0
    for _ in range(12):
        middle = (too_short + overlap.depth) / 2
        if not try_parting(overlap, overlap.normal, middle):
            too_short = middle
        if too_short >= ENOUGH * overlap.depth or overlap.depth < 1e-5:
            return


cdef bint slide(Overlap* overlap, Parting* parting, double room, double tolerance) noexcept nogil:
    """Improve on `parting` by a distance query with the trees parted by it and some room to spare.

    The second tree can move back by the proven distance without touching, which may give a shorter answer.
    The plane between the nearest points is the next guess. Returns False if the trees touch at that pose.
    """
    cdef double beyond = max(room - parting.distance, 0.0)
    cdef Pose pose = shifted(overlap, parting.normal, beyond)
    cdef Separation found
    track(overlap.cache, overlap.trees[0], overlap.trees[1], &pose, INFINITY, tolerance, &found)
    if not 0 < found.distance < INFINITY:
        return False
    cdef Vector normal = unit(minus(found.points[1], found.points[0]))
    cdef double height = beyond * dot(parting.normal, normal)
    cdef double proven = found.distance - min(tolerance, found.distance / 2)
    # The move back heads straight for the present pose if the plane does not lie in the way.
    cdef Vector back = normal if height > found.distance else parting.normal
    cdef Vector translation = plus_scaled(scaled(parting.normal, beyond), back, -proven)
    if 0 < length(translation) < overlap.depth:
        overlap.depth, overlap.normal, overlap.point = length(translation), unit(translation), found.points[0]
    parting.normal = back
    parting.distance = found.distance - (height if height > found.distance else beyond)
    return True
