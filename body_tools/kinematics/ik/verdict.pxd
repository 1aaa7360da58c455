# Judges an answer by the body's own joints, not by the search's steps. It is a part of solver_kernel.pyx.

from libc.math cimport fabs

from body_tools._native.joint cimport FIXED, Joint, joint_value, place_joint, place_links
from body_tools._native.pose cimport Pose, compose, invert, origin_of
from body_tools._native.rotation cimport rotation_vector_between
from body_tools._native.vector cimport clamp, distance, length, vector_at
from body_tools.kinematics.ik.loop_rows cimport is_closed
from body_tools.kinematics.ik.mass_rows cimport mass_error, place_masses
from body_tools.kinematics.ik.problem cimport Effector, JointRange, Problem, Request, SolveOptions, Workspace
from body_tools.kinematics.ik.residuals cimport effector_error
from body_tools.kinematics.ik.result cimport (
    CONFLICTING_LIMITS, ITERATION_LIMIT, LOOP_OPEN, MAX_JOINT_STEP, OUT_OF_REACH, SEED_OUTSIDE_LIMITS, SOLVED,
    TIME_LIMIT, Outcome,
)
from body_tools.kinematics.loop cimport Loop, LoopEnds, loop_residual, place_ends


# The effector that is farthest off, among all and among the bases, in multiples of the tolerances.
ctypedef struct Misses:
    double worst
    double worst_of_bases
    int base


cdef inline void place_needed(Workspace* work, const double* q, int count) noexcept nogil:
    """Place the first `count` of the problem's links by the body's own joints, in the root's frame."""
    cdef const Problem* problem = work.problem
    cdef Pose* poses = work.link_poses
    cdef const Joint* joint
    cdef int index
    for index in range(1, count):
        joint = &problem.joints[problem.links[index]]
        place_joint(joint, joint_value(joint, q), &poses[joint.parent], &poses[problem.links[index]])


cdef inline void note_miss(
    const Workspace* work, int index, double position, double orientation, Misses* misses, Outcome* outcome
) noexcept nogil:
    cdef const SolveOptions* options = work.options
    outcome.position_error = max(position, outcome.position_error)
    outcome.orientation_error = max(orientation, outcome.orientation_error)
    if position <= options.position_tolerance and orientation <= options.orientation_tolerance:
        return
    cdef double excess = max(
        1.0, position / options.position_tolerance, orientation / options.orientation_tolerance
    )
    if excess > misses.worst:
        misses.worst, outcome.worst_effector = excess, index
    if excess > misses.worst_of_bases and index >= work.problem.target_count:
        misses.worst_of_bases, misses.base = excess, index


cdef inline Misses measure(Workspace* work, const Request* request, Outcome* outcome) noexcept nogil:
    """Find the root's pose, and how far each target, each base and the centre of mass is off."""
    cdef const Problem* problem = work.problem
    cdef const Effector* effector
    cdef Misses misses = Misses(0, 0, 0)
    cdef Pose pose
    cdef double error[6]
    cdef double position, orientation
    cdef int index
    place_needed(work, request.q, problem.needed_link_count)
    outcome.T_world_root = request.T_world_root
    if problem.root_moves:
        invert(&work.link_poses[problem.anchor], &pose)
        compose(&work.frames[0], &pose, &outcome.T_world_root)
    outcome.position_error = outcome.orientation_error = outcome.worst_effector = 0
    for index in range(problem.effector_count):
        effector = &problem.effectors[index]
        compose(&work.link_poses[effector.link], &effector.T_link_frame, &pose)
        compose(&outcome.T_world_root, &pose, &pose)
        effector_error(effector, effector.weights, &pose, &work.goals[index], error)
        note_miss(work, index, length(vector_at(error)), length(vector_at(error + 3)), &misses, outcome)
    if work.anchor_may_be_off:
        compose(&outcome.T_world_root, &work.link_poses[problem.anchor], &pose)
        position = distance(origin_of(&pose), origin_of(&work.anchor_goal))
        orientation = length(rotation_vector_between(&pose, &work.anchor_goal))
        note_miss(work, problem.effector_count, position, orientation, &misses, outcome)
    if problem.mass.link_count:
        place_masses(work, request.q)
        mass_error(work, &outcome.T_world_root, error)
        note_miss(work, -1, length(vector_at(error)), 0, &misses, outcome)
    return misses


cdef inline int joint_outside_limits(const Problem* problem, double* q) noexcept nogil:
    """Bring every slot within its limits, and return one that was outside by more than rounding, or -1."""
    cdef const JointRange* limits
    cdef double within
    cdef int slot, found = -1
    for slot in range(problem.joint_count):
        limits = &problem.ranges[slot]
        if not limits.lower <= q[slot] <= limits.upper:
            within = clamp(q[slot], limits.lower, limits.upper)
            if not fabs(within - q[slot]) <= 1e-9:
                found = slot
            q[slot] = within
    return found


cdef inline int seed_joint_outside_limits(const Problem* problem, const double* stance) noexcept nogil:
    """Return the slot that is farthest outside its limits among those that place the bases, or -1."""
    cdef const Joint* joint
    cdef const JointRange* limits
    cdef double excess, worst = 0
    cdef int index, found = -1
    for index in range(1, problem.base_link_count):
        joint = &problem.joints[problem.links[index]]
        if joint.kind != FIXED:
            limits = &problem.ranges[joint.slot]
            excess = max(limits.lower - stance[joint.slot], stance[joint.slot] - limits.upper)
            if excess > worst:
                worst, found = excess, joint.slot
    return found


cdef inline bint was_moved(const Problem* problem, const Loop* loop, const Request* request) noexcept nogil:
    cdef const Joint* joint
    cdef int first = loop.first, second = loop.second
    while first != second:
        if first < second:
            first, second = second, first
        joint = &problem.joints[first]
        if joint_value(joint, request.q) != joint_value(joint, request.stance):
            return True
        first = joint.parent
    return False


cdef inline int open_loop(Workspace* work, const Request* request, Outcome* outcome) noexcept nogil:
    """Return an open loop among those that the search closes or the answer moves, or -1."""
    cdef const Problem* problem = work.problem
    cdef LoopEnds ends
    cdef double residual[6]
    cdef int index
    place_links(problem.joints, problem.link_count, request.q, work.link_poses)
    for index in range(problem.loop_count):
        if index < problem.closure_count or was_moved(problem, &problem.loops[index], request):
            place_ends(&problem.loops[index], work.link_poses, &ends)
            loop_residual(&problem.loops[index], &ends, residual)
            if not is_closed(work.options, residual, 1):
                outcome.loop_distance = length(vector_at(residual))
                outcome.loop_angle = length(vector_at(residual + 3))
                return index
    return -1


cdef inline int judge(Workspace* work, const Request* request, int ending, Outcome* outcome) noexcept nogil:
    """Return how the request ends. `ending` is the search's own, which only explains a failure."""
    cdef const Problem* problem = work.problem
    cdef Misses misses = measure(work, request, outcome)
    outcome.culprit = joint_outside_limits(problem, request.q)
    if outcome.culprit >= 0:
        return CONFLICTING_LIMITS
    if misses.worst_of_bases:
        outcome.culprit = seed_joint_outside_limits(problem, request.stance)
        if outcome.culprit >= 0:
            outcome.worst_effector = misses.base
            return SEED_OUTSIDE_LIMITS
    if problem.loop_count:
        outcome.culprit = open_loop(work, request, outcome)
        if outcome.culprit >= 0:
            return ending if ending in (MAX_JOINT_STEP, ITERATION_LIMIT, TIME_LIMIT) else LOOP_OPEN
    if misses.worst:
        return OUT_OF_REACH if ending == SOLVED else ending
    return SOLVED if outcome.largest_joint_step <= work.options.max_joint_step else MAX_JOINT_STEP
