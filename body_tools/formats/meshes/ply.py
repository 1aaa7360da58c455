"""PLY, text or binary, through trimesh.

trimesh reads a short row or a cut text file in silence, so this checks the rows against the header first.
"""

from __future__ import annotations

import io
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from body_tools.diagnostics import Location
from body_tools.errors import ModelError
from body_tools.formats.meshes.building import Attribute, equal_polygons, polygon_mesh
from body_tools.formats.meshes.numbers import scan_numbers
from body_tools.formats.meshes.trimesh_calls import reading_with_trimesh
from body_tools.formats.reading.context import Context
from body_tools.formats.reading.limits import MAX_MESH_BYTES, MAX_NUMBERS, MAX_TRIANGLES, enforce
from body_tools.formats.reading.parts import Group
from body_tools.formats.reading.sources import decode, locate_asset, read_bytes
from body_tools.geometry.appearance import Appearance, Texture
from body_tools.geometry.shapes import Shape

_MOST_HEADER_BYTES = 1 << 16
_BINARY = re.compile(rb"^[ \t]*format[ \t]+binary", re.MULTILINE)
_HEADER_END = re.compile(rb"(?:^|\r)[ \t]*end_header[ \t]*\r?\n", re.MULTILINE)
_TEXTURE_FILE = re.compile(r"^[ \t]*comment[ \t]+TextureFile[ \t]+(\S.*)", re.MULTILINE | re.IGNORECASE)


class _Element(NamedTuple):
    """A kind of row, how many there are, and for each of its properties whether it is a list."""

    name: str
    rows: int
    lists: list[bool]


def read_scene(path: Path, context: Context) -> Group:
    location = Location(str(path))
    data = read_bytes(path, MAX_MESH_BYTES)
    is_binary = _BINARY.search(data, 0, _MOST_HEADER_BYTES) is not None
    data = data if is_binary else decode(data).encode()
    if (end := _HEADER_END.search(data, 0, _MOST_HEADER_BYTES)) is None:
        raise ModelError(location, "this is no PLY file: it has no 'end_header'", "export it again")
    header, body = decode(data[: end.end()]), data[end.end() :]
    lines, elements = _read_header(header, location)
    if not is_binary:
        body = _checked_rows(body, elements, location._replace(line=header.count("\n") + 1))
    appearance = None
    if image := _TEXTURE_FILE.search(header):
        texture = locate_asset("texture", image[1].strip(), path.parent, location, context.report)
        appearance = Appearance(texture=Texture(texture))
    with reading_with_trimesh(location, "PLY"):
        arrays = _load("".join(lines).encode() + body, appearance is not None, location)
        return Group([_shape(arrays, appearance)], location)


def _read_header(header: str, location: Location) -> tuple[list[str], list[_Element]]:
    """Return the header's lines without comments, which trimesh allows only in places, and its elements."""
    lines: list[str] = []
    elements: list[_Element] = []
    for number, line in enumerate(header.split("\n"), 1):
        match words := line.split():
            case ["element", name, rows] if rows.isdecimal() and len(rows) < 20:
                elements.append(_Element(name, int(rows), []))
            case ["property", _, _] | ["property", "list", _, _, _] if elements:
                elements[-1].lists.append(len(words) > 3)
            case ["element" | "property", *_]:
                raise ModelError(location._replace(line=number), f"this PLY {words[0]} cannot be read")
            case ["ply" | "PLY" | "format" | "end_header", *_]:
                pass
            case _:
                continue
        lines.append(" ".join(words) + "\n")
    faces = sum(element.rows for element in elements if element.name == "face")
    enforce(faces, MAX_TRIANGLES, "triangles", location)
    enforce(sum(element.rows for element in elements), MAX_NUMBERS, "vertices and faces", location)
    if not faces:
        raise ModelError(location, "the file holds no faces", "export a mesh, not a point cloud")
    if not any(line.endswith((" vertex_index\n", " vertex_indices\n")) for line in lines):
        raise ModelError(location, "the faces have no list 'vertex_indices'", "export it again")
    return lines, elements


def _checked_rows(body: bytes, elements: list[_Element], start: Location) -> bytes:
    """Return the text's rows without blank lines. Raise if they are not the rows that the header declares."""
    first_line = start.line or 1
    if (end := scan_numbers(body.replace(b",", b"?").replace(b"#", b"?"))[1]) < len(body):
        word = body[end : end + 40].split()[0].decode(errors="replace")
        line = first_line + body.count(b"\n", 0, end)
        raise ModelError(start._replace(line=line), f"expected a number, not '{word}'")
    rows = ((line, row) for line, row in enumerate(io.BytesIO(body), first_line) if row.strip())
    past_the_end = first_line + body.count(b"\n"), b""
    kept = bytearray()
    for element in elements:
        for count in range(element.rows):
            line, row = next(rows, past_the_end)
            if not row:
                cause = f"the file ends after {count} of its {element.rows} {element.name} rows"
                raise ModelError(start._replace(line=line), cause, "it may be cut short; export it again")
            if not _fits(row.split(), element):
                raise ModelError(start._replace(line=line), f"this {element.name} does not fit the header")
            kept += row
    if surplus := next(rows, None):
        raise ModelError(start._replace(line=surplus[0]), "the header does not count this row")
    return bytes(kept)


def _fits(words: list[bytes], element: _Element) -> bool:
    needed = 0
    for is_list in element.lists:
        if is_list:
            if needed >= len(words) or not words[needed].isdigit() or len(words[needed]) > 9:
                return False
            needed += int(words[needed])
        needed += 1
    return needed == len(words)


def _load(data: bytes, has_texture: bool, location: Location) -> dict[str, Any]:
    from trimesh.exchange.ply import load_ply

    try:
        return dict(load_ply(io.BytesIO(data), fix_texture=has_texture, skip_materials=True))
    except ValueError as error:
        if "unexpected length" not in str(error):
            raise
        cause = "this binary PLY is cut short, or mixes faces with different numbers of corners"
        raise ModelError(location, cause, "export it again, as triangles or as text") from None


def _shape(arrays: dict[str, Any], appearance: Appearance | None) -> Shape:
    normals = colors = tex_coords = None
    if appearance and "visual" in arrays:
        # trimesh has split the vertices along the texture's seams, so their other values no longer fit.
        tex_coords = Attribute(arrays["visual"].uv)
    else:
        if (given := arrays.get("vertex_normals")) is not None:
            normals = Attribute(given)
        for key, per_vertex in (("face_colors", False), ("vertex_colors", True)):
            if (given := arrays.get(key)) is not None and (per_vertex or len(given) == len(arrays["faces"])):
                full = np.iinfo(given.dtype).max if given.dtype.kind == "u" else 1.0
                colors = Attribute(np.clip(given[:, :3] / full, 0, 1), per_vertex=per_vertex)
    polygons = equal_polygons(arrays["faces"])
    mesh = polygon_mesh(arrays["vertices"], polygons, normals=normals, colors=colors, tex_coords=tex_coords)
    return Shape(mesh, appearance=appearance if tex_coords else None)
