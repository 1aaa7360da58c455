"""Builds YAML nodes from libyaml's events, by Choreonoid's rules for anchors, merges and repeated keys."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any, NamedTuple

import yaml

from body_tools.diagnostics import Location
from body_tools.errors import ModelError
from body_tools.formats.reading.limits import MAX_LINKS, MAX_NESTING, MAX_VALUES, enforce
from body_tools.formats.reading.report import Report
from body_tools.formats.syntax.characters import replace_forbidden, with_character_hint
from body_tools.formats.syntax.yaml_nodes import Mapping, Node, Scalar, Sequence, Source

_INDENT_WITH_TAB = re.compile(r"^(?: |-(?=[ \t]))*\t(?:[ \t]|-(?=[ \t]))*", re.MULTILINE)
_QUOTED_PATH = re.compile(r'\b(?:ur[il]|model_file|modelFile):[ \t]+"[^"\n]*')
_BACKSLASH = re.compile(r"\\(\\|$|x[0-9A-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})?")
_TAB_WIDTHS = (8, 4, 2)
_MARKS_OF_VALUES = (",", ": ", ":\n", "- ", "-\n", "? ", "[", "{")
_VALUES = "YAML values, with aliases expanded"
# A long text counts as several values, so that aliases cannot multiply it without bound.
_CHARACTERS_PER_VALUE = 32


class Document(NamedTuple):
    root: Node
    anchors: dict[str, Node]


class _Open(NamedTuple):
    """A list or mapping whose end is still to come, and the state of the one around it."""

    line: int
    anchor: str | None
    siblings: list[Node]
    size_before: int
    height_outside: int


def parse_yaml(text: str, file: str, report: Report, inherited: dict[str, Node] | None = None) -> Document:
    """The first document. Its aliases may also refer to the `inherited` anchors."""
    # Parsing up to a limit would take far longer than counting.
    enforce(sum(map(text.count, _MARKS_OF_VALUES)), MAX_VALUES, _VALUES, Location(file))
    enforce(1 + text.count("parent:") + text.count('"parent":'), MAX_LINKS, "links", Location(file))
    text = replace_forbidden(text)
    if "\\" in text:
        text = _QUOTED_PATH.sub(_with_literal_backslashes, text)
    try:
        return _build(text, Source(file, report), inherited or {})
    except yaml.YAMLError as error:
        if tab := _INDENT_WITH_TAB.search(text):
            location = Location(file, text.count("\n", 0, tab.start()) + 1)
            if (repaired := _with_spaces(text, file, inherited or {})) is not None:
                report.warn(location, "tabs indent this file, which Choreonoid refuses", "indent with spaces")
                return _build(repaired, Source(file, report), inherited or {})
        raise with_character_hint(_syntax_error(error, text, file), text) from None


def _with_spaces(text: str, file: str, inherited: dict[str, Node]) -> str | None:
    """Return the text indented by spaces, or None if its structure depends on the width of a tab.

    Of the usual widths, only those that parse with the fewest warnings are compared.
    """
    by_warnings: dict[int, list[tuple[str, Any]]] = {}
    for width in _TAB_WIDTHS:
        repaired, report = _expand_indents(text, width), Report()
        with suppress(yaml.YAMLError):
            data = _build(repaired, Source(file, report), inherited).root.plain()
            by_warnings.setdefault(len(report.diagnostics), []).append((repaired, data))
    if not by_warnings:
        return None
    (repaired, data), *others = by_warnings[min(by_warnings)]
    return repaired if all(other == data for _, other in others) else None


def _with_literal_backslashes(quoted_path: re.Match[str]) -> str:
    """Escape the backslashes of a quoted Windows path, which YAML would read as escape sequences."""
    return _BACKSLASH.sub(lambda match: match[0] if match[1] else "\\\\", quoted_path[0])


def _expand_indents(text: str, width: int) -> str:
    return _INDENT_WITH_TAB.sub(lambda match: match[0].expandtabs(width), text)


def _syntax_error(error: yaml.YAMLError, text: str, file: str) -> ModelError:
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        line = error.problem_mark.line + 1
        start = error.context_mark
        fix = f"{error.context} that starts on line {start.line + 1}" if start and error.context else ""
        if _INDENT_WITH_TAB.match("".join(text.split("\n", line)[line - 1 : line])):
            fix = "indent with spaces, not tabs"
        return ModelError(Location(file, line), f"invalid YAML: {error.problem}", fix)
    line = text.encode()[: getattr(error, "position", 0)].count(b"\n") + 1
    return ModelError(Location(file, line), f"invalid YAML: {getattr(error, 'reason', error)}")


def _build(text: str, source: Source, inherited: dict[str, Node]) -> Document:
    next_event = yaml.CBaseLoader(text).get_event
    anchors: dict[str, Node] = {}
    anchored: set[int] = set()
    stack: list[_Open] = []
    items: list[Node] = []
    size = height = 0
    node: Node
    while True:
        event: Any = next_event()
        kind = type(event)
        if kind is yaml.ScalarEvent:
            node = Scalar(source, event.start_mark.line + 1, event.value, bool(event.style))
            size += 1 + len(event.value) // _CHARACTERS_PER_VALUE
            anchor = event.anchor
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            stack.append(_Open(event.start_mark.line + 1, event.anchor, items, size, height))
            if len(stack) > MAX_NESTING:
                enforce(len(stack), MAX_NESTING, "levels of nesting", Location(source.file, stack[-1].line))
            if len(stack) == 3 and len(items) >= MAX_LINKS and _is_link_list(stack[1]):
                enforce(len(items) + 1, MAX_LINKS, "links", Location(source.file, stack[-1].line))
            items, height = [], 0
            continue
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            line, anchor, siblings, size_before, height_outside = stack.pop()
            is_list = kind is yaml.SequenceEndEvent
            node = Sequence(source, line, items) if is_list else _mapping(source, line, items, anchored)
            size += 1
            node.size, node.height = size - size_before, height + 1
            items, height = siblings, max(height_outside, height + 1)
        elif kind is yaml.AliasEvent:
            location = Location(source.file, event.start_mark.line + 1)
            if (target := anchors.get(event.anchor) or inherited.get(event.anchor)) is None:
                fix = source.report.suggest(event.anchor, anchors, "define the anchor above its first use")
                raise ModelError(location, f"alias '*{event.anchor}' has no anchor", fix)
            node, anchor = target, None
            size += node.size + (len(node.text) // _CHARACTERS_PER_VALUE if isinstance(node, Scalar) else 0)
            height = max(height, node.height)
            enforce(size, MAX_VALUES, _VALUES, location)
            enforce(len(stack) + height, MAX_NESTING, "levels of nesting", location)
        elif kind is yaml.StreamEndEvent:
            break
        else:
            continue
        items.append(node)
        if anchor is not None:
            if anchor in anchors:
                first = anchors[anchor].line
                raise node.error(f"anchor '&{anchor}' is already defined on line {first}", "rename one")
            anchors[anchor] = node
            anchored.add(id(node))
    enforce(size, MAX_VALUES, _VALUES, Location(source.file))
    if not items:
        raise ModelError(Location(source.file, 1), "the file is empty")
    if any(not isinstance(later, Scalar) for later in items[1:]):
        items[1].warn("only the first YAML document is read", "remove the '---' above this line")
    return Document(items[0], anchors)


def _is_link_list(opened: _Open) -> bool:
    return bool(opened.siblings) and getattr(opened.siblings[-1], "text", "") == "links"


def _mapping(source: Source, line: int, keys_and_values: list[Node], anchored: set[int]) -> Mapping:
    mapping = Mapping(source, line)
    entries, keys = mapping.entries, mapping.keys
    merged: list[Node] = []
    pairs = iter(keys_and_values)
    for key_node, value in zip(pairs, pairs, strict=True):
        key = key_node.as_text("a key")
        if key == "<<":
            merged += value.items if isinstance(value, Sequence) else [value]
            continue
        if key in entries and id(entries[key]) not in anchored:
            fix = "use a list of nodes, each with its 'type'" if key[:1].isupper() else "remove one of them"
            key_node.warn(f"duplicate key '{key}': the value on line {keys[key].line} is lost", fix)
        entries[key], keys[key] = value, key_node
    for node in merged:
        other = node.as_mapping("what '<<' merges")
        for key, value in other.entries.items():
            if key not in entries:
                entries[key], keys[key] = value, other.keys[key]
    return mapping
