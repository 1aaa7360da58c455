"""The handles for RViz: their logic alone, and their node with a client that does as RViz does."""

import numpy as np
import pytest
import yaml
from numpy.testing import assert_allclose
from rclpy.qos import QoSProfile
from ros_network import LATCHED, POSE, STATE, fill, matrix, positions_of
from sensor_msgs.msg import JointState
from shared_models import SR1, shared
from small_models import saved
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import InteractiveMarkerFeedback as Feedback
from visualization_msgs.msg import InteractiveMarkerUpdate
from visualization_msgs.srv import GetInteractiveMarkers

import body_tools
from body_tools.geometry.transforms import rotation_from_rpy, transform
from body_tools.ros.rviz.displayed_pose import DisplayedPose
from body_tools.ros.rviz.rviz_config import has_marker_server, rviz_config

BODY = body_tools.load(body_tools.DEMO_MODEL)
FEET, HANDS = ("L_ANKLE_R", "R_ANKLE_R"), ("L_WRIST_R", "R_WRIST_R")

needs_the_package = pytest.mark.skipif(
    not has_marker_server(), reason="the ROS package interactive_markers is not installed, and has no wheel"
)


def places(pose, links):
    return np.array([pose.now.link_pose(link) for link in links])


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (SR1, ["WAIST", "LEG_ANKLE_R", "LEG_ANKLE_R", "WRIST", "WRIST"]),
        ("humanoids/g1/g1.yaml", ["pelvis", "ankle_roll", "ankle_roll", "rubber_hand", "rubber_hand"]),
        ("humanoids/t1/T1_serial.urdf", ["Trunk", "foot", "foot", "hand", "hand"]),
    ],
)
def test_the_root_the_feet_and_the_hands_have_handles_with_or_without_presets(model, words):
    pose = DisplayedPose(body_tools.load(shared(model)))
    assert all(word in link for word, link in zip(words, pose.links, strict=True))
    for link in pose.links:
        before = pose.now.q
        pose.drag(
            link, transform((0.01, 0, -0.02 if link == pose.links[0] else 0.02)) @ pose.now.link_pose(link)
        )
        assert not np.array_equal(pose.now.q, before), (link, pose.notice)


def test_links_that_are_fixed_to_each_other_share_one_handle(tmp_path):
    saved(
        tmp_path,
        "arm.urdf",
        """<robot name="arm"><link name="base"/><link name="wrist"/><link name="hand"/>
          <joint name="turn" type="continuous"><parent link="base"/><child link="wrist"/></joint>
          <joint name="flange" type="fixed"><parent link="wrist"/><child link="hand"/></joint></robot>""",
    )
    sidecar = "model_file: arm.urdf\ndefault_ik_setup: {hand: [base], wrist: [base]}\n"
    links = DisplayedPose(body_tools.load(saved(tmp_path, "arm.yaml", sidecar))).links
    assert "hand" in links and "wrist" not in links

    foot = "foot_links: [{link: wrist, sole_center: [0, 0, -0.1]}]"
    links = DisplayedPose(body_tools.load(saved(tmp_path, "leg.yaml", sidecar + foot))).links
    assert "wrist" in links and "hand" not in links


@pytest.mark.parametrize("link", ["WAIST", *FEET, *HANDS])
def test_a_dragged_link_follows_and_the_other_feet_stay(link):
    pose = DisplayedPose(BODY)
    feet = [foot for foot in FEET if foot != link]
    before, shift = places(pose, feet), (0.02, 0, -0.05 if link == "WAIST" else 0.05)
    target = transform(shift) @ pose.now.link_pose(link) @ transform(None, rotation_from_rpy(0, 0, 0.1))
    pose.drag(link, target)
    assert_allclose(pose.now.link_pose(link), target, atol=1e-3)
    assert_allclose(places(pose, feet), before, atol=1e-4)
    assert not pose.notice


def test_a_root_that_is_dragged_too_far_stops_with_the_feet_in_place():
    pose = DisplayedPose(BODY)
    before = places(pose, FEET)
    pose.drag("WAIST", transform((0, 0, 1)) @ BODY.T_world_root)
    assert_allclose(places(pose, FEET), before, atol=1e-4)
    assert "out of reach by 0.9" in pose.notice


def test_the_menu_has_the_balance_functions():
    pose, balance = DisplayedPose(BODY), body_tools.Balance(BODY)
    pose.choose("Centre of mass over", "ZMP mark")
    assert pose.notice == "set the ZMP mark first"
    pose.choose("ZMP mark under", "Right foot")
    pose.choose("Centre of mass over", "ZMP mark")
    assert balance.support(pose.now.q, pose.now.T_world_root, "right").margin > 0.04 and not pose.notice
    pose.choose("Stance width", "0.27 m")
    assert np.ptp(places(pose, FEET)[:, 1, 3]) == pytest.approx(0.27)
    pose.choose("Pose", "Initial")
    pose.choose("Centre of mass over", "Left foot")
    assert "out of reach" in pose.notice
    pose.choose("Pose", "Standard")
    assert np.array_equal(pose.now.q, BODY.standard_pose) and pose.zmp is None


def test_the_config_shows_the_handles_in_a_world_that_stands_still():
    manager = yaml.safe_load(rviz_config(BODY, "r1/", handles=True))["Visualization Manager"]
    displays = {display["Name"]: display for display in manager["Displays"]}
    assert manager["Global Options"]["Fixed Frame"] == "r1/display_world"
    assert manager["Tools"][0]["Class"] == "rviz_default_plugins/Interact"
    assert displays["Handles"]["Interactive Markers Namespace"] == "body_handles"
    assert displays["Floor"]["Offset"]["Z"] == pytest.approx(0, abs=1e-3)
    assert "Interact" not in rviz_config(BODY, "r1/")


@pytest.mark.skipif(has_marker_server(), reason="the ROS package interactive_markers is installed")
def test_the_node_names_the_package_that_it_lacks(ros):
    node = ros.start(POSE, body_tools.DEMO_MODEL, handles=True)
    assert node.wait(60) == 2 and "interactive_markers" in node.log


class Client:
    """Asks for the markers once, and then keeps them up to date from the updates."""

    def __init__(self, ros, namespace=""):
        self.ros, self.topic = ros, f"{namespace}/body_handles"
        self._updates = ros.listen(InteractiveMarkerUpdate, f"{self.topic}/update")
        self._states = ros.listen(JointState, f"{namespace}/joint_states")
        self._feedback = ros.publisher(Feedback, f"{self.topic}/feedback")
        ros.wait(lambda: self._states and self._feedback.get_subscription_count())
        # The server takes no feedback from a new client in a marker's first second.
        ros.spin(1.5)
        answer = ros.call(f"{self.topic}/get_interactive_markers", GetInteractiveMarkers)
        self._number, self._markers = answer.sequence_number, {each.name: each for each in answer.markers}

    @property
    def markers(self):
        for update in (each for each in self._updates if each.seq_num > self._number):
            assert update.seq_num == self._number + 1
            self._number += 1
            self._markers |= {marker.name: marker for marker in update.markers}
            for moved in update.poses:
                self._markers[moved.name].pose = moved.pose
            self._markers = {name: each for name, each in self._markers.items() if name not in update.erases}
        return self._markers

    @property
    def q(self):
        return BODY.configuration(positions_of(self._states[-1]))

    def place(self, name):
        return matrix(self.markers[name].pose)

    def send(self, name, event, T=None, frame="display_world", **fields):
        feedback = Feedback(client_id="test", marker_name=name, event_type=event, **fields)
        feedback.header.frame_id = frame
        fill(feedback.pose.position, feedback.pose.orientation, np.eye(4) if T is None else T)
        self._feedback.publish(feedback)

    def drag(self, name, shift, frame="display_world"):
        start = self.place(name)
        events = Feedback.MOUSE_DOWN, Feedback.POSE_UPDATE, Feedback.POSE_UPDATE, Feedback.MOUSE_UP
        for event, share in zip(events, (0, 0.5, 1, 1), strict=True):
            self.send(name, event, transform(np.multiply(shift, share)) @ start, frame)
        return transform(shift) @ start

    def choose(self, submenu, title):
        entries = self.markers["WAIST"].menu_entries
        (parent,) = (entry.id for entry in entries if entry.title == submenu)
        (entry,) = (entry.id for entry in entries if (entry.parent_id, entry.title) == (parent, title))
        self.send("WAIST", Feedback.MENU_SELECT, menu_entry_id=entry)


def is_near(first, second):
    return np.allclose(first, second, atol=1e-3)


@needs_the_package
def test_dragging_and_the_menu_move_the_pose_in_tf(ros):
    ros.start(STATE, body_tools.DEMO_MODEL, "/r1", frame_prefix="r1/")
    node = ros.start(POSE, body_tools.DEMO_MODEL, "/r1", frame_prefix="r1/", handles=True)
    statics = ros.listen(TFMessage, "/tf_static", QoSProfile(depth=20, durability=LATCHED.durability))
    client, world = Client(ros, "/r1"), "r1/display_world"
    assert set(client.markers) == {"WAIST", *FEET, *HANDS}
    assert {marker.header.frame_id for marker in client.markers.values()} == {world}

    def in_world(link):
        edges = [edge for message in statics for edge in message.transforms if edge.child_frame_id == world]
        return edges and np.linalg.inv(matrix(edges[-1])) @ BODY.frame_pose(link, client.q, np.eye(4))

    foot = client.place("L_ANKLE_R")
    for link, shift in (("L_WRIST_R", (0.05, 0.03, 0.1)), ("WAIST", (0, 0, -0.08))):
        target = client.drag(link, shift, world)
        ros.wait(lambda link=link, target=target: is_near(in_world(link), target), link)
    ros.wait(lambda: all(is_near(client.place(link), in_world(link)) for link in client.markers))
    assert is_near(in_world("L_ANKLE_R"), foot)

    client.choose("ZMP mark under", "Left foot")
    ros.wait(lambda: "ZMP mark" in client.markers)
    client.choose("Centre of mass over", "ZMP mark")
    mark = client.place("ZMP mark")[:2, 3]
    ros.wait(lambda: is_near(BODY.center_of_mass(client.q, in_world("WAIST"))[:2], mark))

    client.drag("R_WRIST_R", (3, 0, 0), world)
    ros.wait(lambda: "out of reach" in client.markers["R_WRIST_R"].description)
    ros.wait(lambda: is_near(client.place("R_WRIST_R"), in_world("R_WRIST_R")))
    client.choose("Pose", "Standard")
    ros.wait(lambda: is_near(client.q, BODY.standard_pose) and "ZMP mark" not in client.markers)
    assert ros.stop(node) == 0 and "Traceback" not in node.log


@needs_the_package
def test_bad_feedback_a_driver_and_a_reload(ros):
    node = ros.start(POSE, body_tools.DEMO_MODEL, handles=True)
    client = Client(ros)
    client.send("WAIST", Feedback.POSE_UPDATE, transform((np.nan, 0, 0)))
    client.send("L_WRIST_R", Feedback.POSE_UPDATE, frame="elsewhere")
    client.send("nothing", Feedback.POSE_UPDATE)
    client.send("WAIST", Feedback.MENU_SELECT, menu_entry_id=1)
    client.send("WAIST", Feedback.MENU_SELECT, menu_entry_id=999)
    ros.wait_for_log(node, "non-finite")
    ros.wait_for_log(node, "not 'elsewhere'")
    assert is_near(client.place("WAIST"), BODY.T_world_root)

    driver = ros.node.create_publisher(JointState, "joint_states", 1)
    ros.wait(lambda: not client.markers)
    client.send("WAIST", Feedback.POSE_UPDATE, transform((0, 0, -0.1)) @ BODY.T_world_root)
    ros.spin(0.5)
    ros.node.destroy_publisher(driver)
    ros.wait(lambda: client.markers)
    ros.spin(0.2)
    assert np.array_equal(client.q, BODY.standard_pose) and is_near(client.place("WAIST"), BODY.T_world_root)

    renamed = saved(ros.folder, "new.body", body_tools.DEMO_MODEL.read_text().replace("L_WRIST_R", "L_HAND"))
    ros.must(f"{POSE}/reload_model", model_file=str(renamed))
    ros.wait(lambda: set(client.markers) == {"WAIST", *FEET, "L_HAND", "R_WRIST_R"})
