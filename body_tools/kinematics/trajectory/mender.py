"""Decides which frames of a trajectory a repair changes, and which faults it gives up."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from body_tools.kinematics.trajectory.check import Criteria, Progress
from body_tools.kinematics.trajectory.footholds import Footholds, find_footholds
from body_tools.kinematics.trajectory.footing import runs
from body_tools.kinematics.trajectory.motion import Motion
from body_tools.kinematics.trajectory.report import KINDS, Stretch
from body_tools.kinematics.trajectory.window import Fault, Settings, Window, fault_of
from body_tools.model.floating import floating_parts

_FEWEST_BLEND_FRAMES = 2
# So many frames on each side of a window stay as they are, which joins its change smoothly to the rest.
_PINNED = 2
# For a fault of more frames than this, one pose is tried first, since a long window is slow to fail.
_LONG_STRETCH = 30


class Mender:
    """Cuts a trajectory into windows around its faults, and keeps each change that passes the check."""

    def __init__(
        self, criteria: Criteria, motion: Motion, blend_time: float, clearance: float, progress: Progress
    ) -> None:
        self.motion = Motion(motion.poses.copy(), motion.times, motion.roots.copy())
        self._settings, self._progress = Settings(criteria, clearance, lambda: progress(0)), progress
        self._blend_time, self._widening = blend_time, 1
        self._slips: list[list[slice]] = []
        self._hopeless: set[Stretch] = set()
        self._root_was_still = bool((motion.roots == motion.roots[0]).all())
        self._footholds: Footholds | None = None
        self._failed: set[tuple[int, int, frozenset[Fault]]] = set()

    def mend(self, stretches: Sequence[Stretch], widening: int) -> bool:
        """Try each window once, with this multiple of the blend time. Return True if any has changed."""
        criteria, self._widening = self._settings.criteria, widening
        if criteria.feet:
            too_fast = np.zeros(len(self.motion.poses), dtype=np.bool_)
            for each in stretches:
                too_fast[each.first : each.last + 2] |= each.kind == "velocity_limit"
            footing = criteria.feet.measure(self.motion.poses, self.motion.roots)
            self._footholds = find_footholds(
                criteria.feet, self.motion, footing, too_fast, criteria.slip_tolerance
            )
            self._slips = [list(runs(slipped)) for slipped in self._footholds.slipped.T]
        self._hopeless |= {each for each in set(stretches) - self._hopeless if self._is_hopeless(each)}
        return self._mend_each([each for each in stretches if each not in self._hopeless])

    def _is_hopeless(self, stretch: Stretch) -> bool:
        """Return True if the stretch is long, and even the pose in its middle cannot be mended."""
        if stretch.kind not in ("collision", "balance") or stretch.last - stretch.first < _LONG_STRETCH:
            return False
        middle = (stretch.first + stretch.last) // 2
        return self._attempt(slice(middle, middle + 1), 0, frozenset([fault_of(stretch)]))[1] != set()

    def _mend_each(self, stretches: Sequence[Stretch]) -> bool:
        return sum(self._mend_window(*window) for window in self._windows(stretches)) > 0

    def _extent(self, stretch: Stretch) -> tuple[int, int]:
        """Return the first and the last frame that have to change. A foot stays out of place after a slip."""
        first, last = stretch.first, stretch.last + (stretch.kind not in ("position_limit", "balance"))
        if stretch.kind == "foot_slip" and (feet := self._settings.criteria.feet):
            for run in self._slips[feet.names.index(stretch.names[0])]:
                if run.start <= stretch.last + 1 and stretch.first < run.stop:
                    first, last = min(first, run.start), max(last, run.stop - 1)
        return first, min(last, len(self.motion.times) - 1)

    def _windows(self, stretches: Sequence[Stretch]) -> Iterator[tuple[slice, list[Stretch]]]:
        """Yield the frames that may change, with their stretches. Those that are close are joined."""
        times, blend_time, fewest = (
            self.motion.times,
            self._widening * self._blend_time,
            self._widening * _FEWEST_BLEND_FRAMES,
        )
        spans = []
        for stretch in stretches:
            first, last = self._extent(stretch)
            start = min(int(times.searchsorted(times[first] - blend_time)), first - fewest)
            stop = max(int(times.searchsorted(times[last] + blend_time, "right")), last + 1 + fewest)
            # The trajectory keeps its first and its last pose, unless they are at fault.
            spans.append((max(start, min(first, 1)), min(stop, max(last + 1, len(times) - 1)), stretch))
        frames = slice(0, 0)
        members: list[Stretch] = []
        for start, stop, stretch in sorted(spans):
            if members and start >= frames.stop + _PINNED:
                yield frames, members
                members = []
            frames = slice(frames.start, max(frames.stop, stop)) if members else slice(start, stop)
            members.append(stretch)
        if members:
            yield frames, members

    def _mend_window(self, frames: slice, stretches: list[Stretch]) -> bool:
        faults = frozenset(map(fault_of, stretches))
        if (frames.start, frames.stop, faults) in self._failed:
            return False
        changed, left = self._attempt(frames, _PINNED, faults)
        if not left:
            self.motion.poses[frames], self.motion.roots[frames] = changed.poses, changed.roots
            self._progress(sum(each.last + 1 - each.first for each in stretches))
            return True
        self._failed.add((frames.start, frames.stop, faults))
        needs_time = any(fault.kind == "velocity_limit" for fault in left)
        # Give up what stayed. If that is all or nothing, give up the hardest kind.
        if not left & faults or left >= faults:
            hardest = max((fault.kind for fault in faults), key=KINDS.index)
            left = {fault for fault in faults if fault.kind == hardest}
        if self._widening > 1 and not needs_time:
            self._hopeless |= {each for each in stretches if fault_of(each) in left}
        return self._mend_each([each for each in stretches if fault_of(each) not in left])

    def _attempt(self, frames: slice, pinned: int, faults: frozenset[Fault]) -> tuple[Motion, set[Fault]]:
        """Return these frames as changed, and the faults that they should not have."""
        whole = slice(max(frames.start - pinned, 0), frames.stop + pinned)
        inner = slice(frames.start - whole.start, frames.stop - whole.start)
        footholds = self._footholds and self._footholds.part(whole)
        smoothing_time = self._widening * self._blend_time / 3
        window = Window(self._settings, self.motion.part(whole), inner, faults, footholds, smoothing_time)
        for root_moves in self._root_choices({fault.kind for fault in faults}):
            changed, left = window.mend(root_moves)
            if not left:
                break
        return changed.part(inner), left

    def _root_choices(self, kinds: set[str]) -> tuple[bool, ...]:
        """The root moves only where it has a part in the fault, or where nothing else helps."""
        body, feet = self._settings.criteria.body, self._settings.criteria.feet
        if feet is None or body.link(floating_parts(body).base).joint_type == "fixed":
            return (False,)
        if "balance" in kinds or ("foot_slip" in kinds and not self._root_was_still):
            return (True,)
        return (False, True)
