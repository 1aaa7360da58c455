"""A package is found by the name in its package.xml, whatever its folder is called."""

from pathlib import Path

import pytest
from format_samples import TEXT_STL

from body_tools import load
from body_tools.cli.main import main

CASES = Path(__file__).parents[1] / "cases"
ROBOT = """<robot name="r"><link name="a">
  <collision><geometry><mesh filename="{}/tip.stl"/></geometry></collision>
</link></robot>"""


def package(folder, name):
    folder.mkdir(parents=True)
    (folder / "package.xml").write_text(f"<package><!-- <name>no</name> --><name> {name} </name></package>")
    (folder / "tip.stl").write_text(TEXT_STL)
    return folder


def mesh_of(model, start="package://parts"):
    model.write_text(ROBOT.format(start))
    body = load(model)
    return None if body.warnings else body.root.collision_shapes[0].geometry.path.parent


def test_case_package_folder_named_otherwise(capsys):
    model = CASES / "package-folder-named-otherwise/Spike-Robot-main/urdf/spike.urdf"
    assert main(["collide", str(model)]) == 0
    assert "0.49" in capsys.readouterr().out


@pytest.mark.parametrize("place", ["src/robot/meshes-main", "src/other/deep/meshes-main", "elsewhere/a/b"])
def test_a_neighbour_is_found(place, tmp_path, monkeypatch):
    monkeypatch.setenv("ROS_PACKAGE_PATH", str(tmp_path / "elsewhere"))
    own, parts = package(tmp_path / "src/robot/bringup", "bringup"), package(tmp_path / place, "parts")
    assert mesh_of(own / "r.urdf") == parts
    (parts / "COLCON_IGNORE").touch()
    assert mesh_of(own / "r.urdf") is None


def test_the_enclosing_package_wins_over_a_folder_of_its_name(tmp_path):
    pytest.importorskip("xacro")
    own = package(tmp_path / "Parts-main", "parts")
    package(tmp_path / "parts", "parts")
    assert mesh_of(own / "r.xacro", "$(find parts)") == mesh_of(own / "r.urdf") == own


def test_a_broken_manifest_is_passed_over(tmp_path):
    own = package(tmp_path / "parts", "parts")
    (own / "package.xml").write_text("<package")
    assert mesh_of(own / "r.urdf") == own
