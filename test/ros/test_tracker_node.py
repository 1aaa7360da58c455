"""What body_tracker commands: targets in any frame, the three types, the bases and the shared world."""

import numpy as np
import pytest
from body_tools_msgs.msg import TrackerStatus
from geometry_msgs.msg import Point, PointStamped
from numpy.testing import assert_allclose
from ros_network import edge, joint_state, matrix, named, nanoseconds_of, stamped_pose
from sensor_msgs.msg import JointState
from tf2_msgs.msg import TFMessage
from tracked_robot import BODY, FEET, LEFT, RIGHT, START, TRACKER, TrackedRobot, saved_dog, shifted

import body_tools
from body_tools.formats import load_urdf
from body_tools.geometry.primitives import Box, Sphere
from body_tools.geometry.transforms import rotation_from_rpy, transform
from body_tools.ros.tracking.limbs import limb_ends
from body_tools.ros.tracking.placement import base_drift
from body_tools.ros.tracking.targets import target_topics
from body_tools.ros.world.robot_state import RobotState

LEFT_ARM = ["L_ELBOW", "L_SHOULDER_P", "L_SHOULDER_R", "L_SHOULDER_Y", "L_WRIST_P", "L_WRIST_R", "L_WRIST_Y"]
ONE_ARM = {"tracked_links": [LEFT], "base_links": ["CHEST"], "command_joints": LEFT_ARM}


def is_limited_by(text):
    return lambda status: any(text in limit for limit in status.limited_by)


def test_two_hands_follow_from_the_measured_state_within_every_limit(ros):
    robot = TrackedRobot(ros, max_joint_velocity=1.0)
    robot.enable()
    targets = {link: shifted(robot.pose_at_start(link), 0.2, 0, 0.15) for link in (LEFT, RIGHT)}
    with robot.aiming(targets):
        for link, target in targets.items():
            robot.arrive(link, target)
        status = robot.status(lambda status: status.position_error < 0.002)
        assert [link for link, on in zip(status.links, status.active, strict=True) if on] == [LEFT, RIGHT]
        assert status.state == TrackerStatus.TRACKING and status.bases == FEET
        assert np.isnan(status.position_errors).tolist() == [not on for on in status.active]
        targets |= {link: shifted(target, 2, 0, 0) for link, target in targets.items()}
        robot.status(lambda status: status.position_error > 1 and is_limited_by("balance")(status))
        robot.catch_up()

    poses, stamps = robot.commanded(), np.array([nanoseconds_of(each) for each in robot.commands])
    assert_allclose(poses[0], START, atol=1e-9)
    assert (np.abs(np.diff(poses, axis=0)).max(axis=1) <= np.diff(stamps) * 1e-9 + 1e-9).all()
    assert (poses >= BODY.lower_limits - 1e-9).all() and (poses <= BODY.upper_limits + 1e-9).all()
    assert not body_tools.CollisionChecker(BODY).batch_collides(poses).any()
    balance, T_world_foot = body_tools.Balance(BODY), robot.pose_at_start(FEET[0])
    for q in poses[::10]:
        root = T_world_foot @ np.linalg.inv(BODY.frame_pose(FEET[0], q, np.eye(4)))
        assert_allclose(BODY.frame_pose(FEET[1], q, root), robot.pose_at_start(FEET[1]), atol=1e-4)
        assert balance.support(q, root).margin > 0.015
    assert ros.node.count_publishers("joint_states") == 1


@pytest.mark.parametrize("kind", ["JointTrajectory", "Float64MultiArray"])
def test_a_controller_gets_its_own_joints_in_its_order(ros, kind):
    robot = TrackedRobot(ros, command_type=kind, **ONE_ARM)
    assert "keeps no balance" in robot.enable().message
    target = shifted(robot.pose_at_start(LEFT), 0.1, 0.05, 0.1)
    with robot.aiming({LEFT: target}):
        robot.arrive(LEFT, target)
    first, expected = robot.commands[0], [START[BODY.joint_index(name)] for name in LEFT_ARM]
    if kind == "JointTrajectory":
        (point,) = first.points
        assert (first.joint_names, nanoseconds_of(first)) == (LEFT_ARM, 0)
        assert point.time_from_start.nanosec == 5_000_000 and not point.velocities
    assert_allclose(first.data if kind == "Float64MultiArray" else point.positions, expected, atol=1e-9)


def test_a_target_may_be_in_a_frame_of_the_body_and_other_joints_may_move(ros):
    robot = TrackedRobot(ros, frame_prefix="r1/", position_only_links=[LEFT], **ONE_ARM)
    robot.enable()
    target = shifted(robot.pose_at_start(LEFT), 0.1, 0.05, 0.1)
    with robot.aiming({LEFT: np.linalg.inv(robot.pose_at_start("HEAD")) @ target}, "r1/HEAD"):
        robot.arrive(LEFT, target)
    with (
        robot.aiming({LEFT: target}),
        ros.streaming(JointState, "pushes", lambda _: joint_state({"R_ELBOW": -1.5})),
    ):
        ros.wait(lambda: robot.measured()[BODY.joint_index("R_ELBOW")] < -1.499)
    T_right_left = np.linalg.inv(robot.measured_pose(RIGHT)) @ shifted(target, 0, 0, 0.05)
    with robot.aiming({LEFT: T_right_left}, f"r1/{RIGHT}"):
        robot.arrive(LEFT, shifted(target, 0, 0, 0.05), tolerance=0.01)


@pytest.mark.parametrize("world_frame", ["odom", ""])
def test_a_target_may_be_in_any_frame_of_tf(ros, world_frame):
    pytest.importorskip("tf2_ros", reason="tf2_ros is not installed; the ROS wheels lack it")
    T_odom_root = transform((1, 2, 0.8), rotation_from_rpy(0, 0, 1))
    T_odom_table = transform((2, 0, 0), rotation_from_rpy(0.3, 0, -1))
    edges = {"WAIST": T_odom_root, "table": T_odom_table}
    robot = TrackedRobot(ros, world_frame=world_frame, **ONE_ARM)
    with ros.streaming(
        TFMessage,
        "/tf",
        lambda now: TFMessage(transforms=[edge("odom", *each, now) for each in edges.items()]),
    ):
        robot.enable()
        T_root_hand = shifted(BODY.frame_pose(LEFT, START, np.eye(4)), 0.1, 0.05, 0.1)
        with robot.aiming({LEFT: np.linalg.inv(T_odom_table) @ T_odom_root @ T_root_hand}, "table"):
            robot.arrive(LEFT, (T_odom_root if world_frame else BODY.T_world_root) @ T_root_hand)
        if world_frame:
            edges["WAIST"] = T_odom_root @ transform(rotation=rotation_from_rpy(0, 0, 0.3))
            assert robot.stopped().reason == "base_moved"


def test_a_foot_is_lifted_once_the_other_bears_the_weight_and_is_put_down(ros):
    robot = TrackedRobot(ros, tracked_links=["l_sole", LEFT])
    assert "add it to tracked_links" in ros.call(f"{TRACKER}/set_bases", bases=FEET[:1]).message
    assert "balance" not in robot.enable().message
    assert "add it to tracked_links" in ros.call(f"{TRACKER}/set_bases", bases=FEET[:1]).message
    assert "L_ANKLE_R" in ros.call(f"{TRACKER}/set_bases", bases=["L_ANKEL_R"]).message
    down = robot.pose_at_start("l_sole")
    targets = {"l_sole": shifted(down, 0, 0, 0.05)}
    with robot.aiming(targets):
        ros.spin(0.5)
        assert robot.status(lambda _: True).bases == FEET
        robot.catch_up()
        assert_allclose(robot.commanded()[-1], START, atol=1e-9)
        assert ros.must(f"{TRACKER}/set_bases", bases=["r_sole"]).bases == FEET[1:]
        robot.arrive("l_sole", targets["l_sole"])
        support = body_tools.Balance(BODY).support(robot.measured(), matrix(robot.statuses[-1].root_pose))
        assert support.feet == (FEET[1],) and support.margin > 0
        targets["l_sole"] = down
        robot.arrive("l_sole", down, tolerance=0.001)
        assert ros.must(f"{TRACKER}/set_bases").bases == FEET
    middle = PointStamped(point=Point(x=0.03, y=0.02))
    with ros.streaming(PointStamped, f"{TRACKER}/center_of_mass", lambda _: middle):
        robot.status(
            lambda status: np.allclose(
                BODY.center_of_mass(robot.measured(), matrix(status.root_pose))[:2], (0.03, 0.02), atol=0.002
            )
        )


def test_the_floor_is_level_though_the_root_leans_at_the_start(ros):
    leaning = START + 0.15 * np.isin(BODY.joint_names, ["L_HIP_P", "R_HIP_P"])
    robot = TrackedRobot(ros, q=leaning)
    robot.enable()
    assert_allclose(robot.measured_pose("l_sole")[:3, 2], (0, 0, 1), atol=1e-6)


def test_obstacles_and_held_objects_reach_it_and_outlast_the_query_server(ros):
    robot = TrackedRobot(ros, server=True, **ONE_ARM)
    start = robot.pose_at_start(LEFT)
    wall = {"name": "wall", "primitive": "box", "sizes": [0.1, 2.0, 3.0]}
    ros.must("add_body", pose=stamped_pose(transform((5, 0, 1))), **wall)
    robot.enable()
    ros.must("move_body", name="wall", pose=stamped_pose(transform((0.45, 0, 1))))
    targets = {LEFT: shifted(start, 0.6, 0, 0.3)}
    with robot.aiming(targets):
        robot.status(is_limited_by("wall/Root"))
        targets[LEFT] = start
        robot.arrive(LEFT, start)
        ball = {"name": "ball", "primitive": "sphere", "sizes": [0.06], "link": LEFT}
        ros.must("attach_body", pose=stamped_pose(transform((0.1, 0.05, -0.15))).pose, **ball)
        ros.stop(robot.server)
        before = robot.catch_up()
        targets[LEFT] = shifted(start, 0.6, 0, 0.3)
        robot.status(lambda s: any("ball/Root" in each and "wall/Root" in each for each in s.limited_by))
        robot.catch_up()
    checker = body_tools.CollisionChecker(BODY).with_body("wall", Box((0.1, 2, 3)), transform((0.45, 0, 1)))
    holding = checker.with_attached("ball", Sphere(0.06), LEFT, transform((0.1, 0.05, -0.15)))
    assert not checker.batch_collides(robot.commanded()).any()
    assert not holding.batch_collides(robot.commanded()[before:]).any()


def test_a_held_mass_counts_in_the_balance_and_the_posture_may_rest_as_it_began(ros):
    parameters = {"tracked_links": [LEFT], "target_weights": [1.0, 0.1], "rest_pose": "measured"}
    robot = TrackedRobot(ros, server=True, collision_detection=False, **parameters)
    ros.must("attach_body", name="weight", primitive="sphere", sizes=[0.02], link=LEFT, mass=5.0)
    robot.enable()
    targets = {LEFT: shifted(robot.pose_at_start(LEFT), 2, 0, 0)}
    with robot.aiming(targets):
        robot.status(is_limited_by("balance"))
        ros.spin(0.5)
        status = robot.status(lambda status: status.following_error < 0.005)
        state = joint_state(named(BODY, robot.measured()))
        support = ros.must("get_support", state=state, root_pose=status.root_pose)
        assert support.margin == pytest.approx(0.02, abs=0.008)
        targets[LEFT] = robot.pose_at_start(LEFT)
        ros.wait(lambda: np.abs(robot.measured() - START).max() < 0.02, "the pose of the start")


def test_a_quadruped_lowers_its_trunk_on_feet_that_turn(ros):
    robot = TrackedRobot(ros, saved_dog(ros.folder), np.zeros(8), keep_balance=False)
    robot.enable()
    target, body = shifted(robot.pose_at_start("trunk"), 0.02, 0, -0.05), robot.body
    soles = {sole.name: robot.pose_at_start(sole.name) for sole in body.sole_frames}
    with robot.aiming({"trunk": target}):
        status = robot.status(
            lambda s: any(s.active) and s.position_error < 1e-3 and s.following_error < 1e-3
        )
        robot.catch_up()
    for sole, T_world_sole in soles.items():
        assert_allclose(robot.measured_pose(sole)[:3, 3], T_world_sole[:3, 3], atol=1e-3)

    # A robot that lags a whole crouch behind has turned its feet, but has not moved them.
    command = RobotState(body, robot.commanded()[-1], matrix(status.root_pose), [], [], 0)
    behind = command._replace(q=robot.start, T_world_root=body.T_world_root)
    assert base_drift(command, behind, status.bases) == pytest.approx((0, 0), abs=1e-3)
    slid = behind._replace(T_world_root=shifted(body.T_world_root, 0, 0.1, 0))
    assert base_drift(command, slid, status.bases) == pytest.approx((0.1, 0), abs=1e-3)


def test_the_ends_of_the_limbs_take_targets_by_default():
    assert set(limb_ends(BODY)) == {LEFT, RIGHT, *FEET, "CHEST", "HEAD"}


@pytest.mark.parametrize("mimic", ["", '<mimic joint="left"/>'])
def test_fingers_take_none(mimic):
    def link(name, parent, extra=""):
        ends = f'<parent link="{parent}"/><child link="{name}"/>'
        return f'<link name="{name}"/><joint name="{name}" type="continuous">{ends}{extra}</joint>'

    arm = "".join(link(f"arm{n + 1}", f"arm{n}") for n in range(6))
    fingers = link("left", "arm6") + link("right", "arm6", mimic)
    assert limb_ends(load_urdf(f'<robot name="arm"><link name="arm0"/>{arm}{fingers}</robot>')) == ["arm6"]


def test_any_name_of_a_link_gives_a_topic_of_its_own():
    from rclpy.validate_topic_name import validate_topic_name

    topics = target_topics(["hand", "left hand", "left-hand", "2nd__tip", "右手", "左手"])
    assert len(set(topics.values())) == 6 and topics["hand"] == "~/targets/hand"
    assert all(map(validate_topic_name, topics.values()))
