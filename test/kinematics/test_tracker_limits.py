"""What a tracker never breaks, and how it leaves a state that is broken."""

import numpy as np
import pytest
from ik_models import FEET, HANDS, MANNEQUIN, X, Y, Z, chain, changed, joint, pose
from loop_models import assert_closed, four_bar, with_parallel_ankles
from shared_models import shared
from tracking_runs import DT, G1, Run, home, humanoid, wandered

import body_tools
from body_tools import Body, CollisionChecker, IKError, Tracker
from body_tools.geometry.primitives import Box, Sphere
from body_tools.geometry.shapes import Shape
from body_tools.model.additional import AdditionalInfo, Foot
from body_tools.model.parts import Link, Mimic

CHECKER = CollisionChecker(MANNEQUIN)


def ball_on_rails(**fields):
    rails = [joint(axis, joint_type="prismatic", **fields) for axis in (X, Y)]
    rails[1]["collision_shapes"] = (Shape(Sphere(0.02)),)
    return chain(*rails, tip=(0, 0, 0))


@pytest.mark.parametrize("seed", range(12))
def test_random_targets_break_nothing(seed):
    random = np.random.default_rng(seed)
    speed, acceleration, dt = (
        random.uniform(0.5, 6),
        [None, 10, 50][seed % 3],
        random.choice([0.002, 0.01, 0.03]),
    )
    tracker = humanoid(max_velocity=speed, max_acceleration=acceleration, position_only=bool(seed % 2))
    run, start = Run(tracker, dt), home(tracker)
    for _ in range(8):
        center = random.normal(size=2) * 0.2 if random.uniform() < 0.3 else None
        run.hold(wandered(start, random, 0.3), dt * random.integers(5, 120), center_of_mass=center)
    while run.steps[-1].velocity.any():
        run.steps.append(tracker.brake(dt))
    run.assert_within_limits(speed, acceleration or np.inf)
    run.assert_clear(CHECKER)
    assert run.margins(25).min() >= 0.02 - 1e-5


@pytest.mark.parametrize("seed", range(3))
def test_random_targets_at_the_makers_speeds_break_nothing_on_meshes(seed):
    body, random = body_tools.load(shared(G1)), np.random.default_rng(seed)
    checker = CollisionChecker(body)
    tracker = Tracker(
        body, ["left_rubber_hand", "right_rubber_hand"], keep_balance=True, avoid_collisions=checker
    )
    run, start = Run(tracker), home(tracker)
    for _ in range(6):
        run.hold(wandered(start, random, 0.25), 0.4)
    run.assert_within_limits()
    always_near = {each.pair for each in checker.within(body.standard_pose, 0.01)}
    assert always_near and not checker.batch_collides(run.q, run.roots).any()
    for q, root in zip(run.q[::3], run.roots[::3], strict=True):
        assert {each.pair for each in checker.within(q, 0.009, root)} <= always_near


def test_pairs_that_are_always_near_do_not_freeze_the_legs():
    tracker = Tracker(body_tools.load(shared(G1)), "pelvis")
    assert Run(tracker).hold(home(tracker, (-0.03, 0.03, -0.15)), 1).position_error < 1e-4


def test_the_feet_do_not_creep_in_an_hour():
    tracker = humanoid(avoid_collisions=False)
    start, feet = home(tracker, (0.1, 0, 0)), MANNEQUIN.fk(tracker.q)
    lap = [
        pose(0.15 * np.array([np.cos(a), np.sin(a), np.sin(2 * a)])) @ start
        for a in np.arange(50) * np.pi / 25
    ]
    for tick in range(36_000):
        step = tracker.step(lap[tick % 50], 0.1)
    rows = [MANNEQUIN.link_index(foot) for foot in FEET]
    assert np.abs(MANNEQUIN.fk(step.q, step.T_world_root) - feet)[rows].max() < 1e-6


@pytest.mark.parametrize("varies", [False, True])
def test_a_joint_brakes_before_its_limit(varies):
    tracker = Tracker(
        ball_on_rails(lower=-1, upper=1), "tip", position_only=True, max_velocity=1, max_acceleration=4
    )
    random, velocity, seen = np.random.default_rng(0), np.zeros(2), set()
    for _ in range(400):
        dt = DT * random.uniform(0.5, 4) if varies else DT
        step = tracker.step((5, 0, 0), dt)
        assert np.abs(step.velocity - velocity).max() <= 4 * dt + 1e-9 and step.q[0] <= 1
        velocity, seen = step.velocity, seen | set(step.limited_by)
    assert step.q[0] == pytest.approx(1, abs=1e-6)
    assert seen == {"acceleration_limit: j0", "velocity_limit: j0", "position_limit: j0"}


def test_limited_acceleration_neither_overshoots_nor_lags_far():
    tracker = Tracker(ball_on_rails(), "tip", position_only=True, max_acceleration=5)
    run = Run(tracker, 0.005)
    run.hold((0.5, 0, 0), 2)
    assert run.q[:, 0].max() == pytest.approx(0.5, abs=1e-4)
    # The target comes at half the rate of the steps.
    errors = [run.step((0.5 + 0.4 * 0.01 * (tick // 2), 0, 0)).position_error for tick in range(300)]
    assert max(errors[-100:]) < 1.5 * 0.4 * 0.01


def test_a_mimic_joint_follows_and_its_limits_bind_its_leader():
    follower = joint(
        Z, X, mimic=Mimic("j0", -2, 0.1), lower=-0.5, upper=0.5, velocity_lower=-1, velocity_upper=1
    )
    tracker = Tracker(chain(joint(Z, velocity_lower=-9, velocity_upper=9), follower), "j0")
    run = Run(tracker)
    assert run.hold(pose(turn=Z), 2).q == pytest.approx([0.3, -0.5])
    assert run.q[:, 1] == pytest.approx(0.1 - 2 * run.q[:, 0])
    assert np.abs(run.velocities).max(axis=0) == pytest.approx([0.5, 1])


def test_a_planar_loop_stays_closed_and_an_open_one_closes_slowly():
    body = four_bar()
    tracker = Tracker(body, "rocker", "ground")
    run = Run(tracker)
    assert run.hold(pose(0.3 * X, 0.8 * Z), 1).orientation_error < 1e-4
    for q in run.q:
        assert_closed(body, q)
    tracker.reset([0.3, -0.3, 0])
    run = Run(tracker)
    assert_closed(body, run.hold(None, 2).q)
    assert np.abs(run.velocities).max() < 2


def test_parallel_ankles_stay_closed_in_a_squat():
    body = with_parallel_ankles()
    tracker = humanoid("WAIST", body)
    run = Run(tracker)
    assert run.hold(home(tracker, (-0.02, 0.04, -0.12)), 1).position_error < 1e-4
    for q in run.q[::5]:
        assert_closed(body, q)
    assert max(map(run.slip, FEET)) < 1.5e-6


@pytest.mark.parametrize("dt", [0.01, 1])
def test_a_fast_ball_does_not_jump_through_a_thin_wall(dt):
    body = ball_on_rails()
    checker = CollisionChecker(body).with_body("wall", Box((0.001, 9, 9)), pose(0.5 * X))
    tracker = Tracker(body, "tip", position_only=True, avoid_collisions=checker, max_velocity=100)
    step = Run(tracker, dt).hold((0.9, 0.1, 0), 100 * dt)
    assert step.q == pytest.approx([0.5 - 0.0305, 0.1], abs=1e-4)
    assert step.limited_by == ("collision: j1, wall/Root",)


def test_an_obstacle_that_appears_inside_is_left_at_a_bounded_speed_and_one_that_moves_pushes():
    body = ball_on_rails()
    tracker = Tracker(body, "tip", position_only=True)
    checker = CollisionChecker(body).with_body("box", Box((0.2, 1, 1)), pose(-0.08 * X))
    tracker.set_checker(checker)
    run = Run(tracker)
    assert run.hold((0, 0, 0), 2).q[0] == pytest.approx(0.05, abs=1e-4)
    for x in np.linspace(-0.08, 0, 200):
        tracker.set_checker(checker.with_body_moved("box", pose(x * X)))
        run.step((0, 0, 0))
    assert run.q[-1, 0] == pytest.approx(0.13, abs=0.005) and np.abs(run.velocities).max() <= 0.1 + 1e-9


def test_a_held_object_keeps_its_distance_and_its_mass_counts():
    load = Body("load", [Link("Root", mass=15, collision_shapes=(Shape(Sphere(0.05)),))])
    checker = CHECKER.with_attached("load", load, HANDS[0], pose(-0.2 * Z), touch_links=["L_WRIST_P"])
    tracker = humanoid(HANDS[0], avoid_collisions=checker, position_only=True)
    run, start = Run(tracker), home(tracker)[0, :3, 3]
    assert "balance" in run.hold(start + np.array([1, 0, 0.2]), 2).limited_by
    run.hold(start + np.array([0, -0.2, 0]), 3)
    assert any("load/Root" in limiter.names for step in run.steps for limiter in step.limited_by)
    assert run.margins(checker=checker).min() >= 0.02 - 1e-5
    run.assert_clear(checker)


def test_a_floor_that_the_feet_touch_holds_nothing_back():
    height = MANNEQUIN.frame_pose("l_sole", MANNEQUIN.standard_pose)[2, 3]
    checker = CHECKER.with_body("floor", Box((4, 4, 0.1)), pose((height - 0.0499) * Z))
    tracker = humanoid("WAIST", avoid_collisions=checker)
    assert Run(tracker).hold(home(tracker, -0.1 * Z), 1).position_error < 1e-4


@pytest.mark.parametrize("acceleration", [None, 10])
@pytest.mark.parametrize(
    "values",
    [{"L_ELBOW": 0.4}, {"L_SHOULDER_R": -0.12}, {"CHEST": 0.6, "L_ANKLE_P": -0.5, "R_ANKLE_P": -0.5}],
)
def test_a_broken_state_is_left_at_a_bounded_speed(values, acceleration):
    broken = MANNEQUIN.configuration(values, MANNEQUIN.standard_pose)
    stance = MANNEQUIN.frame_pose(FEET[0], MANNEQUIN.standard_pose)
    root = stance @ np.linalg.inv(MANNEQUIN.frame_pose(FEET[0], broken, np.eye(4)))
    tracker = humanoid(max_acceleration=acceleration)
    tracker.reset(broken, root)
    run = Run(tracker)
    run.hold(home(tracker), 3)
    faults = [(q > MANNEQUIN.upper_limits).any() for q in run.q[[0, -1]]]
    faults |= CHECKER.batch_distance(run.q[[0, -1]]) < 0.009
    faults |= run.margins(len(run.steps)) < 0.019
    assert faults.tolist() == [True, False]
    assert (
        np.abs(run.velocities).max() < 3
        and np.abs(run.accelerations).max() <= (acceleration or np.inf) + 1e-6
    )


def test_links_that_touch_in_the_rest_pose_are_named():
    rest = MANNEQUIN.configuration({"L_SHOULDER_R": -0.12}, MANNEQUIN.standard_pose)
    first, second = CHECKER.colliding(rest)[0]
    with pytest.raises(IKError, match=f"'{first}' and '{second}'.*init"):
        humanoid(rest_pose=rest)


@pytest.mark.parametrize("acceleration", [None, 20])
def test_a_foot_lifts_only_once_the_weight_is_off_it_and_is_put_down_again(acceleration):
    tracker = humanoid(FEET[1], max_acceleration=acceleration, max_velocity=3)
    run, down = Run(tracker), home(tracker)[0]
    assert run.step(None).limited_by == () and tracker.bases == FEET
    assert run.hold(pose((0.05, 0, 0.08)) @ down, 3).position_error < 1e-4
    assert tracker.bases == FEET[:1]
    is_lifted = np.abs(run.poses_of(FEET[1]) - down).max(axis=(1, 2)) > 1e-5
    assert is_lifted.argmax() > 10 and run.margins(1, FEET[0])[is_lifted].min() >= 0.02 - 1e-5
    run.hold(pose((0.1, 0, 0)) @ down, 2)
    run.assert_within_limits(3, acceleration or np.inf)

    tracker.set_bases(FEET)
    run = Run(tracker)
    assert run.hold(None, 3, center_of_mass=(0.07, -0.03)).center_of_mass[:2] == pytest.approx(
        (0.07, -0.03), abs=1e-3
    )
    run.assert_within_limits(3)


def test_the_last_foot_is_not_released():
    tracker = humanoid(FEET)
    with pytest.raises(IKError, match="a foot on the floor"):
        tracker.step(home(tracker), DT)
    assert tracker.bases == FEET


def test_feet_without_shapes_give_no_polygon():
    bare = changed(MANNEQUIN, lambda link: {"collision_shapes": ()})
    with pytest.raises(IKError, match="span no area"):
        humanoid(body=bare)


def test_a_quadrupeds_feet_turn_as_it_sways():
    links, feet = [Link("trunk", joint_type="free", mass=5)], []
    for name, corner in {"a": (1, 1, 0), "b": (1, -1, 0), "c": (-1, 1, 0), "d": (-1, -1, 0)}.items():
        links.append(Link(f"{name}1", "trunk", **joint(X, 0.2 * np.array(corner))))
        links.append(Link(f"{name}2", f"{name}1", **joint(Y, initial=0.6)))
        links.append(Link(name, f"{name}2", **joint(Y, -0.2 * Z, initial=-1.2)))
        feet.append(Foot(name, -0.2 * Z, -0.2 * Z))
    dog = Body("dog", links, additional=AdditionalInfo(feet=tuple(feet)))
    tracker = Tracker(dog, "trunk", keep_balance=True)
    run = Run(tracker)
    step = run.hold(pose((0.05, 0.03, -0.05), (0.1, 0.1, 0.1)), 1)
    assert step.position_error < 1e-4 and step.orientation_error < 1e-4
    assert max(np.ptp(run.poses_of(sole.name)[:, :3, 3], axis=0).max() for sole in dog.sole_frames) < 1.5e-6


def test_braking_stops_on_the_path_and_then_holds():
    tracker = humanoid(max_acceleration=10, max_velocity=2)
    run = Run(tracker)
    moving = run.hold(home(tracker, (0.3, 0, 0.2)), 0.3).velocity
    run.steps += [tracker.brake(DT) for _ in range(40)]
    way = run.q[-1] - run.q[30]
    assert way @ moving / np.linalg.norm(way) / np.linalg.norm(moving) > 0.99
    assert (run.q[-10:] == run.q[-1]).all()
    run.assert_within_limits(2, 10)


def wound_up_arm(is_blocked=False, **options):
    """An arm whose short way to its rest pose ends at a limit, and the target that the rest pose meets."""
    ball = Shape(Sphere(0.02), pose((1, 0, 0)))
    body = chain(joint(Z, lower=-3, upper=3, collision_shapes=(ball,)))
    target = body.frame_pose("tip", [-1.0])[:3, 3]
    checker = CollisionChecker(body)
    if is_blocked:
        post = Body("post", [Link("post", collision_shapes=(Shape(Sphere(0.1)),))])
        checker = checker.with_body("post", post, T_world_root=pose(target))
    tracker = Tracker(body, "tip", position_only=True, rest_pose=[-1.0], avoid_collisions=checker, **options)
    tracker.reset([2.9])
    return Run(tracker), target


@pytest.mark.parametrize("acceleration", [None, 10])
def test_an_arm_that_is_wound_against_a_limit_comes_back(acceleration):
    run, target = wound_up_arm(max_velocity=3, max_acceleration=acceleration)
    assert run.hold(target, 6).position_error < 1e-6
    assert run.q.max() > 2.99 and all(step.limited_by for step in run.steps if step.position_error > 0.5)
    run.assert_within_limits(3, acceleration or np.inf)


def test_an_arm_stays_still_where_the_rest_pose_is_no_way_out():
    run, target = wound_up_arm(is_blocked=True)
    assert run.hold(target, 3).limited_by == ("position_limit: j0",) and run.q[20:].min() > 2.99
    run, _ = wound_up_arm()
    assert run.hold((np.cos(-2.8), np.sin(-2.8), 0), 3).position_error > 0.4 and run.q[20:].min() > 2.99


@pytest.mark.parametrize("gap", [1.5e-9, 4e-9, 5e-7])
def test_links_that_rest_a_hair_apart_never_come_to_touch(gap):
    ball = {"collision_shapes": (Shape(Sphere(0.02)),)}
    rails = chain(joint(X, joint_type="prismatic"), joint(Y, joint_type="prismatic", **ball), tip=(0, 0, 0))
    body = changed(rails, lambda link: ball if link.name == "base" else {})
    checker, rest = CollisionChecker(body), [0.04 + gap, 0]
    tracker = Tracker(body, "tip", position_only=True, rest_pose=rest, avoid_collisions=checker)
    tracker.reset(rest)
    run = Run(tracker)
    run.hold((0, 0, 0), 2)
    assert checker.pairs and checker.batch_distance(run.q, threads=1).min() >= min(0.99 * gap, 1e-8)
    assert run.hold((0.1, 0, 0), 1).position_error < 1e-6
