"""What the tracker's parameters mean for one model. A reload replaces it whole."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

import numpy as np

from body_tools.collision import CollisionChecker
from body_tools.errors import InputError, UnknownNameError
from body_tools.geometry.transforms import Array
from body_tools.kinematics import Tracker
from body_tools.model.body import Body
from body_tools.model.floating import floating_parts
from body_tools.ros.tracking.limbs import limb_ends
from body_tools.ros.tracking.settings import METRES_FOR_A_RADIAN, TrackerSettings
from body_tools.ros.world.collision_world import CollisionWorld
from body_tools.ros.world.query_frames import QueryFrames


class TrackedModel:
    """Makes the library's tracker for a model, as the parameters describe it.

    Attributes:
        links: The links or frames that take targets.
        position_only: Those of them whose orientation is free.
        bases: The links that stay put until a request changes them.
        joints: The joints in the commands, in their order.
        units: For each joint of the body, what stands for one radian in a parameter.

    Raises:
        BodyToolsError: A parameter does not suit the model.
    """

    def __init__(
        self, settings: TrackerSettings, body: Body, frames: QueryFrames, world: CollisionWorld
    ) -> None:
        self.settings, self.body, self.frames, self.world = settings, body, frames, world
        root, feet = floating_parts(body).base, tuple(foot.link for foot in body.feet)
        self.bases = self.base_links(settings.base_links, "parameter 'base_links'") or feet or (root,)
        self.links = self._frames(settings.tracked_links, "parameter 'tracked_links'") or tuple(
            limb_ends(body) if root in self.bases else [root, *limb_ends(body)]
        )
        self.position_only = self._frames(settings.position_only_links, "parameter 'position_only_links'")
        _require_among(self.position_only, self.links, "tracked link", "parameter 'position_only_links'")
        if len(settings.target_weights) not in (0, 2 * len(self.links)):
            raise InputError(
                f"parameter 'target_weights' takes two numbers for each of {', '.join(self.links)}, "
                f"not {len(settings.target_weights)} in all"
            )
        self.units = np.array(
            [1.0 if j.joint_type == "revolute" else METRES_FOR_A_RADIAN for j in body.joints]
        )
        driven = [
            joint.joint_name
            for joint in body.joints
            if not joint.mimic and joint.joint_name not in body.passive_joint_names
        ]
        self.joints = tuple(filter(None, settings.command_joints))
        _require_among(self.joints, driven, "driven joint", "parameter 'command_joints'")
        if len(set(self.joints)) < len(self.joints):
            raise InputError("parameter 'command_joints' names a joint twice")
        # Whether the robot can balance is left to the request that enables it.
        movable = self.new_tracker(self.bases, may_balance=False).movable_joints
        self.joints = self.joints or tuple(name for name in driven if name in movable)
        if not movable or not self.joints:
            raise InputError(
                f"no joint that the tracker may move lies between {', '.join(self.bases)} and a tracked link"
            )

    def base_links(self, names: Iterable[str], what: str) -> tuple[str, ...]:
        """Return the links of the named frames, or raise InputError, which begins with `what`."""
        return tuple(dict.fromkeys(self.body.frames[name].link for name in self._frames(names, what)))

    def released(self, old_bases: Iterable[str], new_bases: Sequence[str]) -> list[str]:
        """Return the bases that a change lets go, or raise InputError if one of them takes no target."""
        released = [base for base in old_bases if base not in new_bases]
        guided = {self.body.frames[name].link for name in self.links}
        for base in released:
            if base not in guided:
                raise InputError(f"nothing would guide '{base}' once it is let go: add it to tracked_links")
        return released

    def rehearse(self) -> None:
        """Read the meshes ahead of the first enabling, and raise BodyToolsError if that would fail."""
        self.new_tracker(self.bases, self.world.unplaced_checker().with_robot_pairs_only().prepare())

    def new_tracker(
        self,
        bases: Sequence[str],
        checker: CollisionChecker | None = None,
        rest_pose: Array | None = None,
        may_balance: bool = True,
    ) -> Tracker:
        settings, body = self.settings, self.body
        units = dict(zip(body.joint_names, self.units.tolist(), strict=True))
        velocities = {
            joint.joint_name: min(
                settings.max_joint_velocity * units[joint.joint_name],
                *(limit for limit in (-joint.velocity_lower, joint.velocity_upper) if limit > 0),
                math.inf,
            )
            for joint in body.joints
        }
        return Tracker(
            body,
            self.links,
            bases,
            joints=self.joints or None,
            position_only=[link in self.position_only for link in self.links],
            weights=np.reshape(settings.target_weights, (-1, 2)) if settings.target_weights else None,
            keep_balance=None if settings.keep_balance and may_balance else False,
            balance_margin=settings.balance_margin,
            avoid_collisions=checker or False,
            clearance=settings.clearance,
            max_velocity=velocities,
            max_acceleration={name: settings.max_joint_acceleration * unit for name, unit in units.items()},
            rest_pose=rest_pose,
        )

    def _frames(self, given: Iterable[str], what: str) -> tuple[str, ...]:
        names = tuple(dict.fromkeys(self.frames.own_name(name) for name in given if name))
        _require_among(names, self.body.frames, "link", what)
        return names


def _require_among(names: Iterable[str], valid: Iterable[str], kind: str, what: str) -> None:
    for name in names:
        if name not in valid:
            raise InputError(f"{what}: {UnknownNameError(kind, name, valid)}")
