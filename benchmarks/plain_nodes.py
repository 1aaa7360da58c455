"""The ROS benchmarks' peers, written the usual rclpy way: message objects, callbacks and `spin`."""

import contextlib
import pickle
import sys
from pathlib import Path

import numpy as np
import rclpy
from geometry_msgs.msg import TransformStamped
from rclpy.executors import ExternalShutdownException
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
from tf2_msgs.msg import TFMessage

import body_tools


def state_publisher(node, model_file):
    """Only the links, with no checks, and right only for hinges with no rest rotation, as ours are."""
    joints = body_tools.load(model_file).joints
    slots = {joint.joint_name: slot for slot, joint in enumerate(joints)}
    axes = np.array([joint.axis for joint in joints])
    offsets = [joint.T_parent_link[:3, 3].tolist() for joint in joints]
    # What tf2_ros.TransformBroadcaster does.
    publisher = node.create_publisher(TFMessage, "/tf", 100)

    def on_joint_state(state):
        order, halves = [slots[name] for name in state.name], np.array(state.position)[:, None] / 2
        turns = np.hstack([axes[order] * np.sin(halves), np.cos(halves)]).tolist()
        transforms = []
        for slot, xyzw in zip(order, turns, strict=True):
            edge = TransformStamped()
            edge.header.stamp, edge.header.frame_id = state.header.stamp, joints[slot].parent
            edge.child_frame_id = joints[slot].name
            p, r = edge.transform.translation, edge.transform.rotation
            p.x, p.y, p.z = offsets[slot]
            r.x, r.y, r.z, r.w = xyzw
            transforms.append(edge)
        publisher.publish(TFMessage(transforms=transforms))

    node.create_subscription(JointState, "joint_states", on_joint_state, qos_profile_sensor_data)


def ready_made_server(node, replies_file):
    """Answers each service at once, with a reply that it holds."""
    for name, (kind, reply) in pickle.loads(Path(replies_file).read_bytes()).items():
        node.create_service(kind, f"ready_made/{name}", lambda _request, _reply, reply=reply: reply)


if __name__ == "__main__":
    rclpy.init(args=[])
    plain_node = rclpy.create_node(f"plain_{sys.argv[1]}")
    {"state_publisher": state_publisher, "ready_made_server": ready_made_server}[sys.argv[1]](
        plain_node, sys.argv[2]
    )
    # SIGTERM shuts rclpy down under the callback, which then raises RCLError, a RuntimeError.
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException, RuntimeError):
        rclpy.spin(plain_node)
    plain_node.destroy_node()
