# Whether two patches stay apart through a span of time. It is a part of motion_kernel.pyx.
#
# Each point of a patch keeps close to the straight line between where it is at the two ends of the span. So
# if one plane parts the patches at both ends, by more than the points can stray, they are apart throughout.
# That margin shrinks with the square of the span, which lets two links slide past each other in long steps.

from libc.math cimport INFINITY, fabs, sqrt

from body_tools._native.joint cimport PRISMATIC, Joint, joint_value
from body_tools._native.pose cimport Pose, origin_of, rotate_back, transform_point
from body_tools._native.vector cimport Vector, dot, length, minus, scaled
from body_tools.geometry.proximity.convex cimport Convex, support
from body_tools.geometry.proximity.gjk cimport Nearest, Simplex, shrink


# A bound that grows with a point's distance from its link's origin.
ctypedef struct Bound:
    double at_origin
    double per_metre


# How fast the points of one link can move and accelerate in some frame above it, over the whole motion.
ctypedef struct Mobility:
    Bound speed
    Bound acceleration
    double chain_length  # the farthest that the link's origin can be from that frame's


cdef inline double bound_at(Bound bound, double reach) noexcept nogil:
    return bound.at_origin + bound.per_metre * reach


cdef inline void add_rotation(Mobility* mobility, double angle) noexcept nogil:
    """Account for a rotation about the present frame's origin, which carries all the motion so far."""
    cdef Bound own = Bound(angle * mobility.chain_length, angle)
    # These are the centripetal and the Coriolis terms.
    mobility.acceleration.at_origin += angle * (own.at_origin + 2 * mobility.speed.at_origin)
    mobility.acceleration.per_metre += angle * (own.per_metre + 2 * mobility.speed.per_metre)
    mobility.speed.at_origin += own.at_origin
    mobility.speed.per_metre += own.per_metre


cdef inline void add_joint(
    Mobility* mobility, const Joint* joint, const double* q_start, const double* q_end
) noexcept nogil:
    """Move the frame up across one joint."""
    cdef double start = joint_value(joint, q_start), end = joint_value(joint, q_end)
    if joint.kind == PRISMATIC:
        mobility.speed.at_origin += fabs(end - start)
        mobility.chain_length += max(fabs(start), fabs(end))
    else:
        add_rotation(mobility, fabs(end - start))
    mobility.chain_length += length(origin_of(&joint.T_parent_joint))


cdef inline double stray(const Mobility* mobility, double reach, double span) noexcept nogil:
    """Return how far a point within `reach` of the link's origin can leave its chord during the span."""
    return span * min(bound_at(mobility.acceleration, reach) * span / 8, bound_at(mobility.speed, reach) / 2)


cdef inline Vector difference_support(
    const Convex* shapes, const Pose* poses, Vector direction
) noexcept nogil:
    """Return the point of {second - first} that is least far along the direction."""
    cdef Vector first = support(&shapes[0], rotate_back(&poses[0], direction))
    cdef Vector second = support(&shapes[1], rotate_back(&poses[1], scaled(direction, -1)))
    return minus(transform_point(&poses[1], second), transform_point(&poses[0], first))


cdef inline bint stay_apart(
    const Convex* shapes, const Pose* poses, double gap, Vector* direction
) noexcept nogil:
    """Return whether GJK finds one direction along which the shapes are `gap` apart at both ends of a span.

    `poses` has both shapes' frames at the start, and then at the end. `direction` is the first to try, and is
    left at the last.
    """
    cdef Simplex simplex
    cdef Nearest nearest
    cdef Vector corner, other
    cdef double upper, least = INFINITY
    cdef int _
    gap += shapes[0].radius + shapes[1].radius
    simplex.count = 0
    for _ in range(64):
        corner = difference_support(shapes, poses, direction[0])
        other = difference_support(shapes, poses + 2, direction[0])
        if dot(other, direction[0]) < dot(corner, direction[0]):
            corner = other
        if dot(corner, direction[0]) > gap:
            return True
        simplex.corners[simplex.count] = corner
        simplex.count += 1
        shrink(&simplex, &nearest)
        upper = sqrt(nearest.squared)
        if not gap < upper < least or simplex.count == 4:
            break
        direction[0], least = scaled(nearest.point, 1 / upper), upper
    return False
