"""A repair's constraints on the distances between links, and its first guess at a way round an obstacle."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Collection, Iterable, Iterator

import numpy as np
from scipy.spatial.transform import Rotation

from body_tools.collision import CollisionChecker, Contact
from body_tools.collision.rules import Pair
from body_tools.geometry.transforms import Array
from body_tools.kinematics.trajectory.footing import Mask, runs
from body_tools.kinematics.trajectory.least_change import Rows, frame_rows
from body_tools.kinematics.trajectory.motion import Motion
from body_tools.kinematics.trajectory.report import Finding

# Pairs are watched from this many metres outside the clearance, which is about what one step can close.
_WATCHED = 0.03
# The way between two poses is sampled so that no joint moves by more than this between samples.
_STRIDE = 0.03
_MOST_SAMPLES = 32
# A detour is sought in these directions, and with these widths in metres.
_DIRECTIONS = np.array([*np.eye(3), *-np.eye(3), *np.array([*itertools.product((-1, 1), repeat=3)]) / 3**0.5])
_WIDTHS = 0.02 * 1.6 ** np.arange(8)
_MOST_DETOURS, _RANKED_POSES = 8, 12


class ClearanceConstraints:
    """Parts the links that touch, and lets no others come to touch.

    Args:
        checker: The checker.
        motion: The stretch before the change.
        collisions: Its findings of that kind.
        mended: The pairs to part. The others are left as they are, in the frames in which they touch.
        clearance: The metres by which they are to be parted.
    """

    def __init__(
        self,
        checker: CollisionChecker,
        motion: Motion,
        collisions: Iterable[Finding],
        mended: Collection[tuple[str, ...]],
        clearance: float,
    ) -> None:
        self._checker, self._clearance = checker, clearance
        self._stream = checker.stream(clearance + _WATCHED)
        before: list[dict[tuple[str, ...], float]] = [
            {contact.pair: contact.distance for contact in self._stream.contacts(q, root)}
            for q, root in zip(motion.poses, motion.roots, strict=True)
        ]
        # Links that were near without touching are not pushed apart, and nor is a pair that is always near.
        self._least: dict[tuple[int, tuple[str, ...]], float] = {}
        for frame, distances in enumerate(before):
            for pair, distance in distances.items():
                for step in (frame - 1, frame):
                    self._least[step, pair] = min(self._least.get((step, pair), clearance), distance / 2)
        widest = {pair: max(distances.get(pair, math.inf) for distances in before) for pair in mended}
        for _, frame, pair, _, _ in collisions:
            goal = -math.inf if pair not in mended else widest[pair] if widest[pair] > 0 else clearance
            self._least[frame, pair] = min(goal, clearance)
        strides = np.abs(np.diff(np.hstack([motion.poses, motion.roots[:, :3].reshape(-1, 12)]), axis=0))
        self._samples = np.append(np.ceil(strides.max(axis=1) / _STRIDE).clip(1, _MOST_SAMPLES), 1).astype(
            int
        )

    def sample_more(self, frames: Iterable[int]) -> None:
        """Look more closely at the way from each of these frames to the next."""
        steps = sorted(set(frames) - {len(self._samples) - 1})
        self._samples[steps] = np.minimum(2 * self._samples[steps], _MOST_SAMPLES)

    def rows(self, motion: Motion) -> Rows:
        places, gradients, margins = [], [], []
        for frame, count in enumerate(self._samples.tolist()):
            for place in frame + np.arange(count) / count:
                q, root = _pose_at(motion, place)
                found = self._stream.contacts(q, root)
                least = [self._least.get((frame, contact.pair), self._clearance) for contact in found]
                contacts = list(itertools.compress(found, map(math.isfinite, least)))
                gradients.append(self._checker.distance_gradients(contacts, q, root, floating=True))
                margins += [c.distance - at for c, at in zip(found, least, strict=True) if math.isfinite(at)]
                places += [place] * len(contacts)
        return frame_rows(len(motion.poses), np.array(places), np.vstack(gradients), np.array(margins))


def _pose_at(motion: Motion, place: float) -> tuple[Array, Array]:
    """Return the pose and the root pose at a frame, or between two, as `motion_collision` moves."""
    frame = int(place)
    q, root, fraction = motion.poses[frame], motion.roots[frame], place - frame
    if fraction:
        q, start, end = q + fraction * (motion.poses[frame + 1] - q), root, motion.roots[frame + 1]
        root = start + fraction * (end - start)
        turn = Rotation.from_matrix(start[:3, :3].T @ end[:3, :3]).as_rotvec()
        root[:3, :3] = start[:3, :3] @ Rotation.from_rotvec(fraction * turn).as_matrix()
    return q, root


class Detours:
    """Finds a rough change that takes links round each other.

    Where a link passes through another, the contacts' normals point back on the way in and forward on the way
    out. No small step mends that, but small steps can shrink a wide detour to the least.

    Args:
        checker: The checker.
        changed: Returns the stretch with a change made.
        pairs: The pairs that may go on touching.
        is_free: Which entries of a change may be other than 0.
    """

    def __init__(
        self,
        checker: CollisionChecker,
        changed: Callable[[Array], Motion],
        pairs: Collection[tuple[str, ...]],
        is_free: Mask,
    ) -> None:
        self._checker, self._changed, self._allowed, self._is_free = checker, changed, pairs, is_free
        self._is_counted = np.array([pair not in pairs for pair in checker.pairs], dtype=np.bool_)

    def widen(self, change: Array) -> Array | None:
        """Return the change with detours added, or None unless they take out most of the contacts."""
        touches = before = self._touches(change)
        for _ in range(_MOST_DETOURS):
            if not touches or (found := self._detour(change, touches)) is None:
                break
            change, touches = found
        return change if len(touches) < len(before) / 4 else None

    def _most_promising(self, changes: list[Array], span: slice) -> list[Array]:
        """Rank changes by a few of their poses, which costs far less than following the whole way."""
        frames = slice(span.start, span.stop, math.ceil((span.stop - span.start) / _RANKED_POSES))
        counts = []
        for change in changes:
            poses, _, roots = self._changed(change).part(frames)
            counts.append(self._checker.batch_colliding(poses, roots, threads=1)[:, self._is_counted].sum())
        best = [change for change, count in zip(changes, counts, strict=True) if count == min(counts)]
        return best[:1] if min(counts) else best

    def _touches(self, change: Array) -> list[tuple[float, Pair]]:
        poses, _, roots = self._changed(change)
        found = self._checker.path_collisions(poses, roots)
        return [(frame + each.fraction, each.pair) for frame, each in found if each.pair not in self._allowed]

    def _detour(
        self, change: Array, touches: list[tuple[float, Pair]]
    ) -> tuple[Array, list[tuple[float, Pair]]] | None:
        """Mend the first span of contacts, or as much of it as one detour can."""
        is_touching = np.zeros(len(change), dtype=np.bool_)
        is_touching[[int(place) for place, _ in touches]] = True
        span = next(runs(is_touching))
        inside = [(place, pair) for place, pair in touches if place < span.stop]
        place, pair = inside[len(inside) // 2]
        q, root = _pose_at(self._changed(change), place)
        contact = next(each for each in self._checker.contacts(q, _WATCHED, root) if each.pair == pair)
        best = None
        for bumps in self._bumps(contact, q, root, span):
            candidates = self._most_promising([change + bump for bump in bumps], span)
            trials = [(each, self._touches(each)) for each in candidates]
            trial = min(trials, key=lambda each: len(each[1]))
            if len(trial[1]) < len(best[1] if best else touches):
                best = trial
            if len(trial[1]) <= len(touches) - len(inside):
                break
        return best

    def _bumps(self, contact: Contact, q: Array, root: Array, span: slice) -> Iterator[list[Array]]:
        """Yield changes that move the contact in each direction throughout the span, ever wider."""
        along_axes = [contact._replace(normal=axis) for axis in np.eye(3)]
        jacobian = self._checker.distance_gradients(along_axes, q, root, floating=True)
        jacobian *= self._is_free[span].any(axis=0)
        moves = _DIRECTIONS @ np.linalg.solve(jacobian @ jacobian.T + 0.01 * np.eye(3), jacobian)
        count = len(self._is_free)
        edges = (min(1, span.start - 1), span.start, span.stop, max(count - 2, span.stop + 1))
        profile = np.sin(np.pi / 2 * np.interp(np.arange(count), edges, (0, 1, 1, 0))) ** 2
        for width in _WIDTHS if jacobian.any() else ():
            yield [np.outer(width * profile, move) * self._is_free for move in moves]
