"""A sidecar's `frames` in TF, in the services and in the tracker, as another process sees them."""

import json

import numpy as np
import yaml
from numpy.testing import assert_allclose
from ros_network import QUERY, STATE, TfListener, matrix, positions_of, stamped_pose
from shared_models import PROJECT
from small_models import saved
from tracked_robot import BODY, LEFT, START, TrackedRobot, shifted

import body_tools

BIPED = PROJECT / "test" / "cases" / "urdf-feet-not-found" / "biped.urdf"


def test_a_named_frame_is_in_tf(ros, tmp_path):
    frames = "frames: {toe: {link: l_foot, translation: [0.1, 0, -0.05], rotation: [0, 0, 1, 90]}}"
    ros.start(STATE, saved(tmp_path, "robot.yaml", f"model_file: {BIPED}\n{frames}\n"))
    tf = TfListener(ros)
    moving = tf.exchange({f"{side}_{joint}": 0.0 for side in "lr" for joint in ("hip", "knee", "ankle")})
    expected = [[0, -1, 0, 0.1], [1, 0, 0, 0.1], [0, 0, 1, -0.65], [0, 0, 0, 1]]
    assert_allclose(tf.look_up(moving, "pelvis", "toe"), expected, atol=1e-12)


def with_a_tip(folder):
    own = yaml.safe_load(body_tools.DEMO_MODEL.read_text())
    keys = {key: own[key] for key in ("standard_pose", "default_ik_setup", "collision_detection_rules")}
    keys["frames"] = {"tip": {"link": LEFT, "translation": [0, 0, -0.2]}}
    return saved(folder, "robot.yaml", json.dumps({"model_file": str(body_tools.DEMO_MODEL), **keys}))


def tip_in(q, T_world_root=None):
    return BODY.frame_pose(LEFT, q, T_world_root) @ shifted(np.eye(4), 0, 0, -0.2)


def test_a_named_frame_serves_for_fk_and_ik(ros):
    ros.start(QUERY, with_a_tip(ros.folder))
    (pose,) = ros.must("compute_fk", frames=["tip"]).poses
    assert_allclose(matrix(pose), tip_in(BODY.standard_pose), atol=1e-12)
    step = shifted(np.eye(4), 0.02, 0, 0.05)
    reply = ros.must("solve_ik", link="tip", target=stamped_pose(step, "tip"))
    q = BODY.configuration(positions_of(reply.solution))
    assert_allclose(tip_in(q), matrix(pose) @ step, atol=1e-4)


def test_a_named_frame_takes_the_trackers_target(ros):
    robot = TrackedRobot(ros, with_a_tip(ros.folder), tracked_links=["tip"], base_links=["CHEST"])
    robot.enable()
    target = shifted(tip_in(START), 0.05, 0.03, 0.1)
    with robot.aiming({"tip": target}):
        robot.arrive("tip", target)
    assert_allclose(tip_in(robot.measured())[:3, 3], target[:3, 3], atol=0.002)
