"""Add an obstacle and a held tool, reload the robot's model, and read the world as any other node can.

On a robot the nodes are already running, and only `call` and `place_and_read` are needed.
"""

import os
import subprocess
import sys

import rclpy
from body_tools_msgs.msg import World
from body_tools_msgs.srv import AddBody, AttachBody, CheckCollisions, ReloadModel
from geometry_msgs.msg import PoseStamped
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.task import Future

import body_tools
from body_tools.ros.node.discovery import loopback_environment


def call(node, name, kind, /, **fields):
    client = node.create_client(kind, name)
    if not client.wait_for_service(timeout_sec=60):
        sys.exit(f"the service {name} did not appear")
    future = client.call_async(kind.Request(**fields))
    rclpy.spin_until_future_complete(node, future, timeout_sec=60)
    reply = future.result()
    if reply is None or not reply.success:
        sys.exit(f"{name} failed: {reply.message if reply else 'no reply'}")
    return reply


def place_and_read(node):
    pose = PoseStamped()
    pose.pose.position.x, pose.pose.position.z = 0.1, 0.85
    call(node, "add_body", AddBody, name="visitor", model_file=str(body_tools.DEMO_MODEL), pose=pose)
    call(node, "attach_body", AttachBody, name="ball", primitive="sphere", sizes=[0.03], link="L_WRIST_R")

    print("Every node now runs the model", call(node, "reload_model", ReloadModel).model_id)
    check = call(node, "check_collisions", CheckCollisions, find_contacts=True)
    print("After the reload the robot is", "free" if check.collision_free else "still in collision")
    for contact in check.contacts[:1]:
        print(f"{contact.pair.first} is {-contact.distance:.3f} m deep in {contact.pair.second}")

    # The topic is latched, so a subscriber that comes late gets the present world.
    heard, latched = Future(), QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    node.create_subscription(World, "body_world", heard.set_result, latched)
    rclpy.spin_until_future_complete(node, heard, timeout_sec=60)
    if not heard.done():
        sys.exit("nothing came on body_world")
    for body in heard.result().bodies:
        print(f"body_world has '{body.name}' at x = {body.pose.position.x} m in {body.link or 'the world'}")


# Stay on this machine, under names that no real robot uses.
os.environ.update(loopback_environment())
serve = [sys.executable, "-m", "body_tools", "serve", body_tools.DEMO_MODEL]
nodes = subprocess.Popen([*serve, "--ros-args", "-r", "__ns:=/obstacles", "-p", "frame_prefix:=obstacles/"])
try:
    rclpy.init()
    place_and_read(rclpy.create_node("client", namespace="/obstacles"))
finally:
    nodes.terminate()
    nodes.wait()
    rclpy.try_shutdown()
