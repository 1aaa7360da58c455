"""Exact two-link IK on scene trees and on bodies, against the law of cosines."""

import numpy as np
import pytest
from ik_models import (
    MANNEQUIN,
    X,
    Y,
    Z,
    assert_solves,
    at_rest,
    chain,
    joint,
    node_path,
    origin,
    placed,
    pose,
    turn_of,
    without_limits,
)
from model_files import load_model
from scipy.spatial.transform import Rotation
from shared_models import SR1

from benchmarks.ik_sweep import reachable_targets
from body_tools import IKError, IKSolver, InputError, SceneNode
from body_tools.scene import Hinge, Slider
from body_tools.scene.ik import solve_two_link

KNEE = MANNEQUIN.joint_index("L_KNEE")


def leg(upper=-3 * Z, lower=-4 * Z, knee=Hinge(Y)):  # noqa: B008
    path = node_path(upper, lower)
    path[1].constraint = knee
    return path


def test_the_three_four_five_triangle():
    path = leg()
    assert solve_two_link(path, (0, 0, -5)) is True
    assert turn_of(path[1]) == pytest.approx(np.pi / 2 * Y)
    assert origin(path[1]) == pytest.approx((2.4, 0, -1.8))


def test_random_limbs_and_targets_are_exact():
    rng = np.random.default_rng(6)
    for _ in range(200):
        direction = rng.normal(size=3)
        along, axis = pose(turn=rng.normal(size=3))[:3, :2].T
        upper, lower = rng.uniform(0.1, 2, 2)
        path = leg(upper * along, lower * along, Hinge(axis))
        path[0].transform = pose(rng.normal(size=3), rng.normal(size=3))
        SceneNode("root").add(SceneNode("mount", pose(rng.normal(size=3), rng.normal(size=3)))).add(path[0])
        span = rng.uniform(abs(upper - lower), upper + lower)
        target = origin(path[0]) + span * direction / np.linalg.norm(direction)
        assert solve_two_link(path, target, tolerance=1e-12)
        assert origin(path[2]) == pytest.approx(target, abs=1e-12)
        bend = np.arccos((span**2 - upper**2 - lower**2) / (2 * upper * lower))
        assert turn_of(path[1]) == pytest.approx(bend * axis, abs=1e-9)


def test_the_root_takes_the_least_rotation():
    path = leg()
    assert solve_two_link(path, (0, 7, 0))
    assert turn_of(path[0]) == pytest.approx(np.pi / 2 * X, abs=1e-7)


@pytest.mark.parametrize(("distance", "reached"), [(10, 7), (7.001, 7), (0.5, 1)])
def test_out_of_reach_points_the_chain_and_returns_false(distance, reached):
    path, direction = leg(), np.array([2, 3, 6]) / 7
    assert solve_two_link(path, distance * direction) is False
    assert origin(path[2]) == pytest.approx(reached * direction)


def test_awkward_targets():
    assert solve_two_link(leg(), (0, 0, 7))
    assert solve_two_link(leg(), (0, 0, -1))
    assert not solve_two_link(leg(), (0, 0, 0))
    assert solve_two_link(leg(lower=-3 * Z), (0, 0, 0))
    assert solve_two_link(leg(lower=4 * Z), (5, 0, 0))


def test_the_hinges_origin_may_lie_anywhere_on_its_axis():
    assert solve_two_link(leg(Y - Z, -Y - Z), (1, 0, -1), tolerance=1e-12)


def test_the_hinge_keeps_its_side_and_its_limits():
    path = leg()
    path[1].transform = pose(-3 * Z, -0.1 * Y)
    backwards, stiff = leg(knee=Hinge(Y, -2, 0)), leg(knee=Hinge(Y, 0, np.pi / 2))
    for each in (path, backwards):
        assert solve_two_link(each, (5, 0, 0))
        assert turn_of(each[1]) == pytest.approx(-np.pi / 2 * Y)
    assert not solve_two_link(stiff, (2, 0, 0))
    assert origin(stiff[2]) == pytest.approx((5, 0, 0))


@pytest.mark.parametrize(
    ("path", "words"),
    [
        (leg(lower=X - Z), "not parallel"),
        (leg(Y - Z, Y - Z), "not perpendicular"),
        (leg(knee=None), "not a hinge"),
        (leg(knee=Slider(Z)), "sliding"),
        (leg()[1:], "no joint before"),
        (node_path(Z, Z, Z, constraint=Hinge(Y)), "axes meet"),
    ],
)
def test_a_chain_that_breaks_the_condition_is_refused_and_left_alone(path, words):
    before = [node.world_pose() for node in path]
    with pytest.raises(InputError, match=words):
        solve_two_link(path, (1, 0, -1))
    assert np.array_equal(before, [node.world_pose() for node in path])


@pytest.mark.parametrize("link", ["L_ANKLE_R", "R_ANKLE_P", "L_WRIST_R"])
def test_on_a_body_every_reachable_target_is_solved_without_iteration(link):
    solver = IKSolver(MANNEQUIN, link, method="two_link")
    for target in reachable_targets(solver, 300):
        result = solver.solve(target[:3, 3])
        assert_solves(solver, result, target, orientation=False)
        assert result.iterations == 0
        assert result.position_error < 1e-8
        assert not any("ANKLE" in name or "WRIST" in name for name in result.moved_joints)


@pytest.mark.reference
def test_on_sr1_whose_hip_yaw_lies_along_the_thigh():
    solver = IKSolver(load_model(SR1), "RLEG_ANKLE_R", method="two_link")
    for target in reachable_targets(solver, 300):
        assert_solves(solver, solver.solve(target), target, orientation=False)


@pytest.mark.parametrize("body", [MANNEQUIN, without_limits(MANNEQUIN)], ids=["limits", "none"])
def test_on_a_body_a_straight_leg_bends_forward(body):
    solver, hip = IKSolver(body, "L_ANKLE_R", method="two_link"), at_rest("L_HIP_Y")[:3, 3]
    half = np.arccos(0.6 / 0.72)
    assert solver.solve(hip - 0.6 * Z, np.zeros(30)).q[:6] == pytest.approx(
        [0, 0, -half, 2 * half, 0, 0], abs=1e-9
    )


def test_on_a_body_the_leg_points_at_a_target_out_of_reach():
    hip, direction = at_rest("L_HIP_Y")[:3, 3], np.array([3, 2, -6]) / 7
    result = IKSolver(MANNEQUIN, "L_ANKLE_R", method="two_link").solve(hip + 2 * direction)
    assert result.reason == "out_of_reach"
    assert placed(MANNEQUIN, "L_ANKLE_R", result)[:3, 3] == pytest.approx(hip + 0.72 * direction)


@pytest.mark.parametrize(("link", "axes"), [("L_ANKLE_R", "ZXY"), ("L_WRIST_R", "YXZ")])
def test_the_hips_joints_end_nearest_the_seed_within_their_limits(link, axes):
    """The other answers are the Euler angles of each swivel about the line to the target."""
    solver, seed = IKSolver(MANNEQUIN, link, method="two_link"), MANNEQUIN.standard_pose
    hip = [MANNEQUIN.joint_index(name) for name in solver.movable_joints[:3]]
    lower, upper = MANNEQUIN.lower_limits[hip], MANNEQUIN.upper_limits[hip]
    for target in reachable_targets(solver, 100):
        answer, line = solver.solve(target).q[hip], (target - at_rest(solver.movable_joints[0]))[:3, 3]
        swivels = Rotation.from_rotvec(np.outer(np.linspace(0, 2 * np.pi, 721), line / np.linalg.norm(line)))
        others = (swivels * Rotation.from_euler(axes, answer)).as_euler(axes)
        others = (np.concatenate([others, np.pi + others * (1, -1, 1)]) - lower) % (2 * np.pi) + lower
        distances = np.linalg.norm(others - seed[hip], axis=1)[(others <= upper).all(axis=1)]
        assert np.linalg.norm(answer - seed[hip]) <= distances.min(initial=np.inf) + 0.01


def test_a_body_that_breaks_the_condition_is_refused_with_the_reason():
    with pytest.raises(IKError, match=r"from 'WAIST' to 'L_WRIST_R'.*axes meet") as caught:
        IKSolver(MANNEQUIN, "L_WRIST_R", "WAIST", method="two_link")
    assert caught.value.reason == "unsuitable_chain"
    with pytest.raises(IKError, match="not parallel"):
        IKSolver(chain(joint(), joint(at=Y)), "tip", method="two_link")
