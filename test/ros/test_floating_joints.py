"""A floating or planar joint is the state estimator's to publish, and the robot hangs below it."""

import numpy as np
import pytest
import yaml
from body_tools_msgs.msg import CollisionStatus
from numpy.testing import assert_allclose
from ros_network import QUERY, STATE, TfListener, joint_state, matrix
from shared_models import PROJECT
from small_models import saved

import body_tools
from body_tools.ros.rviz.rviz_config import rviz_config

FREE = PROJECT / "test/cases/floating-joint-published-as-static/free.urdf"
SIDECAR = "model_file: free.urdf\nfoot_links: [{link: thigh, sole_center: [0, 0, -0.5]}]\n"


def standing_apart(folder, kind="floating"):
    """The case's robot with a foot, and with its joint's origin away from the world's."""
    text = FREE.read_text().replace("floating", kind)
    saved(folder, "free.urdf", text.replace('"0 0 0" rpy="0 0 0"', '"1 2 3" rpy="0 0 1"', 1))
    return saved(folder, "free.yaml", SIDECAR)


def parents_in(*edges):
    return {child: edge.header.frame_id for each in edges for child, edge in each.items()}


def test_floating_joint_is_not_published_as_static(ros):
    ros.start(STATE, FREE)
    tf = TfListener(ros)
    assert parents_in(tf.exchange({"hip": 0.2}), tf.static) == {
        "thigh": "pelvis",
        "center_of_mass": "pelvis",
        "standard_pose/world": "world",
        "standard_pose/pelvis": "pelvis",
        "standard_pose/thigh": "standard_pose/pelvis",
    }


@pytest.mark.parametrize("kind", ["floating", "planar"])
def test_the_added_frames_hang_on_the_robot_in_tf_and_in_queries(ros, kind):
    model = standing_apart(ros.folder, kind)
    ros.start(STATE, model, publish_base_link=True)
    ros.start(QUERY, model, publish_base_link=True, monitor_rate=10, max_state_age=600)
    tf, statuses = TfListener(ros), ros.listen(CollisionStatus, "collision_status")
    frames = ["base_link", "center_of_mass", "base_footprint", "standard_pose/thigh_sole", "thigh_sole"]
    with ros.driving({"hip": 0.2}):
        reply = ros.call_until(
            lambda reply: reply.success and not reply.assumed_joints,
            "compute_fk",
            frames=frames,
            frame_id="pelvis",
        )
    moving = tf.exchange({"hip": 0.2})
    parents = parents_in(moving, tf.static)
    assert (parents["pelvis"], parents["base_footprint"]) == ("base_link", "base_link")
    assert "base_link" not in parents and "world" not in parents
    for frame, pose in zip(frames, reply.poses, strict=True):
        assert_allclose(tf.look_up(moving, "pelvis", frame), matrix(pose), atol=1e-12)
    assert_allclose(matrix(moving["base_footprint"]), matrix(reply.poses[-1]), atol=1e-12)
    assert_allclose(matrix(moving["center_of_mass"]), np.eye(4), atol=1e-12)
    assert ros.wait(lambda: statuses)[0].header.frame_id == "pelvis"


def test_no_centre_of_mass_is_made_up_for_a_loose_part(ros):
    ball = (
        '<link name="ball"><inertial><mass value="1"/></inertial>'
        '<collision><geometry><sphere radius="0.1"/></geometry></collision></link>'
        '<joint name="throw" type="floating"><parent link="thigh"/><child link="ball"/></joint></robot>'
    )
    model = saved(ros.folder, "ball.urdf", FREE.read_text().replace("</robot>", ball))
    publisher = ros.start(STATE, model)
    tf = TfListener(ros)
    assert not {"ball", "center_of_mass"} & {*tf.exchange({"hip": 0.2}), *tf.static}
    assert "'ball'" in ros.wait_for_log(publisher, "center_of_mass is not published")


@pytest.mark.parametrize("kind", ["floating", "planar"])
def test_a_pair_across_the_joint_fails_collision_queries_until_a_rule_disables_it(ros, kind):
    ball = '<collision><geometry><sphere radius="0.1"/></geometry></collision>'
    text = standing_apart(ros.folder, kind).with_suffix(".urdf").read_text()
    text = text.replace('"world"/>', f'"world">{ball}</link>', 1).replace('"thigh">', f'"thigh">{ball}', 1)
    model, rule = saved(ros.folder, "floor.urdf", text), "[{disabled_links: [world]}]"
    server = ros.start(QUERY, model, monitor_rate=10)
    statuses = ros.listen(CollisionStatus, "collision_status")
    for service, fields in (
        ("check_collisions", {}),
        ("check_poses", {"states": [joint_state({})]}),
        ("check_motion", {}),
        ("solve_ik", {"link": "thigh", "bases": ["pelvis"], "avoid_collisions": True}),
    ):
        reply = ros.call(service, **fields)
        assert not reply.success and "across a floating" in reply.message and rule in reply.message
    status = ros.wait(lambda: statuses)[-1]
    assert status.state == CollisionStatus.FAILED and rule in status.message
    assert rule in ros.wait_for_log(server, "collision queries will fail")
    assert len(ros.must("get_collision_pairs").pairs) == 1
    assert ros.must("check_collisions", extra_rules=rule).collision_free

    ros.start(QUERY, model, "/ruled", collision_rules=rule, discovery_time=0)
    ros.must("ruled/add_body", name="floor", primitive="sphere", sizes=[0.1])
    assert ros.must("ruled/check_collisions").collision_free
    ros.must("ruled/attach_body", name="mat", link="world", primitive="sphere", sizes=[0.1])
    assert "disabled_links: [mat/Root]" in ros.call("ruled/check_collisions").message


def test_rviz_looks_at_the_robot(tmp_path):
    manager = yaml.safe_load(rviz_config(body_tools.load(standing_apart(tmp_path)), ""))[
        "Visualization Manager"
    ]
    assert manager["Global Options"]["Fixed Frame"] == "pelvis"
    assert manager["Displays"][0]["Offset"]["Z"] == pytest.approx(-0.5)
