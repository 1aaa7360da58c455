"""Checks the poses that callers give, and converts between arrays and the kernels' structs.

A pose is a 4x4 matrix or (x, y, z, qx, qy, qz, qw). Every call that takes one reads it here.
"""

from libc.math cimport fabs
from libc.string cimport memcpy

from body_tools._native.arrays cimport (
    as_doubles, dimensions_of, doubles_of, first_non_finite, new_doubles, shape_of,
)
from body_tools._native.joint cimport BALL, FIXED, PRISMATIC, REVOLUTE, set_joint_geometry
from body_tools._native.pose cimport identity_pose, set_column
from body_tools._native.quaternion cimport get_quaternion, quaternion_length, set_rotation
from body_tools._native.vector cimport cross, dot, store_vector, vector_at

from body_tools.errors import InputError, NonFiniteError, ZeroQuaternionError

# A matrix that was rounded to single precision passes.
cdef double RIGID_TOLERANCE = 1e-6
cdef double SHORTEST_QUATERNION = 1e-9

cdef str FORMS = "a 4x4 matrix or (x, y, z, qx, qy, qz, qw)"
cdef dict JOINT_KINDS = {"fixed": FIXED, "revolute": REVOLUTE, "prismatic": PRISMATIC, "ball": BALL}


cdef int read_pose(object values, str what, Pose* out) except -1:
    """Check one pose and write it to `out`. Raises InputError, which names it as `what`."""
    cdef double numbers[7]
    cdef PoseList poses = PoseList(&numbers[0], 7, 0)
    if copy_seven_numbers(values, numbers):
        check_poses(numbers, 7, 1, what)
    else:
        values = read_poses(values, what, ONE_POSE, &poses)
    pose_at(&poses, 0, out)
    return 0


cdef bint copy_seven_numbers(object values, double* out) except -1:
    """Take a tuple or a list of seven numbers without numpy, whose conversion costs half as much as FK."""
    cdef int index
    if not (type(values) is tuple or type(values) is list) or len(values) != 7:
        return False
    for index in range(7):
        number = values[index]
        if not (isinstance(number, float) or (type(number) is int and -1e18 < number < 1e18)):
            return False
        out[index] = number
    return True


cdef object read_poses(object values, str what, Py_ssize_t count, PoseList* out):
    """Check one pose or `count` of them. `out` points into the result, which the caller must keep."""
    try:
        array = as_doubles(values)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{what} must be numbers, as {FORMS}: {error}") from None
    cdef const Py_ssize_t* shape = shape_of(array)
    cdef int dimensions = dimensions_of(array), leading = -1
    if dimensions >= 1 and shape[dimensions - 1] == 7:
        out.width, leading = 7, dimensions - 1
    elif dimensions >= 2 and shape[dimensions - 2] == shape[dimensions - 1] == 4:
        out.width, leading = 16, dimensions - 2
    if not (leading == 0 or (leading == 1 and shape[0] == count)):
        shapes = "(4, 4) or (7,)" if count == ONE_POSE else f"(4, 4), (7,), ({count}, 4, 4) or ({count}, 7)"
        raise InputError(f"{what} must have shape {shapes}, not {array.shape}: a pose is {FORMS}")
    out.numbers, out.stride = doubles_of(array), leading * out.width
    check_poses(out.numbers, out.width, count if leading else 1, what)
    return array


cdef int check_poses(const double* numbers, int width, Py_ssize_t count, str what) except -1:
    """Raise InputError unless each of `count` poses, of 16 or 7 numbers, is finite and rigid."""
    cdef Py_ssize_t index, faulty = first_non_finite(numbers, width * count)
    for index in range(count if faulty < 0 else faulty // width):
        if width == 16 and not matrix_is_rigid(numbers + 16 * index):
            cause = "is not a rigid transform (a rotation and a translation)"
            raise InputError(f"{one_of(what, index, count)} {cause}")
        if width == 7 and quaternion_length(numbers + 7 * index + 3) < SHORTEST_QUATERNION:
            name = one_of(f"{what}'s quaternion", index, count)
            raise ZeroQuaternionError(f"{name} is zero; no rotation is (0, 0, 0, 1)")
    if faulty >= 0:
        raise NonFiniteError(f"{one_of(what, faulty // width, count)} holds a non-finite number")
    return 0


cdef str one_of(str what, Py_ssize_t index, Py_ssize_t count):
    return f"{what} (pose {index})" if count > 1 else what


cdef inline bint matrix_is_rigid(const double* T) noexcept nogil:
    cdef bint rigid = dot(cross(vector_at(T), vector_at(T + 4)), vector_at(T + 8)) > 0
    cdef int i, j
    for i in range(4):
        rigid &= fabs(T[12 + i] - (i == 3)) < RIGID_TOLERANCE
    for i in range(3):
        for j in range(i + 1):
            rigid &= fabs(dot(vector_at(T + 4 * i), vector_at(T + 4 * j)) - (i == j)) < RIGID_TOLERANCE
    return rigid


cdef void pose_at(const PoseList* poses, Py_ssize_t index, Pose* out) noexcept nogil:
    cdef const double* numbers = poses.numbers + index * poses.stride
    if poses.width == 16:
        memcpy(out, numbers, sizeof(Pose))
    else:
        set_column(out, 3, vector_at(numbers))
        set_normalised_rotation(out, numbers + 3)


cdef inline void set_normalised_rotation(Pose* pose, const double* xyzw) noexcept nogil:
    cdef double unit[4]
    cdef int index
    # The squares of a huge quaternion would overflow.
    cdef double scale = 1 if quaternion_length(xyzw) < 1e100 else 1e-200
    for index in range(4):
        unit[index] = scale * xyzw[index]
    cdef double size = quaternion_length(unit)
    for index in range(4):
        unit[index] /= size
    set_rotation(pose, unit)


cdef inline void write_matrix(const Pose* pose, double* out) noexcept nogil:
    memcpy(out, pose, sizeof(Pose))
    out[12], out[13], out[14], out[15] = 0, 0, 0, 1


cdef object matrix_of(const Pose* pose):
    cdef Py_ssize_t[2] shape = [4, 4]
    matrix = new_doubles(2, shape)
    write_matrix(pose, doubles_of(matrix))
    return matrix


cdef object shaped(object values, int dimensions, Py_ssize_t size):
    """Return a vector or a square matrix as doubles, so that no kernel reads past its end."""
    array = as_doubles(values)
    cdef const Py_ssize_t* shape = shape_of(array)
    if dimensions_of(array) != dimensions or not shape[0] == shape[dimensions - 1] == size:
        raise InputError(f"expected an array of shape {(size,) * dimensions}, not {array.shape}")
    return array


cdef int load_pose(object matrix, Pose* out) except -1:
    matrix = shaped(matrix, 2, 4)
    memcpy(out, doubles_of(matrix), sizeof(Pose))
    return 0


cdef Vector load_vector(object values) except *:
    values = shaped(values, 1, 3)
    return vector_at(doubles_of(values))


cdef int load_joint(Joint* joint, kind, T_parent_joint, axis, int parent, drive) except -1:
    """`kind` is a key of JOINT_KINDS, and `drive` is (slot, multiplier, offset)."""
    cdef Pose pose
    load_pose(T_parent_joint, &pose)
    set_joint_geometry(joint, &pose, load_vector(axis))
    joint.kind, joint.parent = JOINT_KINDS[kind], parent
    joint.slot, joint.multiplier, joint.offset = drive
    return 0


def pose_matrices(values, str what, Py_ssize_t count=ONE_POSE):
    cdef PoseList poses
    cdef Pose pose
    cdef Py_ssize_t index
    cdef Py_ssize_t[3] shape = [count, 4, 4]
    values = read_poses(values, what, count, &poses)
    matrices = new_doubles(3, shape) if poses.stride else new_doubles(2, &shape[1])
    cdef double* out = doubles_of(matrices)
    for index in range(count if poses.stride else 1):
        pose_at(&poses, index, &pose)
        write_matrix(&pose, out + 16 * index)
    return matrices


def is_rigid(T):
    T = shaped(T, 2, 4)
    return matrix_is_rigid(doubles_of(T))


def rotation_from_quaternion(xyzw):
    cdef Pose pose
    cdef int row
    cdef Py_ssize_t[2] shape = [3, 3]
    xyzw = shaped(xyzw, 1, 4)
    cdef const double* numbers = doubles_of(xyzw)
    if first_non_finite(numbers, 4) >= 0:
        raise NonFiniteError("the quaternion holds a non-finite number")
    if quaternion_length(numbers) < SHORTEST_QUATERNION:
        raise ZeroQuaternionError("the quaternion is zero")
    set_normalised_rotation(&pose, numbers)
    R = new_doubles(2, shape)
    for row in range(3):
        store_vector(vector_at(pose.m[row]), doubles_of(R) + 3 * row)
    return R


def quaternion_from_rotation(R):
    cdef Pose pose = identity_pose()
    cdef int row
    cdef Py_ssize_t size = 4
    R = shaped(R, 2, 3)
    for row in range(3):
        store_vector(vector_at(doubles_of(R) + 3 * row), pose.m[row])
    xyzw = new_doubles(1, &size)
    get_quaternion(&pose, doubles_of(xyzw))
    return xyzw
