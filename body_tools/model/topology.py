"""How a body's links hang together, by index."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from body_tools.errors import ModelError
from body_tools.model.mimics import Drive, resolve_drives
from body_tools.model.parts import Link


class Topology:
    """The tree of links, and the slots of `q` that move them. A link is its index, and the root is 0.

    Attributes:
        link_indices: Each link's index, by name.
        parents: Each link's parent, which comes before it, or -1 for the root.
        joints: The links with a movable joint, in the order of `q`.
        slots: The slot of each link's own joint in `q`, or None if that joint does not move.
        drives: For each slot, the slot that really moves the joint: its own, or a mimic joint's leader's.
        link_drives: The same for each link, or None if its joint does not move.
    """

    def __init__(self, links: Sequence[Link]) -> None:
        self.link_indices, self.parents = _index_links(links)
        movable = (link for link in links if link.is_movable)
        self.joints = tuple(sorted(movable, key=lambda link: (link.joint_id < 0, max(link.joint_id, 0))))
        slot_by_name = {joint.name: slot for slot, joint in enumerate(self.joints)}
        self.slots = tuple(slot_by_name.get(link.name) for link in links)
        self.drives = resolve_drives(self.joints)
        self.link_drives: tuple[Drive | None, ...] = tuple(
            None if slot is None else self.drives[slot] for slot in self.slots
        )

    def path_to_root(self, link: int) -> list[int]:
        """Return the link and then its ancestors, ending with the root."""
        path = [link]
        while path[-1]:
            path.append(self.parents[path[-1]])
        return path

    def links_above(self, links: Iterable[int]) -> set[int]:
        """Return these links and all of their ancestors."""
        found: set[int] = set()
        for link in links:
            while link >= 0 and link not in found:
                found.add(link)
                link = self.parents[link]
        return found

    def subtree(self, link: int) -> list[int]:
        """Return the link and all that it carries, in link order."""
        found = {link: None}
        for later in range(link + 1, len(self.parents)):
            if self.parents[later] in found:
                found[later] = None
        return list(found)

    def slots_above(self, links: Iterable[int]) -> list[int]:
        """Return the slots of the movable joints between the root and these links, in ascending order."""
        return sorted(slot for link in self.links_above(links) if (slot := self.slots[link]) is not None)

    def leaders_above(self, links: Iterable[int]) -> list[int]:
        """Return `slots_above`, with each mimic joint replaced by its leader."""
        return sorted({self.drives[slot].slot for slot in self.slots_above(links)})


def _index_links(links: Sequence[Link]) -> tuple[dict[str, int], tuple[int, ...]]:
    """Return each link's index by name, and the index of each link's parent."""
    if not links or links[0].parent is not None:
        raise ModelError(links[0].location if links else None, "a body starts with a link that has no parent")
    indices = {links[0].name: 0}
    parents = [-1]
    joint_names = set()
    for link in links[1:]:
        if link.name in indices:
            raise ModelError(link.location, f"two links are named '{link.name}'")
        if link.parent is None or link.parent not in indices:
            raise ModelError(link.location, f"link '{link.name}' does not come after a parent of its own")
        if link.is_movable:
            if link.joint_name in joint_names:
                raise ModelError(link.location, f"two joints are named '{link.joint_name}'")
            joint_names.add(link.joint_name)
        parents.append(indices[link.parent])
        indices[link.name] = len(indices)
    return indices, tuple(parents)
