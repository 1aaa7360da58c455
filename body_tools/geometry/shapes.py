"""Shapes, which place a geometry in a frame, and mesh files, which are read when they are first needed."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from body_tools.diagnostics import Location
from body_tools.geometry.appearance import Appearance
from body_tools.geometry.mesh import TriangleMesh
from body_tools.geometry.primitives import Primitive
from body_tools.geometry.records import ReadOnlyRecord
from body_tools.geometry.transforms import IDENTITY, Array, frozen


@dataclass(frozen=True)
class MeshFile:
    """A reference to geometry in a file, which is not read until `load` is called.

    Two instances are equal if they have the same `path`, `fragment` and `without`, and so hold the same
    shapes.

    Attributes:
        path: The mesh file.
        reader: The function that reads it, usually `body_tools.formats.read_mesh_file`. It must be picklable.
        fragment: The name of the one node to take from the file, or None for the whole file.
        without: The names of nodes to leave out, because the model has used them elsewhere.
        location: Where the model refers to the file, for error messages.
    """

    path: Path
    reader: Callable[[MeshFile], tuple[Shape, ...]] = field(compare=False, repr=False)
    fragment: str | None = None
    without: tuple[str, ...] = ()
    location: Location | None = field(default=None, compare=False)

    def load(self) -> tuple[Shape, ...]:
        """Read the file.

        Returns:
            The file's shapes. Each has a primitive or a `TriangleMesh` as its geometry.

        Raises:
            ModelError: The file is missing or cannot be read. The message names it.
        """
        return self.reader(self)


@dataclass(frozen=True, eq=False)
class Shape(ReadOnlyRecord):
    """A geometry with its place and its appearance. Its owner is the link or scene node that holds it.

    Attributes:
        geometry: A primitive, a `TriangleMesh` or a `MeshFile`.
        transform: The 4x4 matrix from the geometry's frame to the owner's, kept as a read-only copy. It may
            scale, shear or mirror.
        appearance: The material, or None. For a `MeshFile`, it applies to those of the file's shapes that
            have none of their own.
    """

    geometry: Primitive | TriangleMesh | MeshFile
    transform: Array = field(default_factory=lambda: IDENTITY)
    appearance: Appearance | None = None

    def __post_init__(self) -> None:
        if self.transform is not IDENTITY:
            object.__setattr__(self, "transform", frozen(self.transform))

    def moved(self, T_new_owner: Array) -> Shape:
        """Express this shape in another frame.

        Args:
            T_new_owner: The 4x4 pose of the present owner in the new frame.

        Returns:
            A new shape with the same geometry and appearance.
        """
        return Shape(self.geometry, T_new_owner @ self.transform, self.appearance)

    def tessellate(self) -> TriangleMesh:
        """Return the geometry as triangles in its own frame, without applying `transform`.

        The geometry must not be a `MeshFile`: pass such a shape through `load_shapes` first.
        """
        assert not isinstance(self.geometry, MeshFile)
        return self.geometry.tessellate()


def load_shapes(
    shapes: Iterable[Shape], load: Callable[[MeshFile], tuple[Shape, ...]] = MeshFile.load
) -> list[Shape]:
    """Replace each shape that refers to a mesh file with the shapes in that file.

    Args:
        shapes: Shapes of any kind.
        load: The function that reads one `MeshFile`. Pass your own to cache the results.

    Returns:
        Shapes in the same owner's frame and in the same order, none of which has a `MeshFile`.

    Raises:
        ModelError: A file is missing or cannot be read. The message names it.
    """
    loaded = []
    for shape in shapes:
        if isinstance(shape.geometry, MeshFile):
            loaded += [
                Shape(part.geometry, shape.transform @ part.transform, part.appearance or shape.appearance)
                for part in load(shape.geometry)
            ]
        else:
            loaded.append(shape)
    return loaded
