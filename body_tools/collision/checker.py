"""Collision queries on a robot and the bodies around it."""

from __future__ import annotations

import copy
import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from body_tools.collision.kernels.motion_kernel import first_contact
from body_tools.collision.kernels.pair_kernel import PairTable
from body_tools.collision.pairing import ROBOT, Member, Pairing
from body_tools.collision.results import MotionContact, Proximity
from body_tools.collision.rules import Pair, PairRules, PairVerdict
from body_tools.errors import InputError, UnknownNameError
from body_tools.geometry.transforms import Array, frozen
from body_tools.model.additional import CollisionRule
from body_tools.model.body import Body

_SMALLEST_TOLERANCE = 1e-6


class CollisionChecker:
    """Answers collision and distance queries on a robot, and on the other bodies around it.

    A checker never changes: threads may share it, and it can be pickled. Each `with_` and `without_` method
    returns a new checker, which shares the OBB trees that are built already. Meshes are read by the first
    query, or by `prepare`.

    In every method, a pose `q` has shape (joints,), in radians and metres. A root pose is a 4x4 matrix or
    (x, y, z, qx, qy, qz, qw), and by default the root is where the file puts it. A query raises InputError
    for an invalid argument. It raises ModelError if it needs a mesh that cannot be read, and never
    answers "free" in that case.

    Args:
        body: The robot.
        extra_rules: Rules to apply after those of the robot's file.
        default_chain_level: For a file with no rules, links at most this many joints apart are not checked
            against each other. With 0 every pair is checked.
        collision_detection: Whether the robot is checked at all.
        self_collision: Whether the robot's links are checked against each other.

    Raises:
        InputError: A rule names an unknown link, or an argument is invalid.

    Attributes:
        body: The robot.
    """

    def __init__(
        self,
        body: Body,
        extra_rules: Iterable[CollisionRule] = (),
        default_chain_level: int = 1,
        *,
        collision_detection: bool = True,
        self_collision: bool = True,
    ) -> None:
        self.body = body
        rules = PairRules(body, extra_rules, default_chain_level, self_collision)
        self._pairing = Pairing({ROBOT: Member(rules, collision_detection)})
        self._placements: Mapping[str, _Placement] = {}
        self._T_world_others = np.empty((0, 4, 4))

    @property
    def pairs(self) -> list[Pair]:
        """The checked pairs. A link of another body is called `body/link`, and comes after the robot's."""
        return list(self._pairing.pairs)

    @property
    def rules(self) -> PairRules:
        """The robot's rules."""
        return self._pairing.members[ROBOT].rules

    @property
    def link_names(self) -> tuple[str, ...]:
        """Every link of every body, as it is called in pairs."""
        return tuple(self._pairing.owners)

    @property
    def other_bodies(self) -> tuple[str, ...]:
        """The names of the other bodies, in the order in which they were added."""
        return tuple(self._placements)

    @property
    def needed_joints(self) -> tuple[str, ...]:
        """The robot's joints that can change a distance. A mimic joint's leader stands for it."""
        return self._pairing.needed_joints

    def owner(self, name: str) -> tuple[str, str]:
        """Find the body and the link that a name in a pair stands for.

        Args:
            name: One of `link_names`.

        Returns:
            The body's name, which is empty for the robot, and the link's name in that body.

        Raises:
            UnknownNameError: There is no such link.
        """
        return self._pairing.owner(name)

    def explain(self, first: str, second: str) -> PairVerdict:
        """Say whether two links are checked against each other, and which rule or fact decides it.

        Args:
            first: One of `link_names`.
            second: Another.

        Raises:
            UnknownNameError: There is no such link.
        """
        return self._pairing.explain(first, second)

    def prepare(self) -> CollisionChecker:
        """Read the meshes and build their OBB trees now, rather than in the first query.

        Returns:
            This checker.

        Raises:
            ModelError: A mesh cannot be read.
        """
        self._table()
        return self

    def colliding(self, q: ArrayLike, T_world_root: ArrayLike | None = None) -> list[Pair]:
        """Find the pairs that touch or overlap.

        Args:
            q: The robot's pose.
            T_world_root: The robot's root pose.

        Returns:
            The pairs of link names, in the order of `pairs`.
        """
        return self._table().colliding(q, T_world_root, self._T_world_others, 0)

    def first_collision(self, q: ArrayLike, T_world_root: ArrayLike | None = None) -> Pair | None:
        """Find one pair that touches or overlaps, without looking for more.

        Args:
            q: The robot's pose.
            T_world_root: The robot's root pose.

        Returns:
            The first pair that `colliding` would give, or None.
        """
        found = self._table().colliding(q, T_world_root, self._T_world_others, 1)
        return found[0] if found else None

    def nearest(self, q: ArrayLike, T_world_root: ArrayLike | None = None) -> Proximity | None:
        """Find the pair with the least distance.

        Args:
            q: The robot's pose.
            T_world_root: The robot's root pose.

        Returns:
            The pair with its distance and nearest points, or None if no pair is checked.
        """
        found = self._table().nearest(q, T_world_root, self._T_world_others)
        return None if found is None else Proximity._make(found)

    def within(self, q: ArrayLike, margin: float, T_world_root: ArrayLike | None = None) -> list[Proximity]:
        """Find every pair that is at most `margin` apart.

        Args:
            q: The robot's pose.
            margin: The distance in metres, from 0 up. It may be infinite.
            T_world_root: The robot's root pose.

        Returns:
            The pairs with their distances and nearest points, the nearest first.
        """
        found = self._table().within(q, T_world_root, self._T_world_others, _metres(margin, "margin", 0))
        return sorted(map(Proximity._make, found), key=lambda proximity: proximity.distance)

    def motion_collision(
        self,
        q_start: ArrayLike,
        q_end: ArrayLike,
        T_world_root_start: ArrayLike | None = None,
        T_world_root_end: ArrayLike | None = None,
        tolerance: float = 1e-4,
    ) -> MotionContact | None:
        """Check the whole motion between two poses, and not only samples of it.

        The joints and the root's origin move at steady speeds, and the root rotates the short way about one
        axis. Other bodies stand still.

        Args:
            q_start: The pose at the start.
            q_end: The pose at the end.
            T_world_root_start: The root pose at the start.
            T_world_root_end: The root pose at the end. By default the root stays at its start.
            tolerance: A miss by less than this many metres may be reported as a contact. It must be at least
                1e-6.

        Returns:
            The first contact, or None, which means that nothing touches at any moment.
        """
        T_end = T_world_root_start if T_world_root_end is None else T_world_root_end
        limit = _metres(tolerance, "tolerance", _SMALLEST_TOLERANCE)
        found = first_contact(
            self._table(), q_start, q_end, T_world_root_start, T_end, self._T_world_others, limit
        )
        return None if found is None else MotionContact._make(found)

    def batch_collides(
        self, q: ArrayLike, T_world_root: ArrayLike | None = None, threads: int | None = None
    ) -> NDArray[np.bool_]:
        """Find out for each of N poses whether any pair collides.

        Args:
            q: N poses, of shape (N, joints).
            T_world_root: One root pose for all of them, or N.
            threads: The most threads to use. By default there is one for each core.

        Returns:
            Booleans of shape (N,).
        """
        return self._batch(q, T_world_root, threads, (1,), np.uint8)[:, 0] > 0

    def batch_colliding(
        self, q: ArrayLike, T_world_root: ArrayLike | None = None, threads: int | None = None
    ) -> NDArray[np.bool_]:
        """Find out for each of N poses which pairs collide.

        Args:
            q: N poses, of shape (N, joints).
            T_world_root: One root pose for all of them, or N.
            threads: The most threads to use. By default there is one for each core.

        Returns:
            Booleans of shape (N, pairs), with the columns in the order of `pairs`.
        """
        in_table = self.prepare()._pairing.in_table
        found = self._batch(q, T_world_root, threads, (int(in_table.sum()),), np.uint8).view(np.bool_)
        if in_table.all():
            return found
        result = np.zeros((len(found), len(in_table)), dtype=np.bool_)
        result[:, in_table] = found
        return result

    def batch_distance(
        self, q: ArrayLike, T_world_root: ArrayLike | None = None, threads: int | None = None
    ) -> Array:
        """Find the least distance in each of N poses.

        Args:
            q: N poses, of shape (N, joints).
            T_world_root: One root pose for all of them, or N.
            threads: The most threads to use. By default there is one for each core.

        Returns:
            Metres, of shape (N,). A distance is 0 where a pair collides, and infinite if no pair is checked.
        """
        return self._batch(q, T_world_root, threads, (), np.float64)

    def with_rules(self, rules: Iterable[CollisionRule], name: str = ROBOT) -> CollisionChecker:
        """Return a checker in which one body has more rules, after those that it has.

        Args:
            rules: The rules to add.
            name: The name of another body. By default it is the robot.

        Raises:
            InputError: The body or a link in a rule is unknown.
        """
        old, detection = self._member(name)
        new = PairRules(old.body, (*old.extra_rules, *rules), old.default_chain_level, old.self_collision)
        return self._derived({**self._pairing.members, name: Member(new, detection)}, self._placements)

    def with_switches(
        self,
        name: str = ROBOT,
        *,
        collision_detection: bool | None = None,
        self_collision: bool | None = None,
    ) -> CollisionChecker:
        """Return a checker in which one body's switches are changed.

        Args:
            name: The name of another body. By default it is the robot.
            collision_detection: Whether the body is checked at all. None leaves that as it is.
            self_collision: Whether its links are checked against each other. None leaves that as it is.

        Raises:
            InputError: The body is unknown, or an argument is invalid.
        """
        rules, detection = self._member(name)
        if self_collision is not None:
            rules = PairRules(rules.body, rules.extra_rules, rules.default_chain_level, self_collision)
        member = Member(rules, detection if collision_detection is None else collision_detection)
        return self._derived({**self._pairing.members, name: member}, self._placements)

    def with_body(
        self,
        name: str,
        body: Body,
        T_world_root: ArrayLike | None = None,
        q: ArrayLike | None = None,
        *,
        collision_detection: bool = True,
        self_collision: bool = False,
    ) -> CollisionChecker:
        """Return a checker that also has another body, in place of any of the same name.

        Args:
            name: The name for the body. In pairs, its links are called `name/link`.
            body: Its model.
            T_world_root: Its root pose.
            q: Its pose. By default it is the initial pose.
            collision_detection: Whether it is checked at all.
            self_collision: Whether its links are checked against each other.

        Raises:
            InputError: The name is empty, or an argument is invalid.
        """
        if not isinstance(name, str) or name == ROBOT:
            raise InputError(f"another body needs a name, not {name!r}")
        rules = PairRules(body, (), self.rules.default_chain_level, self_collision)
        placement = _place(body, T_world_root, body.initial_pose if q is None else q)
        members = {**self._pairing.members, name: Member(rules, collision_detection)}
        return self._derived(members, {**self._placements, name: placement})

    def with_body_moved(
        self, name: str, T_world_root: ArrayLike | None = None, q: ArrayLike | None = None
    ) -> CollisionChecker:
        """Return a checker in which another body has a new root pose, new joint values, or both.

        Args:
            name: The body's name.
            T_world_root: Its new root pose. None leaves that as it is.
            q: Its new pose. None leaves that as it is.

        Raises:
            InputError: The body is unknown, or an argument is invalid.
        """
        old = self._placement(name)
        placement = _place(
            self._member(name).rules.body,
            old.T_world_links[0] if T_world_root is None else T_world_root,
            old.q if q is None else q,
        )
        return self._derived(self._pairing.members, {**self._placements, name: placement})

    def without_body(self, name: str) -> CollisionChecker:
        """Return a checker without the other body called `name`.

        Raises:
            UnknownNameError: There is no such body.
        """
        self._placement(name)
        members, placements = dict(self._pairing.members), dict(self._placements)
        del members[name], placements[name]
        return self._derived(members, placements)

    def with_robot_pairs_only(self) -> CollisionChecker:
        """Return a checker without the pairs that the robot cannot change, such as a box on the floor."""
        checker = copy.copy(self)
        checker._pairing = self._pairing.of_robot
        return checker

    def _table(self) -> PairTable:
        return self._pairing.table or self._pairing.build_table()

    def _member(self, name: str) -> Member:
        if name != ROBOT:
            self._placement(name)
        return self._pairing.members[name]

    def _placement(self, name: str) -> _Placement:
        if name not in self._placements:
            raise UnknownNameError("body", name, self._placements)
        return self._placements[name]

    def _derived(
        self, members: Mapping[str, Member], placements: Mapping[str, _Placement]
    ) -> CollisionChecker:
        checker = copy.copy(self)
        if members is not self._pairing.members:
            checker._pairing = Pairing(members, self._pairing.robot_only)
        checker._placements = placements
        checker._T_world_others = np.concatenate(
            [np.empty((0, 4, 4)), *(placement.T_world_links for placement in placements.values())]
        )
        return checker

    def _batch(
        self,
        q: ArrayLike,
        T_world_root: ArrayLike | None,
        threads: int | None,
        row_shape: tuple[int, ...],
        dtype: type,
    ) -> NDArray[Any]:
        poses = self.body.kinematic_tree.check(q)
        if poses.ndim != 2:
            raise InputError(f"q must be N poses, of shape (N, {len(poses)}), not {poses.shape}")
        if threads is not None and (not isinstance(threads, int | np.integer) or threads < 1):
            raise InputError(f"threads must be a whole number from 1, not {threads!r}")
        out: NDArray[Any] = np.zeros((len(poses), *row_shape), dtype=dtype)
        self._table().batch(poses, T_world_root, self._T_world_others, out, threads)
        return out


class _Placement(NamedTuple):
    q: Array
    T_world_links: Array


def _place(body: Body, T_world_root: ArrayLike | None, q: ArrayLike) -> _Placement:
    pose = frozen(body.check_pose(q))
    return _Placement(pose, body.fk(pose, T_world_root))


def _metres(value: float, what: str, least: float) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = math.nan
    if not number >= least:
        raise InputError(f"the {what} must be at least {least:g} m, not {value!r}")
    return number
