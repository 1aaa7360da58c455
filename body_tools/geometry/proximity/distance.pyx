"""The distance between two OBB trees."""

from libc.math cimport INFINITY

from body_tools._native.float4 cimport Float4, float4_above, float4_all, lane, lowest_bit
from body_tools._native.pose cimport invert, origin_of, to_local, transform_point
from body_tools._native.vector cimport Vector, length
from body_tools.geometry.proximity.box_gaps cimport Columns, box_gaps, store_columns
from body_tools.geometry.proximity.convex cimport Convex, place_convex, touching_distance
from body_tools.geometry.proximity.enclosure cimport encloses
from body_tools.geometry.proximity.gjk cimport convex_distance
from body_tools.geometry.proximity.obb_tree cimport Node, get_piece


# Of the boxes' single precision, as a share of the largest coordinate: over 30 units in the last place.
cdef double ROUNDING = 2e-6
# In metres. From this far, that rounding hides which triangles are nearest, and five digits must do.
cdef double FAR_APART = 1000


ctypedef struct Search:
    Columns to_first
    Columns to_second
    const Tree* first
    const Tree* second
    const Pose* T_first_second
    double slack  # by how much a gap between boxes may be overstated
    double least_gap
    double cutoff
    double effort
    Separation* result


cdef inline double begin(
    Search* search, const Tree* first, const Tree* second, const Pose* T_first_second, double cutoff
) noexcept nogil:
    """Returns the gap between the two outermost boxes."""
    cdef double apart = length(origin_of(T_first_second)), reach = first.reach + second.reach
    search.slack, search.least_gap = ROUNDING * (apart + reach), apart - reach
    search.cutoff = max(cutoff, touching_distance())
    store_columns(&search.to_first, T_first_second)
    return true_gap(search, lane(gaps_of(search, first.nodes, &search.to_first, second.nodes, 0), 0))


cdef Float4 gaps_of(
    const Search* search, const Node* a, const Columns* T_a_b, const Node* b, int slot
) noexcept nogil:
    return box_gaps(&a.boxes, T_a_b, &b.boxes, slot, search.cutoff + search.slack, search.cutoff > 1e-3)


cdef inline double true_gap(const Search* search, float gap) noexcept nogil:
    return gap - search.slack if search.least_gap < gap - search.slack < INFINITY else search.least_gap


cdef double outer_gap(const Tree* first, const Tree* second, const Pose* T_first_second) noexcept nogil:
    """A lower bound on the distance. Negative where the outermost boxes overlap, the more so the deeper."""
    cdef Search search
    return begin(&search, first, second, T_first_second, INFINITY)


cdef void measure(
    const Tree* first, const Tree* second, const Pose* T_first_second, double cutoff, double effort,
    Separation* out,
) noexcept nogil:
    """Looks for a distance of at most `cutoff`; 0 asks only whether the trees touch.

    With an `effort` of 1 the least distance is found. With less, the search skips whatever is not nearer
    than `effort` times the best so far.
    """
    cdef Search search
    cdef Pose T_second_first
    cdef double gap = begin(&search, first, second, T_first_second, cutoff)
    out.distance = INFINITY
    if gap > search.cutoff:
        out.at_least = gap
        return
    if gap <= 0 and find_enclosed_primitive(first, second, T_first_second, out):
        return
    invert(T_first_second, &T_second_first)
    search.first, search.second, search.T_first_second = first, second, T_first_second
    search.effort, search.result = min(effort, 1 - 1e-5) if search.least_gap > FAR_APART else effort, out
    store_columns(&search.to_second, &T_second_first)
    descend(&search, first.nodes, 0, second.nodes, 0)
    out.at_least = min(out.distance, max(search.cutoff, gap))


cdef void descend(Search* search, const Node* a, int a_slot, const Node* b, int b_slot) noexcept nogil:
    """Searches below one child of each node: opens the larger, and takes its children nearest first."""
    cdef int a_child = a.children[a_slot], b_child = b.children[b_slot]
    if a_child < 0 and b_child < 0:
        measure_pieces(search, ~a_child, ~b_child)
        return
    cdef const Node* opened
    cdef Float4 found
    cdef bint open_a = b_child < 0 or (a_child > 0 and size(a, a_slot) > size(b, b_slot))
    if open_a:
        opened = search.first.nodes + a_child
        found = gaps_of(search, opened, &search.to_first, b, b_slot)
    else:
        opened = search.second.nodes + b_child
        found = gaps_of(search, opened, &search.to_second, a, a_slot)

    cdef int slot, other, rest
    cdef int pending = ~float4_above(found, float4_all(search.cutoff + search.slack))
    pending &= 3 | (opened.children[2] != 0) << 2 | (opened.children[3] != 0) << 3
    while pending:
        slot, rest = lowest_bit(pending), pending & (pending - 1)
        while rest:
            other, rest = lowest_bit(rest), rest & (rest - 1)
            slot = other if lane(found, other) < lane(found, slot) else slot
        pending &= ~(1 << slot)
        if true_gap(search, lane(found, slot)) > search.cutoff:
            return
        if open_a:
            descend(search, opened, slot, b, b_slot)
        else:
            descend(search, a, a_slot, opened, slot)
        if search.result.distance == 0:
            return


cdef inline float size(const Node* node, int slot) noexcept nogil:
    return lane(node.boxes.half[0] + node.boxes.half[1] + node.boxes.half[2], slot)


cdef void measure_pieces(Search* search, int first_piece, int second_piece) noexcept nogil:
    cdef Convex first, second
    cdef Vector points[2]
    cdef Separation* result = search.result
    points[0] = points[1] = Vector(0, 0, 0)
    get_piece(search.first, first_piece, &first)
    get_piece(search.second, second_piece, &second)
    place_convex(search.T_first_second, &second)
    cdef double distance = convex_distance(&first, &second, search.cutoff, points)
    if distance <= search.cutoff:
        result.distance, result.points[0], result.points[1] = distance, points[0], points[1]
        result.pieces[0], result.pieces[1] = first_piece, second_piece
        # Going a little below it spares the many ties between parallel faces.
        search.cutoff = max(distance * search.effort - touching_distance(), touching_distance())


cdef bint find_enclosed_primitive(
    const Tree* first, const Tree* second, const Pose* T_first_second, Separation* out
) noexcept nogil:
    """If a primitive's centre is inside a closed mesh of the other tree, describe that and return True."""
    cdef Vector point
    cdef int index
    for index in range(second.primitive_count if first.closed_count else 0):
        point = transform_point(T_first_second, second.primitives[index].origin)
        if encloses(first, point):
            return touch_at(point, out)
    for index in range(first.primitive_count if second.closed_count else 0):
        point = first.primitives[index].origin
        if encloses(second, to_local(T_first_second, point)):
            return touch_at(point, out)
    return False


cdef inline bint touch_at(Vector point, Separation* out) noexcept nogil:
    out.distance = out.at_least = 0
    out.points[0] = out.points[1] = point
    out.pieces[0] = out.pieces[1] = -1
    return True
