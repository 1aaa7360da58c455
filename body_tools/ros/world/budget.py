"""The time that one request may take."""

from __future__ import annotations

import time

from body_tools.ros.wire.conversions import RequestError


class Budget:
    """It runs from when it is made."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._end = seconds, time.monotonic() + seconds

    @property
    def left(self) -> float:
        return max(0.0, self._end - time.monotonic())

    @property
    def excuse(self) -> str:
        return f"the request ran out of time: the parameter request_time_limit is {self._seconds:g} s"

    def check(self) -> None:
        """Raise RequestError if the time is up."""
        if not self.left:
            raise RequestError("time_limit", self.excuse)
