"""A reader of any format can fill a Draft with plain data, and gets the checks that a Body file gets."""

import math

import pytest

from body_tools import load
from body_tools.diagnostics import Location
from body_tools.formats.loader import build_body
from body_tools.formats.reading.draft import Draft, Origin
from body_tools.formats.reading.report import Report
from body_tools.geometry.transforms import transform
from body_tools.model.additional import CollisionRule
from body_tools.model.parts import Link

LINKS = [
    Link("hips", joint_type="free", mass=1.0, location=Location("biped.xml", 2)),
    Link("right", "hips", joint_type="revolute", joint_id=0, T_parent_link=transform((0, -0.1, -0.5))),
    Link("left", "hips", joint_type="prismatic", joint_id=1, T_parent_link=transform((0, 0.1, -0.5))),
]
INFO = {
    "standard_pose": [30, 0.02],
    "foot_links": [{"link": name, "sole_center": [0, 0, -0.05]} for name in ("right", "left")],
    "link_group": ["hips", {"name": "legs", "links": ["left", "right"]}],
    "default_ik_setup": {"hips": ["left", "right"]},
    "collision_detection_rules": [{"disabled_link_chain_level": 2}, {"enabled_links": ["left"]}],
    "vendor": {"tested": True},
}


def build(**fields):
    return build_body(Draft("biped", LINKS, **fields), Report())


def test_plain_data_gives_the_additional_information():
    body = build(info=INFO)
    assert (body.info, body.warnings) == (INFO, ())
    assert body.standard_pose == pytest.approx([math.radians(30), 0.02])
    assert (body.left_foot.link, body.left_foot.sole_center.tolist()) == ("left", [0, 0, -0.05])
    assert body.link_group.find("legs").link_names == ("left", "right")
    assert body.additional.ik_presets == {"hips": ("left", "right")}
    assert body.additional.collision_rules == (
        CollisionRule("disabled_link_chain_level", level=2),
        CollisionRule("enabled_links", ("left",)),
    )


def test_radians_are_kept_to_the_last_digit():
    body = build(info={"standard_pose": [1 / 3, 1e-7]}, angle_unit=1.0)
    assert body.standard_pose.tolist() == [
        1 / 3,
        1e-7,
    ]


@pytest.mark.parametrize(
    ("origins", "place"),
    [
        ({}, "biped.xml"),
        ({"link_group": Origin(Location("biped.srdf", 4))}, "biped.srdf:4"),
        ({"link_group": Origin(Location("a.srdf", 4), {1: Origin(Location("a.srdf", 6))})}, "a.srdf:6"),
    ],
)
def test_a_warning_names_the_nearest_origin(origins, place):
    body = build(info={"link_group": ["hips", "lefft"]}, info_origins=origins)
    cause = "unknown link 'lefft' in link_group; it is ignored"
    assert body.warnings == (f"{place}: {cause} (did you mean 'left'?)",)


def test_a_link_name_that_looks_like_a_number_keeps_its_spelling(tmp_path):
    (tmp_path / "a.body").write_text(
        "format: ChoreonoidBody\nformat_version: 2.0\n"
        "links: [{name: 010, mass: 1}, {name: 1.50, parent: 010, mass: 1}]\nlink_group: [1.50, 010]\n"
    )
    body = load(tmp_path / "a.body")
    assert (body.link_group.members, body.warnings) == (("1.50", "010"), ())
