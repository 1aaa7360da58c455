"""Warnings of attributes and elements that URDF does not read, where they look like slips."""

from __future__ import annotations

from body_tools.formats.reading.report import Report
from body_tools.formats.reading.slips import URDF_SLIPS
from body_tools.formats.reading.spelling import key_set, misspelling_of
from body_tools.formats.syntax.xml_elements import Element

# The attributes and the children of each element. Simulators add their own, which draw no warning.
_NAMES = {
    tag: (key_set(attributes), key_set(children))
    for tag, (attributes, children) in {
        "robot": ("name version", "link joint material transmission gazebo sensor ros2_control"),
        "link": ("name type", "inertial visual collision"),
        "inertial": ("", "origin mass inertia"),
        "collision": ("name", "origin geometry material"),
        "visual": ("name", "origin geometry material"),
        "joint": ("name type", "origin parent child axis limit mimic dynamics calibration safety_controller"),
        "origin": ("xyz rpy quat_xyzw", ""),
        "axis": ("xyz", ""),
        "limit": ("lower upper effort velocity", ""),
        "safety_controller": ("soft_lower_limit soft_upper_limit k_position k_velocity", ""),
        "mimic": ("joint multiplier offset", ""),
        "inertia": ("ixx ixy ixz iyy iyz izz", ""),
        "geometry": ("name", "box sphere cylinder capsule mesh"),
        "mesh": ("filename scale", ""),
        "box": ("size", ""),
        "sphere": ("radius", ""),
        "cylinder": ("radius length", ""),
        "capsule": ("radius length", ""),
    }.items()
}
# These change the robot, so one in the wrong place is nobody's own addition.
_OFTEN_MISPLACED = key_set(
    "origin axis limit mimic mass inertia inertial geometry visual collision box sphere cylinder capsule "
    "mesh xyz rpy scale lower upper"
)
# Of these, an element's first is read and the others are not.
_READ_ONCE = key_set("origin axis limit mimic safety_controller inertial mass inertia geometry parent child")


def warn_of_misspellings(root: Element, report: Report) -> None:
    pending = [root]
    while pending:
        element = pending.pop()
        attributes, children = _NAMES[element.tag]
        if not attributes.issuperset(element.attributes):
            for name in element.attributes:
                if name not in attributes:
                    _warn_of_name(name, element, element, report)
        seen: set[str] = set()
        for inner in element.children:
            tag = inner.tag
            if tag not in children:
                _warn_of_name(tag, inner, element, report)
                continue
            if seen and (element.tag == "geometry" or (tag in seen and tag in _READ_ONCE)):
                what = "shape" if element.tag == "geometry" else f"<{tag}>"
                cause = f"this <{tag}> is not read, because only the first {what} in <{element.tag}> is"
                is_shape = "geometry" in (tag, element.tag)
                fix = "give each shape its own <collision> or <visual>" if is_shape else "keep only one"
                report.warn(inner.location, cause, fix)
            seen.add(tag)
            if tag in _NAMES:
                pending.append(inner)


def _warn_of_name(name: str, place: Element, owner: Element, report: Report) -> None:
    """`place` is `owner` if the name is an attribute's, and otherwise the child that has the name."""
    if name.startswith("xacro:"):
        report.warn(place.location, f"<{name}> is not expanded", "end the file's name in .xacro")
    elif (
        ":" not in name and (place is owner or not _changes_nothing(place)) and (fix := _advice(name, owner))
    ):
        report.warn(place.location, f"'{name}' is not read", fix)


def _changes_nothing(element: Element) -> bool:
    """Return whether this is an <origin> of zeros, which exporters leave in odd places."""
    is_origin = element.tag == "origin" and not element.children
    return is_origin and not "".join(element.attributes.values()).strip("0.-+ ")


def _advice(name: str, owner: Element) -> str:
    attributes, children = _NAMES[owner.tag]
    valid = attributes | children
    given = {*attributes.intersection(owner.attributes), *(inner.tag for inner in owner.children)}
    if name in valid:
        form = "an attribute of" if name in attributes else "an element inside"
        return f"write '{name}' as {form} <{owner.tag}>"
    if meant := misspelling_of(name, valid) or URDF_SLIPS.meant_by(name, valid, given):
        return f"did you mean '{meant}'?"
    if name in _OFTEN_MISPLACED and owner.tag != "robot":
        homes = [f"<{tag}>" for tag, (own, inner) in _NAMES.items() if name in own or name in inner]
        return f"'{name}' belongs in {' or '.join(homes)}, not in <{owner.tag}>"
    # These two have nothing else to say, so a stray name stands for whatever they lack.
    lacking = [each for each in ("xyz", "rpy") if each in attributes and each not in given]
    if lacking and "quat_xyzw" not in given:
        return f"did you mean '{max(lacking, key=lambda each: len(set(each) & set(name.lower())))}'?"
    return ""
