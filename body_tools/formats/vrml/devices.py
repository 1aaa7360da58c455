"""OpenHRP's sensor and light PROTOs."""

from __future__ import annotations

from typing import Any

from body_tools.formats.reading.devices import CAMERA_FORMATS, OPTICAL_FRAMES, with_defaults
from body_tools.formats.reading.parts import without_scale
from body_tools.formats.reading.report import Report
from body_tools.formats.vrml.nodes import Node
from body_tools.geometry.transforms import Array
from body_tools.model.parts import Device

# Each PROTO's device type, and the property that each of its numeric fields becomes.
_DEVICES = {
    "ForceSensor": ("ForceSensor", {"maxForce": "max_force", "maxTorque": "max_torque"}),
    "Gyro": ("RateGyroSensor", {"maxAngularVelocity": "max_angular_velocity"}),
    "AccelerationSensor": ("AccelerationSensor", {"maxAcceleration": "max_acceleration"}),
    "VisionSensor": (
        "Camera",
        {
            "width": "width",
            "height": "height",
            "fieldOfView": "field_of_view",
            "frontClipDistance": "near_clip_distance",
            "backClipDistance": "far_clip_distance",
            "frameRate": "frame_rate",
        },
    ),
    "RangeSensor": (
        "RangeSensor",
        {
            "scanStep": "yaw_step",
            "scanRate": "scan_rate",
            "minDistance": "min_distance",
            "maxDistance": "max_distance",
        },
    ),
    "SpotLightDevice": (
        "SpotLight",
        {
            "color": "color",
            "intensity": "intensity",
            "attenuation": "attenuation",
            "direction": "direction",
            "beamWidth": "beam_width",
            "cutOffAngle": "cut_off_angle",
            "cutOffExponent": "cut_off_exponent",
        },
    ),
}
DEVICE_NODES = frozenset([*_DEVICES, "PressureSensor"])


def read_device(node: Node, link: str, T_link_node: Array, report: Report) -> Device | None:
    if node.type not in _DEVICES:
        report.warn(node.location, f"the {node.type} '{node.name}' is dropped, as in Choreonoid", "remove it")
        return None
    kind, names = _DEVICES[node.type]
    properties: dict[str, Any] = {}
    for field, name in names.items():
        if name in ("width", "height") and field in node.fields:
            properties[name] = node.integer(field, 0)
        elif count := len(node.array(field)):
            properties[name] = node.number(field, 0) if count == 1 else node.vector(field, 0, 0, 0)
    if "on" in node.fields:
        properties["on"] = node.flag("on", True)
    if kind == "Camera":
        properties["format"] = node.text("type") if node.text("type") in CAMERA_FORMATS else "COLOR"
    elif kind == "RangeSensor":
        properties.setdefault("min_distance", 0.01)
        if "scanAngle" in node.fields:
            half = node.number("scanAngle", 0) / 2
            properties |= {"min_yaw_angle": -half, "max_yaw_angle": half}
    return Device(
        node.name,
        kind,
        link,
        id=node.integer("deviceId" if "deviceId" in node.fields else "sensorId", -1),
        T_link_device=without_scale(T_link_node @ node.pose()),
        R_device_optical=OPTICAL_FRAMES["gl"] if kind in ("Camera", "RangeSensor") else None,
        properties=with_defaults(kind, properties),
        location=node.location,
    )
