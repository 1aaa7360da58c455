"""Late and frozen joint states never make a running node call a colliding robot free."""

import time

import pytest
from body_tools_msgs.msg import CollisionStatus
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from ros_network import QUERY, SECOND, STATE, TfListener, joint_state, named, nanoseconds_of, stamp_of
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from shared_models import PROJECT
from small_models import ARM, saved

import body_tools

BODY = body_tools.load(body_tools.DEMO_MODEL)
STANDING = named(BODY, BODY.standard_pose)
CROSSED = {**STANDING, "L_HIP_R": -0.25}


@pytest.mark.parametrize("earlier", [0.2, 2])
def test_an_earlier_state_does_not_replace_a_colliding_one(ros, earlier):
    ros.start(QUERY, body_tools.DEMO_MODEL, monitor_rate=20, max_state_age=600)
    statuses, driver = ros.listen(CollisionStatus, "collision_status"), TfListener(ros)
    stamp, legs = time.time_ns(), {name: value for name, value in CROSSED.items() if name != "NECK_Y"}
    ros.wait(lambda: driver.send(legs, stamp) or ros.must("check_collisions").assumed_joints == ["NECK_Y"])
    # Only this message has the neck, which shows when it has been heard.
    driver.send(STANDING, stamp - round(earlier * SECOND))
    reply = ros.call_until(lambda reply: not reply.assumed_joints, "check_collisions")
    assert reply.colliding and not reply.collision_free
    status = ros.wait(lambda: statuses and statuses[-1].state != CollisionStatus.STALE and statuses[-1])
    assert status.state == CollisionStatus.COLLIDING


def test_an_earlier_state_stays_out_of_tf_but_for_its_own_joints(ros):
    node = ros.start(STATE, saved(ros.folder, "arm.body", ARM), rest_passive_joints=False)
    tf, earlier = TfListener(ros), 100 * SECOND - SECOND // 5
    tf.exchange({"shoulder": 0.3}, 100 * SECOND)
    assert set(tf.exchange({"shoulder": 0.0, "slide": 0.1}, earlier)) == {"LOWER"}
    ros.wait_for_log(node, "stamped earlier than the last")


@pytest.mark.parametrize("lead", [0, 3600])
def test_a_driver_that_repeats_one_stamp_goes_stale(ros, lead):
    publisher = ros.start(STATE, body_tools.DEMO_MODEL)
    ros.start(QUERY, body_tools.DEMO_MODEL, monitor_rate=20, require_measured_state=True)
    statuses = ros.listen(CollisionStatus, "collision_status")
    reports = ros.listen(DiagnosticArray, "/diagnostics")
    frozen = joint_state(STANDING, time.time_ns() + lead * SECOND)

    def is_reported(status):
        is_heard = any(pair.key == "rate" and float(pair.value) > 0 for pair in status.values)
        return is_heard and (status.level, status.message) == (DiagnosticStatus.ERROR, "stale joint states")

    with ros.streaming(JointState, "joint_states", lambda _: frozen):
        ros.wait(lambda: statuses and "stale" in statuses[-1].message, "a stale monitor")
        statuses.clear()
        ros.wait(lambda: any(is_reported(status) for report in reports for status in report.status))
        ros.wait_for_log(publisher, "repeat one stamp")
        ros.wait(lambda: len(statuses) > 20)
        assert {status.state for status in statuses} == {CollisionStatus.STALE}
        assert "stale" in ros.call("check_collisions").message


def test_old_stamp_after_clock_jump(ros):
    case = PROJECT / "test/cases/old-stamp-after-clock-jump"
    ros.start(STATE, case / "pan.urdf", use_sim_time=True)
    tf, clock = TfListener(ros), ros.publisher(Clock, "/clock")
    reports = ros.listen(DiagnosticArray, "/diagnostics")
    right = [100 * SECOND, 51 * SECOND // 10]

    def set_clock(now):
        ros.wait(
            lambda: (
                clock.publish(Clock(clock=stamp_of(now))) or (reports and nanoseconds_of(reports[-1]) == now)
            )
        )

    for kind, seconds in map(str.split, (case / "events.txt").read_text().splitlines()):
        stamp = round(float(seconds) * 10) * SECOND // 10
        if kind == "clock":
            set_clock(stamp)
        else:
            (tf.exchange if stamp in right else tf.send)({"pan": 0.1}, stamp)
    assert {nanoseconds_of(edge) for edge in tf.moving} == set(right)
