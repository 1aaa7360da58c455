# The tables and the working state that the parts of the IK kernel share.

from libc.string cimport memcpy
from body_tools._native.clock cimport now
from body_tools._native.joint cimport Joint
from body_tools._native.pose cimport Pose
from body_tools._native.vector cimport Vector
from body_tools.geometry.chains.chain cimport Step
from body_tools.kinematics.ik.result cimport ITERATION_LIMIT, TIME_LIMIT
from body_tools.kinematics.loop cimport Loop
from body_tools.model.tree_kernel cimport LinkMass


cdef enum Method:
    LEVENBERG_MARQUARDT
    CCD
    TWO_LINK


# One slot of q.
ctypedef struct JointRange:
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
    int variable  # its place among the search's variables, or -1 if it may not move
    bint in_loop  # of those that the search keeps closed
    double straight  # a knee's value when it is straight
    int bend  # the sign of a knee's proper bend; 0 for other joints
    double overstretch  # how far the other way a knee still counts as stretched, and not as bent


# A frame with a goal: a target, or a base other than the anchor.
ctypedef struct Effector:
    Pose T_link_frame
    Pose T_step_frame
    int link
    int frame  # of the steps; 0 is the anchor
    double weights[6]  # along the world's axes, then about the goal's
    bint anisotropic  # the last three weights differ
    int first_step
    double reach  # from the first step's origin
    bint can_move


# A loop that the search keeps closed.
ctypedef struct Closure:
    Loop loop  # between two frames of the steps
    double length  # the gap that weighs as much as a radian


# A goal for the centre of mass. The links are the body's, and then those of the objects that it holds.
ctypedef struct MassGoal:
    const Joint* joints
    const LinkMass* masses
    int link_count  # 0 if there is no such goal
    int axis_count  # 2 leaves the height free
    double point[3]


# Never written after it is built, so threads share it.
ctypedef struct Problem:
    const Joint* joints
    int link_count
    JointRange* ranges
    int joint_count
    Step* steps
    int step_count
    int* slots  # of q, for each of the steps' values; the variables come first
    int value_count
    int variable_count
    Effector* effectors  # the targets come first
    int effector_count
    int target_count
    Closure* closures
    int closure_count
    MassGoal mass  # a request that has one works on a copy of the problem
    int row_count  # six for each effector, then six for each closure, then three for a centre of mass
    Loop* loops  # all of the body's, between links; those of the closures come first
    int loop_count
    int* links  # those between the root and the bases, then those that only targets need
    int base_link_count
    int needed_link_count
    int anchor
    int placed  # the target that is the anchor, or -1
    bint root_moves
    double length
    Method method


ctypedef struct SolveOptions:
    double position_tolerance
    double orientation_tolerance
    double max_joint_step
    double time_limit
    long long max_iterations
    long long max_restarts


ctypedef struct Request:
    const double* targets  # a 4x4 matrix for each
    const double* seed  # steps are measured from here
    const double* start  # the search begins here, and the other joints stay here, within their limits
    const double* stance  # the bases stay where this pose, with T_world_root, has them
    const double* rest  # the pose that the answer should be nearest to, or NULL
    Pose T_world_root
    double* q  # the answer
    char* moved


# One call's own memory.
ctypedef struct Workspace:
    const Problem* problem
    const SolveOptions* options
    Pose* link_poses  # in the root's frame
    Vector* moments  # of the mass that each link carries, in the root's frame
    Pose T_world_root  # as the centre of mass was last evaluated
    double* q  # the whole pose, for the centre of mass
    Pose* frames
    Pose* goals
    Pose anchor_goal
    bint anchor_may_be_off  # only then is anchor_goal set
    Vector* rotation_errors  # each effector's rotation vector in the world, as last evaluated
    # One for each value:
    double* values
    double* trial
    double* start
    double* best
    double* kept
    double* aim  # where a walk of the loops leads
    double* origin  # where an attempt began
    double* rest
    double* lower
    double* upper
    double* straight  # where side is not 0, a knee stays on that side of this value
    double* side
    double* is_free
    # One for each of the rows:
    double* weights
    double* error
    double* trial_error
    double* residual
    double* solution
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


cdef inline const JointRange* range_of(const Workspace* work, int value) noexcept nogil:
    return &work.problem.ranges[work.problem.slots[value]]


cdef inline void copy_values(const Workspace* work, const double* source, double* out) noexcept nogil:
    memcpy(out, source, work.problem.value_count * sizeof(double))


cdef inline bint spend_iteration(Workspace* work) noexcept nogil:
    """Count one iteration and return True, unless a limit has been reached."""
    if work.iterations >= work.options.max_iterations:
        work.stopped = ITERATION_LIMIT
    elif work.deadline and now() >= work.deadline:
        work.stopped = TIME_LIMIT
    else:
        work.iterations += 1
    return not work.stopped
