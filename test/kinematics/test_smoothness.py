"""Answers repeat, stay near the seed, and bend the knees the right way."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from ik_models import (
    HUMANOIDS,
    MANNEQUIN,
    THIGH,
    Z,
    assert_solves,
    at_rest,
    chain,
    changed,
    joint,
    placed,
    pose,
    without_limits,
)
from model_files import load_model

from benchmarks.ik_sweep import random_poses, reachable_targets, reference_pose
from body_tools import IKError, IKSolver

ARM = IKSolver(MANNEQUIN, "L_WRIST_R")
# From near one end of its range, the other end is close in space but a long way round.
DIAL = IKSolver(chain(joint(lower=-3, upper=3)), "j0")
KNEES = [MANNEQUIN.joint_index(name) for name in ("L_KNEE", "R_KNEE")]


def test_the_same_request_gives_the_same_answer():
    targets = reachable_targets(ARM, 600)
    first = [ARM.solve(target) for target in targets]
    assert any(result.restarted for result in first)
    with ThreadPoolExecutor(4) as pool:
        shared = list(pool.map(ARM.solve, targets[::-1]))[::-1]
    for again in (
        shared,
        ARM.solve_many(targets, threads=3),
        IKSolver(MANNEQUIN, ARM.links).solve_many(targets),
    ):
        assert np.array_equal([r.q for r in first], [r.q for r in again])


@pytest.mark.parametrize("link", ["L_WRIST_R", "R_ANKLE_R"])
def test_a_near_target_gets_a_near_answer(link):
    solver, rng = IKSolver(MANNEQUIN, link), np.random.default_rng(3)
    steps = []
    for goal in random_poses(MANNEQUIN, solver.movable_joints, 500):
        seed = goal.copy()
        slots = list(map(MANNEQUIN.joint_index, solver.movable_joints))
        seed[slots] += rng.uniform(-0.01, 0.01, len(slots))
        seed = seed.clip(MANNEQUIN.lower_limits, MANNEQUIN.upper_limits)
        result = solver.solve(reference_pose(MANNEQUIN, link, goal), seed)
        assert (result.success, result.restarted) == (True, False)
        assert result.largest_joint_step == np.abs(result.q - seed).max()
        steps.append(result.largest_joint_step)
    assert np.median(steps) < 0.011
    assert max(steps) < 0.15


def test_restarts_come_only_after_the_seeds_branch_fails():
    for target in reachable_targets(ARM, 200):
        result, on_branch = ARM.solve(target), ARM.solve(target, max_restarts=0)
        assert not on_branch.restarted
        if result.restarted:
            assert on_branch.reason == "not_on_seed_branch" or on_branch.success
        else:
            assert np.array_equal(result.q, on_branch.q)


def test_a_jump_is_reported():
    result = DIAL.solve(pose(turn=-2.9 * Z), [2.9])
    assert (result.success, result.restarted) == (True, True)
    assert result.largest_joint_step == pytest.approx(5.8, abs=1e-4)
    assert DIAL.solve(pose(turn=-2.9 * Z), [2.9], max_restarts=0).reason == "not_on_seed_branch"


def test_max_joint_step_fails_rather_than_jump():
    result = DIAL.solve(pose(turn=-2.9 * Z), [2.9], max_joint_step=0.5)
    assert result.reason == "max_joint_step"
    assert result.largest_joint_step <= 0.5
    assert DIAL.solve(pose(turn=2.5 * Z), [2.9], max_joint_step=0.5).success
    assert DIAL.solve(pose(turn=3.1 * Z), [2.9], max_joint_step=0.5).reason == "out_of_reach"


def test_no_answer_passes_max_joint_step():
    results = ARM.solve_many(reachable_targets(ARM, 200), max_joint_step=1.5)
    assert {result.reason for result in results} == {"solved", "max_joint_step"}
    assert max(np.abs(result.q - MANNEQUIN.standard_pose).max() for result in results) <= 1.5


@pytest.mark.parametrize("drop", [1e-5, 1e-3, 0.02, 0.15])
@pytest.mark.parametrize(
    "body",
    [MANNEQUIN, without_limits(MANNEQUIN), without_limits(MANNEQUIN, standard_pose=None)],
    ids=["limits", "no limits", "no hint"],
)
def test_lowering_the_waist_from_straight_legs_bends_the_knees_forward(body, drop):
    solver, straight = IKSolver(body, "WAIST"), np.zeros(30)
    target = pose((0, 0, -drop)) @ body.T_world_root
    result = solver.solve(target, straight)
    assert_solves(solver, result, target, straight)
    assert not result.restarted
    assert result.q[KNEES] == pytest.approx(2 * np.arccos(1 - drop / (2 * THIGH)), abs=1e-3)


def test_the_standard_pose_says_which_way_a_knee_without_limits_bends():
    backwards = {name: -value for name, value in MANNEQUIN.additional.standard_pose.items()}
    bird = without_limits(MANNEQUIN, standard_pose=backwards)
    result = IKSolver(bird, "WAIST").solve(at_rest("WAIST", shift=(0, 0, -0.05)), np.zeros(30))
    assert result.success
    assert (result.q[KNEES] < -0.5).all()


def test_a_knee_with_a_reversed_axis_also_bends_forward():
    free = without_limits(MANNEQUIN, standard_pose=None)
    body = changed(free, lambda link: {"axis": -link.axis} if link.name == "L_KNEE" else {})
    result = IKSolver(body, "WAIST").solve(at_rest("WAIST", shift=(0, 0, -0.05)))
    assert np.sign(result.q[KNEES]).tolist() == [-1, 1]


@pytest.mark.parametrize("limited", [True, False])
@pytest.mark.parametrize("path", HUMANOIDS)
def test_real_humanoids_crouch_from_straight_legs(path, limited):
    body = load_model(path) if limited else without_limits(load_model(path))
    solver = IKSolver(body, body.root.name, [foot.link for foot in body.feet])
    straight = np.clip(0, body.lower_limits, body.upper_limits)
    leg = body.T_world_root[2, 3] - reference_pose(body, body.feet[0].link, straight)[2, 3]
    knees = [name for name in solver.movable_joints if "KNEE" in name.upper() or name.endswith("LEG_JOINT3")]
    assert len(knees) == 2
    for drop in (0.001, 0.01, 0.1):
        target = pose((0, 0, -drop * leg)) @ body.T_world_root
        result = solver.solve(target, straight)
        assert_solves(solver, result, target, straight)
        assert not result.restarted
        for knee in (body.joints[body.joint_index(name)].name for name in knees):
            assert placed(body, knee, result)[0, 3] > reference_pose(body, knee, straight)[0, 3]


def test_a_path_goes_down_and_up_to_straight_legs_and_down_again():
    body = without_limits(MANNEQUIN)
    solver, straight = IKSolver(body, "WAIST"), np.zeros(30)
    drops = 0.05 * (1 - np.cos(np.linspace(0, 4 * np.pi, 201)))
    targets = [at_rest("WAIST", shift=(0, 0, -drop)) for drop in drops]
    path = solver.solve_path(targets, straight)
    assert (path.success, path.failed_index, path.q.shape) == (True, None, (201, 30))
    assert path.largest_joint_step == np.abs(np.diff([straight, *path.q], axis=0)).max() < 0.04
    assert path.q[:, KNEES].min() > -5e-3
    for result, target in zip(path.results, targets, strict=True):
        assert_solves(solver, result, target, straight)


def test_each_target_of_a_path_is_seeded_by_the_last():
    angles = np.arange(1, 10)
    path = IKSolver(chain(joint()), "j0").solve_path([pose(turn=angle * Z) for angle in angles])
    assert path.q[:, 0] == pytest.approx(angles, abs=1e-4)


def test_a_path_fails_rather_than_restart():
    path = DIAL.solve_path([pose(turn=angle * Z) for angle in (1, 2, 2.9, 3.4, 3.5)])
    assert (bool(path), path.failed_index, path.reason) == (False, 3, "not_on_seed_branch")
    assert path.q[:, 0] == pytest.approx([1, 2, 2.9], abs=1e-4)
    assert path.message.startswith("target 3: ")
    assert DIAL.solve_path([pose(turn=angle * Z) for angle in (2, 3.1)]).reason == "out_of_reach"
    assert DIAL.solve_path([pose(turn=0.1 * Z), pose(turn=Z)], max_joint_step=0.2).reason == "max_joint_step"
    with pytest.raises(IKError, match="never restarts"):
        DIAL.solve_path([pose()], max_restarts=3)


def test_a_batch_takes_a_seed_for_each_target_or_no_target():
    results = IKSolver(chain(joint()), "j0").solve_many([pose(), pose()], [[0.1], [6.2]])
    assert [result.q[0] for result in results] == pytest.approx([0, 2 * np.pi], abs=1e-4)
    assert ARM.solve_many([]) == []
    assert ARM.solve_path([]).q.shape == (0, 30)
