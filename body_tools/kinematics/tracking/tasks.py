"""The small classes by which users add a task or a limit of their own."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from body_tools.geometry.transforms import Array
from body_tools.kinematics.reasons import IKError, Reason
from body_tools.kinematics.tracking.steps import Limiter
from body_tools.model.body import Body

MOST_LIMIT_ROWS = 256


class Configuration(NamedTuple):
    """The pose at which a task or a limit is evaluated.

    Attributes:
        body: The model.
        q: The joints' values, of shape (joints,).
        T_world_root: The root's 4x4 pose.
    """

    body: Body
    q: Array
    T_world_root: Array

    def frame_pose(self, frame: str) -> Array:
        """Return the 4x4 pose in the world of the link or frame called `frame`."""
        return self.body.frame_pose(frame, self.q, self.T_world_root)

    def jacobian(self, frame: str) -> Array:
        """Return `Body.jacobian` of `frame` with a floating root, of shape (6, 6 + joints)."""
        return self.body.jacobian(frame, self.q, self.T_world_root, floating=True)


class Task(ABC):
    """Something to achieve as well as the limits allow. A tracker drives its error to zero.

    Attributes:
        frames: The links or frames that it moves. The joints on the way to them become movable.
        weight: One number, or one for each row of the error. The tracker's largest target weight counts as
            1. With 0 the task is switched off.
    """

    frames: Sequence[str] = ()
    weight: ArrayLike = 1.0

    @abstractmethod
    def compute_error(self, configuration: Configuration) -> ArrayLike:
        """Return the error at `configuration`, of shape (rows,)."""

    @abstractmethod
    def compute_jacobian(self, configuration: Configuration) -> ArrayLike:
        """Return the error's derivative at `configuration`, of shape (rows, 6 + joints).

        The columns are those of `Configuration.jacobian`.
        """


class Limit(ABC):
    """Something that no step may break. A tracker keeps its margins from falling below zero.

    A step aims 0.0002 above zero, so give margins in units of about a metre or a radian. `limited_by` calls
    a limit by the name of its class.

    Attributes:
        frames: The links or frames that it restrains. The joints on the way to them become movable.
    """

    frames: Sequence[str] = ()

    @abstractmethod
    def compute_margin(self, configuration: Configuration) -> ArrayLike:
        """Return the margins at `configuration`, of shape (rows,). A step's calls must agree on `rows`."""

    @abstractmethod
    def compute_jacobian(self, configuration: Configuration) -> ArrayLike:
        """Return the margins' derivative at `configuration`, of shape (rows, 6 + joints).

        The columns are those of `Configuration.jacobian`.
        """


def evaluate_tasks(tasks: Sequence[Task], configuration: Configuration) -> list[tuple[Array, Array, Array]]:
    """Return the checked errors, Jacobian and weights of each task that is switched on."""
    found = []
    for task in tasks:
        weights = _numbers(task, "weight", task.weight, 1)
        if (weights < 0).any():
            raise IKError(f"the weight of {type(task).__name__} must not be negative")
        if weights.any():
            errors = _numbers(task, "error", task.compute_error(configuration), 1)
            if len(weights) not in (1, len(errors)):
                raise IKError(f"{type(task).__name__} has {len(weights)} weights for {len(errors)} errors")
            found.append(
                (errors, _jacobian(task, configuration, len(errors)), weights * np.ones(len(errors)))
            )
    return found


class LimitSet:
    """All of a tracker's own limits, as one list of rows."""

    def __init__(self, body: Body, limits: Sequence[Limit]) -> None:
        self._body, self._limits = body, limits
        self._owners: list[Limit] = []

    def evaluate(self, q: Array, T_world_root: Array, count: int | None = None) -> tuple[Array, Array]:
        """Return the margins and their Jacobian. With `count`, there must be that many."""
        configuration = Configuration(self._body, q, T_world_root)
        margins = [_numbers(each, "margin", each.compute_margin(configuration), 1) for each in self._limits]
        sizes = list(zip(self._limits, map(len, margins), strict=True))
        self._owners = [limit for limit, size in sizes for _ in range(size)]
        if len(self._owners) > MOST_LIMIT_ROWS:
            raise IKError(f"the limits have {len(self._owners)} rows, and may have {MOST_LIMIT_ROWS}")
        if count not in (None, len(self._owners)):
            raise IKError(f"the limits had {count} rows, and then {len(self._owners)} in the same step")
        return np.concatenate(margins), np.vstack([_jacobian(each, configuration, n) for each, n in sizes])

    def limiter(self, row: int) -> Limiter:
        return Limiter("limit", [type(self._owners[row]).__name__])


def _jacobian(owner: Task | Limit, configuration: Configuration, rows: int) -> Array:
    jacobian = _numbers(owner, "Jacobian", owner.compute_jacobian(configuration), 2)
    if jacobian.shape != (shape := (rows, 6 + len(configuration.q))):
        raise IKError(
            f"the Jacobian of {type(owner).__name__} must have shape {shape}, with the root's six columns "
            f"first, not {jacobian.shape}"
        )
    return jacobian


def _numbers(owner: Task | Limit, what: str, values: Any, dimensions: int) -> Array:
    what = f"the {what} of {type(owner).__name__}"
    try:
        numbers = np.array(values, dtype=np.float64, order="C", ndmin=dimensions)
    except (TypeError, ValueError, OverflowError):
        raise IKError(f"{what} must be numbers, not {values!r}") from None
    if numbers.ndim != dimensions:
        raise IKError(f"{what} must be {'a matrix' if dimensions == 2 else 'a vector'}, not {numbers.shape}")
    if not np.isfinite(numbers).all():
        raise IKError(f"{what} holds a non-finite number", Reason.NON_FINITE)
    return numbers
