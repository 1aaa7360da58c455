# REP 120's base_footprint from the soles, a part of tf_kernel.pyx. Vectors are in the base link's frame.

from libc.math cimport INFINITY, copysign, fmin

from body_tools._native.pose cimport Pose, rotate, set_column, transform_point
from body_tools._native.vector cimport Vector, cross, dot, plus_scaled, scaled, unit


ctypedef struct Sole:
    int link
    Vector center_in_link
    Vector normal_in_link
    Vector center
    Vector normal


cdef inline void place_sole(Sole* sole, const Pose* T_root_link) noexcept nogil:
    sole.center = transform_point(T_root_link, sole.center_in_link)
    sole.normal = rotate(T_root_link, sole.normal_in_link)


cdef inline Vector supporting_normal(const Sole* soles, int count, Vector root_up) noexcept nogil:
    """Return the normal of the sole with the others highest above its plane, as no sole is below the floor.

    A leg swung straight from the hip makes that a tie, which goes to the more upright root.
    """
    cdef double metres_for_upright = 0.2
    cdef double lowest, score, best_score = -INFINITY
    cdef int sole, other, best = 0
    for sole in range(count):
        lowest = INFINITY
        for other in range(count):
            if other != sole:
                lowest = fmin(lowest, dot(soles[sole].normal, soles[other].center))
        score = lowest - dot(soles[sole].normal, soles[sole].center)
        score += metres_for_upright * dot(soles[sole].normal, root_up)
        if score > best_score:
            best, best_score = sole, score
    return soles[best].normal


cdef inline Pose place_footprint(
    const Sole* soles, int count, Vector up, Vector root_forward, Vector root_up
) noexcept nogil:
    """Return the level pose under the middle of the soles, at the lowest one's height, headed as the root."""
    cdef Pose pose
    cdef double lowest = INFINITY, pitch = dot(root_forward, up)
    cdef Vector middle = Vector(0, 0, 0), forward = plus_scaled(root_forward, up, -pitch)
    cdef int sole
    for sole in range(count):
        middle = plus_scaled(middle, soles[sole].center, 1.0 / count)
        lowest = fmin(lowest, dot(up, soles[sole].center))
    if dot(forward, forward) < 1e-12:
        # Lying flat, the root has no yaw: take the heading that it had while it tipped over.
        forward = scaled(plus_scaled(root_up, up, -dot(root_up, up)), -copysign(1, pitch))
    set_column(&pose, 0, unit(forward))
    set_column(&pose, 1, cross(up, unit(forward)))
    set_column(&pose, 2, up)
    set_column(&pose, 3, plus_scaled(middle, up, lowest - dot(up, middle)))
    return pose
