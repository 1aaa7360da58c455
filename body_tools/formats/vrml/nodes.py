"""Parsed VRML nodes. A field's value is checked when it is read, since the parser knows no field types."""

from __future__ import annotations

import math
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from body_tools.diagnostics import Location
from body_tools.errors import ModelError
from body_tools.formats.meshes.surfaces import rotation_or_identity
from body_tools.formats.reading.context import Context
from body_tools.formats.reading.limits import MAX_PARTS
from body_tools.geometry.transforms import IDENTITY, IDENTITY_ROTATION, Array, transform

_Item = TypeVar("_Item")


class Binding(NamedTuple):
    """`IS name`, inside a PROTO."""

    name: str


Value: TypeAlias = "Array | list[Node | str | bool] | Binding"


@dataclass(eq=False)
class Proto:
    """`defaults` has every declared field. Of the body, only the first node is drawn.

    `size` counts the nodes that one instance expands to.
    """

    defaults: dict[str, Value]
    body: Node | None
    size: int


class Node:
    __slots__ = ("_expansion", "fields", "lines", "location", "name", "path", "proto", "size", "type")

    def __init__(self, type: str, name: str, path: Path, location: Location, proto: Proto | None) -> None:
        self.type, self.name, self.path, self.location, self.proto = type, name, path, location, proto
        self.fields: dict[str, Value] = {} if proto is None else dict(proto.defaults)
        self.lines: dict[str, int] = {}
        # This node and the children below it, with every USE counted.
        self.size = 1
        self._expansion: Node | None = None

    def error(self, field: str, wanted: str) -> ModelError:
        return ModelError(self.location_of(field), f"'{field}' of {self.type} must be {wanted}")

    def location_of(self, field: str) -> Location:
        return Location(self.location.file, self.lines.get(field, self.location.line))

    def array(self, field: str) -> Array:
        """All of a field's numbers, of which there may be none."""
        value = self.fields.get(field, [])
        if isinstance(value, np.ndarray):
            return value
        if value:
            raise self.error(field, "numbers")
        return np.empty(0)

    def rows(self, field: str, width: int) -> Array:
        numbers = self.array(field)
        if len(numbers) % width:
            raise self.error(field, f"groups of {width} numbers")
        return numbers.reshape(-1, width)

    def vector(self, field: str, *default: float) -> tuple[float, ...]:
        """Return the field's finite numbers, which must be as many as in `default`."""
        if field not in self.fields:
            return default
        numbers = tuple(self.array(field)[: len(default) + 1].tolist())
        if len(numbers) != len(default) or not math.isfinite(sum(numbers)):
            raise self.error(
                field, f"{len(default)} finite numbers" if len(default) > 1 else "a finite number"
            )
        return numbers

    def number(self, field: str, default: float) -> float:
        return self.vector(field, default)[0]

    def integer(self, field: str, default: int) -> int:
        if (value := self.number(field, default)) != int(value) or abs(value) >= 2**31:
            raise self.error(field, "a whole number of 32 bits")
        return int(value)

    def flag(self, field: str, default: bool) -> bool:
        flags = self._items(field, bool, "TRUE or FALSE")
        return flags[0] if flags else default

    def texts(self, field: str) -> list[str]:
        return self._items(field, str, "text in double quotes")

    def text(self, field: str) -> str:
        return next(iter(self.texts(field)), "")

    def nodes(self, field: str) -> list[Node]:
        return self._items(field, Node, "nodes")

    def rotation(self, field: str) -> Array:
        *axis, angle = self.vector(field, 0, 0, 1, 0)
        if angle and not any(axis) and self.proto is not None:
            raise self.error(field, "an axis that is not zero, then an angle")
        return rotation_or_identity(axis, angle)

    def pose(self) -> Array:
        """The node's `translation` and `rotation`."""
        translation, R = self.vector("translation", 0, 0, 0), self.rotation("rotation")
        return IDENTITY if R is IDENTITY_ROTATION and not any(translation) else transform(translation, R)

    def expanded(self, context: Context) -> Node | None:
        """The standard node that this one stands for, through any PROTOs."""
        node: Node | None = self
        while node is not None and node.proto is not None:
            if node._expansion is None and node.proto.body is not None:
                node._expansion = _substitute(node.proto.body, node.fields, {}, context)
            node = node._expansion
        return node

    def _items(self, field: str, kind: type[_Item], wanted: str) -> list[_Item]:
        value = self.fields.get(field, [])
        given: list[object] = list(value) if isinstance(value, list) else []
        items = [item for item in given if isinstance(item, kind)]
        if len(items) != len(value):
            raise self.error(field, wanted)
        return items


def _substitute(node: Node, arguments: dict[str, Value], copies: dict[Node, Node], context: Context) -> Node:
    """A copy of a PROTO's body in which each `IS` has its argument."""
    if node not in copies:
        copy = copies[node] = Node(node.type, node.name, node.path, node.location, node.proto)
        copy.lines = node.lines
        with context.nested(node.location):
            for field, value in node.fields.items():
                copied = 1 + (len(value) if isinstance(value, list) else 0)
                context.spend(copied, 2 * MAX_PARTS, "values copied out of PROTOs", node.location)
                if isinstance(value, Binding):
                    if value.name in arguments:
                        copy.fields[field] = arguments[value.name]
                elif isinstance(value, list):
                    copy.fields[field] = [
                        _substitute(item, arguments, copies, context) if isinstance(item, Node) else item
                        for item in value
                    ]
                else:
                    copy.fields[field] = value
    return copies[node]
