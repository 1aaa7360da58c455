"""All the nodes of a robot run one model: through reloads, restarts and late starts."""

import signal
import sys

import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from numpy.testing import assert_allclose
from robot_stack import NAMES_THE_HEAD, Stack, humanoid
from ros_network import LATCHED, POSE, QUERY, STATE, TfListener, matrix
from shared_models import PROJECT
from small_models import ARM, GRIPPER, saved
from std_msgs.msg import String

PAN = (PROJECT / "test/cases/description-from-topic/pan.urdf").read_text()


def test_a_model_that_one_node_cannot_use_is_taken_by_none(ros):
    stack = Stack(ros, collision_rules=NAMES_THE_HEAD)
    stack.assert_depth(0.08)
    headless = saved(ros.folder, "new.body", humanoid(0.13, head="SKULL"))
    reply = ros.call("reload_model", model_file=str(headless))
    assert not reply.success and QUERY in reply.message and "HEAD" in reply.message
    ros.spin(0.5)
    stack.assert_depth(0.08)
    refused = ros.set_parameter(STATE, "model_file", str(headless))
    assert not refused.successful and "HEAD" in refused.reason
    assert ros.text_parameter(STATE, "model_file") == str(stack.file)

    headless.write_text(humanoid(0.13))
    ros.must("reload_model", model_file=str(headless))
    stack.assert_depth(0.13)


def test_every_node_reports_the_identity_of_the_content(ros):
    stack = Stack(ros, (STATE, QUERY, POSE))
    first = ros.must("get_body_info").model_id
    assert [stack.report(program)["model_id"] for program in stack.nodes] == [first] * 3
    assert (
        ros.must("reload_model", model_file=str(saved(ros.folder, "copy.body", humanoid(0.08)))).model_id
        == first
    )
    saved(ros.folder, "copy.body", humanoid(0.09))
    second = ros.must("reload_model").model_id
    assert first != second == ros.must("get_body_info").model_id
    assert [stack.report(program)["model_id"] for program in stack.nodes] == [second] * 3


def test_two_reloads_at_once_leave_one_model(ros):
    stack = Stack(ros)
    stack.assert_depth(0.08)
    for depths in (0.1, 0.11), (0.12, 0.13):
        files = [str(saved(ros.folder, f"{depth}.body", humanoid(depth))) for depth in depths]
        asked = [
            ros.ask(f"{node}/reload_model", model_file=file)
            for node, file in zip(stack.nodes, files, strict=True)
        ]
        ros.wait(lambda asked=asked: all(answer.done() for answer in asked))
        assert all(answer.result().success for answer in asked)
        depth = stack.depth_in_queries()
        stack.assert_depth(depth)
        assert {ros.text_parameter(node, "model_file") for node in stack.nodes} == {
            files[depths.index(depth)]
        }


@pytest.mark.parametrize("program", [STATE, QUERY])
def test_a_node_that_restarts_takes_the_running_model_whatever_is_on_disk(ros, program):
    stack = Stack(ros)
    stack.assert_depth(0.08)
    stack.file.write_text(humanoid(0.13))
    stack.restart(program)
    stack.assert_depth(0.08)
    assert "call reload_model" in ros.wait_for_log(stack.nodes[program], "taking the running model")

    other = saved(ros.folder, "other.body", humanoid(0.1))
    assert ros.set_parameter(program, "model_file", str(other)).successful
    stack.assert_depth(0.1)
    other.unlink()
    stack.file.write_text("links: [")
    stack.restart(program, signal.SIGKILL)
    stack.assert_depth(0.1)
    assert ros.text_parameter(program, "model_file") == str(other)


def test_a_node_that_cannot_take_the_model_of_tf_fails_queries_and_says_why(ros):
    stack = Stack(ros, [STATE])
    ros.must("reload_model", model_file=str(saved(ros.folder, "new.body", humanoid(0.13, head="SKULL"))))
    stack.start(QUERY, collision_rules=NAMES_THE_HEAD)
    for service in "check_collisions", "compute_fk", "get_body_info", "solve_ik":
        reply = ros.call(service)
        assert not reply.success and all(word in reply.message for word in ("TF has", "new.body", "HEAD"))
    assert reply.reason == "model_mismatch"
    report = stack.report(QUERY)
    assert report["level"] == DiagnosticStatus.ERROR and report["message"] == reply.message
    assert report["model_id"] == ros.call("get_body_info").model_id != stack.report(STATE)["model_id"]

    saved(ros.folder, "new.body", humanoid(0.13))
    ros.must(f"{QUERY}/reload_model")
    stack.assert_depth(0.13)


def test_a_reload_waits_for_a_node_that_stalls(ros):
    stack = Stack(ros)
    stack.assert_depth(0.08)
    stack.file.write_text(humanoid(0.13))
    stack.nodes[QUERY].send_signal(signal.SIGSTOP)
    try:
        answer = ros.ask("reload_model")
        ros.spin(3)
        assert not answer.done() and stack.depth_in_tf() == 0.08
    finally:
        stack.nodes[QUERY].send_signal(signal.SIGCONT)
    assert ros.wait(answer.result).success
    stack.assert_depth(0.13)


def test_a_reload_goes_on_without_a_node_that_was_killed(ros):
    stack = Stack(ros)
    stack.assert_depth(0.08)
    ros.stop(stack.nodes[STATE], signal.SIGKILL)
    stack.file.write_text(humanoid(0.13))
    ros.must(f"{QUERY}/reload_model")
    assert stack.depth_in_queries() == 0.13


def test_two_models_with_different_prefixes_share_a_namespace(ros):
    models = {"a": saved(ros.folder, "a.body", ARM), "b": saved(ros.folder, "b.urdf", GRIPPER)}
    for name, model in models.items():
        for program in STATE, QUERY:
            renamed = "-r", f"__node:={program}_{name}", "-r", f"get_body_info:={name}/get_body_info"
            arguments = "--ros-args", *renamed, "-p", f"frame_prefix:={name}/", "-p", f"model_file:={model}"
            ros.run(sys.executable, "-m", "body_tools.ros.entry", program, *arguments)
    assert [ros.must(f"{name}/get_body_info").name for name in models] == ["Arm", "gripper"]
    models["a"].write_text(ARM.replace("Arm", "Crane"))
    ros.must(f"{STATE}_a/reload_model")
    assert [ros.must(f"{name}/get_body_info").name for name in models] == ["Crane", "gripper"]


def test_description_from_topic(ros):
    nodes = [ros.start(program, use_robot_description_topic=True) for program in (STATE, QUERY)]
    tf, descriptions = TfListener(ros), ros.publisher(String, "robot_description", LATCHED)
    descriptions.publish(String(data="<robot"))
    ros.wait_for_log(nodes[0], "waiting for another")
    descriptions.publish(String(data=PAN))
    assert tf.static["head"].header.frame_id == "base"
    assert_allclose(matrix(tf.static["head"])[:3, 3], [0, 0, 0.3])
    assert ros.must("get_body_info").name == "pan"
    assert ros.node.count_publishers("/robot_description") == 1

    descriptions.publish(String(data=PAN.replace("0.3", "0.4")))
    ros.wait(lambda: matrix(tf.static["head"])[2, 3] == 0.4)
    ros.call_until(
        lambda reply: reply.success and reply.poses[0].position.z == 0.4, "compute_fk", frames=["head"]
    )
    descriptions.publish(String(data="<robot"))
    ros.wait_for_log(nodes[0], "keeping the old model")
    assert ros.must("compute_fk", frames=["head"]).poses[0].position.z == 0.4
    assert nodes[0].log.count("reloaded") == 1


def test_the_state_publishers_own_description_does_not_replace_the_model(ros):
    stack = Stack(ros, [STATE])
    descriptions = ros.listen(String, "robot_description", LATCHED)
    ros.wait(lambda: descriptions)
    ros.start(QUERY, use_robot_description_topic=True)
    stack.assert_depth(0.08)
    stack.file.write_text(humanoid(0.13))
    ros.must("reload_model")
    ros.wait(lambda: len(descriptions) == 2)
    ros.spin(2)
    assert ros.must("get_body_info").model_file == str(stack.file)
