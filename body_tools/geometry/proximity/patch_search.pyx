"""The distance between two trees with patches, to within a tolerance, pose after pose.

The search keeps a tree of patch pairs whose leaves, the front, cover every pair of pieces. Each has a lower
bound on its gap. Motion wears the bounds down, and only those that fall to the cutoff are tested again,
first along the direction that parted them last time. The cutoff lies a tolerance below the distance of the
nearest known pieces, which follow the motion by walking over the meshes. So the true distance is always
bracketed: it is at most that of real pieces, and at least the lowest bound.
"""

from libc.math cimport INFINITY, sqrt
from libc.stdlib cimport calloc, free
from libc.string cimport memset

from body_tools._native.pose cimport rotate_back, to_local, transform_point
from body_tools._native.vector cimport cross, distance, dot, length, minus, scaled, unit, vector_at
from body_tools.geometry.proximity.convex cimport POINT_HULL, place_convex, support, touching_distance
from body_tools.geometry.proximity.distance cimport find_enclosed_primitive, measure
from body_tools.geometry.proximity.gjk cimport Nearest, Simplex, convex_distance, shrink
from body_tools.geometry.proximity.obb_tree cimport Hull, Patches, get_piece

cdef enum:
    MOST_WALKING_STEPS = 100


ctypedef struct Search:
    const Tree* trees[2]
    const Pose* T_first_second
    double travel
    double margin
    double tolerance
    double cutoff  # a pair of patches that is farther apart than this needs no closer look
    Separation* nearest
    bint out_of_memory


cdef void track(
    PairCache* cache, const Tree* first, const Tree* second, const Pose* T_first_second, double margin,
    double tolerance, Separation* out,
) noexcept nogil:
    """Bracket the distance between `out.at_least` and `out.distance`, which is that of two real pieces.

    The bracket is no wider than `tolerance` or than half of `out.distance`, so that is 0 exactly when the
    trees touch. Where they are more than `margin` apart, `out.at_least` may merely be above the margin.
    """
    if cache.root.patches[0]:
        cache.travel += largest_shift(first, second, &cache.T_first_second, T_first_second)
    else:
        cache.root.patches[0], cache.root.patches[1] = first.nodes.children[0], second.nodes.children[0]
        cache.root.clear_until = -INFINITY
    cache.T_first_second = T_first_second[0]
    margin = max(margin, touching_distance())
    out.distance, out.at_least = INFINITY, cache.root.clear_until - cache.travel
    if out.at_least > margin:
        return
    if find_enclosed_primitive(first, second, T_first_second, out):
        drop_children(&cache.root)
        cache.root.clear_until = -INFINITY
        return

    cdef Search search
    search.trees[0], search.trees[1], search.T_first_second = first, second, T_first_second
    search.travel, search.margin, search.tolerance, search.cutoff = cache.travel, margin, tolerance, margin
    search.nearest, search.out_of_memory = out, False
    if cache.has_pieces:
        try_pieces(&search, cache.pieces[0], cache.pieces[1])
        walk(&search)
    if out.distance > 0 and not is_clear(&search, &cache.root):
        open_pair(&search, &cache.root)
    if search.out_of_memory:
        drop_children(&cache.root)
        cache.root.clear_until = -INFINITY
        measure(first, second, T_first_second, margin, 1, out)
        return
    out.at_least = min(out.distance, max(cache.root.clear_until - cache.travel, search.cutoff))
    if out.distance < INFINITY:
        cache.has_pieces, cache.pieces[0], cache.pieces[1] = True, out.pieces[0], out.pieces[1]


cdef void forget(PairCache* cache) noexcept nogil:
    """Free the cache's memory, and leave it empty."""
    drop_children(&cache.root)
    memset(cache, 0, sizeof(PairCache))


cdef void drop_children(PatchPair* pair) noexcept nogil:
    cdef int slot
    if pair.children:
        for slot in range(4):
            drop_children(&pair.children[slot])
        free(pair.children)
        pair.children = NULL


cdef double largest_shift(
    const Tree* first, const Tree* second, const Pose* before, const Pose* after
) noexcept nogil:
    """Bound how far a point of one tree has moved as seen from the other, whichever of the two is less."""
    cdef Vector change, a = first.box.center, b = second.box.center
    cdef double squares = 0
    cdef int row
    for row in range(3):
        change = minus(vector_at(after.m[row]), vector_at(before.m[row]))
        squares += dot(change, change)
    # The difference of two rotations stretches no vector by more than its Frobenius norm over root 2.
    cdef double stretch = sqrt(squares / 2)
    return 1.000001 * min(
        distance(to_local(before, a), to_local(after, a)) + stretch * length(vector_at(first.box.half)),
        distance(transform_point(before, b), transform_point(after, b))
        + stretch * length(vector_at(second.box.half)),
    )


cdef void get_patch(const Tree* tree, int patch, Convex* out) noexcept nogil:
    """Describe a piece, or a convex shape that holds all the pieces below a node."""
    if patch < 0:
        get_piece(tree, ~patch, out)
        return
    cdef const Hull* hull = &tree.patches.hulls[patch]
    out.kind, out.points, out.block_count, out.radius = POINT_HULL, hull.points, hull.block_count, hull.radius
    out.origin, out.u, out.v, out.w = Vector(0, 0, 0), Vector(1, 0, 0), Vector(0, 1, 0), Vector(0, 0, 1)


cdef double patch_reach(const Tree* tree, int patch) noexcept nogil:
    """Return a distance from the frame's origin that no point of the patch exceeds."""
    if patch > 0:
        return tree.patches.hulls[patch].reach
    if ~patch >= tree.triangle_count:
        return tree.reach
    cdef const Vector* corners = tree.corners + 3 * <Py_ssize_t>~patch
    return sqrt(max(dot(corners[0], corners[0]), dot(corners[1], corners[1]), dot(corners[2], corners[2])))


cdef inline bint is_above_cutoff(const Search* search, const PatchPair* pair) noexcept nogil:
    return pair.clear_until - search.travel > search.cutoff or pair.clear_until == INFINITY


cdef bint is_clear(Search* search, PatchPair* pair) noexcept nogil:
    """Bring the pair's bound up to date if need be, and return whether there is no need to open it."""
    if is_above_cutoff(search, pair):
        return True
    if pair.children and search.travel < pair.retest_at:
        return False
    cdef Convex first, second
    get_patch(search.trees[0], pair.patches[0], &first)
    get_patch(search.trees[1], pair.patches[1], &second)
    place_convex(search.T_first_second, &second)
    cdef double gap = separate(&first, &second, search.cutoff, &pair.direction)
    if not gap > search.cutoff and pair.patches[0] < 0 and pair.patches[1] < 0:
        gap = try_pieces(search, ~pair.patches[0], ~pair.patches[1])
        pair.clear_until = search.travel + gap - touching_distance()
        if gap == search.nearest.distance:
            walk(search)
        return True
    pair.clear_until = search.travel + gap
    if gap > search.cutoff:
        drop_children(pair)
        return True
    # A pair that falls far short of the cutoff cannot pass soon.
    pair.retest_at = search.travel + max(4 * (search.cutoff - gap), 0.1 * search.cutoff)
    return False


cdef inline double separate(
    const Convex* first, const Convex* second, double cutoff, Vector* direction
) noexcept nogil:
    """Return the widest gap that GJK finds before it is clear how the distance compares to `cutoff`.

    It starts from `direction`, which leads from the first shape to the second, and leaves the best there.
    """
    cdef Simplex simplex
    cdef Nearest nearest
    cdef Vector corner, trial = direction[0]
    cdef double gap, best = -INFINITY, upper = INFINITY, radii = first.radius + second.radius
    cdef int step
    if not dot(trial, trial) > 0.5:
        trial = Vector(1, 0, 0)
    simplex.count = 0
    for step in range(16):
        corner = minus(support(second, scaled(trial, -1)), support(first, trial))
        gap = dot(corner, trial) - radii
        if gap > best:
            best, direction[0] = gap, trial
        # Once GJK has begun, a little more work buys a bound that lasts for more poses.
        if best > cutoff and (step == 0 or best - cutoff > 0.5 * (upper - radii - cutoff)):
            break
        simplex.corners[simplex.count] = corner
        simplex.count += 1
        shrink(&simplex, &nearest)
        upper = sqrt(nearest.squared)
        if not upper - radii > cutoff or simplex.count == 4:
            break
        trial = scaled(nearest.point, 1 / upper)
    return best


cdef void open_pair(Search* search, PatchPair* pair) noexcept nogil:
    """Search below a pair that is not clear, the nearest children first, and renew its bound from theirs."""
    cdef PatchPair* child
    cdef double tested_at
    cdef int slot, lowest, pending = 0
    if not pair.children and not split(search, pair):
        search.out_of_memory = True
        return
    tested_at = search.cutoff
    for slot in range(4):
        if search.nearest.distance > 0 and not is_clear(search, &pair.children[slot]):
            pending |= 1 << slot
    while pending and search.nearest.distance > 0 and not search.out_of_memory:
        lowest = -1
        for slot in range(4):
            if pending >> slot & 1 and (
                lowest < 0 or pair.children[slot].clear_until < pair.children[lowest].clear_until
            ):
                lowest = slot
        pending &= ~(1 << lowest)
        child = &pair.children[lowest]
        if search.cutoff == tested_at or not is_clear(search, child):
            open_pair(search, child)
    pair.clear_until = INFINITY
    for slot in range(4):
        pair.clear_until = min(pair.clear_until, pair.children[slot].clear_until)


cdef bint split(const Search* search, PatchPair* pair) noexcept nogil:
    """Pair each child of the larger patch with the other patch. Returns False if memory runs out."""
    cdef int side = larger_side(<const Tree**>search.trees, pair.patches)
    cdef const int* patches = search.trees[side].nodes[pair.patches[side]].children
    cdef PatchPair* children = <PatchPair*>calloc(4, sizeof(PatchPair))
    cdef int slot
    for slot in range(4 if children else 0):
        children[slot].patches[side], children[slot].patches[1 - side] = patches[slot], pair.patches[1 - side]
        children[slot].direction = pair.direction
        children[slot].clear_until = pair.clear_until if patches[slot] else INFINITY
    pair.children = children
    return children != NULL


cdef double try_pieces(Search* search, int first_piece, int second_piece) noexcept nogil:
    """Return the distance of two pieces, or a lower bound above the nearest known. Keep them if nearer."""
    cdef Convex first, second
    cdef Vector points[2]
    cdef Separation* nearest = search.nearest
    points[0] = points[1] = Vector(0, 0, 0)
    get_piece(search.trees[0], first_piece, &first)
    get_piece(search.trees[1], second_piece, &second)
    place_convex(search.T_first_second, &second)
    cdef double found = convex_distance(&first, &second, nearest.distance, points)
    if found < nearest.distance:
        nearest.distance, nearest.points[0], nearest.points[1] = found, points[0], points[1]
        nearest.pieces[0], nearest.pieces[1] = first_piece, second_piece
        search.cutoff = max(min(search.margin, found - min(search.tolerance, found / 2)), touching_distance())
    return found


cdef void walk(Search* search) noexcept nogil:
    """Move the nearest known pieces to neighbouring triangles for as long as that brings them nearer."""
    cdef Separation* nearest = search.nearest
    cdef const Pose* T = search.T_first_second
    cdef Vector toward, point
    cdef double before
    cdef int _, first, second
    for _ in range(MOST_WALKING_STEPS):
        before, toward = nearest.distance, unit(minus(nearest.points[1], nearest.points[0]))
        if not 0 < before < INFINITY:
            return
        first = steepest_neighbour(search.trees[0], nearest.pieces[0], nearest.points[0], toward)
        toward = rotate_back(T, scaled(toward, -1))
        point = to_local(T, nearest.points[1])
        second = steepest_neighbour(search.trees[1], nearest.pieces[1], point, toward)
        if first == nearest.pieces[0] and second == nearest.pieces[1]:
            return
        if not try_pieces(search, first, second) < before:
            return


cdef inline int fan_size(const Patches* patches, int vertex) noexcept nogil:
    return patches.fan_starts[vertex + 1] - patches.fan_starts[vertex]


cdef int steepest_neighbour(const Tree* tree, int piece, Vector point, Vector direction) noexcept nogil:
    """Of the triangles that hold a point of this piece, return the one that rises most steeply from it."""
    if piece >= tree.triangle_count:
        return piece
    cdef const Patches* patches = &tree.patches
    cdef const Vector* corners = tree.corners + 3 * <Py_ssize_t>piece
    cdef Vector normal = cross(minus(corners[1], corners[0]), minus(corners[2], corners[0])), offset
    cdef double share, rise, steepest = 1e-8
    cdef int vertices[3]
    cdef int i, index, corner, other, third, count = 0, best = piece
    # The corners that have a share in the point say whether it is at a vertex, on an edge or inside.
    for i in range(3):
        share = dot(normal, cross(minus(corners[(i + 1) % 3], point), minus(corners[(i + 2) % 3], point)))
        if share > 1e-6 * dot(normal, normal):
            vertices[count] = patches.vertex_of_corner[3 * piece + i]
            count += 1
    if not 0 < count < 3:
        return piece
    # A flat face from a CAD program is often a fan of hundreds, and either end of an edge will do.
    if count == 2 and fan_size(patches, vertices[1]) < fan_size(patches, vertices[0]):
        vertices[0], vertices[1] = vertices[1], vertices[0]
    for index in range(patches.fan_starts[vertices[0]], patches.fan_starts[vertices[0] + 1]):
        corner = patches.fans[index]
        for i in range(1, 3):
            other = corner - corner % 3 + (corner + i) % 3
            third = corner - corner % 3 + (corner + 3 - i) % 3
            if count == 2 and patches.vertex_of_corner[third] != vertices[1]:
                continue
            offset = minus(tree.corners[other], point)
            rise = dot(offset, direction)
            if rise > 0 and rise * rise > steepest * dot(offset, offset):
                best, steepest = corner // 3, rise * rise / dot(offset, offset)
    return best
