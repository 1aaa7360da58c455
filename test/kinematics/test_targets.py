"""What a request may ask for: kinds of target, frames, tolerances and limits."""

import numpy as np
import pytest
from ik_models import MANNEQUIN, X, Y, Z, assert_solves, at_rest, chain, joint, placed, pose
from scipy.spatial.transform import Rotation

from benchmarks.ik_sweep import pose_errors, reachable_targets, reference_pose
from body_tools import IKSolver

ARM = IKSolver(MANNEQUIN, "L_WRIST_R")
GANTRY = chain(*(joint(axis, joint_type="prismatic") for axis in (X, Y, Z)))


@pytest.mark.parametrize(
    "name", ["L_ANKLE_R", "L_ANKLE_R_sole", "r_sole", "l_foot_force", "head_camera_optical"]
)
def test_any_link_or_frame_is_a_target(name):
    solver = IKSolver(MANNEQUIN, name)
    for target in reachable_targets(solver, 20):
        assert_solves(solver, solver.solve(target), target)


def test_a_target_is_a_matrix_or_a_position_and_quaternion_of_any_length():
    for target in reachable_targets(ARM, 10):
        xyzw = Rotation.from_matrix(target[:3, :3]).as_quat()
        for form in (target.tolist(), np.asfortranarray(target), [*target[:3, 3], *(-3 * xyzw)]):
            assert_solves(ARM, ARM.solve(form), target)


def test_a_target_in_single_precision_is_accepted():
    for target in reachable_targets(ARM, 200):
        result = ARM.solve(target.astype(np.float32))
        assert result.success
        assert pose_errors(placed(MANNEQUIN, "L_WRIST_R", result), target)[0] < 2e-6


def test_position_only_frees_the_orientation():
    target = pose((1.5, 2, 3), (1, 1, 0))
    assert not IKSolver(GANTRY, "tip").solve(target)
    solver = IKSolver(GANTRY, "tip", position_only=True)
    for form in (target, (1.5, 2, 3)):
        result = solver.solve(form)
        assert (result.success, result.orientation_error) == (True, 0)
        assert result.q == pytest.approx([0.5, 2, 3], abs=1e-6)


def test_a_zero_weight_frees_a_world_axis():
    result = IKSolver(chain(joint(Z)), "tip", weights=(0, 1, 0, 0, 0, 0)).solve((7, 0.5, 7))
    assert result.success
    assert result.q == pytest.approx([np.arcsin(0.5)], abs=1e-5)


def test_a_zero_weight_frees_the_spin_about_a_targets_own_axis():
    body = chain(joint(Z), joint(Y), tip=(0, 0, 1))
    target = reference_pose(body, "tip", [0.7, 0.9]) @ pose(turn=(0, 0, 2))
    assert not IKSolver(body, "tip").solve(target)
    result = IKSolver(body, "tip", weights=(1, 1, 1, 1, 1, 0)).solve(target, [0.2, 0.5])
    assert result.success
    assert result.q == pytest.approx([0.7, 0.9], abs=1e-5)


def test_weights_decide_the_compromise():
    """On a diagonal rail the best place is the mean of x and y, under the squared weights."""
    rail = chain(joint(np.sqrt([0.5, 0.5, 0]), joint_type="prismatic"), tip=(0, 0, 0))
    for weight in (1, 3, 0.2):
        result = IKSolver(rail, "tip", weights=(weight, 1, 1, 0, 0, 0)).solve((1, 0, 0))
        assert not result.success
        assert placed(rail, "tip", result)[0, 3] == pytest.approx(weight**2 / (weight**2 + 1), abs=1e-3)


def test_weights_trade_position_against_orientation():
    body, target = chain(joint(Z)), pose((1, 0, 0), (0, 0, 1))
    assert IKSolver(body, "tip", weights=(100, 1)).solve(target).q == pytest.approx([0], abs=1e-2)
    assert IKSolver(body, "tip", weights=(1, 1000)).solve(target).q == pytest.approx([1], abs=1e-2)


def test_a_small_weight_does_not_loosen_the_tolerance():
    result = IKSolver(chain(joint(Z)), "tip", weights=(1, 1e-9)).solve(pose((1, 0, 0), (0, 0, 0.01)))
    assert not result.success
    assert result.orientation_error == pytest.approx(0.01, abs=1e-6)


def test_a_target_in_one_of_the_bodys_frames_takes_it_as_at_the_seed():
    root, seed = (
        pose((3, 2, 1), (0, 0.2, 2)),
        MANNEQUIN.configuration({"CHEST": 0.2}, MANNEQUIN.standard_pose),
    )
    step = pose((0.02, 0.01, 0.05))
    target = reference_pose(MANNEQUIN, "L_WRIST_R", seed, root) @ step
    for result in (
        ARM.solve(step, seed, root, frame="L_WRIST_R"),
        ARM.solve_many([step], [seed], root, frame="L_WRIST_R")[0],
        ARM.solve_path([pose(), step], seed, root, frame="L_WRIST_R").results[-1],
    ):
        assert_solves(ARM, result, target, seed, root)
        assert np.array_equal(result.T_world_root, root)


@pytest.mark.parametrize("tolerance", [1e-2, 1e-11])
def test_tolerances_are_met_and_the_errors_are_true(tolerance):
    for target in reachable_targets(ARM, 30):
        result = ARM.solve(target, position_tolerance=tolerance, orientation_tolerance=2 * tolerance)
        distance, angle = pose_errors(placed(MANNEQUIN, "L_WRIST_R", result), target)
        assert result.success
        assert distance <= tolerance
        assert angle <= 2 * tolerance
        assert (result.position_error, result.orientation_error) == pytest.approx(
            (distance, angle), abs=1e-12
        )


def test_a_miss_just_past_a_tolerance_is_no_success():
    solver = IKSolver(chain(joint(Z)), "tip")
    assert solver.solve(pose((1, 0, 0.9e-6)))
    assert not solver.solve(pose((1, 0, 1.1e-6)))
    assert solver.solve(pose((1, 0, 0), (0.9e-5, 0, 0)))
    assert not solver.solve(pose((1, 0, 0), (1.1e-5, 0, 0)))


@pytest.mark.parametrize("axis", [X, Y, np.sqrt([0.5, 0.5, 0])])
def test_half_a_turn_is_not_taken_for_none(axis):
    result = IKSolver(GANTRY, "tip").solve(pose((1, 0, 0), np.pi * axis))
    assert not result.success
    assert result.orientation_error == pytest.approx(np.pi)


def test_iteration_and_time_limits_end_the_search():
    target = at_rest("L_WRIST_R", shift=(0.2, 0, 0.2))
    result = ARM.solve(target, max_iterations=1)
    assert (result.reason, result.iterations) == ("iteration_limit", 1)
    assert result.position_error < 0.2
    assert ARM.solve(target, time_limit=0).reason == "time_limit"
    assert ARM.solve(target, max_iterations=1000, time_limit=60).success


def test_a_solved_seed_is_left_alone():
    for seed in (MANNEQUIN.standard_pose, MANNEQUIN.initial_pose):
        result = ARM.solve(reference_pose(MANNEQUIN, "L_WRIST_R", seed), seed)
        assert (result.success, result.iterations, result.moved_joints) == (True, 0, ())
        assert np.array_equal(result.q, seed)


def test_the_callers_arrays_are_not_touched():
    target, seed, root = at_rest("WAIST", shift=(0, 0, -0.1)), MANNEQUIN.standard_pose, at_rest("WAIST")
    before = [each.copy() for each in (target, seed, root)]
    result = IKSolver(MANNEQUIN, "WAIST").solve(target, seed, root)
    result.q[:] = result.T_world_root[:] = 0
    assert all(map(np.array_equal, before, (target, seed, root)))
