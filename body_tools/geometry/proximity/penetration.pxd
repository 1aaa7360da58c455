from body_tools._native.pose cimport Pose
from body_tools._native.vector cimport Vector
from body_tools.geometry.proximity.distance cimport Separation
from body_tools.geometry.proximity.obb_tree cimport Tree
from body_tools.geometry.proximity.patch_search cimport PairCache


# In the first tree's frame. The second point is the first plus `distance` times `normal`.
ctypedef struct Contact:
    double distance  # negative where they overlap
    Vector points[2]
    Vector normal  # moving the second tree this way parts them


# What a stream remembers of how to part two trees. All zeros is nothing.
ctypedef struct Parting:
    PairCache cache  # of the searches at the parted poses
    Vector normal  # zero if it is not known
    double distance


cdef void find_contact(
    const Tree* first, const Tree* second, const Pose* T_first_second, const Separation* found,
    Parting* parting, double shift, double tolerance, Contact* out,
) noexcept nogil
