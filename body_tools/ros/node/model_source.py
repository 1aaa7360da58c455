"""Where a node's model comes from."""

from __future__ import annotations

import os
from typing import NamedTuple

from body_tools.errors import InputError
from body_tools.formats import load, load_urdf
from body_tools.model.body import Body


class ModelSource(NamedTuple):
    """The parameters `model_file` and `robot_description`. The file wins."""

    model_file: str
    robot_description: str = ""

    def load(self) -> Body:
        if self.model_file:
            return load(os.path.expanduser(self.model_file))
        if self.robot_description:
            return load_urdf(self.robot_description)
        raise InputError("no model: set the parameter model_file, or robot_description to URDF text")
