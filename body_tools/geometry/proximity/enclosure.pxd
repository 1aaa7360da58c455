# Whether a point is inside the closed surfaces of an OBB tree.

from libc.math cimport INFINITY, fabs

from body_tools._native.float4 cimport lane
from body_tools._native.vector cimport Vector, cross, dot, length, minus
from body_tools.geometry.proximity.obb_tree cimport Node, Tree
from body_tools.geometry.proximity.oriented_box cimport FourBoxes, lane_vector


ctypedef struct Ray:
    Vector start
    Vector direction
    int exits  # less the entries
    bint grazed


cdef inline bint encloses(const Tree* tree, Vector point) noexcept nogil:
    """Whether a ray from the point leaves the closed surfaces more often than it enters them."""
    cdef Ray ray
    cdef int attempt, i
    for i in range(3):
        if fabs(dot(minus(point, tree.box.center), tree.box.axes[i])) > tree.box.half[i]:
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


cdef inline void follow(const Tree* tree, const Node* node, Ray* ray) noexcept nogil:
    cdef int slot, child
    for slot in range(4):
        child = node.children[slot]
        if child and meets(&node.boxes, slot, 1e-6 * tree.reach, ray):
            if child > 0:
                follow(tree, tree.nodes + child, ray)
            elif ~child < tree.closed_count:
                count_crossing(tree.corners + 3 * <Py_ssize_t>~child, ray)


cdef inline bint meets(const FourBoxes* boxes, int slot, double slack, const Ray* ray) noexcept nogil:
    cdef Vector axis, offset = minus(lane_vector(boxes.center, slot), ray.start)
    cdef double enters = 0, leaves = INFINITY, rate, middle, half
    cdef int i
    for i in range(3):
        axis = lane_vector(boxes.axes[i], slot)
        rate = dot(ray.direction, axis)
        if rate != 0:
            rate = 1 / rate
            middle, half = dot(offset, axis) * rate, (lane(boxes.half[i], slot) + slack) * fabs(rate)
            enters, leaves = max(enters, middle - half), min(leaves, middle + half)
    return enters <= leaves


cdef inline void count_crossing(const Vector* corners, Ray* ray) noexcept nogil:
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
