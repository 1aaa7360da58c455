import numpy as np
import pytest
from scene_samples import group, random_rotation, solid

from body_tools.geometry.mesh import TriangleMesh
from body_tools.geometry.primitives import Box, Capsule, Cone, Cylinder, Sphere
from body_tools.geometry.shapes import Shape
from body_tools.geometry.transforms import transform, transform_points
from body_tools.scene import SceneNode, ShapeDrawer


def node_of(*shapes):
    return SceneNode("node", None, ShapeDrawer(shapes))


def test_hits_come_nearest_first_with_their_paths_and_points():
    root = group(
        solid("far", Box((2, 2, 2)), at=(10, 0, 0)),
        SceneNode("host", transform((3, 0, 0)), solid("near", Sphere(0.5), at=(1, 0, 0))),
        solid("aside", Sphere(), at=(5, 3, 0)),
        solid("behind", Sphere(), at=(-5, 0, 0)),
    )
    near, far = root.select((0, 0, 0), (7, 0, 0))
    assert (near.path, near.name, far.path) == (("root", "host", "near"), "near", ("root", "far"))
    np.testing.assert_allclose([near.point, far.point], [[3.5, 0, 0], [9, 0, 0]])
    assert (near.distance, far.distance) == pytest.approx((3.5, 9))


def test_a_node_is_hit_once_at_its_nearest_shape():
    node = node_of(Shape(Sphere(), transform((9, 0, 0))), Shape(Sphere(), transform((4, 0, 0))))
    assert [hit.distance for hit in node.select((0, 0, 0), (1, 0, 0))] == [3]


@pytest.mark.parametrize(
    ("geometry", "origin", "direction", "distance"),
    [
        (Sphere(5), (3, 0, 10), (0, 0, -1), 6),
        (Sphere(5), (0, 0, 0), (1, 2, 3), 5),
        (Sphere(5), (3, 0, 1e9), (0, 0, -1), 1e9 - 4),
        (Cylinder(5, 2), (3, 0.9, 10), (0, 0, -1), 6),
        (Cylinder(5, 2), (3, 1.1, 10), (0, 0, -1), None),
        (Cylinder(5, 2), (3, 10, 0), (0, -1, 0), 9),
        (Cylinder(5, 2, top=False), (3, 10, 0), (0, -1, 0), 11),
        (Cone(2, 4), (0, 10, 0), (0, -1, 0), 8),
        (Cone(2, 4), (1, 10, 0), (0, -1, 0), 10),
        (Cone(2, 4), (10, 3, 0), (-1, 0, 0), None),
        (Cone(2, 4), (1, -10, 0), (0, 1, 0), 8),
        (Cone(1, 1), (-2.5, 2.5, 0), (1, -1, 0), 2.25 * 2**0.5),
        (Capsule(5, 2), (3, 20, 0), (0, -1, 0), 15),
        (Capsule(5, 2), (0, 0, 0), (0, 1, 0), 6),
        (Box((2, 2, 2)), (5, 5, 5), (-1, -1, -1), 4 * 3**0.5),
        (TriangleMesh(np.zeros((1, 3)), [[0, 0, 0]]), (0, 0, 1), (0, 0, -1), None),
        (TriangleMesh([], []), (0, 0, 1), (0, 0, -1), None),
    ],
)
def test_distances_worked_out_by_hand(geometry, origin, direction, distance):
    hits = node_of(Shape(geometry)).select(origin, direction)
    assert [hit.distance for hit in hits] == pytest.approx([] if distance is None else [distance], abs=1e-6)


@pytest.mark.parametrize("kind", [Sphere, Cylinder, Cone, Capsule])
def test_a_sheared_primitive_is_hit_where_its_fine_mesh_is(kind):
    rng = np.random.default_rng(1)
    geometry = kind(0.7, divisions=200)
    mesh = geometry.tessellate()
    for _ in range(30):
        T = transform(
            rng.normal(size=3), random_rotation(rng) * rng.uniform(0.5, 2, 3) @ random_rotation(rng)
        )
        origin = transform_points(T, 4 * random_rotation(rng)[0])
        ray = origin, transform_points(T, rng.uniform(-0.15, 0.15, 3)) - origin
        (exact,) = node_of(Shape(geometry, T)).select(*ray)
        (faceted,) = node_of(Shape(TriangleMesh(transform_points(T, mesh.vertices), mesh.faces))).select(*ray)
        np.testing.assert_allclose(exact.point, faceted.point, atol=2e-3)


def test_a_shape_scaled_flat_is_still_hit():
    (hit,) = node_of(Shape(Sphere(), np.diag([1.0, 1, 0, 1]))).select((0.2, 0.1, 3), (0, 0, -1))
    np.testing.assert_allclose(hit.point, [0.2, 0.1, 0], atol=1e-12)
