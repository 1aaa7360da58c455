"""The elements of a source URDF that a Body has no field for: `ros2_control`, `gazebo`, `dynamics`."""

from __future__ import annotations

from collections.abc import Collection
from xml.etree.ElementTree import Element, ParseError, fromstring

from body_tools.formats.export.omissions import Omissions
from body_tools.formats.reading.limits import MAX_NESTING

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
        robot = fromstring(urdf.lstrip())
    except (ParseError, ValueError) as error:
        fault = f"it is not strict XML: {error}"
    else:
        level = [robot]
        for _ in range(MAX_NESTING):
            if not (level := [child for element in level for child in element]):
                return robot
        fault = "they are nested too deeply"
    omissions.add(f"the source URDF's other elements are left out, because {fault}")
    return Element("robot")


def _unread(parent: Element, read: Collection[str]) -> list[Element]:
    return [child for child in parent if child.tag not in read]
