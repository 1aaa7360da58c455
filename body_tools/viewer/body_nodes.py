"""One body in the page's scene."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np
import viser

from body_tools.geometry.appearance import Appearance
from body_tools.geometry.display import painted
from body_tools.geometry.rays import ray_distance
from body_tools.geometry.shapes import Shape
from body_tools.geometry.simplification import simplify_shapes
from body_tools.geometry.transforms import Array, transform_points
from body_tools.model.body import Body
from body_tools.pictures.subject import COLLISION_FILM, Shown, in_red, link_shapes
from body_tools.scene import ResourceManager
from body_tools.viewer.glb import shapes_as_glb
from body_tools.viewer.placing import place, placement, shift, turn

# For one body. A laptop's own graphics draw this many smoothly, with shadows.
_MOST_TRIANGLES = 150_000
_SOLID_COLLISION = Appearance(diffuse=COLLISION_FILM.diffuse)


@dataclass
class Switches:
    """What the scene shows. These outlast a reload."""

    visual: bool = True
    collision: bool = False
    frames: bool = False
    soles: bool = False
    ghost: bool = False
    balance: bool = True
    nearest: bool = True


class BodyNodes:
    """The nodes are nested as the links are, so a pose sends one message for each joint that has moved.

    Nodes go by number, so that no name from a model becomes a path. A link's shapes are sent when they are
    first shown in each form.
    """

    def __init__(self, scene: viser.SceneApi, path: str, body: Body, resources: ResourceManager) -> None:
        self.body, self._scene, self._resources = body, scene, resources
        self._root = scene.add_frame(path, show_axes=False)
        self._joints: dict[int, viser.FrameHandle] = {}
        self.paths: list[str] = []
        for index, (link, parent) in enumerate(zip(body.links, body.parent_indices, strict=True)):
            here = path if parent < 0 else f"{self.paths[parent]}/{index}"
            if parent >= 0:
                scene.add_frame(here, show_axes=False, **placement(link.T_parent_link))
            if (slot := body.link_slots[index]) is not None:
                self._joints[slot] = scene.add_frame(here := f"{here}/q", show_axes=False)
            self.paths.append(here)
        self._axes = [joint.axis.tolist() for joint in body.joints]
        self._slides = [joint.joint_type == "prismatic" for joint in body.joints]
        self._q, self._T_world_root = [0.0] * len(body.joints), np.eye(4)
        self._shapes: dict[Shown, list[list[Shape]]] = {}
        self._meshes: dict[tuple[int, str, bool], viser.GlbHandle | None] = {}
        self._shown: tuple[Any, ...] = ()

    def set_pose(self, q: Array, T_world_root: Array, unseen: float = 0.0) -> None:
        """Show a pose, but for what is within `unseen` radians or metres of what is shown already."""
        if np.abs(T_world_root - self._T_world_root).max() > unseen:
            self._T_world_root = T_world_root
            place(self._root, T_world_root)
        q = self.body.with_mimics(q)
        for slot, (value, shown) in enumerate(zip(q.tolist(), self._q, strict=True)):
            if abs(value - shown) <= unseen:
                continue
            self._q[slot] = value
            x, y, z = self._axes[slot]
            if self._slides[slot]:
                shift(self._joints[slot], (value * x, value * y, value * z))
            else:
                sine = math.sin(value / 2)
                turn(self._joints[slot], (math.cos(value / 2), sine * x, sine * y, sine * z))

    def show(self, switches: Switches, red: Collection[str]) -> None:
        """Show the kinds of shapes that are switched on, with the links called `red` in that colour."""
        if (shown := (switches.visual, switches.collision, frozenset(red))) == self._shown:
            return
        self._shown, wanted = shown, set()
        for index, name in enumerate(self.body.link_names):
            is_red = name in red
            is_seen = switches.visual and bool(self.shapes("visual")[index])
            if is_seen:
                wanted.add((index, "visual", is_red))
            # A collision must be seen even on a link that has nothing else to show.
            if switches.collision or (is_red and not is_seen):
                wanted.add((index, "film" if switches.visual else "solid", is_red))
        for key in sorted(wanted - self._meshes.keys()):
            self._meshes[key] = self._add_mesh(*key)
        for key, mesh in self._meshes.items():
            if mesh is not None:
                mesh.visible = key in wanted

    def shapes(self, kind: Shown) -> list[list[Shape]]:
        """Return each link's visual or collision shapes, simplified for display."""
        if kind not in self._shapes:
            by_link = [link_shapes(link, kind, self._resources) for link in self.body.links]
            simplified = iter(simplify_shapes(list(chain(*by_link)), _MOST_TRIANGLES))
            self._shapes[kind] = [list(islice(simplified, len(shapes))) for shapes in by_link]
        return self._shapes[kind]

    def posed_shapes(self, q: Array, T_world_root: Array) -> list[Shape]:
        """Return the shapes in the world: the visual ones, or the collision ones if there are no others."""
        by_link = self.shapes("visual") if any(self.shapes("visual")) else self.shapes("collision")
        T_world_links = self.body.fk(q, T_world_root)
        return [shape.moved(T) for shapes, T in zip(by_link, T_world_links, strict=True) for shape in shapes]

    def bounds(self, q: Array, T_world_root: Array) -> tuple[Array, Array]:
        """Return the lowest and the highest corner of the box around the body in a pose."""
        points = [
            transform_points(shape.transform, (mesh := shape.tessellate()).vertices[np.unique(mesh.faces)])
            for shape in self.posed_shapes(q, T_world_root)
        ]
        everything = (
            np.concatenate(points) if any(map(len, points)) else self.body.fk(q, T_world_root)[:, :3, 3]
        )
        return everything.min(axis=0), everything.max(axis=0)

    def hits(self, origin: Array, direction: Array) -> Iterator[tuple[float, str]]:
        """Yield how far along a ray in the world each shape on show is met, with the name of its link."""
        T_world_links = self.body.fk(self._q, self._T_world_root)
        for (index, form, _), mesh in self._meshes.items():
            if mesh is None or not mesh.visible:
                continue
            for shape in self._shapes_in(index, form):
                distance = ray_distance(shape.moved(T_world_links[index]), origin, direction)
                if distance < math.inf:
                    yield distance, self.body.link_names[index]

    def remove(self) -> None:
        self._root.remove()

    def _shapes_in(self, index: int, form: str) -> list[Shape]:
        return self.shapes("visual" if form == "visual" else "collision")[index]

    def _add_mesh(self, index: int, form: str, is_red: bool) -> viser.GlbHandle | None:
        shapes = self._shapes_in(index, form)
        if form != "visual":
            shapes = [painted(one, COLLISION_FILM if form == "film" else _SOLID_COLLISION) for one in shapes]
        if (glb := shapes_as_glb(map(in_red, shapes) if is_red else shapes, self._resources)) is None:
            return None
        path = f"{self.paths[index]}/{form}{'_red' * is_red}"
        return self._scene.add_glb(path, glb, cast_shadow=form != "film", receive_shadow=False)
