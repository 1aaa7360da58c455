"""Programs written against release 0.1.0 keep working.

data/surface_0.1.0.json was read from commit 42dad7a. Never edit or regenerate it: a failure here means that
the code must change. A later release adds a file of its own.
"""

import argparse
import enum
import json
import re
import time
from dataclasses import dataclass, field
from typing import NamedTuple

import pytest
import surfaces
from surfaces import PROJECT, breaches, describe, describe_interface, describe_parser

RELEASED = json.loads((PROJECT / "test/data/surface_0.1.0.json").read_text())

READERS = {
    "python": lambda: surfaces.python_surface(RELEASED["modules"]),
    "commands": surfaces.command_surface,
    "interfaces": surfaces.interface_surface,
    "config": surfaces.config_surface,
    "launch": surfaces.launch_surface,
    "scripts": surfaces.script_surface,
}


@pytest.mark.parametrize("part", READERS)
def test_the_release_still_holds(part):
    found = breaches(RELEASED[part], READERS[part]())
    assert RELEASED[part] and not found, "\n".join(found)


@pytest.mark.ros
def test_the_running_nodes_keep_their_parameters_services_and_topics(tmp_path):
    pytest.importorskip("rclpy", reason="ROS 2 is not installed; `make test` brings it")
    from ros_network import Network

    with Network(tmp_path) as network:
        nodes = surfaces.RunningNodes(network)
        # Discovery tells of a node's topics some time after the node answers.
        deadline = time.monotonic() + 30
        while (found := breaches(RELEASED["nodes"], nodes.surface())) and time.monotonic() < deadline:
            network.spin(0.5)
    assert RELEASED["nodes"] and not found, "\n".join(found)


def test_the_source_of_the_nodes_spells_every_released_name():
    """This is as much of the test above as can run without ROS."""
    source = "".join(path.read_text() for path in PROJECT.glob("body_tools/ros/**/*.py"))
    spelt = set(re.findall(r'["/](\w+)(?=")', source))
    spelt |= set(re.findall(r"(\w+): \S+ = setting\(", source))
    assert [name for name in RELEASED["nodes"] if re.split(r"[ /.]", name)[-1] not in spelt] == []


def assert_verdict(old, new, complaint):
    found = breaches(old, new)
    assert any(complaint in text for text in found) if complaint else found == [], found


@pytest.mark.parametrize(
    ("new", "complaint"),
    [
        (lambda a, b=1, *, c=2: 0, None),
        (lambda a, b=1, d=0, *, e=0, c=2: 0, None),
        (lambda a=0, b=1, c=2, **more: 0, None),
        (lambda a, *, c=2: 0, "f: argument 'b' is gone"),
        (lambda x, b=1, *, c=2: 0, "argument 'a' is gone"),
        (lambda a, d=0, b=1, *, c=2: 0, "'b' moved from place 2 to 3"),
        (lambda a, *, b=1, c=2: 0, "'b' was positional_or_keyword and is now keyword_only"),
        (lambda a, /, b=1, *, c=2: 0, "'a' was positional_or_keyword and is now positional_only"),
        (lambda a, b=True, *, c=2: 0, "the default of 'b' changed from 1 to True"),
        (lambda a, b=1, *, c: 0, "the default of 'c' changed from 2 to nothing"),
        (lambda a, b=1, *, c=2, d: 0, "the new argument 'd' has no default"),
        (3, "can no longer be called"),
    ],
)
def test_changes_to_a_function(new, complaint):
    assert_verdict(describe("f", lambda a, b=1, *, c=2: 0), describe("f", new), complaint)


def test_changes_to_a_class():
    class Old(ValueError):
        def __init__(self):
            self.kept = self.dropped = 1

        size = property(lambda self: 1, lambda self, value: None)

        def grow(self, by=1): ...

    class New(Exception):
        kept = size = property(lambda self: 1)

        def __init__(self): ...
        def grow(self, by=2): ...
        def shrink(self): ...

    assert breaches(describe("C", Old, Old()), describe("C", New, New())) == [
        "C: ValueError is no longer among its bases",
        "C.dropped is gone",
        "C.grow: the default of 'by' changed from 1 to 2",
        "C.size: settable changed from True to None",
    ]


def record(factory):
    return dataclass(
        type("Record", (), {"__annotations__": {"x": list}, "x": field(default_factory=factory)})
    )


class Single(NamedTuple):
    a: int


class Double(NamedTuple):
    a: int
    b: int = 0


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        (enum.Enum("E", {"A": "a"}), enum.Enum("E", {"B": "b", "A": "a"}), None),
        (enum.Enum("E", {"A": "a"}), enum.Enum("E", {"A": "b"}), "X.A: value changed from 'a' to 'b'"),
        (record(list), record(lambda: [0][1:]), None),
        (record(list), record(lambda: [0]), "the default of 'x' changed from [] to [0]"),
        (Single, Double, "tuple_fields changed"),
        (("urdf",), ("body", "urdf"), None),
        (("urdf", "body"), ("urdf",), "body is no longer among its members"),
    ],
)
def test_changes_to_enums_records_and_constants(old, new, complaint):
    assert_verdict(describe("X", old), describe("X", new), complaint)


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"--new": {}, "extra": {"nargs": "?"}}, None),
        ({"--view": {"choices": ["a", "b", "c"], "default": "a"}}, None),
        ({"--view": None}, "draw --view is gone"),
        ({"--view": {"choices": ["a"], "default": "a"}}, "b is no longer among its choices"),
        ({"--view": {"choices": ["a", "b"], "default": "b"}}, "default changed from 'a' to 'b'"),
        ({"model": {"choices": ["a"]}}, "choices changed"),
        ({"model": {"nargs": 2}}, "nargs changed"),
        ({"--new": {"required": True}}, "--new is now required"),
        ({"extra": {}}, "positional 2 is now required"),
    ],
)
def test_changes_to_a_command(changes, complaint):
    def surface(arguments):
        parser = argparse.ArgumentParser()
        for name, options in arguments.items():
            if options is not None:
                parser.add_argument(name, **options)
        return describe_parser("draw", parser)

    old = {"model": {}, "--view": {"choices": ["a", "b"], "default": "a"}}
    assert_verdict(surface(old), surface(old | changes), complaint)


@pytest.mark.parametrize(
    ("new", "complaint"),
    [
        ("int32  a 1  # a comment\nbool b\nbool c\n---\nbool ok\nstring why", None),
        ("bool b\nint32 a 1\n---\nbool ok", "S request: field 1 was 'int32 a 1' and is now 'bool b'"),
        ("int32 a 2\nbool b\n---\nbool ok", "is now 'int32 a 2'"),
        ("int64 a 1\nbool b\n---\nbool ok", "is now 'int64 a 1'"),
        ("int32 a 1\nbool b\n---\n", "S reply: field 1 was 'bool ok' and is now 'missing'"),
    ],
)
def test_changes_to_a_service(new, complaint):
    old = describe_interface("S", "int32 a 1\nbool b\n---\nbool ok")
    assert_verdict(old, describe_interface("S", new), complaint)
