# The convex pieces that collision geometry is made of.

from libc.math cimport copysign, sqrt

from body_tools.geometry.rigid cimport Pose
from body_tools.geometry.vectors3 cimport Vector, dot, minus, plus_scaled


cdef inline Vector plus(Vector a, Vector b) noexcept nogil:
    return Vector(a.x + b.x, a.y + b.y, a.z + b.z)


cdef inline double length(Vector a) noexcept nogil:
    return sqrt(dot(a, a))


cdef inline Vector origin_of(const Pose* pose) noexcept nogil:
    return Vector(pose.m[0][3], pose.m[1][3], pose.m[2][3])


cdef inline Vector turned(const Pose* pose, Vector a) noexcept nogil:
    return Vector(
        pose.m[0][0] * a.x + pose.m[0][1] * a.y + pose.m[0][2] * a.z,
        pose.m[1][0] * a.x + pose.m[1][1] * a.y + pose.m[1][2] * a.z,
        pose.m[2][0] * a.x + pose.m[2][1] * a.y + pose.m[2][2] * a.z,
    )


cdef inline Vector placed(const Pose* pose, Vector a) noexcept nogil:
    return plus(turned(pose, a), origin_of(pose))


cdef enum ConvexKind:
    TRIANGLE = 0  # origin, origin + u and origin + w
    BOX = 1
    CYLINDER = 2
    CONE = 3  # the apex is at origin + v
    SEGMENT = 4  # from origin - v to origin + v; with a radius, a sphere or a capsule
    STRETCHED_BALL = 5  # a ball drawn out by `stretch` * v each way: a sphere or capsule under any scale


# A shape of unit size, mapped so that its X, Y and Z axes become u, v and w, and then grown by `radius`.
ctypedef struct Convex:
    Vector origin
    Vector u
    Vector v
    Vector w
    double radius
    double stretch
    int kind


cdef inline void make_triangle(const Vector* corners, Convex* out) noexcept nogil:
    out.kind, out.radius, out.stretch = TRIANGLE, 0, 0
    out.origin = corners[0]
    out.u = minus(corners[1], corners[0])
    out.v = Vector(0, 0, 0)
    out.w = minus(corners[2], corners[0])


cdef inline void place_convex(const Pose* pose, Convex* shape) noexcept nogil:
    shape.origin = placed(pose, shape.origin)
    shape.u = turned(pose, shape.u)
    shape.w = turned(pose, shape.w)
    if shape.kind != TRIANGLE:
        shape.v = turned(pose, shape.v)


cdef inline Vector inner_point(const Convex* shape) noexcept nogil:
    if shape.kind == TRIANGLE:
        return plus_scaled(shape.origin, plus(shape.u, shape.w), 1 / 3.0)
    return shape.origin


cdef inline Vector support(const Convex* shape, Vector direction) noexcept nogil:
    """A point of the shape that is farthest in `direction`, leaving out its radius."""
    cdef double u = dot(shape.u, direction), w = dot(shape.w, direction), v, size
    cdef Vector point = shape.origin
    if shape.kind == TRIANGLE:
        point = plus_scaled(point, shape.u, (u > 0) & (u >= w))
        return plus_scaled(point, shape.w, (w > 0) & (w > u))
    v = dot(shape.v, direction)
    if shape.kind == SEGMENT:
        return plus_scaled(point, shape.v, copysign(1, v))
    if shape.kind == BOX:
        u, v, w = copysign(1, u), copysign(1, v), copysign(1, w)
    elif shape.kind == STRETCHED_BALL:
        size = sqrt(u * u + v * v + w * w)
        if size > 0:
            u, v, w = u / size, v / size + copysign(shape.stretch, v), w / size
    else:
        size = sqrt(u * u + w * w)
        if shape.kind == CONE and v > size - v:
            return plus(point, shape.v)
        v = -1 if shape.kind == CONE else copysign(1, v)
        if size > 0:
            u, w = u / size, w / size
    return plus_scaled(plus_scaled(plus_scaled(point, shape.u, u), shape.v, v), shape.w, w)
