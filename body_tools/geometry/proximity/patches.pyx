"""Wraps each node of an OBB tree in a convex hull, and finds which triangles share a vertex.

A box says little about the gap between two curved surfaces, so a search among boxes has to go down to single
triangles. The hull of a patch hugs it, and one test of two hulls stands for thousands of triangle pairs.
A hull keeps only enough of its children's points to come within a small radius of the rest.
"""

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport uint64_t
from libc.stdlib cimport free, realloc
from libc.string cimport memcmp, memcpy

from body_tools._native.arrays cimport allocate
from body_tools._native.float4 cimport Float4, float4_above, float4_abs, float4_all, lane, set_lane
from body_tools._native.vector cimport Vector, dot, length, minus, plus_scaled, scaled
from body_tools.geometry.proximity.convex cimport PointBlock, farthest_point
from body_tools.geometry.proximity.gjk cimport Nearest, Simplex, shrink
from body_tools.geometry.proximity.obb_tree cimport Hull, Node, OBBTree, Patches, Tree
from body_tools.geometry.proximity.oriented_box cimport lane_vector

cdef enum:
    # A hull with no more points than this keeps them all.
    FEW_POINTS = 32

# As a share of a node's size, how far outside its hull a point of its children's may be left.
cdef double LOOSENESS = 0.003
# As a share of the largest coordinate, what single precision may lose of a point and of its height.
cdef double ROUNDING = 2e-6


# A growing list of points, in blocks. The spare lanes of the last block repeat a point.
ctypedef struct Points:
    PointBlock* blocks
    Py_ssize_t capacity
    Py_ssize_t count


def add_patches(OBBTree obb_tree not None):
    cdef Tree* tree = &obb_tree.tree
    if tree.patches.hulls:
        return
    cdef list memory = [], scratch = []
    cdef Py_ssize_t corners = 3 * <Py_ssize_t>tree.triangle_count, buckets = 2 << int(corners).bit_length()
    cdef Patches patches
    patches.hulls = <Hull*>allocate(memory, tree.node_count, sizeof(Hull))
    patches.piece_parents = <int*>allocate(memory, tree.triangle_count + tree.primitive_count, sizeof(int))
    patches.vertex_of_corner = <int*>allocate(memory, corners, sizeof(int))
    patches.fans = <int*>allocate(memory, corners, sizeof(int))
    cdef int* table = <int*>allocate(scratch, buckets, sizeof(int))
    cdef Py_ssize_t* starts = <Py_ssize_t*>allocate(scratch, tree.node_count, sizeof(Py_ssize_t))
    cdef Points points = Points(NULL, 0, 0)
    cdef int node, vertex_count
    cdef bint built
    with nogil:
        vertex_count = weld(tree.corners, corners, table, buckets, patches.vertex_of_corner)
    patches.fan_starts = <int*>allocate(memory, vertex_count + 2, sizeof(int))
    try:
        with nogil:
            list_fans(&patches, corners, vertex_count)
            built = build_hulls(tree, &patches, &points, starts)
        if not built:
            raise MemoryError()
        blocks = <PointBlock*>allocate(memory, points.count // 4, sizeof(PointBlock))
        if points.count:
            memcpy(blocks, points.blocks, points.count // 4 * sizeof(PointBlock))
    finally:
        free(points.blocks)
    for node in range(1, tree.node_count):
        patches.hulls[node].points = blocks + starts[node]
    obb_tree.patch_memory, tree.patches = memory, patches


cdef int weld(
    const Vector* corners, Py_ssize_t count, int* table, Py_ssize_t buckets, int* vertex_of
) noexcept nogil:
    """Give corners at the very same place one vertex number, and return how many vertices there are."""
    cdef uint64_t bits[3]
    cdef uint64_t bucket
    cdef int corner, vertex_count = 0
    for corner in range(count):
        memcpy(bits, &corners[corner], sizeof(bits))
        bucket = (bits[0] ^ bits[0] >> 32) * 0x9E3779B97F4A7C15ULL + (bits[1] ^ bits[1] >> 32)
        bucket = (bucket * 0xC2B2AE3D27D4EB4FULL + (bits[2] ^ bits[2] >> 32)) * 0x165667B19E3779F9ULL
        bucket = (bucket >> 32) & (buckets - 1)
        # The table holds 1 + the first corner that was seen at each place.
        while table[bucket] and memcmp(&corners[table[bucket] - 1], bits, sizeof(bits)):
            bucket = (bucket + 1) & (buckets - 1)
        if table[bucket]:
            vertex_of[corner] = vertex_of[table[bucket] - 1]
        else:
            table[bucket], vertex_of[corner] = corner + 1, vertex_count
            vertex_count += 1
    return vertex_count


cdef void list_fans(Patches* patches, Py_ssize_t corners, int vertex_count) noexcept nogil:
    """Sort the corners by vertex, by counting."""
    cdef int corner, vertex
    for corner in range(corners):
        patches.fan_starts[patches.vertex_of_corner[corner] + 2] += 1
    for vertex in range(2, vertex_count + 2):
        patches.fan_starts[vertex] += patches.fan_starts[vertex - 1]
    for corner in range(corners):
        vertex = patches.vertex_of_corner[corner]
        patches.fans[patches.fan_starts[vertex + 1]] = corner
        patches.fan_starts[vertex + 1] += 1


cdef bint build_hulls(const Tree* tree, Patches* patches, Points* points, Py_ssize_t* starts) noexcept nogil:
    """Build every node's hull, children first. Returns False if memory runs out."""
    cdef Points candidates = Points(NULL, 0, 0)
    cdef const Node* node
    cdef Hull* hull
    cdef Py_ssize_t block
    cdef int index, slot, child, lane_index
    cdef bint fits = True
    for index in range(tree.node_count):
        node = &tree.nodes[index]
        for slot in range(4):
            child = node.children[slot]
            if child > 0:
                patches.hulls[child].parent = index
                patches.hulls[child].size = length(lane_vector(node.boxes.half, slot))
            elif child < 0:
                patches.piece_parents[~child] = index
    for index in range(tree.node_count - 1, 0, -1):
        node, hull, candidates.count = &tree.nodes[index], &patches.hulls[index], 0
        hull.radius = ROUNDING * tree.reach
        for slot in range(4):
            child = node.children[slot]
            if child < 0:
                fits &= add_piece(tree, node, slot, &candidates)
            elif child > 0:
                hull.radius = max(hull.radius, patches.hulls[child].radius)
                for block in range(starts[child], starts[child] + patches.hulls[child].block_count):
                    for lane_index in range(4):
                        fits &= add_new_point(&candidates, point_at(points.blocks, 4 * block + lane_index))
        for block in range(candidates.count):
            hull.reach = max(hull.reach, 1.000001 * length(point_at(candidates.blocks, block)) + hull.radius)
        starts[index] = points.count // 4
        if not (fits and reserve(points, candidates.count)):
            fits = False
            break
        hull.radius += 1.000001 * keep_outer_points(&candidates, points, LOOSENESS * hull.size)
        points.count = (points.count + 3) & ~3
        hull.block_count = points.count // 4 - starts[index]
    free(candidates.blocks)
    return fits


cdef bint add_piece(const Tree* tree, const Node* node, int slot, Points* candidates) noexcept nogil:
    """Add a triangle's corners, or those of a primitive's box."""
    cdef int corner, axis, piece = ~node.children[slot]
    cdef double half
    cdef Vector point
    cdef bint fits = True
    for corner in range(3 if piece < tree.triangle_count else 8):
        if piece < tree.triangle_count:
            point = tree.corners[3 * <Py_ssize_t>piece + corner]
        else:
            point = lane_vector(node.boxes.center, slot)
            for axis in range(3):
                half = lane(node.boxes.half[axis], slot) * (1 if corner >> axis & 1 else -1)
                point = plus_scaled(point, lane_vector(node.boxes.axes[axis], slot), half)
        fits &= add_new_point(candidates, point)
    return fits


cdef inline Vector point_at(const PointBlock* blocks, Py_ssize_t index) noexcept nogil:
    blocks += index // 4
    return Vector(lane(blocks.x, index % 4), lane(blocks.y, index % 4), lane(blocks.z, index % 4))


cdef bint reserve(Points* points, Py_ssize_t more) noexcept nogil:
    if points.count + more <= points.capacity:
        return True
    cdef Py_ssize_t blocks = (points.count + more) // 2 + 16
    cdef void* grown = realloc(points.blocks, blocks * sizeof(PointBlock))
    if grown:
        points.blocks, points.capacity = <PointBlock*>grown, 4 * blocks
    return grown != NULL


cdef inline void append(Points* points, Vector point) noexcept nogil:
    cdef PointBlock* block = &points.blocks[points.count // 4]
    cdef int slot = points.count % 4
    if slot == 0:
        block.x, block.y, block.z = float4_all(point.x), float4_all(point.y), float4_all(point.z)
    else:
        set_lane(block.x, slot, point.x)
        set_lane(block.y, slot, point.y)
        set_lane(block.z, slot, point.z)
    points.count += 1


cdef inline bint add_new_point(Points* points, Vector point) noexcept nogil:
    """Append the point, unless a short list has it already. Returns False if memory runs out."""
    cdef Float4 x = float4_all(point.x), y = float4_all(point.y), z = float4_all(point.z), apart
    cdef const PointBlock* block
    cdef Py_ssize_t index
    for index in range((points.count + 3) // 4 if points.count <= FEW_POINTS else 0):
        block = &points.blocks[index]
        apart = float4_abs(block.x - x) + float4_abs(block.y - y) + float4_abs(block.z - z)
        if float4_above(apart, float4_all(0)) != 15:
            return True
    if not reserve(points, 1):
        return False
    append(points, point)
    return True


cdef double keep_outer_points(const Points* candidates, Points* kept, double tolerance) noexcept nogil:
    """Append enough candidates for their hull to be near all the others, and return how near."""
    cdef Py_ssize_t index, first = kept.count
    cdef int candidate_blocks = (candidates.count + 3) // 4
    cdef double outside, worst = 0
    cdef Vector point, outward
    if candidates.count <= FEW_POINTS:
        return keep_all(candidates, kept)
    for index in range(candidates.count):
        point = point_at(candidates.blocks, index)
        outside, outward = INFINITY, Vector(1, 0, 0)
        while kept.count - first < candidates.count:
            if kept.count > first:
                outside = distance_outside(kept, first, point, tolerance, &outward)
            if outside <= tolerance:
                break
            # The farthest point that way is a corner of the true hull, so it is never kept in vain.
            append(kept, farthest_point(candidates.blocks, candidate_blocks, outward))
        if not outside <= tolerance:
            # Rounding has stalled the choice. Keeping everything is always right.
            kept.count = first
            return keep_all(candidates, kept)
        worst = max(worst, outside)
    return worst


cdef double keep_all(const Points* candidates, Points* kept) noexcept nogil:
    cdef Py_ssize_t index
    for index in range(candidates.count):
        append(kept, point_at(candidates.blocks, index))
    return 0


cdef double distance_outside(
    const Points* kept, Py_ssize_t first, Vector point, double tolerance, Vector* outward
) noexcept nogil:
    """Return an upper bound on the point's distance from the hull of the kept points from `first` on.

    This is GJK, which stops as soon as it is clear whether that distance is within the tolerance. If it is
    not, `outward` leads from the hull to the point.
    """
    cdef const PointBlock* blocks = kept.blocks + first // 4
    cdef int _, block_count = (kept.count - first + 3) // 4
    cdef Simplex simplex
    cdef Nearest nearest
    cdef Vector corner
    cdef double upper = INFINITY
    simplex.corners[0], simplex.count = minus(point_at(blocks, 0), point), 1
    for _ in range(32):
        shrink(&simplex, &nearest)
        upper = sqrt(nearest.squared)
        if upper <= tolerance or simplex.count == 4:
            break
        outward[0] = scaled(nearest.point, -1 / upper)
        corner = minus(farthest_point(blocks, block_count, outward[0]), point)
        if -dot(corner, outward[0]) > 0.5 * tolerance and -dot(corner, outward[0]) > 0.5 * upper:
            break
        simplex.corners[simplex.count] = corner
        simplex.count += 1
    return upper
