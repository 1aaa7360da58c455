"""A simulated robot, as a program: its joints follow commands late, and it publishes them at 200 Hz.

    lagging_driver.py COMMAND_TYPE POSITIONS_AS_JSON [JOINT ...]

The joints are the order of a Float64MultiArray. A JointState on `pushes` holds joints at other values.
"""

import json
import math
import signal
import sys
import time
from collections import deque

import rclpy
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory

DELAY, TIME_CONSTANT, PERIOD = 0.02, 0.03, 0.005

READERS = {
    "JointState": (JointState, lambda message: (message.name, message.position)),
    "JointTrajectory": (JointTrajectory, lambda message: (message.joint_names, message.points[0].positions)),
    "Float64MultiArray": (Float64MultiArray, lambda message: (sys.argv[3:], message.data)),
}


def main():
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    (kind, read), positions = READERS[sys.argv[1]], json.loads(sys.argv[2])
    goals, pushed, under_way, last = dict(positions), {}, deque(), time.monotonic()
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node("driver")
    publisher = node.create_publisher(JointState, "joint_states", 10)

    def tick():
        nonlocal last
        now = time.monotonic()
        while under_way and under_way[0][0] <= now:
            goals.update(under_way.popleft()[1])
        share, last = 1 - math.exp((last - now) / TIME_CONSTANT), now
        for name, goal in (goals | pushed).items():
            positions[name] += share * (goal - positions[name])
        state = JointState(name=list(positions), position=[float(value) for value in positions.values()])
        state.header.stamp = node.get_clock().now().to_msg()
        publisher.publish(state)

    def hear(message):
        under_way.append((time.monotonic() + DELAY, dict(zip(*read(message), strict=True))))

    node.create_subscription(kind, "joint_commands", hear, 1)
    node.create_subscription(
        JointState, "pushes", lambda push: pushed.update(zip(push.name, push.position, strict=True)), 1
    )
    node.create_timer(PERIOD, tick)
    rclpy.spin(node)


if __name__ == "__main__":
    main()
