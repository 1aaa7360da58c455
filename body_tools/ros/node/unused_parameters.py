"""Finds the parameters that were given and are not used, which ROS would ignore in silence."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import yaml
from rclpy.node import Node

from body_tools.diagnostics import nearest_name
from body_tools.ros.node.rclpy_private import given_parameter_names

# Whether these are declared depends on the distribution, and on the topics that a node has.
_ROS_OWN = ("qos_overrides", "start_type_description_service", "use_sim_time")
# The parameters below a group, such as other_body.<name>, are read only for the names in its list.
_LIST_OF_GROUP = {"other_body": "other_bodies"}


def unused_parameters(node: Node, known: Mapping[str, Collection[str]], argv: Sequence[str]) -> list[str]:
    """Return a warning for each parameter that the node was given and has not declared.

    Args:
        node: The node, once it has declared all that it uses.
        known: The names of the parameters of each of our programs. One that belongs to another program is
            left alone, unless it was addressed to this node by name.
        argv: The process's arguments.
    """
    declared = node.get_parameters_by_prefix("")
    addressed = set(_addressed_to(node, argv))
    warnings = []
    for name in given_parameter_names(node):
        group, _, inside = name.partition(".")
        if name in declared or group in _ROS_OWN:
            continue
        listing = _LIST_OF_GROUP.get(group) if inside else None
        owners = [program for program, names in known.items() if (listing or name) in names]
        if owners and listing not in declared:
            if name in addressed:
                warnings.append(
                    f"parameter '{name}' has no effect here; it belongs to {' and '.join(owners)}"
                )
        elif listing and not any(inside.startswith(f"{each}.") for each in declared[listing].value or ()):
            entry = inside.rpartition(".")[0] or inside
            warnings.append(f"parameter '{name}' has no effect, because {listing} does not list '{entry}'")
        else:
            nearest = nearest_name(
                name, {*declared, *(each for names in known.values() for each in names)}, 0.8
            )
            hint = f"; did you mean '{nearest}'?" if nearest else ""
            warnings.append(f"parameter '{name}' is unknown and has no effect{hint}")
    return warnings


def _addressed_to(node: Node, argv: Sequence[str]) -> Iterator[str]:
    """Yield the parameters in sections and arguments that end in the node's name, rather than a wildcard."""
    for flag, value in pairwise(argv):
        if flag in ("-p", "--param"):
            target, _, name = value.partition(":=")[0].rpartition(":")
            if target == node.get_name():
                yield name
        elif flag == "--params-file":
            try:
                keys = list(_dotted_keys(yaml.load(Path(value).read_bytes(), yaml.BaseLoader)))
            except (OSError, yaml.YAMLError):
                # ROS has read the file already, so it may be a pipe or have gone since.
                continue
            for key in keys:
                section, _, name = key.partition(".ros__parameters.")
                if section.replace(".", "/").rpartition("/")[2] == node.get_name():
                    yield name


def _dotted_keys(tree: Any, above: str = "") -> Iterator[str]:
    if isinstance(tree, dict):
        for key, value in tree.items():
            yield from _dotted_keys(value, f"{above}.{key}")
    else:
        yield above
