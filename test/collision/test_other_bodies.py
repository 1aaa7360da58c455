"""Bodies around the robot, and the two switches."""

import pytest
from collision_models import body_of, link, loose

from body_tools import InputError, UnknownNameError
from body_tools.collision import CollisionChecker, CollisionRule
from body_tools.geometry.primitives import Box, Sphere
from body_tools.geometry.transforms import transform

BALL = Sphere(0.5)
FLOOR = loose(Box((10, 10, 1)), joint="fixed")


def slider(root="free", rules=()):
    """Two balls, `q` apart along Z."""
    return body_of(
        link("a", joint=root, shapes=[BALL]), link("b", "a", "prismatic", shapes=[BALL]), rules=rules
    )


def test_adding_moving_and_removing_leave_the_old_checker_as_it_was():
    alone = CollisionChecker(slider())
    low = alone.with_body("floor", FLOOR, transform((0, 0, -3)))
    high = low.with_body_moved("floor", transform((0, 0, -0.9)))
    assert low.pairs == [("a", "b"), ("a", "floor/it"), ("b", "floor/it")]
    assert (alone.colliding([5]), low.colliding([5]), high.colliding([5])) == ([], [], [("a", "floor/it")])
    assert (alone.other_bodies, high.other_bodies) == ((), ("floor",))
    assert high.without_body("floor").pairs == alone.pairs == [("a", "b")]


def test_other_bodies_stay_put_and_points_are_in_the_world():
    checker = CollisionChecker(slider()).with_body("floor", FLOOR, transform((0, 0, -0.5)))
    found = checker.nearest([5], transform((1, 2, 0.75)))
    assert found.pair == ("a", "floor/it")
    assert [found.distance, *found.first_point, *found.second_point] == pytest.approx(
        [0.25, 1, 2, 0.25, 1, 2, 0]
    )
    assert [checker.owner(name) for name in found.pair] == [("", "a"), ("floor", "it")]


def test_a_second_robot_keeps_its_pose_or_its_joints_when_the_other_changes():
    checker = CollisionChecker(slider()).with_body("twin", slider(), transform((0, 0, -10)), [3])
    assert checker.nearest([20]).distance == pytest.approx(6)
    assert checker.with_body_moved("twin", q=[10]).colliding([20]) == [("a", "twin/b")]
    assert checker.with_body_moved("twin", transform((0, 0, -3))).colliding([20]) == [("a", "twin/b")]


def test_the_switches():
    checker = CollisionChecker(slider()).with_body("twin", slider())
    between = [(first, second) for first in "ab" for second in ("twin/a", "twin/b")]
    assert checker.colliding([0]) == [("a", "b"), *between]
    assert checker.with_switches(self_collision=False).pairs == between
    assert checker.with_switches("twin", collision_detection=False, self_collision=True).pairs == [("a", "b")]
    off = checker.with_switches("twin", self_collision=True).with_switches(collision_detection=False)
    assert off.colliding([0]) == [("twin/a", "twin/b")]
    assert off.explain("a", "b").reason == "collision detection is off for the robot"
    assert checker.explain("twin/a", "twin/b").reason == "self-collision detection is off"


def test_disabled_links_meet_no_other_body():
    without_b = (CollisionRule("disabled_links", ("b",)),)
    checker = CollisionChecker(slider(rules=without_b)).with_body("twin", slider())
    assert checker.pairs == [("a", "twin/a"), ("a", "twin/b")]
    checker = checker.with_rules(without_b, "twin")
    assert checker.pairs == [("a", "twin/a")]
    assert checker.explain("a", "twin/b").reason.startswith("in 'twin', 'b' is disabled")


def test_two_static_links_are_not_checked():
    checker = CollisionChecker(slider("fixed")).with_body("floor", FLOOR).with_body("table", FLOOR)
    assert checker.pairs == [("a", "b"), ("b", "floor/it"), ("b", "table/it")]
    for first in ("a", "b", "floor/it"):
        assert checker.explain(first, "table/it").checked == (first == "b")


def test_pairs_without_the_robot_can_be_left_out():
    checker = CollisionChecker(slider()).with_body("floor", FLOOR).with_body("ball", loose(BALL))
    above = transform((0, 0, 5))
    assert checker.colliding([2], above) == [("floor/it", "ball/it")]
    assert checker.with_robot_pairs_only().colliding([2], above) == []
    assert checker.with_robot_pairs_only().pairs == checker.pairs[:-1]


def test_bad_bodies_are_refused():
    checker = CollisionChecker(body_of(link("floor/it", shapes=[BALL])))
    with pytest.raises(InputError, match="two links would be called 'floor/it'"):
        checker.with_body("floor", FLOOR)
    with pytest.raises(InputError, match="needs a name"):
        checker.with_body("", FLOOR)
    with pytest.raises(InputError, match="must have shape"):
        checker.with_body("twin", slider(), q=[1, 2])
    for change in (checker.without_body, checker.with_body_moved, checker.with_switches):
        with pytest.raises(UnknownNameError, match="unknown body 'table'"):
            change("table")
