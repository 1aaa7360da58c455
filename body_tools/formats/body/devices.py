"""Device nodes."""

from __future__ import annotations

from typing import Any

from body_tools.formats.body.values import read_rotation
from body_tools.formats.reading.devices import ANGLE_PROPERTIES, CAMERA_FORMATS, OPTICAL_FRAMES, with_defaults
from body_tools.formats.reading.spelling import key_set, spellings
from body_tools.formats.syntax.yaml_nodes import Mapping
from body_tools.geometry.transforms import Array
from body_tools.model.parts import Device

_COMMON_KEYS = key_set("type name id on translation rotation scale elements is_optional*")
_OPTICAL_KEYS = key_set("optical_frame optical_frame_rotation")
_LIGHT = "color intensity attenuation"
_PROPERTIES = {
    "ForceSensor": "max_force* max_torque*",
    "RateGyroSensor": "max_angular_velocity*",
    "AccelerationSensor": "max_acceleration*",
    "IMU": "max_angular_velocity max_acceleration",
    "Camera": "format lens_type* width height field_of_view* near_clip_distance* far_clip_distance* "
    "frame_rate* min_distance* max_distance*",
    "RangeSensor": "min_yaw_angle max_yaw_angle yaw_range*|scanAngle yaw_step*|scanStep yaw_samples "
    "min_pitch_angle max_pitch_angle pitch_range* pitch_step* pitch_samples "
    "min_distance* max_distance* scan_rate*",
    "PointLight": _LIGHT,
    "SpotLight": f"{_LIGHT} direction beam_width* cut_off_angle* cut_off_exponent*",
    **dict.fromkeys(("Holder", "Attachment", "DigitalIO", "Conveyor", "MarkerDevice", "ZmpDevice"), ""),
}
_KEYS = {kind: _COMMON_KEYS | _OPTICAL_KEYS | key_set(keys) for kind, keys in _PROPERTIES.items()}

# Each spelling of a device's node type, and the type that it stands for.
DEVICE_TYPES = {kind: kind for kind in _PROPERTIES} | {"CameraDevice": "Camera", "Imu": "IMU"}


def read_device(node: Mapping, kind: str, angle_unit: float) -> Device | None:
    """Return the device, not yet placed on a link, or None for a camera without a known format."""
    node.warn_of_misspellings(_KEYS[kind])
    name = node.text("name")
    if kind == "Camera" and (image_format := node.text("format")) not in CAMERA_FORMATS:
        problem = f"the unknown format '{image_format}'" if image_format else "no format"
        fix = node.source.report.suggest(image_format, CAMERA_FORMATS)
        (node.get("format") or node).warn(f"camera '{name}' has {problem}, so it is no device", fix)
        return None
    properties = _read_properties(node, kind, angle_unit)
    if kind == "RangeSensor":
        for axis in ("yaw", "pitch"):
            _centre_range(properties, axis)
    return Device(
        name,
        kind,
        link="",
        id=int(node.number("id", -1)),
        R_device_optical=_read_optical(node, angle_unit) if kind in ("Camera", "RangeSensor") else None,
        properties=with_defaults(kind, properties),
        location=node.location,
    )


def _read_properties(node: Mapping, kind: str, angle_unit: float) -> dict[str, Any]:
    properties = {key: value.plain() for key, value in node.entries.items() if key not in _KEYS[kind]}
    if "on" in node.entries:
        properties["on"] = node.flag("on", True)
    for name in _PROPERTIES[kind].split():
        if (value := node.get(name)) is not None:
            key = spellings(name)[0]
            is_angle = key in ANGLE_PROPERTIES or key.endswith("_range")
            properties[key] = value.as_number(key) * angle_unit if is_angle else value.plain()
    return properties


def _centre_range(properties: dict[str, Any], axis: str) -> None:
    """Turns a total range into the two ends, unless both ends are given."""
    total = properties.pop(f"{axis}_range", None)
    lower, upper = f"min_{axis}_angle", f"max_{axis}_angle"
    if lower not in properties or upper not in properties:
        properties.pop(lower, None)
        properties.pop(upper, None)
        if total is not None:
            properties[lower], properties[upper] = -total / 2, total / 2


def _read_optical(node: Mapping, angle_unit: float) -> Array:
    convention = node.text("optical_frame", "gl")
    if convention not in OPTICAL_FRAMES:
        fix = node.source.report.suggest(convention, OPTICAL_FRAMES)
        raise node.entries["optical_frame"].error(f"unknown optical_frame '{convention}'", fix)
    R = read_rotation(node, angle_unit, "optical_frame_rotation")
    flip = OPTICAL_FRAMES["gl"]
    return OPTICAL_FRAMES[convention] if R is None else OPTICAL_FRAMES[convention] @ flip @ R @ flip
