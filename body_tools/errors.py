"""The errors that body_tools raises on purpose."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from body_tools.diagnostics import Diagnostic, Location, describe_choices


class BodyToolsError(Exception):
    """The base class of every error that body_tools raises on purpose. Its message is meant for the user."""


class ModelError(BodyToolsError):
    """A model, mesh, texture or scene file cannot be used. The message names the file, line and cause.

    Args:
        location: Where the fault is, or None if it is in no file.
        cause: What is wrong.
        fix: What to do about it, or empty text.

    Attributes:
        file: The file's path as text, or None.
        line: The line, counted from 1, or None if it is not known.
        cause: What is wrong, without the place and the advice.
        diagnostic: The same facts as a `Diagnostic` whose severity is "error".
    """

    def __init__(self, location: Location | None, cause: str, fix: str = "") -> None:
        self.diagnostic = Diagnostic(location, cause, fix, "error")
        self.file = location.file if location else None
        self.line = location.line if location else None
        self.cause = cause
        super().__init__(str(self.diagnostic))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.diagnostic.location, self.cause, self.diagnostic.fix)


class TimeLimitError(BodyToolsError, TimeoutError):
    """A query ran out of the time that it was given, so it has no answer."""


class InputError(BodyToolsError, ValueError):
    """An argument is invalid: it has the wrong shape, for example, or holds a NaN or a zero quaternion."""


class NonFiniteError(InputError):
    """An argument holds a NaN or an infinity."""


class ZeroQuaternionError(InputError):
    """A quaternion is zero, so it stands for no rotation at all."""


class UnknownNameError(InputError, LookupError):
    """No link, joint, frame or other item has the given name. The message suggests the nearest valid name.

    Attributes:
        kind: What was looked for, such as "link".
        name: The name that was not found.
        valid: The names that exist. They are given as any iterable, and kept as a tuple.
        advice: What the message adds about how to get such an item. It may be empty.
    """

    def __init__(self, kind: str, name: str, valid: Iterable[str], advice: str = "") -> None:
        self.kind, self.name, self.valid, self.advice = kind, name, tuple(valid), advice
        cause = f"unknown {kind} '{name}' ({describe_choices(str(name), self.valid)})"
        super().__init__(f"{cause}; {advice}" if advice else cause)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.kind, self.name, self.valid, self.advice)
