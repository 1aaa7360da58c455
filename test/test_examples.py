"""Each script in examples/ runs as a user would run it, and prints and writes what it should."""

import os
import re
import signal
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from shared_models import PROJECT

from body_tools.ros.node.processes import private_ros_environment

EXAMPLES = PROJECT / "examples"
SCRIPTS = sorted(path.name for path in EXAMPLES.glob("*.py"))

# Patterns that must match the output, in this order.
PRINTS = {
    "balance.py": [
        r"alone: -0\.040 m",
        r"solved, and that margin is now 0\.050",
        r"solved, .* 0\.300 m apart",
    ],
    "batches.py": [r"\(2000, 31, 4, 4\)", r"\(2000, 3\)", r"\b2\d% of", r"solved (100|9\d) of 100"],
    "check_model.py": [
        r"Warning at line \d+: .*did you mean 'joint_range'",
        r"Error at line \d+: parent 'L_KNE'",
        r"1 error, 1 warning\nExit status: 1",
    ],
    "closed_loop.py": [
        r"solved: .* \[ 30\. -30\.  30\.\]",
        "out of reach: .* the loop between 'coupler' and 'rocker' closed",
        r"\[-20\.  20\. -20\.\]",
    ],
    "contacts.py": [r"touch at step \d\d", r"are \d+ mm deep", r"After \d+ steps .* (1[2-9]|2\d) mm apart"],
    "held_object.py": [r"Standing: \[\]", r"empty hand: None", r"shelf/Root meets pole/Root", r"by \d\d mm"],
    "export.py": [r"Wrote Mannequin\.urdf", "left out: ", "in the same place: True"],
    "forward_kinematics.py": [r"\(31, 4, 4\)", r"right one: \[0\.114 0\.18 +0\.092\]", r"ahead: \[ ?2\.034 "],
    "ik_in_balance.py": [
        r"Plain: solved, margin -0\.",
        r"In balance: solved, margin 0\.090",
        r"with it: 0\.000",
    ],
    "ik_path.py": [
        r"solved, 100 poses, largest step 0\.0",
        r"stopped at target \d\d of 100, .* out_of_reach",
    ],
    "ik_several_targets.py": [
        "^solved",
        r"L_WRIST_R is at \[0\.4 0\.2 0\.7\]",
        r"R_WRIST_R is at \[ 0\.4 -0\.2  0\.7\]",
        r"L_ANKLE_R has moved by 0\.000 m\nR_ANKLE_R has moved by 0\.000 m",
    ],
    "inspect_model.py": ["31 links, 30 joints", r"L_KNEE +0\.70 rad", "'head_camera' is on HEAD", r"0\.25 m"],
    "inverse_kinematics.py": ["Step: solved", "L_KNEE", r"0\.050 m above the floor", "Leap: out_of_reach"],
    "jacobians.py": [r"at 0\.23 m/s", r"takes 1\.9 N m", r"\(3, 36\)", r"\(1000, 6, 30\)"],
    "load_mjcf.py": ["floor 'floor'; 1 light", r"1\.48 kg", r"\[0\.527 ", "IK: solved", "'column', 'lower'"],
    "makers_files.py": [r"ends at 0\.75 m, .* 0\.4 m", r"1\.40 m above", "did you mean 'height'"],
    "obstacles.py": [r"down: \[\]\nArm up: \[\]", r"L_\w+ meets shelf/board at 4\d%", "farther off: None"],
    "onboard_robot.py": ["URDF: 0", "soles flat and level", "'L_ANKLE_R', 'R_ANKLE_R'", "left foot: True"],
    "render.py": ["shows HEAD"],
    "ros_client.py": [r"0\.837 m high", r"solved, with the waist at 0\.757 m", "check_collisions: free"],
    "ros_obstacles.py": [
        r"the model [0-9a-f]{16}",
        "still in collision",
        "m deep in visitor/",
        r"'visitor' at x = 0\.1 m",
        "'ball' at .* in L_WRIST_R",
    ],
    "ros_tracker.py": [r"enabled, with 30 joints", r"tracking, \d+ mm", "holding: .* is stale"],
    "ros_moveit_client.py": ["succeeds: True", "valid: False", "L_WRIST_R is .* in ball", "code -31"],
    "save_scene.py": ["holds WAIST and table", r"1\.34 m above the floor"],
    "scene_tree.py": [r"0\.65 m", r"\[0\.3  0\.2  0\.25\], 0\.0000 m", r"upper arm / bulb after 0\.20 m"],
    "self_collision.py": [
        r"Standing: \[\]",
        r"CHEST is 0\.022 m",
        r"crossed: .*'L_KNEE', 'R_KNEE'",
        "added rule",
    ],
    "tracking.py": [
        r"by collisions: [1-9]\d+, by balance: [1-9]",
        r"support margin: 0\.02",
        "passes its check: True",
        r"home to 0\.0\d rad",
    ],
    "tracking_tasks.py": [r"height of 0\.95 m, held back by .*limit: AboveTable", r"0\.000 m from its grip"],
    "trajectory.py": [
        "L_WRIST_R and lamp/Root touch",
        "position_limit: HEAD",
        "Mended: True",
        r"most 0\.[01]",
    ],
    "viewer.py": [r"frames \d+ to \d+: .*shelf/Root", r"Open http://127\.0\.0\.1:\d+", "shoulder at"],
}

# The other scripts write nothing.
WRITES = {
    "check_model.py": ["faulty.body"],
    "closed_loop.py": ["four_bar.body"],
    "export.py": [
        f"exported/{name}" for name in ("Mannequin.body", "Mannequin.srdf", "Mannequin.urdf", "meshes")
    ],
    "load_mjcf.py": ["arm.xml"],
    "makers_files.py": [
        *(f"Mast-Robot-main/{name}" for name in ("mast.urdf.xacro", "package.xml", "plate.ply")),
        "mast.yaml",
    ],
    "render.py": ["robot.png"],
    "save_scene.py": ["room.json"],
    "tracking.py": ["tracking.gif"],
    "trajectory.py": ["margins.png"],
}


def needs_ros(script):
    return "import rclpy" in (EXAMPLES / script).read_text()


def run(script, folder):
    """Return the script's output, once it and every process that it started have ended."""
    environment = {
        **os.environ,
        "PYTHONPATH": os.pathsep.join([str(PROJECT), os.environ.get("PYTHONPATH", "")]),
    }
    if needs_ros(script):
        environment |= private_ros_environment()
        environment |= {"ROS_LOG_DIR": f"{folder}-log", "XDG_CACHE_HOME": f"{folder}-cache"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [sys.executable, EXAMPLES / script]
    with subprocess.Popen(command, cwd=folder, env=environment, start_new_session=True, **pipes) as process:
        try:
            output, errors = process.communicate(timeout=180)
        except BaseException:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    assert process.returncode == 0 and "Traceback" not in errors, errors
    return output


@pytest.mark.parametrize(
    "script", [pytest.param(name, marks=[pytest.mark.ros] if needs_ros(name) else []) for name in SCRIPTS]
)
def test_an_example_prints_and_writes_what_it_should(script, tmp_path):
    assert script in PRINTS, "say in PRINTS what the new example prints"
    if "from moveit_msgs" in (EXAMPLES / script).read_text():
        pytest.importorskip("moveit_msgs", reason="moveit_msgs is not installed, and has no wheel")
    if script == "viewer.py":
        pytest.importorskip("viser", reason="the extra `viewer` is not installed; `make test` brings it")
    if script == "makers_files.py":
        pytest.importorskip("xacro")
    output = run(script, tmp_path)
    assert re.search(r"[\s\S]*".join(PRINTS[script]), output), output
    written = [*tmp_path.glob("*.*"), *tmp_path.glob("*/*")]
    assert sorted(str(path.relative_to(tmp_path)) for path in written) == WRITES.get(script, [])


def test_the_picture_shows_colliding_legs_in_red(tmp_path):
    run("render.py", tmp_path)
    red, green, _ = np.moveaxis(np.asarray(Image.open(tmp_path / "robot.png"), float), 2, 0)
    assert red.shape == (480, 640)
    assert 0.01 < np.mean((red > 3 * green)[240:]) < 0.2


def test_the_readme_lists_every_example():
    listed = re.findall(r"^\| \[(\w+\.py)\]\(\1\)", (EXAMPLES / "README.md").read_text(), re.MULTILINE)
    assert SCRIPTS and sorted(listed) == SCRIPTS == sorted(PRINTS)
