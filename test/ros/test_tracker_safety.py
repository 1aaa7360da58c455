"""When body_tracker must stay silent, hold, or stop."""

import signal
import sys
import time

import numpy as np
import pytest
from body_tools_msgs.msg import TrackerStatus
from geometry_msgs.msg import PoseStamped
from numpy.testing import assert_allclose
from ros_network import POSE, QUERY, STATE, joint_state, named, nanoseconds_of, stamp_of, stamped_pose
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from small_models import saved
from tracked_robot import BODY, LEFT, RIGHT, START, TRACKER, TrackedRobot, shifted

import body_tools

CRANE = """<robot name="crane"><link name="foot"/><link name="jib"/><link name="hook"/>
  <joint name="turn" type="continuous"><parent link="foot"/><child link="jib"/><axis xyz="0 0 1"/></joint>
  <joint name="slide" type="prismatic"><parent link="jib"/><child link="hook"/>
    <limit lower="-1" upper="1" effort="1" velocity="1"/></joint>
</robot>"""


def is_tracking(status):
    return status.state == TrackerStatus.TRACKING


def holds_for(text):
    return lambda status: status.state == TrackerStatus.HOLDING and text in status.message


def test_it_is_silent_until_it_is_enabled_on_a_measured_state_and_once_it_is_disabled(ros):
    robot = TrackedRobot(ros, driver=False)
    with robot.aiming({LEFT: shifted(robot.pose_at_start(LEFT), 0.1, 0, 0.1)}):
        refusal = robot.ask_to_enable()
        assert not refusal.success and "never measured" in refusal.message
        with ros.driving({name: value for name, value in named(BODY, START).items() if name != "R_KNEE"}):
            ros.wait(lambda: robot.ask_to_enable().message.endswith("(never measured: R_KNEE)"))
        robot.start_driver()
        ros.wait(lambda: ros.node.count_subscribers("joint_commands") == 2)
        ros.spin(0.5)
        assert not robot.commands and robot.status(lambda _: True).state == TrackerStatus.DISABLED
        robot.enable()
        robot.status(is_tracking)
        assert robot.ask_to_enable(False).success
        robot.assert_silent()
    assert robot.status(lambda _: True).state == TrackerStatus.DISABLED


def test_it_brakes_and_holds_while_any_target_is_stale_or_bad(ros):
    robot = TrackedRobot(ros, target_timeout=0.5, max_joint_velocity=0.2, max_joint_acceleration=1.0)
    robot.enable()
    left, right = (shifted(robot.pose_at_start(link), 0.3, 0, 0.5) for link in (LEFT, RIGHT))
    topic = f"{TRACKER}/targets/{LEFT}"
    with robot.aiming({RIGHT: right}):
        with robot.aiming({LEFT: left}):
            robot.status(lambda status: sum(status.active) == 2 and status.position_error > 0.2)
        robot.status(holds_for(f"'{LEFT}' is stale"))
        robot.catch_up()
        ros.wait(lambda: len({tuple(each.position) for each in robot.commands[-50:]}) == 1, "a standstill")
        assert robot.accelerations().max() == pytest.approx(1.0, abs=1e-3)

        not_finite = stamped_pose(left)
        not_finite.pose.position.x = float("nan")
        for message, cause in [
            (stamped_pose(left, stamp=time.time_ns() - 10**9), "is stale"),
            (not_finite, "non-finite"),
            (stamped_pose(left, "no_such_frame"), "no_such_frame"),
        ]:
            with ros.streaming(PoseStamped, topic, lambda _, message=message: message):
                ros.spin(0.2)
                robot.status(holds_for(cause))
        robot.catch_up()
        assert len({tuple(each.position) for each in robot.commands[-100:]}) == 1

        with robot.aiming({LEFT: left}):
            robot.status(is_tracking)
        robot.status(holds_for("is stale"))
        assert "let go" in robot.ask_to_enable().message
        assert sum(robot.status(is_tracking).active) == 1


def test_it_stops_on_a_stale_state_and_stays_so_when_the_driver_is_back(ros):
    robot = TrackedRobot(ros, max_state_age=1.5)
    robot.enable()
    robot.driver.send_signal(signal.SIGSTOP)
    try:
        status = robot.stopped()
        assert status.reason == "stale_state" and "L_KNEE" in status.message
        assert "stale" in robot.ask_to_enable().message
    finally:
        robot.driver.send_signal(signal.SIGCONT)
    robot.assert_silent()
    robot.enable()
    robot.catch_up()


def test_it_stops_when_a_joint_strays_and_begins_again_from_there(ros):
    robot, elbow = TrackedRobot(ros, max_following_error=0.2), BODY.joint_index("L_ELBOW")
    robot.enable()
    with ros.streaming(JointState, "pushes", lambda _: joint_state({"L_ELBOW": START[elbow] - 0.4})):
        status = robot.stopped()
    assert status.reason == "following_error" and "'L_ELBOW'" in status.message
    assert status.message in robot.node.log
    since = time.time_ns()
    robot.enable()
    robot.catch_up()
    first = next(index for index, each in enumerate(robot.commands) if nanoseconds_of(each) > since)
    assert robot.commanded()[first][elbow] == pytest.approx(START[elbow] - 0.4, abs=1e-3)


def test_it_stops_on_a_reload_and_refuses_a_model_without_its_links(ros):
    robot = TrackedRobot(ros, server=True, tracked_links=[LEFT])
    robot.enable()
    other = ros.folder / "other.body"
    other.write_text(body_tools.DEMO_MODEL.read_text().replace(LEFT, "PALM"))
    assert "tracked_links" in ros.call(f"{QUERY}/reload_model", model_file=str(other)).message
    assert robot.status(lambda _: True).state == TrackerStatus.HOLDING
    ros.must(f"{QUERY}/reload_model")
    assert robot.stopped().reason == "model_reloaded"
    robot.enable()


def test_after_a_stall_of_its_own_it_goes_on_from_rest(ros):
    robot = TrackedRobot(ros, max_joint_velocity=0.5, max_joint_acceleration=5.0)
    robot.enable()
    target = shifted(robot.pose_at_start(LEFT), 0.2, 0, 0.2)
    with robot.aiming({LEFT: target}):
        ros.wait(lambda: np.abs(robot.measured() - START).max() > 0.05, "a motion")
        robot.node.send_signal(signal.SIGSTOP)
        time.sleep(0.5)
        robot.node.send_signal(signal.SIGCONT)
        robot.arrive(LEFT, target)
        robot.catch_up()
    assert np.abs(np.diff(robot.commanded(), axis=0)).max() <= 0.5 * 0.02 + 1e-9
    assert robot.accelerations().max() == pytest.approx(5.0, abs=1e-3)


def test_a_displayed_pose_is_never_taken_for_a_measurement(ros):
    robot = TrackedRobot(ros, driver=False, max_state_age=0.5)
    ros.wait(lambda: robot.statuses)
    ros.wait_for_log(ros.start(POSE, body_tools.DEMO_MODEL), "would take a displayed pose")
    ros.spin(2.0)
    assert not robot.ask_to_enable().success


def test_it_keeps_to_the_clock_of_a_simulation(ros):
    robot, now = TrackedRobot(ros, driver=False, use_sim_time=True), [10**9]
    with (
        ros.streaming(Clock, "/clock", lambda _: Clock(clock=stamp_of(now[0]))),
        ros.streaming(JointState, "joint_states", lambda _: joint_state(named(BODY, START), now[0])),
    ):
        ros.wait(lambda: robot.ask_to_enable().success and robot.statuses)
        robot.assert_silent()
        for count in range(1, 4):
            now[0] += 5_000_000
            ros.wait(lambda count=count: len(robot.commands) == count)
    assert_allclose(robot.commanded(), [START] * 3, atol=1e-9)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"command_topic": "joint_states"}, "pass for measurements"),
        ({"command_topic": "{robot}/commands"}, "no topic name"),
        ({"command_type": "Float64MultiArray"}, "'command_joints' must list"),
        ({"command_type": "Twist"}, "one of JointState"),
        ({"tracked_links": ["L_WRIST"]}, "L_WRIST_"),
        ({"command_joints": ["L_ELBOW", "L_ELBOW"]}, "twice"),
        ({"tracked_links": ["WAIST"], "base_links": ["WAIST"]}, "no joint that the tracker may move"),
        ({"tracked_links": [LEFT], "target_weights": [1.0]}, "two numbers for each"),
    ],
)
def test_a_bad_parameter_stops_the_start(ros, given, cause):
    node = ros.start(TRACKER, body_tools.DEMO_MODEL, discovery_time=0, **given)
    assert node.wait(60) == 2 and cause in node.log


def test_commands_cannot_be_remapped_onto_the_measured_states(ros):
    remaps = "--ros-args", "-r", "joint_states:=states", "-r", "joint_commands:=states"
    node = ros.run(sys.executable, "-m", "body_tools.ros.entry", TRACKER, body_tools.DEMO_MODEL, *remaps)
    assert node.wait(60) == 2 and "pass for measurements" in node.log


@pytest.mark.parametrize("flags", [[], ["--tracker"]])
def test_serve_starts_it_only_when_asked(ros, flags):
    serve = ros.run(sys.executable, "-m", "body_tools", "serve", body_tools.DEMO_MODEL, *flags)
    ros.wait(lambda: {STATE, QUERY, *[TRACKER] * len(flags)} <= set(ros.node.get_node_names()))
    assert len(serve.children) == 2 + len(flags)


def test_a_wrapped_angle_is_no_stray_and_a_sliding_joint_is_judged_in_metres(ros):
    model = saved(ros.folder, "crane.urdf", CRANE)
    parameters = {"driver": False, "max_following_error": 0.3, "command_joints": ["turn", "slide"]}
    robot, positions = TrackedRobot(ros, model, [3.1, 0.0], **parameters), {"turn": 3.1, "slide": 0.0}
    with ros.driving(positions):
        ros.wait(lambda: robot.ask_to_enable().success)
        positions["turn"] = -3.1
        assert robot.status(lambda status: status.following_error > 0.05).state == TrackerStatus.HOLDING
        positions["slide"] = 0.07
        assert "'slide'" in robot.stopped().message


def test_it_refuses_a_world_in_another_frame(ros):
    ros.start(QUERY, body_tools.DEMO_MODEL, world_frame="odom")
    robot = TrackedRobot(ros, discovery_time=30.0)
    refusal = robot.ask_to_enable()
    assert not refusal.success and "world_frame is '' here, but 'odom'" in refusal.message


def test_it_stops_when_an_obstacle_cannot_be_read(ros):
    robot = TrackedRobot(ros, server=True)
    robot.enable()
    shape = '<collision><geometry><mesh filename="lost.stl"/></geometry></collision>'
    lost = saved(ros.folder, "lost.urdf", f'<robot name="lost"><link name="top">{shape}</link></robot>')
    ros.must("add_body", name="table", model_file=str(lost))
    status = robot.stopped()
    assert status.reason == "failed" and "lost.stl" in status.message
    assert "lost.stl" in robot.ask_to_enable().message
    ros.must("remove_body", name="table")
    robot.enable()
