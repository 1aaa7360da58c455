"""Rotations, against SciPy."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from body_tools import InputError
from body_tools.geometry import transforms

# Right angles are where conversions go wrong.
angles = st.floats(-7, 7) | st.sampled_from([math.pi * quarter / 2 for quarter in range(-2, 3)])


@given(angles, angles, angles)
def test_every_form_of_a_rotation_gives_it_back(roll, pitch, yaw):
    wanted = Rotation.from_euler("xyz", [roll, pitch, yaw])
    R = wanted.as_matrix()
    for found in (
        transforms.rotation_from_rpy(roll, pitch, yaw),
        transforms.rotation_from_quaternion(3 * wanted.as_quat()),
        transforms.rotation_from_rpy(*transforms.rpy_from_rotation(R)),
        transforms.rotation_from_axis_angle(*transforms.axis_angle_from_rotation(R)),
        Rotation.from_quat(transforms.quaternion_from_rotation(R)).as_matrix(),
    ):
        assert_allclose(found, R, atol=1e-13)
    T = transforms.transform([roll, pitch, yaw], R)
    assert_allclose(transforms.inverse(T), np.linalg.inv(T), atol=1e-13)


@pytest.mark.parametrize(
    "T", [np.diag([2, 1, 1, 1]), np.diag([-1, 1, 1, 1]), np.eye(3), np.full((4, 4), np.nan), "T"]
)
def test_only_a_rigid_transform_is_a_pose(T):
    with pytest.raises(InputError, match="the target"):
        transforms.rigid_transform(T, "the target")
