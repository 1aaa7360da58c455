"""Refuses the checked pairs that lie across a floating joint, whose value a query does not have."""

from __future__ import annotations

from functools import lru_cache

from body_tools.collision import CollisionChecker
from body_tools.collision.members import qualified
from body_tools.errors import InputError
from body_tools.model.floating import floating_parts

_MOST_CACHED_CHECKERS = 4


def require_no_floating_pairs(checker: CollisionChecker) -> None:
    """Raise InputError if the distance of a checked pair depends on a floating or planar joint."""
    if fault := _fault(checker):
        raise InputError(fault)


@lru_cache(_MOST_CACHED_CHECKERS)
def _fault(checker: CollisionChecker) -> str:
    parts = floating_parts(checker.body)
    if len(set(parts.tops.values())) == 1:
        return ""
    tops = {link: parts.tops[link] for link in checker.rules.active_links}
    for name, held in checker.attached.items():
        tops |= {qualified(name, link): parts.tops[held.link] for link in held.body.link_names}
    apart = {link: top for link, top in tops.items() if top != parts.base}
    if not apart:
        return ""
    # The other bodies count as being on the base, since it is the base that is placed in the world.
    across = [pair for pair in checker.pairs if apart.get(pair[0]) != apart.get(pair[1])]
    if not across:
        return ""
    (first, second), more = across[0], f" (and {len(across) - 1} more pairs)" if len(across) > 1 else ""
    links = dict.fromkeys(link for pair in across for link in pair if link in apart)
    return (
        f"'{first}' is checked against '{second}'{more} across a floating or planar joint, whose pose a "
        "collision query does not know; disable those pairs in the parameter collision_rules, as with "
        f"[{{disabled_links: [{', '.join(links)}]}}], and give a floor or a loose object to add_body instead"
    )
