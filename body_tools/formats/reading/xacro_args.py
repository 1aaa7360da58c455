"""The values of a xacro file's arguments, as a caller gives them."""

from __future__ import annotations

import numbers
import os
from collections.abc import Iterable, Mapping

from body_tools.errors import InputError

XacroArgs = Mapping[str, str | float | bool | os.PathLike[str]]


def parse_xacro_args(words: Iterable[str]) -> dict[str, str]:
    """Read xacro arguments as the `xacro` command takes them.

    Args:
        words: Texts of the form `NAME:=VALUE`. A value may be empty. Of a repeated name, the last counts.

    Returns:
        The values by name, for the `xacro_args` of `load`.

    Raises:
        InputError: A word has no name or no `:=`.
    """
    values = {}
    for word in words:
        name, separator, value = word.partition(":=")
        if not (separator and name.strip()):
            raise InputError(f"a xacro argument is written NAME:=VALUE, not '{word}'")
        values[name.strip()] = value.strip()
    return values


def as_xacro_texts(values: XacroArgs) -> dict[str, str]:
    """Return each value as the text that xacro substitutes."""
    if not isinstance(values, Mapping):
        raise InputError(f"xacro_args must map names to values, as {{'height': 1.5}} does, not {values!r}")
    texts = {}
    for name, value in values.items():
        if not (isinstance(name, str) and isinstance(value, str | numbers.Real | os.PathLike)):
            raise InputError(f"xacro argument {name!r} must be text, a number or a boolean, not {value!r}")
        texts[name] = str(value).lower() if isinstance(value, bool) else str(value)
    return texts
