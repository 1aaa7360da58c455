"""`body-tools info`: what a model holds."""

from __future__ import annotations

import argparse
from typing import Any

from body_tools.cli import options
from body_tools.errors import UnknownNameError
from body_tools.model.additional import LinkGroup
from body_tools.model.body import Body


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    parser.add_argument("--key", help="print only this key of the additional information, as JSON")
    options.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    body = options.load_model(arguments)
    if arguments.key is not None:
        if arguments.key not in body.info:
            raise UnknownNameError("key", arguments.key, body.info)
        options.print_json(body.info[arguments.key])
    elif arguments.json:
        options.print_json(_as_data(body))
    else:
        _print_summary(body)
    return 0


def _as_data(body: Body) -> dict[str, Any]:
    joint_fields = ("axis", "lower", "upper", "velocity_lower", "velocity_upper", "max_effort", "initial")
    return {
        "name": body.name,
        "root_link": body.root.name,
        "mass": body.mass,
        "links": body.link_names,
        "joints": [
            {
                "name": joint.joint_name,
                "link": joint.name,
                "parent_link": joint.parent,
                "type": joint.joint_type,
                "id": joint.joint_id,
                **{name: getattr(joint, name) for name in joint_fields},
                "standard": standard,
                "mimics": joint.mimic.joint if joint.mimic else None,
            }
            for joint, standard in zip(body.joints, body.standard_pose, strict=True)
        ],
        "devices": [{"name": d.name, "type": d.type, "link": d.link, "id": d.id} for d in body.devices],
        "frames": list(body.frames),
        "feet": [
            {
                "link": foot.link,
                "sole_frame": sole.name,
                "side": body.side_of(foot),
                "sole_center": foot.sole_center,
            }
            for foot, sole in zip(body.feet, body.sole_frames, strict=True)
        ],
        "link_group": _group_as_data(body.link_group),
        "ik_presets": body.additional.ik_presets,
        "info": body.info,
        "warnings": body.warnings,
    }


def _group_as_data(group: LinkGroup) -> dict[str, Any]:
    members = [member if isinstance(member, str) else _group_as_data(member) for member in group.members]
    return {"name": group.name, "links": members}


def _print_summary(body: Body) -> None:
    print(
        f"{body.name}: {len(body.links)} links, {len(body.joints)} joints, {body.mass:.6g} kg, "
        f"root {body.root.name} ({body.root.joint_type})"
    )
    if body.joints:
        width = max(map(len, ["joint", *body.joint_names]))
        print(f"\n  id  {'joint':{width}}  type         lower   upper standard  (rad or m)")
        for joint, standard in zip(body.joints, body.standard_pose, strict=True):
            number = joint.joint_id if joint.joint_id >= 0 else "-"
            notes = [f"link {joint.name}"] if joint.name != joint.joint_name else []
            notes += [f"mimics {joint.mimic.joint}"] if joint.mimic else []
            values = options.format_numbers((joint.lower, joint.upper, standard))
            row = f"{number:>4}  {joint.joint_name:{width}}  {joint.joint_type:10} {values}"
            print(f"{row}  {', '.join(notes)}".rstrip())
    presets = body.additional.ik_presets or {}
    sections = {
        "devices": [
            f"{device.name or '(unnamed)'}: {device.type} on {device.link}" for device in body.devices
        ],
        "feet": [
            f"{sole.name}: {options.format_numbers(foot.sole_center)} in {foot.link} "
            + (body.side_of(foot) or "")
            for foot, sole in zip(body.feet, body.sole_frames, strict=True)
        ],
        "link groups": [f"{group.name}: {len(group.link_names)} links" for group in body.link_group.groups],
        "IK presets": [f"{link} from {', '.join(bases)}" for link, bases in presets.items()],
        "additional information": [", ".join(body.info)] if body.info else [],
    }
    for title, lines in sections.items():
        if lines:
            print(f"\n{title}", *(f"  {line}".rstrip() for line in lines), sep="\n")
