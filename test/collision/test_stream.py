"""A stream against the exact queries: no pair missed, no distance overstated, in motion or after jumps."""

import pickle
import threading

import numpy as np
import pytest
from collision_models import facing, random_pose, random_robot, real_checker
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from body_tools import InputError
from body_tools.collision import CollisionChecker
from body_tools.geometry.primitives import Box, Cylinder, Sphere
from body_tools.geometry.transforms import transform


def assert_keeps_its_promises(stream, q, T=None):
    """Returns how many pairs are within the margin, and how many of them touch."""
    found = stream.contacts(q, T)
    assert [each.distance for each in found] == sorted(each.distance for each in found)
    exact = {each.pair: each.distance for each in stream.checker.within(q, stream.margin + 0.002, T)}
    within = {pair for pair, distance in exact.items() if distance <= stream.margin}
    assert within <= {each.pair for each in found} <= exact.keys()
    for contact in found:
        true = exact[contact.pair]
        assert (contact.distance > 0) == (true > 0)
        assert contact.distance <= true + 1e-8 and (true == 0 or contact.distance >= true - 0.0015 - 1e-8)
        assert np.linalg.norm(contact.normal) == pytest.approx(1, abs=1e-9)
        assert_allclose(
            contact.first_point + contact.distance * contact.normal, contact.second_point, atol=1e-8
        )
    return np.array([len(within), sum(distance == 0 for distance in exact.values())])


def wander(rng, lower, upper, jumps, steps, stride):
    """Poses in small steps, with now and then a jump."""
    for _ in range(jumps):
        q, velocity = rng.uniform(lower, upper), rng.uniform(-stride, stride, len(lower))
        yield from (q + step * velocity for step in range(steps))


@pytest.mark.parametrize("seed", range(15))
def test_random_robots_with_every_kind_of_shape(seed):
    rng = np.random.default_rng(seed)
    robot = random_robot(rng)
    checker = CollisionChecker(robot).with_body("dome", Sphere(0.4, 40).tessellate(), random_pose(rng, 0.5))
    checker = checker.with_attached("can", Cylinder(0.1, 0.3).tessellate(), "L8", random_pose(rng, 0.2))
    stream, ones = checker.stream(rng.choice([0, 0.02, 0.2, np.inf])), np.ones(len(robot.joints))
    counts = sum(assert_keeps_its_promises(stream, q) for q in wander(rng, -ones, ones, 3, 15, 0.01))
    assert counts.all()


@pytest.mark.slow
@pytest.mark.parametrize(
    "model",
    [
        "example/talos_reduced.urdf",
        "humanoids/g1/g1.yaml",
        "humanoids/h2/H2.urdf",
        "humanoids/t1/T1_serial.urdf",
        "humanoids/sigmaban/robot.urdf",
        "humanoids/wolfgang/wolfgang_description/urdf/robot.urdf",
        "reference/models/HRP4C/HRP4C.body",
    ],
)
def test_real_robots(model):
    checker, rng = real_checker(model), np.random.default_rng(0)
    stream, reach = checker.stream(0.03), np.full(len(checker.body.joints), 1.2)
    counts = sum(assert_keeps_its_promises(stream, q) for q in wander(rng, -reach, reach, 5, 12, 0.01))
    assert counts[0] > 100 and counts[1] > 0


@pytest.mark.parametrize("seed", range(6))
def test_a_depth_that_is_followed_still_parts_the_meshes(seed):
    rng = np.random.default_rng(seed)
    ring = Cylinder(0.3, 0.3, top=False, bottom=False).tessellate()
    checker = facing(Sphere(0.12, 24).tessellate(), ring)
    stream, start, overlaps = checker.stream(0.05), rng.normal(size=3) * (1, 0.2, 1), 0
    for share in np.linspace(0.6, -0.6, 400):
        T = transform(share * start / np.linalg.norm(start), Rotation.from_rotvec(share * start).as_matrix())
        for contact in (each for each in stream.contacts([], T) if each.distance <= 0):
            assert checker.colliding([], transform(contact.normal * (contact.distance - 2e-7)) @ T) == []
            assert contact.distance > -0.25
            overlaps += 1
    assert overlaps > 100


def test_a_primitive_that_ends_up_inside_a_mesh_touches_it():
    stream = facing(Sphere(0.05), Box((1, 1, 1)).tessellate()).stream(0.01)
    for x in [*np.linspace(1, 0, 50), 2, 0, 0.001]:
        assert any(each.distance < 0 for each in stream.contacts([], transform((x, 0, 0)))) == (x < 0.55)


def test_the_nearest_pair_may_be_far_beyond_the_margin():
    rng = np.random.default_rng(0)
    checker = CollisionChecker(random_robot(rng), self_collision=False)
    checker = checker.with_body("dome", Sphere(0.4).tessellate(), transform((3, 0, 0)))
    stream, ones = checker.stream(0.01), np.ones(len(checker.body.joints))
    for q in wander(rng, -ones, ones, 4, 10, 0.02):
        assert -1e-9 <= checker.nearest(q).distance - stream.nearest(q).distance <= 0.0015 + 1e-9
    assert CollisionChecker(checker.body, self_collision=False).stream(1).nearest(ones) is None


def test_a_stream_follows_a_changing_world_and_survives_bad_input():
    checker = facing(Sphere(0.1).tessellate(), Box((1, 1, 1)).tessellate())
    stream, T = checker.stream(0.1), transform((2, 0, 0))
    assert stream.contacts([], T) == []
    stream.follow(checker.with_body_moved("still", transform((1.35, 0, 0))))
    with pytest.raises(InputError, match="non-finite"):
        stream.contacts([], transform((np.nan, 0, 0)))
    assert assert_keeps_its_promises(stream, [], T).tolist() == [1, 0]
    stream.follow(stream.checker.with_body("ball", Sphere(0.1), T))
    found = pickle.loads(pickle.dumps(stream)).contacts([], T)
    assert [each.pair for each in found[:2]] == [("it", "ball/Root"), ("it", "still/it")]


def test_two_threads_in_one_stream_get_an_error_or_a_right_answer():
    checker = facing(Sphere(0.5, 60).tessellate(), Sphere(0.52, 60).tessellate())
    stream, answers = checker.stream(0.1), []

    def work(seed):
        for T in (random_pose(np.random.default_rng([seed, index]), 0.001) for index in range(5)):
            try:
                answers.append(0.01 < stream.contacts([], T)[0].distance < 0.02)
            except InputError as error:
                answers.append("one thread" in str(error))

    threads = [threading.Thread(target=work, args=[seed]) for seed in range(3)]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert answers == [True] * 15
