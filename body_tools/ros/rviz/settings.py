"""The parameters of body_pose_publisher."""

from __future__ import annotations

from dataclasses import dataclass

from body_tools.ros.node.parameters import RATE, NodeSettings, setting


@dataclass(frozen=True)
class PoseSettings(NodeSettings):
    rate: float = setting(30.0, "Joint states a second.", RATE)
    handles: bool = setting(False, "Offer interactive markers by which to drag the pose in RViz.")
