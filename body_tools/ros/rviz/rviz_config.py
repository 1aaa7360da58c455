"""An RViz 2 configuration for one model. Its topics are relative, so it follows RViz's namespace."""

from __future__ import annotations

import importlib.util
import math
from typing import Any

import yaml

from body_tools.model.body import Body
from body_tools.model.floating import floating_parts, root_in_base
from body_tools.scene import ResourceManager

# Ogre's default vertical field of view, which RViz keeps.
_FIELD_OF_VIEW = math.radians(45)

# The namespace of the handles' topics, and the frame in which the displayed robot stands.
HANDLES, DISPLAY_WORLD = "body_handles", "display_world"
HANDLES_NEED = (
    "the handles need the ROS package interactive_markers: apt install ros-$ROS_DISTRO-interactive-markers"
)


def has_marker_server() -> bool:
    return importlib.util.find_spec("interactive_markers") is not None


def rviz_config(body: Body, frame_prefix: str, handles: bool = False) -> str:
    """With `handles` the root can move, so the fixed frame is the world and not the root."""
    base = floating_parts(body).base
    T_fixed_root = body.T_world_root if handles else root_in_base(body, body.standard_pose)
    x, y, z = body.frame_pose(base, body.standard_pose, T_fixed_root)[:3, 3].tolist()
    tree = body.scene_tree(body.standard_pose)
    tree.set_resource_manager(ResourceManager(skip_unreadable=True))
    radius = float(tree.bounding_radius()) or 0.5
    soles = [body.frame_pose(sole.name, body.standard_pose, T_fixed_root)[2, 3] for sole in body.sole_frames]
    floor = float(min(soles, default=z - body.frame_pose(base, body.standard_pose)[2, 3]))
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
                "Offset": {"X": x, "Y": y, "Z": floor},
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
    if handles:
        displays.append(_display("InteractiveMarkers", "Handles", {"Interactive Markers Namespace": HANDLES}))
    tools = ["Interact"] * handles + ["MoveCamera", "Select", "Measure"]
    view = {
        "Class": "rviz_default_plugins/Orbit",
        "Name": "Current View",
        "Target Frame": "<Fixed Frame>",
        "Distance": radius / math.sin(_FIELD_OF_VIEW / 2),
        "Focal Point": {"X": x, "Y": y, "Z": z},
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
                "Fixed Frame": frame_prefix + (DISPLAY_WORLD if handles else base),
            },
            "Displays": displays,
            "Tools": [{"Class": f"rviz_default_plugins/{tool}"} for tool in tools],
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
