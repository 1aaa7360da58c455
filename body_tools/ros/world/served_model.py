"""What the services work on. A reload replaces it whole, so one query never sees two models."""

from __future__ import annotations

from functools import cached_property, lru_cache, partial

from body_tools.kinematics import Balance, IKSolver
from body_tools.model.body import Body
from body_tools.ros.world.collision_world import CollisionWorld
from body_tools.ros.world.query_frames import QueryFrames
from body_tools.ros.world.robot_state import StateSource

_MOST_CACHED_SOLVERS = 64


class ServedModel:
    def __init__(self, body: Body, states: StateSource, frames: QueryFrames, world: CollisionWorld) -> None:
        self.body, self.states, self.frames, self.world = body, states, frames, world
        # Setting a solver up costs far more than a solve.
        self.solver = lru_cache(_MOST_CACHED_SOLVERS)(partial(IKSolver, body))

    @cached_property
    def balance(self) -> Balance:
        """Raises IKError for a body with no feet."""
        return Balance(self.body)
