"""Rewrites the file names in a URDF's text as URIs that a program in another folder can open."""

from __future__ import annotations

import re
from pathlib import Path
from urllib.parse import unquote

from body_tools.diagnostics import Location
from body_tools.errors import ModelError
from body_tools.formats.export.omissions import Omissions
from body_tools.formats.reading.packages import search_path
from body_tools.formats.reading.report import Report
from body_tools.formats.reading.sources import locate
from body_tools.formats.syntax.xml_tree import parse_with_slips

_QUOTED = r"""(?:"[^"]*"|'[^']*')"""
# Comments and CDATA are matched only so that the tags inside them are passed over.
_FILE_NAME = re.compile(
    rf"<!--.*?-->|<!\[CDATA\[.*?\]\]>"
    rf"|(?P<start><(?:mesh|texture)\s(?:\s*[^\s=<>]+\s*=\s*{_QUOTED})*?\s*filename\s*=\s*)"
    rf"(?P<value>{_QUOTED})",
    re.DOTALL,
)
_NOWHERE = Location("robot_description")


def with_file_uris(urdf: str, directory: Path, problems: Omissions) -> str:
    """Return the text with a `file://` URI for each mesh and texture that ROS could not open as it is named.

    Everything else stays as it was, to the letter. Relative names start at `directory`. A name that leads to
    no file is kept, and is added to `problems` if it is a bare path.
    """
    report = Report()
    values: dict[str, str] = {}

    def rewritten(match: re.Match[str]) -> str:
        value = match["value"]
        if value is None:
            return match[0]
        if value not in values:
            uri = _better_uri(value, directory, report, problems)
            # A file URI is percent-encoded, so it holds nothing that XML would read as markup.
            values[value] = value if uri is None else f'"{uri}"'
        return match["start"] + values[value]

    return _FILE_NAME.sub(rewritten, urdf)


def _better_uri(quoted: str, directory: Path, report: Report, problems: Omissions) -> str | None:
    """Return the URI that should replace this attribute value, or None if it should stay."""
    try:
        name = parse_with_slips(f"<mesh filename={quoted}/>", _NOWHERE.file, report)[0].attributes["filename"]
        path, absence = locate(name.strip(), directory, _NOWHERE, report)
    except ModelError:
        return None
    if absence:
        if "://" not in name:
            problems.add("RViz cannot open a bare path, and no such file is found", name)
        return None
    return None if _ros_opens(name, path) else path.absolute().as_uri()


def _ros_opens(uri: str, path: Path) -> bool:
    """Return whether ROS's resource retriever finds `path` under this URI."""
    scheme, _, rest = uri.partition("://")
    if scheme == "package":
        # It asks the ament index alone: not ROS_PACKAGE_PATH, and not the folders above the model.
        files = [prefix / "share" / rest for prefix in search_path("AMENT_PREFIX_PATH")]
    elif scheme == "file" and rest.startswith("/") and not re.search(r"[\s#?]", rest):
        files = [Path(unquote(rest))]
    else:
        return False
    return any(_is_same_file(file, path) for file in files)


def _is_same_file(first: Path, second: Path) -> bool:
    try:
        return first.samefile(second)
    except (OSError, ValueError):
        return False
