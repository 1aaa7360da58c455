"""A time limit for a whole path."""

import math

import numpy as np
import pytest

import body_tools

BODY = body_tools.load(body_tools.DEMO_MODEL)
HAND = body_tools.IKSolver(BODY, "L_WRIST_R")
THERE_AND_BACK = [
    BODY.frame_pose("L_WRIST_R", BODY.configuration({"L_ELBOW": angle}, BODY.standard_pose))
    for angle in (-0.8, -0.9)
]


def test_the_total_ends_a_path_on_which_no_single_target_is_slow():
    targets = np.array(THERE_AND_BACK * 20_000)
    path = HAND.solve_path(targets, time_limit=60, total_time_limit=0.01)
    assert path.reason == "time_limit" and path.failed_index < len(targets)
    assert HAND.solve_path(THERE_AND_BACK, total_time_limit=60).success


@pytest.mark.parametrize("bad", [-1, math.nan, "soon"])
@pytest.mark.parametrize("name", ["time_limit", "total_time_limit"])
def test_a_bad_limit_is_refused(name, bad):
    with pytest.raises(body_tools.IKError, match=f"^{name}"):
        HAND.solve_path(THERE_AND_BACK, **{"total_time_limit": 60, name: bad})
