"""The names of a body's frames and joints in URDF and SRDF, which must agree."""

from __future__ import annotations

import re
from collections.abc import Iterable

from body_tools.formats.export.omissions import Omissions
from body_tools.model.body import Body

# XML 1.0 has no escape for these.
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def xml_safe(text: str) -> str:
    return _NOT_XML.sub("_", text)


class NameSpace:
    """Hands out unique names. A `reserved` name can be claimed, but is never generated."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self._reserved = set(reserved)
        self._given: set[str] = set()
        self._last_number: dict[str, int] = {}

    def claim(self, wanted: str) -> str:
        """`wanted` itself, unless it is taken or XML cannot hold it."""
        if wanted and wanted not in self._given and xml_safe(wanted) == wanted:
            self._given.add(wanted)
            return wanted
        return self.invent(wanted)

    def invent(self, wanted: str) -> str:
        name = stem = xml_safe(wanted) or "unnamed"
        while name in self._given or name in self._reserved:
            self._last_number[stem] = self._last_number.get(stem, 1) + 1
            name = f"{stem}_{self._last_number[stem]}"
        self._given.add(name)
        return name


class UrdfNames:
    """`links` and `joints` map each frame to its link and to the joint above that link."""

    def __init__(self, body: Body, omissions: Omissions) -> None:
        self.robot = xml_safe(body.name) or "robot"
        self.link_space = NameSpace(body.frames)
        self.links = {name: self.link_space.claim(name) for name in body.frames}
        # Movable joints go first, since joint states name them.
        jointed = [*body.joints, *(link for link in body.links[1:] if not link.is_movable)]
        self.joint_space = NameSpace(link.joint_name for link in jointed)
        self.joints = {link.name: self.joint_space.claim(link.joint_name) for link in jointed}
        for frame in body.frames.values():
            if frame.kind != "link":
                self.joints[frame.name] = self.joint_space.invent(f"{frame.name}_joint")

        changes = [("the model", body.name, self.robot)]
        changes += [("frame", old, new) for old, new in self.links.items()]
        changes += [("joint", link.joint_name, self.joints[link.name]) for link in jointed]
        for kind, old, new in changes:
            if old != new:
                why = "XML cannot hold its name" if xml_safe(old) != old else "its name is empty or taken"
                omissions.add(f"{kind} {old!r} is called {new!r}, because {why}")
