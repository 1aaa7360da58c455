"""The parameters of any node that asks about the robot in its world, and those of one other body."""

from __future__ import annotations

from dataclasses import dataclass

from body_tools.ros.node.parameters import (
    FRAME,
    NAMES,
    NOT_NEGATIVE,
    NUMBERS,
    POSE,
    WORDS,
    StateSettings,
    setting,
)


@dataclass(frozen=True)
class WorldSettings(StateSettings):
    require_measured_state: bool = setting(
        False, "Fail a query that needs a driven joint not given or measured."
    )
    world_frame: str = setting(
        "", "The TF frame of the world; empty for the model's own. Takes no prefix.", FRAME
    )
    tf_timeout: float = setting(0.2, "Seconds that a query waits for a transform.", NOT_NEGATIVE)
    collision_rules: str = setting(
        "", "Collision rules after the model's: a YAML list, or @FILE or @FILE.srdf."
    )
    collision_from_visual: list[str] = setting(
        [], "Links, or [all], that collide with their visual shapes if they have no others.", NAMES
    )
    default_chain_level: int = setting(1, "The chain level for a file without collision rules.", NOT_NEGATIVE)
    collision_detection: bool = setting(True, "Check the robot at all, against itself or other bodies.")
    self_collision_detection: bool = setting(True, "Check the robot against itself.")


@dataclass(frozen=True)
class OtherBodySettings:
    """The parameters below other_body.<name>."""

    model_file: str = setting("", "The other body's model.")
    xacro_args: str = setting("", "The arguments of model_file, as in 'height:=1.5'.", WORDS)
    primitive: str = setting("", "In place of model_file: box, sphere, cylinder, cone or capsule.")
    sizes: list[float] = setting([], "The primitive's x, y and z, or radius, or radius and height.", NUMBERS)
    pose: list[float] = setting([], "Its root link's pose in frame_id; by default as in its file.", POSE)
    frame_id: str = setting("", "The frame of pose; empty for the world.", FRAME)
    collision_detection: bool = setting(True, "Check this body against the others.")
    self_collision_detection: bool = setting(False, "Check this body against itself.")
    movable: bool = setting(False, "Check its fixed links against those of other bodies too.")
