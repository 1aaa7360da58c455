"""Inverse kinematics on a body."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from body_tools.collision import CollisionChecker
from body_tools.geometry.transforms import ORIGIN, Array
from body_tools.kinematics.avoidance import CheckerChoice, avoid
from body_tools.kinematics.options import MAX_RESTARTS, ORIENTATION_TOLERANCE, POSITION_TOLERANCE, Limits
from body_tools.kinematics.path import IKPath
from body_tools.kinematics.plan import Plan
from body_tools.kinematics.presets import choose_bases, find_frame, joints_above, name_list
from body_tools.kinematics.ranges import allowed_slots
from body_tools.kinematics.reasons import IKError, Reason
from body_tools.kinematics.result import IKResult, amend
from body_tools.kinematics.solver_kernel import SolverKernel
from body_tools.kinematics.targets import as_weights
from body_tools.model.body import Body
from body_tools.parallel import run_in_slices
from body_tools.scene.ik.chain_kernel import ChainKernel
from body_tools.scene.ik.steps import REFUSALS

METHODS = ("lm", "ccd", "two_link")

_TARGETS_WORTH_A_THREAD = 128


class IKSolver:
    """Moves one or several links or frames to their targets, while the bases stay where they are.

    `bases` defaults to the file's presets, or else the root. Only joints on the way from a base to a
    target or another base move; `joints` and `link_group` narrow that to those that either names.
    `weights` is (position, orientation) or (x, y, z, rx, ry, rz), along the world's axes and about the
    target's own: 0 frees an axis, and the rest decide the compromise when the target is missed. It and
    `position_only` may also be given for each link. `method` is "lm" (Levenberg-Marquardt), or "ccd" or
    "two_link", which place the origin of one link from one base.

    A solver does not change, and threads may share it. Bad arguments raise IKError.

    Attributes:
        links: The targets' names.
        bases: The links that keep their pose in the world.
        movable_joints: The joints that the solver moves; their mimics follow.
        required_joints: The joints whose values in the seed the answer depends on.
        moves_root: Whether an answer's `T_world_root` can differ from the request's.
    """

    def __init__(
        self,
        body: Body,
        links: str | Iterable[str],
        bases: str | Iterable[str] | None = None,
        *,
        joints: str | Iterable[str] | None = None,
        link_group: str | None = None,
        position_only: bool | Sequence[bool] = False,
        weights: ArrayLike | None = None,
        method: str = "lm",
    ) -> None:
        if not isinstance(body, Body):
            raise IKError(f"a solver needs a Body, which body_tools.load makes, not {body!r}")
        if method not in METHODS:
            raise IKError(f"method must be one of {', '.join(METHODS)}, not {method!r}")
        self.body, self.links, self.method = body, name_list(links, "links"), method
        if not self.links:
            raise IKError("a solver needs at least one link to move")
        targets = [find_frame(body, name) for name in self.links]
        held = choose_bases(body, targets, () if bases is None else name_list(bases, "bases"))
        if method != "lm" and weights is None:
            position_only = True
        table = as_weights(weights, position_only, len(targets))
        self._plan = plan = Plan(body, targets, table, held, allowed_slots(body, joints, link_group))
        self.bases = tuple(body.link_names[link] for link in plan.bases)
        self.movable_joints = tuple(
            body.joint_names[slot]
            for slot in plan.variables
            if plan.ranges[slot].lower < plan.ranges[slot].upper
        )
        self.required_joints = joints_above(body, (*self.links, *self.bases))
        self.moves_root = plan.root_moves
        if method != "lm":
            self._check_chain()
        self._kernel = SolverKernel(plan, METHODS.index(method))
        self._checker = CheckerChoice(body)

    def __repr__(self) -> str:
        return f"<IKSolver for {', '.join(self.links)} from {', '.join(self.bases) or 'no base'}>"

    def solve(
        self,
        target: ArrayLike,
        seed: ArrayLike | None = None,
        T_world_root: ArrayLike | None = None,
        *,
        frame: str | None = None,
        position_tolerance: float = POSITION_TOLERANCE,
        orientation_tolerance: float = ORIENTATION_TOLERANCE,
        max_iterations: int | None = None,
        time_limit: float | None = None,
        max_restarts: int = MAX_RESTARTS,
        max_joint_step: float | None = None,
        avoid_collisions: bool | CollisionChecker = False,
    ) -> IKResult:
        """The answer on the seed's branch if there is one, and else one from a restart.

        Args:
            target: A 4x4 matrix, (x, y, z, qx, qy, qz, qw), or (x, y, z) if only the position counts.
                For several links, a list with one for each.
            seed: The pose to start from, which also places the bases; the standard pose by default.
            T_world_root: Where the root is at the seed; by default, where the file puts it.
            frame: The body's frame, as it stands at the seed, that the target is in; else the world.
            position_tolerance: In metres, for each target and base.
            orientation_tolerance: In radians, likewise.
            max_iterations: Over all restarts.
            time_limit: In seconds. Only this can make one request give two answers.
            max_restarts: 0 keeps to the seed's branch.
            max_joint_step: Fail rather than move a joint farther than this from the seed.
            avoid_collisions: True for the body's own collision pairs, or a checker.
        """
        limits = (
            position_tolerance,
            orientation_tolerance,
            max_iterations,
            time_limit,
            max_restarts,
            max_joint_step,
        )
        if frame is None and avoid_collisions is False:
            return self._kernel.solve(target, seed, T_world_root, limits)
        pose, root = self._kernel.check_seed(seed, -1), self._kernel.check_root(T_world_root)
        in_world = self._to_world(self._kernel.check_targets(target, False), frame, pose, root)
        return self._solve(in_world, pose, pose, root, Limits(*limits), self._checker(avoid_collisions))

    def solve_many(
        self,
        targets: ArrayLike,
        seed: ArrayLike | None = None,
        T_world_root: ArrayLike | None = None,
        *,
        frame: str | None = None,
        avoid_collisions: bool | CollisionChecker = False,
        threads: int | None = None,
        **limits: Any,
    ) -> list[IKResult]:
        """What `solve` gives for each target, on all cores. `seed` is one pose, or one for each target."""
        if threads is not None and not (isinstance(threads, int | np.integer) and threads > 0):
            raise IKError(f"threads must be a whole number above 0, not {threads!r}")
        kernel, checker, options = self._kernel, self._checker(avoid_collisions), Limits(**limits)
        goals = kernel.check_targets(targets, True)
        seeds, root = kernel.check_seed(seed, len(goals)), kernel.check_root(T_world_root)
        goals = self._to_world(goals, frame, seeds, root)
        results: list[Any] = [None] * len(goals)

        def fill(start: int, stop: int) -> None:
            if checker is None:
                results[start:stop] = kernel.solve_slice(goals, seeds, root, options, start, stop)
                return
            for index in range(start, stop):
                pose = seeds if seeds.ndim == 1 else seeds[index]
                results[index] = self._solve(goals[index], pose, pose, root, options, checker)

        run_in_slices(fill, len(goals), _TARGETS_WORTH_A_THREAD, threads)
        return results

    def solve_path(
        self,
        targets: ArrayLike,
        seed: ArrayLike | None = None,
        T_world_root: ArrayLike | None = None,
        *,
        frame: str | None = None,
        avoid_collisions: bool | CollisionChecker = False,
        **limits: Any,
    ) -> IKPath:
        """Solves each target from the answer before it, and stops at the first that would need a restart.

        The bases stay where the seed has them throughout. The limits are `solve`'s, for each target.
        """
        if "max_restarts" in limits:
            raise IKError("a path never restarts, so it takes no max_restarts")
        kernel, checker, options = (
            self._kernel,
            self._checker(avoid_collisions),
            Limits(**limits, max_restarts=0),
        )
        stance, root = kernel.check_seed(seed, -1), kernel.check_root(T_world_root)
        results, q = [], stance
        for goal in self._to_world(kernel.check_targets(targets, True), frame, stance, root):
            result = self._solve(goal, q, stance, root, options, checker)
            results.append(result)
            if result.reason is Reason.NOT_ON_SEED_BRANCH:
                anywhere = kernel.solve(goal, q, root, Limits(**limits)._replace(max_joint_step=None), stance)
                if anywhere.reason is Reason.OUT_OF_REACH:
                    amend(result, Reason.OUT_OF_REACH, result.iterations, False)
            if not result.success:
                break
            q = result.q
        reached = [result for result in results if result.success]
        return IKPath(
            tuple(results),
            np.array([result.q for result in reached]).reshape(len(reached), len(stance)),
            np.array([result.T_world_root for result in reached]).reshape(-1, 4, 4),
        )

    def _solve(
        self,
        goal: Array,
        seed: Array,
        stance: Array,
        root: Array | None,
        limits: Limits,
        checker: CollisionChecker | None,
    ) -> IKResult:
        def solve_from(start: Array, limits: Limits) -> IKResult:
            return self._kernel.solve(goal, seed, root, limits, stance, start)

        if goal.shape == (1, 4, 4):
            goal = goal[0]
        began, found = time.monotonic(), solve_from(seed, limits)
        return found if checker is None else avoid(found, solve_from, checker, self._plan, limits, began)

    def _to_world(self, goals: Array, frame: str | None, seeds: Array, root: Array | None) -> Array:
        if frame is None or frame == "":
            return goals
        T_world_frame = self.body.frame_pose(find_frame(self.body, frame, "frame").name, seeds, root)
        return (T_world_frame[:, None] if seeds.ndim == 2 else T_world_frame) @ goals

    def _check_chain(self) -> None:
        plan, task = self._plan, self._plan.tasks[0]
        if len(plan.tasks) > 1 or task.weights.tolist() != [1, 1, 1, 0, 0, 0]:
            raise IKError(
                f"method '{self.method}' places the origin of one link from one base, without weights; "
                f"this request moves {', '.join(self.links)} and holds {', '.join(self.bases)}",
                Reason.UNSUITABLE_CHAIN,
            )
        if self.method == "two_link" and task.can_move:
            ranges = [plan.ranges[slot] for slot in plan.slots]
            values = [min(max(each.hint, each.lower), each.upper) for each in ranges]
            lower = [
                each.lower if each.may_move else value for each, value in zip(ranges, values, strict=True)
            ]
            upper = [
                each.upper if each.may_move else value for each, value in zip(ranges, values, strict=True)
            ]
            chain = ChainKernel(plan.steps, values, lower, upper, task.T_step_frame[:3, 3], ORIGIN)
            refusal = chain.solve_two_link(POSITION_TOLERANCE)
            if refusal:
                path = f"the path from '{self.bases[0]}' to '{task.name}'"
                raise IKError(f"{path} is no two-link chain: {REFUSALS[refusal]}", Reason.UNSUITABLE_CHAIN)
