"""The marks that explain a pose: balance, the nearest pair, pins and a missed target."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
import viser

from body_tools.geometry.transforms import Array
from body_tools.kinematics import Support
from body_tools.viewer.body_nodes import Switches
from body_tools.viewer.placing import set_property, shift
from body_tools.viewer.readings import Readings
from body_tools.viewer.session import Session
from body_tools.viewer.wording import length_text

_GREEN, _RED, _ORANGE, _PURPLE = (30, 160, 70), (225, 40, 35), (245, 130, 0), (150, 60, 220)


class Marks:
    """`size` is the robot's, in metres. `link_paths` are its links' nodes, to which pins are fixed."""

    def __init__(self, scene: viser.SceneApi, size: float, link_paths: Sequence[str]) -> None:
        self._scene, self._size, self._link_paths = scene, size, link_paths
        self._polygon, self._plumb_line = self._line("support", _GREEN), self._line("plumb_line", _GREEN)
        self._center, self._below = (self._dot(f"plumb_line/{end}", _GREEN) for end in ("top", "foot"))
        self._zmp = self._dot("zmp", _PURPLE)
        self._zmp.visible = False
        scene.add_label("/marks/zmp/label", "ZMP", anchor="top-center")
        self._gap, self._miss = self._line("gap", _ORANGE), self._line("miss", _RED)
        self._gap_label = scene.add_label("/marks/gap/label", "", anchor="bottom-left")
        self._target = self._dot("miss/target", _RED)
        self._pins: dict[str, viser.LabelHandle] = {}
        self._drawn_polygon: Array | None = None
        self._is_stable = True

    def refresh(self, session: Session, readings: Readings, switches: Switches, unseen: float) -> None:
        """Show the marks, but for moves of no more than `unseen` metres."""
        self._show_support(readings.support if switches.balance else None, unseen)
        _show(self._zmp, switches.balance and session.zmp is not None)
        if session.zmp is not None:
            shift(self._zmp, session.zmp)

        nearest = readings.nearest if switches.nearest else None
        _show(self._gap, nearest is not None)
        if nearest is not None:
            _move_line(self._gap, nearest.first_point, nearest.second_point, unseen)
            if (text := f"nearest: {length_text(nearest.distance)}") != self._gap_label.text:
                set_property(self._gap_label, "text", text)

        target = session.target if session.is_missed else None
        _show(self._miss, target is not None)
        if target is not None:
            reached = session.situation.link_pose(session.dragged)[:3, 3]
            _move_line(self._miss, reached, target[:3, 3], unseen, self._target)

        for name in self._pins.keys() - session.pins:
            self._pins.pop(name).remove()
        for name in set(session.pins) - self._pins.keys():
            path = f"{self._link_paths[session.body.link_index(name)]}/pin"
            self._pins[name] = self._scene.add_label(path, "pinned", anchor="center-center")

    def _show_support(self, support: Support | None, unseen: float) -> None:
        for line in (self._polygon, self._plumb_line):
            _show(line, support is not None)
        if support is None:
            return
        if support.polygon is not self._drawn_polygon:
            self._drawn_polygon = support.polygon
            corners = support.polygon + support.normal * self._size / 1000
            self._polygon.points = np.stack((corners, np.roll(corners, -1, axis=0)), axis=1)
        _move_line(self._plumb_line, support.projection, support.center_of_mass, unseen, self._center)
        if self._is_stable != (support.margin >= 0):
            self._is_stable = not self._is_stable
            self._center.color = self._below.color = color = _GREEN if self._is_stable else _RED
            self._polygon.colors = self._plumb_line.colors = np.array(color, np.uint8)

    def _line(self, name: str, color: tuple[int, int, int]) -> viser.LineSegmentsHandle:
        return self._scene.add_line_segments(
            f"/marks/{name}", np.zeros((1, 2, 3)), color, thickness=3, thickness_units="screen", visible=False
        )

    def _dot(self, name: str, color: tuple[int, int, int]) -> viser.IcosphereHandle:
        return self._scene.add_icosphere(
            f"/marks/{name}", self._size / 110, color, subdivisions=2, cast_shadow=False
        )


def _show(mark: viser.SceneNodeHandle, visible: bool) -> None:
    if mark.visible != visible:
        mark.visible = visible


def _move_line(
    line: viser.LineSegmentsHandle,
    start: Array,
    end: Array,
    unseen: float,
    tip: viser.SceneNodeHandle | None = None,
) -> None:
    """Give a line new ends, and put its child `tip` at the second, but for moves within `unseen` metres.

    The line's node lies at its start, so a line that only shifts takes one short message, children and all.
    """
    if math.dist(position := start.tolist(), line.position.tolist()) > unseen:
        shift(line, position)
    if math.dist(span := (end - start).tolist(), line.points[0, 1].tolist()) > unseen:
        set_property(line, "points", np.array([[(0, 0, 0), span]], np.float32))
        if tip is not None:
            shift(tip, span)
