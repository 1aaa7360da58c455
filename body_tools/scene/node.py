"""A node of the scene tree."""

from __future__ import annotations

from collections.abc import Iterator

from numpy.typing import ArrayLike

from body_tools.errors import InputError, UnknownNameError
from body_tools.geometry.transforms import Array, frozen, rigid_transform
from body_tools.scene.constraints import Constraint


class SceneNode:
    """A name, an optional transform, an optional drawer, an optional constraint, and children."""

    def __init__(
        self,
        name: str,
        transform: ArrayLike | None = None,
        drawer: object | None = None,
        constraint: Constraint | None = None,
    ) -> None:
        self.name = name
        self.constraint = constraint
        self.drawer = drawer
        self._parent: SceneNode | None = None
        self._children: list[SceneNode] = []
        self.transform = transform

    @property
    def transform(self) -> Array | None:
        """`T_parent_node`, read-only: assign a new array to move the node. None is the identity."""
        return self._transform

    @transform.setter
    def transform(self, value: ArrayLike | None) -> None:
        self._transform = None if value is None else frozen(rigid_transform(value, "a node's transform"))

    @property
    def parent(self) -> SceneNode | None:
        return self._parent

    @property
    def children(self) -> tuple[SceneNode, ...]:
        return tuple(self._children)

    def add(self, child: SceneNode) -> SceneNode:
        """Makes `child` the last child of this node, and returns it."""
        if child._parent is not None:
            raise InputError(f"'{child.name}' already has a parent")
        child._parent = self
        self._children.append(child)
        return child

    def walk(self) -> Iterator[SceneNode]:
        """This node and all below it, depth first."""
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending += reversed(node._children)

    def find(self, name: str) -> SceneNode:
        """The first node of this name, depth first."""
        for node in self.walk():
            if node.name == name:
                return node
        raise UnknownNameError("node", name, (node.name for node in self.walk()))
