"""TF and the query services for a real robot. It never publishes joint states."""

from body_tools.ros.launching import robot_launch
from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    return robot_launch()
