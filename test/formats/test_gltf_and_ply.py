"""glTF, GLB and PLY meshes: their geometry against assimp, which RViz uses, their looks, and their faults."""

import io
import json
import sys
from pathlib import Path

import numpy as np
import pytest
from format_samples import (
    BINARY_PLY,
    CORNERS,
    FACES,
    GLTF_BUFFER,
    PLY,
    data_uri,
    glb,
    gltf_tree,
    triangles_of,
)
from numpy.testing import assert_allclose
from PIL import Image

from body_tools import CollisionChecker, ModelError, load
from body_tools.formats.export import export
from body_tools.formats.inspection import inspect_model
from body_tools.formats.reading.recording import recording_in
from body_tools.geometry.shapes import load_shapes
from body_tools.scene.resources import ResourceManager

TETRAHEDRON = sorted([list(CORNERS[index]) for index in face] for face in FACES)


@pytest.fixture
def shapes_in(tmp_path, monkeypatch):
    """Writes a mesh file, and reads its shapes."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def read(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return load_shapes(load(tmp_path / name).root.collision_shapes)

    return read


def primitive(tree):
    return tree["meshes"][0]["primitives"][0]


def with_attribute(tree, name, values, **accessor):
    tree["buffers"].append({"uri": data_uri(values.tobytes()), "byteLength": values.nbytes})
    tree["bufferViews"].append({"buffer": len(tree["buffers"]) - 1, "byteLength": values.nbytes})
    accessor |= {"bufferView": len(tree["bufferViews"]) - 1, "count": 4, "type": f"VEC{values.shape[1]}"}
    tree["accessors"].append({"componentType": 5126, **accessor})
    primitive(tree)["attributes"][name] = len(tree["accessors"]) - 1


def test_case_gltf_mesh_not_read():
    body = load(Path(__file__).parents[1] / "cases/gltf-mesh-not-read/spike.urdf")
    assert CollisionChecker(body).nearest([0, 0]).distance == pytest.approx(0.49)


@pytest.mark.parametrize("seed", range(5))
def test_a_tree_of_nodes_agrees_with_assimp(seed, shapes_in, tmp_path):
    coal, random, tree = pytest.importorskip("coal"), np.random.default_rng(seed), gltf_tree()
    tree["accessors"].append(tree["accessors"][1] | {"count": 4})
    tree["meshes"].append({"primitives": [primitive(tree), primitive(tree) | {"mode": 5, "indices": 2}]})
    tree["cameras"] = [{"type": "perspective", "perspective": {"yfov": 1, "znear": 0.1, "aspectRatio": 1}}]
    # coal leaves out the transform of the top node.
    tree["nodes"] = [{"name": "world"}]
    for index in range(1, 7):
        xyzw = random.normal(size=4)
        node = {"name": "twin", "mesh": index % 2, "rotation": (xyzw / np.linalg.norm(xyzw)).tolist()}
        node |= {"translation": random.normal(size=3).tolist(), "scale": random.uniform(0.5, 2, 3).tolist()}
        tree["nodes"][random.integers(index)].setdefault("children", []).append(index)
        tree["nodes"].append(node)
    tree["nodes"][1]["camera"] = 0
    ours = np.array(triangles_of(shapes_in("tree.glb", glb(tree)))).reshape(-1, 3)
    theirs = coal.MeshLoader().load(str(tmp_path / "tree.glb")).vertices()
    gaps = np.linalg.norm(ours[:, None] - theirs, axis=2)
    assert max(gaps.min(axis=0).max(), gaps.min(axis=1).max()) < 1e-4


@pytest.mark.parametrize(("mode", "faces"), [(5, [(0, 1, 2), (3, 2, 1)]), (6, [(0, 1, 2), (0, 2, 3)])])
def test_strips_and_fans(mode, faces, shapes_in):
    tree = gltf_tree()
    tree["meshes"] = [{"primitives": [{"attributes": {"POSITION": 0}, "mode": mode}]}]
    (shape,) = shapes_in("tip.glb", glb(tree))
    assert [tuple(face) for face in shape.geometry.faces.tolist()] == faces


def test_whole_numbers_may_have_a_decimal_point(shapes_in):
    tree = json.loads(json.dumps(gltf_tree()), parse_int=float)
    tree["materials"] = [{"pbrMetallicRoughness": {"baseColorFactor": [1.0, 0.0, 0.0, 1.0]}}]
    primitive(tree)["material"] = 0.0
    shapes = shapes_in("tip.glb", glb(tree))
    assert triangles_of(shapes) == TETRAHEDRON and shapes[0].appearance.diffuse == (1, 0, 0)


def test_a_buffer_in_another_file_is_found_and_recorded(shapes_in, tmp_path):
    text = json.dumps(gltf_tree(uri="the%20tip.bin"))
    with pytest.raises(ModelError, match=r"'the tip\.bin' is missing"):
        shapes_in("tip.gltf", text)
    (tmp_path / "the tip.bin").write_bytes(GLTF_BUFFER[:-1])
    with pytest.raises(ModelError, match="cut short"):
        shapes_in("tip.gltf", text)
    (tmp_path / "the tip.bin").write_bytes(GLTF_BUFFER)
    with recording_in({}):
        assert triangles_of(shapes_in("tip.gltf", text)) == TETRAHEDRON
        (tmp_path / "the tip.bin").unlink()
        assert triangles_of(shapes_in("tip.gltf", text)) == TETRAHEDRON


@pytest.mark.parametrize("place", ["file", "uri", "buffer"])
def test_a_texture_survives_reading_and_export(place, shapes_in, tmp_path):
    pixels = np.array([[[255, 0, 0]], [[0, 0, 255]]], np.uint8)
    Image.fromarray(pixels).save(stream := io.BytesIO(), "PNG")
    (tmp_path / "skin.png").write_bytes(png := stream.getvalue())
    tree = gltf_tree()
    tree["bufferViews"].append({"buffer": 0, "byteOffset": len(GLTF_BUFFER), "byteLength": len(png)})
    images = {"file": {"uri": "skin.png"}, "uri": {"uri": data_uri(png)}, "buffer": {"bufferView": 1}}
    moved = {"KHR_texture_transform": {"offset": [0.5, 0], "scale": [2, 1]}}
    surface = {"baseColorFactor": [1, 1, 1, 0.75], "baseColorTexture": {"index": 0, "extensions": moved}}
    tree |= {"images": [images[place]], "textures": [{"source": 0}]}
    tree["materials"], primitive(tree)["material"] = (
        [{"pbrMetallicRoughness": surface, "alphaMode": "BLEND"}],
        0,
    )
    with_attribute(tree, "TEXCOORD_0", np.full((4, 2), 0.125, "<f4"))
    (read,) = shapes_in("tip.glb", glb(tree, GLTF_BUFFER + png))
    export(load(tmp_path / "tip.glb"), "urdf", tmp_path / "out/tip.urdf")
    for shape in (read, *load_shapes(load(tmp_path / "out/tip.urdf").root.visual_shapes)):
        assert shape.appearance.transparency == 0.25
        assert_allclose(shape.geometry.tex_coords.reshape(-1, 2), [[0.75, 0.875]] * 12)
        assert_allclose(ResourceManager().image(shape.appearance.texture.path)[..., :3], pixels)


def test_vertex_colours_are_tinted_by_the_material(shapes_in):
    tree = gltf_tree()
    tree["materials"] = [{"pbrMetallicRoughness": {"baseColorFactor": [1, 0.5, 0.25, 0.5]}}]
    primitive(tree)["material"] = 0
    with_attribute(tree, "COLOR_0", np.full((4, 4), 51, "u1"), componentType=5121, normalized=True)
    (shape,) = shapes_in("tip.glb", glb(tree))
    assert (shape.appearance.diffuse, shape.appearance.transparency) == ((1, 0.5, 0.25), 0)
    assert_allclose(shape.geometry.colors[0, 0], [0.2, 0.1, 0.05])


def test_lines_and_a_broken_material_only_warn(shapes_in, tmp_path):
    tree = gltf_tree()
    tree["meshes"][0]["primitives"].append(primitive(tree) | {"mode": 3})
    primitive(tree)["material"] = 7
    assert triangles_of(shapes_in("tip.glb", glb(tree))) == TETRAHEDRON
    assert len(inspect_model(tmp_path / "tip.glb").problems) == 2


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda tree: tree.update(extensionsRequired=["KHR_draco_mesh_compression"]), "draco"),
        (lambda tree: tree.update(extensionsUsed=["EXT_mesh_gpu_instancing"]), "instancing"),
        (lambda tree: tree["accessors"][0].update(sparse={}), "sparse"),
        (lambda tree: tree["accessors"][0].update(count=3), "index"),
        (lambda tree: tree["accessors"][1].update(count=99), "invalid glTF"),
        (lambda tree: primitive(tree).update(mode=7), "invalid glTF"),
        (lambda tree: primitive(tree).update(mode=1), "no faces"),
        (lambda tree: tree["buffers"][0].update(byteLength="60"), "a number in quotes"),
        (lambda tree: tree.pop("scenes"), "no faces"),
        (lambda tree: tree["nodes"][0].update(children=[0]), "nesting"),
        (lambda tree: tree["asset"].update(version="1.0"), "glTF 2.0"),
    ],
)
def test_gltf_whose_geometry_would_be_wrong_is_refused(change, cause, shapes_in):
    change(tree := gltf_tree())
    with pytest.raises(ModelError, match=cause):
        shapes_in("tip.glb", glb(tree))


def test_an_export_passes_on_a_glb_that_only_others_read(tmp_path):
    content = glb(gltf_tree() | {"extensionsRequired": ["KHR_draco_mesh_compression"]})
    (tmp_path / "tip.glb").write_bytes(content)
    export(load(tmp_path / "tip.glb"), "urdf", tmp_path / "tip.urdf")
    assert [path.read_bytes() for path in (tmp_path / "meshes").iterdir()] == [content]


LAST_FACE = PLY.splitlines()[-1]


@pytest.mark.parametrize(
    ("name", "content", "line", "cause"),
    [
        ("comma.gltf", '{\n"asset": {},\n,}', 3, "invalid glTF"),
        ("cut.glb", glb(gltf_tree())[:-1], None, "cut short"),
        ("cut.ply", PLY.removesuffix(f"{LAST_FACE}\n"), 18, "3 of its 4 face rows"),
        ("short.ply", PLY.replace(f"\n{LAST_FACE}", f"\n4{LAST_FACE[1:]}"), 18, "does not fit"),
        ("more.ply", PLY + LAST_FACE, 19, "does not count"),
        ("comma.ply", PLY.replace("header\n0", "header\n0,5"), 11, "expected a number"),
        ("header.ply", PLY.replace("vertex 4", "vertex four"), 4, "element cannot be read"),
        ("corners.ply", PLY.replace("vertex_indices", "corners"), None, "no list 'vertex_indices'"),
        ("cloud.ply", PLY.replace("face 4", "face 0"), None, "point cloud"),
        ("binary.ply", BINARY_PLY[:-1], None, "cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 12 else "",
)
def test_a_damaged_file_is_refused_with_its_line(name, content, line, cause, shapes_in):
    with pytest.raises(ModelError, match=cause) as refusal:
        shapes_in(name, content)
    assert refusal.value.line == line


def ply(vertices, faces, more_for_vertex="", more_for_face="", comment=""):
    return (
        f"ply\ncomment {comment}\nformat ascii 1.0\nelement vertex {len(vertices)}\n"
        f"property float x\nproperty float y\nproperty float z\n{more_for_vertex}\n"
        f"element face {len(faces)}\nproperty list uchar int vertex_index\n{more_for_face}\nend_header\n"
    ) + "\n".join([*vertices, *faces])


SQUARE = ["0 0 0", "1 0 0", "1 1 0", "0 1 0"]
RGB = "property uchar red\nproperty uchar green\nproperty uchar blue"


def test_ply_polygons_and_colours(shapes_in):
    (shape,) = shapes_in("a.ply", ply([f"{row} 255 51 0" for row in SQUARE], ["4 0 1 2 3", "3 0 1 3"], RGB))
    assert_allclose(shape.geometry.colors, np.broadcast_to([1, 0.2, 0], (3, 3, 3)))
    (shape,) = shapes_in("b.ply", ply(SQUARE, ["3 0 1 2 255 0 0", "3 0 2 3 0 0 255"], "", RGB))
    assert_allclose(shape.geometry.colors[:, 0], [[1, 0, 0], [0, 0, 1]])


def test_a_long_text_ply(shapes_in):
    (shape,) = shapes_in("long.ply", ply(SQUARE, ["3 0 1 2"] * 100_000))
    assert len(shape.geometry.faces) == 100_000


def test_a_ply_texture(shapes_in, tmp_path):
    faces = ["3 0 1 2 6 0 0 1 0 1 1", "3 0 2 3 6 0 0.5 1 1 0 1"]
    text = ply(SQUARE, faces, "", "property list uchar float texcoord", "TextureFile my skin.png")
    (shape,) = shapes_in("a.ply", text)
    assert shape.appearance.texture.path == tmp_path / "my skin.png"
    assert_allclose(shape.geometry.tex_coords[1], [[0, 0.5], [1, 1], [0, 1]])


def test_without_trimesh_the_message_says_what_to_install(shapes_in, monkeypatch):
    monkeypatch.setitem(sys.modules, "trimesh", None)
    with pytest.raises(ModelError, match="pip install trimesh"):
        shapes_in("tip.ply", PLY)
