"""Places in a model file, and remarks about them."""

from __future__ import annotations

import difflib
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

Severity = Literal["warning", "error"]

_MOST_NAMES_LISTED = 60


class Location(NamedTuple):
    """A file and, where known, a line in it, counted from 1."""

    file: str
    line: int | None = None

    def __str__(self) -> str:
        return self.file if self.line is None else f"{self.file}:{self.line}"


class Diagnostic(str):
    """One remark as the text `file:line: cause (fix)`, with its parts as attributes."""

    location: Location | None
    cause: str
    fix: str
    severity: Severity

    def __new__(
        cls, location: Location | None, cause: str, fix: str = "", severity: Severity = "warning"
    ) -> Diagnostic:
        place = f"{location}: " if location else ""
        self = super().__new__(cls, f"{place}{cause} ({fix})" if fix else f"{place}{cause}")
        self.location, self.cause, self.fix, self.severity = location, cause, fix, severity
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Diagnostic, (self.location, self.cause, self.fix, self.severity)


def nearest_name(name: str, valid: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The valid name that `name` most resembles, letter case aside, or None if none is close."""
    by_folded = {candidate.casefold(): candidate for candidate in valid}
    matches = difflib.get_close_matches(name.casefold(), by_folded, n=1, cutoff=cutoff)
    return by_folded[matches[0]] if matches else None


def describe_choices(name: str, valid: Iterable[str]) -> str:
    """Words for an error about the unknown `name`: the nearest valid name, then the valid ones."""
    names = list(valid)
    if not names:
        return "there are none"
    listed = ", ".join(names[:_MOST_NAMES_LISTED])
    if len(names) > _MOST_NAMES_LISTED:
        listed += f" and {len(names) - _MOST_NAMES_LISTED} more"
    nearest = nearest_name(name, names)
    return (f"did you mean '{nearest}'? " if nearest else "") + f"valid: {listed}"
