"""Draws a body or a scene tree to a picture."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from body_tools.collision import CollisionChecker
from body_tools.diagnostics import Diagnostic
from body_tools.errors import InputError, UnknownNameError
from body_tools.geometry.shapes import Shape
from body_tools.geometry.transforms import Array, finite_array
from body_tools.model.body import Body
from body_tools.parallel import run_in_slices
from body_tools.pictures.camera import VIEWS, Camera, View
from body_tools.pictures.lighting import make_floor, make_lights
from body_tools.pictures.paint_kernel import Painter
from body_tools.pictures.picture import Picture
from body_tools.pictures.stage import Stage
from body_tools.pictures.subject import (
    ShapeList,
    Shown,
    axis_arrows,
    body_tree,
    in_red,
    known_names,
    world_poses,
    world_tree,
)
from body_tools.scene import ResourceManager, SceneNode

DEFAULT_SIZE = (1280, 960)
DEFAULT_BACKGROUND = (0.8, 0.84, 0.89)
DEFAULT_ANTIALIAS = 3
MOST_PIXELS_A_SIDE = 8192
MOST_ANTIALIAS = 4


def render(
    subject: Body | CollisionChecker | SceneNode,
    q: ArrayLike | None = None,
    T_world_root: ArrayLike | None = None,
    *,
    size: tuple[int, int] = DEFAULT_SIZE,
    view: View | str = "oblique",
    shapes: Shown = "visual",
    frames: bool | Iterable[str] = False,
    colliding: Iterable[str | Sequence[str]] = (),
    floor: bool = True,
    shadows: bool = True,
    antialias: int = DEFAULT_ANTIALIAS,
    background: ArrayLike = DEFAULT_BACKGROUND,
    resources: ResourceManager | None = None,
    threads: int | None = None,
) -> Picture:
    """Draw a body or a scene tree, with no display and no GPU.

    Args:
        subject: A body; or a collision checker, whose robot is drawn with what it holds and the other
            bodies; or a scene tree, which is drawn as it stands and takes no `q`, `T_world_root` or `shapes`.
        q: The joint values in radians or metres, of shape (joints,). By default, the standard pose.
        T_world_root: The root link's pose in the world, as a 4x4 matrix or (x, y, z, qx, qy, qz, qw). By
            default, it is where the file puts it.
        size: The width and the height in pixels, each from 1 to 8192.
        view: A `View`, or the name of one in `VIEWS`.
        shapes: "visual", "collision", or "both", which draws the collision shapes as a green film.
        frames: The names of the frames whose axes are drawn, or True for all. X is red, Y green and Z blue.
        colliding: The links or nodes to draw in red, as names or as the pairs of names that
            `CollisionChecker.colliding` returns.
        floor: Whether to draw a floor under the lowest point.
        shadows: Whether to draw shadows.
        antialias: The number of samples along each side of a pixel, from 1 to 4.
        background: Red, green and blue, from 0 to 1.
        resources: The manager through which to read meshes and textures. Pass the same one to several calls
            to read each file once. By default a tree's own is used, or else a new one that skips unreadable
            files. A tree keeps the manager that was used.
        threads: The greatest number of threads. By default, one for each core.

    Returns:
        The picture. Its `warnings` name the files that were skipped.

    Raises:
        InputError: An argument is invalid.
        UnknownNameError: A view, frame, link or node has no such name.
        ModelError: A mesh or texture cannot be read, and the resource manager does not skip such files.
    """
    width, height = (_whole(side, MOST_PIXELS_A_SIDE, "size") for side in finite_array(size, (2,), "size"))
    antialias = _whole(antialias, MOST_ANTIALIAS, "antialias")
    view = _view(view)
    backdrop = finite_array(background, (3,), "background")
    if backdrop.min() < 0 or backdrop.max() > 1:
        raise InputError(f"background is red, green and blue from 0 to 1, not {backdrop.tolist()}")

    tree, resources = _tree(subject, q, T_world_root, shapes, resources)
    poses, listing = world_poses(tree), ShapeList()
    tree.draw(listing)
    if isinstance(subject, SceneNode):
        red = set(known_names(colliding, [*poses, *(at.name for _, at in listing.drawn)], "node"))
    else:
        red = set(known_names(colliding, subject.link_names, "link"))
    solids = [
        (in_red(shape) if at.name in red else shape).moved(at.T_world_node) for shape, at in listing.drawn
    ]
    samples_across = view.zoom * max(width, height) * antialias
    stage, remarks = Stage(solids, (), resources, samples_across), []
    if not stage.parts:
        remarks.append(Diagnostic(None, "there are no shapes to draw, so the picture shows the frames"))
        frames = frames or True
    if marked := list(poses) if frames is True else known_names(frames or (), poses, "frame"):
        stage = Stage(solids, _arrows(stage, [poses[name] for name in marked]), resources, samples_across)

    target = None
    if view.look_at is not None:
        target = stage.from_world(poses[known_names([view.look_at], poses, "frame")[0]][:3, 3])
    camera = Camera.fitted(view, (width, height), stage.vertices, target)
    ground = make_floor(stage, view, shadows) if floor else None
    lights = make_lights(stage, view, shadows)
    painter = Painter(stage, camera, lights, ground, backdrop, (width, height), antialias)
    run_in_slices(painter.paint, height, 32, threads)
    in_world = Camera(stage.center + stage.radius * camera.eye, camera.axes, camera.focal, camera.middle)
    return Picture(painter.pixels, in_world, listing.drawn, [*resources.warnings, *remarks])


def _tree(
    subject: Body | CollisionChecker | SceneNode,
    q: ArrayLike | None,
    T_world_root: ArrayLike | None,
    shapes: Shown,
    resources: ResourceManager | None,
) -> tuple[SceneNode, ResourceManager]:
    if isinstance(subject, Body):
        resources = resources or ResourceManager(skip_unreadable=True)
        return body_tree(subject, q, T_world_root, shapes, resources), resources
    if isinstance(subject, CollisionChecker):
        resources = resources or ResourceManager(skip_unreadable=True)
        return world_tree(subject, q, T_world_root, shapes, resources), resources
    if not isinstance(subject, SceneNode):
        kind = type(subject).__name__
        raise InputError(f"render draws a CollisionChecker, a Body or a SceneNode, not a {kind}")
    if q is not None or T_world_root is not None or shapes != "visual":
        raise InputError("q, T_world_root and shapes are for a Body: a scene tree is drawn as it stands")
    resources = resources or subject.resource_manager or ResourceManager(skip_unreadable=True)
    subject.set_resource_manager(resources)
    return subject, resources


def _view(view: View | str) -> View:
    if isinstance(view, View):
        return view
    if not isinstance(view, str) or view not in VIEWS:
        raise UnknownNameError("view", view, VIEWS)
    return VIEWS[view]


def _whole(value: float, most: int, what: str) -> int:
    if value not in range(1, most + 1):
        raise InputError(f"{what} takes whole numbers from 1 to {most}, not {value}")
    return int(value)


def _arrows(stage: Stage, poses: Sequence[Array]) -> list[Shape]:
    """Return axis arrows for each pose. They are sized to the model, and smaller if there are many."""
    spread = float(np.linalg.norm(np.ptp([pose[:3, 3] for pose in poses], axis=0))) / 2
    radius = stage.radius if stage.parts else spread or 1.0
    length = radius * (0.2 if len(poses) <= 10 else 0.1)
    return [arrow for pose in poses for arrow in axis_arrows(pose, length)]
