"""The JSON of a glTF or GLB file, and the buffers and images that it names."""

from __future__ import annotations

import base64
import hashlib
import json
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from body_tools.diagnostics import Location
from body_tools.errors import ModelError
from body_tools.files import mesh_cache_folder, write_atomically
from body_tools.formats.reading.limits import MAX_MESH_BYTES, MAX_VALUES, enforce
from body_tools.formats.reading.report import Report
from body_tools.formats.reading.sources import decode, locate_asset, locate_model, read_bytes

# A GLB file has a header, and then chunks that each start with their length and their type.
_GLB_HEADER_BYTES = 12
_CHUNK_HEADER_BYTES = 8


class GltfFile:
    """`tree` is the parsed JSON. trimesh is given only bytes from here, so it opens no file itself."""

    def __init__(self, path: Path, report: Report) -> None:
        self.location, self._directory, self._report = Location(str(path)), path.parent, report
        data = read_bytes(path, MAX_MESH_BYTES)
        self._size, self._image_bytes = len(data), 0
        own_buffer = memoryview(b"")
        if data.startswith(b"glTF"):
            text, rest = self._split_chunk(memoryview(data)[_GLB_HEADER_BYTES:])
            data, own_buffer = bytes(text), self._split_chunk(rest)[0] if rest else own_buffer
        self.tree = self._parse(data)
        self.buffers = [
            memoryview(self._read_buffer(buffer["uri"])) if "uri" in buffer else own_buffer
            for buffer in self.tree.get("buffers", [])
        ]
        for buffer, content in zip(self.tree.get("buffers", []), self.buffers, strict=True):
            if len(content) < buffer["byteLength"]:
                name = buffer.get("uri", "its own")[:60]
                raise self._cut_short(f"buffer '{name}' has {len(content)} of {buffer['byteLength']} bytes")

    def image(self, index: int) -> Path:
        """Return an image's file. One that the model embeds is written to the mesh cache."""
        image = self.tree["images"][index]
        if (uri := image.get("uri")) is None:
            view = self.tree["bufferViews"][image["bufferView"]]
            content = bytes(self.buffers[view["buffer"]][view.get("byteOffset", 0) :][: view["byteLength"]])
        elif uri.startswith("data:"):
            content = _embedded(uri)
        else:
            return locate_asset("texture", unquote(uri), self._directory, self.location, self._report)
        self._image_bytes += len(content)
        enforce(self._image_bytes, MAX_MESH_BYTES, "bytes of embedded images", self.location)
        suffix = ".png" if content.startswith(b"\x89PNG") else ".jpg"
        path = mesh_cache_folder() / (hashlib.sha256(content).hexdigest()[:32] + suffix)
        if not (path.is_file() and path.stat().st_size == len(content)):
            write_atomically(path, content)
        return path

    def _split_chunk(self, data: memoryview) -> tuple[memoryview, memoryview]:
        end = _CHUNK_HEADER_BYTES + int.from_bytes(data[:4], "little")
        if end > len(data):
            raise self._cut_short("a chunk ends after the end of the file")
        return data[_CHUNK_HEADER_BYTES:end], data[end:]

    def _parse(self, data: bytes) -> Any:
        enforce(data.count(b",") + data.count(b"["), MAX_VALUES, "JSON values", self.location)
        try:
            tree = json.loads(decode(data).rstrip("\0"), parse_float=_number)
        except json.JSONDecodeError as error:
            raise ModelError(
                self.location._replace(line=error.lineno), f"invalid glTF: {error.msg}"
            ) from None
        except RecursionError:
            raise ModelError(self.location, "past the limit of nesting for JSON") from None
        if not (version := str(tree["asset"]["version"])).startswith("2"):
            raise ModelError(self.location, f"glTF {version[:20]} is not read", "export it as glTF 2.0")
        return tree

    def _read_buffer(self, uri: str) -> bytes:
        if uri.startswith("data:"):
            return _embedded(uri)
        path = locate_model(unquote(uri), self._directory, self.location, self._report)
        content = read_bytes(path, MAX_MESH_BYTES)
        self._size += len(content)
        enforce(self._size, MAX_MESH_BYTES, "bytes in a mesh and its buffers", self.location)
        return content

    def _cut_short(self, cause: str) -> ModelError:
        return ModelError(
            self.location, f"invalid glTF: {cause}", "the file may be cut short; export it again"
        )


def _number(text: str) -> float:
    """glTF lets an index or a count be written as 12.0."""
    value = float(text)
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


def _embedded(uri: str) -> bytes:
    return base64.b64decode(uri.partition(",")[2])
