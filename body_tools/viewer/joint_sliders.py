"""A slider for each joint, by link group."""

from __future__ import annotations

import math

from body_tools.viewer.controls import Controls
from body_tools.viewer.joint_groups import joint_groups
from body_tools.viewer.session import Session

# With more joints than this, all groups but the first start closed.
_MOST_IN_VIEW = 12


def add_joint_sliders(controls: Controls, session: Session) -> None:
    groups = joint_groups(session.body)
    controls.note("Angles are in degrees." if groups else "This model has no joint that moves.")
    are_few = len(session.body.joints) <= _MOST_IN_VIEW
    for number, (name, slots) in enumerate(groups):
        with controls.gui.add_folder(name, expand_by_default=are_few or number == 0):
            for slot in slots:
                _add_slider(controls, session, slot)


def _add_slider(controls: Controls, session: Session, slot: int) -> None:
    body, joint = session.body, session.body.joints[slot]
    is_angle = joint.joint_type != "prismatic"
    scale, span = (180 / math.pi, 2 * math.pi) if is_angle else (1000.0, 2.0)
    # A joint without a limit gets a whole turn, or two metres.
    lower = joint.lower if math.isfinite(joint.lower) else min(joint.upper - span, -span / 2)
    upper = joint.upper if math.isfinite(joint.upper) else max(lower + span, span / 2)
    least, most = sorted(round(limit * scale, 1) for limit in (lower, upper))
    is_driven = joint.mimic is not None or (
        bool(body.extra_joints) and joint.joint_name in body.passive_joint_names
    )
    slider = controls.gui.add_slider(
        joint.joint_name + ("" if is_angle else " (mm)"),
        least,
        most,
        0.1,
        least,
        disabled=is_driven or session.is_live or least == most,
        hint="This joint follows others." if is_driven else None,
    )
    controls.bind(
        slider,
        lambda: round(float(session.situation.q[slot]) * scale, 1) + 0.0,
        lambda value: session.set_joint(slot, value / scale),
    )
