"""The service check_trajectory."""

import numpy as np
import pytest
from builtin_interfaces.msg import Duration
from ros_network import QUERY, matrix, stamped_pose
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

import body_tools
from body_tools.geometry.transforms import transform

BODY = body_tools.load(body_tools.DEMO_MODEL)
REST = dict(zip(BODY.joint_names, BODY.standard_pose, strict=True))
BUMP = np.sin(np.linspace(0, np.pi, 41)) ** 2


@pytest.fixture(scope="module")
def server(module_ros):
    module_ros.start(QUERY, body_tools.DEMO_MODEL)
    return module_ros


def trajectory(columns, milliseconds=100):
    points = [
        JointTrajectoryPoint(
            positions=[float(value) for value in row],
            time_from_start=Duration(sec=n * milliseconds // 1000, nanosec=n * milliseconds % 1000 * 10**6),
        )
        for n, row in enumerate(zip(*columns.values(), strict=True))
    ]
    return JointTrajectory(joint_names=list(columns), points=points)


def kinds(findings):
    return {finding.kind for finding in findings}


def test_each_kind_of_fault_is_found_where_it_is(server):
    wave = {"L_SHOULDER_R": REST["L_SHOULDER_R"] + 0.5 * BUMP}
    sound = server.must("check_trajectory", trajectory=trajectory(wave))
    assert sound.ok and not sound.findings and not sound.repaired.points and "L_KNEE" in sound.assumed_joints
    assert kinds(server.must("check_trajectory", trajectory=trajectory(wave, 1)).findings) == {
        "velocity_limit"
    }

    turn = (BODY.upper_limits[BODY.joint_index("L_WRIST_Y")] + 0.05) * BUMP
    (finding,) = server.must("check_trajectory", trajectory=trajectory({"L_WRIST_Y": turn})).findings
    past = np.flatnonzero(turn > turn.max() - 0.05)
    assert (finding.kind, finding.names) == ("position_limit", ["L_WRIST_Y"])
    assert (finding.frame, finding.last_frame) == (past[0], past[-1])

    roots = [stamped_pose(transform((0.1 * share, 0, 0)) @ BODY.T_world_root).pose for share in BUMP]
    reply = server.must("check_trajectory", trajectory=trajectory(wave), root_poses=roots)
    assert not reply.ok and kinds(reply.findings) == {"foot_slip"}


def test_obstacles_and_held_masses_count(server):
    ends = trajectory({"L_SHOULDER_R": [REST["L_SHOULDER_R"], 1.5]}, 2000)
    halfway = BODY.frame_pose("L_WRIST_R", BODY.configuration({"L_SHOULDER_R": 0.8}, BODY.standard_pose))
    server.must("add_body", name="ball", primitive="sphere", sizes=[0.03], pose=stamped_pose(halfway))
    findings = server.must("check_trajectory", trajectory=ends).findings
    assert {(each.kind, each.frame, each.names[1]) for each in findings} == {("collision", 0, "ball/Root")}
    assert server.must("check_trajectory", trajectory=ends, check_collisions=False).ok
    server.must("attach_body", name="ball", link="L_WRIST_R", mass=100.0)
    reply = server.must("check_trajectory", trajectory=ends, check_collisions=False)
    server.must("remove_body", name="ball")
    assert kinds(reply.findings) == {"balance"}


def test_a_repaired_trajectory_passes_and_keeps_its_sound_ends(server):
    given = trajectory({"L_SHOULDER_R": REST["L_SHOULDER_R"] - 0.3 * BUMP**4})
    reply = server.must("check_trajectory", trajectory=given, repair=True)
    assert "collision" in kinds(reply.findings) and not reply.ok
    assert reply.repaired_ok and not reply.remaining and reply.repaired.joint_names[0] == "L_SHOULDER_R"
    assert [each.time_from_start for each in reply.repaired.points] == [
        p.time_from_start for p in given.points
    ]
    assert reply.repaired.points[0].positions[0] == given.points[0].positions[0]
    assert server.must("check_trajectory", trajectory=reply.repaired, root_poses=reply.repaired_root_poses).ok
    checker = body_tools.CollisionChecker(BODY)
    for point, root in zip(reply.repaired.points, reply.repaired_root_poses, strict=True):
        q = BODY.configuration(REST | dict(zip(reply.repaired.joint_names, point.positions, strict=True)))
        assert not checker.colliding(q, matrix(root))


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "no points"),
        ({"trajectory": trajectory({"L_ELBO": [0, 0]})}, "L_ELBOW"),
        ({"trajectory": trajectory({"L_ELBOW": [0, np.nan]})}, "'L_ELBOW' is not finite in point 1"),
        ({"trajectory": trajectory({"L_ELBOW": [0, 0]}, 0)}, "times must increase"),
        (
            {"trajectory": JointTrajectory(joint_names=["L_ELBOW"], points=[JointTrajectoryPoint()])},
            "point 0",
        ),
        (
            {
                "trajectory": trajectory({"L_ELBOW": [0] * 3}),
                "root_poses": [stamped_pose(np.eye(4)).pose] * 2,
            },
            "2 root",
        ),
    ],
)
def test_a_bad_request_names_its_fault(server, fields, cause):
    reply = server.call("check_trajectory", **fields)
    assert not reply.success and not reply.ok and cause in reply.message


@pytest.mark.parametrize("repair", [False, True])
def test_it_ends_when_its_time_is_up(ros, repair):
    ros.start(QUERY, body_tools.DEMO_MODEL, request_time_limit=1e-6)
    reply = ros.call("check_trajectory", trajectory=trajectory({"L_ELBOW": -BUMP}), repair=repair)
    assert not (reply.success or reply.ok or reply.repaired_ok) and "request_time_limit" in reply.message
