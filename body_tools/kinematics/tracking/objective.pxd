# What a step tries to achieve: the cost of its QP. It is a part of step_kernel.pyx.
#
# The targets are least squares. The centre of mass weighs less than any of them, and the rest pose far less
# again. Where a target is missed, the cost has a curvature that a linear model lacks, and steps would swing
# about the nearest pose. So the joints on the way to that target are damped in proportion to the miss.

from libc.math cimport fabs
from libc.string cimport memcpy, memset

from body_tools._native.arguments cimport load_pose
from body_tools._native.arrays cimport allocate, doubles_of
from body_tools._native.joint cimport Twist
from body_tools._native.pose cimport Pose, compose, identity_pose, origin_of, rotate, rotate_back, set_column
from body_tools._native.rotation cimport rotation_vector_between, so3_inverse_jacobian
from body_tools._native.vector cimport Vector, clamp, length, minus, store_vector, vector_at
from body_tools.kinematics.tracking.mechanism cimport (
    Mechanism, Posture, find_center_twists, find_twists, reduce_row, store_column, value_of,
)
from body_tools.kinematics.tracking.pace cimport Pace, Variable
from body_tools.kinematics.tracking.qp cimport QuadraticProgram


# Six numbers are a position along the world's axes, and then a rotation about the goal's own.
ctypedef struct Target:
    Pose T_link_frame
    int link  # -1 for the centre of mass
    double weights[6]
    bint is_held  # whether its link is a base
    bint is_active  # in this step
    bint was_active
    bint is_missed  # by enough for a retreat, which lets go of it
    Pose last_goal
    double goal_velocity[6]
    double error[6]  # from the frame to the goal, as the step begins
    double wanted[6]  # of this step
    double shortfalls[2]  # how much of what it wanted the last step missed, in position and in rotation
    double misses[2]  # the same, fading over some steps


ctypedef struct Objective:
    Target* targets
    int target_count  # with the centre of mass, which comes last
    double* caution  # for each variable, extra damping as a factor, which grows while it reverses
    double* shares  # the least damping of each, as a share of the most that any has
    double least_weight  # squared, of this step
    double* damping  # working memory, as are the next two
    double* rows
    Twist* twists


cdef inline int load_objective(Objective* objective, object plan, list owners) except -1:
    cdef Target* target
    cdef int i, size = len(plan.variables)
    objective.target_count = len(plan.targets)
    objective.targets = <Target*>allocate(owners, objective.target_count, sizeof(Target))
    objective.twists = <Twist*>allocate(owners, size + 1, sizeof(Twist))
    objective.caution = <double*>allocate(owners, 9 * size + 1, sizeof(double))
    objective.shares, objective.damping = objective.caution + size, objective.caution + 2 * size
    objective.rows = objective.caution + 3 * size
    for i in range(size):
        objective.shares[i] = 0.3 if i in plan.closing_columns else 0.02
    for i in range(objective.target_count):
        target = &objective.targets[i]
        target.link, T_link_frame, weights = plan.targets[i]
        target.is_held = target.link in plan.held_links or target.link in plan.pivots
        memcpy(target.weights, doubles_of(weights), sizeof(target.weights))
        load_pose(T_link_frame, &target.T_link_frame)
    return 0


cdef inline Pose frame_of(const Target* target, const Posture* posture) noexcept nogil:
    cdef Pose pose = identity_pose()
    if target.link < 0:
        set_column(&pose, 3, posture.center_of_mass)
    else:
        compose(&posture.links[target.link], &target.T_link_frame, &pose)
    return pose


cdef inline void find_error(
    const Target* target, const Pose* pose, const Pose* goal, double* out
) noexcept nogil:
    """Write the way from a pose to the goal, with 0 on the axes that do not count."""
    cdef int axis
    store_vector(minus(origin_of(goal), origin_of(pose)), out)
    store_vector(rotate_back(goal, rotation_vector_between(pose, goal)), out + 3)
    for axis in range(6):
        # The bound keeps the squares of an absurd target finite.
        out[axis] = clamp(out[axis], -1e100, 1e100) if target.weights[axis] else 0


cdef inline void find_goal_velocity(
    const Target* target, const Pose* goal, double dt, double* out
) noexcept nogil:
    """Estimate how the goal moves. It is smoothed, as targets may come less often than steps."""
    cdef double change[6]
    cdef int axis
    memset(change, 0, sizeof(change))
    if target.was_active:
        find_error(target, &target.last_goal, goal, change)
    # A goal that is faster than any limb has jumped.
    cdef double span = max(dt, 0.01)
    cdef bint moves = length(vector_at(change)) < 3 * span and length(vector_at(change + 3)) < 10 * span
    for axis in range(6):
        out[axis] = target.goal_velocity[axis] if target.was_active and moves else 0
        out[axis] += (change[axis] - out[axis] * dt) / (dt + 0.02) if moves else 0


cdef inline void add_target(
    Objective* objective, Target* target, const Pose* goal, const Mechanism* mechanism,
    const Posture* posture, const Pace* pace, QuadraticProgram program,
) noexcept nogil:
    cdef Pose pose = frame_of(target, posture)
    cdef double velocity[6]
    cdef double values[6]
    cdef double goals[6]
    cdef int n = mechanism.size, axis, i
    find_error(target, &pose, goal, target.error)
    # A target that is very far off pulls no harder than one half a metre away.
    cdef double share = 0.5 / max(length(vector_at(target.error)), 0.5)
    memset(velocity, 0, sizeof(velocity))
    if pace.gain < 1:
        # The error is closed slowly enough to stop at the goal, so a moving goal needs its own velocity.
        find_goal_velocity(target, goal, pace.dt, velocity)
    for axis in range(6):
        target.wanted[axis] = pace.gain * target.error[axis] * (share if axis < 3 else 1)
        target.wanted[axis] += (1 - pace.gain) * velocity[axis] * pace.dt

    cdef Twist* twists = objective.twists
    if target.link < 0:
        find_center_twists(mechanism, posture, twists)
    else:
        find_twists(mechanism, posture, mechanism.anchor, target.link, origin_of(&pose), twists)
    cdef bint is_anisotropic = not target.weights[3] == target.weights[4] == target.weights[5]
    cdef Vector angular, turn = Vector(0, 0, 0)
    memcpy(goals, target.wanted, sizeof(goals))
    if is_anisotropic:
        turn = rotate_back(goal, rotation_vector_between(&pose, goal))
    else:
        # Equal weights give the same cost along any axes, so the rows keep the world's.
        store_vector(rotate(goal, vector_at(target.wanted + 3)), goals + 3)
    for i in range(n):
        angular = twists[i].angular
        if is_anisotropic:
            angular = so3_inverse_jacobian(turn, rotate_back(goal, angular))
        store_vector(twists[i].linear, values)
        store_vector(angular, values + 3)
        store_column(values, objective.rows + i, n)
    for axis in range(0, 6, 3):
        if target.weights[axis] or target.weights[axis + 1] or target.weights[axis + 2]:
            program.add_three_costs(objective.rows + axis * n, goals + axis, target.weights + axis)
    for axis in range(6):
        if target.weights[axis]:
            objective.least_weight = min(objective.least_weight, square(target.weights[axis]))
    damp_against_miss(objective, target, n)


cdef inline void damp_against_miss(Objective* objective, const Target* target, int size) noexcept nogil:
    cdef const double* weights
    cdef double* levers = objective.rows
    cdef double* turns = objective.rows + size
    cdef double pulls[2]
    cdef double wanted, mean_lever = 0
    cdef int part, i, count = 0
    for part in range(2):
        weights = target.weights + 3 * part
        wanted = length(vector_at(target.wanted + 3 * part))
        # A long way is not linear, whatever the last step achieved.
        pulls[part] = target.misses[part] if target.was_active else wanted
        pulls[part] = max(pulls[part], wanted - (0.05 if part else 0.01))
        pulls[part] *= square(max(weights[0], weights[1], weights[2]))
    if pulls[0] == pulls[1] == 0:
        return
    for i in range(size):
        levers[i], turns[i] = length(objective.twists[i].linear), length(objective.twists[i].angular)
        mean_lever += levers[i]
        count += levers[i] + turns[i] > 0
    mean_lever /= max(count, 1)
    for i in range(size):
        if levers[i] + turns[i] > 0:
            objective.damping[i] += pulls[0] * (levers[i] + mean_lever) + pulls[1] * turns[i]


cdef inline int add_task(
    Objective* objective, tuple task, const Mechanism* mechanism, const Posture* posture, const Pace* pace,
    QuadraticProgram program,
) except -1:
    """Add a user's task, which is its errors, its Jacobian and its weights."""
    cdef const double* errors = doubles_of(task[0])
    cdef const double* weights = doubles_of(task[2])
    cdef double weight, wanted
    cdef int index, i
    for index in range(len(task[0])):
        weight, wanted = square(weights[index]), -pace.gain * errors[index]
        if weight:
            reduce_row(mechanism, posture, doubles_of(task[1]), index, objective.twists, objective.rows)
            program.add_cost(objective.rows, wanted, weight)
            objective.least_weight = min(objective.least_weight, weight)
            for i in range(mechanism.size):
                objective.damping[i] += weight * fabs(wanted * objective.rows[i])
    return 0


cdef inline void add_rest_pose(
    const Objective* objective, const Mechanism* mechanism, const Posture* posture, const Pace* pace,
    QuadraticProgram program,
) noexcept nogil:
    """Add the damping, and a step toward the rest pose that the targets all but ignore."""
    cdef double weight = 1e-4 * max(objective.least_weight, 1e-6), farthest = 1e-9, most = 0
    cdef double* ways = objective.rows
    cdef const Variable* variable
    cdef double damping, middle
    cdef int i
    for i in range(mechanism.size):
        ways[i] = mechanism.variables[i].rest - value_of(mechanism, posture, i)
        farthest, most = max(farthest, fabs(ways[i])), max(most, objective.damping[i])
    # It closes its gap in a quarter of a second, by no more than 2 rad/s or 0.05 rad a step.
    cdef double share = min(4 * pace.dt, 0.5 * pace.gain, min(2 * pace.dt, 0.05) / farthest)
    # Where the targets leave the motion free, it changes smoothly.
    cdef double inertia = 0.04 / (0.04 + pace.dt)
    for i in range(mechanism.size):
        # A missed target pulls on the other joints too, through the bases and the balance.
        damping = max(objective.damping[i], objective.shares[i] * most) * (1 + objective.caution[i])
        program.hessian[i * mechanism.size + i] += weight + damping
        program.linear[i] += weight * (share * ways[i] + inertia * (pace.coasting[i] - share * ways[i]))
        # A straight limb has no slope toward a target on its own line. This nudge grows only there.
        variable = &mechanism.variables[i]
        middle = (variable.lower + variable.upper) / 2 - value_of(mechanism, posture, i)
        program.linear[i] += 1e-8 * damping * ((middle if fabs(middle) < 4 else 0) + 0.01 * (i + 1))


cdef inline void note_reversals(
    Objective* objective, const double* step, const Pace* pace, int size
) noexcept nogil:
    cdef double* caution = objective.caution
    cdef int i
    for i in range(size):
        if step[i] * pace.coasting[i] < -square(0.002 * pace.dt):
            caution[i] = min(2 * caution[i] + 1, 100.0)
        else:
            caution[i] = 0.9 * caution[i] if caution[i] > 1e-3 else 0


cdef inline void review(
    Target* target, const Pose* goal, const Posture* reached, const Pace* pace, double* sizes
) noexcept nogil:
    """Note what a step achieved for a target, and write the sizes of its two remaining errors."""
    cdef Pose pose = frame_of(target, reached)
    cdef double error[6]
    cdef double missed[6]
    cdef double velocity[6]
    cdef double shortfall, fading
    cdef int axis, part
    find_error(target, &pose, goal, error)
    if pace.gain < 1:
        find_goal_velocity(target, goal, pace.dt, velocity)
        memcpy(target.goal_velocity, velocity, sizeof(velocity))
    for axis in range(6):
        missed[axis] = target.wanted[axis] - (target.error[axis] - error[axis])
    for part in range(2):
        sizes[part] = length(vector_at(error + 3 * part))
        shortfall = length(vector_at(missed + 3 * part)) - 0.1 * length(vector_at(target.wanted + 3 * part))
        target.shortfalls[part] = max(shortfall, 0.0)
        # Damping that went on and off would change how the joints share the motion, step by step.
        fading = target.misses[part] * 0.03 / (0.03 + pace.dt) if target.was_active else 0
        target.misses[part] = max(shortfall, fading if fading > 1e-12 else 0)
    target.last_goal = goal[0]


cdef inline double square(double value) noexcept nogil:
    return value * value
