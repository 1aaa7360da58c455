"""Starting, reloading and stopping the nodes."""

import signal
import sys
import time

import pytest
from ros_network import (
    LATCHED,
    POSE,
    QUERY,
    SECOND,
    STATE,
    TfListener,
    joint_state,
    matrix,
    named,
    nanoseconds_of,
    positions_of,
)
from sensor_msgs.msg import JointState
from small_models import ARM, GRIPPER, saved
from std_msgs.msg import String

import body_tools

BOTH = {"shoulder": 0.3, "slide": 0.1}


def test_reloading_swaps_the_model_in_every_node_or_in_none(ros):
    model = saved(ros.folder, "arm.body", ARM)
    for program in (STATE, QUERY):
        ros.start(program, model)
    tf = TfListener(ros)
    tf.exchange(BOTH)

    def tool_offsets():
        served = ros.must("compute_fk", frames=["TOOL"], frame_id="LOWER").poses[0]
        late = TfListener(ros).static
        assert "standard_pose/UPPER" in late
        return [round(matrix(pose)[0, 3], 9) for pose in (served, late["TOOL"])]

    assert tool_offsets() == [0.25, 0.25]
    model.write_text(ARM.replace("0.25", "0.4"))
    ros.must("reload_model")
    assert tool_offsets() == [0.4, 0.4]

    model.write_text(ARM.replace("parent: LOWER", "parent: LOWRE"))
    reply = ros.call("reload_model")
    assert not reply.success and "arm.body:11" in reply.message and "LOWRE" in reply.message
    refused = ros.set_parameter(QUERY, "model_file", str(model))
    assert not refused.successful and "LOWRE" in refused.reason
    assert tool_offsets() == [0.4, 0.4] and "UPPER" in tf.exchange(BOTH)

    other = saved(ros.folder, "other.body", ARM.replace("0.25", "0.6"))
    assert ros.set_parameter(QUERY, "model_file", str(other)).successful
    ros.wait(lambda: ros.text_parameter(STATE, "model_file") == str(other))
    assert tool_offsets() == [0.6, 0.6]


def test_a_reload_reaches_a_node_that_is_found_late(ros):
    model, other = (saved(ros.folder, name, ARM) for name in ("arm.body", "other.body"))
    # A stopped process stands in for one that discovery has not found yet.
    server = ros.start(QUERY, model)
    ros.must("get_standard_pose")
    server.send_signal(signal.SIGSTOP)
    try:
        ros.start(STATE, model)
        ros.must("reload_model", model_file=str(other))
    finally:
        server.send_signal(signal.SIGCONT)
    ros.call_until(lambda reply: reply.model_file == str(other), "get_body_info")


def test_no_joint_state_is_lost_to_a_reload(ros):
    ros.start(STATE, saved(ros.folder, "arm.body", ARM))
    tf, sent = TfListener(ros), []
    tf.exchange(BOTH)
    with ros.streaming(JointState, "joint_states", lambda now: sent.append(now) or joint_state(BOTH, now)):
        ros.must("reload_model")
    tf.exchange(BOTH)
    assert sent and all("UPPER" in tf.at(stamp) for stamp in sent)


def test_setting_robot_description_reloads(ros):
    ros.start(STATE, robot_description=GRIPPER)
    tf, descriptions = TfListener(ros), ros.listen(String, "robot_description", LATCHED)
    renamed = GRIPPER.replace('"left"', '"thumb"')
    assert not ros.set_parameter(STATE, "robot_description", "<robot").successful
    assert ros.set_parameter(STATE, "robot_description", renamed).successful
    assert "thumb" in tf.exchange({"close": 0.0})
    ros.wait(lambda: descriptions and descriptions[-1].data == renamed)


def test_two_robots_share_no_frame(ros):
    body, frames = body_tools.load(body_tools.DEMO_MODEL), {}
    for robot in ("r1", "r2"):
        ros.start(STATE, body_tools.DEMO_MODEL, f"/{robot}", frame_prefix=f"{robot}/", publish_base_link=True)
    for robot in ("r1", "r2"):
        tf = TfListener(ros, f"{robot}/joint_states")
        frames[robot] = tf.exchange(named(body, body.standard_pose))
        assert all(name.startswith(f"{robot}/") for name in frames[robot])
    ros.wait(lambda: len(tf.static_messages) == 2)
    edges = [*tf.static.values(), *tf.moving, *frames["r1"].values()]
    assert {(edge.header.frame_id[:3], edge.child_frame_id[:3]) for edge in edges} == {
        ("r1/",) * 2,
        ("r2/",) * 2,
    }


def test_the_pose_publisher_gives_way_to_a_driver(ros):
    body, node = body_tools.load(body_tools.DEMO_MODEL), ros.start(POSE, body_tools.DEMO_MODEL)
    states = ros.listen(JointState, "joint_states")
    assert positions_of(ros.wait(lambda: states)[0]) == named(body, body.standard_pose)
    driver = ros.node.create_publisher(JointState, "joint_states", 1)
    ros.wait_for_log(node, "stays silent")
    silenced = time.time_ns()
    ros.spin(1.0)
    ros.node.destroy_publisher(driver)
    ros.wait(lambda: nanoseconds_of(states[-1]) > silenced + SECOND // 2)
    assert [state for state in states if silenced < nanoseconds_of(state) < silenced + SECOND // 2] == []


def test_the_pose_publisher_never_speaks_over_a_running_driver(ros):
    states = ros.listen(JointState, "joint_states")
    with ros.driving({"HEAD": 0.1}):
        ros.wait_for_log(ros.start(POSE, body_tools.DEMO_MODEL), "stays silent")
        ros.spin(2)
    assert {tuple(state.name) for state in states} == {("HEAD",)}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_each_node(ros, number):
    def statuses_after_the_signal(namespace):
        nodes = [
            ros.start(program, body_tools.DEMO_MODEL, namespace, monitor_rate=20)
            for program in (STATE, QUERY, POSE)
        ]
        states = ros.listen(JointState, f"{namespace}/joint_states")
        ros.wait(lambda: states)
        ros.must(f"{namespace}/get_standard_pose")
        ros.must(f"{namespace}/reload_model")
        return [ros.stop(node, number) for node in nodes]

    statuses = statuses_after_the_signal("/first")
    # Now and then Fast DDS hangs while it shuts down, and the alarm ends that node. Twice is no accident.
    if sorted(statuses) == [-signal.SIGALRM, 0, 0]:
        statuses = statuses_after_the_signal("/second")
    assert statuses == [0, 0, 0]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_serve_runs_the_nodes_and_leaves_no_orphan(ros, number):
    arguments = "--standard-pose", "--ros-args", "-r", "__ns:=/r1", "-p", "frame_prefix:=r1/"
    serve = ros.run(sys.executable, "-m", "body_tools", "serve", body_tools.DEMO_MODEL, *arguments)
    tf = TfListener(ros, "unused")
    assert ros.wait(lambda: tf.moving)[0].child_frame_id.startswith("r1/")
    ros.must("r1/get_standard_pose")
    assert len(serve.children) == 3
    assert ros.stop_without_orphans(serve, number) == (-number if number == signal.SIGKILL else 0)


def test_the_nodes_go_on_where_rclpy_lacks_the_private_calls(ros):
    without = (
        "import runpy, body_tools.ros.node.rclpy_private as private;"
        "private._NEEDED['WaitSet'] += ('absent',);"
        "runpy.run_module('body_tools.ros.entry', run_name='__main__')"
    )
    model = saved(ros.folder, "arm.body", ARM)
    nodes = [ros.start(program, model, python=("-W", "ignore", "-c", without)) for program in (STATE, QUERY)]
    assert {"UPPER", "LOWER"} <= set(TfListener(ros).exchange(BOTH))
    with ros.driving(BOTH):
        ros.call_until(lambda reply: reply.assumed_joints == ["tail"], "compute_fk")
    ros.must("reload_model")
    assert all("using its executor" in node.log for node in nodes)
