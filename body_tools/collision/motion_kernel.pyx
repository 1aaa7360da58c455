"""Checks a motion by conservative advancement.

Each pair has a bound on how fast its distance can shrink. Its distance at one moment then proves it free
for a while, and it is next looked at no later than when that time runs out.
"""

cimport numpy as cnp
from libc.math cimport INFINITY, fabs, sqrt
from libc.string cimport memcmp

from body_tools.collision.layout cimport Layout, Solid, arrange, close_layout, measure_pair, squared_gap
from body_tools.collision.pair_kernel cimport PairTable
from body_tools.geometry.convex cimport length, origin_of
from body_tools.geometry.proximity cimport Separation
from body_tools.geometry.rigid cimport Pose, compose
from body_tools.geometry.vectors3 cimport minus
from body_tools.model.tree_kernel cimport PRISMATIC, REVOLUTE, Joint, joint_pose, joint_value

import numpy as np

from body_tools.errors import InputError
from body_tools.geometry.transforms import axis_angle_from_rotation

cnp.import_array()

cdef int MOST_STEPS = 1000000
# Half the true distance is much cheaper to prove than all of it, and only doubles the steps.
cdef double EFFORT = 0.5


ctypedef struct Motion:
    const double* q_start
    const double* q_end
    double* q
    int joint_count
    Pose root_start
    Joint root_turn  # about the root's origin
    double root_angle
    double root_shift[3]
    double root_travel


ctypedef struct Watch:
    double speed  # metres for the whole motion
    double free_until
    double due  # from here on, worth refreshing along with another pair


def first_contact(PairTable table, q_start, q_end, T_start, T_end, T_world_others, double tolerance):
    cdef cnp.ndarray start = table.one_pose(q_start), end = table.one_pose(q_end)
    cdef cnp.ndarray q = np.empty(len(start))
    cdef cnp.ndarray watches = np.zeros((table.pair_count, 3))
    cdef Motion motion
    cdef Layout layout
    cdef double fraction = 0
    cdef int pair
    motion.q_start, motion.q_end = <double*>cnp.PyArray_DATA(start), <double*>cnp.PyArray_DATA(end)
    motion.q, motion.joint_count = <double*>cnp.PyArray_DATA(q), len(start)
    describe_root_motion(&motion, table.root_pose(T_start), table.root_pose(T_end))
    table.open_layout(&layout, T_world_others)
    with nogil:
        pair = advance(&layout, &motion, <Watch*>cnp.PyArray_DATA(watches), tolerance, &fraction)
    close_layout(&layout)
    if pair == -2:
        raise InputError(
            f"the motion needs more than {MOST_STEPS} steps at a tolerance of {tolerance:g} m: "
            "split it, or raise the tolerance"
        )
    return None if pair < 0 else (*table.names[pair], fraction)


cdef int describe_root_motion(Motion* motion, Pose start, Pose end) except -1:
    cdef int row, column
    cdef Joint* turn = &motion.root_turn
    motion.root_start, motion.root_angle = start, 0
    motion.root_travel = length(minus(origin_of(&end), origin_of(&start)))
    axis = [0.0, 0.0, 1.0]
    if memcmp(&start, &end, sizeof(Pose)):
        R_start, R_end = np.array(start.m)[:, :3], np.array(end.m)[:, :3]
        axis, motion.root_angle = axis_angle_from_rotation(R_start.T @ R_end)
    x, y, z = axis
    turn.axis = [x, y, z]
    turn.kind = REVOLUTE
    skew = [[0, -z, y, 0], [z, 0, -x, 0], [-y, x, 0, 0]]
    turn.odd.m = skew
    for row in range(3):
        motion.root_shift[row] = end.m[row][3] - start.m[row][3]
        turn.constant.m[row][3] = turn.even.m[row][3] = 0
        for column in range(3):
            turn.constant.m[row][column] = turn.axis[row] * turn.axis[column]
            turn.even.m[row][column] = (row == column) - turn.constant.m[row][column]
    return 0


cdef void arrange_at(Layout* layout, Motion* motion, double fraction) noexcept nogil:
    cdef Pose root
    cdef int i
    for i in range(motion.joint_count):
        motion.q[i] = motion.q_start[i] + fraction * (motion.q_end[i] - motion.q_start[i])
    joint_pose(&motion.root_turn, fraction * motion.root_angle, &root)
    compose(&motion.root_start, &root, &root)
    for i in range(3):
        root.m[i][3] += fraction * motion.root_shift[i]
    arrange(layout, motion.q, &root)


cdef double pair_speed(const Layout* layout, const Motion* motion, int pair) noexcept nogil:
    """The farthest that a point of one link can travel as seen from the other.

    Climbs from both links to their common ancestor, since what is above it moves them as one.
    """
    cdef int links[2]
    cdef double reaches[2]
    cdef const Solid* solid
    cdef const Joint* joint
    cdef double speed = 0, start, end
    cdef int side
    for side in range(2):
        solid = &layout.solids[layout.pairs[pair].second if side else layout.pairs[pair].first]
        # Links of other bodies stand in the world, which is the root's parent.
        links[side] = solid.link if solid.link < layout.link_count else -1
        reaches[side] = solid.tree.reach
    while links[0] != links[1]:
        side = links[1] > links[0]
        joint = &layout.joints[links[side]]
        if links[side] == 0:
            return speed + motion.root_travel + motion.root_angle * reaches[side]
        start, end = joint_value(joint, motion.q_start), joint_value(joint, motion.q_end)
        if joint.kind == PRISMATIC:
            speed += fabs(end - start)
            reaches[side] += max(fabs(start), fabs(end))
        else:
            speed += fabs(end - start) * reaches[side]
        reaches[side] += length(origin_of(&joint.constant))
        links[side] = joint.parent
    return speed


cdef int advance(
    Layout* layout, Motion* motion, Watch* watches, double tolerance, double* reached
) noexcept nogil:
    """The first pair to come within the tolerance; -1 if none does, and -2 if the steps run out."""
    cdef Separation found
    cdef Watch* watch
    cdef double now = 0, soonest, clear, needed
    cdef int pair, _step
    for pair in range(layout.pair_count):
        watches[pair].speed = pair_speed(layout, motion, pair)
        if not watches[pair].speed < INFINITY:
            return -2
    for _step in range(MOST_STEPS):
        arrange_at(layout, motion, now)
        if not layout.in_range:
            break
        soonest = INFINITY
        for pair in range(layout.pair_count):
            watch = &watches[pair]
            if watch.due <= now:
                # A pair that moves as one stays as far apart as it starts, however little that is.
                needed = watch.speed * (1 - now) + tolerance if watch.speed != 0 else 0
                clear = sqrt(squared_gap(layout, pair))
                if not clear > needed + tolerance:
                    measure_pair(layout, pair, needed, EFFORT, &found)
                    if found.distance <= (tolerance if watch.speed != 0 else 0):
                        reached[0] = now
                        return pair
                    clear = max(clear, found.at_least)
                # A little is held back for the error of the distance itself.
                watch.free_until = INFINITY if clear > needed else now + 0.99 * clear / watch.speed
                watch.due = INFINITY
                if watch.free_until <= 1:
                    watch.due = watch.free_until - (watch.free_until - now) / 4
            soonest = min(soonest, watch.free_until)
        if soonest > 1:
            return -1
        now = soonest
    return -2
