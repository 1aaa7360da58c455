"""Which frames are published and how each one moves, read off a body's scene tree."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from body_tools.geometry.transforms import IDENTITY, Array, nearest_axis, quaternion_from_rotation, transform
from body_tools.model.body import Body
from body_tools.model.floating import floating_parts, root_in_base
from body_tools.scene.constraints import Hinge, Slider
from body_tools.scene.node import SceneNode

STANDARD_POSE_PREFIX = "standard_pose/"
# Some files give a token mass to a link such as `world`, to please a simulator.
_NEGLIGIBLE_SHARE = 1e-4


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
    """The frames to publish. Their names carry the prefix.

    `base` is the index of the robot's top link: the root, or else the link below its floating joint. `up` and
    `forward` are that link's axes that point those ways.
    """

    base: int
    up: list[float]
    forward: list[float]
    static: list[Edge] = field(default_factory=list)
    moving: list[MovingEdge] = field(default_factory=list)
    center_of_mass: tuple[str, str] | None = None
    base_footprint: tuple[str, str] | None = None
    soles: list[Sole] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def plan_tf(body: Body, prefix: str, switches: FrameSwitches) -> TfPlan:
    """Decide which frames are published. No transform crosses a free or planar joint."""
    parts = floating_parts(body)
    T_base_root = root_in_base(body, body.standard_pose)
    up, forward = _upright_axes(body.T_world_root[:3, :3] @ T_base_root[:3, :3].T)
    plan = TfPlan(body.link_index(parts.base), up.tolist(), forward.tolist())
    tops = dict.fromkeys(parts.tops.values())
    nodes = [node for node in body.scene_tree(body.standard_pose).walk() if node.name not in tops]
    _add_own_frames(plan, body, nodes, prefix, switches)
    plan.notes += [
        f"the transform from '{link.parent}' to '{link.name}' is left to a state estimator, "
        f"since the joint '{link.joint_name}' is {link.joint_type}"
        for link in body.links
        if link.is_floating
    ]

    def is_free(name: str, wanted: bool) -> bool:
        if wanted and name in body.frames:
            plan.notes.append(f"the model has a frame '{name}' of its own, which keeps the name")
        return wanted and name not in body.frames

    def is_known(name: str, links: list[str]) -> bool:
        if apart := [link for link in links if not parts.is_on_base(link)]:
            plan.notes.append(
                f"{name} is not published, as a floating joint parts '{parts.base}' from '{apart[0]}'"
            )
        return not apart

    top = base = prefix + parts.base
    if is_free("base_link", switches.base_link):
        top = prefix + "base_link"
        plan.static.append(_edge(top, base, IDENTITY))
    weighty = [link.name for link in body.links if link.mass > _NEGLIGIBLE_SHARE * body.mass]
    wanted = switches.center_of_mass and body.mass > 0
    if is_free("center_of_mass", wanted) and is_known("center_of_mass", weighty):
        if body.joints:
            plan.center_of_mass = base, prefix + "center_of_mass"
        else:
            # No joint state will ever come.
            center = transform(body.center_of_mass(body.initial_pose, T_base_root))
            plan.static.append(_edge(base, prefix + "center_of_mass", center))
    feet = [foot.link for foot in body.feet]
    if is_free("base_footprint", switches.base_footprint and bool(feet)) and is_known("base_footprint", feet):
        plan.base_footprint = top, prefix + "base_footprint"
        plan.soles = _soles(body)
    clashes = [name for name in body.frames if STANDARD_POSE_PREFIX + name in body.frames]
    if switches.standard_pose and (not clashes or is_free(STANDARD_POSE_PREFIX + clashes[0], True)):
        ghost = prefix + STANDARD_POSE_PREFIX
        plan.static += [_edge(prefix + name, ghost + name, IDENTITY) for name in tops]
        plan.static += [_edge(ghost + _parent_name(n), ghost + n.name, n.transform) for n in nodes]
    return plan


def _add_own_frames(
    plan: TfPlan, body: Body, nodes: list[SceneNode], prefix: str, switches: FrameSwitches
) -> None:
    shown_kinds = {
        "link": switches.link_frames,
        "device": switches.device_frames,
        "optical": switches.optical_frames,
        "sole": switches.sole_frames,
        "rep120_sole": switches.rep120_soles,
        "named": True,
    }
    shown = {name for name, frame in body.frames.items() if shown_kinds[frame.kind]}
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


def _edge(parent: str, child: str, T_parent_child: Array | None) -> Edge:
    T = IDENTITY if T_parent_child is None else T_parent_child
    return Edge(parent, child, T[:3, 3].tolist(), quaternion_from_rotation(T[:3, :3]).tolist())


def _parent_name(node: SceneNode) -> str:
    assert node.parent is not None
    return node.parent.name


def _soles(body: Body) -> list[Sole]:
    return [
        Sole(body.link_index(sole.link), sole.T_link_frame[:3, 3].tolist(), sole.T_link_frame[:3, 2].tolist())
        for sole in body.sole_frames
    ]


def _upright_axes(R_world_base: Array) -> tuple[Array, Array]:
    """Z and X, unless the file stands the base on another of its axes."""
    up = nearest_axis(R_world_base[2])
    if up[2] > 0:
        return up, np.array([1.0, 0.0, 0.0])
    return up, nearest_axis(R_world_base[0] * (up == 0))
