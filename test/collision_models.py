"""Small bodies for the collision tests, and the same shapes as coal sees them."""

from functools import cache

import numpy as np
import pytest
from model_files import load_model
from scipy.spatial.transform import Rotation

from body_tools.collision import CollisionChecker, CollisionRule
from body_tools.geometry.mesh import TriangleMesh
from body_tools.geometry.primitives import Box, Capsule, Cone, Cylinder, Sphere
from body_tools.geometry.shapes import Shape
from body_tools.geometry.transforms import rotation_from_axis_angle, transform
from body_tools.model.additional import AdditionalInfo
from body_tools.model.body import Body
from body_tools.model.parts import Link, Mimic

KINDS = ("box", "sphere", "cylinder", "cone", "capsule", "ellipsoid", "mesh")

# coal's cylinders, cones and capsules lie along Z, and ours along Y.
_T_OURS_COALS = transform(rotation=rotation_from_axis_angle((1, 0, 0), -np.pi / 2))


def link(name, parent=None, joint="fixed", at=(0, 0, 0), shapes=(), axis=(0, 0, 1), **more):
    shapes = tuple(shape if isinstance(shape, Shape) else Shape(shape) for shape in shapes)
    return Link(
        name,
        parent,
        joint_type=joint,
        T_parent_link=transform(at),
        axis=axis,
        collision_shapes=shapes,
        **more,
    )


def body_of(*links, rules=None):
    return Body("test", links, additional=AdditionalInfo(collision_rules=rules))


def loose(*shapes, joint="free"):
    return body_of(link("it", joint=joint, shapes=shapes))


def facing(moving, still):
    """A checker of two shapes, whose queries take no joints and the pose of the first."""
    return CollisionChecker(loose(moving)).with_body("still", loose(still))


def distance(moving, still, at=(0, 0, 0), rotation=None):
    return facing(moving, still).nearest([], transform(at, rotation)).distance


def scaled(geometry, *scale):
    return Shape(geometry, np.diag([*scale, 1.0]))


def soup(*triangles):
    vertices = np.reshape(triangles, (-1, 3))
    return TriangleMesh(vertices, np.arange(len(vertices)))


def random_pose(rng, spread):
    return transform(rng.uniform(-spread, spread, 3), Rotation.from_quat(rng.normal(size=4)).as_matrix())


def random_shape(kind, rng):
    a, b, c = rng.uniform(0.02, 0.4, 3)
    if kind == "mesh":
        centers = rng.uniform(-0.25, 0.25, (25, 1, 3))
        return Shape(soup(centers + rng.uniform(-0.1, 0.1, (25, 3, 3))))
    if kind == "ellipsoid":
        return scaled(Sphere(1.0), a, b, c)
    geometries = Box((a, b, c)), Sphere(a), Cylinder(a, b), Cone(a, b), Capsule(a, b)
    return Shape(geometries[KINDS.index(kind)])


def coal_shape(shape):
    """The shape as a coal geometry, and that geometry's pose in the shape's owner."""
    coal = pytest.importorskip("coal")
    geometry, linear = shape.geometry, shape.transform[:3, :3]
    scale = np.linalg.norm(linear, axis=0)
    turn = linear / scale
    exact = not isinstance(geometry, TriangleMesh) and np.allclose(turn.T @ turn, np.eye(3), atol=1e-9)
    if exact:
        turn[:, 0] *= np.sign(np.linalg.det(turn))
        T = transform(shape.transform[:3, 3], turn)
        if isinstance(geometry, Box):
            return coal.Box(*(scale * geometry.size)), T
        if isinstance(geometry, Sphere):
            radii = scale * geometry.radius
            return coal.Sphere(radii[0]) if np.ptp(radii) < 1e-12 else coal.Ellipsoid(*radii), T
        if np.isclose(scale[0], scale[2]) and (not isinstance(geometry, Capsule) or np.ptp(scale) < 1e-9):
            make = {Cylinder: coal.Cylinder, Cone: coal.Cone, Capsule: coal.Capsule}[type(geometry)]
            return make(geometry.radius * scale[0], geometry.height * scale[1]), T @ _T_OURS_COALS
    mesh = shape.tessellate()
    model = coal.BVHModelOBBRSS()
    model.beginModel(len(mesh.faces), len(mesh.vertices))
    model.addVertices(mesh.vertices @ linear.T + shape.transform[:3, 3])
    model.addTriangles(mesh.faces.astype(np.int64))
    model.endModel()
    return model, np.eye(4)


def coal_distance(first, T_world_first, second, T_world_second):
    """Of two results of `coal_shape`; 0 where they overlap."""
    coal = pytest.importorskip("coal")
    request = coal.DistanceRequest()
    request.gjk_tolerance, request.gjk_max_iterations = 1e-9, 1000
    arguments = []
    for (geometry, T_owner_geometry), T_world_owner in ((first, T_world_first), (second, T_world_second)):
        T = T_world_owner @ T_owner_geometry
        arguments += [geometry, coal.Transform3s(T[:3, :3], T[:3, 3])]
    return max(coal.distance(*arguments, request, coal.DistanceResult()), 0.0)


def random_robot(rng, count=9):
    """A tree with every kind of joint and shape, and a mimic joint."""
    links = [link("L0", joint="free", shapes=[Sphere(0.05)])]
    for index in range(1, count):
        axis = rng.normal(size=3)
        size = np.diag([0.3, 0.3, 0.3, 1])
        links.append(
            link(
                f"L{index}",
                f"L{rng.integers(max(index - 3, 0), index)}",
                "revolute" if index in (1, 5) else rng.choice(["revolute", "revolute", "prismatic", "fixed"]),
                rng.uniform(-0.4, 0.4, 3),
                [
                    random_shape(kind, rng).moved(random_pose(rng, 0.1) @ size)
                    for kind in rng.choice(KINDS, 2)
                ],
                axis / np.linalg.norm(axis),
                mimic=Mimic("L1", -2.0, 0.1) if index == 5 else None,
            )
        )
    return body_of(*links)


@cache
def real_checker(model):
    """A checker of a real robot, without the pairs that touch in its standard pose."""
    checker = CollisionChecker(load_model(model))
    touching = checker.colliding(checker.body.standard_pose)
    return checker.with_rules(CollisionRule("disabled_link_group", pair) for pair in touching)
