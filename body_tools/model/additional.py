"""The additional information of a model: its standard pose, link groups, feet, IK presets and rules.

These records refer to a joint by the name of its link, never by the joint's own name.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from body_tools.diagnostics import Location
from body_tools.errors import UnknownNameError
from body_tools.geometry.records import ReadOnlyRecord
from body_tools.geometry.transforms import ORIGIN, Array
from body_tools.model.parts import freeze_arrays

RuleKind = Literal[
    "disabled_link_chain_level",
    "disabled_links",
    "disabled_link_group",
    "enabled_links",
    "enabled_link_group",
]


@dataclass(frozen=True)
class LinkGroup:
    """A named group of links, which may hold further groups.

    Attributes:
        name: The group's name.
        members: Link names and groups, in the file's order.
    """

    name: str
    members: tuple[str | LinkGroup, ...]

    def walk(self) -> Iterator[str | LinkGroup]:
        """Yield this group, and then every link name and group in it, depth first."""
        pending: list[str | LinkGroup] = [self]
        while pending:
            member = pending.pop()
            yield member
            if isinstance(member, LinkGroup):
                pending += reversed(member.members)

    @property
    def link_names(self) -> tuple[str, ...]:
        """The names of the links in this group at any depth, each once."""
        return tuple(dict.fromkeys(member for member in self.walk() if isinstance(member, str)))

    @property
    def groups(self) -> tuple[LinkGroup, ...]:
        """This group and the groups in it at any depth, depth first."""
        return tuple(member for member in self.walk() if isinstance(member, LinkGroup))

    def find(self, name: str) -> LinkGroup:
        """Find a group by name, among this one and those in it.

        Args:
            name: The group's name.

        Returns:
            The first group of that name, depth first.

        Raises:
            UnknownNameError: No group has that name.
        """
        for group in self.groups:
            if group.name == name:
                return group
        raise UnknownNameError("link group", name, (group.name for group in self.groups))


@dataclass(frozen=True, eq=False)
class Foot(ReadOnlyRecord):
    """One entry of a model's `foot_links`. Its points are in the foot link's frame, in metres, of shape (3,).

    Attributes:
        link: The foot link's name.
        sole_center: The centre of the sole, where the sole's frame is.
        home_cop: The centre of pressure when the robot stands on this foot. If the file gives none, it is the
            sole's centre.
        toe_offset: The offset of the toe, as the file gives it.
        knee_pitch_joint: The name of the link that the knee's joint moves, or None.
        location: Where the file lists the foot, or None.
    """

    link: str
    sole_center: Array
    home_cop: Array
    toe_offset: Array = field(default_factory=lambda: ORIGIN)
    knee_pitch_joint: str | None = None
    location: Location | None = None

    def __post_init__(self) -> None:
        freeze_arrays(self, "sole_center", "home_cop", "toe_offset")


@dataclass(frozen=True, eq=False)
class NamedFrame(ReadOnlyRecord):
    """One entry of a model's `frames`, such as a palm or a tool tip.

    Attributes:
        name: The frame's name.
        link: The name of the link that it is fixed to.
        T_link_frame: Its 4x4 pose in that link's frame.
        location: Where the file defines the frame, or None.
    """

    name: str
    link: str
    T_link_frame: Array
    location: Location | None = None

    def __post_init__(self) -> None:
        freeze_arrays(self, "T_link_frame")


@dataclass(frozen=True)
class CollisionRule:
    """A rule that turns the collision check of some link pairs on or off. A later rule overrides an earlier.

    Attributes:
        kind: "disabled_link_chain_level" skips the pairs that are at most `level` joints apart.
            "disabled_links" and "enabled_links" apply to every pair that has one of `links`.
            "disabled_link_group" and "enabled_link_group" apply to the pairs within `links`.
        links: Link names, or None for all links. A chain-level rule does not use them.
        level: The number of joints, for a chain-level rule.
        location: Where the file has the rule, or None. Equality ignores it.
    """

    kind: RuleKind
    links: tuple[str, ...] | None = ()
    level: int = 0
    location: Location | None = field(default=None, compare=False)


@dataclass(frozen=True)
class AdditionalInfo:
    """The top-level keys of a model file, beyond its links. A field is None if the file lacks its key.

    Attributes:
        values: Every such key as plain Python data, including those that body_tools does not use.
        standard_pose: The standard pose's joint values by link name, in radians or metres.
        link_group: The group that holds all of the file's link groups.
        feet: The feet in the file's order. It is empty if the file lists none.
        ik_presets: The base links for each target link, from `default_ik_setup`. Unknown names are kept,
            because a preset whose first name is unknown does not count.
        collision_rules: The collision rules, in the order in which they apply.
        frames: The frames that the file adds to the links.
        named_poses: The poses of the file's SRDF by name, each with its joint values by link name.
        virtual_joint: The name and the parent frame of the SRDF's virtual joint, which MoveIt's clients use.
    """

    values: Mapping[str, Any] = field(default_factory=dict)
    standard_pose: Mapping[str, float] | None = None
    link_group: LinkGroup | None = None
    feet: tuple[Foot, ...] = ()
    ik_presets: Mapping[str, tuple[str, ...]] | None = None
    collision_rules: tuple[CollisionRule, ...] | None = None
    frames: tuple[NamedFrame, ...] = ()
    named_poses: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    virtual_joint: tuple[str, str] | None = None
