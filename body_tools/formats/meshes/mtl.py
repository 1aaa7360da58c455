"""The material libraries of OBJ files. They only affect appearance, so a fault in one is a warning."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from body_tools.diagnostics import Location
from body_tools.errors import ModelError
from body_tools.formats.meshes.numbers import scan_numbers
from body_tools.formats.reading.report import Report
from body_tools.formats.reading.sources import locate, locate_asset, read_text
from body_tools.geometry.appearance import Appearance, Texture

_MOST_BYTES = 4 << 20
_COLORS = {"Kd": "diffuse", "Ke": "emissive", "Ks": "specular"}


def read_materials(uri: str, directory: Path, location: Location, report: Report) -> dict[str, Appearance]:
    try:
        path, advice = locate(uri, directory, location, report)
        if advice:
            report.warn(location, f"material library '{uri}' is missing", advice)
            return {}
        return _read_library(path, report)
    except ModelError as error:
        report.warn(error.diagnostic.location, f"{error.cause}; the materials are ignored")
        return {}


def _read_library(path: Path, report: Report) -> dict[str, Appearance]:
    materials: dict[str, Appearance] = {}
    name = None
    for number, line in enumerate(read_text(path, _MOST_BYTES).split("\n"), start=1):
        keyword, rest = [*line.strip().split(maxsplit=1), "", ""][:2]
        if keyword == "newmtl":
            name = rest
            materials[name] = Appearance()
        elif name is not None and keyword == "map_Kd" and rest:
            uri = rest.split()[-1] if rest.startswith("-") else rest
            image = locate_asset("texture", uri, path.parent, Location(str(path), number), report)
            materials[name] = replace(materials[name], texture=Texture(image))
        elif name is not None and (fields := _read_numbers(keyword, rest)):
            materials[name] = replace(materials[name], **fields)
    return materials


def _read_numbers(keyword: str, rest: str) -> dict[str, Any]:
    numbers = scan_numbers(rest.encode())[0]
    if not len(numbers) or not np.isfinite(numbers).all():
        return {}
    values = numbers.tolist()
    if keyword in _COLORS:
        return {_COLORS[keyword]: tuple((values * 3)[:3])}
    by_keyword = {
        "Ka": {"ambient": min(max(values), 1.0)},
        "Ns": {"specular_exponent": values[0]},
        "d": {"transparency": 1 - values[0]},
    }
    # Exporters disagree on which end of Tr is opaque, and no one means an invisible part.
    return {"transparency": values[0]} if keyword == "Tr" and values[0] < 1 else by_keyword.get(keyword, {})
