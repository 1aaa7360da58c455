# The one form of a joint. joint.h describes the fields and the functions.

from body_tools._native.pose cimport Pose
from body_tools._native.vector cimport Vector


cdef extern from "body_tools/_native/joint.h" nogil:
    ctypedef enum JointKind:
        FIXED
        REVOLUTE
        PRISMATIC
        BALL

    ctypedef struct Joint:
        Pose T_parent_joint
        Vector axis
        double multiplier
        double offset
        JointKind kind
        int slot
        int parent

    ctypedef struct Twist:
        Vector linear
        Vector angular

    void set_joint_geometry(Joint* joint, const Pose* T_parent_joint, Vector axis)
    double joint_value(const Joint* joint, const double* q)
    void place_joint(const Joint* joint, double value, const Pose* T_world_parent, Pose* T_world_child)
    Twist joint_twist(const Joint* joint, const Pose* T_world_child, Vector p_world)


cdef inline void place_links(const Joint* joints, int count, const double* q, Pose* poses) noexcept nogil:
    """Place each link of a tree below `poses[0]`, its root. A parent comes before its children."""
    cdef int link
    for link in range(1, count):
        place_joint(&joints[link], joint_value(&joints[link], q), &poses[joints[link].parent], &poses[link])
