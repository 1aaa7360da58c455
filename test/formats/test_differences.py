"""What body_tools does where it differs from Choreonoid on purpose."""

import numpy as np
import pytest
from format_samples import triangles_of
from numpy.testing import assert_allclose
from shared_models import shared

from body_tools import CollisionChecker, ModelError, load

BOX = "{ type: Box, size: [ 0.5, 0.5, 0.25 ] }"


def test_a_prismatic_standard_pose_is_in_metres(edited):
    path = edited("arm.body", "joint_id: 1", "joint_id: 1\n    joint_type: prismatic", "-45", "0.25")
    assert_allclose(load(path).standard_pose, [np.radians(30), 0.25])


@pytest.mark.parametrize(("axis", "warnings"), [("[ 0, 3, 4 ]", 2), ("[ 0, 0.6001, 0.8001 ]", 0)])
def test_an_axis_is_normalised(axis, warnings, edited):
    body = load(edited("arm.body", "joint_axis: Y", f"joint_axis: {axis}"))
    assert_allclose(body.link("upper").axis, [0, 0.6, 0.8], atol=1e-4)
    assert np.linalg.norm(body.link("upper").axis) == pytest.approx(1, abs=1e-15)
    assert len(body.warnings) == warnings


def test_a_link_whose_mesh_is_missing_is_never_called_free(edited):
    body = load(edited("arm.body", "tip.stl", "none.stl"))
    checker = CollisionChecker(body)
    assert [set(pair) for pair in checker.pairs] == [{"base", "lower"}]
    with pytest.raises(ModelError, match=r"none\.stl"):
        checker.colliding(body.standard_pose)


def test_a_sub_body_that_fails_is_an_error():
    with pytest.raises(ModelError, match=r"shapes\.yaml"):
        load(shared("reference/cases/sub_body_unloadable.body"))


def test_an_unknown_node_keeps_its_shapes_unless_it_is_optional(edited):
    node = "type: Rotor\n        elements: { Shape: { geometry: { type: Box } } }"
    path = edited("arm.body", "type: ForceSensor", node)
    assert len(load(path).link("lower").collision_shapes) == 2
    path = edited("arm.body", "type: Rotor", "type: Rotor\n        is_optional: true")
    assert len(load(path).link("lower").collision_shapes) == 1


def test_the_manuals_spellings_are_read(edited):
    prism = (
        "{ type: Extrusion, cross_section: [ 0,0, 1,0, 0,1, 0,0 ], spine: [ 0,0,0, 0,1,0 ], begin_cap: no }"
    )
    loop = "extra_joints: [{link1_name: base, link2_name: lower, joint_type: ball, link1_local_pos: [1,2,3]}]"
    body = load(
        edited("arm.body", BOX, prism, "ForceSensor", "Imu", "standard_pose", f"{loop}\nstandard_pose")
    )
    assert len(triangles_of(body.root.visual_shapes)) == 7
    assert body.devices[0].type == "IMU"
    assert_allclose(body.extra_joints[0].T_first_joint[:3, 3], [1, 2, 3])
