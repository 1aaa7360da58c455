"""`body-tools init`: works out a sidecar for a maker's model, and says what it found."""

from __future__ import annotations

import argparse
import shlex
import sys

from tqdm import tqdm

from body_tools.cli import options
from body_tools.model.body import Body
from body_tools.onboarding import propose_sidecar
from body_tools.onboarding.proposal import check_destination
from body_tools.onboarding.study import STEPS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    parser.add_argument("-o", "--output", default="robot.yaml", metavar="SIDECAR", help="(robot.yaml)")
    parser.add_argument("--srdf", metavar="FILE", help="use its groups, named poses and disabled pairs")
    parser.add_argument("--force", action="store_true", help="overwrite the sidecar if it exists")
    parser.add_argument(
        "--picture", metavar="FILE.png", help="draw the standard pose, with the soles' frames"
    )
    options.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    check_destination(arguments.output, arguments.model, arguments.force)
    with tqdm(total=len(STEPS), desc="starting", leave=False, bar_format="{desc} ({n} of {total})") as bar:

        def show(step: str) -> None:
            bar.n += 1
            bar.set_description_str(step)

        proposal = propose_sidecar(arguments.model, arguments.srdf, options.xacro_args(arguments), show)
    body = proposal.write(arguments.output, arguments.force)
    for warning in body.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    if arguments.picture:
        _draw(body, arguments.picture)
    if arguments.json:
        findings = [finding._asdict() for finding in proposal.findings]
        options.print_json({"sidecar": arguments.output, "picture": arguments.picture, "findings": findings})
        return 0
    print(f"{body.name}: {len(body.links)} links, {len(body.joints)} joints, {body.mass:.1f} kg\n")
    for topic, certainty, text in proposal.findings:
        print(f"{topic:9}  {certainty:6}  {text}")
    written = " and ".join(filter(None, [arguments.output, arguments.picture]))
    print(f"\nWrote {written}. Review it, and try: body-tools demo {shlex.quote(arguments.output)}")
    return 0


def _draw(body: Body, path: str) -> None:
    """Draw the visual shapes with the soles' frames, or else the collision shapes with all frames."""
    from body_tools.pictures import render

    if any(link.visual_shapes for link in body.links):
        render(body, frames=[sole.name for sole in body.sole_frames]).save(path)
    else:
        render(body, shapes="collision", frames=True).save(path)
