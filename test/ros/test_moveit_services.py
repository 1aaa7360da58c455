"""compute_ik, compute_fk and check_state_validity, asked by a client in another process."""

import numpy as np
import pytest
from builtin_interfaces.msg import Duration
from moveit_client import REMOVE, Client, Codes, attached, msg, pose, solid, srv, state, thing
from numpy.testing import assert_allclose
from robot_stack import BODY
from ros_network import LATCHED, QUERY, edge, matrix, named, positions_of, stamped_pose, xyz
from shared_models import matrix_of, shared
from small_models import saved
from tf2_msgs.msg import TFMessage

import body_tools
from body_tools.geometry.transforms import inverse, transform

STANDING = BODY.standard_pose
REACHING = BODY.configuration(
    {"L_SHOULDER_P": -0.8, "L_SHOULDER_R": 0.4, "L_ELBOW": -1.0, "R_SHOULDER_P": -0.6, "R_ELBOW": -1.2},
    STANDING,
)
CROSSED = BODY.configuration({"L_HIP_R": -0.3, "R_HIP_R": 0.3}, STANDING)
ELSEWHERE = matrix_of([1, -2, 0.5], [0.1, 0.2, 0.3, 0.9])
HAND = BODY.frame_pose("L_WRIST_R", REACHING)
CONSTRAINT = msg.Constraints(joint_constraints=[msg.JointConstraint(joint_name="L_ELBOW")])


@pytest.fixture(scope="module")
def moveit(module_ros):
    module_ros.start(QUERY, body_tools.DEMO_MODEL, moveit_namespace="moveit")
    return Client(module_ros)


def solution(reply, body=BODY):
    assert reply.error_code.val == Codes.SUCCESS
    return body.configuration(positions_of(reply.solution.joint_state))


def test_fk_lays_the_request_over_the_current_state(moveit):
    reply = moveit.fk("L_WRIST_R", "l_sole", robot_state=state({"L_ELBOW": -1.0}, ELSEWHERE))
    assert (reply.error_code.val, reply.fk_link_names) == (Codes.SUCCESS, ["L_WRIST_R", "l_sole"])
    q = BODY.configuration({"L_ELBOW": -1.0}, STANDING)
    for name, answer in zip(reply.fk_link_names, reply.pose_stamped, strict=True):
        assert_allclose(matrix(answer.pose), BODY.frame_pose(name, q, ELSEWHERE), atol=1e-12)
        assert answer.header.frame_id == "world"


@pytest.mark.parametrize("frame_id", ["WAIST", "/WAIST", "R_WRIST_R", "world"])
def test_fk_in_a_frame(frame_id, moveit):
    (answer,) = moveit.fk(
        "L_WRIST_R", frame_id=frame_id, robot_state=state(named(BODY, REACHING))
    ).pose_stamped
    T_world_frame = np.eye(4) if frame_id == "world" else BODY.frame_pose(frame_id.lstrip("/"), REACHING)
    assert_allclose(T_world_frame @ matrix(answer.pose), HAND, atol=1e-12)


def test_fk_returns_the_known_links_beside_its_error(moveit):
    reply = moveit.fk("HEAD", "TAIL", "CHEST")
    assert (reply.error_code.val, reply.fk_link_names) == (Codes.INVALID_LINK_NAME, ["HEAD", "CHEST"])
    assert moveit.fk().error_code.val == Codes.INVALID_LINK_NAME
    assert moveit.fk("HEAD", frame_id="nowhere").error_code.val == Codes.FRAME_TRANSFORM_FAILURE


def test_ik_moves_only_the_group_to_its_tip(moveit):
    reply = moveit.ik(
        "L_ARM", HAND, robot_state=state({"NECK_Y": 0.3}), timeout=Duration(nanosec=900_000_000)
    )
    q = solution(reply)
    assert_allclose(BODY.frame_pose("L_WRIST_R", q), HAND, atol=1e-5)
    seed = BODY.configuration({"NECK_Y": 0.3}, STANDING)
    moved = {joint.name for joint, change in zip(BODY.joints, q - seed, strict=True) if change}
    assert moved <= set(BODY.link_group.find("L_ARM").link_names)
    (again,) = moveit.fk("L_WRIST_R", robot_state=reply.solution).pose_stamped
    assert_allclose(matrix(again.pose), HAND, atol=1e-5)


def test_ik_holds_the_root_and_not_the_feet(moveit):
    lifted = transform((0.05, 0, 0.1)) @ BODY.frame_pose("L_ANKLE_R", STANDING)
    target = ELSEWHERE @ inverse(BODY.T_world_root) @ lifted
    reply = moveit.ik("L_LEG", target, "world", robot_state=state(root=ELSEWHERE, root_frame="world"))
    assert_allclose(BODY.frame_pose("L_ANKLE_R", solution(reply), ELSEWHERE), target, atol=1e-5)
    root = reply.solution.multi_dof_joint_state
    assert root.joint_names == ["base_joint"]
    assert_allclose(xyz(root.transforms[0].translation), ELSEWHERE[:3, 3])


def test_ik_for_two_poses_in_two_frames(moveit):
    right = BODY.frame_pose("R_WRIST_R", REACHING)
    poses = [stamped_pose(HAND), stamped_pose(inverse(BODY.T_world_root) @ right, "WAIST")]
    q = solution(
        moveit.ik("ARMS", ELSEWHERE, ik_link_names=["L_WRIST_R", "R_WRIST_R"], pose_stamped_vector=poses)
    )
    assert_allclose([BODY.frame_pose(f"{side}_WRIST_R", q) for side in "LR"], [HAND, right], atol=1e-5)


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"group": ""}, Codes.INVALID_GROUP_NAME),
        ({"group": "L_AMR"}, Codes.INVALID_GROUP_NAME),
        ({"group": "ARMS"}, Codes.INVALID_LINK_NAME),
        ({"ik_link_name": "TAIL"}, Codes.INVALID_LINK_NAME),
        ({"pose_stamped_vector": [stamped_pose(HAND)] * 2}, Codes.INVALID_LINK_NAME),
        ({"ik_link_name": "L_ELBOW", "ik_link_names": ["L_WRIST_R"]}, Codes.INVALID_LINK_NAME),
        ({"frame_id": "nowhere"}, Codes.FRAME_TRANSFORM_FAILURE),
        ({"target": transform((3, 0, 0))}, Codes.NO_IK_SOLUTION),
        ({"ik_link_name": "R_WRIST_R"}, Codes.NO_IK_SOLUTION),
        ({"timeout": Duration(nanosec=1)}, Codes.NO_IK_SOLUTION),
        ({"timeout": Duration(sec=-1)}, Codes.FAILURE),
        ({"target": transform((np.nan, 0, 0))}, Codes.INVALID_GOAL_CONSTRAINTS),
        ({"constraints": CONSTRAINT}, Codes.INVALID_GOAL_CONSTRAINTS),
        ({"robot_state": state({"TAIL": 1.0})}, Codes.INVALID_ROBOT_STATE),
        ({"robot_state": state({"L_ELBOW": np.nan})}, Codes.INVALID_ROBOT_STATE),
        ({"robot_state": state(root=ELSEWHERE, root_joint="L_ELBOW")}, Codes.INVALID_ROBOT_STATE),
        ({"robot_state": state(root=transform((np.inf, 0, 0)))}, Codes.INVALID_ROBOT_STATE),
        (
            {"robot_state": state(attached_collision_objects=[attached("HEAD", thing("hat"))])},
            Codes.INVALID_ROBOT_STATE,
        ),
    ],
)
def test_ik_fails_with_moveits_code(fields, code, moveit):
    reply = moveit.ik(**{"group": "L_ARM", "target": HAND} | fields)
    assert (reply.error_code.val, reply.solution.joint_state.name) == (code, [])
    assert "internal error" not in getattr(reply.error_code, "message", "")


def test_validity_names_the_contacts_of_the_group(moveit):
    assert moveit.validity().valid
    crossed = state(named(BODY, CROSSED))
    expected = set(body_tools.CollisionChecker(BODY).colliding(CROSSED))
    assert expected and moveit.touching(robot_state=crossed) == expected
    assert moveit.touching(robot_state=crossed, group_name="L_LEG") == expected
    assert moveit.touching(robot_state=crossed, group_name="L_ARM") == set()
    # Like MoveIt, it does not look at joint limits.
    assert moveit.validity(robot_state=state({"NECK_Y": 6.28})).valid


def test_a_validity_request_that_fails_is_not_valid(moveit):
    reply = moveit.validity(constraints=CONSTRAINT)
    assert not reply.valid and [each.result for each in reply.constraint_result] == [False]
    assert not moveit.validity(group_name="TAIL").valid
    assert not moveit.validity(robot_state=state({"TAIL": 1.0})).valid


def test_an_object_in_the_request_counts_for_that_request_alone(moveit):
    T_hand_chest = inverse(BODY.frame_pose("L_WRIST_R", STANDING)) @ BODY.frame_pose("CHEST", STANDING)
    ball = thing("ball", T_hand_chest, solid("SPHERE", 0.05), frame_id="L_WRIST_R")
    asked = state(attached_collision_objects=[attached("L_WRIST_R", ball)])
    contacts = moveit.validity(robot_state=asked, group_name="L_ARM").contacts
    sides = {(c.contact_body_1, c.body_type_1, c.contact_body_2, c.body_type_2) for c in contacts}
    assert ("CHEST", 0, "ball", msg.ContactInformation.ROBOT_ATTACHED) in sides
    assert moveit.validity(robot_state=asked, group_name="R_ARM").valid
    asked.attached_collision_objects[0].touch_links = [contact.contact_body_1 for contact in contacts]
    assert moveit.validity(robot_state=asked).valid
    assert moveit.validity().valid


def test_ik_and_fk_for_the_subframe_of_a_held_tool(moveit):
    tip = transform((0, 0, -0.1))
    tool = thing("pen", transform((0, 0, -0.1)), solid("SPHERE", 0.01), frame_id="L_WRIST_R")
    tool.subframe_names, tool.subframe_poses = ["tip"], [pose(tip)]
    asked = state(attached_collision_objects=[attached("L_WRIST_R", tool)])
    reply = moveit.ik("L_ARM", HAND @ tip @ tip, ik_link_name="pen/tip", robot_state=asked)
    assert_allclose(BODY.frame_pose("L_WRIST_R", solution(reply)), HAND, atol=1e-5)
    asked.joint_state = reply.solution.joint_state
    assert_allclose(
        matrix(moveit.fk("pen/tip", robot_state=asked).pose_stamped[0].pose), HAND @ tip @ tip, atol=1e-5
    )


def test_ik_avoids_what_the_group_touches_and_nothing_else(moveit):
    plain = solution(moveit.ik("L_ARM", HAND))
    ball = thing("ball", BODY.frame_pose("L_ELBOW", plain), solid("SPHERE", 0.01))
    moveit.send(ball, thing("floor", transform((0, 0, -0.04)), solid("BOX", 2, 2, 0.1)))
    try:
        assert_allclose(solution(moveit.ik("L_ARM", HAND)), plain)
        free = moveit.ik("L_ARM", HAND, avoid_collisions=True)
        assert_allclose(BODY.frame_pose("L_WRIST_R", solution(free)), HAND, atol=1e-5)
        assert {name for _, name in moveit.touching(robot_state=free.solution)} == {"floor"}
        moveit.send(thing("ball", HAND, solid("SPHERE", 0.1)))
        assert moveit.ik("L_ARM", HAND, avoid_collisions=True).error_code.val == Codes.NO_IK_SOLUTION
    finally:
        moveit.send(thing("", operation=REMOVE))


def test_a_frame_of_the_robot_is_where_it_is_measured(ros):
    ros.start(
        QUERY,
        body_tools.DEMO_MODEL,
        moveit_namespace="/moveit",
        require_measured_state=True,
        frame_prefix="r1/",
    )
    moveit, now = Client(ros), BODY.configuration({"NECK_Y": 0.5}, STANDING)
    assert moveit.ik("L_ARM", HAND).error_code.val == Codes.ROBOT_STATE_STALE
    assert not moveit.validity().valid
    with ros.driving(named(BODY, now)):
        ros.wait(lambda: moveit.validity().valid)
        seen = inverse(BODY.frame_pose("HEAD", now)) @ HAND
        for frame_id in ("HEAD", "r1/HEAD"):
            q = solution(moveit.ik("L_ARM", seen, frame_id, robot_state=state({"NECK_Y": -0.5})))
            assert_allclose(BODY.frame_pose("L_WRIST_R", q), HAND, atol=1e-5)


@pytest.mark.parametrize("world_frame", ["", "world"])
def test_a_world_that_tf_knows(world_frame, ros):
    pytest.importorskip("tf2_ros")
    ros.publisher(TFMessage, "/tf_static", LATCHED).publish(
        TFMessage(transforms=[edge("world", "WAIST", ELSEWHERE, 0)])
    )
    ros.start(QUERY, body_tools.DEMO_MODEL, moveit_namespace="moveit", world_frame=world_frame, tf_timeout=10)
    moveit, target = Client(ros), BODY.frame_pose("L_WRIST_R", REACHING, ELSEWHERE)
    ros.must("compute_fk", frames=["WAIST"], frame_id="world")
    reply = moveit.ik("L_ARM", target, "world")
    assert_allclose(BODY.frame_pose("L_WRIST_R", solution(reply), ELSEWHERE), target, atol=1e-5)
    (answer,) = moveit.fk("L_WRIST_R", frame_id="world", robot_state=reply.solution).pose_stamped
    assert_allclose(matrix(answer.pose), target, atol=1e-5)


ARM = """<robot name="arm"><link name="{root}"/><link name="base"/><link name="upper"/><link name="tool"/>
<joint name="mount" type="{mount}"><parent link="{root}"/><child link="base"/><origin xyz="0 0 1"/></joint>
<joint name="turn" type="continuous"><parent link="base"/><child link="upper"/><axis xyz="0 0 1"/></joint>
<joint name="flange" type="fixed"><parent link="upper"/><child link="tool"/><origin xyz="1 0 0"/></joint>
</robot>"""


@pytest.mark.parametrize("mount", ["fixed", "floating"])
def test_a_urdf_with_the_groups_of_an_srdf_in_move_groups_place(mount, ros):
    saved(ros.folder, "arm.urdf", ARM.format(root="ground", mount=mount))
    saved(
        ros.folder,
        "arm.srdf",
        '<robot><group name="arm"><chain base_link="base" tip_link="tool"/></group></robot>',
    )
    model = saved(ros.folder, "arm.yaml", "model_file: arm.urdf\nsrdf_file: arm.srdf")
    ros.start(QUERY, model, "/body", moveit_namespace="/")
    moveit, is_floating = Client(ros, ""), mount == "floating"
    asked = (
        state(root=transform((2, 0, 0)), root_joint="mount", root_frame="ground") if is_floating else state()
    )
    target = matrix_of([2 * is_floating, 1, 1], [0, 0, 1, 1])
    reply = moveit.ik("arm", target, "ground", robot_state=asked)
    assert positions_of(reply.solution.joint_state) == {"turn": pytest.approx(np.pi / 2, abs=1e-5)}
    assert reply.solution.multi_dof_joint_state.joint_names == ["mount"] * is_floating
    (answer,) = moveit.fk("tool", robot_state=reply.solution).pose_stamped
    assert answer.header.frame_id == "ground"
    assert_allclose(matrix(answer.pose), target, atol=1e-5)


def test_the_virtual_joint_of_an_srdf_names_the_root_and_the_model_frame(ros):
    joint = '<virtual_joint name="float" type="floating" parent_frame="odom" child_link="WAIST"/>'
    group = '<group name="arm"><chain base_link="CHEST" tip_link="L_WRIST_R"/></group>'
    saved(ros.folder, "robot.srdf", f"<robot>{joint}{group}</robot>")
    model = saved(ros.folder, "robot.yaml", f"model_file: {body_tools.DEMO_MODEL}\nsrdf_file: robot.srdf")
    ros.start(QUERY, model, moveit_namespace="moveit")
    moveit = Client(ros)
    root = moveit.ik("arm", HAND, "odom").solution.multi_dof_joint_state
    assert (root.header.frame_id, root.joint_names) == ("odom", ["float"])
    (answer,) = moveit.fk("WAIST", robot_state=state(None, ELSEWHERE, "float", "odom")).pose_stamped
    assert_allclose(matrix(answer.pose), ELSEWHERE, atol=1e-12)
    reply = moveit.fk("WAIST", robot_state=state(None, ELSEWHERE, "door", "odom"))
    assert reply.error_code.val == Codes.INVALID_ROBOT_STATE


def test_a_makers_srdf_group(ros):
    folder = shared("humanoids/wolfgang")
    text = (
        f"model_file: {folder}/wolfgang_description/urdf/robot.urdf\n"
        f"srdf_file: {folder}/wolfgang_moveit_config/config/wolfgang.srdf"
    )
    body = body_tools.load(model := saved(ros.folder, "wolfgang.yaml", text))
    ros.start(QUERY, model, moveit_namespace="moveit")
    target = body.frame_pose(
        "l_sole", body.configuration({"LHipPitch": 0.5, "LKnee": 1.0, "LAnklePitch": -0.5})
    )
    q = solution(Client(ros).ik("LeftLeg", target, "base_link"), body)
    assert_allclose(body.frame_pose("l_sole", q), target, atol=1e-5)


def test_with_collision_detection_off_nothing_is_valid(ros):
    ros.start(QUERY, body_tools.DEMO_MODEL, moveit_namespace="moveit", collision_detection=False)
    assert not Client(ros).validity().valid
    code = Client(ros).ik("L_ARM", HAND, avoid_collisions=True).error_code.val
    assert code == Codes.COLLISION_CHECKING_UNAVAILABLE


def test_moveits_type_on_our_own_service_is_warned_of(ros):
    server = ros.start(QUERY, body_tools.DEMO_MODEL)
    ros.node.create_service(srv.GetPositionFK, "compute_fk", lambda _, reply: reply)
    ros.wait_for_log(server, "uses /compute_fk with another type")
