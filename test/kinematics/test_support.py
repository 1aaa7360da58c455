"""Which feet count as support when a request does not name them."""

import numpy as np
import pytest
from ik_models import FEET, MANNEQUIN, X, Y, Z, at_rest, pose

from body_tools import Balance, IKSolver

BALANCE = Balance(MANNEQUIN)
LEGS = IKSolver(MANNEQUIN, FEET, "WAIST")
CROUCHED = pose(-0.1 * Z) @ MANNEQUIN.T_world_root
# The corners of a sole, from the point below its ankle.
CORNERS = np.array([(x, y, 0, 1) for x in (-0.07, 0.15) for y in (-0.05, 0.05)]).T


def foot(side, ahead=0.0, up=0.0, pitch=0.0, roll=0.0):
    """A foot that is turned by these degrees, with its lowest corner `up` above z = 0."""
    ankle = at_rest(FEET[side])
    turned = pose(turn=np.radians((roll, pitch, 0)))
    height = up - (turned @ CORNERS)[2].min()
    return pose((ahead, ankle[1, 3], height)) @ turned @ pose(ankle[2, 3] * Z)


def support(left, right, slope=(0, 0, 0), feet=None):
    legs = LEGS.solve([left, right], None, CROUCHED)
    assert legs.success, legs.message
    return BALANCE.support(legs.q, pose(turn=np.radians(slope)) @ CROUCHED, feet)


@pytest.mark.parametrize("swing_pitch", [0, -5])
def test_a_swing_foot_in_the_plane_of_a_pitched_sole_is_no_support(swing_pitch):
    stance = pose(turn=np.radians(-5) * Y) @ at_rest(FEET[0])
    swing = pose(0.25 * X + 0.03 * Z) @ pose(turn=np.radians(swing_pitch) * Y) @ at_rest(FEET[1])
    found = support(stance, swing)
    assert found.feet == FEET[:1]
    assert found.margin == pytest.approx(-0.04, abs=0.01)
    assert support(stance, swing, feet=FEET).feet == FEET


def test_a_level_swing_foot_is_no_support_however_the_other_is_tilted():
    rng = np.random.default_rng(9)
    for _ in range(150):
        stance = foot(0, pitch=rng.uniform(-12, 12), roll=rng.uniform(-8, 8))
        swing = foot(1, rng.uniform(-0.25, 0.25), rng.uniform(0.013, 0.05))
        assert support(stance, swing).feet == FEET[:1]


def test_a_foot_lifted_off_a_slope_is_no_support_at_the_height_of_the_other():
    assert support(foot(0), foot(1, 0.25, 0.022), slope=(0, 5, 0)).feet == FEET[:1]


def test_two_feet_on_one_slope_both_support():
    rng = np.random.default_rng(9)
    for _ in range(50):
        other = foot(1, rng.uniform(-0.25, 0.25), rng.uniform(-0.001, 0.001), rng.uniform(-0.3, 0.3))
        assert support(foot(0), other, slope=(*rng.uniform(-15, 15, 2), 0)).feet == FEET


@pytest.mark.parametrize(("ahead", "slope"), [(0, 0), (-0.2, 0), (0, 4)])
def test_a_foot_on_its_toes_beside_a_flat_one_supports(ahead, slope):
    assert support(foot(0), foot(1, ahead, pitch=4), slope=(0, slope, 0)).feet == FEET


def test_a_heel_and_a_toe_both_support():
    assert support(foot(0, 0.15, pitch=-8), foot(1, -0.15, pitch=8)).feet == FEET
