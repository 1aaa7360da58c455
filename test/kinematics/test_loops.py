"""IK keeps closed the loops that it moves, or fails and names the loop."""

import json
import pickle
from dataclasses import replace

import numpy as np
import pytest
from ik_models import FEET, MANNEQUIN, X, Y, Z, assert_at, assert_solves, at_rest, joint, pose
from loop_models import assert_closed, closing, four_bar, with_parallel_ankles
from shared_models import PROJECT, shared

import body_tools
from benchmarks.ik_sweep import reference_pose, within_limits
from body_tools import Balance, Body, IKError, IKSolver, kinematics
from body_tools.cli.main import main
from body_tools.model.parts import ExtraJoint, Link

CASE = PROJECT / "test/cases/closed-loop-ignored/fourbar.body"
LOOP = "the loop between 'coupler' and 'rocker'"
PARALLEL = with_parallel_ankles()


def crank_at(angle):
    return 0.2 * np.array([-np.sin(angle), np.cos(angle), 0])


def standing(body):
    """The standard pose with its loops closed: with no roll, each linkage is a parallelogram."""
    values = {f"{side}_ANKLE_P": MANNEQUIN.standard_pose[MANNEQUIN.joint_index("L_ANKLE_P")] for side in "LR"}
    values |= {f"{side}_CROSS_{name}": -values["L_ANKLE_P"] for side in "LR" for name in "AB"}
    return body.configuration(values, body.standard_pose)


@pytest.fixture(params=[PARALLEL, with_parallel_ankles(False)], ids=["passive ankles", "ankles with ids"])
def biped(request):
    return request.param


def test_the_command_moves_the_whole_parallelogram(capsys):
    assert main(["ik", str(CASE), "--target", "coupler=-0.1,0.17320508,0", "--json"]) == 0
    joints = json.loads(capsys.readouterr().out)["joints"]
    assert np.degrees(list(joints.values())) == pytest.approx([30, -30, 30], abs=1e-3)


@pytest.mark.parametrize("ids", [(0, 1, 2), (0, -1, -1), (-1, -1, 0)])
def test_a_parallelogram_stays_one(ids):
    body = four_bar(ids=ids)
    solver = IKSolver(body, "coupler", position_only=True)
    for angle in np.radians(np.arange(-85, 86, 10)):
        result = solver.solve(crank_at(angle))
        assert result.success, result.message
        assert result.q == pytest.approx(
            body.configuration({"crank": angle, "coupler": -angle, "rocker": angle}), abs=1e-3
        )


def test_a_linkage_is_never_assembled_another_way():
    """The crank turns fully. The rocker swings above the ground, and only a rebuilt one would hang below."""
    links = four_bar().links
    links = [*links[:2], replace(links[2], T_parent_link=pose(0.1 * Y)), links[3]]
    body = Body(
        "rocker", links, extra_joints=[closing("hinge", "coupler", "rocker", (0.3, 0.15, 0), 0.25 * Y)]
    )
    crank, rocker = IKSolver(body, "coupler", position_only=True), IKSolver(body, "rocker", weights=(0, 1))
    turned = crank.solve_many([crank_at(angle) / 2 for angle in np.linspace(-3.1, 3.1, 30)])
    assert all(result.success and abs(result.q[2]) < 1 for result in turned)
    for angle in np.linspace(2, 4.2, 12):
        result = rocker.solve(pose(turn=angle * Z), max_restarts=100)
        assert result.reason == "out_of_reach"
        assert_closed(body, result.q)


def test_a_loose_tolerance_does_not_loosen_the_loop():
    body = four_bar(rocker=0.25)
    result = IKSolver(body, "coupler", position_only=True).solve(crank_at(0.5), position_tolerance=0.02)
    assert result.success
    assert_closed(body, result.q)


@pytest.mark.parametrize("ids", [(0, 1, 2), (0, -1, -1)])
def test_a_loop_that_is_open_at_zero_is_closed(ids):
    body = four_bar(rocker=0.27, coupler=0.25, ids=ids)
    result = IKSolver(body, "coupler", position_only=True).solve(crank_at(0.3))
    assert result.success, result.message
    assert_closed(body, result.q)


def test_a_loop_that_cannot_close_is_named():
    result = IKSolver(four_bar(rocker=2), "coupler", position_only=True).solve(crank_at(0.3))
    assert result.reason == "loop_open"
    assert LOOP in result.message
    assert pickle.loads(pickle.dumps(result)).message == result.message


@pytest.mark.parametrize(
    ("body", "joints"), [(four_bar(lower=-0.2, upper=0.2), None), (four_bar(), ["crank", "coupler"])]
)
def test_a_target_that_the_loop_forbids_fails_with_the_loop_closed(body, joints):
    result = IKSolver(body, "coupler", position_only=True, joints=joints).solve(crank_at(0.8))
    assert result.reason == "out_of_reach"
    assert LOOP in result.message
    assert within_limits(body, result.q)
    assert_closed(body, result.q)


@pytest.mark.parametrize("method", ["ccd", "two_link"])
def test_the_other_methods_refuse(method):
    with pytest.raises(IKError, match=LOOP) as caught:
        IKSolver(four_bar(), "coupler", method=method)
    assert caught.value.reason == "unsuitable_chain"


def test_bars_may_lie_side_by_side_on_a_pin_and_have_any_axes():
    flat = four_bar()
    turned = replace(flat.link("rocker"), T_parent_link=pose((0.3, 0, 0.02), np.pi / 2 * X), axis=Y)
    pin = closing("hinge", "coupler", "rocker", 0.3 * X, -0.2 * Z)
    body = Body("turned", [*flat.links[:3], turned], extra_joints=[pin])
    result = IKSolver(body, "coupler", position_only=True).solve(crank_at(0.5))
    assert result.success, result.message
    assert result.q == pytest.approx([0.5, -0.5, 0.5], abs=1e-4)


@pytest.mark.parametrize("kind", ["ball", "hinge", "piston", "fixed"])
def test_random_spatial_loops(kind):
    """Two random arms are joined where they are in one pose, and must reach that pose from another."""
    rng = np.random.default_rng(8)
    for _ in range(15):
        links = [Link("root", joint_type="free")]
        for index in range(9):
            axis = rng.normal(size=3)
            fields = joint(axis / np.linalg.norm(axis), joint_type="prismatic" if index == 6 else "revolute")
            fields["T_parent_link"] = pose(0.2 * rng.normal(size=3), rng.normal(size=3))
            parent = "root" if index in (0, 4) else links[-1].name
            links.append(Link(f"j{index}", parent, joint_id=index if index < 5 else -1, **fields))
        tree, q = Body("tree", links), rng.uniform(-1, 1, 9)
        T_first = pose(0.1 * rng.normal(size=3), rng.normal(size=3))
        T_second = np.linalg.inv(reference_pose(tree, "j8", q)) @ reference_pose(tree, "j3", q) @ T_first
        body = Body("loop", links, extra_joints=[ExtraJoint(kind, ("j3", "j8"), Y, T_first, T_second)])
        base, link = rng.choice(body.link_names, 2, replace=False).tolist()
        seed = q + rng.uniform(-0.15, 0.15, 9)
        T_base_link = np.linalg.inv(reference_pose(body, base, q)) @ reference_pose(body, link, q)
        solver, target = IKSolver(body, link, base), reference_pose(body, base, seed) @ T_base_link
        result = solver.solve(target, seed)
        assert_solves(solver, result, target, seed)
        assert_closed(body, result.q)


def test_a_leg_with_a_parallel_ankle(biped):
    rng, solver = np.random.default_rng(1), IKSolver(biped, "l_sole")
    assert {"L_MOTOR_A", "L_ROD_B"} <= {*solver.movable_joints} & {*solver.required_joints}
    targets = [
        at_rest("l_sole", shift=rng.uniform((-0.1, -0.05, 0.03), 0.1))
        @ pose(turn=rng.uniform(-0.15, 0.15, 3))
        for _ in range(30)
    ]
    seed = standing(biped)
    for target, result in zip(targets, solver.solve_many(targets, seed), strict=True):
        assert_solves(solver, result, target, seed)
        assert_closed(biped, result.q)
        assert not result.restarted
        assert all(name.startswith("L_") for name in result.moved_joints)


def test_the_whole_body_on_both_feet_from_a_seed_with_unmeasured_joints(biped):
    solver, target = IKSolver(biped, "WAIST"), at_rest("WAIST", shift=(0.02, 0.05, -0.05))
    for result in (
        solver.solve(target),
        pickle.loads(pickle.dumps(solver)).solve(target, avoid_collisions=True),
    ):
        assert_closed(biped, result.q)
        assert_solves(solver, result, target, standing(biped))


def test_unmeasured_joints_do_not_count_as_a_step(biped):
    result = IKSolver(biped, "WAIST").solve(at_rest("WAIST", shift=-0.002 * Z), max_joint_step=0.05)
    assert result.success, result.message
    assert_closed(biped, result.q)


def test_passive_joints_that_the_seed_gives_place_the_bases():
    seed = PARALLEL.configuration({"L_ANKLE_P": -0.3, "R_ANKLE_P": -0.3}, PARALLEL.standard_pose)
    solver, target = IKSolver(PARALLEL, "WAIST"), at_rest("WAIST", shift=-0.02 * Z)
    result = solver.solve(target, seed)
    assert_solves(solver, result, target, seed)
    assert_closed(PARALLEL, result.q)


def test_a_path_keeps_the_loops_closed(biped):
    solver = IKSolver(biped, "WAIST")
    targets = [at_rest("WAIST", shift=(0, 0.05 * np.sin(t), -0.02 * t)) for t in np.linspace(0, 3, 20)]
    path = solver.solve_path(targets, max_joint_step=0.1)
    assert len(path.q) == 20, path.message
    for target, result in zip(targets, path.results, strict=True):
        assert_closed(biped, result.q)
        assert_solves(solver, result, target, standing(biped))


def test_straight_knees_still_bend_forward(biped):
    result = IKSolver(biped, "WAIST").solve(pose(-0.05 * Z) @ biped.T_world_root, np.zeros(len(biped.joints)))
    assert (result.success, result.restarted) == (True, False)
    assert_closed(biped, result.q)


def test_balance_keeps_the_loops_closed(biped):
    balance = Balance(biped)
    shifted, widened = balance.move_center_of_mass("left"), balance.set_stance_width(0.3)
    for result, feet in ((shifted, FEET), (widened, FEET[:1])):
        assert result.success, result.message
        assert_closed(biped, result.q)
        for foot in feet:
            assert_at(biped, result, foot, at_rest(foot))


def test_a_loop_off_the_way_is_left_alone_unless_it_is_past_a_limit():
    solver, target = IKSolver(PARALLEL, "L_WRIST_R", position_only=True), (0.3, 0.2, 1.0)
    result = solver.solve(target)
    assert result.success
    assert not any("ANKLE" in name or "CROSS" in name for name in result.moved_joints)
    ankle = PARALLEL.link("L_ANKLE_P").upper + 0.01
    seed = PARALLEL.configuration(
        {
            "L_ANKLE_P": ankle,
            **{f"L_{p}_{n}": s * ankle for p, s in (("MOTOR", 1), ("CROSS", -1)) for n in "AB"},
        },
        standing(PARALLEL),
    )
    result = solver.solve(target, seed)
    assert result.success, result.message
    assert within_limits(PARALLEL, result.q)
    assert_closed(PARALLEL, result.q)


def test_close_loops_computes_the_passive_joints():
    assert kinematics.close_loops(PARALLEL, PARALLEL.standard_pose) == pytest.approx(
        standing(PARALLEL), abs=1e-7
    )
    for angle in (1.4, -1.4, 2.5):
        closed = kinematics.close_loops(four_bar(ids=(0, -1, -1)), [angle, 0, 0])
        assert closed == pytest.approx([angle, -angle, angle], abs=1e-5)
    with pytest.raises(IKError, match=LOOP) as caught:
        kinematics.close_loops(four_bar(), [0.5, 0, 0])
    assert caught.value.reason == "loop_open"


@pytest.mark.parametrize(
    ("name", "link", "values"),
    [
        ("misc/ClosedLinkSample.body", "J1", {"J0": 0.4, "J1": -0.4, "J3": 0.4}),
        ("Robotiq/2F-85.body", "Finger1_finger", {"Finger1_knuckle": 0.4}),
        ("DoubleArmV7/DoubleArmV7S.body", "HANDSLNK_I", {"PUSHROD": -0.02}),
    ],
)
def test_choreonoids_own_linkages_move(name, link, values):
    body = body_tools.load(shared(f"reference/models/{name}"))
    target = reference_pose(body, link, body.configuration(values, body.standard_pose))
    result = IKSolver(body, link, position_only=True).solve(target)
    assert result.success, result.message
    assert len(result.moved_joints) >= 3
