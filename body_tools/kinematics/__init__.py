"""Inverse kinematics on bodies, presets, balance, tracking and trajectories."""

from body_tools.kinematics.balance import Balance, BalanceResult
from body_tools.kinematics.balance.support import Support
from body_tools.kinematics.ik.assembly import close_loops
from body_tools.kinematics.ik.path import IKPath
from body_tools.kinematics.ik.presets import joints_above, preset_bases
from body_tools.kinematics.ik.result import IKResult
from body_tools.kinematics.ik.solver import IKSolver
from body_tools.kinematics.reasons import IKError, Reason
from body_tools.kinematics.tracking.frame_tasks import LookAtTask, RelativeFrameTask
from body_tools.kinematics.tracking.steps import Limiter, TrackerStep
from body_tools.kinematics.tracking.tasks import Configuration, Limit, Task
from body_tools.kinematics.tracking.tracker import Tracker
from body_tools.kinematics.trajectory import check_trajectory, repair_trajectory

__all__ = [
    "Balance",
    "BalanceResult",
    "Configuration",
    "IKError",
    "IKPath",
    "IKResult",
    "IKSolver",
    "Limit",
    "Limiter",
    "LookAtTask",
    "Reason",
    "RelativeFrameTask",
    "Support",
    "Task",
    "Tracker",
    "TrackerStep",
    "check_trajectory",
    "close_loops",
    "joints_above",
    "preset_bases",
    "repair_trajectory",
]
