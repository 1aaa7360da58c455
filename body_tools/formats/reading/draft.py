"""The draft: a model as a reader leaves it, before it is validated and made into a Body."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from body_tools.diagnostics import Location
from body_tools.geometry.shapes import MeshFile, Shape
from body_tools.geometry.transforms import IDENTITY_ROTATION
from body_tools.model.additional import AdditionalInfo
from body_tools.model.parts import Device, ExtraJoint, Link


class Origin(NamedTuple):
    """Where and how a value of the additional information was written.

    Attributes:
        location: The file and line of the value, which warnings about it name.
        items: The origins inside a list, by index, or inside a dict, by key. An item that has none
            takes `location`.
        key_location: The file and line of the value's key, if it has one. The default is `location`.
        text: A scalar as the file spells it. A link named `010` is found by this, not by the number 10.
    """

    location: Location
    items: Mapping[Any, Origin] | None = None
    key_location: Location | None = None
    text: str | None = None


@dataclass(frozen=True)
class Draft:
    """What the reader of any format returns.

    Attributes:
        name: The model's name.
        links: The links, depth first from the root. `order_links` puts them in that order.
        devices: The sensors, lights and other devices.
        extra_joints: The joints that close loops.
        info: The additional information under a Body file's keys, such as `standard_pose` and
            `foot_links`. It holds only dicts, lists, strings, numbers and booleans, and becomes `Body.info`.
        info_origins: Where the keys of `info` were written. A warning about a key that has no origin
            names the root link's file.
        angle_unit: The unit of the angles in `info`, in radians. The default is one degree.
        urdf: The URDF text that the model came from, if any.
        urdf_directory: The folder at which the relative file names in `urdf` start.
        inherent: What the format itself says of collision rules and poses, as MJCF does. Unlike `info`, it
            lasts under a sidecar.
    """

    name: str
    links: Sequence[Link]
    devices: Sequence[Device] = ()
    extra_joints: Sequence[ExtraJoint] = ()
    info: Mapping[str, Any] = field(default_factory=dict)
    info_origins: Mapping[str, Origin] = field(default_factory=dict)
    angle_unit: float = math.pi / 180
    urdf: str | None = None
    urdf_directory: Path | None = None
    inherent: AdditionalInfo | None = None


def draft_of_mesh(mesh: MeshFile) -> Draft:
    """Return a model of one fixed link of 1 kg, whose only shape is the mesh file."""
    shapes = (Shape(mesh),)
    root = Link("Root", mass=1.0, inertia=IDENTITY_ROTATION, location=mesh.location)
    return Draft(mesh.path.stem, [replace(root, visual_shapes=shapes, collision_shapes=shapes)])
