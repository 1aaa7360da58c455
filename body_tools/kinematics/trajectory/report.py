"""What a check of a trajectory finds."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, get_args

from body_tools.geometry.transforms import Array

Kind = Literal["position_limit", "velocity_limit", "collision", "balance", "foot_slip"]
KINDS: tuple[Kind, ...] = get_args(Kind)

_WORDS = {
    "position_limit": "{} is {:.3g} past its limit",
    "velocity_limit": "{} is too fast by {:.3g} a second",
    "collision": "{} touch",
    "balance": "the centre of mass is {1:.3g} m too far out over {0}",
    "foot_slip": "{} slides, to {:.3g} m from where it stood",
}


class Finding(NamedTuple):
    """One fault, in one pose or on the way from it to the next.

    Attributes:
        kind: "position_limit", "velocity_limit", "collision", "balance" or "foot_slip".
        frame: The pose's index. Between two poses, it is the earlier.
        names: The joint, the two links that touch, the feet that support the body, or the foot that slips.
        amount: By how much the joint is past its limit, in radians or metres, or in those per second. For
            balance it is the metres by which the margin is missed, which is infinite if no sole faces down.
            For a foot it is the metres from where it stood. For a collision it is 0.
        fraction: How far towards the next pose two links first touch, from 0 to 1. It is 0 for other kinds.
    """

    kind: Kind
    frame: int
    names: tuple[str, ...]
    amount: float = 0.0
    fraction: float = 0.0

    def __str__(self) -> str:
        return f"frame {self.frame}: {describe(self.kind, self.names, self.amount)}"


class Stretch(NamedTuple):
    """The findings of one kind, with the same names, in frames that follow one another.

    Attributes:
        kind: Their kind.
        first: The first of their frames.
        last: The last of their frames.
        names: Their names.
        amount: The largest of their amounts.
    """

    kind: Kind
    first: int
    last: int
    names: tuple[str, ...]
    amount: float

    def __str__(self) -> str:
        frames = f"frame {self.first}" if self.first == self.last else f"frames {self.first} to {self.last}"
        return f"{frames}: {describe(self.kind, self.names, self.amount)}"


@dataclass(frozen=True, eq=False, repr=False)
class TrajectoryReport:
    """The result of `check_trajectory`. It is true if `ok` is.

    Attributes:
        findings: Every fault in every frame, in the order of the frames.
        times: Each pose's time in seconds, of shape (N,).
        margins: For each kind that was measured, the room that is left in each frame, of shape (N,). It is
            the least distance of a joint from its limits, the least share of a velocity limit that is unused,
            or metres for the other kinds. It is negative at a fault, and infinite where nothing sets a limit.
        warnings: What could not be checked, such as the balance of a model with no feet.
    """

    findings: list[Finding]
    times: Array
    margins: Mapping[Kind, Array]
    warnings: tuple[str, ...]

    @property
    def ok(self) -> bool:
        """Whether nothing was found."""
        return not self.findings

    @cached_property
    def stretches(self) -> list[Stretch]:
        """The findings, with those in consecutive frames joined, in the order in which they begin."""
        return join_findings(self.findings)

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        return f"<TrajectoryReport: {len(self.times)} poses, {len(self.findings)} findings>"


def describe(kind: Kind, names: tuple[str, ...], amount: float) -> str:
    """Word a fault."""
    if kind == "balance" and math.isinf(amount):
        return "balance: the soles do not face down"
    return f"{kind}: {_WORDS[kind].format(' and '.join(names), amount)}"


def join_findings(findings: Iterable[Finding]) -> list[Stretch]:
    """Join findings that are in the order of their frames."""
    stretches: list[Stretch] = []
    latest: dict[tuple[Kind, tuple[str, ...]], int] = {}
    for kind, frame, names, amount, _ in findings:
        index = latest.get((kind, names))
        if index is not None and (open_one := stretches[index]).last == frame - 1:
            stretches[index] = Stretch(kind, open_one.first, frame, names, max(amount, open_one.amount))
        else:
            latest[kind, names] = len(stretches)
            stretches.append(Stretch(kind, frame, frame, names, amount))
    return stretches
