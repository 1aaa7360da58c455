"""What the services work on. A reload replaces it whole, so one query never sees two models."""

from __future__ import annotations

from dataclasses import dataclass

from body_tools.model.body import Body
from body_tools.ros.collision_world import CollisionWorld
from body_tools.ros.query_frames import QueryFrames
from body_tools.ros.robot_state import StateSource


@dataclass(frozen=True, eq=False)
class ServedModel:
    body: Body
    states: StateSource
    frames: QueryFrames
    world: CollisionWorld
