"""Sets how a process finds its peers: quickly, and for the demo and the tests on this machine alone."""

from __future__ import annotations

import ctypes
import importlib.util
import os
from pathlib import Path

from body_tools.errors import BodyToolsError

PROFILE = Path(__file__).with_name("quick_discovery.xml")
ANY_RMW_VARIABLE = "BODY_TOOLS_ALLOW_ANY_RMW"

# Fast DDS 2 reads the first of each pair, and Fast DDS 3 the second.
_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
_FILES_IN_WORKING_FOLDER = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")

_CONFINABLE_RMWS = ("rmw_fastrtps_cpp", "rmw_fastrtps_dynamic_cpp", "rmw_cyclonedds_cpp")
# Each of these can name a peer or a network interface, which ROS's own limit then does not remove.
_WAYS_OUT = (
    "ROS_STATIC_PEERS",
    "ROS_DISCOVERY_SERVER",
    "ROS2_EASY_MODE",
    "FASTDDS_ENVIRONMENT_FILE",
    "CYCLONEDDS_URI",
)


def quick_discovery_environment() -> dict[str, str]:
    """Return the variables that select our profile, or none if the user has chosen a profile.

    The profile has Fast DDS announce a process often, so that one that starts later finds it at once.
    A variable that is set but empty also counts as the user's choice. Fast DDS reads them when the process
    makes its first node, and other middleware ignores them.
    """
    if any(name in os.environ for name in _VARIABLES) or any(map(os.path.exists, _FILES_IN_WORKING_FOLDER)):
        return {}
    return dict.fromkeys(_VARIABLES, str(PROFILE))


def loopback_environment() -> dict[str, str]:
    """Return the variables that keep a process's ROS traffic on this machine.

    They replace the user's DDS configuration, which on a robot usually names the robot's network. Set them
    before `rclpy.init`.

    Raises:
        BodyToolsError: The middleware is neither Fast DDS nor Cyclone DDS, so the variables may not confine
            it, and `BODY_TOOLS_ALLOW_ANY_RMW` is not 1.
    """
    variables = {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        **dict.fromkeys(_WAYS_OUT, ""),
        **dict.fromkeys(_VARIABLES, str(PROFILE)),
        # Fast DDS would also read a profile in the working folder.
        "SKIP_DEFAULT_XML_FILE": "1",
    }
    rmw = _rmw_name()
    if rmw and rmw not in _CONFINABLE_RMWS and os.environ.get(ANY_RMW_VARIABLE) != "1":
        raise BodyToolsError(
            f"{rmw} cannot be kept on this machine, and this publishes joint states that must never reach a "
            "real robot. Set RMW_IMPLEMENTATION to rmw_fastrtps_cpp or rmw_cyclonedds_cpp, or, if no robot "
            f"can be reached, set {ANY_RMW_VARIABLE}=1"
        )
    # Later distributions warn at every start where this is set.
    return variables if _knows_discovery_range() else {**variables, "ROS_LOCALHOST_ONLY": "1"}


def _rmw_name() -> str:
    """Return the name of the middleware that rclpy will use, or nothing where there is no ROS."""
    chosen = os.environ.get("RMW_IMPLEMENTATION", "")
    if chosen or importlib.util.find_spec("rclpy") is None:
        return chosen
    from rclpy.utilities import get_rmw_implementation_identifier

    return get_rmw_implementation_identifier()


def _knows_discovery_range() -> bool:
    """Return False on Humble. This asks rcl itself, since not every installation sets ROS_DISTRO."""
    if importlib.util.find_spec("rclpy") is None:
        return False
    from rclpy.impl.implementation_singleton import rclpy_implementation

    return hasattr(ctypes.CDLL(rclpy_implementation.__file__), "rcl_get_automatic_discovery_range")
