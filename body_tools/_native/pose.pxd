# Rigid transforms. pose.h describes each function.

from body_tools._native.vector cimport Vector


cdef extern from "body_tools/_native/pose.h" nogil:
    ctypedef struct Pose:
        double m[3][4]

    Pose identity_pose()
    Vector column_of(const Pose* pose, int column)
    void set_column(Pose* pose, int column, Vector a)
    Vector origin_of(const Pose* pose)
    Vector rotate(const Pose* T_a_b, Vector direction_b)
    Vector transform_point(const Pose* T_a_b, Vector p_b)
    Vector rotate_back(const Pose* T_a_b, Vector direction_a)
    Vector to_local(const Pose* T_a_b, Vector p_a)
    void compose(const Pose* T_a_b, const Pose* T_b_c, Pose* T_a_c)
    void invert(const Pose* T_a_b, Pose* T_b_a)
