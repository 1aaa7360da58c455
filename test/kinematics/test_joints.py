"""Odd ranges, prismatic and mimic joints, seeds outside their limits, and random trees of them all."""

import numpy as np
import pytest
from ik_models import MANNEQUIN, X, Y, Z, assert_solves, at_rest, chain, joint, pose

from benchmarks.ik_sweep import random_poses, reference_pose, within_limits
from body_tools import IKSolver
from body_tools.model.body import Body
from body_tools.model.parts import Link, Mimic

both_methods = pytest.mark.parametrize("method", ["lm", "ccd"])


def on_circle(angle):
    return pose((np.cos(angle), np.sin(angle), 0), angle * Z)


@both_methods
@pytest.mark.parametrize(("lower", "upper"), [(0.5, 1), (-2, -1), (2, 5), (-6, -3.5), (7, 8), (-0.2, 6)])
def test_ranges_that_exclude_zero_or_pass_half_a_turn(lower, upper, method):
    solver = IKSolver(chain(joint(lower=lower, upper=upper)), "tip", method=method)
    for angle in np.linspace(lower, upper, 15):
        result = solver.solve(on_circle(angle))
        assert result.success
        assert lower <= result.q[0] <= upper
        assert result.q[0] == pytest.approx(angle, abs=1e-5)


@both_methods
def test_a_range_of_several_turns_keeps_the_seeds_turn(method):
    solver = IKSolver(chain(joint(lower=-10, upper=10)), "tip", method=method)
    for turns in (-1, 0, 1):
        seed = turns * 2 * np.pi + 3
        assert solver.solve(on_circle(3.3), [seed]).q == pytest.approx([seed + 0.3], abs=1e-5)


@both_methods
def test_equal_limits_hold_a_joint_there(method):
    body = chain(joint(), joint(at=X, lower=0.5, upper=0.5), joint(at=X))
    solver, target = IKSolver(body, "tip", method=method), reference_pose(body, "tip", [1, 0.5, 1])
    result = solver.solve(target)
    assert_solves(solver, result, target, orientation=method == "lm")
    assert (result.q[1], solver.movable_joints) == (0.5, ("j0", "j2"))


@both_methods
def test_a_prismatic_joint_is_in_metres_and_never_wraps(method):
    solver = IKSolver(
        chain(joint(), joint(X, joint_type="prismatic", lower=0, upper=20)), "tip", method=method
    )
    result = solver.solve(pose((6, 8, 0), np.arctan2(8, 6) * Z))
    assert result.q == pytest.approx([np.arctan2(8, 6), 9], abs=1e-5)
    beyond = solver.solve(pose((25, 0, 0)))
    assert (beyond.reason, beyond.q[1]) == ("out_of_reach", 20)


@pytest.mark.parametrize("distance", [3, 100, 5000])
def test_an_arm_on_long_rails(distance):
    rails = [joint(axis, joint_type="prismatic") for axis in (X, Y)]
    body = chain(*rails, joint(), joint(Y), joint(Y, 0.2 * X), joint(Y, 0.2 * X), tip=0.1 * X)
    solver, seed = IKSolver(body, "tip"), [0, 0, 0, -0.5, 1, 0]
    target = reference_pose(body, "tip", [distance, -distance, 0.3, -0.6, 1.2, 0.1])
    result = solver.solve(target, seed)
    assert_solves(solver, result, target, seed)
    assert not result.restarted


@both_methods
@pytest.mark.parametrize(("multiplier", "offset"), [(1, 0), (-0.5, 0.2), (2, -0.3)])
def test_a_mimic_joint_follows_its_leader(multiplier, offset, method):
    body = chain(joint(lower=-1, upper=1), joint(at=X, mimic=Mimic("j0", multiplier, offset)))
    second = 0.6 + multiplier * 0.6 + offset
    target = pose(on_circle(0.6)[:3, 3] + on_circle(second)[:3, 3], second * Z)
    result = IKSolver(body, "tip", method=method).solve(target, [0, 99])
    assert result.success
    assert result.q == pytest.approx([0.6, multiplier * 0.6 + offset], abs=1e-5)
    assert result.moved_joints == ("j0", "j1")


def test_a_mimic_joints_limits_and_step_count():
    body = chain(joint(), joint(at=X, mimic=Mimic("j0", -3), lower=-0.9, upper=0.9))
    solver = IKSolver(body, "j0")
    result = solver.solve(pose(turn=0.5 * Z))
    assert result.reason == "out_of_reach"
    assert within_limits(body, result.q)
    assert result.q == pytest.approx([0.3, -0.9])
    assert solver.solve(pose(turn=0.2 * Z), max_joint_step=0.5).reason == "max_joint_step"


def test_a_mimics_leader_may_be_off_the_path():
    links = [
        Link("base"),
        Link("leader", "base", **joint()),
        Link("finger", "base", **joint(Y, mimic=Mimic("leader", 2))),
    ]
    result = IKSolver(Body("gripper", links), "finger").solve(pose(turn=Y))
    assert result.q == pytest.approx([0.5, 1], abs=1e-5)


@pytest.mark.parametrize("name", ["L_KNEE", "L_HIP_Y", "HEAD"])
def test_a_measured_seed_just_outside_its_limit_is_brought_within(name):
    slot = MANNEQUIN.joint_index(name)
    inside, seed = MANNEQUIN.standard_pose, MANNEQUIN.standard_pose
    inside[slot], seed[slot] = MANNEQUIN.lower_limits[slot], MANNEQUIN.lower_limits[slot] - 0.003
    solver, target = IKSolver(MANNEQUIN, "L_ANKLE_R"), reference_pose(MANNEQUIN, "L_ANKLE_R", inside)
    result = solver.solve(target, seed)
    assert_solves(solver, result, target)
    assert (result.restarted, result.moved_joints) == (False, (name,))
    assert result.largest_joint_step == pytest.approx(0.003)


def test_the_feet_stay_where_a_seed_outside_its_limits_has_them():
    seed = MANNEQUIN.configuration({"L_KNEE": -0.01, "R_KNEE": -0.01})
    solver, target = IKSolver(MANNEQUIN, "WAIST"), at_rest("WAIST", shift=(0, 0, -0.02))
    result = solver.solve(target, seed)
    assert_solves(solver, result, target, seed)
    assert not result.restarted


def random_tree(rng, size):
    links = [Link("root", joint_type="free")]
    for index in range(rng.integers(4, 16)):
        kind = rng.choice(["revolute", "prismatic", "fixed"], p=[0.75, 0.15, 0.1])
        unit = size / 4 if kind == "prismatic" else 1
        middle, half = unit * rng.uniform(-2, 2), unit * rng.choice([0.3, 1.5, 3.5, np.inf])
        axis = rng.normal(size=3)
        fields = joint(axis / np.linalg.norm(axis), joint_type=kind, lower=middle - half, upper=middle + half)
        fields["T_parent_link"] = pose(size * rng.normal(size=3), rng.normal(size=3))
        parent = links[-1] if rng.random() < 0.8 else links[rng.integers(len(links))]
        links.append(Link(f"link{index}", parent.name, initial=middle, **fields))
    return Body("tree", links)


@pytest.mark.parametrize("size", [0.02, 0.3, 5])
def test_random_trees_between_any_two_links(size):
    rng = np.random.default_rng(4)
    for _ in range(40):
        body = random_tree(rng, size)
        base, link = rng.choice(body.link_names, 2, replace=False).tolist()
        solver, q = IKSolver(body, link, base), random_poses(body, body.joint_names, 5, rng)
        T_base_link = np.linalg.inv(reference_pose(body, base, q)) @ reference_pose(body, link, q)
        for target in at_rest(base, body) @ T_base_link:
            assert_solves(solver, solver.solve(target), target)
