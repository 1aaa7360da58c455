"""A process that starts late hears from our nodes at once, and a user's own DDS profile is left alone."""

import socket
import time
from contextlib import suppress
from pathlib import Path

import pytest
from rclpy.utilities import get_rmw_implementation_identifier
from ros_network import STATE
from small_models import GRIPPER

VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
FILES = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")
EMPTY_PROFILE = '<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles"/>'


@pytest.fixture
def start(ros, monkeypatch):
    if "fastrtps" not in get_rmw_implementation_identifier():
        pytest.skip("the middleware is not Fast DDS")
    monkeypatch.chdir(ros.folder)
    for name in VARIABLES:
        ros.environment.pop(name, None)

    def start_node():
        node = ros.start(STATE, robot_description=GRIPPER)
        ros.wait(lambda: ros.node.count_publishers("/tf_static") == len(ros.processes))
        return node

    return start_node


def announcements_in(ros, seconds):
    """Counts the node's announcements to the port that a later process of its domain would take."""
    port = 7410 + 250 * int(ros.environment["ROS_DOMAIN_ID"]) + 2 * 20
    # A new process makes a few announcements in any case.
    ros.spin(1)
    count, end = 0, time.monotonic() + seconds
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", port))
        listener.settimeout(0.1)
        (publisher,) = ros.node.get_publishers_info_by_topic("/tf_static")
        while time.monotonic() < end:
            with suppress(TimeoutError):
                # An RTPS header names its sender's process in these bytes.
                count += listener.recv(65536)[8:20] == bytes(publisher.endpoint_gid[:12])
    return count


def test_a_node_announces_itself_often(ros, start):
    start()
    assert announcements_in(ros, 3) >= 6


@pytest.mark.parametrize("choice", [*VARIABLES, *FILES])
def test_a_users_profile_is_left_alone(ros, start, choice):
    profile = ros.folder / (choice if choice in FILES else "mine.xml")
    profile.write_text(EMPTY_PROFILE)
    if choice in VARIABLES:
        ros.environment[choice] = str(profile)
    start()
    assert announcements_in(ros, 2) <= 2


def test_the_profile_opens_no_further_socket(ros, start):
    def udp_ports(node):
        files = {link.readlink().name for link in Path(f"/proc/{node.pid}/fd").iterdir()}
        rows = [line.split() for line in Path("/proc/net/udp").read_text().splitlines()[1:]]
        return [int(row[1].partition(":")[2], 16) for row in rows if f"socket:[{row[9]}]" in files]

    ours = udp_ports(start())
    ros.environment.update(dict.fromkeys(VARIABLES, ""))
    assert len(ours) == len(udp_ports(start())) > 0
    multicast_port = 7400 + 250 * int(ros.environment["ROS_DOMAIN_ID"])
    assert multicast_port not in ours
