"""`body-tools init` as its user meets it: the named cases, what it keeps, and what it refuses."""

import json
import shutil

import made_up_robots as made_up
import numpy as np
import pytest
import yaml
from shared_models import PROJECT
from small_models import saved

import body_tools
from body_tools.cli.main import main
from body_tools.onboarding import propose_sidecar

CASES = PROJECT / "test" / "cases"
BIPED = CASES / "urdf-feet-not-found" / "biped.urdf"
WELDED = CASES / "collides-across-fixed-joints" / "welded.urdf"
GIMBAL = CASES / "collides-in-every-pose" / "gimbal.urdf"


@pytest.fixture
def run(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def command(*words):
        status = main([str(word) for word in words])
        return status, *capsys.readouterr()

    return command


def test_case_urdf_feet_not_found(run):
    status, _, err = run("ik", BIPED, "--zmp", "middle")
    assert status == 2 and "body-tools init" in err
    status, out, err = run("init", BIPED, "-o", "robot.yaml")
    assert status == 0 and "l_foot, with its sole at the model's link l_sole" in out
    assert "finding a pose" in err
    assert json.loads(run("ik", "robot.yaml", "--zmp", "middle", "--json")[1])["zmp_target"] == pytest.approx(
        [0.02, 0, -0.65]
    )


def test_a_sole_that_is_missing_names_init(run):
    status, _, err = run("fk", BIPED, "l_foot_sole")
    assert status == 2 and "body-tools init" in err
    assert run("init", BIPED)[0] == run("fk", "robot.yaml", "l_foot_sole")[0] == 0
    assert "body-tools init" not in run("fk", "robot.yaml", "tail_sole")[2]


def test_case_collides_across_fixed_joints(run):
    status, _, err = run("collide", WELDED)
    assert status == 1 and "one rigid part" in err and "body-tools init" in err
    assert run("init", WELDED)[0] == run("collide", "robot.yaml")[0] == 0


def test_case_collides_in_every_pose(run, tmp_path):
    request = "--target", "thigh=0,0,-0.05,0,0.3,0", "--avoid-collisions"
    status, out, err = run("ik", GIMBAL, *request)
    assert status == 1 and "seed too" in out + err and "body-tools init" in out + err
    assert "body-tools init" in run("collide", GIMBAL)[2]
    assert run("init", GIMBAL)[0] == 0
    assert "all of 300 random poses" in (tmp_path / "robot.yaml").read_text()
    status, out, _ = run("ik", "robot.yaml", *request, "--json")
    assert status == 0 and json.loads(out)["joints"]["pitch"] == pytest.approx(0.3, abs=1e-5)


def test_it_overwrites_only_when_forced_and_never_the_model(run, tmp_path):
    mine = saved(tmp_path, "robot.yaml", f"model_file: {BIPED}\n")
    for words, said in (
        ([BIPED], "--force"),
        ([mine, "--force"], "is the model itself"),
        ([BIPED, "-o", "robot.urdf"], "must end in .yaml"),
        ([BIPED, "--force", "--srdf", "gone.srdf"], "gone.srdf: cannot read"),
        ([saved(tmp_path, "robot.sdf", "<sdf/>"), "--force"], "SDF, the format of Gazebo, is not read"),
        (["gone.urdf", "--force"], "gone.urdf: cannot read"),
    ):
        status, _, err = run("init", *words)
        assert status == 2 and said in err
    assert mine.read_text() == f"model_file: {BIPED}\n"
    assert run("init", BIPED, "--force", "--picture", "robot.png")[0] == 0
    assert len(body_tools.load(mine).feet) == 2
    assert (tmp_path / "robot.png").read_bytes().startswith(b"\x89PNG")


def test_a_sidecar_moves_with_its_model_and_keeps_xacro_arguments(run, tmp_path):
    pytest.importorskip("xacro")
    text = BIPED.read_text().replace(
        '<robot name="biped">', '<robot name="b" xmlns:xacro="http://ros.org/wiki/xacro">'
    )
    (tmp_path / "old" / "urdf").mkdir(parents=True)
    saved(tmp_path, "old/urdf/biped.xacro", text.replace("0.02 0 -0.05", "$(arg toe) 0 -0.05"))
    status, out, _ = run(
        "init", "old/urdf/biped.xacro", "--xacro", "toe:=0.07", "-o", "old/config/r.yaml", "--json"
    )
    assert status == 0 and json.loads(out)["findings"][0]["certainty"] == "sure"
    shutil.move(tmp_path / "old", tmp_path / "new")
    assert body_tools.load("new/config/r.yaml").frame("l_sole").link == "l_sole"
    assert body_tools.load("new/config/r.yaml").feet[0].sole_center == pytest.approx([0.07, 0, -0.05])


def test_what_the_model_says_is_kept(tmp_path):
    own = body_tools.load(body_tools.DEMO_MODEL)
    body = propose_sidecar(body_tools.DEMO_MODEL).write(tmp_path / "robot.yaml")
    assert body.warnings == ()
    assert body.standard_pose == pytest.approx(own.standard_pose, abs=1e-12)
    assert body.additional.collision_rules == own.additional.collision_rules
    assert {**body.info, "standard_pose": 0} == {**own.info, "standard_pose": 0}


def test_a_half_written_sidecar_is_completed(tmp_path):
    robot = made_up.humanoid(made_up.Builder(is_turned=False))
    left, right, hand = (robot.names[role] for role in ("left foot", "right foot", "left hand"))
    keys = {
        "model_file": robot.save(tmp_path).name,
        "foot_links": [{"link": link, "sole_center": [0.01, 0, -0.06]} for link in (right, left)],
        "frames": {"palm": {"link": hand, "translation": [0, 0, -0.1], "rotation": [0, 1, 0, 90]}},
    }
    body = propose_sidecar(saved(tmp_path, "half.yaml", yaml.dump(keys))).write(
        tmp_path / "out" / "whole.yaml"
    )
    assert body.warnings == () and all(body.info[key] == keys[key] for key in ("foot_links", "frames"))
    assert body.link_group.find("L_LEG").link_names[-1] == left
    assert abs(body.standard_pose[body.joint_index(robot.names["left shin"] + "_j")]) > 0.5


def test_an_srdf_gives_groups_a_pose_and_pairs(run, tmp_path):
    robot = made_up.humanoid(made_up.Builder())
    head, foot, neck = (robot.names[role] for role in ("head", "left foot", "neck"))
    saved(
        tmp_path,
        "robot.srdf",
        f"""<robot><group name="HEAD"><link name="{head}"/></group>
        <group_state name="home" group="HEAD"><joint name="{neck}_j" value="0.5"/></group_state>
        <disable_collisions link1="{head}" link2="{foot}"/></robot>""",
    )
    assert run("init", robot.save(tmp_path), "--srdf", "robot.srdf")[0] == 0
    body = body_tools.load("robot.yaml")
    assert (
        body.link_group.find("HEAD").link_names == (head,)
        and len(body.link_group.find("ARMS").link_names) == 8
    )
    assert body.standard_pose[body.joint_index(f"{neck}_j")] == pytest.approx(0.5, abs=1e-4)
    assert not body_tools.CollisionChecker(body).explain(head, foot).checked
    again = propose_sidecar("robot.yaml").write("deeper/again.yaml")
    assert again.additional.named_poses == body.additional.named_poses


def test_odd_names_stay_text(tmp_path):
    robot = made_up.humanoid(made_up.Builder())
    text = robot.save(tmp_path).read_text().replace("made_up", "a&#10;foot_links: []")
    odd = ["010", "a, b: [c] #d", "true", "né\u2028x", "x y " * 40 + "z", "-"]
    for role, name in zip(
        ("left foot", "left shin", "left hand", "head", "right hand", "pelvis"), odd, strict=True
    ):
        text = text.replace(robot.names[role], name)
    body = propose_sidecar(saved(tmp_path, "odd # name.urdf", text)).write(tmp_path / "robot.yaml")
    assert body.warnings == () and body.feet[0].link == "010" and body.feet[0].knee_pitch_joint == odd[1]
    assert body.link_group.find("HEAD").link_names[-1] == odd[3] and body.link(odd[4]).collision_shapes


def test_a_missing_mesh_is_a_fault_and_its_link_stays_checked(tmp_path):
    text = GIMBAL.read_text().replace('<sphere radius="0.06"/>', '<mesh filename="gone.stl"/>')
    proposal = propose_sidecar(saved(tmp_path, "robot.urdf", text))
    assert any(each.certainty == "fault" and "gone.stl" in each.text for each in proposal.findings)
    body = proposal.write(tmp_path / "robot.yaml")
    with pytest.raises(body_tools.ModelError, match=r"gone\.stl"):
        body_tools.CollisionChecker(body).colliding(body.standard_pose)


def test_a_robot_that_lies_down_is_a_fault(tmp_path):
    stand = '<link name="w"/><joint name="w" type="fixed"><parent link="w"/><child link="pelvis"/>'
    text = BIPED.read_text().replace("</robot>", f'{stand}<origin rpy="0 {-np.pi / 2} 0"/></joint></robot>')
    findings = propose_sidecar(saved(tmp_path, "robot.urdf", text)).findings
    assert any(each.certainty == "fault" and "the legs point along +X" in each.text for each in findings)


@pytest.mark.parametrize(
    "text", ['<robot name="r"><link name="a"/></robot>', WELDED.read_text().replace("-2", "3")]
)
def test_a_model_with_next_to_nothing_gets_a_sidecar(tmp_path, text):
    body = propose_sidecar(saved(tmp_path, "robot.urdf", text)).write(tmp_path / "robot.yaml")
    assert body.feet == () and body_tools.CollisionChecker(body).pairs == []
