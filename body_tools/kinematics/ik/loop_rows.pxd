# The rows of the search that keep loops closed, after those of the effectors. It is a part of
# solver_kernel.pyx.

from body_tools._native.joint cimport Joint, joint_twist
from body_tools._native.pose cimport origin_of
from body_tools._native.vector cimport length, vector_at
from body_tools.kinematics.ik.problem cimport Problem, SolveOptions, Workspace, range_of
from body_tools.kinematics.loop cimport Loop, LoopEnds, loop_rate, loop_residual, place_ends


cdef inline bint is_closed(const SolveOptions* options, const double* residual, double share) noexcept nogil:
    """A loose tolerance for the targets does not loosen a loop, which is steel."""
    return (
        length(vector_at(residual)) <= share * min(options.position_tolerance, 1e-6)
        and length(vector_at(residual + 3)) <= share * min(options.orientation_tolerance, 1e-5)
    )


cdef inline double evaluate_loops(Workspace* work, double* errors) noexcept nogil:
    """Fill in the loops' weighted errors from the placed steps, and return their sum of squares."""
    cdef const Problem* problem = work.problem
    cdef LoopEnds ends
    cdef double cost = 0
    cdef int index, first_row, row
    for index in range(problem.closure_count):
        first_row = 6 * (problem.effector_count + index)
        place_ends(&problem.closures[index].loop, work.frames, &ends)
        loop_residual(&problem.closures[index].loop, &ends, errors + first_row)
        work.met &= is_closed(work.options, errors + first_row, 0.99)
        for row in range(first_row, first_row + 6):
            errors[row] *= -work.weights[row]
            cost += errors[row] * errors[row]
    return cost


cdef inline void differentiate_loops(Workspace* work) noexcept nogil:
    """Add the loops' rows to the Jacobian, at the values that were evaluated last."""
    cdef const Problem* problem = work.problem
    cdef const Loop* loop
    cdef const Joint* joint
    cdef LoopEnds ends
    cdef double rate[6]
    cdef double* entries
    cdef double scale
    cdef int index, first_row, first, second, frame, i
    for index in range(problem.closure_count):
        loop, first_row = &problem.closures[index].loop, 6 * (problem.effector_count + index)
        place_ends(loop, work.frames, &ends)
        first, second = loop.first, loop.second
        # A frame comes after its parent, so climbing from the later one finds where the two sides meet.
        while first != second:
            frame = max(first, second)
            joint = &problem.steps[frame - 1].joint
            if frame == first:
                first, scale = joint.parent, -joint.multiplier
            else:
                second, scale = joint.parent, joint.multiplier
            if joint.slot < problem.variable_count:
                loop_rate(loop, &ends, joint_twist(joint, &work.frames[frame], origin_of(&ends.second)), rate)
                entries = work.jacobian + joint.slot * problem.row_count + first_row
                scale *= range_of(work, joint.slot).scale
                for i in range(6):
                    entries[i] += scale * work.weights[first_row + i] * rate[i]
