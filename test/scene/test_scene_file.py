import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from scene_samples import TRIANGLE_STL, described, drawn, every_node, group, random_tree, solid

import body_tools
from body_tools.errors import InputError, ModelError
from body_tools.formats import DEMO_MODEL, read_mesh_file
from body_tools.formats.scene_file import load_scene, save_scene
from body_tools.geometry.appearance import Appearance, Texture
from body_tools.geometry.primitives import Box, Capsule, Cone, Cylinder, Sphere
from body_tools.geometry.shapes import MeshFile, Shape
from body_tools.scene import Fixed, SceneNode, ShapeDrawer

# Written by the first release. Never change it: it stands for the files that users have.
VERSION_1 = Path(__file__).parent / "data" / "version_1.json"


class Ball:
    def __init__(self, radius):
        self.radius = radius

    def draw(self, renderer, placement):
        renderer.draw_shape(Shape(Sphere(self.radius)), placement)

    def bounding_radius(self):
        return self.radius

    def set_resource_manager(self, resources):
        pass


class SavedBall(Ball):
    def to_data(self):
        return {"radius": self.radius}

    @classmethod
    def from_data(cls, data):
        return cls(data["radius"])


@pytest.mark.parametrize("seed", range(40))
def test_a_saved_tree_loads_back_equal(seed, tmp_path):
    tree = random_tree(np.random.default_rng(seed))
    save_scene(tree, tmp_path / "scene.json")
    loaded = load_scene(tmp_path / "scene.json")
    assert described(loaded) == described(tree)
    assert len(set(every_node(loaded))) == len(set(every_node(tree)))


def test_a_body_and_a_long_chain_load_back(tmp_path):
    tree = end = body_tools.load(DEMO_MODEL).scene_tree()
    save_scene(tree, tmp_path / "body.json")
    assert described(load_scene(tmp_path / "body.json")) == described(tree)
    for index in range(10_000):
        end = end.add(SceneNode(str(index)))
    save_scene(tree, tmp_path / "chain.json")
    assert load_scene(tmp_path / "chain.json").find("9999").parent.name == "9998"


def test_version_1_still_opens():
    base = load_scene(VERSION_1, [SavedBall])
    arm, slide, left, right = (base.find(name) for name in ("arm", "slide", "left", "right"))
    assert [node.name for node in base.walk()] == ["base", "arm", "slide", "left", "right"]
    assert (base.transform, base.constraint, left.constraint) == (None, Fixed(), None)
    assert (arm.constraint.lower, arm.constraint.upper, arm.constraint.axis.tolist()) == (
        -1,
        np.inf,
        [0, 1, 0],
    )
    assert (slide.constraint.upper, slide.constraint.rest_translation.tolist()) == (0.5, [2, 0, 0])
    assert slide.world_pose()[:3, 3].tolist() == [2, 0, 1]
    assert left.drawer is right.drawer
    assert left.drawer.drawer.radius == 0.25
    assert [shape.geometry for shape in base.drawer.shapes] == [
        Box((1, 2, 3)),
        Sphere(0.5, 12),
        Cylinder(0.1, 0.2, top=False),
        Cone(0.3, 0.4),
        Capsule(0.5, 0.6),
    ]
    texture = Texture(VERSION_1.parent / "wood.png", (True, False), (0.1, 0.2), (2, 3), (0.5, 0.5), 0.25)
    assert base.drawer.shapes[0].appearance == Appearance(
        (1, 0, 0), (0, 0.1, 0), (0, 0, 0.2), 0.5, 30, 0.25, texture
    )
    mesh, file = (shape.geometry for shape in arm.drawer.shapes)
    assert (mesh.faces.tolist(), mesh.tex_coords.tolist()) == ([[0, 1, 2]], [[[0, 0], [1, 0], [0, 1]]])
    assert file == MeshFile(VERSION_1.parent / "meshes/arm.dae", read_mesh_file, "upper", ("lower",))


def test_a_mesh_file_is_saved_by_path_and_moves_with_the_folder(tmp_path):
    path = tmp_path / "old" / "部品" / "a b.stl"
    save_scene(solid("part", MeshFile(path, read_mesh_file)), tmp_path / "old" / "scene.json")
    path.parent.mkdir()
    path.write_text(TRIANGLE_STL)
    shutil.move(tmp_path / "old", tmp_path / "new")
    assert load_scene(tmp_path / "new" / "scene.json").bounding_radius() == 4


def test_a_drawer_of_ones_own_is_saved_as_data(tmp_path):
    save_scene(SceneNode("a", None, SavedBall(2.0)), tmp_path / "scene.json")
    assert drawn(load_scene(tmp_path / "scene.json", [SavedBall]))[0][0].geometry == Sphere(2.0)
    with pytest.raises(ModelError, match=r"SavedBall.*drawer_types"):
        load_scene(tmp_path / "scene.json")


@pytest.mark.parametrize(
    ("drawer", "words"),
    [
        (Ball(1), "'odd' is a Ball, which lacks to_data"),
        (SavedBall(object()), "not JSON"),
        (ShapeDrawer([Shape(Sphere(np.nan))]), "cannot save"),
        (ShapeDrawer([Shape(Sphere(-1))]), "negative"),
    ],
)
def test_what_cannot_be_saved_is_refused_and_the_old_file_stays(drawer, words, tmp_path):
    path = tmp_path / "scene.json"
    path.write_text("old")
    with pytest.raises(InputError, match=words):
        save_scene(group(SceneNode("odd", None, drawer)), path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("scene.json", "old")]


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda text: text.replace('"version": 1', '"version": 2'), "version 2.*update body_tools"),
        (lambda text: text[: len(text) // 2], r"scene\.json:\d+: .*damaged"),
        (lambda text: "", "damaged"),
        (lambda text: "[" * 100_000, "damaged"),
        (lambda text: "{}", "not a scene file"),
        (lambda text: text.replace('"hinge"', '"ball"'), r"nodes\[\d\].constraint: 'type' must be one of"),
        (lambda text: text.replace('"divisions": 12', '"divisions": 1000000'), "'divisions' must be from"),
        (lambda text: text.replace('"children": [0]', '"children": [5]'), "earlier entries"),
        (lambda text: text.replace('"children": [0]', '"children": []'), "one tree"),
    ],
)
def test_a_newer_or_damaged_file_is_a_clear_error(edit, words, tmp_path):
    (tmp_path / "scene.json").write_text(edit(VERSION_1.read_text()))
    with pytest.raises(ModelError, match=words):
        load_scene(tmp_path / "scene.json", [SavedBall])


def test_a_file_saved_again_by_an_editor_opens(tmp_path):
    (tmp_path / "scene.json").write_bytes(b"\xef\xbb\xbf" + VERSION_1.read_bytes().replace(b"\n", b"\r\n"))
    assert load_scene(tmp_path / "scene.json", [SavedBall]).name == "base"


def test_shared_trees_cannot_expand_without_bound(tmp_path):
    nodes = [{"name": "leaf", "children": []}]
    for _ in range(40):
        last = len(nodes) - 1
        nodes += [
            {"name": "a", "tree": last, "children": []},
            {"name": "b", "tree": last, "children": [last + 1]},
        ]
    data = {"format": "body_tools.scene", "version": 1, "geometries": [], "drawers": [], "nodes": nodes}
    (tmp_path / "scene.json").write_text(json.dumps(data))
    with pytest.raises(ModelError, match="past the limit"):
        load_scene(tmp_path / "scene.json")


def test_any_one_wrong_value_gives_a_tree_or_a_model_error(tmp_path):
    data, refused = json.loads(VERSION_1.read_text()), 0
    places, rng = [(data, key) for key in data], np.random.default_rng(0)
    wrong = [None, -1, 0, 10**400, 1.5, float("nan"), True, "x", "\0", [], [[]], [1, "a"], {}]
    for holder, key in places:
        value = holder[key]
        if isinstance(value, dict | list):
            places += [(value, inner) for inner in (value if isinstance(value, dict) else range(len(value)))]
        for index in rng.choice(len(wrong), 3):
            holder[key] = wrong[index]
            (tmp_path / "scene.json").write_text(json.dumps(data))
            try:
                load_scene(tmp_path / "scene.json", [SavedBall])
            except ModelError:
                refused += 1
        holder[key] = value
    assert refused > 2 * len(places)
