# How far a loop is open, and how fast that changes. It needs only the poses of the loop's two links.

from libc.string cimport memset

from body_tools._native.arguments cimport load_pose
from body_tools._native.joint cimport Twist
from body_tools._native.pose cimport Pose, column_of, compose, origin_of, rotate_back, to_local
from body_tools._native.rotation cimport rotation_vector_between, shortest_rotation
from body_tools._native.vector cimport Vector, scaled, store_vector


# The joint that closes a loop. Its axis is Z in both of its frames. See Loop in loops.py.
ctypedef struct Loop:
    Pose T_first_joint
    Pose T_second_joint
    int first  # the indices of the two links' poses
    int second
    bint slides  # along the axis
    int free_rotations  # 0, 1 about the axis, or 3


# The joint's two frames in the world, which coincide but for its free motions when the loop is closed.
ctypedef struct LoopEnds:
    Pose first
    Pose second


cdef inline int load_loop(Loop* loop, object source) except -1:
    load_pose(source.T_first_joint, &loop.T_first_joint)
    load_pose(source.T_second_joint, &loop.T_second_joint)
    loop.first, loop.second, loop.slides = source.first, source.second, source.type == "piston"
    loop.free_rotations = 0 if source.type == "fixed" else 3 if source.type == "ball" else 1
    return 0


cdef inline void place_ends(const Loop* loop, const Pose* T_world_links, LoopEnds* ends) noexcept nogil:
    compose(&T_world_links[loop.first], &loop.T_first_joint, &ends.first)
    compose(&T_world_links[loop.second], &loop.T_second_joint, &ends.second)


cdef inline void clear_free_rows(const Loop* loop, double* rows) noexcept nogil:
    if loop.slides:
        rows[2] = 0
    memset(rows + 6 - loop.free_rotations, 0, loop.free_rotations * sizeof(double))


cdef inline void loop_residual(const Loop* loop, const LoopEnds* ends, double* residual) noexcept nogil:
    """Write the second end's offset and rotation vector in the first end's frame: six numbers, 0 if free."""
    cdef Vector rotation = Vector(0, 0, 0)
    cdef double angle
    if loop.free_rotations == 0:
        rotation = rotation_vector_between(&ends.first, &ends.second)
    elif loop.free_rotations == 1:
        angle = shortest_rotation(column_of(&ends.first, 2), column_of(&ends.second, 2), &rotation)
        rotation = scaled(rotation, angle)
    store_vector(to_local(&ends.first, origin_of(&ends.second)), residual)
    store_vector(rotate_back(&ends.first, rotation), residual + 3)
    clear_free_rows(loop, residual)


cdef inline void loop_rate(const Loop* loop, const LoopEnds* ends, Twist twist, double* rate) noexcept nogil:
    """Write one column of the residual's Jacobian. Its last three rows are exact where the loop is closed.

    `twist` is a joint's, at the origin of the second end. The column is for a joint that carries the second
    link and not the first. For one that carries only the first, negate it.
    """
    store_vector(rotate_back(&ends.first, twist.linear), rate)
    store_vector(rotate_back(&ends.first, twist.angular), rate + 3)
    clear_free_rows(loop, rate)
