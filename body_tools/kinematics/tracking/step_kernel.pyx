"""One tracking step: a QP on the linearised robot, whose answer is then tried on the real geometry.

What the trial shows to be wrong goes back into the QP, which resumes. If that does not settle, the step is
sought again within a smaller radius. If no step passes, the robot stays where it is.
"""

cimport cython
from libc.math cimport fabs
from libc.string cimport memset

from body_tools._native.arguments cimport load_pose, matrix_of
from body_tools._native.arrays cimport allocate, doubles_of, new_doubles
from body_tools._native.pose cimport Pose
from body_tools._native.vector cimport clamp, store_vector
from body_tools.kinematics.tracking.constraints cimport ACCEPTED, AMENDED, Constraints, Outcome
from body_tools.kinematics.tracking.guard cimport ContactGuard
from body_tools.kinematics.tracking.margins cimport BRAKE, HOLD, RECOVER, Level
from body_tools.kinematics.tracking.mechanism cimport (
    Mechanism, Posture, joint_values, load_mechanism, move, new_posture, place,
)
from body_tools.kinematics.tracking.objective cimport (
    Objective, Target, add_rest_pose, add_target, add_task, load_objective, note_reversals, review,
)
from body_tools.kinematics.tracking.pace cimport REACH, Pace, Variable, set_pace
from body_tools.kinematics.tracking.qp cimport SOLVED, QuadraticProgram, inner
from body_tools.kinematics.tracking.request cimport Request
from body_tools.kinematics.tracking.retreat cimport Retreat, cost_at, goes_on, has_stalled

from body_tools.kinematics.tracking.steps import TrackerStep

# In radians or metres: how far from the braking step a linear model is trusted.
cdef double WIDEST_RADIUS = 0.2

cdef enum:
    MOST_ATTEMPTS = 8
    MOST_CORRECTIONS = 16


@cython.final
cdef class StepKernel:
    cdef Mechanism mechanism
    cdef Objective objective
    cdef Pace pace
    cdef Retreat retreat
    cdef Posture now, trial
    cdef Constraints constraints
    cdef QuadraticProgram program
    cdef double radius
    cdef double* velocity
    cdef list mimics, owners

    def __cinit__(self, plan, q, T_world_root, velocity):
        cdef Pose root
        cdef int n = len(plan.variables), i
        self.mimics, self.owners, self.radius = plan.mimics, [plan], WIDEST_RADIUS
        load_mechanism(&self.mechanism, plan, self.owners)
        load_objective(&self.objective, plan, self.owners)
        self.velocity = <double*>allocate(self.owners, 3 * n + 1, sizeof(double))
        self.pace.coasting, self.pace.braking = self.velocity + n, self.velocity + 2 * n
        for i in range(self.mechanism.movable_count):
            self.velocity[i] = velocity[self.mechanism.slots[i]]
        load_pose(T_world_root, &root)
        self.now = new_posture(&self.mechanism, doubles_of(q), &root, self.owners)
        self.trial = new_posture(&self.mechanism, doubles_of(q), &root, self.owners)
        self.retreat.rest = new_posture(&self.mechanism, doubles_of(q), &root, self.owners)
        for i in range(self.mechanism.movable_count):
            self.retreat.rest.q[self.mechanism.slots[i]] = self.mechanism.variables[i].rest
        place(&self.mechanism, &self.retreat.rest)
        self.constraints = Constraints()
        self.constraints.load(plan, &self.mechanism, &self.pace, &self.now)
        self.program = self.constraints.program

    def watch(self, ContactGuard guard, ContactGuard scout):
        self.constraints.watch(guard, scout)

    def state(self):
        q = joint_values(&self.mechanism, &self.now, self.mimics)
        return q, matrix_of(self.now.links), self.joint_velocities()

    def support_margin(self):
        return self.constraints.support_margin()

    def step(self, Request request not None, bint is_braking, list tasks not None):
        cdef QuadraticProgram program = self.program
        cdef Level level = HOLD if is_braking else RECOVER
        cdef double radius = self.radius
        cdef int attempt, n = program.size
        set_pace(&self.pace, self.mechanism.variables, self.velocity, n, request.dt)
        # A task may be the very reason for a miss.
        self.consider_retreat(request, not is_braking and not tasks)
        self.set_cost(request, is_braking, tasks)
        if is_braking and inner(self.pace.braking, self.pace.braking, n) == 0:
            memset(self.velocity, 0, n * sizeof(double))
            return self.report(request, [])
        self.constraints.linearise()
        for attempt in range(MOST_ATTEMPTS):
            if attempt:
                # The margins of the attempt before may have added to the cost.
                self.set_cost(request, is_braking, tasks)
            self.constraints.set_bounds(level, radius, not is_braking)
            if program.solve() != SOLVED:
                if level == BRAKE:
                    break
                level = <Level>(level + 1)
            elif self.refine():
                self.radius = min(2 * radius, WIDEST_RADIUS)
                self.advance()
                return self.report(request, self.constraints.active_limiters())
            else:
                radius = 0.25 * min(radius, self.distance_from_braking())
                level = BRAKE if attempt >= 4 else HOLD if attempt >= 1 and level == RECOVER else level
        self.radius = max(radius, 1e-4)
        memset(self.velocity, 0, n * sizeof(double))
        self.constraints.settle(&self.now)
        return self.report(request, self.constraints.active_limiters())

    cdef int consider_retreat(self, Request request, bint is_allowed) except -1:
        cdef Retreat* retreat = &self.retreat
        cdef double speed = 0, rest_cost, dt
        cdef bint has_miss = False
        cdef int i
        for i in range(self.objective.target_count):
            has_miss |= self.objective.targets[i].is_missed
        if not (has_miss and is_allowed):
            retreat.is_under_way, retreat.was_tried, retreat.cost = False, retreat.was_tried and has_miss, 0
            return 0
        retreat.unseen += request.dt
        if retreat.unseen < 0.04 and not retreat.is_under_way:
            return 0
        dt, retreat.unseen = retreat.unseen, 0
        rest_cost = cost_at(&self.objective, request, &retreat.rest)
        if retreat.is_under_way:
            for i in range(self.mechanism.movable_count):
                speed = max(speed, fabs(self.velocity[i]))
            retreat.is_under_way = goes_on(retreat, rest_cost, speed, dt)
        elif has_stalled(retreat, cost_at(&self.objective, request, &self.now), rest_cost, dt):
            retreat.is_under_way = self.constraints.admits(&retreat.rest)
            retreat.was_tried, retreat.seconds = True, 0
        return 0

    cdef int set_cost(self, Request request, bint is_braking, list tasks) except -1:
        cdef QuadraticProgram program = self.program
        cdef const Mechanism* mechanism = &self.mechanism
        cdef Objective* objective = &self.objective
        cdef Target* target = &objective.targets[objective.target_count - 1]
        cdef int i, n = program.size
        program.clear_cost()
        memset(objective.damping, 0, n * sizeof(double))
        objective.least_weight, target.weights[2] = 1, target.weights[0] if request.has_height else 0
        for i in range(objective.target_count):
            target = &objective.targets[i]
            target.is_active = request.is_active[i] and not target.is_held
            target.is_active &= not (self.retreat.is_under_way and target.is_missed)
            if target.is_active:
                add_target(objective, target, &request.goals[i], mechanism, &self.now, &self.pace, program)
        for task in tasks:
            add_task(objective, task, mechanism, &self.now, &self.pace, program)
        if is_braking:
            for i in range(n):
                program.hessian[i * n + i], program.linear[i] = 1, self.pace.braking[i]
        else:
            add_rest_pose(objective, mechanism, &self.now, &self.pace, program)
        return 0

    cdef bint refine(self) except -1:
        """Try the QP's answer, and correct it until it passes. Returns whether it did."""
        cdef Outcome outcome
        cdef double* x = self.program.x
        cdef int i, _
        for _ in range(MOST_CORRECTIONS):
            for i in range(self.program.size):
                x[i] = clamp(x[i], self.program.lower[i], self.program.upper[i])
            move(&self.mechanism, &self.now, x, &self.trial)
            outcome = self.constraints.judge(&self.trial)
            if outcome != AMENDED or self.program.resume() != SOLVED:
                return outcome == ACCEPTED
        return False

    cdef double distance_from_braking(self) noexcept:
        cdef double farthest = 0
        cdef int i
        for i in range(self.mechanism.size):
            farthest = max(farthest, fabs(self.program.x[i] - self.pace.braking[i]))
        return farthest

    cdef void advance(self) noexcept:
        cdef const Variable* variable
        cdef int i
        note_reversals(&self.objective, self.program.x, &self.pace, self.mechanism.size)
        for i in range(self.mechanism.size):
            variable = &self.mechanism.variables[i]
            self.velocity[i] = clamp(self.program.x[i] / self.pace.dt, variable.slowest, variable.fastest)
        self.now, self.trial = self.trial, self.now
        self.constraints.settle(&self.trial)

    cdef object report(self, Request request, list limited_by):
        cdef Py_ssize_t three = 3, count = self.objective.target_count - 1
        cdef Target* target
        cdef double sizes[2]
        cdef double largest_distance = 0, largest_angle = 0
        cdef bint is_free = not limited_by, falls_short
        cdef int i
        distances, angles, center = new_doubles(1, &count), new_doubles(1, &count), new_doubles(1, &three)
        for i in range(count + 1):
            target = &self.objective.targets[i]
            sizes[0] = sizes[1] = 0
            if request.is_active[i]:
                review(target, &request.goals[i], &self.now, &self.pace, sizes)
            target.was_active = target.is_active
            if self.retreat.is_under_way:
                falls_short = target.is_missed and request.is_active[i]
            else:
                falls_short = target.shortfalls[0] > 1e-3 or target.shortfalls[1] > 1e-2
                falls_short &= target.is_active
                target.is_missed = target.is_active and i < count and (sizes[0] > 1e-3 or sizes[1] > 1e-2)
            if is_free and falls_short:
                limited_by.append(self.constraints.limiter(REACH, i))
            if i < count:
                doubles_of(distances)[i], doubles_of(angles)[i] = sizes[0], sizes[1]
                largest_distance = max(largest_distance, sizes[0])
                largest_angle = max(largest_angle, sizes[1])
        store_vector(self.now.center_of_mass, doubles_of(center))
        return TrackerStep(
            joint_values(&self.mechanism, &self.now, self.mimics), self.joint_velocities(),
            matrix_of(self.now.links), largest_distance, largest_angle, distances, angles, center,
            self.constraints.support_margin(), tuple(limited_by),
        )

    cdef object joint_velocities(self):
        cdef Py_ssize_t size = self.mechanism.joint_count
        cdef int slot, leader
        cdef double multiplier
        velocity = new_doubles(1, &size)
        cdef double* values = doubles_of(velocity)
        memset(values, 0, size * sizeof(double))
        for slot in range(self.mechanism.movable_count):
            values[self.mechanism.slots[slot]] = self.velocity[slot]
        for slot, leader, multiplier, _ in self.mimics:
            values[slot] = multiplier * values[leader]
        return velocity
