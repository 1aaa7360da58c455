"""A proposal as the text of a sidecar, laid out to be read and edited."""

from __future__ import annotations

import math
import os
import re
import sys
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from body_tools.formats.export.body_values import number
from body_tools.formats.export.yaml_text import yaml_text
from body_tools.geometry.transforms import Array
from body_tools.model.additional import Foot, LinkGroup
from body_tools.model.body import Body
from body_tools.onboarding.pair_rules import RuleSet

_WIDTH = 110


def comment(text: str, indent: str = "") -> list[str]:
    """Return the text as comment lines. It may hold a model's names, with any characters."""
    printable = "".join(character if character.isprintable() else " " for character in text)
    return textwrap.wrap(printable, _WIDTH, initial_indent=f"{indent}# ", subsequent_indent=f"{indent}# ")


def key_lines(key: str, value: Any) -> list[str]:
    return yaml_text({key: value}).rstrip("\n").split("\n")


def file_lines(key: str, file: Path, folder: Path) -> list[str]:
    """Name a file from `folder`, so that the two can move together, unless its full path is shorter."""
    # Only the folders are resolved: a model that is a symbolic link finds its meshes from where the link is.
    whole = file.parent.resolve() / file.name
    return key_lines(key, min(os.path.relpath(whole, folder.resolve()), str(whole), key=_steps))


def pose_lines(body: Body, q: Array, limbs: Sequence[Sequence[str]]) -> Iterator[str]:
    """Yield the joints that are not at their initial value, with a line for each limb's."""
    entries = {}
    for joint, value in zip(body.joints, q.tolist(), strict=True):
        if value != joint.initial and joint.mimic is None:
            written = math.degrees(value) if joint.joint_type == "revolute" else value
            entries[joint.name] = f"{yaml_name(joint.joint_name)}: {number(float(f'{written:.12g}'))}"
    yield "standard_pose: {" + "}" * (not entries)
    rows = [[entries.pop(link) for link in limb if link in entries] for limb in limbs]
    if rows := [row for row in (*rows, list(entries.values())) if row]:
        for row in rows:
            yield from _wrapped("  ", row, "," if row is not rows[-1] else " }", "  ")


def feet_lines(feet: Iterable[Foot]) -> Iterator[str]:
    yield "foot_links:"
    for foot in feet:
        center = ", ".join(str(number(value)) for value in foot.sole_center)
        knee = f", knee_pitch_joint: {yaml_name(foot.knee_pitch_joint)}" if foot.knee_pitch_joint else ""
        yield f"  - {{ link: {yaml_name(foot.link)}, sole_center: [ {center} ]{knee} }}"


def group_lines(groups: Iterable[LinkGroup], indent: str = "  ") -> Iterator[str]:
    """Yield the entries of `link_group`. A group holds either links or groups."""
    for group in groups:
        yield f"{indent}- name: {yaml_name(group.name)}"
        if inner := [member for member in group.members if isinstance(member, LinkGroup)]:
            yield f"{indent}  links:"
            yield from group_lines(inner, indent + "    ")
        else:
            yield from list_lines(f"{indent}  links", group.link_names)


def preset_lines(presets: Mapping[str, Sequence[str]]) -> Iterator[str]:
    yield "default_ik_setup:"
    for target, bases in presets.items():
        yield from list_lines(f"  {yaml_name(target)}", bases)


def rule_lines(own: Sequence[Any], rule_sets: Iterable[RuleSet]) -> Iterator[str]:
    """Yield `collision_detection_rules`: the model's `own`, as plain data, and then the new ones."""
    yield "collision_detection_rules:"
    if own:
        yield from (f"  {line}" for line in yaml_text(own).rstrip("\n").split("\n"))
    for reason, groups in rule_sets:
        if groups:
            yield from comment(reason, "  ")
        for group in groups:
            yield from list_lines("  - disabled_link_group", group)


def list_lines(key: str, names: Iterable[str]) -> Iterator[str]:
    indent = " " * (len(key) - len(key.lstrip(" -")) + 2)
    return _wrapped(f"{key}: [ ", list(map(yaml_name, names)), " ]", indent)


def _wrapped(opening: str, items: Sequence[str], closing: str, indent: str) -> Iterator[str]:
    """Yield the items between commas, in lines that never break inside an item."""
    line = opening + items[0]
    for item in items[1:]:
        if len(line) + len(item) + 4 > _WIDTH:
            yield f"{line},"
            line = indent + item
        else:
            line += f", {item}"
    yield line + closing


def yaml_name(name: str) -> str:
    """Return a name as YAML on one line, whatever characters it holds."""
    if re.fullmatch(r"[A-Za-z_][\w./-]*", name, re.ASCII) and yaml.safe_load(name) == name:
        return name
    return yaml.safe_dump(name, default_style='"', width=sys.maxsize).strip()


def _steps(path: str) -> int:
    return len(Path(path).parts)
