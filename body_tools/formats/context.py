"""What the readers of one model share: diagnostics, the include stack, budgets, and each other."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Literal

from body_tools.diagnostics import Diagnostic, Location, nearest_name
from body_tools.errors import ModelError
from body_tools.formats.limits import MAX_INCLUDE_DEPTH, MAX_NESTING, LimitError, enforce
from body_tools.geometry.primitives import DEFAULT_DIVISIONS
from body_tools.geometry.shapes import MeshFile, Shape
from body_tools.model.parts import Link

if TYPE_CHECKING:
    from body_tools.formats.draft import Draft

ModelReader = Callable[[Path, "Context"], "Draft"]
MeshReader = Callable[[MeshFile], tuple[Shape, ...]]
LinkKey = Literal["parent", "axis", "id", "range", "initial", "velocity", "mass", "inertia"]

# Looking for the nearest name is slow, so a file with thousands of wrong names gets advice on the first.
_MOST_NAME_COMPARISONS = 25_000
_LONGEST_COMPARED_NAME = 80


class Report:
    """Collects warnings. As a context manager it also collects a ModelError, if `keeps_going`."""

    def __init__(self, keeps_going: bool = False) -> None:
        self.keeps_going = keeps_going
        self.diagnostics: dict[Diagnostic, None] = {}
        # For the link at a location, a function that finds where its file gives each of its values.
        self.key_finders: dict[Location | None, Callable[[LinkKey], Location | None]] = {}
        # What each search for a ROS package found, from each folder.
        self.packages: dict[tuple[str, Path], list[Path]] = {}
        self._comparisons = 0

    def place_of(self, link: Link, key: LinkKey) -> Location | None:
        finder = self.key_finders.get(link.location)
        return (finder and finder(key)) or link.location

    def warn(self, location: Location | None, cause: str, fix: str = "") -> None:
        self.diagnostics[Diagnostic(location, cause, fix)] = None

    def has_errors(self) -> bool:
        return any(diagnostic.severity == "error" for diagnostic in self.diagnostics)

    def suggest(self, name: str, valid: Collection[str], otherwise: str = "", cutoff: float = 0.6) -> str:
        """Advice that gives the valid name nearest to `name`."""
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


class Context:
    """The state of one load. `mesh_reader` gives the reader for MeshFiles with that many divisions."""

    def __init__(
        self, report: Report, model_reader: ModelReader, mesh_reader: Callable[[int], MeshReader]
    ) -> None:
        self.report = report
        self.divisions = DEFAULT_DIVISIONS
        self._model_reader = model_reader
        self._mesh_reader = mesh_reader
        self._models: dict[tuple[Path, int], Draft] = {}
        self._open_files: list[str] = []
        self._spent: Counter[str] = Counter()
        self._depth = 0

    def read_model(self, path: Path, location: Location | None = None) -> Draft:
        """The model in any format at `path`, which `location` refers to. Each file is read once."""
        key = path, self.divisions
        if key not in self._models:
            with self.including(path, location):
                self._models[key] = self._model_reader(path, self)
        return self._models[key]

    def mesh_file(self, path: Path, location: Location, fragment: str | None = None) -> MeshFile:
        return MeshFile(path, self._mesh_reader(self.divisions), fragment, location=location)

    @contextmanager
    def including(self, path: Path, location: Location | None) -> Iterator[None]:
        """Marks a file as being read, so that a cycle of includes is an error."""
        real = os.path.realpath(path)
        if real in self._open_files:
            cycle = [*self._open_files[self._open_files.index(real) :], real]
            names = " -> ".join(os.path.basename(name) for name in cycle)
            raise ModelError(location, f"include cycle: {names}", "remove one of these references")
        enforce(len(self._open_files), MAX_INCLUDE_DEPTH, "nested includes", location)
        self._open_files.append(real)
        try:
            yield
        finally:
            self._open_files.pop()

    @contextmanager
    def nested(self, location: Location) -> Iterator[None]:
        """One level further down in a tree of shapes, counted across included files."""
        enforce(self._depth, MAX_NESTING, "levels of nesting", location)
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1

    def spend(self, amount: int, limit: int, what: str, location: Location | None) -> None:
        """Adds to the model's running total of `what`."""
        self._spent[what] += amount
        enforce(self._spent[what], limit, what, location)
