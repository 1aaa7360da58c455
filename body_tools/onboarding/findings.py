"""What `init` tells the owner of a model about each thing that it proposes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, NamedTuple

Certainty = Literal["kept", "sure", "likely", "unsure", "fault"]

_MOST_NAMES = 6


class Finding(NamedTuple):
    """One thing that was found in a model.

    Attributes:
        topic: "feet", "pose", "groups", "collision" or "model".
        certainty: "kept" if the model or its SRDF says so already. "sure" if it was checked, or two kinds of
            evidence agree. "likely" if it rests on one. "unsure" if the owner should look. "fault" if the
            model's file needs mending.
        text: What was found, in words for the owner.
    """

    topic: str
    certainty: Certainty
    text: str


def listed(names: Iterable[str]) -> str:
    """Return the first few names as text, and count the rest."""
    words = list(names)
    rest = f" and {len(words) - _MOST_NAMES} more" if len(words) > _MOST_NAMES else ""
    return ", ".join(words[:_MOST_NAMES]) + rest
