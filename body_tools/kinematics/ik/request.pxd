# One request from start to finish: the seed, the bases' poses, the search and the verdict.
# It is a part of solver_kernel.pyx.

from libc.math cimport INFINITY, M_PI, fabs
from libc.stdlib cimport malloc
from libc.string cimport memcmp, memset

from body_tools._native.clock cimport now
from body_tools._native.pose cimport Pose, compose, identity_pose, invert
from body_tools._native.rotation cimport nearest_turn
from body_tools._native.vector cimport Vector, clamp
from body_tools.kinematics.ik.descent cimport descend
from body_tools.kinematics.ik.loop_walk cimport keeps_assembly
from body_tools.kinematics.ik.problem cimport (
    LEVENBERG_MARQUARDT, Effector, JointRange, Problem, Request, SolveOptions, Workspace, copy_values,
    range_of,
)
from body_tools.kinematics.ik.residuals cimport evaluate, weigh, weigh_mass
from body_tools.kinematics.ik.rest_pull cimport pull_to_rest
from body_tools.kinematics.ik.result cimport MAX_JOINT_STEP, NOT_ON_SEED_BRANCH, OUT_OF_REACH, SOLVED, Outcome
from body_tools.kinematics.ik.search cimport search
from body_tools.kinematics.ik.verdict cimport judge, place_needed


cdef inline double* take(double** memory, Py_ssize_t count) noexcept nogil:
    memory[0] += count
    return memory[0] - count


cdef inline void* open_workspace(const Problem* problem, Workspace* work) noexcept nogil:
    """Give the workspace its memory, and return the block to free afterwards, or NULL."""
    cdef Py_ssize_t n = problem.value_count, rows = problem.row_count
    cdef Py_ssize_t masses = problem.mass.link_count, links = max(problem.link_count, masses)
    cdef Py_ssize_t poses = links + problem.step_count + 1 + problem.effector_count
    cdef void* block = malloc((12 * poses + 3 * masses + 13 * n + rows * (6 + n + rows)) * sizeof(double))
    cdef double* rest = <double*>block
    if block == NULL:
        return NULL
    work.problem = problem
    work.link_poses = <Pose*>take(&rest, 12 * poses)
    work.frames = work.link_poses + links
    work.goals = work.frames + problem.step_count + 1
    work.values, work.trial, work.start = take(&rest, n), take(&rest, n), take(&rest, n)
    work.best, work.kept, work.is_free = take(&rest, n), take(&rest, n), take(&rest, n)
    work.lower, work.upper, work.origin = take(&rest, n), take(&rest, n), take(&rest, n)
    work.straight, work.side, work.aim = take(&rest, n), take(&rest, n), take(&rest, n)
    work.rest, work.moments = take(&rest, n), <Vector*>take(&rest, 3 * masses)
    work.weights, work.error, work.trial_error = take(&rest, rows), take(&rest, rows), take(&rest, rows)
    work.residual, work.solution = take(&rest, rows), take(&rest, rows)
    work.rotation_errors = <Vector*>take(&rest, rows)
    work.jacobian, work.normal = take(&rest, rows * n), take(&rest, rows * rows)
    memset(work.side, 0, n * sizeof(double))
    work.link_poses[0] = identity_pose()
    return block


cdef inline double within_limits(const JointRange* limits, double value) noexcept nogil:
    """A value that is far outside may be the same angle on another turn."""
    if limits.lower <= value <= limits.upper:
        return value
    cdef double nearest = clamp(value, limits.lower, limits.upper)
    if limits.periodic and fabs(nearest - value) > M_PI / 2:
        return nearest_turn(value, nearest, limits.lower, limits.upper)
    return nearest


cdef inline void settle(const Problem* problem, const double* pose, double* q) noexcept nogil:
    """Copy `pose`, bringing the joints that the search will not touch within their limits."""
    cdef const JointRange* limits
    cdef int slot
    for slot in range(problem.joint_count):
        limits = &problem.ranges[slot]
        q[slot] = pose[slot] if limits.variable >= 0 else within_limits(limits, pose[slot])


cdef inline void set_goals(Workspace* work, const Request* request) noexcept nogil:
    """Set each effector's goal in the world, and place the anchor, which is frame 0."""
    cdef const Problem* problem = work.problem
    cdef const Effector* effector
    cdef Pose pose, T_frame_link
    cdef bint is_oriented
    cdef int index, row, column
    place_needed(work, request.stance, problem.base_link_count)
    compose(&request.T_world_root, &work.link_poses[problem.anchor], &work.frames[0])
    for index in range(problem.effector_count):
        if index < problem.target_count:
            work.goals[index] = (<const Pose*>(request.targets + 16 * index))[0]
        else:
            effector = &problem.effectors[index]
            compose(&request.T_world_root, &work.link_poses[effector.link], &work.goals[index])
    settle(problem, request.start, request.q)
    work.anchor_may_be_off = problem.anchor != 0 and not problem.root_moves and memcmp(
        request.q, request.stance, problem.joint_count * sizeof(double)
    ) != 0
    if work.anchor_may_be_off:
        # The root stays, so a joint that was brought within its limits may have taken the anchor along.
        work.anchor_goal = work.frames[0]
        place_needed(work, request.q, problem.base_link_count)
        compose(&request.T_world_root, &work.link_poses[problem.anchor], &work.frames[0])
    if problem.placed >= 0:
        effector = &problem.effectors[problem.placed]
        compose(&work.frames[0], &effector.T_link_frame, &pose)
        is_oriented = effector.weights[3] or effector.weights[4] or effector.weights[5]
        for row in range(3):
            for column in range(4):
                if effector.weights[row] != 0 if column == 3 else is_oriented:
                    pose.m[row][column] = work.goals[problem.placed].m[row][column]
        invert(&effector.T_link_frame, &T_frame_link)
        compose(&pose, &T_frame_link, &work.frames[0])


cdef inline void set_bounds(Workspace* work, const Request* request, double max_step) noexcept nogil:
    """Narrow the joint limits to `max_step` from the seed, and choose a start within them."""
    cdef const JointRange* limits
    cdef double seed, room
    cdef int value, slot
    for value in range(work.problem.value_count):
        limits, slot = range_of(work, value), work.problem.slots[value]
        seed = request.seed[slot]
        # Short by a rounding error, so that a step to the bound passes the final check.
        room = max(0.0, max_step / limits.gain * (1 - 1e-12) - 1e-14 * (1 + fabs(seed)))
        work.lower[value] = clamp(seed - room, limits.lower, limits.upper)
        work.upper[value] = clamp(seed + room, limits.lower, limits.upper)
        if value < work.problem.variable_count:
            seed = within_limits(limits, request.start[slot])
            work.start[value] = clamp(seed, work.lower[value], work.upper[value])
        else:
            work.start[value] = request.q[slot]


cdef inline int search_within_step(Workspace* work, const Request* request) noexcept nogil:
    """Search within `max_joint_step`. If that fails, a search without it tells a jump from a miss."""
    cdef double max_step = work.options.max_joint_step
    cdef long long restarts = work.options.max_restarts
    set_bounds(work, request, max_step)
    cdef int ending = search(work, min(restarts, 20) if max_step < 1 else restarts)
    cdef bint restarted = work.restarted
    if max_step == INFINITY or ending not in (OUT_OF_REACH, NOT_ON_SEED_BRANCH):
        return ending
    copy_values(work, work.best, work.kept)
    set_bounds(work, request, INFINITY)
    ending = search(work, restarts)
    set_bounds(work, request, max_step)
    copy_values(work, work.kept, work.best)
    work.restarted = restarted
    return MAX_JOINT_STEP if ending == SOLVED else ending


cdef inline void refine_miss(Workspace* work) noexcept nogil:
    """Make the nearest miss the best compromise under the caller's weights, with bases and loops held.

    The centre of mass is held too if it can be, since the robot's balance may rest on it.
    """
    cdef const SolveOptions* options = work.options
    cdef SolveOptions unlimited = options[0]
    cdef long long iterations
    cdef bint holds, has_bases = work.problem.effector_count > work.problem.target_count
    copy_values(work, work.best, work.values)
    if not work.stopped:
        weigh(work, True, 1, 10)
        descend(work, 10, 0.9999)
        if work.problem.mass.link_count:
            copy_values(work, work.values, work.kept)
            weigh(work, False, 0, 1)
            if not descend(work, 10, 0.9):
                copy_values(work, work.kept, work.values)
    if has_bases or work.problem.closure_count:
        # Even a search that a limit cut short must not return a pose that lifts a foot or opens a loop.
        iterations, unlimited.max_iterations = work.iterations, work.iterations + 50
        work.options, work.deadline, work.stopped = &unlimited, 0, 0
        weigh(work, False, 0, 1)
        weigh_mass(work, 0)
        if descend(work, 10, 0.9):
            unlimited.max_iterations += 500
            holds = not work.problem.closure_count or keeps_assembly(work, work.best)
        else:
            holds = not has_bases and work.cost < evaluate(work, work.start, work.error)
        if not holds:
            copy_values(work, work.start, work.values)
            work.restarted = False
        work.options, work.iterations = options, iterations
    copy_values(work, work.values, work.best)


cdef inline void write_answer(Workspace* work, const Request* request, Outcome* outcome) noexcept nogil:
    cdef const Problem* problem = work.problem
    cdef const JointRange* limits
    cdef double before
    cdef int slot
    for slot in range(problem.variable_count):
        request.q[problem.slots[slot]] = work.best[slot]
    outcome.largest_joint_step = 0
    for slot in range(problem.joint_count):
        limits, before = &problem.ranges[slot], request.seed[slot]
        if limits.leader != slot:
            before = limits.multiplier * request.seed[limits.leader] + limits.offset
            request.q[slot] = limits.multiplier * request.q[limits.leader] + limits.offset
        request.moved[slot] = request.q[slot] != before
        outcome.largest_joint_step = max(outcome.largest_joint_step, fabs(request.q[slot] - before))


cdef inline void answer(
    Workspace* work, const SolveOptions* options, const Request* request, Outcome* outcome
) noexcept nogil:
    work.options, work.q, work.iterations, work.stopped = options, request.q, 0, 0
    work.deadline = now() + options.time_limit if options.time_limit < INFINITY else 0
    set_goals(work, request)
    weigh(work, False, 1, 1)
    cdef int ending = search_within_step(work, request)
    if ending != SOLVED and work.problem.method == LEVENBERG_MARQUARDT:
        refine_miss(work)
    if request.rest != NULL:
        pull_to_rest(work, request.rest)
    write_answer(work, request, outcome)
    outcome.ending = judge(work, request, ending, outcome)
    outcome.iterations, outcome.restarted = work.iterations, work.restarted
