"""Makers' legs crouch from their zero pose, with the knees the right way."""

import json

import numpy as np
import pytest
from ik_models import X, Y, Z, assert_solves, chain, changed, joint, placed, pose
from model_files import load_model
from shared_models import PROJECT

from benchmarks.ik_sweep import reference_pose
from body_tools import IKSolver, load
from body_tools.cli.main import main

CASES = PROJECT / "test/cases"
SET_BACK = CASES / "crouch-from-zero-pose/leg.urdf"


def test_a_knee_that_starts_behind_the_line_of_hip_and_ankle_crouches(capsys):
    assert main(["ik", str(SET_BACK), "--path", str(SET_BACK.with_name("lift.txt")), "--json"]) == 0
    knees = [each["joints"]["l_knee"] for each in json.loads(capsys.readouterr().out)["results"]]
    reach = np.arange(0.59, 0.545, -0.01)
    by_cosines = 2 * np.arccos(reach / (2 * np.hypot(0.3, 0.02))) + 2 * np.arctan(0.02 / 0.3)
    assert knees == pytest.approx(by_cosines, abs=1e-4)


def test_a_hip_whose_origin_lies_along_its_axis_does_not_turn_the_knee_backward(capsys):
    leg = CASES / "knee-bends-backward/leg.urdf"
    assert main(["ik", str(leg), "--move", "l_foot=0,0,0.05", "--json"]) == 0
    knee = json.loads(capsys.readouterr().out)["joints"]["l_knee"]
    assert knee == pytest.approx(2 * np.arccos(0.55 / 0.6), abs=1e-4)


@pytest.mark.parametrize("seed", range(40))
def test_made_up_legs_crouch_forward(seed):
    """The hip's joints come in any order, each origin is anywhere along its axis, and the knee is set off."""
    rng = np.random.default_rng(seed)
    axes = [*rng.permutation([X, Y, Z]), Y, *rng.permutation([X, Y])]
    points = np.array([0 * Z] * 3 + [(rng.uniform(-0.025, 0.025), 0, -0.3)] + [-0.6 * Z] * 2)
    origins = points + rng.uniform(-0.05, 0.05, (6, 1)) * axes
    signs = rng.choice([-1, 1], 6)
    offsets = np.diff(origins, axis=0, prepend=0)
    joints = [joint(sign * axis, at) for sign, axis, at in zip(signs, axes, offsets, strict=True)]
    ends = sorted(signs[3] * np.array([rng.choice([0, -0.1, -2.5]), 2.5]))
    joints[3] |= {"lower": ends[0], "upper": ends[1]}
    leg = chain(*joints, tip=-0.65 * Z - origins[-1])
    for step in (0.001, 0.02):
        path = IKSolver(leg, "tip").solve_path([pose(Z * z) for z in np.arange(step, 0.061, step) - 0.65])
        assert path.success, path.message
        assert signs[3] * path.q[-1, 3] > 0.6


def test_an_overstretched_knee_stays_so_unless_the_leg_must_shorten():
    leg = load(SET_BACK)
    solver = IKSolver(leg, "l_foot")
    for q in ([0, 0, 0.2], [0.2, 0, 0], [0, 0.03, 0]):
        assert solver.solve(reference_pose(leg, "l_foot", np.array(q))).q == pytest.approx(q, abs=1e-3)
    assert solver.solve(pose(-0.59 * Z), max_joint_step=0.1).reason == "max_joint_step"


def test_a_leg_that_is_drawn_bent_backward_keeps_that_side():
    bird = chain(joint(Y), joint(Y, (-0.15, 0, -0.25)), joint(Y, (0.15, 0, -0.25)), tip=-0.05 * Z)
    assert IKSolver(bird, "tip").solve(pose(-0.5 * Z)).q[1] < 0
    straight = np.arctan(0.15 / 0.25) * np.array([-1, 2, -1])
    assert IKSolver(bird, "tip").solve(pose(-0.6 * Z), straight).q[1] < straight[1]


@pytest.mark.parametrize(
    ("model", "foot"),
    [
        ("humanoids/g1/g1_29dof_rev_1_0.urdf", "{}_ankle_roll_link"),
        ("humanoids/h2/H2.urdf", "{}_ankle_pitch_link"),
        ("humanoids/t1/T1_serial.urdf", "{}_foot_link"),
        ("humanoids/t1/T1_locomotion.xml", "{}_foot_link"),
        ("humanoids/sigmaban/robot.urdf", "{}_foot_tip"),
        ("humanoids/wolfgang/wolfgang_description/urdf/robot.urdf", "{0[0]}_sole"),
        ("humanoids/op2/robotis_op2_description/urdf/robotis_op2.urdf.xacro", "{0[0]}_ank_roll_link"),
        ("example/talos_reduced.urdf", "{}_sole_link"),
    ],
)
def test_makers_robots_lower_the_waist_from_the_zero_pose(model, foot):
    # One maker leaves out every range.
    body = changed(load_model(model), lambda j: {"lower": -3, "upper": 3} if j.lower == j.upper else {})
    feet, zero = [foot.format(side) for side in ("left", "right")], 0 * body.standard_pose
    solver = IKSolver(body, body.root.name, feet)
    leg = body.T_world_root[2, 3] - reference_pose(body, feet[0], zero)[2, 3]
    knees = [body.joints[body.joint_index(n)].name for n in solver.movable_joints if is_knee(n)]
    assert len(knees) == 2
    for step in (0.001, 0.025):
        targets = [pose(-drop * leg * Z) @ body.T_world_root for drop in np.arange(step, 0.101, step)]
        path = solver.solve_path(targets, zero)
        assert_solves(solver, path.results[-1], targets[-1], zero)
        for knee in knees:
            assert placed(body, knee, path.results[-1])[0, 3] > reference_pose(body, knee, zero)[0, 3] + 0.02


def is_knee(joint_name):
    return "knee" in joint_name.lower() or joint_name.endswith("_4_joint")
