"""Why a request ended as it did, and the errors that carry a reason."""

from __future__ import annotations

from collections.abc import Iterable
from enum import Enum
from typing import Any

from body_tools.errors import InputError, NonFiniteError, UnknownNameError, ZeroQuaternionError


class Reason(str, Enum):
    """Why an IK or balance request ended as it did. A member equals its value, such as "solved"."""

    # The reasons of results.
    SOLVED = "solved"
    OUT_OF_REACH = "out_of_reach"
    NO_MOVABLE_JOINT = "no_movable_joint"
    NOT_ON_SEED_BRANCH = "not_on_seed_branch"
    MAX_JOINT_STEP = "max_joint_step"
    ITERATION_LIMIT = "iteration_limit"
    TIME_LIMIT = "time_limit"
    UNSUITABLE_CHAIN = "unsuitable_chain"
    COLLISION = "collision"
    # The reasons of errors.
    UNKNOWN_LINK = "unknown_link"
    UNKNOWN_FRAME = "unknown_frame"
    UNKNOWN_JOINT = "unknown_joint"
    UNKNOWN_LINK_GROUP = "unknown_link_group"
    NON_FINITE = "non_finite"
    ZERO_QUATERNION = "zero_quaternion"
    INVALID_ARGUMENT = "invalid_argument"

    def __str__(self) -> str:
        return str(self.value)


class IKError(InputError):
    """An IK or balance request is invalid. A target that is not reached gives a result, not this error.

    Args:
        message: What is wrong.
        reason: The kind of fault, for a program to act on. It is kept as the attribute `reason`.
    """

    reason: Reason

    def __init__(self, message: str, reason: Reason = Reason.INVALID_ARGUMENT) -> None:
        super().__init__(message)
        self.reason = reason


class IKNameError(UnknownNameError, IKError):
    """An unknown link, frame, joint, link group or foot."""

    def __init__(self, kind: str, name: str, valid: Iterable[str]) -> None:
        super().__init__(kind, name, valid)
        self.reason = Reason.UNKNOWN_LINK if kind == "foot" else Reason(f"unknown_{kind.replace(' ', '_')}")


_ERROR_REASONS = {NonFiniteError: Reason.NON_FINITE, ZeroQuaternionError: Reason.ZERO_QUATERNION}


def as_ik_error(error: InputError, prefix: str = "") -> IKError:
    """Return the error as an IKError whose reason follows from its class, with `prefix` before its text."""
    if isinstance(error, IKError):
        return error
    return IKError(f"{prefix}{error}", _ERROR_REASONS.get(type(error), Reason.INVALID_ARGUMENT))


_CAUSES = {
    Reason.OUT_OF_REACH: "out of reach: no pose within the joint limits was found",
    Reason.NO_MOVABLE_JOINT: "no movable joint lies between the target and the bases",
    Reason.NOT_ON_SEED_BRANCH: "the seed's own branch does not reach the target, and restarts are off",
    Reason.MAX_JOINT_STEP: "the target can be reached, but not within max_joint_step of the seed",
    Reason.ITERATION_LIMIT: "max_iterations was reached",
    Reason.TIME_LIMIT: "time_limit was reached",
    Reason.UNSUITABLE_CHAIN: "with its other joints as in the seed, the path is no two-link chain",
}


def describe(result: Any, worst_link: str) -> str:
    """Return an IKResult's message."""
    if result.success:
        return "solved after a restart" if result.restarted else "solved"
    if result.reason is Reason.COLLISION:
        first, second = result.colliding_pair
        return f"the target is in reach, but every answer found has a collision: '{first}' with '{second}'"
    errors = f"{result.position_error:.3g} m and {result.orientation_error:.3g} rad"
    return f"{_CAUSES[result.reason]} ('{worst_link}' is off; the best pose misses by {errors})"
