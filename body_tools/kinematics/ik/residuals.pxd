# The effectors' errors, and their derivatives. It is a part of solver_kernel.pyx.

from libc.string cimport memset

from body_tools._native.joint cimport Joint, Twist, joint_twist
from body_tools._native.pose cimport Pose, compose, origin_of, rotate_back
from body_tools._native.rotation cimport rotation_vector_between, so3_inverse_jacobian
from body_tools._native.vector cimport Vector, dot, minus, store_vector, vector_at
from body_tools.geometry.chains.chain cimport place_steps
from body_tools.kinematics.ik.loop_rows cimport differentiate_loops, evaluate_loops
from body_tools.kinematics.ik.mass_rows cimport differentiate_mass, evaluate_mass
from body_tools.kinematics.ik.problem cimport Effector, Problem, Workspace, range_of


cdef inline void weigh_mass(Workspace* work, double weight) noexcept nogil:
    """Set the one weight that the centre of mass's three rows share."""
    if work.problem.mass.link_count:
        work.weights[work.problem.row_count - 3] = weight / work.problem.length


cdef inline void weigh(Workspace* work, bint as_asked, double targets, double bases) noexcept nogil:
    """Weights cannot change what an exact answer is, so the search makes them equal, which is fastest."""
    cdef const Problem* problem = work.problem
    cdef double weight
    cdef int index, i
    for index in range(problem.effector_count):
        for i in range(6):
            weight = problem.effectors[index].weights[i]
            weight = weight if as_asked else weight > 0
            weight *= targets if index < problem.target_count else bases
            work.weights[6 * index + i] = weight / problem.length if i < 3 else weight
    for index in range(problem.closure_count):
        for i in range(6):
            weight = max(bases, 1.0) / (problem.closures[index].length if i < 3 else 1)
            work.weights[6 * (problem.effector_count + index) + i] = weight
    weigh_mass(work, bases)


cdef inline Vector effector_error(
    const Effector* effector, const double* weights, const Pose* pose, const Pose* goal, double* error
) noexcept nogil:
    """Write six errors, in metres and radians, with 0 for each free axis. Returns the rotation vector."""
    cdef Vector rotation = Vector(0, 0, 0)
    cdef int i
    if weights[3] or weights[4] or weights[5]:
        rotation = rotation_vector_between(pose, goal)
    store_vector(minus(origin_of(goal), origin_of(pose)), error)
    store_vector(rotate_back(goal, rotation) if effector.anisotropic else rotation, error + 3)
    for i in range(6):
        if not weights[i]:
            error[i] = 0
    return rotation


cdef inline double evaluate(Workspace* work, const double* values, double* errors) noexcept nogil:
    """Place the steps, fill in the weighted errors and `met`, and return the errors' sum of squares."""
    cdef const Problem* problem = work.problem
    cdef const Effector* effector
    cdef const double* weights
    cdef Pose pose
    cdef double* error
    cdef double cost = 0
    # A little inside the tolerances, so that rounding cannot make the final check disagree.
    cdef double position = 0.99 * work.options.position_tolerance
    cdef double orientation = 0.99 * work.options.orientation_tolerance
    cdef int index, i
    place_steps(problem.steps, problem.step_count, values, work.frames)
    work.met = True
    for index in range(problem.effector_count):
        effector, error, weights = &problem.effectors[index], errors + 6 * index, work.weights + 6 * index
        compose(&work.frames[effector.frame], &effector.T_step_frame, &pose)
        work.rotation_errors[index] = effector_error(effector, weights, &pose, &work.goals[index], error)
        work.met &= dot(vector_at(error), vector_at(error)) <= position * position
        work.met &= dot(vector_at(error + 3), vector_at(error + 3)) <= orientation * orientation
        for i in range(6):
            error[i] *= weights[i]
            cost += error[i] * error[i]
    if problem.mass.link_count:
        cost += evaluate_mass(work, values, errors)
    return cost + evaluate_loops(work, errors) if problem.closure_count else cost


cdef inline void differentiate(Workspace* work) noexcept nogil:
    """Fill in the weighted Jacobian at the values that were evaluated last."""
    cdef const Problem* problem = work.problem
    cdef const Effector* effector
    cdef const Joint* joint
    cdef Pose pose
    cdef Twist twist
    cdef double rate[6]
    cdef double* entries
    cdef double scale
    cdef Py_ssize_t rows = problem.row_count
    cdef int index, frame, i
    memset(work.jacobian, 0, rows * problem.variable_count * sizeof(double))
    for index in range(problem.effector_count):
        effector = &problem.effectors[index]
        compose(&work.frames[effector.frame], &effector.T_step_frame, &pose)
        frame = effector.frame
        while frame:
            joint = &problem.steps[frame - 1].joint
            if joint.slot < problem.variable_count:
                twist = joint_twist(joint, &work.frames[frame], origin_of(&pose))
                # With equal weights this changes no step, but a free axis can leave the error large.
                if effector.anisotropic:
                    twist.angular = so3_inverse_jacobian(work.rotation_errors[index], twist.angular)
                    twist.angular = rotate_back(&work.goals[index], twist.angular)
                store_vector(twist.linear, rate)
                store_vector(twist.angular, rate + 3)
                entries = work.jacobian + joint.slot * rows + 6 * index
                scale = joint.multiplier * range_of(work, joint.slot).scale
                for i in range(6):
                    entries[i] += scale * work.weights[6 * index + i] * rate[i]
            frame = joint.parent
    if problem.closure_count:
        differentiate_loops(work)
    if problem.mass.link_count:
        differentiate_mass(work)
