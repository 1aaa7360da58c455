"""Humanoids through the real nodes: SR1 against Choreonoid's results, the others against independent ones."""

import json
import re

import numpy as np
import pytest
from independent_results import collision_samples, results
from model_files import G1, model_path
from numpy.testing import assert_allclose
from ros_network import (
    QUERY,
    STATE,
    Network,
    TfListener,
    joint_state,
    matrix,
    pair_set,
    positions_of,
    stamped_pose,
    xyz,
)
from shared_models import SR1, matrix_of

# Each camera, and the link to which it is level or tilted a little.
CAMERAS = {"demo": ("head_camera", "HEAD"), SR1: ("LeftCamera", "CHEST")}


@pytest.fixture(scope="module", params=["demo", G1, SR1])
def model(request):
    return request.param


@pytest.fixture(scope="module")
def wanted(model):
    return results(model)


@pytest.fixture(scope="module")
def root(wanted):
    return wanted["root_link"]


@pytest.fixture(scope="module")
def nodes(model, tmp_path_factory):
    path = model_path(model)
    with Network(tmp_path_factory.mktemp("ros")) as network:
        network.start(STATE, path)
        # Its joint states are not the driver's, so that the queries do not depend on the order of the tests.
        network.start(QUERY, path, namespace="/query")
        yield network


@pytest.fixture(scope="module")
def tf(nodes):
    return TfListener(nodes)


def poses_of(case):
    return {name: matrix_of(pose["position"], pose["quaternion"]) for name, pose in case["links"].items()}


def standard_case(wanted):
    return next(case for case in wanted["fk"] if case["name"] == "standard")


def links_in(member):
    return (
        [member] if isinstance(member, str) else [name for one in member["links"] for name in links_in(one)]
    )


def groups_of(group, parent=None):
    """Each group's name, with its parent's name and all the links below it."""
    yield group["name"], (parent, links_in(group))
    for member in group["links"]:
        if not isinstance(member, str):
            yield from groups_of(member, group["name"])


def test_tf_equals_the_expected_fk(tf, wanted, root):
    for case in wanted["fk"]:
        moving, poses = tf.exchange(case["q"]), poses_of(case)
        for name, T_world_link in poses.items():
            assert_allclose(poses[root] @ tf.look_up(moving, root, name), T_world_link, rtol=0, atol=1e-9)
        center = poses[root] @ tf.look_up(moving, root, "center_of_mass")
        assert_allclose(center[:3, 3], case["center_of_mass"], rtol=0, atol=1e-9)


def test_soles_and_devices_are_static_frames(tf, wanted):
    for foot in wanted["feet"]:
        for name in (f"{foot['link']}_sole", "l_sole" if foot["link"].upper().startswith("L") else "r_sole"):
            assert tf.static[name].header.frame_id == foot["link"]
            assert_allclose(matrix(tf.static[name]), matrix_of(foot["sole_center"], [0, 0, 0, 1]), atol=1e-12)
    for device in wanted["devices"]:
        T_link_device = tf.look_up({}, device["link"], device["name"])
        assert_allclose(T_link_device[:3, 3], device["translation"], atol=1e-9)
        assert_allclose(T_link_device[:3, :3].ravel(), device["rotation"], atol=1e-9)


def test_a_cameras_optical_frame_looks_ahead(tf, model):
    if model not in CAMERAS:
        assert not [name for name in tf.static if name.endswith("_optical")]
        return
    camera, link = CAMERAS[model]
    right, down, ahead = tf.look_up({}, link, f"{camera}_optical")[:3, :3].T
    assert right @ [0, -1, 0] > 0.9 and down @ [0, 0, -1] > 0.8 and ahead @ [1, 0, 0] > 0.8


def test_the_standard_pose_is_a_second_tree_at_the_root(tf, wanted, root):
    poses = poses_of(standard_case(wanted))
    for name, T_world_link in poses.items():
        T_root_link = tf.look_up({}, root, f"standard_pose/{name}")
        assert_allclose(poses[root] @ T_root_link, T_world_link, rtol=0, atol=1e-9)
    assert all(f"standard_pose/{foot['link']}_sole" in tf.static for foot in wanted["feet"])


def test_nothing_is_above_the_root_and_no_frame_has_two_parents(tf, wanted, root):
    moving = tf.exchange(standard_case(wanted)["q"])
    children = [edge.child_frame_id for edge in tf.static_messages[-1].transforms] + list(moving)
    assert len(children) == len(set(children))
    assert {edge.header.frame_id for edge in [*tf.static.values(), *moving.values()]} - set(children) == {
        root
    }


def test_pairs_equal_the_expected_ones(nodes, wanted):
    pairs = nodes.must("query/get_collision_pairs").pairs
    assert pair_set(pairs) == set(map(frozenset, wanted["self_collision"]["pairs"]))
    assert len(pairs) == len(pair_set(pairs))


def test_collisions_include_the_expected_ones(nodes, model):
    samples = [sample for sample in collision_samples(model) if sample["colliding"]][:10]
    assert samples
    for sample in samples:
        reply = nodes.must("query/check_collisions", state=joint_state(sample["q"]))
        certain = set(map(frozenset, sample["colliding"])) - set(map(frozenset, sample["marginal"]))
        assert certain <= pair_set(reply.colliding)
        assert pair_set(reply.colliding).isdisjoint(map(frozenset, sample.get("apart", ())))
        assert reply.collision_free == (not reply.colliding)


def test_standard_pose_and_fk_services(nodes, wanted):
    assert positions_of(nodes.must("query/get_standard_pose").pose) == pytest.approx(wanted["standard_pose"])
    for case in wanted["fk"]:
        reply, poses = nodes.must("query/compute_fk", state=joint_state(case["q"])), poses_of(case)
        assert set(reply.frames) == set(poses)
        for name, pose in zip(reply.frames, reply.poses, strict=True):
            assert_allclose(matrix(pose), poses[name], rtol=0, atol=1e-9)


def test_lowering_the_waist_leaves_both_feet_unmoved(nodes, tf, wanted, root):
    before = poses_of(standard_case(wanted))
    target = matrix_of([0.02, -0.01, -0.08], [0, 0, 0, 1]) @ before[root]
    reply = nodes.must("query/solve_ik", link=root, target=stamped_pose(target))
    assert_allclose(matrix(reply.root_pose), target, atol=1e-5)
    moving = tf.exchange(positions_of(reply.solution))
    for foot in (foot["link"] for foot in wanted["feet"]):
        assert_allclose(matrix(reply.root_pose) @ tf.look_up(moving, root, foot), before[foot], atol=1e-5)
    assert reply.moved_joints and all(
        re.search("HIP|KNEE|ANKLE", name.upper()) for name in reply.moved_joints
    )
    assert set(reply.assumed_joints) == set(reply.solution.name) == set(wanted["joints_by_id"])


def test_body_info(nodes, wanted):
    reply = nodes.must("query/get_body_info", key="default_ik_setup")
    assert [joint.name for joint in reply.joints] == wanted["joints_by_id"]
    links = {link["name"]: link for link in wanted["links"]}
    for joint in reply.joints:
        lower, upper = links[joint.link]["q_lower"], links[joint.link]["q_upper"]
        limits = -np.inf if lower is None else lower, np.inf if upper is None else upper
        assert (joint.lower, joint.upper) == pytest.approx(limits)
    left, right = (foot["link"] for foot in wanted["feet"])
    assert [(foot.link, foot.side) for foot in reply.feet] == [(left, "left"), (right, "right")]
    assert_allclose(xyz(reply.feet[0].sole_center), wanted["feet"][0]["sole_center"])
    assert {
        group.name: (reply.link_groups[group.parent].name if group.parent >= 0 else None, list(group.links))
        for group in reply.link_groups
    } == dict(groups_of(wanted["link_group"]))
    assert (
        json.loads(reply.value) == {p.link: p.bases for p in reply.ik_presets} == wanted["default_ik_setup"]
    )
