"""How a node's parameters are described, declared and checked.

A node's settings are a frozen dataclass whose fields are made by `setting`. config/body_tools.yaml repeats
the defaults.
"""

from __future__ import annotations

import math
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple, TypeVar

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from body_tools.errors import InputError

Value = TypeVar("Value")
Settings = TypeVar("Settings")


class Check(NamedTuple):
    wanted: str
    holds: Callable[[Any], bool]


class Setting(NamedTuple):
    default: Any
    description: str
    check: Check | None
    changeable: bool


POSITIVE = Check("above 0 and at most 1e6", lambda value: 0 < value <= 1e6)
NOT_NEGATIVE = Check("from 0 to 1e6", lambda value: 0 <= value <= 1e6)
RATE = Check("from 0.001 to 1e6", lambda value: 1e-3 <= value <= 1e6)
RATE_OR_OFF = Check("0, or from 0.001 to 1e6", lambda value: value == 0 or RATE.holds(value))
FRAME = Check("free of a leading '/', which tf2 refuses", lambda value: not value.startswith("/"))
POSE = Check(
    "[x, y, z] or [x, y, z, qx, qy, qz, qw]",
    lambda value: (
        len(value) in (0, 3, 7) and all(isinstance(n, int | float) and math.isfinite(n) for n in value)
    ),
)
NUMBERS = Check("a list of numbers", lambda value: all(type(n) in (int, float) for n in value))
NAMES = Check("a list of names", lambda value: all(isinstance(name, str) for name in value))
# Text that may also be given as the list of its words.
WORDS = Check("text", lambda value: True)

_TYPE_NAMES = {bool: "true or false", int: "a whole number", float: "a number", str: "text", list: "a list"}


def one_of(*choices: str) -> Check:
    return Check(f"one of {', '.join(choices)}", lambda value: value in choices)


def setting(default: Value, description: str, check: Check | None = None, changeable: bool = False) -> Value:
    """Make the field for one parameter, of the default's type. It is read-only unless it is `changeable`."""
    described = Setting(default, description, check, changeable)
    return field(default_factory=lambda: default, metadata={"setting": described})


@dataclass(frozen=True)
class NodeSettings:
    """The parameters that every node has."""

    model_file: str = setting(
        "", "The model: a Body, VRML, URDF, xacro or sidecar file. Setting it reloads.", changeable=True
    )
    robot_description: str = setting(
        "", "URDF text, read where model_file is empty. Setting it reloads.", changeable=True
    )
    xacro_args: str = setting(
        "", "Arguments of a xacro model, as in 'height:=1.5 hands:=true'. Setting it reloads.", WORDS, True
    )
    frame_prefix: str = setting("", "Text put before every frame's name, such as 'r1/'.", FRAME)
    use_robot_description_topic: bool = setting(
        False, "Take the model as URDF from the topic robot_description, and reload on each new message."
    )
    discovery_time: float = setting(
        3.5, "Most seconds for which a node that starts looks for a running model and world.", NOT_NEGATIVE
    )


@dataclass(frozen=True)
class StateSettings(NodeSettings):
    """The parameters of a node that reads joint states."""

    max_state_age: float = setting(
        0.5, "Seconds after which a joint state or a transform is stale.", POSITIVE
    )
    publish_base_link: bool = setting(
        False, "base_link is published above the root link, for a state estimator."
    )


def settings_of(kind: type[Any]) -> dict[str, Setting]:
    """Return the description of each parameter of a settings class, by name."""
    return {each.name: each.metadata["setting"] for each in fields(kind)}


def declare(node: Node, kind: type[Settings], prefix: str = "") -> Settings:
    """Declare the parameters of a settings class and return their values. A bad one raises InputError."""
    values = {}
    for key, described in settings_of(kind).items():
        # Dynamic typing lets `50` stand for `50.0`, and leaves the complaint about other types to us.
        descriptor = ParameterDescriptor(
            description=described.description, read_only=not described.changeable, dynamic_typing=True
        )
        value = node.declare_parameter(prefix + key, described.default, descriptor).value
        values[key] = checked(prefix + key, described, described.default if value is None else value)
    return kind(**values)


def checked(name: str, described: Setting, value: Any) -> Any:
    """Return a parameter's value in the type of its default, or raise InputError."""
    kind = type(described.default)
    if (kind is float and type(value) is int) or (kind is list and hasattr(value, "typecode")):
        value = kind(value)
    if described.check is WORDS and isinstance(value, list) and NAMES.holds(value):
        value = shlex.join(value)
    if type(value) is not kind:
        raise InputError(f"parameter '{name}' must be {_TYPE_NAMES[kind]}, not {value!r}")
    if described.check and not described.check.holds(value):
        raise InputError(f"parameter '{name}' must be {described.check.wanted}, not {value!r}")
    return value
