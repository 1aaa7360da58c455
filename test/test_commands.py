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
    }
    commands = [
        [name, DEMO, *arguments.get(name, [])] for name in COMMANDS if name not in ("ik", "demo", "serve")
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
