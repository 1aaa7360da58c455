"""Turns a request's links, bases and joints into the tables that the kernel works from.

The tree is hung from one link, the anchor, which therefore holds exactly. Each target and each further
base is an effector: a frame on that tree with a goal. The root's pose follows from the anchor's.
A loop that the request moves hangs on the same tree, as two frames that must meet.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from body_tools.geometry.chains.steps import Step, StepKind, frame_along
from body_tools.geometry.transforms import IDENTITY, Array, inverse
from body_tools.kinematics.ik.knees import mark_knees
from body_tools.kinematics.ik.ranges import joint_ranges, passive_slots, travel
from body_tools.kinematics.loops import Linkage, Loop, find_linkages
from body_tools.model.body import Body
from body_tools.model.frames import Frame


class Effector(NamedTuple):
    """The fields of Effector in problem.pxd, which describes them."""

    name: str
    link: int
    T_link_frame: Array
    frame: int
    T_step_frame: Array
    weights: Array
    first_step: int
    reach: float
    can_move: bool


class Closure(NamedTuple):
    """The fields of Closure in problem.pxd, which describes them."""

    loop: Loop
    length: float


class Route:
    """The steps from an anchor to some links. Their slots are still those of `q`."""

    def __init__(self, body: Body, anchor: int, links: Sequence[int]) -> None:
        self.body, self.anchor = body, anchor
        self.steps: list[Step] = []
        self.step_links: list[int] = []
        self.places = {anchor: (0, IDENTITY)}
        self.extend(links)

    def extend(self, links: Sequence[int]) -> None:
        """Add the steps to these links, after those that there are."""
        body = self.body
        above_anchor = body.topology.path_to_root(self.anchor)
        heights = {link: height for height, link in enumerate(above_anchor)}
        for link in links:
            down = [link]
            while down[-1] not in heights:
                down.append(body.parent_indices[down[-1]])
            for child in above_anchor[: heights[down.pop()]]:
                self._cross(child, upward=True)
            for child in reversed(down):
                self._cross(child, upward=False)

    def _cross(self, child: int, upward: bool) -> None:
        link, parent = self.body.links[child], self.body.parent_indices[child]
        source, destination = (child, parent) if upward else (parent, child)
        if destination in self.places:
            return
        frame, T_frame_source = self.places[source]
        before, after = (IDENTITY, inverse(link.T_parent_link)) if upward else (link.T_parent_link, IDENTITY)
        if (drive := self.body.topology.link_drives[child]) is None:
            self.places[destination] = frame, T_frame_source @ before @ after
            return
        slot, multiplier, offset = drive
        T_link_axis, sign = frame_along(link.axis), -1 if upward else 1
        kind: StepKind = "revolute" if link.joint_type == "revolute" else "prismatic"
        T_parent_step = T_frame_source @ before @ T_link_axis
        self.steps.append(Step(T_parent_step, kind, frame, slot, sign * multiplier, sign * offset))
        self.step_links.append(child)
        self.places[destination] = len(self.steps), T_link_axis.T @ after

    def steps_to(self, link: int) -> list[int]:
        """Return the indices of the steps from the anchor to this link."""
        found, frame = [], self.places[link][0]
        while frame:
            found.append(frame - 1)
            frame = self.steps[frame - 1].parent
        return found[::-1]


class Plan:
    """The tables of one solver.

    With no `bases`, on a floating body, one target is the anchor: the body is simply placed there.
    It keeps closed the `linkages` that lie on the way and have a joint that may move, or `only_linkage`.
    With `frees_root`, the root may move even if the file fixes it.
    """

    def __init__(
        self,
        body: Body,
        targets: Sequence[Frame],
        weights: Array,
        bases: Sequence[int],
        allowed: set[int],
        only_linkage: Linkage | None = None,
        *,
        soft_limits: bool = False,
        frees_root: bool = False,
    ) -> None:
        self.body, self.soft_limits, self.ranges = body, soft_limits, joint_ranges(body, soft_limits)
        self._all_linkages = find_linkages(body) if only_linkage is None else [only_linkage]
        self._only_linkage = only_linkage
        links = [body.link_index(target.link) for target in targets]
        self.placed = -1
        if bases:
            ancestries = [body.topology.links_above([link]) for link in (*links, *bases)]
            anchor = next((base for base in bases if all(base in above for above in ancestries)), bases[0])
        else:
            self.placed = int(np.argmax(np.count_nonzero(weights, axis=1)))
            anchor = links[self.placed]
        self._hang_from(anchor, [*links, *bases], allowed)
        if self.root_moves and body.root.joint_type != "free" and not frees_root:
            self.placed = -1
            self._hang_from(0, [*links, *bases], allowed)
        route = self._route
        self.anchor = route.anchor
        further = [base for base in bases if base != route.anchor]
        self.bases = tuple(dict.fromkeys([*bases, route.anchor] if self.placed < 0 else bases))

        self.target_count = len(targets)
        self.effectors = [self._effector(*each) for each in zip(targets, weights, strict=True)]
        self.effectors += [self._effector(body.frames[body.link_names[base]], np.ones(6)) for base in further]
        held = body.topology.links_above([route.anchor, *further])
        self.base_links = sorted(held)
        self.other_links = sorted(body.topology.links_above(links) - held)

        self.length = self._typical_length()
        for variable, slot in enumerate(self.variables):
            self.ranges[slot].variable = variable
            self.ranges[slot].scale = self.length if self.ranges[slot].slides else 1.0
        on_way = dict(zip(route.step_links[: self._steps_on_way], route.steps, strict=False))
        moving = [link for link, step in on_way.items() if self._opens(step)]
        self.loops = [loop for linkage in (*self.linkages, *self.other_linkages) for loop in linkage.loops]
        self.closures = [self._closure(loop) for linkage in self.linkages for loop in linkage.loops]
        for linkage in self.linkages:
            for slot in linkage.slots:
                self.ranges[slot].in_loop = True
        mark_knees(
            body,
            moving,
            {effector.link: effector.T_link_frame[:, 3] for effector in self.effectors},
            self.ranges,
            {link for loop in self.loops for link in loop.links} - on_way.keys(),
        )

        uses = Counter(step.slot for step in route.steps)
        self.slots = [*self.variables, *sorted(uses.keys() - self._variable_set)]
        places = {slot: place for place, slot in enumerate(self.slots)}
        self.steps = [
            step._replace(slot=places[step.slot], coupled=uses[step.slot] > 1 or abs(step.multiplier) != 1)
            for step in route.steps
        ]

    def _hang_from(self, anchor: int, links: Sequence[int], allowed: set[int]) -> None:
        body = self.body
        self._route = Route(body, anchor, links)
        self._steps_on_way = len(self._route.steps)
        on_way = {step.slot for step in self._route.steps}
        self._variable_set = on_way & allowed
        self.linkages: list[Linkage] = []
        self.other_linkages: list[Linkage] = []
        for linkage in self._all_linkages:
            if linkage is self._only_linkage or (linkage.slots & on_way and linkage.slots & allowed):
                self.linkages.append(linkage)
                self._route.extend([end for loop in linkage.loops for end in (loop.first, loop.second)])
                self._variable_set |= linkage.slots & (allowed | passive_slots(body))
            else:
                self.other_linkages.append(linkage)
        self.variables = sorted(self._variable_set)
        moves_above_anchor = not self._variable_set.isdisjoint(body.topology.leaders_above([anchor]))
        self.root_moves = self.placed >= 0 or moves_above_anchor

    def _opens(self, step: Step) -> bool:
        """Return whether the solver can change this step."""
        limits = self.ranges[step.slot]
        return step.slot in self._variable_set and limits.lower < limits.upper and step.multiplier != 0

    def _effector(self, frame: Frame, weights: Array) -> Effector:
        link = self.body.link_index(frame.link)
        place, T_step_link = self._route.places[link]
        T_step_frame = T_step_link @ frame.T_link_frame
        indices = self._route.steps_to(link)
        steps = [self._route.steps[index] for index in indices]
        reach = _span(steps, T_step_frame)
        reach += sum(
            travel(self.ranges[s.slot], s.multiplier, s.offset) for s in steps if s.kind == "prismatic"
        )
        if not steps or not weights[:3].all():
            reach = math.inf
        first_step, can_move = indices[0] if indices else 0, any(map(self._opens, steps))
        return Effector(
            frame.name, link, frame.T_link_frame, place, T_step_frame, weights, first_step, reach, can_move
        )

    def _closure(self, loop: Loop) -> Closure:
        first, T_step_first = self._route.places[loop.first]
        second, T_step_second = self._route.places[loop.second]
        between_steps = loop._replace(
            first=first,
            second=second,
            T_first_joint=T_step_first @ loop.T_first_joint,
            T_second_joint=T_step_second @ loop.T_second_joint,
        )
        # A loop weighs more than a target, so that the search stays near the poses that close it.
        return Closure(between_steps, min(self.length, max(loop.perimeter, self.length) / 6) / 2)

    def _typical_length(self) -> float:
        """Return the distance that weighs as much as a radian, so that robots of all sizes converge alike."""
        route = self._route
        spans = [
            _span([route.steps[i] for i in route.steps_to(t.link)], t.T_step_frame) for t in self.effectors
        ]
        return min((span / 3 for span in spans if span > 0.02), default=0.2)


def _span(steps: Sequence[Step], T_step_frame: Array) -> float:
    """Return the length of a chain from its first joint to its end, with each slide at zero."""
    offsets = [step.T_parent_step[:3, 3] for step in steps[1:]]
    return float(np.linalg.norm([*offsets, T_step_frame[:3, 3]], axis=1).sum())
