"""Shapes under any affine map, placed at a gap that is known from their farthest points."""

import itertools

import numpy as np
import pytest
from collision_models import facing, random_pose, soup
from scipy.spatial.transform import Rotation

from body_tools.geometry.mesh import TriangleMesh
from body_tools.geometry.primitives import Box, Capsule, Cone, Cylinder, Sphere
from body_tools.geometry.shapes import Shape
from body_tools.geometry.transforms import transform, transform_points

GEOMETRIES = {
    "box": Box((2, 2, 2)),
    "sphere": Sphere(1),
    "cylinder": Cylinder(1, 2),
    "cone": Cone(1, 2),
    "capsule": Capsule(1, 2),
    "closed mesh": Sphere(1, 8).tessellate(),
    "triangles": soup(np.random.default_rng(0).uniform(-1, 1, (20, 3, 3))),
}


def unit(vector):
    return vector / (np.linalg.norm(vector) or 1)


def farthest_point(shape, direction):
    geometry, d = shape.geometry, direction @ shape.transform[:3, :3]
    up, out = np.array([0.0, 1, 0]), unit(d * [1, 0, 1])
    if isinstance(geometry, TriangleMesh):
        options = geometry.vertices
    else:
        options = {
            Box: [np.sign(d)],
            Sphere: [unit(d)],
            Cylinder: [out + up, out - up],
            Cone: [up, out - up],
            Capsule: [unit(d) + up, unit(d) - up],
        }[type(geometry)]
    return transform_points(shape.transform, max(options, key=d.dot))


def distorted(geometry, rng):
    """From a 0.1 mm speck to a 30 m slab or needle; at times mirrored, sheared or squashed flat."""
    scale = 10 ** rng.uniform(-4, 1.5, rng.choice([1, 3])) * rng.choice([-1, 1], 3)
    scale *= rng.random(3) > 0.05
    shear = Rotation.from_quat(rng.normal(size=4)).as_matrix() if rng.random() < 0.3 else np.eye(3)
    T = random_pose(rng, 1)
    T[:3, :3] = T[:3, :3] * scale @ shear
    return Shape(geometry, T)


def directions(first, second, rng):
    """At random, across a face of either shape, across an edge of each, and very nearly so."""
    a, b = (shape.transform[:3, rng.permutation(3)].T for shape in (first, second))
    for direction in (rng.normal(size=3), np.cross(a[0], a[1]), np.cross(b[0], b[1]), np.cross(a[0], b[0])):
        if direction.any():
            yield unit(direction)
            yield unit(unit(direction) + rng.normal(size=3) * 10 ** rng.uniform(-9, -3))


@pytest.mark.parametrize(("first", "second"), list(itertools.combinations_with_replacement(GEOMETRIES, 2)))
def test_a_touch_is_never_missed_and_a_gap_is_right_to_a_micrometre(first, second):
    rng = np.random.default_rng([list(GEOMETRIES).index(kind) for kind in (first, second)])
    for _ in range(12):
        a, b = distorted(GEOMETRIES[first], rng), distorted(GEOMETRIES[second], rng)
        checker = facing(a, b)
        for normal in directions(a, b, rng):
            touch = farthest_point(b, normal) - farthest_point(a, -normal)
            assert checker.colliding([], transform(touch))
            for gap in (0, 1e-5, 1e-2, 3):
                T = transform(touch + gap * normal)
                assert checker.nearest([], T).distance == pytest.approx(gap, abs=1e-6)
                assert checker.within([], gap + 1e-6, T)
