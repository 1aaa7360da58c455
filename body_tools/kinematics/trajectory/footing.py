"""How the feet carry the body along a trajectory: which stand, the balance over them, and how they slip."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from body_tools.geometry.transforms import Array
from body_tools.kinematics.balance.soles import Sole
from body_tools.kinematics.balance.support import FloorPlanes, find_standing
from body_tools.kinematics.trajectory.motion import CHUNK
from body_tools.kinematics.trajectory.polygon_kernel import polygon_margins
from body_tools.model.body import Body

Mask = NDArray[np.bool_]

# A point of a sole that is off the floor may have travelled this many times its height. So a foot can lift,
# land and roll over its toes while it still counts as standing.
_TRAVEL_PER_RISE = 4
_COMPASS = np.array([(np.cos(angle), np.sin(angle), 0) for angle in np.arange(8) * np.pi / 4 + 0.1])


class Footing(NamedTuple):
    """The feet in N poses.

    Attributes:
        standing: Which feet stand, of shape (N, feet).
        rims: Points around each sole, in the world, of shape (N, feet, 8, 3).
        margins: How far the centre of mass is inside the support polygon, of shape (N,).
    """

    standing: Mask
    rims: Array
    margins: Array


def join_footings(parts: Iterable[Footing]) -> Footing:
    return Footing(*map(np.concatenate, zip(*parts, strict=True)))


class Drift(NamedTuple):
    """How far each standing foot is from where it was put down. Both arrays have shape (N, feet).

    Attributes:
        distances: Metres, less the travel that lifting and landing allow. It is 0 for a foot in the air.
        anchors: The frame in which the foot was put down, or the frame itself for a foot in the air.
    """

    distances: Array
    anchors: NDArray[np.intp]


class Feet:
    """Measures the feet of one body. `loaded` is that body with what it holds."""

    def __init__(self, body: Body, loaded: Body) -> None:
        self.body, self.loaded = body, loaded
        self.soles = [Sole(body, foot) for foot in body.feet]
        self.names = tuple(foot.link for foot in body.feet)
        T_world_links = body.fk(body.standard_pose)
        self._rims = [(sole.outline(T_world_links) @ _COMPASS.T).argmax(axis=0) for sole in self.soles]

    def measure(self, poses: Array, roots: Array) -> Footing:
        """Find in each pose what `Balance.support` would. No foot stands if the soles do not face down."""
        if len(poses) > CHUNK:
            chunks = (slice(start, start + CHUNK) for start in range(0, len(poses), CHUNK))
            return join_footings(self.measure(poses[chunk], roots[chunk]) for chunk in chunks)
        T_world_links = self.body.fk(poses, roots)
        standing = find_standing(self.soles, T_world_links)
        outlines = [sole.outline(T_world_links) for sole in self.soles]
        rims = np.stack([outline[:, rim] for outline, rim in zip(outlines, self._rims, strict=True)], axis=1)
        centers = self.loaded.center_of_mass(poses, roots) if self.loaded.mass else roots[:, :3, 3]
        margins, _ = self.balance(T_world_links, standing, centers)
        return Footing(standing & np.isfinite(margins)[:, None], rims, margins)

    def balance(self, T_world_links: Array, standing: Mask, centers: Array) -> tuple[Array, Array]:
        """Return the margin of each centre of mass over these feet, and its gradient, of shape (N, 3)."""
        margins, gradients = np.full(len(centers), -np.inf), np.zeros_like(centers)
        for feet in np.unique(standing[standing.any(axis=1)], axis=0):
            frames = (standing == feet).all(axis=1)
            soles = [self.soles[foot] for foot in np.flatnonzero(feet)]
            margins[frames], gradients[frames] = _margins(soles, T_world_links[frames], centers[frames])
        return margins, gradients


def _margins(soles: Sequence[Sole], T_world_links: Array, centers: Array) -> tuple[Array, Array]:
    floor = FloorPlanes(soles, T_world_links)
    outlines = [sole.outline(T_world_links) for sole in soles]
    touching = np.concatenate([floor.touches(*each) for each in zip(soles, outlines, strict=True)], axis=1)
    # This maps a level offset to the offset on the floor straight below it, along two axes of the floor.
    x, y, z = np.where(floor.face_up[:, None], floor.normals, (0, 0, 1)).T
    across = np.hypot(x, z)
    onto_floor = np.array([[across / z, x * y / (z * across)], [0 * z, 1 / across]]).transpose(2, 0, 1)
    offsets = np.concatenate([each.swapaxes(1, 2)[:, :2] for each in outlines], axis=2) - centers[:, :2, None]
    margins, directions = polygon_margins(np.matmul(onto_floor.copy(), offsets, order="C"), touching)
    gradients = np.pad((directions[:, None] @ onto_floor)[:, 0], ((0, 0), (0, 1)))
    return np.where(floor.face_up, margins, -np.inf), gradients


def runs(mask: Mask) -> Iterator[slice]:
    """Yield each run of True values."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return map(slice, edges[::2], edges[1::2])


def find_drift(footing: Footing, tolerance: float) -> Drift:
    """Follow each foot through the spans in which it stands."""
    standing, rims, _ = footing
    heights = rims[..., 2].mean(axis=2)
    heights -= np.min(heights, axis=1, keepdims=True, where=standing, initial=heights.max())
    anchors = np.repeat(np.arange(len(rims))[:, None], standing.shape[1], axis=1)
    for foot in range(standing.shape[1]):
        for span in runs(standing[:, foot]):
            # A foot counts as standing a little before it lands.
            is_down = heights[span, foot] <= heights[span, foot].min() + tolerance / 4
            anchors[span, foot] = span.start + is_down.argmax()
    shifts = rims - rims[anchors, np.arange(standing.shape[1])]
    # What all the standing feet rise by is no lift: the floor would have to rise with them.
    shared = np.min(shifts[..., 2].min(axis=2), axis=1, where=standing, initial=np.inf).clip(0)
    rises = (shifts[..., 2] - shared[:, None, None]).clip(0)
    distances = (np.linalg.norm(shifts, axis=3) - _TRAVEL_PER_RISE * rises).max(axis=2).clip(0)
    return Drift(distances, anchors)


def slipping_steps(
    footing: Footing, drift: Drift, foot: int, tolerance: float
) -> Iterator[tuple[int, float]]:
    """Yield each frame from which the foot slides on to the next, with its distance from where it stood.

    A foot that has slid and come to rest is no longer slipping, though it is still out of place.
    """
    for span in runs(footing.standing[:, foot]):
        distances = drift.distances[span, foot]
        if distances.max() <= tolerance:
            continue
        steps = np.linalg.norm(np.diff(footing.rims[span, foot], axis=0), axis=2).max(axis=1).tolist()
        values, rest = distances.tolist(), 0
        least = most = values[0]
        for now, distance in enumerate(values):
            least, most = min(least, distance), max(most, distance)
            if most - least > tolerance:
                fastest = max(steps[rest:now])
                for step in range(rest, now):
                    if steps[step] >= fastest / 4:
                        yield span.start + step, max(values[step : step + 2])
                rest, least, most = now, distance, distance
