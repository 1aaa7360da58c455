"""`init` on made-up robots whose names say nothing. Pinocchio judges the poses."""

import made_up_robots as made_up
import numpy as np
import pytest
from made_up_robots import Builder, X, Y, Z

import body_tools
from body_tools.onboarding import propose_sidecar

pin = pytest.importorskip("pinocchio")


def onboard(robot, folder):
    path = robot.save(folder)
    body = propose_sidecar(path).write(folder / "robot.yaml")
    assert body.warnings == ()
    assert ((body.lower_limits <= body.standard_pose) & (body.standard_pose <= body.upper_limits)).all()
    assert body_tools.CollisionChecker(body).colliding(body.standard_pose) == []
    return body, path


def placed_by_pinocchio(path, body):
    """Each link's pose in the standard pose, and the centre of mass."""
    model = pin.buildModelFromUrdf(str(path), pin.JointModelFreeFlyer())
    data, step = model.createData(), np.zeros(model.nv)
    for name, value in zip(body.joint_names, body.standard_pose, strict=True):
        step[model.joints[model.getJointId(name)].idx_v] = value
    q = pin.integrate(model, pin.neutral(model), step)
    pin.framesForwardKinematics(model, data, q)
    poses = {name: data.oMf[model.getFrameId(name, pin.BODY)].homogeneous for name in body.link_names}
    return poses, pin.centerOfMass(model, data, q)


@pytest.mark.parametrize("seed", range(8))
def test_a_humanoid_stands_whatever_its_names_frames_and_size(tmp_path, seed):
    random = np.random.default_rng(seed)
    scale = random.choice((0.2, 1.0, 2.0))
    robot = made_up.humanoid(
        Builder(seed, scale),
        toes=seed % 2,
        waist_above_hips=seed % 4 > 1,
        knee_limits=(0, 2.4) if seed % 3 else (-2, 2),
        hips=random.permutation([X, Y, Z]),
    )
    body, path = onboard(robot, tmp_path)
    names, (poses, center_of_mass) = robot.names, placed_by_pinocchio(path, body)
    assert [foot.link for foot in body.feet] == [names["left foot"], names["right foot"]]
    centers = []
    for foot, side, y in zip(body.feet, ("left", "right"), (0.1, -0.1), strict=True):
        R_zero, place = robot.poses[f"{side} foot"]
        assert place + R_zero @ foot.sole_center / scale == pytest.approx([0.03, y, -0.86], abs=1e-4)
        assert poses[foot.link][:3, :3] == pytest.approx(R_zero, abs=1e-3)
        centers.append((poses[foot.link] @ [*foot.sole_center, 1])[:3])
        hip, knee, ankle = (poses[names[f"{side} {part}"]][0, 3] for part in ("thigh", "shin", "ankle"))
        assert knee - (hip + ankle) / 2 > 0.08 * scale
    assert centers[0][2] == pytest.approx(centers[1][2], abs=1e-4 * scale)
    assert np.mean(centers, axis=0)[:2] == pytest.approx(center_of_mass[:2], abs=1e-3 * scale)

    def group(*roles):
        return tuple(names[role] for role in roles)

    find = body.link_group.find
    assert find("R_ARM").link_names == group("right shoulder", "right arm", "right forearm", "right hand")
    assert find("HEAD").link_names == group("neck", "head")
    assert find("TORSO").link_names == group("pelvis" if seed % 4 > 1 else "chest")
    assert find("L_LEG").link_names[::5] == group("left hip", "left foot")
    assert body.additional.ik_presets[names["left hand"]] == group("chest")
    assert body.additional.ik_presets[body.root.name] == group("left foot", "right foot")
    assert set(body.info["collision_from_visual"]) == set(group("left hand", "right hand"))


def test_knees_that_cannot_bend_forward_bend_back_and_say_so(tmp_path):
    robot = made_up.humanoid(Builder(), knee_limits=(-2, 0))
    body, path = onboard(robot, tmp_path)
    assert placed_by_pinocchio(path, body)[0][robot.names["left shin"]][0, 3] < -0.08
    assert any(
        each.certainty == "unsure" and "backward" in each.text for each in propose_sidecar(path).findings
    )


def test_knees_bend_less_rather_than_lose_a_pair(tmp_path):
    robot = made_up.humanoid(Builder(5))
    # This guard is 6 cm before the thighs, which meet it if they swing forward by 18 degrees.
    robot.add("guard", "pelvis", (0.11, 0, -0.4), box=((0, 0, 0), (0.02, 0.3, 0.02)), mass=0.01)
    body, _ = onboard(robot, tmp_path)
    assert body_tools.CollisionChecker(body).explain(robot.names["guard"], robot.names["left thigh"]).checked
    assert 0.25 < abs(body.standard_pose[body.joint_index(robot.names["left shin"] + "_j")]) < 0.4


def test_locked_knees_are_a_fault_of_the_file(tmp_path):
    robot = made_up.humanoid(Builder(), knee_limits=(0, 0))
    body, path = onboard(robot, tmp_path)
    faults = [each.text for each in propose_sidecar(path).findings if each.certainty == "fault"]
    assert len(body.feet) == 2 and any(
        "cannot move" in text and robot.names["left shin"] in text for text in faults
    )


def test_an_ankle_whose_limit_keeps_the_knee_straight_is_named(tmp_path):
    robot = made_up.humanoid(Builder(), knee_limits=(0, 2.4), ankle_limits=(0, 2), hip_limits=(0, 2))
    faults = [
        each.text for each in propose_sidecar(robot.save(tmp_path)).findings if each.certainty == "fault"
    ]
    assert len(faults) == 1 and robot.names["left ankle"] in faults[0].partition("check the limits of")[2]


@pytest.mark.parametrize("is_across", [False, True])
def test_shapes_that_lie_across_a_leg_are_a_fault_of_the_file(tmp_path, is_across):
    shin = ((-0.16, 0, 0), (0.3, 0.06, 0.06)) if is_across else made_up.SHIN
    robot = made_up.humanoid(Builder(), shin=shin)
    faults = [
        each.text for each in propose_sidecar(robot.save(tmp_path)).findings if each.certainty == "fault"
    ]
    assert [robot.names["left shin"] in text and "across" in text for text in faults] == [True] * is_across


@pytest.mark.parametrize("kind", ["capsule", "cylinder"])
@pytest.mark.parametrize("pitch", [0, 20, 50, 65])
def test_a_foot_that_is_a_rod_lies_on_the_floor(tmp_path, kind, pitch):
    path = tmp_path / "biped.xml"
    path.write_text(
        made_up.biped_on_rods(pitch, f'type="{kind}" size="0.015" fromto="-0.06 0 -0.05 0.12 0 -0.05"')
    )
    body = propose_sidecar(path).write(tmp_path / "robot.yaml")
    ankle, sole = (body.frame_pose(name, body.standard_pose) for name in ("left_foot", "l_sole"))
    assert sole[:3, :3] == pytest.approx(np.eye(3), abs=2e-3)
    assert (sole - ankle)[:3, 3] == pytest.approx([0.03, 0, -0.065], abs=2e-3)


def test_a_sole_frame_that_loading_cannot_level_is_named(tmp_path):
    corners = " ".join(f"{x} {y} {z}" for x in (-0.06, 0.12) for y in (-0.04, 0.04) for z in (-0.06, -0.03))
    text = made_up.biped_on_rods(25, 'type="mesh" mesh="foot"')
    path = tmp_path / "biped.xml"
    path.write_text(
        text.replace("<mujoco>", f'<mujoco><asset><mesh name="foot" vertex="{corners}"/></asset>')
    )
    doubts = [each.text for each in propose_sidecar(path).findings if each.certainty == "unsure"]
    assert any("left_foot_sole, right_foot_sole will not have Z up" in text for text in doubts)


@pytest.mark.parametrize(("way", "wheels"), [(-Z, False), (-X, False), (-Z, True)])
def test_a_quadruped_stands_on_four_level_feet(tmp_path, way, wheels):
    robot = made_up.quadruped(Builder(1), way, wheels)
    body, path = onboard(robot, tmp_path)
    poses, _ = placed_by_pinocchio(path, body)
    heights = []
    for foot, side in zip(body.feet, ("FL", "FR", "HL", "HR"), strict=True):
        assert foot.link == robot.names[f"{side} {'shin' if wheels else 'foot'}"]
        ball = poses[robot.names[f"{side} foot"]][:3, 3]
        assert (poses[foot.link] @ [*foot.sole_center, 1])[:3] == pytest.approx(ball - 0.03 * Z, abs=3e-3)
        assert ball[:2] == pytest.approx(robot.poses[f"{side} thigh"][1][:2], abs=5e-3)
        heights.append(ball[2])
    assert np.ptp(heights) < 1e-3 and -0.38 < heights[0] < -0.25
    assert body_tools.Balance(body).support().margin > 0.1


@pytest.mark.parametrize(
    "build", [made_up.arm_with_gripper, made_up.cart, lambda robot: made_up.humanoid(robot, legs=False)]
)
def test_an_arm_a_wheeled_base_and_a_torso_get_no_feet(tmp_path, build):
    robot = build(Builder(2))
    body, _ = onboard(robot, tmp_path)
    assert body.feet == ()
    if "link 0" in robot.names:
        assert body.link_group.find("ARM").link_names == tuple(robot.names[f"link {n}"] for n in range(6))


def test_a_pair_that_never_touched_is_still_checked(tmp_path):
    robot = made_up.humanoid(Builder(3))
    body, path = onboard(robot, tmp_path)
    before = body_tools.CollisionChecker(body_tools.load(path), collision_from_visual="all").pairs
    assert tuple(sorted([robot.names["head"], robot.names["left foot"]])) in before
    assert body_tools.CollisionChecker(body).pairs == before


def test_an_arm_that_starts_in_itself_is_moved_and_stays_checked(tmp_path):
    robot = Builder(4)
    robot.add("base", None, (0, 0, 0), box=((0, 0, 0), (0.3, 0.3, 0.1)))
    robot.add("upper", "base", (0, 0, 0.1), Z)
    robot.add("lower", "upper", (0, 0, 0.5), Y, ball=((0.05, 0, -0.42), 0.04))
    body, path = onboard(robot, tmp_path)
    assert body_tools.CollisionChecker(body_tools.load(path)).colliding(body.initial_pose)
    assert len(body_tools.CollisionChecker(body).pairs) == 1
