"""Which frames are published and how each one moves, read off a body's scene tree."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from body_tools.geometry.transforms import IDENTITY, Array, nearest_axis, quaternion_from_rotation, transform
from body_tools.model.body import Body
from body_tools.scene.constraints import Hinge, Slider
from body_tools.scene.node import SceneNode

STANDARD_POSE_PREFIX = "standard_pose/"


@dataclass(frozen=True)
class FrameSwitches:
    """Each is the parameter `publish_<name>`."""

    link_frames: bool = True
    device_frames: bool = True
    optical_frames: bool = True
    sole_frames: bool = True
    rep120_soles: bool = True
    base_link: bool = False
    base_footprint: bool = True
    center_of_mass: bool = True
    standard_pose: bool = True


@dataclass(frozen=True)
class Edge:
    """A transform that never changes."""

    parent: str
    child: str
    translation: list[float]
    rotation_xyzw: list[float]


@dataclass(frozen=True)
class MovingEdge:
    """The transform across the movable joint of link number `link`."""

    parent: str
    child: str
    link: int


@dataclass(frozen=True)
class Sole:
    """The centre and the upward normal are in the frame of link number `link`."""

    link: int
    center: list[float]
    normal: list[float]


@dataclass
class TfPlan:
    """Frame names carry the prefix. `up` and `forward` are the root link's axes that point those ways."""

    up: list[float]
    forward: list[float]
    static: list[Edge] = field(default_factory=list)
    moving: list[MovingEdge] = field(default_factory=list)
    center_of_mass: tuple[str, str] | None = None
    base_footprint: tuple[str, str] | None = None
    soles: list[Sole] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def plan_tf(body: Body, prefix: str, switches: FrameSwitches) -> TfPlan:
    up, forward = _upright_axes(body.T_world_root[:3, :3])
    plan = TfPlan(up.tolist(), forward.tolist())
    shown_kinds = {
        "link": switches.link_frames,
        "device": switches.device_frames,
        "optical": switches.optical_frames,
        "sole": switches.sole_frames,
        "rep120_sole": switches.rep120_soles,
    }
    shown = {name for name, frame in body.frames.items() if shown_kinds[frame.kind]}
    tree = body.scene_tree(body.standard_pose)
    nodes = list(tree.walk())[1:]
    for node in nodes:
        if node.name not in shown:
            continue
        frame, parent = body.frames[node.name], _parent_name(node)
        if isinstance(node.constraint, Hinge | Slider):
            plan.moving.append(MovingEdge(prefix + parent, prefix + node.name, body.link_index(node.name)))
        elif frame.kind != "link" and parent not in shown:
            plan.static.append(_edge(prefix + frame.link, prefix + node.name, frame.T_link_frame))
        else:
            plan.static.append(_edge(prefix + parent, prefix + node.name, node.transform))

    def is_free(name: str, wanted: bool) -> bool:
        if wanted and name in body.frames:
            plan.notes.append(f"the model has a frame '{name}' of its own, which keeps the name")
        return wanted and name not in body.frames

    root = base = prefix + tree.name
    if is_free("base_link", switches.base_link):
        base = prefix + "base_link"
        plan.static.append(_edge(base, root, IDENTITY))
    if is_free("center_of_mass", switches.center_of_mass and body.mass > 0):
        if body.joints:
            plan.center_of_mass = root, prefix + "center_of_mass"
        else:
            # No joint state will ever come.
            center = transform(body.center_of_mass(body.initial_pose, IDENTITY))
            plan.static.append(_edge(root, prefix + "center_of_mass", center))
    if is_free("base_footprint", switches.base_footprint and bool(body.feet)):
        plan.base_footprint = base, prefix + "base_footprint"
        plan.soles = _soles(body, up)
    clashes = [name for name in body.frames if STANDARD_POSE_PREFIX + name in body.frames]
    if switches.standard_pose and (not clashes or is_free(STANDARD_POSE_PREFIX + clashes[0], True)):
        ghost = prefix + STANDARD_POSE_PREFIX
        plan.static.append(_edge(root, ghost + tree.name, IDENTITY))
        plan.static += [_edge(ghost + _parent_name(n), ghost + n.name, n.transform) for n in nodes]
    return plan


def _edge(parent: str, child: str, T_parent_child: Array | None) -> Edge:
    T = IDENTITY if T_parent_child is None else T_parent_child
    return Edge(parent, child, T[:3, 3].tolist(), quaternion_from_rotation(T[:3, :3]).tolist())


def _parent_name(node: SceneNode) -> str:
    assert node.parent is not None
    return node.parent.name


def _soles(body: Body, up_root: Array) -> list[Sole]:
    T_root_links = body.fk(body.standard_pose, IDENTITY)
    soles = []
    for foot in body.feet:
        link = body.link_index(foot.link)
        normal = nearest_axis(T_root_links[link, :3, :3].T @ up_root)
        soles.append(Sole(link, foot.sole_center.tolist(), normal.tolist()))
    return soles


def _upright_axes(R_world_root: Array) -> tuple[Array, Array]:
    """Z and X, unless the file stands the root on another of its axes."""
    up = nearest_axis(R_world_root[2])
    if up[2] > 0:
        return up, np.array([1.0, 0.0, 0.0])
    return up, nearest_axis(R_world_root[0] * (up == 0))
