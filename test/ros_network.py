"""Runs the nodes as processes in a private ROS domain, with a plain rclpy client beside them."""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest import mock

import body_tools_msgs.srv
import numpy as np
import rclpy
import yaml
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Pose, PoseStamped, TransformStamped
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile
from ros_domains import private_domain
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import JointState
from shared_models import PROJECT, matrix_of
from tf2_msgs.msg import TFMessage

from body_tools.ros.entry import PARENT_VARIABLE

STATE, QUERY, POSE = "body_state_publisher", "body_query_server", "body_pose_publisher"
LATCHED = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
SECOND = 10**9
# Generous, for a loaded machine: a passing test never waits this long.
PATIENCE = 60.0

_SERVICE_TYPES = {
    name.lower(): kind for name, kind in vars(body_tools_msgs.srv).items() if isinstance(kind, type)
}


def stamp_of(nanoseconds):
    return Time(sec=nanoseconds // SECOND, nanosec=nanoseconds % SECOND)


def nanoseconds_of(message):
    return message.header.stamp.sec * SECOND + message.header.stamp.nanosec


def joint_state(positions, stamp=0, **fields):
    state = JointState(name=list(positions), position=[float(x) for x in positions.values()], **fields)
    state.header.stamp = stamp_of(stamp)
    return state


def named(body, q):
    return dict(zip(body.joint_names, q, strict=True))


def positions_of(state):
    return dict(zip(state.name, state.position, strict=True))


def xyz(point):
    return np.array([point.x, point.y, point.z])


def matrix(message):
    """Of a Pose or a TransformStamped."""
    if isinstance(message, Pose):
        p, r = message.position, message.orientation
    else:
        p, r = message.transform.translation, message.transform.rotation
    return matrix_of(xyz(p), [r.x, r.y, r.z, r.w])


def fill(point, quaternion, T):
    point.x, point.y, point.z = T[:3, 3].tolist()
    quaternion.x, quaternion.y, quaternion.z, quaternion.w = Rotation.from_matrix(
        np.array(T[:3, :3])
    ).as_quat()


def stamped_pose(T, frame_id="", stamp=0):
    message = PoseStamped()
    message.header.frame_id, message.header.stamp = frame_id, stamp_of(stamp)
    fill(message.pose.position, message.pose.orientation, T)
    return message


def edge(parent, child, T, stamp):
    message = TransformStamped(child_frame_id=child)
    message.header.frame_id, message.header.stamp = parent, stamp_of(stamp)
    fill(message.transform.translation, message.transform.rotation, T)
    return message


def pair_set(pairs):
    return {frozenset((pair.first, pair.second)) for pair in pairs}


class _WithoutAliases(yaml.SafeDumper):
    """ROS refuses aliases in a parameter file."""

    def ignore_aliases(self, data):
        return True


class Process(subprocess.Popen):
    def __init__(self, command, environment, log_file):
        self._log_file = log_file
        with log_file.open("wb") as log:
            super().__init__(command, env=environment, stdout=log, stderr=log, start_new_session=True)

    @property
    def log(self):
        return self._log_file.read_text(errors="replace")

    @property
    def children(self):
        return Path(f"/proc/{self.pid}/task/{self.pid}/children").read_text().split()


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


class Network:
    """On leaving, it checks that no process printed a traceback."""

    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self._held = ExitStack()
        domain = self._held.enter_context(private_domain())
        self.environment = {
            **os.environ,
            **domain,
            "PYTHONPATH": os.pathsep.join([str(PROJECT), os.environ.get("PYTHONPATH", "")]),
            # So that the nodes end even if the tests are killed.
            PARENT_VARIABLE: str(os.getpid()),
            "ROS_LOG_DIR": str(folder / "log"),
            "XDG_CACHE_HOME": str(folder / "cache"),
        }
        self._context = rclpy.Context()
        with mock.patch.dict(os.environ, domain):
            self._context.init([], initialize_logging=False)
            self.node = rclpy.create_node(
                "test_client", context=self._context, start_parameter_services=False
            )
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._clients, self._publishers = {}, {}
        self._may_exit, self._stopped = False, []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.send_signal(signal.SIGINT)
        for process in self.processes:
            try:
                process.wait(20)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.shutdown()
        self._held.close()
        assert not [process.log for process in self.processes if "Traceback" in process.log]

    def run(self, *command):
        log_file = self.folder / f"{len(self.processes)}.log"
        self.processes.append(Process([str(word) for word in command], self.environment, log_file))
        return self.processes[-1]

    def start(self, program, model="", namespace="/", python=("-m", "body_tools.ros.entry"), **parameters):
        # A first server has no world to wait for, and most tests would spend that time asleep.
        if program == QUERY and not self.processes:
            parameters.setdefault("discovery_time", 0)
        values = {"/**": {"ros__parameters": {"model_file": str(model), **parameters}}}
        file = self.folder / f"{len(self.processes)}.yaml"
        file.write_text(yaml.dump(values, Dumper=_WithoutAliases, allow_unicode=True))
        arguments = "--ros-args", "--params-file", file, "-r", f"__ns:={namespace}"
        return self.run(sys.executable, *python, program, *arguments)

    def wait(self, condition, what=""):
        """Spins until `condition()` is true, and returns its value."""
        deadline = time.monotonic() + PATIENCE
        while not (value := condition()):
            ended = not self._may_exit and any(
                process.poll() is not None for process in self.processes if process not in self._stopped
            )
            if ended or time.monotonic() > deadline:
                logs = "\n".join(process.log for process in self.processes)
                raise AssertionError(f"waited in vain for {what or condition}\n{logs}")
            self._executor.spin_once(0.01)
        return value

    def spin(self, seconds):
        end = time.monotonic() + seconds
        self.wait(lambda: time.monotonic() > end)

    def stop(self, process, number=signal.SIGTERM):
        """The exit status after a signal."""
        self._stopped.append(process)
        process.send_signal(number)
        return process.wait(PATIENCE)

    def wait_for_restart(self, name):
        """Asks until the node answers. A killed one stays in the graph a while, and swallows requests."""
        for _ in range(int(2 * PATIENCE)):
            answer, end = self.ask(f"{name}/get_parameters", GetParameters), time.monotonic() + 0.5
            self.wait(lambda answer=answer, end=end: answer.done() or time.monotonic() > end)
            if answer.done():
                return
        raise AssertionError(f"{name} did not come back")

    def stop_without_orphans(self, process, number):
        """The exit status, once its children have ended too. Ctrl-C goes to the whole group."""
        children, self._may_exit = process.children, True
        (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
        self.wait(lambda: not any(map(is_running, children)), "the children to end")
        return process.wait(PATIENCE)

    def wait_for_log(self, process, text):
        """The first line that holds `text`."""
        return self.wait(lambda: next((line for line in process.log.splitlines() if text in line), ""), text)

    def listen(self, kind, topic, qos=100):
        """A list that fills up with the topic's messages."""
        messages = []
        self.node.create_subscription(kind, topic, messages.append, qos)
        return messages

    def publisher(self, kind, topic, qos=100):
        if topic not in self._publishers:
            self._publishers[topic] = self.node.create_publisher(kind, topic, qos)
        return self._publishers[topic]

    @contextmanager
    def streaming(self, kind, topic, make):
        """Publishes `make(now)` at 50 Hz for the length of the block."""
        publisher, stop = self.publisher(kind, topic), threading.Event()

        def loop():
            while not stop.wait(0.02):
                publisher.publish(make(time.time_ns()))

        thread = threading.Thread(target=loop)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def driving(self, positions, topic="joint_states"):
        """`positions` may be changed meanwhile."""
        return self.streaming(JointState, topic, lambda now: joint_state(dict(positions), now))

    def ask(self, service, kind=None, /, **fields):
        """The future of a call. One of our own types is found from the service's name."""
        kind = kind or _SERVICE_TYPES[service.rpartition("/")[2].replace("_", "")]
        if service not in self._clients:
            self._clients[service] = self.node.create_client(kind, service)
        self.wait(self._clients[service].service_is_ready, service)
        return self._clients[service].call_async(kind.Request(**fields))

    def call(self, service, kind=None, /, **fields):
        answer = self.ask(service, kind, **fields)
        self.wait(answer.done, f"a reply from {service}")
        return answer.result()

    def must(self, service, /, **fields):
        reply = self.call(service, **fields)
        assert reply.success, reply.message
        return reply

    def call_until(self, condition, service, /, **fields):
        return self.wait(lambda: condition(reply := self.call(service, **fields)) and reply, service)

    def set_parameter(self, node, name, value):
        parameters = [Parameter(name, value=value).to_parameter_msg()]
        return self.call(f"{node}/set_parameters", SetParameters, parameters=parameters).results[0]

    def text_parameter(self, node, name):
        return self.call(f"{node}/get_parameters", GetParameters, names=[name]).values[0].string_value


class TfListener:
    """Keeps every transform, and composes them itself."""

    def __init__(self, network, joint_states="joint_states", driver_qos=100):
        self._network = network
        self.driver = network.publisher(JointState, joint_states, driver_qos)
        self.moving_messages = network.listen(TFMessage, "/tf")
        self.static_messages = network.listen(TFMessage, "/tf_static", LATCHED)

    @property
    def static(self):
        messages = self._network.wait(lambda: self.static_messages, "/tf_static")
        return {edge.child_frame_id: edge for message in messages for edge in message.transforms}

    @property
    def moving(self):
        return [edge for message in self.moving_messages for edge in message.transforms]

    def at(self, stamp):
        return {edge.child_frame_id: edge for edge in self.moving if nanoseconds_of(edge) == stamp}

    def send(self, positions, stamp, **fields):
        self.driver.publish(joint_state(positions, stamp, **fields))

    def exchange(self, positions, stamp=None, **fields):
        """The moving transforms that a joint state causes. It is sent again until discovery is done."""
        stamp, next_try = stamp or time.time_ns(), [0.0]

        def answer():
            if time.monotonic() > next_try[0]:
                next_try[0] = time.monotonic() + 0.25
                self.send(positions, stamp, **fields)
            return self.at(stamp)

        return self._network.wait(answer, "/tf")

    def look_up(self, moving, target, source):
        edges = {**self.static, **moving}

        def from_top(frame):
            if frame not in edges:
                return frame, np.eye(4)
            top, T_top_parent = from_top(edges[frame].header.frame_id)
            return top, T_top_parent @ matrix(edges[frame])

        (top, T_top_target), (same_top, T_top_source) = from_top(target), from_top(source)
        assert top == same_top, f"{target} and {source} are not connected"
        return np.linalg.inv(T_top_target) @ T_top_source
