"""The information, IK and balance services."""

import importlib.util
import json
import math

import numpy as np
import pytest
from body_tools_msgs.msg import IKTarget
from geometry_msgs.msg import PointStamped, PoseArray
from numpy.testing import assert_allclose
from ros_network import QUERY, SECOND, joint_state, matrix, named, positions_of, stamped_pose, xyz
from sensor_msgs.msg import JointState
from shared_models import matrix_of
from small_models import ARM, GRIPPER, saved

import body_tools

BODY = body_tools.load(body_tools.DEMO_MODEL)
STANDARD = BODY.standard_pose
REACHING = BODY.configuration({"L_SHOULDER_P": -0.6, "L_ELBOW": -1.0, "R_SHOULDER_P": -0.4}, STANDARD)
FEET = "L_ANKLE_R", "R_ANKLE_R"


@pytest.fixture(scope="module")
def server(module_ros):
    module_ros.start(QUERY, body_tools.DEMO_MODEL, frame_prefix="r1/")
    return module_ros


def shifted(frame, by):
    return matrix_of(by, [0, 0, 0, 1]) @ BODY.frame_pose(frame, STANDARD)


def pose_in_answer(reply, frame):
    return BODY.frame_pose(frame, BODY.configuration(positions_of(reply.solution)), matrix(reply.root_pose))


def check_feet_unmoved(reply):
    for foot in FEET:
        assert_allclose(pose_in_answer(reply, foot), BODY.frame_pose(foot, STANDARD), atol=2e-5)


def broken_target(**values):
    target = stamped_pose(np.eye(4))
    for name, value in values.items():
        setattr(target.pose.orientation if name == "w" else target.pose.position, name, value)
    return target


def test_any_key_of_the_additional_information(server):
    assert json.loads(server.must("get_body_info", key="walking").value)["step_length"] == 0.25


def test_jacobians_are_the_librarys(server):
    root = matrix_of([1, 2, 3], [1, 2, 3, 4])
    given = {"state": joint_state(named(BODY, REACHING)), "root_pose": stamped_pose(root).pose}
    for frame, floating, wanted in [
        ("r1/l_sole", False, BODY.jacobian("l_sole", REACHING, root)),
        ("L_WRIST_R", True, BODY.jacobian("L_WRIST_R", REACHING, root, True)),
        ("center_of_mass", True, BODY.com_jacobian(REACHING, root, True)),
    ]:
        reply = server.must("compute_jacobian", frame=frame, floating=floating, **given)
        assert tuple(reply.joint_names) == BODY.joint_names
        assert_allclose(np.reshape(reply.jacobian, (reply.rows, reply.columns)), wanted, atol=1e-12)
    refused = server.call("compute_jacobian", frame="l_sloe")
    assert not refused.success and "did you mean 'l_sole'" in refused.message


def test_fk_of_any_frame_in_any_frame(server):
    frames = ["l_sole", "r1/head_camera_optical", "center_of_mass", "standard_pose/L_WRIST_R"]
    reply = server.must(
        "compute_fk", frames=frames, frame_id="r1/CHEST", state=joint_state(named(BODY, REACHING))
    )
    sole, optical, center, ghost = (BODY.frame_pose("CHEST", REACHING) @ matrix(pose) for pose in reply.poses)
    assert_allclose(sole, BODY.frame_pose("L_ANKLE_R_sole", REACHING), atol=1e-12)
    assert_allclose(optical, BODY.frame_pose("head_camera_optical", REACHING), atol=1e-12)
    assert_allclose(center[:3, 3], BODY.center_of_mass(REACHING), atol=1e-12)
    assert_allclose(ghost, BODY.frame_pose("L_WRIST_R", STANDARD), atol=1e-12)
    footprint = server.must("compute_fk", frames=["base_footprint"]).poses[0]
    assert_allclose(
        matrix(footprint), matrix_of([shifted("l_sole", [0, 0, 0])[0, 3], 0, 0], [0, 0, 0, 1]), atol=1e-9
    )


@pytest.mark.parametrize(
    ("service", "fields", "cause"),
    [
        ("compute_fk", {"frames": ["HAED"]}, "did you mean 'HEAD'"),
        ("compute_fk", {"state": joint_state({"L_KNE": 0})}, "did you mean 'L_KNEE'"),
        ("compute_fk", {"state": JointState(name=["HEAD"])}, "1 names and 0 positions"),
        ("compute_fk", {"state": JointState(name=["HEAD"] * 2, position=[0.0, 0.1])}, "twice"),
        ("check_collisions", {"state": joint_state({"HEAD": math.nan})}, "non-finite"),
        ("check_collisions", {"margin": -1.0}, "margin"),
        ("check_collisions", {"extra_rules": "[{disabled_links: ["}, "extra_rules"),
        ("check_poses", {}, "empty"),
        ("check_motion", {"tolerance": math.nan}, "tolerance"),
        ("get_body_info", {"key": "wakling"}, "did you mean 'walking'"),
        ("solve_ik", {"link": "HEAD", "method": "magic"}, "two_link"),
        ("solve_ik", {"link": "HEAD", "weights": [1.0]}, "2 or 6"),
        ("solve_ik", {"link": "HEAD", "link_group": "ARMZ"}, "ARMS"),
        ("solve_ik", {"link": "HEAD", "position_tolerance": -1.0}, "tolerance"),
        ("solve_ik_path", {"link": "HEAD"}, "empty"),
        ("set_stance_width", {"width": math.inf}, "width"),
        ("move_center_of_mass", {"over": "lfet"}, "left"),
        ("add_body", {"name": "table", "model_file": "/no/such.body"}, "/no/such.body"),
        ("move_body", {"name": "table"}, "unknown body 'table'"),
        ("remove_body", {"name": "table"}, "table"),
    ],
)
def test_a_bad_request_names_its_cause(server, service, fields, cause):
    reply = server.call(service, **fields)
    assert not reply.success and cause in reply.message
    assert not getattr(reply, "collision_free", False)
    server.must("get_standard_pose")


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"link": "NOSE"}, "unknown_link"),
        ({"link": "HEAD", "target": stamped_pose(np.eye(4), "nowhere")}, "unknown_frame"),
        ({"link": "HEAD", "target": broken_target(x=math.nan)}, "non_finite"),
        ({"link": "HEAD", "target": broken_target(w=0.0)}, "zero_quaternion"),
        ({"link": "l_sole", "joints": ["HEAD"]}, "no_movable_joint"),
        ({"link": "L_WRIST_R", "target": broken_target(x=5.0)}, "out_of_reach"),
    ],
)
def test_each_ik_failure_has_its_reason(server, fields, reason):
    reply = server.call("solve_ik", **fields)
    assert (reply.success, reply.reason) == (False, reason), reply.message
    if reason == "out_of_reach":
        missed = np.linalg.norm(pose_in_answer(reply, "L_WRIST_R")[:3, 3] - [5, 0, 0])
        assert reply.position_error == pytest.approx(missed)
    if reason == "unknown_frame" and importlib.util.find_spec("tf2_ros") is None:
        assert "needs tf2_ros" in reply.message


def test_a_target_in_one_of_the_bodys_frames_as_it_stood_at_the_seed(server):
    lower = matrix_of([0, 0, -0.05], [0, 0, 0, 1])
    reply = server.must("solve_ik", link="WAIST", target=stamped_pose(lower, "r1/WAIST"))
    assert_allclose(matrix(reply.root_pose), lower, atol=1e-5)
    q = BODY.configuration(positions_of(reply.solution))
    for foot in FEET:
        assert_allclose(
            BODY.frame_pose(foot, q, BODY.T_world_root @ lower), shifted(foot, [0, 0, 0]), atol=2e-5
        )


def test_both_hands_with_both_feet_fixed(server):
    left, right = (BODY.frame_pose(hand, REACHING) for hand in ("L_WRIST_R", "R_WRIST_R"))
    more = [IKTarget(link="R_WRIST_R", target=stamped_pose(right), position_only=True)]
    reply = server.must(
        "solve_ik", link="L_WRIST_R", target=stamped_pose(left), more_targets=more, bases=FEET
    )
    assert_allclose(pose_in_answer(reply, "L_WRIST_R"), left, atol=2e-5)
    assert_allclose(pose_in_answer(reply, "R_WRIST_R")[:3, 3], right[:3, 3], atol=2e-5)
    check_feet_unmoved(reply)


def test_only_the_named_joints_move(server):
    target = stamped_pose(BODY.frame_pose("L_WRIST_R", REACHING))
    reply = server.must("solve_ik", link="L_WRIST_R", target=target, bases=["WAIST"], link_group="L_ARM")
    changed = {
        name for name, value in positions_of(reply.solution).items() if value != named(BODY, STANDARD)[name]
    }
    assert changed and changed == set(reply.moved_joints) <= set(BODY.link_group.find("L_ARM").link_names)
    assert reply.largest_joint_step == pytest.approx(
        np.abs(np.array(reply.solution.position) - STANDARD).max()
    )
    assert not reply.restarted
    assert not server.call("solve_ik", link="L_WRIST_R", target=target, max_joint_step=0.01).success


@pytest.mark.parametrize("method", ["lm", "ccd", "two_link"])
def test_each_method_places_the_ankle(server, method):
    target = shifted("L_ANKLE_P", [0.05, 0.02, 0.08])
    reply = server.must(
        "solve_ik", link="L_ANKLE_P", target=stamped_pose(target), method=method, position_only=True
    )
    assert_allclose(pose_in_answer(reply, "L_ANKLE_P")[:3, 3], target[:3, 3], atol=1e-5)


def test_a_path_is_smooth_and_stops_at_the_first_failure(server):
    targets = [shifted("l_sole", [0, 0, height]) for height in np.linspace(0, 0.1, 11)]
    poses = [stamped_pose(T).pose for T in targets]
    reply = server.must("solve_ik_path", link="l_sole", targets=PoseArray(poses=poses))
    solutions = np.array([state.position for state in reply.solutions])
    assert_allclose(BODY.frame_pose("l_sole", solutions), targets, atol=2e-5)
    assert np.abs(np.diff(solutions, axis=0)).max() < 0.1
    reply = server.call(
        "solve_ik_path", link="l_sole", targets=PoseArray(poses=[*poses[:3], broken_target(x=5.0).pose])
    )
    assert not reply.success and len(reply.solutions) == len(reply.root_poses) == 3


def test_the_centre_of_mass_moves_over_a_foot_or_a_point(server):
    point = PointStamped()
    point.header.frame_id, point.point.x = "r1/r_sole", 0.01
    places = (
        BODY.frame_pose("L_ANKLE_R", STANDARD) @ [0.02, 0, -0.08, 1],
        shifted("r_sole", [0.01, 0, 0])[:, 3],
    )
    for fields, place in zip(({"over": "left"}, {"point": point}), places, strict=True):
        reply = server.must("move_center_of_mass", **fields)
        center = BODY.center_of_mass(np.array(reply.solution.position), matrix(reply.root_pose))
        assert_allclose(center[:2], place[:2], atol=1e-5)
        check_feet_unmoved(reply)


def test_stance_width(server):
    reply = server.must("set_stance_width", width=0.3)
    left, right = (pose_in_answer(reply, sole)[:3, 3] for sole in ("l_sole", "r_sole"))
    assert_allclose(left - right, [0, 0.3, 0], atol=1e-5)


def test_zmp_and_support_lie_on_the_soles_plane(server):
    raised = stamped_pose(matrix_of([0, 0, 1], [0, 0, 0, 1]) @ BODY.T_world_root).pose
    under_center = [*BODY.center_of_mass(STANDARD)[:2], 1]
    assert_allclose(xyz(server.must("get_zmp_target", root_pose=raised).point), under_center, atol=1e-9)
    support = server.must("get_support", root_pose=raised)
    assert_allclose(xyz(support.projection), under_center, atol=1e-9)
    assert_allclose([corner.z for corner in support.polygon], 1, atol=1e-9)
    assert set(support.feet) == set(FEET) and support.margin > 0
    assert server.must("get_support", feet=["L_ANKLE_R"]).margin < 0


def test_joints_are_given_then_measured_then_assumed(ros):
    ros.start(QUERY, saved(ros.folder, "arm.body", ARM))
    arm = body_tools.load(ros.folder / "arm.body")
    assert ros.must("compute_fk").assumed_joints == ["shoulder", "slide", "tail"]
    with ros.driving({"shoulder": 0.3, "slide": 0.2}):
        fields = {"frames": ["TOOL"], "state": joint_state({"slide": 0.05})}
        reply = ros.call_until(lambda reply: reply.assumed_joints == ["tail"], "compute_fk", **fields)
    assert_allclose(matrix(reply.poses[0]), arm.frame_pose("TOOL", [0.3, 0.05, 0]), atol=1e-12)
    assert ros.call_until(lambda reply: reply.stale_joints, "compute_fk", **fields).stale_joints == [
        "shoulder"
    ]
    assert "its joint is 'slide'" in ros.call("compute_fk", state=joint_state({"LOWER": 0})).message


def test_required_joints_must_be_fresh(ros):
    ros.start(QUERY, body_tools.DEMO_MODEL, require_measured_state=True)
    leg = {
        name: value
        for name, value in named(BODY, STANDARD).items()
        if name in BODY.link_group.find("L_LEG").link_names
    }
    lift = {"link": "l_sole", "target": stamped_pose(shifted("l_sole", [0, 0, 0.05]))}
    refused = ros.call("solve_ik", **lift)
    assert (refused.success, refused.reason) == (False, "unmeasured_joint") and "L_KNEE" in refused.message
    ros.must("solve_ik", seed=joint_state(leg), **lift)
    with ros.driving(leg):
        ros.call_until(lambda reply: reply.success, "solve_ik", **lift)
        for service in ("check_collisions", "check_motion", "get_support", "move_center_of_mass"):
            assert "never measured" in ros.call(service).message
    assert "stale" in ros.call_until(lambda reply: not reply.success, "solve_ik", **lift).message
    with ros.streaming(JointState, "joint_states", lambda now: joint_state(leg, now - 5 * SECOND)):
        ros.spin(0.5)
        assert "stale" in ros.call("solve_ik", **lift).message


def test_a_mimic_joint_follows_in_queries(ros):
    ros.start(QUERY, robot_description=GRIPPER)
    reply = ros.must("compute_fk", frames=["right"], state=joint_state({"close": 0.05}))
    assert reply.poses[0].position.y == pytest.approx(-0.04)
    assert "mimics 'close'" in ros.call("compute_fk", state=joint_state({"follow": 0.05})).message


def test_a_long_query_does_not_block_a_short_one(server):
    server.must("get_standard_pose")
    # The foot cannot turn upside down, so the solver restarts until its time is up.
    upside_down = stamped_pose(BODY.frame_pose("L_ANKLE_R", STANDARD) @ matrix_of([0, 0, 0], [1, 0, 0, 0]))
    long = server.ask("solve_ik", link="L_ANKLE_R", target=upside_down, max_restarts=10**6, time_limit=3.0)
    for _ in range(5):
        server.must("get_standard_pose")
    assert not long.done()
    server.wait(long.done)
    assert not long.result().success
