"""Primitives, held objects, allowed contacts and signed contacts, through the services."""

import math

import numpy as np
import pytest
from body_tools_msgs.msg import CollisionStatus, World
from geometry_msgs.msg import Point, Pose
from numpy.testing import assert_allclose
from ros_network import LATCHED, QUERY, joint_state, matrix, named, pair_set, stamped_pose, xyz
from shared_models import matrix_of
from small_models import block, saved
from visualization_msgs.msg import Marker, MarkerArray

import body_tools

BODY = body_tools.load(body_tools.DEMO_MODEL)
STANDING = named(BODY, BODY.standard_pose)
HAND, RAISED = "L_WRIST_R", {"L_SHOULDER_P": -1.2}
BELOW_HAND = matrix_of([0, 0, -0.3], [0, 0, 0, 1])
BALL = {"primitive": "sphere", "sizes": [0.03]}
# The head is a ball of radius 0.1.
HEAD_CENTER = (BODY.frame_pose("HEAD", BODY.standard_pose) @ [0.01, 0, 0.08, 1])[:3]


def at(position):
    return stamped_pose(matrix_of(position, [0, 0, 0, 1]))


def below_hand(joints):
    return BODY.frame_pose(HAND, BODY.configuration(joints, BODY.standard_pose)) @ BELOW_HAND


def hold(ros, name="ball", **fields):
    return ros.must("attach_body", name=name, link=HAND, pose=stamped_pose(BELOW_HAND).pose, **BALL, **fields)


def colliding(ros, joints=None, **fields):
    reply = ros.must("check_collisions", state=joint_state(joints or {}), **fields)
    return {(pair.first, pair.second) for pair in reply.colliding}


@pytest.fixture(scope="module")
def node(module_ros):
    return module_ros.start(
        QUERY, body_tools.DEMO_MODEL, monitor_rate=20, max_state_age=600, request_time_limit=60
    )


@pytest.fixture
def server(module_ros, node):
    """It removes a test's bodies afterwards."""
    yield module_ros
    module_ros.must("add_body", name="last", **BALL)
    reply = module_ros.must("attach_body", name="last", link=HAND, use_pose=True)
    for name in (*reply.bodies, *reply.held):
        module_ros.must("remove_body", name=name)


def test_a_primitive_stands_upright_and_a_contact_has_depth_and_normal(server):
    post = {"name": "post", "primitive": "cylinder", "sizes": [0.05, 0.4]}
    server.must("add_body", pose=at(np.add(HEAD_CENTER, [0, 0, 0.29])), **post)
    assert not server.must("check_collisions").contacts
    reply = server.must("check_collisions", find_contacts=True, find_nearest=True)
    (contact,) = reply.contacts
    assert (contact.pair.first, contact.pair.second) == ("HEAD", "post/Root")
    assert contact.distance == pytest.approx(-0.01, abs=1e-6) and reply.nearest[0].distance == 0
    assert_allclose(xyz(contact.normal), [0, 0, 1], atol=1e-4)
    assert_allclose(xyz(contact.second_point) - xyz(contact.first_point), [0, 0, -0.01], atol=1e-5)
    wide = server.must("check_collisions", find_contacts=True, margin=0.05)
    assert pair_set(each.pair for each in wide.contacts) == pair_set(each.pair for each in wide.within_margin)


def test_the_monitor_has_signed_contacts_and_a_distance_that_stops_at_zero(server):
    statuses = server.listen(CollisionStatus, "collision_status")
    server.must("add_body", name="ball", pose=at(np.add(HEAD_CENTER, [0, 0, 0.12])), **BALL)
    with server.driving(STANDING):
        status = server.wait(lambda: next((s for s in statuses if s.state == s.COLLIDING), None))
        assert status.distance == status.pairs[0].distance == 0
        assert status.pairs[0].first_point == status.pairs[0].second_point
        assert [each.pair for each in status.contacts] == [each.pair for each in status.pairs]
        assert status.contacts[0].distance == pytest.approx(-0.01, abs=1e-6)
        assert_allclose(xyz(status.contacts[0].normal), [0, 0, 1], atol=1e-4)
        server.must("move_body", name="ball", pose=at(np.add(HEAD_CENTER, [0, 0, 0.131])))
        server.wait(lambda: statuses[-1].distance == pytest.approx(0.001, abs=1e-6))


def test_static_bodies_that_touch_are_reported_until_one_is_movable(server, node):
    for name in "first", "second":
        server.must("add_body", name=name, pose=at([3, 0, 0]), **BALL)
    reply = server.must("check_collisions")
    assert reply.collision_free and pair_set(reply.unchecked) == {frozenset(("first/Root", "second/Root"))}
    assert "movable" in reply.message and "[WARN]" in server.wait_for_log(node, "'first/Root' touches")
    assert "UncheckedContactWarning" not in node.log
    server.must("add_body", name="second", pose=at([3, 0, 0]), movable=True, **BALL)
    reply = server.must("check_collisions")
    assert not (reply.collision_free or reply.unchecked or reply.message)


def test_a_held_object_moves_with_its_link_in_poses_motions_and_ik(server):
    server.must("add_body", name="lamp", pose=stamped_pose(below_hand(RAISED)), **BALL)
    beyond = joint_state({"L_SHOULDER_P": -1.8})
    raised = BODY.configuration(RAISED, BODY.standard_pose)
    reach = {"link": HAND, "target": stamped_pose(BODY.frame_pose(HAND, raised)), "max_restarts": 0}
    reach |= {"seed": joint_state(RAISED), "avoid_collisions": True}
    assert server.must("check_motion", end=beyond).collision_free and server.call("solve_ik", **reach).success
    reply = hold(server)
    assert (reply.bodies, reply.held) == (["lamp"], ["ball"])
    assert not colliding(server) and colliding(server, RAISED) == {("lamp/Root", "ball/Root")}
    assert not server.must("check_motion", end=beyond).collision_free
    assert server.call("solve_ik", **reach).reason == "collision"
    assert server.must("detach_body", name="ball", remove=True).bodies == ["lamp"]
    assert not colliding(server, RAISED)


def test_a_body_is_picked_up_where_it_stands_and_put_down_where_it_is(server):
    cube = str(saved(server.folder, "cube.body", block((0.04, 0.04, 0.04))))
    server.must("add_body", name="cube", model_file=cube, pose=stamped_pose(below_hand(RAISED)))
    worlds = server.listen(World, "body_world", LATCHED)
    server.must("attach_body", name="cube", link=HAND, state=joint_state(RAISED), mass=0.5)
    (entry,) = server.wait(lambda: worlds and [each for each in worlds[-1].bodies if each.link == HAND])
    assert_allclose(matrix(entry.pose), BELOW_HAND, atol=1e-9)
    assert list(entry.mass) == [0.5]
    aside = {"L_SHOULDER_R": 0.8}
    reply = server.must("detach_body", name="cube", state=joint_state(aside))
    assert (reply.bodies, reply.held) == (["cube"], [])
    (entry,) = server.wait(lambda: [each for each in worlds[-1].bodies if not each.link])
    assert_allclose(matrix(entry.pose), below_hand(aside), atol=1e-9)


def test_touch_links_and_allowed_contacts(server):
    big = {"name": "big", "link": HAND, "primitive": "sphere", "sizes": [0.07]}
    server.must("attach_body", **big)
    touched = [link for link, _ in colliding(server)]
    assert touched and HAND not in touched
    server.must("remove_body", name="big")
    server.must("attach_body", touch_links=touched, **big)
    assert not colliding(server)

    floor = {"name": "floor", "primitive": "box", "sizes": [4.0, 4.0, 0.1], "pose": at([0, 0, -0.049])}
    server.must("add_body", **floor)
    left, right = ("L_ANKLE_R", "floor/Root"), ("R_ANKLE_R", "floor/Root")
    assert len(server.must("allow_contact", first="L_ANKLE_R", second="floor").allowed) == 1
    server.must("move_body", name="floor", pose=at([0.1, 0, -0.049]))
    assert colliding(server) == {right}
    assert not colliding(server, extra_rules="[{disabled_link_group: [R_ANKLE_R, floor/Root]}]")
    assert not server.must("allow_contact", first="floor", second="L_ANKLE_R", allowed=False).allowed
    assert colliding(server) == {left, right}
    server.must("allow_contact", second="floor")
    assert not colliding(server)
    server.must("add_body", **floor)
    assert colliding(server) == {left, right}


def test_a_held_mass_moves_the_centre_of_mass_and_shows_in_the_markers(server):
    alone = xyz(server.must("get_support").center_of_mass)
    hold(server, mass=5.0)
    loaded = (BODY.mass * alone + 5 * below_hand({})[:3, 3]) / (BODY.mass + 5)
    assert_allclose(xyz(server.must("get_support").center_of_mass), loaded, atol=1e-9)
    assert_allclose(xyz(server.must("get_zmp_target").point)[:2], loaded[:2], atol=1e-9)
    moved = server.must("move_center_of_mass", over="middle")
    after = server.must("get_support", state=moved.solution, root_pose=moved.root_pose)
    assert after.center_of_mass.y == pytest.approx(0, abs=1e-3)

    messages = server.listen(MarkerArray, "body_markers")

    def shown(namespace):
        return [marker for message in messages for marker in message.markers if marker.ns == namespace]

    with server.driving(STANDING):
        plumb_line = server.wait(lambda: shown("balance"))[1]
    assert_allclose(xyz(plumb_line.points[0]) + BODY.T_world_root[:3, 3], loaded, atol=1e-9)
    ball = shown("held/ball")[0]
    assert (ball.header.frame_id, ball.frame_locked, ball.type) == (HAND, True, Marker.SPHERE)
    assert_allclose(matrix(ball.pose), BELOW_HAND, atol=1e-12)
    server.must("detach_body", name="ball")
    server.wait(lambda: shown("held/ball")[-1].action == Marker.DELETE and shown("other_bodies/ball"))
    assert_allclose(xyz(server.must("get_support").center_of_mass), alone, atol=1e-12)


NEW = {"name": "new", "link": HAND, **BALL}
BAD_REQUESTS = [
    ("add_body", {"name": "new", "primitive": "ball", "sizes": [1.0]}, "unknown primitive 'ball'"),
    ("add_body", {"name": "new", "primitive": "box", "sizes": [1.0]}, "a box takes x, y, z"),
    ("add_body", {"name": "new", "model_file": "a.body", **BALL}, "not both"),
    ("add_body", {"name": "ball", **BALL}, "is taken"),
    ("move_body", {"name": "ball", "use_pose": True}, "is held"),
    ("attach_body", {**NEW, "link": "PAW"}, "'PAW'"),
    ("attach_body", {**NEW, "touch_links": ["PAW"]}, "'PAW'"),
    ("attach_body", {**NEW, "name": "lamp"}, "is taken"),
    ("attach_body", {**NEW, "name": "ball"}, "is taken"),
    ("attach_body", {**NEW, "mass": -1.0}, "mass"),
    ("attach_body", {**NEW, "mass": math.nan}, "mass"),
    ("attach_body", {**NEW, "pose": Pose(position=Point(x=math.nan))}, "non-finite"),
    ("attach_body", {"name": "new", "link": HAND}, "unknown body 'new'"),
    ("attach_body", {"name": "ball", "link": HAND}, "is held"),
    ("detach_body", {"name": "lamp"}, "unknown held object 'lamp'"),
    ("detach_body", {"name": "ball", "state": joint_state({"HEAD": math.inf})}, "non-finite"),
    ("allow_contact", {"first": "PAW", "second": "lamp"}, "'PAW'"),
    ("allow_contact", {"first": "HEAD", "second": "lamp/TOP"}, "'lamp/TOP'"),
    ("allow_contact", {"first": "HEAD", "second": "lamp", "allowed": False}, "no contact"),
    ("allow_contact", {}, "both are empty"),
    ("check_collisions", {"find_contacts": True, "margin": -1.0}, "margin"),
]


def test_a_bad_request_names_its_cause_and_changes_nothing(server):
    server.must("add_body", name="lamp", pose=at([3, 0, 0]), **BALL)
    hold(server)
    worlds = server.listen(World, "body_world", LATCHED)
    before = server.wait(lambda: worlds)[-1].version.revision
    for service, fields, cause in BAD_REQUESTS:
        reply = server.call(service, **fields)
        assert not reply.success and cause in reply.message, (service, fields, reply.message)
    server.must("remove_body", name="lamp")
    assert server.wait(lambda: len(worlds[-1].bodies) == 1 and worlds[-1]).version.revision == before + 1
