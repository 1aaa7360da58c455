"""The smallest smooth change of a stretch of poses that keeps to linear constraints.

A change has shape (frames, width): a row for each pose, with the root's translation and rotation vector, and
then the joints. It is flattened in that order, so every matrix here is banded.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse

from body_tools.geometry.transforms import Array
from body_tools.kinematics.trajectory.footing import Mask

ROOT_COLUMNS = 6

# Steps that are shorter than this share of the smoothing time count as that long, to keep the matrix sound.
_SHORTEST_STEP = 0.01
_MOST_NEWTON_STEPS = 20
# Rows that stay broken by this much as the penalties harden are in conflict, so more stages would not help.
_CONFLICT = 5e-3


class Rows(NamedTuple):
    """Constraints on a step from the present change: `margins + matrix @ step` is at least 0, or equals 0."""

    matrix: sparse.csr_matrix
    margins: Array
    is_equal: Mask

    def violations(self, step: Array | None = None) -> Array:
        """Return the value of each row that is broken after the step, and 0 for the others."""
        values = self.margins if step is None else self.margins + self.matrix @ step
        return np.where(self.is_equal, values, np.minimum(values, 0))


def frame_rows(
    count: int, frames: NDArray[np.intp] | Array, gradients: Array, margins: Array, is_equal: bool = False
) -> Rows:
    """Make rows from gradients of shape (rows, width), each at one of `count` frames or between two."""
    width, earlier = gradients.shape[1], np.floor(frames).astype(int)
    rows, columns = np.nonzero(gradients)
    share, places = (frames - earlier)[rows], earlier[rows] * width + columns
    values, between = gradients[rows, columns], share > 0
    entries = np.append(values * (1 - share), (values * share)[between])
    indices = np.append(rows, rows[between]), np.append(places, places[between] + width)
    matrix = sparse.csr_matrix((entries, indices), shape=(len(margins), count * width))
    return Rows(matrix, margins, np.full(len(margins), is_equal))


def stack(parts: Sequence[Rows]) -> Rows:
    matrices, margins, is_equal = zip(*parts, strict=True)
    return Rows(sparse.vstack(matrices, format="csr"), np.concatenate(margins), np.concatenate(is_equal))


def differences(count: int, width: int = 1) -> sparse.csr_matrix:
    """Return the matrix that subtracts each of `count` frames from the next."""
    shape = (count - 1) * width, count * width
    return (sparse.eye(*shape, k=width) - sparse.eye(*shape)).tocsr()


class LeastChange:
    """Minimises the integral of x^2 + 2 (T x')^2 + (T^2 x'')^2 over the change x, with T the smoothing time.

    With those weights, a change fades out as a critically damped spring does, with no overshoot.

    Args:
        times: The frames' times.
        smoothing_time: T, in seconds.
        is_free: Which entries of the change may be other than 0.
        may_kink: In which steps, of shape (frames - 1, width), the change need not be smooth. Only a jump in
            the change can take a jump out of the poses.
    """

    def __init__(self, times: Array, smoothing_time: float, is_free: Mask, may_kink: Mask) -> None:
        count, self._width = is_free.shape
        self._is_free = is_free.ravel()
        steps = np.maximum(np.diff(times) / smoothing_time, _SHORTEST_STEP)
        unit = float(np.median(steps)) if count > 1 else 1.0
        spans = (np.append(steps, unit) + np.append(unit, steps)) / 2
        cost = self._per_entry(spans)
        if count > 2:
            speed = self._per_entry(1 / steps) @ differences(count, self._width)
            bend = differences(count - 1, self._width) @ speed
            cost += speed.T @ self._per_entry(2 * steps, ~may_kink) @ speed
            cost += bend.T @ self._per_entry(1 / spans[1:-1], ~(may_kink[1:] | may_kink[:-1])) @ bend
        self._cost = (cost / unit).tocsr()
        self._hardest = 1e4 * max(unit**-4, 1e4)

    def _per_entry(self, weights: Array, where: Mask | bool = True) -> sparse.csr_matrix:
        return sparse.diags((weights[:, None] * np.ones(self._width) * where).ravel(), format="csr")

    def cost(self, change: Array) -> float:
        return float(change.ravel() @ (self._cost @ change.ravel()))

    def step(self, change: Array, rows: Rows, longest: float = np.inf) -> Array:
        """Return the step after which the change is least and keeps to the rows, or breaks them least.

        The rows are penalties that grow harder in stages, since soft ones find quickly which rows matter.
        A step that has grown longer than `longest` is returned as it is.
        """
        pull, step = self._cost @ change.ravel(), np.zeros(change.size)
        entries, couplings = rows.matrix.tocoo(), np.zeros((len(rows.margins), self._width), dtype=np.bool_)
        couplings[entries.row, entries.col % self._width] = True
        couplings &= self._is_free.reshape(-1, self._width).any(axis=0)
        broken = np.inf
        for weight in np.geomspace(1e2, self._hardest, 4):
            settled = None
            for _ in range(_MOST_NEWTON_STEPS):
                violations = rows.violations(step)
                active = rows.is_equal | (violations < 0)
                if settled is not None and (active == settled).all():
                    break
                own = pull + self._cost @ step
                gradient = (own + weight * (rows.matrix.T @ violations)) * self._is_free
                if not gradient.any():
                    break
                direction = self._newton(gradient, rows.matrix[active], couplings[active], weight)
                length = self._line_search(own, direction, rows, step, weight)
                step += length * direction
                settled = active if length > 0.99 else None
                if np.abs(step).max() > longest:
                    return step.reshape(change.shape)
            before, broken = broken, np.abs(rows.violations(step)).max(initial=0)
            if broken > max(0.7 * before, _CONFLICT):
                break
        return step.reshape(change.shape)

    def _newton(self, gradient: Array, active: sparse.csr_matrix, couplings: Mask, weight: float) -> Array:
        """Solve for the columns that have a gradient, and those that an active row ties to them."""
        live = gradient.reshape(-1, self._width).any(axis=0)
        while (tied := couplings[couplings[:, live].any(axis=1)].any(axis=0) & ~live).any():
            live |= tied
        chosen = np.flatnonzero(self._is_free & np.resize(live, len(gradient)))
        part = active[:, chosen]
        lower = sparse.tril(self._cost[chosen][:, chosen] + weight * (part.T @ part))
        bands = np.zeros(((lower.row - lower.col).max() + 1, len(chosen)), order="F")
        bands[lower.row - lower.col, lower.col] = lower.data
        # This keeps rounding from making the matrix indefinite.
        bands[0] *= 1 + 1e-13
        direction = np.zeros(len(gradient))
        direction[chosen] = -linalg.solveh_banded(bands, gradient[chosen], lower=True, overwrite_ab=True)
        return direction

    def _line_search(self, own: Array, direction: Array, rows: Rows, step: Array, weight: float) -> float:
        """Return the length, up to 1, at which the penalised cost is least, by bisection of its slope."""
        rates = rows.matrix @ direction
        values = rows.margins + rows.matrix @ step
        matters = rows.is_equal | (np.minimum(values, values + rates) < 0)
        rates, values = rates[matters], values[matters]
        ceiling = np.where(rows.is_equal[matters], np.inf, 0)
        slope, curvature = own @ direction, direction @ (self._cost @ direction)
        short, long = 0.0, 1.0
        for _ in range(30):
            length = (short + long) / 2
            if slope + length * curvature + weight * rates @ np.minimum(values + length * rates, ceiling) < 0:
                short = length
            else:
                long = length
        return long
