"""Presets, several bases and targets, and the choice of joints."""

import numpy as np
import pytest
from ik_models import (
    FEET,
    HANDS,
    HUMANOIDS,
    MANNEQUIN,
    assert_at,
    assert_solves,
    at_rest,
    chain,
    changed,
    joint,
    pose,
)
from model_files import load_model

from benchmarks.ik_sweep import random_poses, reference_pose
from body_tools import IKSolver
from body_tools.kinematics import joints_above, preset_bases

LEFT_ARM = MANNEQUIN.link_group.find("L_ARM").link_names
LEGS = MANNEQUIN.link_group.find("LEGS").link_names


def test_presets_come_from_the_file():
    assert IKSolver(MANNEQUIN, "WAIST").bases == FEET
    assert IKSolver(MANNEQUIN, "L_WRIST_R").bases == ("CHEST",)
    assert IKSolver(MANNEQUIN, "L_WRIST_R").movable_joints == LEFT_ARM
    assert IKSolver(MANNEQUIN, "l_sole").bases == ("WAIST",)


def test_a_link_without_a_preset_has_the_root_as_its_base():
    assert preset_bases(MANNEQUIN, "HEAD") == ()
    assert IKSolver(MANNEQUIN, "HEAD").bases == ("WAIST",)


def test_unknown_bases_of_a_preset():
    body = changed(MANNEQUIN, ik_presets={"HEAD": ("gone", "CHEST"), "WAIST": (FEET[0], "gone", FEET[1])})
    assert preset_bases(body, "HEAD") == ()
    assert preset_bases(body, "WAIST") == FEET


def test_without_presets_each_leaf_with_six_ancestors_has_the_root():
    body = changed(MANNEQUIN, ik_presets=None)
    found = {name: bases for name in body.link_names if (bases := preset_bases(body, name))}
    assert found == dict.fromkeys((*FEET, *HANDS), ("WAIST",))
    assert preset_bases(chain(*[joint()] * 4), "tip") == ()
    assert preset_bases(chain(*[joint()] * 5), "tip") == ("base",)


def test_a_request_may_give_its_own_bases():
    solver = IKSolver(MANNEQUIN, "L_WRIST_R", bases=["WAIST"])
    assert solver.movable_joints == ("TORSO_Y", "CHEST", *LEFT_ARM)


def test_a_path_towards_the_root_moves_the_root():
    solver, target = IKSolver(MANNEQUIN, "R_ANKLE_R", "L_ANKLE_R"), at_rest("R_ANKLE_R", shift=(0.3, 0, 0.1))
    result = solver.solve(target)
    assert_solves(solver, result, target)
    assert solver.moves_root
    assert not np.allclose(result.T_world_root, MANNEQUIN.T_world_root, atol=1e-2)


def test_a_base_that_is_the_target_is_simply_placed():
    target = pose((1, 2, 3), (0.1, 0.2, 0.3))
    result = IKSolver(MANNEQUIN, "HEAD", "HEAD").solve(target)
    assert (result.success, result.moved_joints) == (True, ())
    assert_at(MANNEQUIN, result, "HEAD", target)


def test_a_fixed_root_never_moves():
    body = chain(joint(), joint(at=(1, 0, 0)))
    result = IKSolver(body, "base", "tip").solve(pose((0.1, 0, 0)))
    assert not result.success
    assert np.array_equal(result.T_world_root, np.eye(4))


@pytest.mark.parametrize("path", HUMANOIDS)
def test_the_waist_moves_with_both_feet_held(path):
    body = load_model(path)
    solver = IKSolver(body, body.root.name, [foot.link for foot in body.feet])
    rng, root = np.random.default_rng(1), pose((5, -2, 1), (0, 0, 2))
    height = np.linalg.norm(at_rest(body.feet[0].link, body)[:3, 3] - body.T_world_root[:3, 3])
    for _ in range(40):
        target = root @ pose(
            height * rng.uniform((-0.03, -0.03, -0.08), (0.03, 0.03, -0.02)), rng.uniform(-0.05, 0.05, 3)
        )
        result = solver.solve(target, None, root)
        assert_solves(solver, result, target, None, root)
        assert result.T_world_root == pytest.approx(target, abs=1e-5)
        assert not result.restarted


def test_a_joint_that_two_paths_share_cannot_undo_either():
    """The head's paths to the feet share the neck and the torso, and the hand's shares the neck."""
    solver = IKSolver(MANNEQUIN, "HEAD", [*FEET, "R_WRIST_R"])
    target = at_rest("HEAD", shift=(0.05, 0.03, -0.08)) @ pose(turn=(0, 0.1, 0.3))
    result = solver.solve(target)
    assert_solves(solver, result, target)
    assert {"CHEST", "L_KNEE", "R_KNEE", "R_ELBOW"} <= set(result.moved_joints)


def test_both_hands_with_both_feet_fixed():
    solver, waist = IKSolver(MANNEQUIN, HANDS, FEET), IKSolver(MANNEQUIN, "WAIST")
    crouch = waist.solve(at_rest("WAIST", shift=(-0.03, 0.02, -0.15)))
    upper_body = MANNEQUIN.link_group.find("UPPER_BODY").link_names
    for q in random_poses(MANNEQUIN, upper_body, 100):
        targets = [reference_pose(MANNEQUIN, hand, q, crouch.T_world_root) for hand in HANDS]
        assert_solves(solver, solver.solve(targets), targets)


def test_each_of_several_targets_has_its_own_kind():
    solver = IKSolver(MANNEQUIN, HANDS, position_only=[False, True])
    left, right = (at_rest(hand, shift=(0.1, 0, 0.1)) for hand in HANDS)
    result = solver.solve([left, right[:3, 3]])
    assert result.success
    assert_at(MANNEQUIN, result, HANDS[0], left)
    assert_at(MANNEQUIN, result, HANDS[1], right, orientation=False)


def test_the_waist_and_a_hand_at_once_keep_the_feet():
    solver = IKSolver(MANNEQUIN, ["WAIST", "L_WRIST_R"])
    targets = [at_rest("WAIST", shift=(0, 0, -0.1)), at_rest("L_WRIST_R")]
    assert solver.bases == FEET
    assert_solves(solver, solver.solve(targets), targets)


@pytest.mark.parametrize("limits", [{}, {"max_iterations": 1}, {"time_limit": 0}, {"max_joint_step": 0.05}])
def test_a_failure_keeps_the_feet_in_place(limits):
    result = IKSolver(MANNEQUIN, "WAIST").solve(at_rest("WAIST", shift=(0.3, 0.4, 0.5)), **limits)
    assert not result.success
    for foot in FEET:
        assert_at(MANNEQUIN, result, foot, at_rest(foot))


@pytest.mark.parametrize("choice", [{"joints": LEFT_ARM}, {"link_group": "L_ARM"}, {"link_group": "ARMS"}])
def test_only_the_named_joints_move(choice):
    solver, target = (
        IKSolver(MANNEQUIN, "L_WRIST_R", "WAIST", **choice),
        at_rest("L_WRIST_R", shift=(0.1, 0, 0.1)),
    )
    result = solver.solve(target)
    assert_solves(solver, result, target)
    differing = tuple(np.array(MANNEQUIN.joint_names)[result.q != MANNEQUIN.standard_pose])
    assert result.moved_joints == differing
    assert set(differing) <= set(LEFT_ARM)


def test_joints_and_a_group_add_up():
    solver = IKSolver(MANNEQUIN, "L_WRIST_R", "WAIST", joints="CHEST", link_group="L_ARM")
    assert solver.movable_joints == ("CHEST", *LEFT_ARM)


def test_joints_without_an_id_stay_still_unless_named_or_no_joint_has_one():
    some = chain(joint(), joint(at=(1, 0, 0), joint_id=-1))
    assert IKSolver(some, "tip").movable_joints == ("j0",)
    assert IKSolver(some, "tip", joints=["j0", "j1"]).movable_joints == ("j0", "j1")
    none = changed(some, lambda link: {"joint_id": -1})
    assert IKSolver(none, "tip").movable_joints == ("j0", "j1")


def test_the_joints_that_an_answer_depends_on():
    assert joints_above(MANNEQUIN, "head_camera") == ("TORSO_Y", "CHEST", "NECK_Y", "HEAD")
    assert IKSolver(MANNEQUIN, "WAIST").required_joints == LEGS
    assert IKSolver(MANNEQUIN, "L_WRIST_R").required_joints == ("TORSO_Y", "CHEST", *LEFT_ARM)
