"""Writing a body to files."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from body_tools.errors import InputError, UnknownNameError
from body_tools.formats.export.assets import Assets
from body_tools.formats.export.body import body_text
from body_tools.formats.export.omissions import Omissions
from body_tools.formats.export.srdf import srdf_text
from body_tools.formats.export.stores import Output, file_stem
from body_tools.formats.export.urdf import urdf_text
from body_tools.geometry.shapes import MeshFile
from body_tools.model.body import Body

EXPORT_FORMATS = ("urdf", "srdf", "body")

_SUFFIXES = {"urdf": (".urdf", ".xml"), "srdf": (".srdf", ".xml"), "body": (".body",)}


@dataclass(frozen=True)
class ExportResult:
    """What `export` wrote.

    Attributes:
        format: The format that was written: "urdf", "srdf" or "body".
        path: The model file.
        files: The model file, followed by the meshes and textures that it needs.
        omitted: One line for each thing that the export leaves out or changes, with the names of the links,
            joints or keys concerned.
    """

    format: str
    path: Path
    files: tuple[Path, ...]
    omitted: tuple[str, ...]


def export(body: Body, format: str, path: str | os.PathLike[str], *, mesh_prefix: str = "") -> ExportResult:
    """Write a model as a URDF, SRDF or Body file.

    Meshes and textures go into a folder `meshes/` beside the file. A mesh that cannot be read is listed in
    the result, and is not an error. If the export fails, every file is left as it was.

    Args:
        body: The model to write.
        format: "urdf", "srdf" or "body".
        path: The file to write, or a folder, in which the file takes the model's name. A new path with no
            extension counts as a folder. Missing folders are made.
        mesh_prefix: For URDF only, the URI by which the file refers to its own folder, such as
            `package://my_robot/urdf`. Exactly `file://` stands for the folder's absolute path. By default,
            mesh paths are relative.

    Returns:
        The paths that were written, and what the format could not hold.

    Raises:
        UnknownNameError: `format` is not in `EXPORT_FORMATS`.
        InputError: `path` has the wrong extension, is not a regular file, or is one of the model's own files;
            or `mesh_prefix` holds a control character or is given for a format other than URDF.
        BodyToolsError: A file cannot be written, or a Body file would be past the size limit.
    """
    if format not in EXPORT_FORMATS:
        raise UnknownNameError("export format", format, EXPORT_FORMATS)
    if mesh_prefix and format != "urdf":
        raise InputError(f"a mesh prefix applies to URDF only, not to {format}")
    target = _target(body, format, os.fspath(path))
    output, omissions = Output(target, _prefix(mesh_prefix, target)), Omissions()
    if format == "srdf":
        text = srdf_text(body, omissions)
    elif format == "body":
        text = body_text(body, Assets(output, omissions), omissions)
    else:
        text = urdf_text(body, Assets(output, omissions), omissions)
    return ExportResult(format, target, output.commit(text), omissions.lines())


def _target(body: Body, format: str, given: str) -> Path:
    if not given or "\0" in given:
        raise InputError(f"{given!r} is not a file name")
    path = Path(given)
    if os.path.isdir(path) or given.endswith("/") or not (path.suffix or os.path.lexists(path)):
        path /= f"{file_stem(body.name)}.{format}"
    if os.path.exists(path):
        if not os.path.isfile(path):
            raise InputError(f"{path} is not a regular file")
        if any(os.path.exists(source) and path.samefile(source) for source in set(_sources(body))):
            raise InputError(f"{path} is one of the model's own files; export to another path")
    if path.suffix.lower() not in _SUFFIXES[format]:
        raise InputError(f"the name of a {format} file must end in .{format}, unlike {path}")
    return path


def _sources(body: Body) -> Iterator[str | Path]:
    if body.path is not None:
        yield body.path
    for parts in (body.links, body.devices, body.feet):
        yield from (part.location.file for part in parts if part.location)
    for link in body.links:
        for shape in (*link.visual_shapes, *link.collision_shapes):
            if isinstance(shape.geometry, MeshFile):
                yield shape.geometry.path


def _prefix(given: str, target: Path) -> str:
    if not given.isprintable():
        raise InputError(f"the mesh prefix {given!r} holds a control character")
    prefix = target.parent.resolve().as_uri() if given == "file://" else given
    return prefix if not prefix or prefix.endswith("/") else f"{prefix}/"
