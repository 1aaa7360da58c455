"""Contacts pose after pose, for a control loop."""

from __future__ import annotations

from typing import Any, Protocol

from numpy.typing import ArrayLike

from body_tools.collision.kernels.contact_kernel import ContactFinder
from body_tools.collision.kernels.pair_kernel import PairTable
from body_tools.collision.results import Contact
from body_tools.errors import InputError
from body_tools.geometry.transforms import Array

# In metres: the most by which a stream understates a distance that involves a mesh.
STREAM_TOLERANCE = 0.0015


class _World(Protocol):
    """What a stream needs of a CollisionChecker."""

    _T_world_others: Array

    def _table(self) -> PairTable: ...


class ContactStream:
    """Finds the contacts within a margin, and uses what it learnt from one pose to be quick at the next.

    `CollisionChecker.stream` makes one. It is for one thread at a time. Any pose may follow any other: a jump
    costs time, but never correctness.

    No pair within the margin is missed. Between primitives, distances are exact. With a mesh, a distance is
    never more than the true one, and at most 1.5 mm less, so a pair just beyond the margin may be listed too.
    It is above 0 exactly when the two do not touch. Where meshes overlap, the depth is followed from the
    last pose, so it may differ from that of `CollisionChecker.contacts`, but it parts them just as surely.

    Args:
        checker: The checker whose pairs are watched.
        margin: The distance in metres up to which pairs are listed.

    Attributes:
        checker: The checker whose pairs are watched.
        margin: The distance in metres up to which pairs are listed.
    """

    def __init__(self, checker: _World, margin: float) -> None:
        self.checker, self.margin = checker, margin
        self._finder = ContactFinder(checker._table(), STREAM_TOLERANCE)

    def __reduce__(self) -> tuple[Any, ...]:
        return ContactStream, (self.checker, self.margin)

    def contacts(self, q: ArrayLike, T_world_root: ArrayLike | None = None) -> list[Contact]:
        """Find every pair that is within the margin.

        Args:
            q: The robot's pose, of shape (joints,).
            T_world_root: The robot's root pose, as a 4x4 matrix or (x, y, z, qx, qy, qz, qw).

        Returns:
            The contacts, the nearest first.

        Raises:
            InputError: An argument is invalid. The stream can still be used.
        """
        return self._finder.contacts(q, T_world_root, self.checker._T_world_others, self.margin)

    def nearest(self, q: ArrayLike, T_world_root: ArrayLike | None = None) -> Contact | None:
        """Find the pair with the least distance, however far beyond the margin that is.

        Args:
            q: The robot's pose, of shape (joints,).
            T_world_root: The robot's root pose, as a 4x4 matrix or (x, y, z, qx, qy, qz, qw).

        Returns:
            A contact whose distance is no more than that of any pair, or None if no pair is checked.

        Raises:
            InputError: An argument is invalid. The stream can still be used.
        """
        return self._finder.nearest(q, T_world_root, self.checker._T_world_others)

    def follow(self, checker: _World) -> None:
        """Watch the pairs of `checker` from now on. Nothing is forgotten if bodies have only been moved.

        Raises:
            InputError: It is no CollisionChecker.
            ModelError: A mesh cannot be read. The stream then keeps its checker.
        """
        if not isinstance(checker, type(self.checker)):
            raise InputError(f"a stream follows a CollisionChecker, not {checker!r}")
        if (table := checker._table()) is not self._finder.table:
            self._finder = ContactFinder(table, STREAM_TOLERANCE)
        self.checker = checker
