# Forward kinematics, for the other kernels to cimport.

from body_tools.geometry.rigid cimport Pose, compose, sine_cosine


cdef enum JointKind:
    FIXED = 0
    REVOLUTE = 1
    PRISMATIC = 2


# The joint above one link. Its value is multiplier * q[slot] + offset: a mimic joint's slot is its
# leader's. T_parent_link is constant + sin(value) * odd + cos(value) * even when revolute, and
# constant + value * odd when prismatic.
ctypedef struct Joint:
    Pose constant
    Pose odd
    Pose even
    double axis[3]
    double multiplier
    double offset
    int kind
    int slot
    int parent


cdef class KinematicTree:
    cdef Joint* joints  # one for each link; a parent comes before its children
    cdef Pose root  # where the file puts the root
    cdef readonly int link_count
    cdef readonly int joint_count
    cdef tuple joint_names

    cdef object checked_poses(self, object q)


cdef inline double joint_value(const Joint* joint, const double* q) noexcept nogil:
    return 0.0 if joint.kind == FIXED else joint.multiplier * q[joint.slot] + joint.offset


cdef inline void joint_pose(const Joint* joint, double value, Pose* T_parent_link) noexcept nogil:
    cdef double odd = value, even = 0
    cdef int row, column
    if joint.kind == REVOLUTE:
        sine_cosine(value, &odd, &even)
    for row in range(3):
        for column in range(4):
            T_parent_link.m[row][column] = (
                joint.constant.m[row][column]
                + odd * joint.odd.m[row][column]
                + even * joint.even.m[row][column]
            )


cdef inline void place_link(
    const Joint* joint, const double* q, const Pose* T_world_parent, Pose* T_world_link
) noexcept nogil:
    cdef Pose T_parent_link
    joint_pose(joint, joint_value(joint, q), &T_parent_link)
    compose(T_world_parent, &T_parent_link, T_world_link)


cdef inline void place_links(
    const Joint* joints, int link_count, const double* q, const Pose* T_world_root, Pose* T_world_links
) noexcept nogil:
    cdef int link
    T_world_links[0] = T_world_root[0]
    for link in range(1, link_count):
        place_link(&joints[link], q, &T_world_links[joints[link].parent], &T_world_links[link])
