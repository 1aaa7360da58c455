"""What the page's controls do, with no page."""

import json
from dataclasses import replace

import numpy as np
import pytest
from loop_models import assert_closed, with_parallel_ankles
from numpy.testing import assert_allclose, assert_array_equal
from shared_models import shared
from small_models import ARM, GRIPPER, QUADRUPED, saved

import body_tools
from body_tools import Balance, CollisionChecker, InputError
from body_tools.cli.main import main
from body_tools.geometry.primitives import Box
from body_tools.geometry.transforms import rotation_from_rpy, transform
from body_tools.viewer.downloads import pose_json, pose_sidecar
from body_tools.viewer.joint_groups import joint_groups
from body_tools.viewer.playback import Playback
from body_tools.viewer.readings import Gauges
from body_tools.viewer.session import Session
from body_tools.viewer.situation import likely_hands
from body_tools.viewer.wording import as_html, status_lines

BODY = body_tools.load(body_tools.DEMO_MODEL)
CHECKER = CollisionChecker(BODY)
FEET = ["L_ANKLE_R", "R_ANKLE_R"]


@pytest.fixture
def session():
    return Session(CHECKER)


def drag(session, name, shift=(0, 0, 0), turn=None):
    """Drag as a mouse would, in several moves, and return where the link was wanted."""
    session.select(name)
    start = session.selected_pose()[:3, 3]
    session.grab(transform(start))
    for share in np.linspace(0, 1, 11):
        R = None if turn is None else rotation_from_rpy(*share * np.array(turn))
        session.drag_to(transform(start + share * np.array(shift), R))
        session.step()
    session.let_go()
    while session.is_moving:
        session.step()
    return start + shift


def poses(session, links):
    return np.array([session.situation.link_pose(link) for link in links])


def status(session, lacking=()):
    readings = Gauges(session.situation.checker).read(session.situation)
    return " ".join(text for _, text in status_lines(session, readings, lacking))


@pytest.mark.parametrize(
    ("link", "shift", "bases"),
    [
        ("WAIST", (0, 0.03, -0.1), FEET),
        ("R_WRIST_R", (0.1, 0, 0.15), ["CHEST", *FEET]),
        ("L_ANKLE_R", (0, 0, 0.1), ["WAIST"]),
    ],
)
def test_a_drag_reaches_its_target_while_the_preset_bases_hold(session, link, shift, bases):
    before, turn = poses(session, bases), poses(session, [link])[0, :3, :3]
    goal = drag(session, link, shift)
    assert_allclose(poses(session, [link])[0], transform(goal, turn), atol=1e-3)
    assert_allclose(poses(session, bases), before, atol=1e-3)
    assert not session.is_missed
    session.undo()
    assert_array_equal(session.situation.q, BODY.standard_pose)


def test_a_link_on_few_joints_follows_a_turn_or_a_shift(session):
    before = poses(session, ["HEAD"])[0]
    drag(session, "HEAD", turn=(0, 0, 0.5))
    assert_allclose(
        poses(session, ["HEAD"])[0, :3, :3], rotation_from_rpy(0, 0, 0.5) @ before[:3, :3], atol=1e-3
    )


def test_an_unreachable_target_says_how_far_and_why_and_the_feet_stay(session):
    feet = poses(session, FEET)
    goal = drag(session, "WAIST", (0, 0.05, 0.3))
    miss = np.linalg.norm(goal - session.situation.T_world_root[:3, 3])
    assert 0.2 < miss < 0.29
    assert f"missed by {miss * 1000:.0f} mm" in status(session) and "KNEE is at its limit" in status(session)
    assert_allclose(poses(session, FEET), feet, atol=1e-3)
    drag(session, "WAIST", (0, 0, -0.1))
    assert "missed" not in status(session)


@pytest.mark.parametrize("whole_body", [False, True])
def test_a_pinned_hand_stays_while_the_waist_moves(session, whole_body):
    session.whole_body = whole_body
    drag(session, "R_WRIST_R", (0.1, -0.05, 0.1))
    session.set_pinned(True)
    held = poses(session, ["R_WRIST_R", *FEET])
    goal = drag(session, "WAIST", (0, 0, -0.06))
    assert_allclose(session.situation.T_world_root[:3, 3], goal, atol=2e-3)
    assert_allclose(poses(session, ["R_WRIST_R", *FEET]), held, atol=1e-3)


def test_the_whole_body_reaches_farther_and_keeps_its_balance(session):
    session.hold_orientation = False
    drag(session, "R_WRIST_R", (0.6, 0, 0))
    assert session.is_missed
    session.undo()
    session.whole_body, feet = True, poses(session, FEET)
    goal = drag(session, "R_WRIST_R", (0.6, 0, 0))
    assert_allclose(poses(session, ["R_WRIST_R"])[0, :3, 3], goal, atol=2e-3)
    drag(session, "R_WRIST_R", (1.5, 0, 0))
    assert "lose its balance" in status(session)
    assert Balance(BODY).support(session.situation.q, session.situation.T_world_root).margin > 0
    assert_allclose(poses(session, FEET), feet, atol=1e-3)


def test_a_box_stops_the_whole_body_but_only_turns_red_under_the_preset(session):
    session.add_box((0.05, 1, 2), (0.4, 0, 1))
    drag(session, "R_WRIST_R", (0.25, 0, 0.2))
    assert "Colliding: R_WRIST_R with box1/Root" in status(session)
    session.undo()
    session.whole_body = True
    drag(session, "R_WRIST_R", (0.4, 0, 0.2))
    assert "R_WRIST_R would touch box1/Root" in status(session) and "No collision" in status(session)


def test_the_whole_body_shifts_its_weight_to_lift_a_foot(session):
    session.whole_body = True
    goal = drag(session, "L_ANKLE_R", (0, 0, 0.1))
    assert_allclose(poses(session, ["L_ANKLE_R"])[0, :3, 3], goal, atol=2e-3)
    support = Balance(BODY).support(session.situation.q, session.situation.T_world_root)
    assert support.feet == ("R_ANKLE_R",) and support.margin > 0
    with pytest.raises(InputError, match="stands on R_ANKLE_R alone"):
        drag(session, "R_ANKLE_R", (0, 0, 0.1))
    assert not session.is_dragging


def test_the_whole_body_can_be_dragged_out_of_a_collision(session):
    session.set_joint(BODY.joint_index("R_SHOULDER_R"), 0.15)
    assert "Colliding" in status(session)
    session.whole_body = True
    drag(session, "R_WRIST_R", (0.05, -0.25, 0.1))
    assert "No collision" in status(session)


def test_a_cover_on_the_pelvis_is_dragged_as_the_pelvis():
    session = Session(CollisionChecker(body := body_tools.load(shared("humanoids/g1/g1.yaml"))))
    feet = poses(session, links := [foot.link for foot in body.feet])
    for session.whole_body in (False, True):
        goal = drag(session, "pelvis_contour_link", (0, 0, -0.05))
        assert_allclose(poses(session, ["pelvis_contour_link"])[0, :3, 3], goal, atol=2e-3)
    assert_allclose(poses(session, links), feet, atol=1e-3)
    assert "hand" in likely_hands(body)[0]


@pytest.mark.parametrize("whole_body", [False, True])
@pytest.mark.parametrize(
    ("name", "text"), [("a.body", ARM), ("g.urdf", GRIPPER), ("q.body", QUADRUPED)], ids=range(3)
)
def test_every_link_of_an_odd_model_can_be_dragged_within_the_limits(name, text, whole_body, tmp_path):
    session = Session(CollisionChecker(body := body_tools.load(saved(tmp_path, name, text))))
    session.whole_body = whole_body
    for link in body.link_names:
        drag(session, link, (0.02, 0.03, 0.04))
        assert (body.lower_limits <= session.situation.q).all() and (
            session.situation.q <= body.upper_limits
        ).all()
        assert status(session)
        session.undo()


@pytest.mark.parametrize("whole_body", [False, True])
def test_a_fixed_root_stays_when_another_link_is_pinned(whole_body, tmp_path):
    session = Session(CollisionChecker(body := body_tools.load(saved(tmp_path, "a.body", ARM))))
    session.whole_body, session.pins = whole_body, ("UPPER",)
    drag(session, "TOOL", 0.05 * session.situation.link_pose("TOOL")[:3, 0])
    drag(session, "TOOL", (0, 0, 0.1))
    assert_allclose(session.situation.T_world_root, body.T_world_root, atol=1e-6)
    assert session.situation.q[:2] == pytest.approx([0, 0.05], abs=1e-3)


def test_a_drag_of_a_fixed_root_says_why_it_stays(tmp_path):
    session = Session(CollisionChecker(body_tools.load(saved(tmp_path, "a.body", ARM))))
    drag(session, "BASE", (0, 0, 0.1))
    assert "missed by 100 mm: no joint that can move lies between it and the world." in status(session)


def test_sliders_and_drags_keep_loops_closed():
    session = Session(CollisionChecker(body := with_parallel_ankles()))
    drag(session, "WAIST", (0.03, 0, -0.08))
    assert_closed(body, session.situation.q)
    for slot in (slot for slot, joint in enumerate(body.joints) if joint.joint_id >= 0):
        session.set_joint(slot, session.situation.q[slot] + 0.02)
    assert_closed(body, session.situation.q)


def test_sliders_keep_to_the_limits_and_one_slide_is_one_undo(session):
    knee, elbow = BODY.joint_index("L_KNEE"), BODY.joint_index("L_ELBOW")
    for slot, value in ((elbow, -1.0), (knee, 1.0), (knee, 1.1), (knee, 99.0)):
        session.set_joint(slot, value)
    assert session.situation.q[knee] == BODY.upper_limits[knee]
    with pytest.raises(InputError):
        session.set_joint(knee, np.nan)
    session.undo()
    assert_array_equal(session.situation.q, BODY.configuration({"L_ELBOW": -1.0}, BODY.standard_pose))
    session.undo()
    with pytest.raises(InputError, match="nothing to undo"):
        session.undo()


def test_every_joint_is_in_one_group_and_the_innermost(tmp_path):
    groups = dict(joint_groups(BODY))
    assert list(groups) == ["TORSO", "NECK", "L_ARM", "R_ARM", "L_LEG", "R_LEG"]
    assert [BODY.joint_names[slot] for slot in groups["NECK"]] == ["NECK_Y", "HEAD"]
    assert sorted(slot for slots in groups.values() for slot in slots) == list(range(30))
    arm = body_tools.load(saved(tmp_path, "a.body", ARM + "link_group: [ { name: TOP, links: [ LOWER ] } ]"))
    assert joint_groups(arm) == [("TOP", [1]), ("Other joints", [0, 2])]
    assert joint_groups(body_tools.load(saved(tmp_path, "a.body", ARM))) == [
        ("shoulder …", [0, 1]),
        ("tail", [2]),
    ]


def test_another_pose_stands_on_the_same_floor(session):
    floor = poses(session, ["l_sole"])[0, 2, 3]
    session.take_pose(BODY.initial_pose)
    assert_array_equal(session.situation.q, BODY.initial_pose)
    assert poses(session, ["l_sole"])[0, 2, 3] == pytest.approx(floor)
    session.show(BODY.standard_pose, transform((3, 0, 2)) @ BODY.T_world_root)
    session.settle_here()
    session.take_pose(BODY.initial_pose)
    assert poses(session, ["l_sole"])[0, 2, 3] == pytest.approx(floor + 2)


def test_the_legged_body_bar(session):
    session.set_stance_width(0.25)
    left, right = poses(session, FEET)[:, :3, 3]
    assert np.linalg.norm(left - right) == pytest.approx(0.25)
    session.mark_zmp("left")
    assert_allclose(session.zmp, left + np.array([0.02, 0, -0.08]), atol=1e-6)
    session.shift_weight_to_zmp()
    now = session.situation
    assert_allclose(BODY.center_of_mass(now.q, now.T_world_root)[:2], session.zmp[:2], atol=1e-3)
    session.set_stance_width(3.0)
    assert "Out of reach" in status(session)


@pytest.mark.parametrize("slope", [0.0, 0.2])
def test_the_readings_equal_the_queries_whatever_came_before(session, slope):
    rng, gauges, balance = np.random.default_rng(1), Gauges(CHECKER), Balance(BODY)
    q, root = (
        BODY.standard_pose,
        transform((0, 0, 0), rotation_from_rpy(slope / 2, slope, 0)) @ BODY.T_world_root,
    )
    for step in range(40):
        q = q + rng.normal(0, 0.04, 30) * (np.arange(30) >= (0 if step % 8 == 7 else 12))
        readings = gauges.read(session.situation.posed(q, root), is_moving=step % 2)
        assert list(readings.colliding) == CHECKER.colliding(q)
        if not readings.colliding:
            assert readings.nearest.distance == pytest.approx(CHECKER.nearest(q).distance, abs=2e-3)
        support = balance.support(q, root)
        assert readings.support.margin == pytest.approx(support.margin, abs=1e-6)
        assert_allclose(readings.support.projection, support.projection, atol=1e-9)


def test_a_box_is_moved_held_carried_and_let_go(session):
    session.add_box((0.06, 0.06, 0.06), (1, 0, 1))
    drag(session, "box1/Root", (0, 0.5, 0))
    assert_allclose(session.selected_pose(), transform((1, 0.5, 1)))
    session.hold_object(hand := likely_hands(BODY)[0])
    grip = np.linalg.inv(poses(session, [hand])[0]) @ session.selected_pose()
    assert hand == "L_WRIST_R" and np.linalg.norm(grip[:3, 3]) < 0.25 and "No collision" in status(session)
    drag(session, hand, (0.1, 0.05, 0.2))
    session.select("box1/Root")
    session.release_object()
    assert_allclose(session.selected_pose(), poses(session, [hand])[0] @ grip, atol=1e-9)
    session.remove_object()
    assert session.situation.objects == () and session.selected is None
    session.undo()
    assert session.situation.objects == ("box1",)
    with pytest.raises(InputError, match="above 0"):
        session.add_box((0.1, 0, 0.1), (0, 0, 0))


def test_a_mesh_that_cannot_be_read_never_shows_as_free(tmp_path):
    mesh = '<collision><geometry><mesh filename="gone.stl"/></geometry></collision>'
    text = GRIPPER.replace(
        '"left"/><link name="right"/>', f'"left">{mesh}</link><link name="right">{mesh}</link>', 1
    )
    said = status(Session(CollisionChecker(body_tools.load(saved(tmp_path, "g.urdf", text)))))
    assert "Collisions are not known" in said and "gone.stl" in said and "No collision" not in said


def test_a_running_robot_cannot_be_posed_and_stale_joints_are_not_called_free():
    session = Session(CHECKER, is_live=True)
    session.follow(BODY.initial_pose)
    session.select("WAIST")
    assert session.selected_pose() is None
    with pytest.raises(InputError, match="running robot"):
        session.set_joint(0, 0.1)
    assert_array_equal(session.situation.q, BODY.initial_pose)
    assert "No fresh joint state for L_KNEE. Collisions and balance are not known" in status(
        session, ["L_KNEE"]
    )


def test_the_downloads_give_the_pose_back(session, tmp_path, capsys):
    drag(session, "WAIST", (0.02, 0.03, -0.1))
    sidecar, data = (
        tmp_path / name for name, _ in (pose_sidecar(session.situation), pose_json(session.situation))
    )
    sidecar.write_bytes(pose_sidecar(session.situation)[1])
    data.write_bytes(pose_json(session.situation)[1])
    again = body_tools.load(sidecar)
    assert_allclose(again.standard_pose, session.situation.q, atol=1e-9)
    assert not again.warnings and len(again.feet) == 2
    assert main(["ik", str(BODY.path), "--pose", str(data), "--support", "--json"]) == 0
    center = json.loads(capsys.readouterr().out)["support"]["center_of_mass"]
    assert_allclose(center, BODY.center_of_mass(session.situation.q, session.situation.T_world_root))


def test_odd_names_stay_text_in_the_downloads_and_the_page(tmp_path):
    text = GRIPPER.replace('"close"', '"&lt;b&gt;: #1 &quot;ü"').replace('"gripper"', '"../&lt;i&gt;"')
    session = Session(CollisionChecker(body_tools.load(saved(tmp_path, "a: #b.urdf", text))))
    session.set_joint(0, 0.05)
    name, content = pose_sidecar(session.situation)
    assert name == "i_pose.yaml"
    assert_allclose(body_tools.load(saved(tmp_path, name, content.decode())).standard_pose, [0.05, -0.04])
    assert "&lt;b&gt;" in as_html([("bad", session.body.joint_names[0])])


def test_a_reload_keeps_the_users_changes_and_shows_a_new_standard_pose(session):
    session.set_joint(BODY.joint_index("L_ELBOW"), -1.0)
    session.select("HEAD")
    session.set_pinned(True)
    session.add_box((0.1, 0.1, 0.1), (1, 0, 1))
    session.hold_object("R_WRIST_R")
    additional = replace(BODY.additional, standard_pose={"L_ELBOW": -0.2, "R_ELBOW": -0.3})
    edited = body_tools.Body("Edited", BODY.links, additional=additional)
    new = session.reloaded(CollisionChecker(edited))
    assert_array_equal(new.situation.q, edited.configuration({"L_ELBOW": -1.0, "R_ELBOW": -0.3}))
    assert new.pins == ("HEAD",) and new.selected == "box1/Root"
    held = (each.situation.checker.attached["box1"].T_link_thing for each in (session, new))
    assert_allclose(*held, atol=1e-12)


def test_a_finding_leads_to_the_moment_of_contact_even_between_two_frames():
    checker = CHECKER.with_body("shelf", Box((0.3, 0.8, 0.03)), transform((0.45, 0, 1)))
    raised = BODY.configuration({"R_SHOULDER_P": -2.4}, BODY.standard_pose)
    playback = Playback(checker, [BODY.standard_pose, BODY.standard_pose, raised], [0, 1, 3])
    playback.advance(1.5)
    assert playback.frame == 1
    playback.advance(2.0)
    assert_array_equal(playback.pose()[0], raised)
    playback.advance(0.1)
    assert playback.frame == 0
    playback.go_to(next(each for each in playback.report.stretches if each.kind == "collision"))
    assert playback.frame == 1 and checker.nearest(*playback.pose()).distance < 1e-3
    assert not playback.reloaded(CHECKER).report.findings
