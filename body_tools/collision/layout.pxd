# The links in one pose, and the searches over their pairs.

from libc.math cimport INFINITY, fabs
from libc.stdlib cimport free

from body_tools.geometry.gjk cimport touching_distance
from body_tools.geometry.hierarchy cimport Tree
from body_tools.geometry.oriented_box cimport OrientedBox, box_gap, place_box, positive_part
from body_tools.geometry.proximity cimport Separation, measure
from body_tools.geometry.rigid cimport Pose, compose, invert
from body_tools.geometry.vectors3 cimport Vector, plus_scaled
from body_tools.model.tree_kernel cimport Joint, place_links


# A link with geometry. `link` counts the robot's links and then those of the other bodies.
ctypedef struct Solid:
    const Tree* tree
    int link


ctypedef struct SolidPair:
    int first
    int second


# A box along the world's axes.
ctypedef struct Bounds:
    Vector center
    Vector half


ctypedef struct Candidate:
    double squared_gap
    int pair
    bint refined


# One call's working memory, so that threads share none.
ctypedef struct Layout:
    const Joint* joints
    const Solid* solids
    const SolidPair* pairs
    int link_count
    int solid_count
    int pair_count
    Pose* T_world_links
    Bounds* bounds
    Candidate* candidates


cdef inline void close_layout(Layout* layout) noexcept nogil:
    free(layout.T_world_links)


cdef inline void arrange(Layout* layout, const double* q, const Pose* T_world_root) noexcept nogil:
    cdef OrientedBox box
    cdef Vector half, axis
    cdef int index, i
    cdef const Solid* solid
    place_links(layout.joints, layout.link_count, q, T_world_root, layout.T_world_links)
    for index in range(layout.solid_count):
        solid = &layout.solids[index]
        place_box(&layout.T_world_links[solid.link], &solid.tree.nodes.box, &box)
        half = Vector(0, 0, 0)
        for i in range(3):
            axis = box.axes[i]
            half = plus_scaled(half, Vector(fabs(axis.x), fabs(axis.y), fabs(axis.z)), box.half[i])
        layout.bounds[index].center, layout.bounds[index].half = box.center, half


cdef inline double squared_gap(const Layout* layout, int pair) noexcept nogil:
    """The squared distance between the pair's bounds."""
    cdef const Bounds* a = &layout.bounds[layout.pairs[pair].first]
    cdef const Bounds* b = &layout.bounds[layout.pairs[pair].second]
    cdef double x = positive_part(fabs(a.center.x - b.center.x) - (a.half.x + b.half.x))
    cdef double y = positive_part(fabs(a.center.y - b.center.y) - (a.half.y + b.half.y))
    cdef double z = positive_part(fabs(a.center.z - b.center.z) - (a.half.z + b.half.z))
    return x * x + y * y + z * z


cdef inline void relate(
    const Layout* layout, int pair, const Tree** trees, Pose* T_first_second
) noexcept nogil:
    cdef const Solid* first = &layout.solids[layout.pairs[pair].first]
    cdef const Solid* second = &layout.solids[layout.pairs[pair].second]
    trees[0], trees[1] = first.tree, second.tree
    invert(&layout.T_world_links[first.link], T_first_second)
    compose(T_first_second, &layout.T_world_links[second.link], T_first_second)


cdef inline void measure_pair(
    const Layout* layout, int pair, double cutoff, double effort, Separation* out
) noexcept nogil:
    cdef const Tree* trees[2]
    cdef Pose T_first_second
    relate(layout, pair, trees, &T_first_second)
    measure(trees[0], trees[1], &T_first_second, cutoff, effort, out)


cdef inline int find_candidates(Layout* layout, double margin) noexcept nogil:
    """Lists in `candidates` the pairs whose bounds are within the margin, and returns how many they are."""
    cdef double limit = (margin + touching_distance()) * (margin + touching_distance())
    cdef int pair, count = 0
    for pair in range(layout.pair_count):
        layout.candidates[count].pair = pair
        count += not squared_gap(layout, pair) > limit
    return count


cdef inline int find_colliding(Layout* layout, int most) noexcept nogil:
    """Lists in `candidates` up to `most` pairs that touch, and returns how many they are."""
    cdef Separation found
    cdef int index, count = 0
    for index in range(find_candidates(layout, 0)):
        measure_pair(layout, layout.candidates[index].pair, 0, 1, &found)
        if found.distance == 0:
            layout.candidates[count].pair = layout.candidates[index].pair
            count += 1
            if count == most:
                break
    return count


cdef inline int find_nearest(Layout* layout, Separation* best) noexcept nogil:
    """The nearest pair, or -1. Pairs are taken from a heap, in the order of their lower bounds."""
    cdef Candidate* heap = layout.candidates
    cdef const Tree* trees[2]
    cdef Pose T_first_second
    cdef OrientedBox box
    cdef Separation found
    cdef double gap
    cdef int pair, nearest = -1, count = layout.pair_count
    best.distance = INFINITY
    for pair in range(count):
        gap = squared_gap(layout, pair)
        heap[pair].squared_gap, heap[pair].pair, heap[pair].refined = gap if gap > 0 else 0, pair, False
    for pair in range(count // 2 - 1, -1, -1):
        sink(heap, count, pair)
    while count and best.distance > 0 and heap.squared_gap <= best.distance * best.distance:
        relate(layout, heap.pair, trees, &T_first_second)
        if heap.refined:
            measure(trees[0], trees[1], &T_first_second, best.distance, 1, &found)
            if found.distance < best.distance:
                best[0], nearest = found, heap.pair
            count -= 1
            heap[0] = heap[count]
        else:
            place_box(&T_first_second, &trees[1].nodes.box, &box)
            gap = box_gap(&trees[0].nodes.box, &box, best.distance)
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
