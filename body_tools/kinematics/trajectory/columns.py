"""What the names in the header of a trajectory's CSV file mean."""

from __future__ import annotations

import math
import re
from typing import NamedTuple

from body_tools.errors import InputError
from body_tools.model.body import Body

TIME = "time"
ROOT_POSITION = ("root_x", "root_y", "root_z")
ROOT_QUATERNION = ("root_qx", "root_qy", "root_qz", "root_qw")
ROOT_ANGLES = ("root_roll", "root_pitch", "root_yaw")

_SECONDS = {"s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001}
_RADIANS = {"rad": 1.0, "radians": 1.0} | dict.fromkeys(("deg", "degrees", "°"), math.pi / 180)
_UNITS = {TIME: _SECONDS} | dict.fromkeys(ROOT_POSITION, _METRES) | dict.fromkeys(ROOT_ANGLES, _RADIANS)
_WITH_UNIT = re.compile(r"(.*?)\s*[(\[]\s*(.*?)\s*[)\]]|(.*)[_ ](s|sec|ms|ns|m|mm|rad|deg)", re.IGNORECASE)
_ROOT = re.compile(r"(?:(?:root|base)_?)?(?:pos_?|position_)?(q?[xyz]|qw|roll|pitch|yaw)")
_ROOT_ROTATION = re.compile(r"(?:root|base)_(?:quat|rot|orientation)_?([xyzw])")


class Column(NamedTuple):
    """A column's `meaning`, which is a joint's slot or one of the names above, and its unit in SI units."""

    meaning: int | str
    scale: float = 1.0


class Vocabulary:
    """Reads header cells for one body. Angles with no unit are in degrees if `degrees`, else in radians."""

    def __init__(self, body: Body, degrees: bool) -> None:
        self._body, self._angle_unit = body, "deg" if degrees else "rad"
        self._exact = {name: slot for slot, name in enumerate(body.joint_names)}
        folded = [_fold(name) for name in body.joint_names]
        self._folded = {name: slot for slot, name in enumerate(folded) if folded.count(name) == 1}

    def column(self, cell: str) -> Column | None:
        """Return what the cell names, or None. Raises InputError for a known name with an unsuitable unit."""
        name, unit = cell.strip(), ""
        meaning = self._meaning(name)
        if meaning is None and (match := _WITH_UNIT.fullmatch(name)):
            name, unit = (part for part in match.groups() if part is not None)
            meaning = self._meaning(name)
        if meaning is None:
            return None
        if isinstance(meaning, int):
            units = _METRES if self._body.joints[meaning].joint_type == "prismatic" else _RADIANS
        else:
            units = _UNITS.get(meaning, {"-": 1.0})
        if unit and unit.lower() not in units:
            raise InputError(f"the unit of '{name}' must be one of {', '.join(units)}, not '{unit}'")
        return Column(meaning, units.get(unit.lower() or self._angle_unit, 1.0))

    def _meaning(self, name: str) -> int | str | None:
        folded = _fold(name)
        if (slot := self._exact.get(name, self._folded.get(folded))) is not None:
            return slot
        if match := _ROOT.fullmatch(folded):
            return f"root_{match[1]}"
        if match := _ROOT_ROTATION.fullmatch(folded):
            return f"root_q{match[1]}"
        return TIME if folded in (TIME, "t", "timestamp", "time_from_start") else None


def _fold(name: str) -> str:
    """Drop what people and programs vary: case, separators, a comment's mark and a spreadsheet's quote."""
    return re.sub(r"[\s._-]+", "_", name.lstrip("#%' ").casefold())
