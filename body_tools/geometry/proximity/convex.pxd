# The convex pieces that collision geometry is made of.

from libc.math cimport copysign, sqrt

from body_tools._native.float4 cimport Float4, float4_all, float4_max, float4_where_above, lane
from body_tools._native.pose cimport Pose, rotate, transform_point
from body_tools._native.vector cimport Vector, dot, minus, plus, plus_scaled


cdef enum ConvexKind:
    TRIANGLE  # origin, origin + u and origin + w
    BOX
    CYLINDER
    CONE  # the apex is at origin + v
    SEGMENT  # from origin - v to origin + v; with a radius, a sphere or a capsule
    STRETCHED_BALL  # a ball drawn out by `stretch` * v each way: a sphere or capsule under any scale
    POINT_HULL  # the convex hull of `points`


# Four points side by side.
ctypedef struct PointBlock:
    Float4 x, y, z


# A shape of unit size, mapped so that its X, Y and Z axes become u, v and w, and then grown by `radius`.
ctypedef struct Convex:
    Vector origin
    Vector u
    Vector v
    Vector w
    double radius
    double stretch
    const PointBlock* points
    int block_count
    int kind


cdef inline double touching_distance() noexcept nogil:
    """Shapes this close touch. Distances are also worked out to this."""
    return 1e-9


cdef inline void make_triangle(const Vector* corners, Convex* out) noexcept nogil:
    out.kind, out.radius, out.stretch, out.points, out.block_count = TRIANGLE, 0, 0, NULL, 0
    out.origin = corners[0]
    out.u = minus(corners[1], corners[0])
    out.v = Vector(0, 0, 0)
    out.w = minus(corners[2], corners[0])


cdef inline void place_convex(const Pose* pose, Convex* shape) noexcept nogil:
    shape.origin = transform_point(pose, shape.origin)
    shape.u = rotate(pose, shape.u)
    shape.w = rotate(pose, shape.w)
    if shape.kind != TRIANGLE:
        shape.v = rotate(pose, shape.v)


cdef inline Vector inner_point(const Convex* shape) noexcept nogil:
    if shape.kind == TRIANGLE:
        return plus_scaled(shape.origin, plus(shape.u, shape.w), 1 / 3.0)
    return shape.origin


cdef inline Vector farthest_point(const PointBlock* points, int count, Vector direction) noexcept nogil:
    """Return the point that is farthest in `direction`, as judged in single precision."""
    cdef Float4 x = float4_all(direction.x), y = float4_all(direction.y), z = float4_all(direction.z)
    cdef Float4 best = points.x * x + points.y * y + points.z * z, heights
    cdef Float4 best_block = float4_all(0), block = best_block
    cdef int index, slot = 0
    for index in range(1, count):
        heights = points[index].x * x + points[index].y * y + points[index].z * z
        block = block + float4_all(1)
        best_block = float4_max(float4_where_above(heights, best, block, float4_all(0)), best_block)
        best = float4_max(heights, best)
    for index in range(1, 4):
        slot = index if lane(best, index) > lane(best, slot) else slot
    points += <int>lane(best_block, slot)
    return Vector(lane(points.x, slot), lane(points.y, slot), lane(points.z, slot))


cdef inline Vector support(const Convex* shape, Vector direction) noexcept nogil:
    """Return a point of the shape that is farthest in `direction`, leaving out its radius."""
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
    elif shape.kind == POINT_HULL:
        point = farthest_point(shape.points, shape.block_count, Vector(u, v, w))
        u, v, w, point = point.x, point.y, point.z, shape.origin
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
