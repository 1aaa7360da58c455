"""Poses the limbs: legs that stand on bent knees, and arms that hang beside the body."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from body_tools.geometry.transforms import Z_AXIS, Array
from body_tools.kinematics.loops import find_linkages
from body_tools.onboarding.feet import Sole, under_foot
from body_tools.onboarding.skeleton import Bend, Skeleton, unit

# Radians from straight. A leg without an ankle can only rise by unbending, so it starts lower.
_KNEE_BEND = math.radians(36)
_KNEE_BEND_WITHOUT_ANKLE = math.radians(75)
_ELBOW_BEND = math.radians(35)
_CLEARLY_BENT = math.radians(12)
_NOT_WORTH_A_TURN = math.radians(1)
# A hip or an ankle should stay this far from its limits, so that the robot can crouch further.
_ROOM = math.radians(12)
# The weights of what must hold, of what should, and of staying near the start. A wish has weight 1.
_MUST, _SHOULD, _STAY = 300.0, 30.0, 0.03


class Stance(NamedTuple):
    """How well a pose stands.

    Attributes:
        tilt: The largest tilt of a sole, in radians.
        step: The largest difference in height between two soles, as a fraction of a leg's length.
        bends: How far each knee is from straight, in radians. It is positive if the knee points forward.
    """

    tilt: float
    step: float
    bends: list[float]

    @property
    def is_level(self) -> bool:
        return self.tilt < math.radians(0.2) and self.step < 1e-3

    @property
    def is_bent(self) -> bool:
        return all(abs(bend) > _CLEARLY_BENT for bend in self.bends)


class Poser:
    """Poses one robot, which faces `forward`, with its root where the file puts it."""

    def __init__(self, skeleton: Skeleton, forward: Array) -> None:
        self.skeleton, self.body = skeleton, skeleton.body
        self.forward, self.left = forward, np.cross(Z_AXIS, forward)
        self._linkages = find_linkages(self.body)

    def stance(self, q: Array, soles: Sequence[Sole]) -> Stance:
        T = self.body.fk(q)
        normals = [T[sole.link, :3, :3] @ sole.up for sole in soles if sole.up is not None]
        tilt = max((math.atan2(math.hypot(*normal[:2]), normal[2]) for normal in normals), default=0.0)
        step = np.ptp([sole.center_at(T)[2] for sole in soles]) / soles[0].leg.length
        knees = [sole.leg.knee for sole in soles if sole.leg.knee]
        return Stance(tilt, float(step), [(q[k.slot] - k.straight) * self._forward_sense(k) for k in knees])

    def stand(
        self, start: Array, soles: Sequence[Sole], spread: float, depth: float
    ) -> tuple[Array, list[Sole]]:
        """Bend the knees, level the soles, and put a biped's under its centre of mass.

        Each foot moves outward by `spread`, a fraction of its leg's length, and `depth` scales the knees'
        bend. The soles come back with the pose, since a round foot that has turned stands on another point.
        """
        bending = [(sole, knee) for sole in soles if (knee := sole.leg.knee)]
        senses = [self._knee_sense(knee, start, len(soles)) for _, knee in bending]
        forward = [self._forward_sense(knee) for _, knee in bending]
        if len(soles) == 2 and any(map(operator.eq, senses, forward)):
            senses = forward
        # The other joints' limits may leave the soles level only with the knees the other way, or straight.
        for flip in (1, -1, 0):
            goals = {}
            for (sole, knee), sense in zip(bending, senses, strict=True):
                wanted = depth * (_KNEE_BEND if sole.leg.has_ankle else _KNEE_BEND_WITHOUT_ANKLE)
                way = flip * sense
                goals[knee.slot] = knee.straight + way * max(wanted, way * (start[knee.slot] - knee.straight))
            q, placed = start, list(soles)
            for _ in range(1 if all(sole.up is not None for sole in soles) else 4):
                q = self._solve_legs(q, placed, goals, spread, is_balancing=len(soles) == 2 and flip != 0)
                placed = [under_foot(self.skeleton, sole, self.body.fk(q)) for sole in placed]
            stance = self.stance(q, placed)
            is_alike = len(soles) != 2 or len({bend > 0 for bend in stance.bends}) < 2
            if stance.is_level and stance.is_bent and is_alike:
                break
        return q, placed

    def hang_arm(self, start: Array, arm: Sequence[int], side: int, outward: float) -> Array:
        """Let an arm hang `outward` radians from the vertical, with its elbow a little bent.

        `side` is 1 for the left arm and -1 for the right. An arm without an elbow stays as it is.
        """
        skeleton = self.skeleton
        tip = skeleton.points(skeleton.subtree(arm[-1]))
        elbow = skeleton.bend(arm, (tip.min(axis=0) + tip.max(axis=0)) / 2)
        if elbow is None:
            return start
        R_elbow_world = skeleton.T_world_links[elbow.link, :3, :3].T
        shoulder = skeleton.parent(elbow.link)
        upper = skeleton.T_world_links[shoulder, :3, :3].T @ unit(elbow.upper)
        goal = side * math.sin(outward) * self.left - math.cos(outward) * Z_AXIS
        if abs(lean := unit(elbow.upper) @ self.forward) < math.sin(_CLEARLY_BENT):
            goal = math.sqrt(1 - lean**2) * goal + lean * self.forward
        bent, room = start[elbow.slot] - elbow.straight, elbow.room(self.body)
        sense = np.sign(bent if abs(bent) > _ELBOW_BEND else room if abs(room) > 0.3 else 0)
        sense = sense or -self._forward_sense(elbow)
        axis = R_elbow_world @ elbow.axis * sense

        def errors(q: Array, T: Array) -> list[float]:
            bend = q[elbow.slot] - elbow.straight - sense * max(_ELBOW_BEND, sense * bent)
            # The forearm should bend forward, which is about the axis that points to the right.
            twist = T[elbow.link, :3, :3] @ axis + self.left
            return [*_SHOULD * (T[shoulder, :3, :3] @ upper - goal), _SHOULD * bend, *twist]

        q = self._solve(start, arm[: arm.index(elbow.link) + 1], errors)
        return np.where(np.abs(q - start) < _NOT_WORTH_A_TURN, start, q)

    def free_slots(self, links: Sequence[int]) -> list[int]:
        """Return the slots that move these links' joints, without those that are locked or in a loop."""
        looped = {slot for linkage in self._linkages for slot in linkage.slots}
        return [slot for slot in self._slots(links) if slot not in looped and self._has_range(slot)]

    def _slots(self, links: Sequence[int]) -> list[int]:
        return sorted({drive.slot for link in links if (drive := self.body.topology.link_drives[link])})

    def _has_range(self, slot: int) -> bool:
        return bool(self.body.lower_limits[slot] < self.body.upper_limits[slot])

    def _room(self, q: Array) -> Array:
        return np.minimum(q - self.body.lower_limits, self.body.upper_limits - q)

    def _forward_sense(self, knee: Bend) -> int:
        """Return the sense in which a joint turns to swing its limb's end back, and so itself forward."""
        return 1 if knee.swing @ self.forward <= 0 else -1

    def _knee_sense(self, knee: Bend, start: Array, legs: int) -> int:
        """Return the sense in which a knee should bend. Its limits come first, and then the start pose."""
        bent, room = start[knee.slot] - knee.straight, knee.room(self.body)
        forward = self._forward_sense(knee)
        limit = (self.body.upper_limits if forward > 0 else self.body.lower_limits)[knee.slot]
        if legs == 2 and abs(bent) < _KNEE_BEND and (limit - knee.straight) * forward > 2 * _KNEE_BEND:
            return forward
        if abs(room) > 0.5 or abs(bent) > _CLEARLY_BENT:
            return 1 if (room if abs(room) > 0.5 else bent) > 0 else -1
        return forward

    def _solve_legs(
        self, start: Array, soles: Sequence[Sole], knees: dict[int, float], spread: float, is_balancing: bool
    ) -> Array:
        skeleton, length = self.skeleton, soles[0].leg.length
        T_rest = skeleton.T_world_links
        places = np.array([self._place_of(sole) for sole in soles])
        places += spread * length * np.outer(np.sign((places - places.mean(axis=0)) @ self.left), self.left)
        toes = [T_rest[sole.link, :3, :3].T @ self.forward for sole in soles]
        # A sole link may be at the heel, and the weight belongs over the middle of the foot.
        middles = [
            under_foot(skeleton, sole._replace(marker=None), T_rest)
            if sole.marker is not None and skeleton.vertices(sole.leg.parts[-1])
            else sole
            for sole in soles
        ]

        links = [part for sole in soles for part in sole.leg.parts]
        roomy = np.array(
            [slot for slot in self._slots(links) if self._room(skeleton.q)[slot] > _ROOM], dtype=int
        )

        def errors(q: Array, T: Array) -> list[float]:
            centers = np.array([sole.center_at(T) for sole in soles])
            found = [*_MUST * (centers[:, 2] - centers[:, 2].mean()) / length]
            found += [*3 * (centers - places) @ self.left / length]
            ahead = centers - places
            if is_balancing and self.body.mass > 0:
                ahead = np.array([middle.center_at(T) for middle in middles]) - self.body.center_of_mass(q)
            found += [*_SHOULD * ahead @ self.forward / length]
            for sole, toe in zip(soles, toes, strict=True):
                if sole.up is not None:
                    R = T[sole.link, :3, :3]
                    found += [*_MUST * (R @ sole.up - Z_AXIS), 3 * R @ toe @ self.left]
            found += [*4 * np.minimum(self._room(q)[roomy] - _ROOM, 0)]
            return found + [q[slot] - goal for slot, goal in knees.items()]

        # A straight knee would not know which way to bend.
        seed = start.copy()
        seed[list(knees)] = list(knees.values())
        return self._solve(start, links, errors, seed)

    def _place_of(self, sole: Sole) -> Array:
        """Return where a foot belongs: as far to the side as it is, and below its hip."""
        center, knee = sole.center_at(self.skeleton.T_world_links), sole.leg.knee
        if knee is None or abs(knee.axis @ self.left) < 0.9:
            return center
        offset = self.skeleton.origin(knee.link) - knee.upper - center
        return center + (offset @ self.forward) * self.forward

    def _solve(
        self,
        start: Array,
        links: Sequence[int],
        errors: Callable[[Array, Array], list[float]],
        seed: Array | None = None,
    ) -> Array:
        """Move these links' joints to the least squares of `errors`, within limits and with loops closed."""
        from scipy.optimize import least_squares

        body, own = self.body, set(self._slots(links))
        linkages = [linkage for linkage in self._linkages if linkage.slots & own]
        slots = [
            slot for slot in sorted(own.union(*(each.slots for each in linkages))) if self._has_range(slot)
        ]
        if not slots:
            return start

        def pose(values: Array) -> Array:
            q = start.copy()
            q[slots] = values
            return body.with_mimics(q)

        def residuals(values: Array) -> Array:
            q = pose(values)
            T = body.fk(q)
            found = [*errors(q, T), *_STAY * (values - start[slots])]
            for loop in (loop for linkage in linkages for loop in linkage.loops):
                first, second = T[loop.first] @ loop.T_first_joint, T[loop.second] @ loop.T_second_joint
                gap = (second[:3, 3] - first[:3, 3]) @ first[:3, :3] / max(loop.perimeter, 1e-3)
                found += [*10 * _MUST * gap[: 2 if loop.type == "piston" else 3]]
            return np.array(found)

        lower, upper = body.lower_limits[slots], body.upper_limits[slots]
        inset = 0.01 * np.minimum(upper - lower, 1.0)
        first = np.clip((start if seed is None else seed)[slots], lower + inset, upper - inset)
        # The solver's first step is as long as its first guess, which must therefore not be near zero.
        shift = 1.0 - first
        found = least_squares(
            lambda x: residuals(x - shift), first + shift, bounds=(lower + shift, upper + shift), max_nfev=100
        )
        return pose(np.clip(found.x - shift, lower, upper))
