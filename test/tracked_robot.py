"""body_tracker on a `Network`, with a driver that lags in another process."""

import json
import sys
import time
from contextlib import ExitStack, contextmanager

import numpy as np
from body_tools_msgs.msg import TrackerStatus
from geometry_msgs.msg import PoseStamped
from lagging_driver import READERS
from ros_network import LATCHED, QUERY, matrix, named, nanoseconds_of, positions_of, stamped_pose
from sensor_msgs.msg import JointState
from shared_models import PROJECT
from small_models import saved
from std_srvs.srv import SetBool

import body_tools

TRACKER = "body_tracker"
BODY = body_tools.load(body_tools.DEMO_MODEL)
LEFT, RIGHT, FEET = "L_WRIST_R", "R_WRIST_R", ["L_ANKLE_R", "R_ANKLE_R"]
# Not the standard pose, so that a tracker which began there would jump.
START = BODY.standard_pose + 0.2 * np.isin(BODY.joint_names, ["L_SHOULDER_P", "R_SHOULDER_P"])
# A loaded machine stalls the driver and the test. A test of one of these rules gives its own value.
PATIENT = {"max_state_age": 20.0, "target_timeout": 20.0, "max_following_error": 3.0}


def shifted(T, *offset):
    T = np.array(T)
    T[:3, 3] += offset
    return T


def saved_dog(folder):
    """A quadruped with two joints in each leg."""

    def part(name, parent, xyz):
        ends = f'<parent link="{parent}"/><child link="{name}"/><origin xyz="{xyz}"/>'
        return (
            f'<link name="{name}"/><joint name="{name}" type="continuous">{ends}<axis xyz="0 1 0"/></joint>'
        )

    hips = {"fl": "0.2 0.1 0", "fr": "0.2 -0.1 0", "hl": "-0.2 0.1 0", "hr": "-0.2 -0.1 0"}
    legs = (part(leg, "trunk", xyz) + part(f"{leg}_calf", leg, "-0.1 0 -0.2") for leg, xyz in hips.items())
    saved(folder, "dog.urdf", f'<robot name="dog"><link name="trunk"/>{"".join(legs)}</robot>')
    feet = [{"link": f"{leg}_calf", "sole_center": [0.1, 0, -0.2]} for leg in hips]
    return saved(folder, "dog.yaml", f"model_file: dog.urdf\nfoot_links: {json.dumps(feet)}\n")


class TrackedRobot:
    def __init__(self, ros, model=body_tools.DEMO_MODEL, q=START, server=False, driver=True, **parameters):
        self.ros, self.body, self.start = ros, body_tools.load(model), np.array(q, float)
        self.parameters = {**PATIENT, "discovery_time": 3.5 if server else 0.0, **parameters}
        self._kind = parameters.get("command_type", "JointState")
        self.commands = ros.listen(READERS[self._kind][0], "joint_commands", 2000)
        self.statuses = ros.listen(TrackerStatus, f"{TRACKER}/status", LATCHED)
        self._states = ros.listen(JointState, "joint_states", 1)
        self.server = server and ros.start(QUERY, model, **self.parameters)
        self.node = ros.start(TRACKER, model, **self.parameters)
        if driver:
            self.start_driver()

    def start_driver(self):
        positions, order = json.dumps(named(self.body, self.start)), self.parameters.get("command_joints", [])
        script = PROJECT / "test/lagging_driver.py"
        self.driver = self.ros.run(sys.executable, script, self._kind, positions, *order)

    def ask_to_enable(self, on=True):
        return self.ros.call(f"{TRACKER}/enable", SetBool, data=on)

    def enable(self):
        """It waits until the tracker hears the driver, and both the driver and the test would hear it."""
        self.ros.wait(lambda: self.ros.node.count_publishers("joint_commands") and self._states)
        self.ros.wait(lambda: self.ros.node.count_subscribers("joint_commands") == 2 and self.statuses)
        reply = self.ros.wait(lambda: "measured" not in (r := self.ask_to_enable()).message and r, "a state")
        assert reply.success, reply.message
        self.status(lambda status: status.state >= TrackerStatus.HOLDING)
        return reply

    def status(self, condition):
        """The next status that meets the condition."""
        since, judged = time.time_ns(), 0

        def next_match():
            # Each is judged once. Otherwise the test would fall ever farther behind its topics.
            nonlocal judged
            new, judged = self.statuses[judged:], len(self.statuses)
            return next((each for each in new if self._is_after(each, since) and condition(each)), None)

        self.statuses.clear()
        try:
            return self.ros.wait(next_match, "a status")
        except AssertionError as error:
            raise AssertionError(f"{error}\nThe last was {self.statuses[-1:]}") from None

    def _is_after(self, message, nanoseconds):
        return self.parameters.get("use_sim_time") or nanoseconds_of(message) > nanoseconds

    def catch_up(self):
        """Waits until the commands up to now have come, which a loaded test has late. Returns their count."""
        now = time.time_ns()
        self.ros.wait(lambda: self.commands and self._is_after(self.commands[-1], now), "a command")
        return len(self.commands)

    def stopped(self):
        """The status once it has stopped. It also checks that no command follows."""
        status = self.status(lambda status: status.state == TrackerStatus.STOPPED)
        self.assert_silent()
        return status

    def assert_silent(self):
        """No command is stamped from now on. Earlier ones may still wait in the test's queue."""
        since = time.time_ns()
        self.ros.wait(lambda: len(self.commands) == (self.ros.spin(0.4), len(self.commands))[1], "silence")
        assert not [each for each in self.commands if self._is_after(each, since)]

    def measured(self):
        return self.body.configuration(positions_of(self.ros.wait(lambda: self._states)[-1]))

    def commanded(self):
        """Every JointState command so far, as poses."""
        start = named(self.body, self.start)
        return np.array([self.body.configuration(start | positions_of(each)) for each in self.commands])

    def accelerations(self):
        """The largest in each step. The robot stands still in a long gap, and a step covers 20 ms at most."""
        gaps = np.diff([nanoseconds_of(each) for each in self.commands])[:, None] * 1e-9
        durations = np.minimum(gaps, 0.02)
        velocities = np.diff(self.commanded(), axis=0) / durations
        earlier = np.where(gaps[1:] > 0.25, 0, velocities[:-1])
        return np.abs((velocities[1:] - earlier) / durations[1:]).max(axis=1)

    def pose_at_start(self, link):
        return self.body.frame_pose(link, self.start)

    def measured_pose(self, link):
        return self.body.frame_pose(link, self.measured(), matrix(self.statuses[-1].root_pose))

    def arrive(self, link, T_world_link, tolerance=0.002):
        """Waits until the robot itself, and not only the command, has the link there."""
        self.status(
            lambda _: np.abs(self.measured_pose(link) - T_world_link)[:3, 3].max() < tolerance,
        )

    @contextmanager
    def aiming(self, targets, frame_id=""):
        """Streams a target for each link. Their values may be changed meanwhile."""
        with ExitStack() as streams:
            for link in targets:
                streams.enter_context(
                    self.ros.streaming(
                        PoseStamped,
                        f"{TRACKER}/targets/{link}",
                        lambda now, link=link: stamped_pose(targets[link], frame_id, now),
                    )
                )
            yield
