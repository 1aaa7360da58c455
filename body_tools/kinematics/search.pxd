# The order of attempts: the seed's own branch, then restarts ever farther from the seed.

from libc.math cimport INFINITY, M_PI, fabs, sqrt
from libc.string cimport memcpy, memset

from body_tools.geometry.rigid cimport move_point
from body_tools.kinematics.descent cimport descend, inner
from body_tools.kinematics.problem cimport (
    CCD, LEVENBERG_MARQUARDT, NO_MOVABLE_JOINT, NOT_ON_SEED_BRANCH, OUT_OF_REACH, SOLVED, TWO_LINK,
    UNSUITABLE_CHAIN, Problem, Range, Task, Work, range_of, spend_iteration,
)
from body_tools.kinematics.residuals cimport evaluate
from body_tools.scene.ik.ccd cimport straighten, sweep
from body_tools.scene.ik.chain cimport Chain, place_chain
from body_tools.scene.ik.two_link cimport FIT, Limb, find_limb, solve_limb
from body_tools.scene.ik.vectors cimport clamp, distance, nearest_turn, pose_column


cdef inline void copy_values(const Work* work, const double* source, double* destination) noexcept nogil:
    memcpy(destination, source, work.problem.value_count * sizeof(double))


cdef inline double draw(Work* work) noexcept nogil:
    """The next of a fixed sequence of numbers from 0 to 1."""
    work.random = work.random * 6364136223846793005ULL + 1442695040888963407ULL
    return (work.random >> 11) / 9007199254740992.0


cdef inline void weigh(Work* work, bint as_asked, double targets, double bases) noexcept nogil:
    """Weights cannot change what an exact answer is, so the search makes them equal, which is fastest."""
    cdef const Problem* problem = work.problem
    cdef double weight
    cdef int index, i
    for index in range(problem.task_count):
        for i in range(6):
            weight = problem.tasks[index].weights[i] if as_asked else problem.tasks[index].weights[i] > 0
            weight *= targets if index < problem.target_count else bases
            work.weights[6 * index + i] = weight / problem.length if i < 3 else weight


cdef inline double as_chain(Work* work, Chain* chain, bint may_jump) noexcept nogil:
    """The one task as a placed chain. Returns its error."""
    chain.steps, chain.count = work.problem.steps, work.problem.step_count
    chain.movable, chain.values, chain.frames = work.problem.variable_count, work.values, work.frames
    chain.lower, chain.upper, chain.may_jump = work.lower, work.upper, may_jump
    pose_column(&work.problem.tasks[0].T_step_frame, 3, chain.tip)
    pose_column(&work.goals[0], 3, chain.target)
    return place_chain(chain)


cdef inline void run_ccd(Work* work, bint is_restart) noexcept nogil:
    cdef Chain chain
    cdef double error = as_chain(work, &chain, False), earlier = INFINITY
    cdef int sweeps = 0
    if error > work.limits.position_tolerance:
        error = straighten(&chain, work.trial)
    while error > 0.99 * work.limits.position_tolerance and spend_iteration(work):
        error = sweep(&chain, work.trial, sweeps)
        sweeps += 1
        if sweeps % 20 == 0:
            if not error < (0.97 if is_restart else 0.998) * earlier:
                return
            earlier = error


cdef inline void run_two_link(Work* work, bint is_restart) noexcept nogil:
    cdef Chain chain
    cdef Limb limb
    cdef double error = as_chain(work, &chain, is_restart)
    if find_limb(&chain, &limb) != FIT:
        work.stopped = UNSUITABLE_CHAIN
    elif error > 0.99 * work.limits.position_tolerance:
        solve_limb(&chain, &limb, 0.99 * work.limits.position_tolerance)


cdef inline bint attempt(Work* work, bint is_restart) noexcept nogil:
    """Runs the method from `values`, keeps the outcome if it is the best yet, and says if it is solved."""
    if work.problem.method == LEVENBERG_MARQUARDT:
        descend(work, 4 if is_restart else 6, 0.6 if is_restart else 0.8)
    else:
        if work.problem.method == CCD:
            run_ccd(work, is_restart)
        else:
            run_two_link(work, is_restart)
        work.cost = evaluate(work, work.values, work.error)
    # A failure stays on the seed's branch unless another is clearly better.
    if work.met or work.cost < work.best_cost * (0.9 if is_restart and not work.restarted else 0.999):
        copy_values(work, work.values, work.best)
        work.best_cost, work.restarted = work.cost, is_restart
    return work.met


cdef inline bint guard_knees(Work* work) noexcept nogil:
    """Keeps each knee on its side, and bends a straight one the proper way. Says if one was straight."""
    cdef const Range* knee
    cdef double value, straight, bend = -1
    cdef int variable
    for variable in range(work.problem.variable_count):
        knee, value = range_of(work, variable), work.values[variable]
        if not knee.bend:
            continue
        straight = work.straight[variable] = nearest_turn(knee.straight, value, -INFINITY, INFINITY)
        work.side[variable] = 1 if value > straight else -1
        if fabs(value - straight) < 0.035:
            if bend < 0:
                # A limb shortens with the square of its bend, so this bend is about the size of the error.
                bend = min(0.4, 1.5 * sqrt(sqrt(evaluate(work, work.values, work.error))))
                if work.met:
                    return False
            work.side[variable] = knee.bend
            value = straight + knee.bend * max(bend, knee.bend * (value - straight))
            work.values[variable] = clamp(value, work.lower[variable], work.upper[variable])
    return bend >= 0


cdef inline bint follow_seed(Work* work) noexcept nogil:
    """The attempts that stay on the seed's branch."""
    cdef double moved = 0, step, nudged
    cdef int variable
    copy_values(work, work.start, work.values)
    cdef bint was_hindered = guard_knees(work), solved = attempt(work, False)
    for variable in range(work.problem.variable_count):
        if work.side[variable] and fabs(work.values[variable] - work.straight[variable]) < 0.05:
            was_hindered = True
    memset(work.side, 0, work.problem.variable_count * sizeof(double))
    if solved or work.stopped or work.problem.method == TWO_LINK:
        return solved
    if was_hindered:
        copy_values(work, work.start, work.values)
        if attempt(work, False):
            return True
    for variable in range(work.problem.variable_count):
        step = fabs(work.values[variable] - work.start[variable]) / range_of(work, variable).scale
        moved = max(moved, step)
    if moved > 0.2 or work.stopped:
        return False
    # Stuck where it began: perhaps at a singularity, which any small step leaves.
    for variable in range(work.problem.variable_count):
        nudged = work.values[variable] + range_of(work, variable).scale * 0.1 * (draw(work) - 0.5)
        work.values[variable] = clamp(nudged, work.lower[variable], work.upper[variable])
    return attempt(work, False)


cdef inline void scatter(Work* work, long long restart) noexcept nogil:
    """Draws a restart's `values`. With several tasks, every other restart leaves the met ones alone."""
    cdef const Problem* problem = work.problem
    cdef const Range* limits
    cdef double spread = min(1.0, 0.4 + 0.15 * restart), start, lower, upper
    cdef bint keeps_met = problem.task_count > 1 and restart % 2 == 0
    cdef int variable, index, frame
    copy_values(work, work.best, work.values)
    for variable in range(problem.variable_count):
        work.is_free[variable] = not keeps_met
    if keeps_met:
        evaluate(work, work.values, work.error)
        for index in range(problem.task_count):
            frame = problem.tasks[index].frame
            while frame and inner(work.error + 6 * index, work.error + 6 * index, 6) > 1e-3 * work.best_cost:
                work.is_free[problem.steps[frame - 1].slot] = True
                frame = problem.steps[frame - 1].parent
    for variable in range(problem.variable_count):
        if work.is_free[variable]:
            limits, start = range_of(work, variable), work.start[variable]
            lower, upper = work.lower[variable], work.upper[variable]
            if upper - lower > 2 * M_PI * limits.scale and (limits.periodic or upper - lower == INFINITY):
                lower = max(lower, start - M_PI * limits.scale)
                upper = min(upper, start + M_PI * limits.scale)
            start += spread * (lower + draw(work) * (upper - lower) - start)
            work.values[variable] = clamp(limits.hint if restart == 1 else start, lower, upper)


cdef inline int why_hopeless(Work* work) noexcept nogil:
    """The ending, if no restart can help, or else 0."""
    cdef const Problem* problem = work.problem
    cdef const Task* task
    cdef double origin[3]
    cdef double goal[3]
    cdef double* error
    cdef int index, ending = 0
    evaluate(work, work.best, work.trial_error)
    for index in range(problem.task_count):
        task, error = &problem.tasks[index], work.trial_error + 6 * index
        if not task.can_move:
            if index < problem.target_count and (
                sqrt(inner(error, error, 3)) * problem.length > work.limits.position_tolerance
                or sqrt(inner(error + 3, error + 3, 3)) > work.limits.orientation_tolerance
            ):
                return NO_MOVABLE_JOINT
            continue
        pose_column(&problem.steps[task.first_step].T_parent_step, 3, origin)
        move_point(&work.frames[0], origin, origin)
        pose_column(&work.goals[index], 3, goal)
        if distance(origin, goal) > task.reach + work.limits.position_tolerance:
            ending = OUT_OF_REACH
    return ending


cdef inline int search(Work* work, long long restarts) noexcept nogil:
    """Leaves the answer, or else the nearest miss, in `best`, and returns the ending."""
    cdef long long restart
    cdef int variable
    copy_values(work, work.start, work.best)
    copy_values(work, work.start, work.trial)
    work.best_cost, work.restarted, work.random = INFINITY, False, 1
    if follow_seed(work):
        return SOLVED
    cdef int hopeless = why_hopeless(work)
    if hopeless == NO_MOVABLE_JOINT:
        return hopeless
    if work.problem.method == TWO_LINK:
        restarts = min(restarts, 1)
    elif hopeless:
        restarts = min(restarts, 8)  # only to find a nearer miss
    for restart in range(restarts):
        if work.stopped:
            break
        if work.problem.method == TWO_LINK:
            copy_values(work, work.start, work.values)
        else:
            scatter(work, restart)
        if attempt(work, True):
            break
    for variable in range(work.problem.variable_count):
        if work.restarted and range_of(work, variable).periodic:
            work.best[variable] = nearest_turn(
                work.best[variable], work.start[variable], work.lower[variable], work.upper[variable]
            )
    if restarts and work.met and work.restarted:
        return SOLVED
    return work.stopped or hopeless or (OUT_OF_REACH if restarts else NOT_ON_SEED_BRANCH)
