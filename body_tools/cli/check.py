"""`body-tools check`: every problem in a model, in one run."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from body_tools.cli import options
from body_tools.diagnostics import Diagnostic
from body_tools.formats.inspection import inspect_model
from body_tools.formats.reading.sources import regular_file_size


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    parser.add_argument("--strict", action="store_true", help="exit with 1 on warnings as well as on errors")
    options.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    regular_file_size(Path(arguments.model))
    body, problems = inspect_model(arguments.model, options.xacro_args(arguments))
    errors = sum(problem.severity == "error" for problem in problems)
    warnings = len(problems) - errors
    passed = not (problems if arguments.strict else errors)
    if arguments.json:
        counts = {"errors": errors, "warnings": warnings}
        listed = [_as_data(problem) for problem in problems]
        options.print_json({"model": arguments.model, "passed": passed, **counts, "problems": listed})
    elif body is not None and not problems:
        size = f"{_count(len(body.links), 'link')}, {_count(len(body.joints), 'joint')}"
        print(f"{arguments.model}: no problems ({size})")
    else:
        for problem in problems:
            advice = f" ({problem.fix})" if problem.fix else ""
            print(f"{problem.location or arguments.model}: {problem.severity}: {problem.cause}{advice}")
        print(f"{arguments.model}: {_count(errors, 'error')}, {_count(warnings, 'warning')}")
    return 0 if passed else 1


def _as_data(problem: Diagnostic) -> dict[str, Any]:
    file, line = problem.location or (None, None)
    return {
        "severity": problem.severity,
        "file": file,
        "line": line,
        "cause": problem.cause,
        "fix": problem.fix,
    }


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
