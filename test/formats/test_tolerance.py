"""Files that urdfdom or RViz accept load with a warning, and a lost collision shape fails its queries."""

import pickle
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from format_samples import COLLADA, OBJ, TEXT_STL, line_of, summary, triangles_of

from body_tools import CollisionChecker, ModelError, load, load_urdf
from body_tools.cli.main import main
from body_tools.formats.export import export, robot_description
from body_tools.formats.inspection import inspect_model

CASES = Path(__file__).parents[1] / "cases"
BALL = '<geometry><sphere radius="0.1"/></geometry>'
INERTIA = '<inertia ixx="{}" ixy="0" ixz="0" iyy="1" iyz="0" izz="1"/>'


def robot(in_base, before=""):
    return f"""<robot name="r">{before}
      <link name="base">{in_base}</link>
      <link name="arm"/><link name="hand"><collision>{BALL}</collision></link>
      <joint name="a" type="continuous"><parent link="base"/><child link="arm"/></joint>
      <joint name="b" type="continuous"><parent link="arm"/><child link="hand"/><origin xyz="0 0 1"/></joint>
    </robot>"""


def assert_urdfdom_accepts(text):
    assert pytest.importorskip("pinocchio").buildModelFromXML(text).nv == 2


BROKEN_SHAPES = [
    "",
    '<geometry><mesh filename=""/></geometry>',
    '<geometry><mesh filename=" "/></geometry>',
    "<geometry><mesh/></geometry>",
    '<geometry><box size="1 1"/></geometry>',
    '<geometry><sphere radius="nan"/></geometry>',
    '<geometry><cone radius="1"/></geometry>',
    f'<origin xyz="nan 0 0"/>{BALL}',
]


@pytest.mark.parametrize("content", BROKEN_SHAPES)
def test_a_broken_visual_is_left_out(content):
    text = robot(f"<visual>{content}</visual><visual>{BALL}</visual><collision>{BALL}</collision>")
    body = load_urdf(text)
    assert {warning.location.line for warning in body.warnings} == {2}
    assert len(body.root.visual_shapes) == 1
    assert CollisionChecker(body).colliding([0, 0]) == []
    assert_urdfdom_accepts(text)


@pytest.mark.parametrize("content", BROKEN_SHAPES)
def test_a_broken_collision_shape_fails_queries_even_after_an_export(content, tmp_path):
    body = load_urdf(robot(f"<collision>{BALL}</collision><collision>{content}</collision>"))
    assert any("queries that need this shape fail" in warning for warning in body.warnings)
    with pytest.raises(ModelError) as refusal:
        CollisionChecker(pickle.loads(pickle.dumps(body))).colliding([0, 0])
    assert refusal.value.line == 2
    for kind in ("urdf", "body"):
        export(body, kind, tmp_path / f"r.{kind}")
        with pytest.raises(ModelError):
            CollisionChecker(load(tmp_path / f"r.{kind}")).colliding([0, 0])


@pytest.mark.parametrize(
    ("inertial", "mass"),
    [
        (f'<mass value="2"/>{INERTIA.format("nan")}', 2),
        (f'<mass value="2"/>{INERTIA.format("-nan(ind)")}', 2),
        ('<mass value="2"/><inertia ixx="1"/>', 2),
        (f'<origin xyz="NaN NaN NaN"/><mass value="2"/>{INERTIA.format(1)}', 2),
        (f'<mass value="NaN"/>{INERTIA.format(1)}', 0),
    ],
)
def test_an_inertial_without_numbers(inertial, mass):
    body = load_urdf(text := robot(f"<inertial>{inertial}</inertial>"))
    assert ([warning.location.line for warning in body.warnings], body.mass) == ([2], mass)
    assert_urdfdom_accepts(text)


def test_a_mistyped_mass_is_still_refused():
    with pytest.raises(ModelError, match="decimal point"):
        load_urdf(robot('<inertial><mass value="2,5"/></inertial>'))


def test_slips_of_xml(samples):
    (samples / "nuts & bolts.stl").write_text(TEXT_STL)
    mesh = '<visual><geometry><mesh scale="1 1 1"filename="nuts & bolts.stl"/></geometry></visual>'
    text = robot(mesh, "<gazebo><!-- & -->R&D &nbsp;&amp;&#65;<![CDATA[ & ]]></gazebo>")
    body = load_urdf(text, samples)
    assert [warning.location.line for warning in body.warnings] == [1, 2]
    assert len(triangles_of(body.root.visual_shapes)) == 4
    assert (samples / "nuts & bolts.stl").as_uri() in robot_description(body).text
    export(body, "urdf", samples / "out.urdf")
    assert ElementTree.parse(samples / "out.urdf").findtext("gazebo") == "R&D &nbsp;&A & "
    assert_urdfdom_accepts(text)


def test_the_first_definition_of_a_material_wins():
    def material(name, red):
        return f'<material name="{name}"><color rgba="{red} 0 0 1"/></material>'

    inline = [("global", 0.1), ("own", 0.2), ("own", 0.3), ("", 0.4), ("", 0.5)]
    visuals = "".join(f"<visual>{BALL}{material(*each)}</visual>" for each in inline)
    body = load_urdf(robot(visuals).replace("</robot>", f"{material('global', 0.9)}</robot>"))
    assert [shape.appearance.diffuse[0] for shape in body.root.visual_shapes] == [0.9, 0.2, 0.2, 0.4, 0.5]


STRIP = (
    '<linestrips count="1"><input semantic="VERTEX" source="#corners" offset="0"/><p>0 1 2</p></linestrips>'
)
SPLINE = '<geometry id="wire"><spline><control_vertices/></spline></geometry>'
CURVE = "cstype bspline\ndeg 1\ncurv 0 1 1 \\\n 2\nparm u 0 0 1 1\nend\n"


@pytest.mark.parametrize(
    ("name", "text", "marker"),
    [
        ("strip.dae", COLLADA.replace("</mesh>", f"{STRIP}</mesh>"), "<linestrips"),
        (
            "spline.dae",
            COLLADA.replace("</library_geometries>", f"{SPLINE}</library_geometries>").replace(
                "</node>", '<instance_geometry url="#wire"/></node>'
            ),
            "<spline",
        ),
        ("ampersand.dae", COLLADA.replace('name="tip"', 'name="R&D"'), "R&D"),
        ("curve.obj", OBJ + CURVE, "curv"),
        ("open.stl", TEXT_STL.replace("\nendsolid tip\n", " "), "endfacet "),
    ],
    ids=lambda value: value if "." in value[-4:] else "",
)
def test_a_mesh_with_a_flaw_keeps_its_faces(name, text, marker, samples, caplog):
    (path := samples / name).write_text(text)
    (warning,) = inspect_model(path).problems
    assert (warning.location.line, caplog.messages) == (line_of(path, marker), [])
    assert summary(load(path)) == summary(load(samples / "meshes/tip.stl"))
    assert caplog.messages == ([] if "&" in text else [f"warning: {warning}"])


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("wire.dae", COLLADA.replace("triangles", "linestrips"), "no faces"),
        ("wire.obj", f"v 0 0 0\nv 1 0 0\n{CURVE}", "no faces"),
        ("patch.obj", f"{OBJ}cstype bezier\ndeg 1 1\nsurf 0 1 0 1 1 2 3 4\nend\n", "free-form surfaces"),
        ("cut.stl", TEXT_STL[: TEXT_STL.rindex("vertex")], "facet"),
        ("empty.stl", "solid nothing\n", "endsolid"),
    ],
    ids=lambda value: value if "." in value[-4:] else "",
)
def test_a_mesh_that_lost_a_surface_is_refused(name, text, cause, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(ModelError, match=cause):
        triangles_of(load(tmp_path / name).root.collision_shapes)


def test_decimal_commas_in_collada(samples):
    moved = COLLADA.replace("<instance_geometry", "<translate>1.5 0 -2.5e-1</translate><instance_geometry")
    (samples / "points.dae").write_text(moved)
    (samples / "commas.dae").write_text(re.sub(r"(?<=\d)\.(?=\d+[\se<])", ",", moved))
    assert summary(load(samples / "commas.dae")) == summary(load(samples / "points.dae"))
    (samples / "list.dae").write_text(moved.replace("1.5 0 -2.5e-1", "1,0,2"))
    with pytest.raises(ModelError, match="a transform of node"):
        summary(load(samples / "list.dae"))


def test_case_lfs_pointer_mesh(capsys):
    model = str(CASES / "lfs-pointer-mesh/shell.urdf")
    assert main(["check", model]) == 0
    said = capsys.readouterr().out
    assert "shell.stl:1: warning: this is a Git LFS pointer" in said
    assert "git lfs pull" in said
    assert main(["collide", model]) == 2


@pytest.mark.parametrize("suffix", [".dae", ".obj", ".wrl", ".urdf", ".body"])
def test_any_file_may_be_an_lfs_pointer(suffix, tmp_path):
    (path := tmp_path / f"shell{suffix}").write_bytes((CASES / "lfs-pointer-mesh/shell.stl").read_bytes())
    assert "git lfs pull" in inspect_model(path).problems[0]


@pytest.mark.parametrize("name", ["a\u2028b", "a\x85b", "a\u2029\x9f"])
@pytest.mark.parametrize("kind", ["urdf", "body"])
def test_unusual_line_ends_in_names_survive_an_export(name, kind, tmp_path):
    export(load_urdf(robot("").replace('"arm"', f'"{name}"')), kind, tmp_path / f"r.{kind}")
    assert load(tmp_path / f"r.{kind}").link_names == ("base", name, "hand")


@pytest.mark.parametrize(("root", "kind"), [("world", "fixed"), ("base", "floating")])
def test_the_virtual_joint_of_an_srdf(root, kind, tmp_path):
    export(load_urdf(robot("").replace('"base"', f'"{root}"')), "srdf", tmp_path / "r.srdf")
    (joint,) = ElementTree.parse(tmp_path / "r.srdf").findall("virtual_joint")
    assert [joint.get(key) for key in ("type", "parent_frame", "child_link")] == [kind, "world", root]


def test_urdf_in_a_file_named_xml_that_ends_in_a_zero_byte(samples):
    (samples / "arm.xml").write_bytes((samples / "arm.urdf").read_bytes() + b"\0")
    assert summary(load(samples / "arm.xml")) == summary(load(samples / "arm.urdf"))
