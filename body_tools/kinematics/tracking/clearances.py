"""The clearance that each checked pair keeps."""

from __future__ import annotations

from body_tools.collision import CollisionChecker
from body_tools.collision.rules import Pair
from body_tools.collision.stream import STREAM_TOLERANCE
from body_tools.geometry.transforms import Array
from body_tools.kinematics.reasons import IKError
from body_tools.kinematics.tracking.guard import ContactGuard

# In metres. Even with a clearance of 0, links must not touch.
_LEAST_CLEARANCE = 2e-4
# A pair that rests just outside the clearance needs this much play.
_PLAY = 5e-4
_MOST_NAMED = 8


class Clearances:
    """Makes the guards of one checker. A pair that rests nearer than the clearance keeps half of that gap.

    Raises:
        IKError: Two of the robot's links touch in the rest pose.
    """

    def __init__(self, checker: CollisionChecker, clearance: float, rest_pose: Array) -> None:
        self.checker, self._clearance = checker, max(clearance, _LEAST_CLEARANCE)
        self._narrowed: dict[Pair, float] = {}
        carried, touching = set(checker.body_with_attached.link_names), []
        for contact in checker.stream(self._clearance + _PLAY).contacts(rest_pose):
            if not carried.issuperset(contact.pair):
                continue
            if contact.distance > 0:
                self._narrowed[contact.pair] = contact.distance
            elif not any(checker.owner(name)[0] for name in contact.pair):
                touching.append(contact.pair)
        if touching:
            raise IKError(_describe_touching(touching))
        # A stream understates the distance to a mesh, so the exact one says which pairs rest too near.
        nearer = (
            {each.pair for each in checker.within(rest_pose, clearance * (1 - 1e-9))}
            if self._narrowed
            else ()
        )
        for pair, distance in self._narrowed.items():
            kept = distance / 2 if pair in nearer else max(distance - _PLAY, distance / 2)
            self._narrowed[pair] = min(kept, self._clearance)

    def new_guard(self) -> ContactGuard:
        table, T_world_others = self.checker._table(), self.checker._T_world_others
        return ContactGuard(table, T_world_others, STREAM_TOLERANCE, self._clearance, self._narrowed)

    def follow(self, checker: CollisionChecker, guard: ContactGuard) -> bool:
        """If `checker` differs only in where its bodies stand, move the guard's there and return True."""
        if checker._table() is not guard.table:
            return False
        self.checker = checker
        guard.place_others(checker._T_world_others)
        return True


def _describe_touching(pairs: list[Pair]) -> str:
    named = ", ".join(f"'{first}' and '{second}'" for first, second in pairs[:_MOST_NAMED])
    more = f", and {len(pairs) - _MOST_NAMED} more pairs" if len(pairs) > _MOST_NAMED else ""
    return (
        f"these links touch in the rest pose: {named}{more}. Give a rest_pose that is free, or disable the "
        "pairs that always touch; `body-tools init` writes both into a sidecar"
    )
