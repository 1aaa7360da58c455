"""The launch files, through the real `ros2` command and a tf2_ros.Buffer. They need a colcon build."""

import re
import shutil
import signal
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_allclose
from rclpy.time import Time
from ros_network import matrix, named, positions_of
from sensor_msgs.msg import JointState
from shared_models import PROJECT
from small_models import saved
from std_srvs.srv import SetBool
from visualization_msgs.srv import GetInteractiveMarkers

import body_tools

tf2_ros = pytest.importorskip("tf2_ros", reason="tf2_ros is not installed; the ROS wheels lack it")
pytest.importorskip("launch_ros", reason="launch_ros is not installed; the ROS wheels lack it")
if (
    not shutil.which("ros2")
    or subprocess.run(["ros2", "pkg", "prefix", "body_tools"], capture_output=True).returncode
):
    pytest.skip(
        "`ros2` does not find body_tools: build it with colcon and source that", allow_module_level=True
    )

BODY = body_tools.load(body_tools.DEMO_MODEL)


def launch(ros, file, **arguments):
    return ros.run(
        "ros2", "launch", "body_tools", file, *(f"{name}:={value}" for name, value in arguments.items())
    )


def look_up(ros, target, source):
    buffer = tf2_ros.Buffer()
    tf2_ros.TransformListener(buffer, ros.node)
    ros.wait(lambda: buffer.can_transform(target, source, Time()), f"{source} in TF")
    return matrix(buffer.lookup_transform(target, source, Time()))


def test_the_hardware_launch(ros):
    parameters = saved(ros.folder, "mine.yaml", "/**:\n  ros__parameters:\n    publish_base_link: true\n")
    model = shutil.copy(body_tools.DEMO_MODEL, ros.folder / "my ロボット.body")
    launch(ros, "robot.launch.py", model=model, namespace="r1", frame_prefix="r1/", params_file=parameters)
    assert "never measured" in ros.call("r1/check_collisions").message
    assert ros.node.count_publishers("/r1/joint_states") == 0
    q = BODY.configuration({"L_KNEE": 1.0})
    with ros.driving(named(BODY, q), "r1/joint_states"):
        assert_allclose(
            look_up(ros, "r1/base_link", "r1/l_sole"), BODY.frame_pose("l_sole", q, np.eye(4)), atol=1e-9
        )
        request = "{link: WAIST, target: {header: {frame_id: r1/WAIST}, pose: {position: {z: -0.02}}}}"
        call = ros.run("ros2", "service", "call", "/r1/solve_ik", "body_tools_msgs/srv/SolveIK", request)
        assert call.wait(60) == 0 and "success=True" in call.log


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_the_display_launch_runs_until_a_signal(ros, number):
    process = launch(ros, "display.launch.py", rviz="false")
    assert_allclose(look_up(ros, "standard_pose/r_sole", "r_sole"), np.eye(4), atol=1e-9)
    assert ros.must("check_collisions").collision_free
    assert len(process.children) == 3
    assert ros.stop_without_orphans(process, number) in (0, 1, -number)
    assert set(re.findall(r"exit code (-?\d+)", process.log)) <= {str(-signal.SIGALRM)}


@pytest.mark.parametrize("tracker", [False, True])
def test_the_tracker_starts_only_when_asked(ros, tracker):
    process = launch(
        ros, "robot.launch.py", model=body_tools.DEMO_MODEL, **{"tracker": "true"} if tracker else {}
    )
    ros.must("get_standard_pose")
    assert len(process.children) == 2 + tracker
    if tracker:
        assert "never measured" in ros.call("body_tracker/enable", SetBool, data=True).message


@pytest.mark.parametrize(
    ("file", "more"), [("robot.launch.py", {}), ("display.launch.py", {"rviz": "false"})]
)
def test_xacro_arguments(ros, file, more):
    launch(
        ros,
        file,
        model=PROJECT / "test/cases/xacro-arguments/pole.urdf.xacro",
        xacro_args="height:=1.5",
        **more,
    )
    assert look_up(ros, "foot", "top")[2, 3] == 1.5


def test_only_the_display_launch_has_handles(ros):
    pytest.importorskip(
        "interactive_markers", reason="interactive_markers is not installed, and has no wheel"
    )
    launch(ros, "robot.launch.py", model=body_tools.DEMO_MODEL, namespace="real", frame_prefix="real/")
    launch(ros, "display.launch.py", rviz="false", namespace="shown")
    ros.must("real/get_standard_pose")
    service = "/shown/body_handles/get_interactive_markers"
    markers = ros.wait(lambda: ros.call(service, GetInteractiveMarkers).markers)
    assert {marker.name for marker in markers} == {
        "WAIST",
        "L_ANKLE_R",
        "R_ANKLE_R",
        "L_WRIST_R",
        "R_WRIST_R",
    }
    assert [name for name, _ in ros.node.get_service_names_and_types() if "body_handles" in name] == [service]


def test_moveits_services_come_with_their_namespace(ros):
    from moveit_client import Client

    launch(ros, "display.launch.py", rviz="false", moveit_namespace="/moveit")
    (answer,) = Client(ros).fk("HEAD").pose_stamped
    assert_allclose(matrix(answer.pose), BODY.frame_pose("HEAD", BODY.standard_pose), atol=1e-9)


def test_the_sliders_start_at_the_standard_pose(ros):
    pytest.importorskip("joint_state_publisher_gui", reason="joint_state_publisher_gui is not installed")
    ros.environment["QT_QPA_PLATFORM"] = "offscreen"
    states = ros.listen(JointState, "r1/joint_states")
    launch(ros, "display.launch.py", rviz="false", gui="true", namespace="r1")
    found = positions_of(ros.wait(lambda: states and states[-1].name and states[-1]))
    # A slider has 10,000 steps.
    assert found == pytest.approx(named(BODY, BODY.standard_pose), abs=1e-3)
    assert ros.node.count_publishers("/r1/joint_states") == 1


@pytest.mark.parametrize("file", ["robot.launch.py", "display.launch.py"])
def test_a_bad_model_ends_the_launch(ros, file):
    model = saved(ros.folder, "bad.body", "format: ChoreonoidBody\nlinks: [\n")
    process = launch(ros, file, model=model)
    assert process.wait(60) != 0 and "bad.body:" in process.log
