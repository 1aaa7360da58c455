"""A rigid object of primitives and meshes that came in a message, and has no file."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from body_tools.geometry.mesh import TriangleMesh
from body_tools.geometry.shapes import Shape
from body_tools.geometry.transforms import Array, frozen
from body_tools.geometry.upright import upright_primitive
from body_tools.model.body import Body
from body_tools.model.parts import Link

# What stands for the digest of such a model on the topic body_world.
SHAPES_ID = "shapes"


class Piece(NamedTuple):
    """One shape of an object.

    Attributes:
        kind: "mesh", or a kind that `upright_primitive` takes.
        numbers: A primitive's sizes, or x, y and z of each vertex of a mesh.
        faces: The three vertex indices of each triangle of a mesh, in one list.
        T_object_piece: Its 4x4 pose in the object.
    """

    kind: str
    numbers: Sequence[float]
    faces: Sequence[int]
    T_object_piece: Array

    def shape(self) -> Shape:
        if self.kind == "mesh":
            return Shape(TriangleMesh(np.array(self.numbers), np.array(self.faces)), self.T_object_piece)
        return upright_primitive(self.kind, self.numbers).moved(self.T_object_piece)


@dataclass(frozen=True)
class ShapesModel:
    """It is held as the JSON that other nodes get, so equal objects are equal models."""

    data: bytes

    @classmethod
    def of(cls, pieces: Sequence[Piece], frames: Mapping[str, Array]) -> ShapesModel:
        """Make a model of the pieces, with named 4x4 poses in the object."""
        return cls(json.dumps([pieces, dict(frames)], default=np.ndarray.tolist).encode())

    @property
    def pieces(self) -> list[Piece]:
        return self._content[0]

    @property
    def frames(self) -> dict[str, Array]:
        return self._content[1]

    @cached_property
    def body(self) -> Body:
        """One fixed link, called "Root". It raises InputError if a piece is not valid."""
        shapes = tuple(piece.shape() for piece in self.pieces)
        center = np.mean([piece.T_object_piece[:3, 3] for piece in self.pieces], axis=0)
        root = Link("Root", center_of_mass=center, visual_shapes=shapes, collision_shapes=shapes)
        return Body(SHAPES_ID, [root])

    @cached_property
    def _content(self) -> tuple[list[Piece], dict[str, Array]]:
        pieces, frames = json.loads(self.data)
        return (
            [Piece(kind, numbers, faces, frozen(T)) for kind, numbers, faces, T in pieces],
            {name: frozen(T) for name, T in frames.items()},
        )
