"""The Body: an immutable robot model."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from body_tools.diagnostics import Diagnostic
from body_tools.errors import InputError, ModelError, UnknownNameError
from body_tools.geometry.transforms import Array, frozen, rigid_transform
from body_tools.model.additional import AdditionalInfo, Foot, LinkGroup
from body_tools.model.frames import Frame, FrameTable
from body_tools.model.mimics import resolve_drives
from body_tools.model.parts import Device, ExtraJoint, Link
from body_tools.model.scene_tree import ShapeKind, build_scene_tree
from body_tools.model.tree_kernel import KinematicTree
from body_tools.scene.node import SceneNode


class Body:
    """A tree of links with devices and additional information. `body_tools.load` makes one.

    A pose `q` holds the movable joints by ascending id, then those without an id in link order. A mimic
    joint keeps its slot, but follows its leader whatever the slot holds.
    """

    def __init__(
        self,
        name: str,
        links: Sequence[Link],
        devices: Sequence[Device] = (),
        extra_joints: Sequence[ExtraJoint] = (),
        additional: AdditionalInfo | None = None,
        warnings: Iterable[Diagnostic] = (),
        path: Path | None = None,
        urdf: str | None = None,
    ) -> None:
        """`links` starts with the root, and has each parent before its children.

        `urdf` is the text that the model came from, if that was URDF or xacro.
        """
        additional = additional or AdditionalInfo()
        self.name, self.path, self.urdf, self.additional = name, path, urdf, additional
        self.links, self.devices, self.extra_joints = tuple(links), tuple(devices), tuple(extra_joints)
        self.link_names = tuple(link.name for link in links)
        self._link_indices, self.parent_indices = _index_links(self.links)
        self.root = self.links[0]
        self.T_world_root = self.root.T_parent_link
        self.mass = float(sum(link.mass for link in links))

        movable = (link for link in links if link.is_movable)
        self.joints = tuple(sorted(movable, key=lambda link: (link.joint_id < 0, max(link.joint_id, 0))))
        self.joint_names = tuple(joint.joint_name for joint in self.joints)
        self._joint_indices = {name: slot for slot, name in enumerate(self.joint_names)}
        self.lower_limits = frozen([joint.lower for joint in self.joints])
        self.upper_limits = frozen([joint.upper for joint in self.joints])
        self.drives = resolve_drives(self.joints)
        self.mimic_slots = tuple(slot for slot, joint in enumerate(self.joints) if joint.mimic)
        has_ids = any(joint.joint_id >= 0 for joint in self.joints)
        # No encoder reports a passive joint, and IK leaves it still.
        self.passive_joint_names = tuple(
            joint.joint_name for joint in self.joints if has_ids and joint.joint_id < 0 and not joint.mimic
        )
        drive_of = dict(zip(self.joints, self.drives, strict=True))
        self.kinematic_tree = KinematicTree(
            self.links, self.parent_indices, [drive_of.get(link) for link in links], self.joint_names
        )

        standard = additional.standard_pose or {}
        self._initial_pose = self.with_mimics([joint.initial for joint in self.joints])
        self._standard_pose = self.with_mimics([standard.get(j.name, j.initial) for j in self.joints])
        self.info: Mapping[str, Any] = MappingProxyType(dict(additional.values))
        self.link_group = additional.link_group or LinkGroup("Whole Body", self.link_names)
        self.feet = additional.feet

        table = FrameTable(self.links, self.devices, self.feet)
        self.sole_frames = table.soles
        self.left_foot, self.right_foot = self._feet_by_side()
        for sole_name, foot in (("l_sole", self.left_foot), ("r_sole", self.right_foot)):
            if foot is not None:
                table.add_rep120_sole(sole_name, table.soles[self.feet.index(foot)])
        self.frames: Mapping[str, Frame] = MappingProxyType(table.frames)
        self.warnings = tuple(dict.fromkeys([*warnings, *table.warnings]))

    def __repr__(self) -> str:
        return f"<Body {self.name!r}: {len(self.links)} links, {len(self.joints)} joints>"

    def __reduce__(self) -> tuple[Any, ...]:
        parts = self.links, self.devices, self.extra_joints, self.additional
        return Body, (self.name, *parts, self.warnings, self.path, self.urdf)

    @property
    def initial_pose(self) -> Array:
        """A new array of each joint's initial value."""
        return self._initial_pose.copy()

    @property
    def standard_pose(self) -> Array:
        """A new array of the file's standard pose; joints that it leaves out are at their initial value."""
        return self._standard_pose.copy()

    def link_index(self, name: str) -> int:
        """The link's place in `link_names` and in the result of `fk`."""
        if name not in self._link_indices:
            raise UnknownNameError("link", name, self.link_names)
        return self._link_indices[name]

    def link(self, name: str) -> Link:
        return self.links[self.link_index(name)]

    def joint_index(self, name: str) -> int:
        """The movable joint's place in `joint_names` and in `q`."""
        if name not in self._joint_indices:
            raise UnknownNameError("joint", name, self.joint_names)
        return self._joint_indices[name]

    def frame(self, name: str) -> Frame:
        """A link, a named device, a camera's optical frame or a sole."""
        if name not in self.frames:
            raise UnknownNameError("frame", name, self.frames)
        return self.frames[name]

    def side_of(self, foot: Foot) -> str | None:
        """Left or right, for a foot of a biped, and otherwise None."""
        return {self.left_foot: "left", self.right_foot: "right"}.get(foot)

    def configuration(
        self, values: Mapping[str, float] | None = None, base: ArrayLike | None = None
    ) -> Array:
        """A pose with these joints, by name, and the others as in `base` or else at their initial value."""
        q = self.initial_pose if base is None else self.check_pose(base).copy()
        for name, value in (values or {}).items():
            slot = self.joint_index(name)
            try:
                q[slot] = value
            except (TypeError, ValueError):
                raise InputError(f"joint '{name}' needs a number, not {value!r}") from None
        return self.with_mimics(q)

    def check_pose(self, q: ArrayLike) -> Array:
        """One pose as an array of finite floats, which may be `q` itself. Raises InputError."""
        pose = self.kinematic_tree.check(q)
        if pose.ndim != 1:
            raise InputError(f"q must be one pose, of shape ({len(self.joints)},), not {pose.shape}")
        return pose

    def with_mimics(self, q: ArrayLike) -> Array:
        """A copy of one pose or of N, in which each mimic joint's slot holds the value that it takes."""
        poses = self.kinematic_tree.check(q).copy()
        for slot in self.mimic_slots:
            leader, multiplier, offset = self.drives[slot]
            poses[..., slot] = multiplier * poses[..., leader] + offset
        return poses

    def fk(self, q: ArrayLike, T_world_root: ArrayLike | None = None) -> Array:
        """Every link's pose in the world: (links, 4, 4), or (N, links, 4, 4) for N poses."""
        if T_world_root is None or T_world_root is self.T_world_root:
            return self.kinematic_tree.fk(q, None)
        return self.kinematic_tree.fk(q, rigid_transform(T_world_root, "T_world_root"))

    def frame_pose(self, name: str, q: ArrayLike, T_world_root: ArrayLike | None = None) -> Array:
        """One frame's pose in the world: (4, 4), or (N, 4, 4) for N poses."""
        frame = self.frame(name)
        return self.fk(q, T_world_root)[..., self._link_indices[frame.link], :, :] @ frame.T_link_frame

    def center_of_mass(self, q: ArrayLike, T_world_root: ArrayLike | None = None) -> Array:
        """The centre of mass in the world: (3,), or (N, 3) for N poses."""
        if self.mass == 0:
            raise InputError(f"'{self.name}' has no mass, so it has no centre of mass")
        weighted = np.array([(*link.center_of_mass, 1.0) for link in self.links])
        weighted *= np.array([[link.mass / self.mass] for link in self.links])
        return np.einsum("...lij,lj->...i", self.fk(q, T_world_root)[..., :3, :], weighted)

    def scene_tree(
        self,
        q: ArrayLike | None = None,
        T_world_root: ArrayLike | None = None,
        shapes: ShapeKind | None = "visual",
    ) -> SceneNode:
        """A new scene tree with a node for each of `frames`, in pose `q` or else the initial pose.

        Each link that has shapes of the given kind gets a ShapeDrawer. No mesh is read until it is drawn.
        """
        pose = self._initial_pose if q is None else self.with_mimics(self.check_pose(q))
        root = self.T_world_root if T_world_root is None else rigid_transform(T_world_root, "T_world_root")
        values = dict(zip(self.joint_names, pose.tolist(), strict=True))
        return build_scene_tree(self.links, self.frames.values(), values, root, shapes)

    def _feet_by_side(self) -> tuple[Foot | None, Foot | None]:
        """A biped's left and right foot, from where the soles are: files list them in either order."""
        if len(self.feet) == 2:
            T_world_links = self.fk(self._standard_pose)
            first, second = (
                T_world_links[self.link_index(s.link)] @ s.T_link_frame for s in self.sole_frames
            )
            apart_world = first[:3, 3] - second[:3, 3]
            # The world's axes serve for a root link whose own Y does not point sideways.
            for apart in (self.T_world_root[:3, :3].T @ apart_world, apart_world):
                if abs(apart[1]) > 0.1 * math.hypot(*apart) + 1e-9:
                    return (self.feet[0], self.feet[1]) if apart[1] > 0 else (self.feet[1], self.feet[0])
        return None, None


def _index_links(links: Sequence[Link]) -> tuple[dict[str, int], tuple[int, ...]]:
    """Each link's index by name, and each link's parent's index (-1 for the root)."""
    if not links or links[0].parent is not None:
        raise ModelError(links[0].location if links else None, "a body starts with a link that has no parent")
    indices = {links[0].name: 0}
    parents = [-1]
    joint_names = set()
    for link in links[1:]:
        if link.name in indices:
            raise ModelError(link.location, f"two links are named '{link.name}'")
        if link.parent is None or link.parent not in indices:
            raise ModelError(link.location, f"link '{link.name}' does not come after a parent of its own")
        if link.is_movable:
            if link.joint_name in joint_names:
                raise ModelError(link.location, f"two joints are named '{link.joint_name}'")
            joint_names.add(link.joint_name)
        parents.append(indices[link.parent])
        indices[link.name] = len(indices)
    return indices, tuple(parents)
