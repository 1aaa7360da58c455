"""The warnings and errors that one load collects."""

from __future__ import annotations

from collections.abc import Callable, Collection
from pathlib import Path
from types import TracebackType
from typing import Literal

from body_tools.diagnostics import Diagnostic, Location, nearest_name
from body_tools.errors import ModelError
from body_tools.formats.reading.limits import LimitError
from body_tools.model.parts import Link

LinkKey = Literal["parent", "axis", "id", "range", "initial", "velocity", "mass", "inertia"]

# Looking for the nearest name is slow, so a file with thousands of wrong names gets advice on the first.
_MOST_NAME_COMPARISONS = 25_000
_LONGEST_COMPARED_NAME = 80


class Report:
    """The diagnostics of one load, in order and without repeats.

    `with report:` marks a step that can fail alone. If `keeps_going` is set, as it is for `check`, a
    ModelError in that step is recorded and reading continues after it.
    """

    def __init__(self, keeps_going: bool = False, logs_losses: bool = False) -> None:
        self.keeps_going, self._logs_losses = keeps_going, logs_losses
        self.diagnostics: dict[Diagnostic, None] = {}
        # For the link at a location, a function that finds where its file gives each of its values.
        self.key_finders: dict[Location | None, Callable[[LinkKey], Location | None]] = {}
        # What each search for a ROS package found, from each folder.
        self.packages: dict[tuple[str, Path], list[Path]] = {}
        self._comparisons = 0

    def place_of(self, link: Link, key: LinkKey) -> Location | None:
        """Return where the file gives this value of the link, or else where it gives the link."""
        finder = self.key_finders.get(link.location)
        return (finder and finder(key)) or link.location

    def warn(self, location: Location | None, cause: str, fix: str = "") -> None:
        self.diagnostics[Diagnostic(location, cause, fix)] = None

    def warn_of_loss(self, location: Location, cause: str, fix: str = "") -> None:
        """Warn that a mesh may be incomplete. Meshes are read after the load, so this is logged too."""
        diagnostic = Diagnostic(location, cause, fix)
        if self._logs_losses and diagnostic not in self.diagnostics:
            import logging

            logging.getLogger("body_tools").warning("warning: %s", diagnostic)
        self.diagnostics[diagnostic] = None

    def has_errors(self) -> bool:
        return any(diagnostic.severity == "error" for diagnostic in self.diagnostics)

    def suggest(self, name: str, valid: Collection[str], otherwise: str = "", cutoff: float = 0.6) -> str:
        """Return advice that names the valid name nearest to `name`, or `otherwise` if none is near."""
        self._comparisons += len(valid)
        if self._comparisons > _MOST_NAME_COMPARISONS or len(name) > _LONGEST_COMPARED_NAME:
            return otherwise
        nearest = nearest_name(name, valid, cutoff)
        if nearest is None and not otherwise and 0 < len(valid) <= 12:
            return f"valid: {', '.join(valid)}"
        return f"did you mean '{nearest}'?" if nearest else otherwise

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> bool:
        if self.keeps_going and isinstance(error, ModelError) and not isinstance(error, LimitError):
            self.diagnostics[error.diagnostic] = None
            return True
        return False
