"""Numbers and transforms in the forms that model files have them."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from body_tools.geometry.transforms import Array

# The rounding error that a few rotations leave in place of a zero.
_NOISE = 1e-15
_RIGHT_ANGLE_TOLERANCE = 1e-12


def number_text(value: float) -> str:
    """The shortest text that reads back as the same number."""
    return repr(float(value) + 0.0).removesuffix(".0")


def numbers_text(values: Iterable[float]) -> str:
    return " ".join(map(number_text, values))


def rows_text(row_format: str, rows: NDArray[np.generic]) -> str:
    """Each row through `row_format`, in one formatting call, since a mesh has many."""
    return (row_format * len(rows)) % tuple(rows.ravel().tolist())


def without_noise(values: Iterable[float]) -> list[float]:
    return [0.0 if abs(value) < _NOISE else float(value) for value in values]


def rotation_and_scale(T: Array) -> tuple[Array, Array] | None:
    """R and s with `T[:3, :3] == R * s`, or None under shear or collapse. A mirror makes s[0] negative."""
    linear = T[:3, :3]
    with np.errstate(all="ignore"):
        scale = np.linalg.norm(linear, axis=0)
        R = linear / scale
        if not np.abs(R.T @ R - np.eye(3)).max() < _RIGHT_ANGLE_TOLERANCE:
            return None
    scale = np.array([float(f"{factor:.14g}") for factor in scale])
    if np.linalg.det(R) < 0:
        R[:, 0], scale[0] = -R[:, 0], -scale[0]
    return R, scale
