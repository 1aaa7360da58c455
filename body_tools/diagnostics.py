"""Warnings and errors about a model file, and the places in the file that they refer to."""

from __future__ import annotations

import difflib
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

Severity = Literal["warning", "error"]

_MOST_NAMES_LISTED = 60


class Location(NamedTuple):
    """A place in a file. As text it reads `file:line`.

    Attributes:
        file: The file's path.
        line: The line, counted from 1, or None if it is not known.
    """

    file: str
    line: int | None = None

    def __str__(self) -> str:
        return self.file if self.line is None else f"{self.file}:{self.line}"


class Diagnostic(str):
    """A warning or an error. It is the string `file:line: cause (fix)`, with its parts as attributes.

    Attributes:
        location: The place that it refers to, or None.
        cause: What is wrong.
        fix: What to do about it, or what was done instead. It may be empty.
        severity: "warning" or "error".
    """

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
    """Find the valid name that is most like a misspelt one, ignoring letter case.

    Args:
        name: The name as it was written.
        valid: The names to choose from.
        cutoff: The least similarity that counts, from 0 (anything) to 1 (the same), as in `difflib`.

    Returns:
        The nearest name, or None if none is similar enough.
    """
    by_folded = {candidate.casefold(): candidate for candidate in valid}
    matches = difflib.get_close_matches(name.casefold(), by_folded, n=1, cutoff=cutoff)
    return by_folded[matches[0]] if matches else None


def describe_choices(name: str, valid: Iterable[str]) -> str:
    """Word the part of an error message that says which names would have been valid.

    Args:
        name: The unknown name.
        valid: The names that exist. The first 60 are listed, and the rest are counted.

    Returns:
        Text such as "did you mean 'HEAD'? valid: HEAD, CHEST".
    """
    names = list(valid)
    if not names:
        return "there are none"
    listed = ", ".join(names[:_MOST_NAMES_LISTED])
    if len(names) > _MOST_NAMES_LISTED:
        listed += f" and {len(names) - _MOST_NAMES_LISTED} more"
    nearest = nearest_name(name, names)
    return (f"did you mean '{nearest}'? " if nearest else "") + f"valid: {listed}"
