"""Start the nodes, and call their IK and collision services from a plain rclpy client.

On a robot the nodes are already running, and only `call` and `crouch` are needed.
"""

import os
import subprocess
import sys

import rclpy
from body_tools_msgs.srv import CheckCollisions, ComputeFK, GetStandardPose, SolveIK
from geometry_msgs.msg import PoseStamped

import body_tools
from body_tools.ros.node.discovery import loopback_environment


def call(node, name, kind, **fields):
    client = node.create_client(kind, name)
    if not client.wait_for_service(timeout_sec=60):
        sys.exit(f"the service {name} did not appear")
    future = client.call_async(kind.Request(**fields))
    rclpy.spin_until_future_complete(node, future, timeout_sec=60)
    reply = future.result()
    if reply is None or not reply.success:
        sys.exit(f"{name} failed: {reply.message if reply else 'no reply'}")
    return reply


def crouch(node):
    standard = call(node, "get_standard_pose", GetStandardPose).pose
    waist = call(node, "compute_fk", ComputeFK, state=standard, frames=["WAIST"]).poses[0]
    print(f"The waist is {waist.position.z:.3f} m high")

    # The model's preset holds both feet when the waist moves. No service moves the robot.
    waist.position.z -= 0.08
    ik = call(node, "solve_ik", SolveIK, link="WAIST", target=PoseStamped(pose=waist), seed=standard)
    print(f"solve_ik: {ik.message}, with the waist at {ik.root_pose.position.z:.3f} m")

    check = call(node, "check_collisions", CheckCollisions, state=ik.solution)
    print("check_collisions:", "free" if check.collision_free else check.colliding)


# Stay on this machine, under names that no real robot uses.
os.environ.update(loopback_environment())
serve = [sys.executable, "-m", "body_tools", "serve", body_tools.DEMO_MODEL]
nodes = subprocess.Popen([*serve, "--ros-args", "-r", "__ns:=/example", "-p", "frame_prefix:=example/"])
try:
    rclpy.init()
    crouch(rclpy.create_node("client", namespace="/example"))
finally:
    nodes.terminate()
    nodes.wait()
    rclpy.try_shutdown()
