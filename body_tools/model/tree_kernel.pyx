"""FK, the centre of mass and their Jacobians: checks the arguments, and hands the poses to tree_lanes.h."""

cimport cython
from libc.stdint cimport uintptr_t
from libc.stdlib cimport free, malloc

from body_tools._native.arguments cimport load_joint, load_pose, load_vector, pose_at, read_pose, read_poses
from body_tools._native.arrays cimport (
    allocate, as_doubles, dimensions_of, doubles_of, first_non_finite, is_plain_array, new_doubles, shape_of,
)

import numpy as np

from body_tools.errors import InputError, NonFiniteError, UnknownNameError
from body_tools.parallel import run_in_slices


cdef extern from "body_tools/model/tree_query.h" nogil:
    ctypedef enum Quantity:
        LINK_POSES
        FRAME_POSE
        FRAME_JACOBIAN
        CENTER_OF_MASS
        COM_JACOBIAN

    ctypedef struct TreeQuery:
        Quantity quantity
        const Joint* joints
        const LinkMass* masses
        int joint_count
        int link_count
        const int* chain
        Pose T_link_frame
        int root_columns
        Py_ssize_t result_size

    ctypedef void (*Evaluator "TreeEvaluator*")(
        const TreeQuery*, const double*, const Pose*, Py_ssize_t, Py_ssize_t, double*, void*
    ) noexcept nogil

    enum: MOST_LANES
    const char* BASELINE_NAME
    Evaluator evaluate_scalar, evaluate_baseline
    Evaluator avx2_evaluator()
    Evaluator avx512_evaluator()
    size_t workspace_size(const TreeQuery* query)


cdef enum:
    # A batch converts its root poses this many at a time, so that they take no memory to speak of.
    ROOTS_AT_A_TIME = 16 * MOST_LANES
    # For a body of about this size, one pose is worked out on the stack.
    FEW_LINKS = 128
    # Starting threads costs about as much as working out this many numbers.
    NUMBERS_WORTH_A_THREAD = 1000000


# The instruction sets that this CPU has, each with the address of its evaluator. The widest comes last.
cdef dict EVALUATORS = {
    name: address
    for name, address in (
        (BASELINE_NAME.decode(), <uintptr_t>evaluate_baseline),
        ("avx2", <uintptr_t>avx2_evaluator()),
        ("avx512", <uintptr_t>avx512_evaluator()),
    )
    if address
}
INSTRUCTION_SETS = tuple(EVALUATORS)
cdef Evaluator evaluate_lanes


def use_instruction_set(name):
    global evaluate_lanes
    if name not in EVALUATORS:
        raise UnknownNameError("instruction set", name, INSTRUCTION_SETS)
    evaluate_lanes = <Evaluator><uintptr_t>EVALUATORS[name]


use_instruction_set(INSTRUCTION_SETS[len(INSTRUCTION_SETS) - 1])


@cython.final
cdef class KinematicTree:
    def __cinit__(self, links, parents, drives, joint_names):
        cdef double total_mass = sum([link.mass for link in links]) or 1
        cdef LinkMass* mass
        cdef int index
        self.link_count, self.joint_count = len(links), len(joint_names)
        self.joint_names, self.owners = tuple(joint_names), []
        self.joints = <Joint*>allocate(self.owners, self.link_count, sizeof(Joint))
        self.masses = <LinkMass*>allocate(self.owners, self.link_count, sizeof(LinkMass))
        for index in range(self.link_count - 1, -1, -1):
            link, drive, mass = links[index], drives[index], &self.masses[index]
            kind, drive = ("fixed", (0, 0, 0)) if drive is None else (link.joint_type, drive)
            load_joint(&self.joints[index], kind, link.T_parent_link, link.axis, parents[index], drive)
            mass.center, mass.share = load_vector(link.center_of_mass), link.mass / total_mass
            mass.subtree_share += mass.share
            if index:
                self.masses[self.joints[index].parent].subtree_share += mass.subtree_share
        self.root = self.joints[0].T_parent_joint

    cpdef object check(self, object q):
        try:
            poses = as_doubles(q)
        except (TypeError, ValueError, OverflowError) as error:
            raise InputError(
                f"q must be an array of numbers; body.configuration makes one from names ({error})"
            ) from None
        cdef int dimensions = dimensions_of(poses)
        if not 1 <= dimensions <= 2 or shape_of(poses)[dimensions - 1] != self.joint_count:
            raise InputError(
                f"q must have shape ({self.joint_count},) or (N, {self.joint_count}), "
                f"one value for each of body.joint_names, not {poses.shape}"
            )
        cdef const double* values = doubles_of(poses)
        cdef Py_ssize_t size = self.joint_count * (shape_of(poses)[0] if dimensions == 2 else 1)
        cdef Py_ssize_t faulty = first_non_finite(values, size)
        if faulty >= 0:
            name = self.joint_names[faulty % self.joint_count]
            raise NonFiniteError(f"joint '{name}' has the non-finite value {values[faulty]}")
        return poses

    cdef int read_root(self, object T_world_root, Pose* out) except -1:
        """Check a caller's root pose. None stands for the file's, which is not judged again."""
        if T_world_root is None:
            out[0] = self.root
            return 0
        return read_pose(T_world_root, "T_world_root", out)

    cdef object read_roots(self, object T_world_root, Py_ssize_t count, PoseList* out):
        """Check one root pose or `count` of them. The caller must keep the result while it uses `out`."""
        if T_world_root is None:
            out[0] = PoseList(&self.root.m[0][0], 16, 0)
            return self
        return read_poses(T_world_root, "T_world_root", count, out)

    def fk(self, q, T_world_root, out=None):
        cdef TreeQuery query = tree_query(self, LINK_POSES, False)
        cdef Py_ssize_t[4] shape = [0, self.link_count, 4, 4]
        return answer(self, &query, q, T_world_root, shape, 4, out)

    def center_of_mass(self, q, T_world_root):
        cdef TreeQuery query = tree_query(self, CENTER_OF_MASS, False)
        cdef Py_ssize_t[2] shape = [0, 3]
        return answer(self, &query, q, T_world_root, shape, 2, None)

    def com_jacobian(self, q, T_world_root, bint floating):
        cdef TreeQuery query = tree_query(self, COM_JACOBIAN, floating)
        cdef Py_ssize_t[3] shape = [0, 3, query.root_columns + self.joint_count]
        return answer(self, &query, q, T_world_root, shape, 3, None)

    def frame_pose(self, int link, T_link_frame, q, T_world_root):
        cdef TreeQuery query = tree_query(self, FRAME_POSE, False)
        cdef Py_ssize_t[3] shape = [0, 4, 4]
        return answer_for_frame(self, &query, link, T_link_frame, q, T_world_root, shape)

    def jacobian(self, int link, T_link_frame, q, T_world_root, bint floating):
        cdef TreeQuery query = tree_query(self, FRAME_JACOBIAN, floating)
        cdef Py_ssize_t[3] shape = [0, 6, query.root_columns + self.joint_count]
        return answer_for_frame(self, &query, link, T_link_frame, q, T_world_root, shape)


cdef inline TreeQuery tree_query(KinematicTree tree, Quantity quantity, bint floating) noexcept:
    """Return a query on the whole tree."""
    cdef TreeQuery query
    query.quantity, query.root_columns = quantity, 6 if floating else 0
    query.joints, query.masses, query.chain = tree.joints, tree.masses, NULL
    query.joint_count, query.link_count = tree.joint_count, tree.link_count
    return query


cdef object answer_for_frame(
    KinematicTree tree, TreeQuery* query, int link, T_link_frame, q, T_world_root, Py_ssize_t* shape
):
    """Narrow the query to the links from the root to `link`, and answer it."""
    if not 0 <= link < tree.link_count:
        raise IndexError(link)
    load_pose(T_link_frame, &query.T_link_frame)
    # A link's index is at least its depth.
    cdef int few[FEW_LINKS]
    cdef int* links = &few[0] if link < FEW_LINKS else <int*>malloc((link + 1) * sizeof(int))
    if links == NULL:
        raise MemoryError()
    cdef int* first = links + link + 1
    query.link_count = 0
    while link >= 0:
        first -= 1
        first[0], link = link, tree.joints[link].parent
        query.link_count += 1
    query.chain = first
    try:
        return answer(tree, query, q, T_world_root, shape, 3, None)
    finally:
        if links != few:
            free(links)


cdef object answer(
    KinematicTree tree, TreeQuery* query, q, T_world_root, Py_ssize_t* shape, int dimensions, out
):
    """Answer for one pose or N. `shape` is a batch's, and has room for N at its start."""
    cdef Pose root
    cdef int axis
    poses = tree.check(q)
    query.result_size = 1
    for axis in range(1, dimensions):
        query.result_size *= shape[axis]
    if dimensions_of(poses) == 2:
        shape[0] = shape_of(poses)[0]
        return answer_batch(tree, query, poses, T_world_root, result_array(out, dimensions, shape))
    tree.read_root(T_world_root, &root)
    results = result_array(out, dimensions - 1, shape + 1)
    cdef const double* values = doubles_of(poses)
    cdef double* numbers = doubles_of(results)
    cdef double small[16 * FEW_LINKS]
    cdef size_t size = workspace_size(query) * sizeof(double)
    cdef void* workspace = <void*>small if size <= sizeof(small) else malloc(size)
    if workspace == NULL:
        raise MemoryError()
    evaluate_scalar(query, values, &root, 0, 1, numbers, workspace)
    if workspace != <void*>small:
        free(workspace)
    return results


cdef object result_array(out, int dimensions, const Py_ssize_t* shape):
    """Return a new array, or the caller's if results can be written straight into it."""
    if out is None:
        return new_doubles(dimensions, shape)
    cdef bint fits = is_plain_array(out) and dimensions_of(out) == dimensions
    cdef int axis
    for axis in range(dimensions if fits else 0):
        fits &= shape_of(out)[axis] == shape[axis]
    if not (fits and out.flags.writeable):
        wanted = tuple([shape[axis] for axis in range(dimensions)])
        raise InputError(f"out must be a writable, C-ordered array of float64 with shape {wanted}")
    return out


cdef object answer_batch(KinematicTree tree, const TreeQuery* query, poses, T_world_root, results):
    cdef PoseList roots
    roots_owner = tree.read_roots(T_world_root, len(poses), &roots)
    if np.may_share_memory(results, poses) or (
        T_world_root is not None and np.may_share_memory(results, roots_owner)
    ):
        results[...] = answer_batch(tree, query, poses, T_world_root, np.empty_like(results))
        return results
    cdef const double* q = doubles_of(poses)
    cdef double* numbers = doubles_of(results)

    def fill(Py_ssize_t start, Py_ssize_t stop):
        cdef size_t alignment = MOST_LANES * sizeof(double)
        cdef char* memory = <char*>malloc((workspace_size(query) + 1) * alignment)
        if memory == NULL:
            raise MemoryError()
        with nogil:
            evaluate_slice(query, q, &roots, start, stop, numbers, memory + -<uintptr_t>memory % alignment)
            free(memory)

    run_in_slices(fill, len(poses), NUMBERS_WORTH_A_THREAD // (12 * query.link_count + query.result_size) + 1)
    return results


cdef void evaluate_slice(
    const TreeQuery* query, const double* q, const PoseList* roots, Py_ssize_t start, Py_ssize_t stop,
    double* results, void* workspace,
) noexcept nogil:
    cdef Pose converted[ROOTS_AT_A_TIME]
    cdef Py_ssize_t index, count
    while start < stop:
        count = min(stop - start, <Py_ssize_t>ROOTS_AT_A_TIME)
        for index in range(count if roots.stride else 1):
            pose_at(roots, start + index, &converted[index])
        evaluate_lanes(
            query, q + start * query.joint_count, converted, roots.stride != 0, count,
            results + start * query.result_size, workspace,
        )
        start += count
