"""What each type of device holds, whichever format it is read from."""

from __future__ import annotations

import math
from typing import Any

from body_tools.geometry.transforms import IDENTITY_ROTATION, frozen

# The rotation from a device's frame to ROS's optical frame, for each value of `optical_frame`.
OPTICAL_FRAMES = {
    "gl": frozen([[1, 0, 0], [0, -1, 0], [0, 0, -1]]),
    "cv": IDENTITY_ROTATION,
    "robotics": frozen([[0, 0, 1], [-1, 0, 0], [0, -1, 0]]),
}
CAMERA_FORMATS = ("COLOR", "DEPTH", "COLOR_DEPTH", "POINT_CLOUD", "COLOR_POINT_CLOUD")

# The properties that a Body file gives in its angle unit. A Device holds them in radians.
ANGLE_PROPERTIES = frozenset(
    ["field_of_view", "beam_width", "cut_off_angle"]
    + [key.format(axis) for axis in ("yaw", "pitch") for key in ("min_{}_angle", "max_{}_angle", "{}_step")]
)

DEFAULT_PROPERTIES: dict[str, dict[str, Any]] = {
    "Camera": {
        "lens_type": "NORMAL",
        "width": 640,
        "height": 480,
        "field_of_view": math.radians(45),
        "near_clip_distance": 0.04,
        "far_clip_distance": 200.0,
        "frame_rate": 30.0,
    },
    "RangeSensor": {
        "min_yaw_angle": math.radians(-60),
        "max_yaw_angle": math.radians(60),
        "min_pitch_angle": 0.0,
        "max_pitch_angle": 0.0,
        "min_distance": 0.1,
        "max_distance": 10.0,
        "scan_rate": 10.0,
    },
    "SpotLight": {
        "direction": (0.0, 0.0, -1.0),
        "beam_width": math.radians(90),
        "cut_off_angle": math.radians(45),
        "cut_off_exponent": 1.0,
    },
}


def with_defaults(device_type: str, properties: dict[str, Any]) -> dict[str, Any]:
    """`properties` and the type's defaults. Vectors are lists, as in plain data."""
    defaults = DEFAULT_PROPERTIES.get(device_type, {})
    if device_type == "Camera" and properties.get("format") != "COLOR":
        defaults = defaults | {"min_distance": 0.1, "max_distance": 10.0}
    complete = defaults | properties
    return {key: list(value) if isinstance(value, tuple) else value for key, value in complete.items()}
