"""A URDF link's <inertial> element."""

from __future__ import annotations

from typing import Any

from body_tools.errors import ModelError
from body_tools.formats.reading.report import Report
from body_tools.formats.syntax.xml_elements import Element
from body_tools.formats.urdf.values import number, read_placement
from body_tools.geometry.transforms import Array, frozen


def read_inertial(link: Element, report: Report) -> dict[str, Any]:
    """Return a Link's mass, centre of mass and inertia.

    CAD exporters write NaN for a part with no volume, which is a warning. A mistyped mass or centre is an
    error, because balance would be judged without it.
    """
    if (inertial := link.find("inertial")) is None:
        return {}
    fields: dict[str, Any] = {}
    translation = R = None
    if not _warn_of_nan(inertial.find("origin"), "the centre of mass is put at the link's origin", report):
        translation, R = read_placement(inertial)
    if translation:
        fields["center_of_mass"] = frozen(translation)
    if (mass := inertial.find("mass")) is not None and not _warn_of_nan(mass, "the link has no mass", report):
        fields["mass"] = number(mass, "value")
    if (inertia := inertial.find("inertia")) is not None:
        try:
            tensor = _read_tensor(inertia)
            fields["inertia"] = tensor if R is None else R @ tensor @ R.T
        except ModelError as error:
            report.warn(inertia.location, f"{error.cause}; the inertia is read as zero", error.diagnostic.fix)
    return fields


def _read_tensor(inertia: Element) -> Array:
    xx, yy, zz = number(inertia, "ixx"), number(inertia, "iyy"), number(inertia, "izz")
    xy, xz, yz = number(inertia, "ixy", 0.0), number(inertia, "ixz", 0.0), number(inertia, "iyz", 0.0)
    return frozen(((xx, xy, xz), (xy, yy, yz), (xz, yz, zz)))


def _warn_of_nan(element: Element | None, outcome: str, report: Report) -> bool:
    """Warn if an attribute of the element holds NaN, and return whether one does."""
    if element is None or "nan" not in " ".join(element.attributes.values()).lower():
        return False
    report.warn(element.location, f"<{element.tag}> holds NaN, so {outcome}", "give finite numbers")
    return True
