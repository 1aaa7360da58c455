"""Collision queries on a robot and the bodies around it."""

from __future__ import annotations

import copy
import math
import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from body_tools.collision.kernels.contact_kernel import ContactFinder, distance_gradients
from body_tools.collision.kernels.motion_kernel import first_contact
from body_tools.collision.kernels.pair_kernel import PairTable
from body_tools.collision.kernels.path_kernel import path_contacts
from body_tools.collision.members import ROBOT, Attachment, Member, Thing, as_body, qualified, seen_as_solid
from body_tools.collision.pairing import Override, Pairing, Part
from body_tools.collision.results import Contact, MotionContact, Proximity
from body_tools.collision.rules import Pair, PairRules, PairVerdict
from body_tools.collision.stream import ContactStream
from body_tools.errors import InputError, ModelError, UnknownNameError
from body_tools.geometry.transforms import IDENTITY, Array, frozen, pose_matrix
from body_tools.model.additional import CollisionRule
from body_tools.model.body import Body
from body_tools.model.visual_collision import ONLY_VISUAL_ADVICE, describe_only_visual
from body_tools.parallel import check_threads

_SMALLEST_TOLERANCE = 1e-6


class UncheckedContactWarning(UserWarning):
    """Two bodies touch, but no query reports it, since both are fixed to the world."""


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
        collision_from_visual: The names of links, or "all". Those of them that have no collision shapes
            collide with their visual shapes.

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
        collision_from_visual: Iterable[str] | Literal["all"] = (),
    ) -> None:
        self.body = body
        rules = PairRules(
            seen_as_solid(body, collision_from_visual), extra_rules, default_chain_level, self_collision
        )
        self._pairing = Pairing.of_robot(Member(ROBOT, rules, collision_detection))
        self._placements: dict[str, _Placement] = {}
        self._T_world_others = np.empty((0, 4, 4))
        # The bodies that were placed since a query last looked for contacts that go unreported.
        self._newly_placed: frozenset[str] = frozenset()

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
        """The names of the bodies that stand in the world, in the order in which they were added."""
        return tuple(self._placements)

    @property
    def attached(self) -> dict[str, Attachment]:
        """The objects that the robot holds, by name."""
        return {name: each.attachment for name, each in self._pairing.members.items() if each.attachment}

    @property
    def body_with_attached(self) -> Body:
        """The robot with the links of each held object added as fixed links, under their names in pairs.

        It takes the same `q`. Its centre of mass and its pictures include what the robot holds.
        """
        return self._pairing.carrier

    @property
    def needed_joints(self) -> tuple[str, ...]:
        """The robot's joints that can change a distance. A mimic joint's leader stands for it."""
        return self._pairing.needed_joints

    @property
    def warnings(self) -> list[str]:
        """What a user should know before trusting a "no": the links that can be seen but never collide."""
        members = (each for each in self._pairing.members.values() if each.collision_detection)
        names = [qualified(each.name, link) for each in members for link in each.rules.only_visual_links]
        return [f"{describe_only_visual(names)} ({ONLY_VISUAL_ADVICE})"] if names else []

    def placed(self, name: str) -> tuple[Body, Array, Array]:
        """Return the model, the 4x4 root pose and the joint values of the other body called `name`.

        Raises:
            InputError: The body is unknown, or is held by the robot.
        """
        q, T_world_links = self._placement(name)
        return self._member(name).rules.body, T_world_links[0].copy(), q.copy()

    def owner(self, name: str) -> tuple[str, str]:
        """Find the body and the link that a name in a pair stands for.

        Args:
            name: One of `link_names`.

        Returns:
            The body's name, which is empty for the robot, and the link's name in that body.

        Raises:
            UnknownNameError: There is no such link.
        """
        owner, link = self._pairing.owner(name)
        return owner, link or ""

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
        """Read the meshes and build all that queries need of them now, rather than in the first query.

        Returns:
            This checker.

        Raises:
            ModelError: A mesh cannot be read.
        """
        self._table().add_patches()
        return self

    def colliding(self, q: ArrayLike, T_world_root: ArrayLike | None = None) -> list[Pair]:
        """Find the pairs that touch or overlap.

        Args:
            q: The robot's pose.
            T_world_root: The robot's root pose.

        Returns:
            The pairs of link names, in the order of `pairs`.
        """
        return self._table(T_world_root).colliding(q, T_world_root, self._T_world_others, 0)

    def first_collision(self, q: ArrayLike, T_world_root: ArrayLike | None = None) -> Pair | None:
        """Find one pair that touches or overlaps, without looking for more.

        Args:
            q: The robot's pose.
            T_world_root: The robot's root pose.

        Returns:
            The first pair that `colliding` would give, or None.
        """
        found = self._table(T_world_root).colliding(q, T_world_root, self._T_world_others, 1)
        return found[0] if found else None

    def nearest(self, q: ArrayLike, T_world_root: ArrayLike | None = None) -> Proximity | None:
        """Find the pair with the least distance.

        Args:
            q: The robot's pose.
            T_world_root: The robot's root pose.

        Returns:
            The pair with its distance and nearest points, or None if no pair is checked.
        """
        found = self._table(T_world_root).nearest(q, T_world_root, self._T_world_others)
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
        found = self._table(T_world_root).within(
            q, T_world_root, self._T_world_others, _at_least(margin, "margin", 0)
        )
        return sorted(map(Proximity._make, found), key=lambda proximity: proximity.distance)

    def contacts(self, q: ArrayLike, margin: float, T_world_root: ArrayLike | None = None) -> list[Contact]:
        """Find every pair that is at most `margin` apart, with its normal, and its depth if it overlaps.

        Distances are exact, and so is the depth between primitives: that of the deepest two, where the links
        have several. With a mesh, the depth is an estimate that errs on the deep side.

        Args:
            q: The robot's pose.
            margin: The distance in metres, from 0 up. It may be infinite.
            T_world_root: The robot's root pose.

        Returns:
            The contacts, the deepest or nearest first.
        """
        limit, finder = _at_least(margin, "margin", 0), ContactFinder(self._table(T_world_root), 0)
        return finder.contacts(q, T_world_root, self._T_world_others, limit)

    def stream(self, margin: float) -> ContactStream:
        """Make a stream, which answers as `contacts` does, pose after pose, and much faster on meshes.

        Args:
            margin: The distance in metres, from 0 up. It may be infinite.

        Returns:
            A stream for one thread. The meshes have been read by then.
        """
        return ContactStream(self, _at_least(margin, "margin", 0))

    def distance_gradients(
        self,
        contacts: Sequence[Contact],
        q: ArrayLike,
        T_world_root: ArrayLike | None = None,
        floating: bool = False,
    ) -> Array:
        """Compute how fast each contact's distance grows with each joint, and with the root's motion.

        Args:
            contacts: What `contacts`, or a stream, found in this pose.
            q: The robot's pose.
            T_world_root: The robot's root pose.
            floating: Whether six columns come first, for the root's linear and angular velocity along the
                world's axes, as in `Body.jacobian`.

        Returns:
            An array of shape (contacts, joints), or (contacts, 6 + joints) if `floating`.
        """
        carrier, link_of = self._pairing.carrier, self._pairing.carried_link
        if not isinstance(contacts, Iterable) or not all(isinstance(each, Contact) for each in contacts):
            raise InputError("contacts must be a list of Contact, as `contacts` returns it")
        rows = [
            (link_of(each.first), link_of(each.second), each.first_point, each.normal) for each in contacts
        ]
        T_world_links = carrier.fk(carrier.check_pose(q), T_world_root)
        return distance_gradients(carrier.kinematic_tree, T_world_links, rows, floating)

    def unchecked_contacts(self, T_world_root: ArrayLike | None = None) -> list[Pair]:
        """Find the links of different bodies that touch, but go unchecked as both are fixed to the world.

        The first query after a body is placed looks for these too, and gives an `UncheckedContactWarning`.

        Args:
            T_world_root: The robot's root pose, which matters if its base is fixed.

        Returns:
            The pairs of link names. Those that `with_allowed` lets touch are left out.
        """
        return self._static_contacts(self._pairing.members, T_world_root)

    def motion_collision(
        self,
        q_start: ArrayLike,
        q_end: ArrayLike,
        T_world_root_start: ArrayLike | None = None,
        T_world_root_end: ArrayLike | None = None,
        tolerance: float = 1e-4,
        *,
        time_limit: float | None = None,
    ) -> MotionContact | None:
        """Check the whole motion between two poses, and not only samples of it.

        The joints and the root's origin move at steady speeds, and the root rotates the short way about one
        axis. Held objects move with their links, and other bodies stand still.

        Args:
            q_start: The pose at the start.
            q_end: The pose at the end.
            T_world_root_start: The root pose at the start.
            T_world_root_end: The root pose at the end. By default the root stays at its start.
            tolerance: A miss by less than this many metres may be reported as a contact. It must be at least
                1e-6.
            time_limit: The most seconds that the search may take, or None for no limit.

        Returns:
            The first contact, or None, which means that nothing touches at any moment.

        Raises:
            TimeLimitError: The time ran out.
        """
        T_end = T_world_root_start if T_world_root_end is None else T_world_root_end
        limit = _at_least(tolerance, "tolerance", _SMALLEST_TOLERANCE)
        seconds = math.inf if time_limit is None else _at_least(time_limit, "time_limit", 0, "s")
        found = first_contact(
            self._table(T_world_root_start),
            q_start,
            q_end,
            T_world_root_start,
            T_end,
            self._T_world_others,
            limit,
            seconds,
        )
        return None if found is None else MotionContact._make(found)

    def path_collisions(
        self, q: ArrayLike, T_world_root: ArrayLike | None = None, tolerance: float = 1e-4
    ) -> list[tuple[int, MotionContact]]:
        """Check N poses and the motions between them, which are as for `motion_collision`.

        This is much faster than checking each motion on its own, and it finds every pair that touches.

        Args:
            q: N poses, of shape (N, joints).
            T_world_root: One root pose for all of them, or N.
            tolerance: A miss by less than this many metres may be reported as a contact. It must be at least
                1e-6.

        Returns:
            For each pose in order, its index with each pair that touches in it or on the way to the next.
            The fraction says where on that way the pair first touches, and is 0 in the pose itself.
        """
        limit, poses = _at_least(tolerance, "tolerance", _SMALLEST_TOLERANCE), self._many_poses(q)
        found = path_contacts(self._table(), poses, T_world_root, self._T_world_others, limit)
        return [(index, MotionContact._make(contact)) for index, *contact in found]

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
        in_table = self._table().kept.view(np.bool_)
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
            rules: The rules to add. They may name the body's own links, and any link by its name in pairs.
            name: The name of another body. By default it is the robot.

        Raises:
            InputError: The body or a link in a rule is unknown.
        """
        pairing, owner = self._pairing, self._member(name).name
        for rule in rules:
            pairing = pairing.with_rule(rule, owner)
        return self._derived(pairing)

    def with_allowed(self, first: str, second: str) -> CollisionChecker:
        """Return a checker in which two links or bodies may touch, such as a sole and the floor.

        This lasts until either body is removed or replaced.

        Args:
            first: A link, by its name in pairs, or a whole body by its name. The robot's name is empty.
            second: Another.

        Raises:
            InputError: A name is unknown, or is that of both a link and a body.
        """
        reason = f"contact is allowed between '{first or self.body.name}' and '{second or self.body.name}'"
        parts = self._pairing.part(first), self._pairing.part(second)
        return self._derived(self._pairing.with_overrides([Override(*parts, False, reason)]))

    def with_switches(
        self,
        name: str = ROBOT,
        *,
        collision_detection: bool | None = None,
        self_collision: bool | None = None,
        movable: bool | None = None,
    ) -> CollisionChecker:
        """Return a checker in which one body's switches are changed.

        Args:
            name: The name of another body. By default it is the robot.
            collision_detection: Whether the body is checked at all. None leaves that as it is.
            self_collision: Whether its links are checked against each other. None leaves that as it is.
            movable: Whether its fixed links are checked against those of other bodies. None leaves that as it
                is.

        Raises:
            InputError: The body is unknown, or an argument is invalid.
        """
        old = self._member(name)
        rules = old.rules
        if self_collision is not None:
            rules = PairRules(rules.body, rules.extra_rules, rules.default_chain_level, self_collision)
        detection = old.collision_detection if collision_detection is None else collision_detection
        member = Member(name, rules, detection, old.movable if movable is None else movable, old.attachment)
        return self._derived(self._pairing.with_member(member))

    def with_body(
        self,
        name: str,
        body: Thing,
        T_world_root: ArrayLike | None = None,
        q: ArrayLike | None = None,
        *,
        collision_detection: bool = True,
        self_collision: bool = False,
        movable: bool = False,
    ) -> CollisionChecker:
        """Return a checker that also has another body, in place of any of the same name.

        Args:
            name: The name for the body. In pairs, its links are called `name/link`.
            body: Its model, or a primitive or a `Shape`, which becomes one fixed link called "Root".
            T_world_root: Its root pose.
            q: Its pose. By default it is the initial pose.
            collision_detection: Whether it is checked at all.
            self_collision: Whether its links are checked against each other.
            movable: Whether its fixed links are checked against the fixed links of other bodies. By default
                they are not, so that a table may stand on the floor.

        Raises:
            InputError: The name is empty or is a held object's, or an argument is invalid.
        """
        self._check_new_name(name, self._placements)
        model = as_body(name, body)
        rules = PairRules(model, (), self.rules.default_chain_level, self_collision)
        placement = _place(model, T_world_root, model.initial_pose if q is None else q)
        pairing = self._pairing.with_new_member(Member(name, rules, collision_detection, movable))
        return self._derived(pairing)._place_body(name, placement, self._poses_of(name))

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
        return self._derived(self._pairing)._place_body(name, placement, self._poses_of(name))

    def without_body(self, name: str) -> CollisionChecker:
        """Return a checker without the other body, or the held object, called `name`.

        Raises:
            UnknownNameError: There is no such body.
        """
        if name != ROBOT and self._member(name).attachment:
            return self._derived(self._pairing.without_member(name))
        self._placement(name)
        checker = self._derived(self._pairing.without_member(name))
        checker._placements = dict(self._placements)
        del checker._placements[name]
        checker._T_world_others = np.delete(self._T_world_others, self._poses_of(name), axis=0)
        checker._newly_placed -= {name}
        return checker

    def with_attached(
        self,
        name: str,
        thing: Thing,
        link: str,
        T_link_thing: ArrayLike | None = None,
        touch_links: Iterable[str] = (),
        *,
        q: ArrayLike | None = None,
        mass: float | None = None,
    ) -> CollisionChecker:
        """Return a checker in which the robot holds an object, which moves with a link in every query.

        The object is checked against the other bodies, against other held objects, and against every link of
        the robot but `link` and `touch_links`.

        Args:
            name: A name that no other body has. In pairs, the object's links are called `name/link`.
            thing: A body, or a primitive or a `Shape`, which becomes one link called "Root".
            link: The robot's link that carries it, or any other of the robot's frames.
            T_link_thing: The pose of the object's root in that frame, as a 4x4 matrix or
                (x, y, z, qx, qy, qz, qw). By default it is the identity.
            touch_links: The names of further links that it may touch, such as fingers.
            q: The object's own joint values, which stay as they are. By default they are its initial pose.
            mass: Its mass in kilograms. By default a body has its own, and a shape has none.

        Raises:
            InputError: The name is empty or taken, a link is unknown, or another argument is invalid.
        """
        self._check_new_name(name, ())
        model, frame = as_body(name, thing, mass), self.body.frame(link)
        T_frame_thing = IDENTITY if T_link_thing is None else pose_matrix(T_link_thing, "T_link_thing")
        pose = frozen(model.check_pose(model.initial_pose if q is None else q))
        attachment = Attachment(model, frame.link, frozen(frame.T_link_frame @ T_frame_thing), pose)
        rules = PairRules(model, (), self.rules.default_chain_level, False)
        pairing = self._pairing.with_new_member(Member(name, rules, attachment=attachment))
        touched = (frame.link, *((touch_links,) if isinstance(touch_links, str) else touch_links))
        reason = f"'{name}' is held, and may touch the link that carries it and its touch_links"
        overrides = [Override(Part(name, None), pairing.owner(each), False, reason) for each in touched]
        return self._derived(pairing.with_overrides(overrides))

    def without_attached(self, name: str) -> CollisionChecker:
        """Return a checker in which the robot no longer holds the object called `name`, and it is gone.

        Raises:
            UnknownNameError: The robot holds no such object.
        """
        if name not in (attached := self.attached):
            raise UnknownNameError("held object", name, attached)
        return self.without_body(name)

    def with_robot_pairs_only(self) -> CollisionChecker:
        """Return a checker without the pairs that the robot cannot change, such as a box on the floor."""
        checker = self._derived(self._pairing.robot_pairs_only)
        checker._newly_placed = frozenset()
        return checker

    def _table(self, T_world_root: ArrayLike | None = None) -> PairTable:
        table = self._pairing.table
        if self._newly_placed:
            # A mesh that only such pairs need must not fail a query.
            with suppress(ModelError):
                if pairs := self._static_contacts(self._newly_placed, T_world_root):
                    warnings.warn(describe_unchecked(pairs), UncheckedContactWarning, stacklevel=3)
            self._newly_placed = frozenset()
        return table

    def _static_contacts(self, names: Iterable[str], T_world_root: ArrayLike | None) -> list[Pair]:
        table = self._pairing.static_table(names)
        return table.colliding(self.body.initial_pose, T_world_root, self._T_world_others, 0) if table else []

    def _check_new_name(self, name: str, replaceable: Iterable[str]) -> None:
        if not isinstance(name, str) or name == ROBOT:
            raise InputError(f"another body needs a name, not {name!r}")
        if name in self._pairing.members and name not in replaceable:
            what = "an object that the robot holds" if name not in self._placements else "another body"
            raise InputError(f"the name '{name}' is taken by {what}; remove that first")

    def _member(self, name: str) -> Member:
        if name not in self._pairing.members:
            raise UnknownNameError("body", name, filter(None, self._pairing.members))
        return self._pairing.members[name]

    def _placement(self, name: str) -> _Placement:
        if name in self._placements:
            return self._placements[name]
        if name != ROBOT and name in self._pairing.members:
            raise InputError(f"'{name}' is held by the robot, so it moves only with its link")
        raise UnknownNameError("body", name, self._placements)

    def _poses_of(self, name: str) -> slice:
        """Return where the body's links are in `_T_world_others`, or where a new body's will go."""
        if name not in self._placements:
            return slice(len(self._T_world_others), len(self._T_world_others))
        first = self._pairing.first_poses[name]
        return slice(first, first + len(self._placements[name].T_world_links))

    def _place_body(self, name: str, placement: _Placement, old: slice) -> CollisionChecker:
        """Change this checker, which no caller has seen yet, and return it."""
        before, after = self._T_world_others[: old.start], self._T_world_others[old.stop :]
        self._T_world_others = np.concatenate([before, placement.T_world_links, after])
        self._placements = {**self._placements, name: placement}
        self._newly_placed |= {name}
        return self

    def _derived(self, pairing: Pairing) -> CollisionChecker:
        checker = copy.copy(self)
        checker._pairing = pairing
        return checker

    def _many_poses(self, q: ArrayLike) -> Array:
        poses = self.body.kinematic_tree.check(q)
        if poses.ndim != 2:
            raise InputError(f"q must be N poses, of shape (N, {len(poses)}), not {poses.shape}")
        return poses

    def _batch(
        self,
        q: ArrayLike,
        T_world_root: ArrayLike | None,
        threads: int | None,
        row_shape: tuple[int, ...],
        dtype: type,
    ) -> NDArray[Any]:
        poses = self._many_poses(q)
        check_threads(threads)
        out: NDArray[Any] = np.zeros((len(poses), *row_shape), dtype=dtype)
        self._table().batch(poses, T_world_root, self._T_world_others, out, threads)
        return out


def describe_unchecked(pairs: Sequence[Pair]) -> str:
    """Word the warning about what `CollisionChecker.unchecked_contacts` found."""
    listed = ", ".join(f"'{first}' touches '{second}'" for first, second in pairs[:5])
    more = f" (and {len(pairs) - 5} more)" if len(pairs) > 5 else ""
    return (
        f"{listed}{more}, but links that are both fixed to the world are not checked; "
        "make one of the bodies movable to check them, or allow the contact"
    )


class _Placement(NamedTuple):
    q: Array
    T_world_links: Array


def _place(body: Body, T_world_root: ArrayLike | None, q: ArrayLike) -> _Placement:
    pose = frozen(body.check_pose(q))
    return _Placement(pose, body.fk(pose, T_world_root))


def _at_least(value: float, what: str, least: float, unit: str = "m") -> float:
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = math.nan
    if not number >= least:
        raise InputError(f"the {what} must be at least {least:g} {unit}, not {value!r}")
    return number
