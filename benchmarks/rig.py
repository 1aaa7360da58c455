"""What the ROS benchmarks share: a 1 kHz driver that also hears TF, a client, and process figures."""

import itertools
import os
import struct
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import rclpy
from body_tools_msgs import srv
from geometry_msgs.msg import PoseStamped
from rclpy.executors import SingleThreadedExecutor
from rclpy.serialization import serialize_message
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import JointState
from tf2_msgs.msg import TFMessage

import body_tools
from benchmarks.models import sr1_or_demo
from benchmarks.timing import PROJECT
from body_tools.ros.node.processes import parameter_arguments, private_ros_environment, running_nodes
from body_tools.ros.node.rclpy_private import take_message
from body_tools.ros.wire.conversions import joint_state_message, pose_message

RATE = 1000
MODEL = sr1_or_demo()


def join_private_domain():
    os.environ.update(private_ros_environment())
    rclpy.init(args=[])


def make_this_process_real_time():
    try:
        for thread in os.listdir("/proc/self/task"):
            os.sched_setscheduler(int(thread), os.SCHED_FIFO | os.SCHED_RESET_ON_FORK, os.sched_param(1))
    except PermissionError:
        print("  the driver may not have real-time priority here, so the delays include its own")


@contextmanager
def our_nodes(*programs, **parameters):
    values = {"model_file": str(MODEL.path), **parameters}
    arguments = [word for name, value in values.items() for word in parameter_arguments(name, value)]
    with open(os.devnull, "wb") as log, running_nodes(programs, arguments, log) as processes:
        yield processes


@contextmanager
def python_process(*arguments):
    process = subprocess.Popen([sys.executable, "-m", *map(str, arguments)], cwd=PROJECT)
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


def cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def megabytes(process, kinds=("VmRSS",)):
    status = dict(line.split(":", 1) for line in Path(f"/proc/{process.pid}/status").read_text().splitlines())
    return sum(int(status[kind].split()[0]) for kind in kinds) * 1024 / 1e6


class Driver:
    """Works on serialised messages, so that it is cheap. A delay ends when DDS hands /tf over."""

    def __init__(self):
        body = body_tools.load(MODEL.path)
        node = rclpy.create_node("driver")
        self.publisher = node.create_publisher(JointState, "joint_states", 10)
        self._tf = node.create_subscription(TFMessage, "/tf", print, 2000, raw=True)
        sway = 0.2 * np.sin(np.linspace(0, 2 * np.pi, RATE, endpoint=False))
        self._states = itertools.cycle(
            [serialize_message(joint_state_message(body, body.standard_pose + by, 0)) for by in sway]
        )

    def stream(self, seconds):
        """The delay in seconds of each message that came back, and how many were sent."""
        sent, delays, count = {}, [], round(seconds * RATE)
        due = time.monotonic()
        for _ in range(count):
            state, now = next(self._states), time.time_ns()
            stamp = struct.pack("=iI", *divmod(now, 10**9))
            sent[stamp] = now
            self.publisher.publish(state[:4] + stamp + state[12:])
            # Like a real driver, it does not make up for a stall with a burst.
            due = max(due + 1 / RATE, time.monotonic())
            time.sleep(max(due - time.monotonic(), 0))
            self._collect(sent, delays)
        deadline = time.monotonic() + 0.1
        while sent and time.monotonic() < deadline:
            time.sleep(0.001)
            self._collect(sent, delays)
        return np.array(delays), count

    def wait_for_tf(self):
        deadline = time.monotonic() + 60
        while not len(self.stream(0.001)[0]):
            if time.monotonic() > deadline:
                sys.exit("error: no TF came")

    def _collect(self, sent, delays):
        while taken := take_message(self._tf):
            if since := sent.pop(taken[0][8:16], None):
                delays.append((taken[1] - since) * 1e-9)


def typical_requests():
    """Each service's type and a request. The joints come from the driver."""
    body = body_tools.load(MODEL.path)
    lowered = body.T_world_root.copy()
    lowered[2, 3] -= 0.03
    target = PoseStamped(pose=pose_message(lowered))
    requests = {
        "solve_ik": (srv.SolveIK, {"link": "WAIST", "target": target}),
        "check_collisions": (srv.CheckCollisions, {}),
        "compute_fk": (srv.ComputeFK, {}),
        "get_collision_pairs": (srv.GetCollisionPairs, {}),
        "get_body_info": (srv.GetBodyInfo, {}),
        "get_standard_pose": (srv.GetStandardPose, {}),
    }
    return {name: (kind, kind.Request(**fields)) for name, (kind, fields) in requests.items()}


class Caller:
    """One service, called the usual way."""

    def __init__(self, name, kind):
        node = rclpy.create_node(f"caller_{name.replace('/', '_')}", start_parameter_services=False)
        self._client, self._executor = node.create_client(kind, name), SingleThreadedExecutor()
        self._executor.add_node(node)
        if not self._client.wait_for_service(60):
            sys.exit(f"error: no service {name}")

    def __call__(self, request):
        answer, deadline = self._client.call_async(request), time.monotonic() + 60
        # Jazzy's spin_until_future_complete grows slower with every call, which would hide any difference.
        while not answer.done():
            self._executor.spin_once(1)
            if time.monotonic() > deadline:
                sys.exit(f"error: no reply from {self._client.srv_name}")
        return answer.result()


def _drive():
    driver = Driver()
    while True:
        driver.stream(600)


def _query_flat_out():
    requests = typical_requests()
    calls = [
        (Caller(name, requests[name][0]), requests[name][1]) for name in ("solve_ik", "check_collisions")
    ]
    for call, request in itertools.cycle(calls):
        call(request)


if __name__ == "__main__":
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    {"drive": _drive, "query": _query_flat_out}[sys.argv[1]]()
