"""Looping bags and simulated time."""

from diagnostic_msgs.msg import DiagnosticArray
from ros_network import POSE, QUERY, SECOND, STATE, TfListener, named, nanoseconds_of, stamp_of
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from small_models import ARM, saved

import body_tools

BOTH = {"shoulder": 0.3, "slide": 0.1}
TICK = SECOND // 10


def test_tf_resumes_when_time_jumps_back_even_after_a_late_message(ros):
    ros.start(STATE, saved(ros.folder, "arm.body", ARM), publish_frequency=20)
    tf = TfListener(ros)
    tf.exchange(BOTH, 500 * SECOND)
    resumed = [100 * SECOND + count * TICK for count in range(4)]
    late = 500 * SECOND + TICK
    for stamp in (resumed[0], late, *resumed[1:]):
        tf.send(BOTH, stamp)
    ros.wait(lambda: tf.at(resumed[-1]))
    assert all({"UPPER", "center_of_mass"} <= set(tf.at(stamp)) for stamp in resumed)
    assert not tf.at(late)


def test_one_stray_old_stamp_does_not_stop_tf(ros):
    ros.start(STATE, saved(ros.folder, "arm.body", ARM))
    tf = TfListener(ros)
    tf.exchange(BOTH, 500 * SECOND)
    for stamp in (100 * SECOND, 500 * SECOND + TICK, 500 * SECOND + 2 * TICK):
        tf.send(BOTH, stamp)
    assert "UPPER" in ros.wait(lambda: tf.at(500 * SECOND + 2 * TICK))


def test_no_wall_clock_stamp_appears_under_sim_time(ros):
    for program in (STATE, POSE):
        ros.start(program, body_tools.DEMO_MODEL, use_sim_time=True)
    heard = [ros.listen(JointState, "joint_states"), ros.listen(DiagnosticArray, "/diagnostics")]
    tf = TfListener(ros, joint_states="unused")
    ros.wait(lambda: tf.static and heard[1])
    ticks = iter(range(7 * SECOND, 1000 * SECOND, TICK // 5))
    with ros.streaming(Clock, "/clock", lambda _: Clock(clock=stamp_of(next(ticks)))):
        ros.wait(lambda: tf.moving_messages and heard[0] and nanoseconds_of(heard[1][-1]))
    stamps = [nanoseconds_of(message) for message in [*tf.moving, *tf.static.values(), *heard[0], *heard[1]]]
    assert 7 * SECOND <= max(stamps) < 1000 * SECOND


def test_a_zero_stamp_takes_the_simulated_time(ros):
    ros.start(STATE, saved(ros.folder, "arm.body", ARM), use_sim_time=True)
    tf = TfListener(ros)
    with ros.streaming(Clock, "/clock", lambda _: Clock(clock=stamp_of(42 * SECOND))):
        ros.wait(lambda: tf.send(BOTH, 0) or tf.moving_messages)
    assert {nanoseconds_of(edge) for edge in tf.moving} == {42 * SECOND}


def test_states_age_by_the_simulated_clock(ros):
    ros.start(QUERY, body_tools.DEMO_MODEL, use_sim_time=True, require_measured_state=True)
    body, driver, now = body_tools.load(body_tools.DEMO_MODEL), TfListener(ros), [42 * SECOND]
    standing = named(body, body.standard_pose)
    with ros.streaming(Clock, "/clock", lambda _: Clock(clock=stamp_of(now[0]))):
        # An old state is stale only once the node has heard the clock. Before that, a new one would age too.
        ros.wait(lambda: driver.send(standing, SECOND) or "stale" in ros.call("compute_fk").message)
        ros.wait(lambda: driver.send(standing, now[0]) or ros.call("compute_fk").success)
        ros.spin(0.7)
        assert ros.call("compute_fk").success, "a paused simulation has not grown old"
        now[0] += SECOND
        assert "stale" in ros.call_until(lambda reply: not reply.success, "compute_fk").message
