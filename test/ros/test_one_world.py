"""A change of the other bodies that was answered with success is published, and never lost."""

import signal

import body_tools_msgs.msg
from numpy.testing import assert_allclose
from robot_stack import BODY, FAR_AWAY, IN_CHEST, Stack, humanoid
from ros_network import LATCHED, QUERY, STATE, joint_state, matrix, pair_set, stamped_pose
from small_models import ARM, saved


def test_no_move_is_lost_to_a_reload(ros):
    stack, names = Stack(ros), [f"cube{number}" for number in range(60)]
    for name in names:
        stack.add(name, FAR_AWAY)
    for T, expected in [(IN_CHEST, set(names)), (FAR_AWAY, set())] * 2:
        reload = ros.ask(f"{QUERY}/reload_model")
        for name in names:
            stack.move(name, T)
        assert ros.wait(reload.result).success
        assert stack.bodies_in_chest() == expected


def test_the_world_is_latched_for_any_node(ros):
    stack = Stack(ros, [QUERY], world_frame="odom")
    arm = str(saved(ros.folder, "arm.body", ARM))
    ros.must(
        "add_body", name="arm", model_file=arm, state=joint_state({"slide": 0.1}), collision_detection=False
    )
    ros.must("move_body", name="arm", state=joint_state({"shoulder": 0.2}))
    for name in "first", "second":
        stack.add(name, IN_CHEST)
    heard = ros.listen(body_tools_msgs.msg.World, "body_world", LATCHED)
    (world,) = ros.wait(lambda: heard)
    assert world.world_frame == "odom" and [each.model_file for each in world.models] == [
        arm,
        str(stack.cube),
    ]
    assert [(each.name, each.model) for each in world.bodies] == [("arm", 0), ("first", 1), ("second", 1)]
    entry = world.bodies[0]
    assert dict(zip(entry.joint_names, entry.positions, strict=True)) == {"slide": 0.1, "shoulder": 0.2}
    assert not entry.collision_detection
    assert_allclose(matrix(world.bodies[1].pose), IN_CHEST)


def test_a_server_that_restarts_has_every_body_from_its_first_answer(ros):
    cube = {"model_file": str(ros.folder / "cube.body"), "pose": FAR_AWAY[:3, 3].tolist()}
    stack = Stack(ros, other_bodies=["moved", "removed"], other_body={"moved": cube, "removed": cube})
    ros.must("remove_body", name="removed")
    stack.move("moved", IN_CHEST)
    passing = saved(ros.folder, "passing.body", stack.cube.read_text())
    ros.must("add_body", name="added", model_file=str(passing))
    passing.unlink()
    stack.move("added", IN_CHEST)
    stack.restart(QUERY, signal.SIGKILL)
    assert stack.bodies_in_chest() == stack.bodies() == {"moved", "added"}

    # An entry of the parameters that is new or edited counts, since the user restarted the node for it.
    edited = {"moved": cube, "removed": {**cube, "pose": IN_CHEST[:3, 3].tolist()}, "new": cube}
    stack.restart(QUERY, other_bodies=list(edited), other_body=edited)
    assert stack.bodies_in_chest() == {"moved", "added", "removed"}
    assert stack.bodies() == {"moved", "added", "removed", "new"}


def test_a_copy_that_turns_up_late_is_merged(ros):
    stack = Stack(ros)
    for name in "kept", "changed":
        stack.add(name, IN_CHEST)
    stack.nodes[STATE].send_signal(signal.SIGSTOP)
    try:
        stack.restart(QUERY, discovery_time=0)
        stack.add("changed", FAR_AWAY)
        stack.add("new", IN_CHEST)
    finally:
        stack.nodes[STATE].send_signal(signal.SIGCONT)
    ros.wait(lambda: "kept" in stack.bodies())
    assert stack.bodies_in_chest() == {"kept", "new"}


def test_a_change_that_no_other_node_confirms_says_so(ros):
    stack = Stack(ros)
    assert stack.add("cube", FAR_AWAY).success
    ros.stop(stack.nodes[STATE], signal.SIGKILL)
    assert f"{STATE} did not confirm" in stack.move("cube", IN_CHEST).message
    assert stack.bodies_in_chest() == {"cube"}


def test_a_body_keeps_its_place_beside_the_robot_when_a_restart_changes_the_world_frame(ros):
    stack = Stack(ros)
    stack.add("cube", IN_CHEST)
    worlds = ros.listen(body_tools_msgs.msg.World, "body_world", LATCHED)
    stack.restart(QUERY, world_frame="odom")
    (cube,) = ros.wait(lambda: worlds and worlds[-1].world_frame and worlds[-1].bodies)
    assert cube.frame_id == BODY.root.name
    assert_allclose(BODY.T_world_root @ matrix(cube.pose), IN_CHEST, atol=1e-12)
    assert "cannot place the body 'cube'" in ros.call("check_collisions").message


def test_held_objects_primitives_and_allowed_contacts_survive_a_reload_and_a_restart(ros):
    crate = {"primitive": "box", "sizes": [0.1] * 3, "pose": IN_CHEST[:3, 3].tolist(), "movable": True}
    stack = Stack(ros, other_bodies=["crate"], other_body={"crate": crate})
    assert stack.bodies_in_chest() == {"crate"}
    ros.must("allow_contact", first="CHEST", second="crate")
    ros.must("add_body", name="cone", primitive="cone", sizes=[0.1, 0.2], pose=stamped_pose(IN_CHEST))
    hat = {"primitive": "sphere", "sizes": [0.3], "touch_links": ["CHEST"], "mass": 2.0}
    ros.must("attach_body", name="hat", link="HEAD", **hat)

    def answers():
        center = ros.must("get_support").center_of_mass
        return pair_set(ros.must("check_collisions").colliding), round(center.z, 9)

    before = answers()
    assert stack.bodies_in_chest() == {"cone"} and frozenset(("crate/Root", "cone/Root")) in before[0]
    assert any("hat/Root" in pair for pair in before[0])
    ros.must("reload_model")
    assert answers() == before
    stack.restart(QUERY, signal.SIGKILL)
    assert answers() == before

    headless = str(saved(ros.folder, "other.body", humanoid(0.08, head="SKULL")))
    refusal = ros.call("reload_model", model_file=headless)
    assert not refusal.success and "held object 'hat'" in refusal.message and "'HEAD'" in refusal.message
    assert answers() == before
    ros.must("detach_body", name="hat", remove=True)
    ros.must("reload_model", model_file=headless)
