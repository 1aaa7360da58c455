"""Turns a request's links, bases and joints into the tables that the kernel works from.

The tree is hung from one link, the anchor, which therefore holds exactly. Each target and each further
base is a task: a frame on that tree with a goal. The root's pose follows from the anchor's.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from body_tools.geometry.transforms import IDENTITY, Array, inverse
from body_tools.kinematics.knees import mark_knees
from body_tools.kinematics.presets import lineage
from body_tools.kinematics.ranges import joint_ranges, travel
from body_tools.model.body import Body
from body_tools.model.frames import Frame
from body_tools.scene.ik.steps import SLIDE, TURN, Step, frame_along


class Task(NamedTuple):
    """The fields of Task in problem.pxd, which describes them."""

    name: str
    link: int
    T_link_frame: Array
    frame: int
    T_step_frame: Array
    weights: Array
    first_step: int
    reach: float
    can_move: bool


class Route:
    """The steps from an anchor to some links. Their slots are still those of `q`."""

    def __init__(self, body: Body, anchor: int, links: Sequence[int]) -> None:
        self.body, self.anchor = body, anchor
        self.steps: list[Step] = []
        self.step_links: list[int] = []
        self.places = {anchor: (0, IDENTITY)}
        above_anchor = lineage(body, anchor)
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
        if not link.is_movable:
            self.places[destination] = frame, T_frame_source @ before @ after
            return
        slot, multiplier, offset = self.body.drives[self.body.joint_index(link.joint_name)]
        T_link_axis, sign = frame_along(link.axis), -1 if upward else 1
        kind = TURN if link.joint_type == "revolute" else SLIDE
        T_parent_step = T_frame_source @ before @ T_link_axis
        self.steps.append(Step(T_parent_step, kind, frame, slot, sign * multiplier, sign * offset))
        self.step_links.append(child)
        self.places[destination] = len(self.steps), T_link_axis.T @ after

    def steps_to(self, link: int) -> list[int]:
        """The indices of the steps from the anchor to this link."""
        found, frame = [], self.places[link][0]
        while frame:
            found.append(frame - 1)
            frame = self.steps[frame - 1].parent
        return found[::-1]


class Plan:
    """With no `bases`, on a floating body, one target is the anchor: the body is simply placed there."""

    def __init__(
        self, body: Body, targets: Sequence[Frame], weights: Array, bases: Sequence[int], allowed: set[int]
    ) -> None:
        self.body, self.ranges = body, joint_ranges(body)
        links = [body.link_index(target.link) for target in targets]
        self.placed = -1
        if bases:
            lineages = [set(lineage(body, link)) for link in (*links, *bases)]
            anchor = next((base for base in bases if all(base in above for above in lineages)), bases[0])
        else:
            self.placed = int(np.argmax(np.count_nonzero(weights, axis=1)))
            anchor = links[self.placed]
        self._hang_from(anchor, [*links, *bases], allowed)
        if self.root_moves and body.root.joint_type != "free":
            self.placed = -1
            self._hang_from(0, [*links, *bases], allowed)
        route = self._route
        self.anchor = route.anchor
        further = [base for base in bases if base != route.anchor]
        self.bases = tuple(dict.fromkeys([*bases, route.anchor] if self.placed < 0 else bases))

        self.target_count = len(targets)
        self.tasks = [self._task(*each) for each in zip(targets, weights, strict=True)]
        self.tasks += [self._task(body.frames[body.link_names[base]], np.ones(6)) for base in further]
        held = {link for base in (route.anchor, *further) for link in lineage(body, base)}
        self.base_links = sorted(held)
        self.other_links = sorted({link for target in links for link in lineage(body, target)} - held)

        self.length = self._typical_length()
        for slot in self.variables:
            self.ranges[slot].may_move = True
            self.ranges[slot].scale = self.length if self.ranges[slot].slides else 1.0
        moving = [link for link, step in zip(route.step_links, route.steps, strict=True) if self._opens(step)]
        mark_knees(body, moving, {task.link: task.T_link_frame[:, 3] for task in self.tasks}, self.ranges)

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
        self._variable_set = {step.slot for step in self._route.steps} & allowed
        self.variables = sorted(self._variable_set)
        above = (body.links[link] for link in lineage(body, anchor))
        drives = (body.drives[body.joint_index(link.joint_name)] for link in above if link.is_movable)
        self.root_moves = self.placed >= 0 or any(drive.slot in self._variable_set for drive in drives)

    def _opens(self, step: Step) -> bool:
        """Whether the solver can change this step."""
        limits = self.ranges[step.slot]
        return step.slot in self._variable_set and limits.lower < limits.upper and step.multiplier != 0

    def _task(self, frame: Frame, weights: Array) -> Task:
        link = self.body.link_index(frame.link)
        place, T_step_link = self._route.places[link]
        T_step_frame = T_step_link @ frame.T_link_frame
        indices = self._route.steps_to(link)
        steps = [self._route.steps[index] for index in indices]
        reach = _span(steps, T_step_frame)
        reach += sum(travel(self.ranges[s.slot], s.multiplier, s.offset) for s in steps if s.kind == SLIDE)
        if not steps or not weights[:3].all():
            reach = math.inf
        first_step, can_move = indices[0] if indices else 0, any(map(self._opens, steps))
        return Task(
            frame.name, link, frame.T_link_frame, place, T_step_frame, weights, first_step, reach, can_move
        )

    def _typical_length(self) -> float:
        """The distance that weighs as much as a radian, so that robots of all sizes converge alike."""
        route = self._route
        spans = [_span([route.steps[i] for i in route.steps_to(t.link)], t.T_step_frame) for t in self.tasks]
        return min((span / 3 for span in spans if span > 0.02), default=0.2)


def _span(steps: Sequence[Step], T_step_frame: Array) -> float:
    """The length of a chain from its first joint to its end, with each slide at zero."""
    offsets = [step.T_parent_step[:3, 3] for step in steps[1:]]
    return float(np.linalg.norm([*offsets, T_step_frame[:3, 3]], axis=1).sum())
