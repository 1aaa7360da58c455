"""The Body: an immutable robot model."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any, NoReturn

from numpy.typing import ArrayLike

from body_tools.diagnostics import Diagnostic
from body_tools.errors import InputError, UnknownNameError
from body_tools.geometry.transforms import Array, frozen, pose_matrix
from body_tools.model.additional import AdditionalInfo, Foot, LinkGroup
from body_tools.model.frames import Frame, FrameTable
from body_tools.model.parts import Device, ExtraJoint, Link
from body_tools.model.scene_tree import ShapeKind, build_scene_tree
from body_tools.model.sole_axes import place_soles
from body_tools.model.topology import Topology
from body_tools.model.tree_kernel import KinematicTree
from body_tools.scene.node import SceneNode


class Body:
    """An immutable robot model: a tree of links, with devices and additional information.

    `body_tools.load` makes one. Threads may share a body, and it can be pickled.

    A pose `q` is a separate array, in radians and metres. It holds the movable joints by ascending id, and
    then those without an id in link order. A mimic joint keeps its slot, but follows its leader whatever
    the slot holds.

    A root pose `T_world_root` is a 4x4 matrix or (x, y, z, qx, qy, qz, qw). A method that takes N poses
    takes one root pose for all of them, or N. Without one, the root is where the file puts it.

    Args:
        name: The model's name.
        links: The root first, and each parent before its children.
        devices: The sensors, lights and other devices on the links.
        extra_joints: The joints that close loops.
        additional: The standard pose, link groups, feet, IK presets and collision rules.
        warnings: What was odd in the file.
        path: The file that the model came from.
        urdf: The text that the model came from, if that was URDF or xacro.
        urdf_directory: The folder at which the relative file names in `urdf` start.

    Raises:
        ModelError: The links do not form one tree, a name is used twice, or a mimic joint has no leader.

    Attributes:
        link_names: The links' names, in the order of `links` and of the result of `fk`.
        parent_indices: The index of each link's parent, or -1 for the root.
        link_slots: The slot in `q` of each link's own joint, or None if that joint does not move.
        root: The root link.
        T_world_root: The 4x4 pose at which the file puts the root.
        mass: The total mass, in kilograms.
        joints: The links that have a movable joint, in the order of `q`.
        joint_names: The names of those joints.
        lower_limits: Their lower limits, of shape (joints,). An open limit is infinite.
        upper_limits: Their upper limits, likewise.
        drives: For each slot, the (slot, multiplier, offset) that give the joint's value from `q`.
        mimic_slots: The slots of the mimic joints.
        passive_joint_names: The joints without an id, in a model that has ids. IK moves them only to keep
            a loop closed.
        frames: Each link, named device, optical frame, sole and entry of the file's `frames`, by name.
        info: Every top-level key of the additional information, as plain data.
        link_group: The link group that holds all others.
        feet: The feet, in the file's order.
        sole_frames: The frame at the centre of each foot's sole, with Z along its normal and X forward.
        left_foot: A biped's left foot, or None.
        right_foot: A biped's right foot, or None.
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
        urdf_directory: Path | None = None,
    ) -> None:
        additional = additional or AdditionalInfo()
        self.name, self.path, self.urdf, self.additional = name, path, urdf, additional
        self.urdf_directory = urdf_directory
        self.links, self.devices, self.extra_joints = tuple(links), tuple(devices), tuple(extra_joints)
        self.link_names = tuple(link.name for link in links)
        self.topology = topology = Topology(self.links)
        self._link_indices = topology.link_indices
        self.parent_indices, self.link_slots = topology.parents, topology.slots
        self.root = self.links[0]
        self.T_world_root = self.root.T_parent_link
        self.mass = float(sum(link.mass for link in links))

        self.joints, self.drives = topology.joints, topology.drives
        self.joint_names = tuple(joint.joint_name for joint in self.joints)
        self._joint_indices = {name: slot for slot, name in enumerate(self.joint_names)}
        self.lower_limits = frozen([joint.lower for joint in self.joints])
        self.upper_limits = frozen([joint.upper for joint in self.joints])
        self.mimic_slots = tuple(slot for slot, joint in enumerate(self.joints) if joint.mimic)
        has_ids = any(joint.joint_id >= 0 for joint in self.joints)
        # No encoder reports a passive joint, and IK moves it only to close a loop.
        self.passive_joint_names = tuple(
            joint.joint_name for joint in self.joints if has_ids and joint.joint_id < 0 and not joint.mimic
        )
        self.kinematic_tree = KinematicTree(
            self.links, topology.parents, topology.link_drives, self.joint_names
        )

        standard = additional.standard_pose or {}
        self._initial_pose = self.with_mimics([joint.initial for joint in self.joints])
        self._standard_pose = self.with_mimics([standard.get(j.name, j.initial) for j in self.joints])
        self.info: Mapping[str, Any] = MappingProxyType(dict(additional.values))
        self.link_group = additional.link_group or LinkGroup("Whole Body", self.link_names)
        self.feet = additional.feet

        soles = place_soles(self.feet, self.links, topology, self.kinematic_tree, self._standard_pose)
        table = FrameTable(self.links, self.devices, zip(self.feet, soles, strict=True))
        for named in additional.frames:
            table.add_named(named.name, named.link, named.T_link_frame, named.location)
        self.sole_frames = table.soles
        self.left_foot, self.right_foot = self._feet_by_side()
        for sole_name, foot in (("l_sole", self.left_foot), ("r_sole", self.right_foot)):
            if foot is not None:
                table.add_rep120_sole(sole_name, table.soles[self.feet.index(foot)])
        self.frames: Mapping[str, Frame] = MappingProxyType(table.frames)
        # One look-up in place of three, since a whole Jacobian takes about a microsecond.
        self._frame_mounts = {
            name: (self._link_indices[frame.link], frame.T_link_frame) for name, frame in self.frames.items()
        }
        self.warnings = tuple(dict.fromkeys([*warnings, *table.warnings]))

    def __repr__(self) -> str:
        return f"<Body {self.name!r}: {len(self.links)} links, {len(self.joints)} joints>"

    def __reduce__(self) -> tuple[Any, ...]:
        parts = self.links, self.devices, self.extra_joints, self.additional
        return Body, (self.name, *parts, self.warnings, self.path, self.urdf, self.urdf_directory)

    @property
    def initial_pose(self) -> Array:
        """A new array of each joint's initial value, of shape (joints,)."""
        return self._initial_pose.copy()

    @property
    def standard_pose(self) -> Array:
        """A new array of the file's standard pose. Joints that it leaves out are at their initial value."""
        return self._standard_pose.copy()

    def named_pose(self, name: str) -> Array:
        """Return a new array of the pose that the model's SRDF calls `name`, of shape (joints,).

        Joints that it leaves out are as in the standard pose. `additional.named_poses` has the names.

        Raises:
            UnknownNameError: There is no such pose.
        """
        if name not in self.additional.named_poses:
            raise UnknownNameError("pose", name, self.additional.named_poses)
        values = self.additional.named_poses[name]
        return self.configuration(
            {self.link(k).joint_name: v for k, v in values.items()}, self._standard_pose
        )

    def link_index(self, name: str) -> int:
        """Return the place of the link called `name` in `link_names`, and in the result of `fk`.

        Raises:
            UnknownNameError: There is no such link.
        """
        if name not in self._link_indices:
            raise UnknownNameError("link", name, self.link_names)
        return self._link_indices[name]

    def link(self, name: str) -> Link:
        """Return the link called `name`.

        Raises:
            UnknownNameError: There is no such link.
        """
        return self.links[self.link_index(name)]

    def ancestors(self, name: str) -> tuple[str, ...]:
        """Return the names of the links above the link called `name`, from its parent up to the root.

        Raises:
            UnknownNameError: There is no such link.
        """
        return tuple(self.link_names[link] for link in self.topology.path_to_root(self.link_index(name))[1:])

    def joint_index(self, name: str) -> int:
        """Return the slot of the movable joint called `name`: its place in `joint_names` and in `q`.

        Raises:
            UnknownNameError: There is no such movable joint.
        """
        if name not in self._joint_indices:
            raise UnknownNameError("joint", name, self.joint_names)
        return self._joint_indices[name]

    def frame(self, name: str) -> Frame:
        """Return the frame called `name`: a link, or any other of `frames`.

        Raises:
            UnknownNameError: There is no such frame.
        """
        return self.frames.get(name) or self._refuse_frame(name)

    def side_of(self, foot: Foot) -> str | None:
        """Return "left" or "right" if `foot` is one of a biped's feet, and otherwise None."""
        return {self.left_foot: "left", self.right_foot: "right"}.get(foot)

    def configuration(
        self, values: Mapping[str, float] | None = None, base: ArrayLike | None = None
    ) -> Array:
        """Make a pose from joint values that are given by name.

        Args:
            values: Joint names, each with its value in radians or metres. Limits are not applied.
            base: The pose that the other joints are taken from. By default it is the initial pose.

        Returns:
            A new array of shape (joints,), in which each mimic joint follows its leader.

        Raises:
            InputError: A joint is unknown, a value is no finite number, or `base` is no pose.
        """
        q = self.initial_pose if base is None else self.check_pose(base).copy()
        for name, value in (values or {}).items():
            slot = self.joint_index(name)
            try:
                q[slot] = value
            except (TypeError, ValueError):
                raise InputError(f"joint '{name}' needs a number, not {value!r}") from None
        return self.with_mimics(q)

    def check_pose(self, q: ArrayLike) -> Array:
        """Return the pose `q` as an array of float64, which may be `q` itself. Limits are not checked.

        Raises:
            InputError: `q` does not have shape (joints,), or holds a NaN or an infinity.
        """
        pose = self.kinematic_tree.check(q)
        if pose.ndim != 1:
            raise InputError(f"q must be one pose, of shape ({len(self.joints)},), not {pose.shape}")
        return pose

    def with_mimics(self, q: ArrayLike) -> Array:
        """Return a copy of `q`, one pose or N, in which each mimic joint's slot holds the value it takes.

        Raises:
            InputError: `q` has the wrong shape, or holds a NaN or an infinity.
        """
        poses = self.kinematic_tree.check(q).copy()
        for slot in self.mimic_slots:
            leader, multiplier, offset = self.drives[slot]
            poses[..., slot] = multiplier * poses[..., leader] + offset
        return poses

    def fk(self, q: ArrayLike, T_world_root: ArrayLike | None = None, out: Array | None = None) -> Array:
        """Compute the pose of every link in the world.

        Args:
            q: One pose, of shape (joints,), or N poses, of shape (N, joints).
            T_world_root: One root pose, or N for N poses.
            out: A C-ordered float64 array of the result's shape, to fill in place of a new one.

        Returns:
            An array of shape (links, 4, 4) or (N, links, 4, 4), in the order of `link_names`.

        Raises:
            InputError: An argument has the wrong shape or is not finite, or a root pose is not rigid.
        """
        return self.kinematic_tree.fk(q, T_world_root, out)

    def frame_pose(self, name: str, q: ArrayLike, T_world_root: ArrayLike | None = None) -> Array:
        """Compute the pose of one frame in the world, from the joints between it and the root alone.

        Args:
            name: A link, or any other of `frames`.
            q: One pose, of shape (joints,), or N poses, of shape (N, joints).
            T_world_root: One root pose, or N for N poses.

        Returns:
            An array of shape (4, 4) or (N, 4, 4).

        Raises:
            InputError: The frame is unknown, or an argument is invalid as for `fk`.
        """
        link, T_link_frame = self._frame_mounts.get(name) or self._refuse_frame(name)
        return self.kinematic_tree.frame_pose(link, T_link_frame, q, T_world_root)

    def jacobian(
        self, frame: str, q: ArrayLike, T_world_root: ArrayLike | None = None, floating: bool = False
    ) -> Array:
        """Compute the matrix that turns joint velocities into the velocity of one frame.

        The rows are the linear velocity of the frame's origin and then the frame's angular velocity, both
        along the world's axes. A mimic joint's column is zero, and its effect is in its leader's column.

        Args:
            frame: A link, or any other of `frames`.
            q: One pose, of shape (joints,), or N poses, of shape (N, joints).
            T_world_root: One root pose, or N for N poses.
            floating: Whether six columns come first, for the linear velocity of the root's origin and the
                root's angular velocity, both along the world's axes.

        Returns:
            An array of shape (6, joints), or (6, 6 + joints) if `floating`. N poses add a first axis.

        Raises:
            InputError: The frame is unknown, or an argument is invalid as for `fk`.
        """
        link, T_link_frame = self._frame_mounts.get(frame) or self._refuse_frame(frame)
        return self.kinematic_tree.jacobian(link, T_link_frame, q, T_world_root, floating)

    def center_of_mass(self, q: ArrayLike, T_world_root: ArrayLike | None = None) -> Array:
        """Compute the centre of mass in the world.

        Args:
            q: One pose, of shape (joints,), or N poses, of shape (N, joints).
            T_world_root: One root pose, or N for N poses.

        Returns:
            An array of shape (3,) or (N, 3), in metres.

        Raises:
            InputError: The body has no mass, or an argument is invalid as for `fk`.
        """
        if self.mass == 0:
            raise self._no_mass_error()
        return self.kinematic_tree.center_of_mass(q, T_world_root)

    def com_jacobian(
        self, q: ArrayLike, T_world_root: ArrayLike | None = None, floating: bool = False
    ) -> Array:
        """Compute the matrix that turns joint velocities into the velocity of the centre of mass.

        The rows are along the world's axes, and the columns are as for `jacobian`.

        Args:
            q: One pose, of shape (joints,), or N poses, of shape (N, joints).
            T_world_root: One root pose, or N for N poses.
            floating: Whether six columns come first, for the root's linear and angular velocity.

        Returns:
            An array of shape (3, joints), or (3, 6 + joints) if `floating`. N poses add a first axis.

        Raises:
            InputError: The body has no mass, or an argument is invalid as for `fk`.
        """
        if self.mass == 0:
            raise self._no_mass_error()
        return self.kinematic_tree.com_jacobian(q, T_world_root, floating)

    def scene_tree(
        self,
        q: ArrayLike | None = None,
        T_world_root: ArrayLike | None = None,
        shapes: ShapeKind | None = "visual",
    ) -> SceneNode:
        """Build a new scene tree with a node for each of `frames`. No mesh is read until it is drawn.

        Args:
            q: One pose, of shape (joints,). By default it is the initial pose.
            T_world_root: One root pose.
            shapes: "visual" or "collision" gives each link that has such shapes a `ShapeDrawer` for them.
                None gives no drawers.

        Returns:
            The node of the root link.

        Raises:
            InputError: `shapes` is none of these, or another argument is invalid as for `fk`.
        """
        pose = self._initial_pose if q is None else self.with_mimics(self.check_pose(q))
        root = self.T_world_root if T_world_root is None else pose_matrix(T_world_root, "T_world_root")
        values = dict(zip(self.joint_names, pose.tolist(), strict=True))
        return build_scene_tree(self.links, self.frames.values(), values, root, shapes)

    def _refuse_frame(self, name: str) -> NoReturn:
        lacks_sole = not self.feet and str(name).endswith("_sole")
        advice = "the model has no feet, and so no soles: `body-tools init` finds them" if lacks_sole else ""
        raise UnknownNameError("frame", name, self.frames, advice)

    def _no_mass_error(self) -> InputError:
        return InputError(f"'{self.name}' has no mass, so it has no centre of mass")

    def _feet_by_side(self) -> tuple[Foot | None, Foot | None]:
        """Return a biped's left and right foot by where the soles are: files list them in either order."""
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
