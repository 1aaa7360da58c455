"""Reads XML. Entities are refused, so a document never expands or fetches."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path
from typing import NoReturn
from xml.parsers import expat

from body_tools.diagnostics import Location
from body_tools.errors import ModelError
from body_tools.formats.reading.limits import LimitError
from body_tools.formats.reading.report import Report
from body_tools.formats.reading.sources import decode, read_bytes
from body_tools.formats.syntax.characters import with_character_hint
from body_tools.formats.syntax.xml_elements import Element, TreeBuilder

_DECLARED_ENCODING = re.compile(rb"<\?xml[^>]{0,80}?encoding\s*=\s*[\"']([\w.-]{1,30})[\"']")
_DECLARATION = re.compile(r"\A\s*<\?xml[^>]*>")
_START_TAG = re.compile(r"<(\w[\w.:-]*)")
_COMMENT_OR_CDATA = re.compile(r"<!(?:--|\[CDATA\[)")
# Faults that the parsers of urdfdom and RViz pass over. CDATA is matched only so that it is left alone.
_SLIP = re.compile(
    r"<!\[CDATA\[.*?(?:\]\]>|\Z)"
    r"|(?P<ampersand>&(?!(?:amp|lt|gt|quot|apos|#[0-9]+|#x[0-9a-fA-F]+);))"
    r"""|=\s*(?:"[^"<&]*"|'[^'<&]*')(?P<joined>(?=[A-Za-z_][\w:.-]*\s*=))?""",
    re.DOTALL,
)


def read_xml_text(path: Path, limit: int) -> str:
    """Return the file's text, in the encoding that it declares if its bytes fit that one."""
    data = read_bytes(path, limit)
    # expat cannot be handed the bytes: it refuses multi-byte encodings, and comments in a stray one.
    if not data.isascii() and (declared := _DECLARED_ENCODING.match(data)):
        with suppress(LookupError, ValueError):
            data = data.decode(declared[1].decode()).encode()
    # A C program may have saved its string's terminator too.
    text = decode(data).rstrip("\0")
    # Bytes of a Shift-JIS comment can happen to be the UTF-8 of these two, which XML forbids.
    return text.replace("\ufffe", "\ufffd").replace("\uffff", "\ufffd")


def as_strict_xml(text: str) -> str:
    """Return the text in a form that other libraries parse: with no declaration and no comments."""
    return _DECLARATION.sub("", _without_comments(text))


def _without_comments(text: str) -> str:
    """Blank out comments, in which ROS's parser allows `--` and other things that XML bans."""
    pieces: list[str] = []
    done = searched = 0
    while match := _COMMENT_OR_CDATA.search(text, searched):
        is_comment = match[0] == "<!--"
        if (end := text.find("-->" if is_comment else "]]>", match.end())) < 0:
            break
        searched = end + 3
        if is_comment:
            pieces += text[done : match.start()], "\n" * text.count("\n", match.start(), end)
            done = searched
    return "".join([*pieces, text[done:]])


def top_tag(text: str) -> str:
    """Return the name of the first element without parsing the document, or "" if there is none."""
    match = _START_TAG.search(_without_comments(text))
    return match[1] if match else ""


def parse_with_slips(text: str, file: str, report: Report) -> tuple[Element, str]:
    """Parse as `parse_xml` does, but only warn of a bare `&` and of attributes with no blank between them.

    Returns the root element, and the text with these slips corrected.
    """
    try:
        return parse_xml(text, file), text
    except LimitError:
        raise
    except ModelError:
        original = _without_comments(text)
    first: dict[str, int] = {}

    def corrected(match: re.Match[str]) -> str:
        if match.lastgroup is None:
            return match[0]
        first.setdefault(match.lastgroup, match.end())
        return match[0] + ("amp;" if match.lastgroup == "ampersand" else " ")

    text = _SLIP.sub(corrected, original)
    for kind, offset in first.items():
        location = Location(file, original.count("\n", 0, offset) + 1)
        if kind == "ampersand":
            report.warn(location, "a bare '&' is not valid XML, and is read as text", "write each as &amp;")
        else:
            report.warn(location, "two attributes have no blank between them", "add one")
    return parse_xml(text, file), text


def parse_xml(text: str, file: str) -> Element:
    """The root element. Text between tags is dropped."""
    text = _without_comments(text)
    body = text.lstrip("\ufeff \t\r\n")
    skipped = text.count("\n", 0, len(text) - len(body))
    parser = expat.ParserCreate("utf-8")
    builder = TreeBuilder(parser, file, skipped)

    def refuse_declaration(*_: object) -> NoReturn:
        location = Location(file, parser.CurrentLineNumber + skipped)
        raise ModelError(location, "XML entities and attribute lists are not read", "remove the DOCTYPE")

    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.EntityDeclHandler = parser.AttlistDeclHandler = refuse_declaration
    try:
        parser.Parse(body.encode(errors="replace"), True)
    except expat.ExpatError as error:
        opened = builder.open[-1]
        fix = f"inside the <{opened.tag}> that starts on line {opened.line}" if opened.tag else ""
        cause = f"invalid XML: {expat.ErrorString(error.code)}"
        fault = ModelError(Location(file, error.lineno + skipped), cause, fix)
        raise with_character_hint(fault, text) from None
    finally:
        # The handlers refer to the parser. Without that cycle, the tree is freed as soon as it is dropped.
        parser.StartElementHandler = parser.EndElementHandler = None
        parser.EntityDeclHandler = parser.AttlistDeclHandler = None
    return builder.open[0].children[0]
