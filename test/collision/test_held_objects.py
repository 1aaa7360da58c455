"""Held objects, allowed contacts, bare primitives, static bodies, and links with nothing to check."""

import itertools
import json
import pickle
import sys
import warnings

import numpy as np
import pytest
from collision_models import body_of, link, loose, random_pose, random_robot, random_shape, real_checker
from model_files import load_model
from numpy.testing import assert_allclose
from small_models import saved

import body_tools
from body_tools import InputError
from body_tools.cli.main import main
from body_tools.collision import CollisionChecker, CollisionRule, UncheckedContactWarning
from body_tools.geometry.primitives import Box, Capsule, Sphere
from body_tools.geometry.shapes import Shape
from body_tools.geometry.transforms import transform

BODY = load_model("demo")
Q, CHECKER, DEMO = BODY.standard_pose, CollisionChecker(BODY), str(body_tools.DEMO_MODEL)
FLOOR = Shape(Box((9, 9, 0.2)), transform((0, 0, -0.099)))
BELOW_THE_HAND = (0, 0, -0.2, 0, 0, 0, 1)

# Its hand can be seen, but has no collision shape.
MITTEN = """<robot name="mitten">
  <link name="chest"><collision><geometry><box size="0.4 0.4 0.4"/></geometry></collision></link>
  <link name="arm"/>
  <link name="hand"><visual><geometry><sphere radius="0.05"/></geometry></visual></link>
  <joint name="reach" type="prismatic"><parent link="chest"/><child link="arm"/><axis xyz="1 0 0"/>
    <limit lower="0" upper="1" effort="1" velocity="1"/></joint>
  <joint name="wrist" type="fixed"><parent link="arm"/><child link="hand"/></joint>
</robot>"""


@pytest.mark.parametrize("seed", range(10))
def test_a_held_object_is_where_a_body_placed_at_its_link_would_be(seed):
    rng = np.random.default_rng(seed)
    robot, thing, offset = random_robot(rng), random_robot(rng, 3), random_pose(rng, 0.3)
    world = CollisionChecker(robot).with_body("crate", random_shape("mesh", rng), random_pose(rng, 1))
    own = rng.uniform(-1, 1, len(thing.joints))
    held = world.with_attached("tool", thing, "L6", offset, ["L2"], q=own).with_body(
        "ball", Sphere(0.2), movable=True
    )
    poses, T = rng.uniform(-1, 1, (4, len(robot.joints))), random_pose(rng, 0.5)
    for q, row in zip(poses, held.batch_colliding(poses, T), strict=True):
        placed = world.with_body("tool", thing, robot.frame_pose("L6", q, T) @ offset, own)
        placed = (
            placed.with_body("ball", Sphere(0.2), movable=True)
            .with_allowed("tool", "L6")
            .with_allowed("L2", "tool")
        )
        assert held.pairs == placed.pairs
        assert held.colliding(q, T) == placed.colliding(q, T) == list(itertools.compress(held.pairs, row))
        found, wanted = (
            {each.pair: each.distance for each in one.within(q, np.inf, T)} for one in (held, placed)
        )
        assert found == pytest.approx(wanted, abs=1e-8)
    assert held.without_attached("tool").without_body("ball").pairs == world.pairs
    assert pickle.loads(pickle.dumps(held)).colliding(q, T) == held.colliding(q, T)


def test_a_held_rod_cannot_swing_through_a_post():
    arm = body_of(link("base"), link("hand", "base", "revolute"))
    checker = CollisionChecker(arm).with_body("post", Box((0.001, 0.001, 1)), transform((0.9, 0, 0)))
    holding = checker.with_attached("rod", Box((1, 0.001, 0.001)), "hand", transform((0.5, 0, 0)))
    assert not holding.batch_collides([[-1], [1]]).any() and checker.motion_collision([-1], [1]) is None
    contact = holding.motion_collision([-1], [1])
    assert (contact.pair, contact.fraction) == (("post/Root", "rod/Root"), pytest.approx(0.4994, abs=2e-4))
    assert (checker.needed_joints, holding.needed_joints) == ((), ("hand",))
    assert holding.with_robot_pairs_only().pairs == holding.pairs


def assert_motion_agrees_with_samples(checker, start, end, samples):
    """Returns whether the motion collides."""
    contact = checker.motion_collision(start, end)
    fractions = np.linspace(0, 1 if contact is None else contact.fraction, samples)
    colliding = checker.batch_collides(start + fractions[:, None] * (end - start))
    if contact is None or contact.fraction > 0:
        assert not colliding.any()
    if contact is not None:
        near = checker.within(start + contact.fraction * (end - start), 1.001e-4)
        assert contact.pair in [each.pair for each in near]
    return contact is not None


@pytest.mark.parametrize("seed", range(10))
def test_swept_objects_on_random_robots_miss_nothing(seed):
    rng = np.random.default_rng(seed)
    checker = CollisionChecker(random_robot(rng), self_collision=False)
    checker = checker.with_attached(
        "tool", random_shape("mesh", rng), "L8", random_pose(rng, 1), checker.body.link_names
    )
    for name in ("mesh", "cone", "box"):
        checker = checker.with_body(name, random_shape(name, rng), random_pose(rng, 1.2))
        checker = checker.with_allowed(name, "")
    ends = rng.uniform(-2, 2, (25, 2, len(checker.body.joints)))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UncheckedContactWarning)
        outcomes = [assert_motion_agrees_with_samples(checker, *pair, 600) for pair in ends]
    assert not all(outcomes)


@pytest.mark.slow
@pytest.mark.parametrize("model", ["example/panda.urdf", "humanoids/g1/g1.yaml", "humanoids/h2/H2.urdf"])
def test_swept_objects_on_real_meshes_miss_nothing(model):
    checker, rng = real_checker(model), np.random.default_rng(0)
    body = checker.body
    hand = max((joint.name for joint in body.joints), key=lambda name: len(body.ancestors(name)))
    wrist = [
        hand,
        *body.ancestors(hand)[:3],
        *(link.name for link in body.links if link.parent == body.link(hand).parent or link.parent == hand),
    ]
    checker = checker.with_attached(
        "rod", Capsule(0.01, 0.6).tessellate(), hand, (0.15, 0, 0, 0, 0, 0, 1), wrist
    )
    poses = rng.uniform(body.lower_limits, body.upper_limits, (300, len(body.joints)))
    free = poses[~checker.batch_collides(poses)][:25]
    outcomes = [assert_motion_agrees_with_samples(checker, *pair, 300) for pair in itertools.pairwise(free)]
    assert any(outcomes) and not all(outcomes)


def test_ik_keeps_a_held_object_clear():
    checker = CHECKER.with_attached("pole", Box((0.03, 0.03, 0.5)), "L_WRIST_R", BELOW_THE_HAND)
    checker = checker.with_allowed("pole", "")
    target = BODY.frame_pose("L_WRIST_R", Q)
    wall = checker.with_body("wall", Box((0.3, 0.3, 0.05)), target @ transform((0, 0, -0.4)))
    wall = wall.with_allowed("wall", "")
    solver = body_tools.IKSolver(BODY, "L_WRIST_R")
    assert solver.solve(target, avoid_collisions=wall.without_attached("pole"))
    assert solver.solve(target, avoid_collisions=wall).colliding_pair == ("pole/Root", "wall/Root")


def test_balance_needs_the_joints_above_a_held_mass_on_a_massless_link(tmp_path):
    body = body_tools.load(
        saved(
            tmp_path,
            "pointer.body",
            """format: ChoreonoidBody
format_version: 2.0
name: pointer
root_link: hip
links:
  - {name: hip, joint_type: free, mass: 1}
  - {name: foot, parent: hip, joint_type: revolute, joint_id: 0, joint_axis: Y, mass: 1}
  - {name: finger, parent: hip, joint_type: revolute, joint_id: 1, joint_axis: Y, mass: 0}
foot_links: [{link: foot, sole_center: [0, 0, 0]}]
""",
        )
    )
    holding = CollisionChecker(body).with_attached("weight", Sphere(0.04), "finger", BELOW_THE_HAND, mass=2)
    assert body_tools.Balance(body).required_joints == ("foot",)
    assert body_tools.Balance(body, holding).required_joints == ("foot", "finger")


def test_a_held_mass_moves_the_centre_of_mass():
    checker = CHECKER.with_attached("weight", Sphere(0.04), "L_WRIST_R", BELOW_THE_HAND, mass=6)
    at = (BODY.frame_pose("L_WRIST_R", Q) @ (0, 0, -0.2, 1))[:3]
    wanted = (BODY.mass * BODY.center_of_mass(Q) + 6 * at) / (BODY.mass + 6)
    assert_allclose(checker.body_with_attached.center_of_mass(Q), wanted, atol=1e-12)
    assert_allclose(body_tools.Balance(BODY, checker).support().center_of_mass, wanted, atol=1e-12)
    middle = body_tools.Balance(BODY).zmp_target("middle")[:2]
    for result in (
        body_tools.Balance(BODY).move_center_of_mass(avoid_collisions=checker),
        body_tools.Balance(BODY, checker).move_center_of_mass(),
    ):
        assert result.success
        assert_allclose(
            checker.body_with_attached.center_of_mass(result.q, result.T_world_root)[:2], middle, atol=2e-6
        )


def test_soles_may_rest_on_the_floor():
    room = CHECKER.with_body("floor", FLOOR)
    feet = [("L_ANKLE_R", "floor/Root"), ("R_ANKLE_R", "floor/Root")]
    assert room.colliding(Q) == feet
    one = room.with_allowed("floor", "L_ANKLE_R")
    assert one.colliding(Q) == feet[1:] and "allowed" in one.explain(*feet[0]).reason
    assert one.with_body_moved("floor", transform((0, 0, 0.001))).colliding(Q) == feet[1:]
    assert one.with_body("floor", FLOOR).colliding(Q) == feet
    assert room.with_allowed("", "floor/Root").pairs == CHECKER.pairs
    assert ("L_KNEE", "R_KNEE") not in CHECKER.with_allowed("R_KNEE", "L_KNEE").pairs


def test_rules_take_the_names_that_queries_return():
    room = CHECKER.with_body("floor", FLOOR)
    pair = room.colliding(Q)[0]
    rule = CollisionRule("disabled_link_group", pair)
    lenient = room.with_rules([rule])
    assert set(room.pairs) - set(lenient.pairs) == {pair} and lenient.explain(*pair).rule is rule
    for undoing in (CollisionRule("enabled_link_group", pair), CollisionRule("enabled_links", pair[1:])):
        assert lenient.with_rules([undoing]).pairs == room.pairs
    assert room.with_rules([CollisionRule("disabled_links", pair[1:])]).pairs == CHECKER.pairs


@pytest.mark.parametrize("seed", range(20))
def test_pairs_and_explain_agree_after_any_changes(seed):
    rng = np.random.default_rng(seed)
    checker = CollisionChecker(random_robot(rng, 4))
    for index in range(14):
        names, bodies = checker.link_names, [*checker.other_bodies, *checker.attached]
        some = tuple(rng.choice(names, 2).tolist())
        thing = random_robot(rng, 3) if rng.random() < 0.4 else Sphere(0.1)
        change = rng.integers(7 if bodies else 3)
        if change in (0, 1):
            switches = dict(zip(("self_collision", "movable"), rng.random(2) < 0.4, strict=True))
            checker = checker.with_body(f"b{index % 5}", thing, **switches)
        elif change == 2:
            checker = checker.with_attached(f"h{index}", thing, "L2", touch_links=some[:1])
        elif change == 3:
            checker = checker.without_body(str(rng.choice(bodies)))
        elif change == 4:
            checker = checker.with_allowed(
                str(rng.choice(bodies)) if rng.random() < 0.5 else some[0], some[1]
            )
        else:
            kind = str(
                rng.choice(["disabled_link_group", "enabled_link_group", "enabled_links", "disabled_links"])
            )
            checker = checker.with_rules([CollisionRule(kind, some)])
        for each in (checker, checker.with_robot_pairs_only()):
            wanted = [
                pair for pair in itertools.combinations(each.link_names, 2) if each.explain(*pair).checked
            ]
            assert sorted(map(sorted, each.pairs)) == sorted(map(sorted, wanted))


def test_a_part_that_is_moved_into_a_table_is_not_skipped_in_silence():
    world = CHECKER.with_body("table", Box((1, 1, 1)), transform((3, 0, 0)))
    world = world.with_body("part", Box((0.2, 0.2, 0.2)).tessellate(), transform((5, 0, 0)))
    pair = "table/Root", "part/Root"
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert world.colliding(Q) == []
        inside = world.with_body_moved("part", transform((3, 0, 0)))
        assert inside.with_switches("part", movable=True).colliding(Q) == [pair]
        assert inside.with_allowed("part", "table").colliding(Q) == []
    with pytest.warns(UncheckedContactWarning, match="'table/Root' touches 'part/Root'.* movable"):
        assert inside.colliding(Q) == []
    assert inside.unchecked_contacts() == [pair]
    assert "movable" in inside.explain(*pair).reason


def test_the_python_work_of_adding_a_body_does_not_grow_with_the_world():
    def calls_to_add_one(count):
        world = CHECKER
        for index in range(count):
            world = world.with_body(f"box{index}", Box((0.1, 0.1, 0.1)), transform((2 + index, 0, 0)))
        world.colliding(Q)
        events = []
        sys.setprofile(lambda *event: events.append(event[1]))
        try:
            world.with_body("new", Sphere(0.1), transform((0, 0, 1))).colliding(Q)
        finally:
            sys.setprofile(None)
        return len(events)

    assert calls_to_add_one(200) == pytest.approx(calls_to_add_one(5), abs=20)


def test_bad_input_names_its_cause_and_changes_nothing():
    checker = CHECKER.with_body("table", Sphere(1)).with_attached("cup", Sphere(0.03), "L_WRIST_R")
    pairs, ball = checker.pairs, Sphere(0.1)
    for call, words in [
        (lambda: checker.with_attached("pen", ball, "L_WRIST"), "did you mean 'L_WRIST_"),
        (lambda: checker.with_attached("pen", ball, "HEAD", touch_links=["HAED"]), "did you mean 'HEAD'"),
        (lambda: checker.with_attached("table", ball, "HEAD"), "'table' is taken"),
        (lambda: checker.with_attached("cup", ball, "HEAD"), "'cup' is taken"),
        (lambda: checker.with_attached("", ball, "HEAD"), "needs a name"),
        (
            lambda: checker.with_attached("pen", ball, "HEAD", transform((np.nan, 0, 0))),
            "T_link_thing.*non-finite",
        ),
        (lambda: checker.with_attached("pen", ball, "HEAD", mass=-1), "mass of 'pen'"),
        (lambda: checker.with_attached("pen", "pen.stl", "HEAD"), "must be a Body"),
        (lambda: checker.with_body("cup", ball), "'cup' is taken"),
        (lambda: checker.with_body("pen", Sphere(np.nan)), "sizes of 'pen'"),
        (lambda: checker.with_body("pen", Box((1, -1, 1))), "sizes of 'pen'"),
        (lambda: checker.with_body_moved("cup", np.eye(4)), "held by the robot"),
        (lambda: checker.without_attached("table"), "unknown held object 'table'"),
        (lambda: checker.with_allowed("tabel", "HEAD"), "did you mean 'table'"),
        (
            lambda: checker.with_body("HEAD", loose(ball)).with_allowed("HEAD", "cup"),
            "both a link and a body",
        ),
        (
            lambda: checker.with_rules([CollisionRule("disabled_links", ("cup/root",))]),
            "did you mean 'cup/Root'",
        ),
        (lambda: CollisionChecker(BODY, collision_from_visual=["HAED"]), "did you mean 'HEAD'"),
    ]:
        with pytest.raises(InputError, match=words):
            call()
    assert checker.pairs == pairs


def test_a_link_with_nothing_to_check_is_named_and_can_use_its_visual_shapes(tmp_path, capsys):
    urdf = saved(tmp_path, "mitten.urdf", MITTEN)
    for command, status in (("check --strict", 1), ("pairs", 0), ("collide", 0)):
        assert main([*command.split(), str(urdf)]) == status
        assert "link 'hand' has visual shapes but no collision shapes" in "".join(capsys.readouterr())
    assert main(["collide", str(urdf), "--collision-from-visual", "all"]) == 1
    assert "no collision shapes" not in capsys.readouterr().err
    for chosen in ("all", ["hand"]):
        sidecar = saved(
            tmp_path, "mitten.yaml", f"model_file: mitten.urdf\ncollision_from_visual: {chosen}\n"
        )
        assert main(["check", "--strict", str(sidecar)]) == 0
        for checker in (
            CollisionChecker(body_tools.load(sidecar)),
            CollisionChecker(body_tools.load(urdf), collision_from_visual=chosen),
        ):
            assert (
                checker.colliding([0.24]) == [("chest", "hand")]
                and checker.colliding([0.26]) == checker.warnings == []
            )
    for text, words in (("[hnad]", "did you mean 'hand'"), ("yes", "a list of links, or all")):
        (warning,) = body_tools.load(
            saved(tmp_path, "bad.yaml", f"model_file: mitten.urdf\ncollision_from_visual: {text}\n")
        ).warnings
        assert words in str(warning) and warning.location.line == 2


@pytest.mark.reference
def test_g1s_fingers_in_its_chest():
    checker = real_checker("humanoids/g1/g1.yaml")
    body = checker.body
    assert {"left_rubber_hand", "right_rubber_hand"} < set(checker.rules.only_visual_links)
    solid = CollisionChecker(body, checker.rules.extra_rules, collision_from_visual="all")
    poses = np.random.default_rng(0).uniform(body.lower_limits, body.upper_limits, (500, len(body.joints)))
    missed = poses[solid.batch_collides(poses) & ~checker.batch_collides(poses)]
    assert any(("left_rubber_hand", "torso_link") in solid.colliding(q) for q in missed)


def test_the_command_takes_primitives_held_objects_and_allowed_pairs(capsys):
    floor = ["--body", "floor=box:9,9,0.2", "pose=0,0,-0.099"]
    assert main(["collide", DEMO, *floor, "--allow", "floor", "R_ANKLE_R", "--json"]) == 1
    (contact,) = json.loads(capsys.readouterr().out)["contacts"]
    assert (contact["first"], contact["distance"]) == ("L_ANKLE_R", pytest.approx(-0.001, abs=1e-4))
    assert_allclose(contact["normal"], [0, 0, -1], atol=1e-6)
    rules = "[{disabled_link_group: [L_ANKLE_R, R_ANKLE_R, floor/Root]}]"
    assert main(["collide", DEMO, *floor, "--rules", rules]) == 0
    cane = [
        "--attach",
        "cane=cylinder:0.01,2",
        "link=L_WRIST_R",
        "touch=L_WRIST_P,L_WRIST_Y,L_ELBOW",
        "mass=1",
    ]
    capsys.readouterr()
    assert main(["collide", DEMO, *floor, "--rules", rules, *cane, "--depth"]) == 1
    assert "depth: floor/Root  cane/Root" in capsys.readouterr().out
    assert (
        main(["collide", DEMO, "--body", "a=sphere:1", "pose=5,0,0", "--body", "b=sphere:1", "pose=6,0,0"])
        == 0
    )
    assert "warning: 'a/Root' touches 'b/Root'" in capsys.readouterr().err
    for words, cause in (
        (["--attach", "cane=sphere:1"], "link=LINK"),
        (["--body", "a=box:1,1"], "X,Y,Z"),
        (["--body", "a=sphere:-1"], "above 0"),
        (["--allow", "HEAD", "flor"], "unknown link or body 'flor'"),
    ):
        assert main(["collide", DEMO, *words]) == 2
        assert cause in capsys.readouterr().err
