"""The links in one pose, the broad phase, and the searches over the pairs."""

from libc.math cimport INFINITY, fabs
from libc.stdlib cimport free

from body_tools._native.float4 cimport float4_above, float4_abs, float4_of
from body_tools._native.joint cimport place_links
from body_tools._native.pose cimport compose, invert, rotate, transform_point
from body_tools._native.vector cimport Vector
from body_tools.geometry.proximity.convex cimport touching_distance
from body_tools.geometry.proximity.distance cimport measure, outer_gap
from body_tools.geometry.proximity.oriented_box cimport OrientedBox

from body_tools.errors import InputError


cdef int close_workspace(Workspace* workspace) except -1:
    """Free the memory. Raises InputError if a pose was too far out for its answers to be trusted."""
    free(workspace.T_world_links)
    if not workspace.in_range:
        raise InputError(f"the pose puts a link more than {workspace.farthest:g} m from the world's origin")
    return 0


cdef void arrange(Workspace* workspace, const double* q, const Pose* T_world_root) noexcept nogil:
    """Place the robot's links, and find the axis-aligned bounds of every link that has geometry."""
    cdef const OrientedBox* box
    cdef const Pose* T_world_link
    cdef Float4 center, half, axis
    cdef int index, i
    workspace.T_world_links[0] = T_world_root[0]
    place_links(workspace.joints, workspace.link_count, q, workspace.T_world_links)
    for index in range(workspace.solid_count):
        box = &workspace.solids[index].tree.box
        T_world_link = &workspace.T_world_links[workspace.solids[index].link]
        center = as_float4(transform_point(T_world_link, box.center))
        workspace.in_range &= float4_above(float4_all(workspace.farthest), float4_abs(center)) == 15
        half = float4_abs(center) * float4_all(3e-7)
        for i in range(3):
            axis = as_float4(rotate(T_world_link, box.axes[i]))
            half = half + float4_abs(axis) * float4_all(1.000001 * box.half[i])
        workspace.bounds[index].low, workspace.bounds[index].high = center - half, center + half


cdef inline Float4 as_float4(Vector value) noexcept nogil:
    return float4_of(value.x, value.y, value.z, 0)


cdef void relate(
    const Workspace* workspace, int pair, const Tree** trees, Pose* T_first_second
) noexcept nogil:
    cdef const Solid* first = &workspace.solids[workspace.pairs[pair].first]
    cdef const Solid* second = &workspace.solids[workspace.pairs[pair].second]
    trees[0], trees[1] = first.tree, second.tree
    invert(&workspace.T_world_links[first.link], T_first_second)
    compose(T_first_second, &workspace.T_world_links[second.link], T_first_second)


cdef void measure_pair(
    const Workspace* workspace, int pair, double cutoff, double effort, Separation* out
) noexcept nogil:
    cdef const Tree* trees[2]
    cdef Pose T_first_second
    relate(workspace, pair, trees, &T_first_second)
    measure(trees[0], trees[1], &T_first_second, cutoff, effort, out)


cdef int find_candidates(Workspace* workspace, double margin) noexcept nogil:
    """List in `candidates` the pairs whose bounds are within the margin, and return how many they are."""
    cdef Float4 limit = float4_all(1.000001 * (margin + touching_distance()))
    cdef const Bounds* bounds = workspace.bounds
    cdef const SolidPair* pairs = workspace.pairs
    cdef int pair, count = 0
    for pair in range(workspace.pair_count if workspace.in_range else 0):
        if not float4_above(axis_gaps(bounds, pairs[pair]), limit):
            workspace.candidates[count].pair = pair
            count += 1
    return count


cdef int find_colliding(Workspace* workspace, int most) noexcept nogil:
    """List in `candidates` up to `most` pairs that touch, and return how many they are."""
    cdef Separation found
    cdef int index, count = 0
    for index in range(find_candidates(workspace, 0)):
        measure_pair(workspace, workspace.candidates[index].pair, 0, 1, &found)
        if found.distance == 0:
            workspace.candidates[count].pair = workspace.candidates[index].pair
            count += 1
            if count == most:
                break
    return count


cdef int find_nearest(Workspace* workspace, Separation* best) noexcept nogil:
    """Return the nearest pair, or -1. Pairs are taken from a heap, in the order of their lower bounds."""
    cdef Candidate* heap = workspace.candidates
    cdef const Tree* trees[2]
    cdef Pose T_first_second
    cdef Separation found
    cdef double gap
    cdef int pair, nearest = -1, count = workspace.pair_count if workspace.in_range else 0
    best.distance = INFINITY
    for pair in range(count):
        heap[pair] = Candidate(squared_gap(workspace, pair), pair, False)
    for pair in range(count // 2 - 1, -1, -1):
        sink(heap, count, pair)
    while count and best.distance > 0 and heap.squared_gap <= best.distance * best.distance:
        relate(workspace, heap.pair, trees, &T_first_second)
        if heap.refined:
            measure(trees[0], trees[1], &T_first_second, best.distance, 1, &found)
            if found.distance < best.distance:
                best[0], nearest = found, heap.pair
            count -= 1
            heap[0] = heap[count]
        else:
            gap = outer_gap(trees[0], trees[1], &T_first_second)
            # Overlaps keep their sign, so that the deepest, which most likely touches, comes first.
            if gap * gap > heap.squared_gap and (gap > 0 or heap.squared_gap == 0):
                heap.squared_gap = gap * fabs(gap)
            heap.refined = True
        sink(heap, count, 0)
    return nearest


cdef inline void sink(Candidate* heap, int count, int place) noexcept nogil:
    cdef Candidate moving = heap[place]
    cdef int child = 2 * place + 1
    while child < count:
        if child + 1 < count:
            child += heap[child + 1].squared_gap < heap[child].squared_gap
        if not heap[child].squared_gap < moving.squared_gap:
            break
        heap[place] = heap[child]
        place, child = child, 2 * child + 1
    heap[place] = moving
