"""Inverse kinematics on bodies, presets and balance."""

from body_tools.kinematics.path import IKPath
from body_tools.kinematics.presets import joints_above, preset_bases
from body_tools.kinematics.reasons import IKError, Reason
from body_tools.kinematics.result import IKResult
from body_tools.kinematics.solver import IKSolver

__all__ = ["IKError", "IKPath", "IKResult", "IKSolver", "Reason", "joints_above", "preset_bases"]
