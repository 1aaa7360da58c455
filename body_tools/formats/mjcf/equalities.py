"""Equalities: those between joints become mimic joints, and <connect> and <weld> close loops."""

from __future__ import annotations

from dataclasses import replace
from typing import Literal

from body_tools.formats.mjcf.links import LinkBuilder
from body_tools.formats.mjcf.poses import ZERO, rotation_from_wxyz
from body_tools.formats.mjcf.settings import Defaults
from body_tools.formats.mjcf.skipped import Skipped
from body_tools.formats.mjcf.tree import WORLD, Node, Tree
from body_tools.formats.mjcf.values import Values
from body_tools.formats.reading.limits import MAX_LINKS, enforce
from body_tools.formats.reading.report import Report
from body_tools.geometry.transforms import IDENTITY, Z_AXIS, Array, inverse, transform
from body_tools.model.parts import ExtraJoint, Link, Mimic


class EqualityReader:
    """Reads every active equality. It changes the joints in the builder's links.

    Attributes:
        extra_joints: The joints that close loops.
    """

    def __init__(
        self, tree: Tree, built: LinkBuilder, defaults: Defaults, skipped: Skipped, report: Report
    ) -> None:
        self._tree, self._built, self._report = tree, built, report
        self._nodes = {node.name: node for node in built.link_of}
        self._T_world_bodies: dict[Node | None, Array] = {tree.world: IDENTITY, None: IDENTITY}
        self._leaders: dict[str, str] = {}
        self.extra_joints: list[ExtraJoint] = []
        elements = tree.document.entries("equality")
        enforce(len(elements), MAX_LINKS, "equalities", tree.document.top.location)
        for element in elements:
            with report:
                values = defaults.values(element, kind="equality")
                if not values.flag("active", True):
                    skipped.add("inactive equality", element)
                elif element.tag == "joint":
                    self._couple(values)
                elif element.tag in ("connect", "weld"):
                    self._close_loop(values)
                else:
                    self._ignore(values, "only <joint>, <connect> and <weld> are read")

    def _ignore(self, values: Values, reason: str) -> None:
        cause = f"this <{values.element.tag}> equality is skipped, so IK does not keep it"
        self._report.warn(values.location, cause, reason)

    def _couple(self, values: Values) -> None:
        """MuJoCo holds `joint1 - ref1` equal to a polynomial of `joint2 - ref2`."""
        keys = ("joint1", "joint2") if values.text("joint2") else ("joint1",)
        elements = [self._tree.named["joint"][self._tree.name_in(values, key, "joint")] for key in keys]
        names = [self._built.joint_links.get(element, []) for element in elements]
        if any(len(own) != 1 for own in names):
            return self._ignore(values, "it names a joint that is no hinge or slide of the robot")
        links = self._built.links
        joints = [links[own[0]] for own in names]
        constant, slope, *higher = values.leading("polycoef", (0.0, 1.0, *ZERO))
        if len(joints) == 1:
            held = joints[0].initial + constant
            links[joints[0].name] = replace(joints[0], initial=held, lower=held, upper=held)
            return None
        if any(higher):
            return self._ignore(values, "a mimic joint follows its leader along a straight line")
        follower, leader = joints
        offset = follower.initial + constant - slope * leader.initial
        if follower.mimic and slope:
            follower, leader, slope, offset = leader, follower, 1 / slope, -offset / slope
        if follower.mimic or self._first_leader(leader) == follower.name:
            return self._ignore(values, "earlier equalities already decide these joints")
        self._leaders[follower.name] = self._first_leader(leader)
        links[follower.name] = replace(follower, mimic=Mimic(leader.joint_name, slope, offset))
        return None

    def _first_leader(self, joint: Link) -> str:
        name = joint.name
        while name in self._leaders:
            # Halving the way keeps a long chain of followers quick.
            above = self._leaders[name]
            self._leaders[name] = name = self._leaders.get(above, above)
        return name

    def _close_loop(self, values: Values) -> None:
        ends = self._ends_at_sites(values) if "site1" in values else self._ends_at_bodies(values)
        if ends is None:
            self._ignore(values, "it ties the robot to something else")
            return
        (first, T_first_joint), (second, T_second_joint) = ends
        kind: Literal["ball", "fixed"] = "ball" if values.element.tag == "connect" else "fixed"
        self.extra_joints.append(ExtraJoint(kind, (first, second), Z_AXIS, T_first_joint, T_second_joint))

    def _ends_at_sites(self, values: Values) -> list[tuple[str, Array]] | None:
        names = [self._tree.name_in(values, key, "site") for key in ("site1", "site2")]
        if any(name not in self._built.sites for name in names):
            return None
        sites = [self._built.links[self._built.sites[name]] for name in names]
        return [(site.parent or "", site.T_parent_link) for site in sites]

    def _ends_at_bodies(self, values: Values) -> list[tuple[str, Array]] | None:
        names = [self._tree.name_in(values, "body1", "body")]
        names.append(self._tree.name_in(values, "body2", "body") if values.text("body2") else WORLD)
        if any(name not in self._nodes for name in names):
            return None
        first, second = (self._nodes[name] for name in names)
        T_first_second = inverse(self._in_world(first)) @ self._in_world(second)
        T_anchor = transform(values.numbers("anchor", ZERO))
        if values.element.tag == "connect":
            poses = T_anchor, inverse(T_first_second) @ T_anchor
        # A weld's anchor is in the second body. Without a quaternion, it holds the pose that the file draws.
        elif any((pose := values.leading("relpose", (0.0,) * 7))[3:]):
            poses = transform(pose[:3], rotation_from_wxyz(pose[3:], values, "relpose")), T_anchor
        else:
            poses = T_first_second @ T_anchor, T_anchor
        return [(self._built.link_of[node], T) for node, T in zip((first, second), poses, strict=True)]

    def _in_world(self, node: Node | None) -> Array:
        """Return the body's pose as the file draws it, with every joint at its `ref`."""
        if node is not None and node not in self._T_world_bodies:
            self._T_world_bodies[node] = self._in_world(node.parent) @ node.T_parent_body
        return self._T_world_bodies[node]
