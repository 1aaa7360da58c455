"""The additional information that body_tools acts on. Every name in it is a link's."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from body_tools.diagnostics import Location
from body_tools.errors import UnknownNameError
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
    """A named list of link names and further groups."""

    name: str
    members: tuple[str | LinkGroup, ...]

    def walk(self) -> Iterator[str | LinkGroup]:
        """This group and everything in it, depth first."""
        pending: list[str | LinkGroup] = [self]
        while pending:
            member = pending.pop()
            yield member
            if isinstance(member, LinkGroup):
                pending += reversed(member.members)

    @property
    def link_names(self) -> tuple[str, ...]:
        """The links at any depth, each once."""
        return tuple(dict.fromkeys(member for member in self.walk() if isinstance(member, str)))

    @property
    def groups(self) -> tuple[LinkGroup, ...]:
        """This group and the groups at any depth."""
        return tuple(member for member in self.walk() if isinstance(member, LinkGroup))

    def find(self, name: str) -> LinkGroup:
        """The first group of this name, depth first."""
        for group in self.groups:
            if group.name == name:
                return group
        raise UnknownNameError("link group", name, (group.name for group in self.groups))


@dataclass(frozen=True, eq=False)
class Foot:
    """The points are in the foot link's frame. `knee_pitch_joint` is a link's name."""

    link: str
    sole_center: Array
    home_cop: Array
    toe_offset: Array = field(default_factory=lambda: ORIGIN)
    knee_pitch_joint: str | None = None
    location: Location | None = None

    def __post_init__(self) -> None:
        freeze_arrays(self, "sole_center", "home_cop", "toe_offset")


@dataclass(frozen=True)
class CollisionRule:
    """One rule. A chain-level rule has `level`; the others have `links`, where None means all."""

    kind: RuleKind
    links: tuple[str, ...] | None = ()
    level: int = 0
    location: Location | None = field(default=None, compare=False)


@dataclass(frozen=True)
class AdditionalInfo:
    """What a reader made of a file's top-level keys. None stands for a key that is absent.

    `values` holds every such key as plain Python data. `standard_pose` maps link names to radians and
    metres. `ik_presets` is as written, unknown names included, since those decide whether a preset
    counts. `collision_rules` is in the order in which the rules apply.
    """

    values: Mapping[str, Any] = field(default_factory=dict)
    standard_pose: Mapping[str, float] | None = None
    link_group: LinkGroup | None = None
    feet: tuple[Foot, ...] = ()
    ik_presets: Mapping[str, tuple[str, ...]] | None = None
    collision_rules: tuple[CollisionRule, ...] | None = None
