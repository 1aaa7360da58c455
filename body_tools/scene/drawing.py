"""The two protocols of drawing: a drawer says what there is, and a renderer does something with it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

from body_tools.geometry.shapes import Shape
from body_tools.geometry.transforms import Array
from body_tools.scene.resources import ResourceManager


@dataclass(frozen=True, eq=False)
class Placement:
    """The node that a walk has reached, as the top of a stack of names.

    The world is the frame in which the transform of the walk's first node is given.
    """

    name: str
    T_world_node: Array
    parent: Placement | None = field(default=None, repr=False)

    @property
    def path(self) -> tuple[str, ...]:
        """The names from the first node of the walk down to this one."""
        names = []
        placement: Placement | None = self
        while placement is not None:
            names.append(placement.name)
            placement = placement.parent
        return tuple(reversed(names))


class Renderer(Protocol):
    def draw_shape(self, shape: Shape, placement: Placement, /) -> None:
        """Takes a primitive or a TriangleMesh, never a MeshFile. `shape.transform` is `T_node_shape`."""


@runtime_checkable
class Drawer(Protocol):
    """What a node shows. Selection goes through `draw`, so a drawer needs nothing more for it."""

    def draw(self, renderer: Renderer, placement: Placement, /) -> None:
        """Calls `renderer.draw_shape(shape, placement)` for each shape, given in the node's frame."""

    def bounding_radius(self) -> float:
        """The radius of a sphere about the drawer's origin that holds all that it draws."""

    def set_resource_manager(self, resources: ResourceManager, /) -> None:
        """Takes the manager through which to read meshes and textures."""
