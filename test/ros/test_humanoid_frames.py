"""REP 120's frames, the switches, and clashing names."""

import time

import numpy as np
import pytest
from nav_msgs.msg import Odometry
from numpy.testing import assert_allclose
from ros_network import LATCHED, STATE, TfListener, named, stamp_of
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import Imu
from shared_models import matrix_of
from small_models import ARM, GRIPPER, QUADRUPED, saved
from std_msgs.msg import String

import body_tools

BODY = body_tools.load(body_tools.DEMO_MODEL)
STANDING = named(BODY, BODY.standard_pose)
# The waist leans over the left foot, while the right foot swings with its toe down.
STEPPING = {**STANDING, "L_HIP_P": -0.6, "L_HIP_R": 0.1, "R_HIP_P": -1.2, "R_KNEE": 1.4, "R_ANKLE_P": 0.1}


def check_footprint(tf, moving, T_world_root):
    T_world_footprint = T_world_root @ tf.look_up(moving, "WAIST", "base_footprint")
    soles = np.array([(T_world_root @ tf.look_up(moving, "WAIST", s))[:3, 3] for s in ("l_sole", "r_sole")])
    yaw = Rotation.from_matrix(T_world_root[:3, :3]).as_euler("xyz")[2]
    wanted = matrix_of([*soles.mean(axis=0)[:2], soles[:, 2].min()], Rotation.from_euler("z", yaw).as_quat())
    assert_allclose(T_world_footprint, wanted, atol=1e-9)


def test_the_footprint_is_level_with_the_supporting_sole(ros):
    ros.start(STATE, body_tools.DEMO_MODEL)
    tf = TfListener(ros)
    for positions in (STANDING, STEPPING):
        moving = tf.exchange(positions)
        assert moving["base_footprint"].header.frame_id == "WAIST"
        check_footprint(tf, moving, tf.look_up(moving, "l_sole", "WAIST"))


@pytest.mark.parametrize(
    ("source", "frame"), [("imu", "imu"), ("imu", "head_camera"), ("odometry", "base_link")]
)
def test_the_footprint_is_level_with_a_measured_attitude(ros, source, frame):
    ros.start(STATE, body_tools.DEMO_MODEL, publish_base_link=True, **{f"{source}_topic": "attitude"})
    tf, positions = TfListener(ros), {**STEPPING, "HEAD": 0.4, "NECK_Y": 0.5}
    T_world_root = matrix_of([1, 2, 3], Rotation.from_euler("xyz", [0.1, 0.35, 2.0]).as_quat())
    unlevelled = tf.exchange(positions)
    assert unlevelled["base_footprint"].header.frame_id == tf.static["WAIST"].header.frame_id == "base_link"
    xyzw = Rotation.from_matrix((T_world_root @ tf.look_up(unlevelled, "WAIST", frame))[:3, :3]).as_quat()

    def attitude(now):
        message = Imu() if source == "imu" else Odometry(child_frame_id=frame)
        message.header.stamp, message.header.frame_id = stamp_of(now), frame if source == "imu" else "odom"
        turn = message.orientation if source == "imu" else message.pose.pose.orientation
        turn.x, turn.y, turn.z, turn.w = xyzw
        return message

    def levelled():
        moving = tf.exchange(positions, time.time_ns())
        return moving["base_footprint"].transform != unlevelled["base_footprint"].transform and moving

    with ros.streaming(type(attitude(0)), "attitude", attitude):
        check_footprint(tf, ros.wait(levelled), T_world_root)


def test_four_feet(ros):
    ros.start(STATE, saved(ros.folder, "dog.body", QUADRUPED))
    tf = TfListener(ros)
    moving = tf.exchange({"FL": 0.1, "FR": 0, "HL": 0, "HR": 0})
    assert_allclose(
        tf.look_up(moving, "TRUNK", "base_footprint"), matrix_of([0.1, 0, -0.4], [0, 0, 0, 1]), atol=1e-12
    )
    assert "FL_sole" in tf.static and "l_sole" not in tf.static


def test_no_feet_and_a_device_named_like_a_link(ros):
    clash = ARM.replace("mass: 2,", "mass: 2, elements: [ { type: ForceSensor, name: TOOL } ],")
    node, tf = ros.start(STATE, saved(ros.folder, "arm.body", clash)), TfListener(ros)
    assert "base_footprint" not in {**tf.exchange({"shoulder": 0, "slide": 0}), **tf.static}
    assert (tf.static["TOOL"].header.frame_id, tf.static["TOOL_2"].header.frame_id) == ("LOWER", "BASE")
    assert "arm.body:6" in ros.wait_for_log(node, "frame 'TOOL_2'")


def test_a_model_keeps_its_own_base_link(ros):
    node, tf = ros.start(STATE, robot_description=GRIPPER, publish_base_link=True), TfListener(ros)
    assert "base_link" not in {**tf.exchange({"close": 0}), **tf.static}
    ros.wait_for_log(node, "'base_link' of its own")


def test_each_switch_removes_its_own_frames(ros):
    soles = {"L_ANKLE_R_sole", "R_ANKLE_R_sole"}
    groups = {
        "link_frames": set(BODY.link_names[1:]),
        "device_frames": {device.name for device in BODY.devices},
        "optical_frames": {"head_camera_optical"},
        "sole_frames": soles,
        "rep120_soles": {"l_sole", "r_sole"},
        "base_footprint": {"base_footprint"},
        "center_of_mass": {"center_of_mass"},
        "standard_pose": {f"standard_pose/{name}" for name in BODY.frames},
    }
    everything = set().union(*groups.values())
    descriptions = ros.listen(String, "robot_description", LATCHED)
    # Each group is off in a different choice of the runs, so that no two can be taken for each other.
    for bit in range(3):
        off = [
            name for number, name in enumerate(groups, 1) if number % 8 >> bit & 1 or (number, bit) == (8, 0)
        ]
        switches = {f"publish_{name}": False for name in [*off, "robot_description"]}
        ros.start(STATE, body_tools.DEMO_MODEL, frame_prefix=f"{bit}/", **switches)
        tf = TfListener(ros)

        def published(tf=tf, prefix=f"{bit}/"):
            frames = {**tf.exchange(STANDING), **tf.static}
            return {name.removeprefix(prefix) for name in frames if name.startswith(prefix)}

        wanted = everything.difference(*(groups[name] for name in off))
        ros.wait(
            lambda published=published, wanted=wanted: published() == wanted, f"the frames without {off}"
        )
    assert not descriptions
