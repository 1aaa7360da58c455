"""Converts between YAML nodes and plain data with origins, which is what a Draft holds."""

from __future__ import annotations

from typing import Any

from body_tools.formats.reading.draft import Origin
from body_tools.formats.reading.report import Report
from body_tools.formats.syntax.yaml_nodes import Mapping, Node, Scalar, Sequence, Source


def origin_of(node: Node, key: Node | None = None) -> Origin:
    """Return what `node.plain()` loses: the line of each value and key, and each scalar's spelling."""
    key_location = None if key is None else key.location
    if isinstance(node, Scalar):
        return Origin(node.location, None, key_location, node.text)
    if isinstance(node, Sequence):
        return Origin(node.location, dict(enumerate(map(origin_of, node.items))), key_location)
    assert isinstance(node, Mapping)
    items = {name: origin_of(value, node.keys[name]) for name, value in node.entries.items()}
    return Origin(node.location, items, key_location)


def as_node(value: Any, origin: Origin, report: Report) -> Node:
    """Wrap plain data in nodes, whose methods check types and warn at the value's origin."""
    source, line = Source(origin.location.file, report), origin.location.line
    if not isinstance(value, dict | list | tuple):
        return Scalar(source, line, str(value) if origin.text is None else origin.text, quoted=False)
    origins, default = origin.items or {}, Origin(origin.location)
    if not isinstance(value, dict):
        items = [as_node(item, origins.get(index, default), report) for index, item in enumerate(value)]
        return Sequence(source, line, items)
    mapping = Mapping(source, line)
    for key, item in value.items():
        inner = origins.get(key, default)
        mapping.entries[key] = as_node(item, inner, report)
        mapping.keys[key] = as_node(key, Origin(inner.key_location or inner.location), report)
    return mapping
