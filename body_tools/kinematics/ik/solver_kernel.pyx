"""Holds a plan as C tables, and answers requests from them without the GIL."""

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY
from libc.stdlib cimport free

from body_tools._native.arguments cimport ONE_POSE, PoseList, check_poses, load_pose, pose_at
from body_tools._native.arrays cimport (
    allocate, dimensions_of, doubles_of, is_plain_array, new_doubles, shape_of,
)
from body_tools.geometry.chains.chain cimport Step, load_step
from body_tools.kinematics.ik.problem cimport (
    CCD, LEVENBERG_MARQUARDT, TWO_LINK, Closure, Effector, JointRange, Problem, Request, SolveOptions,
    Workspace,
)
from body_tools.kinematics.ik.request cimport answer, open_workspace
from body_tools.kinematics.ik.result cimport IKResult, Outcome
from body_tools.kinematics.loop cimport Loop, load_loop
from body_tools.model.tree_kernel cimport KinematicTree

from body_tools._native.arguments import pose_matrices
from body_tools.errors import InputError
from body_tools.kinematics.ik.targets import as_matrices
from body_tools.kinematics.reasons import IKError, Names, Reason, as_ik_error

METHODS = {"lm": LEVENBERG_MARQUARDT, "ccd": CCD, "two_link": TWO_LINK}

# A batch takes the GIL once for this many targets, to make their results and to look for Ctrl-C.
cdef enum:
    CHUNK = 256


cdef class SolverKernel:
    cdef Problem problem
    cdef KinematicTree tree
    cdef object names
    cdef tuple position_only
    cdef object standard_pose
    cdef tuple arguments
    cdef list owners

    def __cinit__(self, plan, method):
        cdef Problem* problem = &self.problem
        cdef int index
        self.arguments, self.owners = (plan, method), []
        links = plan.base_links + plan.other_links
        self.tree, self.standard_pose = plan.body.kinematic_tree, plan.body.standard_pose
        held = [effector.name for effector in plan.effectors] + [plan.body.link_names[plan.anchor]]
        loops = [loop.name for loop in plan.loops]
        self.names = Names(plan.body.joint_names, tuple(held), tuple(loops), len(plan.closures))
        targets = plan.effectors[:plan.target_count]
        self.position_only = tuple([not target.weights[3:].any() for target in targets])
        problem.joints, problem.link_count = self.tree.joints, self.tree.link_count
        problem.joint_count, problem.step_count = self.tree.joint_count, len(plan.steps)
        problem.value_count, problem.variable_count = len(plan.slots), len(plan.variables)
        problem.effector_count, problem.target_count = len(plan.effectors), plan.target_count
        problem.closure_count, problem.loop_count = len(plan.closures), len(plan.loops)
        problem.row_count = 6 * (problem.effector_count + problem.closure_count)
        problem.base_link_count, problem.needed_link_count = len(plan.base_links), len(links)
        problem.anchor, problem.placed, problem.root_moves = plan.anchor, plan.placed, plan.root_moves
        problem.length, problem.method = plan.length, METHODS[method]
        problem.ranges = <JointRange*>allocate(self.owners, problem.joint_count, sizeof(JointRange))
        problem.steps = <Step*>allocate(self.owners, problem.step_count, sizeof(Step))
        problem.slots = <int*>allocate(self.owners, problem.value_count, sizeof(int))
        problem.effectors = <Effector*>allocate(self.owners, problem.effector_count, sizeof(Effector))
        problem.links = <int*>allocate(self.owners, problem.needed_link_count, sizeof(int))
        problem.closures = <Closure*>allocate(self.owners, problem.closure_count, sizeof(Closure))
        problem.loops = <Loop*>allocate(self.owners, problem.loop_count, sizeof(Loop))
        for index in range(problem.closure_count):
            load_loop(&problem.closures[index].loop, plan.closures[index].loop)
            problem.closures[index].length = plan.closures[index].length
        for index in range(problem.loop_count):
            load_loop(&problem.loops[index], plan.loops[index])
        for index in range(problem.joint_count):
            problem.ranges[index] = vars(plan.ranges[index])
        for index in range(problem.step_count):
            load_step(&problem.steps[index], plan.steps[index])
        for index in range(problem.value_count):
            problem.slots[index] = plan.slots[index]
        for index in range(problem.effector_count):
            load_effector(&problem.effectors[index], plan.effectors[index])
        for index in range(problem.needed_link_count):
            problem.links[index] = links[index]

    def __reduce__(self):
        return SolverKernel, self.arguments

    cpdef object check_targets(self, targets, bint many):
        cdef Py_ssize_t count = self.problem.target_count
        try:
            if many or not is_plain_matrices(targets, count):
                targets = as_matrices(targets, self.position_only, many)
                count = targets.size // 16
            check_poses(doubles_of(targets), 16, count, "the target")
        except InputError as error:
            raise as_ik_error(error) from None
        return targets

    cpdef object check_seed(self, seed, Py_ssize_t count=ONE_POSE, str what="the seed"):
        try:
            poses = self.tree.check(self.standard_pose if seed is None else seed)
        except InputError as error:
            raise as_ik_error(error, f"{what}: ") from None
        if dimensions_of(poses) == 2 and shape_of(poses)[0] != count:
            wanted = "one pose" if count == ONE_POSE else f"one pose, or one for each of the {count} targets"
            raise IKError(f"{what} must be {wanted}, not {len(poses)} poses")
        return poses

    def check_root(self, T_world_root, Py_ssize_t count=ONE_POSE):
        try:
            return None if T_world_root is None else pose_matrices(T_world_root, "T_world_root", count)
        except InputError as error:
            raise as_ik_error(error) from None

    cdef IKResult new_result(self, Request* request):
        """Return a result into which `request` will write."""
        cdef IKResult result = IKResult.__new__(IKResult)
        cdef Py_ssize_t size = self.problem.joint_count
        result.q, result.names = new_doubles(1, &size), self.names
        result.moved = PyBytes_FromStringAndSize(NULL, size)
        request.q, request.moved = doubles_of(result.q), PyBytes_AS_STRING(result.moved)
        return result

    def solve(self, target, seed, T_world_root, options, stance=None, start=None, posture=None):
        cdef SolveOptions checked
        cdef Request request
        cdef Workspace work
        cdef Problem with_mass
        cdef const Problem* problem = &self.problem
        read_options(&checked, options)
        target, seed = self.check_targets(target, False), self.check_seed(seed)
        stance = seed if stance is None else self.check_seed(stance)
        start = seed if start is None else self.check_seed(start)
        request.targets, request.seed = doubles_of(target), doubles_of(seed)
        request.stance, request.start = doubles_of(stance), doubles_of(start)
        request.rest = NULL
        if posture is not None:
            rest_pose, center_of_mass, masses = posture
            if rest_pose is not None:
                request.rest = doubles_of(rest_pose)
            if center_of_mass is not None:
                with_mass, problem = self.problem, &with_mass
                add_mass_goal(&with_mass, center_of_mass, masses)
        try:
            self.tree.read_root(T_world_root, &request.T_world_root)
        except InputError as error:
            raise as_ik_error(error) from None
        cdef IKResult result = self.new_result(&request)
        cdef void* memory = open_workspace(problem, &work)
        if memory == NULL:
            raise MemoryError()
        with nogil:
            answer(&work, &checked, &request, &result.outcome)
            free(memory)
        return result

    def solve_slice(self, targets, seeds, T_world_roots, options):
        cdef SolveOptions checked
        cdef Request requests[CHUNK]
        cdef Outcome* outcomes[CHUNK]
        cdef Request* request
        cdef Workspace work
        cdef IKResult result
        cdef PoseList roots
        cdef Py_ssize_t index, count, start = 0, stop = len(targets)
        cdef Py_ssize_t stride = self.problem.joint_count if seeds.ndim == 2 else 0
        cdef const double* goals = doubles_of(targets)
        cdef const double* poses = doubles_of(seeds)
        _roots_owner = self.tree.read_roots(T_world_roots, stop, &roots)
        cdef list results = []
        read_options(&checked, options)
        cdef void* memory = open_workspace(&self.problem, &work)
        if memory == NULL:
            raise MemoryError()
        try:
            while start < stop:
                count = min(stop - start, <Py_ssize_t>CHUNK)
                for index in range(count):
                    request = &requests[index]
                    request.targets = goals + (start + index) * 16 * self.problem.target_count
                    request.seed = request.stance = request.start = poses + (start + index) * stride
                    request.rest = NULL
                    pose_at(&roots, start + index, &request.T_world_root)
                    result = self.new_result(request)
                    outcomes[index] = &result.outcome
                    results.append(result)
                with nogil:
                    for index in range(count):
                        answer(&work, &checked, &requests[index], outcomes[index])
                start += count
                PyErr_CheckSignals()
        finally:
            free(memory)
        return results


cdef inline bint is_plain_matrices(object value, Py_ssize_t count) noexcept:
    """Return whether this is an array of shape (4, 4) for a count of 1, or else (count, 4, 4)."""
    if not (is_plain_array(value) and dimensions_of(value) == (2 if count == 1 else 3)):
        return False
    cdef const Py_ssize_t* shape = shape_of(value)
    return shape[0] == shape[1] == 4 if count == 1 else shape[0] == count and shape[1] == shape[2] == 4


cdef int add_mass_goal(Problem* problem, point, KinematicTree tree) except -1:
    cdef int axis
    problem.mass.joints, problem.mass.masses = tree.joints, tree.masses
    problem.mass.link_count, problem.mass.axis_count = tree.link_count, len(point)
    for axis in range(problem.mass.axis_count):
        problem.mass.point[axis] = doubles_of(point)[axis]
    problem.row_count += 3
    return 0


cdef int load_effector(Effector* effector, source) except -1:
    load_pose(source.T_link_frame, &effector.T_link_frame)
    load_pose(source.T_step_frame, &effector.T_step_frame)
    effector.link, effector.frame, effector.first_step = source.link, source.frame, source.first_step
    effector.reach, effector.can_move = source.reach, source.can_move
    effector.weights = source.weights.tolist()
    effector.anisotropic = not effector.weights[3] == effector.weights[4] == effector.weights[5]
    return 0


cdef double read_number(object value, str name, bint is_tolerance) except -1:
    """A limit may be None or infinite, for none, or 0. A tolerance may not."""
    cdef double number = -1
    if value is None and not is_tolerance:
        return INFINITY
    try:
        number = value
    except (TypeError, OverflowError):
        pass
    if number != number or (is_tolerance and number == INFINITY):
        raise IKError(f"{name} is not finite", Reason.NON_FINITE)
    if number < 0 or (is_tolerance and number == 0):
        wanted = "above 0" if is_tolerance else "from 0 up"
        raise IKError(f"{name} must be a number {wanted}, not {value!r}")
    return number


cdef long long read_count(object value, str name) except -1:
    cdef double number = min(read_number(value, name, False), 1e18)
    if number != <long long>number:
        raise IKError(f"{name} must be a whole number, not {value!r}")
    return <long long>number


cdef int read_options(SolveOptions* options, object values) except -1:
    position, orientation, max_iterations, time_limit, max_restarts, max_joint_step = values
    options.position_tolerance = read_number(position, "position_tolerance", True)
    options.orientation_tolerance = read_number(orientation, "orientation_tolerance", True)
    options.max_iterations = read_count(max_iterations, "max_iterations")
    options.time_limit = read_number(time_limit, "time_limit", False)
    options.max_restarts = read_count(max_restarts, "max_restarts")
    options.max_joint_step = read_number(max_joint_step, "max_joint_step", False)
    if options.max_restarts > 1000000:
        raise IKError(f"max_restarts must be from 0 to 1000000, not {max_restarts!r}")
    return 0
