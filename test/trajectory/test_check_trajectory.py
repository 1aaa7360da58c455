"""check_trajectory, against the calls that answer for one pose or one motion."""

import pickle

import numpy as np
import pytest
from motions import bump, ease, feet_of, following, leaning, standing, walking
from scipy.spatial.transform import Rotation
from shared_models import SR1, shared

import body_tools
from body_tools import CollisionChecker, IKError, InputError, check_trajectory
from body_tools.geometry.primitives import Box, Sphere
from body_tools.kinematics.trajectory import Stretch

G1 = "humanoids/g1/g1.yaml"
HRP4C = "reference/models/HRP4C/HRP4C.body"


@pytest.fixture(scope="module")
def body():
    return body_tools.load(body_tools.DEMO_MODEL)


def load(model):
    return body_tools.load(shared(model) if model else body_tools.DEMO_MODEL)


def frames_of(report, kind):
    return sorted({finding.frame for finding in report.findings if finding.kind == kind})


def wandering(body, count, size, seed):
    """Every joint and the root swing at their own rates."""
    random = np.random.default_rng(seed)
    waves = np.sin(np.outer(np.linspace(0, 4, count), random.uniform(-2, 2, len(body.joints) + 6)))
    roots = np.tile(body.T_world_root, (count, 1, 1))
    roots[:, :3, :3] = Rotation.from_rotvec(size * waves[:, :3]).as_matrix()
    roots[:, :3, 3] += 0.2 * size * waves[:, 3:6]
    return body.standard_pose + size * waves[:, 6:], roots


@pytest.mark.parametrize("model", [None, SR1, G1])
@pytest.mark.parametrize("toe_off", [0, 0.08])
def test_a_slow_walk_is_sound(model, toe_off):
    body = load(model)
    poses, roots = walking(body, toe_off=toe_off)
    checker = CollisionChecker(body, self_collision=model != G1)
    report = check_trajectory(body, poses, 0.02, roots, checker)
    assert report.ok and report, report.stretches


@pytest.mark.parametrize("model", [None, G1, HRP4C])
@pytest.mark.parametrize("count", [8, 150])
def test_collisions_are_those_of_a_loop_over_motion_collision(model, count):
    body = load(model)
    checker = CollisionChecker(body).with_body("ball", Sphere(0.05), (0.15, 0.25, 0.9, 0, 0, 0, 1))
    for pair in checker.colliding(body.standard_pose):
        checker = checker.with_allowed(*pair)
    poses, roots = wandering(body, count, 0.3, count)
    report = check_trajectory(body, poses, 1, roots, checker, check_feet=False)
    found = [each for each in report.findings if each.kind == "collision"]
    assert found
    for frame in range(count):
        after = min(frame + 1, count - 1)
        here = {each.names: each.fraction for each in found if each.frame == frame}
        contact = checker.motion_collision(poses[frame], poses[after], roots[frame], roots[after])
        assert all(here[pair] == 0 for pair in checker.colliding(poses[frame], roots[frame]))
        if contact and contact.pair not in here:
            # Either search may count a miss by less than its tolerance.
            assert not checker.motion_collision(poses[frame], poses[after], roots[frame], roots[after], 1e-6)
        elif here:
            assert checker.motion_collision(poses[frame], poses[after], roots[frame], roots[after], 3e-4)
            assert not contact or min(here.values()) == pytest.approx(contact.fraction, abs=0.1)


@pytest.mark.parametrize("frame", [0, 498, 499, 500, 1000])
def test_a_thin_wall_between_two_free_poses_is_found_in_the_earlier(body, frame):
    poses, roots = standing(body, 1002)
    roots[frame + 1 :, 0, 3] += 2
    checker = CollisionChecker(body).with_body("wall", Box((0.001, 2, 4)), (1, 0, 0, 0, 0, 0, 1))
    assert not checker.batch_collides(poses, roots).any()
    report = check_trajectory(body, poses, 0.01, roots, checker)
    assert frames_of(report, "collision") == frames_of(report, "foot_slip") == [frame]


def test_one_pose_is_a_trajectory(body):
    assert check_trajectory(body, [body.standard_pose], 0.01).ok
    checker = CollisionChecker(body).with_body("ball", Sphere(0.1), body.T_world_root)
    assert frames_of(check_trajectory(body, [body.standard_pose], [5], None, checker), "collision") == [0]


@pytest.mark.parametrize("model", [None, G1, HRP4C])
@pytest.mark.parametrize("size", [0.02, 0.1, 1.5])
def test_balance_margins_are_those_of_support(model, size):
    body = load(model)
    checker = CollisionChecker(body, self_collision=False)
    checker = checker.with_attached("load", Sphere(0.05), body.link_names[-1], mass=3)
    poses, roots = wandering(body, 40, size, 1)
    report, balance = check_trajectory(body, poses, 1, roots, checker), body_tools.Balance(body, checker)
    names = {each.frame: each.names for each in report.findings if each.kind == "balance"}
    for frame, margin in enumerate(report.margins["balance"]):
        try:
            support = balance.support(poses[frame], roots[frame])
        except IKError:
            assert margin == -np.inf and frame in names
        else:
            assert margin == pytest.approx(support.margin, abs=1e-6)
            assert names.get(frame) == (support.feet if support.margin < 0 else None)


def test_a_balance_margin_is_asked_for(body):
    poses, roots = standing(body, 3)
    margin = body_tools.Balance(body).support().margin
    assert check_trajectory(body, poses, 1, roots, balance_margin=margin - 1e-4).ok
    assert frames_of(check_trajectory(body, poses, 1, roots, balance_margin=margin + 1e-4), "balance") == [
        0,
        1,
        2,
    ]


def test_limits_and_speed_name_the_joint_and_the_frame(body):
    slot = body.joint_index("NECK_Y")
    joint, (poses, _) = body.joints[slot], standing(body, 6)
    poses[:, slot] = joint.upper
    poses[3:5, slot] += 0.01
    times = [0, 1, 2, 2 + 0.009 / joint.velocity_upper, 3, 3 + 0.011 / joint.velocity_upper]
    report = check_trajectory(body, poses, times)
    assert report.stretches == [
        Stretch("velocity_limit", 2, 2, ("NECK_Y",), pytest.approx(joint.velocity_upper / 9)),
        Stretch("position_limit", 3, 4, ("NECK_Y",), pytest.approx(0.01)),
    ]
    assert pickle.loads(pickle.dumps(report)).findings == report.findings
    assert frames_of(check_trajectory(body, poses, 1, max_velocity=0.009), "velocity_limit") == [2, 4]
    assert (
        frames_of(check_trajectory(body, poses, times, max_velocity={"NECK_Y": 99}), "velocity_limit") == []
    )


def test_a_mimic_joint_is_judged_by_its_leader():
    body = body_tools.load_urdf("""<robot name="r"><link name="a"/><link name="b"/><link name="c"/>
        <joint name="lead" type="revolute"><parent link="a"/><child link="b"/>
          <limit lower="-2" upper="2" velocity="1" effort="1"/></joint>
        <joint name="follow" type="revolute"><parent link="b"/><child link="c"/>
          <limit lower="-1" upper="1" velocity="1" effort="1"/><mimic joint="lead" multiplier="2"/></joint>
        </robot>""")
    report = check_trajectory(body, [[0, 9], [0.6, 0]], 1)
    assert [each[:3] for each in report.findings] == [
        ("velocity_limit", 0, ("follow",)),
        ("position_limit", 1, ("follow",)),
    ]
    assert any("no foot_links" in warning for warning in report.warnings)


@pytest.mark.parametrize("axis", [0, 1, 2])
@pytest.mark.parametrize("sign", [1, -1])
def test_feet_that_move_with_the_root_slip_only_while_they_move(body, axis, sign):
    poses, roots = standing(body, 100)
    roots[:, axis, 3] += sign * 0.03 * ease((np.arange(100) - 40) / 20)
    roots[:, :3, 3] += np.random.default_rng(0).normal(0, 2e-5, (100, 3))
    frames = frames_of(check_trajectory(body, poses, 0.01, roots), "foot_slip")
    assert set(range(43, 56)) <= set(frames) <= set(range(40, 60))


def test_a_slow_creep_is_a_slip(body):
    poses, roots = standing(body, 2000)
    roots[:, 0, 3] += np.linspace(0, 0.005, 2000)
    assert frames_of(check_trajectory(body, poses, 0.01, roots), "foot_slip")[:900] == list(range(900))
    assert check_trajectory(body, poses, 0.01, roots, slip_tolerance=0.006).ok
    assert check_trajectory(body, poses, 0.01, roots, check_feet=False).ok


def test_one_foot_that_twists_on_the_spot_slips(body):
    poses, roots = leaning(body, np.zeros((50, 3)))
    feet = feet_of(body, poses, roots)
    feet[:, 1, :3, :3] = Rotation.from_rotvec(np.outer(bump(50, 10, 40), (0, 0, 0.1))).as_matrix()
    report = check_trajectory(body, following(body, roots, feet)[0], 0.02, roots)
    assert {(each.kind, each.names) for each in report.findings} == {("foot_slip", (body.right_foot.link,))}


def test_rolling_over_the_toes_is_no_slip(body):
    poses, roots = leaning(body, np.zeros((50, 3)))
    feet = feet_of(body, poses, roots)
    toe = max(body_tools.Balance(body).support().polygon.tolist())
    turns = Rotation.from_rotvec(np.outer(bump(50, 0, 49), (0, 0.3, 0))).as_matrix()[:, None]
    feet[..., :3, 3] = (turns @ (feet[..., :3, 3] - toe)[..., None])[..., 0] + toe
    feet[..., :3, :3] = turns
    assert frames_of(check_trajectory(body, following(body, roots, feet)[0], 0.1, roots), "foot_slip") == []


def test_progress_counts_every_pose_and_clearance_is_measured_on_request(body):
    poses, roots = wandering(body, 1100, 0.05, 0)
    counts = []
    report = check_trajectory(body, poses, 0.01, roots, measure_clearance=True, progress=counts.append)
    assert sum(counts) == 1100 and len(counts) > 1
    exact = CollisionChecker(body).batch_distance(poses)
    assert report.margins["collision"].clip(0) == pytest.approx(exact, abs=0.0015)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"dt": 0}, "above 0"),
        ({"dt": np.nan}, "above 0"),
        ({"dt": None}, "above 0"),
        ({"dt": "soon"}, "number of seconds"),
        ({"dt": [0, 1]}, "each of the 3 poses"),
        ({"dt": [0, 1, 1]}, "pose 2 is at 1 s"),
        ({"dt": [0, np.inf, 2]}, "pose 1"),
        ({"poses": np.zeros((3, 2))}, "shape"),
        ({"T_world_root": np.zeros((2, 7))}, "T_world_root"),
        ({"checker": "all"}, "CollisionChecker"),
        ({"max_velocity": -1}, "max_velocity"),
        ({"max_velocity": {"NECK": 1}}, "NECK_Y"),
        ({"slip_tolerance": np.nan}, "slip_tolerance"),
        ({"balance_margin": np.nan}, "balance_margin"),
    ],
)
def test_bad_input_is_refused(body, change, words):
    with pytest.raises(InputError, match=words):
        check_trajectory(body, **{"poses": standing(body, 3)[0], "dt": 0.1, **change})


def test_poses_that_cannot_be_checked_are_never_ok(body):
    poses, roots = standing(body, 3)
    for bad in (poses[:0], poses[0], poses * np.nan):
        with pytest.raises(InputError):
            check_trajectory(body, bad, 0.1)
    roots[2, 0, 3] = 1e30
    with pytest.raises(InputError, match="from the world's origin"):
        check_trajectory(body, poses, 0.1, roots)
