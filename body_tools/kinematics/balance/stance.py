"""Shifts a legged body's weight, sets its stance, and says how it is supported."""

from __future__ import annotations

import math
from collections.abc import Iterable
from itertools import compress
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from body_tools.collision import CollisionChecker
from body_tools.geometry.transforms import Array, rotation_from_axis_angle
from body_tools.kinematics.balance.legs import Legs, Move
from body_tools.kinematics.balance.result import BalanceResult
from body_tools.kinematics.balance.soles import Sole
from body_tools.kinematics.balance.support import Floor, Support, soles_on_floor
from body_tools.kinematics.ik.avoidance import CheckerChoice, remark_on_seed
from body_tools.kinematics.ik.posture import masses_of
from body_tools.kinematics.ik.presets import name_list, with_mass_joints
from body_tools.kinematics.reasons import IKError, IKNameError, Reason, name_loops, seed_outside_limits
from body_tools.model.body import Body


class Balance:
    """Static balance of a body whose file lists `foot_links`. Gravity is along the world's -Z axis.

    A foot goes by its link's name, or on a biped by "left" or "right". A move keeps the root's height and
    orientation, and never jumps to another IK branch. A Balance does not change: threads may share it, and
    it can be pickled.

    Args:
        body: The model.
        checker: A checker of that body. The mass of the objects that it holds counts in the centre of mass,
            and `avoid_collisions=True` uses its pairs.
        soft_limits: Whether to keep within the narrower limits that a URDF's `safety_controller` gives.

    Raises:
        IKError: The body has no feet, or the checker is for another body.

    Attributes:
        feet: The foot links' names, in the file's order.
        required_joints: The joints whose values the answers depend on.
    """

    def __init__(
        self, body: Body, checker: CollisionChecker | None = None, *, soft_limits: bool = False
    ) -> None:
        if not isinstance(body, Body):
            raise IKError(f"balance needs a Body, which body_tools.load makes, not {body!r}")
        if not body.feet:
            raise IKError(
                f"'{body.name}' has no feet: `body-tools init` finds them, or list them under foot_links in "
                "its file or a sidecar"
            )
        self.body = body
        self._soles = {foot.link: Sole(body, foot) for foot in body.feet}
        self.feet = tuple(self._soles)
        sides = {side: self._soles[foot.link] for foot in body.feet if (side := body.side_of(foot))}
        self._named = {**self._soles, **sides}
        self._legs = Legs(body, soft_limits)
        self._checker = CheckerChoice(body, checker)
        self._loaded = body if checker is None else checker.body_with_attached
        self.required_joints = with_mass_joints(self._loaded, self._legs.solver.required_joints)

    def __repr__(self) -> str:
        return f"<Balance of {self.body.name!r} on {', '.join(self.feet)}>"

    def support(
        self,
        q: ArrayLike | None = None,
        T_world_root: ArrayLike | None = None,
        feet: str | Iterable[str] | None = None,
    ) -> Support:
        """Find the support polygon, from the feet's collision shapes, and the centre of mass's margin in it.

        Args:
            q: The pose, of shape (joints,). By default it is the standard pose.
            T_world_root: The root's pose, as a 4x4 matrix or (x, y, z, qx, qy, qz, qw). By default the root
                is where the file puts it.
            feet: The foot or feet that support the body. By default they are those on the floor.

        Returns:
            The polygon, the centre of mass and the margin, in the world.

        Raises:
            IKError: An argument is invalid, the body has no mass, or its soles do not face down.
            ModelError: A foot's mesh cannot be read.
        """
        pose, root = self._stance(q, T_world_root)
        floor = Floor(*self._supporting(pose, root, feet))
        return floor.support(self._center_of_mass(pose, root))

    def zmp_target(
        self,
        under: str = "center_of_mass",
        q: ArrayLike | None = None,
        T_world_root: ArrayLike | None = None,
        feet: str | Iterable[str] | None = None,
    ) -> Array:
        """Find a point of the floor to use as the target of the zero moment point (ZMP).

        Args:
            under: "center_of_mass", "middle" for the mean `home_cop` of the supporting feet, or a foot for
                its own `home_cop`.
            q: The pose, of shape (joints,). By default it is the standard pose.
            T_world_root: The root's pose, as a 4x4 matrix or (x, y, z, qx, qy, qz, qw). By default the root
                is where the file puts it.
            feet: The foot or feet that support the body. By default they are those on the floor.

        Returns:
            The point of the floor straight below that place, in the world, of shape (3,).

        Raises:
            IKError: An argument is invalid, or the soles do not face down.
        """
        pose, root = self._stance(q, T_world_root)
        soles, T_world_links = self._supporting(pose, root, feet)
        if not isinstance(under, str):
            raise IKError(f"under must be center_of_mass, middle or a foot's name, not {under!r}")
        if under == "center_of_mass":
            point = self._center_of_mass(pose, root)
        else:
            point = self._place(under, soles, T_world_links, "center_of_mass")
        return Floor(soles, T_world_links).below(point)

    def move_center_of_mass(
        self,
        over: str | ArrayLike = "middle",
        q: ArrayLike | None = None,
        T_world_root: ArrayLike | None = None,
        feet: str | Iterable[str] | None = None,
        *,
        max_joint_step: float | None = None,
        avoid_collisions: bool | CollisionChecker = False,
    ) -> BalanceResult:
        """Shift the root, with every foot fixed, until the centre of mass is straight above a place.

        Args:
            over: "middle" for the mean `home_cop` of the supporting feet, a foot for its own `home_cop`, or
                a point (x, y) or (x, y, z) in the world, in metres.
            q: The pose, of shape (joints,). By default it is the standard pose.
            T_world_root: The root's pose, as a 4x4 matrix or (x, y, z, qx, qy, qz, qw). By default the root
                is where the file puts it.
            feet: The foot or feet that support the body. By default they are those on the floor.
            max_joint_step: Fail rather than move a joint farther than this from `q`, in radians or metres.
            avoid_collisions: True to fail if the new pose collides in the body's own pairs, or a checker.
                The mass of the objects that such a checker holds counts in the centre of mass.

        Returns:
            The new pose. After a failure it is the nearest pose reached, with the feet still in place if
            any pose within the limits has them there.

        Raises:
            IKError: An argument is invalid, or the body has no mass.
        """
        pose, root = self._stance(q, T_world_root)
        # Only the middle depends on which feet stand, and finding them costs more than the solve.
        needs_feet = feet is not None or (isinstance(over, str) and over == "middle")
        soles, T_world_links = self._supporting(pose, root, feet if needs_feet else self.feet)
        goal = (self._place(over, soles, T_world_links) if isinstance(over, str) else _point(over))[:2]
        limit, checker = _step_limit(max_joint_step), self._checker(avoid_collisions)
        loaded = self._loaded if checker is None else checker.body_with_attached
        move = self._legs.shift(goal, loaded, pose, root, T_world_links)
        cause = f"the centre of mass stays {move.miss:.3g} m from its goal"
        return self._judge(move, cause, pose, root, limit, checker)

    def set_stance_width(
        self,
        width: float,
        q: ArrayLike | None = None,
        T_world_root: ArrayLike | None = None,
        feet: str | Iterable[str] | None = None,
        *,
        max_joint_step: float | None = None,
        avoid_collisions: bool | CollisionChecker = False,
    ) -> BalanceResult:
        """Put a biped's foot links side by side, with the root over their middle.

        The first supporting foot stays, which is the left if both are on the floor. The other keeps its
        heading, and its sole goes flat onto the plane of the first.

        Args:
            width: The distance between the two foot links, in metres.
            q: The pose, of shape (joints,). By default it is the standard pose.
            T_world_root: The root's pose, as a 4x4 matrix or (x, y, z, qx, qy, qz, qw). By default the root
                is where the file puts it.
            feet: The foot or feet that support the body. By default they are those on the floor.
            max_joint_step: Fail rather than move a joint farther than this from `q`, in radians or metres.
            avoid_collisions: True to fail if the new pose collides in the body's own pairs, or a checker.

        Returns:
            The new pose. If the stance is out of reach, it is `q` unchanged.

        Raises:
            IKError: An argument is invalid, or the body is no biped.
        """
        if self.body.left_foot is None:
            raise IKError(f"a stance width needs a left and a right foot, not {', '.join(self.feet)}")
        if not isinstance(width, Real) or not 0 < float(width) < math.inf:
            is_finite = not isinstance(width, Real) or math.isfinite(width)
            reason = Reason.INVALID_ARGUMENT if is_finite else Reason.NON_FINITE
            raise IKError(f"width must be a number of metres above 0, not {width!r}", reason)
        pose, root = self._stance(q, T_world_root)
        soles, T_world_links = self._supporting(pose, root, feet)
        limit, checker = _step_limit(max_joint_step), self._checker(avoid_collisions)
        left, right = self._named["left"], self._named["right"]
        keeps_left = left in soles if feet is None else soles[0] is left
        kept, moved = (left, right) if keeps_left else (right, left)
        T_world_goals = T_world_links.copy()
        T_world_goals[moved.link] = _beside(kept, moved, -width if keeps_left else width, T_world_links)
        shifted = root.copy()
        shifted[:2, 3] = T_world_goals[[left.link, right.link], :2, 3].mean(axis=0)
        found = self._legs.reach(T_world_goals, pose, shifted)
        if found.success:
            return self._judge(
                Move(found, Reason.SOLVED, 0.0, found.iterations), "", pose, root, limit, checker
            )
        reason = found.reason if found.reason is Reason.NO_MOVABLE_JOINT else Reason.OUT_OF_REACH
        cause = f"the legs miss a stance of {width:g} m by {found.position_error:.3g} m"
        miss = math.dist(T_world_goals[moved.link, :3, 3], T_world_links[moved.link, :3, 3])
        unmoved = self._legs.reach(T_world_links, pose, root)
        return self._judge(Move(unmoved, reason, miss, found.iterations), cause, pose, root, limit, checker)

    def _stance(self, q: ArrayLike | None, T_world_root: ArrayLike | None) -> tuple[Array, Array]:
        pose, root = self._legs.solver.complete_seed(q), self._legs.kernel.check_root(T_world_root)
        return pose, self.body.T_world_root if root is None else root

    def _center_of_mass(self, q: Array, T_world_root: Array) -> Array:
        return masses_of(self._loaded).center_of_mass(q, T_world_root)

    def _sole(self, name: str, *other_words: str) -> Sole:
        if name not in self._named:
            raise IKNameError("foot", name, [*other_words, *self._named])
        return self._named[name]

    def _supporting(
        self, q: Array, T_world_root: Array, feet: str | Iterable[str] | None
    ) -> tuple[list[Sole], Array]:
        T_world_links = self.body.fk(q, T_world_root)
        if feet is None:
            return soles_on_floor(list(self._soles.values()), T_world_links), T_world_links
        soles = list(dict.fromkeys(map(self._sole, name_list(feet, "feet"))))
        if not soles:
            raise IKError("feet must name at least one foot, or be None for those on the floor")
        return soles, T_world_links

    def _place(self, name: str, supporting: list[Sole], T_world_links: Array, *other_words: str) -> Array:
        soles = supporting if name == "middle" else [self._sole(name, "middle", *other_words)]
        return sum((sole.home_cop(T_world_links) for sole in soles), np.zeros(3)) / len(soles)

    def _judge(
        self,
        move: Move,
        cause: str,
        seed: Array,
        root: Array,
        max_joint_step: float,
        checker: CollisionChecker | None,
    ) -> BalanceResult:
        legs, reason, miss, iterations = move
        steps = np.abs(legs.q - seed)
        largest, pair = float(steps.max(initial=0.0)), None
        if legs.reason in (Reason.CONFLICTING_LIMITS, Reason.LOOP_OPEN):
            reason, message = legs.reason, legs.message
        elif not legs.success and (outside := self._legs.joint_outside_limits(seed)):
            reason, message = Reason.SEED_OUTSIDE_LIMITS, seed_outside_limits(*outside)
        elif reason is Reason.OUT_OF_REACH:
            loops = name_loops(closure.loop.name for closure in self._legs.plan.closures)
            closed = f", with {loops} closed" if loops else ""
            message = f"out of reach within the joint limits at this height of the root{closed}: {cause}"
        elif reason is not Reason.SOLVED:
            message = f"{reason.value.replace('_', ' ')}: {cause}"
        elif largest > max_joint_step:
            joint = self.body.joint_names[int(np.argmax(steps))]
            reason = Reason.MAX_JOINT_STEP
            message = f"the goal is in reach, but '{joint}' would move by {largest:.3g}, past max_joint_step"
        elif checker is not None and (pair := checker.first_collision(legs.q, legs.T_world_root)):
            reason = Reason.COLLISION
            message = f"the goal is in reach, but the pose has a collision: '{pair[0]}' with '{pair[1]}'"
            message += remark_on_seed(checker, pair, seed, root)
        else:
            message = "solved"
        moved = tuple(compress(self.body.joint_names, steps.tolist()))
        errors = max(miss, legs.position_error), legs.orientation_error
        return BalanceResult(
            reason, message, legs.q, legs.T_world_root, *errors, moved, largest, iterations, pair
        )


def _beside(kept: Sole, moved: Sole, leftward: float, T_world_links: Array) -> Array:
    """Return the pose of `moved`'s link when it stands `leftward` metres to the left of `kept`'s."""
    T_world_kept, T_world_moved = T_world_links[kept.link], T_world_links[moved.link].copy()
    up, tilted = kept.normal(T_world_links), moved.normal(T_world_links)
    axis = np.cross(tilted, up)
    if axis.any():
        angle = math.atan2(math.hypot(*axis), tilted @ up)
        T_world_moved[:3, :3] = rotation_from_axis_angle(axis, angle) @ T_world_moved[:3, :3]
    rise = kept.foot.sole_center @ kept.up - moved.foot.sole_center @ moved.up
    T_world_moved[:3, 3] = T_world_kept[:3, 3] + T_world_kept[:3, :3] @ kept.leftward * leftward + rise * up
    return T_world_moved


def _point(over: ArrayLike) -> Array:
    try:
        point = np.array(over, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        point = np.empty(0)
    if point.shape not in ((2,), (3,)):
        raise IKError(f"over must be middle, a foot's name, or a point (x, y) or (x, y, z), not {over!r}")
    if not np.isfinite(point).all():
        raise IKError("the point to move over holds a non-finite number", Reason.NON_FINITE)
    return point


def _step_limit(max_joint_step: float | None) -> float:
    if max_joint_step is None:
        return math.inf
    if not isinstance(max_joint_step, Real) or not float(max_joint_step) >= 0:
        reason = Reason.INVALID_ARGUMENT if max_joint_step == max_joint_step else Reason.NON_FINITE
        raise IKError(f"max_joint_step must be a number from 0 up, not {max_joint_step!r}", reason)
    return float(max_joint_step)
