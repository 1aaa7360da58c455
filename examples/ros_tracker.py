"""Start the nodes with the tracker, enable it, and have a hand draw a circle.

This script also plays the robot: it publishes each command back as the measured state. On a robot the driver
does that, and only `draw_a_circle` is needed.
"""

import math
import os
import subprocess
import sys
import time

import rclpy
from body_tools_msgs.msg import TrackerStatus
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import JointState
from std_srvs.srv import SetBool

import body_tools
from body_tools.ros.node.discovery import loopback_environment


def play_the_robot(node):
    body = body_tools.load(body_tools.DEMO_MODEL)
    positions = dict(zip(body.joint_names, body.standard_pose.tolist(), strict=True))
    publisher = node.create_publisher(JointState, "joint_states", 1)

    def obey(command):
        positions.update(zip(command.name, command.position, strict=True))

    def measure():
        state = JointState(name=list(positions), position=list(positions.values()))
        state.header.stamp = node.get_clock().now().to_msg()
        publisher.publish(state)

    node.create_subscription(JointState, "joint_commands", obey, 1)
    node.create_timer(0.01, measure)


def spin_until(node, condition):
    deadline = time.monotonic() + 60
    while not condition():
        if time.monotonic() > deadline:
            sys.exit("the tracker did not respond")
        rclpy.spin_once(node, timeout_sec=0.01)


def draw_a_circle(node):
    statuses = []
    node.create_subscription(TrackerStatus, "body_tracker/status", statuses.append, 1)
    targets = node.create_publisher(PoseStamped, "body_tracker/targets/L_WRIST_R", 1)
    enable = node.create_client(SetBool, "body_tracker/enable")
    spin_until(node, lambda: len(statuses) > 10 and enable.service_is_ready())
    answer = enable.call_async(SetBool.Request(data=True))
    spin_until(node, answer.done)
    print(answer.result().message)
    if not answer.result().success:
        sys.exit(1)

    def aim():
        target, angle = PoseStamped(), 2 * time.monotonic()
        target.header.frame_id = "example/base_footprint"
        point = target.pose.position
        point.x, point.y, point.z = 0.3, 0.25 + 0.05 * math.cos(angle), 1.05 + 0.05 * math.sin(angle)
        targets.publish(target)

    timer, end = node.create_timer(0.01, aim), time.monotonic() + 3
    spin_until(node, lambda: time.monotonic() > end and statuses[-1].state == TrackerStatus.TRACKING)
    print(f"{statuses[-1].message}, {1000 * statuses[-1].position_error:.0f} mm from the target")

    timer.cancel()
    spin_until(node, lambda: statuses[-1].state != TrackerStatus.TRACKING)
    print(statuses[-1].message)


# Stay on this machine, under names that no real robot uses.
os.environ.update(loopback_environment())
serve = [sys.executable, "-m", "body_tools", "serve", body_tools.DEMO_MODEL, "--tracker", "--ros-args"]
settings = ["frame_prefix:=example/", "position_only_links:=[L_WRIST_R]"]
nodes = subprocess.Popen(
    [*serve, "-r", "__ns:=/example", *(word for each in settings for word in ("-p", each))]
)
try:
    rclpy.init()
    client = rclpy.create_node("client", namespace="/example")
    play_the_robot(client)
    draw_a_circle(client)
finally:
    nodes.terminate()
    nodes.wait()
    rclpy.try_shutdown()
