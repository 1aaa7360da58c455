"""What a robot that ran robot_state_publisher expects of body_state_publisher."""

from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from numpy.testing import assert_allclose
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy, qos_profile_sensor_data
from ros_network import LATCHED, QUERY, SECOND, STATE, TfListener, matrix, nanoseconds_of
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import JointState
from shared_models import PROJECT
from small_models import ARM, saved
from std_msgs.msg import String

CASES = PROJECT / "test/cases"
BOTH = {"shoulder": 0.3, "slide": 0.1}


def start_arm(ros, program=STATE, **parameters):
    return ros.start(program, saved(ros.folder, "arm.body", ARM), **parameters)


@pytest.mark.parametrize("backwards", [False, True])
def test_chained_mimic_follows_the_measurement(ros, backwards):
    robot = ElementTree.parse(CASES / "chained-mimic-ignores-measurement/finger.urdf").getroot()
    robot[:] = robot[::-1] if backwards else robot[:]
    ros.start(STATE, robot_description=ElementTree.tostring(robot, encoding="unicode"))
    tf = TfListener(ros)
    for seconds, positions, angle in [
        (100, {"jb": 0.6}, 0.3),
        (101, {"ja": 1.0, "jb": 0.4}, 0.2),
        (102, {"ja": 1.0, "jb": 0.4, "jc": -0.1}, -0.1),
        (103, {"ja": 1.0}, 0.5),
    ]:
        T_b_c = matrix(tf.exchange(positions, seconds * SECOND)["c"])
        assert_allclose(Rotation.from_matrix(T_b_c[:3, :3]).as_rotvec(), [0, angle, 0], atol=1e-12)


def test_relative_meshes_in_robot_description(ros):
    case = CASES / "relative-meshes-in-robot-description"
    ros.start(STATE, case / "spike.urdf")
    descriptions = ros.listen(String, "robot_description", LATCHED)
    uri = ElementTree.fromstring(ros.wait(lambda: descriptions)[0].data).find(".//mesh").get("filename")
    assert uri.startswith("file:///")
    assert Path(unquote(uri.removeprefix("file://"))).samefile(case / "meshes/spike.stl")


def test_the_qos_of_tf_can_be_overridden(ros):
    overrides = {"reliability": "best_effort", "durability": "transient_local", "depth": 7}
    start_arm(ros, **{f"qos_overrides./tf.publisher.{name}": value for name, value in overrides.items()})
    (publisher,) = ros.wait(lambda: ros.node.get_publishers_info_by_topic("/tf"))
    assert publisher.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT
    assert publisher.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("/tf.publisher.depth", -1, "whole number"),
        ("/joint_states.subscription.reliability", "x", "best_effort"),
    ],
)
def test_a_bad_override_is_named(ros, name, value, words):
    node = start_arm(ros, **{f"qos_overrides.{name}": value})
    assert node.wait(60) == 2 and name in node.log and words in node.log


@pytest.mark.parametrize("program", [STATE, QUERY])
def test_a_driver_with_incompatible_qos_draws_a_warning(ros, program):
    node = start_arm(ros, program, **{"qos_overrides./joint_states.subscription.reliability": "reliable"})
    ros.publisher(JointState, "joint_states", qos_profile_sensor_data)
    assert "RELIABILITY" in ros.wait_for_log(node, "incompatible QoS")


def test_the_throttle_changes_while_the_node_runs(ros):
    start_arm(ros)
    tf, starts = TfListener(ros), iter(range(100 * SECOND, 1000 * SECOND, 10 * SECOND))

    def published_in_a_second():
        start = next(starts)
        stamps = range(start, start + SECOND, SECOND // 50)
        tf.exchange(BOTH, start - 2 * SECOND)
        for stamp in stamps:
            tf.send(BOTH, stamp)
            ros.spin(0.002)
        tf.exchange(BOTH, start + 3 * SECOND)
        return len({nanoseconds_of(edge) for edge in tf.moving} & set(stamps))

    assert published_in_a_second() == 50
    assert ros.set_parameter(STATE, "publish_frequency", 10).successful
    assert published_in_a_second() == 10
    for bad in (-1.0, float("nan"), "fast"):
        assert "publish_frequency" in ros.set_parameter(STATE, "publish_frequency", bad).reason
    ros.must("reload_model")
    assert published_in_a_second() == 10
    assert ros.set_parameter(STATE, "ignore_timestamp", True).successful
    assert published_in_a_second() == 50
