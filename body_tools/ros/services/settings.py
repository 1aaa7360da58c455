"""The parameters of body_query_server."""

from __future__ import annotations

from dataclasses import dataclass

from body_tools.ros.node.parameters import NAMES, NOT_NEGATIVE, POSITIVE, RATE_OR_OFF, setting
from body_tools.ros.world.settings import WorldSettings


@dataclass(frozen=True)
class ServerSettings(WorldSettings):
    other_bodies: list[str] = setting(
        [], "Names of further bodies, each set up under other_body.<name>.", NAMES
    )
    monitor_rate: float = setting(
        0.0, "Messages a second on collision_status; 0 turns the monitor off.", RATE_OR_OFF
    )
    monitor_margin: float = setting(
        0.02, "The monitor lists pairs nearer than this, in metres.", NOT_NEGATIVE
    )
    marker_rate: float = setting(10.0, "Updates a second of the RViz markers; 0 turns them off.", RATE_OR_OFF)
    moveit_namespace: str = setting("", "Where to offer MoveIt's services and topics; empty for nowhere.")
    request_time_limit: float = setting(
        5.0, "Seconds after which IK, balance, or a check of poses, a motion or a trajectory fails.", POSITIVE
    )
