# The tasks' errors, and their derivatives.

from libc.math cimport atan2, copysign, sqrt, tan
from libc.string cimport memset

from body_tools.geometry.rigid cimport Pose, compose
from body_tools.kinematics.problem cimport Problem, Task, Work, range_of
from body_tools.scene.ik.chain cimport SLIDE, Step, place_steps
from body_tools.scene.ik.vectors cimport cross, dot, length, pose_column, rotate_back


cdef inline void turn_between(const Pose* pose, const Pose* goal, double* turn) noexcept nogil:
    """The rotation vector, in the world, that takes `pose` to `goal`."""
    cdef double R[3][3]
    cdef double scale
    cdef int i, j
    for i in range(3):
        for j in range(3):
            R[i][j] = dot(goal.m[i], pose.m[j])
    turn[0], turn[1], turn[2] = (R[2][1] - R[1][2]) / 2, (R[0][2] - R[2][0]) / 2, (R[1][0] - R[0][1]) / 2
    cdef double sine = length(turn), cosine = (R[0][0] + R[1][1] + R[2][2] - 1) / 2
    if cosine > 0 and sine < 1e-2:
        scale = 1 + sine * sine * (1 / 6.0 + sine * sine * 0.075)
    elif sine > 1e-4:
        scale = atan2(sine, cosine) / sine
    else:
        # At half a turn the skew part vanishes, and the symmetric part holds the axis.
        j = 0 if R[0][0] >= R[1][1] and R[0][0] >= R[2][2] else 1 if R[1][1] >= R[2][2] else 2
        scale = copysign(atan2(sine, cosine), turn[j])
        for i in range(3):
            turn[i] = (R[i][j] + R[j][i]) / 2 - (cosine if i == j else 0)
        scale /= length(turn)
    for i in range(3):
        turn[i] *= scale


cdef inline void task_error(
    const Task* task, const double* weights, const Pose* pose, const Pose* goal, double* error, double* turn
) noexcept nogil:
    """Six numbers, in metres and radians, that are 0 where the weight is."""
    cdef int i
    turn[0] = turn[1] = turn[2] = 0
    if weights[3] or weights[4] or weights[5]:
        turn_between(pose, goal, turn)
    for i in range(3):
        error[i], error[i + 3] = goal.m[i][3] - pose.m[i][3], turn[i]
    if task.skewed:
        rotate_back(goal, turn, error + 3)
    for i in range(6):
        if not weights[i]:
            error[i] = 0


cdef inline double evaluate(Work* work, const double* values, double* errors) noexcept nogil:
    """Places the steps, fills in the weighted errors and `met`, and returns their sum of squares."""
    cdef const Problem* problem = work.problem
    cdef const Task* task
    cdef Pose pose
    cdef double* error
    cdef double cost = 0
    # A little inside the tolerances, so that rounding cannot make the final check disagree.
    cdef double position = 0.99 * work.limits.position_tolerance
    cdef double orientation = 0.99 * work.limits.orientation_tolerance
    cdef int index, i
    place_steps(problem.steps, problem.step_count, values, work.frames)
    work.met = True
    for index in range(problem.task_count):
        task, error = &problem.tasks[index], errors + 6 * index
        compose(&work.frames[task.frame], &task.T_step_frame, &pose)
        task_error(task, work.weights + 6 * index, &pose, &work.goals[index], error, work.turns + 3 * index)
        work.met &= dot(error, error) <= position * position
        work.met &= dot(error + 3, error + 3) <= orientation * orientation
        for i in range(6):
            error[i] *= work.weights[6 * index + i]
            cost += error[i] * error[i]
    return cost


cdef inline void skew_rate(const double* turn, const Pose* goal, double* spin) noexcept nogil:
    """Changes an angular velocity into the rate of the rotation vector `turn`, in the goal's axes.

    With equal weights the two give the same step, but a free axis can leave `turn` large at the answer.
    """
    cdef double once[3]
    cdef double twice[3]
    cdef double squared = dot(turn, turn), half = sqrt(squared) / 2
    cdef double factor = (1 - half / tan(half)) / squared if squared > 1e-6 else 1 / 12.0
    cdef int i
    cross(turn, spin, once)
    cross(turn, once, twice)
    for i in range(3):
        spin[i] += once[i] / 2 + factor * twice[i]
    rotate_back(goal, spin, spin)


cdef inline void differentiate(Work* work) noexcept nogil:
    """The weighted Jacobian at the values that were evaluated last."""
    cdef const Problem* problem = work.problem
    cdef const Task* task
    cdef const Step* step
    cdef Pose pose
    cdef double rate[6]
    cdef double* entries
    cdef double scale
    cdef Py_ssize_t rows = 6 * problem.task_count
    cdef int index, frame, i
    memset(work.jacobian, 0, rows * problem.variable_count * sizeof(double))
    for index in range(problem.task_count):
        task = &problem.tasks[index]
        compose(&work.frames[task.frame], &task.T_step_frame, &pose)
        frame = task.frame
        while frame:
            step = &problem.steps[frame - 1]
            if step.slot < problem.variable_count:
                if step.kind == SLIDE:
                    pose_column(&work.frames[frame], 2, rate)
                    rate[3] = rate[4] = rate[5] = 0
                else:
                    pose_column(&work.frames[frame], 2, rate + 3)
                    for i in range(3):
                        rate[i] = pose.m[i][3] - work.frames[frame].m[i][3]
                    cross(rate + 3, rate, rate)
                    if task.skewed:
                        skew_rate(work.turns + 3 * index, &work.goals[index], rate + 3)
                entries = work.jacobian + step.slot * rows + 6 * index
                scale = step.multiplier * range_of(work, step.slot).scale
                for i in range(6):
                    entries[i] += scale * work.weights[6 * index + i] * rate[i]
            frame = step.parent
