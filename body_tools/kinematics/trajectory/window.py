"""Mends one stretch of a trajectory, by a sequence of linearised problems."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from body_tools.geometry.transforms import Array, transform
from body_tools.kinematics.loops import find_linkages
from body_tools.kinematics.trajectory.check import Criteria
from body_tools.kinematics.trajectory.clearances import ClearanceConstraints, Detours
from body_tools.kinematics.trajectory.footholds import FootConstraints, Footholds
from body_tools.kinematics.trajectory.joint_bounds import JointBounds
from body_tools.kinematics.trajectory.least_change import ROOT_COLUMNS, LeastChange, Rows, stack
from body_tools.kinematics.trajectory.motion import Motion
from body_tools.kinematics.trajectory.report import Finding, Kind, Stretch

# In radians or metres: the farthest that a linearisation is trusted.
_LONGEST_STEP = 0.1
# A step as long as this is not worth refining, since only its direction will be used.
_WILD_STEP = 2.0
_MOST_SHRINKING_STEPS, _MOST_SETTLING_STEPS, _PATIENCE = 25, 10, 6
# In metres: how well the feet are held, and how well the other constraints are kept, in a result.
_HELD, _KEPT = 2e-5, 1e-3
# So many linearised problems in a row with no solution end the search.
_MOST_BLOCKED_STEPS = 3
# Steps that are stuck farther than this from the constraints will not settle on them either.
_NEARLY_KEPT = 0.02
# A change smaller than this is noise of the solver, and the old value stays.
_NOISE = 1e-9


class Fault(NamedTuple):
    """What a finding is about, whatever its frame."""

    kind: Kind
    names: tuple[str, ...]


def fault_of(found: Finding | Stretch) -> Fault:
    return Fault(found.kind, () if found.kind == "balance" else found.names)


class Settings(NamedTuple):
    """What all windows of one repair share. `tick` is called for each change that is tried."""

    criteria: Criteria
    clearance: float
    tick: Callable[[], object]


class Window:
    """A stretch of a trajectory in which some faults are to be mended, while the others get no worse.

    Args:
        settings: Those of the repair.
        motion: The stretch.
        opened: The frames of it that may change.
        faults: The faults to mend.
        footholds: Those of the stretch, or None if the feet are not checked.
        smoothing_time: The seconds over which the change is smooth.
    """

    def __init__(
        self,
        settings: Settings,
        motion: Motion,
        opened: slice,
        faults: Iterable[Fault],
        footholds: Footholds | None,
        smoothing_time: float,
    ) -> None:
        self._criteria = criteria = settings.criteria
        self._motion, self._opened, self._smoothing_time = motion, opened, smoothing_time
        self._faults, self._tick, self._body = set(faults), settings.tick, criteria.body
        findings = criteria.check(motion).findings
        self._tolerated = set(map(fault_of, findings)) - self._faults
        self._bounds = JointBounds(criteria, motion, (f for f in findings if fault_of(f) in self._faults))
        collisions = [each for each in findings if each.kind == "collision"]
        mended = {names for kind, names in self._faults if kind == "collision"}
        self._clearances = ClearanceConstraints(
            criteria.checker, motion, collisions, mended, settings.clearance
        )
        self._feet, self._least_margins = None, None
        self._is_movable = np.ones(ROOT_COLUMNS + len(self._body.joints), dtype=np.bool_)
        self._holds_feet = np.arange(len(self._is_movable)) < ROOT_COLUMNS
        loops = [slot for linkage in find_linkages(self._body) for slot in linkage.slots]
        self._is_movable[ROOT_COLUMNS:][[*loops, *self._body.mimic_slots]] = False
        if criteria.feet and footholds:
            slips = [Fault("foot_slip", (name,)) not in self._tolerated for name in criteria.feet.names]
            corrections = np.where(np.reshape(slips, (-1, 1, 1)), footholds.corrections, transform())
            self._feet = FootConstraints(criteria.feet, motion, footholds.standing, corrections)
            held = [
                sole.link for at, sole in enumerate(criteria.feet.soles) if footholds.standing[:, at].all()
            ]
            self._holds_feet[ROOT_COLUMNS:][list(self._body.topology.leaders_above(held))] = True
            if criteria.checks_balance:
                margins, least = self._feet.balance_margins(motion), criteria.balance_margin
                is_mended = (margins < least) & (Fault("balance", ()) not in self._tolerated)
                goal = least + settings.clearance
                self._least_margins = np.where(is_mended, goal, np.minimum(margins - _NOISE, goal))

    def mend(self, root_moves: bool) -> tuple[Motion, set[Fault]]:
        """Return the changed stretch, and the faults that it has and should not have."""
        is_free = np.zeros((len(self._motion.poses), len(self._is_movable)), dtype=np.bool_)
        is_free[self._opened] = self._is_movable
        is_free[:, :ROOT_COLUMNS] &= root_moves
        problem = LeastChange(self._motion.times, self._smoothing_time, is_free, self._bounds.jumps)
        change = np.zeros(is_free.shape)
        # These rows are linear, so they need no short steps.
        start = problem.step(change, self._bounds.rows(change))
        motion, left = self._descend(problem, start)
        if any(fault.kind == "collision" for fault in left):
            allowed = {names for kind, names in self._tolerated if kind == "collision"}
            detours = Detours(self._criteria.checker, self._changed, allowed, is_free & ~self._holds_feet)
            if (wide := detours.widen(start)) is not None:
                return min((motion, left), self._descend(problem, wide), key=lambda each: len(each[1]))
        return motion, left

    def _descend(self, problem: LeastChange, change: Array) -> tuple[Motion, set[Fault]]:
        """Shrink the change while that pays, and then settle it on the constraints with the least steps."""
        good, reach, last_step = None, _LONGEST_STEP, np.zeros_like(change)
        shrinking, settling, worst = _MOST_SHRINKING_STEPS, _MOST_SETTLING_STEPS, []
        blocked = 0
        while True:
            change = self._within_limits(change)
            motion = self._changed(change)
            rows = self._rows(motion, change)
            violations = np.abs(rows.violations())
            worst.append(violations.max(initial=0))
            is_kept = worst[-1] < _KEPT and violations[rows.is_equal].max(initial=0) < _HELD
            if is_kept and not self._judge(motion):
                good = motion
                if not shrinking:
                    break
            is_stuck = len(worst) > _PATIENCE and min(worst[-_PATIENCE:]) > max(
                0.9 * worst[-_PATIENCE - 1], _KEPT
            )
            if is_stuck and shrinking and worst[-1] < _NEARLY_KEPT:
                shrinking, worst = 0, worst[-1:]
            elif is_stuck or not settling:
                break
            step = problem.step(change if shrinking else np.zeros_like(change), rows, _WILD_STEP)
            is_blocked = np.abs(rows.violations(step.ravel())).max(initial=0) > _NEARLY_KEPT / 2
            if (blocked := blocked + 1 if is_blocked else 0) == _MOST_BLOCKED_STEPS:
                break
            if shrinking:
                # Contacts that come and go make the steps swing to and fro.
                reach = min(reach, np.abs(last_step).max()) / 2 if (step * last_step).sum() < 0 else reach
                last_step = step = _shortened(step, reach)
                before, after = problem.cost(change), problem.cost(change + step)
                shrinking = 0 if abs(after - before) <= 0.01 * after else shrinking - 1
            else:
                step, settling = _shortened(step, _LONGEST_STEP), settling - 1
            change = change + step
        return (good, set()) if good else (motion, self._judge(motion) or self._faults)

    def _judge(self, motion: Motion) -> set[Fault]:
        left = [
            each for each in self._criteria.check(motion).findings if fault_of(each) not in self._tolerated
        ]
        self._clearances.sample_more(each.frame for each in left if each.kind == "collision")
        return set(map(fault_of, left))

    def _changed(self, change: Array) -> Motion:
        self._tick()
        old, is_changed = self._motion, np.abs(change) > _NOISE
        moved = np.clip(old.poses + change[:, ROOT_COLUMNS:], self._bounds.lower, self._bounds.upper)
        leaders = [ROOT_COLUMNS + drive.slot for drive in self._body.drives]
        poses = np.where(is_changed[:, leaders], self._body.with_mimics(moved), old.poses)
        roots = old.roots.copy()
        if len(frames := np.flatnonzero(is_changed[:, :ROOT_COLUMNS].any(axis=1))):
            roots[frames, :3, 3] += change[frames, :3]
            roots[frames, :3, :3] = (
                Rotation.from_rotvec(change[frames, 3:6]).as_matrix() @ roots[frames, :3, :3]
            )
        return Motion(poses, old.times, roots)

    def _within_limits(self, change: Array) -> Array:
        poses = self._motion.poses
        joints = np.clip(change[:, ROOT_COLUMNS:], self._bounds.lower - poses, self._bounds.upper - poses)
        return np.hstack([change[:, :ROOT_COLUMNS], joints * self._is_movable[ROOT_COLUMNS:]])

    def _rows(self, motion: Motion, change: Array) -> Rows:
        parts = [self._bounds.rows(change), self._clearances.rows(motion)]
        if self._feet:
            parts += self._feet.foot_rows(motion)
            if self._least_margins is not None:
                parts += self._feet.balance_rows(motion, self._least_margins)
        return stack(parts)


def _shortened(step: Array, reach: float) -> Array:
    return step * min(1.0, reach / max(np.abs(step).max(), _NOISE))
