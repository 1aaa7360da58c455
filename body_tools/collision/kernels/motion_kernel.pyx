"""Checks a motion by conservative advancement.

Each pair has a bound on how fast its distance can shrink. Its distance at one moment then proves it free
for a while, and it is next looked at no later than when that time runs out.
"""

from libc.math cimport INFINITY, fabs, sqrt
from libc.string cimport memcmp

from body_tools._native.arguments cimport load_vector, matrix_of
from body_tools._native.arrays cimport allocate, doubles_of
from body_tools._native.joint cimport (
    PRISMATIC, REVOLUTE, Joint, joint_value, place_joint, set_joint_geometry,
)
from body_tools._native.pose cimport Pose, identity_pose, origin_of, set_column
from body_tools._native.vector cimport Vector, length, minus, plus_scaled
from body_tools.collision.kernels.pair_kernel cimport PairTable
from body_tools.collision.kernels.workspace cimport (
    Solid, Workspace, arrange, close_workspace, measure_pair, squared_gap,
)
from body_tools.geometry.proximity.distance cimport Separation

from body_tools.errors import InputError
from body_tools.geometry.transforms import axis_angle_from_rotation

cdef int MOST_STEPS = 1000000
# Half the true distance is much cheaper to prove than all of it, and only doubles the steps.
cdef double EFFORT = 0.5


ctypedef struct Motion:
    const double* q_start
    const double* q_end
    double* q
    int joint_count
    Pose root_start
    Joint root_rotation  # about the root's origin
    double root_angle
    Vector root_shift


ctypedef struct Watch:
    double speed  # metres for the whole motion
    double free_until
    double due  # from here on, worth refreshing along with another pair


def first_contact(PairTable table, q_start, q_end, T_start, T_end, T_world_others, double tolerance):
    start, end = table.one_pose(q_start), table.one_pose(q_end)
    cdef list owners = []
    cdef Watch* watches = <Watch*>allocate(owners, table.pair_count, sizeof(Watch))
    cdef Motion motion
    cdef Workspace workspace
    cdef double fraction = 0
    cdef int pair
    motion.q_start, motion.q_end, motion.joint_count = doubles_of(start), doubles_of(end), len(start)
    motion.q = <double*>allocate(owners, motion.joint_count, sizeof(double))
    describe_root_motion(&motion, table.root_pose(T_start), table.root_pose(T_end))
    table.open_workspace(&workspace, T_world_others)
    with nogil:
        pair = advance(&workspace, &motion, watches, tolerance, &fraction)
    close_workspace(&workspace)
    if pair == -2:
        raise InputError(
            f"the motion needs more than {MOST_STEPS} steps at a tolerance of {tolerance:g} m: "
            "split it, or raise the tolerance"
        )
    return None if pair < 0 else (*table.names[pair], fraction)


cdef int describe_root_motion(Motion* motion, Pose start, Pose end) except -1:
    cdef Pose identity = identity_pose()
    cdef Vector axis = Vector(0, 0, 1)
    motion.root_start, motion.root_angle = start, 0
    motion.root_shift = minus(origin_of(&end), origin_of(&start))
    if memcmp(&start, &end, sizeof(Pose)):
        R_start_end = matrix_of(&start)[:3, :3].T @ matrix_of(&end)[:3, :3]
        direction, motion.root_angle = axis_angle_from_rotation(R_start_end)
        axis = load_vector(direction)
    motion.root_rotation.kind = REVOLUTE
    set_joint_geometry(&motion.root_rotation, &identity, axis)
    return 0


cdef void arrange_at(Workspace* workspace, Motion* motion, double fraction) noexcept nogil:
    cdef Pose root
    cdef int i
    for i in range(motion.joint_count):
        motion.q[i] = motion.q_start[i] + fraction * (motion.q_end[i] - motion.q_start[i])
    place_joint(&motion.root_rotation, fraction * motion.root_angle, &motion.root_start, &root)
    set_column(&root, 3, plus_scaled(origin_of(&root), motion.root_shift, fraction))
    arrange(workspace, motion.q, &root)


cdef double pair_speed(const Workspace* workspace, const Motion* motion, int pair) noexcept nogil:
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
        solid = &workspace.solids[workspace.pairs[pair].second if side else workspace.pairs[pair].first]
        # Links of other bodies stand in the world, which is the root's parent.
        links[side] = solid.link if solid.link < workspace.link_count else -1
        reaches[side] = solid.tree.reach
    while links[0] != links[1]:
        side = links[1] > links[0]
        joint = &workspace.joints[links[side]]
        if links[side] == 0:
            return speed + length(motion.root_shift) + motion.root_angle * reaches[side]
        start, end = joint_value(joint, motion.q_start), joint_value(joint, motion.q_end)
        if joint.kind == PRISMATIC:
            speed += fabs(end - start)
            reaches[side] += max(fabs(start), fabs(end))
        else:
            speed += fabs(end - start) * reaches[side]
        reaches[side] += length(origin_of(&joint.T_parent_joint))
        links[side] = joint.parent
    return speed


cdef int advance(
    Workspace* workspace, Motion* motion, Watch* watches, double tolerance, double* reached
) noexcept nogil:
    """The first pair to come within the tolerance; -1 if none does, and -2 if the steps run out."""
    cdef Separation found
    cdef Watch* watch
    cdef double now = 0, soonest, clear, needed
    cdef int pair, _step
    for pair in range(workspace.pair_count):
        watches[pair].speed = pair_speed(workspace, motion, pair)
        if not watches[pair].speed < INFINITY:
            return -2
    for _step in range(MOST_STEPS):
        arrange_at(workspace, motion, now)
        if not workspace.in_range:
            break
        soonest = INFINITY
        for pair in range(workspace.pair_count):
            watch = &watches[pair]
            if watch.due <= now:
                # A pair that moves as one stays as far apart as it starts, however little that is.
                needed = watch.speed * (1 - now) + tolerance if watch.speed != 0 else 0
                clear = sqrt(squared_gap(workspace, pair))
                if not clear > needed + tolerance:
                    measure_pair(workspace, pair, needed, EFFORT, &found)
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
