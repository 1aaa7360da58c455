"""The IK behind the balance moves: the legs follow the root, or the root follows the centre of mass."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from body_tools.geometry.transforms import Array
from body_tools.kinematics.ik.options import POSITION_TOLERANCE, SolveOptions
from body_tools.kinematics.ik.plan import Plan
from body_tools.kinematics.ik.posture import Posture, masses_of
from body_tools.kinematics.ik.ranges import allowed_slots
from body_tools.kinematics.ik.result import IKResult
from body_tools.kinematics.ik.solver import IKSolver
from body_tools.kinematics.ik.solver_kernel import SolverKernel
from body_tools.kinematics.reasons import Reason
from body_tools.model.body import Body

# Tighter than the centre of mass's tolerance, so that the legs' slack does not use that up.
_TIGHT = SolveOptions(1e-8, 1e-7, max_restarts=0)
# A stride that takes longer is likely out of reach, and a shorter one finds that out sooner.
_STRIDE = _TIGHT._replace(max_iterations=30)
_MOST_STRIDES = 100
_SHORTEST_STRIDE = 1e-4


class Move(NamedTuple):
    """Where a move ended. `miss` is its distance from its goal, in metres."""

    legs: IKResult
    reason: Reason
    miss: float
    iterations: int


class Legs:
    """Solves for the legs on the branch of the starting pose. The root keeps its height and orientation."""

    def __init__(self, body: Body, soft_limits: bool) -> None:
        feet = list(dict.fromkeys(foot.link for foot in body.feet))
        self.solver = IKSolver(body, feet, body.root.name, soft_limits=soft_limits)
        self._feet = np.array([body.link_index(foot) for foot in feet])
        self.plan = Plan(
            body,
            [body.frames[body.root.name]],
            np.array([[0.0, 0, 1, 1, 1, 1]]),
            self._feet.tolist(),
            allowed_slots(body, None, None),
            soft_limits=soft_limits,
            frees_root=True,
        )
        self.kernel = SolverKernel(self.plan, "lm")

    def reach(self, T_world_links: Array, q: Array, T_world_root: Array) -> IKResult:
        """Put each foot where `T_world_links` has it, with the root exactly at `T_world_root`."""
        return self.solver.solve(
            T_world_links.take(self._feet, axis=0),
            q,
            T_world_root,
            position_tolerance=_TIGHT.position_tolerance,
            orientation_tolerance=_TIGHT.orientation_tolerance,
            max_restarts=0,
        )

    def shift(self, goal: Array, loaded: Body, q: Array, T_world_root: Array, T_world_links: Array) -> Move:
        """Bring the centre of mass of `loaded`, the body with what it holds, above the point (x, y).

        One solve does that. If it fails, shorter strides get as near as they can.
        """
        masses, iterations = masses_of(loaded), 0

        def stride_to(aim: Array, start: Array) -> IKResult | None:
            nonlocal iterations
            posture = Posture(None, aim, masses)
            found = self.kernel.solve(T_world_root, q, T_world_root, _STRIDE, q, start, posture)
            iterations += found.iterations
            if found.position_error > POSITION_TOLERANCE:
                return None
            # The solve keeps the root's height and orientation to a tolerance, but a move does so exactly.
            shifted = T_world_root.copy()
            shifted[:2, 3] = found.T_world_root[:2, 3]
            legs = self.reach(T_world_links, found.q, shifted)
            return legs if legs.success and math.dist(center_of(legs), aim) <= POSITION_TOLERANCE else None

        def center_of(legs: IKResult) -> Array:
            return masses.center_of_mass(legs.q, legs.T_world_root)[:2]

        best, stride = stride_to(goal, q) or self.reach(T_world_links, q, T_world_root), 1.0
        for _ in range(_MOST_STRIDES):
            center = center_of(best)
            miss = math.dist(center, goal)
            if best.success and miss <= POSITION_TOLERANCE:
                return Move(best, Reason.SOLVED, miss, iterations)
            if not self.solver.movable_joints:
                return Move(best, Reason.NO_MOVABLE_JOINT, miss, iterations)
            if not best.success or stride < min(miss, _SHORTEST_STRIDE):
                return Move(best, Reason.OUT_OF_REACH, miss, iterations)
            aim = goal if miss <= stride else center + (goal - center) * (stride / miss)
            if further := stride_to(aim, best.q):
                best = further
            else:
                stride = min(stride, miss) / 2
        return Move(best, Reason.ITERATION_LIMIT, math.dist(center_of(best), goal), iterations)

    def joint_outside_limits(self, q: Array) -> tuple[str, str] | None:
        """Return a leg's joint that is outside its limits, and the foot below it."""
        body = self.plan.body
        for foot in self._feet.tolist():
            for slot in body.topology.leaders_above([foot]):
                if not self.plan.ranges[slot].lower <= q[slot] <= self.plan.ranges[slot].upper:
                    return body.joint_names[slot], body.link_names[foot]
        return None
