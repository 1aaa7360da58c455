"""MJCF: what becomes of each element, what is said of faults, and that the model works like any other."""

import pickle
import random
import re
from pathlib import Path

import numpy as np
import pytest
from export_checks import assert_pinocchio_agrees, assert_same_body, pairs_left_by
from format_mutations import assert_body_or_model_error, mutated
from format_samples import line_of, summary
from mjcf_models import BRACKET_OBJ, RandomModel
from numpy.testing import assert_allclose

import body_tools
from body_tools import CollisionChecker, ModelError, load
from body_tools.cli.main import main
from body_tools.formats.export import export, robot_description
from body_tools.formats.inspection import inspect_model
from body_tools.formats.reading import limits
from body_tools.formats.reading.recording import recording_in

ARM = """\
<!-- An arm with two joints -->
<mujoco model="arm">
  <compiler meshdir="meshes"/>
  <default>
    <default class="limb">
      <joint axis="0 1 0" range="-90 90"/>
      <geom type="capsule" size="0.02"/>
    </default>
  </default>
  <asset>
    <mesh file="bracket.obj" scale="0.2 0.2 0.2"/>
    <material name="red" rgba="1 0 0 0.5"/>
  </asset>
  <worldbody>
    <body name="base" pos="0 0 1" childclass="limb">
      <freejoint/>
      <geom name="block" type="box" size="0.1 0.1 0.05"/>
      <camera name="eye" pos="0.1 0 0" xyaxes="0 -1 0 0 0 1" fovy="60"/>
      <body name="upper" pos="0 0 0.1">
        <joint name="shoulder" actuatorfrcrange="-20 20"/>
        <geom fromto="0 0 0 0.3 0 0" material="red"/>
        <body name="lower" pos="0.35 0 0" euler="0 0 10">
          <joint name="elbow" pos="-0.05 0 0" range="-170 170"/>
          <inertial pos="0.1 0 0" mass="1" diaginertia="0.01 0.01 0.01"/>
          <geom fromto="0 0 0 0.3 0 0"/>
          <body name="hand" pos="0.3 0 0">
            <geom name="claw" type="mesh" mesh="bracket"/>
            <site name="tip" pos="0.05 0 0"/>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <contact>
    <exclude body1="base" body2="lower"/>
  </contact>
  <keyframe>
    <key name="home" qpos="0 0 1 1 0 0 0 -0.5 1"/>
  </keyframe>
</mujoco>
"""


@pytest.fixture
def arm(tmp_path):
    """Writes the arm with texts replaced, given as old, new, old, new and so on, and returns its path."""
    (tmp_path / "meshes").mkdir()
    (tmp_path / "meshes/bracket.obj").write_text(BRACKET_OBJ)

    def write(*texts):
        content = ARM
        for old, new in zip(texts[::2], texts[1::2], strict=True):
            assert old in content
            content = content.replace(old, new, 1)
        (tmp_path / "arm.xml").write_text(content)
        return tmp_path / "arm.xml"

    return write


def test_the_case_of_an_arm_on_the_world(capsys):
    path = Path(__file__).parents[1] / "cases/mjcf-not-read/arm.xml"
    assert main(["fk", str(path), "hand", "-j", "shoulder=90deg"]) == 0
    assert re.search(r"hand +-?0\.0000 +0\.0000 +0\.6000", capsys.readouterr().out)
    assert (load(path).root.name, load(path).root.joint_type) == ("world", "fixed")


def test_what_each_element_becomes(arm):
    body = load(arm())
    assert body.link_names == ("base", "upper", "elbow_link", "lower", "hand", "tip")
    assert (body.name, body.root.joint_type, body.warnings) == ("arm", "free", ())
    assert (body.joint_names, body.standard_pose.tolist()) == (("shoulder", "elbow"), [-0.5, 1])
    assert body.link("upper").max_effort == 20
    looks = body.link("upper").visual_shapes[0].appearance
    assert (looks.diffuse, looks.transparency) == ((1, 0, 0), 0.5)
    assert CollisionChecker(body).pairs == [("base", "hand")]
    assert f"arm.xml:{line_of(arm(), '<exclude')}" in CollisionChecker(body).explain("base", "lower").reason
    assert_allclose(body.frame("eye_optical").T_link_frame[:3, 2], [1, 0, 0], atol=1e-15)
    assert pickle.loads(pickle.dumps(body)).link_names == body.link_names


WAYS = {
    "BOM and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "a blank line before the declaration": lambda text: f'\n<?xml version="1.0"?>{text}'.encode(),
    "tabs and line breaks": lambda text: re.sub(r"(?<=\d) ", "\t\n", text).encode(),
    "a Shift-JIS comment with dashes": lambda text: text.replace("An arm", "-- 表示 --").encode("shift_jis"),
}


@pytest.mark.parametrize("way", WAYS)
def test_saved_another_way(way, arm):
    path = arm()
    expected = summary(load(path))
    path.write_bytes(WAYS[way](ARM))
    assert (summary(load(path)), load(path).warnings) == (expected, ())


def test_other_extensions_and_paths_from_windows(arm):
    expected = summary(load(arm()))
    path = arm('meshdir="meshes"', 'meshdir=".\\meshes\\"', "bracket.obj", "..\\meshes\\bracket.obj")
    assert summary(load(path.rename(path.with_name("腕 1.MJCF")))) == expected
    assert (
        summary(load(arm("meshdir", 'strippath="true" assetdir', "bracket.obj", "C:\\a\\bracket.obj")))
        == expected
    )


def test_a_scene_includes_a_robot_from_another_folder_and_names_what_is_skipped(arm, tmp_path):
    expected = summary(load(arm()))
    (tmp_path / "scenes").mkdir()
    (tmp_path / "scenes/scene.xml").write_text(
        """<mujoco><include file="../arm.xml"/>
        <worldbody>
          <light/><geom name="ground" type="plane" size="1 1 1"/><geom name="wall" size="1"/>
          <body name="table"><geom size="1"/></body>
          <body name="goal" mocap="true"/>
        </worldbody>
        <actuator><motor joint="elbow"/><motor joint="shoulder"/></actuator>
        <tendon><fixed name="belt"><joint joint="elbow" coef="1"/></fixed></tendon>
        </mujoco>"""
    )
    body = load(tmp_path / "scenes/scene.xml")
    assert summary(body) == expected
    assert Path(body.link("upper").location.file).name == "arm.xml"
    (warning,) = body.warnings
    assert warning.cause.endswith(
        "bodies 'table', 'goal'; floor 'ground'; world geom 'wall'; 1 light; 2 actuators; tendon 'belt'"
    )


def test_a_model_with_no_joint_keeps_the_geoms_of_the_world(tmp_path):
    (tmp_path / "room.xml").write_text(
        '<mujoco><worldbody><geom size="1"/><body name="shelf"><geom size="1"/></body></worldbody></mujoco>'
    )
    links = load(tmp_path / "room.xml").links
    assert [(link.name, len(link.collision_shapes)) for link in links] == [("world", 1), ("shelf", 1)]


def test_names_that_are_missing_or_shared_become_unique(arm):
    body = load(
        arm(
            'name="upper"',
            "",
            'name="shoulder"',
            "",
            '"elbow"',
            '"lower"',
            '"tip"',
            '"hand"',
            '"eye"',
            '"base"',
        )
    )
    assert body.link_names == ("base", "body_1", "lower_link", "lower", "hand", "hand_site")
    assert body.joint_names == ("body_1_joint", "lower")
    assert (body.link("lower").joint_name, body.devices[0].name) == ("lower_fixed", "base_camera")


def test_a_joint_whose_ref_is_out_of_range_starts_at_its_nearest_limit(arm):
    expected = load(arm()).fk([0, 1])
    body = load(arm('range="-170 170"', 'range="30 170"'))
    assert (body.initial_pose.tolist(), body.warnings) == ([0, pytest.approx(np.pi / 6)], ())
    assert_allclose(body.fk([0, 1]), expected)


def test_geoms_that_are_only_seen_or_only_touched(arm):
    geoms = '<geom size=".01" type="sphere" contype="0" conaffinity="0"/><geom size=".3 .1" group="3"/>'
    link = load(arm("<site", f"{geoms}<site")).link("hand")
    kinds = [
        [type(s.geometry).__name__ for s in shapes] for shapes in (link.visual_shapes, link.collision_shapes)
    ]
    assert kinds == [["MeshFile", "Sphere"], ["MeshFile", "Capsule"]]


def test_a_link_that_is_made_solid_is_not_checked_against_its_neighbours(arm):
    body = load(arm('name="claw"', 'name="claw" contype="0" conaffinity="0"'))
    assert CollisionChecker(body).pairs == []
    assert CollisionChecker(body, collision_from_visual="all").pairs == [("base", "hand")]


def test_joints_in_a_loop_that_no_actuator_drives_are_passive(arm):
    loop = '<equality><connect body1="hand" body2="base" anchor="0 0 0"/></equality>'
    assert load(arm("<contact>", f"{loop}<contact>")).passive_joint_names == ()
    body = load(arm("<contact>", f'{loop}<actuator><motor joint="elbow"/></actuator><contact>'))
    assert (body.joint_names, body.passive_joint_names) == (("elbow", "shoulder"), ("shoulder",))


ERRORS = [
    ('range="-90 90"', 'range="-90,5 90"', "'range' of <joint> must hold finite numbers"),
    ('axis="0 1 0"', 'axis="0 0 0"', "'axis' of <joint> gives no direction"),
    ('pos="0 0 0.1"', 'pos="0 0.1"', "must be 3 numbers"),
    ('euler="0 0 10"', 'euler="0 0 10" quat="1 0 0 0"', "both give the orientation"),
    ('euler="0 0 10"', 'quat="0 0 0 0"', "gives no direction"),
    ('childclass="limb"', 'childclass="limbs"', "did you mean 'limb'"),
    ('mesh="bracket"', 'mesh="braket"', "did you mean 'bracket'"),
    ('type="box"', 'type="cube"', "valid: sphere, capsule"),
    ('size="0.1 0.1 0.05"', 'size="0.1 0.1"', "three half sizes above 0"),
    ('name="hand"', 'name="upper"  ', "body 'upper' is already defined at .*:19"),
    ('body2="lower"', 'body2="lowr"', "did you mean 'lower'"),
    ('name="elbow"', 'name="elbow" type="free"', "a free joint belongs in a child of <worldbody>"),
    ("<compiler", '<compiler coordinate="global"', "'global', which is not read"),
    ("<compiler", '<compiler angle="radians"', "did you mean 'radian'"),
    ("<compiler", '<compiler eulerseq="rpy"', "three of x, y, z"),
    ("<contact>", '<include file="absent.xml"/><contact>', "'absent.xml' is missing"),
    ("<contact>", '<include file="arm.xml"/><contact>', "include cycle: arm.xml -> arm.xml"),
    ("<contact>", '<equality><joint joint1="elbo"/></equality><contact>', "did you mean 'elbow'"),
]


@pytest.mark.parametrize(("old", "new", "words"), ERRORS)
def test_an_error_names_its_line(old, new, words, arm):
    path = arm(old, new)
    with pytest.raises(ModelError, match=words) as refusal:
        load(path)
    assert (refusal.value.file, refusal.value.line) == (str(path), line_of(path, new))


def test_check_reads_on_past_errors(arm):
    _, problems = inspect_model(arm(*ERRORS[2][:2], *ERRORS[6][:2], *ERRORS[10][:2]))
    assert [problem.location.line for problem in problems if problem.severity == "error"] == [19, 27, 35]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('euler="0 0 10"', 'rpy="0 0 10"', "did you mean 'euler'"),
        ('range="-170 170"', 'rnage="-170 170"', "did you mean 'range'"),
        ("<site", "<goem/><site", "did you mean 'geom'"),
        ('material="red"', 'material="read"', "did you mean 'red'"),
        ('range="-170 170"', 'range="170 -170"', "reversed"),
        ('mass="1"', 'mass="-1"', "negative mass"),
        ("-0.5 1", "-0.5 1 2", "10 values in qpos, for 9"),
        (
            'name="elbow" pos="-0.05 0 0" range="-170 170"',
            'type="ball" range="0 30"',
            "each of its three turns",
        ),
        (
            "<contact>",
            '<equality><connect body1="hand" anchor="0 0 0"/></equality><contact>',
            "something else",
        ),
        (
            "<contact>",
            '<equality><joint joint1="elbow" joint2="shoulder" polycoef="0 1 1"/></equality><contact>',
            "straight line",
        ),
        (
            "<contact>",
            '<equality><joint joint1="elbow" joint2="elbow"/></equality><contact>',
            "already decide",
        ),
    ],
)
def test_a_warning_names_its_line(old, new, words, arm):
    path = arm(old, new)
    (warning,) = load(path).warnings
    assert words in warning and warning.location == (str(path), line_of(path, new))


def test_filters_that_leave_no_pair_are_named_and_a_sidecar_can_undo_them(arm, tmp_path):
    body = load(arm('size="0.02"', 'size="0.02" conaffinity="0"'))
    assert CollisionChecker(body).pairs == [] and "no two links touch" in body.warnings[0]
    rules = "[{enabled_link_group: [base, hand]}]"
    (tmp_path / "arm.yaml").write_text(f"model_file: arm.xml\ncollision_detection_rules: {rules}")
    assert CollisionChecker(load(tmp_path / "arm.yaml")).pairs == [("base", "hand")]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('file="bracket.obj"', 'name="bracket" file="absent.obj"', "its mass is left out"),
        ('file="bracket.obj"', 'name="bracket" builtin="sphere" params="2"', "neither 'file' nor 'vertex'"),
        ("<site", '<replicate count="2"><geom size=".1 .1"/></replicate><site', "<replicate> is not read"),
    ],
)
def test_a_lost_shape_makes_queries_fail(old, new, words, arm):
    body = load(arm(old, new))
    assert any(words in warning for warning in body.warnings)
    with pytest.raises(ModelError):
        CollisionChecker(body).colliding(body.standard_pose)


def test_a_sidecar_keeps_the_rules_and_the_keyframe(arm, tmp_path):
    bare, sidecar = load(arm()), tmp_path / "arm.yaml"
    sidecar.write_text("model_file: arm.xml\nlink_group: [{name: arm, links: [upper]}]")
    assert load(sidecar).additional.collision_rules == bare.additional.collision_rules
    assert load(sidecar).standard_pose.tolist() == [-0.5, 1]
    sidecar.write_text("model_file: arm.xml\nstandard_pose: [0, 90]")
    assert_allclose(load(sidecar).standard_pose, [0, np.pi / 2])
    assert load(sidecar).named_pose("home").tolist() == [-0.5, 1]


@pytest.mark.parametrize("seed", [None, 1, 2])
def test_exports_hold_the_model(seed, arm, tmp_path):
    body = load(arm() if seed is None else RandomModel(seed).write(tmp_path))
    for suffix in ("body", "urdf", "srdf"):
        export(body, suffix, tmp_path / f"out/robot.{suffix}")
    assert_same_body(load(tmp_path / "out/robot.body"), body)
    left = pairs_left_by(tmp_path / "out/robot.urdf", tmp_path / "out/robot.srdf")
    assert left == set(map(frozenset, CollisionChecker(body).pairs))
    description = robot_description(body, tmp_path / "cache")
    assert description.warnings == ()
    assert body_tools.load_urdf(description.text).joint_names == body.joint_names
    assert_pinocchio_agrees(body, tmp_path / "out/robot.urdf")


def test_a_recorded_load_needs_no_file_and_holds_no_mesh(arm, tmp_path):
    (tmp_path / "scene.xml").write_text(f'<mujoco><include file="{arm().name}"/></mujoco>')
    with recording_in(recording := {}):
        mass = load(tmp_path / "scene.xml").mass
        for name in ("arm.xml", "meshes/bracket.obj"):
            (tmp_path / name).unlink()
        assert load(tmp_path / "scene.xml").mass == mass
    assert BRACKET_OBJ.encode() not in recording.values()


def in_world(text):
    return f"<mujoco><worldbody>{text}</worldbody></mujoco>"


OVERSIZED = {
    "links": lambda: in_world("<body/>" * (limits.MAX_LINKS + 1)),
    "levels of nesting": lambda: in_world("<body>" * 200 + "</body>" * 200),
    "XML elements": lambda: in_world("<a/>" * limits.MAX_ELEMENTS),
    "characters in a name": lambda: in_world(f'<body name="{"a" * 2000}"/>'),
    "characters in an attribute": lambda: f'<mujoco><default><geom pos="{" " * 2000}"/></default></mujoco>',
    "names in the rules": lambda: in_world(
        "".join(f'<body><geom size="1" contype="{bits}"/></body>' for bits in range(1100))
    ),
}


@pytest.mark.parametrize("what", OVERSIZED)
def test_past_a_limit(what, tmp_path):
    (tmp_path / "large.xml").write_text(OVERSIZED[what]())
    with pytest.raises(ModelError, match=rf"large\.xml:1: past the limit of [\d,]+ {what}"):
        load(tmp_path / "large.xml")


@pytest.mark.parametrize(("copies", "words"), [(1, "nested includes"), (2, "already included")])
def test_includes_cannot_multiply(copies, words, tmp_path):
    last = 30 if copies == 1 else 10
    for index in range(last + 1):
        include = f'<include file="{index + 1}.xml"/>' * copies * (index < last)
        (tmp_path / f"{index}.xml").write_text(f"<mujoco>{include}</mujoco>")
    with pytest.raises(ModelError, match=words):
        load(tmp_path / "0.xml")


def test_a_damaged_file_gives_a_body_or_a_model_error(arm):
    equalities = '<joint joint1="elbow" joint2="shoulder" polycoef="0 2"/><weld body1="hand" body2="base"/>'
    path, chooser, loaded = (
        arm("<contact>", f"<equality>{equalities}</equality><contact>"),
        random.Random(0),
        0,
    )
    data = path.read_bytes()
    for _ in range(150):
        path.write_bytes(mutated(data, chooser))
        loaded += assert_body_or_model_error(path)
    assert loaded > 10
