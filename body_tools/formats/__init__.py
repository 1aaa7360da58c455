"""Readers and writers of model files.

`load` reads a model in any supported format, and `DEMO_MODEL` is the path of the humanoid that comes with
the package. The writers are in `body_tools.formats.export`.
"""

from pathlib import Path

from body_tools.formats.loader import load, load_urdf
from body_tools.formats.mesh_library import read_mesh_file
from body_tools.formats.reading.xacro_args import parse_xacro_args
from body_tools.formats.rules import parse_collision_rules

DEMO_MODEL = Path(__file__).parents[1] / "models" / "mannequin.body"

__all__ = ["DEMO_MODEL", "load", "load_urdf", "parse_collision_rules", "parse_xacro_args", "read_mesh_file"]
