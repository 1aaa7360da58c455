# The colour of one point. Colours are squared on the way in, so that light adds up about as it does in life.

from libc.math cimport fabs, floor, pow

from body_tools._native.vector cimport Vector, dot, minus, plus_scaled, scaled, unit, vector_at


ctypedef struct Image:
    const unsigned char* texels
    int width
    int height
    bint repeat_s
    bint repeat_t


# `normals`, `colors` and `tex_coords` go by corner from `first_face` on. The last two may be NULL.
ctypedef struct Surface:
    Py_ssize_t first_face
    const double* normals
    const double* colors
    const double* tex_coords
    Image image
    Vector normal_matrix[3]
    Vector diffuse
    Vector emissive
    Vector specular
    double exponent
    double opacity
    bint mirrored
    bint solid
    bint translucent


# Square planes of values, at `scale` texels to the stage's unit of length. No planes means no map.
ctypedef struct Map:
    const float* values
    int planes
    int texels
    double scale


ctypedef struct Lamp:
    Vector right
    Vector down
    Vector toward
    Vector color
    double gloss
    Map shadow


ctypedef struct Ground:
    Map brightness
    double reach
    double height
    double grid_x
    double grid_y
    double grid_density


cdef inline double saturate(double value, double low, double high) noexcept nogil:
    """Like `clamp`, but a NaN gives `low`, so that the result is always safe as an index."""
    return (value if value < high else high) if value > low else low


cdef inline Vector times(Vector a, Vector b) noexcept nogil:
    return Vector(a.x * b.x, a.y * b.y, a.z * b.z)


cdef inline Vector mix(Vector a, Vector b, double share) noexcept nogil:
    return plus_scaled(a, minus(b, a), share)


cdef inline Vector between_corners(const double* corners, Vector weights) noexcept nogil:
    cdef Vector total = plus_scaled(scaled(vector_at(corners), weights.x), vector_at(corners + 3), weights.y)
    return plus_scaled(total, vector_at(corners + 6), weights.z)


cdef inline int texel_index(double position, int count, bint repeat) noexcept nogil:
    if repeat:
        position -= count * floor(position / count)
    return <int>saturate(position, 0, count - 1)


cdef inline Vector sample_image(const Image* image, double s, double t, double* alpha) noexcept nogil:
    """Bilinear, with t = 0 at the bottom row."""
    cdef double x = s * image.width - 0.5, y = (1 - t) * image.height - 0.5, weight
    cdef double left = floor(x), top = floor(y)
    cdef Vector color = Vector(0, 0, 0)
    cdef const unsigned char* texel
    cdef int across, down
    alpha[0] = 0
    for down in range(2):
        for across in range(2):
            texel = image.texels + 4 * (
                <Py_ssize_t>texel_index(top + down, image.height, image.repeat_t) * image.width
                + texel_index(left + across, image.width, image.repeat_s)
            )
            weight = (1 - fabs(x - left - across)) * (1 - fabs(y - top - down)) / 255
            color = plus_scaled(color, Vector(texel[0], texel[1], texel[2]), weight)
            alpha[0] += weight * texel[3]
    return color


cdef inline double bilinear(const Map* map, int plane, double x, double y) noexcept nogil:
    """The value at a point given in the stage's lengths, with 0 in the middle of the map."""
    x = saturate(x * map.scale + 0.5 * (map.texels - 1), 0, map.texels - 1.001)
    y = saturate(y * map.scale + 0.5 * (map.texels - 1), 0, map.texels - 1.001)
    cdef const float* upper = map.values + (plane * map.texels + <int>y) * map.texels + <int>x
    cdef const float* lower = upper + map.texels
    x -= <int>x
    y -= <int>y
    return (upper[0] + (upper[1] - upper[0]) * x) * (1 - y) + (lower[0] + (lower[1] - lower[0]) * x) * y


cdef inline int filter_weights(const Map* map, double position, float* weights) noexcept nogil:
    """A tent over the five texels around `position`. Returns the first of them."""
    position = saturate(position * map.scale + 0.5 * map.texels, 2, map.texels - 2.001)
    cdef int middle = <int>position
    cdef float past = position - middle
    weights[0], weights[1], weights[2] = (1 - past) / 6, (2 - past) / 6, 2 / 6.0
    weights[3], weights[4] = (1 + past) / 6, past / 6
    return middle - 2


cdef inline double lit_share(const Lamp* lamp, Vector point, Vector normal) noexcept nogil:
    cdef const Map* map = &lamp.shadow
    cdef double mean, behind, variance
    cdef float across[5]
    cdef float down[5]
    cdef float nearness, lit = 0
    cdef const float* texels
    cdef int row, column
    if map.planes == 2:
        # Chebyshev's bound, from the blurred mean and mean square of nearness: a variance shadow map.
        mean = bilinear(map, 0, dot(point, lamp.right), dot(point, lamp.down))
        behind = mean - dot(point, lamp.toward)
        if behind <= 0:
            return 1
        variance = max(bilinear(map, 1, dot(point, lamp.right), dot(point, lamp.down)) - mean * mean, 2e-4)
        variance /= variance + behind * behind
        return variance * variance
    # Lifting the point by the filter's width keeps a surface from shading itself.
    point = plus_scaled(point, normal, 3 / map.scale)
    nearness = dot(point, lamp.toward)
    texels = map.values + filter_weights(map, dot(point, lamp.right), across)
    texels += filter_weights(map, dot(point, lamp.down), down) * map.texels
    for row in range(5):
        for column in range(5):
            lit += down[row] * across[column] * (texels[row * map.texels + column] <= nearness)
    return lit


cdef inline Vector illuminate(
    const Surface* surface,
    const Lamp* lamps,
    int lamp_count,
    Vector albedo,
    Vector point,
    Vector normal,
    Vector to_eye,
) noexcept nogil:
    cdef Vector light = Vector(0, 0, 0), color
    cdef double facing, lit, shine = 0
    cdef bint glossy = dot(surface.specular, surface.specular) > 0
    cdef const Lamp* lamp
    cdef int index
    for index in range(lamp_count):
        lamp = &lamps[index]
        facing = dot(normal, lamp.toward)
        if facing > 0:
            lit = lit_share(lamp, point, normal) if lamp.shadow.planes else 1
            light = plus_scaled(light, lamp.color, facing * lit)
            if glossy and lamp.gloss > 0:
                shine += lamp.gloss * lit * min(4 * facing, 1.0) * pow(
                    saturate(dot(normal, unit(plus_scaled(lamp.toward, to_eye, 1))), 0, 1), surface.exponent
                )
    color = plus_scaled(times(times(albedo, albedo), light), surface.specular, shine)
    color = plus_scaled(color, surface.emissive, 1)
    return Vector(saturate(color.x, 0, 1), saturate(color.y, 0, 1), saturate(color.z, 0, 1))


cdef inline double grid_line(double cells, double blur) noexcept nogil:
    """How much of a pixel, which spans `blur` cells along this axis, a line covers."""
    cdef double away = fabs(cells - <int>(cells + (0.5 if cells > 0 else -0.5)))
    # Lines fade out before they are dense enough to shimmer.
    return (1 - away / blur) * saturate(1.2 - 4 * blur, 0, 1) if away < blur else 0


cdef inline bint shade_ground(
    const Ground* ground, Vector eye, Vector ray, Vector per_column, Vector per_row, Vector* backdrop
) noexcept nogil:
    """Paints the floor over `backdrop`, if the ray meets it. It fades out, so it has no edge or horizon."""
    if not ray.z < 0 or not ground.brightness.planes:
        return False
    cdef double inverse = 1 / ray.z, distance = (ground.height - eye.z) * inverse
    cdef Vector point = plus_scaled(eye, ray, distance)
    cdef double fade = 1 - (point.x * point.x + point.y * point.y) / (ground.reach * ground.reach)
    if not fade > 0:
        return False
    cdef double brightness = bilinear(&ground.brightness, 0, point.x, point.y)

    per_column = plus_scaled(per_column, ray, -per_column.z * inverse)
    per_row = plus_scaled(per_row, ray, -per_row.z * inverse)
    cdef double blur_x = distance * (fabs(per_column.x) + fabs(per_row.x))
    cdef double blur_y = distance * (fabs(per_column.y) + fabs(per_row.y))
    cdef double line = max(
        grid_line((point.x - ground.grid_x) * ground.grid_density, blur_x * ground.grid_density),
        grid_line((point.y - ground.grid_y) * ground.grid_density, blur_y * ground.grid_density),
    )
    cdef double pool = fade * fade * fade * fade
    cdef Vector color = mix(backdrop[0], Vector(0.3, 0.33, 0.38), 0.3 * line * pool * pool)
    # A shadow is lit by the sky alone, so it is a little blue.
    backdrop[0] = mix(color, times(color, Vector(0, 0.04, 0.12)), (1 - brightness) * min(3 * fade, 1.0))
    return True
