"""Holds a plan as C tables, and answers requests from them without the GIL."""

cimport numpy as cnp
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.exc cimport PyErr_CheckSignals
from libc.stdlib cimport calloc, free

from body_tools.geometry.arrays cimport is_plain_matrix
from body_tools.geometry.rigid cimport Pose
from body_tools.kinematics.arguments cimport check_matrices, read_limits, refuse
from body_tools.kinematics.problem cimport Limits, Outcome, Problem, Range, Task, Work
from body_tools.kinematics.request cimport Request, allocate, answer
from body_tools.kinematics.result cimport IKResult
from body_tools.model.tree_kernel cimport KinematicTree
from body_tools.scene.ik.chain cimport Step, load_pose, load_step

from body_tools.errors import InputError
from body_tools.kinematics.targets import as_matrices, as_pose

cnp.import_array()

# A batch takes the GIL once for this many targets, to make their results and to look for Ctrl-C.
cdef enum:
    CHUNK = 256


cdef class SolverKernel:
    cdef Problem problem
    cdef KinematicTree tree
    cdef tuple names
    cdef tuple position_only
    cdef object standard_pose

    def __cinit__(self, plan, int method):
        cdef Problem* problem = &self.problem
        cdef int index
        links = plan.base_links + plan.other_links
        self.tree, self.standard_pose = plan.body.kinematic_tree, plan.body.standard_pose
        self.names = plan.body.joint_names, tuple([task.name for task in plan.tasks])
        self.position_only = tuple([not task.weights[3:].any() for task in plan.tasks[:plan.target_count]])
        problem.joints, problem.link_count = self.tree.joints, self.tree.link_count
        problem.joint_count, problem.step_count = self.tree.joint_count, len(plan.steps)
        problem.value_count, problem.variable_count = len(plan.slots), len(plan.variables)
        problem.task_count, problem.target_count = len(plan.tasks), plan.target_count
        problem.base_link_count, problem.needed_link_count = len(plan.base_links), len(links)
        problem.anchor, problem.placed, problem.root_moves = plan.anchor, plan.placed, plan.root_moves
        problem.length, problem.method = plan.length, method
        problem.ranges = <Range*>table(problem.joint_count, sizeof(Range))
        problem.steps = <Step*>table(problem.step_count, sizeof(Step))
        problem.slots = <int*>table(problem.value_count, sizeof(int))
        problem.tasks = <Task*>table(problem.task_count, sizeof(Task))
        problem.links = <int*>table(problem.needed_link_count, sizeof(int))
        for index in range(problem.joint_count):
            problem.ranges[index] = vars(plan.ranges[index])
        for index in range(problem.step_count):
            load_step(&problem.steps[index], plan.steps[index])
        for index in range(problem.value_count):
            problem.slots[index] = plan.slots[index]
        for index in range(problem.task_count):
            load_task(&problem.tasks[index], plan.tasks[index])
        for index in range(problem.needed_link_count):
            problem.links[index] = links[index]

    def __dealloc__(self):
        free(self.problem.ranges)
        free(self.problem.steps)
        free(self.problem.slots)
        free(self.problem.tasks)
        free(self.problem.links)

    cpdef cnp.ndarray check_targets(self, targets, bint many):
        if many or self.problem.target_count > 1 or not is_plain_matrix(targets):
            targets = as_matrices(targets, self.position_only, many)
        check_matrices(targets, "the target")
        return targets

    cpdef cnp.ndarray check_seed(self, seed, Py_ssize_t count):
        cdef cnp.ndarray poses
        try:
            poses = self.tree.checked_poses(self.standard_pose if seed is None else seed)
        except (InputError, OverflowError) as error:
            refuse(f"the seed: {error}", "non_finite" if "non-finite" in str(error) else "invalid_argument")
        if poses.ndim == 2 and poses.shape[0] != count:
            wanted = "one pose" if count < 0 else f"one pose, or one for each of the {count} targets"
            refuse(f"the seed must be {wanted}, not {poses.shape[0]} poses", "invalid_argument")
        return poses

    cpdef object check_root(self, T_world_root):
        if T_world_root is not None:
            if not is_plain_matrix(T_world_root):
                T_world_root = as_pose(T_world_root, "T_world_root")
            check_matrices(T_world_root, "T_world_root")
        return T_world_root

    cdef Pose root_pose(self, T_world_root) except *:
        checked = self.check_root(T_world_root)
        return self.tree.root if checked is None else (<const Pose*>cnp.PyArray_DATA(checked))[0]

    cdef IKResult new_result(self, Request* request):
        """A result into which `request` will write."""
        cdef IKResult result = IKResult.__new__(IKResult)
        cdef cnp.npy_intp size = self.problem.joint_count
        result.q, result.names = cnp.PyArray_SimpleNew(1, &size, cnp.NPY_DOUBLE), self.names
        result.moved = PyBytes_FromStringAndSize(NULL, size)
        request.q, request.moved = <double*>cnp.PyArray_DATA(result.q), PyBytes_AS_STRING(result.moved)
        return result

    def solve(self, target, seed, T_world_root, options, stance=None, start=None):
        cdef Limits limits
        cdef Request request
        cdef Work work
        read_limits(&limits, options)
        target, seed = self.check_targets(target, False), self.check_seed(seed, -1)
        stance = seed if stance is None else self.check_seed(stance, -1)
        start = seed if start is None else self.check_seed(start, -1)
        request.targets, request.seed = numbers(target), numbers(seed)
        request.stance, request.start = numbers(stance), numbers(start)
        request.T_world_root = self.root_pose(T_world_root)
        cdef IKResult result = self.new_result(&request)
        cdef void* memory = allocate(&self.problem, &work)
        if memory == NULL:
            raise MemoryError()
        with nogil:
            answer(&work, &limits, &request, &result.outcome)
            free(memory)
        return result

    def solve_slice(
        self, cnp.ndarray targets, cnp.ndarray seeds, T_world_root, options, Py_ssize_t start, Py_ssize_t stop
    ):
        cdef Limits limits
        cdef Request requests[CHUNK]
        cdef Outcome* outcomes[CHUNK]
        cdef Request* request
        cdef Work work
        cdef IKResult result
        cdef Py_ssize_t index, count, stride = self.problem.joint_count if seeds.ndim == 2 else 0
        cdef Pose root = self.root_pose(T_world_root)
        cdef list results = []
        read_limits(&limits, options)
        cdef void* memory = allocate(&self.problem, &work)
        if memory == NULL:
            raise MemoryError()
        try:
            while start < stop:
                count = min(stop - start, <Py_ssize_t>CHUNK)
                for index in range(count):
                    request = &requests[index]
                    request.targets = numbers(targets) + (start + index) * 16 * self.problem.target_count
                    request.seed = request.stance = request.start = numbers(seeds) + (start + index) * stride
                    request.T_world_root = root
                    result = self.new_result(request)
                    outcomes[index] = &result.outcome
                    results.append(result)
                with nogil:
                    for index in range(count):
                        answer(&work, &limits, &requests[index], outcomes[index])
                start += count
                PyErr_CheckSignals()
        finally:
            free(memory)
        return results


cdef inline const double* numbers(object array) noexcept:
    return <const double*>cnp.PyArray_DATA(<cnp.ndarray>array)


cdef void* table(Py_ssize_t count, size_t size) except NULL:
    cdef void* memory = calloc(count + 1, size)
    if memory == NULL:
        raise MemoryError()
    return memory


cdef int load_task(Task* task, source) except -1:
    load_pose(&task.T_link_frame, source.T_link_frame)
    load_pose(&task.T_step_frame, source.T_step_frame)
    task.link, task.frame, task.first_step = source.link, source.frame, source.first_step
    task.reach, task.can_move, task.weights = source.reach, source.can_move, source.weights.tolist()
    task.skewed = not task.weights[3] == task.weights[4] == task.weights[5]
    return 0
