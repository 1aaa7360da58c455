"""Choreonoid body models in Python and ROS 2: frames, IK and collision queries."""

import importlib
from typing import Any

from body_tools.errors import BodyToolsError, InputError, ModelError, UnknownNameError
from body_tools.model.body import Body

__all__ = ["Body", "BodyToolsError", "InputError", "ModelError", "UnknownNameError"]

_HOMES = {"load": "formats", "IKSolver": "kinematics", "CollisionChecker": "collision"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'body_tools' has no attribute '{name}'")
    return getattr(importlib.import_module(f"body_tools.{_HOMES[name]}"), name)
