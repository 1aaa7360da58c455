"""What the services work on. A reload replaces it whole, so one query never sees two models."""

from __future__ import annotations

from functools import lru_cache, partial

from body_tools.collision import CollisionChecker
from body_tools.kinematics import Balance, IKSolver
from body_tools.ros.node.model_source import PinnedModel
from body_tools.ros.world.budget import Budget
from body_tools.ros.world.checkers import WorldChecker, checker_for
from body_tools.ros.world.collision_world import CollisionWorld
from body_tools.ros.world.description import OtherBody, World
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
        self._balance = lru_cache(1)(partial(Balance, self.body))
        self._holding = lru_cache(1)(self._make_holding)

    def budget(self) -> Budget:
        """Start a request's time. Do so after the waits that happen only once, for meshes and for TF."""
        return Budget(self._time_limit)

    def balance(self) -> Balance:
        """Return the balance of the robot with what it holds now. Raises IKError for a body with no feet."""
        return self._balance(self.holding())

    def holding(self) -> CollisionChecker:
        """Return a checker with no pairs that knows what the robot holds now, and so its mass."""
        return self._holding(tuple(self.world.current.held.items()))

    def doubt_about_mass(self) -> str:
        """Return a warning if a node withholds its copy of the world, which does not stop a query of mass."""
        if self.world.is_whole_soon():
            return ""
        return "a mass that was held before this node started is not known yet, and is left out"

    def _make_holding(self, held: tuple[tuple[str, OtherBody], ...]) -> CollisionChecker:
        # Not the checker of the queries, which needs the rules to hold and every other body to be usable.
        robot = WorldChecker.of_robot(CollisionChecker(self.body, collision_detection=False))
        return checker_for(World(dict(held)), robot).checker
