import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from random_trees import random_body, random_pose
from scipy.spatial.transform import Rotation
from shared_models import matrix_of
from small_models import ARM, GRIPPER, saved

import body_tools

BODY = body_tools.load(body_tools.DEMO_MODEL)


@given(st.integers(0, 2**32))
def test_fk_the_centre_of_mass_and_the_scene_tree_agree_with_scipy(seed):
    rng = np.random.default_rng(seed)
    body = random_body(rng, mimics=False)
    q, T_world_root = rng.uniform(-50, 50, len(body.joints)), random_pose(rng)
    wanted = {"0": T_world_root}
    for link in body.links[1:]:
        motion = link.axis * (q[body.joint_index(link.name)] if link.is_movable else 0)
        turn, slide = (motion, np.zeros(3)) if link.joint_type == "revolute" else (np.zeros(3), motion)
        wanted[link.name] = (
            wanted[link.parent] @ link.T_parent_link @ matrix_of(slide, Rotation.from_rotvec(turn).as_quat())
        )
    assert_allclose(body.fk(q, T_world_root), list(wanted.values()), atol=1e-10)
    center = sum(link.mass * wanted[link.name] @ [*link.center_of_mass, 1] for link in body.links)
    assert_allclose(body.center_of_mass(q, T_world_root), center[:3] / center[3], atol=1e-10)
    wanted["tip"] = wanted[body.frame("tip").link] @ body.devices[0].T_link_device
    for name, T in wanted.items():
        assert_allclose(body.frame_pose(name, q, T_world_root), T, atol=1e-10)
    for node in list(body.scene_tree(q, T_world_root).walk())[1:]:
        assert_allclose(wanted[node.parent.name] @ node.transform, wanted[node.name], atol=1e-10)
    ids = [joint.joint_id for joint in body.joints]
    assert ids == sorted(id for id in ids if id >= 0) + [-1] * ids.count(-1)


def test_many_poses_equal_one_at_a_time_in_any_memory_layout():
    poses = np.random.default_rng(0).uniform(-2, 2, (len(BODY.joints), 5000)).T
    assert_array_equal(BODY.fk(poses), [BODY.fk(q) for q in poses])
    assert BODY.fk(poses[:0]).shape == (0, len(BODY.links), 4, 4)
    assert_array_equal(BODY.fk(BODY.initial_pose, np.asfortranarray(BODY.T_world_root)), BODY.fk([0] * 30))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: BODY.fk([0, 0]), r"shape \(30,\)"),
        (lambda: BODY.fk({"HEAD": 1}), "body.configuration"),
        (lambda: BODY.configuration({"HEAD": np.nan}), "'HEAD' has the non-finite"),
        (lambda: BODY.configuration({"HEAD": "up"}), "needs a number"),
        (lambda: BODY.configuration({"HAED": 1}), "did you mean 'HEAD'"),
        (lambda: BODY.link("l_knee"), "did you mean 'L_KNEE'"),
        (lambda: BODY.fk(BODY.initial_pose, 2 * np.eye(4)), "rigid"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(body_tools.InputError, match=cause):
        call()


def test_a_body_cannot_be_changed_through_what_it_hands_out():
    BODY.standard_pose[:] = 9
    assert BODY.standard_pose.max() < 9
    with pytest.raises(ValueError, match="read-only"):
        BODY.link("HEAD").T_parent_link[0, 3] = 1
    assert_array_equal(pickle.loads(pickle.dumps(BODY)).fk(BODY.standard_pose), BODY.fk(BODY.standard_pose))


def test_joint_names_and_passive_joints(tmp_path):
    arm = body_tools.load(saved(tmp_path, "arm.body", ARM))
    assert (arm.joint_names, arm.passive_joint_names) == (("shoulder", "slide", "tail"), ("tail",))
    assert_allclose(arm.configuration({"slide": 0.1}), [0, 0.1, np.radians(20)])


def test_a_body_knows_its_topology(tmp_path):
    arm = body_tools.load(saved(tmp_path, "arm.body", ARM))
    assert arm.link_names == ("BASE", "UPPER", "LOWER", "TOOL", "TAIL")
    assert arm.link_slots == (None, 0, 1, None, 2)
    assert (arm.ancestors("TOOL"), arm.ancestors("BASE")) == (("LOWER", "UPPER", "BASE"), ())
    assert (arm.topology.slots_above([3]), arm.topology.slots_above([0, 1, 4])) == ([0, 1], [0, 2])
    assert arm.topology.subtree(1) == [1, 2, 3]
    gripper = body_tools.load_urdf(GRIPPER).topology
    assert (gripper.slots_above([2]), gripper.leaders_above([2])) == ([1], [0])


def test_left_and_right_come_from_where_the_soles_are(tmp_path):
    lines = body_tools.DEMO_MODEL.read_text().splitlines()
    first = lines.index("foot_links:") + 1
    lines[first : first + 2] = lines[first + 1], lines[first]
    body = body_tools.load(saved(tmp_path, "swapped.body", "\n".join(lines)))
    assert body.feet[0].link == body.frame("r_sole").link == "R_ANKLE_R"
