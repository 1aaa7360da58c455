# REP 120's base_footprint from the soles. Every vector is in the root link's frame.

from libc.math cimport INFINITY, copysign, fmin, sqrt

from body_tools.ros.quaternion cimport quaternion_from_axes
from body_tools.ros.tf_codec cimport Transform
from body_tools.scene.ik.vectors cimport dot


cdef inline int supporting_sole(
    const double* centers, const double* normals, int count, const double* root_up
) noexcept nogil:
    """The sole with the others highest above its plane: the floor has no sole below it.

    A leg swung straight from the hip makes that a tie, which goes to the more upright root.
    """
    cdef double metres_for_upright = 0.2
    cdef double lowest, score, best_score = -INFINITY
    cdef int sole, other, best = 0
    for sole in range(count):
        lowest = INFINITY
        for other in range(count):
            if other != sole:
                lowest = fmin(lowest, dot(normals + 3 * sole, centers + 3 * other))
        score = lowest - dot(normals + 3 * sole, centers + 3 * sole)
        score += metres_for_upright * dot(normals + 3 * sole, root_up)
        if score > best_score:
            best, best_score = sole, score
    return best


cdef inline void place_footprint(
    const double* centers,
    int count,
    const double* up,
    const double* root_forward,
    const double* root_up,
    Transform* out,
) noexcept nogil:
    """Under the middle of the soles, at the lowest one's height, level, and headed as the root is."""
    cdef double middle[3]
    cdef double x[3]
    cdef double y[3]
    cdef double lowest = INFINITY, pitch = dot(root_forward, up), length
    cdef int sole, axis
    for axis in range(3):
        middle[axis] = 0
        for sole in range(count):
            middle[axis] += centers[3 * sole + axis] / count
    for sole in range(count):
        lowest = fmin(lowest, dot(up, centers + 3 * sole))
    for axis in range(3):
        out.translation[axis] = middle[axis] + (lowest - dot(up, middle)) * up[axis]
        x[axis] = root_forward[axis] - pitch * up[axis]
    if dot(x, x) < 1e-12:
        # Lying flat, the root has no yaw: take the heading that it had while it tipped over.
        for axis in range(3):
            x[axis] = -copysign(1, pitch) * (root_up[axis] - dot(root_up, up) * up[axis])
    length = sqrt(dot(x, x))
    for axis in range(3):
        x[axis] /= length
    for axis in range(3):
        y[axis] = up[(axis + 1) % 3] * x[(axis + 2) % 3] - up[(axis + 2) % 3] * x[(axis + 1) % 3]
    quaternion_from_axes(x, y, up, out.rotation)
