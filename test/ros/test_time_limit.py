"""Long requests end when their time is up, and never hold up a collision check."""

import time

import numpy as np
import pytest
from geometry_msgs.msg import PoseArray
from robot_stack import BODY, FAR_AWAY
from ros_network import QUERY, joint_state, stamped_pose
from shared_models import matrix_of
from small_models import block, saved

import body_tools

ANKLE = BODY.frame_pose("L_ANKLE_R", BODY.standard_pose)
# The foot cannot turn upside down, so the solver restarts until its time is up.
ENDLESS = {
    "link": "L_ANKLE_R",
    "target": stamped_pose(ANKLE @ matrix_of([0, 0, 0], [1, 0, 0, 0])),
    "max_restarts": 10**6,
}


def test_collision_checks_answer_while_endless_solves_fill_the_server(ros):
    ros.start(QUERY, body_tools.DEMO_MODEL, request_time_limit=6.0)
    cube = str(saved(ros.folder, "cube.body", block((0.1, 0.1, 0.1))))
    calls = {
        "add_body": {"name": "cube", "model_file": cube, "pose": stamped_pose(FAR_AWAY)},
        "check_collisions": {},
        "check_poses": {"states": [joint_state({})]},
        "check_motion": {},
    }
    for service, fields in calls.items():
        ros.must(service, **fields)
    solves = [ros.ask("solve_ik", **ENDLESS) for _ in range(8)]
    ros.spin(0.5)
    for service, fields in calls.items():
        ros.must(service, **fields)
    assert not any(solve.done() for solve in solves)
    for solve in solves:
        reply = ros.wait(solve.result)
        assert not reply.success and reply.reason == "time_limit" and "request_time_limit" in reply.message


@pytest.fixture(scope="module")
def hurried(module_ros):
    module_ros.start(QUERY, body_tools.DEMO_MODEL, request_time_limit=1e-9)
    return module_ros


@pytest.mark.parametrize(
    ("service", "fields"),
    [
        ("solve_ik", {**ENDLESS, "time_limit": 1000.0}),
        ("solve_ik_path", {"link": "L_ANKLE_R", "targets": PoseArray(poses=[ENDLESS["target"].pose])}),
        ("move_center_of_mass", {"over": "left"}),
        ("set_stance_width", {"width": 0.25}),
        ("check_poses", {"states": [joint_state({})] * 3}),
        ("check_motion", {"end": joint_state({"HEAD": 0.3}), "tolerance": 1e-6}),
    ],
)
def test_running_out_of_time_is_a_failure_that_names_the_parameter(hurried, service, fields):
    reply = hurried.call(service, **fields)
    assert not reply.success and "request_time_limit" in reply.message
    assert getattr(reply, "reason", "time_limit") == "time_limit"
    assert not getattr(reply, "collision_free", False)


def test_a_motion_that_runs_out_of_time_midway_fails_in_the_same_way():
    from body_tools.ros.services.sweeps import first_contact_in_time
    from body_tools.ros.world.budget import Budget

    checker = body_tools.CollisionChecker(BODY).prepare()
    spun = BODY.configuration({"NECK_Y": 1e5}, BODY.standard_pose)
    with pytest.raises(body_tools.InputError, match="request_time_limit") as caught:
        first_contact_in_time(checker, BODY.standard_pose, spun, BODY.T_world_root, None, 1e-6, Budget(0.002))
    assert caught.value.reason == "time_limit"


def test_poses_in_batches_keep_their_order_and_stop_in_time():
    from body_tools.ros.services.sweeps import check_in_batches
    from body_tools.ros.world.budget import Budget

    poses = np.arange(10_000.0)[:, None]
    assert np.array_equal(check_in_batches(lambda part, _: part, poses, np.eye(4), Budget(60)), poses)
    with pytest.raises(body_tools.InputError, match="ran out of time"):
        check_in_batches(lambda part, _: time.sleep(0.03) or part, poses, np.eye(4), Budget(0.1))
