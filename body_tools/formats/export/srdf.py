"""A body's SRDF for MoveIt, which goes with its exported URDF."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from xml.sax.saxutils import quoteattr

from body_tools.collision import PairRules
from body_tools.formats.export.names import NameSpace, UrdfNames
from body_tools.formats.export.numbers import number_text
from body_tools.formats.export.omissions import Omissions
from body_tools.formats.reading.spelling import key_set
from body_tools.model.additional import LinkGroup
from body_tools.model.body import Body

_HELD_KEYS = key_set("standard_pose* link_group* collision_detection_rules collisionDetection")


def srdf_text(body: Body, omissions: Omissions) -> str:
    names = UrdfNames(body, omissions)
    group_space = NameSpace(group.name.strip() for group in body.link_group.groups)
    # Lines, not a tree of elements: a large model may disable a million pairs.
    lines = [
        *_root_joint(body, names, omissions),
        *_link_groups(body, names, group_space, omissions),
        *_standard_pose(body, names, group_space.invent("All Joints")),
        *(
            _tag("passive_joint", name=names.joints[body.joints[body.joint_index(name)].name])
            for name in body.passive_joint_names
        ),
        *_disabled_pairs(body, names),
    ]
    padded = [name for name in (*names.links.values(), *names.joints.values()) if name != name.strip()]
    omissions.add_if_any("MoveIt trims the blanks around names, and so will not find", padded)
    omissions.add_if_any("additional information is left out", [k for k in body.info if k not in _HELD_KEYS])
    content = "".join(f"  {line}\n" for line in lines)
    return f'<?xml version="1.0"?>\n<robot name={quoteattr(names.robot)}>\n{content}</robot>\n'


def _tag(tag: str, end: str = "/>", /, **attributes: str) -> str:
    return " ".join([f"<{tag}", *(f"{key}={quoteattr(value)}" for key, value in attributes.items())]) + end


def _block(tag: str, children: list[str], /, **attributes: str) -> list[str]:
    return [_tag(tag, ">", **attributes), *(f"  {child}" for child in children), f"</{tag}>"]


def _root_joint(body: Body, names: UrdfNames, omissions: Omissions) -> Iterator[str]:
    name, root = names.joint_space.invent("virtual_joint"), names.links[body.root.name]
    # By ROS's convention, a root link of this name is the world itself.
    if root == "world":
        yield _tag("virtual_joint", name=name, type="fixed", parent_frame=root, child_link=root)
    elif body.root.joint_type == "free":
        world = names.link_space.invent("world")
        yield _tag("virtual_joint", name=name, type="floating", parent_frame=world, child_link=root)
    elif body.root.joint_type != "fixed":
        omissions.add(f"the root's {body.root.joint_type} joint is left out, so the root is fixed")


def _link_groups(body: Body, names: UrdfNames, space: NameSpace, omissions: Omissions) -> Iterator[str]:
    titles: dict[int, str] = {}
    groups = []
    for group in body.link_group.groups:
        if not group.link_names:
            omissions.add("groups without a link are left out", group.name)
        elif id(group) not in titles:
            titles[id(group)] = title = space.claim(group.name.strip())
            groups.append(group)
            if title != group.name:
                omissions.add(
                    f"group {group.name!r} is called {title!r}, as SRDF needs plain, distinct names"
                )
    for group in groups:
        members = [
            _tag("group", name=titles[id(m)])
            if isinstance(m, LinkGroup)
            else _tag("link", name=names.links[m])
            for m in group.members
            if isinstance(m, str) or id(m) in titles
        ]
        yield from _block("group", list(dict.fromkeys(members)), name=titles[id(group)])


def _standard_pose(body: Body, names: UrdfNames, group: str) -> Iterator[str]:
    """Yield the standard pose as the state of a new group of all joints.

    The model's own groups may lack joints, or would move a floating root too.
    """
    if joints := [names.joints[joint.name] for joint in body.joints]:
        yield from _block("group", [_tag("joint", name=name) for name in joints], name=group)
        pose = zip(joints, body.standard_pose, strict=True)
        values = [_tag("joint", name=name, value=number_text(value)) for name, value in pose]
        yield from _block("group_state", values, name="standard_pose", group=group)


def _disabled_pairs(body: Body, names: UrdfNames) -> Iterator[str]:
    rules = PairRules(body)
    rows = {name: row for row, name in enumerate(rules.active_links)}
    checked = rules.matrix.tolist()
    shaped = [link for link in body.links if link.collision_shapes]
    quoted = {link.name: quoteattr(names.links[link.name]) for link in shaped}
    for first, second in itertools.combinations(shaped, 2):
        if not (first.name in rows and second.name in rows and checked[rows[first.name]][rows[second.name]]):
            reason = "Adjacent" if second.parent == first.name else "User"
            pair = f"link1={quoted[first.name]} link2={quoted[second.name]}"
            yield f'<disable_collisions {pair} reason="{reason}"/>'
