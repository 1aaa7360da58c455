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
from body_tools.kinematics.ik.posture import Posture
from body_tools.kinematics.ik.result import IKResult, amend
from body_tools.kinematics.reasons import IKError, Reason
from body_tools.model.body import Body

# How far from the colliding answer each further search begins, in radians. Near ones come first. For a
# redundant limb they come back to the target at another point of its null space.
_SPREADS = np.concatenate([np.geomspace(0.02, 3.0, 100), np.full(200, 3.0)])
# An answer within this of the colliding one is on the same branch.
_SAME_BRANCH = 0.25
# The shares of the way to the rest pose that are tried from a free answer.
_PULLS = (1, 1 / 2, 1 / 4, 1 / 8, 1 / 16)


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


def remark_on_seed(checker: CollisionChecker, pair: tuple[str, str], seed: Array, root: Array | None) -> str:
    """Return what to add to a message about a colliding pair, if that pair touches in the seed too."""
    if pair not in checker.colliding(seed, root):
        return ""
    is_own = all(name in checker.body.link_names for name in pair)
    advice = "; if it always does, `body-tools init` writes a rule for it" if is_own else ""
    return f". That pair touches in the seed too{advice}"


class FreeSearch:
    """Looks for an answer to one request that is free of collisions, within the request's budgets.

    `solve_from(start, limits, posture)` makes the request from some start.
    """

    def __init__(
        self,
        solve_from: Callable[[Array, SolveOptions, Posture | None], IKResult],
        checker: CollisionChecker,
        plan: Plan,
        limits: SolveOptions,
    ) -> None:
        self._solve_from, self._checker, self._plan, self._limits = solve_from, checker, plan, limits
        self._began, self._iterations = time.monotonic(), 0

    def solve(self, start: Array, root: Array | None, posture: Posture | None) -> IKResult:
        """Return a free answer. Where there is none, the failure names a pair that the first answer hits."""
        first = self._solve_from(start, self._limits, posture)
        pair = self._checker.first_collision(first.q, first.T_world_root) if first.success else None
        if pair is None:
            return first
        self._iterations = first.iterations
        if posture is None or posture.rest_pose is None:
            free = self._look_around(first, posture)
        else:
            free = self._pull_while_free(start, posture.rest_pose, posture)
        if free is None:
            remark = remark_on_seed(self._checker, pair, start, root)
            return amend(first, Reason.COLLISION, self._iterations, first.restarted, pair, remark)
        return amend(free, Reason.SOLVED, self._iterations, free.restarted)

    def _attempt(self, start: Array, posture: Posture | None, max_restarts: int = 0) -> IKResult | None:
        """Solve with what is left of the budgets, or return None if one is spent."""
        limits = self._limits._replace(max_restarts=max_restarts)
        if limits.max_iterations is not None:
            limits = limits._replace(max_iterations=limits.max_iterations - self._iterations)
        if limits.time_limit is not None:
            limits = limits._replace(time_limit=max(0.0, self._began + limits.time_limit - time.monotonic()))
        if 0 in (limits.max_iterations, limits.time_limit):
            return None
        result = self._solve_from(start, limits, posture)
        self._iterations += result.iterations
        return result

    def _is_free(self, result: IKResult) -> bool:
        return result.success and self._checker.first_collision(result.q, result.T_world_root) is None

    def _look_around(self, found: IKResult, posture: Posture | None) -> IKResult | None:
        """Search again from poses ever farther from `found`, an answer that collides."""
        variables, may_jump = self._plan.variables, self._limits.max_restarts != 0
        ranges = [self._plan.ranges[slot] for slot in variables]
        lower, upper, scale = (
            np.array([getattr(r, name) for r in ranges]) for name in ("lower", "upper", "scale")
        )
        # A loop that starts far from closed may close in a way that its mechanism cannot reach.
        widest = np.array([_SAME_BRANCH if r.in_loop else np.inf for r in ranges])
        center = found.q[variables]
        random = np.random.default_rng(0)
        for spread in _SPREADS if ranges else ():
            if not may_jump and spread > 2 * _SAME_BRANCH:
                break
            start = found.q.copy()
            room = np.minimum(spread, widest) * scale
            start[variables] = random.uniform(
                np.maximum(lower, center - room), np.minimum(upper, center + room)
            )
            if (other := self._attempt(start, posture)) is None:
                break
            jumped = bool((np.abs(other.q[variables] - center) / scale).max() > _SAME_BRANCH)
            if (may_jump or not jumped) and self._is_free(other):
                return amend(other, Reason.SOLVED, other.iterations, found.restarted or jumped)
        return None

    def _pull_while_free(self, start: Array, rest_pose: Array, posture: Posture) -> IKResult | None:
        """Find a free answer without the rest pose, whose whole pull collides, and then pull it part way."""
        unpulled = posture._replace(rest_pose=None)
        free = self._attempt(start, unpulled, self._limits.max_restarts)
        if free and not self._is_free(free):
            free = self._look_around(free, unpulled)
        if not free:
            return None
        for share in _PULLS:
            pulled = self._attempt(free.q, posture._replace(rest_pose=free.q + share * (rest_pose - free.q)))
            if pulled and self._is_free(pulled):
                return amend(pulled, Reason.SOLVED, pulled.iterations, free.restarted)
        return free
