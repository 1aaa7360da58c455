"""Joins what an MJCF file says of collision rules and poses with what a sidecar adds."""

from __future__ import annotations

from dataclasses import replace

from body_tools.model.additional import AdditionalInfo


def on_top_of(inherent: AdditionalInfo, added: AdditionalInfo) -> AdditionalInfo:
    """Return a sidecar's information, after the model's own rules and in place of its standard pose."""
    return replace(
        added,
        named_poses={**inherent.named_poses, **added.named_poses},
        standard_pose=inherent.standard_pose if added.standard_pose is None else added.standard_pose,
        collision_rules=(*(inherent.collision_rules or ()), *(added.collision_rules or ())),
    )
