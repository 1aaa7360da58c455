"""Which links stay put when a request names no bases."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from body_tools.kinematics.reasons import IKError, IKNameError
from body_tools.model.body import Body
from body_tools.model.frames import Frame


def name_list(names: str | Iterable[str], what: str) -> tuple[str, ...]:
    """One name or several, as a tuple."""
    listed = (names,) if isinstance(names, str) or not isinstance(names, Iterable) else tuple(names)
    if not all(isinstance(name, str) for name in listed):
        raise IKError(f"{what} must be a name or a list of names, not {names!r}")
    return listed


def find_frame(body: Body, name: str, kind: str = "link") -> Frame:
    if not isinstance(name, str) or name not in body.frames:
        raise IKNameError(kind, name, body.frames)
    return body.frames[name]


def lineage(body: Body, link: int) -> list[int]:
    """The indices of this link and its ancestors, ending with the root."""
    found = [link]
    while found[-1]:
        found.append(body.parent_indices[found[-1]])
    return found


def joints_above(body: Body, frames: str | Iterable[str]) -> tuple[str, ...]:
    """The joints whose values decide where these frames are on the body; a mimic's leader stands for it."""
    links = {body.link_index(find_frame(body, name, "frame").link) for name in name_list(frames, "frames")}
    above = (body.links[index] for index in {index for link in links for index in lineage(body, link)})
    slots = {body.drives[body.joint_index(link.joint_name)].slot for link in above if link.is_movable}
    return tuple(body.joint_names[slot] for slot in sorted(slots))


def preset_bases(body: Body, link: str) -> tuple[str, ...]:
    """The bases that `default_ik_setup` gives a link, or a frame's link; empty if it gives none.

    A preset whose first base is unknown does not count, and later unknown bases are skipped. In a file
    without the key, each leaf link with six ancestors or more has the root.
    """
    index = body.link_index(find_frame(body, link).link)
    if body.additional.ik_presets is None:
        is_long_limb = index not in body.parent_indices and len(lineage(body, index)) > 6
        return (body.root.name,) if is_long_limb else ()
    written = body.additional.ik_presets.get(body.link_names[index], ())
    if not written or written[0] not in body.link_names:
        return ()
    return tuple(dict.fromkeys(name for name in written if name in body.link_names))


def choose_bases(body: Body, targets: Sequence[Frame], bases: Sequence[str]) -> list[int]:
    """The links to hold: `bases`, or else the targets' presets. A link that is a target is not held."""
    target_links = {body.link_index(target.link) for target in targets}
    if bases:
        named = (body.link_index(find_frame(body, name).link) for name in bases)
        return [link for link in dict.fromkeys(named) if link not in target_links]
    chosen = []
    for target in targets:
        above = lineage(body, body.link_index(target.link))
        presets = [body.link_index(name) for name in preset_bases(body, target.link)]
        if not presets and len(targets) == 1 and target.name != body.root.name:
            # Even for a frame on the root: moving a camera must not carry the robot off unasked.
            return [0]
        for base in presets or [0]:
            # A hand's base at the chest gives way when the waist, which carries it, is a target too.
            carriers = above[above.index(base) :] if base in above else [base]
            if target_links.isdisjoint(carriers):
                chosen.append(base)
    return list(dict.fromkeys(chosen))
