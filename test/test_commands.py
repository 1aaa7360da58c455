"""`info`, `fk`, and what every command shares."""

import json
import os
import subprocess
import sys

import pytest
from independent_results import results
from model_files import model_path
from numpy.testing import assert_allclose
from shared_models import PROJECT, SR1
from small_models import ARM, saved

import body_tools
from body_tools.cli.main import COMMANDS, main

DEMO = str(body_tools.DEMO_MODEL)


@pytest.mark.parametrize("model", ["demo", SR1])
def test_info(capsys, model):
    assert main(["info", str(model_path(model)), "--json"]) == 0
    info = json.loads(capsys.readouterr().out)
    assert [joint["name"] for joint in info["joints"]] == results(model)["joints_by_id"]
    assert info["link_group"] == results(model)["link_group"]
    assert main(["info", DEMO, "--key", "walking"]) == 0
    assert json.loads(capsys.readouterr().out)["step_time"] == 0.8
    assert main(["info", DEMO]) == 0
    assert "WAIST from L_ANKLE_R, R_ANKLE_R" in capsys.readouterr().out


@pytest.mark.parametrize("model", ["demo", SR1])
def test_fk_equals_the_expected_one(capsys, model):
    case = results(model)["fk"][-1]
    assert (
        main(
            [
                "fk",
                str(model_path(model)),
                "--json",
                "-j",
                *(f"{n}={value}" for n, value in case["q"].items()),
            ]
        )
        == 0
    )
    frames = json.loads(capsys.readouterr().out)["frames"]
    for name, pose in case["links"].items():
        assert_allclose(frames[name]["position"], pose["position"], atol=1e-9)


def test_jacobian_of_an_arm_worked_out_by_hand(tmp_path, capsys):
    arm = str(saved(tmp_path, "arm.body", ARM))
    assert main(["jacobian", arm, "LOWER", "--root", "1,2,3,0,0,1,0", "--floating", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    columns = dict(zip(found["columns"], zip(*found["jacobian"], strict=True), strict=True))
    # Turned by half a turn, the arm points along -X, and the slide is 30 degrees off that.
    assert_allclose(columns["shoulder"], [0, 0, -0.3, 0, -1, 0], atol=1e-12)
    assert_allclose(columns["slide"], [-(0.75**0.5), -0.5, 0, 0, 0, 0], atol=1e-12)
    assert_allclose(columns["root wz"], [0, -0.3, 0, 0, 0, 1], atol=1e-12)
    assert main(["jacobian", arm, "center_of_mass"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[1].split() == ["shoulder", "0.0000", "0.0000", f"{-0.3 / 4.1:.4f}"]
    assert lines[-1].startswith("1 of the 3 columns")
    assert main(["jacobian", arm, "LOWR"]) == 2
    assert "did you mean 'LOWER'" in capsys.readouterr().err
    assert main(["fk", arm, "BASE", "--root", "1,2,3"]) == 0
    assert capsys.readouterr().out.splitlines()[1].split()[1:4] == ["1.0000", "2.0000", "3.0000"]


def test_fk_in_degrees_and_in_another_frame(tmp_path, capsys):
    arm = str(saved(tmp_path, "arm.body", ARM))
    assert main(["fk", arm, "LOWER", "--relative-to", "BASE", "-j", "shoulder=90deg"]) == 0
    assert capsys.readouterr().out.splitlines()[1].split()[:4] == ["LOWER", "0.0000", "0.0000", "-0.2000"]
    for setting, cause in (
        ("slide=3deg", "metres"),
        ("slide", "NAME=VALUE"),
        ("slid=0", "did you mean 'slide'"),
    ):
        assert main(["fk", arm, "-j", setting]) == 2
        assert cause in capsys.readouterr().err


@pytest.mark.parametrize("command", ["info", "fk", "pairs", "collide", "demo", "serve"])
def test_a_bad_model_gives_file_line_and_cause(tmp_path, command):
    model = saved(tmp_path, "arm.body", ARM.replace("parent: LOWER", "parent: LOWRE"))
    done = subprocess.run(
        [sys.executable, "-m", "body_tools", command, model], capture_output=True, text=True, cwd=PROJECT
    )
    assert done.returncode == 2
    assert (
        done.stderr.startswith(f"error: {model}:11: ")
        and "LOWRE" in done.stderr
        and "Traceback" not in done.stderr
    )


def test_everything_but_the_nodes_works_without_ros(tmp_path):
    arguments = {
        "render": ["-o", str(tmp_path / "robot.png")],
        "export": ["--format", "urdf", "-o", str(tmp_path / "robot.urdf")],
        "init": ["-o", str(tmp_path / "robot.yaml")],
        "track": ["--move", "L_WRIST_R=0,0,0.02", "-o", str(tmp_path / "lift.csv")],
        "trajectory": [str(tmp_path / "lift.csv")],
    }
    commands = [
        [name, DEMO, *arguments.get(name, [])]
        for name in COMMANDS
        if name not in ("ik", "view", "demo", "serve")
    ]
    script = (
        "import sys; sys.modules['rclpy'] = None\n"
        "import body_tools; from body_tools.cli.main import main\n"
        "assert all(getattr(body_tools, name) for name in body_tools.__all__)\n"
        f"assert [main(words) for words in {commands}] == {[0] * len(commands)}\n"
        "assert not [name for name in sys.modules if name.endswith('_msgs')]\n"
        f"main(['serve', {DEMO!r}])"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=PROJECT)
    assert done.stderr.splitlines()[-1].startswith("error: this needs ROS 2"), done.stderr


def test_a_name_that_the_terminal_cannot_show(tmp_path):
    model = saved(tmp_path, "arm.body", ARM.replace("shoulder", "肩"))
    command, narrow = (
        [sys.executable, "-m", "body_tools", "info", model],
        {**os.environ, "PYTHONIOENCODING": "ascii"},
    )
    assert (
        "\\u80a9"
        in subprocess.run(command, capture_output=True, text=True, cwd=PROJECT, env=narrow, check=True).stdout
    )
