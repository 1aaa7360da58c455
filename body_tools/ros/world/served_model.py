"""What the services work on. A reload replaces it whole, so one query never sees two models."""

from __future__ import annotations

from functools import cached_property, lru_cache, partial

from body_tools.kinematics import Balance, IKSolver
from body_tools.ros.node.model_source import PinnedModel
from body_tools.ros.world.budget import Budget
from body_tools.ros.world.collision_world import CollisionWorld
from body_tools.ros.world.query_frames import QueryFrames
from body_tools.ros.world.robot_state import StateSource

_MOST_CACHED_SOLVERS = 64


class ServedModel:
    """`source` is the robot's model, and `time_limit` the seconds that a long request may take."""

    def __init__(
        self,
        source: PinnedModel,
        states: StateSource,
        frames: QueryFrames,
        world: CollisionWorld,
        time_limit: float,
    ) -> None:
        self.source, self.body = source, source.body
        self.states, self.frames, self.world = states, frames, world
        self._time_limit = time_limit
        # Setting a solver up costs far more than a solve.
        self.solver = lru_cache(_MOST_CACHED_SOLVERS)(partial(IKSolver, self.body))

    def budget(self) -> Budget:
        """Start a request's time. Do so after the waits that happen only once, for meshes and for TF."""
        return Budget(self._time_limit)

    @cached_property
    def balance(self) -> Balance:
        """Raises IKError for a body with no feet."""
        return Balance(self.body)
