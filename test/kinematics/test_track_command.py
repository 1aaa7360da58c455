"""`body-tools track`."""

import json
from pathlib import Path

import numpy as np
import pytest
from ik_models import FEET, MANNEQUIN

from body_tools import DEMO_MODEL, Tracker
from body_tools.cli.main import main
from body_tools.kinematics.trajectory import read_trajectory

HAND = "L_WRIST_R"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(*words, command="track"):
        status = main([command, str(DEMO_MODEL), *words])
        output = capsys.readouterr()
        return status, json.loads(output.out) if "--json" in words else output.out + output.err

    return run


def hand_positions(name):
    table = read_trajectory(name, MANNEQUIN)
    return MANNEQUIN.frame_pose(HAND, table.poses, table.T_world_root)[:, :3, 3]


def test_a_reach_keeps_its_limits_and_passes_the_trajectory_check(run):
    limits = "--keep-balance", "--max-velocity", "1", "--max-acceleration", "5"
    status, text = run("-t", f"{HAND}=0.5,0.3,0.8", *limits, "-o", "reach.csv")
    table = read_trajectory("reach.csv", MANNEQUIN)
    assert status == 0 and text.startswith("arrived") and "acceleration_limit" in text
    assert np.array_equal(table.poses[0], MANNEQUIN.standard_pose) and not table.warnings
    assert hand_positions("reach.csv")[-1] == pytest.approx((0.5, 0.3, 0.8), abs=1e-3)
    assert np.abs(np.diff(table.poses, 2, axis=0)).max() <= 5 * 0.01**2 + 1e-12
    assert run("reach.csv", "--max-velocity", "1", command="trajectory")[0] == 0


def test_a_path_gives_the_librarys_motion(run):
    points = np.linspace((0.2, 0.3, 0.8), (0.4, 0.3, 1.0), 30)
    Path("path.txt").write_text("".join(f"{HAND}={x},{y},{z}\n" for x, y, z in points))
    run("--path", "path.txt", "--dt", "0.02", "--hold", "0", "-o", "path.csv")
    tracker, table = Tracker(MANNEQUIN, HAND, position_only=True), read_trajectory("path.csv", MANNEQUIN)
    assert np.array_equal(table.poses[1:], [tracker.step(point, 0.02).q for point in points])
    assert table.times == pytest.approx(np.arange(31) * 0.02)


@pytest.mark.parametrize("target", [("--move", f"{HAND}=0,0,0.05"), ("-t", f"{HAND}=0,0,0.05")])
def test_targets_may_be_in_a_frame(run, target):
    assert run(*target, "--frame", HAND, "--root", "1,2,3,0,0,1", "-o", "out.csv")[0] == 0
    first = read_trajectory("out.csv", MANNEQUIN)
    T_world_hand = MANNEQUIN.frame_pose(HAND, first.poses[0], first.T_world_root[0])
    assert first.T_world_root[0, :3, 3] == pytest.approx((1, 2, 3))
    assert hand_positions("out.csv")[-1] == pytest.approx((T_world_hand @ (0, 0, 0.05, 1))[:3], abs=1e-3)


def test_a_target_in_an_obstacle_is_missed_and_the_obstacle_named(run):
    ball = "--body", "ball=sphere:0.1", "pose=0.4,0.3,1"
    status, result = run("-t", f"{HAND}=0.4,0.3,1", *ball, "--keep-balance", "--hold", "1", "--json")
    assert status == 1 and not result["success"] and result["position_errors"][0] > 0.1
    assert result["steps"] == 101 and result["bases"] == list(FEET)
    assert any("ball/" in each for each in result["limited_by"])
    Path("last.json").write_text(json.dumps(result))
    assert run("--pose", "last.json", *ball, command="collide")[0] == 0


@pytest.mark.parametrize(("y", "status"), [(0.03, 0), (0.5, 1)])
def test_the_centre_of_mass_counts_as_a_target(run, y, status):
    still = "--move", f"{HAND}=0,0,0", "--keep-balance"
    found, result = run(*still, "--center-of-mass", f"0.02,{y}", "--hold", "2", "--json")
    assert found == status and (result["center_of_mass_error"] > 0.3) == bool(status)
    assert result["least_support_margin"] >= 0.02


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ((), "give a target"),
        (("-t", "L_WRIST=0,0,1"), "L_WRIST_R"),
        (("-t", f"{HAND}=0,0,nan"), "non-finite"),
        (("-t", f"{HAND}=0,0,1", "--dt", "0"), "--dt must be"),
        (("-t", f"{HAND}=0,0,1", "--hold", "1e9"), "--hold must be"),
        (("-t", f"{HAND}=0,0,1", "--hold", "nan"), "--hold must be"),
        (("-t", f"{HAND}=0,0,1", "--max-velocity", "0"), "max_velocity"),
        (("-t", f"{HAND}=0,0,1", "--center-of-mass", "middle"), "X,Y or X,Y,Z"),
        (("--path", "out.csv"), "would overwrite"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(run, words, cause):
    status, text = run(*words, "-o", "out.csv")
    assert status == 2 and cause in text and not Path("out.csv").exists()
