from body_tools._native.joint cimport Joint
from body_tools._native.pose cimport Pose
from body_tools._native.vector cimport Vector


# Checked poses, read in place from the array that `read_poses` returns.
ctypedef struct PoseList:
    const double* numbers
    int width  # 16 for a matrix, or 7
    Py_ssize_t stride  # 0 where one pose stands for all


cdef enum:
    ONE_POSE = -1  # the `count` of a call that is no batch

cdef int read_pose(object values, str what, Pose* out) except -1
cdef object read_poses(object values, str what, Py_ssize_t count, PoseList* out)
cdef void pose_at(const PoseList* poses, Py_ssize_t index, Pose* out) noexcept nogil
cdef int check_poses(const double* numbers, int width, Py_ssize_t count, str what) except -1
cdef object matrix_of(const Pose* pose)

# These take the package's own values, which were checked when they were made.
cdef int load_pose(object matrix, Pose* out) except -1
cdef Vector load_vector(object values) except *
cdef int load_joint(Joint* joint, kind, T_parent_joint, axis, int parent, drive) except -1
