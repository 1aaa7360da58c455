"""A geometry placed in a frame, and mesh files that are read on first need."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from body_tools.diagnostics import Location
from body_tools.geometry.appearance import Appearance
from body_tools.geometry.mesh import TriangleMesh
from body_tools.geometry.primitives import Primitive
from body_tools.geometry.transforms import IDENTITY, Array, frozen


@dataclass(frozen=True)
class MeshFile:
    """Geometry that stays in its file until `load` is called. Equal instances hold the same shapes.

    `fragment` names the one node to take, and `without` the nodes that were taken out of the file
    before. `location` is where the model refers to the file. `reader` must be picklable.
    """

    path: Path
    reader: Callable[[MeshFile], tuple[Shape, ...]] = field(compare=False, repr=False)
    fragment: str | None = None
    without: tuple[str, ...] = ()
    location: Location | None = field(default=None, compare=False)

    def load(self) -> tuple[Shape, ...]:
        """The file's shapes, none of them a MeshFile. Raises ModelError, naming the file."""
        return self.reader(self)


@dataclass(frozen=True, eq=False)
class Shape:
    """`transform` places the geometry in its owner's frame, and may scale, shear or mirror it.

    On a MeshFile, `appearance` serves those of the file's shapes that have none of their own.
    """

    geometry: Primitive | TriangleMesh | MeshFile
    transform: Array = field(default_factory=lambda: IDENTITY)
    appearance: Appearance | None = None

    def __post_init__(self) -> None:
        if self.transform is not IDENTITY:
            object.__setattr__(self, "transform", frozen(self.transform))

    def moved(self, T_new_owner: Array) -> Shape:
        """This shape in another frame."""
        return Shape(self.geometry, T_new_owner @ self.transform, self.appearance)

    def tessellate(self) -> TriangleMesh:
        """The triangles in the geometry's own frame. Pass a MeshFile through `load_shapes` first."""
        assert not isinstance(self.geometry, MeshFile)
        return self.geometry.tessellate()


def load_shapes(
    shapes: Iterable[Shape], load: Callable[[MeshFile], tuple[Shape, ...]] = MeshFile.load
) -> list[Shape]:
    """`shapes` with each MeshFile replaced by what it holds. Raises ModelError, naming the file."""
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
