"""A motion that is called free is free at every moment."""

import math

import numpy as np
import pytest
from collision_models import body_of, facing, link, loose, random_pose, random_robot, soup
from scipy.spatial.transform import Rotation, Slerp

from body_tools import InputError
from body_tools.collision import CollisionChecker
from body_tools.errors import TimeLimitError
from body_tools.geometry.primitives import Box, Cylinder, Sphere
from body_tools.geometry.shapes import Shape
from body_tools.geometry.transforms import rotation_from_axis_angle, transform
from body_tools.model.parts import Mimic

BLADE = Shape(Box((1, 1e-5, 0.1)), transform((0.5, 0, 0)))
SHEET = soup([(0.8, 0, -1), (0.8, 0, 1), (2, 0, 0)])


def turned(angle):
    return transform(rotation=rotation_from_axis_angle((0, 0, 1), angle))


def swinging_blade():
    robot = body_of(link("base"), link("blade", "base", "revolute", shapes=[BLADE]))
    return CollisionChecker(robot).with_body("sheet", loose(SHEET))


def test_a_thin_link_cannot_pass_between_samples():
    checker = swinging_blade()
    assert not checker.batch_collides(np.linspace([-1], [2.1], 1000)).any()
    contact = checker.motion_collision([-1], [2.1])
    assert contact.pair == ("blade", "sheet/it")
    assert 1 / 3.1 - 1e-4 < contact.fraction <= 1 / 3.1
    assert checker.motion_collision([0.001], [6.28]) is None


def test_a_whole_turn_is_not_standing_still():
    assert swinging_blade().motion_collision([1], [1 + 2 * math.pi]) is not None


def test_a_collision_at_either_end_counts():
    checker = swinging_blade()
    assert checker.motion_collision([0], [1]).fraction == checker.motion_collision([0], [0]).fraction == 0
    assert checker.motion_collision([1], [0]).fraction == pytest.approx(1, abs=1e-3)


def test_the_root_moves_and_turns_the_short_way():
    checker = facing(BLADE, SHEET)
    before, after = transform((0, -5, 0)), transform((0, 15, 0))
    assert checker.motion_collision([], [], before, after).fraction == pytest.approx(0.25, abs=1e-4)
    assert checker.motion_collision([], [], before) is None
    assert checker.motion_collision([], [], turned(-1), turned(1)).fraction == pytest.approx(0.5, abs=1e-3)
    assert checker.motion_collision([], [], turned(-2), turned(2)) is None


def test_the_tolerance_decides_a_near_miss():
    checker = facing(Sphere(0.5), Box((10, 1, 1)))
    ends = transform((-1, 1.0005, 0)), transform((1, 1.0005, 0))
    assert checker.motion_collision([], [], *ends) is None
    assert checker.motion_collision([], [], *ends, tolerance=1e-3).fraction == 0


def test_links_that_move_as_one_are_not_held_to_the_tolerance():
    twins = [link(name, "arm", at=(x, 0, 0), shapes=[Sphere(0.5)]) for name, x in (("a", 0), ("b", 1 + 1e-6))]
    checker = CollisionChecker(body_of(link("base"), link("arm", "base", "revolute"), *twins))
    assert checker.motion_collision([0], [3], np.eye(4), transform((1, 2, 3))) is None


def test_an_endless_motion_is_refused():
    wheel = link("wheel", "base", "revolute", shapes=[Sphere(1)])
    checker = CollisionChecker(body_of(link("base"), wheel))
    checker = checker.with_body("brake", loose(Cylinder(1, 1)), transform((2.001, 0, 0)))
    with pytest.raises(InputError, match="split it"):
        checker.motion_collision([0], [1e300])
    with pytest.raises(TimeLimitError, match=r"within the time limit of 0\.01 s"):
        checker.motion_collision([0], [1e4], time_limit=0.01)
    assert checker.motion_collision([0], [10], time_limit=60) is None


@pytest.mark.parametrize("seed", range(6))
def test_random_motions_against_dense_samples(seed):
    rng = np.random.default_rng(seed)
    robot = random_robot(rng, 7)
    checker = CollisionChecker(robot).with_body("wall", loose(Box((0.001, 1, 1))), transform((0.6, 0, 0)))
    outcomes = set()
    for _ in range(40):
        q_start, q_end = rng.uniform(-1, 1, (2, len(robot.joints)))
        ends = np.array([random_pose(rng, 0.3), random_pose(rng, 0.3)])
        contact = checker.motion_collision(q_start, q_end, *ends)
        times = np.linspace(0, contact.fraction if contact else 1, 300)
        roots = ends[0] + times[:, None, None] * (ends[1] - ends[0])
        roots[:, :3, :3] = Slerp([0, 1], Rotation.from_matrix(ends[:, :3, :3]))(times).as_matrix()
        poses = q_start + times[:, None] * (q_end - q_start)
        if contact:
            assert contact.pair in [found.pair for found in checker.within(poses[-1], 1.001e-4, roots[-1])]
        if not contact or contact.fraction > 0:
            assert not checker.batch_collides(poses, roots).any()
            outcomes.add(contact is None)
    assert outcomes == {True, False}


def speck_on_a_chain(rng):
    """Each joint may slide or turn, and may follow the first. Only the last link has a shape: a point."""
    links = [link("L0", joint="free")]
    for index in range(1, 6):
        axis, kind = rng.normal(size=3), rng.choice(["revolute", "prismatic"])
        mimic = Mimic("L1", *rng.uniform(-4, 4, 2)) if index > 1 and rng.random() < 0.4 else None
        shapes = [Shape(Sphere(0.0), random_pose(rng, 1))] if index == 5 else []
        at = rng.uniform(-1, 1, 3) * rng.integers(2)
        links.append(
            link(f"L{index}", f"L{index - 1}", kind, at, shapes, axis / np.linalg.norm(axis), mimic=mimic)
        )
    return body_of(*links)


@pytest.mark.parametrize("root_angle", [0, 1e-8, 1, math.pi - 1e-7])
def test_a_point_that_passes_through_a_point_is_caught(root_angle):
    rng = np.random.default_rng(0)
    for _ in range(150):
        robot, moment = speck_on_a_chain(rng), rng.random()
        # With few joints moving, the bound on the speed is tight.
        q_start, q_step = rng.uniform(-3, 3, 5), rng.uniform(-7, 7, 5) * (rng.random(5) < 0.4)
        start, shift, axis = random_pose(rng, 1), rng.normal(size=3) * rng.integers(2), rng.normal(size=3)
        end, then = (
            transform(shift * share) @ start @ transform(rotation=Rotation.from_rotvec(turn).as_matrix())
            for share in (1, moment)
            for turn in [axis / np.linalg.norm(axis) * root_angle * share]
        )
        T_world_speck = (
            robot.fk(q_start + moment * q_step, then)[5] @ robot.links[5].collision_shapes[0].transform
        )
        checker = CollisionChecker(robot).with_body("dust", loose(Sphere(0.0)), T_world_speck)
        assert checker.motion_collision(q_start, q_start + q_step, start, end, 1e-6).fraction <= moment
