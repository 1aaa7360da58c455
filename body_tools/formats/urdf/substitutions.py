"""xacro's `$(...)` substitutions."""

from __future__ import annotations

import math
import os
from collections import ChainMap
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from body_tools.formats.reading.packages import find_package
from body_tools.formats.urdf.expressions import Refused, evaluate

_BOOLEANS = {"true": True, "false": False}
# The names that `$(eval ...)` knows beside the substitutions and the arguments.
_SYMBOLS = {
    **{name: value for name, value in vars(math).items() if not name.startswith("_")},
    **{kind.__name__: kind for kind in (list, dict, map, str, float, int)},
    **_BOOLEANS,
}


class Arguments(dict[str, str]):
    """The arguments' values. `asked_for` collects the names that the file declares or uses."""

    def __init__(self, given: Mapping[str, str]) -> None:
        super().__init__(given)
        self.asked_for: set[str] = set()

    def __contains__(self, name: object) -> bool:
        # xacro asks this at each <xacro:arg>, before it stores the default.
        self.asked_for.add(str(name))
        return super().__contains__(name)


class Substitutions:
    """Gives the value of each `$(...)`. `directory` returns the folder of the file that is being expanded."""

    def __init__(self, arguments: Arguments, directory: Callable[[], Path]) -> None:
        self._arguments, self._directory = arguments, directory

    def substitute(self, text: str) -> str:
        try:
            return self._value(text)
        except (Refused, ArithmeticError, NameError, SyntaxError, TypeError, ValueError) as error:
            # The line is later found by the quoted text.
            raise Refused(f"{text}: {error}") from None

    def _value(self, text: str) -> str:
        match text[2:-1].split():
            case ["arg", name]:
                return self._argument(name)
            case ["find" | "find-pkg-share", name]:
                return self._find(name)
            case ["env", name]:
                return _environment_variable(name)
            case ["optenv", name, *default]:
                return os.environ.get(name, " ".join(default))
            case ["dirname"]:
                return str(self._directory())
            case ["eval", _, *_]:
                return str(self._evaluate(text[2:-1].lstrip().removeprefix("eval")))
        raise Refused("this is not allowed in a model; arg, eval, find, env, optenv and dirname are")

    def _evaluate(self, expression: str) -> Any:
        functions = {
            "arg": lambda name: _typed(self._argument(name)),
            "find": self._find,
            "env": _environment_variable,
            "optenv": lambda name, default="": os.environ.get(name, default),
            "dirname": lambda: str(self._directory()),
        }
        return evaluate(expression, ChainMap(functions, _SYMBOLS, _TypedArguments(self._argument)))

    def _argument(self, name: str) -> str:
        if name not in self._arguments:
            advice = f"give it one with --xacro {name}:=VALUE or xacro_args"
            raise Refused(f"argument '{name}' has no value; {advice}")
        return str(self._arguments[name])

    def _find(self, package: str) -> str:
        for folder in find_package(package, self._directory()):
            return str(folder)
        raise Refused(f"package '{package}' is not found; source the workspace that holds it")


class _TypedArguments(dict[str, Any]):
    """In `$(eval ...)`, any other name is that of an argument."""

    def __init__(self, text_of: Callable[[str], str]) -> None:
        self._text_of = text_of

    def __missing__(self, name: str) -> Any:
        return _typed(self._text_of(name))


def _typed(text: str) -> Any:
    """Return the number or the boolean that an argument spells, or else its text."""
    with suppress(ValueError):
        return float(text) if "." in text else int(text)
    return _BOOLEANS.get(text.lower(), text)


def _environment_variable(name: str) -> str:
    if name not in os.environ:
        raise Refused(f"environment variable '{name}' is not set")
    return os.environ[name]
