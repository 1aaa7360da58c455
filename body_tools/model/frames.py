"""The named frames of a body: its links, devices, optical frames and soles."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from body_tools.diagnostics import Diagnostic, Location
from body_tools.geometry.records import ReadOnlyRecord
from body_tools.geometry.transforms import IDENTITY, Array, frozen, transform
from body_tools.model.additional import Foot
from body_tools.model.parts import Device, Link

FrameKind = Literal["link", "device", "optical", "sole", "rep120_sole", "named"]


@dataclass(frozen=True, eq=False)
class Frame(ReadOnlyRecord):
    """A named frame that is fixed to a link. `Body.frame` and `Body.frames` hand these out.

    Attributes:
        name: The frame's name, which is unique in its body.
        kind: "link", "device", "optical" (a camera's optical frame), "sole", "rep120_sole" (`l_sole` and
            `r_sole`), or "named" (an entry of the file's `frames`).
        link: The name of the link that it is fixed to.
        T_link_frame: Its 4x4 pose in that link's frame.
        parent: The name of the frame above it in the scene tree, or None for the root link.
    """

    name: str
    kind: FrameKind
    link: str
    T_link_frame: Array
    parent: str | None


class FrameTable:
    """Gives each of a body's frames a unique name.

    Where names clash, a link comes first, then a device, then a frame that body_tools adds. The later one
    gets a numbered name, and a warning says so. `soles` has each foot with its sole's pose in its link.
    """

    def __init__(
        self, links: Sequence[Link], devices: Sequence[Device], soles: Iterable[tuple[Foot, Array]]
    ) -> None:
        self.frames = {
            link.name: Frame(link.name, "link", link.name, IDENTITY, link.parent) for link in links
        }
        self.warnings: list[Diagnostic] = []
        self._reserved = {device.name for device in devices}
        self._last_number: dict[str, int] = {}
        named = [(device, self._add_device(device)) for device in devices if device.name]
        for device, name in named:
            if device.R_device_optical is not None and device.type != "RangeSensor":
                T_link_optical = device.T_link_device @ transform(rotation=device.R_device_optical)
                optical = self._free_name(f"{name}_optical", "the camera's optical frame", device.location)
                self.frames[optical] = Frame(optical, "optical", device.link, frozen(T_link_optical), name)
        self.soles = tuple(self._add_sole(*each) for each in soles)

    def add_rep120_sole(self, name: str, sole: Frame) -> None:
        """Add `name` as a second frame at `sole`, unless the model already has a frame of that name."""
        self.frames.setdefault(name, Frame(name, "rep120_sole", sole.link, sole.T_link_frame, sole.link))

    def add_named(self, wanted: str, link: str, T_link_frame: Array, location: Location | None) -> None:
        """Add an entry of the file's `frames`."""
        name = self._free_name(wanted, f"the entry of frames on '{link}'", location)
        self.frames[name] = Frame(name, "named", link, T_link_frame, link)

    def _add_device(self, device: Device) -> str:
        name = self._free_name(device.name, f"the {device.type} on '{device.link}'", device.location)
        self.frames[name] = Frame(name, "device", device.link, device.T_link_device, device.link)
        return name

    def _add_sole(self, foot: Foot, T_link_sole: Array) -> Frame:
        name = self._free_name(f"{foot.link}_sole", f"the sole of '{foot.link}'", foot.location)
        self.frames[name] = Frame(name, "sole", foot.link, frozen(T_link_sole), foot.link)
        return self.frames[name]

    def _free_name(self, wanted: str, what: str, location: Location | None) -> str:
        """Return `wanted` if no frame has that name yet. Otherwise warn, and return it with a number."""
        if wanted not in self.frames:
            return wanted
        name = wanted
        while name in self.frames or name in self._reserved:
            self._last_number[wanted] = self._last_number.get(wanted, 1) + 1
            name = f"{wanted}_{self._last_number[wanted]}"
        cause = f"'{wanted}' already names a {self.frames[wanted].kind} frame, so {what} is frame '{name}'"
        self.warnings.append(Diagnostic(location, cause, "rename one of the two"))
        return name
