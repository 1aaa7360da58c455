"""The meshes and materials that geoms refer to."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path, PurePosixPath

import numpy as np

from body_tools.errors import ModelError
from body_tools.formats.meshes.building import reported_at
from body_tools.formats.mjcf.document import Document
from body_tools.formats.mjcf.poses import ZERO, read_quaternion
from body_tools.formats.mjcf.settings import Compiler, Defaults
from body_tools.formats.mjcf.solids import mesh_mass
from body_tools.formats.mjcf.values import Values
from body_tools.formats.reading.context import Context
from body_tools.formats.reading.limits import MAX_TRIANGLES
from body_tools.formats.reading.parts import TRIANGLES, Mass, scaling
from body_tools.formats.reading.recording import recorded, recording_in
from body_tools.formats.reading.sources import locate_asset
from body_tools.formats.syntax.xml_elements import Element
from body_tools.geometry.appearance import Appearance, Texture
from body_tools.geometry.mesh import TriangleMesh
from body_tools.geometry.shapes import Shape, load_shapes
from body_tools.geometry.transforms import Array, inverse, transform, transform_points

_GEOM_RGBA = (0.5, 0.5, 0.5, 1.0)
_INERTIA_MODES = ("legacy", "exact", "convex", "shell")


class MeshAsset:
    """A <mesh>. Its file is read here only if a body takes its mass, or a primitive its size, from it.

    Attributes:
        shape: The mesh, scaled and placed in the frame of a geom that uses it.
        material: The name of its material, or "".
    """

    def __init__(self, values: Values, shape: Shape, mode: str, context: Context) -> None:
        self.shape, self.material = shape, values.text("material")
        self._values, self._mode, self._context = values, mode, context

    @cached_property
    def measures(self) -> tuple[Mass, Array, Array] | None:
        """Its mass at a density of 1, and the principal axes and bounds of that. None if it cannot be read.

        The axes are the columns of a rotation, from the greatest moment to the least. The bounds are the two
        corners of its box along them, from the centre of mass.
        """
        # A node keeps what a model was made from. These few numbers stand in for the whole mesh there.
        key = (
            f"measures of {self._values.text('name')} {self._values.text('file')} at {self._values.location}"
        )
        numbers = np.frombuffer(recorded("look-up", key, self._measure), "<f8")
        if not numbers.size:
            return None
        center, inertia, axes, bounds = np.split(numbers[1:].reshape(-1, 3), [1, 4, 7])
        return Mass(float(numbers[0]), center[0], inertia), axes, bounds

    def _measure(self) -> bytes:
        try:
            with recording_in({}):
                shapes = load_shapes([self.shape])
        except ModelError:
            return b""
        meshes = [(shape.transform, shape.tessellate()) for shape in shapes]
        self._context.spend(
            sum(len(m.faces) for _, m in meshes), MAX_TRIANGLES, TRIANGLES, self._values.location
        )
        parts = [transform_points(T, mesh.vertices)[mesh.faces] for T, mesh in meshes]
        triangles = np.concatenate([np.empty((0, 3, 3)), *parts])
        if self._mode == "convex":
            hull = convex_hull(triangles.reshape(-1, 3), self._values)
            triangles = hull.vertices[hull.faces]
        body = mesh_mass(triangles, self._mode)
        if not (body.mass > 0 and np.isfinite(body.inertia).all()):
            return b""
        axes = np.linalg.eigh(body.inertia)[1][:, ::-1]
        axes[:, 2] = np.cross(axes[:, 0], axes[:, 1])
        points = (triangles.reshape(-1, 3) - body.center) @ axes
        rows = np.vstack([body.center, body.inertia, axes, points.min(axis=0), points.max(axis=0)])
        return np.append(body.mass, rows).astype("<f8").tobytes()


class Assets:
    """Finds assets by name, and reads each when a geom first uses it."""

    def __init__(self, document: Document, compiler: Compiler, defaults: Defaults, context: Context) -> None:
        self._document, self._compiler, self._defaults, self._context = document, compiler, defaults, context
        self._elements: dict[str, dict[str, Element]] = {"mesh": {}, "material": {}, "texture": {}}
        self._meshes: dict[str, MeshAsset] = {}
        self._appearances: dict[tuple[object, ...], Appearance] = {}
        for element in document.entries("asset"):
            file = element.attributes.get("file", "").replace("\\", "/")
            name = element.attributes.get("name") or PurePosixPath(file).stem
            if name and element.tag in self._elements:
                with context.report:
                    add_named(self._elements[element.tag], name, element)

    def mesh(self, geom: Values) -> MeshAsset:
        name = geom.require("mesh")
        if name not in self._meshes:
            if name not in self._elements["mesh"]:
                fix = self._context.report.suggest(name, self._elements["mesh"])
                raise ModelError(geom.giver("mesh").location, f"mesh '{name}' is not defined", fix)
            values = self._defaults.values(self._elements["mesh"][name])
            mode = values.choice("inertia", _INERTIA_MODES, self._compiler.mesh_inertia)
            self._meshes[name] = MeshAsset(values, self._read_shape(values), mode, self._context)
        return self._meshes[name]

    def appearance(self, geom: Values, mesh: MeshAsset | None) -> Appearance:
        """Return the geom's material, or its mesh's, with the geom's own colour if it has one."""
        name = geom.text("material") or (mesh.material if mesh else "")
        rgba = tuple(geom.leading("rgba", _GEOM_RGBA))
        key = name, rgba, mesh is None
        if key not in self._appearances:
            texture = None
            if name in self._elements["material"]:
                material = self._defaults.values(self._elements["material"][name])
                rgba = tuple(material.leading("rgba", (1.0,) * 4)) if rgba == _GEOM_RGBA else rgba
                texture = self._texture(material) if mesh else None
            elif name:
                fix = self._context.report.suggest(name, self._elements["material"])
                self._context.report.warn(
                    geom.giver("material").location, f"material '{name}' is not defined", fix
                )
            red, green, blue, alpha = (min(max(part, 0.0), 1.0) for part in rgba)
            self._appearances[key] = Appearance((red, green, blue), transparency=1 - alpha, texture=texture)
        return self._appearances[key]

    def _texture(self, material: Values) -> Texture | None:
        layers = [layer.attributes for layer in material.element.find_all("layer")]
        name = next((layer.get("texture") for layer in layers if layer.get("role") in ("rgb", "rgba")), None)
        image = self._elements["texture"].get(name or material.text("texture"))
        if image is None or image.attributes.get("type") != "2d" or not image.attributes.get("file"):
            return None
        return Texture(self._locate(Values(image), self._compiler.texture_folder))

    def _read_shape(self, values: Values) -> Shape:
        T_file_reference = transform(values.numbers("refpos", ZERO), read_quaternion(values, "refquat"))
        T = scaling(values.numbers("scale", (1.0, 1.0, 1.0))) @ inverse(T_file_reference)
        if "file" in values:
            path = self._locate(values, self._compiler.mesh_folder)
            return Shape(self._context.mesh_file(path, values.location), T)
        if "vertex" not in values:
            cause, fix = "this <mesh> has neither 'file' nor 'vertex'", "save it as an STL or OBJ file"
            return Shape(self._context.lost_mesh(values.location, cause, fix), T)
        vertices, faces = _triples(values, "vertex"), _triples(values, "face")
        with reported_at(values.location, "mesh"):
            mesh = (
                TriangleMesh(vertices, faces.astype(np.int32))
                if len(faces)
                else convex_hull(vertices, values)
            )
        return Shape(mesh, T)

    def _locate(self, asset: Values, subfolder: str) -> Path:
        name = self._compiler.file_name(asset.require("file").strip())
        folder = self._document.folder_for(name, asset.element, subfolder)
        return locate_asset(asset.element.tag, name, folder, asset.location, self._context.report)


def add_named(known: dict[str, Element], name: str, element: Element) -> None:
    """Add the element under its name, and raise ModelError if another has that name."""
    if (first := known.setdefault(name, element)) is not element:
        cause = f"{element.tag} '{name}' is already defined at {first.location}"
        raise ModelError(element.location, cause, "rename one of the two")


def convex_hull(points: Array, mesh: Values) -> TriangleMesh:
    # SciPy takes longer to import than a robot takes to load, and few models need it.
    from scipy.spatial import ConvexHull

    try:
        hull = ConvexHull(points)
    except (RuntimeError, ValueError):
        raise ModelError(mesh.location, "the mesh's vertices span no volume") from None
    a, b, c = points[hull.simplices].transpose(1, 0, 2)
    faces_out = np.einsum("ij,ij->i", np.cross(b - a, c - a), hull.equations[:, :3]) > 0
    return TriangleMesh(
        points, np.where(faces_out[:, None], hull.simplices, hull.simplices[:, ::-1]), solid=True
    )


def _triples(values: Values, name: str) -> Array:
    if len(numbers := values.all_numbers(name)) % 3:
        raise values.error(name, f"has {len(numbers)} numbers, which is no multiple of 3")
    return np.reshape(numbers, (-1, 3))
