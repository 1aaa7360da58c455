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
from body_tools.formats.reading.report import Report
from body_tools.formats.reading.sources import decode, read_bytes
from body_tools.geometry.mesh import TriangleMesh
from body_tools.geometry.shapes import Shape
from body_tools.geometry.transforms import Array

_HEADER_BYTES = 84
_RECORD = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attributes", "<u2")])
_LOOP = re.compile(rb"outer\s*loop([^l]*)loop")
# These three are for text in which a zero byte stands for each loop.
_NAME = re.compile(rb"solid(?:(?!facet\s+normal)[^\n\0])*")
_FACET_START = re.compile(rb"end[ \t]*facet|facet(?:(?!facet|vertex)[^\0]){0,400}\0")
_FACET_PART = re.compile(rb"facet|vertex|loop|normal")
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
            corners = _read_text(data, location, context.report)
        return Group([Shape(_welded(corners.reshape(-1, 3)))], location)


def _read_text(data: bytes, location: Location, report: Report) -> Array:
    head = decode(data[:1024]).encode().lower()
    if b"\0" in head or b"solid" not in head:
        cause = "this is no text STL, and its size does not match a binary STL's triangle count"
        raise ModelError(location, cause, "the file may be cut short; export it again")
    text = decode(data).encode().lower()
    vertex_count = text.count(b"vertex")
    enforce(vertex_count // 3, MAX_TRIANGLES, "triangles", location)
    loops = _LOOP.findall(text)
    # An infinity after each loop shows where it ends, so that a short one cannot make up for a long one.
    numbers, is_whole = _corners(b" inf ".join([*loops, b""]))
    if not (is_whole and len(numbers) == 10 * len(loops) and np.isposinf(numbers[9::10]).all()):
        _refuse_bad_loop(text, location)
    if not loops or vertex_count != 3 * len(loops) or text.count(b"facet") != 2 * len(loops):
        _refuse_unread_facet(text, location)
    if b"endsolid" not in (tail := text[text.rfind(b"endloop") + 1 :]):
        last = location._replace(line=text.count(b"\n") + 1)
        cause, fix = "the file ends without 'endsolid'", "it may be cut short; export it again"
        # Only a file that stops after a whole facet can be complete.
        if not tail.rstrip().endswith(b"facet"):
            raise ModelError(last, cause, fix)
        report.warn_of_loss(last, cause, fix)
    return numbers.reshape(-1, 10)[:, :9]


def _refuse_bad_loop(text: bytes, location: Location) -> None:
    for match in _LOOP.finditer(text):
        numbers, is_whole = _corners(match[1])
        if not is_whole or len(numbers) != 9:
            line = text.count(b"\n", 0, match.start()) + 1
            raise ModelError(
                location._replace(line=line), "a facet must have three vertices of three numbers"
            )


def _refuse_unread_facet(text: bytes, location: Location) -> None:
    """Raise if a part of a facet lies outside the loops that were read. A solid's name may hold any word."""
    outside = _LOOP.sub(lambda loop: b"\0" + b"\n" * loop[0].count(b"\n"), text)
    outside = _FACET_START.sub(lambda start: b"\n" * start[0].count(b"\n"), _NAME.sub(b"", outside))
    if stray := _FACET_PART.search(outside):
        line = outside.count(b"\n", 0, stray.start()) + 1
        fix = "a facet is 'facet normal', 'outer loop', three of 'vertex', 'endloop' and 'endfacet'"
        raise ModelError(location._replace(line=line), "this facet cannot be read", fix)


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
