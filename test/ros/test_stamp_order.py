"""Which of a joint's measurements counts, for each way in which stamps can go wrong. No node runs."""

import numpy as np
import pytest
from rclpy.serialization import serialize_message
from ros_network import SECOND, joint_state

from body_tools.ros.wire.joint_state_kernel import MeasuredJoints, Problem


class Joints:
    """Measured joints that are told the time in seconds."""

    def __init__(self, wary):
        self.measured = MeasuredJoints(["hip", "knee"], wary=wary)

    def hear(self, now, stamp, **positions):
        self.measured.set_clock(now := round(now * SECOND))
        return self.measured.update(
            serialize_message(joint_state(positions, round(stamp * SECOND))), now, now
        )

    def fresh(self, now):
        """The positions that are not stale."""
        self.measured.set_clock(now := round(now * SECOND))
        q = np.zeros(2)
        unmeasured, stale, _ = self.measured.fill(q, (), now, SECOND // 2)
        return {name: q[slot] for slot, name in enumerate(("hip", "knee")) if name not in unmeasured + stale}


@pytest.fixture(params=[False, True], ids=["tf", "queries"])
def joints(request):
    return Joints(wary=request.param)


@pytest.mark.parametrize("earlier", [1e-9, 0.2, 0.5])
def test_an_earlier_stamp_is_dropped_for_the_joints_that_have_a_later_one(joints, earlier):
    joints.hear(100, 100, hip=1)
    assert joints.hear(100, 100 - earlier, hip=2, knee=3) == Problem.OUT_OF_ORDER
    assert joints.fresh(100) == {"hip": 1, "knee": 3}


@pytest.mark.parametrize("lead", [-0.2, 0, 0.4, 1, 3600])
def test_a_repeated_stamp_goes_stale_for_good(joints, lead):
    for tick in range(40):
        problems = joints.hear(100 + tick / 10, 100 + lead, hip=1)
        assert tick <= 5 or (joints.fresh(100 + tick / 10), problems) == ({}, Problem.FROZEN_STAMP)


def test_a_driver_whose_clock_is_ahead_stays_fresh_while_it_runs(joints):
    for tick in range(20):
        assert joints.hear(100 + tick / 10, 200 + tick / 10, hip=tick) == 0
    assert joints.fresh(102) == {"hip": 19}


def test_a_frozen_driver_never_displaces_a_live_one(joints):
    joints.hear(100, 3700, hip=-1)
    for tick in range(1, 50):
        now = 100 + tick / 10
        joints.hear(now, now, hip=tick)
        joints.hear(now, 3700, hip=-1)
        assert joints.fresh(now) == {"hip": tick}
    joints.hear(106, 3700, hip=-1)
    assert joints.fresh(106) == {}


@pytest.mark.parametrize("lag", [0.1, 0.7, 30])
def test_a_second_publisher_that_lags_gives_way(joints, lag):
    for tick in range(50):
        now = 100 + tick / 50
        joints.hear(now, now, hip=tick)
        joints.hear(now, now - lag, hip=-1)
        # TF takes the first much older stamps for a bag that has looped.
        assert tick < 2 or joints.fresh(now) == {"hip": tick}


@pytest.mark.parametrize("lead", [0, 50])
def test_queries_follow_much_older_stamps_only_when_those_go_on_alone(lead):
    joints = Joints(wary=True)
    joints.hear(100, 100 + lead, hip=1)
    for now, stamp in ((100.1, 90), (100.2, 90.1), (105, 90)):
        assert joints.hear(now, stamp + lead, hip=2) == Problem.OUT_OF_ORDER
    assert joints.hear(105.1, 90.2 + lead, hip=3) == 0
    assert joints.measured.positions[0] == 3


def test_nothing_from_before_a_jump_of_the_clock_counts(joints):
    joints.hear(100, 100, hip=1, knee=1)
    for stamp in (100.1, 100.2, 100.2, 99):
        assert joints.hear(5, stamp, hip=2) == Problem.FROM_BEFORE_JUMP
    assert joints.fresh(5) == {}
    assert joints.hear(5.1, 5.1, hip=3) == 0 and joints.fresh(5.1) == {"hip": 3}
    # The knee's stamp comes round again, but it was measured in the last run.
    assert joints.hear(100.1, 100.1, hip=4) == 0 and joints.fresh(100.1) == {"hip": 4}


@pytest.mark.parametrize("first_clock", [0, 42])
def test_a_paused_simulation_that_repeats_its_stamp_stays_fresh(joints, first_clock):
    joints.hear(first_clock, 42, hip=1)
    assert joints.hear(42, 42, hip=2) == 0 and joints.fresh(42) == {"hip": 2}


def test_a_state_is_stale_until_the_clock_is_heard(joints):
    joints.hear(0, 42, hip=1)
    assert joints.fresh(0) == {}


def test_a_reload_keeps_a_frozen_driver_stale(joints):
    joints.hear(100, 3700, hip=1)
    reloaded = Joints(wary=True)
    reloaded.measured.adopt(joints.measured)
    reloaded.hear(101, 3700, hip=1)
    assert reloaded.fresh(101) == {}
