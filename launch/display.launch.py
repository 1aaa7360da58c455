"""A model in RViz with no robot: the nodes of robot.launch.py, a pose with handles or sliders, and RViz."""

from body_tools.ros.launching import display_launch
from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    return display_launch()
