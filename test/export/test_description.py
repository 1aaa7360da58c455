"""The URDF that RViz gets, and its cache of meshes."""

import os
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from export_checks import SAMPLER, assert_same_shapes, files_in, mesh_uris

import body_tools
from body_tools.formats.export import robot_description

URDF = """<?xml version="1.0"?>
<!-- a remark -->
<robot name="r">
  <link name="base"><visual><geometry>{}</geometry></visual></link>
  <ros2_control name="arm" type="system"/>
</robot>
"""


@pytest.fixture
def model(tmp_path):
    return shutil.copytree(SAMPLER.parent, tmp_path / "source") / SAMPLER.name


def describe(model, cache):
    return robot_description(body_tools.load(model), cache)


def test_it_has_every_frame_and_names_meshes_that_rviz_reads(model, tmp_path):
    body, cache = body_tools.load(model), tmp_path / "my cache #1 100% 図"
    description = robot_description(body, cache)
    assert description.warnings == ()
    for uri in mesh_uris(description.text):
        assert uri.startswith("file:///") and uri.isascii() and not set(uri) & set(" #")
        path = Path(unquote(uri.removeprefix("file://")))
        assert path.parent == cache and path.is_file() and path.suffix in (".stl", ".obj")
    again = body_tools.load_urdf(description.text)
    assert set(again.link_names) == set(body.frames)
    assert_same_shapes(again, body)


def test_the_cache_goes_by_content_and_not_by_path_or_time(model, tmp_path):
    cache = tmp_path / "cache"
    first = describe(model, cache)
    written = {path: path.stat().st_ino for path in cache.iterdir()}
    elsewhere = shutil.copytree(model.parent, tmp_path / "elsewhere") / model.name
    assert describe(elsewhere, cache) == first
    assert {path: path.stat().st_ino for path in cache.iterdir()} == written

    mesh = model.with_name("tent.wrl")
    for old, new in [("0 0 0.15", "0 0 0.25"), ("0 1 1", "1 1 0")]:
        before, status = set(mesh_uris(describe(model, cache).text)), mesh.stat()
        mesh.write_text(mesh.read_text().replace(old, new))
        os.utime(mesh, ns=(status.st_atime_ns, status.st_mtime_ns))
        assert len(set(mesh_uris(describe(model, cache).text)) - before) == 1


def test_a_file_lost_from_the_cache_is_written_again(model, tmp_path):
    cache = tmp_path / "cache"
    first, files = describe(model, cache), files_in(cache)
    for name in files:
        for lose in (Path.unlink, lambda path: path.write_bytes(b"")):
            lose(cache / name)
            assert (describe(model, cache), files_in(cache)) == (first, files)


def test_several_may_fill_one_cache_at_once(model, tmp_path):
    with ThreadPoolExecutor(4) as pool:
        (description,) = set(pool.map(lambda _: describe(model, tmp_path / "shared"), range(4)))
    describe(model, tmp_path / "alone")
    assert description.warnings == () and files_in(tmp_path / "shared") == files_in(tmp_path / "alone")


@pytest.mark.parametrize(("variable", "folder"), [("XDG_CACHE_HOME", "."), ("HOME", ".cache")])
def test_the_default_cache_is_the_users(model, variable, folder, tmp_path, monkeypatch):
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setenv(variable, str(tmp_path))
    uris = mesh_uris(describe(model, None).text)
    assert {uri.rpartition("/")[0] for uri in uris} == {(tmp_path / folder / "body_tools/meshes").as_uri()}


def test_a_cache_that_cannot_be_written_costs_only_the_meshes(model, tmp_path):
    (tmp_path / "file").write_text("")
    description = describe(model, tmp_path / "file" / "cache")
    (warning,) = description.warnings
    assert "cannot write to the mesh cache" in warning
    assert mesh_uris(description.text) == [] and "<cylinder" in description.text


@pytest.mark.parametrize("name", ["tent.wrl", "quarters.png"])
def test_a_missing_file_is_a_warning(model, name, tmp_path):
    model.with_name(name).unlink()
    description = describe(model, tmp_path / "cache")
    (warning,) = description.warnings
    assert name in warning
    assert body_tools.load_urdf(description.text).link("BASE").visual_shapes


def test_a_urdf_goes_as_it_came_under_a_sidecar_too(tmp_path):
    text = URDF.format('<sphere radius="1"/>')
    (tmp_path / "r.urdf").write_text(text)
    (tmp_path / "r.yaml").write_text("model_file: r.urdf\nfoot_links: [{link: base, sole_center: [0, 0, 0]}]")
    for name in ("r.urdf", "r.yaml"):
        description = describe(tmp_path / name, tmp_path / "cache")
        assert (description.text, description.warnings) == (text, ())
    assert not (tmp_path / "cache").exists()


@pytest.mark.parametrize(
    ("uri", "words"),
    [("meshes/a.stl", "bare path"), ("package://r/a.WRL", "VRML"), ("package://r/a.dae", None)],
)
def test_a_urdfs_meshes_that_rviz_will_miss_are_named(uri, words, tmp_path):
    text = URDF.format(f'<mesh filename="{uri}"/>')
    description = robot_description(body_tools.load_urdf(text), tmp_path)
    assert description.text == text
    assert [words in line and uri in line for line in description.warnings] == [True] * bool(words)


@pytest.fixture
def package(tmp_path, monkeypatch):
    """A package that was never built, in a folder whose name needs escapes in XML and in a URI."""
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path / "install"))
    folder = tmp_path / 'a&b <"c"> 100% 図' / "r"
    for name in ("urdf/a.stl", "meshes/b&c.stl", "meshes/skin.png"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(b"")
    return folder


@pytest.mark.parametrize(
    ("written", "file"),
    [
        ('filename="a.stl"', "urdf/a.stl"),
        ("scale='1 1 1' filename = './A.STL'", "urdf/a.stl"),
        ('filename="file://a.stl"', "urdf/a.stl"),
        ('filename="../meshes/b&amp;c.stl"', "meshes/b&c.stl"),
        ('filename="..\\meshes\\b&#38;c.stl"', "meshes/b&c.stl"),
        ('filename="package://r/urdf/a.stl"', "urdf/a.stl"),
    ],
)
def test_a_name_that_rviz_cannot_follow_becomes_a_file_uri(written, file, package):
    remark = '<!-- <mesh filename="a.stl"/> -->'
    (package / "urdf/r.urdf").write_text(URDF.format(f"{remark}<mesh {written}/>"))
    description = describe(package / "urdf/r.urdf", None)
    assert (mesh_uris(description.text), description.warnings) == ([(package / file).as_uri()], ())
    before, _, after = URDF.partition("{}")
    assert description.text.startswith(before + remark) and description.text.endswith(after)


@pytest.mark.parametrize("suffix", [".urdf", ".xacro"])
def test_textures_and_collision_meshes_start_at_the_urdf_and_not_at_its_sidecar(suffix, package):
    if suffix == ".xacro":
        pytest.importorskip("xacro", reason="xacro is not installed")
    (package / f"urdf/r{suffix}").write_text(
        '<robot name="r"><material name="skin"><texture filename="../meshes/skin.png"/></material>'
        '<link name="base"><collision><geometry><mesh filename="a.stl"/></geometry></collision></link>'
        "</robot>"
    )
    (package / "r.yaml").write_text(f"model_file: urdf/r{suffix}")
    body = pickle.loads(pickle.dumps(body_tools.load(package / "r.yaml")))
    uris = [
        e.get("filename")
        for e in ElementTree.fromstring(robot_description(body).text).iterfind(".//*[@filename]")
    ]
    assert uris == [(package / "meshes/skin.png").as_uri(), (package / "urdf/a.stl").as_uri()]


def test_a_package_that_ros_finds_keeps_its_uri_for_other_computers(package, tmp_path):
    shutil.copytree(package, tmp_path / "install/share/r")
    text = URDF.format('<mesh filename="package://r/urdf/a.stl"/>')
    assert robot_description(body_tools.load_urdf(text, package)).text == text
