"""Names what an MJCF file holds that is no part of the robot's model."""

from __future__ import annotations

from body_tools.formats.reading.report import Report
from body_tools.formats.syntax.xml_elements import Element

_MOST_NAMED = 3


class Skipped:
    """Collects skipped elements by kind, for one warning about them all."""

    def __init__(self) -> None:
        self._elements: dict[str, list[Element]] = {}

    def add(self, kind: str, *elements: Element) -> None:
        """Add elements of a kind, which is a noun in the singular."""
        if elements:
            self._elements.setdefault(kind, []).extend(elements)

    def warn(self, top: Element, report: Report) -> None:
        if self._elements:
            listed = "; ".join(_describe(kind, elements) for kind, elements in self._elements.items())
            report.warn(top.location, f"skipped, as no part of the robot's links and joints: {listed}")


def _describe(kind: str, elements: list[Element]) -> str:
    names = [f"'{name[:80]}'" for element in elements if (name := element.attributes.get("name"))]
    if len(elements) > 1:
        kind = f"{kind[:-1]}ies" if kind.endswith("y") else f"{kind}s"
    if len(names) == len(elements) <= _MOST_NAMED:
        return f"{kind} {', '.join(names)}"
    return f"{len(elements)} {kind}"
