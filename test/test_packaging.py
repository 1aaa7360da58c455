"""The version floors, the Cython check, a staged install, and when the ROS types are generated again."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from shared_models import PROJECT

from body_tools.ros import interface_build


def versions(text, operator):
    return dict(re.findall(rf"([\w-]+){operator}([\d.]+)", text))


def test_make_oldest_holds_every_floor():
    files = ("requirements/run.txt", "requirements/test.txt", "pyproject.toml")
    floors = {floor for name in files for floor in versions((PROJECT / name).read_text(), ">=").items()}
    assert floors == set(versions((PROJECT / "requirements/oldest.txt").read_text(), "==").items())


def test_the_package_and_its_types_have_one_version():
    (version,) = re.findall(r'version="(.*)"', (PROJECT / "setup.py").read_text())
    for manifest in ("package.xml", "interfaces/package.xml"):
        assert ElementTree.parse(PROJECT / manifest).findtext("version") == version


def test_an_old_cython_is_named_with_the_line_that_replaces_it(tmp_path):
    pytest.importorskip("setuptools", reason="setuptools is not installed")
    (tmp_path / "Cython-0.29.28.dist-info").mkdir()
    (tmp_path / "Cython-0.29.28.dist-info/METADATA").write_text("Name: Cython\nVersion: 0.29.28\n")
    result = subprocess.run(
        [sys.executable, "setup.py", "build_ext", "--build-temp", tmp_path, "--build-lib", tmp_path],
        cwd=PROJECT,
        env={**os.environ, "PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1 and "Traceback" not in result.stderr
    assert f'has 0.29.28: {sys.executable} -m pip install "Cython>=3.0.8"' in result.stderr


@pytest.mark.ros
def test_staged_types_look_for_their_libraries_only_where_they_will_be_installed(tmp_path):
    source, prefix = PROJECT / "interfaces/tf2_msgs", tmp_path / "final"
    build, stage = tmp_path / "build", tmp_path / "stage"
    interface_build.build_interfaces(source, build, prefix, python_only=True, staging_root=stage)
    headers = subprocess.check_output(["objdump", "--private-headers", *stage.rglob("*.so")], text=True)
    assert set(re.findall(r"R(?:UN)?PATH +(.*)", headers)) == {str(prefix / "lib")}
    assert not prefix.exists()


@pytest.fixture
def fingerprint(tmp_path, monkeypatch):
    """Of a copy of our types' sources, over manifests that stand for a few of ROS's packages."""
    shutil.copytree(PROJECT / "interfaces", tmp_path / "interfaces")
    recipe = tmp_path / "body_tools/ros/interface_build.py"
    recipe.parent.mkdir(parents=True)
    shutil.copy(interface_build.__file__, recipe)
    for name, content in {
        "std_msgs": "<depend>indirect</depend><test_depend>linter</test_depend>",
        "indirect": "",
        "linter": "",
        "unrelated": "",
    }.items():
        (tmp_path / "ros/share" / name / "msg").mkdir(parents=True)
        (tmp_path / "ros/share" / name / "msg/Any.msg").write_text("int32 value")
        (tmp_path / "ros/share" / name / "package.xml").write_text(f"<package>{content}</package>")
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path / "ros"))
    return lambda: runpy.run_path(str(recipe))["_fingerprint"](tmp_path / "interfaces")


@pytest.mark.parametrize(
    ("path", "is_input"),
    [
        ("interfaces/msg/Foot.msg", True),
        ("interfaces/srv/SolveIK.srv", True),
        ("interfaces/CMakeLists.txt", True),
        ("interfaces/package.xml", True),
        ("interfaces/cmake/wheel_paths.cmake", True),
        ("body_tools/ros/interface_build.py", True),
        ("ros/share/std_msgs/package.xml", True),
        ("ros/share/indirect/package.xml", True),
        ("ros/share/indirect/msg/Any.msg", True),
        ("ros/share/linter/package.xml", False),
        ("ros/share/unrelated/package.xml", False),
    ],
)
def test_the_fingerprint_follows_the_inputs_of_the_build(path, is_input, fingerprint, tmp_path):
    before = fingerprint()
    with (tmp_path / path).open("a") as file:
        file.write("\n")
    assert (fingerprint() != before) == is_input


def test_the_fingerprint_follows_where_ros_is(fingerprint, tmp_path, monkeypatch):
    before = fingerprint()
    monkeypatch.setenv("AMENT_PREFIX_PATH", str((tmp_path / "ros").rename(tmp_path / "moved")))
    assert fingerprint() != before


@pytest.mark.parametrize(
    "index", ["rosidl_generator_packages", "rosidl_typesupport_c", "rosidl_typesupport_cpp"]
)
def test_the_fingerprint_follows_a_generator_that_no_manifest_names(index, fingerprint, tmp_path):
    before = fingerprint()
    entries = tmp_path / "ros/share/ament_index/resource_index" / index
    entries.mkdir(parents=True)
    (entries / "unrelated").touch()
    assert fingerprint() != before
