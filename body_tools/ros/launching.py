"""The launch descriptions behind `robot.launch.py` and `display.launch.py`."""

from __future__ import annotations

import os
import shlex
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml
from ament_index_python import get_package_share_directory
from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction, RegisterEventHandler, Shutdown
from launch.event_handlers import OnShutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from body_tools.errors import BodyToolsError, InputError
from body_tools.files import write_atomically
from body_tools.formats import DEMO_MODEL, load
from body_tools.ros.node.discovery import quick_discovery_environment
from body_tools.ros.node.lifetime import PARENT_VARIABLE
from body_tools.ros.node.model_source import xacro_values
from body_tools.ros.node_table import (
    POSE_PUBLISHER,
    QUERY_SERVER,
    STATE_PUBLISHER,
    TRACKER,
    USUAL_NODES,
    NodeKind,
)
from body_tools.ros.rviz.rviz_config import HANDLES_NEED, has_marker_server, rviz_config
from launch import LaunchContext, LaunchDescription

_BOOLEANS = ["true", "false", "True", "False"]


def robot_launch() -> LaunchDescription:
    """Describe the launch for a real robot: the state publisher, the query server and, if asked, the tracker.

    Nothing in it publishes joint states. The launch ends if the state publisher does.

    Returns:
        A description with the launch arguments `model`, `xacro_args`, `require_measured_state`, `tracker`,
        `namespace`, `frame_prefix`, `moveit_namespace`, `params_file` and `use_sim_time`.
    """
    return _description(
        _robot_nodes,
        DeclareLaunchArgument("model", description="The model: a Body, VRML, URDF, xacro or sidecar file"),
        _switch("require_measured_state", True, "Fail a query that needs a joint not given or measured"),
        _switch("tracker", False, "Start body_tracker, which sends joint commands once it is enabled"),
    )


def display_launch() -> LaunchDescription:
    """Describe the launch that shows a model without a robot.

    It starts the state publisher, the query server, RViz, and either the pose publisher or
    joint_state_publisher_gui's sliders. The launch ends if the state publisher or RViz does.

    Returns:
        A description with the launch arguments `model`, `xacro_args`, `gui`, `rviz`, `handles`, `namespace`,
        `frame_prefix`, `moveit_namespace`, `params_file` and `use_sim_time`.
    """
    return _description(
        _display_nodes,
        DeclareLaunchArgument("model", default_value=str(DEMO_MODEL), description="The model file"),
        _switch("gui", False, "Use joint_state_publisher_gui's sliders in place of the standard pose"),
        _switch("rviz", True, "Start RViz"),
        _switch("handles", True, "Offer interactive markers that drag the pose, unless gui is true"),
    )


def _description(
    nodes: Callable[[LaunchContext], list[Any]], *arguments: DeclareLaunchArgument
) -> LaunchDescription:
    shared = [
        DeclareLaunchArgument(
            "xacro_args", default_value="", description="For a xacro model, as in 'height:=1.5 hands:=true'"
        ),
        DeclareLaunchArgument(
            "namespace", default_value="", description="For the nodes, topics and services"
        ),
        DeclareLaunchArgument(
            "frame_prefix", default_value="", description="Before every frame, such as r1/"
        ),
        DeclareLaunchArgument(
            "moveit_namespace", default_value="", description="Where to offer MoveIt's services, if at all"
        ),
        DeclareLaunchArgument(
            "params_file", default_value="", description="Parameters that override config/"
        ),
        _switch("use_sim_time", False, "Take the time from /clock"),
    ]
    return LaunchDescription([*arguments, *shared, OpaqueFunction(function=nodes)])


def _switch(name: str, default: bool, description: str) -> DeclareLaunchArgument:
    return DeclareLaunchArgument(
        name, default_value=str(default).lower(), choices=_BOOLEANS, description=description
    )


def _is_on(context: LaunchContext, name: str) -> bool:
    return bool(context.launch_configurations[name].lower() == "true")


def _robot_nodes(context: LaunchContext) -> list[Node]:
    forced = {QUERY_SERVER: {"require_measured_state": _is_on(context, "require_measured_state")}}
    kinds = (*USUAL_NODES, TRACKER) if _is_on(context, "tracker") else USUAL_NODES
    return [_our_node(context, kind, forced.get(kind)) for kind in kinds]


def _display_nodes(context: LaunchContext) -> list[Any]:
    given = context.launch_configurations
    actions = [_our_node(context, kind) for kind in USUAL_NODES]
    body = load(os.path.expanduser(given["model"]), xacro_values(_text(context, "xacro_args")))
    clock = {"use_sim_time": _is_on(context, "use_sim_time")}
    handles = _is_on(context, "handles") and not _is_on(context, "gui")
    if handles and not has_marker_server():
        handles, actions = False, [*actions, LogInfo(msg=HANDLES_NEED)]
    if _is_on(context, "gui"):
        zeros = {
            f"zeros.{name}": value
            for name, value in zip(body.joint_names, body.standard_pose.tolist(), strict=True)
        }
        package = "joint_state_publisher_gui"
        actions.append(
            Node(
                package=package,
                executable=package,
                namespace=_namespace(context),
                parameters=[clock, zeros],
                additional_env=quick_discovery_environment(),
            )
        )
    else:
        actions.append(_our_node(context, POSE_PUBLISHER, {"handles": handles}))
    if _is_on(context, "rviz"):
        folder = tempfile.mkdtemp(prefix="body_tools_")
        config = Path(folder, "display.rviz")
        write_atomically(config, rviz_config(body, _text(context, "frame_prefix"), handles))
        remove_folder = OpaqueFunction(function=lambda _: shutil.rmtree(folder, ignore_errors=True))
        actions += [
            RegisterEventHandler(OnShutdown(on_shutdown=[remove_folder])),
            Node(
                package="rviz2",
                executable="rviz2",
                namespace=_namespace(context),
                arguments=["-d", str(config)],
                parameters=[clock],
                additional_env=quick_discovery_environment(),
                on_exit=Shutdown(),
            ),
        ]
    return actions


def _end_the_launch(exited: Any, context: LaunchContext) -> Shutdown:
    """Shut the launch down. If the node failed, raise, since only that makes `ros2 launch` exit non-zero."""
    if exited.returncode and not context.is_shutdown:
        raise BodyToolsError(
            f"{exited.process_name} ended with status {exited.returncode}; see its message above"
        )
    return Shutdown()


def _our_node(context: LaunchContext, kind: NodeKind, forced: dict[str, Any] | None = None) -> Node:
    """Describe one of our nodes, with its parameter files and the launch arguments as parameters.

    A launch argument overrides the files' /** sections, unless it is left empty or false.
    """
    given = context.launch_configurations
    files = [os.path.join(get_package_share_directory("body_tools"), "config", "body_tools.yaml")]
    if given["params_file"]:
        files.append(os.path.expanduser(given["params_file"]))
        # launch_ros would only warn, and start the robot's nodes on their defaults.
        if not os.path.isfile(files[-1]):
            raise InputError(f"params_file {files[-1]} does not exist")
    texts = {"model_file": given["model"] and os.path.abspath(os.path.expanduser(given["model"]))}
    texts |= {name: given[name] for name in ("frame_prefix", "xacro_args")}
    if kind is QUERY_SERVER:
        texts["moveit_namespace"] = given["moveit_namespace"]
    values = {name: ParameterValue(text, value_type=str) for name, text in texts.items() if text}
    if _is_on(context, "use_sim_time"):
        values["use_sim_time"] = True
    return Node(
        package="body_tools",
        executable=kind.name,
        namespace=_namespace(context),
        parameters=[*files, {**values, **(forced or {})}],
        output="screen",
        # launch leaves its processes behind on SIGTERM, and on an error while it starts them.
        additional_env={PARENT_VARIABLE: str(os.getpid())},
        # TF is still of use without the other nodes, so only the state publisher's exit ends the launch.
        on_exit=_end_the_launch if kind is STATE_PUBLISHER else None,
    )


def _namespace(context: LaunchContext) -> str | None:
    return context.launch_configurations["namespace"] or None


def _text(context: LaunchContext, name: str) -> str:
    """Return a launch argument, or else the first parameter of its name in params_file, or empty text."""
    given, params_file = (context.launch_configurations[key] for key in (name, "params_file"))
    pending = [yaml.safe_load(Path(params_file).expanduser().read_bytes())] if params_file else []
    for section in [] if given else pending:
        if isinstance(section, dict):
            if (value := section.get(name)) is not None:
                return shlex.join(map(str, value)) if isinstance(value, list) else str(value)
            pending += section.values()
    return str(given)
