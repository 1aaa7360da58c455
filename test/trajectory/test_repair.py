"""repair_trajectory: it mends, changes little, keeps the feet, and says what it cannot mend."""

import numpy as np
import pytest
from motions import bump, ease, feet_of, leaning, standing, walking
from shared_models import SR1, shared
from small_models import saved

import body_tools
from body_tools import CollisionChecker, InputError, check_trajectory, repair_trajectory
from body_tools.geometry.primitives import Box, Sphere
from body_tools.geometry.transforms import transform

COUNT, DT = 100, 0.02
FRAMES, BUMP = np.arange(COUNT), bump(COUNT, 30, 70)


@pytest.fixture(scope="module")
def body():
    return body_tools.load(body_tools.DEMO_MODEL)


def mended(body, poses, roots, checker=None, dt=DT, **options):
    """Repair, and hold the result to all that every repair promises."""
    given = poses.copy(), roots.copy()
    repair = repair_trajectory(body, poses, dt, roots, checker, **options)
    assert np.array_equal(poses, given[0]) and np.array_equal(roots, given[1])
    assert not repair.before.ok
    assert repair and repair.report.ok, repair.report.stretches
    assert check_trajectory(body, repair.poses, dt, repair.T_world_root, checker, **options).ok
    same = np.setdiff1d(np.arange(len(poses)), repair.changed_frames)
    assert np.array_equal(repair.poses[same], poses[same])
    assert np.array_equal(repair.T_world_root[same], roots[same])
    return repair


def changed_joints(body, repair, poses):
    return {body.joint_names[slot] for slot in np.flatnonzero((repair.poses != poses).any(axis=0))}


def bend(poses):
    return np.abs(np.diff(poses, 2, axis=0)).max()


def foot_travel(body, repair, poses, roots):
    return np.abs(feet_of(body, repair.poses, repair.T_world_root) - feet_of(body, poses, roots)).max()


def test_a_sound_trajectory_is_returned_as_it_is(body):
    poses, roots = walking(body, frames=30)
    repair = repair_trajectory(body, poses, 0.05, roots)
    assert repair and not len(repair.changed_frames)
    assert np.array_equal(repair.poses, poses) and np.array_equal(repair.T_world_root, roots)


def test_a_joint_past_its_limit_changes_alone_smoothly_and_by_no_more_than_it_must(body):
    poses, roots = standing(body, COUNT, HEAD=0.85 * BUMP)
    repair = mended(body, poses, roots)
    assert changed_joints(body, repair, poses) == {"HEAD"}
    assert np.abs(repair.poses - poses).max() == pytest.approx(repair.before.stretches[0].amount, rel=0.01)
    assert bend(repair.poses) <= bend(poses)
    assert repair.changed_frames[0] >= 34 and repair.changed_frames[-1] <= 66


def test_a_jump_is_spread_evenly_to_both_sides(body):
    poses, roots = standing(body, COUNT, NECK_Y=1.0 * (FRAMES >= 50))
    repair = mended(body, poses, roots)
    neck = repair.poses[:, body.joint_index("NECK_Y")]
    assert (np.diff(neck) > -1e-6).all() and neck + neck[::-1] == pytest.approx(1, abs=0.01)


def test_a_fault_that_needs_more_time_gets_it(body):
    poses, roots = standing(body, COUNT, NECK_Y=1.0 * (FRAMES >= 50))
    repair = mended(body, poses, roots, max_velocity=0.8)
    assert repair.changed_frames[0] > 0 and repair.changed_frames[-1] < COUNT - 1


@pytest.mark.parametrize("glitch", [0.5, -0.5])
def test_a_glitch_in_a_standing_leg_is_taken_out(body, glitch):
    poses, roots = standing(body, COUNT, L_KNEE=glitch * (FRAMES == 50))
    repair = mended(body, poses, roots)
    assert np.abs(repair.poses - body.standard_pose).max() < 0.03
    assert foot_travel(body, repair, *standing(body, COUNT)) < 1e-3


def test_an_arm_in_the_body_is_moved_just_clear(body):
    poses, roots = standing(body, COUNT, L_SHOULDER_R=-0.3 * BUMP)
    repair = mended(body, poses, roots)
    assert CollisionChecker(body).batch_distance(repair.poses).min() == pytest.approx(0.003, abs=0.001)
    assert np.abs(repair.poses - poses).max() < 0.05 and bend(repair.poses) <= 1.1 * bend(poses)
    assert not any(name.startswith("R_") or "HIP" in name for name in changed_joints(body, repair, poses))
    assert np.array_equal(repair.T_world_root, roots)


@pytest.mark.parametrize("obstacle", [Sphere(0.06), Box((0.2, 0.2, 0.002))])
@pytest.mark.parametrize("stride", [2, 33])
def test_a_hand_that_passes_through_an_obstacle_goes_round_it(body, obstacle, stride):
    poses, roots = standing(body, COUNT, L_SHOULDER_P=-1.8 * ease(FRAMES / COUNT))
    place = body.frame_pose("L_WRIST_R", poses[50])[:3, 3]
    checker = CollisionChecker(body).with_body("thing", obstacle, (*place, 0, 0, 0, 1))
    poses, roots = poses[::stride], roots[::stride]
    repair = mended(body, poses, roots, checker, DT * stride)
    assert not any(map(checker.motion_collision, repair.poses[:-1], repair.poses[1:]))
    assert np.abs(repair.poses - poses).max() < 0.5
    assert repair.changed_frames[0] > 0 and repair.changed_frames[-1] < len(poses) - 1


def test_balance_is_mended_with_the_feet_in_place(body):
    poses, roots = leaning(body, np.outer(BUMP, (0.17, 0, 0)))
    repair = mended(body, poses, roots, dt=0.04)
    margins = [s.margin for s in map(body_tools.Balance(body).support, repair.poses, repair.T_world_root)]
    assert min(margins) == pytest.approx(0.003, abs=0.001)
    assert foot_travel(body, repair, poses, roots) < 3e-4


@pytest.mark.parametrize("model", [None, SR1])
@pytest.mark.parametrize("fault", [{"sway": 0.1}, {"toe_off": 0.25}])
def test_a_walk_that_would_fall_or_scuffs_keeps_its_footprints(model, fault):
    body = body_tools.load(shared(model) if model else body_tools.DEMO_MODEL)
    poses, roots = walking(body, frames=30, **fault)
    repair = mended(body, poses, roots, dt=0.05)
    feet, before = feet_of(body, repair.poses, repair.T_world_root), feet_of(body, poses, roots)
    on_floor = before[..., 2, 3] < before[0, 0, 2, 3] + 1e-5
    assert np.abs(feet - before)[on_floor].max() < 1e-3
    assert feet[..., 2, 3].max() == pytest.approx(before[..., 2, 3].max(), abs=0.01)


def test_feet_that_slide_are_held_where_they_stood(body):
    poses, roots = standing(body, COUNT)
    roots[:, 0, 3] += 0.03 * ease((FRAMES - 40) / 10)
    repair = mended(body, poses, roots)
    assert foot_travel(body, repair, *standing(body, COUNT)) < 3e-4
    assert repair.changed_frames[0] > 20


def test_a_root_that_stands_still_stays_if_the_legs_can_mend_a_slip(body):
    poses, roots = standing(body, COUNT, L_HIP_R=0.15 * BUMP)
    repair = mended(body, poses, roots)
    assert np.array_equal(repair.T_world_root, roots)
    assert np.abs(repair.poses - body.standard_pose).max() < 1e-3


def test_what_cannot_be_mended_is_left_and_reported_and_the_rest_is_mended(body):
    poses, roots = standing(body, 20, HEAD=0.85 * bump(20, 2, 18))
    checker = CollisionChecker(body)
    for name in ("pin", "nail"):
        checker = checker.with_attached(name, Sphere(0.02), "WAIST", (-0.5, 0, 0, 0, 0, 0, 1))
    repair = repair_trajectory(body, poses, 0.1, roots, checker)
    assert not repair
    assert [each[:4] for each in repair.report.stretches] == [("collision", 0, 19, ("pin/Root", "nail/Root"))]
    assert changed_joints(body, repair, poses) == {"HEAD"}


def test_a_fixed_base_stays_and_a_mimic_joint_binds_its_leader():
    body = body_tools.load_urdf("""<robot name="r"><link name="a"/><link name="b"/><link name="c"/>
        <joint name="lead" type="revolute"><parent link="a"/><child link="b"/>
          <limit lower="-2" upper="2" velocity="9" effort="1"/></joint>
        <joint name="follow" type="revolute"><parent link="b"/><child link="c"/>
          <limit lower="-1" upper="1" velocity="3" effort="1"/><mimic joint="lead" multiplier="-2"/></joint>
        </robot>""")
    poses, roots = standing(body, COUNT, lead=0.6 * BUMP)
    repair = mended(body, body.with_mimics(poses), roots)
    assert repair.poses[:, 0].max() <= 0.5 and np.array_equal(repair.poses[:, 1], -2 * repair.poses[:, 0])
    assert np.array_equal(repair.T_world_root, roots)


@pytest.mark.parametrize("model", [None, "humanoids/g1/g1.yaml"])
@pytest.mark.parametrize("seed", [0, 2])
def test_random_arm_motions_at_uneven_times_are_mended(model, seed):
    body = body_tools.load(shared(model) if model else body_tools.DEMO_MODEL)
    random = np.random.default_rng(seed)
    arms = [name for name in body.joint_names if "shoulder" in name.lower() or "elbow" in name.lower()]
    poses, roots = standing(body, 50, **{name: random.uniform(-1.2, 1.2) * bump(50, 5, 45) for name in arms})
    repair = mended(body, poses, roots, dt=np.cumsum(random.uniform(0.03, 0.05, 50)))
    assert foot_travel(body, repair, poses, roots) < 3e-4


def test_progress_counts_the_findings_and_can_end_the_repair(body):
    poses, roots = standing(body, COUNT, HEAD=0.85 * BUMP)
    counts = []
    repair = repair_trajectory(body, poses, DT, roots, progress=counts.append)
    assert sum(counts) == len(repair.before.findings)
    with pytest.raises(ZeroDivisionError):
        repair_trajectory(body, poses, DT, roots, progress=lambda count: 1 / count)


@pytest.mark.parametrize("option", ["blend_time", "clearance"])
@pytest.mark.parametrize("value", [0, np.nan, np.inf, "1"])
def test_bad_options_are_refused(body, option, value):
    with pytest.raises(InputError, match=option):
        repair_trajectory(body, [body.standard_pose], DT, **{option: value})


@pytest.mark.parametrize("avoids", [True, False])
def test_a_trackers_motion_is_sound_or_is_made_so(body, avoids):
    tracker = body_tools.Tracker(body, "L_WRIST_R", keep_balance=True, avoid_collisions=avoids)
    home = body.frame_pose("L_WRIST_R", body.standard_pose)
    steps = [tracker.step(transform((0, -0.25 * each, 0.05 * each)) @ home, DT) for each in bump(60, 5, 55)]
    poses, roots = np.array([step.q for step in steps]), np.array([step.T_world_root for step in steps])
    if avoids:
        assert check_trajectory(body, poses, DT, roots).ok
    else:
        assert foot_travel(body, mended(body, poses, roots), poses, roots) < 3e-5


def test_no_loop_is_opened_to_mend_one_of_its_joints(tmp_path):
    body = body_tools.load(
        saved(
            tmp_path,
            "loop.body",
            """format: ChoreonoidBody
format_version: 2.0
links:
  - {name: base}
  - {name: a, parent: base, joint_type: revolute, joint_axis: Z, joint_id: 0, joint_range: [-10, 10]}
  - {name: b, parent: base, joint_type: revolute, joint_axis: Z}
extra_joints:
  - {link1_name: a, link2_name: b, joint_type: ball,
     translation_in_link1: [1, 0, 0], translation_in_link2: [1, 0, 0]}
""",
        )
    )
    poses = np.outer(bump(9, 0, 8), (0.3, 0.3))
    repair = repair_trajectory(body, poses, 0.1)
    assert np.array_equal(repair.poses, poses) and repair.report.findings[0].kind == "position_limit"
