"""A body as a scene tree."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from body_tools.errors import InputError
from body_tools.geometry.transforms import Array, inverse
from body_tools.model.frames import Frame
from body_tools.model.parts import Link
from body_tools.scene.constraints import Fixed, Hinge, Slider
from body_tools.scene.node import SceneNode
from body_tools.scene.resources import ResourceManager
from body_tools.scene.shape_drawer import ShapeDrawer

ShapeKind = Literal["visual", "collision"]


def build_scene_tree(
    links: Sequence[Link],
    frames: Iterable[Frame],
    joint_values: Mapping[str, float],
    T_world_root: Array,
    shapes: ShapeKind | None,
) -> SceneNode:
    """One node for each frame. A movable link's node has a Hinge or a Slider; the others are Fixed."""
    if shapes not in ("visual", "collision", None):
        raise InputError(f"shapes must be 'visual', 'collision' or None, not {shapes!r}")
    root = SceneNode(links[0].name, T_world_root, constraint=Fixed())
    nodes = {root.name: root}
    for link in links[1:]:
        assert link.parent is not None
        nodes[link.name] = nodes[link.parent].add(_link_node(link, joint_values))
    resources = ResourceManager()
    for link in links if shapes else ():
        if chosen := (link.visual_shapes if shapes == "visual" else link.collision_shapes):
            nodes[link.name].drawer = ShapeDrawer(chosen, resources)
    T_link_frames = {}
    for frame in frames:
        T_link_frames[frame.name] = frame.T_link_frame
        if frame.kind != "link":
            assert frame.parent is not None
            T_parent_frame = inverse(T_link_frames[frame.parent]) @ frame.T_link_frame
            nodes[frame.name] = nodes[frame.parent].add(SceneNode(frame.name, T_parent_frame, None, Fixed()))
    return root


def _link_node(link: Link, joint_values: Mapping[str, float]) -> SceneNode:
    rest = link.T_parent_link
    if not link.is_movable:
        return SceneNode(link.name, rest, constraint=Fixed())
    lower, upper = sorted((link.lower, link.upper))
    joint: Hinge | Slider
    if link.joint_type == "revolute":
        joint = Hinge(link.axis, lower, upper, rest[:3, :3])
    else:
        joint = Slider(link.axis, lower, upper, rest[:3, 3])
    return SceneNode(link.name, joint.place(rest, joint_values[link.joint_name]), constraint=joint)
