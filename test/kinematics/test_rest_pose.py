"""`rest_pose` picks the answer that is nearest to it, so that a redundant limb does not drift."""

import json

import numpy as np
import pytest
from collision_models import loose
from ik_models import FEET, HANDS, MANNEQUIN, Y, assert_solves, at_rest, chain, joint, placed, pose
from loop_models import assert_closed, with_parallel_ankles
from scipy.optimize import minimize
from shared_models import PROJECT

from benchmarks.ik_sweep import random_poses, reachable_targets, reference_pose
from body_tools import CollisionChecker, IKError, IKSolver
from body_tools.cli.main import main
from body_tools.geometry.primitives import Sphere
from body_tools.kinematics import close_loops

CASE = PROJECT / "test/cases/redundant-arm-drifts"
REST = MANNEQUIN.standard_pose
ARM = IKSolver(MANNEQUIN, "L_WRIST_R")
HAND = IKSolver(MANNEQUIN, "L_WRIST_R", position_only=True)
RAISED = at_rest("L_WRIST_R", shift=(0.2, 0.05, 0.2))


def test_the_commands_closed_path_repeats(capsys):
    def drift(*more):
        words = ["ik", str(CASE / "planar.urdf"), "--path", str(CASE / "laps.txt"), "--json", *more]
        assert main([*words, "-j", "j1=-0.8", "j2=0.8", "j3=0.8"]) == 0
        poses = np.array(
            [[*each["joints"].values()] for each in json.loads(capsys.readouterr().out)["results"]]
        )
        return np.abs(poses[23] - poses[479]).max()

    assert drift() > 0.1
    assert drift("--rest-pose") < 1e-3


def test_circling_hands_leave_the_hips_where_they_were():
    solver = IKSolver(MANNEQUIN, HANDS, FEET, position_only=True)
    lap = [
        [(0.35, side * (0.25 + 0.1 * np.sin(t)), 0.9 + 0.1 * np.cos(t)) for side in (1, -1)]
        for t in np.linspace(0, 2 * np.pi, 24, endpoint=False)
    ]
    path = solver.solve_path(lap * 6, rest_pose=REST)
    assert path.success, path.message
    assert path.q[-24:] == pytest.approx(path.q[:24], abs=2e-3)


def test_a_path_does_not_jump_where_the_nearest_posture_does():
    """When the first joint passes half a turn, its rest lies the other way round."""
    arm = chain(joint(), joint(at=(1, 0, 0)), joint(at=(1, 0, 0)))
    solver, rest = IKSolver(arm, "tip", position_only=True), [0, 0, 0]
    sweep = [1.5 * np.array([np.cos(t), np.sin(t), 0]) for t in np.linspace(0, 2 * np.pi, 400)]
    seed = solver.solve(sweep[0], rest_pose=rest).q
    q, steps = seed, []
    for target in sweep:
        result = solver.solve(target, q, rest_pose=rest)
        q, steps = result.q, [*steps, result.largest_joint_step]
    path = solver.solve_path(sweep, seed, rest_pose=rest)
    assert path.success and path.largest_joint_step < 0.1 < 0.5 < max(steps)


def test_a_path_keeps_up_with_a_rest_pose_for_each_target():
    rests = np.outer(np.linspace(0, 1, 5), [1, -1])
    path = IKSolver(chain(joint(), joint()), "tip").solve_path([pose((1, 0, 0))] * 5, rest_pose=rests)
    assert path.q == pytest.approx(rests, abs=1e-3)


def test_an_optimiser_finds_no_nearer_answer_close_by():
    """SLSQP starts from our answer. Far rest poses put many joints on their limits."""
    slots = list(map(MANNEQUIN.joint_index, HAND.movable_joints))
    bounds = list(zip(MANNEQUIN.lower_limits[slots], MANNEQUIN.upper_limits[slots], strict=True))
    rests = REST + np.random.default_rng(0).uniform(-2, 2, (30, len(REST)))
    targets = reachable_targets(HAND, 30)
    for target, rest, result in zip(targets, rests, HAND.solve_many(targets, rest_pose=rests), strict=True):
        assert_solves(HAND, result, target, orientation=False)

        def miss(values, q=result.q.copy(), target=target):  # noqa: B008
            q[slots] = values
            return MANNEQUIN.frame_pose("L_WRIST_R", q)[:3, 3] - target[:3, 3]

        def cost(values, rest=rest):
            return np.sum((values - rest[slots]) ** 2)

        ours = result.q[slots]
        theirs = minimize(cost, ours, bounds=bounds, constraints={"type": "eq", "fun": miss}, tol=1e-9)
        assert cost(ours) <= theirs.fun + 1e-3 or not theirs.success


def test_the_pull_loses_no_answer_and_moves_no_other_joint():
    targets, rest = reachable_targets(ARM, 200), random_poses(MANNEQUIN, MANNEQUIN.joint_names, 1)[0]
    for target, result in zip(targets, ARM.solve_many(targets, rest_pose=rest), strict=True):
        assert_solves(ARM, result, target)
        assert set(result.moved_joints) <= set(ARM.movable_joints)
        assert np.linalg.norm(result.q - rest) <= np.linalg.norm(ARM.solve(target).q - rest) + 1e-3


def test_the_posture_comes_home():
    away = HAND.solve((0.1, 0.4, 1.3), rest_pose=REST + 0.5).q
    assert HAND.solve(at_rest("L_WRIST_R"), away, rest_pose=REST).q == pytest.approx(REST, abs=1e-3)


def test_the_pull_keeps_to_the_budgets():
    target = at_rest("L_WRIST_R")
    stepped = HAND.solve(target, rest_pose=REST + 1, max_joint_step=0.05)
    assert stepped.success and 0.049 < stepped.largest_joint_step <= 0.05
    for most in range(8):
        result = HAND.solve(target, rest_pose=REST + 1, max_iterations=most)
        assert_solves(HAND, result, target, orientation=False)
        assert result.iterations <= most


def test_an_endless_joint_rests_on_its_present_turn():
    solver = IKSolver(chain(joint(), joint()), "tip")
    result = solver.solve(pose((1, 0, 0)), [4 * np.pi + 0.3, -0.3], rest_pose=[0, 0])
    assert result.q == pytest.approx([4 * np.pi, 0], abs=1e-3)


def test_the_pull_keeps_loops_closed():
    body = with_parallel_ankles()
    solver = IKSolver(body, "l_sole", position_only=True)
    target = at_rest("l_sole", shift=(0.05, 0, 0.08))
    rest = body.configuration({"L_HIP_Y": 0.4}, body.standard_pose)
    result = solver.solve(target, close_loops(body, body.standard_pose), rest_pose=rest)
    assert result.success and result.q[body.joint_index("L_HIP_Y")] > 0.3
    assert_closed(body, result.q)


def test_the_pull_stops_short_of_an_obstacle():
    pulled = ARM.solve(RAISED, rest_pose=REST)
    elbow = placed(MANNEQUIN, "L_ELBOW", pulled)[:3, 3]
    checker = CollisionChecker(MANNEQUIN).with_body("ball", loose(Sphere(0.01)), pose(elbow - 0.035 * Y))
    assert checker.colliding(pulled.q)
    seed = ARM.solve(RAISED, rest_pose=MANNEQUIN.configuration({"L_SHOULDER_R": 2.0}, REST)).q
    result = ARM.solve_path([RAISED], seed, rest_pose=REST, avoid_collisions=checker).results[0]
    assert_solves(ARM, result, RAISED)
    assert not checker.colliding(result.q)
    assert np.linalg.norm(result.q - REST) < np.linalg.norm(seed - REST) - 0.01
    assert reference_pose(MANNEQUIN, "L_ELBOW", result.q)[1, 3] > elbow[1]


@pytest.mark.parametrize(
    ("call", "reason", "words"),
    [
        (lambda: ARM.solve(RAISED, rest_pose=[0, 0]), "invalid_argument", "rest_pose"),
        (lambda: ARM.solve(RAISED, rest_pose=REST * np.nan), "non_finite", "rest_pose"),
        (lambda: ARM.solve(RAISED, rest_pose=[REST]), "invalid_argument", "rest_pose must be one pose"),
        (lambda: ARM.solve_path([RAISED], rest_pose=[REST] * 2), "invalid_argument", "each of the 1 targets"),
        (
            lambda: IKSolver(MANNEQUIN, "L_WRIST_R", method="ccd").solve((0, 0, 1), rest_pose=REST),
            "invalid_argument",
            "use method 'lm'",
        ),
    ],
)
def test_senseless_rest_poses_are_refused(call, reason, words):
    with pytest.raises(IKError, match=words) as caught:
        call()
    assert caught.value.reason == reason
