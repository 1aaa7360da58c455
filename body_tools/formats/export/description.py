"""The URDF that the state publisher offers to RViz."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

from body_tools.formats.export.assets import Assets
from body_tools.formats.export.file_uris import with_file_uris
from body_tools.formats.export.omissions import Omissions
from body_tools.formats.export.stores import Cache
from body_tools.formats.export.urdf import urdf_text
from body_tools.formats.export.urdf_extras import UrdfExtras
from body_tools.model.body import Body


@dataclass(frozen=True)
class RobotDescription:
    """A URDF for RViz, as `robot_description` returns it.

    Attributes:
        text: The URDF document.
        warnings: One line for each thing that RViz will not show, such as a mesh that could not be read.
    """

    text: str
    warnings: tuple[str, ...] = ()


def robot_description(body: Body, cache: str | os.PathLike[str] | None = None) -> RobotDescription:
    """Make the URDF text with which RViz on this computer can display a model.

    A model that was loaded from URDF or xacro gives that text. Only the names of meshes and textures that
    RViz could not find, such as relative paths, are replaced by absolute `file://` URIs. Any other model
    gives a URDF with a link for each of `body.frames`, whose meshes are all named by such URIs. A mesh that
    cannot be read or stored is left out with a warning, and is not an error.

    Args:
        body: The model to describe.
        cache: The folder for converted meshes, which several processes may share. The default is
            `$XDG_CACHE_HOME/body_tools/meshes`, or else `~/.cache/body_tools/meshes`.

    Returns:
        The URDF text, and warnings about what RViz will not show.
    """
    problems = Omissions()
    if body.urdf is None:
        text = urdf_text(body, Assets(Cache(cache, problems), problems), Omissions())
    else:
        text = with_file_uris(body.urdf, body.urdf_directory or Path.cwd(), problems)
        vrml = [uri for uri in UrdfExtras(body.urdf, Omissions()).mesh_uris if uri.lower().endswith(".wrl")]
        problems.add_if_any("RViz cannot read VRML, so only the geometry markers show", vrml)
    return RobotDescription(text, problems.lines())
