"""A body's mass: from its <inertial> or its geoms, within the compiler's bounds."""

from __future__ import annotations

import numpy as np

from body_tools.formats.mjcf.poses import ZERO, read_pose
from body_tools.formats.mjcf.settings import Compiler
from body_tools.formats.mjcf.values import Values
from body_tools.formats.reading.parts import Mass
from body_tools.geometry.transforms import ORIGIN


def read_inertial(values: Values, compiler: Compiler) -> Mass:
    values.require("mass")
    inertia = np.diag(values.numbers("diaginertia", ZERO))
    if "fullinertia" in values:
        xx, yy, zz, xy, xz, yz = values.numbers("fullinertia", ZERO * 2)
        inertia = np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
    return Mass(values.number("mass", 0.0), ORIGIN, inertia).moved(read_pose(values, compiler))


def bounded(body: Mass, compiler: Compiler) -> Mass:
    """Apply `boundmass`, `boundinertia` and `balanceinertia`."""
    inertia = body.inertia
    if (compiler.least_inertia > 0 or compiler.balances_inertia) and np.isfinite(inertia).all():
        moments, axes = np.linalg.eigh(inertia)
        moments = np.maximum(moments, compiler.least_inertia)
        if compiler.balances_inertia and moments[0] + moments[1] < moments[2]:
            moments[:] = moments.mean()
        inertia = axes * moments @ axes.T
    return Mass(
        max(body.mass, compiler.least_mass) if compiler.least_mass else body.mass, body.center, inertia
    )
