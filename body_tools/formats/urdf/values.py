"""Attributes of URDF elements."""

from __future__ import annotations

import math

from body_tools.errors import ModelError
from body_tools.formats.context import Report
from body_tools.formats.xml_tree import Element
from body_tools.formats.yaml_nodes import key_set, misspelling_of
from body_tools.geometry.transforms import (
    IDENTITY,
    Array,
    rotation_from_quaternion,
    rotation_from_rpy,
    transform,
)

# The attributes and children of each element. Simulators add their own, which draw no warning.
_NAMES = {
    "robot": key_set("name version link joint material transmission gazebo sensor ros2_control"),
    "link": key_set("name type inertial visual collision"),
    "inertial": key_set("origin mass inertia"),
    "visual": key_set("name origin geometry material"),
    "collision": key_set("name origin geometry material"),
    "joint": key_set("name type origin parent child axis limit mimic dynamics calibration safety_controller"),
    "origin": key_set("xyz rpy quat_xyzw"),
    "axis": key_set("xyz"),
    "limit": key_set("lower upper effort velocity"),
    "mimic": key_set("joint multiplier offset"),
    "mesh": key_set("filename scale"),
}


def warn_of_misspellings(root: Element, report: Report) -> None:
    pending = [root]
    while pending:
        element = pending.pop()
        valid = _NAMES.get(element.tag)
        if valid is not None:
            names = [(name, element) for name in element.attributes if name not in valid]
            names += [(child.tag, child) for child in element.children if child.tag not in valid]
            for name, owner in names:
                if name.startswith("xacro:"):
                    report.warn(owner.location, f"<{name}> is not expanded", "end the file's name in .xacro")
                elif meant := misspelling_of(name, valid):
                    report.warn(owner.location, f"'{name}' is not read", f"did you mean '{meant}'?")
        if valid is not None or element.tag == "geometry":
            pending += reversed(element.children)


def attribute(element: Element, name: str) -> str:
    if not (value := element.attributes.get(name, "")):
        raise ModelError(element.location, f"<{element.tag}> has no '{name}'", "add that attribute")
    return value


def child(element: Element, tag: str) -> Element:
    if (found := element.find(tag)) is None:
        raise ModelError(element.location, f"<{element.tag}> has no <{tag}>", "add that element")
    return found


def numbers(element: Element, name: str, count: int, may_be_infinite: bool = False) -> list[float]:
    text = attribute(element, name)
    try:
        values = [] if "_" in text else [float(word) for word in text.split()]
    except ValueError:
        values = []
    if (
        len(values) != count
        or any(map(math.isnan, values))
        or (not may_be_infinite and math.inf in map(abs, values))
    ):
        wanted = "a finite number" if count == 1 else f"{count} finite numbers"
        fix = "this is xacro: end the file's name in .xacro" if "${" in text or "$(" in text else ""
        raise ModelError(
            element.location, f"'{name}' of <{element.tag}> must be {wanted}, not '{text[:80]}'", fix
        )
    return values


def number(element: Element, name: str, default: float | None = None, may_be_infinite: bool = False) -> float:
    if default is not None and name not in element.attributes:
        return default
    return numbers(element, name, 1, may_be_infinite)[0]


def read_origin(owner: Element) -> Array:
    if (origin := owner.find("origin")) is None:
        return IDENTITY
    given = origin.attributes
    translation = numbers(origin, "xyz", 3) if given.get("xyz") else None
    if "quat_xyzw" in given:
        if math.hypot(*(xyzw := numbers(origin, "quat_xyzw", 4))) < 1e-9 or max(map(abs, xyzw)) > 1e9:
            raise ModelError(origin.location, "quat_xyzw is far from a unit quaternion")
        return transform(translation, rotation_from_quaternion(xyzw))
    rpy = numbers(origin, "rpy", 3) if given.get("rpy") else ()
    return transform(translation, rotation_from_rpy(*rpy) if any(rpy) else None)
