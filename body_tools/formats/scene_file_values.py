"""The constraints, geometries and appearances of a scene file.

The keys are spelt out here, not taken from the classes, so that changing a class cannot change the format.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from body_tools.errors import InputError
from body_tools.formats.mesh_library import MeshLibrary
from body_tools.formats.reading.limits import MAX_DIVISIONS
from body_tools.geometry.appearance import Appearance, Texture
from body_tools.geometry.mesh import TriangleMesh
from body_tools.geometry.primitives import DEFAULT_DIVISIONS, Box, Capsule, Cone, Cylinder, Sphere
from body_tools.geometry.shapes import MeshFile
from body_tools.geometry.transforms import Array
from body_tools.scene import Fixed, Hinge, Slider

_Item = TypeVar("_Item")
_Types = Mapping[str, tuple[type, tuple[str, ...]]]

CONSTRAINTS: _Types = {
    "fixed": (Fixed, ()),
    "hinge": (Hinge, ("axis", "lower", "upper", "rest_rotation")),
    "slider": (Slider, ("axis", "lower", "upper", "rest_translation")),
}
GEOMETRIES: _Types = {
    "box": (Box, ("size",)),
    "sphere": (Sphere, ("radius", "divisions")),
    "cylinder": (Cylinder, ("radius", "height", "top", "bottom", "divisions")),
    "cone": (Cone, ("radius", "height", "bottom", "divisions")),
    "capsule": (Capsule, ("radius", "height", "divisions")),
    "mesh": (TriangleMesh, ("vertices", "faces", "normals", "colors", "tex_coords", "crease_angle", "solid")),
    "mesh_file": (MeshFile, ("path", "fragment", "without")),
}
_APPEARANCE = ("diffuse", "emissive", "specular", "ambient", "specular_exponent", "transparency", "texture")
_TEXTURE = ("path", "repeat", "translation", "scale", "center", "rotation")

# What each key holds. Any other holds one number, and null stands for the value given here.
_ABSENT = {"lower": -math.inf, "upper": math.inf} | dict.fromkeys(
    ("normals", "colors", "tex_coords", "fragment", "texture")
)
_TUPLES = {"size": 3, "diffuse": 3, "emissive": 3, "specular": 3, "translation": 2, "scale": 2, "center": 2}
_ARRAYS = {
    "axis": (3,),
    "rest_translation": (3,),
    "rest_rotation": (3, 3),
    "vertices": (-1, 3),
    "faces": (-1, 3),
    "normals": (-1, 3, 3),
    "colors": (-1, 3, 3),
    "tex_coords": (-1, 3, 2),
}


class Record:
    """A JSON object, whose values are checked as they are taken. Raises InputError, naming `place`."""

    def __init__(self, data: Any, place: str) -> None:
        self.data, self._place = data, place
        if not isinstance(data, dict):
            raise self.fault("it must be a mapping")

    def __contains__(self, key: str) -> bool:
        return self.data.get(key) is not None

    def fault(self, cause: str) -> InputError:
        return InputError(f"{self._place}: {cause}")

    def build(self, make: Callable[..., _Item], *arguments: Any, **keywords: Any) -> _Item:
        try:
            return make(*arguments, **keywords)
        except (TypeError, ValueError, LookupError) as error:
            raise self.fault(str(error)) from None

    def of_type(self, key: str, kind: type[_Item], words: str) -> _Item:
        if type(value := self.data.get(key)) is not kind:
            raise self.fault(f"'{key}' must be {words}")
        return value

    def text(self, key: str) -> str:
        return self.of_type(key, str, "text")

    def whole(self, key: str, least: int, most: float = math.inf) -> int:
        if not least <= (value := self.of_type(key, int, "a whole number")) <= most:
            raise self.fault(f"'{key}' must be from {least} to {most}, not {value}")
        return value

    def list_of(self, key: str, kind: type[_Item], words: str) -> list[_Item]:
        values = self.of_type(key, list, "a list")
        if any(type(value) is not kind for value in values):
            raise self.fault(f"'{key}' must be a list of {words}")
        return values

    def array(self, key: str, shape: tuple[int, ...], kinds: str = "if") -> Array:
        """Finite numbers. A first length of -1 stands for any."""
        values = self.build(np.array, self.data.get(key))
        if shape[:1] == (-1,) and values.shape == (0,):
            return values.reshape(0, *shape[1:])
        wanted = (*values.shape[:1], *shape[1:]) if shape[:1] == (-1,) else shape
        if values.shape != wanted or values.dtype.kind not in kinds or not np.isfinite(values).all():
            raise self.fault(
                f"'{key}' must be " + (f"numbers of shape {shape}" if shape else "a finite number")
            )
        return values

    def record(self, key: str) -> Record:
        return Record(self.data.get(key), f"{self._place}.{key}")

    def records(self, key: str) -> list[Record]:
        prefix = "" if "format" in self else f"{self._place}."
        return [Record(one, f"{prefix}{key}[{i}]") for i, one in enumerate(self.of_type(key, list, "a list"))]

    def item(self, key: str, choices: Sequence[_Item]) -> _Item:
        return choices[self.whole(key, 0, len(choices) - 1)]

    def items(self, key: str, choices: Sequence[_Item]) -> list[_Item]:
        indices = self.list_of(key, int, "whole numbers")
        if not all(0 <= index < len(choices) for index in indices):
            raise self.fault(f"'{key}' must refer to earlier entries")
        return [choices[index] for index in indices]


class ValueCodec:
    """A path below `folder`, which holds the scene file, is relative to it, so the folder can move."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._mesh_reader = functools.cache(MeshLibrary)

    def write(self, value: Any, types: _Types) -> dict[str, Any]:
        for name, (kind, keys) in types.items():
            if isinstance(value, kind):
                data = {"type": name, **self._write_keys(value, keys)}
                if isinstance(value, MeshFile):
                    data["divisions"] = getattr(value.reader, "divisions", DEFAULT_DIVISIONS)
                return data
        raise InputError(f"a {type(value).__name__} is none of {', '.join(types)}")

    def read(self, entry: Record, types: _Types) -> Any:
        if (name := entry.text("type")) not in types:
            raise entry.fault(f"'type' must be one of {', '.join(types)}, not '{name}'")
        kind, keys = types[name]
        extra = {"reader": self._mesh_reader(self._read_key(entry, "divisions"))} if kind is MeshFile else {}
        return entry.build(kind, **self._read_keys(entry, keys), **extra)

    def write_appearance(self, appearance: Appearance) -> dict[str, Any]:
        return self._write_keys(appearance, _APPEARANCE)

    def read_appearance(self, entry: Record) -> Appearance:
        return Appearance(**self._read_keys(entry, _APPEARANCE))

    def _write_keys(self, value: Any, keys: Sequence[str]) -> dict[str, Any]:
        return {key: self._write_key(key, getattr(value, key)) for key in keys}

    def _write_key(self, key: str, value: Any) -> Any:
        if value is None or (key in ("lower", "upper") and value == _ABSENT[key]):
            return None
        if key == "texture":
            return self._write_keys(value, _TEXTURE)
        if key == "path":
            path = Path(value).absolute()
            return (path.relative_to(self._folder) if path.is_relative_to(self._folder) else path).as_posix()
        if key in ("normals", "colors", "tex_coords"):
            value = np.nan_to_num(value, posinf=0, neginf=0)
        return value.tolist() if isinstance(value, np.ndarray | np.generic) else value

    def _read_keys(self, entry: Record, keys: Sequence[str]) -> dict[str, Any]:
        return {key: self._read_key(entry, key) for key in keys}

    def _read_key(self, entry: Record, key: str) -> Any:
        if key in _ABSENT and key in entry.data and key not in entry:
            return _ABSENT[key]
        if key in _ARRAYS:
            return entry.array(key, _ARRAYS[key], "i" if key == "faces" else "if")
        if key in _TUPLES:
            return tuple(map(float, entry.array(key, (_TUPLES[key],))))
        match key:
            case "texture":
                return Texture(**self._read_keys(entry.record(key), _TEXTURE))
            case "path":
                return self._folder / entry.text(key)
            case "fragment":
                return entry.text(key)
            case "without":
                return tuple(entry.list_of(key, str, "names"))
            case "repeat":
                if len(flags := entry.list_of(key, bool, "true or false")) != 2:
                    raise entry.fault("'repeat' must have two values")
                return tuple(flags)
            case "top" | "bottom" | "solid":
                return entry.of_type(key, bool, "true or false")
            case "divisions":
                return entry.whole(key, 1, MAX_DIVISIONS)
        number = float(entry.array(key, ()))
        if key in ("radius", "height") and number < 0:
            raise entry.fault(f"'{key}' must not be negative")
        return number
