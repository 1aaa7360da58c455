"""The mass, centre and inertia of geoms at a density of 1, as MuJoCo works them out."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from body_tools.formats.reading.parts import Mass
from body_tools.geometry.transforms import ORIGIN, Array

# MuJoCo takes an ellipsoid's area from Thomsen's formula, and its shell as a layer of this thickness.
_THOMSEN_POWER = 1.6075
_SHELL_THICKNESS = 1e-6


def primitive_mass(kind: str, size: Sequence[float], is_shell: bool) -> Mass:
    """Return the mass of a primitive along Z, for each cubic metre or, for a shell, each square metre.

    `size` is MuJoCo's: the radius and half the length, or the half sizes along X, Y and Z.
    """
    sizes = np.array(size)
    if kind == "box":
        mass, spread = _box(sizes, is_shell)
    elif kind == "ellipsoid":
        mass, spread = _ellipsoid(sizes, is_shell)
    else:
        mass, spread = _round(kind, sizes[0], 0.0 if kind == "sphere" else sizes[1], is_shell)
    return _from_spread(float(mass), ORIGIN, np.diag(spread))


def mesh_mass(triangles: Array, mode: str) -> Mass:
    """Return the mass of triangles of shape (F, 3, 3), by MuJoCo's `inertia` mode of a mesh.

    "exact" and "convex" sum signed tetrahedra, and "shell" the triangles. "legacy" sums tetrahedra without
    their signs, and so counts too much of a mesh that is not convex.
    """
    edges = triangles[:, 1:] - triangles[:, :1]
    normals, middles = np.cross(edges[:, 0], edges[:, 1]) / 2, triangles.mean(axis=1)
    areas = np.linalg.norm(normals, axis=1)

    def volumes_from(apex: Array) -> Array:
        volumes = np.einsum("ij,ij->i", middles - apex, normals) / 3
        return np.abs(volumes) if mode == "legacy" else volumes * np.sign(volumes.sum())

    center, masses, divisor = areas @ middles / areas.sum(), areas, 12
    if mode != "shell":
        masses = volumes_from(center)
        center = center / 4 + 3 / 4 * masses @ middles / masses.sum()
        masses, divisor = volumes_from(center), 20
    corners = triangles - center
    points = np.concatenate([corners, corners.sum(axis=1, keepdims=True)], axis=1)
    spread = (points * masses[:, None, None]).reshape(-1, 3).T @ points.reshape(-1, 3) / divisor
    return _from_spread(float(masses.sum()), center, spread)


def scaled(body: Mass, factor: float) -> Mass:
    """Return the same body at another density."""
    return Mass(body.mass * factor, body.center, body.inertia * factor)


def _from_spread(mass: float, center: Array, spread: Array) -> Mass:
    """`spread` is the integral of r r^T over the mass, with r taken from its centre."""
    return Mass(mass, center, np.trace(spread) * np.eye(3) - spread)


def _box(half: Array, is_shell: bool) -> tuple[float, Array]:
    volume = 8 * half.prod()
    if not is_shell:
        return volume, volume * half**2 / 3
    sides = volume / half
    return sides.sum(), half**2 * (sides + (sides.sum() - sides) / 3)


def _ellipsoid(half: Array, is_shell: bool) -> tuple[float, Array]:
    volume = 4 / 3 * math.pi * half.prod()
    spread = volume * half**2 / 5
    if not is_shell:
        return volume, spread
    area = 4 * math.pi * np.mean((half * np.roll(half, 1)) ** _THOMSEN_POWER) ** (1 / _THOMSEN_POWER)
    outer_volume, outer_spread = _ellipsoid(half + _SHELL_THICKNESS, False)
    return area, area * (outer_spread - spread) / (outer_volume - volume)


def _round(kind: str, radius: float, half: float, is_shell: bool) -> tuple[float, Array]:
    """A tube, with two discs or two half spheres as its ends."""
    disc = math.pi * radius**2
    tube, tube_across = (
        (4 * math.pi * radius * half, radius**2 / 2) if is_shell else (2 * half * disc, radius**2 / 4)
    )
    if kind == "cylinder":
        ends, ends_across, ends_along = 2 * disc * is_shell, radius**2 / 4, half**2
    else:
        ends, ends_across, rise = (
            (4 * disc, radius**2 / 3, radius / 2)
            if is_shell
            else (4 / 3 * disc * radius, radius**2 / 5, 3 / 8 * radius)
        )
        ends_along = half**2 + 2 * half * rise + ends_across
    across = tube * tube_across + ends * ends_across
    return tube + ends, np.array([across, across, tube * half**2 / 3 + ends * ends_along])
