"""Queries in frames that come from TF, through the real tf2_ros."""

import time

import numpy as np
import pytest
from numpy.testing import assert_allclose
from ros_network import LATCHED, QUERY, SECOND, STATE, edge, matrix, named, pair_set, stamp_of, stamped_pose
from rosgraph_msgs.msg import Clock
from shared_models import PROJECT, matrix_of
from small_models import block, saved
from tf2_msgs.msg import TFMessage

import body_tools

pytest.importorskip("tf2_ros", reason="tf2_ros is not installed; the ROS wheels lack it")

BODY = body_tools.load(body_tools.DEMO_MODEL)
STANDING = named(BODY, BODY.standard_pose)
T_ODOM_WAIST = matrix_of([2, 1, 0.8], [0, 0, 0.6, 0.8])


def estimator(ros, T_odom_child, child="WAIST"):
    return ros.streaming(
        TFMessage, "/tf", lambda now: TFMessage(transforms=[edge("odom", child, T_odom_child, now)])
    )


def test_a_target_in_a_frame_that_another_node_hangs_on_a_link(ros):
    for program in (STATE, QUERY):
        ros.start(program, body_tools.DEMO_MODEL)
    T_head_cup = matrix_of([0.3, 0.2, -0.4], [0, 0, 0, 1])
    ros.publisher(TFMessage, "/tf_static", LATCHED).publish(
        TFMessage(transforms=[edge("HEAD", "cup", T_head_cup, 0)])
    )
    positions = {**STANDING, "NECK_Y": 0.2}
    request = {"link": "L_WRIST_R", "target": stamped_pose(np.eye(4), "cup"), "position_only": True}
    with ros.driving(positions):
        reply = ros.call_until(lambda reply: reply.success, "solve_ik", **request)
    wanted = BODY.frame_pose("HEAD", BODY.configuration(positions)) @ T_head_cup
    assert_allclose(
        BODY.frame_pose("L_WRIST_R", np.array(reply.solution.position))[:3, 3], wanted[:3, 3], atol=1e-5
    )
    assert_allclose(wanted @ matrix(reply.root_pose), BODY.T_world_root, atol=1e-9)
    assert ros.call_until(lambda reply: not reply.success, "solve_ik", **request).reason == "stale_transform"


def test_with_a_world_frame_the_root_comes_from_tf_and_must_be_fresh(ros):
    ros.start(QUERY, body_tools.DEMO_MODEL, world_frame="odom")
    for service in ("compute_fk", "check_collisions", "get_support"):
        reply = ros.call(service)
        assert not reply.success and "odom" in reply.message
    with estimator(ros, T_ODOM_WAIST):
        reply = ros.call_until(lambda reply: reply.success, "compute_fk", frames=["HEAD"])
        assert_allclose(
            matrix(reply.poses[0]), BODY.frame_pose("HEAD", BODY.standard_pose, T_ODOM_WAIST), atol=1e-9
        )
        lowered = matrix_of([0, 0, -0.05], [0, 0, 0, 1]) @ T_ODOM_WAIST
        reply = ros.call_until(
            lambda reply: reply.success, "solve_ik", link="WAIST", target=stamped_pose(lowered)
        )
        assert_allclose(matrix(reply.root_pose), lowered, atol=1e-5)
    assert "stale" in ros.call_until(lambda reply: not reply.success, "check_collisions").message


def test_other_bodies_stay_put_while_the_robot_walks(ros):
    for program in (STATE, QUERY):
        ros.start(program, body_tools.DEMO_MODEL, world_frame="odom", publish_base_link=True)
    wall, T_odom_base = saved(ros.folder, "wall.body", block([0.1, 2, 3])), T_ODOM_WAIST.copy()
    ahead = matrix_of([1, 0, 0], [0, 0, 0, 1])
    with estimator(ros, T_odom_base, "base_link"):
        assert ros.call_until(lambda reply: reply.success, "check_collisions").collision_free
        ros.spin(0.3)
        ros.must(
            "add_body",
            name="wall",
            model_file=str(wall),
            pose=stamped_pose(ahead, "WAIST", time.time_ns() - 10**8),
        )
        assert ros.call_until(lambda reply: reply.success, "check_collisions").collision_free
        T_odom_base[:] = T_ODOM_WAIST @ ahead
        reply = ros.call_until(lambda reply: reply.colliding, "check_collisions")
    assert frozenset(("WAIST", "wall/TOP")) in pair_set(reply.colliding)


def test_a_robot_below_a_floating_joint_is_where_the_estimator_puts_it(ros):
    text = (PROJECT / "test/cases/floating-joint-published-as-static/free.urdf").read_text()
    model = saved(ros.folder, "free.urdf", text.replace('xyz="0 0 0"', 'xyz="1 2 3"', 1))
    for program in (STATE, QUERY):
        ros.start(program, model, world_frame="odom")
    T_odom_world = matrix_of([5, 0, 0], [0, 0, 0, 1])
    ros.publisher(TFMessage, "/tf_static", LATCHED).publish(
        TFMessage(transforms=[edge("odom", "world", T_odom_world, 0)])
    )
    assert "pelvis" in ros.call("check_collisions").message
    with ros.streaming(
        TFMessage, "/tf", lambda now: TFMessage(transforms=[edge("world", "pelvis", T_ODOM_WAIST, now)])
    ):
        reply = ros.call_until(lambda reply: reply.success, "compute_fk", frames=["thigh", "world"])
        in_world = ros.call_until(
            lambda reply: reply.success, "compute_fk", frames=["thigh"], frame_id="world"
        )
    assert_allclose(list(map(matrix, reply.poses)), [T_odom_world @ T_ODOM_WAIST, T_odom_world], atol=1e-9)
    assert_allclose(matrix(in_world.poses[0]), T_ODOM_WAIST, atol=1e-9)


def test_static_frames_outlast_a_jump_of_the_clock(ros):
    ros.start(QUERY, body_tools.DEMO_MODEL, world_frame="map", use_sim_time=True)
    T_map_odom, now = matrix_of([5, 0, 0], [0, 0, 0, 1]), [100 * SECOND]
    ros.publisher(TFMessage, "/tf_static", LATCHED).publish(
        TFMessage(transforms=[edge("map", "odom", T_map_odom, 0)])
    )

    def estimate(_):
        return TFMessage(
            transforms=[edge("odom", "WAIST", matrix_of([0, now[0] / SECOND, 0], [0, 0, 0, 1]), now[0])]
        )

    def wait_for_the_waist_at(position):
        ros.call_until(
            lambda reply: reply.success and np.allclose(matrix(reply.poses[0])[:3, 3], position),
            "compute_fk",
            frames=["WAIST"],
        )

    with (
        ros.streaming(Clock, "/clock", lambda _: Clock(clock=stamp_of(now[0]))),
        ros.streaming(TFMessage, "/tf", estimate),
    ):
        wait_for_the_waist_at([5, 100, 0])
        now[0] = 7 * SECOND
        wait_for_the_waist_at([5, 7, 0])
