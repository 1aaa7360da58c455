"""The attributes of an MJCF element, with those that its default class gives."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence

from body_tools.diagnostics import Location, describe_choices
from body_tools.errors import ModelError
from body_tools.formats.mjcf.names import known_attributes
from body_tools.formats.syntax.xml_elements import Element

# The ways to write an orientation. Any one replaces another that a default gives.
ORIENTATIONS = ("quat", "axisangle", "xyaxes", "zaxis", "euler")


class Values:
    """An element's attributes. An error about one names the line that gives it, which may be a default's.

    Args:
        element: The element.
        inherited: The values of its default class, which the element's own replace.
    """

    __slots__ = ("_givers", "element", "sizes")

    def __init__(self, element: Element, inherited: Values | None = None) -> None:
        self.element = element
        own = dict.fromkeys(known_attributes(element), element)
        self._givers: dict[str, Element] = inherited._givers | own if inherited else own
        if inherited and not own.keys().isdisjoint(ORIENTATIONS):
            for name in ORIENTATIONS:
                if name not in own:
                    self._givers.pop(name, None)
        # A short `size` replaces only the first of the inherited numbers.
        self.sizes: Sequence[float] = inherited.sizes if inherited else (0.0, 0.0, 0.0)
        if element.tag == "geom" and "size" in element.attributes:
            self.sizes = self.leading("size", self.sizes)

    def __contains__(self, name: str) -> bool:
        return name in self._givers

    @property
    def location(self) -> Location:
        return self.element.location

    def giver(self, name: str) -> Element:
        """Return the element on which the attribute is written, or this one if none has it."""
        return self._givers.get(name, self.element)

    def text(self, name: str, default: str = "") -> str:
        return self.giver(name).attributes.get(name, default)

    def require(self, name: str) -> str:
        if not (text := self.text(name)):
            raise ModelError(self.location, f"<{self.element.tag}> has no '{name}'", "add that attribute")
        return text

    def choice(self, name: str, valid: Collection[str], default: str) -> str:
        if (text := self.text(name, default).strip()) not in valid:
            raise self.error(name, f"cannot be '{text[:80]}'", describe_choices(text[:80], valid))
        return text

    def flag(self, name: str, default: bool) -> bool:
        return self.choice(name, ("true", "false"), "true" if default else "false") == "true"

    def all_numbers(self, name: str, may_be_infinite: bool = False) -> list[float]:
        text = self.text(name)
        try:
            values = [*map(float, text.split())]
        except ValueError:
            values = [math.nan]
        if (
            "_" in text
            or any(map(math.isnan, values))
            or (not may_be_infinite and any(map(math.isinf, values)))
        ):
            fix = "write numbers with a decimal point, and blanks between them"
            raise self.error(name, f"must hold finite numbers, not '{text[:80]}'", fix)
        return values

    def numbers(self, name: str, default: Sequence[float], may_be_infinite: bool = False) -> Sequence[float]:
        """Return as many numbers as `default` has, or `default` if the attribute is absent or blank."""
        if name not in self._givers or not (values := self.all_numbers(name, may_be_infinite)):
            return default
        if len(values) != len(default):
            wanted = "one number" if len(default) == 1 else f"{len(default)} numbers"
            raise self.error(name, f"must be {wanted}, not '{self.text(name)[:80]}'")
        return values

    def leading(self, name: str, default: Sequence[float]) -> Sequence[float]:
        """Return `default` with its first numbers replaced by those that the attribute has."""
        values = self.all_numbers(name)
        if len(values) > len(default):
            raise self.error(name, f"must be at most {len(default)} numbers, not {len(values)}")
        return [*values, *default[len(values) :]]

    def number(self, name: str, default: float) -> float:
        return self.numbers(name, (default,))[0]

    def integer(self, name: str, default: int) -> int:
        if (value := self.number(name, default)) != int(value):
            raise self.error(name, f"must be a whole number, not {value:g}")
        return int(value)

    def error(self, name: str, fault: str, fix: str = "") -> ModelError:
        giver = self.giver(name)
        return ModelError(giver.location, f"'{name}' of <{giver.tag}> {fault}", fix)
