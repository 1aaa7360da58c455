"""Which shapes a picture shows, and the marks that are added to them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from body_tools.errors import InputError, UnknownNameError
from body_tools.geometry.appearance import Appearance
from body_tools.geometry.mesh import TriangleMesh
from body_tools.geometry.primitives import Cone, Cylinder
from body_tools.geometry.shapes import MeshFile, Shape
from body_tools.geometry.transforms import Array, rotation_from_axis_angle, transform
from body_tools.model.body import Body
from body_tools.scene import Placement, ResourceManager, SceneNode, ShapeDrawer

Shown = Literal["visual", "collision", "both"]

_COLLIDING = Appearance(diffuse=(0.92, 0.16, 0.13), emissive=(0.25, 0.0, 0.0), specular=(0.3, 0.3, 0.3))
_COLLISION_FILM = Appearance(diffuse=(0.2, 0.8, 0.45), transparency=0.62)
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


def body_tree(
    body: Body, q: ArrayLike | None, T_world_root: ArrayLike | None, shown: Shown, resources: ResourceManager
) -> SceneNode:
    """Return the body's scene tree in pose `q`, with the shapes that `shown` asks for already read."""
    if shown not in ("visual", "collision", "both"):
        raise InputError(f"shapes must be 'visual', 'collision' or 'both', not {shown!r}")
    tree = body.scene_tree(body.standard_pose if q is None else q, T_world_root, shapes=None)
    nodes = {node.name: node for node in tree.walk()}
    for link in body.links:
        shapes = resources.shapes(link.collision_shapes if shown == "collision" else link.visual_shapes)
        if shown == "both":
            shapes += [_painted(shape, _COLLISION_FILM) for shape in resources.shapes(link.collision_shapes)]
        elif link.visual_shapes and not shapes:
            # The visual meshes are missing, so show the collision shapes rather than a gap.
            shapes = resources.shapes(link.collision_shapes)
        nodes[link.name].drawer = ShapeDrawer(shapes)
    return tree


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
    film = shape.appearance is _COLLISION_FILM
    return _painted(shape, replace(_COLLIDING, transparency=0.5) if film else _COLLIDING)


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


def _painted(shape: Shape, appearance: Appearance) -> Shape:
    geometry = shape.geometry
    if isinstance(geometry, TriangleMesh) and geometry.colors is not None:
        geometry = replace(geometry, colors=None)
    return Shape(geometry, shape.transform, appearance)
