"""What no step may break: as rows of the QP, and as checks of the step that the QP proposes."""

cimport cython
from libc.math cimport INFINITY
from libc.string cimport memset

from body_tools._native.arguments cimport matrix_of
from body_tools._native.arrays cimport allocate, doubles_of
from body_tools._native.vector cimport distance, dot
from body_tools.kinematics.tracking.closures cimport (
    aim_gaps, correct_gaps, differentiate_gaps, find_gaps, load_closures, note_curvature,
)
from body_tools.kinematics.tracking.guard cimport CLEAR, MOST_WITNESSES, PASSED_THROUGH, Gap, Verdict
from body_tools.kinematics.tracking.margins cimport (
    BRAKE, RECOVER, add_cut, add_margin, bound_margin, next_row,
)
from body_tools.kinematics.tracking.mechanism cimport (
    carrier_of, find_center_twists, find_twists, joint_values, move, new_posture, reduce_row, value_of,
)
from body_tools.kinematics.tracking.pace cimport (
    BALANCE, COLLISION, KIND_COUNT, OWN_LIMIT, POSITION_LIMIT, REACH, Variable, allowed_step,
)
from body_tools.kinematics.tracking.qp cimport inner

from body_tools.kinematics.reasons import IKError
from body_tools.kinematics.tracking.steps import KINDS, Limiter

# In m/s or rad/s: how fast a pair that is too near parts, the centre of mass returns over the feet, a joint
# returns within its limits, and an open loop closes.
cdef double PARTING_SPEED = 0.1, SHIFTING_SPEED = 0.2, RETURNING_SPEED = 0.5, CLOSING_SPEED = 0.2
# A step aims this far inside the balance's margin or a user's limit, so that curvature does not take it out.
cdef double BUFFER = 2e-4

cdef enum:
    MOST_SEARCHES = 8
    ROOM_FOR_CUTS = 64


@cython.final
cdef class Constraints:
    cdef int load(self, plan, const Mechanism* mechanism, const Pace* pace, const Posture* now) except -1:
        cdef int n = mechanism.size
        self.plan, self.limits, self.owners, self.limiters = plan, plan.limits, [], {}
        self.mechanism, self.pace, self.now = mechanism, pace, now
        self.edges, self.edge_count = <Edge*>doubles_of(plan.edges), len(plan.edges)
        self.balance_margin = plan.balance_margin
        load_closures(&self.closures, plan, self.owners)
        rows = self.closures.row_count + n + self.edge_count + plan.limit_rows + 2 * MOST_WITNESSES
        self.program = QuadraticProgram(n, rows + ROOM_FOR_CUTS, self.closures.row_count)
        # Equalities that repeat others are left to the trial, which sees their true gaps.
        self.program.equality_tolerance = INFINITY
        self.margins = <Margin*>allocate(self.owners, self.program.capacity, sizeof(Margin))
        self.intervals = <Interval*>allocate(self.owners, n + 1, sizeof(Interval))
        self.twists = <Twist*>allocate(self.owners, n + 1, sizeof(Twist))
        self.way_ahead = <double*>allocate(self.owners, n + 1, sizeof(double))
        self.ahead = new_posture(mechanism, now.q, now.links, self.owners)
        self.last_ahead = new_posture(mechanism, now.q, now.links, self.owners)
        return 0

    cdef int watch(self, ContactGuard guard, ContactGuard scout) except -1:
        if guard is not None:
            if not guard.search(self.now, self.now, 0):
                raise IKError(f"the pose puts a link over {guard.workspace.farthest:g} m from the origin")
            guard.adopt(self.now)
        self.guard, self.scout, self.limiters = guard, scout, {}
        return 0

    cdef int linearise(self) except -1:
        """Write the rows of the QP at the present posture."""
        cdef QuadraticProgram program = self.program
        cdef const Variable* variable
        cdef const Witness* witness
        cdef double room, value
        cdef int i
        find_gaps(&self.closures, self.now, self.closures.gaps)
        differentiate_gaps(&self.closures, self.mechanism, self.now, self.twists, program.rows)
        program.row_count, self.searches = program.equality_count, 0
        for i in range(self.mechanism.movable_count):
            value, variable = value_of(self.mechanism, self.now, i), &self.mechanism.variables[i]
            room = min(value - variable.lower, variable.upper - value)
            if room < 0:
                memset(next_row(program), 0, program.size * sizeof(double))
                next_row(program)[i] = 1 if value < variable.lower else -1
                # It aims a little inside, so that it arrives.
                room -= min(5e-3, (variable.upper - variable.lower) / 2)
                add_margin(program, self.margins, POSITION_LIMIT, i, room, RETURNING_SPEED)
        self.linearise_balance()
        if self.limits is not None:
            self.limit_values, jacobian = self.evaluate_limits(self.now, None)
            for i in range(len(self.limit_values)):
                reduce_row(self.mechanism, self.now, doubles_of(jacobian), i, self.twists, next_row(program))
                add_margin(program, self.margins, OWN_LIMIT, i, self.limit_values[i] - BUFFER, INFINITY)
        for i in range(self.guard.witness_count if self.guard is not None else 0):
            witness = &self.guard.witnesses[i]
            # An earlier witness that claims to be nearer than the pair is has slid off its feature.
            room = max(self.differentiate_witness(witness, self.now), self.guard.distances[witness.pair])
            room -= self.guard.clearances[witness.pair]
            add_margin(program, self.margins, COLLISION, witness.pair, room, PARTING_SPEED)
        if self.scout is not None and self.pace.stop_time > self.pace.dt:
            self.look_ahead()
        self.linearised_count = program.row_count
        return 0

    cdef void linearise_balance(self) noexcept:
        """Add the edges that a step might come near. The trial catches one that is wrongly left out."""
        cdef double room, reach = (3 * self.center_travel + 0.001) / self.pace.approach
        cdef bint has_twists = False
        cdef int i
        for i in range(self.edge_count):
            room = room_within(&self.edges[i], self.now) - BUFFER
            if room < reach:
                if not has_twists:
                    find_center_twists(self.mechanism, self.now, self.twists)
                has_twists = True
                self.project_twists(self.edges[i].inward)
                add_margin(self.program, self.margins, BALANCE, 0, room, SHIFTING_SPEED)

    cdef void look_ahead(self) noexcept:
        """Keep the clearance also a little beyond where a stop from here would end.

        A corner that is not yet its pair's nearest gives no warning, and would leave no time to brake.
        """
        cdef const Witness* witness
        cdef double steps = 0.6 * self.pace.stop_time / self.pace.dt, room
        cdef int i, n = self.mechanism.size
        for i in range(n):
            self.way_ahead[i] = steps * self.pace.coasting[i]
        self.ahead, self.last_ahead = self.last_ahead, self.ahead
        move(self.mechanism, self.now, self.way_ahead, &self.ahead)
        with nogil:
            self.scout.search(&self.last_ahead, &self.ahead, 2)
        self.scout.adopt(&self.ahead)
        for i in range(self.scout.witness_count):
            witness = &self.scout.witnesses[i]
            room = max(self.differentiate_witness(witness, &self.ahead), self.scout.distances[witness.pair])
            room -= min(self.guard.clearances[witness.pair], self.guard.distances[witness.pair])
            # A step moves the posture ahead by 1 + `steps` times itself, less the present way there.
            room = max(0.5 * room - inner(next_row(self.program), self.way_ahead, n), 0.0) / (1 + steps)
            add_margin(self.program, self.margins, COLLISION, witness.pair, room / self.pace.approach, 0)

    cdef void project_twists(self, Vector direction) noexcept:
        cdef double* row = next_row(self.program)
        cdef int i
        for i in range(self.program.size):
            row[i] = dot(self.twists[i].linear, direction)

    cdef double differentiate_witness(self, const Witness* witness, const Posture* posture) noexcept:
        """Write the gradient of its distance to the next row, and return that distance."""
        cdef Gap gap = self.guard.gap_of(witness, posture)
        cdef int first = carrier_of(self.mechanism, witness.links[0])
        cdef int second = carrier_of(self.mechanism, witness.links[1])
        find_twists(self.mechanism, posture, first, second, gap.point, self.twists)
        self.project_twists(gap.normal)
        return gap.distance

    cdef tuple evaluate_limits(self, const Posture* posture, count):
        q = joint_values(self.mechanism, posture, self.plan.mimics)
        return self.limits.evaluate(q, matrix_of(posture.links), count)

    cdef void set_bounds(self, Level level, double radius, bint may_recover) noexcept:
        """Bound the variables and the rows for one attempt, and drop the cuts of the attempt before."""
        cdef QuadraticProgram program = self.program
        cdef const Variable* variables = self.mechanism.variables
        cdef double value, closing_speed = CLOSING_SPEED if level == RECOVER else 0
        cdef int i
        for i in range(program.size):
            value = value_of(self.mechanism, self.now, i)
            self.intervals[i] = allowed_step(self.pace, &variables[i], i, value, radius, level == BRAKE)
            program.lower[i], program.upper[i] = self.intervals[i].low, self.intervals[i].high
            closing_speed = min(closing_speed, 0.1 * variables[i].acceleration * self.pace.dt)
        aim_gaps(&self.closures, closing_speed * self.pace.dt, program.bounds)
        program.row_count = self.linearised_count
        for i in range(program.equality_count, program.row_count):
            bound_margin(program, i, &self.margins[i], variables, self.pace, level, may_recover)

    cdef bint admits(self, const Posture* posture) except -1:
        """Whether a posture, however far off, is in balance, within the user's limits and free."""
        if self.least_room(posture) < 0:
            return False
        if self.limits is not None and (self.evaluate_limits(posture, None)[0] < 0).any():
            return False
        if self.guard is None:
            return True
        if not self.guard.search(posture, posture, 0):
            return False
        return self.guard.found_count == 0 or self.guard.found[0].contact.distance > 0

    cdef Outcome judge(self, const Posture* trial) except *:
        """Try the posture that the QP's answer leads to. The cheap checks come first."""
        if correct_gaps(&self.closures, trial, self.program.bounds):
            return AMENDED
        cdef Outcome outcome = self.judge_balance(trial)
        if outcome == ACCEPTED and self.limits is not None:
            outcome = self.judge_limits(trial)
        if outcome == ACCEPTED and self.guard is not None:
            outcome = self.judge_contacts(trial)
        return outcome

    cdef Outcome judge_balance(self, const Posture* trial) noexcept:
        cdef double before, after
        cdef int i
        for i in range(self.edge_count):
            before, after = room_within(&self.edges[i], self.now), room_within(&self.edges[i], trial)
            if not after >= min(before - 1e-12, 0.0):
                find_center_twists(self.mechanism, trial, self.twists)
                self.project_twists(self.edges[i].inward)
                add_cut(self.program, self.margins, BALANCE, 0, after - min(before + 1e-6, BUFFER / 2))
                return AMENDED
        return ACCEPTED

    cdef Outcome judge_limits(self, const Posture* trial) except *:
        cdef Outcome outcome = ACCEPTED
        cdef double before, after
        cdef int i
        values, jacobian = self.evaluate_limits(trial, len(self.limit_values))
        for i in range(len(values)):
            before, after = self.limit_values[i], values[i]
            if not after >= min(before - 1e-12, 0.0):
                row = next_row(self.program)
                reduce_row(self.mechanism, trial, doubles_of(jacobian), i, self.twists, row)
                add_cut(self.program, self.margins, OWN_LIMIT, i, after - min(before + 1e-6, BUFFER / 2))
                outcome = AMENDED
        return outcome

    cdef Outcome judge_contacts(self, const Posture* trial) noexcept:
        cdef ContactGuard guard = self.guard
        cdef Outcome outcome = ACCEPTED
        cdef Verdict verdict
        cdef Witness witness
        cdef double aim, room, horizon = max(0.8 / self.pace.approach, 2.0)
        cdef bint in_range
        cdef int i
        if self.searches == MOST_SEARCHES:
            return REJECTED
        self.searches += 1
        with nogil:
            in_range = guard.search(self.now, trial, horizon)
        for i in range(guard.found_count):
            verdict = guard.judge(i, self.now, trial, &aim)
            if verdict == CLEAR:
                continue
            witness = guard.witness_of(i, trial)
            if carrier_of(self.mechanism, witness.links[0]) == carrier_of(self.mechanism, witness.links[1]):
                continue
            if verdict == PASSED_THROUGH:
                return REJECTED
            room = self.differentiate_witness(&witness, trial) - aim
            add_cut(self.program, self.margins, COLLISION, witness.pair, room)
            guard.remember(&witness)
            outcome = AMENDED
        return outcome if in_range else REJECTED

    cdef void settle(self, const Posture* before) noexcept:
        """End a step that led from `before` to the present posture. The two are one if no trial passed."""
        cdef bint has_moved = before != self.now
        self.center_travel = distance(before.center_of_mass, self.now.center_of_mass)
        cdef const double* step = self.program.x if has_moved else NULL
        note_curvature(&self.closures, self.program.rows, step, self.program.size)
        if self.guard is None or not self.searches:
            return
        if not has_moved:
            # The trials may have come upon nearer triangles than were known for this posture.
            self.guard.search(self.now, self.now, 0)
        self.guard.adopt(self.now)

    cdef double support_margin(self) noexcept:
        return self.least_room(self.now) + self.balance_margin

    cdef double least_room(self, const Posture* posture) noexcept:
        cdef double least = INFINITY
        cdef int i
        for i in range(self.edge_count):
            least = min(least, room_within(&self.edges[i], posture))
        return least

    cdef list active_limiters(self):
        cdef QuadraticProgram program = self.program
        cdef list found = []
        cdef int i
        for i in range(program.equality_count, program.row_count):
            if program.is_active[2 * program.size + i]:
                limiter = self.limiter(self.margins[i].kind, self.margins[i].index)
                if limiter not in found:
                    found.append(limiter)
        cdef bint has_rows = len(found) > 0
        for i in range(2 * program.size):
            if program.is_active[i]:
                limiter = self.limiter(self.intervals[i // 2].kinds[i % 2], i // 2)
                if not has_rows or limiter not in found:
                    found.append(limiter)
        return found

    cdef object limiter(self, Kind kind, int index):
        if kind == OWN_LIMIT:
            return self.limits.limiter(index)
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


cdef inline double room_within(const Edge* edge, const Posture* posture) noexcept nogil:
    return dot(edge.inward, posture.center_of_mass) - edge.offset
