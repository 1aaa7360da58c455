"""The process that runs the xacro package, with its `eval`, its `$(...)` and its file access replaced.

It reads the arguments as a JSON object, and prints one: `urdf` and `arguments`, the names that the file
takes, or else `file`, `line`, `cause` and `fix`.
"""

from __future__ import annotations

import contextlib
import io
import itertools
import json
import os
import re
import resource
import signal
import sys
from pathlib import Path
from typing import Any

import xacro

from body_tools.diagnostics import Location
from body_tools.errors import ModelError
from body_tools.formats.reading.limits import (
    MAX_TEXT_BYTES,
    MAX_XACRO_BYTES,
    MAX_XACRO_CALLS,
    MAX_XACRO_SECONDS,
    enforce,
)
from body_tools.formats.reading.sources import read_text
from body_tools.formats.syntax.characters import replace_forbidden
from body_tools.formats.syntax.xml_tree import as_strict_xml, parse_xml, read_xml_text
from body_tools.formats.urdf.expressions import Refused, evaluate
from body_tools.formats.urdf.substitutions import Arguments, Substitutions

_FAILED_EXPRESSION = re.compile(r"when evaluating expression '(.*)'")


def _open(name: str, *_: object, **__: object) -> io.StringIO:
    path = Path(name)
    if path.suffix.lower() in (".yaml", ".yml", ".json"):
        return io.StringIO(replace_forbidden(read_text(path)))
    text = read_xml_text(path, MAX_TEXT_BYTES)
    parse_xml(text, str(path))
    return io.StringIO(as_strict_xml(text))


def _limit_resources() -> None:
    """Limit the memory beyond what the imports took, and the processor time, after which SIGPROF kills."""
    with contextlib.suppress(OSError, ValueError):
        in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (in_use + MAX_XACRO_BYTES, in_use + MAX_XACRO_BYTES))
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_PROF, MAX_XACRO_SECONDS)


def _limit_macro_calls(location: Location) -> None:
    handle, calls = xacro.handle_macro_call, itertools.count(1)

    def counted(node: Any, *arguments: Any) -> Any:
        if node.tagName.startswith("xacro:"):
            enforce(next(calls), MAX_XACRO_CALLS, "calls of xacro macros", location)
        return handle(node, *arguments)

    xacro.handle_macro_call = counted


def _expand(path: str, arguments: Arguments) -> str:
    if not all(
        hasattr(xacro, name) for name in ("safe_eval", "eval_extension", "handle_macro_call", "process_file")
    ):
        raise Refused("this version of xacro cannot be run safely; expand the file to URDF first")
    substitutions = Substitutions(arguments, lambda: Path(xacro.filestack[-1]).parent)
    xacro.safe_eval, xacro.eval_extension, xacro.open = evaluate, substitutions.substitute, _open
    _limit_macro_calls(Location(path))
    _limit_resources()
    urdf: str = xacro.process_file(path, mappings=arguments).toprettyxml(indent="  ")
    enforce(len(urdf), MAX_TEXT_BYTES, "characters of expanded text", Location(path))
    return urdf


def _describe(error: BaseException, path: str) -> ModelError:
    message = " ".join(str(error).split())[:500]
    while getattr(error, "exc", None) is not None:
        error = error.exc  # type: ignore[attr-defined]
    if isinstance(error, ModelError):
        return error
    file = str((xacro.filestack or [path])[-1])
    if isinstance(error, MemoryError | RecursionError):
        cause = "past the limit of memory or nesting for expanding xacro"
        return ModelError(Location(file), cause, "look for a macro or an include that repeats itself")
    return ModelError(Location(file, _line_of(message, file)), f"xacro: {message or type(error).__name__}")


def _line_of(message: str, file: str) -> int | None:
    """Return the line that holds the text quoted in xacro's message, since xacro keeps no line numbers."""
    quoted = _FAILED_EXPRESSION.search(message) or re.search(r"(xacro:[\w.]+|\$\(.*?\))", message)
    with contextlib.suppress(ModelError):
        if quoted and (offset := (text := read_text(Path(file))).find(quoted[1])) >= 0:
            return text.count("\n", 0, offset) + 1
    return None


def main(path: str, arguments: Arguments) -> dict[str, Any]:
    try:
        # A model's own messages could otherwise fill the parent's memory.
        with (
            open(os.devnull, "w") as sink,
            contextlib.redirect_stdout(sink),
            contextlib.redirect_stderr(sink),
        ):
            return {"urdf": _expand(path, arguments), "arguments": sorted(arguments.asked_for)}
    except Exception as error:  # An expression can raise anything.
        fault = _describe(error, path)
        return {
            "file": fault.file or path,
            "line": fault.line,
            "cause": fault.cause,
            "fix": fault.diagnostic.fix,
        }


if __name__ == "__main__":
    reply = main(sys.argv[1], Arguments(json.load(sys.stdin)))
    signal.setitimer(signal.ITIMER_PROF, 0)
    json.dump(reply, sys.stdout)
