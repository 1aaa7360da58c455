"""Signed distances, normals and gradients, against coal, closed forms and finite differences."""

import itertools

import numpy as np
import pytest
from collision_models import (
    KINDS,
    body_of,
    coal_shape,
    facing,
    link,
    random_pose,
    random_robot,
    random_shape,
    real_checker,
    soup,
)
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from body_tools import InputError
from body_tools.collision import CollisionChecker
from body_tools.geometry.primitives import Box, Capsule, Cylinder, Sphere
from body_tools.geometry.shapes import Shape, load_shapes
from body_tools.geometry.transforms import transform


def coal_contact(first, T_first, second, T_second):
    """coal's signed distance, for two results of `coal_shape`. Its EPA fails at tighter tolerances."""
    coal = pytest.importorskip("coal")
    request = coal.DistanceRequest()
    request.enable_signed_distance, request.gjk_tolerance, request.epa_tolerance = True, 1e-7, 1e-6
    request.gjk_max_iterations = request.epa_max_iterations = 1000
    placed = [(solid, T @ T_own) for (solid, T_own), T in ((first, T_first), (second, T_second))]
    arguments = [part for solid, T in placed for part in (solid, coal.Transform3s(T[:3, :3], T[:3, 3]))]
    return coal.distance(*arguments, request, coal.DistanceResult())


def pushed(T, contact, extra):
    """The pose of `first` after it has moved away by the contact's depth and `extra`."""
    return transform(-contact.normal * (extra - contact.distance)) @ T


def assert_sound(contact):
    assert np.linalg.norm(contact.normal) == pytest.approx(1, abs=1e-9)
    assert_allclose(contact.first_point + contact.distance * contact.normal, contact.second_point, atol=1e-8)


@pytest.mark.parametrize("kinds", list(itertools.combinations_with_replacement(KINDS[:-1], 2)), ids="-".join)
def test_primitives_agree_with_coal_apart_and_overlapping(kinds):
    rng, overlaps, agreed = np.random.default_rng(0), 0, 0
    for _ in range(40):
        first, second = (random_shape(kind, rng) for kind in kinds)
        T, checker = random_pose(rng, 0.2), facing(first, second)
        (contact,) = checker.contacts([], np.inf, T)
        assert_sound(contact)
        solids = coal_shape(first), coal_shape(second)
        # coal overstates a few depths, such as a sphere's in a cylinder. So it must find no shorter way out,
        # and agree that ours is one.
        theirs = coal_contact(solids[0], T, solids[1], np.eye(4))
        assert contact.distance >= theirs - 1e-5
        agreed += contact.distance <= theirs + 1e-5
        moved = pushed(T, contact, 1e-3)
        assert coal_contact(solids[0], moved, solids[1], np.eye(4)) == pytest.approx(1e-3, abs=1e-5)
        # Moved until a millimetre apart, the two are nearest at the contact's points.
        near = checker.nearest([], moved)
        assert near.distance == pytest.approx(1e-3, abs=1e-6)
        assert_allclose(near.second_point, contact.second_point, atol=2e-3)
        overlaps += contact.distance < 0
    assert overlaps >= 5 and agreed >= (25 if kinds == ("sphere", "cylinder") else 30)


def test_a_sphere_in_a_cylinder_is_as_deep_as_the_closed_form_says():
    rng, radius, half_height, ball = np.random.default_rng(0), 0.2, 0.15, 0.05
    checker = facing(Shape(Sphere(ball)), Shape(Cylinder(radius, 2 * half_height)))
    for x, y, z in rng.uniform(-0.3, 0.3, (200, 3)):
        beyond = np.array([np.hypot(x, z) - radius, abs(y) - half_height])
        expected = np.linalg.norm(np.maximum(beyond, 0)) + min(beyond.max(), 0) - ball
        (contact,) = checker.contacts([], np.inf, transform((x, y, z)))
        assert contact.distance == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("first", "second", "at", "depth"),
    [
        (Sphere(0.3), Sphere(0.2), (0, 0, 0), 0.5),
        (Box((1, 2, 3)), Box((1, 2, 3)), (0, 0, 0), 1),
        (Box((1, 1, 1)), Box((1, 1, 1)), (0.25, 0.25, 0.9), 0.1),
        (Box((1, 1, 1)), Box((1, 1, 1)), (0, 1, 0), 0),
        (Sphere(0.1), Box((2, 2, 2)), (0, 0.5, 0), 0.6),
        (Capsule(0.1, 1), Capsule(0.2, 1), (0, 0.1, 0), 0.3),
        (Cylinder(0.5, 3), Cylinder(0.5, 3), (0, 0.5, 0), 1),
        (Cylinder(0.5, 0.2), Box((9, 1, 9)), (1, 0.55, 2), 0.05),
        (Box((1, 1, 0)), Box((1, 1, 0)), (0.2, 0, 0), 0),
    ],
)
def test_aligned_and_concentric_primitives_have_their_exact_depth(first, second, at, depth):
    checker = facing(first, second)
    (contact,) = checker.contacts([], 0, transform(at))
    assert_sound(contact)
    assert contact.distance == pytest.approx(-depth, abs=1e-9)
    assert checker.colliding([], pushed(transform(at), contact, 1e-6)) == []


def test_of_several_primitives_the_deepest_counts():
    feet = [Shape(Sphere(0.1), transform((x, 0, z))) for x, z in ((-1, 0.08), (0, 0.05), (1, 0.5))]
    robot = body_of(link("foot", joint="free", shapes=feet))
    floor = Shape(Box((9, 9, 1)), transform((0, 0, -0.5)))
    (contact,) = CollisionChecker(robot).with_body("floor", floor).contacts([], 0)
    assert (contact.pair, contact.distance) == (("foot", "floor/Root"), pytest.approx(-0.05))
    assert_allclose([contact.normal, contact.first_point], [[0, 0, -1], [0, 0, -0.05]], atol=1e-7)


def test_a_convex_mesh_is_about_as_deep_as_the_solid_that_it_stands_for():
    rng = np.random.default_rng(0)
    for _ in range(40):
        boxes, T = [random_shape("box", rng) for _ in range(2)], random_pose(rng, 0.1)
        (wanted,) = facing(*boxes).contacts([], np.inf, T)
        (found,) = facing(boxes[0].tessellate(), boxes[1]).contacts([], np.inf, T)
        assert wanted.distance - 0.002 < found.distance < wanted.distance + 1e-6


def test_a_graze_deep_in_a_cup_is_shallow():
    corners = Box((1, 1, 1)).tessellate()
    cup = soup(corners.vertices[corners.faces][:-2])
    assert cup.vertices[:, 2].mean() < 0
    (contact,) = facing(Sphere(0.2), cup).contacts([], 0, transform((0.302, 0, -0.1)))
    assert contact.distance == pytest.approx(-0.002, abs=5e-4)
    assert_allclose(contact.normal, [1, 0, 0], atol=0.02)


def test_a_primitive_wholly_inside_a_mesh_is_led_out():
    checker = facing(Sphere(0.1), Box((2, 2, 2)).tessellate())
    (contact,) = checker.contacts([], 0, transform((0.5, 0, 0)))
    assert contact.distance == pytest.approx(-0.6, abs=0.01)
    assert_allclose(contact.normal, [-1, 0, 0], atol=0.01)


@pytest.mark.parametrize("seed", range(10))
def test_contacts_list_what_within_does_in_order(seed):
    rng = np.random.default_rng(seed)
    checker = CollisionChecker(random_robot(rng))
    q, T = rng.uniform(-1, 1, len(checker.body.joints)), random_pose(rng, 1)
    contacts, near = checker.contacts(q, 0.3, T), {each.pair: each for each in checker.within(q, 0.3, T)}
    assert near and sorted(each.pair for each in contacts) == sorted(near)
    assert [each.distance for each in contacts] == sorted(each.distance for each in contacts)
    for contact in contacts:
        assert_sound(contact)
        assert max(contact.distance, 0) == near[contact.pair].distance


@pytest.mark.slow
@pytest.mark.parametrize(
    "model",
    ["example/panda.urdf", "humanoids/g1/g1.yaml", "humanoids/h2/H2.urdf", "humanoids/t1/T1_serial.urdf"],
)
def test_real_meshes_agree_with_coal_and_their_depths_part_them(model):
    checker, rng = real_checker(model), np.random.default_rng(0)
    body, solids, overlaps, compared = checker.body, {}, 0, 0

    def coal_gap(pair, T_first, T_second):
        for name in set(pair) - solids.keys():
            solids[name] = list(map(coal_shape, load_shapes(body.link(name).collision_shapes)))
        return min(coal_contact(a, T_first, b, T_second) for a in solids[pair[0]] for b in solids[pair[1]])

    for q in rng.uniform(body.lower_limits, body.upper_limits, (60, len(body.joints))):
        for contact in checker.contacts(q, 0.02)[:3]:
            assert_sound(contact)
            T_first, T_second = (body.frame_pose(name, q) for name in contact.pair)
            shapes = [body.link(name).collision_shapes for name in contact.pair]
            if contact.distance > 0 and compared < 12:
                assert contact.distance == pytest.approx(coal_gap(contact.pair, T_first, T_second), abs=1e-6)
                compared += 1
            # Of links that are primitives alone, only the deepest two are parted.
            elif contact.distance <= 0 and all(len(each) == 1 for each in shapes) and overlaps < 25:
                assert coal_gap(contact.pair, pushed(T_first, contact, 2e-7), T_second) > 0
                overlaps += 1
    assert compared >= 2 and overlaps >= 2


@pytest.mark.parametrize("seed", range(12))
def test_gradients_agree_with_finite_differences(seed):
    rng, step = np.random.default_rng(seed), 1e-5
    robot = random_robot(rng)
    checker = CollisionChecker(robot).with_body("wall", Sphere(0.5), random_pose(rng, 0.5))
    checker = checker.with_attached("tool", Capsule(0.05, 0.3), "L7", random_pose(rng, 0.2))
    q, root = rng.uniform(-1, 1, len(robot.joints)), random_pose(rng, 0.3)
    meshed = {x.name for x in robot.links if any(hasattr(s.geometry, "faces") for s in x.collision_shapes)}
    # The depth of a mesh is an estimate, with no exact derivative.
    contacts = [c for c in checker.contacts(q, np.inf, root) if c.distance > 0 or meshed.isdisjoint(c.pair)]

    def distances(change):
        T = root.copy()
        T[:3, 3] += change[:3]
        T[:3, :3] = Rotation.from_rotvec(change[3:6]).as_matrix() @ T[:3, :3]
        found = {each.pair: each.distance for each in checker.contacts(q + change[6:], np.inf, T)}
        return np.array([found[each.pair] for each in contacts])

    wanted = np.transpose([distances(c) - distances(-c) for c in step * np.eye(6 + len(q))]) / (2 * step)
    assert np.abs(wanted[:, :6]).max() > 0.5 and any("tool/Root" in each.pair for each in contacts)
    assert_allclose(checker.distance_gradients(contacts, q, root, floating=True), wanted, atol=2e-3)
    assert_allclose(checker.distance_gradients(contacts, q, root), wanted[:, 6:], atol=2e-3)


def test_bad_input_is_refused():
    checker = facing(Sphere(1), Sphere(1))
    stranger = checker.contacts([], 0)[0]._replace(first="other")
    for call, words in [
        (lambda: checker.contacts([], -0.1), "margin"),
        (lambda: checker.stream(np.nan), "margin"),
        (lambda: checker.contacts([1], 0), "must have shape"),
        (lambda: checker.contacts([], 0, transform((np.inf, 0, 0))), "non-finite"),
        (lambda: checker.distance_gradients([stranger], []), "unknown link 'other'"),
        (lambda: checker.distance_gradients(checker.within([], 1), []), "list of Contact"),
        (lambda: checker.stream(0).follow("world"), "follows a CollisionChecker"),
    ]:
        with pytest.raises(InputError, match=words):
            call()
