"""Frame and centre-of-mass Jacobians, against Pinocchio and against finite differences."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from model_files import G1_URDF, load_model, model_path
from numpy.testing import assert_allclose, assert_array_equal
from random_trees import in_pinocchio, random_body, random_pose
from scipy.linalg import block_diag
from scipy.spatial.transform import Rotation
from small_models import GRIPPER

import body_tools
from body_tools import InputError

seeds = st.integers(0, 2**32)


def assert_matches_pinocchio(body, model, q, T_world_root, frames):
    pin = pytest.importorskip("pinocchio")
    data = model.createData()
    values = dict(zip(body.joint_names, body.with_mimics(q), strict=True))
    theirs = np.array([*pin.SE3ToXYZQUAT(pin.SE3(T_world_root)), *(values[name] for name in model.names[2:])])
    # Pinocchio's velocities from ours: its root's is along the root's own axes, and its mimics are free.
    joint_rates = body.with_mimics(np.eye(len(q))) - body.with_mimics(np.zeros(len(q)))
    order = [body.joint_index(name) for name in model.names[2:]]
    to_theirs = block_diag(T_world_root[:3, :3].T, T_world_root[:3, :3].T, joint_rates.T[order])
    for name, frame in frames.items():
        wanted = pin.computeFrameJacobian(model, data, theirs, frame, pin.LOCAL_WORLD_ALIGNED) @ to_theirs
        assert_allclose(body.jacobian(name, q, T_world_root, floating=True), wanted, atol=1e-11)
        assert_allclose(body.jacobian(name, q, T_world_root), wanted[:, 6:], atol=1e-11)
    wanted = pin.jacobianCenterOfMass(model, data, theirs, False) @ to_theirs
    assert_allclose(body.com_jacobian(q, T_world_root, floating=True), wanted, atol=1e-11)
    assert_allclose(body.com_jacobian(q, T_world_root), wanted[:, 6:], atol=1e-11)


@given(seeds)
def test_random_trees_agree_with_pinocchio(seed):
    rng = np.random.default_rng(seed)
    body = random_body(rng)
    model = in_pinocchio(body)
    frames = {name: model.getFrameId(name) for name in body.frames}
    assert_matches_pinocchio(body, model, rng.uniform(-3, 3, len(body.joints)), random_pose(rng), frames)


@pytest.mark.parametrize(
    "name", [G1_URDF, "example/talos_reduced.urdf", "example/panda.urdf", "humanoids/h2/H2.urdf"]
)
def test_real_robots_agree_with_pinocchio_reading_the_file_itself(name):
    pin = pytest.importorskip("pinocchio")
    body, model = load_model(name), pin.buildModelFromUrdf(str(model_path(name)), pin.JointModelFreeFlyer())
    frames = {link: model.getFrameId(link, pin.BODY) for link in body.link_names}
    rng = np.random.default_rng(0)
    for _ in range(3):
        assert_matches_pinocchio(body, model, rng.uniform(-1, 1, len(body.joints)), random_pose(rng), frames)


def moved(q, T_world_root, change):
    """The pose after a step along the columns of a floating Jacobian."""
    T = T_world_root.copy()
    T[:3, 3] += change[:3]
    T[:3, :3] = Rotation.from_rotvec(change[3:6]).as_matrix() @ T[:3, :3]
    return q + change[6:], T


@given(seeds)
def test_random_trees_agree_with_finite_differences(seed):
    rng, step = np.random.default_rng(seed), 1e-6
    body = random_body(rng)
    q, root = rng.uniform(-3, 3, len(body.joints)), random_pose(rng)
    frame, center = [], []
    for change in step * np.eye(6 + len(q)):
        after, before = moved(q, root, change), moved(q, root, -change)
        T_after, T_before = body.frame_pose("tip", *after), body.frame_pose("tip", *before)
        rotation = Rotation.from_matrix(T_after[:3, :3] @ T_before[:3, :3].T).as_rotvec()
        frame.append([*(T_after - T_before)[:3, 3], *rotation])
        center.append(body.center_of_mass(*after) - body.center_of_mass(*before))
    assert_allclose(body.jacobian("tip", q, root, True), np.transpose(frame) / (2 * step), atol=1e-6)
    assert_allclose(body.com_jacobian(q, root, True), np.transpose(center) / (2 * step), atol=1e-6)


def test_a_mimic_joints_effect_is_in_its_leaders_column():
    gripper = body_tools.load_urdf(GRIPPER)
    assert gripper.joint_names == ("close", "follow")
    assert_array_equal(gripper.jacobian("right", [0.05, 7]), [[0, 0], [-1, 0], *[[0, 0]] * 4])


def test_the_root_moves_only_with_itself():
    body = load_model("demo")
    wanted = np.eye(6, 6 + len(body.joints))
    assert_array_equal(body.jacobian(body.root.name, body.standard_pose, floating=True), wanted)


def test_bad_input_names_its_cause():
    body, gripper = load_model("demo"), body_tools.load_urdf(GRIPPER)
    for call, cause in [
        (lambda: body.jacobian("l_sloe", body.standard_pose), "did you mean 'l_sole'"),
        (lambda: body.jacobian("l_sole", [0, 0]), r"shape \(30,\)"),
        (lambda: body.com_jacobian(body.standard_pose * np.nan), "non-finite"),
        (lambda: gripper.com_jacobian([0, 0]), "has no mass"),
    ]:
        with pytest.raises(InputError, match=cause):
            call()
