"""Wavefront OBJ. Lines of one kind come in runs, and each run is read at once."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from body_tools.diagnostics import Location
from body_tools.errors import ModelError
from body_tools.formats.meshes.building import (
    ONLY_FACES,
    Attribute,
    Indices,
    as_indices,
    polygon_mesh,
    reported_at,
)
from body_tools.formats.meshes.mtl import read_materials
from body_tools.formats.meshes.numbers import scan_numbers
from body_tools.formats.reading.context import Context
from body_tools.formats.reading.limits import MAX_MESH_BYTES, MAX_PARTS, MAX_TRIANGLES, MAX_WORDS, enforce
from body_tools.formats.reading.parts import PARTS, Group, Part
from body_tools.formats.reading.sources import read_text
from body_tools.geometry.appearance import Appearance
from body_tools.geometry.shapes import Shape
from body_tools.geometry.transforms import Array

_STATEMENTS = re.compile(
    rb"^[^\S\n]*(?:(v[nt]?|f)[ \t].*(?:\n[ \t]*\1[ \t].*){0,20000}|([^\s#]+)(.*))", re.MULTILINE
)
# Only numbers go on in the next line. A comment or a name may end in a Windows path.
_CONTINUED = re.compile(
    rb"^[ \t]*(?:v[ntp]?|[flp]|curv2?|parm|bmat)[ \t\\](?:[^#\n]*\\\n|(?<=\\)\n)+", re.MULTILINE
)
_COMMENT = re.compile(rb"#.*")
_CORNER = re.compile(rb"([-+]?\d+)(?:/([-+]?\d*))?(?:/([-+]?\d*))?")
_WIDTHS = {b"v": 3, b"vt": 2, b"vn": 3}
_UNUSED = frozenset(b"s l p vp mg lod usemap maplib bevel c_interp d_interp shadow_obj trace_obj".split())
# These describe free-form curves. `surf` is not among them, since a surface that is left out could be hit.
_OF_CURVES = frozenset(b"cstype deg bmat step parm trim hole scrv sp end con ctech stech".split())
# These stand for a line's keyword, so that one scan of a run also tells where its lines start.
_LINE_MARK, _LINE_MARK_TEXT = -1e300, b" -1e300 "


@dataclass
class _Piece:
    """Faces with one name and one material. A row holds vertex, texture and normal; -1 ends a face."""

    name: str
    material: str
    location: Location
    corners: list[Indices] = field(default_factory=list)


def read_scene(path: Path, context: Context) -> Group:
    reader = _Reader(path, context)
    reader.read(read_text(path, MAX_MESH_BYTES).encode())
    return reader.scene()


class _Reader:
    def __init__(self, path: Path, context: Context) -> None:
        self._path, self._context = path, context
        self._rows: dict[bytes, list[Array]] = {keyword: [] for keyword in _WIDTHS}
        self._counts = dict.fromkeys(_WIDTHS, 0)
        self._colors: list[Array] = []
        self._materials: dict[str, Appearance] = {}
        self._first_curve: Location | None = None
        self._libraries: set[str] = set()
        self._pieces = [_Piece(path.stem, "", Location(str(path)))]

    def read(self, text: bytes) -> None:
        file = str(self._path)
        enforce(text.count(b"\nf "), MAX_TRIANGLES, "triangles", Location(file))
        if b"\\" in text:
            text = _CONTINUED.sub(lambda lines: lines[0].replace(b"\\\n", b" "), text)
        line, offset = 1, 0
        for count, match in enumerate(_STATEMENTS.finditer(text)):
            line, offset = line + text.count(b"\n", offset, match.start()), match.start()
            location = Location(file, line)
            enforce(count, MAX_WORDS, "changes of statement", location)
            if match[1] is None:
                self._read_other(match[2], match[3].decode().strip(), location)
                continue
            run = _COMMENT.sub(b"", match[0]) if b"#" in match[0] else match[0]
            with reported_at(location, "OBJ"):
                if match[1] == b"f":
                    self._read_faces(run, location)
                else:
                    self._read_points(match[1], run, location)

    def scene(self) -> Group:
        points = {key: np.vstack([np.empty((0, _WIDTHS[key])), *rows]) for key, rows in self._rows.items()}
        colors = np.vstack([np.empty((0, 3)), *self._colors])
        named: dict[str, list[Part]] = {}
        for piece in self._pieces:
            if piece.corners:
                vertex, tex_coord, normal = np.vstack(piece.corners).T
                with reported_at(piece.location, "OBJ"):
                    mesh = polygon_mesh(
                        points[b"v"],
                        vertex,
                        normals=Attribute(points[b"vn"], normal),
                        colors=Attribute(colors) if len(colors) == len(points[b"v"]) else None,
                        tex_coords=Attribute(points[b"vt"], tex_coord),
                    )
                named.setdefault(piece.name, []).append(
                    Shape(mesh, appearance=self._materials.get(piece.material))
                )
        location = Location(str(self._path))
        if not named:
            raise ModelError(location, "the file holds no faces", "export it again")
        if self._first_curve:
            self._context.report.warn_of_loss(self._first_curve, *ONLY_FACES)
        return Group([Group(shapes, location, name=name) for name, shapes in named.items()], location)

    def _read_other(self, keyword: bytes, rest: str, location: Location) -> None:
        last = self._pieces[-1]
        if keyword in (b"o", b"g"):
            self._pieces.append(_Piece(rest.split()[0] if rest else last.name, last.material, location))
        elif keyword == b"usemtl":
            self._pieces.append(_Piece(last.name, rest, location))
        elif keyword == b"mtllib":
            if rest and rest not in self._libraries and len(self._libraries) < 100:
                self._libraries.add(rest)
                self._materials |= read_materials(rest, self._path.parent, location, self._context.report)
        elif keyword in (b"curv", b"curv2"):
            self._first_curve = self._first_curve or location
        elif keyword == b"surf":
            raise ModelError(location, "free-form surfaces are not read", "export the mesh as polygons")
        elif keyword not in _UNUSED and keyword not in _OF_CURVES:
            raise ModelError(
                location, f"the statement {keyword[:40].decode(errors='replace')!r} cannot be read"
            )
        enforce(len(self._pieces), MAX_PARTS, PARTS, location)

    def _read_points(self, keyword: bytes, run: bytes, location: Location) -> None:
        run = run.replace(b"nan(ind)", b"nan")
        numbers = _scan(run.replace(keyword, _LINE_MARK_TEXT), location)
        starts = np.flatnonzero(numbers == _LINE_MARK) + 1
        lengths = np.diff(starts, append=len(numbers) + 1) - 1
        if lengths.min() < (needed := 1 if keyword == b"vt" else 3):
            line = (location.line or 1) + int(lengths.argmin())
            raise ModelError(location._replace(line=line), f"'{keyword.decode()}' needs {needed} numbers")
        columns = np.arange(_WIDTHS[keyword])
        rows = numbers.take(starts[:, None] + columns, mode="clip")
        self._rows[keyword].append(np.where(columns < lengths[:, None], rows, 0.0))
        self._counts[keyword] += len(starts)
        if keyword == b"v" and lengths.min() >= 6:
            self._colors.append(numbers[starts[:, None] + 3 + columns])

    def _read_faces(self, run: bytes, location: Location) -> None:
        words = run.split()
        width = min(words[1].count(b"/"), 2) + 1 if len(words) > 1 else 1
        if run.count(b"/") != (width - 1) * (len(words) - run.count(b"f")) or re.search(rb"/(?:\s|$)", run):
            run, width = _CORNER.sub(lambda m: b"/".join(index or b"0" for index in m.groups()), run), 3
        text = run.replace(b"//", b"/0/").replace(b"/", b" ").replace(b"f", _LINE_MARK_TEXT * width)
        numbers = _scan(text, location)
        if len(numbers) != width * len(words):
            raise ModelError(location, "a face from here on has a corner that is not v, v/t, v//n or v/t/n")
        given = numbers.reshape(-1, width)
        is_mark = given[:, 0] == _LINE_MARK
        corner_counts = np.diff(np.flatnonzero(is_mark), append=len(given)) - 1
        if corner_counts.min() < 3:
            line = (location.line or 1) + int(corner_counts.argmin())
            raise ModelError(location._replace(line=line), "a face needs three corners or more")
        indices = np.zeros((len(given), 3), dtype=np.int64)
        indices[:, :width] = as_indices(np.where(is_mark[:, None], 0, given))
        # OBJ counts from 1, or back from the latest. A zero, which marks "none", becomes -1.
        indices += np.where(indices < 0, list(self._counts.values()), -1)
        if (indices[~is_mark, 0] < 0).any():
            raise ModelError(location, "a face from here on refers to a vertex before the first")
        self._context.spend(len(indices) - 3 * int(is_mark.sum()), MAX_TRIANGLES, "triangles", location)
        self._pieces[-1].corners.append(indices)


def _scan(text: bytes, location: Location) -> Array:
    numbers, end = scan_numbers(text.replace(b",", b"?"))
    if end < len(text):
        line = (location.line or 1) + text.count(b"\n", 0, end)
        word = text[end : end + 40].split()[0].decode(errors="replace")
        raise ModelError(location._replace(line=line), f"expected a number, not '{word}'")
    return numbers
