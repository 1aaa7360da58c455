"""How a module of handlers describes a service to the query server."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum
from typing import Any, NamedTuple

from body_tools.ros.world.served_model import ServedModel


class Lane(Enum):
    """Each lane has threads of its own, so that no request waits for one of another lane."""

    QUICK = "answers about one pose"
    SOLVING = "IK and balance"
    SWEEPING = "collision checks of many poses, or of a motion"
    CHANGING = "changes of the world"


class Service(NamedTuple):
    """The handler fills in its reply, which is a success unless it says otherwise or raises."""

    kind: Any
    handler: Callable[[ServedModel, Any, Any], None]
    lane: Lane = Lane.QUICK
