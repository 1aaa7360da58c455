"""The demo and the tests stay on this machine, or refuse to start."""

import os
import subprocess
import sys

import pytest
from ros_domains import private_domain
from shared_models import PROJECT

from body_tools.errors import BodyToolsError
from body_tools.ros.node.discovery import ANY_RMW_VARIABLE, PROFILE, loopback_environment

COMMANDS = {
    "demo": ["body_tools", "demo"],
    "tests": ["pytest", "--collect-only", str(PROJECT / "test/test_harness.py")],
}
# As a robot's own set-up would, these name a network interface. It does not exist, so no packet can leave.
ROBOT_CYCLONE = '<General><Interfaces><NetworkInterface name="no_such_port"/></Interfaces></General>'
TALK_TO_ITSELF = """
import rclpy
from std_msgs.msg import Empty

rclpy.init()
node, heard = rclpy.create_node("alone"), []
node.create_subscription(Empty, "topic", heard.append, 1)
publisher = node.create_publisher(Empty, "topic", 1)
while not heard:
    publisher.publish(Empty())
    rclpy.spin_once(node, timeout_sec=0.1)
"""


@pytest.fixture
def zenoh(monkeypatch):
    monkeypatch.setenv("RMW_IMPLEMENTATION", "rmw_zenoh_cpp")
    monkeypatch.delenv(ANY_RMW_VARIABLE, raising=False)


def run_python(*arguments, folder):
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join([str(PROJECT), *sys.path])}
    return subprocess.run(
        [sys.executable, *arguments], cwd=folder, env=environment, capture_output=True, text=True, timeout=120
    )


@pytest.mark.parametrize("command", COMMANDS)
def test_a_middleware_that_cannot_be_confined_is_refused(command, zenoh, tmp_path):
    result = run_python("-m", *COMMANDS[command], folder=tmp_path)
    assert result.returncode != 0 and "Traceback" not in result.stderr
    assert "rmw_zenoh_cpp cannot be kept on this machine" in result.stderr
    assert f"{ANY_RMW_VARIABLE}=1" in result.stderr


def test_only_a_plain_yes_allows_any_middleware(zenoh, monkeypatch):
    for value in ("", "0", "no"):
        monkeypatch.setenv(ANY_RMW_VARIABLE, value)
        with pytest.raises(BodyToolsError, match="rmw_zenoh_cpp"):
            loopback_environment()
    monkeypatch.setenv(ANY_RMW_VARIABLE, "1")
    assert loopback_environment()["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"


def test_a_users_fast_dds_profile_is_replaced(monkeypatch):
    monkeypatch.setenv("FASTRTPS_DEFAULT_PROFILES_FILE", "robot.xml")
    assert loopback_environment()["FASTRTPS_DEFAULT_PROFILES_FILE"] == str(PROFILE)


@pytest.mark.ros
def test_humble_alone_gets_its_own_variable():
    from rclpy.node import Node

    # The type description service came with Iron, as the discovery range did.
    is_humble = "TypeDescriptionService" not in Node.__init__.__globals__
    assert loopback_environment().get("ROS_LOCALHOST_ONLY") == ("1" if is_humble else None)


@pytest.mark.ros
def test_a_node_works_without_a_warning_whatever_the_robots_own_settings(monkeypatch, tmp_path):
    monkeypatch.setenv("CYCLONEDDS_URI", ROBOT_CYCLONE)
    (tmp_path / "DEFAULT_FASTRTPS_PROFILES.xml").write_text("This file must not be read.")
    monkeypatch.setenv("ROS_LOG_DIR", str(tmp_path))
    with private_domain() as variables:
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        result = run_python("-c", TALK_TO_ITSELF, folder=tmp_path)
    assert result.returncode == 0, result.stderr
    assert "WARN" not in result.stderr and "Error" not in result.stdout + result.stderr
