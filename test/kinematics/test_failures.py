"""A miss is a result with a reason, and a senseless request is an error with one."""

import pickle

import numpy as np
import pytest
from ik_models import HANDS, MANNEQUIN, Z, at_rest, chain, changed, joint, placed, pose

from benchmarks.ik_sweep import is_near, pose_errors, within_limits
from body_tools import IKError, IKSolver

ARM = IKSolver(MANNEQUIN, "L_WRIST_R")
TARGET = at_rest("L_WRIST_R")


def test_out_of_reach_gives_the_nearest_pose_and_its_errors():
    body = chain(joint(), joint(at=(1, 0, 0)))
    result = IKSolver(body, "tip", position_only=True).solve((3, 4, 0), [0, 1])
    assert (result.success, bool(result), result.reason) == (False, False, "out_of_reach")
    assert result.position_error == pytest.approx(3, abs=1e-4)
    assert placed(body, "tip", result)[:3, 3] == pytest.approx((1.2, 1.6, 0), abs=1e-2)
    assert "'tip' is off" in result.message


def test_a_target_past_a_limit_is_out_of_reach():
    result = IKSolver(chain(joint(lower=-1, upper=1)), "j0").solve(pose(turn=1.5 * Z))
    assert (result.reason, result.q.tolist()) == ("out_of_reach", [1])
    assert result.orientation_error == pytest.approx(0.5)


@pytest.mark.parametrize("link", ["L_WRIST_R", "r_sole", "HEAD", "WAIST"])
def test_success_always_agrees_with_an_independent_fk(link):
    solver, rng = IKSolver(MANNEQUIN, link), np.random.default_rng(2)
    for size in np.geomspace(1e-7, 2, 60):
        target = at_rest(link) @ pose(rng.normal(size=3) * size / 3, rng.normal(size=3) * size)
        result = solver.solve(target, position_tolerance=1e-5, orientation_tolerance=1e-4, max_restarts=20)
        reached = placed(MANNEQUIN, link, result)
        assert within_limits(MANNEQUIN, result.q)
        assert result.success == is_near(reached, target)
        if not result.success:
            errors = result.position_error, result.orientation_error
            assert errors == pytest.approx(pose_errors(reached, target), abs=1e-4)


@pytest.mark.parametrize("method", ["lm", "ccd", "two_link"])
@pytest.mark.parametrize("size", [1e6, 1e150, 1.7e308])
def test_huge_numbers_give_no_success_and_no_nan(method, size):
    solver = IKSolver(MANNEQUIN, "L_ANKLE_R", method=method)
    result = solver.solve(pose((size, -size, size)))
    assert result.reason == "out_of_reach"
    assert result.position_error >= size
    assert within_limits(MANNEQUIN, result.q)
    assert within_limits(MANNEQUIN, solver.solve(at_rest("L_ANKLE_R"), np.full(30, size)).q)


@pytest.mark.parametrize(
    "solver",
    [
        IKSolver(changed(MANNEQUIN, ik_presets={}), "imu"),
        IKSolver(MANNEQUIN, "L_WRIST_R", link_group="LEGS"),
        IKSolver(MANNEQUIN, "L_WRIST_R", joints=[]),
        IKSolver(chain(joint(lower=0, upper=0)), "tip"),
        IKSolver(chain(), "tip"),
        IKSolver(chain(), "tip", method="ccd"),
        IKSolver(chain(), "tip", method="two_link"),
    ],
    ids=repr,
)
def test_no_movable_joint(solver):
    assert solver.solve(at_rest(solver.links[0], solver.body, (0, 0.1, 0))).reason == "no_movable_joint"
    assert solver.solve(at_rest(solver.links[0], solver.body)).success


@pytest.mark.parametrize(
    ("arguments", "reason", "words"),
    [
        ({"links": "L_WIRST_R"}, "unknown_link", "L_WRIST_R"),
        ({"bases": ["CHSET"]}, "unknown_link", "CHEST"),
        ({"joints": ["L_ELBO"]}, "unknown_joint", "L_ELBOW"),
        ({"link_group": "LARM"}, "unknown_link_group", "L_ARM"),
        ({"links": []}, "invalid_argument", "at least one link"),
        ({"links": 3}, "invalid_argument", "list of names"),
        ({"method": "newton"}, "invalid_argument", "lm, ccd, two_link"),
        ({"weights": (1, np.nan)}, "non_finite", "weights"),
        ({"weights": (0, 0)}, "invalid_argument", "above 0"),
        ({"weights": (1, -1)}, "invalid_argument", "negative"),
        ({"weights": (1, 1, 1)}, "invalid_argument", "weights must be"),
        ({"position_only": "yes"}, "invalid_argument", "True or False"),
        ({"body": "robot.body"}, "invalid_argument", "body_tools.load"),
        ({"links": HANDS, "method": "ccd"}, "unsuitable_chain", "one link from one base"),
    ],
)
def test_a_senseless_solver_is_refused(arguments, reason, words):
    with pytest.raises(IKError, match=words) as caught:
        IKSolver(**{"body": MANNEQUIN, "links": "L_WRIST_R", **arguments})
    assert caught.value.reason == reason


@pytest.mark.parametrize(
    ("arguments", "reason", "words"),
    [
        ({"frame": "WASIT"}, "unknown_frame", "WAIST"),
        ({"target": pose((np.nan, 0, 0))}, "non_finite", "the target"),
        ({"target": (0, 0, 0, 0, 0, np.inf, 1)}, "non_finite", "the target"),
        ({"seed": np.full(30, np.nan)}, "non_finite", "the seed"),
        ({"T_world_root": pose((np.inf, 0, 0))}, "non_finite", "T_world_root"),
        ({"position_tolerance": np.nan}, "non_finite", "position_tolerance"),
        ({"max_joint_step": np.nan}, "non_finite", "max_joint_step"),
        ({"target": (1, 2, 3, 0, 0, 0, 0)}, "zero_quaternion", "the target"),
        ({"T_world_root": (1, 2, 3, 0, 0, 0, 0)}, "zero_quaternion", "T_world_root"),
        ({"target": (1, 2, 3)}, "invalid_argument", "position_only"),
        ({"target": np.diag([1.0, 1, -1, 1])}, "invalid_argument", "rigid"),
        ({"target": np.diag([2.0, 2, 2, 1])}, "invalid_argument", "rigid"),
        ({"target": "hand"}, "invalid_argument", "4x4"),
        ({"target": None}, "invalid_argument", "4x4"),
        ({"seed": [10**400] * 30}, "invalid_argument", "the seed"),
        ({"seed": [0, 0]}, "invalid_argument", "30"),
        ({"seed": np.zeros((2, 30))}, "invalid_argument", "one pose"),
        ({"orientation_tolerance": 0}, "invalid_argument", "above 0"),
        ({"max_iterations": 2.5}, "invalid_argument", "whole number"),
        ({"time_limit": -1}, "invalid_argument", "time_limit"),
        ({"max_restarts": 10**9}, "invalid_argument", "max_restarts"),
        ({"avoid_collisions": "yes"}, "invalid_argument", "CollisionChecker"),
    ],
)
def test_a_senseless_request_is_refused(arguments, reason, words):
    with pytest.raises(IKError, match=words) as caught:
        ARM.solve(**{"target": TARGET, **arguments})
    assert caught.value.reason == reason


def test_a_batch_names_its_bad_target_and_its_unknown_option():
    with pytest.raises(IKError, match="pose 1"):
        ARM.solve_many([TARGET, pose((np.nan, 0, 0))])
    for call in (ARM.solve_many, ARM.solve_path):
        with pytest.raises(TypeError, match="tolerence"):
            call([TARGET], tolerence=1)


def test_results_and_errors_can_go_to_another_process():
    result = ARM.solve(pose((9, 0, 0)))
    copy = pickle.loads(pickle.dumps(result))
    assert (copy.message, copy.moved_joints) == (result.message, result.moved_joints)
    assert np.array_equal(copy.T_world_root, result.T_world_root)
    for arguments in ({"frame": "nowhere"}, {"position_tolerance": np.nan}):
        with pytest.raises(IKError) as caught:
            ARM.solve(TARGET, **arguments)
        error = pickle.loads(pickle.dumps(caught.value))
        assert (str(error), error.reason) == (str(caught.value), caught.value.reason)
