"""Which links stay put when a request names no bases."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from body_tools.kinematics.reasons import IKError, IKNameError
from body_tools.model.body import Body
from body_tools.model.frames import Frame


def name_list(names: str | Iterable[str], what: str) -> tuple[str, ...]:
    """Return one name or several as a tuple."""
    listed = (names,) if isinstance(names, str) or not isinstance(names, Iterable) else tuple(names)
    if not all(isinstance(name, str) for name in listed):
        raise IKError(f"{what} must be a name or a list of names, not {names!r}")
    return listed


def find_frame(body: Body, name: str, kind: str = "link") -> Frame:
    if not isinstance(name, str) or name not in body.frames:
        raise IKNameError(kind, name, body.frames)
    return body.frames[name]


def joints_above(body: Body, frames: str | Iterable[str]) -> tuple[str, ...]:
    """Find the joints whose values decide where some frames are, as seen from the root.

    Args:
        body: The model.
        frames: The name of one link or frame, or several names.

    Returns:
        The joints' names, in the order of `body.joint_names`. A mimic joint's leader stands for it.

    Raises:
        IKError: A frame is unknown.
    """
    links = [body.link_index(find_frame(body, name, "frame").link) for name in name_list(frames, "frames")]
    return tuple(body.joint_names[slot] for slot in body.topology.leaders_above(links))


def with_mass_joints(body: Body, joints: Iterable[str]) -> tuple[str, ...]:
    """Return these joints and those that move the centre of mass, in the order of `body.joint_names`."""
    named = {*joints, *joints_above(body, [link.name for link in body.links if link.mass])}
    return tuple(name for name in body.joint_names if name in named)


def preset_bases(body: Body, link: str) -> tuple[str, ...]:
    """Find the bases that the file's `default_ik_setup` gives a link.

    A preset whose first base is unknown does not count, and later unknown bases are skipped. In a file
    without that key, each leaf link with six ancestors or more has the root as its base.

    Args:
        body: The model.
        link: The name of a link, or of a frame on one.

    Returns:
        The names of the base links, which are none if the link has no preset.

    Raises:
        IKError: The link is unknown.
    """
    index = body.link_index(find_frame(body, link).link)
    if body.additional.ik_presets is None:
        is_long_limb = index not in body.parent_indices and len(body.topology.path_to_root(index)) > 6
        return (body.root.name,) if is_long_limb else ()
    written = body.additional.ik_presets.get(body.link_names[index], ())
    if not written or written[0] not in body.link_names:
        return ()
    return tuple(dict.fromkeys(name for name in written if name in body.link_names))


def choose_bases(body: Body, targets: Sequence[Frame], bases: Sequence[str]) -> list[int]:
    """Return the links to hold: `bases`, or else the targets' presets. A target's link is not held."""
    target_links = {body.link_index(target.link) for target in targets}
    if bases:
        named = (body.link_index(find_frame(body, name).link) for name in bases)
        return [link for link in dict.fromkeys(named) if link not in target_links]
    chosen = []
    for target in targets:
        above = body.topology.path_to_root(body.link_index(target.link))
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
