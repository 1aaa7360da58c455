"""Whole trajectories: checking them, repairing them, and their CSV files."""

from body_tools.kinematics.trajectory.check import check_trajectory
from body_tools.kinematics.trajectory.csv_file import TrajectoryFile, read_trajectory
from body_tools.kinematics.trajectory.report import Finding, Stretch, TrajectoryReport

__all__ = [
    "Finding",
    "Stretch",
    "TrajectoryFile",
    "TrajectoryReport",
    "check_trajectory",
    "read_trajectory",
]
