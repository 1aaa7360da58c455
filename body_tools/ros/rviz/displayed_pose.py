"""The pose that RViz shows, and what dragging and the menu do to it. Nothing here needs ROS."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from body_tools.collision import CollisionChecker
from body_tools.geometry.transforms import Array
from body_tools.kinematics import Balance, BalanceResult, joints_above
from body_tools.model.body import Body
from body_tools.model.floating import floating_parts
from body_tools.onboarding.feet import find_sole
from body_tools.onboarding.legs import find_forward, find_legs
from body_tools.onboarding.limbs import find_limbs, hand_links
from body_tools.onboarding.skeleton import Skeleton
from body_tools.viewer.dragging import PresetDrag
from body_tools.viewer.situation import Situation

# The menu's stance widths, as multiples of the standard pose's.
_WIDTHS = (0.75, 1, 1.25, 1.5, 2)
# In metres: a handle that has shifted by less than this since it was gripped is being turned.
_TURNING_SHIFT = 1e-5

Action = Callable[[], None]


class DisplayedPose:
    """A pose that starts as the standard pose. One thread changes it, and any may read `now`.

    Attributes:
        now: The joints and the root's pose.
        links: The links that have a handle: the root unless it is fixed, the feet and the hands.
        zmp: The ZMP mark in the world, or None until it is set.
        notice: Why the last drag or menu entry fell short, or empty text.
        menu: What each entry does, by the title of its submenu and its own.
    """

    def __init__(self, body: Body) -> None:
        self.body = body
        self.now = Situation(CollisionChecker(body), body.standard_pose, body.T_world_root)
        self.zmp: Array | None = None
        self.notice = ""
        self._base = floating_parts(body).base
        self._feet, hands = _feet_and_hands(body)
        is_fixed = body.link(self._base).joint_type == "fixed"
        self.links = tuple(dict.fromkeys([*(() if is_fixed else [self._base]), *self._feet, *hands]))
        self._grip: tuple[str, Array] | None = None
        self._drags: dict[bool, PresetDrag] = {}
        self.menu = self._balance_menu() if body.feet and body.mass else {}
        self.menu["Pose"] = {
            "Standard": partial(self._reset, body.standard_pose),
            "Initial": partial(self._reset, body.initial_pose),
        }

    def drag(self, link: str, T_world_handle: Array) -> None:
        """Move a link to its handle, or as near as it can go. Its bases stay: for the root, the feet."""
        if self._grip is None or self._grip[0] != link:
            self._grip, self._drags = (link, self.now.link_pose(link)), {}
        is_turn = bool(np.abs(T_world_handle[:3, 3] - self._grip[1][:3, 3]).max() < _TURNING_SHIFT)
        if is_turn not in self._drags:
            pins = self._feet if link == self._base else ()
            self._drags = {is_turn: PresetDrag(self.now, link, pins, True, is_turn)}
        progress = self._drags[is_turn].step(T_world_handle)
        miss = f"out of reach by {progress.distance:.3f} m and {np.degrees(progress.angle):.0f} degrees"
        self.now = progress.situation
        self.notice = "; ".join([miss, *progress.obstacles]) if progress.is_missed else ""

    def release(self) -> None:
        """End a drag."""
        self._grip = None

    def choose(self, submenu: str, entry: str) -> None:
        """Do what a menu entry says. Raises IKError if that is a balance function and no sole faces down."""
        self._grip, self.notice = None, ""
        self.menu[submenu][entry]()

    def _balance_menu(self) -> dict[str, dict[str, Action]]:
        body, self._balance = self.body, Balance(self.body)
        places = {"Middle": "middle"}
        for foot in body.feet:
            side = body.side_of(foot)
            places[f"{side.title()} foot" if side else foot.link] = foot.link
        shifts: dict[str, Action] = {title: partial(self._shift, place) for title, place in places.items()}
        marks = {"Centre of mass": "center_of_mass", **places}
        menu: dict[str, dict[str, Action]] = {
            "Centre of mass over": {**shifts, "ZMP mark": self._shift_to_zmp},
            "ZMP mark under": {title: partial(self._mark, place) for title, place in marks.items()},
        }
        if body.left_foot and body.right_foot:
            left, right = (self.now.link_pose(foot.link)[:3, 3] for foot in (body.left_foot, body.right_foot))
            widths = [round(share * float(np.linalg.norm(left - right)), 3) for share in _WIDTHS]
            menu["Stance width"] = {f"{width:g} m": partial(self._stand, width) for width in widths}
        return menu

    def _reset(self, q: Array) -> None:
        self.now, self.zmp = self.now.posed(q, self.body.T_world_root), None

    def _shift(self, over: str | Array) -> None:
        self._adopt(self._balance.move_center_of_mass(over, self.now.q, self.now.T_world_root))

    def _shift_to_zmp(self) -> None:
        if self.zmp is None:
            self.notice = "set the ZMP mark first"
        else:
            self._shift(self.zmp)

    def _mark(self, under: str) -> None:
        self.zmp = self._balance.zmp_target(under, self.now.q, self.now.T_world_root)

    def _stand(self, width: float) -> None:
        self._adopt(self._balance.set_stance_width(width, self.now.q, self.now.T_world_root))

    def _adopt(self, result: BalanceResult) -> None:
        self.now = self.now.posed(result.q, result.T_world_root)
        self.notice = "" if result.success else result.message


def _feet_and_hands(body: Body) -> tuple[list[str], list[str]]:
    """Take the file's feet, and its other IK presets as hands. What it lacks is found from the structure."""
    feet = [foot.link for foot in body.feet]
    legs = {floating_parts(body).base, *feet, *(link for foot in feet for link in body.ancestors(foot))}
    presets = [link for link in body.link_names if link in (body.additional.ik_presets or ())]
    # Links that are fixed to each other, as a wrist and its hand, would have one handle inside the other.
    by_joints = {joints_above(body, link): link for link in presets}
    of_legs = {joints_above(body, link) for link in legs}
    hands = [link for joints, link in by_joints.items() if joints not in of_legs]
    if feet and hands:
        return feet, hands
    skeleton, found_legs, _ = find_legs(Skeleton(body))
    soles = [find_sole(skeleton, leg) for leg in found_legs]
    arms = find_limbs(skeleton, soles, find_forward(skeleton, found_legs)).arms
    return (
        feet or [body.link_names[sole.link] for sole in soles],
        hands or [body.link_names[hand_links(skeleton, arm)[0]] for arm in arms],
    )
