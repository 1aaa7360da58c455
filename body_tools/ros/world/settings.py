"""The parameters of any node that asks about the robot in its world, and those of one other body."""

from __future__ import annotations

from dataclasses import dataclass

from body_tools.ros.node.parameters import FRAME, NOT_NEGATIVE, POSE, StateSettings, setting


@dataclass(frozen=True)
class WorldSettings(StateSettings):
    require_measured_state: bool = setting(
        False, "Fail a query that needs a driven joint not given or measured."
    )
    world_frame: str = setting(
        "", "The TF frame of the world; empty for the model's own. Takes no prefix.", FRAME
    )
    tf_timeout: float = setting(0.2, "Seconds that a query waits for a transform.", NOT_NEGATIVE)
    collision_rules: str = setting("", "YAML list of collision rules, applied after the file's.")
    default_chain_level: int = setting(1, "The chain level for a file without collision rules.", NOT_NEGATIVE)
    collision_detection: bool = setting(True, "Check the robot at all, against itself or other bodies.")
    self_collision_detection: bool = setting(True, "Check the robot against itself.")


@dataclass(frozen=True)
class OtherBodySettings:
    """The parameters below other_body.<name>."""

    model_file: str = setting("", "The other body's model.")
    pose: list[float] = setting([], "Its root link's pose in frame_id; by default as in its file.", POSE)
    frame_id: str = setting("", "The frame of pose; empty for the world.", FRAME)
    collision_detection: bool = setting(True, "Check this body against the others.")
    self_collision_detection: bool = setting(False, "Check this body against itself.")
