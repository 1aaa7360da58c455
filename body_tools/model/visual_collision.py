"""Links that can be seen but not hit, and how to give them their visual shapes to collide with."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import replace

from body_tools.model.parts import Link

ONLY_VISUAL_ADVICE = (
    "list them under collision_from_visual (a key of the file or a sidecar, an option, or a parameter), "
    "or under disabled_links if that is meant"
)


def is_only_visual(link: Link) -> bool:
    """Return whether the link has visual shapes but no collision shapes."""
    return bool(link.visual_shapes) and not link.collision_shapes


def with_collision_from_visual(links: Iterable[Link], names: Collection[str] | None) -> list[Link]:
    """Give each of the named links its visual shapes to collide with, if it has no others. None names all."""
    return [
        replace(link, collision_shapes=link.visual_shapes)
        if is_only_visual(link) and (names is None or link.name in names)
        else link
        for link in links
    ]


def describe_only_visual(names: Collection[str]) -> str:
    """Word the warning about links that no collision query can see, with no advice."""
    listed = ", ".join(f"'{name}'" for name in names)
    if len(names) == 1:
        return f"link {listed} has visual shapes but no collision shapes, so it never collides"
    return f"links {listed} have visual shapes but no collision shapes, so they never collide"
