"""`body-tools demo`: starts the real nodes, queries them as a client, and prints a report."""

from __future__ import annotations

import argparse
import os
from typing import Any

from body_tools.cli import options
from body_tools.formats import DEMO_MODEL
from body_tools.kinematics import joints_above
from body_tools.model.body import Body
from body_tools.onboarding.findings import listed
from body_tools.onboarding.verdicts import joints_at_limits, locked_joints
from body_tools.pictures import render
from body_tools.ros.entry import require_ros
from body_tools.ros.node.processes import model_arguments, private_ros_environment


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", metavar="MODEL", nargs="?", default=str(DEMO_MODEL), help="(our own humanoid)"
    )
    parser.add_argument("-o", "--output", default="demo.png", help="the picture of the IK result (demo.png)")
    options.add_xacro(parser)
    options.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    body = options.load_model(arguments)
    # The demo publishes joint states, which must never reach a real robot's nodes.
    os.environ.update(private_ros_environment())
    require_ros()
    from body_tools.ros.demo.main_job import run_demo

    report = run_demo(body, model_arguments(arguments.model, arguments.xacro))
    ik, collisions = report["ik"], report["collisions"]
    picture = render(body, body.configuration(ik["q"]), ik["T_world_root"], colliding=collisions["colliding"])
    picture.save(arguments.output)
    if arguments.json:
        options.print_json({**report, "picture": arguments.output})
    else:
        _print_report(body, report, arguments.output)
    # A tracker that refuses to begin has named a fault of the model, as a collision does.
    tracking = report["tracking"]
    return 0 if ik["success"] and collisions["success"] and tracking["success"] == tracking["enabled"] else 1


def _print_report(body: Body, report: dict[str, Any], picture: str) -> None:
    ik, collisions = report["ik"], report["collisions"]

    def print_frames(title: str, when: str) -> None:
        print(f"\n{title}, from {report['frames_from']} (m)")
        width = max(map(len, report["frames"]))
        for name, positions in report["frames"].items():
            print(f"  {name:{width}}  {options.format_numbers(positions[when], 3)}")

    print(f"{body.name}: {len(body.links)} links, {len(body.joints)} joints, {body.mass:.1f} kg")
    print_frames("TF in the standard pose", "before")
    if ik["lowered_by"]:
        print(f"\nsolve_ik: lower {ik['link']} by {ik['lowered_by']} m, holding {_joined(ik['bases'])}")
    else:
        print(f"\nsolve_ik: move {ik['link']} to a pose nearby")
    if not body.feet:
        print("  the model lists no feet; if it has legs, `body-tools init` finds them or says why not")
    print(f"  {ik['message']}: {len(ik['moved_joints'])} joints moved, error {ik['position_error']:.0e} m")
    if not ik["success"]:
        print(f"  {_cause_of_failure(body, ik)}")
    print_frames("TF after publishing the answer", "after")
    print(f"\ncheck_collisions: {collisions['pair_count']} pairs")
    if not collisions["success"]:
        print(f"  failed: {collisions['message']}")
    elif collisions["colliding"]:
        print(*(f"  {first} touches {second}" for first, second in collisions["colliding"]), sep="\n")
    else:
        nearest = [f"; the nearest are {a} and {b}, {gap:.3f} m apart" for a, b, gap in collisions["nearest"]]
        print("  none collide", *nearest, sep="")
    _print_tracking(report["tracking"])
    print(f"\nPicture: {picture}")


def _joined(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def _cause_of_failure(body: Body, ik: dict[str, Any]) -> str:
    if locked := locked_joints(body):
        return f"the model's limits leave these joints no range: {listed(locked)}"
    advice = "`body-tools init` names the faults that it finds in a model"
    needed = joints_above(body, [ik["link"], *ik["bases"]])
    stopped = [name for name in joints_at_limits(body, body.configuration(ik["q"])) if name in needed]
    return f"at their limits: {listed(stopped)}; {advice}" if stopped else advice


def _print_tracking(tracking: dict[str, Any]) -> None:
    links, bases = (_joined(tracking[key]) for key in ("links", "bases"))
    print(f"\nbody_tracker: moving targets for {links}, holding {bases}")
    if tracking["ignored_pairs"]:
        print("  ignoring the pairs that touch in the standard pose; `body-tools init` writes rules for them")
    if not tracking["enabled"]:
        print(f"  not enabled: {tracking['message']}")
    elif not tracking["success"]:
        print(f"  {tracking['message']}")
    else:
        moved, error = len(tracking["moved_joints"]), tracking["position_error"]
        why = "".join(f", held back by {limit}" for limit in tracking["limited_by"][:1])
        print(
            f"  tracked for {tracking['seconds']:g} s: {moved} joints moved, median error {error:.0e} m{why}"
        )
