"""`body-tools track`: follows targets with a `Tracker`, and can write the motion as a trajectory."""

from __future__ import annotations

import argparse
import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from body_tools.cli.checker_options import add_checker, chosen_checker
from body_tools.cli.options import add_pose, chosen_pose, is_same_file, pose_as_data, print_json
from body_tools.cli.poses import add_root, chosen_root, parse_numbers
from body_tools.cli.progress import progress_bar
from body_tools.cli.targets import add_chain, add_targets, chain_options, read_targets
from body_tools.errors import InputError
from body_tools.geometry.transforms import Array
from body_tools.kinematics import Tracker, TrackerStep
from body_tools.kinematics.ik.presets import find_frame
from body_tools.kinematics.trajectory import write_trajectory

# In metres and radians: a link this near its target has arrived.
_POSITION_TOLERANCE, _ORIENTATION_TOLERANCE = 1e-3, 1e-2
# In rad/s or m/s: a robot whose joints are all slower is at rest.
_RESTING_SPEED = 1e-3
_MOST_HELD_STEPS = 100_000
_MOST_LISTED = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_checker(parser)
    parser.add_argument("-o", "--output", metavar="FILE", help="write the motion as CSV")
    group = add_targets(parser)
    group.add_argument("--path", metavar="FILE", help="a line of LINK=POSE words for each step")
    group.add_argument("--center-of-mass", metavar="X,Y[,Z]", help="a target for it, in the world")
    group.add_argument("--dt", type=float, default=0.01, metavar="SECONDS", help="of each step (0.01)")
    group.add_argument(
        "--hold", type=float, default=5, metavar="SECONDS", help="the most to wait for rest at the end (5)"
    )
    add_pose(parser)
    add_root(parser)
    add_chain(parser)
    group = parser.add_argument_group("what is never broken")
    group.add_argument("--max-velocity", type=float, metavar="SPEED", help="for every joint (the model's)")
    group.add_argument("--max-acceleration", type=float, metavar="RATE", help="for every joint (none)")
    group.add_argument("--clearance", type=float, default=0.01, metavar="METRES", help="of each pair (0.01)")
    group.add_argument(
        "--keep-balance",
        action=argparse.BooleanOptionalAction,
        help="keep the centre of mass over the feet (if a foot is a base)",
    )
    group.add_argument(
        "--balance-margin", type=float, default=0.02, metavar="METRES", help="inside the feet's edge (0.02)"
    )


def run(arguments: argparse.Namespace) -> int:
    held_steps = _held_steps(arguments.hold, arguments.dt)
    for source in (arguments.model, arguments.path):
        if is_same_file(arguments.output, source):
            raise InputError(f"-o would overwrite '{source}'")
    center = arguments.center_of_mass
    if center is not None:
        center = parse_numbers(center, (2, 3), "--center-of-mass", "X,Y or X,Y,Z")
    tracker, targets = _set_up(arguments)
    body, first_pose, first_root = tracker.body, tracker.q, tracker.T_world_root
    steps = list(_follow(tracker, targets, arguments.dt, center, held_steps))
    if arguments.output:
        poses = [first_pose, *(step.q for step in steps)]
        roots = [first_root, *(step.T_world_root for step in steps)]
        write_trajectory(arguments.output, body, poses, arguments.dt, roots)
    result = _describe(tracker, steps, center)
    if arguments.json:
        print_json(result)
    else:
        _print_summary(result, arguments)
    return int(not result["success"])


def _held_steps(hold: float, dt: float) -> int:
    if not 0 < dt < math.inf:
        raise InputError(f"--dt must be a number of seconds above 0, not {dt:g}")
    if not 0 <= hold / dt <= _MOST_HELD_STEPS:
        raise InputError(f"--hold must be from 0 to {_MOST_HELD_STEPS} steps of --dt, not {hold:g} s")
    return round(hold / dt)


def _set_up(arguments: argparse.Namespace) -> tuple[Tracker, Array]:
    """Return the tracker in its first pose, and each step's targets in the world."""
    checker = chosen_checker(arguments)
    body = checker.body
    start, root = chosen_pose(body, arguments), chosen_root(arguments)
    rows = list(read_targets(body, start, root, arguments, arguments.path).values())
    if not rows:
        raise InputError("give a target with --target, --move or --path")
    targets = np.array([[target.pose for target in row] for row in rows])
    if arguments.frame:
        targets = body.frame_pose(find_frame(body, arguments.frame, "frame").name, start, root) @ targets
    tracker = Tracker(
        body,
        **chain_options(rows[0], arguments),
        keep_balance=arguments.keep_balance,
        balance_margin=arguments.balance_margin,
        avoid_collisions=checker,
        clearance=arguments.clearance,
        max_velocity=arguments.max_velocity,
        max_acceleration=arguments.max_acceleration,
        rest_pose=start,
    )
    tracker.reset(start, root)
    return tracker, targets


def _follow(
    tracker: Tracker, targets: Array, dt: float, center: Array | None, held_steps: int
) -> Iterator[TrackerStep]:
    """Take a step toward each set of targets, and then further steps toward the last, until it is at rest."""
    with progress_bar("tracking", len(targets), "step") as bar:
        for each in targets:
            yield tracker.step(each, dt, center)
            bar.update()
    for _ in range(held_steps):
        yield (step := tracker.step(targets[-1], dt, center))
        if _has_arrived(step, center) and np.abs(step.velocity).max(initial=0) < _RESTING_SPEED:
            return


def _center_error(step: TrackerStep, center: Array | None) -> float:
    return 0.0 if center is None else float(np.linalg.norm(step.center_of_mass[: len(center)] - center))


def _has_arrived(step: TrackerStep, center: Array | None) -> bool:
    distance = max(step.position_error, _center_error(step, center))
    return distance <= _POSITION_TOLERANCE and step.orientation_error <= _ORIENTATION_TOLERANCE


def _describe(tracker: Tracker, steps: list[TrackerStep], center: Array | None) -> dict[str, Any]:
    last = steps[-1]
    return {
        "success": _has_arrived(last, center),
        "links": tracker.links,
        "bases": tracker.bases,
        "steps": len(steps),
        "position_errors": last.position_errors,
        "orientation_errors": last.orientation_errors,
        "center_of_mass_error": _center_error(last, center),
        "largest_position_errors": np.max([step.position_errors for step in steps], axis=0),
        "least_support_margin": min(step.support_margin for step in steps),
        "limited_by": last.limited_by,
        "steps_limited_by": dict(Counter(each for step in steps for each in step.limited_by).most_common()),
        "joints": dict(zip(tracker.body.joint_names, last.q, strict=True)),
        "root_pose": pose_as_data(last.T_world_root),
    }


def _print_summary(result: dict[str, Any], arguments: argparse.Namespace) -> None:
    verdict, count = "arrived" if result["success"] else "not arrived", result["steps"]
    print(f"{verdict} after {count} steps ({count * arguments.dt:g} s), holding {', '.join(result['bases'])}")
    errors = (result[key] for key in ("position_errors", "orientation_errors", "largest_position_errors"))
    for link, distance, angle, largest in zip(result["links"], *errors, strict=True):
        print(f"  {link}: {distance:.4f} m and {angle:.4f} rad off; on the way, at most {largest:.4f} m")
    if arguments.center_of_mass is not None:
        print(f"  centre of mass: {result['center_of_mass_error']:.4f} m off")
    if math.isfinite(result["least_support_margin"]):
        print(f"least support margin: {result['least_support_margin']:.4f} m")
    for limiter, steps in list(result["steps_limited_by"].items())[:_MOST_LISTED]:
        at_end = ", and at the end" if limiter in result["limited_by"] else ""
        print(f"limited in {steps} of the steps{at_end} by {limiter}")
    if (rest := len(result["steps_limited_by"]) - _MOST_LISTED) > 0:
        print(f"and by {rest} more, which --json lists")
    if arguments.output:
        print(f"wrote {arguments.output}")
