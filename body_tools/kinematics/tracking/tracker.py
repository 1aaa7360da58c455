"""Follows moving targets, step by step."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from body_tools.collision import CollisionChecker
from body_tools.errors import InputError
from body_tools.geometry.transforms import Array, pose_matrix
from body_tools.kinematics.balance import Balance
from body_tools.kinematics.ik.assembly import close_loops
from body_tools.kinematics.ik.avoidance import CheckerChoice
from body_tools.kinematics.ik.presets import choose_bases, find_frame, joints_above, name_list
from body_tools.kinematics.ik.ranges import allowed_slots
from body_tools.kinematics.ik.targets import as_weights
from body_tools.kinematics.reasons import IKError, as_ik_error
from body_tools.kinematics.tracking.clearances import Clearances, Guards
from body_tools.kinematics.tracking.footing import Footing, find_footing
from body_tools.kinematics.tracking.plan import StepPlan, movable_slots
from body_tools.kinematics.tracking.request import Request
from body_tools.kinematics.tracking.speeds import JointValues, variable_table
from body_tools.kinematics.tracking.step_kernel import StepKernel
from body_tools.kinematics.tracking.steps import TrackerStep
from body_tools.kinematics.tracking.tasks import Configuration, Limit, LimitSet, Task, evaluate_tasks
from body_tools.model.body import Body


class Tracker:
    """Moves links toward moving targets, within the joint limits, in static balance and clear of collisions.

    A tracker holds the robot's state, and is for one thread at a time. It starts at rest in the standard
    pose. The same calls give the same motion. A call that raises leaves the state as it was.

    The joints on the way between the bases and the links move. To keep balance, so does every other limb
    that carries 1% of the mass.

    Args:
        body: The model.
        links: The name of the link or frame that follows a target, or several names.
        bases: The links that keep their pose in the world. By default they are the feet if `keep_balance` is
            True, and otherwise as for `IKSolver`. Of a quadruped's foot, only the sole's centre stays.
        joints: The names of the joints that may move, as for `IKSolver`.
        link_group: The name of a link group whose joints may move.
        position_only: Whether a target's orientation is free. It is one value, or one for each link.
        weights: The targets' weights, as for `IKSolver`.
        keep_balance: Whether the centre of mass stays over the support polygon of the feet among the bases.
            By default it does once a foot is a base.
        balance_margin: How far it stays inside that polygon, in metres. On a narrow polygon this is cut to
            half of the way from the edge to the middle.
        avoid_collisions: True to keep the body's own pairs apart, a checker for its pairs, or False. The
            mass of what a checker holds counts in the centre of mass.
        clearance: The distance that pairs keep, in metres. Two links that are nearer in the rest pose keep
            half of their distance there.
        max_velocity: In rad/s or m/s: one number, or numbers by joint name. It replaces the file's limits.
            A joint with neither gets 2 pi rad/s or 1 m/s.
        max_acceleration: In rad/s^2 or m/s^2, in the same forms. By default there is no limit.
        rest_pose: The pose that the joints seek where the targets leave them free, of shape (joints,). By
            default it is the standard pose.
        tasks: Further things to achieve, each a `Task`.
        limits: Further things never to break, each a `Limit`.

    Raises:
        IKError: A name is unknown, an argument is invalid, checked links touch in the rest pose, or balance
            is to be kept with no foot on the floor among the bases.
        ModelError: A mesh that is needed cannot be read.

    Attributes:
        body: The model.
        links: The targets' names.
        bases: The links that keep their pose in the world.
        keeps_balance: Whether the centre of mass is kept over the feet.
        movable_joints: The joints that steps move; their mimics follow.
        required_joints: The joints whose values `reset` must be given for the steps to be right.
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
        keep_balance: bool | None = None,
        balance_margin: float = 0.02,
        avoid_collisions: bool | CollisionChecker = True,
        clearance: float = 0.01,
        max_velocity: JointValues = None,
        max_acceleration: JointValues = None,
        rest_pose: ArrayLike | None = None,
        tasks: Iterable[Task] = (),
        limits: Iterable[Limit] = (),
    ) -> None:
        if not isinstance(body, Body):
            raise IKError(f"a tracker needs a Body, which body_tools.load makes, not {body!r}")
        if not isinstance(keep_balance, bool | np.bool_ | None):
            raise IKError(f"keep_balance must be True, False or None, not {keep_balance!r}")
        self.body, self.links = body, name_list(links, "links")
        self._targets = [find_frame(body, name) for name in self.links]
        self._weights = (
            as_weights(weights, position_only, len(self.links)) if self.links else np.empty((0, 6))
        )
        self._request = Request([not row[3:].any() for row in self._weights])
        self._tasks, own_limits = _instances(tasks, Task, "tasks"), _instances(limits, Limit, "limits")
        self._limits = LimitSet(body, own_limits) if own_limits else None
        extras = [name for each in (*self._tasks, *own_limits) for name in name_list(each.frames, "frames")]
        self._moved = {self._link_of(name) for name in (*self.links, *extras)}
        self._allowed = allowed_slots(body, joints, link_group)
        self._rest_pose = body.standard_pose if rest_pose is None else _pose(body, rest_pose, "rest_pose")
        self._table = variable_table(body, self._rest_pose, max_velocity, max_acceleration)
        self._margin, self._clearance = (
            _length(balance_margin, "balance_margin"),
            _length(clearance, "clearance"),
        )
        self._brakes_slowly = max_acceleration is not None
        self._choose_checker = CheckerChoice(body)
        self._clearances = self._clearances_of(avoid_collisions)

        self._may_balance, self.keeps_balance = keep_balance is None and bool(body.feet), bool(keep_balance)
        self._balance = Balance(body) if keep_balance else None
        self._slots: set[int] = set()
        if bases is not None and (named := name_list(bases, "bases")):
            self.bases = self._link_names(named)
        elif keep_balance:
            self.bases = tuple(foot.link for foot in body.feet)
        else:
            held = choose_bases(body, self._targets, ()) if self._targets else [0]
            self.bases = tuple(body.link_names[link] for link in held)
        self.reset(body.standard_pose)

    def __repr__(self) -> str:
        return f"<Tracker of {', '.join(self.links) or 'no link'} from {', '.join(self.bases) or 'no base'}>"

    @property
    def q(self) -> Array:
        """A new array of the joints' present values, of shape (joints,)."""
        return self._kernel.state()[0]

    @property
    def T_world_root(self) -> Array:
        """A new 4x4 array of the root's present pose."""
        return self._kernel.state()[1]

    @property
    def velocity(self) -> Array:
        """A new array of the joints' velocities in the last step, of shape (joints,)."""
        return self._kernel.state()[2]

    def reset(self, q: ArrayLike, T_world_root: ArrayLike | None = None) -> None:
        """Start again at rest in a pose, such as a measured one. The bases stay where it puts them.

        The pose may break a limit, the clearance or the balance. The next steps then move back out.

        Args:
            q: The pose, of shape (joints,). The passive joints of a loop are computed from its others.
            T_world_root: The root's pose, as a 4x4 matrix or (x, y, z, qx, qy, qz, qw). By default the root
                is where the file puts it.

        Raises:
            IKError: An argument is invalid, or balance is kept and no foot among the bases is on the floor.
        """
        pose = _pose(self.body, q, "q")
        # A loop that its passive joints cannot close is closed by the steps.
        with suppress(IKError):
            pose = close_loops(self.body, pose)
        root = _rigid(self.body.T_world_root if T_world_root is None else T_world_root)
        self._stand(self.bases, {}, (pose, root, np.zeros(len(pose))), self._clearances)

    def step(self, targets: Any, dt: float, center_of_mass: ArrayLike | None = None) -> TrackerStep:
        """Move toward the targets for `dt` seconds. A target that cannot be reached is no error.

        Args:
            targets: The links' targets in the world, as for `IKSolver.solve`. In a list, None leaves that
                link free, and None alone leaves all free. A target for a base takes it out of `bases`.
            dt: The step's duration in seconds, above 0.
            center_of_mass: A target for the centre of mass, (x, y) or (x, y, z) in the world, or None.

        Returns:
            The new state, its errors, and what holds it back.

        Raises:
            IKError: An argument is invalid, or so is what a task or a limit returned.
        """
        self._request.read(targets, dt, center_of_mass)
        tasks = (
            evaluate_tasks(self._tasks, Configuration(self.body, *self._kernel.state()[:2]))
            if self._tasks
            else []
        )
        if self._may_release:
            self._release()
        return self._kernel.step(self._request, False, tasks)

    def brake(self, dt: float) -> TrackerStep:
        """Take a step that slows down as the acceleration limits allow, and at a standstill holds the pose.

        Args:
            dt: The step's duration in seconds, above 0.

        Returns:
            The new state. Its errors are 0, as there are no targets.

        Raises:
            IKError: `dt` is invalid.
        """
        self._request.read(None, dt, None)
        return self._kernel.step(self._request, True, [])

    def follow(self, q: ArrayLike) -> None:
        """Take new values for the joints that steps do not move, such as a gripper's. The motion goes on.

        It costs as much as `reset`, so call it when such a joint has moved, and not at every step.

        Args:
            q: A pose, such as the measured one, of shape (joints,). Its `movable_joints` are not read.

        Raises:
            IKError: `q` is invalid, or balance is kept and no foot among the bases is on the floor.
        """
        present, root, velocity = self._kernel.state()
        is_moved = np.isin(self.body.joint_names, self.movable_joints)
        pose = self.body.with_mimics(np.where(is_moved, present, _pose(self.body, q, "q")))
        self._stand(self.bases, self._held, (pose, root, velocity), self._clearances, self._guards)

    def set_bases(self, bases: str | Iterable[str]) -> None:
        """Hold other links from now on. A new base stays where it is now, so let it come to rest first.

        While balance is kept, a foot that leaves the bases stays on the floor until the steps have moved the
        centre of mass over the remaining feet.

        Args:
            bases: The name of a link, or several. With none, the root floats.

        Raises:
            IKError: A name is unknown, or balance is kept and no foot among the bases is on the floor.
        """
        names = self._link_names(name_list(bases, "bases"))
        self._stand(names, self._held, self._kernel.state(), self._clearances, self._guards)

    def set_checker(self, checker: bool | CollisionChecker) -> None:
        """Avoid the pairs of another checker from now on. This is quick if bodies have only been moved.

        Args:
            checker: As `avoid_collisions`.

        Raises:
            IKError: It is for another body, or two of the robot's links touch in the rest pose.
            ModelError: A mesh cannot be read.
        """
        chosen = self._choose_checker(checker)
        if chosen and self._clearances and self._clearances.follow(chosen, self._guards):
            self._kernel.watch(*self._guards)
            return
        clearances = self._clearances_of(chosen or False)
        self._stand(self.bases, self._held, self._kernel.state(), clearances)

    def _release(self) -> None:
        """Let go of the bases that have been given a target, and of feet that no longer bear weight."""
        aimed = {frame.link for index, frame in enumerate(self._targets) if self._request.has_target(index)}
        bases = tuple(name for name in self.bases if name not in aimed)
        is_unloaded = len(self._held) > len(bases) and self._kernel.support_margin() >= self._footing.margin
        if bases != self.bases or is_unloaded:
            self.set_bases(bases)

    def _stand(
        self,
        bases: tuple[str, ...],
        kept: dict[int, Array],
        state: tuple[Array, Array, Array],
        clearances: Clearances | None,
        guards: Guards | None = None,
    ) -> None:
        """Make the kernel for a new stance. Links in `kept` keep that pose if they are still held."""
        body, (q, root, _) = self.body, state
        loaded = clearances.checker.body_with_attached if clearances else body
        has_foot = any(foot.link in bases for foot in body.feet)
        balance = self._balance or (Balance(body) if self._may_balance and has_foot else None)
        footing = find_footing(balance, bases, q, root, self._margin) if balance else Footing()
        center = np.append(loaded.center_of_mass(q, root), -1) if footing.other_feet else None
        is_needed = center is not None and (footing.edges @ center).min() < -1e-9
        links = [body.link_index(name) for name in (*bases, *(footing.other_feet if is_needed else ()))]
        T_world_links = body.fk(q, root)
        held = {link: kept.get(link, T_world_links[link]) for link in links}
        slots = self._slots | movable_slots(body, self._moved, links, self._allowed, bool(balance))
        plan = StepPlan(
            loaded, self._targets, self._weights, slots, self._table, held, root, footing, self._limits
        )
        kernel = StepKernel(plan, *state)
        guards = guards or (clearances.new_guards() if clearances else (None, None))
        kernel.watch(*guards)

        self._kernel, self._clearances, self._guards = kernel, clearances, guards
        self.bases, self._held, self._slots, self._footing = bases, held, slots, footing
        self._balance, self.keeps_balance = balance, bool(balance)
        self._may_release = is_needed or any(frame.link in bases for frame in self._targets)
        self.movable_joints = tuple(body.joint_names[slot] for slot in plan.slots)
        required = {
            *self.movable_joints,
            *joints_above(body, [body.link_names[i] for i in {*self._moved, *links}]),
        }
        required.update(balance.required_joints if balance else ())
        required.update(clearances.checker.needed_joints if clearances else ())
        self.required_joints = tuple(name for name in body.joint_names if name in required)

    def _clearances_of(self, avoid_collisions: bool | CollisionChecker) -> Clearances | None:
        checker = self._choose_checker(avoid_collisions)
        if checker is None:
            return None
        return Clearances(checker, self._clearance, self._rest_pose, self._brakes_slowly)

    def _link_of(self, frame: str) -> int:
        return self.body.link_index(find_frame(self.body, frame).link)

    def _link_names(self, frames: Iterable[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(find_frame(self.body, name).link for name in frames))


def _pose(body: Body, q: ArrayLike, what: str) -> Array:
    try:
        return body.with_mimics(body.check_pose(q))
    except InputError as error:
        raise as_ik_error(error, f"{what}: ") from None


def _rigid(T_world_root: ArrayLike) -> Array:
    """Return the root's matrix, without the rounding that a single-precision pose has."""
    try:
        T = np.array(pose_matrix(T_world_root, "T_world_root"))
    except InputError as error:
        raise as_ik_error(error) from None
    R = T[:3, :3]
    if np.abs(R.T @ R - np.eye(3)).max() > 1e-14:
        T[:3, :3] = 1.5 * R - 0.5 * R @ R.T @ R
    return T


def _length(value: float, what: str) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise IKError(f"{what} must be a number of metres from 0 up, not {value!r}")
    return float(value)


def _instances(values: Iterable[Any], kind: type, what: str) -> tuple[Any, ...]:
    listed = tuple(values) if isinstance(values, Iterable) else (values,)
    if not all(isinstance(each, kind) for each in listed):
        raise IKError(f"{what} must be a list of {kind.__name__}, not {values!r}")
    return listed
