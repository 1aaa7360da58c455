"""Builds a tree of oriented boxes over triangles and primitives."""

from libc.math cimport INFINITY, copysign, fabs, sqrt
from libc.stdlib cimport calloc, free, realloc

from body_tools._native.arguments cimport load_vector
from body_tools._native.arrays cimport doubles_of, ints_of
from body_tools._native.vector cimport Vector, cross, dot, length, minus, plus, plus_scaled, scaled
from body_tools.geometry.proximity.convex cimport (
    BOX, CONE, CYLINDER, SEGMENT, STRETCHED_BALL, inner_point, support,
)
from body_tools.geometry.proximity.oriented_box cimport store_box

import numpy as np

# Below this depth pieces are split by count, which bounds the recursion of every query.
cdef int DEEPEST_FREE_SPLIT = 32

KINDS = {"box": BOX, "cylinder": CYLINDER, "cone": CONE, "segment": SEGMENT, "ball": STRETCHED_BALL}


ctypedef struct Part:
    int* pieces
    int count
    OrientedBox box


cdef class OBBTree:
    def __cinit__(self, triangles, int closed_count, primitives):
        self.triangles = np.ascontiguousarray(triangles, dtype=np.float64).reshape(-1, 9)
        cdef Py_ssize_t count = len(self.triangles) + len(primitives)
        if not 0 < count < 2 ** 30:
            raise ValueError(f"an OBB tree cannot hold {count} pieces")
        cdef Tree* tree = &self.tree
        tree.corners = <const Vector*>doubles_of(self.triangles)
        tree.closed_count = closed_count
        tree.triangle_count, tree.primitive_count = len(self.triangles), len(primitives)
        tree.nodes = <Node*>calloc(count, sizeof(Node))
        tree.primitives = <Convex*>calloc(len(primitives) + 1, sizeof(Convex))
        if tree.nodes == NULL or tree.primitives == NULL:
            raise MemoryError()
        cdef Convex* shape = tree.primitives
        for kind, (u, v, w, origin), radius, stretch in primitives:
            shape.kind, shape.radius, shape.stretch = KINDS[kind], radius, stretch
            shape.u, shape.v, shape.w = load_vector(u), load_vector(v), load_vector(w)
            shape.origin = load_vector(origin)
            shape += 1

        order = np.arange(count, dtype=np.intc)
        cdef int* pieces = ints_of(order)
        cdef Part whole
        cdef OrientedBox frame
        frame.axes[0], frame.axes[1], frame.axes[2] = Vector(1, 0, 0), Vector(0, 1, 0), Vector(0, 0, 1)
        with nogil:
            make_part(tree, pieces, count, &frame, &whole)
            count = build(tree, tree.nodes, 1, &whole, 1, 0)
        cdef Node* fewer = <Node*>realloc(tree.nodes, count * sizeof(Node))
        if fewer != NULL:
            tree.nodes = fewer
        tree.box, tree.node_count = whole.box, count
        cdef const OrientedBox* box = &tree.box
        cdef double squared = 0
        for i in range(3):
            squared += (fabs(dot(box.center, box.axes[i])) + box.half[i]) ** 2
        tree.reach = sqrt(squared)

    def __dealloc__(self):
        free(self.tree.nodes)
        free(self.tree.primitives)


cdef int build(Tree* tree, Node* node, int unused, const Part* parts, int count, int depth) noexcept nogil:
    """Makes the parts the node's children, and puts their nodes from `unused` on. Returns the next unused."""
    cdef Part quarters[4]
    cdef int slot, quarter_count
    for slot in range(4):
        # Spare slots repeat a box, so that they never hold up a test of all four.
        store_box(&node.boxes, slot, &parts[min(slot, count - 1)].box)
    for slot in range(count):
        if parts[slot].count == 1:
            node.children[slot] = ~parts[slot].pieces[0]
        else:
            node.children[slot] = unused
            quarter_count = quarter(tree, &parts[slot], quarters, depth < DEEPEST_FREE_SPLIT)
            unused = build(tree, tree.nodes + unused, unused + 1, quarters, quarter_count, depth + 1)
    return unused


cdef int quarter(const Tree* tree, const Part* whole, Part* parts, bint by_place) noexcept nogil:
    """Halves the largest part until there are four, and returns how many there are."""
    cdef Part halved
    cdef int index, largest, left, count
    if whole.count <= 4:
        for index in range(whole.count):
            make_part(tree, whole.pieces + index, 1, &whole.box, &parts[index])
        return whole.count
    parts[0] = whole[0]
    for count in range(1, 4):
        largest = 0
        for index in range(1, count):
            if parts[largest].count == 1 or (
                parts[index].count > 1 and surface(&parts[index].box) > surface(&parts[largest].box)
            ):
                largest = index
        halved = parts[largest]
        left = split(tree, halved.pieces, halved.count, &halved.box) if by_place else 0
        if left == 0 or left == halved.count:
            left = halved.count // 2
        make_part(tree, halved.pieces, left, &halved.box, &parts[largest])
        make_part(tree, halved.pieces + left, halved.count - left, &halved.box, &parts[count])
    return 4


cdef void make_part(
    const Tree* tree, int* pieces, int count, const OrientedBox* parent, Part* part
) noexcept nogil:
    cdef OrientedBox inherited = parent[0]
    part.pieces, part.count = pieces, count
    if count == 1:
        own_axes(tree, pieces[0], part.box.axes)
        enclose(tree, pieces, 1, &part.box)
        return
    principal_axes(tree, pieces, count, part.box.axes)
    enclose(tree, pieces, count, &part.box)
    # Principal axes are arbitrary on a square or a cube, where the parent's often fit exactly.
    enclose(tree, pieces, count, &inherited)
    if not surface(&part.box) < surface(&inherited):
        part.box = inherited


cdef inline double surface(const OrientedBox* box) noexcept nogil:
    return box.half[0] * box.half[1] + box.half[1] * box.half[2] + box.half[2] * box.half[0]


cdef int split(const Tree* tree, int* pieces, int count, const OrientedBox* box) noexcept nogil:
    """Moves the pieces in one half of the box's length to the front, and returns how many they are."""
    cdef int i, longest = 0, left = 0
    cdef Convex shape
    for i in range(1, 3):
        if box.half[i] > box.half[longest]:
            longest = i
    for i in range(count):
        get_piece(tree, pieces[i], &shape)
        if dot(minus(inner_point(&shape), box.center), box.axes[longest]) < 0:
            pieces[i], pieces[left] = pieces[left], pieces[i]
            left += 1
    return left


cdef void enclose(const Tree* tree, const int* pieces, int count, OrientedBox* box) noexcept nogil:
    """Gives the box the least size that holds the pieces, keeping its axes."""
    cdef double low[3]
    cdef double high[3]
    cdef double value
    cdef const Convex* shape
    cdef const Vector* corners
    cdef Vector axis
    cdef int index, i, corner
    for i in range(3):
        low[i], high[i] = INFINITY, -INFINITY
    for index in range(count):
        if pieces[index] < tree.triangle_count:
            corners = tree.corners + 3 * <Py_ssize_t>pieces[index]
            for corner in range(3):
                for i in range(3):
                    value = dot(corners[corner], box.axes[i])
                    low[i], high[i] = min(low[i], value), max(high[i], value)
        else:
            shape = &tree.primitives[pieces[index] - tree.triangle_count]
            for i in range(3):
                axis = box.axes[i]
                low[i] = min(low[i], dot(support(shape, scaled(axis, -1)), axis) - shape.radius)
                high[i] = max(high[i], dot(support(shape, axis), axis) + shape.radius)
    box.center = Vector(0, 0, 0)
    for i in range(3):
        box.center = plus_scaled(box.center, box.axes[i], (low[i] + high[i]) / 2)
        box.half[i] = (high[i] - low[i]) / 2


cdef void own_axes(const Tree* tree, int piece, Vector* axes) noexcept nogil:
    """Along a primitive's own axes, or along a triangle's longest edge and in its plane."""
    cdef Convex shape
    get_piece(tree, piece, &shape)
    if piece >= tree.triangle_count:
        make_frame(shape.v, shape.u, axes)
        return
    cdef Vector longest = minus(shape.w, shape.u), other = shape.u
    if dot(other, other) > dot(longest, longest):
        longest, other = other, longest
    if dot(shape.w, shape.w) > dot(longest, longest):
        longest = shape.w
    make_frame(longest, other, axes)


cdef void make_frame(Vector first, Vector second, Vector* axes) noexcept nogil:
    """Orthonormal axes that follow `first` and then `second`, whether or not those are zero or parallel."""
    axes[0] = scaled(first, 1 / length(first)) if length(first) > 1e-100 else Vector(1, 0, 0)
    cdef Vector normal = cross(axes[0], second)
    if not length(normal) > 1e-8 * length(second) + 1e-100:
        normal = cross(axes[0], Vector(1, 0, 0) if fabs(axes[0].x) < 0.6 else Vector(0, 1, 0))
    normal = cross(normal, axes[0])
    axes[1] = scaled(normal, 1 / length(normal))
    axes[2] = cross(axes[0], axes[1])


cdef void principal_axes(const Tree* tree, const int* pieces, int count, Vector* axes) noexcept nogil:
    """The eigenvectors of the covariance of some points of each piece."""
    cdef double moments[3][3]
    cdef Vector points[6]
    cdef Vector total = Vector(0, 0, 0), squares = total, products = total, p
    cdef Convex shape
    cdef double samples = 0
    cdef int index, i, used
    get_piece(tree, pieces[0], &shape)
    cdef Vector reference = shape.origin
    for index in range(count):
        get_piece(tree, pieces[index], &shape)
        p = minus(shape.origin, reference)
        points[0], points[1], points[2], used = plus(p, shape.u), plus(p, shape.v), plus(p, shape.w), 3
        if pieces[index] >= tree.triangle_count:
            points[3], points[4], points[5], used = minus(p, shape.u), minus(p, shape.v), minus(p, shape.w), 6
        samples += used
        for i in range(used):
            p = points[i]
            total = plus(total, p)
            squares = plus(squares, Vector(p.x * p.x, p.y * p.y, p.z * p.z))
            products = plus(products, Vector(p.y * p.z, p.z * p.x, p.x * p.y))
    p = scaled(total, 1 / samples)
    moments[0][0] = squares.x - total.x * p.x
    moments[1][1] = squares.y - total.y * p.y
    moments[2][2] = squares.z - total.z * p.z
    moments[1][2] = moments[2][1] = products.x - total.y * p.z
    moments[2][0] = moments[0][2] = products.y - total.z * p.x
    moments[0][1] = moments[1][0] = products.z - total.x * p.y
    diagonalise(moments, axes)


cdef void diagonalise(double[3][3] m, Vector* axes) noexcept nogil:
    """Jacobi rotations. Stopping early only loosens a box, as the axes are orthonormal throughout."""
    cdef int step, i, j, k
    cdef double ratio, tangent, cosine, sine
    axes[0], axes[1], axes[2] = Vector(1, 0, 0), Vector(0, 1, 0), Vector(0, 0, 1)
    for step in range(12):
        i, j, k = step % 3, (step + 1) % 3, (step + 2) % 3
        if not fabs(m[i][j]) > 1e-9 * (fabs(m[i][i]) + fabs(m[j][j])):
            continue
        ratio = (m[j][j] - m[i][i]) / (2 * m[i][j])
        tangent = copysign(1, ratio) / (fabs(ratio) + sqrt(ratio * ratio + 1))
        cosine = 1 / sqrt(tangent * tangent + 1)
        sine = tangent * cosine
        m[i][i] -= tangent * m[i][j]
        m[j][j] += tangent * m[i][j]
        m[i][j] = m[j][i] = 0
        m[i][k], m[j][k] = cosine * m[i][k] - sine * m[j][k], sine * m[i][k] + cosine * m[j][k]
        m[k][i], m[k][j] = m[i][k], m[j][k]
        axes[i], axes[j] = (
            plus_scaled(scaled(axes[i], cosine), axes[j], -sine),
            plus_scaled(scaled(axes[j], cosine), axes[i], sine),
        )
