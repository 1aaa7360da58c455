"""Which shapes a picture shows, and the marks that are added to them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from body_tools.collision import CollisionChecker
from body_tools.collision.members import ROBOT, qualified
from body_tools.errors import InputError, UnknownNameError
from body_tools.geometry.appearance import Appearance
from body_tools.geometry.display import painted
from body_tools.geometry.primitives import Cone, Cylinder
from body_tools.geometry.shapes import MeshFile, Shape
from body_tools.geometry.transforms import Array, rotation_from_axis_angle, transform
from body_tools.model.body import Body
from body_tools.model.parts import Link
from body_tools.scene import Placement, ResourceManager, SceneNode, ShapeDrawer

Shown = Literal["visual", "collision", "both"]

_COLLIDING = Appearance(diffuse=(0.92, 0.16, 0.13), emissive=(0.25, 0.0, 0.0), specular=(0.3, 0.3, 0.3))
COLLISION_FILM = Appearance(diffuse=(0.2, 0.8, 0.45), transparency=0.62)
# Each axis's colour, and the rotation that lays a primitive's Y along it.
_AXES = (
    ((0.9, 0.15, 0.15), rotation_from_axis_angle((0, 0, 1), -math.pi / 2)),
    ((0.15, 0.7, 0.2), np.eye(3)),
    ((0.15, 0.35, 0.95), rotation_from_axis_angle((1, 0, 0), math.pi / 2)),
)


class ShapeList:
    """A renderer that lists each shape that is not wholly transparent, with its placement."""

    def __init__(self) -> None:
        self.drawn: list[tuple[Shape, Placement]] = []

    def draw_shape(self, shape: Shape, placement: Placement) -> None:
        if not isinstance(shape, Shape) or isinstance(shape.geometry, MeshFile):
            raise InputError(f"the drawer of '{placement.name}' must draw Shapes, with their mesh files read")
        if shape.appearance is None or shape.appearance.transparency < 1:
            self.drawn.append((shape, placement))


def link_shapes(link: Link, shown: Shown, resources: ResourceManager) -> list[Shape]:
    """Return the shapes of a link that `shown` asks for, with their files read."""
    shapes = resources.shapes(link.collision_shapes if shown == "collision" else link.visual_shapes)
    if shown == "both":
        return shapes + [painted(shape, COLLISION_FILM) for shape in resources.shapes(link.collision_shapes)]
    if link.visual_shapes and not shapes:
        # The visual meshes are missing, so show the collision shapes rather than a gap.
        return resources.shapes(link.collision_shapes)
    return shapes


def body_tree(
    body: Body,
    q: ArrayLike | None,
    T_world_root: ArrayLike | None,
    shown: Shown,
    resources: ResourceManager,
    owner: str = ROBOT,
) -> SceneNode:
    """Return the body's scene tree in pose `q`, with the shapes that `shown` asks for already read.

    The nodes of another body than the robot are called `owner/frame`, as its links are in pairs.
    """
    if shown not in ("visual", "collision", "both"):
        raise InputError(f"shapes must be 'visual', 'collision' or 'both', not {shown!r}")
    tree = body.scene_tree(body.standard_pose if q is None else q, T_world_root, shapes=None)
    nodes = {node.name: node for node in tree.walk()}
    for link in body.links:
        nodes[link.name].drawer = ShapeDrawer(link_shapes(link, shown, resources))
    for name, node in nodes.items():
        node.name = qualified(owner, name)
    return tree


def world_tree(
    checker: CollisionChecker,
    q: ArrayLike | None,
    T_world_root: ArrayLike | None,
    shown: Shown,
    resources: ResourceManager,
) -> SceneNode:
    """Return one tree of the checker's robot in pose `q`, what that holds, and the other bodies."""
    world = SceneNode("(world)")
    world.add(body_tree(checker.body_with_attached, q, T_world_root, shown, resources))
    for name in checker.other_bodies:
        body, T_world_other, q_other = checker.placed(name)
        world.add(body_tree(body, q_other, T_world_other, shown, resources, name))
    return world


def world_poses(tree: SceneNode) -> dict[str, Array]:
    """Map each name in the tree to the pose of its first node, as `tree.draw` places it."""
    poses: dict[SceneNode | None, Array] = {tree.parent: np.eye(4)}
    by_name: dict[str, Array] = {}
    for node in tree.walk():
        above = poses[node.parent]
        poses[node] = above if node.transform is None else above @ node.transform
        by_name.setdefault(node.name, poses[node])
    return by_name


def known_names(given: Iterable[str | Sequence[str]], valid: Iterable[str], kind: str) -> list[str]:
    """Flatten a list of names or of pairs of names. Raises UnknownNameError for one that is not `valid`."""
    known = dict.fromkeys(valid)
    try:
        entries = [given] if isinstance(given, str) else given
        names = [name for entry in entries for name in ([entry] if isinstance(entry, str) else entry)]
        unknown = [name for name in names if name not in known]
    except TypeError:
        raise InputError(f"expected a list of {kind} names, not {given!r}") from None
    if unknown:
        raise UnknownNameError(kind, unknown[0], known)
    return names


def in_red(shape: Shape) -> Shape:
    film = shape.appearance is COLLISION_FILM
    return painted(shape, replace(_COLLIDING, transparency=0.5) if film else _COLLIDING)


def axis_arrows(T_world_frame: Array, length: float) -> list[Shape]:
    """Return three arrows along a frame's axes: X in red, Y in green and Z in blue."""
    shaft = Cylinder(0.03 * length, 0.76 * length, divisions=10)
    tip = Cone(0.085 * length, 0.24 * length, divisions=10)
    return [
        Shape(
            piece,
            T_world_frame @ transform(turn[:, 1] * middle * length, turn),
            Appearance(diffuse=(0.7 * r, 0.7 * g, 0.7 * b), emissive=(0.8 * r, 0.8 * g, 0.8 * b)),
        )
        for (r, g, b), turn in _AXES
        for piece, middle in ((shaft, 0.38), (tip, 0.88))
    ]
