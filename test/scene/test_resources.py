import numpy as np
import pytest
from PIL import Image
from scene_samples import TRIANGLE_STL, drawn, group, solid

from body_tools.errors import InputError, ModelError
from body_tools.formats import read_mesh_file
from body_tools.geometry.primitives import Box, Sphere
from body_tools.geometry.shapes import MeshFile, Shape
from body_tools.model.body import Body
from body_tools.model.parts import Link
from body_tools.scene import ResourceManager, SceneNode


@pytest.fixture
def counted(tmp_path):
    """A mesh file, and the list of the times that it was read."""
    reads = []

    def read(file):
        reads.append(file)
        return read_mesh_file(file)

    (tmp_path / "part.stl").write_text(TRIANGLE_STL)
    return MeshFile(tmp_path / "part.stl", read), reads


def test_a_mesh_is_read_once_and_shared(counted):
    file, reads = counted
    tree = group(solid("a", file), SceneNode("b", None, solid("inner", file)))
    tree.set_resource_manager(ResourceManager())
    assert not reads
    (first, _), (second, _) = drawn(tree)
    assert (tree.copy().bounding_radius(), len(reads)) == (4, 1)
    assert first.geometry is second.geometry


def test_a_body_tree_has_the_chosen_shapes_and_reads_none_until_needed(counted):
    file, reads = counted
    links = [
        Link("base", visual_shapes=(Shape(file),), collision_shapes=(Shape(Box()),)),
        Link("tip", "base", visual_shapes=(Shape(file),)),
    ]
    body = Body("two", links)
    visual = body.scene_tree()
    assert [(shape.geometry, at.name) for shape, at in drawn(body.scene_tree(shapes="collision"))] == [
        (Box(), "base")
    ]
    assert not drawn(body.scene_tree(shapes=None))
    assert not reads
    assert ([at.name for _, at in drawn(visual)], len(reads)) == (["base", "tip"], 1)
    with pytest.raises(InputError, match="'visual', 'collision' or None"):
        body.scene_tree(shapes="both")


def test_a_missing_mesh_is_an_error_unless_it_may_be_skipped(tmp_path):
    gone = MeshFile(tmp_path / "gone.stl", read_mesh_file)
    tree = group(solid("a", gone), solid("b", gone), solid("c", Sphere(2)))
    for use in (tree.bounding_radius, lambda: tree.select((0, 0, 0), (1, 0, 0))):
        with pytest.raises(ModelError, match=r"gone\.stl"):
            use()
    tree.set_resource_manager(ResourceManager(skip_unreadable=True))
    assert tree.bounding_radius() == 2
    (warning,) = tree.resource_manager.warnings
    assert "gone.stl" in warning


def test_a_texture_is_read_once_as_rgba(tmp_path):
    Image.fromarray(np.array([[10], [20]], np.uint8)).save(tmp_path / "grey.png")
    resources = ResourceManager()
    image = resources.image(tmp_path / "grey.png")
    assert image.tolist() == [[[10, 10, 10, 255]], [[20, 20, 20, 255]]]
    assert resources.image(str(tmp_path / "grey.png")) is image
    assert not image.flags.writeable


@pytest.mark.parametrize("content", [None, b"", b"\x89PNG\r\n\x1a\n\0\0", b"%!PS-Adobe-3.0 EPSF-3.0\n"])
def test_a_bad_texture_is_a_model_error(content, tmp_path):
    if content is not None:
        (tmp_path / "bad.png").write_bytes(content)
    with pytest.raises(ModelError, match=r"bad\.png: the texture"):
        ResourceManager().image(tmp_path / "bad.png")
