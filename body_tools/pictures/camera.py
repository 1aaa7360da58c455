"""Where a picture is taken from."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType

import numpy as np

from body_tools.errors import InputError
from body_tools.geometry.transforms import Array, finite_array, transform
from body_tools.pictures.projection_kernel import moved

MOST_ZOOM = 1000.0

# The eye stands this many radii from its target, so nothing is ever behind it.
_DISTANCE = 4.5
_FILL = 0.86


@dataclass(frozen=True)
class View:
    """The direction from which a picture is taken, and its magnification.

    `VIEWS` holds the named ones: "oblique", "front", "back", "left", "right", "top" and "bottom".

    Attributes:
        azimuth: The camera's angle about the world's Z axis, from +X towards +Y, in radians.
        elevation: The camera's angle above the horizon, in radians, from -pi/2 to pi/2.
        zoom: The magnification, from 0.001 to 1000. At 1 the whole model fits.
        look_at: The name of a frame to put in the middle of the picture. With None, the model is centred.

    Raises:
        InputError: A number is not finite, or is out of its range.
    """

    azimuth: float = math.radians(32)
    elevation: float = math.radians(14)
    zoom: float = 1.0
    look_at: str | None = None

    def __post_init__(self) -> None:
        finite_array((self.azimuth, self.elevation, self.zoom), (3,), "the view")
        if abs(self.elevation) > math.pi / 2 + 1e-9:
            raise InputError(f"the elevation must be within 90 degrees, not {math.degrees(self.elevation):g}")
        if not 1 / MOST_ZOOM <= self.zoom <= MOST_ZOOM:
            raise InputError(f"the zoom must be from {1 / MOST_ZOOM:g} to {MOST_ZOOM:g}, not {self.zoom:g}")


# The views that `render` takes by name. The front of a model is +X.
VIEWS: Mapping[str, View] = MappingProxyType(
    {
        "oblique": View(),
        "front": View(0.0, 0.0),
        "back": View(math.pi, 0.0),
        "left": View(math.pi / 2, 0.0),
        "right": View(-math.pi / 2, 0.0),
        "top": View(0.0, math.pi / 2),
        "bottom": View(0.0, -math.pi / 2),
    }
)


def facing_axes(azimuth: float, elevation: float) -> Array:
    """Return the axes of a camera at these angles, as rows that point right, down and forward."""
    sa, ca, se, ce = math.sin(azimuth), math.cos(azimuth), math.sin(elevation), math.cos(elevation)
    return np.array([[-sa, ca, 0.0], [ca * se, sa * se, -ce], [-ca * ce, -sa * ce, -se]])


@dataclass(frozen=True, eq=False)
class Camera:
    """A pinhole camera. Pixel (0, 0) is the picture's upper left corner.

    Attributes:
        eye: The camera's position.
        axes: Rows that point right, down and forward.
        focal: The focal length, in pixels.
        middle: The principal point, in pixels.
    """

    eye: Array
    axes: Array
    focal: float
    middle: Array

    @classmethod
    def fitted(cls, view: View, size: tuple[int, int], points: Array, target: Array | None) -> Camera:
        """Return a camera that shows `points`, which lie within the unit sphere, centred on any `target`."""
        axes = facing_axes(view.azimuth, view.elevation)
        center = np.zeros(3) if target is None else target
        eye = center - _DISTANCE * (1 + np.linalg.norm(center) / 2) * axes[2]
        across, down, _ = cls(eye, axes, 1.0, np.zeros(2)).project(points).T
        low, high = np.array([across.min(), down.min()]), np.array([across.max(), down.max()])
        focal = _FILL * view.zoom * float(np.min(size / np.maximum(high - low, 0.02)))
        shift = focal * (low + high) / 2 if target is None else 0.0
        return cls(eye, axes, focal, np.array(size) / 2 - shift)

    def project(self, points: Array) -> Array:
        """Return the column, the row and the inverse depth of each point, of shape (N, 3)."""
        projected = moved(points, transform(-self.axes @ self.eye, self.axes))
        projected[:, 2] = 1 / projected[:, 2]
        for axis in range(2):
            projected[:, axis] = projected[:, axis] * projected[:, 2] * self.focal + self.middle[axis]
        return projected

    def direction(self, column: float, row: float) -> Array:
        """Return the direction, not normalised, of the ray from the eye through a point of the picture."""
        return np.append((np.array([column, row]) - self.middle) / self.focal, 1.0) @ self.axes
