cimport cython

from body_tools._native.pose cimport Pose


# How a search ended. result.pyx gives the Reason for each. SOLVED is 0, so that any failure is true.
cdef enum Ending:
    SOLVED = 0
    OUT_OF_REACH
    NO_MOVABLE_JOINT
    NOT_ON_SEED_BRANCH
    MAX_JOINT_STEP
    ITERATION_LIMIT
    TIME_LIMIT
    UNSUITABLE_CHAIN
    COLLISION
    SEED_OUTSIDE_LIMITS
    CONFLICTING_LIMITS
    LOOP_OPEN


ctypedef struct Outcome:
    Pose T_world_root
    double position_error
    double orientation_error
    double largest_joint_step
    double loop_distance  # how far the loop `culprit` is open
    double loop_angle
    long long iterations
    int ending
    int worst_effector  # -1 for the centre of mass
    int culprit  # the slot or the loop that the ending is about
    bint restarted


@cython.final
cdef class IKResult:
    cdef Outcome outcome
    cdef readonly object q
    cdef readonly object colliding_pair
    cdef str remark  # follows the message
    cdef bytes moved
    cdef object names
    cdef object root_matrix
