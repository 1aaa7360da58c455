"""Every problem in a model: what its reader says, and what only its meshes and its standard pose show."""

from __future__ import annotations

import math
import os
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from body_tools.collision.rules import PairRules
from body_tools.diagnostics import Diagnostic, Location
from body_tools.errors import InputError, ModelError
from body_tools.formats.loader import load_with_report
from body_tools.formats.mesh_library import MeshLibrary
from body_tools.formats.reading.report import Report
from body_tools.formats.reading.xacro_args import XacroArgs
from body_tools.geometry.shapes import MeshFile
from body_tools.geometry.transforms import Array
from body_tools.kinematics.balance.soles import Sole
from body_tools.model.body import Body
from body_tools.model.parts import Link
from body_tools.model.visual_collision import ONLY_VISUAL_ADVICE, describe_only_visual

# Inertia is often written with three digits, and a flat plate lies right on the bound.
_INERTIA_ROUNDING = 1e-2
_MOST_SOLE_TILT = math.radians(2)
# Each foot is compared with its shapes, which takes a walk through the whole body.
_MOST_FEET = 64


class Findings(NamedTuple):
    """`body` is None if there is an error. `problems` is in the order of files and lines."""

    body: Body | None
    problems: list[Diagnostic]


def inspect_model(path: str | os.PathLike[str], xacro_args: XacroArgs | None = None) -> Findings:
    """Reads on past errors where it can. An error is what `load` would refuse; the rest are warnings."""
    report = Report(keeps_going=True)
    body = None
    try:
        body = load_with_report(path, report, xacro_args)
    except ModelError as error:
        report.diagnostics[error.diagnostic] = None
    if body is not None:
        report.diagnostics |= dict.fromkeys(body.warnings)
        with np.errstate(all="ignore"):
            _inspect_meshes(body, report)
            _inspect_collision_shapes(body, report)
            for link in body.links:
                _inspect_inertia(link, report)
            # After an error, the pose is made of stand-in values.
            if not report.has_errors():
                _inspect_soles(body, report)
    places = {problem: problem.location or Location("") for problem in report.diagnostics}
    problems = sorted(places, key=lambda problem: (places[problem].file, places[problem].line or 0))
    return Findings(None if report.has_errors() else body, problems)


def _inspect_meshes(body: Body, report: Report) -> None:
    shapes = (shape for link in body.links for shape in (*link.visual_shapes, *link.collision_shapes))
    for mesh in dict.fromkeys(shape.geometry for shape in shapes if isinstance(shape.geometry, MeshFile)):
        # The reader has reported the missing ones.
        if not os.path.exists(mesh.path):
            continue
        try:
            mesh.load()
        except ModelError as error:
            fault = error.diagnostic
            report.warn(fault.location, fault.cause, fault.fix or "export the mesh again")
        if isinstance(mesh.reader, MeshLibrary):
            report.diagnostics |= mesh.reader.report.diagnostics


def _inspect_collision_shapes(body: Body, report: Report) -> None:
    """Name the links that can be seen but never collide. A rule that disables one says that this is meant."""
    # With too many links for a checker, there is no query to mislead.
    with suppress(InputError):
        if names := PairRules(body).only_visual_links:
            report.warn(body.link(names[0]).location, describe_only_visual(names), ONLY_VISUAL_ADVICE)


def _inspect_inertia(link: Link, report: Report) -> None:
    if link.mass <= 0:
        return
    smallest, middle, largest = np.linalg.eigvalsh(link.inertia / 2 + link.inertia.T / 2)
    slack = _INERTIA_ROUNDING * abs(largest)
    if smallest < -slack:
        fault = "one is negative"
    elif largest > smallest + middle + slack:
        fault = "the largest exceeds the sum of the others"
    else:
        return
    moments = f"{smallest:.4g}, {middle:.4g} and {largest:.4g}"
    cause = f"link '{link.name}' has an impossible inertia: of its principal moments, {moments}, {fault}"
    fix = "give it about the centre of mass, in kg m^2, and check each digit"
    report.warn(report.place_of(link, "inertia"), cause, fix)


def _inspect_soles(body: Body, report: Report) -> None:
    soles = [Sole(body, foot) for foot in body.feet[:_MOST_FEET]]
    T_world_links = body.fk(body.standard_pose)
    for sole in soles:
        _inspect_underside(sole, T_world_links, report)
    for sole in soles[1:]:
        first = soles[0]
        both = f"in the standard pose, the soles of '{first.foot.link}' and '{sole.foot.link}' are not level"
        up = first.normal(T_world_links)
        tilt = math.acos(np.clip(up @ sole.normal(T_world_links), -1, 1))
        apart = sole.center(T_world_links) - first.center(T_world_links)
        # The root's initial pose may lean, and a quadruped's round feet may stand at any angle.
        step = min(abs(apart[2]), abs(apart @ up))
        if step > sole.near_floor / 4:
            fix = "compare their sole_center, and their legs in standard_pose"
            report.warn(sole.foot.location, f"{both}: their heights differ by {step:.3g} m", fix)
        elif len(soles) == 2 and tilt > _MOST_SOLE_TILT:
            cause = f"{both}: they are tilted {math.degrees(tilt):.3g} deg from each other"
            report.warn(sole.foot.location, cause, "compare their legs in standard_pose")


def _inspect_underside(sole: Sole, T_world_links: Array, report: Report) -> None:
    try:
        underside = sole.outline(T_world_links)
    except ModelError:
        return  # Its mesh is reported.
    foot, T_world_foot = sole.foot, T_world_links[sole.link]
    points = (underside - T_world_foot[:3, 3]) @ T_world_foot[:3, :3]
    height = (foot.sole_center - points) @ sole.up
    if abs(height.max()) > sole.near_floor:
        side = "above" if height.max() > 0 else "below"
        cause = f"the sole_center of '{foot.link}' is {abs(height.max()):.3g} m {side} the foot's underside"
        axis = int(np.argmax(np.abs(sole.up)))
        fix = f"the underside is at {'xyz'[axis]} = {points[height.argmax(), axis]:.4g}"
        report.warn(foot.location, cause, fix)
