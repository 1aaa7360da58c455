"""Keys that look like slips get a warning, and a slip never leaves a mesh short of faces."""

import numpy as np
import pytest
from shared_models import PROJECT

import body_tools
from body_tools import ModelError
from body_tools.cli.main import main

CASE = PROJECT / "test/cases/slips"
LEG = (CASE / "leg.body").read_text()
ARM = """<robot name="r"><link name="a"/>
<link name="b"><collision><geometry><mesh filename="sheet.stl"/></geometry></collision></link>
<joint name="j" type="revolute"><parent link="a"/><child link="b"/>
<origin xyz="0 0 1" rpy="0 0 1"/>
<axis xyz="0 1 0"/>
<limit lower="-1" upper="1" effort="1" velocity="1"/>
</joint></robot>"""
FACET = "facet normal 0 0 1\nouter loop\nvertex 0 0 {0}\nvertex 1 0 {0}\nvertex 0 1 {0}\nendloop\nendfacet\n"
STL = f"solid vertex facet\n{''.join(map(FACET.format, range(3)))}endsolid vertex facet\n"


def written(folder, name, text):
    (folder / "sheet.stl").write_text(STL)
    (folder / name).write_text(text)
    return folder / name


def triangles(path):
    shapes = body_tools.load(path).links[0].collision_shapes[0].geometry.load()
    return sum(len(shape.tessellate().faces) for shape in shapes)


def assert_warns(path, line, meant, capsys):
    assert main(["check", "--strict", str(path)]) == 1
    output = capsys.readouterr().out.splitlines()
    assert any(f":{line}: warning" in each and meant in each for each in output), output


@pytest.mark.parametrize(
    ("right", "wrong", "line"),
    [
        ("joint_axis", "axis", 11),
        *(
            ("joint_range", word, 12)
            for word in ("joint_limit", "joint_limits", "jointLimits", "range", "limit")
        ),
        *(("translation", word, 8) for word in ("position", "postion", "xyz", "offset")),
        *(("height", word, 14) for word in ("length", "lenght", "tall")),
        ("radius", "diameter", 14),
        ("joint_id", "id", 10),
        ("elements", "children", 13),
    ],
)
def test_a_key_that_stands_for_another(right, wrong, line, tmp_path, capsys):
    assert_warns(written(tmp_path, "leg.body", LEG.replace(right, wrong)), line, f"'{right}'", capsys)


@pytest.mark.parametrize(
    ("old", "new", "line", "meant"),
    [
        ("    joint_type: revolute\n", "", 10, "'joint_type'"),
        ("type: Shape,", "type: Shape, position: [0, 0, 1],", 14, "'translation'"),
        ("type: Shape,", "type: Shape, length: 1,", 14, "'height' in the Shape's geometry"),
        ("type: Cylinder,", "type: Cylinder, translation: [0, 0, 1],", 14, "on the Shape"),
        ("Cylinder, radius: 0.05, height: 0.3", "Box, extents: [1, 1, 2]", 14, "'size'"),
    ],
)
def test_a_key_that_is_missing_or_misplaced(old, new, line, meant, tmp_path, capsys):
    assert_warns(written(tmp_path, "leg.body", LEG.replace(old, new)), line, meant, capsys)


def test_a_slip_that_was_to_override_a_merged_key(tmp_path, capsys):
    text = LEG.replace("links:", "Hinge: &hinge {joint_axis: X}\nlinks:")
    text = text.replace("joint_axis: Y", "<<: *hinge\n    axis: Y")
    assert_warns(written(tmp_path, "leg.body", text), 13, "'joint_axis'", capsys)


def test_any_key_may_still_be_additional_information(tmp_path):
    own = "    axis: knee\n    range: long\n    supplier: acme\n    length: 0.3\n    elements:"
    body = body_tools.load(written(tmp_path, "leg.body", LEG.replace("    elements:", own)))
    assert body.warnings == ()
    assert body.link("leg").info == {"axis": "knee", "range": "long", "supplier": "acme", "length": 0.3}


def test_an_origin_inside_a_geometry(capsys):
    assert_warns(CASE / "origin.urdf", 1, "<collision>", capsys)


@pytest.mark.parametrize(
    ("old", "new", "line", "meant"),
    [
        ("<origin xyz", "<origin pos", 4, "'xyz'"),
        ("rpy", "euler", 4, "'rpy'"),
        ("rpy", "rp", 4, "'rpy'"),
        ("<origin", "<pose", 4, "'origin'"),
        ("<axis xyz", "<axis value", 5, "'xyz'"),
        ('<axis xyz="0 1 0"/>', "<axis><xyz>0 1 0</xyz></axis>", 5, "as an attribute"),
        ('type="revolute"', 'type="revolute" axis="0 0 1"', 3, "as an element"),
        ("lower", "min", 6, "'lower'"),
        ("<axis", '<origin xyz="1 0 0"/><axis', 5, "only the first"),
        ("</geometry>", '<box size="1 1 1"/></geometry>', 2, "only the first"),
        ("filename", 'size="2 2 2" filename', 2, "'scale'"),
        ("<collision>", '<mass value="1"/><collision>', 2, "<inertial>"),
    ],
)
def test_slips_in_urdf(old, new, line, meant, tmp_path, capsys):
    assert body_tools.load(written(tmp_path, "arm.urdf", ARM)).warnings == ()
    assert_warns(written(tmp_path, "arm.urdf", ARM.replace(old, new)), line, meant, capsys)


def test_outerloop_in_one_word_is_read():
    assert triangles(CASE / "sheet.stl") == 1


@pytest.mark.parametrize(
    "text", [STL, STL.upper(), STL.replace("\n", " "), STL.replace("endfacet\n", ""), STL.replace(" ", "\t")]
)
def test_a_sound_stl_is_read_whole(text, tmp_path):
    assert triangles(written(tmp_path, "sound.stl", text)) == 3


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.stl", STL), ("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 2 3\ns off\nf 1 2 4\nf 1 3 4\n")],
)
def test_no_slip_loses_a_triangle_in_silence(name, text, tmp_path):
    rng, refused = np.random.default_rng(5), 0
    for _ in range(400):
        start = rng.integers(len(text))
        slipped = text[:start] + rng.choice(["", "x", " ", "\n"]) + text[start + rng.integers(3) :]
        # An OBJ face that joins the line before it can be a vertex's colour, or a smoothing group.
        if name == "a.stl" or ("off\n" in slipped and slipped.count("f") == text.count("f")):
            try:
                assert triangles(written(tmp_path, name, slipped)) >= 3, slipped
            except ModelError:
                refused += 1
    assert refused > 100


def test_a_facet_that_is_not_read_is_an_error_at_its_line(tmp_path):
    with pytest.raises(ModelError, match=r"a\.stl:2: this facet"):
        triangles(written(tmp_path, "a.stl", STL.replace("outer", "inner", 1)))


def test_a_long_facet_does_not_make_up_for_a_short_one(tmp_path):
    text = STL.replace("vertex 0 0 0\n", "").replace("vertex 0 0 1\n", "vertex 0 0 1\n" * 2)
    with pytest.raises(ModelError, match="three vertices"):
        triangles(written(tmp_path, "a.stl", text))


def test_only_numbers_go_on_after_a_backslash_in_obj(tmp_path):
    text = "v 0 0 0\nv 1 \\\n0 0\nv 0 1 0\nf\\\n1 2 \\\n3\n# from C:\\parts\\\nf 3 2 1\n"
    assert triangles(written(tmp_path, "a.obj", text)) == 2


DAE = """<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<library_geometries><geometry id="g"><mesh>
<source id="p"><float_array id="a" count="9">0 0 0 1 0 0 0 1 0</float_array>
<technique_common><accessor source="#a" count="3" stride="3">
<param name="X" type="float"/><param name="Y" type="float"/><param name="Z" type="float"/>
</accessor></technique_common></source>
<vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
<triangles count="2"><input semantic="VERTEX" source="#v" offset="0"/><p>0 1 2 2 1 0</p></triangles>
</mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="s"><node id="n"><instance_geometry url="#g"/></node></visual_scene>
</library_visual_scenes><scene><instance_visual_scene url="#s"/></scene></COLLADA>"""


@pytest.mark.parametrize(
    ("old", "new"), [("instance_geometry", "instance_geomtry"), ("node", "nod"), (" 2 1 0<", "<")]
)
def test_slips_in_collada_are_errors(old, new, tmp_path):
    assert triangles(written(tmp_path, "a.dae", DAE)) == 2
    with pytest.raises(ModelError, match="invalid COLLADA"):
        triangles(written(tmp_path, "b.dae", DAE.replace(old, new)))
