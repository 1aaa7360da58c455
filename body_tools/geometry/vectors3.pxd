# Three-vectors by value, for the ray, shading and picture kernels. Everything is inline.

from libc.math cimport sqrt


ctypedef struct Vector:
    double x
    double y
    double z


cdef inline Vector vector_at(const double* values) noexcept nogil:
    return Vector(values[0], values[1], values[2])


cdef inline Vector minus(Vector a, Vector b) noexcept nogil:
    return Vector(a.x - b.x, a.y - b.y, a.z - b.z)


cdef inline Vector scaled(Vector a, double factor) noexcept nogil:
    return Vector(a.x * factor, a.y * factor, a.z * factor)


cdef inline Vector plus_scaled(Vector a, Vector b, double factor) noexcept nogil:
    return Vector(a.x + b.x * factor, a.y + b.y * factor, a.z + b.z * factor)


cdef inline double dot(Vector a, Vector b) noexcept nogil:
    return a.x * b.x + a.y * b.y + a.z * b.z


cdef inline Vector cross(Vector a, Vector b) noexcept nogil:
    return Vector(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


cdef inline Vector unit(Vector a) noexcept nogil:
    """Zero stays zero."""
    cdef double squared = dot(a, a)
    return scaled(a, 1 / sqrt(squared)) if squared > 0 else a


cdef inline Vector meet_plane(Vector origin, Vector direction, Vector a, Vector b, Vector c) noexcept nogil:
    """Where a ray meets a triangle's plane: the weights of b and of c, then the ray's parameter.

    They are not finite for a ray along the plane.
    """
    cdef Vector ab = minus(b, a), ac = minus(c, a), start = minus(origin, a)
    cdef Vector across = cross(direction, ac), upward = cross(start, ab)
    cdef double factor = 1 / dot(ab, across)
    return Vector(dot(start, across) * factor, dot(direction, upward) * factor, dot(ac, upward) * factor)
