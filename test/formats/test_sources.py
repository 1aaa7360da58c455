"""How the files that a model names are found, and when they are read."""

import os
import pickle
import socket
import subprocess
import sys

import pytest
from format_samples import FACES, MODELS, triangles_of
from shared_models import PROJECT

from body_tools import ModelError, load, load_urdf

WITH_A_MESH = ["arm.body", "arm.urdf", "arm.wrl"]


def tip_triangles(body):
    return len(triangles_of(body.link("lower").collision_shapes))


@pytest.fixture(autouse=True)
def no_workspace(monkeypatch):
    monkeypatch.delenv("ROS_PACKAGE_PATH", raising=False)
    monkeypatch.delenv("AMENT_PREFIX_PATH", raising=False)


@pytest.mark.parametrize("name", WITH_A_MESH)
def test_a_mesh_is_read_only_when_it_is_needed(name, samples, monkeypatch):
    mesh = samples / "meshes/tip.stl"
    content = mesh.read_bytes()
    mesh.write_text("not yet a mesh")
    monkeypatch.chdir(samples)
    body = pickle.loads(pickle.dumps(load(name)))
    monkeypatch.chdir("/")
    assert body.warnings == ()
    with pytest.raises(ModelError, match=r"tip\.stl"):
        tip_triangles(body)
    mesh.write_bytes(content)
    assert tip_triangles(body) == len(FACES)


@pytest.mark.parametrize("name", WITH_A_MESH)
@pytest.mark.parametrize(
    ("variable", "entry", "uri"),
    [
        ("AMENT_PREFIX_PATH", "", "package://parts/a b.stl"),
        ("ROS_PACKAGE_PATH", "share", "package://parts/a b.stl"),
        ("ROS_PACKAGE_PATH", "share/parts", "package://parts/a b.stl"),
        ("HOME", "share", "${HOME}/parts/a b.stl"),
        ("UNUSED", "", "file://PREFIX/share/parts/a%20b.stl"),
        ("UNUSED", "", "PREFIX/share/parts/a b.stl"),
    ],
)
def test_each_kind_of_reference(name, variable, entry, uri, samples, edited, monkeypatch):
    prefix = samples / "install"
    (prefix / "share/parts").mkdir(parents=True)
    (samples / "meshes/tip.stl").rename(prefix / "share/parts/a b.stl")
    monkeypatch.setenv(variable, str(prefix / entry))
    body = load(edited(name, "meshes/tip.stl", uri.replace("PREFIX", str(prefix))))
    assert (tip_triangles(body), body.warnings) == (len(FACES), ())


def test_a_package_that_was_never_built_is_found_above_the_model(samples, edited):
    body = load(edited("arm.urdf", "meshes/tip.stl", f"package://{samples.name}/meshes/tip.stl"))
    assert tip_triangles(body) == len(FACES)


def test_urdf_text_finds_meshes_from_the_given_folder(samples):
    assert tip_triangles(load_urdf(MODELS["arm.urdf"], samples)) == len(FACES)


@pytest.mark.parametrize("name", WITH_A_MESH)
def test_a_url_is_never_fetched(name, edited):
    with socket.create_server(("127.0.0.1", 0)) as server:
        body = load(edited(name, "meshes/tip.stl", f"http://127.0.0.1:{server.getsockname()[1]}/tip.stl"))
        assert ["never fetched" in warning for warning in body.warnings] == [True]
        with pytest.raises(ModelError):
            tip_triangles(body)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_yaml_tag_runs_no_code(samples, edited):
    tagged = f"extra: !!python/object/apply:os.mkdir [ {samples}/made ]\nstandard_pose:"
    assert load(edited("arm.body", "standard_pose:", tagged)).info["extra"] == [f"{samples}/made"]
    assert not (samples / "made").exists()


def test_a_pipe_is_refused_without_waiting(samples, edited):
    os.mkfifo(samples / "pipe.stl")
    with pytest.raises(ModelError, match="not a regular file"):
        tip_triangles(load(edited("arm.body", "meshes/tip.stl", "pipe.stl")))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", "model_file: a.yaml"),
        ("a.body", "format: ChoreonoidBody\nformat_version: 2.0\nlinks: [ { type: SubBody, uri: a.body } ]"),
        ("a.wrl", '#VRML V2.0 utf8\nInline { url "a.wrl" }'),
        ("a.scen", "format_version: 2.0\nscene: { type: Resource, uri: a.scen }"),
    ],
)
def test_an_include_cycle_is_refused(name, text, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(ModelError, match="include cycle"):
        triangles_of(load(tmp_path / name).root.visual_shapes)


def test_loading_imports_no_heavy_library(samples):
    script = "import sys, body_tools; body_tools.load(sys.argv[1]); print(*sys.modules)"
    command = [sys.executable, "-c", script, samples / "arm.yaml"]
    modules = subprocess.run(command, cwd=PROJECT, capture_output=True, text=True, check=True).stdout.split()
    assert not {"scipy", "collada", "PIL", "xacro", "rclpy"}.intersection(modules)
