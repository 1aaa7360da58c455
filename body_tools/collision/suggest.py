"""Suggests rules from the pairs that touch in random poses."""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import compress
from typing import NamedTuple

import numpy as np

from body_tools.collision.checker import CollisionChecker
from body_tools.collision.rules import Pair
from body_tools.errors import InputError
from body_tools.geometry.transforms import Array
from body_tools.model.additional import CollisionRule
from body_tools.model.body import Body

_UNLIMITED_SLIDE = 0.2
_MOST_POSES_AT_ONCE = 1000
_MOST_VERDICTS_AT_ONCE = 10_000_000


class RuleSuggestion(NamedTuple):
    """What `suggest_rules` found out about the checked pairs. No pair is in more than one list.

    Attributes:
        always_touching: The pairs that touched in the standard pose and in every random pose.
        touching_in_standard_pose: The other pairs that touch in the standard pose.
        never_touched: The pairs that touched in no pose. They get no rule, since they may still collide in a
            pose that was not drawn.
        samples: The number of random poses.
    """

    always_touching: list[Pair]
    touching_in_standard_pose: list[Pair]
    never_touched: list[Pair]
    samples: int

    @property
    def rules(self) -> tuple[CollisionRule, ...]:
        """A rule that disables each pair of `always_touching` and `touching_in_standard_pose`."""
        pairs = self.always_touching + self.touching_in_standard_pose
        return tuple(CollisionRule("disabled_link_group", pair) for pair in pairs)


def suggest_rules(
    checker: CollisionChecker,
    samples: int = 10_000,
    seed: int = 0,
    progress: Callable[[int], object] | None = None,
) -> RuleSuggestion:
    """Suggest collision rules for a robot, from the pairs that touch in its standard pose and random poses.

    The poses are drawn uniformly within the joint limits. A joint that lacks a limit ranges over one turn, or
    over 0.2 m.

    Args:
        checker: The checker whose pairs are tested. Its other bodies and held objects are left out.
        samples: The number of random poses, at least 1.
        seed: The seed of the random numbers, 0 or more. The same seed gives the same result.
        progress: A function that is called after each batch, with the number of poses in that batch.

    Returns:
        The pairs by how often they touched, and the rules that follow from that.

    Raises:
        InputError: `samples` or `seed` is not a whole number in its range.
        ModelError: A mesh of a checked link is missing or cannot be read.
    """
    for what, value, least in (("samples", samples, 1), ("seed", seed, 0)):
        if not isinstance(value, int | np.integer) or value < least:
            raise InputError(f"{what} must be a whole number from {least}, not {value!r}")
    for name in (*checker.other_bodies, *checker.attached):
        checker = checker.without_body(name)
    body, pairs = checker.body, checker.pairs
    standard = checker.batch_colliding([body.standard_pose])[0]
    always, ever = standard.copy(), standard.copy()
    start, width = _sampled_ranges(body)
    rng = np.random.default_rng(seed)
    at_once = min(_MOST_POSES_AT_ONCE, _MOST_VERDICTS_AT_ONCE // (len(pairs) + 1))
    for done in range(0, samples, at_once):
        count = min(at_once, samples - done)
        touching = checker.batch_colliding(start + width * rng.random((count, len(start))))
        always &= touching.all(axis=0)
        ever |= touching.any(axis=0)
        if progress:
            progress(count)
    return RuleSuggestion(
        list(compress(pairs, always)),
        list(compress(pairs, standard & ~always)),
        list(compress(pairs, ~ever)),
        samples,
    )


def _sampled_ranges(body: Body) -> tuple[Array, Array]:
    """Return the start and the width of the range that each joint's values are drawn from."""
    starts, widths = [], []
    for joint in body.joints:
        width = joint.upper - joint.lower
        if not math.isfinite(width):
            width = 2 * math.pi if joint.joint_type == "revolute" else _UNLIMITED_SLIDE
        starts.append(max(min(joint.initial - width / 2, joint.upper - width), joint.lower))
        widths.append(width)
    return np.array(starts), np.array(widths)
