"""Checks a whole trajectory: limits, speed, collisions, balance and slipping feet."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from itertools import compress
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from body_tools.collision import CollisionChecker
from body_tools.errors import InputError
from body_tools.geometry.transforms import Array
from body_tools.kinematics.ik.avoidance import CheckerChoice
from body_tools.kinematics.tracking.speeds import values_by_slot
from body_tools.kinematics.trajectory.footing import Feet, Footing, find_drift, join_footings, slipping_steps
from body_tools.kinematics.trajectory.motion import CHUNK, Motion, checked_motion
from body_tools.kinematics.trajectory.report import KINDS, Finding, Kind, TrajectoryReport
from body_tools.model.body import Body

Progress = Callable[[int], object]
SLIP_TOLERANCE = 0.002

# A joint that is this far past a limit, or goes this much too far in a step, is off only by rounding.
_ROUNDING = 1e-9


def check_trajectory(
    body: Body,
    poses: ArrayLike,
    dt: ArrayLike,
    T_world_root: ArrayLike | None = None,
    checker: CollisionChecker | None = None,
    *,
    max_velocity: float | Mapping[str, float] | None = None,
    check_feet: bool = True,
    balance_margin: float = 0.0,
    slip_tolerance: float = SLIP_TOLERANCE,
    measure_clearance: bool = False,
    progress: Progress | None = None,
) -> TrajectoryReport:
    """Find every fault of a trajectory: joint limits, speed, collisions, static balance and slipping feet.

    From one pose to the next, the joints and the root move at steady speeds. Collisions are checked all along
    that way, and balance in the poses.

    Args:
        body: The robot.
        poses: N poses, of shape (N, joints).
        dt: The seconds from each pose to the next, or the N times of the poses, which must increase.
        T_world_root: One root pose or N, each a 4x4 matrix or (x, y, z, qx, qy, qz, qw). By default the root
            stays where the file puts it.
        checker: A checker of that body, with its rules, obstacles and held objects. By default the robot is
            checked against itself.
        max_velocity: The most that a joint may move in a second: one number, or numbers by joint name. By
            default, and for the joints that are not named, it is the file's limit.
        check_feet: False leaves out balance and slipping, as for a robot that hangs or sits.
        balance_margin: The metres by which the centre of mass must be inside the support polygon.
        slip_tolerance: The metres by which a standing foot may move.
        measure_clearance: Whether the report's margins also have the least distance between checked pairs.
        progress: Is called now and then with the number of poses that were checked since its last call.

    Returns:
        The findings and the margins.

    Raises:
        InputError: An argument is invalid.
        ModelError: A mesh that is needed cannot be read.
    """
    criteria = Criteria(body, checker, max_velocity, check_feet, balance_margin, slip_tolerance)
    return criteria.check(checked_motion(body, poses, dt, T_world_root), measure_clearance, progress)


class Criteria:
    """What a trajectory of one body must keep to. The arguments are those of `check_trajectory`."""

    def __init__(
        self,
        body: Body,
        checker: CollisionChecker | None,
        max_velocity: float | Mapping[str, float] | None,
        check_feet: bool,
        balance_margin: float,
        slip_tolerance: float,
    ) -> None:
        if not isinstance(body, Body):
            raise InputError(f"a trajectory needs a Body, which body_tools.load makes, not {body!r}")
        if not isinstance(checker, CollisionChecker | None):
            raise InputError(f"checker must be a CollisionChecker or None, not {checker!r}")
        if not _is_finite(balance_margin):
            raise InputError(f"balance_margin must be a number of metres, not {balance_margin!r}")
        self.body, self.balance_margin = body, balance_margin
        self.slip_tolerance = positive(slip_tolerance, "slip_tolerance")
        self.checker = CheckerChoice(body)(checker) or CollisionChecker(body)
        self.lower, self.upper = np.sort([body.lower_limits, body.upper_limits], axis=0)
        self.velocity_lower, self.velocity_upper = _velocity_limits(body, max_velocity)
        self.feet = Feet(body, self.checker.body_with_attached) if check_feet and body.feet else None
        self.checks_balance = self.feet is not None and self.feet.loaded.mass > 0
        self.warnings = list(self.checker.warnings)
        if not self.checker.pairs:
            self.warnings.append("no pair is checked, so nothing can collide")
        if unlimited := list(compress(body.joint_names, np.isinf(self.velocity_upper))):
            which = "any joint" if len(unlimited) == len(body.joints) else ", ".join(unlimited)
            self.warnings.append(f"there is no velocity limit for {which}, so that speed is not checked")
        if check_feet and not self.checks_balance:
            no_feet = "no foot_links, so balance and slipping are not checked (`body-tools init` finds them)"
            lack = "no mass, so balance is not checked" if body.feet else no_feet
            self.warnings.append(f"'{body.name}' has {lack}")

    def check(
        self, motion: Motion, measure_clearance: bool = False, progress: Progress | None = None
    ) -> TrajectoryReport:
        """Check a trajectory as `check_trajectory` does."""
        margins: dict[Kind, Array] = {}
        findings = list(self._check_joints(motion, margins))
        footings, clearances = [], []
        stream = self.checker.stream(0) if measure_clearance else None
        for start in range(0, len(motion.poses), CHUNK):
            poses, _, roots = motion.part(slice(start, start + CHUNK))
            findings += self._collisions(motion, start)
            if self.feet:
                footings.append(self.feet.measure(poses, roots))
            if stream:
                clearances += [
                    each.distance if each else np.inf for each in map(stream.nearest, poses, roots)
                ]
            if progress:
                progress(len(poses))
        if stream:
            margins["collision"] = np.array(clearances)
        if self.feet:
            footing = join_footings(footings)
            findings += self._check_feet(self.feet.names, footing, margins)
        findings.sort(key=lambda finding: (finding.frame, KINDS.index(finding.kind), finding.fraction))
        return TrajectoryReport(findings, motion.times, margins, tuple(self.warnings))

    def _check_joints(self, motion: Motion, margins: dict[Kind, Array]) -> Iterator[Finding]:
        poses = self.body.with_mimics(motion.poses)
        excess = np.maximum(self.lower - poses, poses - self.upper)
        margins["position_limit"] = -excess.max(axis=1, initial=-np.inf)
        yield from self._joint_findings("position_limit", excess, _ROUNDING)

        durations = np.diff(motion.times)[:, None]
        velocities = np.diff(poses, axis=0) / durations
        excess = np.maximum(self.velocity_lower - velocities, velocities - self.velocity_upper)
        limits = np.abs(np.where(velocities < 0, self.velocity_lower, self.velocity_upper))
        shares = (np.abs(velocities) / np.maximum(limits, _ROUNDING)).max(axis=1, initial=0)
        margins["velocity_limit"] = np.append(1 - shares, np.inf)
        yield from self._joint_findings("velocity_limit", excess, _ROUNDING / durations)

    def _joint_findings(self, kind: Kind, excess: Array, rounding: float | Array) -> Iterator[Finding]:
        for frame, slot in np.argwhere(excess > rounding).tolist():
            yield Finding(kind, frame, (self.body.joint_names[slot],), float(excess[frame, slot]))

    def _collisions(self, motion: Motion, start: int) -> Iterator[Finding]:
        poses, _, roots = motion.part(slice(start, start + CHUNK + 1))
        for index, contact in self.checker.path_collisions(poses, roots):
            if index < CHUNK:
                yield Finding("collision", start + index, contact.pair, 0.0, contact.fraction)

    def _check_feet(
        self, names: tuple[str, ...], footing: Footing, margins: dict[Kind, Array]
    ) -> Iterator[Finding]:
        if self.checks_balance:
            margins["balance"] = room = footing.margins - self.balance_margin
            for frame in np.flatnonzero(room < 0).tolist():
                feet = tuple(compress(names, footing.standing[frame])) or names
                yield Finding("balance", frame, feet, -float(room[frame]))
        drift = find_drift(footing, self.slip_tolerance)
        margins["foot_slip"] = self.slip_tolerance - drift.distances.max(axis=1)
        for foot, name in enumerate(names):
            for frame, distance in slipping_steps(footing, drift, foot, self.slip_tolerance):
                yield Finding("foot_slip", frame, (name,), distance)


def _velocity_limits(body: Body, max_velocity: float | Mapping[str, float] | None) -> Array:
    """Return the least and the greatest velocity of each joint, of shape (2, joints)."""
    limits = np.sort([(joint.velocity_lower, joint.velocity_upper) for joint in body.joints]).reshape(-1, 2)
    # Many files write 0 for a limit that they do not know.
    limits[~limits.any(axis=1)] = -np.inf, np.inf
    for slot, speed in values_by_slot(body, max_velocity, "max_velocity").items():
        limits[slot] = -speed, speed
    return limits.T


def _is_finite(value: object) -> bool:
    return isinstance(value, Real) and math.isfinite(value)


def positive(value: float, what: str) -> float:
    if not _is_finite(value) or value <= 0:
        raise InputError(f"{what} must be a number above 0, not {value!r}")
    return float(value)
