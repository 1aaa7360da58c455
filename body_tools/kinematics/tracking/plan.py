"""What a step kernel must know: which joints move, what is held, and where the targets are mounted."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from body_tools.geometry.transforms import IDENTITY, Array
from body_tools.kinematics.ik.ranges import passive_slots
from body_tools.kinematics.loops import find_linkages
from body_tools.kinematics.tracking.footing import Footing
from body_tools.kinematics.tracking.speeds import ROOT_TABLE, ROOT_VARIABLES
from body_tools.kinematics.tracking.tasks import MOST_LIMIT_ROWS, LimitSet
from body_tools.model.body import Body
from body_tools.model.frames import Frame

# A joint helps to balance if it carries this share of the mass. A head does, and a finger does not.
_HEAVY = 0.01
# Of the least weight that a target's position has.
_CENTER_OF_MASS_WEIGHT = 0.1


def movable_slots(
    body: Body, moved: Collection[int], bases: Collection[int], allowed: set[int], keeps_balance: bool
) -> set[int]:
    """Return the allowed slots on the way between these links, and those of the loops on that way.

    To keep balance, the legs and every other heavy limb move too, but for what the `moved` links carry.
    """
    topology = body.topology
    ends = {*moved, *bases, *(body.link_index(foot.link) for foot in body.feet if keeps_balance)}
    paths = [set(topology.path_to_root(link)) for link in ends]
    # The joints above all of them would move nothing but the root, unless that is free.
    links = set().union(*paths) - (set.intersection(*paths) if bases else set())
    if keeps_balance:
        masses = [link.mass for link in body.links]
        for link in range(len(masses) - 1, 0, -1):
            masses[topology.parents[link]] += masses[link]
        tips = [link for link in moved if len(ends.intersection(topology.subtree(link))) == 1]
        carried = {below for link in tips for below in topology.subtree(link)}
        links |= {link for link, mass in enumerate(masses) if mass >= _HEAVY * body.mass} - carried
    slots = {drive.slot for link in links if (drive := topology.link_drives[link]) is not None}
    passive = passive_slots(body)
    for linkage in find_linkages(body):
        if linkage.slots & slots:
            slots |= linkage.slots
            allowed = allowed | (linkage.slots & passive)
    return slots & allowed


def point_feet(body: Body) -> dict[int, Array]:
    """Return the sole's centre for each foot that has no ankle, like a dog's. It turns as it stands."""
    feet = {body.link_index(foot.link): foot.sole_center for foot in body.feet}
    if len(feet) < 3:
        return {}
    trunk = set.intersection(*(set(body.topology.leaders_above([link])) for link in feet))
    return {
        link: point for link, point in feet.items() if len({*body.topology.leaders_above([link])} - trunk) < 5
    }


class StepPlan:
    """The plain data from which step_kernel.pyx fills its structs.

    Args:
        body: The robot, with what it holds.
        targets: The frames that follow targets.
        weights: Their weights, of shape (targets, 6).
        slots: The slots of `q` that move.
        table: The rows of `variable_table`, for every slot.
        bases: The pose in the world of each link that is held. The first is the anchor.
        T_world_root: The root's pose.
        footing: The support polygon.
        limits: The user's limits, or None.
    """

    def __init__(
        self,
        body: Body,
        targets: Sequence[Frame],
        weights: Array,
        slots: Collection[int],
        table: Array,
        bases: Mapping[int, Array],
        T_world_root: Array,
        footing: Footing,
        limits: LimitSet | None,
    ) -> None:
        self.tree, self.slots = body.kinematic_tree, sorted(slots)
        column_of = {slot: column for column, slot in enumerate(self.slots)}
        self.columns = [column_of.get(drive.slot, -1) if drive else -1 for drive in body.topology.link_drives]
        self.mimics = [(slot, *body.drives[slot]) for slot in body.mimic_slots]
        self.variable_names = (*(body.joint_names[slot] for slot in self.slots), *ROOT_VARIABLES)
        self.loops = [loop for each in find_linkages(body) if each.slots & set(slots) for loop in each.loops]
        self.edges, self.balance_margin = footing.edges, footing.margin
        self.limits, self.limit_rows = limits, MOST_LIMIT_ROWS if limits else 0

        self.pivots = {link: point for link, point in point_feet(body).items() if link in bases}
        self._hang(body, {link: T for link, T in bases.items() if link not in self.pivots}, T_world_root)
        self.other_bases += [(link, bases[link], point) for link, point in self.pivots.items()]
        self.variables = np.vstack([table[self.slots], ROOT_TABLE[: 6 * (self.anchor < 0)]])
        above = body.topology.links_above
        closing = [above([link]) ^ above([self.anchor]) for link, _, _ in self.other_bases]
        self.closing_columns = {
            self.columns[link] for links in (*closing, *(loop.links for loop in self.loops)) for link in links
        }

        self.target_names = (*(frame.name for frame in targets), "center_of_mass")
        self.targets = [
            (body.link_index(frame.link), frame.T_link_frame, row)
            for frame, row in zip(targets, weights, strict=True)
        ]
        least = min(weights[:, :3][weights[:, :3] > 0].tolist(), default=1.0)
        self.targets.append((-1, IDENTITY, np.repeat([_CENTER_OF_MASS_WEIGHT * least, 0], 3)))

    def _hang(self, body: Body, bases: Mapping[int, Array], T_world_root: Array) -> None:
        """Choose the anchor. Links with no moving joint between them are one part, which one base holds."""
        parts = [0]
        for link, parent in enumerate(body.parent_indices[1:], 1):
            parts.append(link if self.columns[link] >= 0 else parts[parent])
        held: dict[int, tuple[int, Array]] = {}
        for link, T_world_link in bases.items():
            held.setdefault(parts[link], (link, T_world_link) if parts[link] else (0, T_world_root))
        self.held_links = {link for link, part in enumerate(parts) if part in held}
        self.anchor, self.T_world_anchor = held.pop(0 if 0 in held else next(iter(held), 0), (-1, IDENTITY))
        self.other_bases: list[tuple[int, Array, Array | None]] = [(*each, None) for each in held.values()]
