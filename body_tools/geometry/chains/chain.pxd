# Steps (see steps.py), and a chain of them whose end is to reach a point.

from body_tools._native.arguments cimport load_joint
from body_tools._native.joint cimport BALL, Joint, joint_value, place_joint
from body_tools._native.pose cimport Pose, compose, identity_pose, transform_point
from body_tools._native.quaternion cimport set_rotation
from body_tools._native.rotation cimport sine_cosine
from body_tools._native.vector cimport Vector, distance


# A joint whose axis is Z. Its `parent` is a frame: step i leads to frame i + 1.
ctypedef struct Step:
    Joint joint
    bint coupled


# Step i hangs on frames[i]. Only the first `movable` of the values may change.
ctypedef struct Chain:
    const Step* steps
    int count
    int movable
    double* values
    const double* lower
    const double* upper
    Pose* frames
    Vector tip  # the end, in the last frame
    Vector end  # the end and the target, in the frame that frames[0] is given in
    Vector target
    bint may_jump  # whether a joint may go round the other way, and a limb change its branch


cdef inline int load_step(Step* step, object source) except -1:
    step.coupled = source.coupled
    drive = source.slot, source.multiplier, source.offset
    return load_joint(&step.joint, source.kind, source.T_parent_step, (0, 0, 1), source.parent, drive)


cdef inline void place_step(const Step* steps, int index, const double* values, Pose* frames) noexcept nogil:
    cdef const Joint* joint = &steps[index].joint
    cdef Pose ball
    place_joint(joint, joint_value(joint, values), &frames[joint.parent], &frames[index + 1])
    if joint.kind == BALL:
        ball = identity_pose()
        set_rotation(&ball, &values[joint.slot])
        compose(&frames[index + 1], &ball, &frames[index + 1])


cdef inline void place_steps(const Step* steps, int count, const double* values, Pose* frames) noexcept nogil:
    cdef int index
    for index in range(count):
        place_step(steps, index, values, frames)


cdef inline double place_chain(Chain* chain) noexcept nogil:
    """Update the frames and the end, and return the end's distance from the target."""
    place_steps(chain.steps, chain.count, chain.values, chain.frames)
    chain.end = transform_point(&chain.frames[chain.count], chain.tip)
    return distance(chain.end, chain.target)


cdef inline bint can_move(const Chain* chain, int index) noexcept nogil:
    cdef int slot = chain.steps[index].joint.slot
    return slot < chain.movable and chain.lower[slot] < chain.upper[slot]


cdef inline void rotate_ball(double* xyzw, Vector axis, double angle) noexcept nogil:
    """Rotate a ball joint about a unit axis in its own frame."""
    cdef double s, c, x = xyzw[0], y = xyzw[1], z = xyzw[2], w = xyzw[3]
    cdef int i
    sine_cosine(angle / 2, &s, &c)
    xyzw[0] = c * x + s * (w * axis.x + y * axis.z - z * axis.y)
    xyzw[1] = c * y + s * (w * axis.y + z * axis.x - x * axis.z)
    xyzw[2] = c * z + s * (w * axis.z + x * axis.y - y * axis.x)
    xyzw[3] = c * w - s * (x * axis.x + y * axis.y + z * axis.z)
    # One Newton step towards unit length stops rounding from adding up.
    s = 1.5 - 0.5 * (xyzw[0] * xyzw[0] + xyzw[1] * xyzw[1] + xyzw[2] * xyzw[2] + xyzw[3] * xyzw[3])
    for i in range(4):
        xyzw[i] *= s
