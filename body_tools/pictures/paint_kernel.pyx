"""Finds the nearest triangles at each sample, a band of rows at a time, and then shades only those."""

import numpy as np

from libc.math cimport sqrtf

from body_tools._native.arguments cimport load_vector
from body_tools._native.arrays cimport allocate, bytes_of, doubles_of, floats_of, ints_of
from body_tools._native.vector cimport Vector, cross, dot, meet_plane, minus, plus_scaled, scaled, unit
from body_tools.pictures.raster cimport Fragment, Target, clear, first_sample, rasterise
from body_tools.pictures.shade cimport (
    Ground, Lamp, Map, Surface, between_corners, illuminate, mix, sample_image, saturate, shade_ground
)

cdef enum:
    BAND_SAMPLE_ROWS = 48
    TRANSLUCENT_LAYERS = 8
    MOST_REMEMBERED = 16


# A face that has been shaded in this pixel. Its other samples there take the same colour.
ctypedef struct Shaded:
    int face
    Vector color
    double opacity


ctypedef struct Pixel:
    Shaded shaded[MOST_REMEMBERED]
    int count


ctypedef struct Face:
    int a, b, c


ctypedef struct RowSpan:
    int top, bottom


cdef class Painter:
    cdef readonly object pixels
    cdef unsigned char* out
    cdef int width, height, face_count
    cdef list owners
    cdef const Vector* vertices
    cdef const Vector* projected
    cdef const Face* faces
    cdef const int* part_of_face
    cdef RowSpan* row_spans
    cdef Surface* surfaces
    cdef Lamp* lamps
    cdef Ground ground
    cdef Vector eye, first_ray, per_column, per_row, backdrop
    cdef int lamp_count, samples, layers

    def __init__(self, stage, camera, lights, floor, background, size, int samples):
        self.width, self.height = size
        self.pixels = np.empty((self.height, self.width, 3), np.uint8)
        self.out = bytes_of(self.pixels)
        # The structs point into these objects' arrays.
        self.owners = [stage, lights, floor]
        self.samples, self.backdrop = samples, squared(background)
        self.eye, self.first_ray = load_vector(camera.eye), load_vector(camera.direction(0, 0))
        self.per_column = load_vector(camera.axes[0] / camera.focal)
        self.per_row = load_vector(camera.axes[1] / camera.focal)
        self.vertices = <const Vector*>doubles_of(stage.vertices)
        self.faces = <const Face*>ints_of(stage.faces)
        self.part_of_face, self.face_count = ints_of(stage.part_of_face), len(stage.faces)
        projected = camera.project(stage.vertices)
        projected[:, 0] *= samples
        projected[:, 1] *= samples
        projected[stage.overlaid, 2] += 1
        self.owners.append(projected)
        self.projected = <const Vector*>doubles_of(projected)
        self.find_row_spans()

        self.surfaces = <Surface*>allocate(self.owners, len(stage.parts), sizeof(Surface))
        cdef Py_ssize_t index, first_face = 0
        cdef double x, y
        for index, part in enumerate(stage.parts):
            read_surface(part, first_face, &self.surfaces[index])
            first_face += len(part.mesh.faces)
            if part.translucent:
                self.layers = TRANSLUCENT_LAYERS
        self.lamp_count = len(lights)
        self.lamps = <Lamp*>allocate(self.owners, len(lights), sizeof(Lamp))
        for index, light in enumerate(lights):
            read_lamp(light, &self.lamps[index])
        if floor is not None and camera.eye[2] > floor.height:
            x, y = floor.grid_origin
            brightness = read_map(floor.brightness, floor.reach)
            self.ground = Ground(brightness, floor.reach, floor.height, x, y, 1 / floor.grid_step)

    def paint(self, int top, int bottom):
        cdef int width = self.width * self.samples, rows = BAND_SAMPLE_ROWS // self.samples
        cdef int row
        cdef list owners = []
        cdef Py_ssize_t band = width * BAND_SAMPLE_ROWS
        cdef Fragment* fragments = <Fragment*>allocate(owners, band * (1 + self.layers), sizeof(Fragment))
        cdef Target opaque = Target(fragments, width, 0, 0, 1)
        cdef Target translucent = Target(fragments + band, width, 0, 0, self.layers)
        top, bottom = max(top, 0), min(bottom, self.height)
        with nogil:
            while top < bottom:
                rows = min(rows, bottom - top)
                opaque.top = translucent.top = top * self.samples
                opaque.bottom = translucent.bottom = (top + rows) * self.samples
                self.fill(&opaque, &translucent)
                for row in range(top, top + rows):
                    self.paint_row(&opaque, &translucent, row)
                top += rows

    cdef find_row_spans(self):
        """The sample rows of each face, so that a band can pass over the rest cheaply."""
        self.row_spans = <RowSpan*>allocate(self.owners, self.face_count, sizeof(RowSpan))
        cdef int rows = self.height * self.samples
        cdef Py_ssize_t face
        cdef double a, b, c
        for face in range(self.face_count):
            a = self.projected[self.faces[face].a].y
            b = self.projected[self.faces[face].b].y
            c = self.projected[self.faces[face].c].y
            self.row_spans[face].top = first_sample(min(a, b, c), 0, rows)
            self.row_spans[face].bottom = first_sample(max(a, b, c), 0, rows)

    cdef void fill(self, const Target* opaque, const Target* translucent) noexcept nogil:
        cdef int face
        clear(opaque)
        clear(translucent)
        for face in range(self.face_count):
            if self.row_spans[face].top < opaque.bottom and self.row_spans[face].bottom > opaque.top:
                rasterise(
                    translucent if self.surfaces[self.part_of_face[face]].translucent else opaque,
                    self.projected[self.faces[face].a],
                    self.projected[self.faces[face].b],
                    self.projected[self.faces[face].c],
                    face,
                )

    cdef inline Vector ray(self, double column, double row) noexcept nogil:
        return plus_scaled(plus_scaled(self.first_ray, self.per_column, column), self.per_row, row)

    cdef void paint_row(self, const Target* opaque, const Target* translucent, int row) noexcept nogil:
        # Local copies, since the compiler must assume that a store of a byte changes any field.
        cdef Ground ground = self.ground
        cdef Vector eye = self.eye, per_column = self.per_column, per_row = self.per_row
        cdef Vector backdrop = self.backdrop, first_ray = self.ray(0.5, row + 0.5), ray, color
        cdef unsigned char* out = self.out + 3 * <Py_ssize_t>row * self.width
        cdef unsigned char plain[3]
        cdef int column, samples = self.samples
        cdef bint on_floor
        encode(backdrop, plain)
        for column in range(self.width):
            color, ray = backdrop, plus_scaled(first_ray, per_column, column)
            on_floor = shade_ground(&ground, eye, ray, per_column, per_row, &color)
            if covers(opaque, samples, row, column) or covers(translucent, samples, row, column):
                encode(self.shade_pixel(opaque, translucent, row, column, color), out)
            elif on_floor:
                encode(color, out)
            else:
                out[0], out[1], out[2] = plain[0], plain[1], plain[2]
            out += 3

    cdef Vector shade_pixel(
        self, const Target* opaque, const Target* translucent, int row, int column, Vector behind
    ) noexcept nogil:
        cdef Vector total = Vector(0, 0, 0), color
        cdef Pixel pixel
        cdef Shaded* shaded
        cdef Fragment nearest, over
        cdef Py_ssize_t sample
        cdef int x, y, layer
        pixel.count = 0
        for y in range(row * self.samples, (row + 1) * self.samples):
            for x in range(column * self.samples, (column + 1) * self.samples):
                sample = <Py_ssize_t>(y - opaque.top) * opaque.width + x
                nearest = opaque.fragments[sample]
                color = behind if nearest.face < 0 else self.shade_once(&pixel, nearest.face, x, y).color
                if self.layers and translucent.fragments[sample * self.layers].face >= 0:
                    for layer in range(self.layers - 1, -1, -1):
                        over = translucent.fragments[sample * self.layers + layer]
                        # The margin lets a film show evenly on a surface that it coincides with.
                        if over.face >= 0 and over.nearness * (1 + 1e-6) > nearest.nearness:
                            shaded = self.shade_once(&pixel, over.face, x, y)
                            color = mix(color, shaded.color, shaded.opacity)
                total = plus_scaled(total, color, 1)
        return scaled(total, 1.0 / (self.samples * self.samples))

    cdef Shaded* shade_once(self, Pixel* pixel, int face, int x, int y) noexcept nogil:
        cdef const Surface* surface = &self.surfaces[self.part_of_face[face]]
        cdef int index
        # A texture varies within a pixel, so each of its samples is shaded.
        for index in range(0 if surface.tex_coords else pixel.count):
            if pixel.shaded[index].face == face:
                return &pixel.shaded[index]
        pixel.count = min(pixel.count + 1, <int>MOST_REMEMBERED)
        cdef Shaded* shaded = &pixel.shaded[pixel.count - 1]
        shaded.face = face
        self.shade(surface, self.ray((x + 0.5) / self.samples, (y + 0.5) / self.samples), shaded)
        return shaded

    cdef void shade(self, const Surface* surface, Vector ray, Shaded* shaded) noexcept nogil:
        cdef int face = shaded.face
        cdef Vector a = self.vertices[self.faces[face].a]
        cdef Vector b = self.vertices[self.faces[face].b]
        cdef Vector c = self.vertices[self.faces[face].c]
        cdef Vector met = meet_plane(self.eye, ray, a, b, c), flat = cross(minus(b, a), minus(c, a))
        cdef Vector weights = Vector(
            saturate(1 - met.x - met.y, 0, 1), saturate(met.x, 0, 1), saturate(met.y, 0, 1)
        )
        cdef Vector albedo = surface.diffuse, local, normal
        cdef Py_ssize_t own = face - surface.first_face
        cdef double alpha = 1
        cdef const double* st
        if surface.translucent and surface.solid and (dot(flat, ray) > 0) != surface.mirrored:
            shaded.color, shaded.opacity = albedo, 0
            return

        local = between_corners(surface.normals + 9 * own, weights)
        normal = scaled(surface.normal_matrix[0], local.x)
        normal = plus_scaled(normal, surface.normal_matrix[1], local.y)
        normal = unit(plus_scaled(normal, surface.normal_matrix[2], local.z))
        # Either side is lit as the front, since many files wind their triangles at random.
        if dot(normal, flat) * dot(flat, ray) > 0:
            normal = scaled(normal, -1)
        if surface.tex_coords:
            st = surface.tex_coords + 6 * own
            albedo = sample_image(
                &surface.image,
                dot(weights, Vector(st[0], st[2], st[4])),
                dot(weights, Vector(st[1], st[3], st[5])),
                &alpha,
            )
        elif surface.colors:
            albedo = between_corners(surface.colors + 9 * own, weights)
        shaded.color = illuminate(
            surface, self.lamps, self.lamp_count, albedo, plus_scaled(self.eye, ray, met.z), normal,
            unit(scaled(ray, -1)),
        )
        shaded.opacity = surface.opacity * alpha


cdef inline bint covers(const Target* target, int samples, int row, int column) noexcept nogil:
    """Whether a face lies on any sample of this pixel."""
    cdef Py_ssize_t x, y
    if target.layers:
        for y in range(row * samples - target.top, (row + 1) * samples - target.top):
            for x in range(column * samples, (column + 1) * samples):
                if target.fragments[(y * target.width + x) * target.layers].face >= 0:
                    return True
    return False


cdef inline void encode(Vector light, unsigned char* out) noexcept nogil:
    out[0], out[1], out[2] = to_byte(light.x), to_byte(light.y), to_byte(light.z)


cdef inline unsigned char to_byte(double light) noexcept nogil:
    return <unsigned char>(255 * sqrtf(<float>saturate(light, 0, 1)) + 0.5)


cdef Vector squared(color) except *:
    return load_vector([saturate(value, 0, 1) ** 2 for value in color])


cdef Map read_map(values, double reach) except *:
    cdef int planes = values.shape[0], texels = values.shape[1]
    return Map(floats_of(values), planes, texels, texels / (2 * reach))


cdef const double* by_corner(values) except? NULL:
    return NULL if values is None else doubles_of(values)


cdef read_surface(part, Py_ssize_t first_face, Surface* surface):
    cdef Vector columns[3]
    cdef int axis
    look, image = part.appearance, part.image
    surface.first_face, surface.solid, surface.translucent = first_face, part.mesh.solid, part.translucent
    surface.normals, surface.colors = by_corner(part.normals), by_corner(part.mesh.colors)
    surface.tex_coords = by_corner(part.tex_coords)
    if image is not None:
        surface.image.texels = bytes_of(image)
        surface.image.height, surface.image.width = image.shape[0], image.shape[1]
        surface.image.repeat_s, surface.image.repeat_t = look.texture.repeat
    for axis in range(3):
        columns[axis] = load_vector(part.shape.transform[:3, axis])
    # The cofactors carry normals through any scale or shear, with no inverse to fail.
    for axis in range(3):
        surface.normal_matrix[axis] = cross(columns[(axis + 1) % 3], columns[(axis + 2) % 3])
    surface.mirrored = dot(columns[0], surface.normal_matrix[0]) < 0
    surface.diffuse = load_vector(look.diffuse)
    surface.emissive, surface.specular = squared(look.emissive), squared(look.specular)
    # The exponent is Phong's. Blinn's, four times as large, gives a highlight of the same size.
    surface.exponent = 4 * saturate(look.specular_exponent, 1, 1000)
    surface.opacity = saturate(1 - look.transparency, 0, 1)


cdef read_lamp(light, Lamp* lamp):
    lamp.right, lamp.down = load_vector(light.axes[0]), load_vector(light.axes[1])
    lamp.toward = load_vector(-light.axes[2])
    lamp.color, lamp.gloss = load_vector(light.color), light.gloss
    if light.shadow is not None:
        lamp.shadow = read_map(light.shadow, light.reach)
