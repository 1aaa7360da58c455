"""Finds ROS packages: on the search paths, and in source checkouts that were never built."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_MOST_MANIFEST_BYTES = 1 << 20
_MOST_SEARCHED_FOLDERS = 2_000
_IGNORE_MARKERS = frozenset(["COLCON_IGNORE", "AMENT_IGNORE", "CATKIN_IGNORE"])


def find_package(name: str, directory: Path) -> list[Path]:
    """Return the folders that may be this ROS package for a model in `directory`, the likeliest first."""
    if name in ("", ".", ".."):
        return []
    found = []
    for entry in search_path("ROS_PACKAGE_PATH"):
        found += [entry, entry / name] if entry.name == name else [entry / name]
    found += [prefix / "share" / name for prefix in search_path("AMENT_PREFIX_PATH")]
    # With `..` in it, a path's parents are not the folders above it.
    real = Path(os.path.realpath(directory)) if ".." in directory.parts else directory
    above = {folder: _package_name(folder) for folder in (real, *real.parents)}
    for folder, package in above.items():
        found += [folder, folder / name] if package == name else [folder / name]
    if folders := [folder for folder in found if os.path.isdir(folder)]:
        return folders
    # The model's own package may have neighbours, in its repository or in its workspace.
    tops = [*search_path("ROS_PACKAGE_PATH"), *(folder.parent for folder in above if above[folder])]
    tops += [folder for folder in above if folder.name == "src"]
    matches = (folder for top in tops for folder in _packages_in(top) if _package_name(folder) == name)
    return list(itertools.islice(matches, 1))


def search_path(variable: str) -> list[Path]:
    """Return the folders that an environment variable lists."""
    return [Path(entry).absolute() for entry in os.environ.get(variable, "").split(os.pathsep) if entry]


def _package_name(folder: Path) -> str | None:
    """Return the name in the folder's package.xml, or None if it has no such file that can be read."""
    if os.path.isfile(manifest := folder / "package.xml"):
        from xml.etree.ElementTree import ParseError, fromstring

        with suppress(OSError, LookupError, ValueError, ParseError), manifest.open("rb") as stream:
            return fromstring(stream.read(_MOST_MANIFEST_BYTES).lstrip()).findtext("name", "").strip()
    return None


def _packages_in(top: Path) -> Iterator[Path]:
    """Yield the folders with a package.xml at or below `top`, without those that colcon would ignore."""
    for folder, children, files in itertools.islice(os.walk(top), _MOST_SEARCHED_FOLDERS):
        if not _IGNORE_MARKERS.isdisjoint(files):
            children.clear()
        elif "package.xml" in files:
            children.clear()
            yield Path(folder)
        children[:] = sorted(child for child in children if not child.startswith("."))
