"""Inverse kinematics on bodies, presets and balance."""

from body_tools.kinematics.balance import Balance, BalanceResult
from body_tools.kinematics.balance.support import Support
from body_tools.kinematics.ik.assembly import close_loops
from body_tools.kinematics.ik.path import IKPath
from body_tools.kinematics.ik.presets import joints_above, preset_bases
from body_tools.kinematics.ik.result import IKResult
from body_tools.kinematics.ik.solver import IKSolver
from body_tools.kinematics.reasons import IKError, Reason

__all__ = [
    "Balance",
    "BalanceResult",
    "IKError",
    "IKPath",
    "IKResult",
    "IKSolver",
    "Reason",
    "Support",
    "close_loops",
    "joints_above",
    "preset_bases",
]
