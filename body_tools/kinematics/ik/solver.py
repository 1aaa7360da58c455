"""Inverse kinematics on a body."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from body_tools.collision import CollisionChecker
from body_tools.geometry.transforms import Array
from body_tools.kinematics.ik.assembly import LoopSeeds
from body_tools.kinematics.ik.avoidance import CheckerChoice, FreeSearch
from body_tools.kinematics.ik.chain_methods import check_chain
from body_tools.kinematics.ik.options import (
    MAX_RESTARTS,
    ORIENTATION_TOLERANCE,
    POSITION_TOLERANCE,
    SolveOptions,
    within,
)
from body_tools.kinematics.ik.path import IKPath
from body_tools.kinematics.ik.plan import Plan
from body_tools.kinematics.ik.posture import Posture, as_center_of_mass, masses_of
from body_tools.kinematics.ik.presets import (
    choose_bases,
    find_frame,
    joints_above,
    name_list,
    with_mass_joints,
)
from body_tools.kinematics.ik.ranges import allowed_slots
from body_tools.kinematics.ik.result import IKResult, amend
from body_tools.kinematics.ik.solver_kernel import METHODS, SolverKernel
from body_tools.kinematics.ik.targets import as_weights
from body_tools.kinematics.reasons import IKError, Reason
from body_tools.model.body import Body
from body_tools.parallel import check_threads, run_in_slices

_TARGETS_WORTH_A_THREAD = 128
# How far the rest pose may move a joint from one pose of a path to the next if the target stands still.
_LEAST_PULL = 0.02


class IKSolver:
    """Moves one or several links or frames to their targets, while the bases stay where they are.

    Only the joints on the way from a base to a target, or to another base, move, and with them the other
    joints of any closed loop on that way. A solver does not change: threads may share it, and it can be
    pickled.

    Args:
        body: The model.
        links: The name of the link or frame to move, or several names.
        bases: The links that keep their pose in the world. By default they are the file's presets for
            `links`, or else the root.
        joints: The names of the joints that may move. With `link_group`, a joint that either names may.
        link_group: The name of a link group whose joints may move.
        position_only: Whether a target's orientation is free. It is one value, or one for each link.
        weights: (position, orientation) or (x, y, z, rx, ry, rz), or one of these for each link. They are
            along the world's axes and about the target's own. A weight of 0 frees that axis, and the
            others decide the compromise when a target is missed.
        method: "lm" for Levenberg-Marquardt. "ccd" and "two_link" place only the origin of one link, from
            one base, and refuse to move a closed loop.
        soft_limits: Whether to keep within the narrower limits that a URDF's `safety_controller` gives.
        checker: A checker of that body. The mass of the objects that it holds counts in the centre of mass,
            and `avoid_collisions=True` uses its pairs.

    Raises:
        IKError: A name is unknown, an argument is invalid, or the chain does not suit `method`.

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
        soft_limits: bool = False,
        checker: CollisionChecker | None = None,
    ) -> None:
        if not isinstance(body, Body):
            raise IKError(f"a solver needs a Body, which body_tools.load makes, not {body!r}")
        if not isinstance(method, str) or method not in METHODS:
            raise IKError(f"method must be one of {', '.join(METHODS)}, not {method!r}")
        self.body, self.links, self.method = body, name_list(links, "links"), method
        if not self.links:
            raise IKError("a solver needs at least one link to move")
        targets = [find_frame(body, name) for name in self.links]
        held = choose_bases(body, targets, () if bases is None else name_list(bases, "bases"))
        if method != "lm" and weights is None:
            position_only = True
        table = as_weights(weights, position_only, len(targets))
        allowed = allowed_slots(body, joints, link_group)
        self._plan = plan = Plan(body, targets, table, held, allowed, soft_limits=soft_limits)
        self.bases = tuple(body.link_names[link] for link in plan.bases)
        self.movable_joints = tuple(
            body.joint_names[slot]
            for slot in plan.variables
            if plan.ranges[slot].lower < plan.ranges[slot].upper
        )
        required = set(joints_above(body, (*self.links, *self.bases)))
        required.update(body.joint_names[slot] for linkage in plan.linkages for slot in linkage.slots)
        self.required_joints = tuple(name for name in body.joint_names if name in required)
        self.moves_root = plan.root_moves
        if method != "lm":
            check_chain(plan, method)
        self._kernel = SolverKernel(plan, method)
        self._checker = CheckerChoice(body, checker)
        self._loaded = body if checker is None else checker.body_with_attached
        self._loop_seeds = LoopSeeds(plan, allowed) if plan.loops else None

    def __repr__(self) -> str:
        return f"<IKSolver for {', '.join(self.links)} from {', '.join(self.bases) or 'no base'}>"

    @cached_property
    def required_joints_with_mass(self) -> tuple[str, ...]:
        """The joints whose values in the seed an answer with `center_of_mass` depends on."""
        return with_mass_joints(self._loaded, self.required_joints)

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
        rest_pose: ArrayLike | None = None,
        center_of_mass: ArrayLike | None = None,
    ) -> IKResult:
        """Find joint values that put the links at their targets.

        The search starts from the seed and stays near it. If that fails, it restarts from other poses.

        Args:
            target: A 4x4 matrix, (x, y, z, qx, qy, qz, qw), or (x, y, z) if only the position counts.
                For several links, a list with one for each.
            seed: The pose to start from, of shape (joints,), which also places the bases. By default it is
                the standard pose. If the passive joints of a loop that moves are all at their initial
                values, they count as unmeasured, and are first computed from the loop's other joints.
            T_world_root: The root's pose at the seed, as a 4x4 matrix or (x, y, z, qx, qy, qz, qw). By
                default the root is where the file puts it.
            frame: The name of the body's frame, as it stands at the seed, that the target is given in. By
                default the target is in the world.
            position_tolerance: How far each target and base may be missed, in metres.
            orientation_tolerance: The same for rotations, in radians.
            max_iterations: The most iterations over all restarts, or None for no limit.
            time_limit: The most seconds, or None. Only this can make one request give two answers.
            max_restarts: The most restarts. With 0 the answer is on the seed's branch.
            max_joint_step: Fail rather than move a joint farther than this from the seed, in radians or
                metres.
            avoid_collisions: True to accept only an answer that is free in the body's own collision pairs,
                or a checker whose pairs must be free.
            rest_pose: A pose of shape (joints,). The answer slides as near to it as the targets allow, so
                that a redundant limb does not drift. It never costs accuracy, and moves no other joints.
            center_of_mass: Where the centre of mass must be, within `position_tolerance`: straight above or
                below (x, y), or at (x, y, z). It is in `frame` too. The mass of the objects that a checker
                in `avoid_collisions` holds counts.

        Returns:
            The answer, or else the best pose found and the reason. Every joint is within its limits.

        Raises:
            IKError: An argument is invalid. A target that is not reached is a result, not an error.
        """
        limits = (
            position_tolerance,
            orientation_tolerance,
            max_iterations,
            time_limit,
            max_restarts,
            max_joint_step,
        )
        is_plain = frame is None and rest_pose is None and center_of_mass is None
        if is_plain and avoid_collisions is False and self._loop_seeds is None:
            return self._kernel.solve(target, seed, T_world_root, limits)
        pose, root = self._seed(seed), self._kernel.check_root(T_world_root)
        goal, checker = self._kernel.check_targets(target, False), self._checker(avoid_collisions)
        T_world_frame, options = self._frame_pose(frame, pose, root), SolveOptions(*limits)
        posture = self._posture(rest_pose, center_of_mass, T_world_frame, checker)
        return self._solve(_to_world(goal, T_world_frame), pose, pose, root, options, checker, posture)

    def solve_many(
        self,
        targets: ArrayLike,
        seed: ArrayLike | None = None,
        T_world_root: ArrayLike | None = None,
        *,
        frame: str | None = None,
        avoid_collisions: bool | CollisionChecker = False,
        threads: int | None = None,
        rest_pose: ArrayLike | None = None,
        center_of_mass: ArrayLike | None = None,
        **limits: Any,
    ) -> list[IKResult]:
        """Solve N targets independently, on all cores.

        Args:
            targets: N targets, each in a form that `solve` takes.
            seed: One pose, or one for each target, of shape (N, joints). By default the standard pose.
            T_world_root: One root pose, or one for each target, in a form that `solve` takes.
            frame: As for `solve`. Each target is given in this frame as it stands at its own seed.
            avoid_collisions: As for `solve`.
            threads: The most threads to use. By default there is one for each core.
            rest_pose: As for `solve`: one pose, or one for each target.
            center_of_mass: As for `solve`: one point, or one for each target.
            **limits: The tolerances and budgets of `solve`, which hold for each target.

        Returns:
            What `solve` gives for each target, in order.

        Raises:
            IKError: An argument is invalid.
        """
        check_threads(threads, IKError)
        kernel, checker, options = self._kernel, self._checker(avoid_collisions), SolveOptions(**limits)
        goals = kernel.check_targets(targets, True)
        seeds, roots = self._seed(seed, len(goals)), kernel.check_root(T_world_root, len(goals))
        T_world_frame = self._frame_pose(frame, seeds, roots)
        goals = _to_world(goals, T_world_frame)
        postures = self._posture(rest_pose, center_of_mass, T_world_frame, checker, len(goals))
        results: list[Any] = [None] * len(goals)

        def seed_and_root(part: int | slice) -> tuple[Array, Array | None]:
            root = roots if roots is None or roots.ndim == 2 else roots[part]
            return seeds if seeds.ndim == 1 else seeds[part], root

        def fill(start: int, stop: int) -> None:
            if checker is None and postures is None and self._loop_seeds is None:
                part = slice(start, stop)
                results[part] = kernel.solve_slice(goals[part], *seed_and_root(part), options)
                return
            for index in range(start, stop):
                pose, root = seed_and_root(index)
                posture = postures and postures.at(index)
                results[index] = self._solve(goals[index], pose, pose, root, options, checker, posture)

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
        total_time_limit: float | None = None,
        rest_pose: ArrayLike | None = None,
        center_of_mass: ArrayLike | None = None,
        **limits: Any,
    ) -> IKPath:
        """Follow a path of targets, solving each from the answer before it.

        The path stops at the first target that would need a restart, so the pose never jumps to another
        branch. The bases stay where the seed has them throughout.

        Args:
            targets: N targets, each in a form that `solve` takes.
            seed: The pose to start from, of shape (joints,). By default it is the standard pose.
            T_world_root: The root's pose at the seed, as for `solve`.
            frame: As for `solve`. Every target is given in this frame as it stands at the seed.
            avoid_collisions: As for `solve`. Each pose is checked, but not the motion between two.
            total_time_limit: The most seconds for the whole path, or None.
            rest_pose: As for `solve`: one pose, or one for each target. With one, a closed path repeats.
                After the first target, the pull is limited to about the size of the path's own steps.
            center_of_mass: As for `solve`: one point, or one for each target.
            **limits: The tolerances and budgets of `solve`, but for `max_restarts`, for each target.

        Returns:
            The poses that were reached, and why the path stopped if it did.

        Raises:
            IKError: An argument is invalid.
        """
        if "max_restarts" in limits:
            raise IKError("a path never restarts, so it takes no max_restarts")
        in_time = within(total_time_limit)
        kernel, checker, options = (
            self._kernel,
            self._checker(avoid_collisions),
            SolveOptions(**limits, max_restarts=0),
        )
        stance, root = self._seed(seed), kernel.check_root(T_world_root)
        goals, T_world_frame = kernel.check_targets(targets, True), self._frame_pose(frame, stance, root)
        postures = self._posture(rest_pose, center_of_mass, T_world_frame, checker, len(goals))
        results, q, most = [], stance, options.max_joint_step
        for index, goal in enumerate(_to_world(goals, T_world_frame)):
            posture = postures and postures.at(index)
            # Where the posture that is nearest to rest changes abruptly, the path must still not jump.
            eases = index > 0 and rest_pose is not None
            first = posture._replace(rest_pose=None) if posture and eases else posture
            result = self._solve(goal, q, stance, root, in_time(options), checker, first)
            if postures and eases and result.success:
                step = 2 * result.largest_joint_step + postures.rest_step(index) + _LEAST_PULL
                eased = options._replace(max_joint_step=step if most is None else min(step, most))
                result = self._solve(goal, q, stance, root, in_time(eased), checker, posture) or result
            results.append(result)
            if result.reason is Reason.NOT_ON_SEED_BRANCH:
                with_restarts = in_time(SolveOptions(**limits)._replace(max_joint_step=None))
                anywhere = kernel.solve(goal, q, root, with_restarts, stance, q, posture)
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

    def complete_seed(self, seed: ArrayLike | None = None) -> Array:
        """Return a seed as the solver takes it, which is where the bases stay and where `frame` stands.

        It differs from `seed` only in a loop that the solver moves, if that loop is open and its passive
        joints are all at their initial values. They are then computed from its other joints.

        Args:
            seed: One pose, of shape (joints,). By default it is the standard pose.

        Returns:
            A new array of shape (joints,).

        Raises:
            IKError: `seed` is no pose.
        """
        return self.body.with_mimics(self._seed(seed))

    def _seed(self, seed: ArrayLike | None, count: int = -1, what: str = "the seed") -> Array:
        checked = self._kernel.check_seed(seed, count, what)
        return checked if self._loop_seeds is None else self._loop_seeds.complete(checked)

    def _solve(
        self,
        goal: Array,
        seed: Array,
        stance: Array,
        root: Array | None,
        limits: SolveOptions,
        checker: CollisionChecker | None,
        posture: Posture | None,
    ) -> IKResult:
        if goal.shape == (1, 4, 4):
            goal = goal[0]
        start = seed if self._loop_seeds is None else self._loop_seeds.start_from(seed)
        if checker is None:
            return self._kernel.solve(goal, seed, root, limits, stance, start, posture)

        def solve_from(start: Array, limits: SolveOptions, posture: Posture | None) -> IKResult:
            return self._kernel.solve(goal, seed, root, limits, stance, start, posture)

        return FreeSearch(solve_from, checker, self._plan, limits).solve(start, root, posture)

    def _frame_pose(self, frame: str | None, seeds: Array, root: Array | None) -> Array | None:
        """Return the frame's pose at the seed, or at each of N, or None for the world."""
        if frame is None or frame == "":
            return None
        if root is not None and root.ndim == 3:
            seeds = np.broadcast_to(seeds, (len(root), seeds.shape[-1]))
        return self.body.frame_pose(find_frame(self.body, frame, "frame").name, seeds, root)

    def _posture(
        self,
        rest_pose: ArrayLike | None,
        center_of_mass: ArrayLike | None,
        T_world_frame: Array | None,
        checker: CollisionChecker | None,
        count: int = -1,
    ) -> Posture | None:
        if rest_pose is None and center_of_mass is None:
            return None
        if self.method != "lm":
            raise IKError(f"method '{self.method}' takes no rest_pose or center_of_mass: use method 'lm'")
        rest = None if rest_pose is None else self._seed(rest_pose, count, "rest_pose")
        if center_of_mass is None:
            return Posture(rest)
        masses = masses_of(self._loaded if checker is None else checker.body_with_attached)
        return Posture(rest, as_center_of_mass(center_of_mass, count, T_world_frame), masses)


def _to_world(goals: Array, T_world_frame: Array | None) -> Array:
    if T_world_frame is None:
        return goals
    return (T_world_frame[:, None] if T_world_frame.ndim == 3 else T_world_frame) @ goals
