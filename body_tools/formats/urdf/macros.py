"""Expands xacro, in a process of its own so that its time and memory can be bounded."""

from __future__ import annotations

import importlib.util
import json
import os
import sys
from pathlib import Path

from body_tools.diagnostics import Location
from body_tools.errors import ModelError
from body_tools.formats.reading.context import Context
from body_tools.formats.reading.limits import MAX_XACRO_SECONDS, LimitError
from body_tools.formats.reading.recording import recorded

# The worker limits its own processor time. This wall-clock limit is for an overloaded machine.
_TIMEOUT_SECONDS = 60


def expand_xacro(path: Path, context: Context) -> str:
    """Return the URDF text that the xacro file gives with the context's arguments."""
    arguments = json.dumps(context.xacro_args, sort_keys=True)
    reply = json.loads(recorded("content", f"{path} expanded {arguments}", lambda: _run(path, arguments)))
    if "urdf" not in reply:
        raise ModelError(Location(reply["file"], reply["line"]), reply["cause"], reply["fix"])
    context.known_xacro_args.update(reply["arguments"])
    return str(reply["urdf"]).encode(errors="replace").decode()


def _run(path: Path, arguments: str) -> bytes:
    import subprocess  # Only xacro needs it, and it would add a tenth to the time of importing the readers.

    location = Location(str(path))
    if importlib.util.find_spec("xacro") is None:
        fix = "install ROS's xacro package or `pip install xacro`, or expand the file to URDF first"
        raise ModelError(location, "reading xacro needs the xacro package", fix)
    search_path = [str(Path(__file__).parents[3]), *filter(os.path.isabs, sys.path)]
    try:
        result = subprocess.run(
            [sys.executable, "-m", "body_tools.formats.urdf.macro_worker", str(path)],
            # `-m` imports from the working directory, which may hold anything beside a downloaded model.
            cwd=search_path[0],
            env=_environment(search_path),
            input=arguments.encode(),
            capture_output=True,
            timeout=_TIMEOUT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise ModelError(location, f"xacro could not be run: {error}") from None
    if result.returncode < 0:
        cause = f"past the limit of {MAX_XACRO_SECONDS:g} s of processor time for expanding xacro"
        raise LimitError(location, cause, "look for a macro that calls itself, or expand the file with xacro")
    if result.returncode:
        raise ModelError(location, f"xacro could not be run: {result.stderr.decode(errors='replace')[-300:]}")
    return result.stdout


def _environment(search_path: list[str]) -> dict[str, str]:
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(search_path), "OPENBLAS_NUM_THREADS": "1"}
    for variable in ("ROS_PACKAGE_PATH", "AMENT_PREFIX_PATH"):
        entries = filter(None, environment.get(variable, "").split(os.pathsep))
        environment[variable] = os.pathsep.join(map(os.path.abspath, entries))
    return environment
