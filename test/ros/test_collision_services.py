"""The collision services, other bodies, and the monitor."""

import math

import numpy as np
import pytest
from body_tools_msgs.msg import CollisionStatus, LinkPair
from numpy.testing import assert_allclose
from ros_network import QUERY, joint_state, named, pair_set, positions_of, stamped_pose, xyz
from shared_models import matrix_of
from small_models import block, saved
from visualization_msgs.msg import Marker, MarkerArray

import body_tools

BODY = body_tools.load(body_tools.DEMO_MODEL)
STANDING = named(BODY, BODY.standard_pose)
CROSSED = {**STANDING, "L_HIP_R": -0.25}
FEET = frozenset(("L_ANKLE_R", "R_ANKLE_R"))
# The head is a ball.
HEAD_CENTER, HEAD_RADIUS = (BODY.frame_pose("HEAD", BODY.standard_pose) @ [0.01, 0, 0.08, 1])[:3], 0.1


@pytest.fixture(scope="module")
def server(module_ros):
    module_ros.start(QUERY, body_tools.DEMO_MODEL)
    return module_ros


def above_the_head(gap):
    """The pose of a block that is 0.1 m thick."""
    return matrix_of(HEAD_CENTER + np.array([0, 0, HEAD_RADIUS + gap + 0.05]), [0, 0, 0, 1])


def test_a_pair_is_explained_and_a_request_adds_rules(server):
    asked = [LinkPair(first="NECK_Y", second="L_KNEE"), LinkPair(first="L_ANKLE_R", second="R_ANKLE_R")]
    neck, feet = server.must("get_collision_pairs", explain=asked).verdicts
    line = next(
        n
        for n, text in enumerate(body_tools.DEMO_MODEL.read_text().splitlines(), 1)
        if "disabled_links" in text
    )
    assert not neck.checked and f"mannequin.body:{line}" in neck.reason and feet.checked
    rules = "[{disabled_link_group: [L_ANKLE_R, R_ANKLE_R]}]"
    assert FEET not in pair_set(server.must("get_collision_pairs", extra_rules=rules).pairs)
    assert FEET not in pair_set(
        server.must("check_collisions", state=joint_state(CROSSED), extra_rules=rules).colliding
    )
    assert FEET in pair_set(server.must("check_collisions", state=joint_state(CROSSED)).colliding)


def test_first_hit_and_many_poses(server):
    assert len(server.must("check_collisions", state=joint_state(CROSSED), first_only=True).colliding) == 1
    reply = server.must(
        "check_poses", states=[joint_state(STANDING), joint_state(CROSSED)], find_distances=True
    )
    assert list(reply.collision_free) == [True, False] and reply.distances[0] > 0 == reply.distances[1]


def test_a_motion_cannot_pass_through_a_sheet(server):
    sheet = saved(server.folder, "sheet.body", block([0.3, 0.3, 0.001]))
    place = matrix_of([0.45, 0.25, BODY.frame_pose("L_SHOULDER_P", BODY.standard_pose)[2, 3]], [0, 0, 0, 1])
    server.must("add_body", name="sheet", model_file=str(sheet), pose=stamped_pose(place))
    start, end = joint_state({}), joint_state({"L_SHOULDER_P": -2.6})
    assert all(server.must("check_poses", states=[start, end]).collision_free)
    reply = server.must("check_motion", start=start, end=end)
    server.must("remove_body", name="sheet")
    assert not reply.collision_free and 0 < reply.fraction < 1 and reply.colliding[0].second == "sheet/TOP"
    assert server.must("check_motion", start=start, end=end).collision_free


def test_a_body_is_added_moved_and_removed(server):
    shelf, pair = saved(server.folder, "shelf.body", block([1, 1, 0.1])), frozenset(("HEAD", "shelf/TOP"))
    assert server.must(
        "add_body", name="shelf", model_file=str(shelf), pose=stamped_pose(above_the_head(0.002))
    ).bodies == ["shelf"]
    reply = server.must("check_collisions", find_nearest=True, margin=0.003)
    assert reply.collision_free and pair_set(near.pair for near in reply.within_margin) == {pair}
    assert reply.nearest[0].distance == pytest.approx(0.002, abs=1e-7)
    assert_allclose(xyz(reply.nearest[0].first_point), HEAD_CENTER + np.array([0, 0, HEAD_RADIUS]), atol=1e-5)

    server.must("move_body", name="shelf", pose=stamped_pose(matrix_of([0, 0, 0.2], [0, 0, 0, 1]), "HEAD"))
    assert pair_set(server.must("check_collisions").colliding) == {pair}
    assert server.must("remove_body", name="shelf").bodies == []
    assert server.must("check_collisions").collision_free


def test_ik_avoids_collisions_or_names_the_pair(server):
    into_the_other_foot = {
        "link": "l_sole",
        "target": stamped_pose(BODY.frame_pose("r_sole", BODY.standard_pose)),
    }
    assert not server.must(
        "check_collisions", state=server.must("solve_ik", **into_the_other_foot).solution
    ).collision_free
    reply = server.call("solve_ik", avoid_collisions=True, **into_the_other_foot)
    assert (reply.success, reply.reason) == (False, "collision")
    assert {name[:2] for name in pair_set(reply.colliding).pop()} == {"L_", "R_"}

    far = stamped_pose(matrix_of([3, 0, 0], [0, 0, 0, 1]))
    assert server.call("solve_ik", link="l_sole", target=far, avoid_collisions=True).reason == "out_of_reach"
    step = stamped_pose(matrix_of([0.05, 0, 0.05], [0, 0, 0, 1]), "l_sole")
    solution = server.must("solve_ik", link="l_sole", target=step, avoid_collisions=True).solution
    assert (
        server.must("check_collisions", state=solution).collision_free and positions_of(solution) != STANDING
    )


def test_bodies_rules_and_switches_as_parameters(ros):
    shelf = {
        "model_file": str(saved(ros.folder, "shelf.body", block([1, 1, 0.1]))),
        "pose": above_the_head(-0.01)[:3, 3].tolist(),
    }
    bodies = {
        "other_bodies": ["shelf", "ghost"],
        "other_body": {
            "shelf": shelf,
            "ghost": {**shelf, "pose": list(shelf["pose"]), "collision_detection": False},
        },
    }
    ros.start(QUERY, body_tools.DEMO_MODEL, "/a", self_collision_detection=False, **bodies)
    ros.start(QUERY, body_tools.DEMO_MODEL, "/b", collision_rules="[{disabled_links: [HEAD]}]", **bodies)
    ros.start(QUERY, body_tools.DEMO_MODEL, "/c", collision_detection=False)
    colliding = ros.must("a/check_collisions", state=joint_state(CROSSED)).colliding
    assert pair_set(colliding) == {frozenset(("HEAD", "shelf/TOP"))}
    assert ros.must("b/check_collisions").collision_free
    assert "no pair is checked" in ros.must("c/check_collisions").message
    assert "cannot be honoured" in ros.call("c/solve_ik", link="l_sole", avoid_collisions=True).message


def test_the_monitor_never_calls_stale_states_clear(ros):
    ros.start(QUERY, body_tools.DEMO_MODEL, monitor_rate=20, monitor_margin=0.003)
    statuses, markers = (
        ros.listen(CollisionStatus, "collision_status"),
        ros.listen(MarkerArray, "collision_markers"),
    )

    def wait_for(state):
        statuses.clear()
        return ros.wait(lambda: next((status for status in statuses if status.state == state), None))

    ros.wait(lambda: len(statuses) > 2)
    assert all(status.state == CollisionStatus.STALE and math.isnan(status.distance) for status in statuses)
    positions = dict(STANDING)
    with ros.driving(positions):
        assert wait_for(CollisionStatus.CLEAR).distance > 0.003
        shelf = saved(ros.folder, "shelf.body", block([1, 1, 0.1]))
        ros.must("add_body", name="shelf", model_file=str(shelf), pose=stamped_pose(above_the_head(0.002)))
        near = wait_for(CollisionStatus.NEAR)
        assert near.distance == pytest.approx(0.002, abs=1e-7) and near.header.frame_id == "WAIST"
        points = [near.pairs[0].first_point, near.pairs[0].second_point]
        assert_allclose(
            xyz(points[0]) + BODY.T_world_root[:3, 3], HEAD_CENTER + np.array([0, 0, 0.1]), atol=1e-5
        )
        ros.wait(lambda: markers and markers[-1].markers[0].points == points)
        positions.update(CROSSED)
        assert FEET in pair_set(pair.pair for pair in wait_for(CollisionStatus.COLLIDING).pairs)
    assert "stale" in wait_for(CollisionStatus.STALE).message
    ros.wait(lambda: markers[-1].markers[0].action == Marker.DELETE)


def test_a_missing_mesh_fails_every_collision_query_but_not_fk(ros):
    text = body_tools.DEMO_MODEL.read_text().replace(
        "- { type: IMU,", "- { type: Resource, uri: lost.stl }\n      - { type: IMU,"
    )
    ros.start(QUERY, saved(ros.folder, "model.body", text), monitor_rate=20)
    statuses = ros.listen(CollisionStatus, "collision_status")
    for service, fields in (
        ("check_collisions", {}),
        ("solve_ik", {"link": "l_sole", "avoid_collisions": True}),
    ):
        reply = ros.call(service, **fields)
        assert not reply.success and "lost.stl" in reply.message
    ros.must("compute_fk")
    status = ros.wait(lambda: statuses)[-1]
    assert status.state == CollisionStatus.FAILED and "lost.stl" in status.message


def test_the_rules_parameter_names_bodies_that_come_and_go(ros):
    rules = "[{disabled_link_group: [HEAD, shelf/Root]}, {enabled_links: [L_WRIST_R]}]"
    node = ros.start(QUERY, body_tools.DEMO_MODEL, collision_rules=rules)
    assert "'shelf/Root'" in ros.wait_for_log(node, "has no effect until such a body is added")
    slab = {"primitive": "box", "sizes": [1.0, 1.0, 0.1], "pose": stamped_pose(above_the_head(-0.01))}
    for name in "shelf", "roof":
        ros.must("add_body", name=name, **slab)
    ros.must("attach_body", name="ring", link="L_WRIST_R", primitive="sphere", sizes=[0.01])
    pairs = pair_set(ros.must("get_collision_pairs").pairs)
    assert frozenset(("HEAD", "roof/Root")) in pairs and frozenset(("HEAD", "shelf/Root")) not in pairs
    assert frozenset(("L_WRIST_R", "ring/Root")) not in pairs
    other = saved(ros.folder, "shelf.body", block([1, 1, 0.1]))
    assert "collision_rules" in ros.call("add_body", name="shelf", model_file=str(other)).message
    ros.must("remove_body", name="shelf")
    assert frozenset(("HEAD", "roof/Root")) in pair_set(ros.must("check_collisions").colliding)


def test_links_with_nothing_to_check_are_named_or_use_their_visual_shapes(ros):
    ball = '<geometry><sphere radius="0.1"/></geometry>'
    text = (
        f'<robot name="r"><link name="arm"><collision>{ball}</collision></link>'
        f'<link name="hand"><visual>{ball}</visual></link><joint name="wrist" type="continuous">'
        '<parent link="arm"/><child link="hand"/></joint></robot>'
    )
    model, options = saved(ros.folder, "r.urdf", text), {"default_chain_level": 0, "discovery_time": 0}
    blind = ros.start(QUERY, model, "/a", **options)
    assert "'hand'" in ros.wait_for_log(blind, "no collision shapes")
    assert ros.must("a/check_collisions").collision_free
    for namespace, links in ("b", ["hand"]), ("c", ["all"]):
        seeing = ros.start(QUERY, model, f"/{namespace}", collision_from_visual=links, **options)
        assert not ros.must(f"{namespace}/check_collisions").collision_free
        assert "no collision shapes" not in seeing.log


def test_balance_needs_no_other_body_to_be_placed(ros):
    lost = {"primitive": "sphere", "sizes": [0.1], "frame_id": "nowhere"}
    ros.start(QUERY, body_tools.DEMO_MODEL, other_bodies=["lost"], other_body={"lost": lost})
    assert "cannot place the body 'lost'" in ros.call("check_collisions").message
    alone = ros.must("get_support").center_of_mass.z
    ros.must("attach_body", name="hat", link="HEAD", primitive="sphere", sizes=[0.1], mass=3.0)
    assert ros.must("get_support").center_of_mass.z > alone
