"""Distances and verdicts for pairs of shapes, against coal and against geometry worked out by hand."""

import itertools
import math

import numpy as np
import pytest
from collision_models import (
    KINDS,
    coal_distance,
    coal_shape,
    distance,
    facing,
    loose,
    random_pose,
    random_shape,
    scaled,
    soup,
)

from body_tools import ModelError
from body_tools.collision import CollisionChecker
from body_tools.geometry.mesh import TriangleMesh
from body_tools.geometry.primitives import Box, Capsule, Cone, Cylinder, Sphere
from body_tools.geometry.shapes import Shape
from body_tools.geometry.transforms import rotation_from_axis_angle, transform

EVERY_PAIR = list(itertools.product(KINDS, repeat=2))
POINT = Sphere(0.0)
CUBE = Box((1, 1, 1))
CUBE_MESH = CUBE.tessellate()
TRIANGLE = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]


def seeded(*kinds):
    return np.random.default_rng([KINDS.index(kind) for kind in kinds])


@pytest.mark.parametrize(("first", "second"), EVERY_PAIR)
def test_distances_equal_coals(first, second):
    rng = seeded(first, second)
    verdicts = set()
    for _ in range(10):
        a, b = random_shape(first, rng), random_shape(second, rng)
        checker, coal_a, coal_b = facing(a, b), coal_shape(a), coal_shape(b)
        for _ in range(20):
            T = random_pose(rng, 0.5)
            expected = coal_distance(coal_a, T, coal_b, np.eye(4))
            assert checker.nearest([], T).distance == pytest.approx(expected, abs=1e-6)
            assert bool(checker.colliding([], T)) == (expected == 0)
            verdicts.add(expected == 0)
    assert verdicts == {True, False}


@pytest.mark.parametrize(("first", "second"), EVERY_PAIR)
def test_nearest_points_lie_on_the_shapes_and_closing_the_gap_makes_them_touch(first, second):
    rng = seeded(first, second)
    for _ in range(20):
        a, b, T = random_shape(first, rng), random_shape(second, rng), random_pose(rng, 0.6)
        checker = facing(a, b)
        found = checker.nearest([], T)
        gap = found.second_point - found.first_point
        assert np.linalg.norm(gap) == pytest.approx(found.distance, abs=1e-8)
        assert distance(POINT, a.moved(T), found.first_point) < 1e-7
        assert distance(POINT, b, found.second_point) < 1e-7
        if found.distance > 0:
            almost = transform(gap * (1 - 1e-6 / found.distance)) @ T
            assert checker.nearest([], almost).distance == pytest.approx(1e-6, abs=1e-8)
            assert not checker.colliding([], almost)
            assert checker.colliding([], transform(gap) @ T)


@pytest.mark.parametrize(("first", "second"), list(itertools.product(range(6), repeat=2)))
@pytest.mark.parametrize("gap", [-1e-7, 0, 1e-6, 0.25])
def test_shapes_stacked_squarely(first, second, gap):
    """Parallel faces and shared axes make every simplex degenerate. Each shape is 1 wide and 1 high."""
    shapes = CUBE, CUBE_MESH, Sphere(0.5), Cylinder(0.5, 1), Cone(0.5, 1), Capsule(0.25, 0.5)
    found = distance(shapes[first], shapes[second], (0, 1 + gap, 0))
    assert found == pytest.approx(max(gap, 0), abs=5e-9)
    assert (found == 0) == (gap <= 0)


@pytest.mark.parametrize(
    ("shape", "point", "expected"),
    [
        (scaled(Sphere(1), 1, 2, 3), (0, 0, 4), 1),
        (scaled(Sphere(1), -2, 2, 2), (3, 0, 0), 1),
        (scaled(Capsule(1, 2), 1, 3, 1), (0, 7, 0), 1),
        (scaled(Capsule(1, 2), 2, 3, 1), (3, 2.9, 0), 1),
        (scaled(Cylinder(1, 2), 1, 1, 5), (0, 0, 6), 1),
        (scaled(Cone(1, 2), 1, -1, 1), (1, -1, 0), 2 / math.sqrt(5)),
        (scaled(Cone(1, 2), 1, -1, 1), (1, 1, 0), 0),
        (scaled(CUBE, 1, 1, 0), (0, 0, 1), 1),
        (scaled(CUBE_MESH, -4, 1, 1), (3, 0, 0), 1),
        (Shape(CUBE, [[1, 1, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]), (1, 0, 0), math.sqrt(2) / 4),
    ],
)
def test_scale_shear_and_mirror_are_exact(shape, point, expected):
    assert distance(POINT, shape, point) == pytest.approx(expected, abs=1e-8)


def test_a_concave_mesh_is_not_its_hull():
    walls = [Shape(Box((0.1, 1, 1)).tessellate(), transform((x, 0, 0))) for x in (-1, 1)]
    slot = soup(*[wall.geometry.vertices[wall.geometry.faces] + wall.transform[:3, 3] for wall in walls])
    assert distance(Sphere(0.5), slot) == pytest.approx(0.45)


@pytest.mark.parametrize(
    "triangle",
    [
        [(0.2, 0.2, 0)] * 3,
        [(0.2, 0.2, 0), (0.2, 0.2, 0), (0.3, 0.3, 0)],
        [(-1, 0.2, 0), (0.1, 0.2, 0), (2, 0.2, 0)],
        [(-50, 0.2, 0), (50, 0.2, 0), (0, 0.2 + 1e-13, 0)],
        [(0.2, 0.2, 0), (0.2 + 1e-200, 0.2, 1e-200), (0.2, 0.2, 1e-200)],
        [(0.2, 0.2, 0), (0, 0, 1), (1, 0, 1)],
        TRIANGLE,
    ],
)
def test_degenerate_and_coincident_triangles(triangle):
    rng = np.random.default_rng(0)
    for T in (np.eye(4), *(random_pose(rng, 1) for _ in range(20))):
        for copies in (1, 70):
            checker = facing(Shape(soup(*[triangle] * copies), T), Shape(soup(TRIANGLE), T))
            for height in (0, 1e-6, 0.5):
                found = checker.nearest([], transform(T[:3, 2] * height))
                assert found.distance == pytest.approx(height, abs=5e-9)
                assert (found.distance == 0) == (height == 0)
                assert np.isfinite([found.first_point, found.second_point]).all()


def test_a_small_shape_just_above_a_wide_floor():
    floor = Shape(Box((200, 200, 1)), transform((0, 0, -0.5)))
    rng = np.random.default_rng(1)
    for ground in (floor, Shape(floor.tessellate(), floor.transform)):
        checker = facing(Cylinder(0.01, 0.02), ground)
        for _ in range(200):
            T = random_pose(rng, 90)
            T[2, 3] = 0.01 * (abs(T[2, 1]) + math.hypot(T[2, 0], T[2, 2])) + 1e-5
            assert checker.nearest([], T).distance == pytest.approx(1e-5, abs=1e-7)


def test_a_mesh_inside_a_primitive_collides():
    assert distance(CUBE_MESH, Sphere(2)) == distance(Cylinder(2, 4, top=False), CUBE_MESH) == 0


def test_a_mesh_inside_a_mesh_does_not():
    assert distance(CUBE_MESH, scaled(CUBE_MESH, 3, 3, 3)) == pytest.approx(1)


def test_a_primitive_inside_a_closed_mesh_collides():
    ball = Sphere(0.1)
    assert distance(ball, CUBE_MESH) == distance(CUBE_MESH, ball) == 0
    assert distance(ball, scaled(CUBE_MESH, -1, 1, 1)) == 0
    halves = [TriangleMesh(CUBE_MESH.vertices, faces) for faces in np.split(CUBE_MESH.faces, 2)]
    assert CollisionChecker(loose(ball)).with_body("split", loose(*halves)).colliding([])


def test_a_primitive_inside_an_open_or_inward_facing_mesh_does_not():
    for faces in (CUBE_MESH.faces[2:], CUBE_MESH.faces[:, ::-1]):
        assert distance(Sphere(0.1), TriangleMesh(CUBE_MESH.vertices, faces)) == pytest.approx(0.4)


def test_a_hollow_mesh_is_solid_only_in_its_wall():
    corners = CUBE_MESH.vertices[CUBE_MESH.faces]
    checker = facing(POINT, soup(corners * 2, corners[:, ::-1]))
    for point in np.random.default_rng(2).uniform(-1.2, 1.2, (500, 3)):
        assert bool(checker.colliding([], transform(point))) == (0.5 < np.abs(point).max() < 1)


def test_triangles_of_wildly_different_sizes_keep_the_tree_shallow():
    sizes = 0.7 ** np.arange(1500)
    mesh = soup((np.array(TRIANGLE) + 1) * sizes[:, None, None])
    turned = rotation_from_axis_angle((1, 2, 3), 1)
    assert distance(POINT, mesh, (-1, 0, 0), turned) == pytest.approx(1)


@pytest.mark.parametrize("shape", [Sphere(math.nan), Box((1, math.inf, 1)), scaled(CUBE_MESH, 1e200, 1, 1)])
def test_an_impossible_size_is_refused(shape):
    with pytest.raises(ModelError, match="link 'it'"):
        distance(shape, CUBE)
