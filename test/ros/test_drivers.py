"""What drivers really send, and what body_state_publisher makes of it."""

import math
import time

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from numpy.testing import assert_allclose
from rclpy.qos import ReliabilityPolicy, qos_profile_sensor_data
from ros_network import SECOND, STATE, TfListener, joint_state, matrix, nanoseconds_of
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import JointState
from small_models import ARM, GRIPPER, saved

BOTH = {"shoulder": 0.3, "slide": 0.1}


def start_arm(ros, **parameters):
    return ros.start(STATE, saved(ros.folder, "arm.body", ARM), publish_robot_description=False, **parameters)


def turn_of(edge):
    return Rotation.from_matrix(matrix(edge)[:3, :3]).as_rotvec()


def test_any_order_parts_and_both_reliabilities(ros):
    start_arm(ros)
    tf = TfListener(ros)
    moving = tf.exchange({"slide": 0.1, "unheard_of": 1.0, "mount": 0.0, "shoulder": 0.3})
    assert_allclose(turn_of(moving["UPPER"]), [0, 0.3, 0], atol=1e-12)
    assert_allclose(matrix(moving["LOWER"])[:3, 3], [0.3 + 0.1 * math.sqrt(0.75), 0.05, 0], atol=1e-12)
    assert "TOOL" in tf.static and "TOOL" not in moving

    tf.driver = ros.node.create_publisher(JointState, "joint_states", qos_profile_sensor_data)
    moving = tf.exchange({"shoulder": -0.2})
    assert "LOWER" not in moving
    assert_allclose(turn_of(moving["UPPER"]), [0, -0.2, 0], atol=1e-12)


def test_faulty_messages_are_named_and_never_reach_tf(ros):
    node, tf = start_arm(ros), TfListener(ros)
    tf.exchange(BOTH)
    assert "UPPER" not in tf.exchange({"shoulder": math.nan, "slide": 0.1})
    assert "LOWER" not in tf.exchange({"shoulder": 0.0, "slide": -math.inf})
    assert {"UPPER", "LOWER"} <= set(tf.exchange(BOTH, effort=[math.nan, math.nan], velocity=[1.0]))

    stamp = time.time_ns()
    for positions in ([], [0.1], [0.1, 0.2, 0.3]):
        state = joint_state(BOTH, stamp)
        state.position = positions
        tf.driver.publish(state)
    tf.exchange(BOTH)
    assert not tf.at(stamp)
    assert all(np.isfinite(matrix(edge)).all() for edge in tf.moving)
    for warning in ("NaN or infinite position of", "no positions", "differ in length"):
        ros.wait_for_log(node, warning)


def test_a_joint_is_never_made_up_or_restamped(ros):
    start_arm(ros)
    tf = TfListener(ros)
    assert set(tf.exchange({"shoulder": 0.3}, 100 * SECOND)) == {"UPPER", "TAIL"}
    assert "center_of_mass" in tf.exchange(BOTH, 101 * SECOND)
    # Standing still is news; a joint that has stopped is not.
    assert set(tf.exchange(BOTH, 102 * SECOND)) == {"UPPER", "LOWER", "TAIL", "center_of_mass"}
    assert set(tf.exchange({"shoulder": 0.3}, 102 * SECOND + 1000)) == {"UPPER", "TAIL"}
    assert set(tf.exchange({"shoulder": 0.3}, 103 * SECOND)) == {"UPPER", "TAIL"}
    ros.spin(0.4)
    count = len(tf.moving)
    ros.spin(1.2)
    assert len(tf.moving) == count


def test_a_passive_joint_rests_until_it_is_measured(ros):
    start_arm(ros)
    tf = TfListener(ros)
    assert_allclose(turn_of(tf.exchange(BOTH)["TAIL"]), [0, 0, math.radians(20)], atol=1e-12)
    assert_allclose(turn_of(tf.exchange({"tail": -1.0})["TAIL"]), [0, 0, -1], atol=1e-12)
    assert "TAIL" not in tf.exchange(BOTH) and "TAIL" not in tf.static


def test_resting_can_be_turned_off(ros):
    start_arm(ros, rest_passive_joints=False)
    assert "TAIL" not in TfListener(ros).exchange(BOTH)


def test_a_mimic_joint_follows_unless_it_is_measured(ros):
    ros.start(STATE, robot_description=GRIPPER)
    tf = TfListener(ros)
    assert matrix(tf.exchange({"close": 0.05}, 100 * SECOND)["right"])[1, 3] == pytest.approx(-0.04)
    assert matrix(tf.exchange({"close": 0.05, "follow": -0.07}, 101 * SECOND)["right"])[1, 3] == -0.07
    assert "right" not in tf.exchange({"close": 0.06}, 101 * SECOND + 1000)
    assert matrix(tf.exchange({"close": 0.06}, 103 * SECOND)["right"])[1, 3] == pytest.approx(-0.05)


def test_each_fault_has_its_own_throttled_warning(ros):
    node, tf = start_arm(ros), TfListener(ros)
    assert "remap joint_states" in ros.wait_for_log(node, "no joint states on /joint_states")
    before = time.time_ns()
    with ros.streaming(JointState, "joint_states", lambda _: joint_state({"shoulder": 0.1, "LOWER": 0.1})):
        assert "header.stamp" in ros.wait_for_log(node, "zero stamp")
        assert "link names" in ros.wait_for_log(node, "slide for LOWER")
        ros.wait_for_log(node, "missing joints: slide;")
        ros.spin(1.5)
    assert [node.log.count(text) for text in ("zero stamp", "unknown joints", "missing joints")] == [1, 1, 1]
    assert before < nanoseconds_of(tf.moving[-1]) < time.time_ns()


def test_a_misspelt_joint_gets_the_nearest_name(ros):
    node = start_arm(ros)
    with ros.driving({"sholder": 0.1}):
        assert "meant to be shoulder" in ros.wait_for_log(node, "unknown joints in joint states: sholder")


def test_diagnostics(ros):
    start_arm(ros)
    reports = ros.listen(DiagnosticArray, "/diagnostics")

    def wait_for(level, **values):
        def find():
            status = reports.pop(0).status[0] if reports else None
            found = status and {pair.key: pair.value for pair in status.values}
            return status and status.level == level and values.items() <= found.items() and found

        return ros.wait(find)

    wait_for(DiagnosticStatus.ERROR, rate="0.0", age="inf", missing_joints="shoulder, slide")
    positions = {"shoulder": 2.0}
    with ros.driving(positions):
        wait_for(DiagnosticStatus.WARN, missing_joints="slide", joints_past_limits="shoulder")
        positions.update(BOTH)
        healthy = wait_for(DiagnosticStatus.OK, missing_joints="", joints_past_limits="")
    assert 0 < float(healthy["rate"]) < 100 and float(healthy["age"]) <= 0.5
    assert float(wait_for(DiagnosticStatus.ERROR, missing_joints="shoulder, slide")["age"]) > 0.5


@pytest.mark.parametrize(
    ("parameters", "count"),
    [({}, 100), ({"publish_frequency": 20}, 20), ({"publish_frequency": 20, "ignore_timestamp": True}, 100)],
)
def test_every_state_is_published_unless_throttled(ros, parameters, count):
    start_arm(ros, **parameters)
    tf = TfListener(ros)
    tf.exchange(BOTH, 99 * SECOND)
    stamps = range(100 * SECOND, 101 * SECOND, SECOND // 100)
    for stamp in stamps:
        tf.send(BOTH, stamp)
        ros.spin(0.002)
    tf.exchange(BOTH, 102 * SECOND)
    assert len({nanoseconds_of(edge) for edge in tf.moving} & set(stamps)) == count


def test_the_subscription_can_be_made_reliable(ros):
    start_arm(ros, **{"qos_overrides./joint_states.subscription.reliability": "reliable"})
    (subscription,) = ros.wait(lambda: ros.node.get_subscriptions_info_by_topic("/joint_states"))
    assert subscription.qos_profile.reliability == ReliabilityPolicy.RELIABLE
