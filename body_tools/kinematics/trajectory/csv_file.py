"""Trajectories in CSV files, as programs and spreadsheets save them."""

from __future__ import annotations

import csv
import io
import math
import os
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike

from body_tools._native.arguments import pose_matrices
from body_tools.diagnostics import describe_choices
from body_tools.errors import InputError
from body_tools.files import read_text, write_atomically
from body_tools.geometry.transforms import (
    Array,
    quaternion_from_rotation,
    rotation_from_rpy,
    rpy_from_rotation,
)
from body_tools.kinematics.trajectory.columns import (
    ROOT_ANGLES,
    ROOT_POSITION,
    ROOT_QUATERNION,
    TIME,
    Column,
    Vocabulary,
)
from body_tools.kinematics.trajectory.motion import checked_motion
from body_tools.model.body import Body

_MOST_LINES_ABOVE_HEADER = 100
# A quaternion whose length is farther than this from 1 is not rounded, but is something else.
_QUATERNION_SLACK = 0.05


class NoHeaderError(InputError):
    """No line at the top of the file names a joint."""


def read_trajectory(
    path: str | os.PathLike[str], body: Body, *, degrees: bool = False, base: ArrayLike | None = None
) -> TrajectoryFile:
    """Read a CSV file that has joint names in its header, and optional time and root columns.

    Args:
        path: The file, in UTF-8, with commas, semicolons, tabs or spaces between its cells.
        body: The robot.
        degrees: Whether angles are in degrees, where the header gives no unit such as `knee (deg)`.
        base: The pose that gives the joints which have no column. By default it is the standard pose.

    Returns:
        The poses, the times and the root poses.

    Raises:
        InputError: The file cannot be read or understood. The message names the line and the cause.
    """
    return TrajectoryFile(os.fspath(path), read_text(path), body, degrees, base)


def write_trajectory(
    path: str | os.PathLike[str],
    body: Body,
    poses: ArrayLike,
    dt: ArrayLike,
    T_world_root: ArrayLike | None = None,
) -> None:
    """Write a CSV file that `read_trajectory` reads: the time, the root and every joint, in SI units.

    If that fails, an earlier file is left as it was.

    Args:
        path: The file to write.
        body: The robot.
        poses: N poses, of shape (N, joints).
        dt: The seconds from pose to pose, or the N times.
        T_world_root: One root pose or N. By default the root is where the model puts it.

    Raises:
        InputError: An argument is invalid, or a joint has the name of the time's or the root's column.
        BodyToolsError: The file cannot be written.
    """
    motion = checked_motion(body, poses, dt, T_world_root)
    leading = (TIME, *ROOT_POSITION, *ROOT_QUATERNION)
    if taken := [name for name in leading if name in body.joint_names]:
        raise InputError(f"joint '{taken[0]}' has the name of another column of a trajectory's file")
    values = np.column_stack([motion.times, *_by_meaning(motion.poses, motion.roots, False).values()])
    _write_rows(path, [[*leading, *map(_as_text, body.joint_names)], *values.tolist()], ",")


class TrajectoryFile:
    """The content of a CSV file. `read_trajectory` makes one.

    Args:
        name: The file's name, for messages.
        text: Its content.
        body: The robot.
        degrees: Whether an angle without a unit is in degrees.
        base: The pose that gives the joints without a column, or None for the standard pose.

    Attributes:
        poses: N poses, of shape (N, joints), in radians and metres.
        times: The N times in seconds, or None if the file has no time column.
        T_world_root: The N root poses, of shape (N, 4, 4), or None if the file has no root columns.
        lines: The line of the file that each pose is on, counted from 1.
        warnings: The columns that were ignored, and the joints that have none.
    """

    def __init__(self, name: str, text: str, body: Body, degrees: bool, base: ArrayLike | None) -> None:
        self._name, self._text, self._body = name, text, body
        self._vocabulary = Vocabulary(body, degrees)
        self._find_header()
        self._take_row_of_units()
        self.warnings = self._judge_header()
        self._decimal_lines: dict[str, int] = {}
        self.lines: list[int] = []
        rows = []
        for line, cells in self._pose_rows():
            self.lines.append(line)
            rows.append(self._numbers(line, cells))
        if not rows:
            raise InputError(f"'{name}' holds no pose below its header")
        values = {
            column.meaning: numbers * column.scale
            for column, numbers in zip(self._columns.values(), np.array(rows).T, strict=True)
        }
        poses = np.tile(body.standard_pose if base is None else body.check_pose(base), (len(rows), 1))
        for meaning, numbers in values.items():
            if isinstance(meaning, int):
                poses[:, meaning] = numbers
        self.poses: Array = body.with_mimics(poses)
        self.times: Array | None = values.get(TIME)
        self.T_world_root: Array | None = self._roots(values)

    def __repr__(self) -> str:
        return f"<TrajectoryFile {self._name!r}: {len(self.poses)} poses>"

    def check_times(self) -> None:
        """Raise an InputError that names the line, if the file has times and they do not increase."""
        if self.times is not None and len(early := np.flatnonzero(np.diff(self.times) <= 0)):
            before, late = self.times[early[0] : early[0] + 2]
            cause = f"the times must increase, but {late:.12g} s follows {before:.12g} s"
            raise self._error(self.lines[early[0] + 1], cause)

    def save_as(
        self, path: str | os.PathLike[str], poses: ArrayLike, T_world_root: ArrayLike | None = None
    ) -> None:
        """Write the file's table again with other poses. If that fails, an earlier file is left as it was.

        The columns, their units, and the text of each cell whose value is the same all stay. Columns are
        added for a joint, or for the root, that changes and has none. Titles and comments are left out.

        Args:
            path: The file to write.
            poses: As many poses as the file has, of shape (N, joints).
            T_world_root: One root pose or N. By default they are the file's.

        Raises:
            InputError: An argument is invalid.
            BodyToolsError: The file cannot be written.
        """
        old = checked_motion(self._body, self.poses, 1, self.T_world_root)
        new = checked_motion(self._body, poses, 1, old.roots if T_world_root is None else T_world_root)
        if len(new.poses) != len(old.poses):
            raise InputError(f"poses must be {len(old.poses)}, as in '{self._name}', not {len(new.poses)}")
        uses_angles = self._has(ROOT_ANGLES[0])
        before, after = (_by_meaning(each.poses, each.roots, uses_angles) for each in (old, new))
        changed = {meaning: values != before[meaning] for meaning, values in after.items()}
        if not uses_angles:
            # The file's quaternion may have either sign and any rounding, so it is replaced whole.
            changed |= dict.fromkeys(ROOT_QUATERNION, np.any([changed[q] for q in ROOT_QUATERNION], axis=0))
        header, columns = list(self._header), dict(self._columns)
        root_moves = not np.array_equal(old.roots, new.roots)
        for meaning in after:
            if not self._has(meaning) and (
                root_moves if isinstance(meaning, str) else changed[meaning].any()
            ):
                name = meaning if isinstance(meaning, str) else self._body.joint_names[meaning]
                columns[len(header)] = self._vocabulary.column(name) or Column(meaning)
                header.append(_as_text(name))
                changed[meaning] = np.ones(len(new.poses), dtype=np.bool_)
        rows = [(cells + [""] * len(header))[: len(header)] for _, cells in self._pose_rows()]
        mark = "," if "," in self._decimal_lines else "."
        for place, (meaning, scale) in columns.items():
            for frame in np.flatnonzero(changed.get(meaning, ())).tolist():
                rows[frame][place] = repr(float(after[meaning][frame] / scale)).replace(".", mark)
        _write_rows(path, [header, *rows], self._delimiter)

    def _error(self, line: int, cause: str) -> InputError:
        return InputError(f"{self._name}:{line}: {cause}")

    def _has(self, meaning: int | str) -> bool:
        return any(column.meaning == meaning for column in self._columns.values())

    def _rows(self, delimiter: str) -> Iterator[tuple[int, list[str]]]:
        """Yield the line and the cells of each row that is not empty."""
        if "\0" in self._text:
            raise InputError(f"'{self._name}' is not UTF-8 text: in a spreadsheet, save it as CSV UTF-8")
        lines: Iterator[str] = io.StringIO(self._text, newline=None)
        if delimiter == " ":
            lines = (line.strip().removeprefix("# ") for line in lines)
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        try:
            yield from ((reader.line_num, cells) for cells in reader if "".join(cells).strip())
        except csv.Error as error:
            raise self._error(reader.line_num, str(error)) from None

    def _find_header(self) -> None:
        """Take the row and the delimiter that give the most known columns, since a title may name a joint."""
        self._columns: dict[int, Column] = {}
        for delimiter in ",;\t| ":
            if delimiter == " " and self._columns:
                break
            for line, cells in islice(self._rows(delimiter), _MOST_LINES_ABOVE_HEADER):
                known = self._known_columns(line, cells)
                if len(known) > len(self._columns):
                    self._delimiter, self._line, self._header, self._columns = delimiter, line, cells, known
        if not self._columns:
            names = ", ".join(self._body.joint_names)
            raise NoHeaderError(f"'{self._name}' has no header with names of joints (valid: {names})")

    def _known_columns(self, line: int, cells: list[str]) -> dict[int, Column]:
        try:
            return {at: column for at, cell in enumerate(cells) if (column := self._vocabulary.column(cell))}
        except InputError as error:
            raise self._error(line, str(error)) from None

    def _take_row_of_units(self) -> None:
        """If the row below the header has no digit, join its units to the names above them."""
        line, cells = next(self._pose_rows(), (0, []))
        units = {at: cells[at].strip("()[] -") for at in self._columns if at < len(cells)}
        if units and not any(map(str.isdigit, "".join(units.values()))):
            self._header = [
                f"{name} ({units[at]})" if units.get(at) else name for at, name in enumerate(self._header)
            ]
            self._line, self._columns = line, self._known_columns(line, self._header)

    def _judge_header(self) -> list[str]:
        """Refuse a header that could be misread, and return the warnings about one that cannot."""
        meanings = [column.meaning for column in self._columns.values()]
        for place, column in self._columns.items():
            if meanings.count(column.meaning) > 1:
                raise self._error(self._line, f"'{self._header[place].strip()}' has more than one column")
        for group in (ROOT_POSITION, ROOT_QUATERNION, ROOT_ANGLES):
            if 0 < len(lacking := [name for name in group if name not in meanings]) < len(group):
                raise self._error(self._line, f"the root's columns lack {', '.join(lacking)}")
        if ROOT_QUATERNION[0] in meanings and ROOT_ANGLES[0] in meanings:
            raise self._error(self._line, "the root has both a quaternion and angles: remove one of them")
        given = {*meanings, *self._body.mimic_slots}
        missing = [name for slot, name in enumerate(self._body.joint_names) if slot not in given]
        first_row = next(self._pose_rows(), (0, []))[1]
        unknown = {at: cell.strip() for at, cell in enumerate(self._header) if at not in self._columns}
        for place, name in unknown.items():
            holds_number = place < len(first_row) and math.isfinite(_number(first_row[place]))
            if missing and holds_number and name.lower() not in ("", "#", "frame", "index", "step"):
                # It may be a joint's name with a slip, and that joint's motion would go unchecked.
                raise self._error(self._line, f"unknown column '{name}' ({describe_choices(name, missing)})")
        if not any(isinstance(meaning, int) for meaning in meanings):
            raise self._error(self._line, f"the header names no joint ({describe_choices('', missing)})")
        lists = {
            "columns are ignored": list(filter(None, unknown.values())),
            "joints have no column": missing,
        }
        return [f"{self._name}: these {what}: {', '.join(names)}" for what, names in lists.items() if names]

    def _pose_rows(self) -> Iterator[tuple[int, list[str]]]:
        for line, cells in self._rows(self._delimiter):
            # The space keeps a spreadsheet's #N/A from hiding its pose.
            if line > self._line and cells != self._header and not cells[0].startswith("# "):
                yield line, cells

    def _numbers(self, line: int, cells: list[str]) -> list[float]:
        width = len(self._header)
        if len(cells) <= max(self._columns) or "".join(cells[width:]).strip():
            raise self._error(line, f"the row has {len(cells)} cells, but the header has {width}")
        words = [cells[place] for place in self._columns]
        joined = "".join(words)
        self._decimal_lines |= {mark: line for mark in ".," if mark in joined}
        if len(self._decimal_lines) == 2:
            point, comma = (self._decimal_lines[mark] for mark in ".,")
            cause = f"line {point} has a point in a number, and line {comma} a comma"
            raise self._error(line, f"{cause}: use one decimal mark, and no thousands separator")
        numbers = list(map(_number, words))
        if not all(map(math.isfinite, numbers)):
            place = next(
                at for at, number in zip(self._columns, numbers, strict=True) if not math.isfinite(number)
            )
            raise self._error(line, f"'{self._header[place].strip()}' needs a number, not '{cells[place]}'")
        return numbers

    def _roots(self, values: dict[int | str, Array]) -> Array | None:
        position, quaternion, angles = (
            np.transpose([values[name] for name in group]) if group[0] in values else None
            for group in (ROOT_POSITION, ROOT_QUATERNION, ROOT_ANGLES)
        )
        if position is None and quaternion is None and angles is None:
            return None
        roots = np.tile(self._body.T_world_root, (len(self.lines), 1, 1))
        if quaternion is not None:
            lengths = np.linalg.norm(quaternion, axis=1)
            if len(odd := np.flatnonzero(np.abs(lengths - 1) > _QUATERNION_SLACK)):
                cause = f"the root's quaternion has length {lengths[odd[0]]:.3g}, not 1"
                raise self._error(self.lines[odd[0]], cause)
            roots[:] = pose_matrices(np.hstack([roots[:, :3, 3], quaternion]), "the root", len(roots))
        if angles is not None:
            roots[:, :3, :3] = [rotation_from_rpy(*each) for each in angles.tolist()]
        if position is not None:
            roots[:, :3, 3] = position
        return roots


def _write_rows(path: str | os.PathLike[str], rows: Iterable[Iterable[str | float]], delimiter: str) -> None:
    output = io.StringIO()
    csv.writer(output, delimiter=delimiter, lineterminator="\n").writerows(rows)
    write_atomically(path, output.getvalue())


def _as_text(name: str) -> str:
    """Return the name with a quote before it, if a spreadsheet would run it as a formula."""
    return f"'{name}" if name.startswith(("=", "+", "-", "@")) else name


def _number(cell: str) -> float:
    """Return a cell's value, or NaN if it is no number."""
    try:
        return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return math.nan


def _by_meaning(poses: Array, roots: Array, uses_angles: bool) -> dict[int | str, Array]:
    """Return the values of every column but the time, in SI units."""
    convert = rpy_from_rotation if uses_angles else quaternion_from_rotation
    rotations = np.array([convert(root[:3, :3]) for root in roots])
    meanings = (*ROOT_POSITION, *(ROOT_ANGLES if uses_angles else ROOT_QUATERNION), *range(poses.shape[1]))
    return dict(zip(meanings, np.hstack([roots[:, :3, 3], rotations, poses]).T, strict=True))
