"""What applies to a whole MJCF model: the compiler's settings and the default classes."""

from __future__ import annotations

import math
from dataclasses import dataclass
from pathlib import PurePosixPath

from body_tools.errors import ModelError
from body_tools.formats.mjcf.document import Document
from body_tools.formats.mjcf.values import Values
from body_tools.formats.reading.limits import MAX_NAME_LENGTH, enforce
from body_tools.formats.reading.report import Report
from body_tools.formats.syntax.xml_elements import Element

MAIN_CLASS = "main"
_WITH_DEFAULTS = ("joint", "geom", "site", "camera", "mesh", "material", "equality")


@dataclass(frozen=True)
class Compiler:
    """The settings of <compiler> that change a robot. The defaults are MuJoCo's."""

    angle_unit: float = math.pi / 180
    euler_sequence: str = "xyz"
    auto_limits: bool = True
    mesh_folder: str = ""
    texture_folder: str = ""
    strips_paths: bool = False
    inertia_from_geoms: str = "auto"
    inertia_groups: tuple[float, ...] = (0, 5)
    mesh_inertia: str = "legacy"
    least_mass: float = 0.0
    least_inertia: float = 0.0
    balances_inertia: bool = False
    total_mass: float = -1.0
    fits_bounding_box: bool = False

    def file_name(self, written: str) -> str:
        """Return an asset's file name as it is looked for."""
        return PurePosixPath(written.replace("\\", "/")).name if self.strips_paths else written


def read_compiler(document: Document) -> Compiler:
    """Read every <compiler>. A later one overrides the attributes that it has."""
    values = None
    for element in document.sections("compiler"):
        values = Values(element, values)
    if values is None:
        return Compiler()
    if values.choice("coordinate", ("local", "global"), "local") == "global":
        fix = "MuJoCo dropped this too: open and save the model with MuJoCo 2.3.3 or older"
        raise values.error("coordinate", "is 'global', which is not read", fix)
    sequence = values.text("eulerseq", "xyz").strip()
    if len(sequence) != 3 or sequence.strip("xyzXYZ"):
        raise values.error("eulerseq", f"must be three of x, y, z, X, Y and Z, not '{sequence[:80]}'")
    assets = values.text("assetdir")
    return Compiler(
        angle_unit=1.0
        if values.choice("angle", ("degree", "radian"), "degree") == "radian"
        else math.pi / 180,
        euler_sequence=sequence,
        auto_limits=values.flag("autolimits", True),
        mesh_folder=values.text("meshdir", assets).replace("\\", "/"),
        texture_folder=values.text("texturedir", assets).replace("\\", "/"),
        strips_paths=values.flag("strippath", False),
        inertia_from_geoms=values.choice("inertiafromgeom", ("auto", "true", "false"), "auto"),
        inertia_groups=tuple(values.numbers("inertiagrouprange", (0, 5))),
        mesh_inertia="exact" if values.flag("exactmeshinertia", False) else "legacy",
        least_mass=values.number("boundmass", 0.0),
        least_inertia=values.number("boundinertia", 0.0),
        balances_inertia=values.flag("balanceinertia", False),
        total_mass=values.number("settotalmass", -1.0),
        fits_bounding_box=values.flag("fitaabb", False),
    )


class Defaults:
    """The default classes. Each starts as a copy of the class around it."""

    def __init__(self, document: Document, report: Report) -> None:
        self._report = report
        self._classes: dict[str, dict[str, Values]] = {MAIN_CLASS: {}}
        for element in document.sections("default"):
            # Older files give the outermost class a name of their own.
            self._classes.setdefault(element.attributes.get("class", MAIN_CLASS), self._classes[MAIN_CLASS])
            self._read(element, self._classes[MAIN_CLASS])

    def values(self, element: Element, outer_class: str = MAIN_CLASS, kind: str = "") -> Values:
        """Return the element's attributes over the defaults for its tag, or for `kind`.

        They are those of its own `class`, or else of `outer_class`, which an enclosing body hands down.
        """
        name = self.class_in(element, "class", outer_class)
        return Values(element, self._classes[name].get(kind or element.tag))

    def class_in(self, element: Element, attribute: str, otherwise: str) -> str:
        """Return the class that the attribute names, or `otherwise` if it names none."""
        name = element.attributes.get(attribute) or otherwise
        if name not in self._classes:
            fix = self._report.suggest(name, self._classes)
            raise ModelError(element.location, f"default class '{name}' is not defined", fix)
        return name

    def _read(self, element: Element, own: dict[str, Values]) -> None:
        for item in element.children:
            if item.tag in _WITH_DEFAULTS:
                # Each element of the class reads these again.
                longest = max(map(len, item.attributes.values()), default=0)
                enforce(longest, MAX_NAME_LENGTH, "characters in an attribute of a default", item.location)
                with self._report:
                    own[item.tag] = Values(item, own.get(item.tag))
        for inner in element.find_all("default"):
            with self._report:
                if (name := Values(inner).require("class")) in self._classes:
                    cause = f"default class '{name}' is already defined"
                    raise ModelError(inner.location, cause, "rename one of the two")
                self._classes[name] = dict(own)
                self._read(inner, self._classes[name])
