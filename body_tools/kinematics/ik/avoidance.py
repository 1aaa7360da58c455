"""Looks for another answer when the first one collides."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import cached_property

import numpy as np

from body_tools.collision import CollisionChecker
from body_tools.geometry.transforms import Array
from body_tools.kinematics.ik.options import SolveOptions
from body_tools.kinematics.ik.plan import Plan
from body_tools.kinematics.ik.result import IKResult, amend
from body_tools.kinematics.reasons import IKError, Reason
from body_tools.model.body import Body

# How far from the colliding answer each further search begins, in radians. Near ones come first. For a
# redundant limb they come back to the target at another point of its null space.
_SPREADS = np.concatenate([np.geomspace(0.02, 3.0, 100), np.full(200, 3.0)])
# An answer within this of the colliding one is on the same branch.
_SAME_BRANCH = 0.25


class CheckerChoice:
    """Turns an `avoid_collisions` argument into a checker. The body's own is made on first need."""

    def __init__(self, body: Body, own: CollisionChecker | None = None) -> None:
        self._body = body
        if own is not None:
            self._own = self._checked(own)

    @cached_property
    def _own(self) -> CollisionChecker:
        return CollisionChecker(self._body)

    def __call__(self, avoid_collisions: bool | CollisionChecker | None) -> CollisionChecker | None:
        if isinstance(avoid_collisions, bool | np.bool_ | None):
            return self._own if avoid_collisions else None
        return self._checked(avoid_collisions)

    def _checked(self, avoid_collisions: CollisionChecker) -> CollisionChecker:
        if not isinstance(avoid_collisions, CollisionChecker):
            raise IKError(
                f"avoid_collisions takes True, False or a CollisionChecker, not {avoid_collisions!r}"
            )
        other = avoid_collisions.body
        if (other.link_names, other.joint_names) != (self._body.link_names, self._body.joint_names):
            raise IKError(f"the collision checker is for another body, '{other.name}'")
        # No pose of the robot can part two other bodies.
        return avoid_collisions.with_robot_pairs_only() if avoid_collisions.other_bodies else avoid_collisions


def avoid(
    found: IKResult,
    solve_from: Callable[[Array, SolveOptions], IKResult],
    checker: CollisionChecker,
    plan: Plan,
    limits: SolveOptions,
    began: float,
) -> IKResult:
    """Look for an answer that is free of collisions, if `found` is an answer that is not.

    Where there is none, the result is a failure that names the pair which collides in `found`.
    `solve_from(start, limits)` repeats the request from another start. `began` is its `time.monotonic()`.
    """
    pair = checker.first_collision(found.q, found.T_world_root) if found.success else None
    if pair is None:
        return found
    ranges = [plan.ranges[slot] for slot in plan.variables]
    lower, upper, scale = (
        np.array([getattr(r, name) for r in ranges]) for name in ("lower", "upper", "scale")
    )
    # A loop that starts far from closed may close in a way that its mechanism cannot reach.
    widest = np.array([_SAME_BRANCH if r.in_loop else np.inf for r in ranges])
    center = found.q[plan.variables]
    random = np.random.default_rng(0)
    iterations = found.iterations
    for spread in _SPREADS if ranges else ():
        left = limits._replace(max_restarts=0)
        if limits.max_iterations is not None:
            left = left._replace(max_iterations=limits.max_iterations - iterations)
        if limits.time_limit is not None:
            left = left._replace(time_limit=max(0.0, began + limits.time_limit - time.monotonic()))
        if 0 in (left.max_iterations, left.time_limit) or (
            limits.max_restarts == 0 and spread > 2 * _SAME_BRANCH
        ):
            break
        start = found.q.copy()
        room = np.minimum(spread, widest) * scale
        start[plan.variables] = random.uniform(
            np.maximum(lower, center - room), np.minimum(upper, center + room)
        )
        other = solve_from(start, left)
        iterations += other.iterations
        jumped = bool((np.abs(other.q[plan.variables] - center) / scale).max() > _SAME_BRANCH)
        allowed = other.success and not (jumped and limits.max_restarts == 0)
        if allowed and checker.first_collision(other.q, other.T_world_root) is None:
            return amend(other, Reason.SOLVED, iterations, found.restarted or jumped)
    return amend(found, Reason.COLLISION, iterations, found.restarted, pair)
