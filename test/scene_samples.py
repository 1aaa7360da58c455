"""Random scene trees, and ways to look into one, for the scene tests."""

import dataclasses

import numpy as np
from scipy.spatial.transform import Rotation

from body_tools.geometry.appearance import Appearance
from body_tools.geometry.mesh import TriangleMesh
from body_tools.geometry.primitives import Box, Capsule, Cone, Cylinder, Sphere
from body_tools.geometry.shapes import Shape
from body_tools.geometry.transforms import transform, transform_points
from body_tools.scene import Fixed, Hinge, SceneNode, ShapeDrawer, Slider

TRIANGLE_STL = """solid one
facet normal 0 0 1
outer loop
vertex 0 0 0
vertex 3 0 0
vertex 0 4 0
endloop
endfacet
endsolid one
"""


class Recorder:
    def __init__(self):
        self.calls = []

    def draw_shape(self, shape, placement):
        self.calls.append((shape, placement))


def drawn(tree):
    recorder = Recorder()
    tree.draw(recorder)
    return recorder.calls


def world_vertices(tree):
    placed = [
        transform_points(at.T_world_node @ shape.transform, shape.tessellate().vertices)
        for shape, at in drawn(tree)
    ]
    return np.vstack([np.empty((0, 3)), *placed])


def solid(name, geometry, at=(0, 0, 0), **appearance):
    shape = Shape(geometry, appearance=Appearance(**appearance) if appearance else None)
    return SceneNode(name, transform(at), ShapeDrawer([shape]))


def group(*children):
    root = SceneNode("root")
    for child in children:
        root.add(child)
    return root


def random_rotation(rng):
    return Rotation.from_quat(rng.normal(size=4)).as_matrix()


def random_shape(rng):
    a, b, c = rng.uniform(0.1, 1, 3).tolist()
    corners = rng.normal(size=(5, 3)), [rng.permutation(5)[:3] for _ in range(4)]
    geometry = [
        Box((a, b, c)),
        Sphere(a, int(rng.integers(4, 30))),
        Cylinder(a, b, top=c > 0.5),
        Cone(a, b, divisions=7),
        Capsule(a, b),
        TriangleMesh(*corners, crease_angle=a),
        TriangleMesh(
            *corners, rng.random((4, 3, 3)), rng.random((4, 3, 3)), rng.random((4, 3, 2)), solid=True
        ),
    ][rng.integers(7)]
    linear = rng.normal(size=(3, 3)) if rng.random() < 0.5 else random_rotation(rng)
    appearance = Appearance((a, b, c), transparency=a / 2) if rng.random() < 0.5 else None
    return Shape(geometry, transform(rng.normal(size=3), linear), appearance)


def random_tree(rng, nesting=2):
    nodes = []
    for index in range(rng.integers(1, 9)):
        T = transform(rng.normal(size=3), random_rotation(rng)) if rng.random() < 0.8 else None
        drawer, choice = None, rng.random()
        if choice < 0.6:
            drawer = ShapeDrawer(random_shape(rng) for _ in range(rng.integers(3)))
        elif choice < 0.75 and nesting:
            drawer = random_tree(rng, nesting - 1)
        elif choice < 0.85 and nodes:
            drawer = nodes[-1].drawer
        constraint = [
            None,
            Fixed(),
            Hinge(rng.normal(size=3), -rng.random(), rest_rotation=random_rotation(rng)),
            Slider(rng.normal(size=3), upper=rng.random(), rest_translation=rng.normal(size=3)),
        ][rng.integers(4)]
        node = SceneNode(f'<節 "{index % 5}">\n', T, drawer, constraint)
        nodes.append(nodes[rng.integers(len(nodes))].add(node) if nodes else node)
    return nodes[0]


def every_node(tree):
    """The nodes of the tree and of the trees that serve as its drawers."""
    for node in tree.walk():
        yield node
        if isinstance(node.drawer, SceneNode):
            yield from every_node(node.drawer)


def described(value):
    """Plain data that is equal for equal trees."""
    if isinstance(value, SceneNode):
        return described([value.name, value.transform, value.constraint, value.drawer, value.children])
    if isinstance(value, ShapeDrawer):
        return described(value.shapes)
    if isinstance(value, Hinge | Slider):
        # Normalising a unit axis again may change its last digit.
        rest = [getattr(value, field.name) for field in dataclasses.fields(value)[1:]]
        return described([type(value).__name__, value.axis.round(12), rest])
    if dataclasses.is_dataclass(value):
        fields = [getattr(value, field.name) for field in dataclasses.fields(value) if field.compare]
        return described([type(value).__name__, fields])
    if isinstance(value, list | tuple):
        return [described(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray) else value
