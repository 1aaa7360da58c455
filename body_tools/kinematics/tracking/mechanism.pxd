# The robot as a step sees it: a tree that hangs from one base, the anchor, which therefore cannot creep.
# A step's variables are the changes of the movable joints. With no base, the root's six follow them.

from libc.string cimport memcpy, memset

from body_tools._native.arguments cimport load_pose
from body_tools._native.arrays cimport allocate, doubles_of, new_doubles
from body_tools._native.joint cimport (
    PRISMATIC, Joint, Twist, joint_twist, joint_value, place_joint, place_links,
)
from body_tools._native.pose cimport (
    Pose, column_of, compose, identity_pose, invert, origin_of, rotate, set_column, transform_point,
)
from body_tools._native.quaternion cimport get_quaternion, set_rotation
from body_tools._native.rotation cimport rotate_about
from body_tools._native.vector cimport (
    Vector, clamp, cross, dot, length, minus, plus, plus_scaled, scaled, unit, vector_at,
)
from body_tools.kinematics.tracking.pace cimport Variable
from body_tools.model.tree_kernel cimport KinematicTree, LinkMass


ctypedef struct Mechanism:
    const Joint* joints
    const LinkMass* masses
    int link_count
    int joint_count
    int size  # the number of variables
    int movable_count  # of those that are joints
    const Variable* variables
    int* slots  # of those joints in q
    int* columns  # for each link, the variable that moves its joint, or -1
    char* is_held  # for each link, whether it is a base or rigid with one
    int anchor  # a link, or -1 if the root floats
    Pose T_world_anchor
    Vector* moments  # working memory, one for each link


ctypedef struct Posture:
    double* q
    Pose* links  # in the world
    Vector center_of_mass


cdef inline int load_mechanism(Mechanism* mechanism, object plan, list owners) except -1:
    cdef KinematicTree tree = plan.tree
    cdef int i
    mechanism.joints, mechanism.masses, mechanism.anchor = tree.joints, tree.masses, plan.anchor
    mechanism.link_count, mechanism.joint_count = tree.link_count, tree.joint_count
    mechanism.size, mechanism.movable_count = len(plan.variables), len(plan.slots)
    mechanism.variables = <Variable*>doubles_of(plan.variables)
    mechanism.slots = <int*>allocate(owners, mechanism.size + 1, sizeof(int))
    mechanism.columns = <int*>allocate(owners, tree.link_count, sizeof(int))
    mechanism.is_held = <char*>allocate(owners, tree.link_count, 1)
    mechanism.moments = <Vector*>allocate(owners, tree.link_count, sizeof(Vector))
    for i in range(mechanism.movable_count):
        mechanism.slots[i] = plan.slots[i]
    for i in range(tree.link_count):
        mechanism.columns[i], mechanism.is_held[i] = plan.columns[i], i in plan.held_links
    return load_pose(plan.T_world_anchor, &mechanism.T_world_anchor)


cdef inline Posture new_posture(
    const Mechanism* mechanism, const double* q, const Pose* T_world_root, list owners
) except *:
    cdef Posture posture
    posture.q = <double*>allocate(owners, mechanism.joint_count + 1, sizeof(double))
    posture.links = <Pose*>allocate(owners, mechanism.link_count, sizeof(Pose))
    memcpy(posture.q, q, mechanism.joint_count * sizeof(double))
    posture.links[0] = T_world_root[0]
    place(mechanism, &posture)
    return posture


cdef inline object joint_values(const Mechanism* mechanism, const Posture* posture, list mimics):
    cdef Py_ssize_t size = mechanism.joint_count
    cdef int slot, leader
    cdef double multiplier, offset
    q = new_doubles(1, &size)
    cdef double* values = doubles_of(q)
    memcpy(values, posture.q, size * sizeof(double))
    for slot, leader, multiplier, offset in mimics:
        values[slot] = multiplier * values[leader] + offset
    return q


cdef inline double value_of(const Mechanism* mechanism, const Posture* posture, int variable) noexcept nogil:
    return posture.q[mechanism.slots[variable]] if variable < mechanism.movable_count else 0


cdef inline void move(
    const Mechanism* mechanism, const Posture* start, const double* step, Posture* reached
) noexcept nogil:
    """Place a posture one step from another. No joint goes past a limit, even by rounding."""
    cdef double value, lower, upper
    cdef int i
    for i in range(mechanism.movable_count):
        value = start.q[mechanism.slots[i]]
        lower, upper = min(mechanism.variables[i].lower, value), max(mechanism.variables[i].upper, value)
        reached.q[mechanism.slots[i]] = clamp(value + step[i], lower, upper)
    if mechanism.anchor < 0:
        move_root(start.links, step + mechanism.movable_count, reached.links)
    place(mechanism, reached)


cdef inline void move_root(const Pose* before, const double* twist, Pose* after) noexcept nogil:
    cdef Vector turn = vector_at(twist + 3)
    cdef double xyzw[4]
    cdef int column
    for column in range(3):
        set_column(after, column, rotate_about(unit(turn), length(turn), column_of(before, column)))
    # Going through a unit quaternion keeps rounding from adding up over the steps.
    get_quaternion(after, xyzw)
    set_rotation(after, xyzw)
    set_column(after, 3, plus(origin_of(before), vector_at(twist)))


cdef inline void place(const Mechanism* mechanism, Posture* posture) noexcept nogil:
    """Find the links and the centre of mass from `q`. A floating root must be in place already."""
    cdef Pose T_link_anchor = identity_pose(), identity = identity_pose(), other
    cdef const Joint* joint
    cdef int link = mechanism.anchor
    while link > 0:
        joint = &mechanism.joints[link]
        place_joint(joint, joint_value(joint, posture.q), &identity, &other)
        compose(&other, &T_link_anchor, &T_link_anchor)
        link = joint.parent
    if link == 0:
        invert(&T_link_anchor, &other)
        compose(&mechanism.T_world_anchor, &other, posture.links)
    place_links(mechanism.joints, mechanism.link_count, posture.q, posture.links)
    posture.center_of_mass = Vector(0, 0, 0)
    for link in range(mechanism.link_count):
        posture.center_of_mass = plus(posture.center_of_mass, mass_moment(mechanism, posture, link))


cdef inline Vector mass_moment(const Mechanism* mechanism, const Posture* posture, int link) noexcept nogil:
    cdef const LinkMass* mass = &mechanism.masses[link]
    return scaled(transform_point(&posture.links[link], mass.center), mass.share)


cdef inline void find_twists(
    const Mechanism* mechanism, const Posture* posture, int first, int second, Vector point, Twist* out
) noexcept nogil:
    """Write how each variable moves a point that `second` carries, as seen from `first`.

    The anchor stands for the world. The twists are along the world's axes.
    """
    cdef Twist twist
    cdef Vector axis
    cdef Twist* column
    cdef double sign
    cdef int link, i
    memset(out, 0, mechanism.size * sizeof(Twist))
    while first != second:
        # A link comes after its parent, so climbing from the later one finds where the two sides meet.
        link, sign = (second, 1.0) if second > first else (first, -1.0)
        if link == 0:
            column = out + mechanism.movable_count
            for i in range(3):
                axis = scaled(Vector(i == 0, i == 1, i == 2), sign)
                column[i].linear = column[3 + i].angular = axis
                column[3 + i].linear = cross(axis, minus(point, origin_of(posture.links)))
        elif mechanism.columns[link] >= 0:
            twist = joint_twist(&mechanism.joints[link], &posture.links[link], point)
            column, sign = out + mechanism.columns[link], sign * mechanism.joints[link].multiplier
            column.linear = plus_scaled(column.linear, twist.linear, sign)
            column.angular = plus_scaled(column.angular, twist.angular, sign)
        if link == second:
            second = mechanism.joints[link].parent
        else:
            first = mechanism.joints[link].parent


cdef inline void find_center_twists(
    const Mechanism* mechanism, const Posture* posture, Twist* out
) noexcept nogil:
    """Write how each variable moves the centre of mass in the world, as the twists' linear parts."""
    cdef Vector* moments = mechanism.moments
    cdef const Joint* joint
    cdef Vector axis, momentum
    cdef double share
    cdef int link, column
    # The root carries all the mass, and then each joint moves its own subtree against the root.
    find_twists(mechanism, posture, mechanism.anchor, 0, posture.center_of_mass, out)
    for link in range(mechanism.link_count):
        moments[link] = mass_moment(mechanism, posture, link)
    for link in range(mechanism.link_count - 1, 0, -1):
        joint, column = &mechanism.joints[link], mechanism.columns[link]
        moments[joint.parent] = plus(moments[joint.parent], moments[link])
        if column >= 0:
            axis, share = rotate(&posture.links[link], joint.axis), mechanism.masses[link].subtree_share
            if joint.kind == PRISMATIC:
                momentum = scaled(axis, share)
            else:
                momentum = cross(axis, plus_scaled(moments[link], origin_of(&posture.links[link]), -share))
            out[column].linear = plus_scaled(out[column].linear, momentum, joint.multiplier)


cdef inline void reduce_row(
    const Mechanism* mechanism, const Posture* posture, const double* jacobian, int index, Twist* twists,
    double* out,
) noexcept nogil:
    """Turn a row of a user's Jacobian, which has the root's six columns first, into one on the variables."""
    cdef const double* row = jacobian + index * (6 + mechanism.joint_count)
    cdef int i
    find_twists(mechanism, posture, mechanism.anchor, 0, origin_of(posture.links), twists)
    for i in range(mechanism.size):
        out[i] = dot(vector_at(row), twists[i].linear) + dot(vector_at(row + 3), twists[i].angular)
        out[i] += row[6 + mechanism.slots[i]] if i < mechanism.movable_count else 0


cdef inline int carrier_of(const Mechanism* mechanism, int link) noexcept nogil:
    """Return the link, or the anchor if the link stands still in the world, as other bodies' links do."""
    return mechanism.anchor if link >= mechanism.link_count or mechanism.is_held[link] else link


cdef inline void store_column(const double* values, double* top, int width) noexcept nogil:
    """Write six values down one column of a matrix."""
    cdef int row
    for row in range(6):
        top[row * width] = values[row]
