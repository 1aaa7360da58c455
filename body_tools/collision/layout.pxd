# The links in one pose, and the searches over their pairs.

from libc.math cimport INFINITY, fabs
from libc.stdlib cimport free

from body_tools.geometry.convex cimport placed, turned
from body_tools.geometry.gjk cimport touching_distance
from body_tools.geometry.hierarchy cimport Tree
from body_tools.geometry.lanes cimport Lanes, every_lane, lane, lanes_above, lanes_abs, lanes_max, lanes_of
from body_tools.geometry.oriented_box cimport OrientedBox
from body_tools.geometry.proximity cimport Separation, measure, outer_gap
from body_tools.geometry.rigid cimport Pose, compose, invert
from body_tools.geometry.vectors3 cimport Vector
from body_tools.model.tree_kernel cimport Joint, place_links


# A link with geometry. `link` counts the robot's links and then those of the other bodies.
ctypedef struct Solid:
    const Tree* tree
    int link


ctypedef struct SolidPair:
    int first
    int second


# A box along the world's axes, rounded outwards.
ctypedef struct Bounds:
    Lanes low
    Lanes high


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
    float farthest  # from the world's origin that a link may be
    bint in_range  # whether every pose so far has kept to that


cdef inline int close_layout(Layout* layout) except -1:
    """Raises InputError if the answers came from a pose that is too far out to be trusted."""
    free(layout.T_world_links)
    if not layout.in_range:
        from body_tools.errors import InputError

        raise InputError(f"the pose puts a link more than {layout.farthest:g} m from the world's origin")
    return 0


cdef inline void arrange(Layout* layout, const double* q, const Pose* T_world_root) noexcept nogil:
    cdef const OrientedBox* box
    cdef const Pose* T_world_link
    cdef Lanes center, half, axis
    cdef int index, i
    place_links(layout.joints, layout.link_count, q, T_world_root, layout.T_world_links)
    for index in range(layout.solid_count):
        box, T_world_link = &layout.solids[index].tree.box, &layout.T_world_links[layout.solids[index].link]
        center = as_lanes(placed(T_world_link, box.center))
        layout.in_range &= lanes_above(every_lane(layout.farthest), lanes_abs(center)) == 15
        half = lanes_abs(center) * every_lane(3e-7)
        for i in range(3):
            axis = as_lanes(turned(T_world_link, box.axes[i]))
            half = half + lanes_abs(axis) * every_lane(1.000001 * box.half[i])
        layout.bounds[index].low, layout.bounds[index].high = center - half, center + half


cdef inline Lanes as_lanes(Vector value) noexcept nogil:
    return lanes_of(value.x, value.y, value.z, 0)


cdef inline Lanes axis_gaps(const Bounds* bounds, SolidPair pair) noexcept nogil:
    return lanes_max(
        bounds[pair.first].low - bounds[pair.second].high, bounds[pair.second].low - bounds[pair.first].high
    )


cdef inline double squared_gap(const Layout* layout, int pair) noexcept nogil:
    """A lower bound on the pair's squared distance."""
    cdef Lanes gaps = lanes_max(axis_gaps(layout.bounds, layout.pairs[pair]), every_lane(0))
    cdef double x = lane(gaps, 0), y = lane(gaps, 1), z = lane(gaps, 2)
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
    cdef Lanes limit = every_lane(1.000001 * (margin + touching_distance()))
    cdef const Bounds* bounds = layout.bounds
    cdef const SolidPair* pairs = layout.pairs
    cdef int pair, count = 0
    for pair in range(layout.pair_count if layout.in_range else 0):
        if not lanes_above(axis_gaps(bounds, pairs[pair]), limit):
            layout.candidates[count].pair = pair
            count += 1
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
    cdef Separation found
    cdef double gap
    cdef int pair, nearest = -1, count = layout.pair_count if layout.in_range else 0
    best.distance = INFINITY
    for pair in range(count):
        heap[pair].squared_gap, heap[pair].pair, heap[pair].refined = squared_gap(layout, pair), pair, False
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
