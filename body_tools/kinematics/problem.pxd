# The tables and the working state that the parts of the IK kernel share.

from posix.time cimport CLOCK_MONOTONIC, clock_gettime, timespec

from body_tools.geometry.rigid cimport Pose
from body_tools.model.tree_kernel cimport Joint
from body_tools.scene.ik.chain cimport Step


# In the order of Reason.
cdef enum Ending:
    SOLVED = 0
    OUT_OF_REACH
    NO_MOVABLE_JOINT
    NOT_ON_SEED_BRANCH
    MAX_JOINT_STEP
    ITERATION_LIMIT
    TIME_LIMIT
    UNSUITABLE_CHAIN


# In the order of METHODS in solver.py.
cdef enum Method:
    LEVENBERG_MARQUARDT = 0
    CCD
    TWO_LINK


# One slot of q.
ctypedef struct Range:
    double lower
    double upper
    double hint  # the standard pose's value
    int leader  # the slot's value is multiplier * q[leader] + offset
    double multiplier
    double offset
    bint slides
    bint periodic  # a whole turn changes nothing, in the joint or in its mimics
    double gain  # the most that it, or a mimic of it, moves for a step of 1
    double scale  # the step that costs as much as a radian
    bint may_move
    double straight  # a knee's value when it is straight
    int bend  # the sign of a knee's proper bend; 0 for other joints


# A target, or a base other than the anchor.
ctypedef struct Task:
    Pose T_link_frame
    Pose T_step_frame
    int link
    int frame  # of the steps; 0 is the anchor
    double weights[6]  # along the world's axes, then about the goal's
    bint skewed  # the last three weights differ
    int first_step
    double reach  # from the first step's origin
    bint can_move


# Never written after it is built, so threads share it.
ctypedef struct Problem:
    const Joint* joints
    int link_count
    Range* ranges
    int joint_count
    Step* steps
    int step_count
    int* slots  # of q, for each of the steps' values; the variables come first
    int value_count
    int variable_count
    Task* tasks  # the targets come first
    int task_count
    int target_count
    int* links  # those between the root and the bases, then those that only targets need
    int base_link_count
    int needed_link_count
    int anchor
    int placed  # the target that is the anchor, or -1
    bint root_moves
    double length
    int method


ctypedef struct Limits:
    double position_tolerance
    double orientation_tolerance
    double max_joint_step
    double time_limit
    long long max_iterations
    long long max_restarts


ctypedef struct Outcome:
    Pose T_world_root
    double position_error
    double orientation_error
    double largest_joint_step
    long long iterations
    int ending
    int worst_task
    bint restarted


# One call's own memory.
ctypedef struct Work:
    const Problem* problem
    const Limits* limits
    Pose* link_poses  # in the root's frame
    Pose* frames
    Pose* goals
    # One for each value:
    double* values
    double* trial
    double* start
    double* best
    double* kept
    double* lower
    double* upper
    double* straight  # where side is not 0, a knee stays on that side of this value
    double* side
    double* is_free
    # One for each of the rows, which are six to a task:
    double* weights
    double* error
    double* trial_error
    double* residual
    double* solution
    double* turns  # each task's rotation vector in the world, as last evaluated
    double* jacobian  # variable by variable
    double* normal
    double cost
    double best_cost
    bint met  # as last evaluated
    bint restarted  # whether `best` came from a restart
    long long iterations
    double deadline
    int stopped  # the limit that ended the search, or 0
    unsigned long long random


cdef inline double now() noexcept nogil:
    cdef timespec time
    clock_gettime(CLOCK_MONOTONIC, &time)
    return time.tv_sec + 1e-9 * time.tv_nsec


cdef inline const Range* range_of(const Work* work, int value) noexcept nogil:
    return &work.problem.ranges[work.problem.slots[value]]


cdef inline bint spend_iteration(Work* work) noexcept nogil:
    """Counts one, unless a limit has been reached."""
    if work.iterations >= work.limits.max_iterations:
        work.stopped = ITERATION_LIMIT
    elif work.deadline and now() >= work.deadline:
        work.stopped = TIME_LIMIT
    else:
        work.iterations += 1
    return not work.stopped
