"""The URDF that the state publisher offers to RViz."""

from __future__ import annotations

import os
from dataclasses import dataclass

from body_tools.formats.export.assets import Assets
from body_tools.formats.export.omissions import Omissions
from body_tools.formats.export.stores import Cache
from body_tools.formats.export.urdf import urdf_text
from body_tools.formats.export.urdf_extras import UrdfExtras
from body_tools.model.body import Body


@dataclass(frozen=True)
class RobotDescription:
    """URDF `text`, and `warnings` about what RViz will miss in it."""

    text: str
    warnings: tuple[str, ...] = ()


def robot_description(body: Body, cache: str | os.PathLike[str] | None = None) -> RobotDescription:
    """A URDF for RViz on this computer, with a link for each of `body.frames`.

    A model that came from URDF or xacro gives that text. Converted meshes go into the folder `cache`, by
    default `$XDG_CACHE_HOME/body_tools/meshes`. A mesh that cannot be read or stored is left out.
    """
    if body.urdf is not None:
        return RobotDescription(body.urdf, _beyond_rviz(body.urdf))
    problems = Omissions()
    text = urdf_text(body, Assets(Cache(cache, problems), problems), Omissions())
    return RobotDescription(text, problems.lines())


def _beyond_rviz(urdf: str) -> tuple[str, ...]:
    problems = Omissions()
    for uri in UrdfExtras(urdf, Omissions()).mesh_uris:
        if uri.lower().endswith(".wrl"):
            problems.add("RViz cannot read VRML, so only the geometry markers show", uri)
        elif "://" not in uri:
            problems.add("RViz cannot open a bare path, so only the geometry markers show", uri)
    return problems.lines()
