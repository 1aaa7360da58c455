"""The parameters of body_state_publisher."""

from __future__ import annotations

from dataclasses import dataclass

from body_tools.ros.node.parameters import RATE_OR_OFF, StateSettings, setting


@dataclass(frozen=True)
class PublisherSettings(StateSettings):
    publish_frequency: float = setting(
        0.0, "Most /tf messages a second, by stamp; 0 for no limit.", RATE_OR_OFF, changeable=True
    )
    ignore_timestamp: bool = setting(
        False, "Publish every joint state, whatever publish_frequency says.", changeable=True
    )
    rest_passive_joints: bool = setting(
        True, "Publish joints without an id at their initial value until measured."
    )
    publish_link_frames: bool = setting(True, "Publish a frame for each link.")
    publish_device_frames: bool = setting(True, "Publish a frame for each named device.")
    publish_optical_frames: bool = setting(True, "Publish <camera>_optical.")
    publish_sole_frames: bool = setting(True, "Publish <foot link>_sole.")
    publish_rep120_soles: bool = setting(True, "Publish l_sole and r_sole.")
    publish_base_footprint: bool = setting(True, "Publish base_footprint.")
    publish_center_of_mass: bool = setting(True, "Publish center_of_mass.")
    publish_standard_pose: bool = setting(True, "Publish the standard pose under standard_pose/.")
    publish_robot_description: bool = setting(True, "Publish the model as URDF on robot_description.")
    imu_topic: str = setting("", "A sensor_msgs/Imu topic that levels base_footprint.")
    odometry_topic: str = setting("", "A nav_msgs/Odometry topic that levels base_footprint.")
