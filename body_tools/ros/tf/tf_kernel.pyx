"""Turns the joint state that was just measured into a serialised /tf message."""

from libc.stdint cimport INT64_MAX, int64_t
from libc.stdlib cimport llabs

from body_tools._native.arguments cimport load_pose, load_vector, matrix_of
from body_tools._native.arrays cimport allocate
from body_tools._native.joint cimport Joint, place_joint
from body_tools._native.pose cimport Pose, compose, identity_pose, rotate, set_column, transform_point
from body_tools._native.vector cimport Vector, plus_scaled
from body_tools.model.tree_kernel cimport KinematicTree, LinkMass
from body_tools.ros.tf.footprint cimport Sole, place_footprint, place_sole, supporting_normal
from body_tools.ros.wire.joint_state_kernel cimport MeasuredJoints
from body_tools.ros.wire.tf_codec cimport TransformWriter

from body_tools.model.floating import root_in_base


# Where a joint's value comes from while one message is handled.
cdef enum Source:
    UNKNOWN
    EARLIER_MESSAGE
    THIS_MESSAGE
    RESTING


ctypedef struct JointState:
    double value
    double rest
    int64_t stamp
    int64_t next_due
    Source source
    int link
    bint passive


# A mimic joint and the joint that it names, which may be a mimic joint too.
ctypedef struct Follower:
    int slot
    int leader
    double multiplier
    double offset


ctypedef struct LinkState:
    Pose T_parent_link
    Pose T_base_link
    int slot  # of its own joint, or -1


ctypedef struct Indices:
    int* items
    int count


cdef class TfStream:
    cdef MeasuredJoints measured
    cdef KinematicTree tree
    cdef TransformWriter writer
    cdef object topology
    cdef list owners, attitude_owners
    cdef JointState* joints
    cdef LinkState* links
    cdef Follower* followers
    cdef Sole* soles
    cdef int base, follower_count, sole_count, center_edge, footprint_edge, attitude_link
    cdef int64_t period, max_age, center_stamp, footprint_stamp, attitude_stamp
    cdef Indices moving_links  # the child of each moving edge
    cdef Indices center_slots, footprint_slots, attitude_slots  # the joints that each of these depends on
    cdef Vector up, forward, attitude_up
    cdef readonly bint attitude_used

    def __cinit__(self, body, plan, MeasuredJoints measured not None, double period, double max_age, rest):
        if measured.joint_names != body.joint_names:
            raise ValueError("the measured joints are another body's")
        self.measured, self.tree, self.topology = measured, body.kinematic_tree, body.topology
        self.owners = []
        self.period, self.max_age = int(period * 1e9), int(max_age * 1e9)
        self.joints = <JointState*>allocate(self.owners, self.tree.joint_count, sizeof(JointState))
        self.links = <LinkState*>allocate(self.owners, self.tree.link_count, sizeof(LinkState))
        self.base = plan.base
        load_pose(root_in_base(body, body.standard_pose), &self.links[0].T_base_link)
        passive, initial = set(body.passive_joint_names if rest else ()), body.initial_pose
        for link, slot in enumerate(body.link_slots):
            self.links[link].slot = -1 if slot is None else slot
            if slot is not None:
                self.joints[slot].link, self.joints[slot].rest = link, initial[slot]
                self.joints[slot].passive = body.joint_names[slot] in passive
        self.followers, self.follower_count = load_followers(body, self.owners), len(body.mimic_slots)

        self.moving_links = indices([edge.link for edge in plan.moving], self.owners)
        edges = [(edge.parent, edge.child) for edge in plan.moving]
        self.center_edge = len(edges) if plan.center_of_mass else -1
        edges += [plan.center_of_mass] if plan.center_of_mass else []
        self.footprint_edge = len(edges) if plan.base_footprint else -1
        edges += [plan.base_footprint] if plan.base_footprint else []
        self.writer = TransformWriter(edges)

        self.soles, self.sole_count = load_soles(plan, self.owners), len(plan.soles)
        massive = [index for index, link in enumerate(body.links) if link.mass]
        self.center_slots = indices(self.topology.slots_above(massive), self.owners)
        feet = [sole.link for sole in plan.soles]
        self.footprint_slots = indices(self.topology.slots_above(feet), self.owners)
        self.up, self.forward = load_vector(plan.up), load_vector(plan.forward)
        self.attitude_link = -1

    def set_period(self, double period):
        cdef int slot
        self.period = int(period * 1e9)
        for slot in range(self.tree.joint_count):
            self.joints[slot].next_due = 0

    def set_attitude(self, int link, up, int64_t stamp):
        if not 0 <= link < self.tree.link_count:
            raise IndexError(link)
        if link != self.attitude_link:
            owners = []
            self.attitude_slots = indices(self.topology.slots_above([link]), owners)
            self.attitude_owners = owners
        self.attitude_link, self.attitude_up, self.attitude_stamp = link, load_vector(up), stamp

    def pack(self):
        cdef int64_t now = self.measured.message_stamp
        cdef const LinkState* link
        cdef int edge
        # Zero is simulated time before the first /clock message, which tf2 would take for "latest".
        if now == 0 or not self.take_measurements(now) or not self.is_due(now):
            return None
        self.place_links()
        self.writer.begin()
        for edge in range(self.moving_links.count):
            link = &self.links[self.moving_links.items[edge]]
            if self.joints[link.slot].source in (THIS_MESSAGE, RESTING):
                self.writer.add_pose(edge, now, &link.T_parent_link)
        if self.center_edge >= 0 and self.advance(self.center_slots, now, &self.center_stamp):
            self.add_center_of_mass()
        if self.footprint_edge >= 0 and self.advance(self.footprint_slots, now, &self.footprint_stamp):
            self.add_footprint(now)
        return self.writer.finish() if self.writer.count else None

    cdef bint take_measurements(self, int64_t now) noexcept:
        """Update each joint's value, and return whether the message measured any joint."""
        cdef MeasuredJoints measured = self.measured
        cdef JointState* state
        cdef const JointState* leader
        cdef const Follower* follower
        cdef int slot, index
        cdef bint is_new, any_joint = False
        for slot in range(self.tree.joint_count):
            state = &self.joints[slot]
            if measured.serial[slot] == 0:
                state.source, state.value = RESTING if state.passive else UNKNOWN, state.rest
                continue
            is_new = measured.serial[slot] == measured.message_count
            state.source = THIS_MESSAGE if is_new else EARLIER_MESSAGE
            state.value, state.stamp = measured.position[slot], measured.stamp[slot]
            any_joint |= is_new
        for index in range(self.follower_count):
            follower = &self.followers[index]
            state, leader = &self.joints[follower.slot], &self.joints[follower.leader]
            if leader.source == UNKNOWN:
                continue
            # A mimic joint's own measurements win for as long as they keep coming.
            if state.source == UNKNOWN or llabs(now - state.stamp) > self.max_age:
                state.source, state.stamp = leader.source, leader.stamp
                state.value = follower.multiplier * leader.value + follower.offset
        return any_joint

    cdef bint is_due(self, int64_t now) noexcept:
        """Apply the throttle. It goes joint by joint, so that one publisher cannot starve another."""
        cdef JointState* state
        cdef int slot
        cdef int64_t early
        cdef bint due = self.period == 0
        for slot in range(self.tree.joint_count if self.period else 0):
            early = self.joints[slot].next_due - now
            if self.joints[slot].source == THIS_MESSAGE and not self.period // 10 < early <= 2 * self.period:
                due = True
        for slot in range(self.tree.joint_count if self.period and due else 0):
            state = &self.joints[slot]
            if state.source == THIS_MESSAGE:
                # Keeping to the schedule gives the rate asked for, whatever the jitter.
                early = state.next_due - now
                state.next_due = now + self.period + (early if llabs(early) < self.period // 2 else 0)
        return due

    cdef void place_links(self) noexcept:
        cdef Pose identity = identity_pose()
        cdef const Joint* joint
        cdef LinkState* link
        cdef int index
        for index in range(1, self.tree.link_count):
            joint, link = &self.tree.joints[index], &self.links[index]
            place_joint(
                joint, self.joints[link.slot].value if link.slot >= 0 else 0, &identity, &link.T_parent_link
            )
            if index == self.base:
                link.T_base_link = identity
            else:
                compose(&self.links[joint.parent].T_base_link, &link.T_parent_link, &link.T_base_link)

    cdef int64_t oldest_stamp(self, Indices slots, int64_t now) noexcept:
        """Return the stamp for a frame computed from these joints, or -1 if one is unknown or stale."""
        cdef int64_t oldest = INT64_MAX
        cdef const JointState* state
        cdef int index
        for index in range(slots.count):
            state = &self.joints[slots.items[index]]
            if state.source == RESTING:
                continue
            if state.source == UNKNOWN or llabs(now - state.stamp) > self.max_age:
                return -1
            oldest = min(oldest, state.stamp)
        return now if oldest == INT64_MAX else oldest

    cdef bint advance(self, Indices slots, int64_t now, int64_t* last_stamp) noexcept:
        """Return whether the joints that a frame depends on were measured since it was last sent.

        The frame takes the stamp of its oldest joint, so that no old value is sent as a new one.
        """
        cdef int64_t stamp = self.oldest_stamp(slots, now)
        if stamp < 0 or (stamp == last_stamp[0] and stamp != now):
            return False
        last_stamp[0] = stamp
        return True

    cdef void add_center_of_mass(self) noexcept:
        cdef Pose pose = identity_pose()
        cdef Vector point, center = Vector(0, 0, 0)
        cdef const LinkMass* mass
        cdef int link
        for link in range(self.tree.link_count):
            mass = &self.tree.masses[link]
            point = transform_point(&self.links[link].T_base_link, mass.center)
            center = plus_scaled(center, point, mass.share)
        set_column(&pose, 3, center)
        self.writer.add_pose(self.center_edge, self.center_stamp, &pose)

    cdef void add_footprint(self, int64_t now) noexcept:
        cdef Vector up
        cdef int sole
        for sole in range(self.sole_count):
            place_sole(&self.soles[sole], &self.links[self.soles[sole].link].T_base_link)
        self.attitude_used = (
            self.attitude_link >= 0
            and llabs(now - self.attitude_stamp) <= self.max_age
            and self.oldest_stamp(self.attitude_slots, now) >= 0
        )
        if self.attitude_used:
            up = rotate(&self.links[self.attitude_link].T_base_link, self.attitude_up)
        else:
            up = supporting_normal(self.soles, self.sole_count, self.up)
        cdef Pose pose = place_footprint(self.soles, self.sole_count, up, self.forward, self.up)
        self.writer.add_pose(self.footprint_edge, self.footprint_stamp, &pose)


def footprint_of(plan, T_base_links, measured_up):
    cdef list owners = []
    cdef Sole* soles = load_soles(plan, owners)
    cdef Vector up, base_up = load_vector(plan.up)
    cdef Pose pose
    cdef int sole, count = len(plan.soles)
    if count == 0:
        raise ValueError("the plan has no soles")
    for sole in range(count):
        load_pose(T_base_links[soles[sole].link], &pose)
        place_sole(&soles[sole], &pose)
    up = supporting_normal(soles, count, base_up) if measured_up is None else load_vector(measured_up)
    pose = place_footprint(soles, count, up, load_vector(plan.forward), base_up)
    return matrix_of(&pose)


cdef Follower* load_followers(body, list owners) except NULL:
    """Return the mimic joints, each after the joint that it names."""
    cdef Follower* followers = <Follower*>allocate(owners, len(body.mimic_slots), sizeof(Follower))
    cdef int count = 0
    named_by = {}
    for slot in body.mimic_slots:
        named_by.setdefault(body.joint_index(body.joints[slot].mimic.joint), []).append(slot)
    leaders = [slot for slot in named_by if body.joints[slot].mimic is None]
    while leaders:
        leader = leaders.pop()
        for slot in named_by.get(leader, ()):
            mimic = body.joints[slot].mimic
            followers[count] = Follower(slot, leader, mimic.multiplier, mimic.offset)
            count += 1
            leaders.append(slot)
    return followers


cdef Sole* load_soles(plan, list owners) except NULL:
    cdef Sole* soles = <Sole*>allocate(owners, len(plan.soles), sizeof(Sole))
    for index, sole in enumerate(plan.soles):
        soles[index].link = sole.link
        soles[index].center_in_link = load_vector(sole.center)
        soles[index].normal_in_link = load_vector(sole.normal)
    return soles


cdef Indices indices(values, list owners) except *:
    cdef Indices result = Indices(<int*>allocate(owners, len(values), sizeof(int)), len(values))
    for index, value in enumerate(values):
        result.items[index] = value
    return result
