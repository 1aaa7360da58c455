"""What a tracker achieves: its targets, the centre of mass, and then the rest pose."""

import pickle

import numpy as np
import pytest
from ik_models import FEET, HANDS, MANNEQUIN, X, Y, Z, chain, joint, pose
from scipy.spatial.transform import Rotation
from shared_models import SR1, shared
from tracking_runs import DT, G1, Run, home, humanoid

import body_tools
from benchmarks.ik_sweep import pose_errors, reference_pose
from body_tools import CollisionChecker, IKError, IKSolver, Tracker
from body_tools.onboarding import propose_sidecar

ARM = chain(joint(Z), joint(Z, 0.5 * X), tip=0.5 * X)


def kinds(step):
    return {limiter.kind for limiter in step.limited_by}


def test_a_reachable_target_is_met_and_the_rest_pose_does_not_pull_it_off():
    tracker = humanoid(weights=(1, 0.05))
    targets = home(tracker, (0.2, 0.05, 0.15))
    step = Run(tracker).hold(targets, 3)
    for hand, target in zip(HANDS, targets, strict=True):
        distance, angle = pose_errors(reference_pose(MANNEQUIN, hand, step.q, step.T_world_root), target)
        assert distance < 1e-5 and angle < 1e-4
    assert step.position_error < 1e-5 and step.limited_by == ()
    assert step.center_of_mass == pytest.approx(MANNEQUIN.center_of_mass(step.q, step.T_world_root))


@pytest.mark.parametrize("dt", [0.001, 0.1, 10])
def test_any_step_length_converges(dt):
    tracker = humanoid(rest_pose=MANNEQUIN.standard_pose + 0.05)
    targets = home(tracker, (0.1, 0, 0.1))
    assert Run(tracker, dt).hold(targets, 500 * dt).position_error < 1e-4


def test_hands_that_circle_leave_no_drift():
    tracker = humanoid()
    start, laps = home(tracker, (0.1, 0, 0.1)), []
    for _ in range(30):
        for angle in np.linspace(0, 2 * np.pi, 100, endpoint=False):
            step = tracker.step(pose(0.08 * np.array([np.cos(angle), np.sin(angle), 0])) @ start, DT)
        laps.append(step.q)
    assert step.position_error < 1e-3 and np.abs(laps[-1] - laps[4]).max() < 1e-3


def test_the_centre_of_mass_follows_its_target_but_yields_to_the_hands():
    tracker = humanoid()
    targets, start = home(tracker), MANNEQUIN.center_of_mass(tracker.q)
    run = Run(tracker)
    for goal in (start + np.array([0.02, 0.04, -0.05]), start[:2] - 0.02):
        step = run.hold(targets, 2, center_of_mass=goal)
        assert step.center_of_mass[: len(goal)] == pytest.approx(goal, abs=1e-3)
    step = run.hold(targets, 3, center_of_mass=start + np.array([0, 0.5, 0]))
    assert step.position_error < 1e-3 and "balance" in step.limited_by
    assert run.margins().min() >= 0.02


def test_weights_decide_a_compromise_as_in_the_solver():
    slider = chain(joint(X, joint_type="prismatic"))
    targets, options = [pose(0.1 * X), pose(1.3 * X)], {"weights": [(1, 1), (2, 2)]}
    step = Run(Tracker(slider, ["j0", "tip"], "base", **options)).hold(targets, 2)
    assert step.q == pytest.approx(
        IKSolver(slider, ["j0", "tip"], "base", **options).solve(targets).q, abs=1e-4
    )


def test_an_axis_without_weight_is_free():
    tracker = Tracker(MANNEQUIN, HANDS[0], weights=(1, 1, 1, 1, 1, 0), avoid_collisions=False)
    target = home(tracker)[0] @ pose(turn=(0, 0, 1.0))
    step = Run(tracker).hold(target, 1)
    assert step.orientation_error < 1e-6 and step.q == pytest.approx(MANNEQUIN.standard_pose, abs=1e-6)


@pytest.mark.parametrize("distance", [1.0, 1.0005, 1.02, 3, 1e200])
@pytest.mark.parametrize("acceleration", [None, 20])
def test_an_arm_stretches_toward_a_far_target_without_chatter_and_comes_back(distance, acceleration):
    tracker = Tracker(ARM, "tip", position_only=True, rest_pose=[0, 1], max_acceleration=acceleration)
    tracker.reset([0, 1])
    run, near = Run(tracker), home(tracker)[0, :3, 3]
    step = run.hold((0, distance, 0), 4)
    assert run.poses_of("tip")[-1, :3, 3] == pytest.approx(Y, abs=2e-3)
    assert np.abs(run.velocities[-50:]).max() < 0.02 and run.chatter() == 0
    assert step.limited_by == (("reach: tip",) if distance > 1.01 else ())
    assert run.hold(near, 4).position_error < 1e-4
    run.assert_within_limits(2 * np.pi, acceleration or np.inf)


def test_a_straight_arm_bends_for_a_target_on_its_own_line():
    step = Run(Tracker(ARM, "tip", position_only=True)).hold((0.7, 0, 0), 2)
    assert step.position_error < 1e-4


def test_a_hand_aimed_into_the_chest_slides_along_it_and_comes_back():
    tracker = humanoid(HANDS[0], position_only=True, link_group="L_ARM", keep_balance=False)
    run, start = Run(tracker), home(tracker)[0, :3, 3]
    chest = MANNEQUIN.frame_pose("CHEST", tracker.q)[:3, 3] + (0.02, 0, 0.1)
    step = run.hold(chest, 2)
    assert any("CHEST" in limiter.names for limiter in step.limited_by if limiter.kind == "collision")
    assert np.abs(step.velocity).max() < 0.1
    before = run.poses_of(HANDS[0])[-1, 2, 3]
    run.hold(chest + 0.06 * Z, 2)
    assert run.poses_of(HANDS[0])[-1, 2, 3] > before + 0.02
    assert run.hold(start, 4).q == pytest.approx(MANNEQUIN.standard_pose, abs=0.01)
    assert run.chatter() == 0
    run.assert_clear(CollisionChecker(MANNEQUIN))


def test_only_the_joints_that_serve_move():
    arm = Tracker(MANNEQUIN, HANDS[0])
    assert arm.bases == ("CHEST",) and not arm.keeps_balance
    assert arm.movable_joints == IKSolver(MANNEQUIN, HANDS[0]).movable_joints
    crouched = MANNEQUIN.configuration({"L_KNEE": 1.0}, MANNEQUIN.standard_pose)
    arm.reset(crouched)
    assert Run(arm).hold(None, 1).q == pytest.approx(crouched)
    assert (arm.T_world_root == MANNEQUIN.T_world_root).all()
    whole = Tracker(MANNEQUIN, HANDS[0], keep_balance=True)
    assert whole.bases == FEET and {"HEAD", "R_ELBOW", "L_ANKLE_R"} <= set(whole.movable_joints)


def test_with_no_base_the_root_floats():
    tracker = Tracker(MANNEQUIN, "WAIST", keep_balance=False)
    tracker.set_bases([])
    goal = pose((1, 2, 1), (0.3, 0, 2))
    assert Run(tracker).hold(goal, 4).T_world_root == pytest.approx(goal, abs=1e-6)


def test_every_form_of_a_target_gives_the_same_motion():
    matrices = home(humanoid(), (0.05, 0, 0))
    sevens = [(*T[:3, 3], *Rotation.from_matrix(T[:3, :3]).as_quat()) for T in matrices]
    forms = [matrices, list(matrices), matrices.tolist(), sevens, np.array(sevens), (matrices[0], sevens[1])]
    steps = [humanoid().step(form, DT) for form in forms]
    assert all(step.q == pytest.approx(steps[0].q, abs=1e-9) for step in steps)
    one = [
        humanoid(HANDS[0]).step(form, DT).q for form in (matrices[0], matrices[:1], sevens[0], [sevens[0]])
    ]
    assert np.ptp(one, axis=0).max() < 1e-9
    assert humanoid().step([None, sevens[1]], DT).position_errors[0] == 0


def test_a_step_can_be_pickled():
    step = Tracker(ARM, "tip", position_only=True, max_velocity=0.1).step((0, 1, 0), DT)
    limiter = pickle.loads(pickle.dumps(step)).limited_by[0]
    assert (limiter, limiter.kind, limiter.names) == ("velocity_limit: j0", "velocity_limit", ("j0",))


GOOD = np.array([np.eye(4)] * 2)


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ((GOOD * np.nan, DT), "non-finite"),
        (([GOOD[0], (0, 0, np.inf, 0, 0, 0, 1)], DT), "non-finite"),
        ((GOOD[:1], DT), "one for each of the 2 links"),
        ((GOOD * 2, DT), "not a rigid"),
        (([(0, 0, 0), (0, 0, 0)], DT), "position_only"),
        (([GOOD[0], [0] * 7], DT), "zero"),
        (("left", DT), "a target is"),
        *(((GOOD, dt), "dt must be") for dt in (0, -1, np.nan, np.inf, None, "1")),
        *(
            ((GOOD, DT, center), "center_of_mass")
            for center in ((0,), (0, np.nan), "middle", np.zeros((2, 2)))
        ),
    ],
)
def test_bad_input_raises_and_leaves_the_state_as_it_was(arguments, cause):
    disturbed, plain = (Run(humanoid(max_acceleration=30)) for _ in range(2))
    targets = home(plain.tracker, [(0.1, -0.3, 0.1), (0.1, 0.3, 0.1)])
    disturbed.hold(targets, 0.2)
    with pytest.raises(IKError, match=cause):
        disturbed.tracker.step(*arguments)
    for call, bad in ((disturbed.tracker.reset, [np.nan] * 30), (disturbed.tracker.set_bases, ["HEAD"])):
        with pytest.raises(IKError):
            call(bad)
    assert (disturbed.hold(targets, 0.2).q == plain.hold(targets, 0.4).q).all()


@pytest.mark.parametrize(
    "options, cause",
    [
        ({"links": "L_WRIST"}, "L_WRIST_R"),
        ({"max_velocity": 0}, "max_velocity must be"),
        ({"max_velocity": {"KNEE": 1}}, "L_KNEE"),
        ({"max_acceleration": np.nan}, "max_acceleration must be"),
        ({"clearance": -1}, "clearance must be"),
        ({"balance_margin": "wide"}, "balance_margin must be"),
        ({"rest_pose": [0]}, "rest_pose"),
        ({"keep_balance": "yes"}, "keep_balance must be"),
        ({"keep_balance": True, "bases": "CHEST"}, "a foot on the floor"),
        ({"avoid_collisions": CollisionChecker(ARM)}, "another body"),
        ({"tasks": [1]}, "list of Task"),
        ({"body": ARM, "links": "tip", "keep_balance": True}, "no feet"),
    ],
)
def test_bad_options_are_named(options, cause):
    with pytest.raises(IKError, match=cause):
        Tracker(**{"body": MANNEQUIN, "links": HANDS, **options})


def test_a_reset_forgets_all_that_went_before():
    used, fresh = humanoid(), humanoid()
    targets = home(used, [(0.1, -0.3, 0.1), (0.1, 0.3, 0.1)])
    Run(used).hold(targets[::-1].copy(), 1)
    used.reset(MANNEQUIN.standard_pose)
    assert (Run(used).hold(targets, 1).q == Run(fresh).hold(targets, 1).q).all()


def teleoperation(body, start):
    """1,600 ticks at 100 Hz: far ahead, to each side, across the chest, overhead, to the floor, and home."""
    floor = body.frame_pose(body.sole_frames[0].name, body.standard_pose)[2, 3]
    height, apart = start[0, 2, 3] - floor, start[0, 1, 3] - start[1, 1, 3]
    stops = [(0, 0, 0), (0.7, 0, 0.2), (0.1, 0.6, 0.1), (0.1, -0.6, 0.1), (0.1, 0, 0.2), (0.2, 0, 0.7)]
    stops += [(0.3, 0, -0.6), (0, 0, 0), (0, 0, 0)]
    shifts = height * np.repeat(np.array(stops)[:, None], 2, axis=1)
    shifts[4, :, 1] = -0.6 * apart, 0.6 * apart
    for tick in range(1600):
        stop, share = tick // 200, (1 - np.cos(np.pi * (tick % 200) / 200)) / 2
        targets = start.copy()
        targets[:, :3, 3] += (1 - share) * shifts[stop] + share * shifts[stop + 1]
        yield targets


@pytest.mark.parametrize("acceleration", [None, 30])
@pytest.mark.parametrize(
    "model, hands",
    [
        ("demo", HANDS),
        (SR1, ("LARM_WRIST_R", "RARM_WRIST_R")),
        (G1, ("left_rubber_hand", "right_rubber_hand")),
        ("humanoids/h2/H2.urdf", ("left_wrist_yaw_link", "right_wrist_yaw_link")),
        ("humanoids/t1/T1_serial.urdf", ("left_hand_link", "right_hand_link")),
    ],
)
def test_teleoperation(model, hands, acceleration, tmp_path):
    body = MANNEQUIN if model == "demo" else body_tools.load(shared(model))
    if not body.feet:
        propose_sidecar(shared(model)).write(tmp_path / "robot.yaml")
        body = body_tools.load(tmp_path / "robot.yaml")
    checker = CollisionChecker(body)
    options = {"weights": (1, 0.05), "max_velocity": 3, "max_acceleration": acceleration}
    tracker = Tracker(body, hands, keep_balance=True, avoid_collisions=checker, **options)
    run, start = Run(tracker), home(tracker)
    for targets in teleoperation(body, start):
        run.step(targets)
    assert np.abs(run.velocities[2:1390]).max(axis=1).min() > 0, "frozen"
    assert run.hold(start, 5).position_error < 1e-4
    assert run.q[-1] == pytest.approx(body.standard_pose, abs=0.01)
    assert not checker.batch_collides(run.q, run.roots, threads=1).any()
    assert min(step.support_margin for step in run.steps) >= 0.02 and run.margins().min() > 0.019
    # Where the contacts change, a joint may rock for a few steps. How often depends on rounding.
    assert run.chatter() <= 6
    run.assert_within_limits(3, acceleration or np.inf)
