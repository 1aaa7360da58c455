# Three-vectors, passed by value.

from libc.math cimport sqrt


cdef extern from "body_tools/_native/vector.h" nogil:
    ctypedef struct Vector:
        double x
        double y
        double z

    Vector plus(Vector a, Vector b)
    Vector minus(Vector a, Vector b)
    Vector scaled(Vector a, double factor)
    Vector plus_scaled(Vector a, Vector b, double factor)  # a + factor * b
    double dot(Vector a, Vector b)
    Vector cross(Vector a, Vector b)
    Vector vector_at(const double* values)
    void store_vector(Vector a, double* out)


cdef inline double length(Vector a) noexcept nogil:
    return sqrt(dot(a, a))


cdef inline double distance(Vector a, Vector b) noexcept nogil:
    return length(minus(a, b))


cdef inline Vector unit(Vector a) noexcept nogil:
    """Return the vector scaled to unit length. Zero stays zero."""
    cdef double squared = dot(a, a)
    return scaled(a, 1 / sqrt(squared)) if squared > 0 else a


cdef inline Vector perpendicular(Vector a) noexcept nogil:
    """Return some unit vector at right angles to `a`, which must not be zero."""
    return unit(cross(a, Vector(1, 0, 0) if a.x * a.x < 0.5 * dot(a, a) else Vector(0, 1, 0)))


cdef inline double clamp(double value, double lower, double upper) noexcept nogil:
    """Return the nearest number from `lower` to `upper`. A NaN stays a NaN."""
    return lower if value < lower else upper if value > upper else value


cdef inline Vector meet_plane(Vector origin, Vector direction, Vector a, Vector b, Vector c) noexcept nogil:
    """Return where a ray meets a triangle's plane: the weights of b and of c, then the ray's parameter.

    They are not finite for a ray along the plane.
    """
    cdef Vector ab = minus(b, a), ac = minus(c, a), start = minus(origin, a)
    cdef Vector across = cross(direction, ac), upward = cross(start, ab)
    return scaled(Vector(dot(start, across), dot(direction, upward), dot(ac, upward)), 1 / dot(ab, across))
