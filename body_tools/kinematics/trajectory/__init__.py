"""Whole trajectories: checking them, repairing them, and their CSV files."""

from body_tools.kinematics.trajectory.chart import draw_margins
from body_tools.kinematics.trajectory.check import check_trajectory
from body_tools.kinematics.trajectory.csv_file import TrajectoryFile, read_trajectory, write_trajectory
from body_tools.kinematics.trajectory.repair import TrajectoryRepair, repair_trajectory
from body_tools.kinematics.trajectory.report import Finding, Stretch, TrajectoryReport

__all__ = [
    "Finding",
    "Stretch",
    "TrajectoryFile",
    "TrajectoryRepair",
    "TrajectoryReport",
    "check_trajectory",
    "draw_margins",
    "read_trajectory",
    "repair_trajectory",
    "write_trajectory",
]
