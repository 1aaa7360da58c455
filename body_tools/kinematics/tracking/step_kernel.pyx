"""One tracking step: a QP on the linearised robot, whose answer is then tried on the real geometry.

What the trial shows to be wrong goes back into the QP, which resumes. If that does not settle, the step is
sought again within a smaller radius. If no step passes, the robot stays where it is.
"""

cimport cython
from libc.math cimport INFINITY, fabs
from libc.string cimport memcpy, memset

from body_tools._native.arguments cimport load_pose, load_vector, matrix_of
from body_tools._native.arrays cimport allocate, doubles_of, new_doubles
from body_tools._native.joint cimport Twist
from body_tools._native.pose cimport Pose, column_of, origin_of, set_column
from body_tools._native.quaternion cimport get_quaternion, set_rotation
from body_tools._native.rotation cimport rotate_about
from body_tools._native.vector cimport Vector, clamp, dot, length, plus, store_vector, unit, vector_at
from body_tools.kinematics.loop cimport Loop, load_loop
from body_tools.kinematics.tracking.closures cimport (
    Base, Closures, aim_gaps, correct_gaps, differentiate_gaps, find_gaps,
)
from body_tools.kinematics.tracking.guard cimport (
    CLEAR, MOST_WITNESSES, PASSED_THROUGH, ContactGuard, Gap, Verdict, Witness,
)
from body_tools.kinematics.tracking.margins cimport (
    BRAKE, HOLD, RECOVER, Level, Margin, add_cut, add_margin, bound_margin, next_row,
)
from body_tools.kinematics.tracking.mechanism cimport (
    Mechanism, Posture, carrier_of, find_center_twists, find_twists, place,
)
from body_tools.kinematics.tracking.objective cimport Objective, Target, add_rest_pose, add_target, note_reversals, review
from body_tools.kinematics.tracking.pace cimport (
    BALANCE, COLLISION, KIND_COUNT, OWN_LIMIT, POSITION_LIMIT, REACH, Interval, Kind, Pace, Variable,
    allowed_step, set_pace,
)
from body_tools.kinematics.tracking.qp cimport SOLVED, QuadraticProgram, inner
from body_tools.kinematics.tracking.request cimport Request
from body_tools.model.tree_kernel cimport KinematicTree

from body_tools.kinematics.reasons import IKError
from body_tools.kinematics.tracking.steps import KINDS, Limiter, TrackerStep

# In radians or metres: how far from the braking step a linear model is trusted.
cdef double WIDEST_RADIUS = 0.2
# In m/s: how fast a pair that is too near parts, and how fast the centre of mass returns over the feet.
cdef double PARTING_SPEED = 0.1
cdef double SHIFTING_SPEED = 0.2
# A step aims this far inside a margin that it must not cross, in metres or in a user's units.
cdef double BUFFER = 2e-4

cdef enum:
    MOST_ATTEMPTS = 8
    MOST_CORRECTIONS = 16
    MOST_SEARCHES = 8
    ROOM_FOR_CUTS = 64

cdef enum Outcome:
    ACCEPTED
    AMENDED  # the QP has been told what was wrong
    REJECTED


# One side of the support polygon, seen from above. Its room is `inward` . centre of mass - `offset`.
ctypedef struct Edge:
    Vector inward
    double offset


@cython.final
cdef class StepKernel:
    cdef Mechanism mechanism
    cdef Objective objective
    cdef Closures closures
    cdef Pace pace
    cdef Posture now, trial, ahead, last_ahead
    cdef QuadraticProgram program
    cdef const Variable* variables
    cdef Interval* intervals
    cdef Margin* margins
    cdef const Edge* edges
    cdef int edge_count
    cdef int linearised_count  # of the rows before any cut
    cdef int searches  # for contacts, in this step
    cdef double balance_margin
    cdef double radius
    cdef double* velocity
    cdef double* task_cost  # the QP's Hessian and linear term, before any margin adds to them
    cdef Twist* twists
    cdef ContactGuard guard
    cdef ContactGuard scout  # watches the posture ahead, where there are acceleration limits
    cdef object plan, limit_values
    cdef dict limiters
    cdef list owners

    def __cinit__(self, plan, q, T_world_root, velocity):
        cdef KinematicTree tree = plan.tree
        cdef int n = len(plan.variables), i
        self.plan, self.owners, self.limiters, self.radius = plan, [], {}, WIDEST_RADIUS
        self.variables, self.edges = <Variable*>doubles_of(plan.variables), <Edge*>doubles_of(plan.edges)
        self.edge_count, self.balance_margin = len(plan.edges), plan.balance_margin
        self.load_mechanism(tree, plan)
        self.load_closures(plan)
        self.load_objective(plan)
        self.program = QuadraticProgram(
            n, self.closures.row_count + n + self.edge_count + MOST_WITNESSES + plan.limit_rows + ROOM_FOR_CUTS
        )
        # Rows that repeat others are left to the trial, which sees their true gaps.
        self.program.equality_count, self.program.equality_tolerance = self.closures.row_count, INFINITY
        self.margins = <Margin*>self.take(self.program.capacity, sizeof(Margin))
        self.intervals = <Interval*>self.take(n, sizeof(Interval))
        self.velocity, self.task_cost = self.doubles(n), self.doubles(n * n + n)
        self.pace.coasting, self.pace.braking = self.doubles(n), self.doubles(n)
        self.now, self.trial = self.new_posture(q, T_world_root), self.new_posture(q, T_world_root)
        self.ahead, self.last_ahead = self.new_posture(q, T_world_root), self.new_posture(q, T_world_root)
        for i in range(self.mechanism.movable_count):
            self.velocity[i] = velocity[self.mechanism.slots[i]]

    cdef Posture new_posture(self, q, T_world_root) except *:
        cdef Posture posture
        posture.q = self.doubles(self.mechanism.joint_count)
        posture.links = <Pose*>self.take(self.mechanism.link_count, sizeof(Pose))
        memcpy(posture.q, doubles_of(q), self.mechanism.joint_count * sizeof(double))
        load_pose(T_world_root, posture.links)
        place(&self.mechanism, &posture)
        return posture

    cdef void* take(self, int count, size_t size) except NULL:
        return allocate(self.owners, count + 1, size)

    cdef double* doubles(self, int count) except NULL:
        return <double*>self.take(count, sizeof(double))

    cdef int load_mechanism(self, KinematicTree tree, plan) except -1:
        cdef Mechanism* mechanism = &self.mechanism
        cdef int i
        mechanism.joints, mechanism.masses, mechanism.anchor = tree.joints, tree.masses, plan.anchor
        mechanism.link_count, mechanism.joint_count = tree.link_count, tree.joint_count
        mechanism.size, mechanism.movable_count = len(plan.variables), len(plan.slots)
        mechanism.slots = <int*>self.take(mechanism.size, sizeof(int))
        mechanism.columns = <int*>self.take(tree.link_count, sizeof(int))
        mechanism.is_held = <char*>self.take(tree.link_count, 1)
        mechanism.moments = <Vector*>self.take(tree.link_count, sizeof(Vector))
        self.twists = <Twist*>self.take(mechanism.size, sizeof(Twist))
        load_pose(plan.T_world_anchor, &mechanism.T_world_anchor)
        for i in range(mechanism.movable_count):
            mechanism.slots[i] = plan.slots[i]
        for i in range(tree.link_count):
            mechanism.columns[i], mechanism.is_held[i] = plan.columns[i], i in plan.held_links
        return 0

    cdef int load_closures(self, plan) except -1:
        cdef Closures* closures = &self.closures
        cdef int i
        closures.base_count, closures.loop_count = len(plan.other_bases), len(plan.loops)
        closures.row_count = 6 * (closures.base_count + closures.loop_count)
        closures.bases = <Base*>self.take(closures.base_count, sizeof(Base))
        closures.loops = <Loop*>self.take(closures.loop_count, sizeof(Loop))
        closures.gaps, closures.aims = self.doubles(closures.row_count), self.doubles(closures.row_count)
        closures.reached = self.doubles(closures.row_count)
        for i in range(closures.base_count):
            closures.bases[i].link, T_world_link, pivot = plan.other_bases[i]
            closures.bases[i].may_turn = pivot is not None
            closures.bases[i].point = Vector(0, 0, 0) if pivot is None else load_vector(pivot)
            load_pose(T_world_link, &closures.bases[i].T_world_link)
        for i in range(closures.loop_count):
            load_loop(&closures.loops[i], plan.loops[i])
        return 0

    cdef int load_objective(self, plan) except -1:
        cdef Objective* objective = &self.objective
        cdef Target* target
        cdef int i
        objective.target_count, objective.twists = len(plan.targets), self.twists
        objective.caution, objective.shares = self.doubles(self.mechanism.size), self.doubles(self.mechanism.size)
        for i in range(self.mechanism.size):
            objective.shares[i] = 0.3 if i in plan.closing_columns else 0.02
        objective.targets = <Target*>self.take(objective.target_count, sizeof(Target))
        objective.damping, objective.rows = self.doubles(self.mechanism.size), self.doubles(6 * self.mechanism.size)
        for i in range(objective.target_count):
            target = &objective.targets[i]
            target.link, T_link_frame, weights = plan.targets[i]
            memcpy(target.weights, doubles_of(weights), sizeof(target.weights))
            load_pose(T_link_frame, &target.T_link_frame)
            target.is_held = target.link in plan.held_links or target.link in plan.pivots
        return 0

    def watch(self, ContactGuard guard, ContactGuard scout):
        if guard is not None:
            if not guard.search(&self.now, &self.now, 0):
                raise IKError(f"the pose puts a link more than {guard.workspace.farthest:g} m from the origin")
            guard.adopt(&self.now)
        self.guard, self.scout, self.limiters = guard, scout, {}

    def state(self):
        return self.joint_values(&self.now), matrix_of(self.now.links), self.joint_velocities()

    def support_margin(self):
        return self.least_room(&self.now) + self.balance_margin

    def step(self, Request request not None, bint is_braking, list tasks, limits):
        cdef QuadraticProgram program = self.program
        cdef Level level = HOLD if is_braking else RECOVER
        cdef double radius = self.radius
        cdef int attempt, n = program.size
        set_pace(&self.pace, self.variables, self.velocity, n, request.dt)
        self.set_cost(request, is_braking, tasks)
        self.linearise(limits)
        self.searches = 0
        if is_braking and inner(self.pace.braking, self.pace.braking, n) == 0:
            return self.stay(request, False)
        for attempt in range(MOST_ATTEMPTS):
            self.set_bounds(level, radius, not is_braking)
            if program.solve() != SOLVED:
                if level == BRAKE:
                    break
                level = <Level>(level + 1)
            elif self.refine(limits):
                self.radius = min(2 * radius, WIDEST_RADIUS)
                return self.advance(request)
            else:
                radius = 0.25 * min(radius, self.distance_from_braking())
                level = BRAKE if attempt >= 4 else HOLD if attempt >= 1 and level == RECOVER else level
        self.radius = max(radius, 1e-4)
        return self.stay(request, True)

    cdef int set_cost(self, Request request, bint is_braking, list tasks) except -1:
        cdef QuadraticProgram program = self.program
        cdef Objective* objective = &self.objective
        cdef Target* target = &objective.targets[objective.target_count - 1]
        cdef int i, n = program.size
        program.clear_cost()
        memset(objective.damping, 0, n * sizeof(double))
        objective.least_weight, target.weights[2] = 1, target.weights[0] if request.has_height else 0
        for i in range(objective.target_count):
            target = &objective.targets[i]
            target.is_active = request.is_active[i] and not target.is_held
            if target.is_active:
                add_target(objective, target, &request.goals[i], &self.mechanism, &self.now, &self.pace, program)
        for errors, jacobian, weights in tasks:
            self.add_task(len(errors), doubles_of(errors), doubles_of(jacobian), doubles_of(weights))
        if is_braking:
            for i in range(n):
                program.hessian[i * n + i], program.linear[i] = 1, self.pace.braking[i]
        else:
            add_rest_pose(objective, self.variables, &self.mechanism, &self.now, &self.pace, program)
        memcpy(self.task_cost, program.hessian, n * n * sizeof(double))
        memcpy(self.task_cost + n * n, program.linear, n * sizeof(double))
        return 0

    cdef void add_task(self, int count, const double* errors, const double* jacobian, const double* weights) noexcept:
        cdef double* row = self.objective.rows
        cdef double weight, wanted
        cdef int index, i
        for index in range(count):
            weight, wanted = weights[index] * weights[index], -self.pace.gain * errors[index]
            if weight:
                self.reduce(jacobian, index, &self.now, row)
                self.program.add_cost(row, wanted, weight)
                self.objective.least_weight = min(self.objective.least_weight, weight)
                for i in range(self.program.size):
                    self.objective.damping[i] += weight * fabs(wanted * row[i])

    cdef void reduce(self, const double* jacobian, int index, const Posture* posture, double* row) noexcept:
        """Turn a row of a user's Jacobian, which has the root's six columns first, into one on the variables."""
        cdef const Mechanism* mechanism = &self.mechanism
        cdef int i
        jacobian += index * (6 + mechanism.joint_count)
        find_twists(mechanism, posture, mechanism.anchor, 0, origin_of(posture.links), self.twists)
        for i in range(mechanism.size):
            row[i] = dot(vector_at(jacobian), self.twists[i].linear)
            row[i] += dot(vector_at(jacobian + 3), self.twists[i].angular)
            row[i] += jacobian[6 + mechanism.slots[i]] if i < mechanism.movable_count else 0

    cdef int linearise(self, limits) except -1:
        """Write the rows of the QP at the present posture."""
        cdef QuadraticProgram program = self.program
        cdef const Witness* witness
        cdef double room, value
        cdef int i
        find_gaps(&self.closures, &self.now, self.closures.gaps)
        differentiate_gaps(&self.closures, &self.mechanism, &self.now, self.twists, program.rows)
        program.row_count = program.equality_count
        for i in range(self.mechanism.movable_count):
            value = self.now.q[self.mechanism.slots[i]]
            room = min(value - self.variables[i].lower, self.variables[i].upper - value)
            if room < 0:
                memset(next_row(program), 0, program.size * sizeof(double))
                next_row(program)[i] = 1 if value < self.variables[i].lower else -1
                # It aims a little inside, so that it arrives.
                room -= min(1e-3, (self.variables[i].upper - self.variables[i].lower) / 2)
                add_margin(program, self.margins, POSITION_LIMIT, i, room, 0.5)
        if self.edge_count:
            find_center_twists(&self.mechanism, &self.now, self.twists)
        for i in range(self.edge_count):
            self.project_twists(self.edges[i].inward)
            room = room_within(&self.edges[i], &self.now) - BUFFER
            add_margin(program, self.margins, BALANCE, 0, room, SHIFTING_SPEED)
        if limits is not None:
            self.limit_values, jacobian = limits.evaluate(self.joint_values(&self.now), matrix_of(self.now.links))
            for i in range(len(self.limit_values)):
                self.reduce(doubles_of(jacobian), i, &self.now, next_row(program))
                add_margin(program, self.margins, OWN_LIMIT, i, self.limit_values[i] - BUFFER, INFINITY)
        for i in range(self.guard.witness_count if self.guard is not None else 0):
            witness = &self.guard.witnesses[i]
            # An earlier witness that claims to be nearer than the pair is has slid off its feature.
            room = max(self.differentiate_witness(witness, &self.now), self.guard.distances[witness.pair])
            room -= self.guard.clearances[witness.pair]
            add_margin(program, self.margins, COLLISION, witness.pair, room, PARTING_SPEED)
        if self.scout is not None and self.pace.stop_time > self.pace.dt:
            self.look_ahead()
        self.linearised_count = program.row_count
        return 0

    cdef void look_ahead(self) noexcept:
        """Keep the clearance also a little beyond where a stop from here would end.

        A corner that is not yet a pair's nearest gives no warning, and there would be no time to brake for it.
        """
        cdef const Witness* witness
        cdef double steps = 0.6 * self.pace.stop_time / self.pace.dt, room
        cdef double* way = self.objective.rows
        cdef int i, n = self.mechanism.size
        for i in range(n):
            way[i] = steps * self.pace.coasting[i]
        self.ahead, self.last_ahead = self.last_ahead, self.ahead
        self.move(way, &self.ahead)
        with nogil:
            self.scout.search(&self.last_ahead, &self.ahead, 2)
        self.scout.adopt(&self.ahead)
        for i in range(self.scout.witness_count):
            witness = &self.scout.witnesses[i]
            room = max(self.differentiate_witness(witness, &self.ahead), self.scout.distances[witness.pair])
            room -= min(self.guard.clearances[witness.pair], self.guard.distances[witness.pair])
            # A step moves the posture ahead by 1 + `steps` times itself, less the present way there.
            room = (0.5 * room - inner(next_row(self.program), way, n)) / (1 + steps)
            add_margin(self.program, self.margins, COLLISION, witness.pair, max(room, 0.0) / self.pace.approach, 0)

    cdef inline void project_twists(self, Vector direction) noexcept:
        cdef double* row = next_row(self.program)
        cdef int i
        for i in range(self.program.size):
            row[i] = dot(self.twists[i].linear, direction)

    cdef double differentiate_witness(self, const Witness* witness, const Posture* posture) noexcept:
        """Write the gradient of its distance to the next row, and return that distance."""
        cdef const Mechanism* mechanism = &self.mechanism
        cdef Gap gap = self.guard.gap_of(witness, posture)
        cdef int first = carrier_of(mechanism, witness.links[0]), second = carrier_of(mechanism, witness.links[1])
        find_twists(mechanism, posture, first, second, gap.point, self.twists)
        self.project_twists(gap.normal)
        return gap.distance

    cdef void set_bounds(self, Level level, double radius, bint may_recover) noexcept:
        cdef QuadraticProgram program = self.program
        cdef double value, closing_speed = 0.2 if level == RECOVER else 0
        cdef int i, n = program.size
        memcpy(program.hessian, self.task_cost, n * n * sizeof(double))
        memcpy(program.linear, self.task_cost + n * n, n * sizeof(double))
        for i in range(n):
            value = self.now.q[self.mechanism.slots[i]] if i < self.mechanism.movable_count else 0
            self.intervals[i] = allowed_step(&self.pace, &self.variables[i], i, value, radius, level == BRAKE)
            program.lower[i], program.upper[i] = self.intervals[i].low, self.intervals[i].high
            closing_speed = min(closing_speed, 0.1 * self.variables[i].acceleration * self.pace.dt)
        aim_gaps(&self.closures, closing_speed * self.pace.dt, program.bounds)
        program.row_count = self.linearised_count
        for i in range(program.equality_count, program.row_count):
            bound_margin(program, i, &self.margins[i], self.variables, &self.pace, level, may_recover)

    cdef bint refine(self, limits) except -1:
        """Try the QP's answer, and correct it until it passes. Returns whether it did."""
        cdef Outcome outcome
        cdef double* x = self.program.x
        cdef int i, _
        for _ in range(MOST_CORRECTIONS):
            for i in range(self.program.size):
                x[i] = clamp(x[i], self.program.lower[i], self.program.upper[i])
            self.move(x, &self.trial)
            outcome = AMENDED if correct_gaps(&self.closures, &self.trial, self.program.bounds) else ACCEPTED
            if outcome == ACCEPTED:
                outcome = self.try_balance()
            if outcome == ACCEPTED and limits is not None:
                outcome = self.try_limits(limits)
            if outcome == ACCEPTED and self.guard is not None:
                outcome = self.try_contacts()
            if outcome != AMENDED or self.program.resume() != SOLVED:
                return outcome == ACCEPTED
        return False

    cdef void move(self, const double* step, Posture* reached) noexcept:
        """Place a posture one step from the present one. No joint goes past a limit, even by rounding."""
        cdef const Mechanism* mechanism = &self.mechanism
        cdef const Variable* variable
        cdef double value
        cdef int i
        for i in range(mechanism.movable_count):
            value, variable = self.now.q[mechanism.slots[i]], &self.variables[i]
            reached.q[mechanism.slots[i]] = clamp(
                value + step[i], min(variable.lower, value), max(variable.upper, value)
            )
        if mechanism.anchor < 0:
            move_root(self.now.links, step + mechanism.movable_count, reached.links)
        place(mechanism, reached)

    cdef Outcome try_balance(self) noexcept:
        cdef double before, after
        cdef int i
        for i in range(self.edge_count):
            before, after = room_within(&self.edges[i], &self.now), room_within(&self.edges[i], &self.trial)
            if not after >= min(before - 1e-12, 0.0):
                find_center_twists(&self.mechanism, &self.trial, self.twists)
                self.project_twists(self.edges[i].inward)
                add_cut(self.program, self.margins, BALANCE, 0, after - min(before + 1e-6, BUFFER))
                return AMENDED
        return ACCEPTED

    cdef Outcome try_limits(self, limits) except *:
        cdef Outcome outcome = ACCEPTED
        cdef double before, after
        cdef int i
        values, jacobian = limits.evaluate(
            self.joint_values(&self.trial), matrix_of(self.trial.links), len(self.limit_values)
        )
        for i in range(len(values)):
            before, after = self.limit_values[i], values[i]
            if not after >= min(before - 1e-12, 0.0):
                self.reduce(doubles_of(jacobian), i, &self.trial, next_row(self.program))
                add_cut(self.program, self.margins, OWN_LIMIT, i, after - min(before + 1e-6, BUFFER))
                outcome = AMENDED
        return outcome

    cdef Outcome try_contacts(self) noexcept:
        cdef ContactGuard guard = self.guard
        cdef Outcome outcome = ACCEPTED
        cdef Verdict verdict
        cdef Witness witness
        cdef double aim
        cdef bint in_range
        cdef int i
        if self.searches == MOST_SEARCHES:
            return REJECTED
        self.searches += 1
        cdef double horizon = max(2.0, 0.7 * self.pace.stop_time / self.pace.dt)
        with nogil:
            in_range = guard.search(&self.now, &self.trial, horizon)
        for i in range(guard.found_count):
            verdict = guard.judge(i, &self.now, &self.trial, &aim)
            if verdict == CLEAR:
                continue
            witness = guard.witness_of(i, &self.trial)
            if carrier_of(&self.mechanism, witness.links[0]) == carrier_of(&self.mechanism, witness.links[1]):
                continue
            if verdict == PASSED_THROUGH:
                return REJECTED
            aim = self.differentiate_witness(&witness, &self.trial) - aim
            add_cut(self.program, self.margins, COLLISION, witness.pair, aim)
            guard.remember(&witness)
            outcome = AMENDED
        return outcome if in_range else REJECTED

    cdef double distance_from_braking(self) noexcept:
        cdef double farthest = 0
        cdef int i
        for i in range(self.mechanism.size):
            farthest = max(farthest, fabs(self.program.x[i] - self.pace.braking[i]))
        return farthest

    cdef object advance(self, Request request):
        cdef const double* x = self.program.x
        cdef int i
        note_reversals(&self.objective, x, &self.pace, self.mechanism.size)
        for i in range(self.mechanism.size):
            self.velocity[i] = clamp(x[i] / request.dt, self.variables[i].slowest, self.variables[i].fastest)
        self.now, self.trial = self.trial, self.now
        if self.guard is not None:
            self.guard.adopt(&self.now)
        return self.report(request, True)

    cdef object stay(self, Request request, bint is_blocked):
        memset(self.velocity, 0, self.mechanism.size * sizeof(double))
        if is_blocked and self.guard is not None:
            # The trials may have come upon nearer triangles than were known for this posture.
            self.guard.search(&self.now, &self.now, 0)
            self.guard.adopt(&self.now)
        return self.report(request, is_blocked)

    cdef object report(self, Request request, bint has_solved):
        cdef Py_ssize_t three = 3, count = self.objective.target_count - 1
        cdef Target* target
        cdef double sizes[2]
        cdef double largest[2]
        cdef list limited_by = self.active_limiters() if has_solved else []
        cdef bint is_free = not limited_by
        cdef int i
        distances, angles, center = new_doubles(1, &count), new_doubles(1, &count), new_doubles(1, &three)
        largest[0] = largest[1] = 0
        for i in range(count + 1):
            target = &self.objective.targets[i]
            sizes[0] = sizes[1] = 0
            if request.is_active[i]:
                review(target, &request.goals[i], &self.now, request.dt, sizes)
            target.was_active = target.is_active
            if is_free and target.is_active and (target.shortfalls[0] > 1e-3 or target.shortfalls[1] > 1e-2):
                limited_by.append(self.limiter(REACH, i))
            if i < count:
                doubles_of(distances)[i], doubles_of(angles)[i] = sizes[0], sizes[1]
                largest[0], largest[1] = max(largest[0], sizes[0]), max(largest[1], sizes[1])
        store_vector(self.now.center_of_mass, doubles_of(center))
        return TrackerStep(
            self.joint_values(&self.now), self.joint_velocities(), matrix_of(self.now.links), largest[0],
            largest[1], distances, angles, center, self.least_room(&self.now) + self.balance_margin,
            tuple(limited_by),
        )

    cdef list active_limiters(self):
        cdef QuadraticProgram program = self.program
        cdef const Margin* margin
        cdef list found = []
        cdef int i
        for i in range(program.equality_count, program.row_count):
            if program.is_active[2 * program.size + i]:
                margin = &self.margins[i]
                limiter = self.limiter(margin.kind, margin.index)
                if limiter not in found:
                    found.append(limiter)
        cdef int row_count = len(found)
        for i in range(2 * program.size):
            if program.is_active[i]:
                limiter = self.limiter(self.intervals[i // 2].kinds[i % 2], i // 2)
                if not row_count or limiter not in found:
                    found.append(limiter)
        return found

    cdef object limiter(self, Kind kind, int index):
        if kind == OWN_LIMIT:
            return self.plan.limits.limiter(index)
        key = index * <long long>KIND_COUNT + kind
        if key not in self.limiters:
            if kind == COLLISION:
                names = self.guard.finder.table.pair_names(index)
            elif kind == BALANCE:
                names = ()
            else:
                names = ((self.plan.target_names if kind == REACH else self.plan.variable_names)[index],)
            self.limiters[key] = Limiter(KINDS[kind], names)
        return self.limiters[key]

    cdef double least_room(self, const Posture* posture) noexcept:
        cdef double least = INFINITY
        cdef int i
        for i in range(self.edge_count):
            least = min(least, room_within(&self.edges[i], posture))
        return least

    cdef object joint_values(self, const Posture* posture):
        cdef Py_ssize_t size = self.mechanism.joint_count
        cdef int slot, leader
        cdef double multiplier, offset
        q = new_doubles(1, &size)
        cdef double* values = doubles_of(q)
        memcpy(values, posture.q, size * sizeof(double))
        for slot, leader, multiplier, offset in self.plan.mimics:
            values[slot] = multiplier * values[leader] + offset
        return q

    cdef object joint_velocities(self):
        cdef Py_ssize_t size = self.mechanism.joint_count
        cdef int slot, leader
        cdef double multiplier
        velocity = new_doubles(1, &size)
        cdef double* values = doubles_of(velocity)
        memset(values, 0, size * sizeof(double))
        for slot in range(self.mechanism.movable_count):
            values[self.mechanism.slots[slot]] = self.velocity[slot]
        for slot, leader, multiplier, _ in self.plan.mimics:
            values[slot] = multiplier * values[leader]
        return velocity


cdef inline double room_within(const Edge* edge, const Posture* posture) noexcept nogil:
    return dot(edge.inward, posture.center_of_mass) - edge.offset


cdef void move_root(const Pose* before, const double* twist, Pose* after) noexcept nogil:
    cdef Vector turn = vector_at(twist + 3)
    cdef double xyzw[4]
    cdef int column
    for column in range(3):
        set_column(after, column, rotate_about(unit(turn), length(turn), column_of(before, column)))
    # Going through a unit quaternion keeps rounding from adding up over the steps.
    get_quaternion(after, xyzw)
    set_rotation(after, xyzw)
    set_column(after, 3, plus(origin_of(before), vector_at(twist)))
