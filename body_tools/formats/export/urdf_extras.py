"""The elements of a source URDF that a Body has no field for: `ros2_control`, `gazebo`, `dynamics`."""

from __future__ import annotations

from collections.abc import Collection
from xml.etree.ElementTree import Element, ParseError, fromstring

from body_tools.errors import ModelError
from body_tools.formats.export.omissions import Omissions
from body_tools.formats.reading.report import Report
from body_tools.formats.syntax.xml_tree import as_strict_xml, parse_with_slips

_READ_IN_ROBOT = ("link", "joint", "material")
_READ_IN_LINK = ("inertial", "visual", "collision")
_READ_IN_JOINT = ("parent", "child", "origin", "axis", "limit", "mimic")


class UrdfExtras:
    """The unread elements of the robot, and of each link and joint by name. All are empty without a URDF."""

    def __init__(self, urdf: str | None, omissions: Omissions) -> None:
        robot = Element("robot") if urdf is None else _parse(urdf, omissions)
        self.in_robot = _unread(robot, _READ_IN_ROBOT)
        self.in_links = {e.get("name"): _unread(e, _READ_IN_LINK) for e in robot.findall("link")}
        self.in_joints = {e.get("name"): _unread(e, _READ_IN_JOINT) for e in robot.findall("joint")}
        self.mesh_uris = [e.get("filename", "") for e in robot.findall("link/visual/geometry/mesh")]

    def tags(self) -> list[str]:
        groups = [self.in_robot, *self.in_links.values(), *self.in_joints.values()]
        return [element.tag for group in groups for element in group]


def _parse(urdf: str, omissions: Omissions) -> Element:
    try:
        # This refuses deep nesting too, which the writer's recursion could not follow.
        _, corrected = parse_with_slips(urdf, "URDF", Report())
        return fromstring(as_strict_xml(corrected).lstrip())
    except (ModelError, ParseError, ValueError) as error:
        omissions.add(f"the source URDF's other elements are left out, because it is not strict XML: {error}")
        return Element("robot")


def _unread(parent: Element, read: Collection[str]) -> list[Element]:
    return [child for child in parent if child.tag not in read]
