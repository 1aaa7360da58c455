# Steps (see steps.py), and a chain of them whose end is to reach a point.

from body_tools.geometry.rigid cimport Pose, compose, move_point, sine_cosine
from body_tools.scene.ik.vectors cimport distance


cdef enum StepKind:
    TURN = 0
    SLIDE = 1
    BALL = 2


ctypedef struct Step:
    Pose T_parent_step
    double multiplier
    double offset
    int kind
    int parent
    int slot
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
    double tip[3]  # the end, in the last frame
    double end[3]  # the end and the target, in the frame that frames[0] is given in
    double target[3]
    bint may_jump  # whether a joint may go round the other way, and a limb change its branch


cdef inline int load_pose(Pose* pose, const double[:, :] matrix) except -1:
    cdef int row, column
    for row in range(3):
        for column in range(4):
            pose.m[row][column] = matrix[row, column]
    return 0


cdef inline int load_step(Step* step, object source) except -1:
    step.kind, step.parent, step.slot = source.kind, source.parent, source.slot
    step.multiplier, step.offset, step.coupled = source.multiplier, source.offset, source.coupled
    return load_pose(&step.T_parent_step, source.T_parent_step)


cdef inline void place_step(const Step* step, const double* values, Pose* frames, Pose* out) noexcept nogil:
    cdef double value = step.multiplier * values[step.slot] + step.offset
    cdef double sine, cosine, x, y, z, w
    cdef Pose turn
    cdef int row
    compose(&frames[step.parent], &step.T_parent_step, out)
    if step.kind == TURN:
        sine_cosine(value, &sine, &cosine)
        for row in range(3):
            x, y = out.m[row][0], out.m[row][1]
            out.m[row][0], out.m[row][1] = cosine * x + sine * y, cosine * y - sine * x
    elif step.kind == SLIDE:
        for row in range(3):
            out.m[row][3] += value * out.m[row][2]
    else:
        x, y, z, w = values[step.slot], values[step.slot + 1], values[step.slot + 2], values[step.slot + 3]
        turn.m[0] = [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w), 0]
        turn.m[1] = [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w), 0]
        turn.m[2] = [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y), 0]
        compose(out, &turn, out)


cdef inline void place_steps(const Step* steps, int count, const double* values, Pose* frames) noexcept nogil:
    cdef int index
    for index in range(count):
        place_step(&steps[index], values, frames, &frames[index + 1])


cdef inline double place_chain(Chain* chain) noexcept nogil:
    """Renews the frames and the end, and returns the end's distance from the target."""
    place_steps(chain.steps, chain.count, chain.values, chain.frames)
    move_point(&chain.frames[chain.count], chain.tip, chain.end)
    return distance(chain.end, chain.target)


cdef inline bint can_move(const Chain* chain, int index) noexcept nogil:
    cdef int slot = chain.steps[index].slot
    return slot < chain.movable and chain.lower[slot] < chain.upper[slot]


cdef inline void turn_ball(double* xyzw, const double* axis, double angle) noexcept nogil:
    """Turns a ball about a unit axis in its own frame."""
    cdef double s, c, x = xyzw[0], y = xyzw[1], z = xyzw[2], w = xyzw[3]
    cdef int i
    sine_cosine(angle / 2, &s, &c)
    xyzw[0] = c * x + s * (w * axis[0] + y * axis[2] - z * axis[1])
    xyzw[1] = c * y + s * (w * axis[1] + z * axis[0] - x * axis[2])
    xyzw[2] = c * z + s * (w * axis[2] + x * axis[1] - y * axis[0])
    xyzw[3] = c * w - s * (x * axis[0] + y * axis[1] + z * axis[2])
    # One Newton step towards unit length stops rounding from adding up.
    s = 1.5 - 0.5 * (xyzw[0] * xyzw[0] + xyzw[1] * xyzw[1] + xyzw[2] * xyzw[2] + xyzw[3] * xyzw[3])
    for i in range(4):
        xyzw[i] *= s
