"""`init` on makers' own files."""

import numpy as np
import pytest
from model_files import model_path
from shared_models import shared

import body_tools
from body_tools.onboarding import propose_sidecar

G1 = "humanoids/g1/g1_29dof_rev_1_0"
WOLFGANG = "humanoids/wolfgang/wolfgang_description/urdf/robot.urdf"


@pytest.mark.parametrize(
    ("model", "left_foot"),
    [
        ("humanoids/h2/H2.urdf", "left_ankle_pitch_link"),
        ("humanoids/t1/T1_serial.urdf", "left_foot_link"),
        ("humanoids/t1/T1_locomotion.xml", "left_foot_link"),
        ("humanoids/op2/robotis_op2_description/urdf/robotis_op2.urdf.xacro", "l_ank_roll_link"),
        ("humanoids/mujoco-humanoid/humanoid.xml", "foot_left"),
        (WOLFGANG, "l_foot"),
    ],
)
def test_a_makers_humanoid_stands_free_and_can_crouch(tmp_path, model, left_foot):
    body = propose_sidecar(shared(model)).write(tmp_path / "robot.yaml")
    q = body.standard_pose
    assert body.left_foot.link == left_foot
    assert body_tools.CollisionChecker(body).colliding(q) == []
    left, right = (body.frame_pose(name, q) for name in ("l_sole", "r_sole"))
    assert left[:3, 2] == pytest.approx([0, 0, 1], abs=1e-3) and left[2, 3] == pytest.approx(
        right[2, 3], abs=2e-4
    )
    assert left[0, 3] == pytest.approx(right[0, 3], abs=2e-3) and left[1, 3] == pytest.approx(
        -right[1, 3], abs=0.01
    )
    height = body.T_world_root[2, 3] - left[2, 3]
    support = body_tools.Balance(body).support()
    assert len(support.feet) == 2 and support.margin > 0.05 * height
    lowered = body.T_world_root.copy()
    lowered[2, 3] -= 0.05 * height
    assert body_tools.IKSolver(body, body.root.name).solve(lowered, max_restarts=0).success


def test_g1_gets_the_soles_that_were_worked_out_by_hand_from_either_file(tmp_path):
    by_hand = body_tools.load(shared("humanoids/g1/g1.yaml"))
    urdf, mjcf = (
        propose_sidecar(shared(G1 + end)).write(tmp_path / f"g{end}.yaml") for end in (".urdf", ".xml")
    )
    for body in (urdf, mjcf):
        for foot, expected in zip(body.feet, by_hand.feet, strict=True):
            assert foot.link == expected.link and foot.sole_center == pytest.approx(expected.sole_center)
    assert urdf.info["collision_from_visual"] == ["left_rubber_hand", "right_rubber_hand"]
    assert urdf.link_group.find("HEAD").link_names == ("head_link",)
    assert urdf.joint_names == mjcf.joint_names
    assert np.degrees(urdf.standard_pose) == pytest.approx(np.degrees(mjcf.standard_pose), abs=0.5)


def test_a_makers_srdf_is_used(tmp_path):
    srdf = shared("humanoids/wolfgang/wolfgang_moveit_config/config/wolfgang.srdf")
    body = propose_sidecar(shared(WOLFGANG), srdf).write(tmp_path / "robot.yaml")
    assert "l_sole" in body.link_group.find("LeftLeg").link_names
    assert body.standard_pose[body.joint_index("LKnee")] == pytest.approx(1.0, abs=0.01)
    assert body_tools.Balance(body).support().margin > 0.03


def test_locked_joints_are_named(tmp_path):
    findings = propose_sidecar(shared("humanoids/sigmaban/robot.urdf")).findings
    assert any(each.certainty == "fault" and "cannot move" in each.text for each in findings)


def test_the_arms_of_a_quadruped_leave_its_legs_room_to_crouch(tmp_path):
    body = propose_sidecar(model_path("example/centauro.urdf")).write(tmp_path / "robot.yaml")
    lowered = body.T_world_root.copy()
    lowered[2, 3] -= 0.1
    crouch = body_tools.IKSolver(body, body.root.name).solve(lowered)
    assert len(body.feet) == 4 and crouch.success
    assert body_tools.CollisionChecker(body).colliding(crouch.q) == []


def test_meshes_that_were_saved_with_y_up_are_named():
    findings = propose_sidecar(model_path("example/icub.urdf")).findings
    assert any(each.certainty == "fault" and "l_lower_leg, r_lower_leg lie" in each.text for each in findings)
