"""Writers for URDF, SRDF and Body files.

`export` writes a model and its meshes to files, in one of the formats that `EXPORT_FORMATS` lists.
`robot_description` makes the URDF text that RViz displays.
"""

from body_tools.formats.export.description import RobotDescription, robot_description
from body_tools.formats.export.exporting import EXPORT_FORMATS, ExportResult, export

__all__ = ["EXPORT_FORMATS", "ExportResult", "RobotDescription", "export", "robot_description"]
