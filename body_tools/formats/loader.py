"""Picks the reader for a model, and makes a Body of what it read."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from pathlib import Path

import numpy as np

from body_tools.diagnostics import Location
from body_tools.errors import ModelError
from body_tools.formats.additional import read_additional
from body_tools.formats.body.files import read_yaml_model
from body_tools.formats.context import Context, Report
from body_tools.formats.draft import Draft, draft_of_mesh, validate
from body_tools.formats.meshes.library import MESH_FORMATS, MeshLibrary
from body_tools.formats.sources import regular_file_size
from body_tools.model.body import Body

_YAML_SUFFIXES = (".body", ".yaml", ".yml")


def load(path: str | os.PathLike[str]) -> Body:
    """The model in a Body, sidecar, VRML, URDF, xacro or mesh file. No mesh is read until it is needed.

    Raises ModelError, which names file, line and cause. What was merely odd is in `Body.warnings`.
    """
    return load_with_report(path, Report())


def load_with_report(path: str | os.PathLike[str], report: Report) -> Body:
    given = Path(path)
    if "\0" in str(given):
        raise ModelError(None, f"{str(given)!r} is not a file name")
    # Meshes are read later, perhaps from another working directory.
    return _build(lambda context: context.read_model(given.absolute()), report, given)


def _read_model(path: Path, context: Context) -> Draft:
    regular_file_size(path)
    suffix = path.suffix.lower()
    if suffix in _YAML_SUFFIXES:
        return read_yaml_model(path, context)
    if suffix in MESH_FORMATS:
        return draft_of_mesh(path, context)
    known = ", ".join([*_YAML_SUFFIXES, ".urdf", ".xacro", *MESH_FORMATS])
    raise ModelError(Location(str(path)), f"unknown kind of model file '{path.suffix}'", f"known: {known}")


def _build(read: Callable[[Context], Draft], report: Report, path: Path | None) -> Body:
    context = Context(report, _read_model, functools.cache(MeshLibrary))
    # Overflow gives infinities, which `validate` refuses with a line number.
    with np.errstate(all="ignore"):
        draft = read(context)
        links = validate(draft, report)
        additional = read_additional(draft.info, links, draft.angle_unit)
        parts = links, draft.devices, draft.extra_joints, additional
        return Body(draft.name, *parts, report.diagnostics, path, draft.urdf)
