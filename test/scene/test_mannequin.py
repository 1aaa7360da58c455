import math
from typing import get_args

import numpy as np
import pytest
from scene_samples import world_vertices

import body_tools
from body_tools.cli.main import main
from body_tools.formats import DEMO_MODEL
from body_tools.model.additional import RuleKind

THIGH = SHIN = 0.36


@pytest.fixture(scope="module")
def body():
    return body_tools.load(DEMO_MODEL)


def test_it_is_clean(body):
    assert body.warnings == ()
    assert main(["check", "--strict", str(DEMO_MODEL)]) == 0


def test_it_has_every_kind_of_additional_information(body):
    assert [joint.joint_id for joint in body.joints] == list(range(30))
    assert {rule.kind for rule in body.additional.collision_rules} == set(get_args(RuleKind))
    assert set(body.link_group.link_names) == set(body.link_names)
    assert (body.left_foot.link, body.right_foot.link) == body.additional.ik_presets["WAIST"]
    assert sorted(device.type for device in body.devices) == ["Camera", "ForceSensor", "ForceSensor", "IMU"]
    assert body.info["walking"]["step_length"] == 0.25


def test_it_stands_on_the_floor_in_balance(body):
    q = body.standard_pose
    for name, y in (("l_sole", 0.09), ("r_sole", -0.09)):
        np.testing.assert_allclose(body.frame_pose(name, q)[:3], np.c_[np.eye(3), (0.04, y, 0)], atol=1e-12)
    for shapes in ("visual", "collision"):
        assert world_vertices(body.scene_tree(q, shapes=shapes))[:, 2].min() == pytest.approx(0, abs=1e-9)
    np.testing.assert_allclose(body.center_of_mass(q)[:2], (0.02, 0), atol=0.01)


@pytest.mark.parametrize("drop", [0, 0.05, 0.1, 0.2])
def test_it_squats_within_its_limits_and_free_of_collisions(body, drop):
    bend = math.acos(math.cos(math.radians(20)) - drop / (THIGH + SHIN))
    legs = {"HIP_P": -bend, "KNEE": 2 * bend, "ANKLE_P": -bend}
    q = body.configuration({f"{s}_{name}": legs[name] for s in "LR" for name in legs}, body.standard_pose)
    assert body.frame_pose("l_sole", q)[2, 3] == pytest.approx(drop, abs=1e-9)
    assert ((body.lower_limits <= q) & (q <= body.upper_limits)).all()
    assert not body_tools.CollisionChecker(body).colliding(q)


def test_its_initial_pose_is_free_of_collisions(body):
    assert not body_tools.CollisionChecker(body).colliding(body.initial_pose)
