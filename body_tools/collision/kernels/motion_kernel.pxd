from body_tools._native.joint cimport Joint
from body_tools._native.pose cimport Pose
from body_tools._native.vector cimport Vector
from body_tools.collision.kernels.sweep cimport Mobility
from body_tools.collision.kernels.workspace cimport Workspace


cdef enum Finding:
    FREE
    CONTACT
    TOO_MANY_STEPS
    OUT_OF_TIME
    OUT_OF_RANGE
    OUT_OF_MEMORY


ctypedef struct Motion:
    const double* q_start
    const double* q_end
    double* q
    int joint_count
    Pose root_start
    Joint root_rotation  # about the root's origin
    double root_angle
    Vector root_shift


# Two links are watched from their common ancestor, since what is above that moves them as one.
ctypedef struct PairMobility:
    Mobility sides[2]
    double speed  # the most by which their distance can change over the whole motion
    int ancestor


ctypedef struct Item:
    Vector direction
    int pair
    int patches[2]


# The links at one fraction of the motion.
ctypedef struct Moment:
    Workspace workspace
    double fraction


ctypedef struct Search:
    const Motion* motion
    const PairMobility* mobilities
    double tolerance
    double deadline
    Item* items  # a stack, on which each span's list follows that of the span around it
    Py_ssize_t item_count
    Py_ssize_t item_capacity
    int steps
    int pair
    double fraction


cdef void describe_root_motion(Motion* motion, Pose start, Pose end) noexcept nogil
cdef double solid_travel(const Workspace* workspace, const Motion* motion, int solid) noexcept nogil
cdef void find_mobility(
    const Workspace* workspace, const Motion* motion, int pair, PairMobility* out
) noexcept nogil
cdef bint push_pair(Search* search, const Workspace* workspace, int pair) noexcept nogil
cdef Finding search_span(
    Search* search, const Moment* start, const Moment* end, Py_ssize_t first_item, int halvings
) noexcept nogil
