"""An RViz 2 configuration for one model. Its topics are relative, so it follows RViz's namespace."""

from __future__ import annotations

import math
from typing import Any

import yaml

from body_tools.model.body import Body
from body_tools.model.floating import floating_parts, root_in_base
from body_tools.scene import ResourceManager

# Ogre's default vertical field of view, which RViz keeps.
_FIELD_OF_VIEW = math.radians(45)


def rviz_config(body: Body, frame_prefix: str) -> str:
    base, T_base_root = floating_parts(body).base, root_in_base(body, body.standard_pose)
    tree = body.scene_tree(body.standard_pose)
    tree.set_resource_manager(ResourceManager(skip_unreadable=True))
    radius = float(tree.bounding_radius()) or 0.5
    soles = [body.frame_pose(sole.name, body.standard_pose, T_base_root)[2, 3] for sole in body.sole_frames]
    floor = float(min(soles, default=-body.frame_pose(base, body.standard_pose)[2, 3]))
    # RobotModel joins its prefix with a slash. For any other prefix the markers show the geometry.
    fits_robot_model = frame_prefix == "" or frame_prefix.endswith("/")
    robot_model = {
        "Description Source": "Topic",
        "Description Topic": _topic("robot_description", latched=True),
        "TF Prefix": frame_prefix.removesuffix("/"),
    }
    displays = [
        _display(
            "Grid",
            "Floor",
            {
                "Cell Size": 10.0 ** round(math.log10(radius / 4)),
                "Plane Cell Count": 30,
                "Offset": {"X": 0, "Y": 0, "Z": floor},
            },
        ),
        _display("RobotModel", "Robot", robot_model, enabled=fits_robot_model),
        _display(
            "MarkerArray",
            "Robot, without mesh files",
            {"Topic": _topic("body_geometry", latched=True)},
            not fits_robot_model,
        ),
        _display("MarkerArray", "Standard pose", {"Topic": _topic("standard_pose_markers", latched=True)}),
        _display("MarkerArray", "Balance and collisions", {"Topic": _topic("body_markers")}),
        _display("MarkerArray", "Nearest points", {"Topic": _topic("collision_markers")}),
        _display("TF", "Frames", {"Marker Scale": radius / 4, "Show Arrows": False}, enabled=False),
    ]
    view = {
        "Class": "rviz_default_plugins/Orbit",
        "Name": "Current View",
        "Target Frame": "<Fixed Frame>",
        "Distance": radius / math.sin(_FIELD_OF_VIEW / 2),
        "Focal Point": {"X": 0, "Y": 0, "Z": 0},
        "Near Clip Distance": max(radius / 100, 0.001),
        "Pitch": 0.25,
        "Yaw": 0.6,
    }
    config = {
        "Panels": [{"Class": "rviz_common/Displays", "Name": "Displays"}],
        "Visualization Manager": {
            "Class": "",
            "Name": "root",
            "Enabled": True,
            "Value": True,
            "Global Options": {
                "Background Color": "48; 48; 48",
                "Fixed Frame": frame_prefix + base,
            },
            "Displays": displays,
            "Tools": [
                {"Class": f"rviz_default_plugins/{tool}"} for tool in ("MoveCamera", "Select", "Measure")
            ],
            "Views": {"Current": view},
        },
        "Window Geometry": {"Height": 900, "Width": 1300},
    }
    return yaml.safe_dump(config, allow_unicode=True, sort_keys=False)


def _display(kind: str, name: str, settings: dict[str, Any], enabled: bool = True) -> dict[str, Any]:
    return {
        "Class": f"rviz_default_plugins/{kind}",
        "Name": name,
        "Enabled": enabled,
        "Value": enabled,
        **settings,
    }


def _topic(name: str, latched: bool = False) -> dict[str, Any]:
    return {
        "Value": name,
        "Depth": 5,
        "Durability Policy": "Transient Local" if latched else "Volatile",
        "History Policy": "Keep Last",
        "Reliability Policy": "Reliable",
    }
