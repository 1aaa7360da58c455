"""The parameters `qos_overrides.<topic>.<publisher or subscription>.<policy>`.

rclpy can declare these too, but only as it makes the endpoint, and a bad value then ends in a traceback.
"""

from __future__ import annotations

from typing import Any, Literal

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, HistoryPolicy, QoSProfile, ReliabilityPolicy

from body_tools.errors import InputError

_CHOICES = {"durability": DurabilityPolicy, "history": HistoryPolicy, "reliability": ReliabilityPolicy}
_GREATEST_DEPTH = 1_000_000


def overridden_qos(
    node: Node, topic: str, role: Literal["publisher", "subscription"], default: QoSProfile
) -> QoSProfile:
    """Declare the overrides of depth, durability, history and reliability, and apply them to `default`.

    Raises:
        InputError: An override has a value that its policy does not take.
    """
    policies = {}
    for policy in ("depth", *_CHOICES):
        name = f"qos_overrides.{node.resolve_topic_name(topic)}.{role}.{policy}"
        if not node.has_parameter(name):
            usual = getattr(default, policy)
            descriptor = ParameterDescriptor(
                description=f"The {policy} of the {role} on {topic}.", read_only=True, dynamic_typing=True
            )
            node.declare_parameter(name, usual if policy == "depth" else usual.name.lower(), descriptor)
        policies[policy] = _checked(name, policy, node.get_parameter(name).value)
    return QoSProfile(**policies)


def _checked(name: str, policy: str, value: object) -> Any:
    if policy == "depth":
        if type(value) is int and 0 <= value <= _GREATEST_DEPTH:
            return value
        raise InputError(f"parameter '{name}' must be a whole number from 0 to 1e6, not {value!r}")
    choices = {choice.name.lower(): choice for choice in _CHOICES[policy] if choice.name != "UNKNOWN"}
    if isinstance(value, str) and value.lower() in choices:
        return choices[value.lower()]
    raise InputError(f"parameter '{name}' must be one of {', '.join(choices)}, not {value!r}")
