# Vectors, and the convex pieces that collision geometry is made of.

from libc.math cimport copysign, sqrt

from body_tools.geometry.rigid cimport Pose


ctypedef struct Vec:
    double x
    double y
    double z


cdef inline Vec vec(double x, double y, double z) noexcept nogil:
    cdef Vec result
    result.x, result.y, result.z = x, y, z
    return result


cdef inline Vec plus(Vec a, Vec b) noexcept nogil:
    return vec(a.x + b.x, a.y + b.y, a.z + b.z)


cdef inline Vec minus(Vec a, Vec b) noexcept nogil:
    return vec(a.x - b.x, a.y - b.y, a.z - b.z)


cdef inline Vec times(Vec a, double factor) noexcept nogil:
    return vec(a.x * factor, a.y * factor, a.z * factor)


cdef inline Vec along(Vec start, Vec direction, double factor) noexcept nogil:
    return plus(start, times(direction, factor))


cdef inline double dot(Vec a, Vec b) noexcept nogil:
    return a.x * b.x + a.y * b.y + a.z * b.z


cdef inline double length(Vec a) noexcept nogil:
    return sqrt(dot(a, a))


cdef inline Vec cross(Vec a, Vec b) noexcept nogil:
    return vec(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


cdef inline Vec origin_of(const Pose* pose) noexcept nogil:
    return vec(pose.m[0][3], pose.m[1][3], pose.m[2][3])


cdef inline Vec turned(const Pose* pose, Vec a) noexcept nogil:
    return vec(
        pose.m[0][0] * a.x + pose.m[0][1] * a.y + pose.m[0][2] * a.z,
        pose.m[1][0] * a.x + pose.m[1][1] * a.y + pose.m[1][2] * a.z,
        pose.m[2][0] * a.x + pose.m[2][1] * a.y + pose.m[2][2] * a.z,
    )


cdef inline Vec placed(const Pose* pose, Vec a) noexcept nogil:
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
    Vec origin
    Vec u
    Vec v
    Vec w
    double radius
    double stretch
    int kind


cdef inline void make_triangle(const Vec* corners, Convex* out) noexcept nogil:
    out.kind, out.radius, out.stretch = TRIANGLE, 0, 0
    out.origin = corners[0]
    out.u = minus(corners[1], corners[0])
    out.v = vec(0, 0, 0)
    out.w = minus(corners[2], corners[0])


cdef inline void place_convex(const Pose* pose, Convex* shape) noexcept nogil:
    shape.origin = placed(pose, shape.origin)
    shape.u = turned(pose, shape.u)
    shape.w = turned(pose, shape.w)
    if shape.kind != TRIANGLE:
        shape.v = turned(pose, shape.v)


cdef inline Vec inner_point(const Convex* shape) noexcept nogil:
    if shape.kind == TRIANGLE:
        return along(shape.origin, plus(shape.u, shape.w), 1 / 3.0)
    return shape.origin


cdef inline Vec support(const Convex* shape, Vec direction) noexcept nogil:
    """A point of the shape that is farthest in `direction`, leaving out its radius."""
    cdef double u = dot(shape.u, direction), w = dot(shape.w, direction), v, size
    cdef Vec point = shape.origin
    if shape.kind == TRIANGLE:
        point = along(point, shape.u, (u > 0) & (u >= w))
        return along(point, shape.w, (w > 0) & (w > u))
    v = dot(shape.v, direction)
    if shape.kind == SEGMENT:
        return along(point, shape.v, copysign(1, v))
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
    return along(along(along(point, shape.u, u), shape.v, v), shape.w, w)
