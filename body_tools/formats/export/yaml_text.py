"""Plain data as YAML that Choreonoid's reader takes back unchanged."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import yaml

_BARE_WORD = re.compile(r"(?!(?i:true|false|null)$)(?:-?[A-Za-z_][A-Za-z0-9_./-]*)")
_SURROGATE = re.compile("[\ud800-\udfff]")
_LINE_WIDTH = 100


def yaml_text(data: Any) -> str:
    """Lists of scalars stay on a line. Text is quoted unless no reader could take it for anything else."""
    opening = yaml.StreamStartEvent(), yaml.DocumentStartEvent()
    events = [*opening, *_events(data), yaml.DocumentEndEvent(), yaml.StreamEndEvent()]
    text: str = yaml.emit(events, Dumper=yaml.CDumper, width=_LINE_WIDTH, allow_unicode=True)
    return text


def _events(data: Any) -> Iterator[yaml.Event]:
    if isinstance(data, np.ndarray | np.generic):
        data = data.tolist()
    if isinstance(data, Mapping):
        yield yaml.MappingStartEvent(None, None, True, flow_style=False)
        for key, value in data.items():
            yield _scalar(str(key))
            yield from _events(value)
        yield yaml.MappingEndEvent()
    elif isinstance(data, list | tuple):
        is_flat = not any(isinstance(item, Mapping | list | tuple) for item in data)
        yield yaml.SequenceStartEvent(None, None, True, flow_style=is_flat)
        for item in data:
            yield from _events(item)
        yield yaml.SequenceEndEvent()
    else:
        yield _scalar(data)


def _scalar(value: Any) -> yaml.ScalarEvent:
    if isinstance(value, int | float):
        return yaml.ScalarEvent(None, None, (True, True), repr(value).lower())
    text = "" if value is None else _SURROGATE.sub("_", str(value))
    return yaml.ScalarEvent(None, None, (True, True), text, style=None if _BARE_WORD.fullmatch(text) else '"')
