"""Weight shifts, stance width, ZMP targets and the support polygon."""

from dataclasses import replace

import numpy as np
import pytest
from ik_models import (
    FEET,
    HUMANOIDS,
    MANNEQUIN,
    X,
    Y,
    Z,
    at_rest,
    chain,
    changed,
    joint,
    placed,
    pose,
)
from model_files import load_model
from shared_models import SR1

from benchmarks.ik_sweep import is_near, reference_pose, within_limits
from body_tools import Balance, Body, IKError, IKSolver
from body_tools.model.additional import AdditionalInfo, Foot
from body_tools.model.parts import Link

BALANCE = Balance(MANNEQUIN)
ELSEWHERE = pose((4, -3, 2), 2.5 * Z)


def center_of_mass(body, result):
    points = [placed(body, link.name, result) @ [*link.center_of_mass, 1] for link in body.links]
    return np.average(points, axis=0, weights=[link.mass for link in body.links])[:3]


def home_cop(body, foot, root=None):
    return (reference_pose(body, foot.link, body.standard_pose, root) @ [*foot.home_cop, 1])[:3]


def assert_feet_stay(body, result, root=None, seed=None):
    assert within_limits(body, result.q)
    for foot in body.feet:
        before = reference_pose(body, foot.link, body.standard_pose if seed is None else seed, root)
        assert is_near(placed(body, foot.link, result), before)


def with_right_foot_lifted():
    return IKSolver(MANNEQUIN, "r_sole").solve(at_rest("r_sole", shift=0.05 * Z)).q


@pytest.fixture(params=HUMANOIDS)
def body(request):
    return load_model(request.param)


@pytest.mark.parametrize("over", ["middle", "left", "right", "point"])
def test_the_centre_of_mass_moves_over_its_goal_with_the_feet_fixed(body, over):
    root = ELSEWHERE @ body.T_world_root
    left, right = home_cop(body, body.left_foot, root), home_cop(body, body.right_foot, root)
    goal = {"middle": (left + right) / 2, "left": left, "right": right, "point": 0.7 * left + 0.3 * right}[
        over
    ]
    seed = body.standard_pose
    if body.name == "GR001":
        # Its legs are 2 mm too short for this in its standard pose.
        root = pose(-0.005 * Z) @ root
        seed = IKSolver(body, "WAIST").solve(root, seed, ELSEWHERE @ body.T_world_root).q
    result = Balance(body).move_center_of_mass(goal[:2] if over == "point" else over, seed, root)
    assert result.success, result.message
    assert center_of_mass(body, result)[:2] == pytest.approx(goal[:2], abs=1e-6)
    assert result.T_world_root[2, 3] == root[2, 3]
    assert np.array_equal(result.T_world_root[:3, :3], root[:3, :3])
    assert_feet_stay(body, result, root, seed)


@pytest.mark.parametrize("goal", [(1, 0), (0, -0.5, 3), (1e300, 0)])
def test_a_goal_out_of_reach_is_no_success(goal):
    result = BALANCE.move_center_of_mass(goal)
    assert (bool(result), result.reason) == (False, "out_of_reach")
    assert result.position_error == pytest.approx(
        np.hypot(*(center_of_mass(MANNEQUIN, result)[:2] - goal[:2]))
    )
    assert_feet_stay(MANNEQUIN, result)


def test_straight_legs_cannot_shift_the_weight_at_their_height():
    result = BALANCE.move_center_of_mass("left", np.zeros(30))
    assert result.reason == "out_of_reach"
    assert "height of the root" in result.message
    assert_feet_stay(MANNEQUIN, result, seed=np.zeros(30))


def test_a_move_respects_max_joint_step():
    step = BALANCE.move_center_of_mass("left").largest_joint_step
    assert BALANCE.move_center_of_mass("left", max_joint_step=1.01 * step)
    assert BALANCE.move_center_of_mass("left", max_joint_step=0.99 * step).reason == "max_joint_step"
    assert BALANCE.set_stance_width(0.4, max_joint_step=0.01).reason == "max_joint_step"


def test_left_and_right_do_not_come_from_the_order_of_the_list():
    for each in (MANNEQUIN, changed(MANNEQUIN, feet=MANNEQUIN.feet[::-1])):
        balance = Balance(each)
        assert balance.zmp_target("left") == pytest.approx((0.02, 0.09, 0), abs=1e-9)
        assert balance.zmp_target("R_ANKLE_R") == pytest.approx((0.02, -0.09, 0), abs=1e-9)
        assert balance.zmp_target("middle") == pytest.approx((0.02, 0, 0), abs=1e-9)
        result = balance.set_stance_width(0.3)
        assert [placed(each, foot, result)[1, 3] for foot in FEET] == pytest.approx([0.09, -0.21], abs=1e-6)


@pytest.mark.reference
def test_sr1s_floor_is_9_cm_up():
    sr1 = load_model(SR1)
    balance, floor = Balance(sr1), at_rest("l_sole", sr1)[2, 3]
    assert floor == pytest.approx(0.09, abs=0.005)
    for under in ("center_of_mass", "middle", "left", "right"):
        assert balance.zmp_target(under)[2] == pytest.approx(floor)
    assert balance.zmp_target()[:2] == pytest.approx(sr1.center_of_mass(sr1.standard_pose)[:2])
    assert balance.support().polygon[:, 2] == pytest.approx(floor)


def test_on_a_slope_the_floor_is_the_soles_plane_and_down_is_still_down():
    slope = pose((0, 0, 1), (0.05, 0.2, 0))
    root = slope @ MANNEQUIN.T_world_root
    support, point = BALANCE.support(None, root), BALANCE.zmp_target("center_of_mass", None, root)
    assert support.feet == FEET
    assert support.normal == pytest.approx(slope[:3, 2])
    assert (np.array([point, *support.polygon]) - slope[:3, 3]) @ slope[:3, 2] == pytest.approx(0, abs=1e-9)
    assert point[:2] == pytest.approx(MANNEQUIN.center_of_mass(MANNEQUIN.standard_pose, root)[:2])
    assert support.margin < 0


@pytest.mark.parametrize("factor", [0.9, 1.4])
@pytest.mark.parametrize("feet", [None, "right"])
def test_the_stance_width(body, factor, feet):
    root = ELSEWHERE @ body.T_world_root
    links = body.left_foot.link, body.right_foot.link
    before = [reference_pose(body, link, body.standard_pose, root) for link in links]
    width = factor * np.linalg.norm(before[0][:3, 3] - before[1][:3, 3])
    result = Balance(body).set_stance_width(width, None, root, feet)
    assert result.success, result.message
    assert within_limits(body, result.q)
    left, right = after = [placed(body, link, result) for link in links]
    assert is_near(after[feet == "right"], before[feet == "right"])
    assert is_near(left, pose(width * ELSEWHERE[:3, 1]) @ right)
    assert result.T_world_root[:3, 3] == pytest.approx([*(left + right)[:2, 3] / 2, root[2, 3]], abs=1e-6)


def test_a_stance_puts_a_lifted_foot_down_beside_the_other():
    result = BALANCE.set_stance_width(0.2, with_right_foot_lifted())
    assert is_near(placed(MANNEQUIN, FEET[1], result), at_rest(FEET[0], shift=-0.2 * Y))


def test_a_stance_out_of_reach_leaves_the_pose():
    result = BALANCE.set_stance_width(2)
    assert (result.reason, result.moved_joints) == ("out_of_reach", ())
    assert np.array_equal(result.T_world_root, MANNEQUIN.T_world_root)


def test_the_polygon_is_the_hull_of_the_soles():
    """Each sole is a box that runs from -0.07 to 0.15 m and is 0.1 m wide, 0.09 m to its side."""
    support = BALANCE.support()
    corners = np.roll(support.polygon, -np.argmin(support.polygon.sum(axis=1)), axis=0)
    expected = [(-0.07, -0.14, 0), (0.15, -0.14, 0), (0.15, 0.14, 0), (-0.07, 0.14, 0)]
    assert corners == pytest.approx(np.array(expected), abs=1e-9)
    assert support.margin == pytest.approx(0.07 + support.center_of_mass[0])


def test_a_lifted_foot_supports_nothing():
    q = with_right_foot_lifted()
    support = BALANCE.support(q)
    assert support.feet == (FEET[0],)
    assert support.margin == pytest.approx(support.center_of_mass[1] - 0.04)
    assert BALANCE.zmp_target("right", q) == pytest.approx((0.02, -0.09, 0), abs=1e-5)
    moved = BALANCE.move_center_of_mass("middle", q)
    assert BALANCE.support(moved.q, moved.T_world_root).margin == pytest.approx(0.05, abs=1e-5)
    assert BALANCE.support(feet="right").feet == (FEET[1],)


def test_the_margin_past_a_corner_is_the_distance_to_it():
    heavy = changed(
        MANNEQUIN, lambda link: {"mass": float(link.parent is None), "center_of_mass": (0.45, 0.54, 0)}
    )
    assert Balance(heavy).support().margin == pytest.approx(-0.5)


def test_four_point_feet():
    links, feet = [Link("trunk", joint_type="free", T_parent_link=pose(0.4 * Z), mass=1)], []
    for x, y in ((0.3, 0.1), (0.3, -0.1), (-0.3, 0.1), (-0.3, -0.1)):
        parent, at = "trunk", (x, y, 0)
        for axis in (X, Y, Z):
            links.append(Link(f"{len(links)}", parent, **joint(axis, at, "prismatic")))
            parent, at = links[-1].name, (0, 0, 0)
        feet.append(Foot(parent, -0.4 * Z, -0.4 * Z))
    balance = Balance(Body("table", links, additional=AdditionalInfo(feet=tuple(feet))))
    assert balance.support().margin == pytest.approx(0.1)
    assert balance.support(feet=balance.feet[:2]).margin == pytest.approx(-0.3)
    assert balance.move_center_of_mass((0.1, 0.05)).T_world_root[:3, 3] == pytest.approx(
        (0.1, 0.05, 0.4), abs=1e-6
    )
    with pytest.raises(IKError, match="a left and a right foot"):
        balance.set_stance_width(0.2)


def test_feet_without_shapes_are_points():
    bare = changed(MANNEQUIN, lambda link: {"collision_shapes": ()})
    assert len(Balance(bare).support().polygon) == 2
    offset = changed(bare, feet=(replace(MANNEQUIN.feet[0], sole_center=(0.3, 0.31, -0.08)),))
    support = Balance(offset).support()
    assert support.margin == pytest.approx(-np.hypot(0.3 - support.center_of_mass[0], 0.4))


@pytest.mark.parametrize(
    ("call", "reason", "words"),
    [
        (lambda: Balance(chain(joint())), "invalid_argument", "foot_links"),
        (
            lambda: Balance(changed(MANNEQUIN, lambda link: {"mass": 0})).support(),
            "invalid_argument",
            "no mass",
        ),
        (lambda: BALANCE.move_center_of_mass("centre"), "unknown_link", "middle"),
        (lambda: BALANCE.move_center_of_mass((np.nan, 0)), "non_finite", "point"),
        (lambda: BALANCE.move_center_of_mass((1,)), "invalid_argument", "over must be"),
        (lambda: BALANCE.zmp_target("HEAD"), "unknown_link", "center_of_mass"),
        (lambda: BALANCE.set_stance_width(-0.1), "invalid_argument", "above 0"),
        (lambda: BALANCE.set_stance_width(np.inf), "non_finite", "width"),
        (lambda: BALANCE.support(feet=[]), "invalid_argument", "at least one foot"),
        (lambda: BALANCE.support(None, pose(turn=np.pi / 2 * Y)), "invalid_argument", "not standing"),
    ],
)
def test_senseless_requests_are_refused(call, reason, words):
    with pytest.raises(IKError, match=words) as caught:
        call()
    assert caught.value.reason == reason
