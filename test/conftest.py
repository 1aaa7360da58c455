"""Marks the tests, and ends the run by saying what was left out."""

import os
import sys

# The tests' helpers and the package. pytest 6 has no `pythonpath` setting.
sys.path.insert(0, os.path.dirname(__file__))
sys.path.insert(0, os.path.dirname(sys.path[0]))
# Idle BLAS threads spin on the cores that the other workers need. numpy reads this when it is imported.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import importlib.util
import inspect
import re
import textwrap
from collections import Counter, defaultdict
from pathlib import Path

import pytest
import shared_models
from hypothesis import HealthCheck, settings

from body_tools.errors import BodyToolsError
from body_tools.ros.node.discovery import loopback_environment

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

TESTS = Path(__file__).parent


def pytest_configure():
    """No test may reach a real robot, however pytest was started."""
    try:
        os.environ.update(loopback_environment())
    except BodyToolsError as error:
        raise pytest.UsageError(str(error)) from error


def slow_pattern():
    """Matches the ids that slow.txt lists, less its exceptions."""
    listed, kept = [], []
    for line in (TESTS / "slow.txt").read_text().splitlines():
        if line and not line.startswith("#"):
            pattern = re.escape(line.removeprefix("!")).replace(r"\*", ".*")
            (kept if line.startswith("!") else listed).append(pattern)
    return re.compile("".join(f"(?!{pattern})" for pattern in kept) + f"(?:{'|'.join(listed)})")


def reads_shared(item):
    function = inspect.unwrap(item.function)
    called = [function.__globals__.get(name) for name in function.__code__.co_names]
    if any(one is shared_models.shared or one is shared_models.expected for one in called):
        return True
    return hasattr(item, "callspec") and any(map(shared_models.is_shared, item.callspec.params.values()))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    slow = slow_pattern()
    for item in items:
        if item.nodeid.startswith("test/ros/"):
            item.add_marker(pytest.mark.ros)
        if reads_shared(item):
            item.add_marker(pytest.mark.reference)
        if slow.match(item.nodeid.removeprefix("test/")):
            item.add_marker(pytest.mark.slow)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item):
    with shared_models.access(allowed=item.get_closest_marker("reference") is not None):
        yield


def pytest_runtest_setup(item):
    if item.get_closest_marker("ros") and importlib.util.find_spec("rclpy") is None:
        pytest.skip("ROS 2 is not installed; `make test` brings it")


def counted(number, noun):
    return f"{number} {noun}{'s' * (number != 1)}"


def describe_skips(reports):
    """How many tests these are, and in which files."""
    tests = [report.nodeid for report in reports if "::" in report.nodeid]
    files = [
        f"{file} ({count})" for file, count in sorted(Counter(test.split("::")[0] for test in tests).items())
    ]
    sentences = [f"{counted(len(tests), 'test')}, in {', '.join(files)}."] if tests else []
    if sweeps := sum(shared_models.EVERY_MODEL in test for test in tests):
        sentences.append(f"Of these, {sweeps} would each run once for every reference model.")
    if whole := sorted(report.nodeid for report in reports if "::" not in report.nodeid):
        sentences.append(f"All of {', '.join(whole)}.")
    return " ".join(sentences)


def pytest_terminal_summary(terminalreporter):
    by_reason = defaultdict(list)
    for report in terminalreporter.stats.get("skipped", ()):
        by_reason[report.longrepr[2].removeprefix("Skipped: ")].append(report)
    if by_reason:
        terminalreporter.section("left out", yellow=True)
    for reason, reports in sorted(by_reason.items(), key=lambda entry: -len(entry[1])):
        terminalreporter.line(f"Because {reason}:", bold=True)
        terminalreporter.line(textwrap.indent(textwrap.fill(describe_skips(reports), 108), "  "))
