from body_tools._native.vector cimport Vector
from body_tools.geometry.proximity.convex cimport Convex, make_triangle
from body_tools.geometry.proximity.oriented_box cimport FourBoxes, OrientedBox


# A child is a node's index, or ~piece for a leaf, or 0 for none. Node 0 holds only the root.
ctypedef struct Node:
    FourBoxes boxes
    int children[4]


# Pieces are numbered: triangles of closed surfaces, then the other triangles, then primitives.
ctypedef struct Tree:
    OrientedBox box
    Node* nodes
    const Vector* corners
    Convex* primitives
    int closed_count
    int triangle_count
    int primitive_count
    double reach  # no point is farther than this from the frame's origin


cdef class OBBTree:
    cdef Tree tree
    cdef object triangles


cdef inline void get_piece(const Tree* tree, int piece, Convex* out) noexcept nogil:
    if piece < tree.triangle_count:
        make_triangle(tree.corners + 3 * <Py_ssize_t>piece, out)
    else:
        out[0] = tree.primitives[piece - tree.triangle_count]
