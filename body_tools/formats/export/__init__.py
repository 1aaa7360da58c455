"""Writers: URDF with its meshes, SRDF for MoveIt, Body, and the URDF that RViz gets."""

from body_tools.formats.export.description import RobotDescription, robot_description
from body_tools.formats.export.exporting import EXPORT_FORMATS, ExportResult, export

__all__ = ["EXPORT_FORMATS", "ExportResult", "RobotDescription", "export", "robot_description"]
