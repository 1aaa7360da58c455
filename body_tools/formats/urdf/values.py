"""Attributes of URDF elements."""

from __future__ import annotations

import math

from body_tools.errors import ModelError
from body_tools.formats.syntax.xml_elements import Element
from body_tools.geometry.transforms import (
    IDENTITY,
    Array,
    rotation_from_quaternion,
    rotation_from_rpy,
    transform,
)

_ZERO_VECTORS = frozenset(["", "0 0 0", "0.0 0.0 0.0"])


def attribute(element: Element, name: str) -> str:
    if not (value := element.attributes.get(name, "")):
        raise ModelError(element.location, f"<{element.tag}> has no '{name}'", "add that attribute")
    return value


def child(element: Element, tag: str) -> Element:
    if (found := element.find(tag)) is None:
        raise ModelError(element.location, f"<{element.tag}> has no <{tag}>", "add that element")
    return found


def numbers(element: Element, name: str, count: int) -> list[float]:
    text = element.attributes.get(name, "")
    try:
        values = [*map(float, text.split())]
    except ValueError:
        values = []
    if len(values) != count or "_" in text or not math.isfinite(sum(values)):
        raise _not_numbers(element, name, f"{count} finite numbers")
    return values


def number(element: Element, name: str, default: float | None = None, may_be_infinite: bool = False) -> float:
    text = element.attributes.get(name)
    if text is None and default is not None:
        return default
    try:
        value = math.nan if text is None or "_" in text else float(text)
    except ValueError:
        value = math.nan
    if math.isfinite(value) or (may_be_infinite and math.isinf(value)):
        return value
    raise _not_numbers(element, name, "a finite number")


def _not_numbers(element: Element, name: str, wanted: str) -> ModelError:
    text = attribute(element, name)
    fix = "write numbers with a decimal point, and blanks between them"
    if "${" in text or "$(" in text:
        fix = "this is xacro: end the file's name in .xacro"
    return ModelError(
        element.location, f"'{name}' of <{element.tag}> must be {wanted}, not '{text[:80]}'", fix
    )


def read_placement(owner: Element) -> tuple[list[float] | None, Array | None]:
    """The translation and the rotation in the owner's <origin>. None stands for one that changes nothing."""
    if (origin := owner.find("origin")) is None:
        return None, None
    translation = _non_zero(origin, "xyz")
    if "quat_xyzw" in origin.attributes:
        if math.hypot(*(xyzw := numbers(origin, "quat_xyzw", 4))) < 1e-9 or max(map(abs, xyzw)) > 1e9:
            raise ModelError(origin.location, "quat_xyzw is far from a unit quaternion", "normalise it")
        return translation, rotation_from_quaternion(xyzw)
    rpy = _non_zero(origin, "rpy")
    return translation, None if rpy is None else rotation_from_rpy(*rpy)


def read_origin(owner: Element) -> Array:
    translation, R = read_placement(owner)
    return IDENTITY if translation is None and R is None else transform(translation, R)


def _non_zero(origin: Element, name: str) -> list[float] | None:
    if origin.attributes.get(name, "") in _ZERO_VECTORS:
        return None
    vector = numbers(origin, name, 3)
    return vector if any(vector) else None
