"""Errors that carry one of MoveIt's codes."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from moveit_msgs.msg import MoveItErrorCodes

from body_tools.errors import BodyToolsError, InputError

# These reasons have their own code, whichever step of a request meets them.
_CODES = {
    "unmeasured_joint": MoveItErrorCodes.ROBOT_STATE_STALE,
    "stale_transform": MoveItErrorCodes.FRAME_TRANSFORM_FAILURE,
    "unknown_frame": MoveItErrorCodes.FRAME_TRANSFORM_FAILURE,
}


class Refusal(InputError):
    """A request fails with `code`, a constant of MoveItErrorCodes."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


@contextmanager
def refusing(code: int) -> Iterator[None]:
    """Give this code to an error in the block that has none yet."""
    try:
        yield
    except Refusal:
        raise
    except BodyToolsError as error:
        raise Refusal(_CODES.get(getattr(error, "reason", ""), code), str(error)) from None
