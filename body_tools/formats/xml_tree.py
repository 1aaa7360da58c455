"""XML elements that know their line. Entities are refused, so a document never expands or fetches."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, NoReturn
from xml.parsers import expat

from body_tools.diagnostics import Location
from body_tools.errors import ModelError
from body_tools.formats.limits import MAX_ELEMENTS, MAX_LINKS, MAX_NESTING, enforce
from body_tools.formats.sources import decode, read_bytes

_DECLARED_ENCODING = re.compile(rb"<\?xml[^>]{0,80}?encoding\s*=\s*[\"']([\w.-]{1,30})[\"']")
_COMMENT_OR_CDATA = re.compile(r"<!(?:--.*?(?:-->|\Z)|(\[CDATA\[.*?(?:\]\]>|\Z)))", re.DOTALL)


class Element(NamedTuple):
    tag: str
    attributes: dict[str, str]
    children: list[Element]
    location: Location

    def find(self, tag: str) -> Element | None:
        for child in self.children:
            if child.tag == tag:
                return child
        return None

    def find_all(self, tag: str) -> list[Element]:
        return [child for child in self.children if child.tag == tag]


def read_xml_text(path: Path, limit: int) -> str:
    """The file's text, in the encoding that it declares, or else UTF-8."""
    data = read_bytes(path, limit)
    if not data.isascii() and (declared := _DECLARED_ENCODING.match(data)):
        with suppress(LookupError, ValueError):
            data = data.decode(declared[1].decode()).encode()
    return decode(data)


def without_comments(text: str) -> str:
    """The same lines with no comments, in which ROS's parser allows `--` and other things that XML bans."""
    return _COMMENT_OR_CDATA.sub(lambda match: match[0] if match[1] else "\n" * match[0].count("\n"), text)


def parse_xml(text: str, file: str) -> Element:
    """The root element. Text between tags is dropped."""
    text = without_comments(text)
    body = text.lstrip("\ufeff \t\r\n")
    skipped = text.count("\n", 0, len(text) - len(body))
    parser = expat.ParserCreate("utf-8")
    stack = [Element("", {}, [], Location(file))]
    elements = links = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal elements, links
        element = Element(tag, attributes, [], Location(file, parser.CurrentLineNumber + skipped))
        stack[-1].children.append(element)
        stack.append(element)
        elements += 1
        links += tag == "link" and len(stack) == 3
        if elements > MAX_ELEMENTS or links > MAX_LINKS or len(stack) > MAX_NESTING:
            enforce(elements, MAX_ELEMENTS, "XML elements", element.location)
            enforce(links, MAX_LINKS, "links", element.location)
            enforce(len(stack) - 1, MAX_NESTING, "levels of nesting", element.location)

    def refuse_declaration(*_: object) -> NoReturn:
        location = Location(file, parser.CurrentLineNumber + skipped)
        raise ModelError(location, "XML entities and attribute lists are not read", "remove the DOCTYPE")

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: stack.pop()
    parser.EntityDeclHandler = parser.AttlistDeclHandler = refuse_declaration
    try:
        parser.Parse(body.encode(errors="replace"), True)
    except expat.ExpatError as error:
        opened = stack[-1]
        fix = f"inside the <{opened.tag}> that starts on line {opened.location.line}" if opened.tag else ""
        cause = f"invalid XML: {expat.ErrorString(error.code)}"
        raise ModelError(Location(file, error.lineno + skipped), cause, fix) from None
    return stack[0].children[0]
