"""`body-tools trajectory`: checks a trajectory in a CSV file, and can repair it."""

from __future__ import annotations

import argparse
import io
import sys
from typing import Any

import numpy as np

from body_tools.cli.checker_options import add_checker, chosen_checker
from body_tools.cli.options import add_pose, chosen_pose, is_same_file, print_json
from body_tools.cli.poses import add_root, roots_of
from body_tools.cli.progress import progress_bar
from body_tools.errors import InputError
from body_tools.files import write_atomically
from body_tools.geometry.transforms import Array
from body_tools.kinematics.trajectory import (
    TrajectoryFile,
    TrajectoryRepair,
    TrajectoryReport,
    check_trajectory,
    draw_margins,
    read_trajectory,
    repair_trajectory,
)
from body_tools.kinematics.trajectory.check import SLIP_TOLERANCE
from body_tools.kinematics.trajectory.repair import BLEND_TIME, CLEARANCE
from body_tools.model.body import Body
from body_tools.pictures.picture import png_path

_MOST_LINES = 40


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_checker(parser)
    parser.add_argument("file", metavar="FILE", help="CSV with joint names, and time and root_x and so on")
    parser.add_argument("--plot", metavar="FILE.png", help="draw the margins over time")
    group = parser.add_argument_group("what the file leaves out")
    group.add_argument("--dt", type=float, metavar="SECONDS", help="from pose to pose, in place of its times")
    group.add_argument("--degrees", action="store_true", help="its angles are in degrees")
    add_pose(parser)
    add_root(parser)
    group = parser.add_argument_group("what counts as a fault")
    group.add_argument("--max-velocity", type=float, metavar="SPEED", help="for every joint (the model's)")
    group.add_argument("--no-feet", action="store_true", help="check neither balance nor slipping")
    _add_number(group, "--balance-margin", 0, "METRES", "the least margin of the centre of mass")
    _add_number(group, "--slip-tolerance", SLIP_TOLERANCE, "METRES", "how far a standing foot may move")
    group = parser.add_argument_group("repair")
    group.add_argument("--repair", action="store_true", help="make the smallest smooth change that mends it")
    group.add_argument("-o", "--output", metavar="FILE", help="where --repair writes the new CSV")
    _add_number(group, "--blend-time", BLEND_TIME, "SECONDS", "for a change to fade in and out")
    _add_number(group, "--clearance", CLEARANCE, "METRES", "how far links that touch are parted")


def _add_number(group: Any, flag: str, default: float, unit: str, words: str) -> None:
    group.add_argument(flag, type=float, default=default, metavar=unit, help=f"{words} ({default:g})")


def run(arguments: argparse.Namespace) -> int:
    if arguments.repair != (arguments.output is not None):
        raise InputError("--repair and -o FILE go together")
    if is_same_file(arguments.output, arguments.model):
        raise InputError(f"-o would overwrite the model, '{arguments.model}'")
    plot = arguments.plot and png_path(arguments.plot)
    checker = chosen_checker(arguments)
    body = checker.body
    table = read_trajectory(
        arguments.file, body, degrees=arguments.degrees, base=chosen_pose(body, arguments)
    )
    _warn(table.warnings)
    trajectory = body, table.poses, _times(table, arguments), roots_of(table, arguments), checker
    options: dict[str, Any] = {
        "max_velocity": arguments.max_velocity,
        "check_feet": not arguments.no_feet,
        "balance_margin": arguments.balance_margin,
        "slip_tolerance": arguments.slip_tolerance,
    }
    with progress_bar("checking", len(table.poses), "pose") as bar:
        first = report = check_trajectory(
            *trajectory, **options, measure_clearance=bool(plot), progress=bar.update
        )
    notes = [note for note in report.warnings if note not in checker.warnings]
    if table.T_world_root is None and any(each.kind == "foot_slip" for each in report.stretches):
        notes.append("the file has no root columns, so the root stands still and the legs move the feet")
    _warn(notes)
    result, lines = _describe(report, table)
    result["warnings"] = [*checker.warnings, *table.warnings, *notes]
    if arguments.repair:
        repair_options = options | {"blend_time": arguments.blend_time, "clearance": arguments.clearance}
        with progress_bar("repairing", len(report.findings), "finding") as bar:
            repair = repair_trajectory(*trajectory, **repair_options, progress=bar.update)
        table.save_as(arguments.output, repair.poses, repair.T_world_root)
        report, (change, summary) = repair.report, _describe_change(body, table, repair, arguments.output)
        left, listed = _describe(report, table)
        result |= {"ok": report.ok, "repair": change | left}
        lines += [summary, *(listed if report.ok else ["not mended:", *listed])]
        if plot:
            mended = body, repair.poses, report.times, repair.T_world_root, checker
            report = check_trajectory(*mended, **options, measure_clearance=True)
    if plot:
        picture = io.BytesIO()
        draw_margins(report, first if arguments.repair else None).save(picture, "PNG")
        write_atomically(plot, picture.getvalue())
    if arguments.json:
        print_json(result)
    else:
        print(*lines, sep="\n")
    return int(not report.ok)


def _times(table: TrajectoryFile, arguments: argparse.Namespace) -> Array | float:
    if arguments.dt is not None:
        return float(arguments.dt)
    if table.times is None:
        raise InputError(f"'{arguments.file}' has no column 'time': give the time step with --dt SECONDS")
    table.check_times()
    return table.times


def _warn(warnings: list[str]) -> None:
    for warning in warnings:
        print(f"warning: {warning}", file=sys.stderr)


def _describe(report: TrajectoryReport, table: TrajectoryFile) -> tuple[dict[str, Any], list[str]]:
    times, stretches = report.times - report.times[0], report.stretches
    result = {
        "ok": report.ok,
        "poses": len(times),
        "findings": [{**each._asdict(), "line": table.lines[each.frame]} for each in report.findings],
        "stretches": [each._asdict() for each in stretches],
    }
    lines = [f"{times[s.first]:.3f} s, line {table.lines[s.first]}, {s}" for s in stretches[:_MOST_LINES]]
    if len(stretches) > _MOST_LINES:
        kinds = ", ".join(dict.fromkeys(each.kind for each in stretches[_MOST_LINES:]))
        lines.append(f"and {len(stretches) - _MOST_LINES} more ({kinds}), which --json lists")
    faulty = len({each.frame for each in report.findings})
    verdict = f"faults in {faulty} of {len(times)} poses" if faulty else f"ok: no fault in {len(times)} poses"
    return result, [*lines, f"{verdict}, over {times[-1]:g} s"]


def _describe_change(
    body: Body, table: TrajectoryFile, repair: TrajectoryRepair, output: str
) -> tuple[dict[str, Any], str]:
    changes = np.abs(repair.poses - table.poses).max(axis=0)
    by_joint = {name: change for name, change in zip(body.joint_names, changes, strict=True) if change}
    summary = f"wrote {output}, with {len(repair.changed_frames)} poses changed"
    if by_joint:
        summary += f"; {body.joint_names[changes.argmax()]} changes most, by {changes.max():.3g}"
    return {"output": output, "changed_frames": repair.changed_frames, "joint_changes": by_joint}, summary
