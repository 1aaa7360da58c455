# The order of attempts: the seed's own branch, then restarts ever farther from the seed.
# It is a part of solver_kernel.pyx.

from libc.math cimport INFINITY, M_PI, fabs, sqrt
from libc.string cimport memset

from body_tools._native.pose cimport origin_of, transform_point
from body_tools._native.rotation cimport nearest_turn
from body_tools._native.vector cimport Vector, clamp, distance
from body_tools.geometry.chains.chain cimport Chain, place_chain
from body_tools.geometry.chains.chain_kernel cimport ccd_straighten, ccd_sweep, solve_if_two_link
from body_tools.kinematics.ik.descent cimport descend, inner
from body_tools.kinematics.ik.loop_walk cimport keeps_assembly, walk_loops
from body_tools.kinematics.ik.problem cimport (
    CCD, LEVENBERG_MARQUARDT, TWO_LINK, Effector, JointRange, Problem, Workspace, copy_values, range_of,
    spend_iteration,
)
from body_tools.kinematics.ik.residuals cimport evaluate
from body_tools.kinematics.ik.result cimport (
    NO_MOVABLE_JOINT, NOT_ON_SEED_BRANCH, OUT_OF_REACH, SOLVED, UNSUITABLE_CHAIN,
)


cdef inline double draw(Workspace* work) noexcept nogil:
    """Return the next of a fixed sequence of numbers from 0 to 1."""
    work.random = work.random * 6364136223846793005ULL + 1442695040888963407ULL
    return (work.random >> 11) / 9007199254740992.0


cdef inline double as_chain(Workspace* work, Chain* chain, bint may_jump) noexcept nogil:
    """Describe the one effector as a placed chain, and return its error."""
    chain.steps, chain.count = work.problem.steps, work.problem.step_count
    chain.movable, chain.values, chain.frames = work.problem.variable_count, work.values, work.frames
    chain.lower, chain.upper, chain.may_jump = work.lower, work.upper, may_jump
    chain.tip, chain.target = origin_of(&work.problem.effectors[0].T_step_frame), origin_of(&work.goals[0])
    return place_chain(chain)


cdef inline void run_ccd(Workspace* work, bint is_restart) noexcept nogil:
    cdef Chain chain
    cdef double error = as_chain(work, &chain, False), earlier = INFINITY
    cdef int sweeps = 0
    if error > work.options.position_tolerance:
        error = ccd_straighten(&chain, work.trial)
    while error > 0.99 * work.options.position_tolerance and spend_iteration(work):
        error = ccd_sweep(&chain, work.trial, sweeps)
        sweeps += 1
        if sweeps % 20 == 0:
            if not error < (0.97 if is_restart else 0.998) * earlier:
                return
            earlier = error


cdef inline void run_two_link(Workspace* work, bint is_restart) noexcept nogil:
    cdef Chain chain
    as_chain(work, &chain, is_restart)
    if not solve_if_two_link(&chain, 0.99 * work.options.position_tolerance):
        work.stopped = UNSUITABLE_CHAIN


cdef inline bint attempt(Workspace* work, bint is_restart) noexcept nogil:
    """Run the method from `values`, keep the outcome if it is the best yet, and return whether it solves."""
    if work.problem.closure_count:
        copy_values(work, work.values, work.origin)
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
        if work.problem.closure_count and not keeps_assembly(work, work.origin):
            work.met = False
            return False
        copy_values(work, work.values, work.best)
        work.best_cost, work.restarted = work.cost, is_restart
    return work.met


cdef inline bint guard_knees(Workspace* work, bint flips) noexcept nogil:
    """Keep each knee on its side, and bend a straight one the proper way. Returns whether one was.

    With `flips`, an overstretched knee counts as straight.
    """
    cdef const JointRange* knee
    cdef double value, straight, behind, bend = -1
    cdef int variable
    for variable in range(work.problem.variable_count):
        knee, value = range_of(work, variable), work.values[variable]
        if not knee.bend:
            continue
        straight = work.straight[variable] = nearest_turn(knee.straight, value, -INFINITY, INFINITY)
        work.side[variable] = 1 if value > straight else -1
        behind = knee.bend * (straight - value)
        if -0.035 < behind < 0.035 + flips * knee.overstretch:
            if bend < 0:
                # A limb shortens with the square of its bend, so this bend is about the size of the error.
                bend = min(0.4, 1.5 * sqrt(sqrt(evaluate(work, work.values, work.error))))
                if work.met:
                    return False
            work.side[variable] = knee.bend
            value = straight + knee.bend * max(bend, fabs(behind))
            work.values[variable] = clamp(value, work.lower[variable], work.upper[variable])
    return bend >= 0


cdef inline bint needs_flip(const Workspace* work, bint solved) noexcept nogil:
    """Return whether an attempt from an overstretched knee failed, or bent it farther the wrong way."""
    cdef const JointRange* knee
    cdef double before, after
    cdef int variable
    for variable in range(work.problem.variable_count):
        knee = range_of(work, variable)
        if knee.overstretch and work.side[variable] == -knee.bend:
            before = knee.bend * (work.straight[variable] - work.start[variable])
            after = knee.bend * (work.straight[variable] - work.values[variable])
            if before < knee.overstretch + 0.035:
                if not solved or after > min(before + 0.01, max(before, knee.overstretch + 0.02)):
                    return True
    return False


cdef inline bint follow_seed(Workspace* work) noexcept nogil:
    """Make the attempts that stay on the seed's branch."""
    cdef double moved = 0, step, nudged
    cdef int variable
    copy_values(work, work.start, work.values)
    cdef bint was_hindered = guard_knees(work, False), solved = attempt(work, False)
    if not work.stopped and needs_flip(work, solved):
        # The limb must first lengthen to get through straight, so no descent leads there.
        copy_values(work, work.start, work.values)
        guard_knees(work, True)
        was_hindered, solved = True, attempt(work, False) or solved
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


cdef inline void scatter(Workspace* work, long long restart) noexcept nogil:
    """Draw a restart's `values`. With several effectors, every other restart leaves the met ones alone."""
    cdef const Problem* problem = work.problem
    cdef const JointRange* limits
    cdef double spread = min(1.0, 0.4 + 0.15 * restart), start, lower, upper
    cdef bint keeps_met = problem.effector_count > 1 and restart % 2 == 0 and not problem.mass.link_count
    cdef int variable, index, frame
    copy_values(work, work.best, work.values)
    for variable in range(problem.variable_count):
        work.is_free[variable] = not keeps_met
    if keeps_met:
        evaluate(work, work.values, work.error)
        for index in range(problem.effector_count):
            frame = problem.effectors[index].frame
            while frame and inner(work.error + 6 * index, work.error + 6 * index, 6) > 1e-3 * work.best_cost:
                work.is_free[problem.steps[frame - 1].joint.slot] = True
                frame = problem.steps[frame - 1].joint.parent
    for variable in range(problem.variable_count):
        if work.is_free[variable]:
            limits, start = range_of(work, variable), work.start[variable]
            lower, upper = work.lower[variable], work.upper[variable]
            if upper - lower > 2 * M_PI * limits.scale and (limits.periodic or upper - lower == INFINITY):
                lower = max(lower, start - M_PI * limits.scale)
                upper = min(upper, start + M_PI * limits.scale)
            start += spread * (lower + draw(work) * (upper - lower) - start)
            work.values[variable] = clamp(limits.hint if restart == 1 else start, lower, upper)
    if problem.closure_count:
        walk_loops(work, work.start)


cdef inline int why_hopeless(Workspace* work) noexcept nogil:
    """Return the ending if no restart can help, and otherwise 0."""
    cdef const Problem* problem = work.problem
    cdef const Effector* effector
    cdef Vector origin
    cdef double* error
    cdef int index, ending = 0
    evaluate(work, work.best, work.trial_error)
    for index in range(problem.effector_count):
        effector, error = &problem.effectors[index], work.trial_error + 6 * index
        if not effector.can_move:
            if (
                sqrt(inner(error, error, 3)) * problem.length > work.options.position_tolerance
                or sqrt(inner(error + 3, error + 3, 3)) > work.options.orientation_tolerance
            ):
                if index < problem.target_count:
                    return NO_MOVABLE_JOINT
                ending = OUT_OF_REACH
            continue
        origin = origin_of(&problem.steps[effector.first_step].joint.T_parent_joint)
        origin = transform_point(&work.frames[0], origin)
        if distance(origin, origin_of(&work.goals[index])) > effector.reach + work.options.position_tolerance:
            ending = OUT_OF_REACH
    if problem.mass.link_count and not problem.variable_count and not ending:
        return NO_MOVABLE_JOINT
    return ending


cdef inline int search(Workspace* work, long long restarts) noexcept nogil:
    """Leave the answer, or else the nearest miss, in `best`, and return the ending."""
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
