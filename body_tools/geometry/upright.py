"""Primitives as commands and ROS messages give them: by name, and with the round ones along Z."""

from __future__ import annotations

import math
from collections.abc import Sequence

from body_tools.errors import InputError, UnknownNameError
from body_tools.geometry.primitives import Box, Capsule, Cone, Cylinder, Sphere
from body_tools.geometry.shapes import Shape
from body_tools.geometry.transforms import frozen

PRIMITIVE_SIZES = {
    "box": ("x", "y", "z"),
    "sphere": ("radius",),
    "cylinder": ("radius", "height"),
    "cone": ("radius", "height"),
    "capsule": ("radius", "height"),
}

_ROUND = {"cylinder": Cylinder, "cone": Cone, "capsule": Capsule}
# Our round primitives lie along Y. This turns one to lie along Z.
Y_TO_Z = frozen([[1, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])


def upright_primitive(kind: str, sizes: Sequence[float]) -> Shape:
    """Return a shape centred on its origin, from a key of `PRIMITIVE_SIZES` and those sizes in metres.

    Raises InputError for an unknown kind, a wrong count of sizes, or one that is not finite and above 0.
    """
    if kind not in PRIMITIVE_SIZES:
        raise UnknownNameError("primitive", kind, PRIMITIVE_SIZES)
    if len(sizes) != len(PRIMITIVE_SIZES[kind]) or not all(0 < size < math.inf for size in sizes):
        wanted = ", ".join(PRIMITIVE_SIZES[kind])
        raise InputError(f"a {kind} takes {wanted} in metres, finite and above 0, not {list(sizes)}")
    if kind == "box":
        return Shape(Box((sizes[0], sizes[1], sizes[2])))
    return Shape(Sphere(sizes[0])) if kind == "sphere" else Shape(_ROUND[kind](sizes[0], sizes[1]), Y_TO_Z)
