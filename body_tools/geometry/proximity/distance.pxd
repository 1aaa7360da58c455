from body_tools._native.pose cimport Pose
from body_tools._native.vector cimport Vector
from body_tools.geometry.proximity.obb_tree cimport Tree


ctypedef struct Separation:
    double distance  # the least that was found; infinite if none is within the cutoff
    double at_least  # a lower bound on the true distance
    Vector points[2]  # on the first and on the second tree, in the first one's frame
    int pieces[2]  # that hold them; -1 for both where a primitive is wholly inside a mesh


cdef void measure(
    const Tree* first, const Tree* second, const Pose* T_first_second, double cutoff, double effort,
    Separation* out,
) noexcept nogil
cdef bint find_enclosed_primitive(
    const Tree* first, const Tree* second, const Pose* T_first_second, Separation* out
) noexcept nogil
cdef double outer_gap(const Tree* first, const Tree* second, const Pose* T_first_second) noexcept nogil
