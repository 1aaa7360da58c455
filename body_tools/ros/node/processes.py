"""Starts the nodes as child processes, without launch."""

from __future__ import annotations

import os
import random
import shlex
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO

import yaml

from body_tools.errors import BodyToolsError
from body_tools.ros.node.discovery import loopback_environment
from body_tools.ros.node.worker import child_environment

_LONGEST_SHUTDOWN = 5.0
# Higher domains reach into the ports that Linux hands out for other uses.
_DOMAINS = range(1, 101)


def parameter_arguments(name: str, value: object) -> list[str]:
    """ROS reads the value as YAML, so text is quoted to stay text."""
    style = '"' if isinstance(value, str) else None
    text = yaml.safe_dump(
        value, default_style=style, default_flow_style=True, width=2**31, allow_unicode=True
    )
    return ["-p", f"{name}:={text.removesuffix(chr(10) + '...' + chr(10)).strip()}"]


def model_arguments(model_file: str, xacro_words: Sequence[str]) -> list[str]:
    """Return the ROS arguments that give a node this model, whatever its working directory."""
    arguments = parameter_arguments("model_file", os.path.abspath(model_file))
    return arguments + (parameter_arguments("xacro_args", shlex.join(xacro_words)) if xacro_words else [])


def private_ros_environment() -> dict[str, str]:
    """Variables that keep ROS traffic on this machine, and in a domain that nothing else here uses."""
    domains = [domain for domain in _DOMAINS if str(domain) != os.environ.get("ROS_DOMAIN_ID")]
    for domain in random.SystemRandom().sample(domains, len(domains)):
        if _is_unused(domain):
            return {**loopback_environment(), "ROS_DOMAIN_ID": str(domain)}
    raise BodyToolsError("every ROS domain is in use on this machine")


def _is_unused(domain: int) -> bool:
    """DDS gives each process of a domain the next two free ports of that domain's own range."""
    first = 7410 + 250 * domain
    try:
        for port in range(first, first + 64):
            with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
                probe.bind(("127.0.0.1", port))
    except OSError:
        return False
    return True


@contextmanager
def running_nodes(
    programs: Sequence[str], ros_arguments: Sequence[str], log: IO[bytes] | None = None
) -> Iterator[list[subprocess.Popen[bytes]]]:
    """The nodes end with the block, and with this process if it is killed."""
    children: list[subprocess.Popen[bytes]] = []
    try:
        for program in programs:
            command = [sys.executable, "-m", "body_tools.ros.entry", program, "--ros-args", *ros_arguments]
            children.append(subprocess.Popen(command, env=child_environment(), stdout=log, stderr=log))
        yield children
    finally:
        for child in children:
            child.send_signal(signal.SIGTERM)
        deadline = time.monotonic() + _LONGEST_SHUTDOWN
        for child in children:
            try:
                child.wait(max(deadline - time.monotonic(), 0))
            except subprocess.TimeoutExpired:
                child.kill()
                child.wait()
