"""Seeds past their limits, and mimic joints whose limits cannot be met."""

import numpy as np
import pytest
from ik_models import FEET, MANNEQUIN, X, Z, assert_solves, chain, changed, joint, pose

import body_tools
from benchmarks.ik_sweep import reference_pose, within_limits
from body_tools import Balance, IKSolver
from body_tools.model.parts import Mimic

WRIST = (0.3, 0.2, 1.0)


def past_limit(name, by=0.035, body=MANNEQUIN):
    """The standard pose with one joint `by` radians under its lower limit, or -`by` over its upper one."""
    limit = body.link(name).lower if by > 0 else body.link(name).upper
    return body.configuration({name: limit - by}, body.standard_pose)


@pytest.mark.parametrize("knee", ["L_KNEE", "R_KNEE"])
def test_a_foot_that_the_limits_move_is_no_success(knee):
    solver = IKSolver(MANNEQUIN, "L_WRIST_R", FEET, link_group="UPPER_BODY", position_only=True)
    seed = past_limit(knee)
    for result in (
        solver.solve(WRIST, seed),
        solver.solve(WRIST, seed, avoid_collisions=True),
        solver.solve_many([WRIST], seed)[0],
        solver.solve_path([WRIST], seed).results[0],
    ):
        assert result.reason == "seed_outside_limits"
        assert f"'{knee}'" in result.message and f"'{knee[0]}_ANKLE_R'" in result.message
        assert result.position_error > 0.01
        assert within_limits(MANNEQUIN, result.q)


def test_the_other_joints_make_up_for_it_if_they_may():
    joints = [name for name in MANNEQUIN.joint_names if name != "L_KNEE"]
    solver, seed = (
        IKSolver(MANNEQUIN, "L_WRIST_R", FEET, joints=joints, position_only=True),
        past_limit("L_KNEE"),
    )
    path = solver.solve_path([WRIST, (0.3, 0.2, 0.98)], seed)
    assert_solves(solver, path.results[0], pose(WRIST), seed, orientation=False)
    assert_solves(solver, path.results[1], pose((0.3, 0.2, 0.98)), seed, orientation=False)


@pytest.mark.parametrize("method", ["lm", "ccd"])
def test_a_base_below_a_joint_past_its_limit(method):
    solver = IKSolver(MANNEQUIN, "L_WRIST_R", "CHEST", position_only=True, method=method)
    seed = past_limit("CHEST")
    result = solver.solve(reference_pose(MANNEQUIN, solver.links[0], seed), seed)
    assert result.reason == "seed_outside_limits"


@pytest.mark.parametrize("root", ["free", "fixed"])
def test_no_success_ever_moves_a_base(root):
    rng, solved = np.random.default_rng(6), 0
    body = changed(MANNEQUIN, lambda link: {"joint_type": root} if link.parent is None else {})
    for _ in range(60):
        link, *bases = rng.choice(body.link_names, rng.integers(2, 4), replace=False).tolist()
        joints = [name for name in body.joint_names if rng.random() < 0.7]
        solver = IKSolver(body, link, bases, joints=joints, position_only=True)
        seed = past_limit(rng.choice(solver.required_joints), rng.choice([-0.03, 0.03, 1e-3]))
        target = reference_pose(body, link, seed)
        result = solver.solve(target, seed, max_restarts=3)
        assert within_limits(body, result.q)
        if result.success:
            assert_solves(solver, result, target, seed, orientation=False)
            solved += 1
    assert 10 < solved < 60


def test_balance_says_that_the_pose_is_past_a_limit():
    seed = past_limit("L_HIP_Y")
    result = Balance(MANNEQUIN).move_center_of_mass("middle", seed)
    assert result.reason == "seed_outside_limits"
    assert "'L_HIP_Y'" in result.message
    assert within_limits(MANNEQUIN, result.q)


def follower(leader="j0", multiplier=1.0, offset=0.0, lower=0.0, upper=1.0):
    return joint(at=X, mimic=Mimic(leader, multiplier, offset), lower=lower, upper=upper)


@pytest.mark.parametrize(
    "followers",
    [
        [follower(multiplier=-1)],
        [follower(multiplier=0, offset=2)],
        [follower(multiplier=2, upper=5), follower("j1", -1)],
        [follower(upper=0.4), follower(lower=0.6)],
    ],
    ids=["opposed", "multiplier 0", "chain", "two followers"],
)
@pytest.mark.parametrize("method", ["lm", "ccd"])
def test_a_follower_that_cannot_be_within_its_limits_fails(followers, method):
    body = chain(joint(lower=0.2, upper=1), *followers)
    result = IKSolver(body, "j1", position_only=True, method=method).solve(pose(turn=0.3 * Z)[:3, 0])
    assert result.reason == "conflicting_limits"
    assert f"'j{len(followers)}'" in result.message
    assert within_limits(body, result.q)


def test_a_follower_at_its_limit_is_not_carried_past_it_by_rounding():
    rng = np.random.default_rng(7)
    for multiplier, offset, value in rng.uniform(-1, 1, (100, 3)):
        ends = sorted(multiplier * end + offset for end in (value, value + 1))
        body = chain(joint(lower=value - 1, upper=value), follower("j0", multiplier, offset, *ends))
        result = IKSolver(body, "j0").solve(pose(turn=value * Z))
        assert result.success
        assert within_limits(body, result.q)


@pytest.mark.parametrize(
    ("mimic", "warns"), [('multiplier="-1"', 1), ('multiplier="0" offset="2"', 1), ("", 0)]
)
def test_loading_warns_of_such_a_follower(mimic, warns):
    body = body_tools.load_urdf(f"""<robot name="r"><link name="a"/><link name="b"/><link name="c"/>
        <joint name="leader" type="revolute"><parent link="a"/><child link="b"/>
          <limit lower="0.2" upper="1"/></joint>
        <joint name="follower" type="revolute"><parent link="b"/><child link="c"/>
          <limit lower="0" upper="1"/><mimic joint="leader" {mimic}/></joint></robot>""")
    found = [warning for warning in body.warnings if "mimic joint 'follower'" in warning]
    assert [warning.location.line for warning in found] == [5] * warns
