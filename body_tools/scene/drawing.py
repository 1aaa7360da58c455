"""The two protocols of drawing: a drawer supplies a node's shapes, and a renderer receives them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

from body_tools.geometry.shapes import Shape
from body_tools.geometry.transforms import Array
from body_tools.scene.resources import ResourceManager


@dataclass(frozen=True, eq=False)
class Placement:
    """The name and the pose of the node that `SceneNode.draw` has reached.

    Here the world is the frame in which the transform of the first node drawn is given.

    Attributes:
        name: The node's name.
        T_world_node: The node's 4x4 pose in the world.
        parent: The placement of the node above it, or None for the first node.
    """

    name: str
    T_world_node: Array
    parent: Placement | None = field(default=None, repr=False)

    @property
    def path(self) -> tuple[str, ...]:
        """The names of the nodes from the first one drawn down to this one."""
        names = []
        placement: Placement | None = self
        while placement is not None:
            names.append(placement.name)
            placement = placement.parent
        return tuple(reversed(names))


class Renderer(Protocol):
    """Any object that receives the shapes of a tree from `SceneNode.draw`."""

    def draw_shape(self, shape: Shape, placement: Placement, /) -> None:
        """Receive one shape.

        Args:
            shape: The shape, in its node's frame. Its geometry is a primitive or a `TriangleMesh`, never a
                `MeshFile`.
            placement: Its node's name and pose. The geometry's transform in the world is
                `placement.T_world_node @ shape.transform`.
        """


@runtime_checkable
class Drawer(Protocol):
    """Any object that supplies the shapes of a node. Selection also works through `draw`."""

    def draw(self, renderer: Renderer, placement: Placement, /) -> None:
        """Call `renderer.draw_shape(shape, placement)` for each shape, given in the node's frame.

        Args:
            renderer: The receiver of the shapes.
            placement: The node's name and pose, to pass on.
        """

    def bounding_radius(self) -> float:
        """Return the radius, in metres, of a sphere about the node's origin that holds all the shapes."""

    def set_resource_manager(self, resources: ResourceManager, /) -> None:
        """Accept the manager through which to read meshes and textures.

        Args:
            resources: The tree's manager. A drawer that reads no file can ignore it.
        """
