"""Forms that real files have and the reference cases lack."""

import math

import numpy as np
import pytest
from format_samples import FACES, summary, triangles_of
from numpy.testing import assert_allclose

from body_tools import ModelError, load
from body_tools.formats import parse_collision_rules
from body_tools.formats.meshes.numbers import count_words, scan_numbers
from body_tools.formats.meshes.polygons import triangulate


def test_translations_nest_to_any_depth(edited):
    path = edited("arm.body", "[ 0, 0, 0.5 ]", "[ [ [ 1, 0, 0 ], [ 0, 2, 0 ] ], [ 0, 0, 3 ] ]")
    assert_allclose(load(path).link("upper").T_parent_link[:3, 3], [1, 2, 3])


def test_scalars_stay_text_until_they_are_read(edited):
    extra = "own: { on: 010, float: 1e-3, time: 1:30, quoted: '7', none: ~, flag: true }\nstandard_pose:"
    body = load(
        edited("arm.body", "name: arm", "name: 1", "mass: 2", "mass: '0x10'", "standard_pose:", extra)
    )
    assert (body.name, body.root.mass) == ("1", 16)
    own = {"on": 10, "float": 0.001, "time": "1:30", "quoted": "7", "none": "~", "flag": True}
    assert body.info["own"] == own


def test_a_scene_file_may_scale_along_turned_axes(edited):
    turned = "scene:\n  type: Transform\n  scale: [ 2, 1, 1 ]\n  scale_orientation: [ 0, 0, 1, 90 ]\n"
    shape = "  elements: [ { type: Shape, geometry: { type: Box } } ]\nunused:"
    corners = np.array(
        triangles_of(load(edited("meshes/tip.scen", "scene:", turned + shape)).root.visual_shapes)
    )
    assert_allclose(corners.max(axis=(0, 1)), [0.5, 1, 0.5])


def test_a_scene_file_holds_no_collision_node(edited):
    with pytest.raises(ModelError, match="cannot be in a scene file"):
        triangles_of(load(edited("meshes/tip.scen", "type: Shape", "type: Collision")).root.visual_shapes)


def test_a_sidecar_sets_divisions_and_link_information(edited):
    edited("arm.urdf", '<box size="0.5 0.5 0.25"/>', '<cylinder radius="1" length="1"/>')
    extra = "geometry: { divisionNumber: 6 }\nlinkInfo: { base: { colour: red } }\nstandard_pose:"
    body = load(edited("arm.yaml", "standard_pose:", extra))
    assert (len(triangles_of(body.root.collision_shapes)), body.root.info) == (24, {"colour": "red"})


def test_vrml_takes_optional_fields_that_no_proto_declares(edited):
    body = load(edited("arm.wrl", "jointId 1", "jointId 1 uvlimit [ 2 ] gearRatio 10 rotorInertia 0.5"))
    assert (body.link("lower").velocity_upper, body.link("lower").joint_axis_inertia) == (2, 50)


def test_vrml_keeps_the_inertia_of_a_massless_link(edited):
    link = load(edited("arm.wrl", "Segment { }", "Segment { mass 0 }")).link("upper")
    assert_allclose(link.inertia, 0.1 * np.eye(3))


def test_a_joint_may_come_from_an_inline_outside_a_segment(samples, edited):
    header = (samples / "arm.wrl").read_text().partition("DEF arm")[0]
    (samples / "hand.wrl").write_text(f"{header}DEF hand Joint {{ jointId 2 children Segment {{ mass 3 }} }}")
    body = load(edited("arm.wrl", "DEF wrist", 'Inline { url "hand.wrl" } DEF wrist'))
    assert (body.link("hand").parent, body.link("hand").mass) == ("lower", 3)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("meshes/tip.wrl", "coordIndex", "normal Normal { vector [ nan -nan NaN, 0 0 inf ] } coordIndex"),
        ("meshes/tip.obj", "f 1 3 2", "vn nan -nan(ind) nan\nf 1//1 3//1 2//1"),
        ("meshes/tip.obj", "f 1 3 2", "f -4 -2 \\\n -3 # relative"),
        ("meshes/tip.obj", "f 1 3 2", "vt 0 0\ns off\nusemtl none\nf 1/1 3/1 2/1"),
        ("meshes/tip.stl", "normal 0 0 0", "normal nan nan nan"),
        ("meshes/tip.stl", "vertex 0 0.5 0", "VERTEX 0.0e+00 5.0E-01 -0"),
    ],
)
def test_what_exporters_write(name, old, new, samples, edited):
    expected = summary(load(samples / name))
    assert summary(load(edited(name, old, new))) == expected
    assert len(expected["triangles"][0]) == len(FACES)


@pytest.mark.parametrize("name", ["meshes/tip.wrl", "meshes/tip.obj", "meshes/tip.stl"])
def test_a_vertex_that_is_no_number_is_refused(name, edited):
    with pytest.raises(ModelError):
        triangles_of(load(edited(name, "0 0.5 0", "0 nan 0")).root.collision_shapes)


def test_numbers_are_scanned_exactly():
    random = np.random.default_rng(0)
    values = random.normal(size=2000) * 10.0 ** random.integers(-30, 30, 2000)
    words = [format(value, spec) for value in values for spec in (".17g", ".6f", ".3e")]
    words += ["+.5", "5.", "1e400", "-inf", "9007199254740993", "0." + "0" * 400 + "1"]
    text = ", ".join(words).encode()
    numbers, end = scan_numbers(text + b" # 1\n info")
    assert (numbers.tolist(), end) == ([float(word) for word in words], len(text) + 6)


def test_words_are_counted_without_numbers_and_comments():
    assert count_words(b'Shape{ url "a b" size 1 -2 3e4 # c d\n}\0"open') == 8


def test_the_triangles_of_a_concave_polygon_cover_it_once():
    random = np.random.default_rng(0)
    for corners in range(4, 40):
        angles = (np.arange(corners) + random.uniform(0, 0.9, corners)) * 2 * math.pi / corners
        x, y = random.uniform(0.1, 1, corners) * (np.cos(angles), np.sin(angles))
        points = np.column_stack((x, y, np.zeros(corners)))
        a, b, c = points[triangulate(points, np.arange(corners))[0].T]
        areas = np.cross(b - a, c - a)[:, 2] / 2
        assert areas.min() >= 0
        assert areas.sum() == pytest.approx((x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2)


def test_rules_from_text_are_strict(samples):
    body = load(samples / "arm.body")
    (rule,) = parse_collision_rules("[ { disabled_links: [ base ] } ]", body)
    assert (rule.kind, rule.links) == ("disabled_links", ("base",))
    with pytest.raises(ModelError, match=r"rules:2: unknown link 'bsae'.*'base'"):
        parse_collision_rules("- disabled_links:\n  - bsae", body)
