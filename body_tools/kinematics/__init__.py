"""Inverse kinematics on bodies, presets and balance."""

from body_tools.kinematics.balance import Balance, BalanceResult
from body_tools.kinematics.path import IKPath
from body_tools.kinematics.presets import joints_above, preset_bases
from body_tools.kinematics.reasons import IKError, Reason
from body_tools.kinematics.result import IKResult
from body_tools.kinematics.solver import IKSolver
from body_tools.kinematics.support import Support

__all__ = [
    "Balance",
    "BalanceResult",
    "IKError",
    "IKPath",
    "IKResult",
    "IKSolver",
    "Reason",
    "Support",
    "joints_above",
    "preset_bases",
]
