from body_tools._native.vector cimport Vector
from body_tools.geometry.proximity.convex cimport Convex, PointBlock, make_triangle
from body_tools.geometry.proximity.oriented_box cimport FourBoxes, OrientedBox


# A child is a node's index, or ~piece for a leaf, or 0 for none. Node 0 holds only the root.
ctypedef struct Node:
    FourBoxes boxes
    int children[4]


# All that is below one node lies within `radius` of the convex hull of these points.
ctypedef struct Hull:
    const PointBlock* points
    int block_count
    int parent  # the node above
    float radius
    float size  # half the diagonal of the node's box
    float reach  # no point is farther than this from the frame's origin


# What patches.pyx adds to a tree. A corner is 3 * triangle + 0, 1 or 2.
ctypedef struct Patches:
    Hull* hulls  # one for each node but node 0
    int* piece_parents
    int* vertex_of_corner
    int* fan_starts  # the corners at vertex v are fans[fan_starts[v]:fan_starts[v + 1]]
    int* fans


# Pieces are numbered: triangles of closed surfaces, then the other triangles, then primitives.
ctypedef struct Tree:
    OrientedBox box
    Node* nodes
    const Vector* corners
    Convex* primitives
    Patches patches  # all NULL until they are built
    int node_count
    int closed_count
    int triangle_count
    int primitive_count
    double reach  # no point is farther than this from the frame's origin


cdef class OBBTree:
    cdef Tree tree
    cdef object triangles
    cdef list patch_memory


cdef inline void get_piece(const Tree* tree, int piece, Convex* out) noexcept nogil:
    if piece < tree.triangle_count:
        make_triangle(tree.corners + 3 * <Py_ssize_t>piece, out)
    else:
        out[0] = tree.primitives[piece - tree.triangle_count]
