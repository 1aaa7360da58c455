"""A node of the scene tree."""

from __future__ import annotations

import copy
import math
import weakref
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from body_tools.errors import InputError, UnknownNameError
from body_tools.geometry.transforms import IDENTITY, Array, frozen, inverse, rigid_transform, transform_points
from body_tools.scene.constraints import Constraint, Hinge, Slider
from body_tools.scene.drawing import Drawer, Placement, Renderer
from body_tools.scene.resources import ResourceManager
from body_tools.scene.selection import Hit, RaySelector


class SceneNode:
    """A node of a scene tree, which also stands for the whole tree below it.

    A node is itself a `Drawer`, so other nodes can show its tree. No method recurses, so a tree may have any
    depth. Do not change a tree while another thread uses it.

    Args:
        name: The node's name. It need not be unique.
        transform: The node's rigid 4x4 pose in its parent, or None for the identity.
        drawer: What the node shows, or None.
        constraint: How IK may move the node: a `Fixed`, a `Hinge` or a `Slider`. With None, it rotates freely
            about its origin.

    Attributes:
        name: The node's name, which may be assigned.
        constraint: The node's constraint, which may be assigned.

    Raises:
        InputError: An argument has the wrong type, or the transform is not rigid.
    """

    def __init__(
        self,
        name: str,
        transform: ArrayLike | None = None,
        drawer: Drawer | None = None,
        constraint: Constraint | None = None,
    ) -> None:
        if not isinstance(name, str):
            raise InputError(f"a node's name must be text, not {name!r}")
        if not isinstance(constraint, Constraint | None):
            raise InputError(f"a constraint is a Fixed, a Hinge or a Slider, not {constraint!r}")
        self.name = name
        self.constraint = constraint
        self._parent: SceneNode | None = None
        self._children: list[SceneNode] = []
        self._drawer: Drawer | None = None
        # The nodes whose drawer this one is.
        self._hosts: weakref.WeakSet[SceneNode] | None = None
        self._resources: ResourceManager | None = None
        # The cached bounding radius. If it is None here, it is None in every node above too.
        self._radius: float | None = None
        self._offset = 0.0
        self.transform = transform
        self.drawer = drawer

    def __repr__(self) -> str:
        return f"<SceneNode {self.name!r}, {len(self._children)} children>"

    @property
    def transform(self) -> Array | None:
        """The node's 4x4 pose in its parent, `T_parent_node`, or None for the identity.

        The array is read-only. To move the node, assign a new one; InputError is raised if that is not rigid.
        """
        return self._transform

    @transform.setter
    def transform(self, value: ArrayLike | None) -> None:
        self._transform = None if value is None else frozen(rigid_transform(value, "a node's transform"))
        offset = 0.0 if self._transform is None else math.hypot(*self._transform[:3, 3].tolist())
        if offset != self._offset:
            self._offset = offset
            for node in self._above():
                node._forget_radius()

    @property
    def drawer(self) -> Drawer | None:
        """What the node shows: a `Drawer`, another tree, or None.

        It may be assigned; InputError is raised for an object that is no drawer, and for a tree that would
        make a cycle. If a drawer of your own changes size, assign it again to renew the bounding radius.
        """
        return self._drawer

    @drawer.setter
    def drawer(self, drawer: Drawer | None) -> None:
        if isinstance(drawer, SceneNode):
            self._refuse_cycle(drawer)
        elif drawer is not None and not isinstance(drawer, Drawer):
            methods = "draw, bounding_radius and set_resource_manager"
            raise InputError(f"a {type(drawer).__name__} is no drawer: a drawer has {methods}")
        if isinstance(self._drawer, SceneNode) and self._drawer._hosts:
            self._drawer._hosts.discard(self)
        if isinstance(drawer, SceneNode):
            drawer._hosts = drawer._hosts or weakref.WeakSet()
            drawer._hosts.add(self)
        self._drawer = drawer
        self._forget_radius()
        if drawer is not None and self._resources is not None:
            drawer.set_resource_manager(self._resources)

    @property
    def parent(self) -> SceneNode | None:
        """The node above this one, or None for a root."""
        return self._parent

    @property
    def children(self) -> tuple[SceneNode, ...]:
        """The nodes directly below this one, in the order in which they were added."""
        return tuple(self._children)

    @property
    def resource_manager(self) -> ResourceManager | None:
        """The `ResourceManager` that was given to this node or to one above it, or None."""
        return self._resources

    def add(self, child: SceneNode) -> SceneNode:
        """Attach a tree as this node's last child.

        Args:
            child: A node that has no parent. To move one that has, use `reparent`.

        Returns:
            `child`.

        Raises:
            InputError: `child` is no `SceneNode`, already has a parent, or would make a cycle.
        """
        if not isinstance(child, SceneNode):
            raise InputError(f"a child must be a SceneNode, not a {type(child).__name__}")
        if child._parent is not None:
            raise InputError(f"'{child.name}' already has a parent: move it with reparent")
        child.reparent(self)
        return child

    def remove(self, child: SceneNode) -> SceneNode:
        """Detach a child, together with everything below it.

        Args:
            child: One of this node's children.

        Returns:
            `child`, which is now the root of a tree of its own.

        Raises:
            InputError: `child` is not a child of this node.
        """
        if not isinstance(child, SceneNode) or child._parent is not self:
            raise InputError(f"{child!r} is not a child of '{self.name}'")
        self._children.remove(child)
        child._parent = None
        self._forget_radius()
        return child

    def reparent(self, parent: SceneNode, keep_world_pose: bool = False) -> None:
        """Make this node the last child of another.

        Args:
            parent: The new parent.
            keep_world_pose: If True, the node's transform and its constraint's rest pose are changed so that
                it stays where it is in the world. If False, it keeps its transform.

        Raises:
            InputError: `parent` is no `SceneNode`, or the move would make a cycle. Nothing has changed then.
        """
        if not isinstance(parent, SceneNode):
            raise InputError(f"a parent must be a SceneNode, not a {type(parent).__name__}")
        parent._refuse_cycle(self)
        if keep_world_pose:
            T_world_old = IDENTITY if self._parent is None else self._parent.world_pose()
            self._rebase(inverse(parent.world_pose()) @ T_world_old)
        if self._parent is not None:
            self._parent.remove(self)
        self._parent = parent
        parent._children.append(self)
        parent._forget_radius()
        if parent._resources is not None:
            self.set_resource_manager(parent._resources)

    def world_pose(self) -> Array:
        """Return the node's 4x4 pose in the world: the product of the transforms from the root's down."""
        T_above_node = IDENTITY.copy()
        node: SceneNode | None = self
        while node is not None:
            if node._transform is not None:
                T_above_node = node._transform @ T_above_node
            node = node._parent
        return T_above_node

    def walk(self) -> Iterator[SceneNode]:
        """Yield this node and every node below it, depth first. Trees that serve as drawers are left out."""
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending += reversed(node._children)

    def find(self, name: str) -> SceneNode:
        """Find a node by name, among this one and those below it.

        Args:
            name: The node's name.

        Returns:
            The first node of that name in the order of `walk`.

        Raises:
            UnknownNameError: No node has that name.
        """
        for node in self.walk():
            if node.name == name:
                return node
        raise UnknownNameError("node", name, (node.name for node in self.walk()))

    def draw(self, renderer: Renderer, placement: Placement | None = None) -> None:
        """Send every shape of the tree to a renderer, depth first.

        Args:
            renderer: The receiver of the shapes.
            placement: The placement of the node above this one. With None, the world is the frame in which
                this node's transform is given.

        Raises:
            ModelError: A mesh file cannot be read, and the resource manager does not skip such files.
        """
        pending = [(self, placement)]
        while pending:
            node, above = pending.pop()
            T_world_node = IDENTITY if above is None else above.T_world_node
            if node._transform is not None:
                T_world_node = frozen(T_world_node @ node._transform)
            here = Placement(node.name, T_world_node, above)
            if node._drawer is not None and not isinstance(node._drawer, SceneNode):
                node._drawer.draw(renderer, here)
            pending += [(below, here) for below in reversed(node._below())]

    def select(self, origin: ArrayLike, direction: ArrayLike) -> list[Hit]:
        """Find the nodes whose shapes a ray meets.

        The ray is in the frame in which this node's transform is given, which for a root is the world.

        Args:
            origin: The start of the ray, in metres, of shape (3,).
            direction: Its direction, of shape (3,) and of any length but zero.

        Returns:
            One hit for each such node, nearest first.

        Raises:
            InputError: A vector is not three finite numbers, or the direction is zero.
            ModelError: A mesh file cannot be read, and the resource manager does not skip such files.
        """
        selector = RaySelector(origin, direction)
        self.draw(selector)
        return selector.hits()

    def bounding_radius(self) -> float:
        """Return the radius, in metres, of a sphere about this node's origin that holds the tree's shapes.

        The sphere holds them however the nodes are rotated. The radius is cached, and computed again after a
        change of structure, drawer or translation.

        Raises:
            ModelError: A mesh file cannot be read, and the resource manager does not skip such files.
        """
        for node in bottom_up(self, lambda node: node._radius is None):
            reaches = [below._offset + (below._radius or 0.0) for below in node._below()]
            if node._drawer is not None and not isinstance(node._drawer, SceneNode):
                reaches.append(float(node._drawer.bounding_radius()))
            node._radius = max(reaches, default=0.0)
        return self._radius or 0.0

    def set_resource_manager(self, resources: ResourceManager) -> None:
        """Give a resource manager to every drawer of the tree, including those that join it later.

        Args:
            resources: The manager through which they are to read meshes and textures.
        """
        for node in bottom_up(self):
            if node._resources is not resources:
                node._resources = resources
                node._forget_radius()
            if node._drawer is not None and not isinstance(node._drawer, SceneNode):
                node._drawer.set_resource_manager(resources)

    def copy(self) -> SceneNode:
        """Return an independent copy of this node's tree, with no parent.

        Drawers are deep copies. The resource manager is shared with the original.
        """
        return copy.deepcopy(self)

    def __deepcopy__(self, memo: dict[int, Any]) -> SceneNode:
        for node in bottom_up(self, lambda node: id(node) not in memo):
            twin = SceneNode(node.name, node._transform, copy.deepcopy(node._drawer, memo), node.constraint)
            for child in node._children:
                twin.add(memo[id(child)])
            twin._resources = node._resources
            memo[id(node)] = twin
        root: SceneNode = memo[id(self)]
        return root

    def _rebase(self, T_new_old: Array) -> None:
        """Express the transform, and the constraint's rest pose, in a new parent's frame."""
        self.transform = T_new_old if self._transform is None else T_new_old @ self._transform
        if isinstance(self.constraint, Hinge):
            rotation = T_new_old[:3, :3] @ self.constraint.rest_rotation
            self.constraint = replace(self.constraint, rest_rotation=rotation)
        elif isinstance(self.constraint, Slider):
            translation = transform_points(T_new_old, self.constraint.rest_translation)
            self.constraint = replace(self.constraint, rest_translation=translation)

    def _below(self) -> list[SceneNode]:
        return [self._drawer, *self._children] if isinstance(self._drawer, SceneNode) else self._children

    def _above(self) -> list[SceneNode]:
        return [*(self._hosts or ()), *([] if self._parent is None else [self._parent])]

    def _forget_radius(self) -> None:
        pending = [self]
        while pending:
            node = pending.pop()
            if node._radius is not None:
                node._radius = None
                pending += node._above()

    def _refuse_cycle(self, below: SceneNode) -> None:
        """Raise InputError if `below` is this node or is above it, through parents or through drawers."""
        # A leaf cannot be above this node. Skipping the search for one keeps building a chain linear.
        pending, seen = [self], {self}
        while pending and below._below():
            fresh = set(pending.pop()._above()) - seen
            seen |= fresh
            pending += fresh
        if below in seen:
            raise InputError(f"'{below.name}' cannot go below '{self.name}': that would make a cycle")


def bottom_up(root: SceneNode, wanted: Callable[[SceneNode], bool] = lambda node: True) -> list[SceneNode]:
    """List each node of a tree once, after its children and after the tree that is its drawer.

    A node for which `wanted` returns False is left out, with everything below it.
    """
    ordered, seen = [], set()
    pending = [(root, False)]
    while pending:
        node, finished = pending.pop()
        if finished:
            ordered.append(node)
        elif node not in seen and wanted(node):
            seen.add(node)
            pending.append((node, True))
            pending += [(below, False) for below in reversed(node._below())]
    return ordered
