"""The keys that body_tools adds to Choreonoid's: a standard pose by name, `frames` and `srdf_file`."""

import math
import pickle

import numpy as np
import pytest
import yaml
from shared_models import PROJECT, shared
from small_models import saved

import body_tools
from body_tools.cli.main import main
from body_tools.collision import PairRules
from body_tools.formats import srdf as srdf_module
from body_tools.formats.export import export
from body_tools.formats.srdf import load_srdf
from body_tools.ros.tf.tf_plan import FrameSwitches, plan_tf

CASES = PROJECT / "test" / "cases"
BIPED = CASES / "urdf-feet-not-found" / "biped.urdf"
PAIR = CASES / "srdf-not-read" / "pair.urdf"
TOE = "frames:\n  toe: {link: l_foot, translation: [0.1, 0, -0.05], rotation: [0, 0, 1, 90]}\n"
SRDF = """<robot name="biped">
  <group name="left"><chain base_link="pelvis" tip_link="l_foot"/></group>
  <group name="right"><joint name=" r_hip "/><link name="r_shin"/><group name="both"/></group>
  <group name="both"><joint name="free"/><group name="left"/><group name="right"/></group>
  <group name="across"><chain base_link="l_shin" tip_link="r_thigh"/></group>
  <group_state name="bent" group="left"><joint name="l_knee" value="1"/></group_state>
  <group_state name="bent" group="both">
    <joint name="free" value="0 0 1 0 0 0 1"/><joint name="r_knee" value=" 0.5"/>
  </group_state>
  <virtual_joint name="free" type="floating" parent_frame="world" child_link="pelvis"/>
</robot>
"""


def with_keys(folder, keys, model=BIPED):
    return body_tools.load(saved(folder, "robot.yaml", f"model_file: {model}\n{keys}"))


def with_srdf(folder, text, keys="", model=BIPED):
    saved(folder, "robot.srdf", text)
    return with_keys(folder, f"srdf_file: robot.srdf\n{keys}", model)


def test_a_standard_pose_by_name_is_in_degrees(tmp_path):
    body = with_keys(tmp_path, "standard_pose: {r_knee: 30, l_hip: -15}")
    assert body.warnings == ()
    assert np.degrees(body.standard_pose) == pytest.approx([-15, 0, 0, 0, 30, 0])


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        (
            "standard_pose:\n  l_kne: 30",
            "3: unknown joint 'l_kne' in standard_pose; it is ignored (did you mean",
        ),
        (
            "standard_pose:\n  l_shin: 30",
            "3: unknown joint 'l_shin' in standard_pose; it is ignored (that is a link",
        ),
        (
            "standard_pose:\n  l_knee: -30",
            "3: standard_pose puts joint 'l_knee' at -30 deg, outside its limits",
        ),
        ("frames:\n  toe: {link: l_fot}", "3: unknown link 'l_fot' in frames"),
        (
            "frames:\n  toe: {link: l_foot, xyz: [1, 0, 0]}",
            "3: unknown key 'xyz' in frame 'toe'; the frame is ignored",
        ),
        ("frames:\n  toe: {link: l_foot, translation: 1}", "3: translation must be a list"),
        (
            "frames:\n  toe: {link: l_foot, rotation: [0, 0, 0, 9]}",
            "3: the axis of rotation has no direction",
        ),
        ("frames:\n  toe: l_foot", "3: frame 'toe' must be a mapping"),
        ("frames:\n  pelvis: {link: l_foot}", "3: 'pelvis' already names a link frame"),
    ],
)
def test_a_faulty_entry_is_named_with_its_line(tmp_path, keys, said):
    body = with_keys(tmp_path, keys)
    assert len(body.warnings) == 1 and f"robot.yaml:{said}" in body.warnings[0]
    assert "toe" not in body.frames


def test_a_named_frame_is_in_fk_ik_and_tf(tmp_path):
    body = pickle.loads(pickle.dumps(with_keys(tmp_path, TOE)))
    expected = [[0, -1, 0, 0.1], [1, 0, 0, 0.1], [0, 0, 1, -0.65], [0, 0, 0, 1]]
    assert body.frame_pose("toe", body.initial_pose) == pytest.approx(np.array(expected))
    target = body.frame_pose("toe", body.configuration({"l_hip": -0.5, "l_knee": 0.8}))
    result = body_tools.IKSolver(body, "toe", "pelvis").solve(target)
    assert result.success and body.frame_pose("toe", result.q) == pytest.approx(target, abs=1e-4)
    (edge,) = [edge for edge in plan_tf(body, "", FrameSwitches()).static if edge.child == "toe"]
    assert edge.parent == "l_foot" and edge.translation == pytest.approx([0.1, 0, -0.05])


def test_the_groups_and_poses_of_an_srdf(tmp_path, capsys):
    body = with_srdf(tmp_path, SRDF, "standard_pose: {l_hip: -10}")
    assert body.warnings == ()
    assert body.link_group.link_names == body.link_names
    assert body.link_group.find("left").link_names == ("l_thigh", "l_shin", "l_foot")
    assert set(body.link_group.find("both").link_names) == {
        "l_thigh",
        "l_shin",
        "l_foot",
        "r_thigh",
        "r_shin",
    }
    assert body.link_group.find("across").link_names == ("l_shin", "l_thigh", "r_thigh")
    assert body.named_pose("bent") == pytest.approx([math.radians(-10), 1, 0, 0, 0.5, 0])
    with pytest.raises(body_tools.UnknownNameError, match="did you mean 'bent'"):
        body.named_pose("bend")
    assert main(["fk", str(tmp_path / "robot.yaml"), "r_foot", "--pose", "bent"]) == 0
    assert f"{-0.3 * math.sin(0.5):.4f}" in capsys.readouterr().out


def test_case_srdf_not_read(tmp_path):
    assert main(["collide", str(PAIR)]) == 1
    assert main(["collide", str(PAIR), "--rules", f"@{PAIR.with_suffix('.srdf')}"]) == 0
    rules = PairRules(with_keys(tmp_path, f"srdf_file: {PAIR.with_suffix('.srdf')}", PAIR))
    assert rules.pairs == [] and "pair.srdf:2" in rules.explain("post", "bead").reason


def test_rules_apply_in_moveits_order_and_before_the_sidecars_own(tmp_path):
    default = '<disable_default_collisions link="bead"/>'
    enable, disable = (f'<{verb}_collisions link1="post" link2="bead"/>' for verb in ("enable", "disable"))
    own = "collision_detection_rules: [{enabled_link_group: [post, bead]}]"
    for tags, keys, checked in (
        (default, "", False),
        (enable + default, "", True),
        (disable + enable, "", False),
        (disable, own, True),
    ):
        assert bool(PairRules(with_srdf(tmp_path, f"<robot>{tags}</robot>", keys, PAIR)).pairs) == checked


@pytest.mark.parametrize(
    ("tags", "said"),
    [
        ('<disable_collisions link1="pelvi" link2="l_shin"/>' * 2, "unknown link 'pelvi'"),
        ('<disable_collisions link1="pelvis"/>', "<disable_collisions> has no link2"),
        ('<disable_collision link1="pelvis" link2="l_shin"/>', "<disable_collision> is not read"),
        ('<group name="a"><group name="b"/></group>', "unknown group 'b'"),
        ('<group_state name="a"><joint name="l_knee" value="0,5"/></group_state>', "the value of joint"),
        ('<group_state name="a"><joint name="l_knee" value="30"/></group_state>', "joint 'l_knee' is put at"),
    ],
)
def test_a_faulty_srdf_entry_is_named_once_with_its_line(tmp_path, tags, said):
    body = with_srdf(tmp_path, f"<robot>\n{tags}\n</robot>")
    assert len(body.warnings) == 1 and f"robot.srdf:2: {said}" in body.warnings[0]
    assert body.additional.collision_rules is None


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (BIPED.read_text(), "robot.srdf:2: this is a URDF"),
        ("<mujoco/>", "starts with <robot>"),
        ("<robot>\n<group>", "robot.srdf:2: invalid XML"),
        ('<robot xmlns:xacro="x"><xacro:include/></robot>', "xacro is not expanded"),
    ],
)
def test_what_is_no_srdf_is_refused(tmp_path, text, said):
    with pytest.raises(body_tools.ModelError, match=said):
        with_srdf(tmp_path, text)


def test_a_missing_srdf_and_one_past_the_limit_are_refused(tmp_path, monkeypatch):
    with pytest.raises(body_tools.ModelError, match=r"robot.yaml:2: file 'gone.srdf' is missing"):
        with_keys(tmp_path, "srdf_file: gone.srdf")
    monkeypatch.setattr(srdf_module, "MAX_VALUES", 10)
    with pytest.raises(body_tools.ModelError, match="past the limit of 10 members"):
        with_srdf(tmp_path, SRDF)


def test_a_damaged_srdf_is_read_or_refused(tmp_path):
    body, random, refused = body_tools.load(BIPED), np.random.default_rng(0), 0
    for _ in range(300):
        data = bytearray(SRDF.encode())
        start, source, size = random.integers(len(data) - 12, size=3) % (len(data), len(data), 12)
        data[start : start + size] = data[source : source + random.integers(12)]
        (tmp_path / "robot.srdf").write_bytes(data)
        try:
            srdf = load_srdf(tmp_path / "robot.srdf", body)
        except body_tools.ModelError as error:
            refused += error.line is not None
        else:
            assert all(set(group.link_names) <= set(body.link_names) for group in srdf.groups)
    assert 0 < refused < 300


def test_body_export_writes_what_choreonoid_reads(tmp_path):
    srdf = SRDF.replace("</robot>", '<disable_collisions link1="l_shin" link2="r_shin"/></robot>')
    body = with_srdf(tmp_path, srdf, "standard_pose: {r_knee: 30}\n" + TOE)
    export(body, "body", tmp_path / "out" / "robot.body")
    keys = yaml.safe_load((tmp_path / "out" / "robot.body").read_text())
    assert keys["standard_pose"] == [0, 0, 0, 0, 30, 0] and "srdf_file" not in keys
    again = body_tools.load(tmp_path / "out" / "robot.body")
    assert again.link_group == body.link_group
    assert again.additional.collision_rules == body.additional.collision_rules
    assert again.frame("toe").T_link_frame == pytest.approx(body.frame("toe").T_link_frame)


def test_an_exported_srdf_reads_back(tmp_path):
    body = body_tools.load(body_tools.DEMO_MODEL)
    export(body, "urdf", tmp_path / "robot.urdf")
    export(body, "srdf", tmp_path / "robot.srdf")
    again = with_keys(tmp_path, "srdf_file: robot.srdf\ncollision_detection_rules: []", "robot.urdf")
    assert again.warnings == ()
    assert PairRules(again).pairs == PairRules(body).pairs
    assert again.standard_pose == pytest.approx(body.standard_pose)
    assert set(again.link_group.find("ARMS").link_names) == set(body.link_group.find("ARMS").link_names)


def test_a_makers_srdf_gives_pinocchios_pairs_and_pose():
    pin = pytest.importorskip("pinocchio")
    urdf = shared("humanoids/wolfgang/wolfgang_description/urdf/robot.urdf")
    path = shared("humanoids/wolfgang/wolfgang_moveit_config/config/wolfgang.srdf")
    body = body_tools.load(urdf)
    srdf = load_srdf(path, body)
    model = pin.buildModelFromUrdf(str(urdf))
    geometry = pin.GeometryModel()
    names = PairRules(body).active_links
    for name in names:
        frame = model.getFrameId(name, pin.BODY)
        ball = pytest.importorskip("coal").Sphere(1)
        joint = model.frames[frame].parentJoint
        geometry.addGeometryObject(pin.GeometryObject(name, joint, frame, pin.SE3.Identity(), ball))
    for first in range(len(names)):
        for second in range(first + 1, len(names)):
            geometry.addCollisionPair(pin.CollisionPair(first, second))
    pin.removeCollisionPairs(model, geometry, str(path))
    expected = sorted((names[pair.first], names[pair.second]) for pair in geometry.collisionPairs)
    assert PairRules(body, srdf.rules, default_chain_level=0).pairs == expected
    pose = {body.link(link).joint_name: value for link, value in srdf.named_poses["initial"].items()}
    assert (pose["LKnee"], pose["RKnee"], len(pose)) == (1, -1, 12)
