"""The state that the readers of one model share: the report, the include stack and the running totals."""

from __future__ import annotations

import functools
import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

from body_tools.diagnostics import Location
from body_tools.errors import ModelError
from body_tools.formats.reading.draft import Draft
from body_tools.formats.reading.limits import MAX_INCLUDE_DEPTH, MAX_NESTING, enforce
from body_tools.formats.reading.report import Report
from body_tools.geometry.primitives import DEFAULT_DIVISIONS
from body_tools.geometry.shapes import MeshFile, Shape

ModelReader = Callable[[Path, "Context"], Draft]
MeshReader = Callable[[MeshFile], tuple[Shape, ...]]

LOST_MESH_NAME = "<lost shape>"


class Context:
    """The state of one load, through which a reader reaches included models and mesh files.

    The loader passes in `model_reader`, which reads a model in any format, and `mesh_reader`, which returns
    the reader for MeshFiles whose curved primitives have the given number of divisions.
    """

    def __init__(
        self, report: Report, model_reader: ModelReader, mesh_reader: Callable[[int], MeshReader]
    ) -> None:
        self.report = report
        self.divisions = DEFAULT_DIVISIONS
        self.xacro_args: dict[str, str] = {}
        # The arguments that the xacro files read so far declare or use.
        self.known_xacro_args: set[str] = set()
        self._model_reader = model_reader
        self._mesh_reader = mesh_reader
        self._models: dict[tuple[object, ...], Draft] = {}
        self._open_files: list[str] = []
        self._spent: Counter[str] = Counter()
        self._depth = 0

    def read_model(self, path: Path, location: Location | None = None) -> Draft:
        """Return the model at `path`, in any format, reading it only once. `location` is the reference."""
        key = path, self.divisions, *self.xacro_args.items()
        if key not in self._models:
            with self.including(path, location):
                self._models[key] = self._model_reader(path, self)
        return self._models[key]

    def mesh_file(self, path: Path, location: Location, fragment: str | None = None) -> MeshFile:
        return MeshFile(path, self._mesh_reader(self.divisions), fragment, location=location)

    def lost_mesh(self, location: Location, cause: str, fix: str = "") -> MeshFile:
        """Warn of a collision shape that cannot be read, and return a stand-in that makes queries fail."""
        self.report.warn(location, f"{cause}; collision queries that need this shape fail", fix)
        reader = functools.partial(_refuse_mesh, cause, fix)
        return MeshFile(Path(LOST_MESH_NAME), reader, location=location)

    @contextmanager
    def with_xacro_args(self, values: Mapping[str, str], locate: Callable[[str], Location]) -> Iterator[None]:
        """Give xacro files these arguments, unless they are set already. Warn of each that none takes."""
        outer = self.xacro_args
        self.xacro_args = {**values, **outer}
        try:
            yield
        finally:
            self.xacro_args = outer
        for name in values:
            if name not in self.known_xacro_args:
                fix = self.report.suggest(name, sorted(self.known_xacro_args)) or "remove it"
                self.report.warn(locate(name), f"the model has no xacro argument '{name}'", fix)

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
        """Count one more level of nesting in a tree of shapes, across included files too."""
        enforce(self._depth, MAX_NESTING, "levels of nesting", location)
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1

    def spend(self, amount: int, limit: int, what: str, location: Location | None) -> None:
        """Add `amount` to the model's running total of `what`, and raise LimitError past `limit`."""
        self._spent[what] += amount
        enforce(self._spent[what], limit, what, location)


def _refuse_mesh(cause: str, fix: str, mesh_file: MeshFile) -> NoReturn:
    raise ModelError(mesh_file.location, cause, fix)
