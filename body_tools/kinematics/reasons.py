"""Why a request ended as it did, and the errors that carry a reason."""

from __future__ import annotations

from collections.abc import Iterable
from enum import Enum
from typing import Any, NamedTuple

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
    SEED_OUTSIDE_LIMITS = "seed_outside_limits"
    CONFLICTING_LIMITS = "conflicting_limits"
    LOOP_OPEN = "loop_open"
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

    def __init__(self, kind: str, name: str, valid: Iterable[str], advice: str = "") -> None:
        super().__init__(kind, name, valid, advice)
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


class Names(NamedTuple):
    """What a solver's results call things. The first `solved_loops` loops are those that it keeps closed."""

    joints: tuple[str, ...]
    effectors: tuple[str, ...]
    loops: tuple[str, ...]
    solved_loops: int


def describe(result: Any, names: Names, outcome: dict[str, Any]) -> str:
    """Return an IKResult's message. `outcome` holds the fields of Outcome in result.pxd."""
    if result.success:
        return "solved after a restart" if result.restarted else "solved"
    reason, culprit, worst = result.reason, outcome["culprit"], names.effectors[outcome["worst_effector"]]
    if reason is Reason.COLLISION:
        first, second = result.colliding_pair
        return f"the target is in reach, but every answer found has a collision: '{first}' with '{second}'"
    if reason is Reason.CONFLICTING_LIMITS:
        return (
            f"the mimic joint '{names.joints[culprit]}' cannot be within its limits at any value that its "
            "leader may take: correct the model's limits, multiplier or offset"
        )
    if reason is Reason.LOOP_OPEN:
        gap = f"{outcome['loop_distance']:.3g} m and {outcome['loop_angle']:.3g} rad"
        return f"the joints that may move cannot close {name_loops([names.loops[culprit]])} (open by {gap})"
    errors = f"{result.position_error:.3g} m and {result.orientation_error:.3g} rad"
    if reason is Reason.SEED_OUTSIDE_LIMITS:
        return f"{seed_outside_limits(names.joints[culprit], worst)} (the best pose misses by {errors})"
    loops = f", with {name_loops(names.loops[: names.solved_loops])} closed" if names.solved_loops else ""
    off = "the centre of mass" if outcome["worst_effector"] < 0 else f"'{worst}'"
    return f"{_CAUSES[reason]}{loops} ({off} is off; the best pose misses by {errors})"


def seed_outside_limits(joint: str, base: str) -> str:
    """Word the cause of `Reason.SEED_OUTSIDE_LIMITS`."""
    return (
        f"the seed has '{joint}' outside its limits: bringing it within them moves '{base}', which must "
        "stay, and the joints that may move cannot make up for that"
    )


def name_loops(names: Iterable[str]) -> str:
    """Word a list of loops for a message, from the `name` of each."""
    return " and ".join(f"the loop between {name}" for name in names)
