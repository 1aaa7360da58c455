"""The distance between two hierarchies."""

from libc.math cimport INFINITY, fabs

from body_tools.geometry.convex cimport Convex, length, place_convex, placed
from body_tools.geometry.gjk cimport convex_distance, touching_distance
from body_tools.geometry.hierarchy cimport Node, get_piece
from body_tools.geometry.oriented_box cimport OrientedBox, box_gap, place_box
from body_tools.geometry.rigid cimport invert
from body_tools.geometry.vectors3 cimport Vector, cross, dot, minus


ctypedef struct Search:
    const Tree* first
    const Tree* second
    Pose T_first_second
    double cutoff
    double effort
    Separation* result


cdef void measure(
    const Tree* first, const Tree* second, const Pose* T_first_second, double cutoff, double effort,
    Separation* out,
) noexcept nogil:
    """Looks for a distance of at most `cutoff`; 0 asks only whether the trees touch.

    With an `effort` of 1 the least distance is found. With less, the search skips whatever is not nearer
    than `effort` times the best so far.
    """
    cdef Search search
    cdef OrientedBox box
    search.cutoff = max(cutoff, touching_distance())
    place_box(T_first_second, &second.nodes.box, &box)
    cdef double gap = box_gap(&first.nodes.box, &box, search.cutoff)
    out.distance = INFINITY
    if gap > search.cutoff:
        out.at_least = gap
        return
    if gap <= 0 and find_enclosed_primitive(first, second, T_first_second, out.points):
        out.distance = out.at_least = 0
        out.points[1] = out.points[0]
        return
    out.at_least = INFINITY
    search.first, search.second, search.T_first_second = first, second, T_first_second[0]
    search.effort, search.result = effort, out
    descend(&search, first.nodes, second.nodes, &box)


cdef void descend(Search* search, const Node* a, const Node* b, const OrientedBox* b_box) noexcept nogil:
    """`b_box` is b's box in the first tree's frame."""
    cdef OrientedBox boxes[2]
    cdef double gaps[2]
    cdef const Node* children
    cdef int turn, child
    if not a.children and not b.children:
        measure_pieces(search, a.piece, b.piece)
        return
    cdef bint split_a = not b.children or (a.children and size(&a.box) > size(b_box))
    if split_a:
        children = search.first.nodes + a.children
        for child in range(2):
            gaps[child] = box_gap(&children[child].box, b_box, search.cutoff)
    else:
        children = search.second.nodes + b.children
        for child in range(2):
            place_box(&search.T_first_second, &children[child].box, &boxes[child])
            gaps[child] = box_gap(&a.box, &boxes[child], search.cutoff)
    for turn in range(2):
        child = turn ^ (gaps[1] < gaps[0])
        if gaps[child] > search.cutoff:
            search.result.at_least = min(search.result.at_least, gaps[child])
            return
        if split_a:
            descend(search, children + child, b, b_box)
        else:
            descend(search, a, children + child, &boxes[child])
        if search.result.distance == 0:
            return


cdef inline double size(const OrientedBox* box) noexcept nogil:
    return box.half[0] + box.half[1] + box.half[2]


cdef void measure_pieces(Search* search, int first_piece, int second_piece) noexcept nogil:
    cdef Convex first, second
    cdef Vector points[2]
    cdef Separation* result = search.result
    points[0] = points[1] = Vector(0, 0, 0)
    get_piece(search.first, first_piece, &first)
    get_piece(search.second, second_piece, &second)
    place_convex(&search.T_first_second, &second)
    cdef double distance = convex_distance(&first, &second, search.cutoff, points)
    result.at_least = min(result.at_least, distance)
    if distance <= search.cutoff:
        result.distance, result.points[0], result.points[1] = distance, points[0], points[1]
        # Going a little below it spares the many ties between parallel faces.
        search.cutoff = max(distance * search.effort - touching_distance(), touching_distance())


cdef bint find_enclosed_primitive(
    const Tree* first, const Tree* second, const Pose* T_first_second, Vector* point
) noexcept nogil:
    """Whether the centre of a primitive of one tree is inside a closed mesh of the other."""
    cdef Pose T_second_first
    cdef int index
    if first.closed_count:
        for index in range(second.primitive_count):
            point[0] = placed(T_first_second, second.primitives[index].origin)
            if encloses(first, point[0]):
                return True
    if second.closed_count and first.primitive_count:
        invert(T_first_second, &T_second_first)
        for index in range(first.primitive_count):
            point[0] = first.primitives[index].origin
            if encloses(second, placed(&T_second_first, point[0])):
                return True
    return False


ctypedef struct Ray:
    Vector start
    Vector direction
    int exits  # less the entries
    bint grazed


cdef bint encloses(const Tree* tree, Vector point) noexcept nogil:
    """Whether a ray from the point leaves the closed surfaces more often than it enters them."""
    cdef const OrientedBox* box = &tree.nodes.box
    cdef Ray ray
    cdef int attempt, i
    for i in range(3):
        if fabs(dot(minus(point, box.center), box.axes[i])) > box.half[i]:
            return False
    ray.start = point
    for attempt in range(8):
        # Directions that no modeller would line an edge up with.
        ray.direction = Vector(0.5377 - 0.2113 * attempt, 0.3188 + 0.0731 * attempt * attempt, 0.8622)
        ray.exits, ray.grazed = 0, False
        follow(tree, tree.nodes, &ray)
        if not ray.grazed:
            return ray.exits > 0
    return True


cdef void follow(const Tree* tree, const Node* node, Ray* ray) noexcept nogil:
    cdef Vector offset = minus(node.box.center, ray.start)
    cdef double enters = 0, leaves = INFINITY, rate, middle, half
    cdef int i
    for i in range(3):
        rate = dot(ray.direction, node.box.axes[i])
        if rate != 0:
            middle = dot(offset, node.box.axes[i]) / rate
            half = (node.box.half[i] + touching_distance()) / fabs(rate)
            enters, leaves = max(enters, middle - half), min(leaves, middle + half)
    if enters > leaves:
        return
    if node.children:
        follow(tree, tree.nodes + node.children, ray)
        follow(tree, tree.nodes + node.children + 1, ray)
    elif node.piece < tree.closed_count:
        count_crossing(tree.corners + 3 * <Py_ssize_t>node.piece, ray)


cdef void count_crossing(const Vector* corners, Ray* ray) noexcept nogil:
    cdef Vector seen[3]
    cdef double side, doubt
    cdef int i, left = 0, right = 0
    for i in range(3):
        seen[i] = minus(corners[i], ray.start)
    for i in range(3):
        side = dot(ray.direction, cross(seen[i], seen[(i + 1) % 3]))
        doubt = 1e-13 * length(seen[i]) * length(seen[(i + 1) % 3])
        left += side > doubt
        right += side < -doubt
    if left and right:
        return
    if left + right < 3:
        ray.grazed = True
    elif (dot(seen[0], cross(minus(seen[1], seen[0]), minus(seen[2], seen[0]))) > 0) == (left == 3):
        ray.exits += 1 if left else -1
