"""The errors that body_tools raises on purpose."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from body_tools.diagnostics import Diagnostic, Location, describe_choices


class BodyToolsError(Exception):
    """Base of every error whose message is meant for the user."""


class ModelError(BodyToolsError):
    """A model, mesh or scene file that cannot be used. The message names file, line and cause."""

    def __init__(self, location: Location | None, cause: str, fix: str = "") -> None:
        self.diagnostic = Diagnostic(location, cause, fix, "error")
        self.file = location.file if location else None
        self.line = location.line if location else None
        self.cause = cause
        super().__init__(str(self.diagnostic))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.diagnostic.location, self.cause, self.diagnostic.fix)


class InputError(BodyToolsError, ValueError):
    """An argument or request that makes no sense: a wrong shape, a NaN, a zero quaternion."""


class UnknownNameError(InputError, LookupError):
    """A link, joint, frame or other name that does not exist."""

    def __init__(self, kind: str, name: str, valid: Iterable[str]) -> None:
        self.kind, self.name, self.valid = kind, name, tuple(valid)
        super().__init__(f"unknown {kind} '{name}' ({describe_choices(str(name), self.valid)})")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.kind, self.name, self.valid)
