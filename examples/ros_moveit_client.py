"""A client that was written for move_group, with nothing changed but the namespace. It needs moveit_msgs.

On a robot the query server is already running, and only `reach` is needed.
"""

import os
import subprocess
import sys

import rclpy
from geometry_msgs.msg import Pose
from moveit_msgs.msg import CollisionObject, MoveItErrorCodes, PositionIKRequest
from moveit_msgs.srv import GetPositionFK, GetPositionIK, GetStateValidity
from shape_msgs.msg import SolidPrimitive

import body_tools
from body_tools.ros.node.discovery import loopback_environment

NAMESPACE = "/example/moveit"


def call(node, name, kind, **fields):
    client = node.create_client(kind, name)
    if not client.wait_for_service(timeout_sec=60):
        sys.exit(f"the service {name} did not appear")
    future = client.call_async(kind.Request(**fields))
    rclpy.spin_until_future_complete(node, future, timeout_sec=60)
    return future.result() or sys.exit(f"{name} gave no reply")


def reach(node):
    (target,) = call(node, "compute_fk", GetPositionFK, fk_link_names=["L_WRIST_R"]).pose_stamped
    target.pose.position.x += 0.1
    target.pose.position.z += 0.1
    request = PositionIKRequest(group_name="L_ARM", pose_stamped=target, avoid_collisions=True)
    ik = call(node, "compute_ik", GetPositionIK, ik_request=request)
    print("compute_ik succeeds:", ik.error_code.val == MoveItErrorCodes.SUCCESS)

    # Perception sees a ball where the hand is to go.
    ball = CollisionObject(id="ball", header=target.header, pose=target.pose, primitive_poses=[Pose()])
    ball.primitives = [SolidPrimitive(type=SolidPrimitive.SPHERE, dimensions=[0.04])]
    objects = node.create_publisher(CollisionObject, "collision_object", 10)
    while not objects.get_subscription_count():
        rclpy.spin_once(node, timeout_sec=0.05)
    objects.publish(ball)
    objects.wait_for_all_acked()

    check = call(node, "check_state_validity", GetStateValidity, robot_state=ik.solution, group_name="L_ARM")
    print("That answer is still valid:", check.valid)
    for contact in check.contacts:
        print(f"  {contact.contact_body_1} is {contact.depth * 1000:.0f} mm deep in {contact.contact_body_2}")
    print(
        "compute_ik now gives the code",
        call(node, "compute_ik", GetPositionIK, ik_request=request).error_code.val,
    )


# Stay on this machine, under names that no real robot uses.
os.environ.update(loopback_environment())
serve = [sys.executable, "-m", "body_tools", "serve", body_tools.DEMO_MODEL, "--ros-args"]
serve += ["-r", "__ns:=/example", "-p", "frame_prefix:=example/", "-p", f"moveit_namespace:={NAMESPACE}"]
nodes = subprocess.Popen(serve)
try:
    rclpy.init()
    reach(rclpy.create_node("client", namespace=NAMESPACE))
finally:
    nodes.terminate()
    nodes.wait()
    rclpy.try_shutdown()
