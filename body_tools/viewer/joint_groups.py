"""The groups in which the sliders are listed."""

from __future__ import annotations

from body_tools.model.body import Body


def joint_groups(body: Body) -> list[tuple[str, list[int]]]:
    """Return the name and the slots of each link group that has joints of its own. Each joint is in one.

    Without link groups in the file, each branch of the tree is one, and is named after its first joint.
    """
    if body.additional.link_group is None:
        return _branches(body)
    slots = {joint.name: slot for slot, joint in enumerate(body.joints)}
    groups = [
        (group.name, [slots.pop(name) for name in group.members if isinstance(name, str) and name in slots])
        for group in body.link_group.groups[1:]
    ]
    return [(name, listed) for name, listed in (*groups, ("Other joints", [*slots.values()])) if listed]


def _branches(body: Body) -> list[tuple[str, list[int]]]:
    below: dict[int | None, list[int]] = {}
    nearest: list[int | None] = []
    for slot, parent in zip(body.link_slots, body.parent_indices, strict=True):
        above = None if parent < 0 else nearest[parent]
        nearest.append(above if slot is None else slot)
        if slot is not None:
            below.setdefault(above, []).append(slot)
    groups = []
    for first in sorted(
        slot for above, slots in below.items() if above is None or len(slots) > 1 for slot in slots
    ):
        chain = [first]
        while len(following := below.get(chain[-1], ())) == 1:
            chain += following
        groups.append((body.joint_names[first] + " …" * (len(chain) > 1), chain))
    return groups
