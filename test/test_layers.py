"""Each part of the package imports only from those before it, and ROS stays in one of them."""

import re

import pytest
from shared_models import PROJECT

ORDER = ["", "geometry", "scene", "model", "collision", "kinematics", "pictures", "formats", "ros", "cli"]
IMPORT = re.compile(r"^\s*(?:from|c?import)\s+([\w.]+)", re.MULTILINE)
ROS = re.compile(r"rclpy|tf2_ros|launch|launch_ros|ament_\w+|\w+_msgs|\w+_interfaces")


def imports_of(layer):
    folder = PROJECT / "body_tools" / layer
    for path in folder.rglob("*") if layer else folder.glob("[!_]*"):
        if path.suffix in (".py", ".pyi", ".pyx", ".pxd"):
            yield from ((path.name, module.split(".")) for module in IMPORT.findall(path.read_text()))


def test_every_part_has_its_place():
    assert {path.parent.name for path in PROJECT.glob("body_tools/*/__init__.py")} == set(ORDER[1:])


@pytest.mark.parametrize("layer", ORDER)
def test_imports_go_one_way(layer):
    later = ORDER[ORDER.index(layer) + 1 :]
    assert [
        (file, name)
        for file, name in imports_of(layer)
        if name[0] == "body_tools" and name[1:2] and name[1] in later
    ] == []
    if layer != "ros":
        assert [(file, name) for file, name in imports_of(layer) if ROS.fullmatch(name[0])] == []
