"""SR1 through the real nodes, against Choreonoid's own results."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from ros_network import (
    QUERY,
    STATE,
    TfListener,
    joint_state,
    matrix,
    pair_set,
    positions_of,
    stamped_pose,
    xyz,
)
from shared_models import SR1, expected, matrix_of, shared


@pytest.fixture(scope="module")
def sr1(module_ros):
    module_ros.start(STATE, shared(SR1))
    # Its joint states are not the driver's, so that the queries do not depend on the order of the tests.
    module_ros.start(QUERY, shared(SR1), namespace="/query")
    return module_ros


@pytest.fixture(scope="module")
def tf(sr1):
    return TfListener(sr1)


def poses_of(case):
    return {name: matrix_of(pose["position"], pose["quaternion"]) for name, pose in case["links"].items()}


def standard_case():
    return next(case for case in expected(SR1)["fk"] if case["name"] == "standard")


def test_tf_equals_choreonoids_fk(tf):
    for case in expected(SR1)["fk"]:
        moving, poses = tf.exchange(case["q"]), poses_of(case)
        for name, T_world_link in poses.items():
            assert_allclose(
                poses["WAIST"] @ tf.look_up(moving, "WAIST", name), T_world_link, rtol=0, atol=1e-9
            )
        center = poses["WAIST"] @ tf.look_up(moving, "WAIST", "center_of_mass")
        assert_allclose(center[:3, 3], case["center_of_mass"], rtol=0, atol=1e-9)


def test_soles_and_devices_are_static_frames(tf):
    for foot in expected(SR1)["feet"]:
        for name in (f"{foot['link']}_sole", "l_sole" if foot["link"].startswith("L") else "r_sole"):
            assert tf.static[name].header.frame_id == foot["link"]
            assert_allclose(matrix(tf.static[name]), matrix_of(foot["sole_center"], [0, 0, 0, 1]), atol=1e-12)
    for device in expected(SR1)["devices"]:
        T_link_device = tf.look_up({}, device["link"], device["name"])
        assert_allclose(T_link_device[:3, 3], device["translation"], atol=1e-9)
        assert_allclose(T_link_device[:3, :3].ravel(), device["rotation"], atol=1e-9)


def test_a_cameras_optical_frame_looks_ahead(tf):
    R = tf.look_up({}, "CHEST", "LeftCamera_optical")[:3, :3]
    right, down, ahead = R.T
    assert right @ [0, -1, 0] > 0.9 and down @ [0, 0, -1] > 0.8 and ahead @ [1, 0, 0] > 0.8


def test_the_standard_pose_is_a_second_tree_at_the_root(tf):
    poses = poses_of(standard_case())
    for name, T_world_link in poses.items():
        T_root_link = tf.look_up({}, "WAIST", f"standard_pose/{name}")
        assert_allclose(poses["WAIST"] @ T_root_link, T_world_link, rtol=0, atol=1e-9)
    assert "standard_pose/LLEG_ANKLE_R_sole" in tf.static


def test_nothing_is_above_the_root_and_no_frame_has_two_parents(tf):
    moving = tf.exchange(standard_case()["q"])
    children = [edge.child_frame_id for edge in tf.static_messages[-1].transforms] + list(moving)
    assert len(children) == len(set(children))
    assert {edge.header.frame_id for edge in [*tf.static.values(), *moving.values()]} - set(children) == {
        "WAIST"
    }


def test_pairs_equal_choreonoids(sr1):
    pairs = sr1.must("query/get_collision_pairs").pairs
    assert pair_set(pairs) == set(map(frozenset, expected(SR1)["self_collision"]["pairs"]))
    assert len(pairs) == len(pair_set(pairs))


def test_collisions_include_choreonoids(sr1):
    samples = [sample for sample in expected(SR1)["collision_samples"] if sample["colliding"]][:10]
    assert samples
    for sample in samples:
        reply = sr1.must("query/check_collisions", state=joint_state(sample["q"]))
        certain = set(map(frozenset, sample["colliding"])) - set(map(frozenset, sample["marginal"]))
        assert certain <= pair_set(reply.colliding)
        assert reply.collision_free == (not reply.colliding)


def test_standard_pose_and_fk_services(sr1):
    assert positions_of(sr1.must("query/get_standard_pose").pose) == pytest.approx(
        expected(SR1)["standard_pose"]
    )
    for case in expected(SR1)["fk"]:
        reply, poses = sr1.must("query/compute_fk", state=joint_state(case["q"])), poses_of(case)
        assert set(reply.frames) == set(poses)
        for name, pose in zip(reply.frames, reply.poses, strict=True):
            assert_allclose(matrix(pose), poses[name], rtol=0, atol=1e-9)


def test_lowering_the_waist_leaves_both_feet_unmoved(sr1, tf):
    before = poses_of(standard_case())
    target = matrix_of([0.02, -0.01, -0.08], [0, 0, 0, 1]) @ before["WAIST"]
    reply = sr1.must("query/solve_ik", link="WAIST", target=stamped_pose(target))
    assert_allclose(matrix(reply.root_pose), target, atol=1e-5)
    moving = tf.exchange(positions_of(reply.solution))
    for foot in ("LLEG_ANKLE_R", "RLEG_ANKLE_R"):
        assert_allclose(matrix(reply.root_pose) @ tf.look_up(moving, "WAIST", foot), before[foot], atol=1e-5)
    assert reply.moved_joints and all("LEG" in name for name in reply.moved_joints)
    assert set(reply.assumed_joints) == set(reply.solution.name) == set(expected(SR1)["joints_by_id"])


def test_body_info(sr1):
    reply, wanted = sr1.must("query/get_body_info", key="default_ik_setup"), expected(SR1)
    assert [joint.name for joint in reply.joints] == wanted["joints_by_id"]
    links = {link["name"]: link for link in wanted["links"]}
    for joint in reply.joints:
        lower, upper = links[joint.link]["q_lower"], links[joint.link]["q_upper"]
        limits = -np.inf if lower is None else lower, np.inf if upper is None else upper
        assert (joint.lower, joint.upper) == pytest.approx(limits)
    assert [(foot.link, foot.side) for foot in reply.feet] == [
        ("LLEG_ANKLE_R", "left"),
        ("RLEG_ANKLE_R", "right"),
    ]
    assert_allclose(xyz(reply.feet[0].sole_center), wanted["feet"][0]["sole_center"])
    groups = {group.name: group for group in reply.link_groups}
    assert reply.link_groups[groups["R-ARM"].parent].name == "ARMS" and len(groups["ARMS"].links) == 14
    assert (
        json.loads(reply.value) == {p.link: p.bases for p in reply.ik_presets} == wanted["default_ik_setup"]
    )
