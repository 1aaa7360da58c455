"""A scene renderer that makes RViz markers, each locked to its node's frame."""

from __future__ import annotations

import hashlib
import math
from pathlib import Path

import numpy as np
from geometry_msgs.msg import Point
from numpy.typing import NDArray
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, UVCoordinate

from body_tools.geometry.display import PLAIN, DisplayMesh, display_mesh
from body_tools.geometry.mesh import TriangleMesh
from body_tools.geometry.primitives import Box, Capsule, Cylinder, Sphere
from body_tools.geometry.shapes import Shape
from body_tools.geometry.simplification import simplify_shapes
from body_tools.geometry.transforms import Array, is_rigid, rotation_from_rpy, transform
from body_tools.ros.wire.conversions import fill_pose
from body_tools.scene import Placement, ResourceManager

Rgba = tuple[float, float, float, float]

# Our cylinders lie along Y, and RViz's along Z.
_T_SHAPE_CYLINDER = transform(rotation=rotation_from_rpy(-math.pi / 2, 0, 0))
_SWELL = 1.04


def new_marker(
    frame: str, namespace: str, number: int, kind: int, color: Rgba, size: tuple[float, ...] = (1.0, 1.0, 1.0)
) -> Marker:
    """A zero stamp has RViz use the frame's latest transform."""
    marker = Marker(ns=namespace, id=number, type=kind, frame_locked=True, color=_color(*color))
    marker.header.frame_id = frame
    marker.scale.x, marker.scale.y, marker.scale.z = map(float, size)
    return marker


def swell(marker: Marker) -> Marker:
    """Grows a marker a little about its middle, so that it covers the shape that it copies."""
    marker.scale.x, marker.scale.y, marker.scale.z = (
        _SWELL * size for size in (marker.scale.x, marker.scale.y, marker.scale.z)
    )
    if marker.points:
        points = np.array([(point.x, point.y, point.z) for point in marker.points])
        # A triangle list's pose is the identity.
        fill_pose(marker.pose, transform((1 - _SWELL) * (points.min(axis=0) + points.max(axis=0)) / 2))
    return marker


class MarkerRenderer:
    """Collects shapes for `make_markers`. With a `color`, every shape has that one and no texture.

    A tree that is not in TF is drawn in `one_frame`, which then stands for the tree's world. Meshes are
    simplified until their triangles take about `most_bytes` in a message.
    """

    def __init__(
        self,
        frame_prefix: str,
        namespace: str,
        resources: ResourceManager,
        color: Rgba | None = None,
        one_frame: str = "",
        most_bytes: int = 4_000_000,
    ) -> None:
        self._prefix, self._namespace, self._resources = frame_prefix, namespace, resources
        self._color, self._one_frame, self._most_bytes = color, one_frame, most_bytes
        self._shapes: list[Shape] = []
        self._placements: list[Placement] = []

    def draw_shape(self, shape: Shape, placement: Placement, /) -> None:
        self._shapes.append(shape)
        self._placements.append(placement)

    def make_markers(self) -> list[Marker]:
        """Return the markers for all that was drawn, numbered from 0."""
        markers: list[Marker] = []
        dearest = max(map(self._bytes_per_triangle, self._shapes), default=1)
        shapes = simplify_shapes(self._shapes, self._most_bytes // dearest)
        for shape, placement in zip(shapes, self._placements, strict=True):
            self._add_markers(markers, shape, placement)
        return markers

    def _bytes_per_triangle(self, shape: Shape) -> int:
        """A marker repeats each corner: 24 bytes of place, and 16 of colour or 8 of texture coordinates."""
        if self._color or not isinstance(shape.geometry, TriangleMesh):
            return 3 * 24
        if shape.geometry.colors is not None:
            return 3 * (24 + 16)
        return 3 * (24 + 8) if shape.appearance and shape.appearance.texture else 3 * 24

    def _add_markers(self, markers: list[Marker], shape: Shape, placement: Placement) -> None:
        look, solid, T = shape.appearance or PLAIN, shape.geometry, shape.transform
        red, green, blue = np.clip(np.add(look.diffuse, look.emissive), 0, 1).tolist()
        color = self._color or (red, green, blue, 1 - look.transparency)

        def add(kind: int, size: tuple[float, ...], T_node_marker: Array) -> Marker:
            frame = self._one_frame or self._prefix + placement.name
            markers.append(new_marker(frame, self._namespace, len(markers), kind, color, size))
            T_frame_marker = placement.T_world_node @ T_node_marker if self._one_frame else T_node_marker
            fill_pose(markers[-1].pose, T_frame_marker)
            return markers[-1]

        plain = bool(self._color or look.texture is None) and is_rigid(T)
        if plain and isinstance(solid, Box) and min(solid.size) > 0:
            add(Marker.CUBE, solid.size, T)
        elif plain and isinstance(solid, Sphere):
            add(Marker.SPHERE, (2 * solid.radius,) * 3, T)
        elif plain and isinstance(solid, Cylinder) and solid.top and solid.bottom:
            add(Marker.CYLINDER, (2 * solid.radius, 2 * solid.radius, solid.height), T @ _T_SHAPE_CYLINDER)
        elif plain and isinstance(solid, Capsule) and solid.height > 0:
            add(Marker.CYLINDER, (2 * solid.radius, 2 * solid.radius, solid.height), T @ _T_SHAPE_CYLINDER)
            for end in (-0.5, 0.5):
                add(Marker.SPHERE, (2 * solid.radius,) * 3, T @ transform((0, end * solid.height, 0)))
        elif len((display := display_mesh(shape, self._read_image)).mesh.faces):
            self._fill_triangles(add(Marker.TRIANGLE_LIST, (1, 1, 1), transform()), display)

    def _read_image(self, path: Path) -> NDArray[np.uint8] | None:
        return None if self._color else self._resources.image(path)

    def _fill_triangles(self, marker: Marker, display: DisplayMesh) -> None:
        order = display.corner_order
        points = [Point(x=x, y=y, z=z) for x, y, z in display.placed_vertices().tolist()]
        marker.points = [points[index] for index in display.mesh.faces[:, order].ravel().tolist()]
        if display.tex_coords is not None:
            png = display.png()
            # RViz keeps textures by this name.
            marker.texture_resource = f"embedded://{hashlib.sha256(png).hexdigest()}.png"
            marker.texture.format, marker.texture.data = "png", png
            corners = display.tex_coords[:, order].reshape(-1, 2)
            marker.uv_coordinates = [UVCoordinate(u=s, v=1 - t) for s, t in corners.tolist()]
        elif display.colors is not None and self._color is None:
            marker.colors = [
                _color(*rgb, marker.color.a) for rgb in display.colors[:, order].reshape(-1, 3).tolist()
            ]
            # RViz multiplies the two alphas, and blends only if the vertices have one.
            marker.color.a = 1.0


def _color(*rgba: float) -> ColorRGBA:
    red, green, blue, alpha = map(float, rgba)
    return ColorRGBA(r=red, g=green, b=blue, a=alpha)
