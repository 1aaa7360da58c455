"""Forward kinematics of a tree of links."""

cimport numpy as cnp
from libc.math cimport isfinite
from libc.stdlib cimport calloc, free

from body_tools.geometry.rigid cimport Pose

import numpy as np

from body_tools.errors import InputError
from body_tools.parallel import run_in_slices

cnp.import_array()

# Starting threads costs about as much as placing this many links.
cdef int LINKS_WORTH_A_THREAD = 30000


cdef class KinematicTree:
    def __cinit__(self, links, parents, drives, joint_names):
        cdef int index
        self.link_count = len(links)
        self.joint_count = len(joint_names)
        self.joint_names = tuple(joint_names)
        self.joints = <Joint*>calloc(self.link_count, sizeof(Joint))
        if self.joints == NULL:
            raise MemoryError()
        for index in range(self.link_count):
            describe_joint(&self.joints[index], links[index], parents[index], drives[index])
        self.root = self.joints[0].constant

    def __dealloc__(self):
        free(self.joints)

    cdef object checked_poses(self, object q):
        """`q` as a C-ordered array of finite floats, (joints,) or (N, joints). Raises InputError."""
        cdef cnp.ndarray poses
        if (
            cnp.PyArray_CheckExact(q)
            and cnp.PyArray_TYPE(q) == cnp.NPY_DOUBLE
            and cnp.PyArray_ISCARRAY_RO(q)
        ):
            poses = q
        else:
            try:
                poses = np.array(q, dtype=np.float64, order="C")
            except (TypeError, ValueError) as error:
                raise InputError(
                    f"q must be an array of numbers; body.configuration makes one from names ({error})"
                ) from None
        if not 1 <= poses.ndim <= 2 or poses.shape[poses.ndim - 1] != self.joint_count:
            raise InputError(
                f"q must have shape ({self.joint_count},) or (N, {self.joint_count}), "
                f"one value for each of body.joint_names, not {(<object>poses).shape}"
            )
        cdef const double* values = <const double*>cnp.PyArray_DATA(poses)
        cdef Py_ssize_t index, size = cnp.PyArray_SIZE(poses)
        for index in range(size):
            if not isfinite(values[index]):
                raise InputError(
                    f"joint '{self.joint_names[index % self.joint_count]}' has the non-finite value "
                    f"{values[index]}"
                )
        return poses

    def check(self, q):
        return self.checked_poses(q)

    def fk(self, q, T_world_root):
        cdef cnp.ndarray poses = self.checked_poses(q)
        cdef Pose root = self.root
        if T_world_root is not None:
            root = (<const Pose*>cnp.PyArray_DATA(T_world_root))[0]
        if poses.ndim == 2:
            return fk_of_many(self, poses, root)
        cdef cnp.npy_intp[3] shape = [self.link_count, 4, 4]
        cdef cnp.ndarray result = cnp.PyArray_SimpleNew(3, shape, cnp.NPY_DOUBLE)
        write_matrices(self, <const double*>cnp.PyArray_DATA(poses), &root, <double*>cnp.PyArray_DATA(result))
        return result


cdef object fk_of_many(KinematicTree tree, cnp.ndarray poses, Pose root):
    cdef cnp.ndarray result = np.empty((len(poses), tree.link_count, 4, 4))

    def fill(Py_ssize_t start, Py_ssize_t stop):
        cdef const double* q = <const double*>cnp.PyArray_DATA(poses)
        cdef double* out = <double*>cnp.PyArray_DATA(result)
        cdef Py_ssize_t index
        with nogil:
            for index in range(start, stop):
                write_matrices(tree, q + index * tree.joint_count, &root, out + index * tree.link_count * 16)

    run_in_slices(fill, len(poses), LINKS_WORTH_A_THREAD // tree.link_count + 1)
    return result


cdef inline void write_matrices(
    KinematicTree tree, const double* q, const Pose* root, double* out
) noexcept nogil:
    cdef const Joint* joints = tree.joints
    cdef int link
    cdef double* matrix
    (<Pose*>out)[0] = root[0]
    for link in range(tree.link_count):
        matrix = out + 16 * link
        if link:
            place_link(&joints[link], q, <Pose*>(out + 16 * joints[link].parent), <Pose*>matrix)
        matrix[12] = matrix[13] = matrix[14] = 0
        matrix[15] = 1


cdef void describe_joint(Joint* joint, link, int parent, drive) except *:
    cdef const double[:, :] rest = link.T_parent_link
    cdef int row, column, after, before
    cdef double along
    joint.parent = parent
    joint.axis = link.axis.tolist()
    if drive is not None:
        joint.kind = REVOLUTE if link.joint_type == "revolute" else PRISMATIC
        joint.slot, joint.multiplier, joint.offset = drive
    for row in range(3):
        along = 0
        for column in range(4):
            joint.constant.m[row][column] = rest[row, column]
        for column in range(3):
            along += rest[row, column] * joint.axis[column]
        if joint.kind == PRISMATIC:
            joint.odd.m[row][3] = along
        elif joint.kind == REVOLUTE:
            # Rodrigues' formula, with the rest rotation multiplied in.
            for column in range(3):
                after, before = (column + 1) % 3, (column + 2) % 3
                joint.constant.m[row][column] = along * joint.axis[column]
                joint.even.m[row][column] = rest[row, column] - along * joint.axis[column]
                joint.odd.m[row][column] = (
                    rest[row, after] * joint.axis[before] - rest[row, before] * joint.axis[after]
                )
