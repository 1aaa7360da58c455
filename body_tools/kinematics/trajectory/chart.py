"""A chart of a trajectory's margins over time."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from body_tools.geometry.transforms import Array
from body_tools.kinematics.trajectory.report import Kind, TrajectoryReport

if TYPE_CHECKING:
    from PIL import Image, ImageDraw

# Each panel's title, and the factor from a margin to the unit in that title.
_PANELS: dict[Kind, tuple[str, float]] = {
    "position_limit": ("Nearest joint's distance from its limit (rad or m)", 1),
    "velocity_limit": ("Fastest joint's unused share of its velocity limit (%)", 100),
    "collision": ("Least distance between checked pairs (mm)", 1000),
    "balance": ("Centre of mass inside the support polygon (mm)", 1000),
    "foot_slip": ("Slip tolerance that the standing feet leave unused (mm)", 1000),
}
_WIDTH, _LEFT, _RIGHT, _TOP, _TITLE, _PLOT, _BOTTOM = 1000, 64, 24, 30, 30, 104, 44
_INK, _GRID, _CURVE, _FAULT, _OLD_CURVE, _OLD_FAULT = "#222", "#ddd", "#1f5fa8", "#f6b0a8", "#999", "#fdeccb"


def draw_margins(report: TrajectoryReport, before: TrajectoryReport | None = None) -> Image.Image:
    """Draw each of a report's margins over time, with the frames that have findings in red.

    Args:
        report: What `check_trajectory` returned. With `measure_clearance`, distances are drawn too.
        before: The report on the same times before a repair, to draw in grey and amber behind it.

    Returns:
        A Pillow image, which `save` writes to a file and a notebook shows inline.
    """
    from PIL import Image, ImageDraw

    reports = [report] if before is None else [before, report]
    faulty = {stretch.kind for each in reports for stretch in each.stretches}
    kinds = [k for k in _PANELS if k in faulty or np.isfinite(report.margins.get(k, ())).any()]
    image = Image.new("RGB", (_WIDTH, _TOP + len(kinds) * (_TITLE + _PLOT) + _BOTTOM), "white")
    pen = ImageDraw.Draw(image)
    legend = "Red: findings." + (" Grey and amber: before the repair." if before is not None else "")
    pen.text((_LEFT, 10), f"{len(report.times)} poses, {len(report.findings)} findings. {legend}", _INK)
    start, span = report.times[0], float(report.times[-1] - report.times[0]) or 1.0
    columns = _LEFT + (report.times - start) / span * (_WIDTH - _LEFT - _RIGHT)
    ticks = [(tick, _LEFT + tick / span * (_WIDTH - _LEFT - _RIGHT)) for tick in _ticks(0, span, 10)]
    for index, kind in enumerate(kinds):
        _draw_panel(pen, kind, reports, columns, [x for _, x in ticks], _TOP + index * (_TITLE + _PLOT))
    for tick, x in ticks:
        _centered(pen, x, image.height - _BOTTOM + 6, f"{tick:g}")
    _centered(pen, _WIDTH / 2, image.height - 20, f"Seconds after {start:.12g}" if start else "Seconds")
    return image


def _draw_panel(
    pen: ImageDraw.ImageDraw,
    kind: Kind,
    reports: list[TrajectoryReport],
    columns: Array,
    grid: list[float],
    top: int,
) -> None:
    (title, factor), top, bottom = _PANELS[kind], top + _TITLE, top + _TITLE + _PLOT
    pen.text((_LEFT, top - 16), title, _INK)
    curves = [factor * each.margins.get(kind, np.full(len(columns), np.inf)) for each in reports]
    values = np.concatenate([[0], *(curve[np.isfinite(curve)] for curve in curves)])
    room = 0.08 * (float(np.ptp(values)) or 1.0)
    low, high = values.min() - room, values.max() + room
    for each, color in zip(reports, (_OLD_FAULT, _FAULT)[-len(reports) :], strict=True):
        for stretch in each.stretches:
            if stretch.kind == kind:
                end = columns[min(stretch.last + 1, len(columns) - 1)]
                pen.rectangle((columns[stretch.first] - 1, top, end, bottom), color)
    for x in grid:
        pen.line((x, top, x, bottom), _GRID)
    for tick in _ticks(low, high, 4):
        y = float(np.interp(tick, (low, high), (bottom, top)))
        pen.line((_LEFT, y, _WIDTH - _RIGHT, y), _GRID if tick else _INK)
        pen.text((_LEFT - 6 - pen.textlength(f"{tick:g}"), y - 6), f"{tick:g}", _INK)
    for curve, color in zip(curves, (_OLD_CURVE, _CURVE)[-len(curves) :], strict=True):
        points = np.column_stack([columns, np.interp(curve, (low, high), (bottom, top))])
        pen.line(points[curve < np.inf].ravel().tolist(), color, 2)
    pen.rectangle((_LEFT, top, _WIDTH - _RIGHT, bottom), outline=_OLD_CURVE)


def _ticks(low: float, high: float, most: int) -> list[float]:
    """Return round numbers from `low` to `high`, in no more than `most` steps."""
    power = 10.0 ** math.floor(math.log10((high - low) / most))
    step = next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor * most >= high - low)
    return [step * index for index in range(math.ceil(low / step), math.floor(high / step + 1e-9) + 1)]


def _centered(pen: ImageDraw.ImageDraw, x: float, y: float, text: str) -> None:
    pen.text((x - pen.textlength(text) / 2, y), text, _INK)
