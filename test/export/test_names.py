"""Whatever a name holds, it stays text, and no file goes outside the output folder."""

import json
import re
import shutil
from xml.etree import ElementTree

import pytest
from export_checks import (
    SAMPLER,
    assert_pinocchio_agrees,
    assert_same_body,
    assert_urdfdom_accepts,
    files_in,
    pairs_left_by,
)

import body_tools
from body_tools.formats.export import EXPORT_FORMATS, export
from body_tools.geometry.primitives import Cone
from body_tools.geometry.shapes import Shape
from body_tools.model.parts import Link

NAMES = [
    *('"/><link name="x', "a<b>&amp;'c'", "]]><!-- x", "../../up", "/a/b", "..", "a\\..\\b", "-rf"),
    *(
        "a: [b, {c}] # d",
        "*alias",
        "<<",
        "null",
        "1e3",
        "two\nlines\tand tab",
        "${x} $(y)",
        "右足🦶",
        "n" * 200,
    ),
]


def sampler_called(name, folder):
    """The model, its root, a link, a joint, a device, a group and a key all get the name."""
    text = SAMPLER.read_text()
    endings = {"Sampler": "", "BASE": "", "WHEEL": "w", "turn": "j", "eye": "d", "ARM": "", "owner": "k"}
    for word, ending in endings.items():
        text = text.replace(word, json.dumps(name + ending, ensure_ascii=False))
    model = shutil.copytree(SAMPLER.parent, folder) / SAMPLER.name
    model.write_text(text, encoding="utf-8")
    return body_tools.load(model)


def export_all(body, folder):
    return [export(body, format, folder) for format in EXPORT_FORMATS]


@pytest.mark.parametrize("name", NAMES, ids=range(len(NAMES)))
def test_a_name_stays_text_and_inside_the_folder(name, tmp_path):
    body = sampler_called(name, tmp_path / "source")
    folder = tmp_path / "a" / "b" / "c"
    folder.mkdir(parents=True)
    before = files_in(tmp_path)
    urdf, srdf, again = (result.path for result in export_all(body, folder))
    for path in files_in(tmp_path).keys() - before.keys():
        assert re.fullmatch(r"a/b/c/(meshes/)?\w[\w-]*(\.\w+)?", str(path), re.ASCII)

    robot, semantics = ElementTree.parse(urdf).getroot(), ElementTree.parse(srdf).getroot()
    assert robot.get("name") == semantics.get("name") == name
    assert [link.get("name") for link in robot.findall("link")] == list(body.frames)
    assert name in [group.get("name") for group in semantics.findall("group")]
    assert pairs_left_by(urdf, srdf) == set(map(frozenset, body_tools.CollisionChecker(body).pairs))
    assert_same_body(body_tools.load(again), body)
    assert body_tools.load(again).info == body.info
    assert body_tools.load(urdf).joint_names == body.joint_names
    assert_pinocchio_agrees(body, urdf)
    assert_urdfdom_accepts(urdf)


def test_a_name_that_xml_cannot_hold_is_changed_alike_in_both_files_and_listed(tmp_path):
    shapes = {"collision_shapes": (Shape(Cone()),)}
    links = [Link("a\x01", **shapes), Link("a_", "a\x01", joint_type="revolute", **shapes)]
    urdf, srdf, _ = export_all(body_tools.Body("robot", links), tmp_path)
    assert body_tools.load(urdf.path).link_names == ("a__2", "a_")
    assert pairs_left_by(urdf.path, srdf.path) == set()
    for result in (urdf, srdf):
        assert r"frame 'a\x01' is called 'a__2', because XML cannot hold its name" in result.omitted


def test_made_up_names_give_way_to_the_models(tmp_path):
    model = shutil.copytree(SAMPLER.parent, tmp_path / "source") / SAMPLER.name
    text = SAMPLER.read_text()
    taken = {"turn": "eye_joint", "BULB": "world", "SLIDE": "virtual_joint", "TIP": "All Joints"}
    for word, name in taken.items():
        text = text.replace(word, name)
    model.write_text(text)
    body = body_tools.load(model)
    urdf, srdf, _ = (result.path for result in export_all(body, tmp_path))
    semantics = ElementTree.parse(srdf)
    floating = semantics.find("virtual_joint")
    assert (floating.get("name"), floating.get("parent_frame")) == ("virtual_joint_2", "world_2")
    assert semantics.find("group_state").get("group") == "All Joints_2"
    assert_pinocchio_agrees(body, urdf)
    assert_urdfdom_accepts(urdf)
