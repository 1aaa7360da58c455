"""Picks the reader for a model, and makes a Body of what it read."""

from __future__ import annotations

import functools
import gc
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from body_tools.diagnostics import Location
from body_tools.errors import InputError, ModelError
from body_tools.formats.additional import read_additional
from body_tools.formats.body.files import read_yaml_model
from body_tools.formats.mesh_library import MESH_READERS, MeshLibrary
from body_tools.formats.mjcf.inherent import on_top_of
from body_tools.formats.mjcf.robot import read_mjcf
from body_tools.formats.reading.context import Context
from body_tools.formats.reading.draft import Draft, draft_of_mesh
from body_tools.formats.reading.limits import MAX_TEXT_BYTES, enforce
from body_tools.formats.reading.recording import recorded
from body_tools.formats.reading.report import Report
from body_tools.formats.reading.sources import regular_file_size
from body_tools.formats.reading.validation import validate
from body_tools.formats.reading.xacro_args import XacroArgs, as_xacro_texts
from body_tools.formats.syntax.xml_tree import parse_xml, read_xml_text, top_tag
from body_tools.formats.urdf.macros import expand_xacro
from body_tools.formats.urdf.robot import read_urdf
from body_tools.formats.vrml.humanoid import read_vrml_model
from body_tools.model.body import Body

_YAML_SUFFIXES = (".body", ".yaml", ".yml")
_XML_SUFFIXES = (".xml", ".mjcf")
_URDF_TEXT = "<URDF text>"


def load(path: str | os.PathLike[str], xacro_args: XacroArgs | None = None) -> Body:
    """Read a robot model from a file.

    The file's extension selects the format, in any letter case. Mesh files are only looked for here, and are
    read when their triangles are first needed. Loading never reaches the network.

    Args:
        path: A Body file or a sidecar (`.body`, `.yaml`, `.yml`), an OpenHRP VRML model (`.wrl`), a `.urdf`
            or `.xacro` file, MJCF (`.xml`, `.mjcf`), or a mesh (`.stl`, `.obj`, `.dae`, `.gltf`, `.glb`,
            `.ply`, `.scen`). A mesh becomes one fixed link.
        xacro_args: Values for a xacro file's arguments, by name: text, numbers, booleans or paths. They win
            over a sidecar's `xacro_args` and the file's defaults. A name that the file lacks is a warning.

    Returns:
        The model, in metres, radians and kilograms whatever units the file uses. Its `warnings` list the
        faults that did not stop the load, such as a misspelt key or a missing mesh.

    Raises:
        ModelError: The file cannot be read, is not a valid model, or is past a size limit. The message gives
            the file, the line and the cause.
        InputError: `xacro_args` is not such a mapping.
    """
    return load_with_report(path, Report(), xacro_args)


def load_urdf(text: str, directory: str | os.PathLike[str] | None = None) -> Body:
    """Read a robot model from URDF text, such as the value of `robot_description`.

    Args:
        text: The URDF document. It is not expanded as xacro.
        directory: The folder at which relative mesh and texture paths start. The default is the working
            directory.

    Returns:
        The model, with a free root link. Its `urdf` is `text`, and its `path` is None.

    Raises:
        ModelError: The text is not a valid URDF robot, or is past a size limit. The message gives the line,
            and calls the file `<URDF text>`.
    """
    base = Path(directory or "").absolute()
    enforce(len(text), MAX_TEXT_BYTES, "characters of text", Location(_URDF_TEXT))
    return _read_and_build(lambda context: read_urdf(text, _URDF_TEXT, base, context), Report(), None)


def load_with_report(
    path: str | os.PathLike[str], report: Report, xacro_args: XacroArgs | None = None
) -> Body:
    """Load a model as `load` does, and collect its diagnostics in `report`."""
    given = Path(path)
    if "\0" in str(given):
        raise ModelError(None, f"{str(given)!r} is not a file name")
    # Meshes are read later, perhaps from another working directory.
    absolute = given.absolute()
    texts = {} if xacro_args is None else as_xacro_texts(xacro_args)

    def read(context: Context) -> Draft:
        with context.with_xacro_args(texts, lambda _: Location(str(absolute))):
            return context.read_model(absolute)

    return _read_and_build(read, report, given)


def _read_model(path: Path, context: Context) -> Draft:
    recorded("look-up", f"size of {path}", lambda: b"%d" % regular_file_size(path))
    suffix = path.suffix.lower()
    if suffix in _YAML_SUFFIXES:
        return read_yaml_model(path, context)
    if suffix == ".wrl":
        return read_vrml_model(path, context)
    if suffix == ".urdf":
        return read_urdf(read_xml_text(path, MAX_TEXT_BYTES), str(path), path.parent, context)
    if suffix == ".xacro":
        return _read_xacro(path, context)
    if suffix in _XML_SUFFIXES:
        return _read_xml(path, context)
    if suffix in MESH_READERS:
        return draft_of_mesh(context.mesh_file(path, Location(str(path))))
    if suffix == ".sdf":
        fix = "give the robot's URDF or MJCF, or convert this file to one"
        raise ModelError(Location(str(path)), "SDF, the format of Gazebo, is not read", fix)
    known = ", ".join([*_YAML_SUFFIXES, ".urdf", ".xacro", *_XML_SUFFIXES, *MESH_READERS])
    raise ModelError(Location(str(path)), f"unknown kind of model file '{path.suffix}'", f"known: {known}")


def _read_xacro(path: Path, context: Context) -> Draft:
    return read_urdf(expand_xacro(path, context), f"{path} (expanded)", path.parent, context)


def _read_xml(path: Path, context: Context) -> Draft:
    """Read a file whose extension does not tell its format, by its top element."""
    text = read_xml_text(path, MAX_TEXT_BYTES)
    tag = top_tag(text)
    if tag == "robot" and "<xacro:" in text:
        return _read_xacro(path, context)
    if tag == "robot":
        return read_urdf(text, str(path), path.parent, context)
    top = parse_xml(text, str(path))
    if top.tag in ("mujoco", "mujocoinclude"):
        return read_mjcf(top, path, context)
    raise ModelError(top.location, f"the top element is <{top.tag}>, not URDF's <robot> or MJCF's <mujoco>")


@contextmanager
def _without_cycle_collection(report: Report) -> Iterator[None]:
    """Pause the garbage collector, which would scan a large file's nodes repeatedly and free nothing."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not report.keeps_going:
            # These refer to nodes, which refer to the report. Without that cycle, the nodes are freed now.
            report.key_finders.clear()
        if was_enabled:
            gc.enable()


def _read_and_build(read: Callable[[Context], Draft], report: Report, path: Path | None) -> Body:
    # `check` lists what its meshes lose, so it needs no log of that.
    library = functools.partial(MeshLibrary, logs_losses=not report.keeps_going)
    context = Context(report, _read_model, functools.cache(library))
    # Overflow gives infinities, which `validate` refuses with a line number.
    with np.errstate(all="ignore"), _without_cycle_collection(report):
        return build_body(read(context), report, path)


def build_body(draft: Draft, report: Report, path: Path | None = None) -> Body:
    """Validate a draft of any format, and make a Body of it that carries the report's warnings."""
    draft = replace(draft, links=validate(draft, report))
    links, additional = read_additional(draft, report)
    if draft.inherent is not None:
        additional = on_top_of(draft.inherent, additional)
    parts = links, draft.devices, draft.extra_joints, additional
    try:
        return Body(draft.name, *parts, report.diagnostics, path, draft.urdf, draft.urdf_directory)
    except InputError as error:
        raise ModelError(draft.links[0].location, f"the model's numbers overflow: {error}") from None
