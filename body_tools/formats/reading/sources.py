"""Finding and reading the files that a model names. Nothing here reaches the network."""

from __future__ import annotations

import io
import json
import os
import re
import stat
from pathlib import Path
from urllib.parse import unquote

from body_tools.diagnostics import Location
from body_tools.errors import ModelError
from body_tools.files import refuse_lfs_pointer
from body_tools.formats.reading.limits import MAX_TEXT_BYTES, enforce
from body_tools.formats.reading.packages import find_package, search_path
from body_tools.formats.reading.recording import recorded
from body_tools.formats.reading.report import Report

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+)://(.*)", re.DOTALL)
_LONGEST_PATH = 4096
_PACKAGE_ADVICE = "source the workspace that holds it, or add its folder to ROS_PACKAGE_PATH"


def regular_file_size(path: Path) -> int:
    """Return the file's size in bytes. A FIFO or a device is refused unopened, since it may never end."""
    try:
        status = path.stat()
    except (OSError, ValueError) as error:
        raise _unreadable(path, error) from None
    if not stat.S_ISREG(status.st_mode):
        kind = "a folder" if stat.S_ISDIR(status.st_mode) else "a pipe, socket or device"
        raise ModelError(Location(str(path)), f"this is {kind}, not a regular file")
    return status.st_size


def read_bytes(path: Path, limit: int) -> bytes:
    return recorded("content", str(path), lambda: _read_from_disk(path, limit))


def _read_from_disk(path: Path, limit: int) -> bytes:
    size = regular_file_size(path)
    enforce(size, limit, "bytes in a file", Location(str(path)))
    try:
        with path.open("rb") as stream:
            data = stream.read(size)
    except OSError as error:
        raise _unreadable(path, error) from None
    refuse_lfs_pointer(path, data)
    return data


def _unreadable(path: Path, error: Exception) -> ModelError:
    return ModelError(Location(str(path)), f"cannot read the file: {getattr(error, 'strerror', error)}")


def decode(data: bytes) -> str:
    """Return the text with LF line ends. It is UTF-8, UTF-16 or UTF-32, and invalid bytes become U+FFFD."""
    # The standard library's reading of a byte-order mark lives in `json`, and suits any text.
    return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data), errors="replace").read()


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    return decode(read_bytes(path, limit))


def locate(uri: str, directory: Path, location: Location, report: Report) -> tuple[Path, str]:
    """Return the file that `uri` names from `directory`, and advice that is empty if the file exists."""
    if "\0" in uri or len(uri) > _LONGEST_PATH or not uri.strip():
        raise ModelError(location, f"{uri[:80]!r} is not a file name")
    if match := _SCHEME.fullmatch(uri):
        scheme, rest = match[1].lower(), match[2]
        if scheme == "file":
            rest = rest.removeprefix("localhost") if rest.startswith("localhost/") else rest
            choices = [directory / rest, directory / unquote(rest).replace("\0", "")]
        elif scheme in ("package", "model"):
            package, _, inside = rest.lstrip("/").partition("/")
            if (folders := report.packages.get((package, directory))) is None:
                folders = report.packages[package, directory] = find_package(package, directory)
            choices = [folder / inside.lstrip("/") for folder in folders]
            if not choices:
                return Path(package, inside), f"package '{package}' is not found: {_PACKAGE_ADVICE}"
        else:
            return Path(uri), f"'{scheme}://' is never fetched: use a path, file:// or package://"
    elif uri.startswith("${"):
        variable, _, inside = uri[2:].partition("}")
        choices = [folder / inside.lstrip("/") for folder in _variable_folders(variable)]
        if not choices:
            return Path(uri), f"${{{variable}}} is not known here: use a relative path or package://"
    else:
        choices = [directory / uri]
    return _first_existing(choices, location, report)


def locate_model(uri: str, directory: Path, location: Location, report: Report) -> Path:
    """Return the file that `uri` names, and raise ModelError if it is missing."""

    def find() -> bytes:
        path, advice = locate(uri, directory, location, report)
        if advice:
            raise ModelError(location, f"file '{uri}' is missing", advice)
        return os.fsencode(path)

    return Path(os.fsdecode(recorded("look-up", f"{uri} from {directory}", find)))


def locate_asset(kind: str, uri: str, directory: Path, location: Location, report: Report) -> Path:
    """Return the mesh or texture that `uri` names, and warn if it is missing."""
    path, advice = locate(uri, directory, location, report)
    if advice:
        report.warn(location, f"{kind} '{uri}' is missing", advice)
    return path


def _variable_folders(variable: str) -> list[Path]:
    if variable == "HOME":
        return [Path(os.path.expanduser("~"))]
    prefixes = [*search_path("AMENT_PREFIX_PATH"), Path("/usr/local"), Path("/usr")]
    shares = [share for prefix in prefixes for share in sorted(prefix.glob("share/choreonoid-*"))[::-1]]
    return {"SHARE": shares, "PROGRAM_TOP": [share.parents[1] for share in shares]}.get(variable, [])


def _first_existing(choices: list[Path], location: Location, report: Report) -> tuple[Path, str]:
    choices += [Path(str(path).replace("\\", "/")) for path in choices if "\\" in str(path)]
    for path in choices:
        if os.path.exists(path):
            return _tidy(path), ""
    for path in choices:
        if (found := _ignoring_case(path)) is not None:
            cause = f"'{path.name}' is found only in another letter case"
            report.warn(location, cause, f"write the path as it is on disk: {found}")
            return found, ""
    missing = _tidy(choices[0])
    alike = [name for name in _names_in(missing.parent) if name.lower().endswith(missing.suffix.lower())]
    absence = f"there is no {missing}"
    advice = report.suggest(missing.name, alike, absence, cutoff=0.8)
    return missing, advice if advice == absence else f"{absence}; {advice}"


def _tidy(path: Path) -> Path:
    """The path without `..`, unless a symbolic link makes that another file."""
    if ".." not in str(path):
        return path
    short = Path(os.path.normpath(path))
    return short if os.path.realpath(short) == os.path.realpath(path) else path


def _ignoring_case(path: Path) -> Path | None:
    found = Path(path.anchor)
    for part in path.parts[bool(path.anchor) :]:
        if not os.path.exists(found / part):
            matches = [name for name in _names_in(found) if name.casefold() == part.casefold()]
            if len(matches) != 1:
                return None
            part = matches[0]
        found /= part
    return _tidy(found)


def _names_in(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []
