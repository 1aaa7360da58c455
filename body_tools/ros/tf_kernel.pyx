"""Turns the joint state that was just measured into a serialised /tf message."""

from libc.stdint cimport INT64_MAX, int64_t
from libc.stdlib cimport llabs

from body_tools.geometry.rigid cimport Pose, compose, move_point, rotate, sine_cosine
from body_tools.model.tree_kernel cimport Joint, KinematicTree, joint_pose
from body_tools.ros.footprint cimport place_footprint, supporting_sole
from body_tools.ros.joint_state_kernel cimport MeasuredJoints
from body_tools.ros.tf_codec cimport Transform, TransformWriter

import numpy as np


# What is known of a joint while one message is handled.
cdef enum Standing:
    UNKNOWN = 0
    EARLIER = 1
    IN_MESSAGE = 2
    RESTING = 3


cdef class TfStream:
    cdef MeasuredJoints measured
    cdef KinematicTree tree
    cdef TransformWriter writer
    cdef int joint_count, center_edge, footprint_edge, attitude_link
    cdef int64_t period, max_age, center_stamp, footprint_stamp, attitude_stamp
    # For each joint.
    cdef double[::1] value, rest, multiplier, offset
    cdef int64_t[::1] stamp, next_due
    cdef int[::1] leader, standing, passive
    # For each moving edge: its transform at rest and its axis; its joint; whether it turns.
    cdef double[:, ::1] edge_numbers
    cdef int[::1] edge_slot, edge_turns
    # For each link.
    cdef int[::1] link_slot
    cdef double[:, ::1] mass_points, poses
    # For each sole, in its link's frame and in the root's.
    cdef int[::1] sole_link
    cdef double[:, ::1] sole_center, sole_normal, centers, normals
    # The joints that each computed frame depends on.
    cdef int[::1] center_slots, footprint_slots, attitude_slots
    cdef double[3] up, forward, attitude_up
    cdef readonly bint attitude_used

    def __cinit__(self, body, plan, MeasuredJoints measured not None, double period, double max_age, rest):
        if measured.joint_names != body.joint_names:
            raise ValueError("the measured joints are another body's")
        self.measured, self.tree = measured, body.kinematic_tree
        self.period, self.max_age = int(period * 1e9), int(max_age * 1e9)
        self.joint_count = len(body.joints)
        self.value, self.rest = body.initial_pose, body.initial_pose
        self.stamp = np.zeros(self.joint_count, np.int64)
        self.next_due = np.zeros(self.joint_count, np.int64)
        self.standing = integers([UNKNOWN] * self.joint_count)
        self.leader = integers([drive.slot for drive in body.drives])
        self.multiplier = np.array([drive.multiplier for drive in body.drives], float)
        self.offset = np.array([drive.offset for drive in body.drives], float)
        passive = set(body.passive_joint_names if rest else ())
        self.passive = integers([name in passive for name in body.joint_names])

        self.edge_numbers = rows([(*e.translation, *e.rotation_xyzw, *e.axis) for e in plan.moving], 10)
        self.edge_slot = integers([edge.slot for edge in plan.moving])
        self.edge_turns = integers([edge.turns for edge in plan.moving])
        edges = [(edge.parent, edge.child) for edge in plan.moving]
        self.center_edge = len(edges) if plan.center_of_mass else -1
        edges += [plan.center_of_mass] if plan.center_of_mass else []
        self.footprint_edge = len(edges) if plan.base_footprint else -1
        edges += [plan.base_footprint] if plan.base_footprint else []
        self.writer = TransformWriter(edges)

        self.link_slot = integers(
            [body.joint_index(link.joint_name) if link.is_movable else -1 for link in body.links]
        )
        total_mass = body.mass or 1
        self.mass_points = rows([(*link.center_of_mass, link.mass / total_mass) for link in body.links], 4)
        self.poses = rows([np.eye(4)[:3]] * len(body.links), 12)
        self.sole_link = integers([sole.link for sole in plan.soles])
        self.sole_center = rows([sole.center for sole in plan.soles], 3)
        self.sole_normal = rows([sole.normal for sole in plan.soles], 3)
        self.centers, self.normals = np.zeros((2, len(plan.soles), 3))
        self.center_slots = self.slots_above([index for index, link in enumerate(body.links) if link.mass])
        self.footprint_slots = self.slots_above([sole.link for sole in plan.soles])
        self.up, self.forward = plan.up, plan.forward
        self.attitude_link = -1

    cdef object slots_above(self, links):
        cdef int link
        passed = set()
        for link in links:
            while link > 0 and link not in passed:
                passed.add(link)
                link = self.tree.joints[link].parent
        return integers([self.link_slot[link] for link in passed if self.link_slot[link] >= 0])

    def set_attitude(self, int link, up, int64_t stamp):
        if not 0 <= link < self.tree.link_count:
            raise IndexError(link)
        if link != self.attitude_link:
            self.attitude_slots = self.slots_above([link])
        self.attitude_link, self.attitude_up, self.attitude_stamp = link, up, stamp

    def pack(self):
        cdef int64_t now = self.measured.message_stamp
        cdef int edge
        # Zero is simulated time before the first /clock message, which tf2 would take for "latest".
        if now == 0 or not self.take_measurements(now) or not self.is_due(now):
            return None
        self.writer.begin()
        for edge in range(self.edge_slot.shape[0]):
            if self.standing[self.edge_slot[edge]] >= IN_MESSAGE:
                self.add_joint(edge, now)
        if self.center_edge >= 0 or self.footprint_edge >= 0:
            self.place_links()
        if self.center_edge >= 0 and self.advance(self.center_slots, now, &self.center_stamp):
            self.add_center_of_mass()
        if self.footprint_edge >= 0 and self.advance(self.footprint_slots, now, &self.footprint_stamp):
            self.add_footprint(now)
        return self.writer.finish() if self.writer.count else None

    cdef bint take_measurements(self, int64_t now) noexcept:
        """Whether the message measured any joint."""
        cdef MeasuredJoints measured = self.measured
        cdef int slot, leader
        cdef bint any_joint = False
        for slot in range(self.joint_count):
            if measured.serial[slot] == 0:
                self.standing[slot] = RESTING if self.passive[slot] else UNKNOWN
                self.value[slot] = self.rest[slot]
                continue
            self.standing[slot] = IN_MESSAGE if measured.serial[slot] == measured.message_count else EARLIER
            self.value[slot], self.stamp[slot] = measured.position[slot], measured.stamp[slot]
            any_joint |= self.standing[slot] == IN_MESSAGE
        for slot in range(self.joint_count):
            leader = self.leader[slot]
            if leader == slot or self.standing[leader] == UNKNOWN:
                continue
            # A mimic joint's own measurements win for as long as they keep coming.
            if self.standing[slot] == UNKNOWN or llabs(now - self.stamp[slot]) > self.max_age:
                self.standing[slot], self.stamp[slot] = self.standing[leader], self.stamp[leader]
                self.value[slot] = self.multiplier[slot] * self.value[leader] + self.offset[slot]
        return any_joint

    cdef bint is_due(self, int64_t now) noexcept:
        """The throttle. It goes joint by joint, so that one publisher cannot starve another."""
        cdef int slot
        cdef int64_t early
        cdef bint due = self.period == 0
        for slot in range(self.joint_count if self.period else 0):
            early = self.next_due[slot] - now
            if self.standing[slot] == IN_MESSAGE and not self.period // 10 < early <= 2 * self.period:
                due = True
        for slot in range(self.joint_count if self.period and due else 0):
            if self.standing[slot] == IN_MESSAGE:
                # Keeping to the schedule gives the rate asked for, whatever the jitter.
                early = self.next_due[slot] - now
                self.next_due[slot] = now + self.period + (early if llabs(early) < self.period // 2 else 0)
        return due

    cdef void add_joint(self, int edge, int64_t now) noexcept:
        cdef Transform* rest = <Transform*>&self.edge_numbers[edge, 0]
        cdef const double* axis = &self.edge_numbers[edge, 7]
        cdef const double* r = rest.rotation
        cdef double sine, cosine, value = self.value[self.edge_slot[edge]]
        cdef Transform out = rest[0]
        cdef int i, j, k
        if self.edge_turns[edge]:
            sine_cosine(value / 2, &sine, &cosine)
            for i in range(3):
                j, k = (i + 1) % 3, (i + 2) % 3
                out.rotation[i] = cosine * r[i] + sine * (r[3] * axis[i] + r[j] * axis[k] - r[k] * axis[j])
            out.rotation[3] = cosine * r[3] - sine * (r[0] * axis[0] + r[1] * axis[1] + r[2] * axis[2])
        else:
            for i in range(3):
                out.translation[i] += value * axis[i]
        self.writer.add(edge, now, &out)

    cdef void place_links(self) noexcept:
        cdef Pose* poses = <Pose*>&self.poses[0, 0]
        cdef const Joint* joint
        cdef int link, slot
        for link in range(1, self.tree.link_count):
            joint, slot = &self.tree.joints[link], self.link_slot[link]
            joint_pose(joint, self.value[slot] if slot >= 0 else 0, &poses[link])
            compose(&poses[joint.parent], &poses[link], &poses[link])

    cdef int64_t oldest_stamp(self, int[::1] slots, int64_t now) noexcept:
        """The stamp for a frame computed from these joints, or -1 if one is unknown or stale."""
        cdef int64_t oldest = INT64_MAX
        cdef int index, slot
        for index in range(slots.shape[0]):
            slot = slots[index]
            if self.standing[slot] == RESTING:
                continue
            if self.standing[slot] == UNKNOWN or llabs(now - self.stamp[slot]) > self.max_age:
                return -1
            oldest = min(oldest, self.stamp[slot])
        return now if oldest == INT64_MAX else oldest

    cdef bint advance(self, int[::1] slots, int64_t now, int64_t* last_stamp) noexcept:
        """Whether a computed frame has news. It is as old as its oldest joint, so nothing is restamped."""
        cdef int64_t stamp = self.oldest_stamp(slots, now)
        if stamp < 0 or (stamp == last_stamp[0] and stamp != now):
            return False
        last_stamp[0] = stamp
        return True

    cdef void add_center_of_mass(self) noexcept:
        cdef Transform out = Transform([0, 0, 0], [0, 0, 0, 1])
        cdef double[3] point
        cdef int link, axis
        for link in range(self.tree.link_count):
            move_point(<Pose*>&self.poses[link, 0], &self.mass_points[link, 0], point)
            for axis in range(3):
                out.translation[axis] += self.mass_points[link, 3] * point[axis]
        self.writer.add(self.center_edge, self.center_stamp, &out)

    cdef void add_footprint(self, int64_t now) noexcept:
        cdef int sole, count = self.sole_link.shape[0]
        cdef const Pose* pose
        cdef double[3] measured_up
        cdef const double* up = measured_up
        cdef Transform out
        for sole in range(count):
            pose = <Pose*>&self.poses[self.sole_link[sole], 0]
            move_point(pose, &self.sole_center[sole, 0], &self.centers[sole, 0])
            rotate(pose, &self.sole_normal[sole, 0], &self.normals[sole, 0])
        self.attitude_used = (
            self.attitude_link >= 0
            and llabs(now - self.attitude_stamp) <= self.max_age
            and self.oldest_stamp(self.attitude_slots, now) >= 0
        )
        if self.attitude_used:
            rotate(<Pose*>&self.poses[self.attitude_link, 0], self.attitude_up, measured_up)
        else:
            up = &self.normals[supporting_sole(&self.centers[0, 0], &self.normals[0, 0], count, self.up), 0]
        place_footprint(&self.centers[0, 0], count, up, self.forward, self.up, &out)
        self.writer.add(self.footprint_edge, self.footprint_stamp, &out)


def footprint_of(plan, T_root_links, measured_up):
    cdef double[:, ::1] centers = rows([T_root_links[s.link, :3] @ (*s.center, 1) for s in plan.soles], 3)
    cdef double[:, ::1] normals = rows([T_root_links[s.link, :3, :3] @ s.normal for s in plan.soles], 3)
    cdef double[3] up, root_up = plan.up, forward = plan.forward
    cdef int count = len(plan.soles)
    cdef Transform out
    if count == 0:
        raise ValueError("the plan has no soles")
    if measured_up is None:
        measured_up = list(normals[supporting_sole(&centers[0, 0], &normals[0, 0], count, root_up)])
    up = measured_up
    place_footprint(&centers[0, 0], count, up, forward, root_up, &out)
    return out.translation, out.rotation


cdef object integers(values):
    return np.array(values, np.intc)


cdef object rows(values, int width):
    return np.array(values, float).reshape(-1, width)
