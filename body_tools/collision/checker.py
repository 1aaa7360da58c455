"""Collision queries on a robot and the bodies around it."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from body_tools.collision.motion_kernel import first_contact
from body_tools.collision.pair_kernel import PairTable
from body_tools.collision.pairing import ROBOT, Member, Pairing
from body_tools.collision.results import MotionContact, Proximity
from body_tools.collision.rules import Pair, PairRules, PairVerdict
from body_tools.errors import InputError, UnknownNameError
from body_tools.geometry.transforms import Array, frozen
from body_tools.model.additional import CollisionRule
from body_tools.model.body import Body
from body_tools.parallel import run_in_slices

_SMALLEST_TOLERANCE = 1e-6
_POSES_WORTH_A_THREAD = 64


class CollisionChecker:
    """Checks the pairs that a body's rules, and then `extra_rules`, leave.

    A checker never changes, so threads may share one. The `with_` and `without_` methods return a new
    one, which builds no hierarchy again. Meshes are read by the first query, or by `prepare`; if one is
    missing, each query that needs it raises ModelError.

    Without `collision_detection` a body is in no pair at all; without `self_collision`, in none with itself.
    A query's `T_world_root` is by default where the file puts the root.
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
        return tuple(self._placements)

    @property
    def needed_joints(self) -> tuple[str, ...]:
        """The robot's joints that can change a distance. A mimic joint's leader stands for it."""
        return self._pairing.needed_joints

    def owner(self, name: str) -> tuple[str, str]:
        """The body, and the link in it, that a name in a pair stands for. The robot's name is empty."""
        return self._pairing.owner(name)

    def explain(self, first: str, second: str) -> PairVerdict:
        """Whether two links are checked against each other, and which rule or fact decides it."""
        return self._pairing.explain(first, second)

    def prepare(self) -> CollisionChecker:
        """Reads the meshes and builds their hierarchies now, and returns this checker. Raises ModelError."""
        self._table()
        return self

    def colliding(self, q: ArrayLike, T_world_root: ArrayLike | None = None) -> list[Pair]:
        """The pairs that touch or overlap, in the order of `pairs`."""
        return self._table().colliding(q, T_world_root, self._T_world_others, 0)

    def first_collision(self, q: ArrayLike, T_world_root: ArrayLike | None = None) -> Pair | None:
        """The first of `colliding`, without looking for more."""
        found = self._table().colliding(q, T_world_root, self._T_world_others, 1)
        return found[0] if found else None

    def nearest(self, q: ArrayLike, T_world_root: ArrayLike | None = None) -> Proximity | None:
        """The pair with the least distance, or None if no pair is checked."""
        found = self._table().nearest(q, T_world_root, self._T_world_others)
        return None if found is None else Proximity._make(found)

    def within(self, q: ArrayLike, margin: float, T_world_root: ArrayLike | None = None) -> list[Proximity]:
        """Each pair that is at most `margin` metres apart, the nearest first. The margin may be infinite."""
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
        """None only if nothing touches at any moment. A miss by under `tolerance` metres may be reported.

        Joints and the root's origin move at steady speeds, and the root turns the short way about one axis.
        Without an end pose the root stays at its start. Other bodies stand still.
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
        """Whether each of N poses collides. `T_world_root` is one pose or N; all cores work by default."""
        return self._batch(self._table().fill_colliding, q, T_world_root, threads, (1,), np.uint8)[:, 0] > 0

    def batch_colliding(
        self, q: ArrayLike, T_world_root: ArrayLike | None = None, threads: int | None = None
    ) -> NDArray[np.bool_]:
        """Whether each of `pairs` collides in each of N poses, as (N, pairs)."""
        fill, in_table = self._table().fill_colliding, self._pairing.in_table
        found = self._batch(fill, q, T_world_root, threads, (int(in_table.sum()),), np.uint8).view(np.bool_)
        if in_table.all():
            return found
        result = np.zeros((len(found), len(in_table)), dtype=np.bool_)
        result[:, in_table] = found
        return result

    def batch_distance(
        self, q: ArrayLike, T_world_root: ArrayLike | None = None, threads: int | None = None
    ) -> Array:
        """The least distance in each of N poses; infinite if no pair is checked."""
        return self._batch(self._table().fill_distances, q, T_world_root, threads, (), np.float64)

    def with_rules(self, rules: Iterable[CollisionRule], name: str = ROBOT) -> CollisionChecker:
        """A checker with more rules after those of the robot, or of the body called `name`."""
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
        """A checker with the given switches of the robot, or of the body called `name`, changed."""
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
        """A checker with another body, in place of any of that name. By default it is as its file puts it."""
        if not isinstance(name, str) or name == ROBOT:
            raise InputError(f"another body needs a name, not {name!r}")
        rules = PairRules(body, (), self.rules.default_chain_level, self_collision)
        placement = _place(body, T_world_root, body.initial_pose if q is None else q)
        members = {**self._pairing.members, name: Member(rules, collision_detection)}
        return self._derived(members, {**self._placements, name: placement})

    def with_body_moved(
        self, name: str, T_world_root: ArrayLike | None = None, q: ArrayLike | None = None
    ) -> CollisionChecker:
        """A checker in which another body has a new root pose, new joint values, or both."""
        old = self._placement(name)
        placement = _place(
            self._member(name).rules.body,
            old.T_world_links[0] if T_world_root is None else T_world_root,
            old.q if q is None else q,
        )
        return self._derived(self._pairing.members, {**self._placements, name: placement})

    def without_body(self, name: str) -> CollisionChecker:
        self._placement(name)
        members, placements = dict(self._pairing.members), dict(self._placements)
        del members[name], placements[name]
        return self._derived(members, placements)

    def with_robot_pairs_only(self) -> CollisionChecker:
        """A checker without the pairs that no move of the robot can change, such as a box on the floor."""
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
        fill: Callable[[Array, Array, Array, Any], None],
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
        roots = np.broadcast_to(self._table().roots(_root_list(T_world_root, len(poses))), (len(poses), 3, 4))
        out: NDArray[Any] = np.zeros((len(poses), *row_shape), dtype=dtype)

        def work(start: int, stop: int) -> None:
            fill(poses[start:stop], roots[start:stop], self._T_world_others, out[start:stop])

        run_in_slices(work, len(poses), _POSES_WORTH_A_THREAD, threads)
        return out


class _Placement(NamedTuple):
    q: Array
    T_world_links: Array


def _place(body: Body, T_world_root: ArrayLike | None, q: ArrayLike) -> _Placement:
    pose = frozen(body.check_pose(q))
    return _Placement(pose, body.fk(pose, T_world_root))


def _root_list(T_world_root: ArrayLike | None, count: int) -> list[None] | Array:
    if T_world_root is None:
        return [None]
    try:
        roots = np.asarray(T_world_root, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"T_world_root must be numbers: {error}") from None
    if roots.shape not in ((4, 4), (count, 4, 4)):
        raise InputError(f"T_world_root must have shape (4, 4) or {(count, 4, 4)}, not {roots.shape}")
    return roots.reshape(-1, 4, 4)


def _metres(value: float, what: str, least: float) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = math.nan
    if not number >= least:
        raise InputError(f"the {what} must be at least {least:g} m, not {value!r}")
    return number
