"""The IK services' rest pose, centre of mass and soft limits."""

import numpy as np
import pytest
from geometry_msgs.msg import PoseArray
from numpy.testing import assert_allclose
from ros_network import QUERY, joint_state, matrix, named, positions_of, stamped_pose, xyz
from small_models import saved

import body_tools

BODY = body_tools.load(body_tools.DEMO_MODEL)
HAND, FEET = "L_WRIST_R", ["L_ANKLE_R", "R_ANKLE_R"]
BENT = BODY.configuration({"L_SHOULDER_R": 0.5, "L_ELBOW": -1.2, "L_WRIST_P": 0.3}, BODY.standard_pose)
PAN = """<robot name="pan"><link name="base"/><link name="head"/>
  <joint name="pan" type="revolute"><parent link="base"/><child link="head"/><axis xyz="0 0 1"/>
    <limit lower="-1" upper="1" effort="1" velocity="1"/>
    <safety_controller k_velocity="9" soft_lower_limit="-2" soft_upper_limit="0.5"/>
  </joint></robot>"""


@pytest.fixture(scope="module")
def server(module_ros):
    module_ros.start(QUERY, body_tools.DEMO_MODEL)
    return module_ros


def solve(ros, service, target, **fields):
    """The pose and the root's pose from either service."""
    if service == "solve_ik":
        reply = ros.must(service, target=stamped_pose(target), **fields)
        return reply.solution, reply.root_pose
    reply = ros.must(service, targets=PoseArray(poses=[stamped_pose(target).pose]), **fields)
    return reply.solutions[-1], reply.root_poses[-1]


@pytest.mark.parametrize("service", ["solve_ik", "solve_ik_path"])
def test_a_redundant_arm_goes_to_the_rest_pose(server, service):
    def miss(**fields):
        solution, _ = solve(server, service, BODY.frame_pose(HAND, BENT), link=HAND, **fields)
        return np.abs(BODY.configuration(positions_of(solution)) - BENT).max()

    changed = {name: value for name, value in named(BODY, BENT).items() if name.startswith("L_")}
    assert miss(rest_pose=joint_state(changed)) < 1e-3 < miss()


@pytest.mark.parametrize("service", ["solve_ik", "solve_ik_path"])
def test_the_centre_of_mass_counts_what_is_held(server, service):
    server.must("attach_body", name="weight", primitive="sphere", sizes=[0.02], link=HAND, mass=5.0)
    target = BODY.frame_pose(HAND, BENT)
    solution, root = solve(server, service, target, link=HAND, bases=FEET, center_of_mass=[0.03, -0.02])
    support = server.must("get_support", state=solution, root_pose=root)
    server.must("remove_body", name="weight")
    assert_allclose(xyz(support.center_of_mass)[:2], (0.03, -0.02), atol=1e-5)
    q = BODY.configuration(positions_of(solution))
    assert_allclose(BODY.frame_pose(HAND, q, matrix(root)), target, atol=1e-4)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"center_of_mass": [0.0]}, "center_of_mass"),
        ({"center_of_mass": [0.0, float("nan")]}, "center_of_mass"),
        ({"rest_pose": joint_state({"L_ELBO": 0})}, "L_ELBOW"),
        ({"use_rest_pose": True, "method": "ccd"}, "takes no rest_pose"),
    ],
)
def test_a_bad_request_names_its_fault(server, fields, cause):
    reply = server.call("solve_ik", link=HAND, target=stamped_pose(BODY.frame_pose(HAND, BENT)), **fields)
    assert not reply.success and cause in reply.message and "internal" not in reply.message


def test_soft_limits_are_reported_and_kept_on_request(ros):
    model = saved(ros.folder, "pan.urdf", PAN)
    ros.start(QUERY, model)
    (joint,) = ros.must("get_body_info").joints
    assert (joint.soft_lower, joint.soft_upper) == (-1, 0.5)
    fields = {"link": "head", "target": stamped_pose(body_tools.load(model).frame_pose("head", [0.8]))}
    assert ros.must("solve_ik", **fields).solution.position[0] == pytest.approx(0.8, abs=1e-4)
    reply = ros.call("solve_ik", soft_limits=True, **fields)
    assert not reply.success and reply.solution.position[0] == pytest.approx(0.5)
