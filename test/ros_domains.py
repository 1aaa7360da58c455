"""Gives each test a ROS domain that no other test, worker or run can be in at the same time."""

import fcntl
import os
import random
import socket
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from body_tools.ros.node.discovery import loopback_environment

# `body-tools demo` and the benchmarks choose among 1 to 100. The ports of 215 to 231 lie above those that
# Linux hands out for other uses, so these come first.
_DOMAINS = range(215, 232), range(101, 215)


def _bound(port):
    udp = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    try:
        udp.bind(("127.0.0.1", port))
    except OSError:
        udp.close()
        raise
    return udp


def claim(domain):
    """A socket that holds the domain, or None if it is held or in use."""
    first = 7400 + 250 * domain
    try:
        with ExitStack() as unless_free:
            # DDS never uses this port, and gives the domain's processes those from the tenth on.
            held = unless_free.enter_context(_bound(first + 5))
            for port in range(first + 10, first + 74):
                _bound(port).close()
            unless_free.pop_all()
            return held
    except OSError:
        return None


@contextmanager
def private_domain():
    """The variables that keep a process on loopback, in a domain that is ours until the block ends."""
    shuffle = random.SystemRandom().sample
    for domain in (domain for group in _DOMAINS for domain in shuffle(group, len(group))):
        if str(domain) != os.environ.get("ROS_DOMAIN_ID") and (held := claim(domain)):
            with held:
                yield {**loopback_environment(), "ROS_DOMAIN_ID": str(domain)}
            return
    raise RuntimeError("every ROS domain is in use on this machine")


@contextmanager
def one_demo_at_a_time():
    """A demo chooses its own domain some time before it joins it, so two could choose the same."""
    with Path(tempfile.gettempdir(), f"body_tools_demo_{os.getuid()}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
