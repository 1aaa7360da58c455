"""YAML values as Choreonoid holds them: a scalar stays text until its key's reader converts it."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from body_tools.diagnostics import Location
from body_tools.errors import ModelError
from body_tools.formats.reading.report import Report
from body_tools.formats.reading.slips import BODY_SLIPS
from body_tools.formats.reading.spelling import misspelling_of, spellings

_DECIMAL = r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_DECIMAL_PREFIX = re.compile(rf"\s*{_DECIMAL}")
_WHOLE_DECIMAL = re.compile(_DECIMAL)
_HEXADECIMAL = re.compile(r"[-+]?0[xX][0-9a-fA-F]{1,16}(?:\.[0-9a-fA-F]*)?(?:[pP][-+]?[0-9]{1,2})?")
_INTEGER = re.compile(r"[-+]?[0-9]{1,18}")
_BOOLEANS = {
    spelling: value
    for value, words in ((True, "y yes true on"), (False, "n no false off"))
    for word in words.split()
    for spelling in (word, word.capitalize(), word.upper())
}


class Source(NamedTuple):
    """The file that nodes come from, and where their warnings go."""

    file: str
    report: Report


class Node:
    """A YAML value with its file and line. `size` and `height` count the value with its aliases expanded."""

    __slots__ = ("line", "source")
    source: Source
    line: int | None
    size: int
    height: int

    @property
    def location(self) -> Location:
        return Location(self.source.file, self.line)

    def error(self, cause: str, fix: str = "") -> ModelError:
        return ModelError(self.location, cause, fix)

    def warn(self, cause: str, fix: str = "") -> None:
        self.source.report.warn(self.location, cause, fix)

    def describe(self) -> str:
        return "a list" if isinstance(self, Sequence) else "a mapping"

    def as_text(self, what: str) -> str:
        if not isinstance(self, Scalar):
            raise self.error(f"{what} must be text, not {self.describe()}")
        return self.text

    def as_list(self, what: str) -> list[Node]:
        if not isinstance(self, Sequence):
            raise self.error(f"{what} must be a list, not {self.describe()}")
        return self.items

    def as_mapping(self, what: str) -> Mapping:
        if not isinstance(self, Mapping):
            raise self.error(f"{what} must be a mapping of keys to values, not {self.describe()}")
        return self

    def as_number(self, what: str) -> float:
        """A finite number. Like C's strtod, it takes the numeric start of the text."""
        value = self.leading_number() if isinstance(self, Scalar) else None
        if value is None or not math.isfinite(value):
            raise self.error(f"{what} must be a finite number, not {self.describe()}")
        return value

    def as_integer(self, what: str) -> int:
        value = self.as_number(what)
        if abs(value) >= 2**31:
            raise self.error(f"{what} is too large: {self.describe()}")
        if value != int(value):
            self.warn(f"{what} {self.describe()} is read as {int(value)}", "write a whole number")
        return int(value)

    def as_numbers(self, what: str, count: int | None = None) -> list[float]:
        items = self.as_list(what)
        if count is not None and len(items) != count:
            raise self.error(f"{what} must have {count} numbers, not {len(items)}")
        what = f"each value of {what}"
        return [item.as_number(what) for item in items]

    def plain(self) -> Any:
        """The value as data that JSON can hold."""
        raise NotImplementedError


class Scalar(Node):
    __slots__ = ("quoted", "text")
    size = 1
    height = 0

    def __init__(self, source: Source, line: int | None, text: str, quoted: bool) -> None:
        self.source, self.line, self.text, self.quoted = source, line, text, quoted

    def describe(self) -> str:
        return f"'{self.text[:60]}'" if self.text else "an empty value"

    def leading_number(self) -> float | None:
        text = self.text
        if text.isascii() and "_" not in text:
            try:
                return float(text)
            except ValueError:
                if _HEXADECIMAL.fullmatch(text):
                    return float.fromhex(text)
        if match := _DECIMAL_PREFIX.match(text):
            self.warn(f"{self.describe()} is read as {match[0][:60]}", "write only the number")
            return float(match[0].strip())
        return None

    def plain(self) -> Any:
        text = self.text
        if not self.quoted:
            if _INTEGER.fullmatch(text):
                return int(text)
            if _WHOLE_DECIMAL.fullmatch(text) and math.isfinite(float(text)):
                return float(text)
            if len(text) > 3 and text in _BOOLEANS:
                return _BOOLEANS[text]
        return text


class Sequence(Node):
    __slots__ = ("height", "items", "size")

    def __init__(self, source: Source, line: int | None, items: list[Node]) -> None:
        self.source, self.line, self.items = source, line, items
        self.size = self.height = 1

    def plain(self) -> list[Any]:
        return [item.plain() for item in self.items]


class Mapping(Node):
    """`entries` holds the merged keys too. `keys` holds each key's own node, for its line."""

    __slots__ = ("entries", "height", "keys", "size")

    def __init__(self, source: Source, line: int | None) -> None:
        self.source, self.line = source, line
        self.entries: dict[str, Node] = {}
        self.keys: dict[str, Node] = {}
        self.size = self.height = 1

    def plain(self) -> dict[str, Any]:
        return {key: value.plain() for key, value in self.entries.items()}

    def plain_without(self, keys: Collection[str]) -> dict[str, Any]:
        return {key: value.plain() for key, value in self.entries.items() if key not in keys}

    def key(self, name: str) -> str | None:
        """The first of the name's spellings that is present."""
        for spelling in spellings(name):
            if spelling in self.entries:
                return spelling
        return None

    def get(self, name: str) -> Node | None:
        for spelling in spellings(name):
            if spelling in self.entries:
                return self.entries[spelling]
        return None

    def require(self, name: str, owner: str) -> Node:
        if (node := self.get(name)) is None:
            wanted = spellings(name)[0]
            similar = next((key for key in self.entries if misspelling_of(key, frozenset([wanted]))), None)
            fix = f"is '{similar}' meant to be '{wanted}'?" if similar else "add it"
            raise self.error(f"{owner} has no '{wanted}'", fix)
        return node

    def text(self, name: str, default: str = "") -> str:
        node = self.get(name)
        return default if node is None else node.as_text(spellings(name)[0])

    def number(self, name: str, default: float) -> float:
        """An optional number. As in Choreonoid, anything else there leaves the default."""
        if (node := self.get(name)) is None:
            return default
        if not isinstance(node, Scalar) or node.leading_number() is None:
            node.warn(f"{self.key(name)} is {node.describe()}, so {default:g} is used", "write a number")
            return default
        return node.as_number(spellings(name)[0])

    def flag(self, name: str, default: bool) -> bool:
        node = self.get(name)
        return default if node is None else read_flag(node, spellings(name)[0], default)

    def numbers(self, name: str, count: int | None = None) -> list[float] | None:
        node = self.sequence(name)
        return None if node is None else node.as_numbers(spellings(name)[0], count)

    def sequence(self, name: str) -> Sequence | None:
        """An optional list. As in Choreonoid, anything else there counts as absent."""
        node = self.get(name)
        if node is None or isinstance(node, Sequence):
            return node
        self._ignore(name, node, "a list")
        return None

    def mapping(self, name: str) -> Mapping | None:
        node = self.get(name)
        if node is None or isinstance(node, Mapping):
            return node
        self._ignore(name, node, "a mapping")
        return None

    def warn_of_misspellings(self, valid: frozenset[str]) -> list[str]:
        """Warn of keys that resemble a valid one, or stand for one that is absent, and return the others.

        Those others, and any key in capitals, are the user's own.
        """
        others = []
        for key in self.entries:
            if key not in valid and not key.isupper():
                if meant := BODY_SLIPS.meant_by(key, valid, self._keys_beside(key)) or misspelling_of(
                    key, valid
                ):
                    self.keys[key].warn(f"key '{key}' is not read", f"did you mean '{meant}'?")
                else:
                    others.append(key)
        return others

    def _keys_beside(self, key: str) -> Iterator[str]:
        """Yield the keys, without those that `<<` brings from above unless it brings `key` too."""
        first_line = min(self.line or 0, self.keys[key].line or 0)
        yield from (other for other, node in self.keys.items() if (node.line or 0) >= first_line)

    def _ignore(self, name: str, node: Node, wanted: str) -> None:
        if not isinstance(node, Scalar) or node.text:
            key = self.key(name)
            node.warn(f"{key} is ignored, because it is {node.describe()}", f"write it as {wanted}")


def read_flag(node: Node, what: str, default: bool) -> bool:
    if isinstance(node, Scalar) and node.text in _BOOLEANS:
        return _BOOLEANS[node.text]
    node.warn(f"{what} is {node.describe()}, so {str(default).lower()} is used", "write true or false")
    return default
