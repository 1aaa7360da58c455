"""The page's text. All HTML is made here, from escaped text, so a name from a model is never markup."""

from __future__ import annotations

import html
import math
from collections.abc import Iterable, Sequence
from typing import Literal

from body_tools.collision import CollisionChecker
from body_tools.viewer.readings import Readings
from body_tools.viewer.session import Session

Tone = Literal["plain", "good", "bad"]
Line = tuple[Tone, str]

_STYLES = {"plain": "", "good": "color:#1b7a37", "bad": "color:#c92a2a;font-weight:600"}
_MOST_LISTED = 4


def as_html(lines: Iterable[Line], rows: int | None = None) -> str:
    """Return a paragraph for each line. With `rows` the height is fixed, so the controls below stay put."""
    height = f"height:{1.4 * rows:g}em;overflow-y:auto;" if rows else ""
    text = "".join(f'<div style="{_STYLES[tone]}">{html.escape(line)}</div>' for tone, line in lines if line)
    box = f"{height}margin:0 0.75em 0.6em;font-size:0.85em;line-height:1.4;overflow-wrap:anywhere"
    # A file's name may hold bytes that are no text, and that could not be sent.
    return f'<div style="{box}">{text}</div>'.encode(errors="replace").decode()


def length_text(metres: float) -> str:
    if abs(metres) >= 1:
        return f"{metres:.2f} m"
    return f"{metres * 1000:.{1 if abs(metres) < 0.01 else 0}f} mm"


def status_lines(session: Session, readings: Readings, lacking: Sequence[str]) -> list[Line]:
    """Describe the pose. `lacking` are the joints of which a running robot has given no fresh value."""
    checker = session.situation.checker
    lines: list[Line] = [("bad", _sentence(session.notice)), _drag_line(session)]
    if lacking:
        joints = "any joint" if len(lacking) == len(session.body.joints) else _listed(lacking)
        lines.append(("bad", f"No fresh joint state for {joints}."))
    if not readings.colliding and not set(lacking).isdisjoint(checker.needed_joints):
        return [*lines, ("bad", "Collisions and balance are not known.")]
    return [*lines, _collision_line(readings), _balance_line(readings)]


def pair_line(checker: CollisionChecker, first: str, second: str) -> Line:
    verdict = checker.explain(first, second)
    return "plain", f"{first} and {second} are {'' if verdict.checked else 'not '}checked: {verdict.reason}."


def _drag_line(session: Session) -> Line:
    if session.is_missed and (progress := session.progress):
        amounts = [length_text(progress.distance)] * (progress.distance >= 5e-4)
        amounts += [f"{math.degrees(progress.angle):.1f}°"] * (progress.angle >= 1e-3)
        causes = _listed(list(dict.fromkeys(progress.obstacles)), "; ") or "it is out of reach"
        return "bad", f"The target is missed by {' and '.join(amounts)}: {causes}."
    if session.selected is not None:
        return "plain", f"Selected: {session.selected}"
    return (
        "plain",
        "Following the running robot." if session.is_live else "Click a link, then drag its handle.",
    )


def _collision_line(readings: Readings) -> Line:
    if readings.collision_problem:
        return "bad", f"Collisions are not known: {readings.collision_problem}"
    if readings.colliding:
        return "bad", f"Colliding: {_listed([' with '.join(pair) for pair in readings.colliding])}."
    if (nearest := readings.nearest) is None:
        return "plain", "No pair of links is checked for collision."
    return (
        "good",
        f"No collision. Nearest: {nearest.first} and {nearest.second}, {length_text(nearest.distance)}.",
    )


def _balance_line(readings: Readings) -> Line:
    if (support := readings.support) is None:
        return "bad", _sentence(readings.support_problem)
    where = f"the centre of mass is {length_text(abs(support.margin))}"
    if support.margin < 0:
        return "bad", f"Off balance: {where} outside the support."
    return "good", f"In balance: {where} inside the support."


def _listed(items: Sequence[str], separator: str = ", ") -> str:
    more = f" and {len(items) - _MOST_LISTED} more" if len(items) > _MOST_LISTED else ""
    return separator.join(items[:_MOST_LISTED]) + more


def _sentence(message: str) -> str:
    return message and f"{message[0].upper()}{message[1:]}."
