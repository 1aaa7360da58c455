"""Where a repair holds the feet, and its constraints on them and on balance."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from body_tools.geometry.transforms import Array, transform
from body_tools.kinematics.trajectory.footing import Feet, Footing, Mask, find_drift, runs
from body_tools.kinematics.trajectory.least_change import Rows, frame_rows
from body_tools.kinematics.trajectory.motion import Motion

# A foot that is off the floor for at most this many frames, and too fast, was thrown up by a glitch.
_LONGEST_GLITCH = 3
# A foot is held by three points: the centre of its sole, and two more that are these metres from it.
_GRIP = np.array([(0, 0, 0), (0.1, 0, 0), (0, 0.1, 0)])
# A foot in the air need not stay higher than this many times the height at which it counts as standing.
_ENOUGH_LIFT = 1.5


class Footholds(NamedTuple):
    """What the feet should do in N frames.

    Attributes:
        standing: Which feet should stand, of shape (N, feet).
        slipped: Which of those are out of place, likewise.
        corrections: The motion in the world that puts each back, of shape (N, feet, 4, 4).
    """

    standing: Mask
    slipped: Mask
    corrections: Array

    def part(self, frames: slice) -> Footholds:
        """Return a view of some of the frames."""
        return Footholds(self.standing[frames], self.slipped[frames], self.corrections[frames])


def find_footholds(
    feet: Feet, motion: Motion, footing: Footing, too_fast: Mask, tolerance: float
) -> Footholds:
    """Put each foot that has slipped back where it was put down. `too_fast` marks the frames of a glitch."""
    standing, rims = footing.standing.copy(), footing.rims
    count, thrown = len(standing), np.zeros_like(standing)
    for foot in range(len(feet.names)):
        for gap in runs(~standing[:, foot]):
            if gap.start > 0 and gap.stop < count:
                moves = np.abs(rims[gap.start : gap.stop + 1, foot] - rims[gap.start - 1, foot]).max(
                    axis=(1, 2)
                )
                is_glitch = len(moves) <= _LONGEST_GLITCH + 1 and too_fast[gap].any()
                # A foot that never moves is off the floor only because another was pushed through it.
                standing[gap, foot] = (moves[-1] if is_glitch else moves.max()) <= tolerance
                thrown[gap, foot] = standing[gap, foot] & is_glitch
    drift = find_drift(footing._replace(standing=standing), tolerance)
    slipped, corrections = np.zeros_like(standing), np.tile(transform(), (*standing.shape, 1, 1))
    shifts = rims - rims[drift.anchors, np.arange(len(feet.names))]
    rises = shifts[..., 2].mean(axis=2)
    lifts = rises - np.min(rises, axis=1, keepdims=True, where=standing, initial=rises.max()).clip(0)
    for foot, name in enumerate(feet.names):
        for run in runs(np.abs(shifts[:, foot]).max(axis=(1, 2)) > tolerance / 20):
            if drift.distances[run, foot].max() > tolerance or thrown[run, foot].any():
                anchors = drift.anchors[run, foot]
                T_world_goal = feet.body.frame_pose(name, motion.poses[anchors], motion.roots[anchors])
                if not standing[max(run.start - 1, 0) : run.stop + 1, foot].all():
                    # It is about to lift, or has just landed, and does so straight up or down.
                    T_world_goal[:, 2, 3] += lifts[run, foot].clip(0)
                T_world_foot = feet.body.frame_pose(name, motion.poses[run], motion.roots[run])
                slipped[run, foot], corrections[run, foot] = True, T_world_goal @ np.linalg.inv(T_world_foot)
    return Footholds(standing, slipped, corrections)


class FootConstraints:
    """Holds standing feet, keeps the others off the floor, and keeps the centre of mass over the feet.

    Args:
        feet: The body's feet.
        motion: The stretch before the change.
        standing: Which feet stand, of shape (frames, feet).
        corrections: As in `Footholds`.
    """

    def __init__(self, feet: Feet, motion: Motion, standing: Mask, corrections: Array) -> None:
        self._feet, self._standing = feet, standing
        self._T_world_goals = feet.body.fk(motion.poses, motion.roots)
        before = self._grips(self._T_world_goals)[:, :, 0, 2]
        for foot, sole in enumerate(feet.soles):
            links = list(feet.body.topology.subtree(sole.link))
            self._T_world_goals[:, links] = corrections[:, foot, None] @ self._T_world_goals[:, links]
        self._goals = self._grips(self._T_world_goals)
        after = self._goals[:, :, 0, 2]
        old_floor, floor = (
            np.min(heights, axis=1, keepdims=True, where=standing, initial=heights.max())
            for heights in (before, after)
        )
        enough = _ENOUGH_LIFT * np.array([sole.near_floor for sole in feet.soles])
        self._lowest = np.minimum(before + (floor - old_floor), floor + enough)
        self._edges: list[tuple[Array, Array]] = []

    def balance_margins(self, motion: Motion) -> Array:
        """Return the margin of the centre of mass in each frame, over the feet where they are held."""
        centers = self._feet.loaded.center_of_mass(motion.poses, motion.roots)
        return self._feet.balance(self._T_world_goals, self._standing, centers)[0]

    def foot_rows(self, motion: Motion) -> Iterator[Rows]:
        body, count = self._feet.body, len(motion.poses)
        T_world_links = body.fk(motion.poses, motion.roots)
        points = self._grips(T_world_links)
        for foot, sole in enumerate(self._feet.soles):
            jacobians = body.jacobian(sole.foot.link, motion.poses, motion.roots, floating=True)[:, None]
            arms = points[:, foot] - T_world_links[:, sole.link, None, :3, 3]
            gradients = jacobians[:, :, :3] + np.cross(jacobians[:, :, 3:], arms[..., None], axis=2)
            held, lifted = np.flatnonzero(self._standing[:, foot]), np.flatnonzero(~self._standing[:, foot])
            errors = (points - self._goals)[held, foot].ravel()
            flat = gradients[held].reshape(-1, gradients.shape[-1])
            yield frame_rows(count, held.repeat(_GRIP.size), flat, errors, is_equal=True)
            heights = (points[:, :, 0, 2] - self._lowest)[lifted, foot]
            yield frame_rows(count, lifted, gradients[lifted, 0, 2], heights)

    def balance_rows(self, motion: Motion, least_margins: Array) -> Iterator[Rows]:
        """The polygons stay, so the edges that were nearest in the last calls still count."""
        loaded = self._feet.loaded
        centers = loaded.center_of_mass(motion.poses, motion.roots)
        jacobians = loaded.com_jacobian(motion.poses, motion.roots, floating=True)
        margins, inward = self._feet.balance(self._T_world_goals, self._standing, centers)
        self._edges = [*self._edges[-2:], (inward, margins - (inward * centers).sum(axis=1))]
        frames = np.flatnonzero(np.isfinite(margins))
        for inward, offsets in self._edges:
            room = ((inward * centers).sum(axis=1) + offsets)[frames] - least_margins[frames]
            yield frame_rows(len(centers), frames, (inward[:, None] @ jacobians)[frames, 0], room)

    def _grips(self, T_world_links: Array) -> Array:
        """Return the points by which each foot is held, in the world, of shape (frames, feet, 3, 3)."""
        soles = self._feet.soles
        turned = _GRIP @ T_world_links[:, [sole.link for sole in soles], :3, :3].swapaxes(2, 3)
        return turned + np.stack([sole.center(T_world_links) for sole in soles], axis=1)[:, :, None]
