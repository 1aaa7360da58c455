"""What RViz gets: the description, the markers and its configuration."""

from xml.etree import ElementTree

import numpy as np
import pytest
import yaml
from model_files import model_path
from numpy.testing import assert_allclose
from rclpy.serialization import deserialize_message
from ros_network import LATCHED, QUERY, STATE, TfListener, matrix, named, xyz
from small_models import GRIPPER, saved
from std_msgs.msg import String
from visualization_msgs.msg import Marker, MarkerArray

import body_tools
from body_tools.geometry.shapes import load_shapes
from body_tools.geometry.transforms import transform_points
from body_tools.ros.rviz.rviz_config import rviz_config

BODY = body_tools.load(body_tools.DEMO_MODEL)
STANDING = named(BODY, BODY.standard_pose)

SHAPES = """\
format: ChoreonoidBody
format_version: 2.0
name: Shapes
root_link: BASE
links:
  - name: BASE
    joint_type: fixed
    elements:
      - type: Shape
        geometry: { type: Cylinder, radius: 0.1, height: 0.6 }
        appearance: { material: { diffuse: [ 1, 0, 0 ] } }
      - { type: Transform, translation: [ 1, 0, 0 ], elements: [ { type: Resource, uri: part.stl } ] }
"""
STL = (
    "solid\nfacet normal 0 0 1\nouter loop\n"
    "vertex 0 0 0\nvertex 1 0 0\nvertex 0 2 0\nendloop\nendfacet\nendsolid\n"
)


def on_show(messages):
    """The markers that RViz would hold after these messages, by namespace."""
    held = {}
    for marker in (marker for message in messages for marker in message.markers):
        if marker.action == Marker.DELETEALL:
            held.clear()
        elif marker.action == Marker.DELETE:
            del held[marker.ns, marker.id]
        else:
            held[marker.ns, marker.id] = marker
    return {namespace: [held[key] for key in held if key[0] == namespace] for namespace, _ in held}


def test_the_description_has_tfs_frames_less_the_prefix(ros):
    ros.start(STATE, body_tools.DEMO_MODEL, "/r1", frame_prefix="r1/")
    tf = TfListener(ros, "r1/joint_states")
    frames = {"r1/WAIST", *tf.exchange(STANDING), *tf.static}
    descriptions = ros.listen(String, "r1/robot_description", LATCHED)
    robot = ElementTree.fromstring(ros.wait(lambda: descriptions)[0].data)
    links = {link.get("name") for link in robot.findall("link")}
    assert set(BODY.link_names) <= links and {f"r1/{name}" for name in links} <= frames


def test_a_urdf_under_a_sidecar_is_published_as_it_came(ros):
    saved(ros.folder, "gripper.urdf", GRIPPER)
    ros.start(STATE, saved(ros.folder, "gripper.yaml", "model_file: gripper.urdf\nstandard_pose: [0.02]\n"))
    descriptions = ros.listen(String, "robot_description", LATCHED)
    assert ros.wait(lambda: descriptions)[0].data == GRIPPER


def test_the_geometry_topic_needs_no_files_and_follows_a_reload(ros):
    saved(ros.folder, "part.stl", STL)
    ros.start(QUERY, saved(ros.folder, "shapes.body", SHAPES), frame_prefix="r1_")
    messages = ros.listen(MarkerArray, "body_geometry", LATCHED)
    cylinder, mesh = ros.wait(lambda: on_show(messages))["body_geometry"]
    assert all(marker.frame_locked and marker.header.frame_id == "r1_BASE" for marker in (cylinder, mesh))
    assert (cylinder.type, cylinder.color.r, cylinder.color.g) == (Marker.CYLINDER, 1, 0)
    assert_allclose(abs(matrix(cylinder.pose)[:3, :3] @ xyz(cylinder.scale)), [0.2, 0.6, 0.2], atol=1e-12)
    assert mesh.type == Marker.TRIANGLE_LIST and not mesh.mesh_resource
    assert_allclose([xyz(point) for point in mesh.points], [[1, 0, 0], [2, 0, 0], [1, 2, 0]])

    ros.must(
        f"{QUERY}/reload_model",
        model_file=str(saved(ros.folder, "less.body", SHAPES.rpartition("      - {")[0])),
    )
    ros.wait(lambda: len(on_show(messages)["body_geometry"]) == 1)
    late = ros.listen(MarkerArray, "body_geometry", LATCHED)
    assert len(ros.wait(lambda: on_show(late))["body_geometry"]) == 1


def test_no_visual_mesh_is_read_until_something_subscribes(ros):
    saved(ros.folder, "part.stl", "junk")
    node = ros.start(QUERY, saved(ros.folder, "shapes.body", SHAPES))
    ros.must("get_standard_pose")
    ros.spin(0.5)
    assert "body_geometry" not in node.log
    messages = ros.listen(MarkerArray, "body_geometry", LATCHED)
    assert "part.stl" in ros.wait_for_log(node, "body_geometry")
    assert len(ros.wait(lambda: on_show(messages))["body_geometry"]) == 1


def test_markers_show_the_ghost_the_soles_the_balance_and_collisions(ros):
    ros.start(QUERY, body_tools.DEMO_MODEL)
    ghost, messages = (
        ros.listen(MarkerArray, "standard_pose_markers", LATCHED),
        ros.listen(MarkerArray, "body_markers"),
    )
    for marker in ros.wait(lambda: on_show(ghost))["standard_pose_markers"]:
        assert marker.header.frame_id.removeprefix("standard_pose/") in BODY.link_names
        assert marker.header.frame_id.startswith("standard_pose/") and 0 < marker.color.a < 0.5
    assert set(ros.wait(lambda: on_show(messages))) == {"soles"}
    positions = dict(STANDING)
    with ros.driving(positions):
        outline, plumb_line, _ = ros.wait(lambda: on_show(messages).get("balance"))
        assert_allclose(
            xyz(plumb_line.points[0]), BODY.center_of_mass(BODY.standard_pose, np.eye(4)), atol=1e-9
        )
        assert_allclose([point.z for point in outline.points], -BODY.T_world_root[2, 3], atol=1e-9)
        positions["L_HIP_R"] = -0.25
        (red,) = {
            (m.color.r, m.header.frame_id)
            for m in ros.wait(lambda: on_show(messages).get("colliding/R_ANKLE_R"))
        }
        assert red == (1, "R_ANKLE_R")
    ros.wait(lambda: set(on_show(messages)) == {"soles"})


@pytest.mark.parametrize(
    ("prefix", "shown"), [("", "Robot"), ("r1/", "Robot"), ("r1_", "Robot, without mesh files")]
)
def test_the_config_fits_the_model_and_the_prefix(prefix, shown):
    manager = yaml.safe_load(rviz_config(BODY, prefix))["Visualization Manager"]
    displays = {display["Name"]: display for display in manager["Displays"]}
    assert manager["Global Options"]["Fixed Frame"] == f"{prefix}WAIST"
    assert [name for name in displays if name.startswith("Robot") and displays[name]["Enabled"]] == [shown]
    assert displays["Robot"]["Description Topic"]["Durability Policy"] == "Transient Local"
    assert displays["Robot"]["TF Prefix"] == prefix.rstrip("/")
    farthest = np.linalg.norm(BODY.fk(BODY.standard_pose, np.eye(4))[:, :3, 3], axis=1).max()
    assert 2 * farthest < manager["Views"]["Current"]["Distance"] < 5 * farthest


def test_a_see_through_mesh_with_vertex_colours_has_its_alpha_once(ros):
    text = """#VRML V2.0 utf8
    Shape {
      appearance Appearance { material Material { transparency 0.5 } }
      geometry IndexedFaceSet {
        coord Coordinate { point [0 0 0, 1 0 0, 0 1 0] } coordIndex [0 1 2 -1]
        color Color { color [1 0 0, 0 1 0, 0 0 1] }
      }
    }"""
    saved(ros.folder, "part.wrl", text)
    ros.start(QUERY, saved(ros.folder, "shapes.body", SHAPES.replace("part.stl", "part.wrl")))
    messages = ros.listen(MarkerArray, "body_geometry", LATCHED)
    _, mesh = ros.wait(lambda: on_show(messages))["body_geometry"]
    # RViz multiplies the two, and blends only if the vertices have an alpha.
    assert (mesh.color.a, [color.a for color in mesh.colors]) == (1, [0.5] * 3)


def test_the_geometry_of_a_g1_with_hands_is_small_and_whole(ros):
    model, messages = model_path("example/g1_29dof_with_hand_rev_1_0.urdf"), []
    ros.start(QUERY, model)
    ros.node.create_subscription(MarkerArray, "body_geometry", messages.append, LATCHED, raw=True)
    size = len(ros.wait(lambda: messages)[0])
    assert size < 5e6
    markers = on_show([deserialize_message(messages[0], MarkerArray)])["body_geometry"]
    links = [link for link in body_tools.load(model).links if link.visual_shapes]
    assert [marker.header.frame_id for marker in markers] == [link.name for link in links]
    for marker, link in zip(markers, links, strict=True):
        (shape,) = load_shapes(link.visual_shapes)
        whole = transform_points(shape.transform, shape.geometry.vertices)
        shown = np.array([xyz(point) for point in marker.points])
        assert_allclose([shown.min(0), shown.max(0)], [whole.min(0), whole.max(0)], atol=0.003)
