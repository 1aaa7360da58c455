"""Choreonoid body models in Python and ROS 2: frames, IK and collision queries."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from body_tools.collision import CollisionChecker
    from body_tools.errors import BodyToolsError, InputError, ModelError, UnknownNameError
    from body_tools.formats import DEMO_MODEL, load, load_urdf
    from body_tools.kinematics import (
        Balance,
        IKError,
        IKResult,
        IKSolver,
        Tracker,
        check_trajectory,
        repair_trajectory,
    )
    from body_tools.model.body import Body
    from body_tools.pictures import render
    from body_tools.scene import SceneNode

__all__ = [
    "DEMO_MODEL",
    "Balance",
    "Body",
    "BodyToolsError",
    "CollisionChecker",
    "IKError",
    "IKResult",
    "IKSolver",
    "InputError",
    "ModelError",
    "SceneNode",
    "Tracker",
    "UnknownNameError",
    "check_trajectory",
    "load",
    "load_urdf",
    "render",
    "repair_trajectory",
]

# Each part is imported on first use, so that a node starts without the parts that it never calls.
_NAMES_BY_MODULE = {
    "collision": ("CollisionChecker",),
    "errors": ("BodyToolsError", "InputError", "ModelError", "UnknownNameError"),
    "formats": ("DEMO_MODEL", "load", "load_urdf"),
    "kinematics": (
        "Balance",
        "IKError",
        "IKResult",
        "IKSolver",
        "Tracker",
        "check_trajectory",
        "repair_trajectory",
    ),
    "model.body": ("Body",),
    "pictures": ("render",),
    "scene": ("SceneNode",),
}


def __getattr__(name: str) -> Any:
    for module, names in _NAMES_BY_MODULE.items():
        if name in names:
            globals()[name] = getattr(importlib.import_module(f"body_tools.{module}"), name)
            return globals()[name]
    raise AttributeError(f"module 'body_tools' has no attribute '{name}'")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
