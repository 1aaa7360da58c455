"""`body-tools ik`."""

import json
import shlex
from pathlib import Path

import numpy as np
import pytest
from ik_models import FEET, HANDS, MANNEQUIN, at_rest, pose
from shared_models import matrix_of

from benchmarks.ik_sweep import is_near, reference_pose
from body_tools import DEMO_MODEL
from body_tools.cli.main import main


@pytest.fixture
def ik(tmp_path, monkeypatch, capsys):
    """The exit status, with the JSON or else all the text."""
    monkeypatch.chdir(tmp_path)

    def run(words):
        status = main(["ik", str(DEMO_MODEL), *shlex.split(words)])
        output = capsys.readouterr()
        return status, json.loads(output.out) if "--json" in words else output.out + output.err

    return run


def reached(answer, name):
    root = matrix_of(answer["root_pose"]["position"], answer["root_pose"]["quaternion_xyzw"])
    return reference_pose(MANNEQUIN, name, MANNEQUIN.configuration(answer["joints"]), root)


@pytest.mark.parametrize("turn", ["0,0,0.2", f"0,0,{np.sin(0.1)},{np.cos(0.1)}"])
def test_a_pose_target(ik, turn):
    status, answer = ik(f"--target l_sole=0.1,0.1,0.1,{turn} --json")
    assert (status, answer["reason"], answer["bases"], answer["restarted"]) == (0, "solved", ["WAIST"], False)
    assert is_near(reached(answer, "l_sole"), pose((0.1, 0.1, 0.1), (0, 0, 0.2)))


@pytest.mark.parametrize("method", ["lm", "ccd", "two_link"])
def test_a_position_target_in_a_frame_with_each_method(ik, method):
    status, answer = ik(f"-t L_ANKLE_R=0.1,0.1,-0.6 --frame WAIST --root=-1,2,3 --method {method} --json")
    assert status == 0
    assert reached(answer, "L_ANKLE_R")[:3, 3] == pytest.approx((-0.9, 2.1, 2.4), abs=1e-6)


def test_several_targets_with_their_own_bases(ik):
    status, answer = ik(f"--move L_WRIST_R=0.2,0,-0.2 R_WRIST_R=0.2,0,-0.2 --bases {' '.join(FEET)} --json")
    assert status == 0
    assert all(is_near(reached(answer, hand), at_rest(hand, shift=(0.2, 0, -0.2))) for hand in HANDS)
    assert all(is_near(reached(answer, foot), at_rest(foot)) for foot in FEET)


def test_the_text_shows_the_root_and_the_joints(ik):
    status, text = ik("--move WAIST=0,0,-0.12 --pose initial")
    assert (status, text.splitlines()[0]) == (0, "solved")
    assert "0.716579" in text
    assert f"L_KNEE     0.000000  {2 * np.arccos(0.6 / 0.72):.3f}" in text


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("--move L_WRIST_R=2,0,0", "out_of_reach"),
        ("-t L_WRIST_R=0.3,0.2,1,0,1.5,0", "out_of_reach"),
        ("-t L_WRIST_R=0.3,0.2,1,0,1.5,0 --position-only", "solved"),
        ("--move L_WRIST_R=2,0,0 --weights 0,1", "solved"),
        ("--move L_WRIST_R=2,0,0 --position-tolerance 3 --orientation-tolerance 1", "solved"),
        ("--move L_WRIST_R=0.1,0,0.1 --link-group LEGS", "no_movable_joint"),
        ("--move L_WRIST_R=0.1,0,0.1 --movable L_ELBOW", "out_of_reach"),
        ("--move L_WRIST_R=0.1,0,0.1 --max-joint-step 0.01", "max_joint_step"),
        ("--move L_WRIST_R=0.1,0,0.1 --max-iterations 1", "iteration_limit"),
        ("--move L_WRIST_R=0.1,0,0.1 --time-limit 0", "time_limit"),
        ("--move L_ANKLE_R=0,-0.15,0.02", "solved"),
        ("--move L_ANKLE_R=0,-0.15,0.02 --avoid-collisions", "collision"),
        (
            "--move L_ANKLE_R=0,-0.15,0.02 --avoid-collisions --rules '[{disabled_link_chain_level: 99}]'",
            "solved",
        ),
        ("--center-of-mass 2,0", "out_of_reach"),
        ("--stance-width 0.05 --avoid-collisions", "collision"),
        ("--stance-width 0.3 --max-joint-step 0.01", "max_joint_step"),
    ],
)
def test_the_status_goes_with_the_reason(ik, words, reason):
    status, answer = ik(f"{words} --json")
    assert (status, answer["success"], answer["reason"]) == (reason != "solved", reason == "solved", reason)
    assert (answer["colliding_pair"] is not None) == (reason == "collision")
    assert reason in ik(words)[1]


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("-t HAED=0,0,0", "unknown_link"),
        ("-t HEAD=0,0,0 --frame map", "unknown_frame"),
        ("-t HEAD=0,inf,0", "non_finite"),
        ("-t HEAD=0,0,0,0,0,0,0", "zero_quaternion"),
    ],
)
def test_a_senseless_request_has_its_reason_in_json(ik, words, reason):
    status, answer = ik(f"{words} --json")
    assert (status, answer["success"], answer["reason"]) == (2, False, reason)


def test_a_file_of_targets_goes_on_after_a_miss_and_a_path_stops(ik):
    Path("hand.txt").write_text(
        "# reach\nL_WRIST_R=0.3,0.2,1\n\nL_WRIST_R=3,0,0\nL_WRIST_R=0.3,0.2,1.1 # up\n"
    )
    status, answer = ik("--targets hand.txt --json")
    assert (status, [(each["line"], each["success"]) for each in answer["results"]]) == (
        1,
        [(2, True), (4, False), (5, True)],
    )
    assert reached(answer["results"][2], "L_WRIST_R")[:3, 3] == pytest.approx((0.3, 0.2, 1.1), abs=1e-6)
    status, text = ik("--path hand.txt")
    assert (status, text.splitlines()[-1]) == (1, "# solved 1 of 3")
    assert np.loadtxt(text.splitlines()) == pytest.approx(
        list(answer["results"][0]["joints"].values()), abs=1e-9
    )


def test_balance_describes_the_pose_after_the_move(ik):
    status, answer = ik("--center-of-mass left --zmp center_of_mass --support --json")
    assert status == 0
    assert answer["zmp_target"] == pytest.approx((0.02, 0.09, 0), abs=1e-6)
    assert answer["support"]["margin"] == pytest.approx(0.05, abs=1e-6)
    assert all(is_near(reached(answer, foot), at_rest(foot)) for foot in FEET)
    answer = ik("--stance-width 0.3 --feet right --json")[1]
    assert reached(answer, FEET[0])[1, 3] == pytest.approx(0.21)
    assert "-0.040000 m, outside" in ik("--support --feet left")[1]


def test_balance_in_a_frame(ik):
    answer = ik("--center-of-mass=-0.01,0.02 --frame r_sole --zmp center_of_mass --root 1,2,3,0,0,1 --json")[
        1
    ]
    assert answer["zmp_target"] == pytest.approx((-0.01, 0.02, 0), abs=1e-6)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "give a target"),
        ("-t HAED=0,0,0", "HEAD"),
        ("-t HEAD", "LINK=POSE"),
        ("-t HEAD=0,0", "X,Y,Z"),
        ("-t HEAD=0,0,nan", "non-finite"),
        ("-t HEAD=0,0,0,0,0,0,0", "quaternion is zero"),
        ("-t HEAD=0,0,0 --frame map", "unknown frame"),
        ("-t HEAD=0,0,0 --method two_link", "no two-link chain"),
        ("-t HEAD=0,0,0 --rules []", "need --avoid-collisions"),
        ("-t HEAD=0,0,0 --avoid-collisions --no-collision-detection", "no collision could be avoided"),
        ("-t HEAD=0,0,0 --support", "--target does not go with"),
        ("-t HEAD=0,0,0 --feet left", "--feet needs"),
        ("--support --max-iterations 0", "--max-iterations does not go with"),
        ("--support --avoid-collisions", "moves the body"),
        ("--center-of-mass HEAD", "middle"),
        ("--path gone.txt", "cannot read 'gone.txt'"),
        ("--path mixed.txt", "mixed.txt:2"),
    ],
)
def test_bad_input_is_named(ik, words, message):
    Path("mixed.txt").write_text("HEAD=0,0,1\nCHEST=0,0,1\n")
    status, text = ik(words)
    assert status == 2
    assert message in text


def test_spaces_in_a_file_of_targets_change_nothing(ik, tmp_path):
    (tmp_path / "tight.txt").write_text("L_WRIST_R=0.3,0.2,1.0\n")
    (tmp_path / "loose.txt").write_text("L_WRIST_R = 0.3, 0.2,\t1.0\n")
    status, text = ik("--path tight.txt")
    assert status == 0 and ik("--path loose.txt") == (0, text)
