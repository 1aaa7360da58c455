"""The `body-tools` command: it parses the command line, and turns errors into messages."""

from __future__ import annotations

import argparse
import importlib
import io
import os
import sys
from collections.abc import Sequence

from body_tools.errors import BodyToolsError

# Each command's summary, by name. A command is a module in `cli` with `add_arguments(parser)` and
# `run(arguments)`, which returns the exit status. Only the chosen one is imported, so most need no ROS.
COMMANDS = {
    "info": "summarise a model",
    "check": "list every problem in a model",
    "init": "work out a sidecar with feet, a standard pose and collision rules",
    "fk": "print the poses of links and frames",
    "jacobian": "print the Jacobian of a frame or of the centre of mass",
    "ik": "solve inverse kinematics",
    "track": "follow moving targets in balance, within limits and clear of collisions",
    "pairs": "list the link pairs that are checked for collision",
    "collide": "check a pose for collisions",
    "trajectory": "check a trajectory in a CSV file, or repair it",
    "render": "draw a model to a PNG file",
    "view": "see and drag a model in the browser",
    "export": "write a model as URDF, SRDF or Body",
    "demo": "start the nodes, query them and print a report",
    "serve": "run the nodes without launch",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run one `body-tools` command. Results go to standard output, and errors to standard error.

    Args:
        argv: The words after the program's name, such as `["info", "robot.body"]`. By default, those of
            `sys.argv`.

    Returns:
        The exit status: 0 for success, 1 for a negative answer (not solved, colliding), 2 for bad input, 130
        after Ctrl-C, and 141 if the reader of the output has gone.

    Raises:
        SystemExit: The words cannot be parsed (status 2), or `--help` was asked for (status 0).
    """
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(prog="body-tools", description="From a model file to a moving robot.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if words[:1] == [name]:
            module = importlib.import_module(f"body_tools.cli.{name}")
            module.add_arguments(command)
    arguments = parser.parse_args(words)
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        # A name that the terminal's encoding lacks must not end the command.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status: int = module.run(arguments)
        sys.stdout.flush()
    except BodyToolsError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader left, as `| head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return status
