"""`avoid_collisions` gives a free answer, or says whether reach or a collision stopped it."""

import numpy as np
import pytest
from collision_models import loose
from ik_models import MANNEQUIN, X, Y, assert_solves, at_rest, chain, changed, joint, placed, pose

from benchmarks.ik_sweep import random_poses, reference_pose
from body_tools import Balance, CollisionChecker, IKError, IKSolver, ModelError, load
from body_tools.geometry.primitives import Sphere
from body_tools.geometry.shapes import Shape
from body_tools.model.additional import CollisionRule

ARM = IKSolver(MANNEQUIN, "L_WRIST_R")
CHECKER = CollisionChecker(MANNEQUIN)
RAISED = at_rest("L_WRIST_R", shift=(0.2, 0.05, 0.2))


def with_ball(position, radius=0.01, checker=CHECKER, name="ball"):
    return checker.with_body(name, loose(Sphere(radius)), pose(position))


def in_each_kind_of_call(solver, target, **options):
    path = solver.solve_path([target], **options)
    return solver.solve(target, **options), solver.solve_many([target], **options)[0], path.results[0]


def test_a_free_answer_is_kept():
    assert np.array_equal(ARM.solve(RAISED, avoid_collisions=True).q, ARM.solve(RAISED).q)


def test_targets_that_a_free_pose_reaches_get_a_free_answer():
    poses = [q for q in random_poses(MANNEQUIN, ARM.movable_joints, 1500) if not CHECKER.colliding(q)]
    targets = reference_pose(MANNEQUIN, "L_WRIST_R", poses)
    hard = [target for target in targets if CHECKER.colliding(ARM.solve(target).q)]
    assert len(hard) > 10
    for target, result in zip(hard, ARM.solve_many(hard, avoid_collisions=True), strict=True):
        assert_solves(ARM, result, target)
        assert CHECKER.colliding(result.q) == []
        assert np.array_equal(result.q, ARM.solve(target, avoid_collisions=True).q)


def test_the_elbow_swings_away_from_an_obstacle():
    plain = ARM.solve(RAISED)
    checker = with_ball(placed(MANNEQUIN, "L_ELBOW", plain)[:3, 3] + 0.035 * Y)
    assert checker.colliding(plain.q)
    for result in in_each_kind_of_call(ARM, RAISED, avoid_collisions=checker):
        assert_solves(ARM, result, RAISED)
        assert checker.colliding(result.q) == []
        assert not result.restarted


@pytest.mark.parametrize("method", ["lm", "ccd", "two_link"])
def test_no_method_or_call_ignores_it(method):
    solver, checker = IKSolver(MANNEQUIN, "L_WRIST_R", method=method), with_ball(RAISED[:3, 3], 0.04)
    for result in in_each_kind_of_call(solver, RAISED, avoid_collisions=checker):
        assert (result.success, result.reason) == (False, "collision")
        assert result.colliding_pair in checker.colliding(result.q)
        assert "'ball/it'" in result.message
        assert result.position_error <= 1e-6


@pytest.mark.parametrize("method", ["lm", "ccd", "two_link"])
def test_another_branch_is_taken_only_where_restarts_are_allowed(method):
    ball = Shape(Sphere(0.1))
    arm = changed(
        chain(joint(), joint(at=X)), lambda link: {"collision_shapes": (ball,)} if link.name == "j1" else {}
    )
    solver, checker = (
        IKSolver(arm, "tip", position_only=True, method=method),
        with_ball(X, 0.1, CollisionChecker(arm)),
    )
    request = {"target": (1, 1, 0), "seed": [0, 1.5], "avoid_collisions": checker}
    result = solver.solve(**request)
    assert (result.success, result.restarted) == (True, True)
    assert np.exp(1j * result.q) == pytest.approx([1j, -1j], abs=1e-5)
    assert solver.solve(**request, max_restarts=0).reason == "collision"
    assert solver.solve(**request, max_joint_step=1).reason == "collision"


def test_reach_is_told_from_collision():
    result = ARM.solve(pose((3, 0, 0)), avoid_collisions=True)
    assert (result.reason, result.colliding_pair) == ("out_of_reach", None)


def test_a_collision_that_the_limb_cannot_change_fails_the_request():
    seed = MANNEQUIN.configuration({"R_HIP_R": 0.4}, MANNEQUIN.standard_pose)
    result = ARM.solve(RAISED, seed, avoid_collisions=True)
    assert (result.reason, result.colliding_pair) == ("collision", CHECKER.first_collision(seed))


def test_the_roots_new_pose_is_checked():
    solver, target = IKSolver(MANNEQUIN, "WAIST"), at_rest("WAIST", shift=(-0.2, 0, -0.2))
    checker = with_ball(target[:3, 3])
    assert checker.colliding(MANNEQUIN.standard_pose) == []
    assert solver.solve(target, avoid_collisions=checker).colliding_pair[1] == "ball/it"


def test_two_other_bodies_that_touch_are_no_obstacle():
    checker = with_ball(5 * X, checker=with_ball(5 * X), name="other")
    assert checker.colliding(MANNEQUIN.standard_pose)
    assert ARM.solve(RAISED, avoid_collisions=checker).success


def test_limits_bound_the_search_for_a_free_answer():
    result = ARM.solve(RAISED, avoid_collisions=with_ball(RAISED[:3, 3], 0.04), max_iterations=30)
    assert result.reason == "collision"
    assert result.iterations <= 30


def test_balance_moves_are_checked():
    balance = Balance(MANNEQUIN)
    assert balance.set_stance_width(0.05).success
    assert balance.set_stance_width(0.05, avoid_collisions=True).reason == "collision"
    result = balance.move_center_of_mass("left", avoid_collisions=with_ball(at_rest("HEAD")[:3, 3], 0.1))
    assert result.colliding_pair[1] == "ball/it"


def test_a_missing_mesh_is_an_error(tmp_path):
    shape = "{type: Resource, uri: gone.stl}"
    (tmp_path / "head.body").write_text(
        f"format: ChoreonoidBody\nformat_version: 2.0\nlinks: [{{name: head, elements: [{shape}]}}]"
    )
    shapes = load(tmp_path / "head.body").root.collision_shapes
    body = changed(MANNEQUIN, lambda link: {"collision_shapes": shapes} if link.name == "HEAD" else {})
    with pytest.raises(ModelError, match=r"gone\.stl"):
        IKSolver(body, "L_WRIST_R").solve(RAISED, avoid_collisions=True)


def test_another_bodys_checker_is_refused():
    with pytest.raises(IKError, match="another body"):
        ARM.solve(RAISED, avoid_collisions=CollisionChecker(chain(joint())))


def test_a_pair_that_touches_in_the_seed_too_is_said_to():
    always = CHECKER.with_rules([CollisionRule("enabled_link_group", ("L_HIP_P", "L_KNEE"))])
    for result in (
        ARM.solve(RAISED, avoid_collisions=always),
        Balance(MANNEQUIN).move_center_of_mass("left", avoid_collisions=always),
    ):
        assert "touches in the seed too" in result.message and "body-tools init" in result.message
    obstacle = with_ball(at_rest("HEAD")[:3, 3], 0.2)
    assert ARM.solve(RAISED, avoid_collisions=obstacle).message.endswith("touches in the seed too")
    assert "seed" not in ARM.solve(RAISED, avoid_collisions=with_ball(RAISED[:3, 3], 0.05)).message
