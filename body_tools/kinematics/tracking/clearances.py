"""The clearance that each checked pair keeps."""

from __future__ import annotations

from body_tools.collision import CollisionChecker
from body_tools.collision.rules import Pair
from body_tools.collision.stream import STREAM_TOLERANCE
from body_tools.geometry.transforms import Array
from body_tools.kinematics.reasons import IKError
from body_tools.kinematics.tracking.guard import ContactGuard

# These are in metres. Even with a clearance of 0, links must not touch.
_LEAST_CLEARANCE = 2e-4
# A step is linearised, so it may end this far inside the clearance. The next steps undo that.
_ALLOWANCE = 9e-4
# Where acceleration is limited, steps aim this far outside it, for they cannot swerve at once.
_RESERVE = 3e-3
# A pair that rests about where steps aim needs this much play.
_PLAY = 5e-4
_MOST_NAMED = 8

Guards = tuple[ContactGuard | None, ContactGuard | None]


class Clearances:
    """Makes the guards of one checker. A pair that rests nearer than the clearance keeps half of that gap.

    Raises:
        IKError: Two of the robot's links touch in the rest pose.
    """

    def __init__(
        self, checker: CollisionChecker, clearance: float, rest_pose: Array, looks_ahead: bool
    ) -> None:
        self.checker, self._looks_ahead = checker, looks_ahead
        kept = max(clearance, _LEAST_CLEARANCE)
        aim, floor = self._clearance = kept + looks_ahead * _RESERVE, max(kept - _ALLOWANCE, kept / 2)
        carried = set(checker.body_with_attached.link_names)
        near = [
            each for each in checker.stream(aim + _PLAY).contacts(rest_pose) if carried.issuperset(each.pair)
        ]
        own = set(checker.body.link_names)
        if touching := [each.pair for each in near if each.distance <= 0 and own.issuperset(each.pair)]:
            raise IKError(_describe_touching(touching))
        # A stream understates the distance to a mesh, so the exact one says which pairs rest too near.
        inside = {each.pair for each in checker.within(rest_pose, kept * (1 - 1e-9))} if near else set()
        self._narrowed: dict[Pair, tuple[float, float]] = {}
        for each in near:
            if each.distance > 0 and each.pair in inside:
                self._narrowed[each.pair] = each.distance / 2, each.distance / 4
            elif each.distance > 0:
                rest = max(each.distance - _PLAY, each.distance / 2)
                self._narrowed[each.pair] = rest, min(floor, max(rest - _PLAY, rest / 2))

    def new_guards(self) -> Guards:
        """Return new guards: one for the present posture, and one for the posture ahead."""
        table, T_world_others = self.checker._table(), self.checker._T_world_others
        arguments = table, T_world_others, STREAM_TOLERANCE, self._clearance, self._narrowed
        return ContactGuard(*arguments), ContactGuard(*arguments) if self._looks_ahead else None

    def follow(self, checker: CollisionChecker, guards: Guards) -> bool:
        """If `checker` differs only in where its bodies stand, move the guards' there and return True."""
        if checker._table() is not self.checker._table():
            return False
        self.checker = checker
        for guard in filter(None, guards):
            guard.place_others(checker._T_world_others)
        return True


def _describe_touching(pairs: list[Pair]) -> str:
    named = ", ".join(f"'{first}' and '{second}'" for first, second in pairs[:_MOST_NAMED])
    more = f", and {len(pairs) - _MOST_NAMED} more pairs" if len(pairs) > _MOST_NAMED else ""
    return (
        f"these links touch in the rest pose: {named}{more}. Give a rest_pose that is free, or disable the "
        "pairs that always touch; `body-tools init` writes both into a sidecar"
    )
