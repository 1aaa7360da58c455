# The way out of a dead end. It is a part of step_kernel.pyx.
#
# A limb that has followed a target far may be wound up against a limit, so that no small step brings it back.
# If it stalls while the rest pose would serve the targets far better, the missed targets are let go until the
# rest pose has unwound it. That is tried once, so a limb that is blocked both ways stays still.

from body_tools._native.pose cimport Pose
from body_tools.kinematics.tracking.mechanism cimport Posture
from body_tools.kinematics.tracking.objective cimport Objective, Target, find_error, frame_of, square
from body_tools.kinematics.tracking.request cimport Request


ctypedef struct Retreat:
    Posture rest
    double cost  # of the targets, when it last fell by much
    double seconds  # since then, or since the retreat began
    double unseen  # the seconds since the costs were last compared
    bint is_under_way
    bint was_tried


cdef inline double cost_at(const Objective* objective, Request request, const Posture* posture) noexcept:
    cdef const Target* target
    cdef Pose pose
    cdef double error[6]
    cdef double cost = 0
    cdef int i, axis
    for i in range(objective.target_count):
        target = &objective.targets[i]
        if request.is_active[i] and not target.is_held:
            pose = frame_of(target, posture)
            find_error(target, &pose, &request.goals[i], error)
            for axis in range(6):
                cost += square(target.weights[axis] * error[axis])
    return cost


cdef inline bint has_stalled(Retreat* retreat, double cost, double rest_cost, double dt) noexcept:
    """Note `dt` seconds of missing a target. Returns whether it is time for a retreat."""
    retreat.was_tried = retreat.was_tried and rest_cost < cost
    retreat.seconds += dt
    if 4 * rest_cost >= cost or not 0.8 * retreat.cost < cost < 2 * retreat.cost:
        retreat.cost, retreat.seconds = cost, 0
    return retreat.seconds > 0.3 and not retreat.was_tried


cdef inline bint goes_on(Retreat* retreat, double rest_cost, double speed, double dt) noexcept:
    """Note `dt` seconds of a retreat. It ends once the joints settle, or the targets leave the rest pose."""
    retreat.seconds += dt
    return rest_cost < retreat.cost and (retreat.seconds < 0.2 or speed > 0.1) and retreat.seconds < 10
