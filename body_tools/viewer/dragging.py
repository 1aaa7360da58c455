"""The two ways in which a robot follows a dragged link: the file's preset IK, and the whole body."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from body_tools.errors import InputError
from body_tools.geometry.transforms import Array, axis_angle_from_rotation
from body_tools.kinematics import Balance, IKResult, IKSolver, Tracker, preset_bases
from body_tools.model.body import Body
from body_tools.viewer.situation import Situation, pose_between, rigid_top

# The seconds after which the whole body takes its next step, if the handle has not moved by then. A handle
# that is being moved reports every 50 ms.
STEP = 0.06

# In rad/s or m/s. A file's own limits would make a slow robot lag behind the mouse.
_SPEED = 5.0
_STILL = 2e-5
_AT_LIMIT = 1e-6
_BISECTIONS = 7
# In metres and radians: a smaller miss cannot be seen, and is not reported.
_UNSEEN_DISTANCE, _UNSEEN_ANGLE = 1e-3, 1e-2


class Progress(NamedTuple):
    """Where one step leaves the robot, how far the target is missed, and what is in the way, in words."""

    situation: Situation
    distance: float
    angle: float
    obstacles: tuple[str, ...]
    is_settled: bool

    @property
    def is_missed(self) -> bool:
        return self.distance > _UNSEEN_DISTANCE or self.angle > _UNSEEN_ANGLE


class PresetDrag:
    """Solves IK from the link's preset bases and the pins, which hold even when the target is missed.

    With fewer than six joints to move, a link follows either a shift or, if `is_turn`, a turn, but not both.
    """

    def __init__(
        self, start: Situation, link: str, pins: Collection[str], hold_orientation: bool, is_turn: bool
    ) -> None:
        body = start.checker.body
        self._now, self._link = start, link
        self.bases = preset_drag_bases(body, link, pins)
        self._solver = IKSolver(body, link, self.bases)
        is_short = len(self._solver.movable_joints) < 6 and not self._solver.moves_root
        if is_turn and is_short:
            self._solver = IKSolver(body, link, self.bases, weights=(0, 1))
        elif not is_turn and (is_short or not hold_orientation):
            self._solver = IKSolver(body, link, self.bases, position_only=True)
        self._slots = [body.joint_index(name) for name in self._solver.movable_joints]

    def step(self, T_world_target: Array) -> Progress:
        best = self._solve(T_world_target)
        if best.success:
            self._now = self._now.posed(best.q, best.T_world_root)
            return Progress(self._now, 0.0, 0.0, (), True)
        body, distance, angle = self._solver.body, best.position_error, best.orientation_error
        if len(self._solver.bases) > 1 or body.extra_joints:
            # The best compromise would move a base or open a loop, so stop where the way is still solved.
            self._approach(T_world_target)
            T_world_link = self._now.link_pose(self._link)
            distance = float(np.linalg.norm(T_world_target[:3, 3] - T_world_link[:3, 3])) if distance else 0.0
            turn = T_world_target[:3, :3] @ T_world_link[:3, :3].T
            angle = abs(axis_angle_from_rotation(turn)[1]) if angle else 0.0
        else:
            self._now = self._now.posed(best.q, best.T_world_root)
        room = np.minimum(best.q - body.lower_limits, body.upper_limits - best.q)
        obstacles = [_at_limit(body.joint_names[slot]) for slot in self._slots if room[slot] < _AT_LIMIT]
        if not self._slots:
            obstacles = [f"no joint that can move lies between it and {', '.join(self.bases) or 'the world'}"]
        return Progress(self._now, distance, angle, tuple(obstacles), True)

    def _solve(self, T_world_target: Array) -> IKResult:
        return self._solver.solve(T_world_target, self._now.q, self._now.T_world_root, max_restarts=0)

    def _approach(self, T_world_target: Array) -> None:
        T_world_start = self._now.link_pose(self._link)
        reached = 0.0
        for halvings in range(1, _BISECTIONS + 1):
            share = reached + 0.5**halvings
            if result := self._solve(pose_between(T_world_start, T_world_target, share)):
                self._now, reached = self._now.posed(result.q, result.T_world_root), share


class WholeBodyDrag:
    """Steps a `Tracker` that stands on the feet and holds the pins, in balance and clear of collisions."""

    def __init__(
        self, start: Situation, link: str, pins: Collection[str], hold_orientation: bool, is_turn: bool
    ) -> None:
        self._now, checker, body = start, start.checker, start.checker.body
        feet = _standing_feet(start)
        if feet == (link,):
            raise InputError(f"the robot stands on {link} alone, so put its other foot down first")
        bases = (*feet, *_other_pins(body, link, pins)) or (body.root.name,)
        # Pairs that touch even in the standard pose cannot be kept apart.
        for pair in checker.colliding(body.standard_pose):
            if not any(checker.owner(name)[0] for name in pair):
                checker = checker.with_allowed(*pair)
        pairs = checker.colliding(start.q, start.T_world_root)
        is_free = all(any(checker.owner(name)[0] for name in pair) for pair in pairs)
        self._tracker = Tracker(
            body,
            link,
            bases,
            position_only=not (hold_orientation or is_turn),
            keep_balance=bool(feet),
            avoid_collisions=checker,
            max_velocity=_SPEED,
            # Seeking the starting pose leaves alone what the drag does not need.
            rest_pose=start.q if is_free else None,
        )
        self._tracker.reset(start.q, start.T_world_root)

    def step(self, T_world_target: Array) -> Progress:
        step, before = self._tracker.step(T_world_target, STEP), self._now
        self._now = before.posed(step.q, step.T_world_root)
        obstacles = []
        for limiter in step.limited_by:
            if limiter.kind == "position_limit":
                obstacles.append(_at_limit(*limiter.names))
            elif limiter.kind == "collision":
                obstacles.append(" would touch ".join(limiter.names))
            elif limiter.kind == "balance":
                obstacles.append("the robot would lose its balance")
        moved = max(
            np.abs(step.q - before.q).max(initial=0), np.abs(step.T_world_root - before.T_world_root).max()
        )
        return Progress(
            self._now, step.position_error, step.orientation_error, tuple(obstacles), moved < _STILL
        )


def dragged_link(body: Body, link: str) -> str:
    """Return the link that a drag of `link` moves: of those that are rigid with it, a foot or a preset's.

    So a cover that is fixed on the pelvis is dragged as the pelvis is.
    """
    top = rigid_top(body, link)
    rigid = [link, *(name for name in body.link_names if rigid_top(body, name) == top)]
    feet = [foot.link for foot in body.feet if foot.link in rigid]
    presets = [name for name in rigid if preset_bases(body, name)]
    return [*feet, *presets, top if top == body.root.name else link][0]


def preset_drag_bases(body: Body, link: str, pins: Collection[str]) -> tuple[str, ...]:
    """Return the links that stay put when `link` is dragged with the preset IK."""
    bases = (*(preset_bases(body, link) or (body.root.name,)), *_other_pins(body, link, pins))
    return tuple(name for name in dict.fromkeys(bases) if name != link)


def _other_pins(body: Body, link: str, pins: Collection[str]) -> list[str]:
    """Return the pins but those on the dragged link itself, which would forbid the drag."""
    return [pin for pin in pins if rigid_top(body, pin) != rigid_top(body, link)]


def _standing_feet(situation: Situation) -> tuple[str, ...]:
    body = situation.checker.body
    return Balance(body).support(situation.q, situation.T_world_root).feet if body.feet and body.mass else ()


def _at_limit(joint: str) -> str:
    return f"{joint} is at its limit"
