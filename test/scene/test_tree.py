import numpy as np
import pytest
from scene_samples import (
    described,
    drawn,
    every_node,
    group,
    random_rotation,
    random_tree,
    solid,
    world_vertices,
)

from body_tools.errors import InputError, UnknownNameError
from body_tools.geometry.primitives import Box, Sphere
from body_tools.geometry.transforms import rotation_from_axis_angle, transform
from body_tools.scene import Drawer, Hinge, ResourceManager, SceneNode, Slider

QUARTER_TURN = rotation_from_axis_angle((0, 0, 1), np.pi / 2)


class Probe:
    """A drawer of a user's own."""

    def __init__(self, radius=1.0):
        self.radius, self.measured, self.resources = radius, 0, None

    def draw(self, renderer, placement):
        pass

    def bounding_radius(self):
        self.measured += 1
        return self.radius

    def set_resource_manager(self, resources):
        self.resources = resources


def names(tree):
    return [node.name for node in tree.walk()]


def test_nodes_are_added_removed_and_reparented():
    a, b, c = SceneNode("a"), SceneNode("b"), SceneNode("c")
    root = group(a, b)
    a.add(c)
    assert names(root) == ["root", "a", "c", "b"]
    a.reparent(b)
    assert names(root) == ["root", "b", "a", "c"]
    assert b.remove(a) is a
    assert (a.parent, names(a), names(root)) == (None, ["a", "c"], ["root", "b"])
    with pytest.raises(UnknownNameError, match="valid: root, b"):
        root.find("c")


@pytest.mark.parametrize(
    "misuse",
    [
        lambda root, a, b: root.add(root),
        lambda root, a, b: b.add(root),
        lambda root, a, b: a.reparent(b),
        lambda root, a, b: b.reparent(b),
        lambda root, a, b: setattr(b, "drawer", root),
        lambda root, a, b: setattr(b, "drawer", b),
        lambda root, a, b: b.add(SceneNode("host", drawer=a)),
        lambda root, a, b: b.drawer.add(root),
        lambda root, a, b: setattr(b.drawer, "drawer", a),
    ],
)
def test_a_cycle_is_refused_and_changes_nothing(misuse):
    a, b = SceneNode("a"), SceneNode("b", drawer=SceneNode("inner"))
    root = group(a)
    a.add(b)
    before = described(root)
    with pytest.raises(InputError, match="cycle"):
        misuse(root, a, b)
    assert described(root) == before


@pytest.mark.parametrize(
    ("misuse", "words"),
    [
        (lambda: SceneNode(3), "name"),
        (lambda: SceneNode("a", np.eye(4) * 2), "rigid"),
        (lambda: SceneNode("a", drawer=Box()), "no drawer"),
        (lambda: SceneNode("a", constraint="hinge"), "constraint"),
        (lambda: SceneNode("a").add("b"), "SceneNode"),
        (lambda: SceneNode("a").add(group(SceneNode("b")).children[0]), "reparent"),
        (lambda: SceneNode("a").remove(SceneNode("b")), "not a child"),
        (lambda: SceneNode("a").select((0, 0, 0), (0, 0, 0)), "zero"),
        (lambda: SceneNode("a").select((0, np.nan, 0), (1, 0, 0)), "non-finite"),
    ],
)
def test_misuse_is_named(misuse, words):
    with pytest.raises(InputError, match=words):
        misuse()


@pytest.mark.parametrize("constraint", [Hinge((0, 1, 0)), Slider((0, 1, 0))])
def test_reparenting_can_keep_the_world_pose_and_the_joint_motion(constraint):
    rng = np.random.default_rng(0)
    old, new = (SceneNode(name, transform(rng.normal(size=3), random_rotation(rng))) for name in "ab")
    group(old, new)
    node = old.add(SceneNode("joint", constraint.place(np.eye(4), 0.3), constraint=constraint))
    before, moved = node.world_pose(), old.transform @ constraint.place(node.transform, 1.0)
    node.reparent(new, keep_world_pose=True)
    np.testing.assert_allclose(node.world_pose(), before, atol=1e-12)
    np.testing.assert_allclose(new.transform @ node.constraint.place(node.transform, 1.0), moved, atol=1e-12)


def test_draw_applies_each_transform_and_enters_a_tree_that_is_a_drawer():
    wheel = solid("wheel", Sphere(), at=(1, 0, 0))
    assert isinstance(wheel, Drawer)
    root = group(
        SceneNode("left", transform((0, 2, 0), QUARTER_TURN), wheel), SceneNode("right", None, wheel)
    )
    root.transform = transform((0, 0, 5))
    (_, left), (_, right) = drawn(root)
    assert (left.path, right.path) == (("root", "left", "wheel"), ("root", "right", "wheel"))
    np.testing.assert_allclose(left.T_world_node, transform((0, 3, 5), QUARTER_TURN), atol=1e-15)
    np.testing.assert_allclose(right.T_world_node, transform((1, 0, 5)))


@pytest.mark.parametrize("seed", range(60))
def test_the_bounding_radius_holds_every_vertex_under_any_rotations(seed):
    rng = np.random.default_rng(seed)
    tree = random_tree(rng)
    radius = tree.bounding_radius()
    for _ in range(5):
        for node in every_node(tree):
            offset = None if node.transform is None else node.transform[:3, 3]
            node.transform = transform(offset, random_rotation(rng))
        distances = np.linalg.norm(world_vertices(tree) - tree.transform[:3, 3], axis=1)
        assert distances.max(initial=0) <= radius + 1e-12
        assert tree.bounding_radius() == radius


def test_the_bounding_radius_is_the_reach_of_a_straightened_chain():
    root = SceneNode("root", transform((100, 0, 0)))
    elbow = root.add(SceneNode("elbow", transform((0, 3, 4))))
    hand = elbow.add(solid("hand", Sphere(0.5), at=(0, -2, 0)))
    assert root.bounding_radius() == pytest.approx(7.5)
    hand.add(solid("tool", Box((2, 4, 4))))
    assert root.bounding_radius() == pytest.approx(10)


def test_a_rotation_keeps_the_cached_radius_and_other_changes_renew_it():
    probe = Probe()
    inner = SceneNode("inner", transform((1, 0, 0)), probe)
    host = SceneNode("host", transform((0, 2, 0)), inner)
    root = group(host)
    assert root.bounding_radius() == 4
    inner.transform, host.transform = transform((1, 0, 0), QUARTER_TURN), transform((0, 2, 0), QUARTER_TURN)
    assert (root.bounding_radius(), probe.measured) == (4, 1)
    inner.transform = transform((5, 0, 0))
    assert (root.bounding_radius(), probe.measured) == (8, 1)
    inner.drawer = Probe(2)
    assert root.bounding_radius() == 9
    far = inner.add(SceneNode("far", transform((0, 0, 10))))
    assert root.bounding_radius() == 17
    far.reparent(root)
    assert root.bounding_radius() == 10
    root.remove(far)
    host.drawer = None
    assert root.bounding_radius() == 2


@pytest.mark.parametrize("seed", range(20))
def test_the_cached_radius_equals_a_fresh_one_after_any_edits(seed):
    rng = np.random.default_rng(seed)
    tree = random_tree(rng)
    for _ in range(12):
        nodes = list(every_node(tree))
        node, other = (nodes[index] for index in rng.integers(len(nodes), size=2))
        other.bounding_radius()
        match rng.integers(4):
            case 0:
                node.transform = transform(rng.normal(size=3))
            case 1:
                node.drawer = random_tree(rng, 0)
            case 2:
                node.add(random_tree(rng, 0))
            case 3 if other not in every_node(node):
                node.reparent(other)
        assert tree.bounding_radius() == tree.copy().bounding_radius()


def test_the_resource_manager_reaches_every_drawer_even_a_later_one():
    probes, resources = [Probe() for _ in range(4)], ResourceManager()
    root = group(SceneNode("a", None, probes[0]), SceneNode("b", None, SceneNode("inner", None, probes[1])))
    root.set_resource_manager(resources)
    root.find("a").add(group(SceneNode("late", None, probes[2])))
    root.drawer = probes[3]
    assert all(probe.resources is resources for probe in probes)


@pytest.mark.parametrize("seed", range(40))
def test_a_copy_is_equal_and_independent(seed):
    tree = random_tree(np.random.default_rng(seed))
    before, twin = described(tree), tree.copy()
    assert described(twin) == before
    assert len(set(every_node(twin))) == len(set(every_node(tree)))
    for node in list(every_node(twin)):
        node.name, node.transform, node.constraint, node.drawer = "x", transform((9, 9, 9)), None, None
        node.add(SceneNode("new"))
    assert described(tree) == before


def test_a_copy_has_its_own_drawers_and_the_same_resources():
    root = group(SceneNode("a", None, Probe()))
    root.set_resource_manager(ResourceManager())
    twin = root.find("a").copy()
    twin.drawer.radius = 5
    assert (twin.parent, root.find("a").drawer.radius) == (None, 1)
    assert twin.drawer.resources is twin.resource_manager is root.resource_manager


@pytest.mark.parametrize("through_drawers", [False, True])
def test_a_chain_of_ten_thousand_does_not_recurse(through_drawers):
    root = solid("tip", Sphere(0.5))
    for index in range(10_000):
        below, root = root, SceneNode(str(index), transform((1, 0, 0)))
        if through_drawers:
            root.drawer = below
        else:
            root.add(below)
    root.set_resource_manager(ResourceManager())
    assert root.copy().bounding_radius() == 9999.5
    (hit,) = root.select((0, 0, 0), (1, 0, 0))
    assert (len(hit.path), hit.distance) == (10_001, 9999.5)
