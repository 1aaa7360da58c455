"""Advice for a user whose robot collides while it stands still."""

from __future__ import annotations

from collections.abc import Iterable

from body_tools.collision.checker import CollisionChecker
from body_tools.collision.rules import Pair

_MOST_PAIRS = 3


def advise_on_touching(checker: CollisionChecker, colliding: Iterable[Pair]) -> list[str]:
    """Return a sentence on the pairs that are one rigid part, and one on those that touch at rest."""
    body = checker.body
    own = [pair for pair in colliding if set(pair) <= set(body.link_names)]
    rigid = []
    for pair in own:
        first, second = (body.topology.links_above([body.link_index(name)]) for name in pair)
        if all(body.links[link].joint_type == "fixed" for link in first ^ second):
            rigid.append(pair)
    at_rest = sorted(
        set(own).difference(rigid).intersection(checker.colliding(body.standard_pose) if own else ())
    )
    advice = []
    if rigid:
        cause = "only fixed joints join them, so they are one rigid part and always touch"
        advice.append(f"{_listed(rigid)}: {cause}; `body-tools init` writes a rule for that")
    if at_rest:
        cure = "`body-tools init` writes a pose that is free, and rules for the pairs that always touch"
        advice.append(f"{_listed(at_rest)}: they touch in the standard pose; {cure}")
    return advice


def _listed(pairs: list[Pair]) -> str:
    rest = f" and {len(pairs) - _MOST_PAIRS} more pairs" if len(pairs) > _MOST_PAIRS else ""
    return ", ".join(f"'{first}' with '{second}'" for first, second in pairs[:_MOST_PAIRS]) + rest
