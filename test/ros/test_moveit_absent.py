"""What the query server does about MoveIt where moveit_msgs is not installed, or is not needed."""

import sys

import numpy as np
import pytest
import rclpy
from body_tools_msgs.srv import ComputeFK
from ros_network import QUERY

import body_tools
from body_tools.geometry.transforms import transform
from body_tools.ros.world.description import OtherBody, World
from body_tools.ros.world.messages import WorldWriter, world_of
from body_tools.ros.world.shapes_model import Piece, ShapesModel

WITHOUT_MOVEIT_MSGS = (
    "-c",
    "import runpy, sys; sys.modules['moveit_msgs'] = None; "
    "runpy.run_module('body_tools.ros.entry', run_name='__main__')",
)


@pytest.mark.parametrize(
    ("namespace", "moveit_namespace", "words"),
    [
        ("/", "moveit", "needs the package moveit_msgs"),
        ("/", "/", "/compute_fk is this node's own service"),
        ("/r1", "/r1/", "/r1/compute_fk is this node's own service"),
        ("/", "move it", "cannot be 'move it'"),
    ],
)
def test_a_namespace_that_cannot_be_served_stops_the_start(namespace, moveit_namespace, words, ros):
    server = ros.start(
        QUERY, body_tools.DEMO_MODEL, namespace, WITHOUT_MOVEIT_MSGS, moveit_namespace=moveit_namespace
    )
    assert server.wait(60) == 2
    assert words in server.log


def test_move_group_in_our_namespace_is_warned_of(ros):
    server = ros.start(QUERY, body_tools.DEMO_MODEL, "/r1", WITHOUT_MOVEIT_MSGS)
    ros.must("r1/get_standard_pose")
    assert "move_group" not in server.log
    node = rclpy.create_node("move_group", namespace="/r1", context=ros.node.context)
    assert "docs/migration.md" in ros.wait_for_log(server, "uses /r1/compute_fk with another type")
    node.destroy_node()


def test_our_own_fk_can_be_renamed_to_run_beside_move_group(ros):
    node = rclpy.create_node("move_group", context=ros.node.context)
    remap = "--ros-args", "-r", "compute_fk:=body_compute_fk"
    serve = ros.run(sys.executable, "-m", "body_tools", "serve", body_tools.DEMO_MODEL, *remap)
    assert ros.call("body_compute_fk", ComputeFK, frames=["HEAD"]).success
    # The server looks for move_group every two seconds.
    ros.spin(2.5)
    assert "/compute_fk" not in dict(ros.node.get_service_names_and_types())
    assert "move_group" not in serve.log
    node.destroy_node()


def test_an_object_of_shapes_reaches_other_nodes_whole():
    triangle = Piece("mesh", [0, 0, 0, 1, 0, 0, 0, 0.1, 0], [0, 1, 2], transform((0, 0, 1 / 3)))
    model = ShapesModel.of(
        [triangle, Piece("cone", [0.1, 0.2], [], np.eye(4))], {"tip": transform((1, 2, 3))}
    )
    copy = world_of(WorldWriter().message(World({"tool": OtherBody(model, np.eye(4))}))).bodies["tool"]
    assert copy.model == model and copy.model.frames["tip"][:3, 3].tolist() == [1, 2, 3]
    mesh, cone = copy.body.root.collision_shapes
    assert (mesh.transform[2, 3], mesh.geometry.vertices[2, 1], cone.geometry.height) == (1 / 3, 0.1, 0.2)
