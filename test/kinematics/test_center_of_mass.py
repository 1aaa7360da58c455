"""`center_of_mass` is one more goal of a solve, which the verdict judges too."""

import json
import pickle

import numpy as np
import pytest
from ik_models import (
    FEET,
    HANDS,
    HUMANOIDS,
    MANNEQUIN,
    X,
    Z,
    assert_at,
    assert_solves,
    at_rest,
    chain,
    changed,
    joint,
    placed,
    pose,
)
from loop_models import assert_closed, with_parallel_ankles
from model_files import load_model

from benchmarks.ik_sweep import reference_pose
from body_tools import DEMO_MODEL, Balance, Body, CollisionChecker, IKError, IKSolver
from body_tools.cli.main import main
from body_tools.geometry.primitives import Sphere
from body_tools.model.parts import Link, Mimic

REACH = IKSolver(MANNEQUIN, "L_WRIST_R", FEET, position_only=True)
AHEAD = pose((0.5, 0.2, 0.9))


def center_of_mass(body, result):
    points = [placed(body, link.name, result) @ [*link.center_of_mass, 1] for link in body.links]
    return np.average(points, axis=0, weights=[link.mass for link in body.links])[:3]


@pytest.mark.parametrize("axes", [2, 3])
@pytest.mark.parametrize("model", HUMANOIDS)
def test_a_foot_lifts_while_the_weight_is_over_the_other(model, axes):
    body = load_model(model)
    root = pose((4, -3, 2), 2.5 * Z) @ body.T_world_root
    left, right = (reference_pose(body, name, body.standard_pose, root) for name in ("l_sole", "r_sole"))
    height = body.center_of_mass(body.standard_pose, root)[2] - left[2, 3]
    solver, target = IKSolver(body, "r_sole", "l_sole"), pose(0.05 * height * Z) @ right
    goal = (left[:3, 3] + 0.95 * height * Z)[:axes]
    result = solver.solve(target, None, root, center_of_mass=goal)
    assert_solves(solver, result, target, None, root)
    assert center_of_mass(body, result)[:axes] == pytest.approx(goal, abs=1e-6)
    assert not result.restarted and result.iterations < 15


def test_what_a_pose_reaches_is_solved():
    solver, rng = IKSolver(MANNEQUIN, HANDS, FEET[0]), np.random.default_rng(0)
    slots = list(map(MANNEQUIN.joint_index, solver.movable_joints))
    poses = np.tile(MANNEQUIN.standard_pose, (50, 1))
    poses[:, slots] += rng.uniform(-0.4, 0.4, (50, len(slots)))
    poses = poses.clip(MANNEQUIN.lower_limits, MANNEQUIN.upper_limits)
    roots = at_rest(FEET[0]) @ np.linalg.inv(MANNEQUIN.frame_pose(FEET[0], poses, np.eye(4)))
    targets = np.stack([MANNEQUIN.frame_pose(hand, poses, roots) for hand in HANDS], axis=1)
    goals = MANNEQUIN.center_of_mass(poses, roots)
    results = solver.solve_many(targets, center_of_mass=goals, rest_pose=MANNEQUIN.standard_pose)
    for target, goal, result in zip(targets, goals, results, strict=True):
        assert_solves(solver, result, target)
        assert center_of_mass(MANNEQUIN, result) == pytest.approx(goal, abs=1e-6)


def test_a_centre_of_mass_that_is_off_is_no_success():
    """The arm reaches the target, but cannot move the weight so far."""
    arm, target = IKSolver(MANNEQUIN, "L_WRIST_R", position_only=True), at_rest("L_WRIST_R")
    result = arm.solve(target, center_of_mass=(2, 0))
    assert result.reason == "out_of_reach" and "the centre of mass is off" in result.message
    assert result.position_error == pytest.approx(np.hypot(*center_of_mass(MANNEQUIN, result)[:2] - (2, 0)))
    assert not arm.solve(target, center_of_mass=(0.1, 0), max_iterations=0)
    assert not arm.solve(target, center_of_mass=(1e300, 0), max_restarts=3)
    head = IKSolver(MANNEQUIN, "L_WRIST_R", joints="HEAD")
    assert head.solve(target, center_of_mass=(0.1, 0)).reason == "no_movable_joint"


def test_a_hand_out_of_reach_leaves_the_feet_and_the_weight_in_place():
    result = REACH.solve((3, 0, 1), center_of_mass=(0.02, 0))
    assert result.reason == "out_of_reach" and "'L_WRIST_R' is off" in result.message
    assert center_of_mass(MANNEQUIN, result)[:2] == pytest.approx((0.02, 0), abs=1e-6)
    for far in (result, REACH.solve(AHEAD, center_of_mass=(3, 0), max_restarts=5)):
        for foot in FEET:
            assert_at(MANNEQUIN, far, foot, at_rest(foot))


def test_a_path_takes_one_point_or_one_for_each_target():
    goals = np.linspace((0.02, 0), (0.02, 0.09), 10)
    path = REACH.solve_path([AHEAD] * 10, center_of_mass=goals)
    assert MANNEQUIN.center_of_mass(path.q, path.T_world_root)[:, :2] == pytest.approx(goals, abs=1e-6)
    stopped = REACH.solve_path([AHEAD] * 2, center_of_mass=[(0, 0), (3, 0)])
    assert (stopped.failed_index, stopped.reason) == (1, "out_of_reach")
    assert np.array_equal(REACH.solve_path([AHEAD], center_of_mass=goals[0]).q, path.q[:1])


def test_the_point_is_in_the_targets_frame():
    root = pose((4, -3, 2), 2.5 * Z) @ MANNEQUIN.T_world_root
    sole = reference_pose(MANNEQUIN, "l_sole", MANNEQUIN.standard_pose, root)
    for point in ((0.01, -0.02), (0.01, -0.02, 0.7)):
        one = REACH.solve(AHEAD, None, root, frame="l_sole", center_of_mass=point)
        many = REACH.solve_many([AHEAD] * 2, None, [root] * 2, frame="l_sole", center_of_mass=point)
        for result in (one, *many):
            in_sole = np.linalg.solve(sole, [*center_of_mass(MANNEQUIN, result), 1])
            assert in_sole[: len(point)] == pytest.approx(point, abs=1e-6)


def test_a_counterweight_that_mimics_a_joint_counts():
    cart = chain(joint(X, joint_type="prismatic"), joint(X, joint_type="prismatic", mass=1))
    weight = Link("weight", "base", **joint(X, joint_type="prismatic", mass=1, mimic=Mimic("j0", -2)))
    solver = IKSolver(Body("cart", [*cart.links, weight]), "tip")
    result = solver.solve(pose(2 * X), center_of_mass=(0.2, 0))
    assert result.q == pytest.approx([0.3, 0.7, -0.6], abs=1e-5)


def test_held_objects_count():
    checker = CollisionChecker(MANNEQUIN).with_attached(
        "load", Sphere(0.02), HANDS[1], pose(-0.2 * Z), mass=5
    )
    holding = IKSolver(MANNEQUIN, "L_WRIST_R", FEET, position_only=True, checker=checker)
    for result in (
        pickle.loads(pickle.dumps(holding)).solve(AHEAD, center_of_mass=(0.02, 0)),
        REACH.solve(AHEAD, center_of_mass=(0.02, 0), avoid_collisions=checker),
    ):
        assert center_of_mass(checker.body_with_attached, result)[:2] == pytest.approx((0.02, 0), abs=1e-6)
    assert "R_ELBOW" in set(REACH.required_joints_with_mass) - set(REACH.required_joints)


def test_loops_stay_closed():
    body = with_parallel_ankles()
    result = IKSolver(body, "L_WRIST_R", FEET, position_only=True).solve(AHEAD, center_of_mass=(0.02, 0.05))
    assert center_of_mass(body, result)[:2] == pytest.approx((0.02, 0.05), abs=1e-6)
    assert_closed(body, result.q)


def test_balance_shifts_the_weight_in_one_solve_even_where_the_file_fixes_the_root():
    fixed = changed(MANNEQUIN, lambda link: {} if link.parent else {"joint_type": "fixed"})
    for body in (MANNEQUIN, fixed):
        result = Balance(body).move_center_of_mass("left")
        assert result.success and result.iterations < 10


@pytest.mark.parametrize(
    ("words", "goal"),
    [
        ("0.03,0.04", (0.03, 0.04)),
        ("0.03,0.04,0.7", (0.03, 0.04, 0.7)),
        ("left", (0.02, 0.09)),
        ("middle --feet right", (0.02, -0.09)),
        ("middle --frame L_ELBOW", (0.02, 0)),
    ],
)
def test_the_command_takes_it_with_targets(capsys, words, goal):
    request = f"--move L_WRIST_R=0.1,0,0.1 --bases {' '.join(FEET)} --json --center-of-mass {words}"
    assert main(["ik", str(DEMO_MODEL), *request.split()]) == 0
    answer = json.loads(capsys.readouterr().out)
    root = [*answer["root_pose"]["position"], *answer["root_pose"]["quaternion_xyzw"]]
    center = MANNEQUIN.center_of_mass(MANNEQUIN.configuration(answer["joints"]), root)
    assert center[: len(goal)] == pytest.approx(goal, abs=1e-6)


@pytest.mark.parametrize(
    ("point", "reason"),
    [
        ((1,), "invalid_argument"),
        ("left", "invalid_argument"),
        ([(0, 0)], "invalid_argument"),
        ((np.nan, 0), "non_finite"),
    ],
)
def test_senseless_points_are_refused(point, reason):
    with pytest.raises(IKError, match="center_of_mass") as caught:
        REACH.solve(AHEAD, center_of_mass=point)
    assert caught.value.reason == reason


def test_a_body_without_mass_is_refused():
    with pytest.raises(IKError, match="no mass"):
        IKSolver(chain(joint()), "tip").solve(pose(X), center_of_mass=(0, 0))
