"""Closes the loops of a pose that comes from outside, in which nothing has measured the passive joints."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from body_tools.errors import InputError
from body_tools.geometry.transforms import IDENTITY, Array
from body_tools.kinematics.ik.options import SolveOptions
from body_tools.kinematics.ik.plan import Plan
from body_tools.kinematics.ik.ranges import joint_ranges, passive_slots
from body_tools.kinematics.ik.result import IKResult
from body_tools.kinematics.ik.solver_kernel import SolverKernel
from body_tools.kinematics.loops import Linkage, find_linkages
from body_tools.kinematics.reasons import IKError, Reason, as_ik_error
from body_tools.model.body import Body

# Driven joints go from the initial pose to their values in steps of this size, in radians, so that the
# passive ones follow as in the mechanism and do not find another way to assemble it.
_STRIDE = 0.2
_MOST_STRIDES = 32
# Tighter than any solve, so that a base which hangs on passive joints is placed well.
_TIGHT = SolveOptions(1e-10, 1e-9, max_restarts=0)
_USUAL = SolveOptions(max_restarts=0)


def close_loops(body: Body, q: ArrayLike) -> Array:
    """Compute the passive joints of a body's loops from the joints that have an id.

    Args:
        body: The model.
        q: One pose, of shape (joints,), such as a measured one.

    Returns:
        A copy of `q` in which every loop is closed. Only passive joints, and their mimics, differ. Limits
        are not applied.

    Raises:
        IKError: `q` is no pose, or the passive joints cannot close a loop. The reason is then `loop_open`.
    """
    try:
        pose = body.with_mimics(body.check_pose(q))
    except InputError as error:
        raise as_ik_error(error) from None
    for linkage in find_linkages(body):
        result = _Assembly(body, linkage, set()).follow(pose)
        if not result.success:
            raise IKError(result.message, Reason.LOOP_OPEN)
        pose = result.q
    return pose


class LoopSeeds:
    """Prepares the seeds of one plan, for a body that has loops."""

    def __init__(self, plan: Plan, allowed: set[int]) -> None:
        body = plan.body
        self._solved, self._others = (
            [_Assembly(body, linkage, allowed, plan.soft_limits) for linkage in linkages]
            for linkages in (plan.linkages, plan.other_linkages)
        )
        self._placing = body.topology.leaders_above([*plan.base_links, *plan.other_links])

    def complete(self, seeds: Array) -> Array:
        """Return the seed, or N seeds, with values for the unmeasured joints of the loops that are solved.

        A linkage's passive joints count as unmeasured if all of them are at their initial values.
        """
        if seeds.ndim == 2:
            return np.array([self.complete(seed) for seed in seeds]).reshape(seeds.shape)
        for assembly in self._solved:
            if assembly.is_unmeasured(seeds):
                result = assembly.follow(seeds)
                if not result.success:
                    # The nearest fit is a good start, but no reason to put a base somewhere else.
                    result.q[self._placing] = seeds[self._placing]
                seeds = result.q
        return seeds

    def start_from(self, seed: Array) -> Array:
        """Return the seed, with the other loops closed where a joint must be brought within its limits."""
        for assembly in self._others:
            seed = assembly.within_limits(seed)
        return seed


class _Assembly:
    """Closes one linkage, and touches no other joint."""

    def __init__(self, body: Body, linkage: Linkage, allowed: set[int], soft_limits: bool = False) -> None:
        self._body, self._linkage, self._soft_limits = body, linkage, soft_limits
        self._slots = np.array(sorted(linkage.slots))
        self._passive = np.array(sorted(linkage.slots & passive_slots(body)), dtype=int)
        self._driven = np.setdiff1d(self._slots, self._passive)
        self._allowed = linkage.slots & allowed
        ranges = joint_ranges(body, soft_limits)
        self._lower, self._upper = np.array([(ranges[s].lower, ranges[s].upper) for s in self._slots]).T
        self._periodic = np.array([ranges[slot].periodic for slot in self._driven], dtype=bool)
        self._rest = body.initial_pose[self._passive]

    def is_unmeasured(self, q: Array) -> bool:
        return len(self._passive) > 0 and bool((q[self._passive] == self._rest).all())

    def follow(self, q: Array) -> IKResult:
        """Move the passive joints to where the driven ones put them, whatever the limits."""
        result = self._unlimited.solve(IDENTITY, q, IDENTITY, _USUAL)
        if result.success and not result.moved_joints:
            return result
        passive, driven, pose = self._passive, self._driven, q.copy()
        way = q[driven] - self._assembled[driven]
        way = np.where(self._periodic, (way + math.pi) % (2 * math.pi) - math.pi, way)
        count = max(1, math.ceil(min(np.abs(way).max(initial=0.0) / _STRIDE, _MOST_STRIDES)))
        last = before = self._assembled[passive]
        for left in reversed(range(count)):
            # Going on in a straight line carries a parallelogram through its flat pose.
            pose[driven], pose[passive] = q[driven] - way * left / count, 2 * last - before
            result = self._unlimited.solve(IDENTITY, pose, IDENTITY, _TIGHT)
            last, before = result.q[passive], last
        return self._unlimited.solve(IDENTITY, result.q, IDENTITY, _USUAL)

    def within_limits(self, q: Array) -> Array:
        """Return `q` itself if the linkage is within its limits, and otherwise the nearest pose that is."""
        values = q[self._slots]
        if ((self._lower <= values) & (values <= self._upper)).all():
            return q
        start = self.follow(q).q if self.is_unmeasured(q) else q
        return self._limited.solve(IDENTITY, start, IDENTITY, _USUAL).q

    @cached_property
    def _assembled(self) -> Array:
        """The initial pose with the linkage closed, since a file need not draw it so."""
        kernel = self._kernel(self._passive.tolist(), self._passive.tolist())
        return kernel.solve(IDENTITY, self._body.initial_pose, IDENTITY, SolveOptions(max_restarts=50)).q

    @cached_property
    def _unlimited(self) -> SolverKernel:
        return self._kernel(self._passive.tolist(), ())

    @cached_property
    def _limited(self) -> SolverKernel:
        return self._kernel([*self._passive.tolist(), *self._allowed], self._slots.tolist())

    def _kernel(self, moving: Iterable[int], limited: Iterable[int]) -> SolverKernel:
        """Make a solver with no goal but the linkage. Its one target is the root, which is there already."""
        body, root = self._body, self._body.frames[self._body.root.name]
        plan = Plan(
            body, [root], np.ones((1, 6)), [0], set(moving), self._linkage, soft_limits=self._soft_limits
        )
        for slot in set(range(len(body.joints))).difference(limited):
            plan.ranges[slot].lower, plan.ranges[slot].upper = -math.inf, math.inf
        return SolverKernel(plan, "lm")
