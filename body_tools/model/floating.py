"""The parts into which free and planar joints divide a body.

Such a joint has no value in `q`. Forward kinematics holds it at its origin, but on a running robot only a
state estimator knows where its link is.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from body_tools.geometry.transforms import IDENTITY, Array, inverse
from body_tools.model.body import Body


@dataclass(frozen=True)
class FloatingParts:
    """Which links are joined by joints that have a known value.

    Attributes:
        base: The top link of the robot proper, which is the part with the most movable joints, or else the
            most mass. It is the root, unless the robot hangs on a floating joint from a link such as `world`.
        tops: For each link, the top link of its part.
    """

    base: str
    tops: dict[str, str]

    def is_on_base(self, link: str) -> bool:
        """Return whether the joint values alone place this link relative to the base."""
        return self.tops[link] == self.base


_known: WeakKeyDictionary[Body, FloatingParts] = WeakKeyDictionary()


def floating_parts(body: Body) -> FloatingParts:
    """Divide the body at each free or planar joint below its root. The answer is kept for later calls."""
    if (parts := _known.get(body)) is None:
        parts = _known[body] = _divide(body)
    return parts


def _divide(body: Body) -> FloatingParts:
    tops: dict[str, str] = {}
    joints: Counter[str] = Counter()
    masses: dict[str, float] = {}
    for link in body.links:
        top = tops[link.name] = link.name if link.parent is None or link.is_floating else tops[link.parent]
        joints[top] += link.is_movable
        masses[top] = masses.get(top, 0.0) + link.mass
    return FloatingParts(max(masses, key=lambda top: (joints[top], masses[top])), tops)


def root_in_base(body: Body, q: Array) -> Array:
    """Return `T_base_root` as forward kinematics has it, with each floating joint at its origin."""
    base = floating_parts(body).base
    return IDENTITY if base == body.root.name else inverse(body.frame_pose(base, q, IDENTITY))
