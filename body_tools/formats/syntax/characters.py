"""Characters that trip a parser: those that its format forbids, and those that only look like ASCII."""

from __future__ import annotations

import re
import unicodedata

from body_tools.errors import ModelError
from body_tools.formats.reading.limits import LimitError

# Bytes of a Shift-JIS comment can happen to be the UTF-8 of these, which YAML forbids or reads as line ends.
_FORBIDDEN = re.compile("[\x80-\x9f\u2028\u2029\ufffe\uffff]")
_LOOKS_LIKE_ASCII = re.compile("[\0-\x08\x0b-\x0c\x0e-\x1f\xa0\u2000-\u201f\u2212\u3000\ufeff\uff01-\uff5e]")


def replace_forbidden(text: str) -> str:
    """Return the text with U+FFFD for each non-ASCII character that YAML does not take as text."""
    return text if text.isascii() else _FORBIDDEN.sub("\ufffd", text)


def with_character_hint(error: ModelError, text: str) -> ModelError:
    """Return the syntax error, with advice if its line or the one above has a look-alike of ASCII."""
    if error.line is not None and not isinstance(error, LimitError):
        first = max(error.line - 1, 1)
        for number, line in enumerate(text.split("\n", error.line)[first - 1 : error.line], first):
            if odd := _LOOKS_LIKE_ASCII.search(line.partition("#")[0]):
                name = unicodedata.name(odd[0], "a control character").lower()
                fix = f"line {number} holds U+{ord(odd[0]):04X}, {name}; retype it in plain ASCII"
                return ModelError(error.diagnostic.location, error.cause, fix)
    return error
