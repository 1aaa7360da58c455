"""Where a model comes from, and a model that is pinned to what its files held when they were read."""

from __future__ import annotations

import hashlib
import json
import os
import shlex
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from body_tools.errors import InputError
from body_tools.formats import load, load_urdf, parse_xacro_args
from body_tools.formats.reading.recording import Recording, recording_in
from body_tools.model.body import Body

_MOST_UNPACKED_BYTES = 2**30
_ID_DIGITS = 16


class ModelSource(NamedTuple):
    """The parameters `model_file` and `robot_description`, of which the file wins.

    `path` is the absolute path of the file, or the folder at which the text's relative paths start. If it is
    empty, it follows from this process's working directory. `xacro_args` is the parameter of that name.
    """

    model_file: str
    robot_description: str = ""
    path: str = ""
    xacro_args: str = ""

    def pin(self) -> PinnedModel:
        """Read the model from disk now. A bad one raises BodyToolsError."""
        source = self._replace(path=self.path or str(Path(os.path.expanduser(self.model_file)).absolute()))
        recording: Recording = {}
        body = _load(source, recording)
        contents = [data for (kind, _), data in recording.items() if kind == "content"]
        # URDF text reads no file, and neither does a mesh that stands for a whole model.
        contents = contents or [os.fsencode(source.path if self.model_file else self.robot_description)]
        if self.model_file and (arguments := xacro_values(self.xacro_args)):
            contents.append(json.dumps(arguments, sort_keys=True).encode())
        digest = hashlib.sha256(b"".join(hashlib.sha256(data).digest() for data in contents))
        entries = [(*key, data.decode("latin-1")) for key, data in recording.items()]
        files = zlib.compress(json.dumps([source.path, self.xacro_args, entries]).encode(), 1)
        model = PinnedModel(digest.hexdigest()[:_ID_DIGITS], self.model_file, self.robot_description, files)
        vars(model)["body"] = body
        return model


@dataclass(frozen=True)
class PinnedModel:
    """A model that loads the same in any process, whatever has happened to its files since.

    Meshes and textures are the exception: they are read from disk when they are first needed.

    Attributes:
        id: A digest of the content of the model's files, includes too, and of its xacro arguments, but not
            of the files' paths.
        model_file: The parameter, as it was given.
        robot_description: The parameter, as it was given.
        files: What the load read, packed as plain data.
    """

    id: str
    model_file: str
    robot_description: str
    files: bytes

    def __reduce__(self) -> tuple[Any, ...]:
        return PinnedModel, (self.id, self.model_file, self.robot_description, self.files)

    def __str__(self) -> str:
        return f"{self.name} (id {self.id})"

    @property
    def name(self) -> str:
        return self.model_file or "robot_description"

    @cached_property
    def body(self) -> Body:
        return _load(*self._unpacked())

    @property
    def source(self) -> ModelSource:
        """The source from which to read the model's files afresh."""
        return self._unpacked()[0]

    def _unpacked(self) -> tuple[ModelSource, Recording]:
        try:
            packed = zlib.decompressobj().decompress(self.files, _MOST_UNPACKED_BYTES)
            path, xacro_args, entries = json.loads(packed)
            recording = {(kind, key): text.encode("latin-1") for kind, key, text in entries}
        except (zlib.error, ValueError, TypeError, AttributeError) as error:
            raise InputError(f"the copy of {self} that another node sent is damaged: {error}") from None
        return ModelSource(self.model_file, self.robot_description, str(path), str(xacro_args)), recording


def xacro_values(text: str) -> dict[str, str]:
    """Read the parameter xacro_args: words of the form NAME:=VALUE, quoted as in a shell."""
    try:
        return parse_xacro_args(shlex.split(text))
    except (InputError, ValueError) as error:
        raise InputError(f"cannot read xacro_args {text!r}: {error}") from None


def _load(source: ModelSource, recording: Recording) -> Body:
    with recording_in(recording):
        if source.model_file:
            return load(source.path, xacro_values(source.xacro_args))
        if source.robot_description:
            return load_urdf(source.robot_description, source.path)
    raise InputError("no model: set the parameter model_file, or robot_description to URDF text")
