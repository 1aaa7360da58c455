"""A model as a reader leaves it, and the steps that all formats share on the way to a Body."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from body_tools.formats.syntax.yaml_nodes import Mapping
from body_tools.geometry.shapes import MeshFile, Shape
from body_tools.geometry.transforms import IDENTITY_ROTATION
from body_tools.model.parts import Device, ExtraJoint, Link


@dataclass(frozen=True)
class Draft:
    """`links` is depth first. `info` holds the additional keys, with angles in units of `angle_unit`."""

    name: str
    links: Sequence[Link]
    devices: Sequence[Device] = ()
    extra_joints: Sequence[ExtraJoint] = ()
    info: Mapping | None = None
    angle_unit: float = math.pi / 180
    urdf: str | None = None


def draft_of_mesh(mesh: MeshFile) -> Draft:
    """Return a model of one fixed link of 1 kg, whose only shape is the mesh file."""
    shapes = (Shape(mesh),)
    root = Link("Root", mass=1.0, inertia=IDENTITY_ROTATION, location=mesh.location)
    return Draft(mesh.path.stem, [replace(root, visual_shapes=shapes, collision_shapes=shapes)])
