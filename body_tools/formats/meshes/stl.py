"""STL, binary or text."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from body_tools.diagnostics import Location
from body_tools.errors import ModelError
from body_tools.formats.meshes.building import reported_at
from body_tools.formats.meshes.numbers import scan_numbers
from body_tools.formats.reading.context import Context
from body_tools.formats.reading.limits import MAX_MESH_BYTES, MAX_TRIANGLES, enforce
from body_tools.formats.reading.parts import Group
from body_tools.formats.reading.sources import decode, read_bytes
from body_tools.geometry.mesh import TriangleMesh
from body_tools.geometry.shapes import Shape
from body_tools.geometry.transforms import Array

_HEADER_BYTES = 84
_RECORD = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attributes", "<u2")])
_LOOP = re.compile(rb"outer\s+loop([^l]*)loop")
_NO_SEPARATORS = bytes.maketrans(b",#", b"??")


def read_scene(path: Path, context: Context) -> Group:
    location = Location(str(path))
    data = read_bytes(path, MAX_MESH_BYTES)
    count = int.from_bytes(data[80:_HEADER_BYTES], "little")
    surplus = len(data) - _HEADER_BYTES - count * _RECORD.itemsize
    # Some exporters pad a binary file. Text never passes for one, as its "count" is far too large.
    with reported_at(location, "STL"):
        if surplus == 0 or (count and 0 < surplus < _RECORD.itemsize):
            enforce(count, MAX_TRIANGLES, "triangles", location)
            corners = np.frombuffer(data, _RECORD, count, _HEADER_BYTES)["corners"]
        else:
            corners = _read_text(data, location)
        return Group([Shape(_welded(corners.reshape(-1, 3)))], location)


def _read_text(data: bytes, location: Location) -> Array:
    head = decode(data[:1024]).encode().lower()
    if b"\0" in head or b"solid" not in head:
        cause = "this is no text STL, and its size does not match a binary STL's triangle count"
        raise ModelError(location, cause, "the file may be cut short; export it again")
    text = decode(data).encode().lower()
    enforce(text.count(b"endloop"), MAX_TRIANGLES, "triangles", location)
    loops = _LOOP.findall(text)
    numbers, is_whole = _corners(b" ".join(loops))
    if is_whole and len(numbers) == 9 * len(loops) and b"endsolid" in text[text.rfind(b"endloop") + 1 :]:
        return numbers
    for match in _LOOP.finditer(text):
        numbers, is_whole = _corners(match[1])
        if not is_whole or len(numbers) != 9:
            line = text.count(b"\n", 0, match.start()) + 1
            raise ModelError(
                location._replace(line=line), "a facet must have three vertices of three numbers"
            )
    last = location._replace(line=text.count(b"\n") + 1)
    raise ModelError(last, "the file ends without 'endsolid'", "it may be cut short; export it again")


def _corners(loops: bytes) -> tuple[Array, bool]:
    text = loops.translate(_NO_SEPARATORS).replace(b"vertex", b" ").replace(b"end", b" ")
    numbers, end = scan_numbers(text)
    return numbers, end == len(text)


def _welded(corners: Array) -> TriangleMesh:
    """Return an indexed mesh, in which the vertices that STL repeats for each triangle are merged."""
    points = corners.astype(np.float64) + 0.0
    # Sorting by one mixed key is several times as fast as by rows. A clash only leaves a vertex unwelded.
    order = np.argsort(points @ (1.0, 0.754877666246693, 0.569840290998053))
    ordered = points[order]
    is_first = np.ones(len(points), dtype=bool)
    is_first[1:] = (ordered[1:] != ordered[:-1]).any(axis=1)
    faces = np.empty(len(points), dtype=np.int32)
    faces[order] = np.cumsum(is_first) - 1
    return TriangleMesh(ordered[is_first], faces)
