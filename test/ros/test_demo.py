import json
import subprocess
import sys

import made_up_robots as made_up
import pytest
from model_files import G1, model_path
from PIL import Image
from ros_domains import one_demo_at_a_time
from shared_models import PROJECT, SR1
from small_models import ARM, saved
from tracked_robot import saved_dog

from body_tools.onboarding import propose_sidecar


def demo(folder, *arguments, status=0):
    command = [
        sys.executable,
        "-m",
        "body_tools",
        "demo",
        "-o",
        str(folder / "demo.png"),
        *map(str, arguments),
    ]
    with one_demo_at_a_time():
        done = subprocess.run(command, capture_output=True, text=True, timeout=240, cwd=PROJECT)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def test_the_report_tells_each_step(tmp_path):
    report = demo(tmp_path)
    for text in (
        "Mannequin: 31 links, 30 joints, 44.0 kg",
        "TF in the standard pose, from WAIST (m)\n  L_ANKLE_R_sole   0.040  0.090 -0.837",
        "solve_ik: lower WAIST by 0.08 m, holding L_ANKLE_R and R_ANKLE_R\n  solved: 12 joints moved",
        "TF after publishing the answer, from WAIST (m)\n  L_ANKLE_R_sole   0.040  0.090 -0.757",
        "check_collisions: 242 pairs\n  none collide; the nearest are CHEST and",
        "body_tracker: moving targets for L_WRIST_R and R_WRIST_R, holding L_ANKLE_R and R_ANKLE_R",
        "tracked for",
    ):
        assert text in report
    assert len(Image.open(tmp_path / "demo.png").getcolors(2**24)) > 100


@pytest.mark.parametrize(("model", "pair_count"), [(G1, 409), (SR1, 345)])
def test_the_soles_rise_in_tf_as_the_waist_sinks(tmp_path, model, pair_count):
    report = json.loads(demo(tmp_path, model_path(model), "--json"))
    assert len(report["frames"]) == 2 and report["collisions"]["pair_count"] == pair_count
    for sole in report["frames"].values():
        assert sole["after"][2] - sole["before"][2] == pytest.approx(report["ik"]["lowered_by"], abs=1e-5)
    tracking = report["tracking"]
    assert tracking["success"] and len(tracking["links"]) == 2 and len(tracking["moved_joints"]) >= 14


def test_a_quadruped_crouches_and_moves_its_feet(tmp_path):
    report = json.loads(demo(tmp_path, saved_dog(tmp_path), "--json"))
    for sole in report["frames"].values():
        assert sole["after"][2] - sole["before"][2] == pytest.approx(report["ik"]["lowered_by"], abs=1e-5)
    assert len(report["frames"]) == 4 and len(report["tracking"]["moved_joints"]) == 8


def onboarded(robot, folder):
    propose_sidecar(robot.save(folder)).write(folder / "robot.yaml")
    return folder / "robot.yaml"


def test_after_init_the_crouch_stops_short_of_a_collision(tmp_path):
    robot = made_up.humanoid(made_up.Builder())
    # The thighs clear this guard in the standard pose, and meet it in the deepest crouch.
    robot.add("guard", "pelvis", (0.17, 0, -0.3), box=((0, 0, 0), (0.02, 0.3, 0.02)), mass=0.01)
    report = json.loads(demo(tmp_path, onboarded(robot, tmp_path), "--json"))
    assert report["ik"]["lowered_by"] < 0.05 and report["collisions"]["colliding"] == []


def test_a_crouch_that_fails_names_the_locked_joints(tmp_path):
    robot = made_up.humanoid(made_up.Builder(), knee_limits=(0, 0))
    report = demo(tmp_path, onboarded(robot, tmp_path), status=1)
    assert robot.names["left shin"] in report.partition("leave these joints no range")[2].splitlines()[0]


SLIDES_AND_BALL = "".join(f'<joint type="slide" axis="{axis}"/>' for axis in ("1 0 0", "0 1 0", "0 0 1"))
SLIDES_AND_BALL += '<joint type="ball"/>'


@pytest.mark.parametrize("root_joints", [SLIDES_AND_BALL, ""], ids=["hung", "welded"])
def test_a_biped_that_is_attached_to_the_world(tmp_path, root_joints):
    text = made_up.biped_on_rods(0, 'type="box" size="0.1 0.04 0.01" pos="0.03 0 -0.05"', root_joints)
    body = propose_sidecar(saved(tmp_path, "biped.xml", text)).write(tmp_path / "robot.yaml")
    assert body.root.name not in body.additional.ik_presets
    report = json.loads(demo(tmp_path, tmp_path / "robot.yaml", "--json"))
    assert report["frames_from"] == "pelvis" and report["tracking"]["success"]
    assert report["ik"]["link"] == ("pelvis" if root_joints else "left_foot_sole")


def test_the_tracker_is_shown_though_links_always_touch(tmp_path):
    tracking = json.loads(
        demo(tmp_path, PROJECT / "test/cases/collides-in-every-pose/gimbal.urdf", "--json")
    )["tracking"]
    assert tracking["success"] and tracking["ignored_pairs"] and tracking["moved_joints"]


def test_a_body_without_feet(tmp_path):
    report = json.loads(demo(tmp_path, saved(tmp_path, "arm.body", ARM), "--json"))
    assert report["ik"]["success"] and report["ik"]["moved_joints"] == ["shoulder"]
    assert report["tracking"]["success"] and report["tracking"]["moved_joints"] == ["shoulder"]
