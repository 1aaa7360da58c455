"""Studies a body from its legs to its collision rules, and keeps the findings."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from body_tools.collision import CollisionChecker, CollisionRule, PairRules
from body_tools.collision.members import seen_as_solid
from body_tools.geometry.transforms import Array
from body_tools.model.additional import Foot
from body_tools.model.body import Body
from body_tools.model.visual_collision import is_only_visual
from body_tools.onboarding import verdicts
from body_tools.onboarding.feet import Sole, describe_sole, find_sole, under_foot
from body_tools.onboarding.findings import Finding, listed
from body_tools.onboarding.legs import find_forward, find_legs, leg_above
from body_tools.onboarding.limbs import find_limbs, side_names
from body_tools.onboarding.pair_rules import (
    SAMPLES,
    RuleSet,
    always_touching,
    structural_rules,
    unreadable_links,
    without,
)
from body_tools.onboarding.posing import Poser
from body_tools.onboarding.skeleton import Skeleton, within_limits
from body_tools.onboarding.standard_pose import hang_arms, part_links, rounded, stand_clear

STEPS = ("reading the model", "finding the limbs", "reading the meshes", "finding a pose", "sampling poses")
# What makers call the pose in which their robot rests, the likeliest first.
_REST_NAMES = ("half_sit", "stand", "ready", "home", "homing", "nominal", "default", "neutral", "init")
# A foot that is this fraction of its leg's length above another does not stand.
_LIFTED = 0.03


class Study:
    """All that is worked out for one body. `progress` is told each of `STEPS` as it begins.

    Attributes:
        soles: The soles, the left before the right.
        from_visual: The links that should collide with their visual shapes.
        q: The standard pose.
        rule_sets: The new collision rules.
    """

    def __init__(self, body: Body, has_own_rules: bool, progress: Callable[[str], object]) -> None:
        self.body = body
        self.findings: list[Finding] = []
        progress(STEPS[1])
        self.skeleton = Skeleton(body)
        self._find_soles()
        self.limbs = find_limbs(self.skeleton, self.soles, self.forward)
        self._poser = Poser(self.skeleton, self.forward)

        progress(STEPS[2])
        solid, unreadable = self._make_solid()
        self.rule_sets = [] if has_own_rules else structural_rules(self.skeleton, PairRules(solid))
        checker = CollisionChecker(solid, [CollisionRule("disabled_links", unreadable)])
        checker = without(checker, [group for each in self.rule_sets for group in each.groups])

        progress(STEPS[3])
        self.q = body.standard_pose if body.additional.standard_pose is not None else self._propose(checker)
        self.findings += verdicts.judge_pose(self._poser, self.q, self.soles, self.posed(solid))

        progress(STEPS[4])
        touching = checker.colliding(self.q)
        always = always_touching(self.posed(solid), touching)
        rest = [pair for pair in touching if pair not in always]
        self.rule_sets += [
            RuleSet(
                f"Pairs that touch in the standard pose and in all of {SAMPLES} random poses.", [*always]
            ),
            RuleSet("Pairs that touch in the standard pose, but not in every pose. Look at each.", [*rest]),
        ]
        final = PairRules(
            solid, [CollisionRule("disabled_link_group", g) for s in self.rule_sets for g in s.groups]
        )
        self.findings += verdicts.judge_rules(PairRules(solid), final, always, rest)
        self.findings += verdicts.misplaced_shapes(self.skeleton, self.soles)
        self.findings += verdicts.file_faults(body, self.forward if self.soles else None)

    @property
    def feet(self) -> tuple[Foot, ...]:
        """The soles as entries of `foot_links`."""
        names, feet = self.body.link_names, []
        for sole in self.soles:
            knee, center = sole.leg.knee, np.round(sole.center, 5)
            feet.append(Foot(names[sole.link], center, center, knee_pitch_joint=knee and names[knee.link]))
        return self.body.feet or tuple(feet)

    def posed(self, body: Body, q: Array | None = None) -> Body:
        """Return the body with the feet and the standard pose that were found, or else the pose `q`."""
        values = (self.q if q is None else q).tolist()
        pose = dict(zip((joint.name for joint in body.joints), values, strict=True))
        additional = replace(body.additional, standard_pose=pose, feet=self.feet)
        return Body(body.name, body.links, body.devices, body.extra_joints, additional)

    def _find_soles(self) -> None:
        body, skeleton = self.body, self.skeleton
        if body.feet:
            links = [body.link_index(foot.link) for foot in body.feet]
            legs = [leg_above(skeleton, link, [other for other in links if other != link]) for link in links]
            self.soles = [find_sole(skeleton, leg, foot) for leg, foot in zip(legs, body.feet, strict=True)]
            self.forward = find_forward(skeleton, legs)
            self.findings.append(Finding("feet", "kept", listed(foot.link for foot in body.feet)))
            return
        skeleton, legs, absence = find_legs(skeleton)
        self.skeleton = skeleton
        self.forward = find_forward(skeleton, legs)
        soles: list[Sole] = [find_sole(skeleton, leg) for leg in legs]
        by_side = sorted(
            zip(side_names(skeleton, soles, self.forward), soles, strict=True), key=lambda x: x[0]
        )
        self.soles = [sole for _, sole in by_side]
        self.findings += [absence] if absence else [describe_sole(skeleton, s, side) for side, s in by_side]

    def _make_solid(self) -> tuple[Body, tuple[str, ...]]:
        """Choose `from_visual`. Return the body that has those shapes, and its links with unreadable ones."""
        body, skeleton = self.body, self.skeleton
        ends = [arm[-1] for arm in self.limbs.arms]
        for foot in (sole.leg.parts[-1] for sole in self.soles):
            if not any(
                body.links[link].collision_shapes for link in skeleton.links_in(skeleton.subtree(foot))
            ):
                ends.append(foot)
        links = [body.links[link] for end in ends for link in skeleton.links_in(skeleton.subtree(end))]
        if not any(link.collision_shapes for link in body.links):
            links = list(body.links)
        wanted = set(PairRules(body).only_visual_links) if "collision_from_visual" not in body.info else ()
        chosen = [link.name for link in links if is_only_visual(link) and link.name in wanted]
        solid = seen_as_solid(body, chosen)
        faults = unreadable_links(solid)
        self.from_visual = [name for name in chosen if name not in faults]
        if self.from_visual != chosen:
            solid = seen_as_solid(body, self.from_visual)
        self.findings += verdicts.judge_shapes(solid, self.from_visual, faults)
        return solid, tuple(faults)

    def _propose(self, checker: CollisionChecker) -> Array:
        body, poser, soles = self.body, self._poser, self.soles
        q, given = self._start()
        checker = without(checker, always_touching(self.posed(checker.body, q), checker.colliding(q)))
        must_stand = bool(soles) and not self._stands_already(q, bool(given))
        start = q
        if must_stand:
            q, soles = stand_clear(poser, q, soles, checker)
        arms = {body.link_names[part] for arm in self.limbs.arms for part in arm}
        if soles and len(self.limbs.arms) == 2 and arms.isdisjoint(given):
            q = hang_arms(poser, q, self.limbs, checker, soles[0].leg.length)
        q = part_links(poser, q, checker, body.topology.links_above(sole.leg.parts[-1] for sole in soles))
        if must_stand and len(soles) == 2:
            # The arms have moved the centre of mass, so the legs start again.
            legs = poser.free_slots([part for sole in soles for part in sole.leg.parts])
            q[legs] = start[legs]
            q, soles = stand_clear(poser, q, soles, checker)
        self.soles = soles
        if must_stand and not poser.stance(q, soles).is_bent:
            self.findings.append(verdicts.unbent_knees(body, q, soles))
        return rounded(body, q)

    def _start(self) -> tuple[Array, set[str]]:
        """Return the pose to start from, and the links whose joints a named pose sets in it."""
        poses = self.body.additional.named_poses
        for name in (name for word in _REST_NAMES for name in poses if word in name.lower()):
            q = within_limits(self.body, self.body.named_pose(name))
            if not self.soles or self._poser.stance(q, self.soles).step < _LIFTED:
                self.findings.append(Finding("pose", "likely", f"it starts from the named pose '{name}'"))
                return q, set(poses[name])
        return self.skeleton.q, set()

    def _stands_already(self, q: Array, is_named: bool) -> bool:
        """Return whether the legs can stay as they are in `q`, and if so place the soles for that pose."""
        T, stance = self.body.fk(q), self._poser.stance(q, self.soles)
        if is_named and stance.is_bent:
            placed = [under_foot(self.skeleton, sole, T) for sole in self.soles]
            if self._poser.stance(q, placed).is_level:
                before, self.soles = self.soles, placed
                if (verdicts.balance_margin(self.posed(self.body, q)) or 0.0) >= 0:
                    return True
                self.soles = before
        # A stick figure has no support polygon and cannot shift its weight, so no other pose would be better.
        has_shapes = any(link.visual_shapes or link.collision_shapes for link in self.body.links)
        is_sketch = all(sole.marker is not None and len(sole.leg.parts) < 5 for sole in self.soles)
        if has_shapes or not (is_sketch and stance.is_level):
            return False
        text = "the legs stay as they are: they have no shapes and few joints, and stand on their sole links"
        self.findings.append(Finding("pose", "kept", text))
        return True
