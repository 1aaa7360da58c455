"""The sidecar that `init` proposes for a model file."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from body_tools.diagnostics import Location
from body_tools.errors import InputError
from body_tools.files import write_atomically
from body_tools.formats import load
from body_tools.formats.additional import with_srdf
from body_tools.formats.body.values import DEGREE
from body_tools.formats.export.body_info import frame_keys, rule_keys
from body_tools.formats.reading.report import Report
from body_tools.formats.reading.sources import locate_model
from body_tools.formats.reading.spelling import key_set
from body_tools.formats.reading.xacro_args import XacroArgs, as_xacro_texts
from body_tools.formats.srdf import load_srdf
from body_tools.model.additional import CollisionRule
from body_tools.model.body import Body
from body_tools.onboarding import sidecar
from body_tools.onboarding.findings import Finding, listed
from body_tools.onboarding.limbs import ik_presets, link_groups
from body_tools.onboarding.study import STEPS, Study

FilePath = str | os.PathLike[str]

_SIDECAR_SUFFIXES = (".yaml", ".yml")
_YAML_SUFFIXES = (".body", *_SIDECAR_SUFFIXES)
_DEFAULT_RULE = CollisionRule("disabled_link_chain_level", level=1)
# The model's other keys are copied as they are. These depend on its folder or angle unit, or are added to.
_WRITTEN_ANEW = key_set("standard_pose* frames srdf_file collision_detection_rules collisionDetection")
_TOPICS = ("feet", "pose", "groups", "collision", "model")


def propose_sidecar(
    model: FilePath,
    srdf: FilePath | None = None,
    xacro_args: XacroArgs | None = None,
    progress: Callable[[str], object] | None = None,
) -> Proposal:
    """Work out a sidecar for a model: its feet, a standard pose, link groups, IK presets and collision rules.

    What the model already says is kept. Nothing is written until `Proposal.write` is called.

    Args:
        model: A file that `load` reads.
        srdf: An SRDF file, whose groups, named poses and disabled pairs the sidecar is to use.
        xacro_args: Values for a xacro file's arguments, as for `load`. The sidecar keeps them.
        progress: A function that is called with the name of each step as it begins.

    Returns:
        The proposal. The same files always give the same one.

    Raises:
        ModelError: The model or the SRDF cannot be read.
        InputError: The model names an SRDF already, or has more links than a checker takes.
    """
    return Proposal(Path(model), None if srdf is None else Path(srdf), xacro_args or {}, progress or str)


def check_destination(path: FilePath, model: FilePath, force: bool) -> None:
    """Raise InputError unless a sidecar for `model` may be written to `path`."""
    if Path(path).suffix.lower() not in _SIDECAR_SUFFIXES:
        raise InputError(f"a sidecar's name must end in .yaml or .yml, and '{path}' does not")
    if os.path.realpath(path) == os.path.realpath(model):
        raise InputError(f"'{path}' is the model itself; give the sidecar another name")
    if os.path.lexists(path) and not force:
        raise InputError(f"'{path}' exists already; --force, or force=True, overwrites it")


class Proposal:
    """A sidecar that is ready to be written, and what was found on the way. `propose_sidecar` makes one.

    Args:
        model: The model's file.
        srdf: An SRDF for it, or None.
        xacro_args: The arguments of a xacro file.
        progress: It is called with the name of each step, as that begins.

    Attributes:
        findings: What was found, and how sure each thing is.
    """

    def __init__(
        self, model: Path, srdf: Path | None, xacro_args: XacroArgs, progress: Callable[[str], object]
    ) -> None:
        progress(STEPS[0])
        body = load(model, xacro_args)
        self._model, self._xacro_args = model.absolute(), as_xacro_texts(xacro_args)
        self._srdf = srdf and srdf.absolute()
        # A sidecar takes the place of a YAML file's keys. What an MJCF or an SRDF says lasts without a copy.
        self._info = body.info if model.suffix.lower() in _YAML_SUFFIXES else {}
        additional = body.additional
        self._own_rules = [rule for rule in additional.collision_rules or () if _is_from_yaml(rule)]
        if additional.collision_rules is None:
            self._own_rules = [_DEFAULT_RULE]
            additional = replace(additional, collision_rules=(_DEFAULT_RULE,))
        if "srdf_file" in self._info:
            if srdf is not None:
                raise InputError(f"'{model}' has an srdf_file already, and a model takes only one")
            uri = str(self._info["srdf_file"])
            self._srdf = locate_model(uri, self._model.parent, Location(str(model)), Report())
        elif srdf is not None:
            additional = with_srdf(additional, load_srdf(srdf, body), body.links)
        has_own_rules = not self._info.keys().isdisjoint(["collision_detection_rules", "collisionDetection"])
        body = Body(body.name, body.links, body.devices, body.extra_joints, additional)
        self._study = study = Study(body, has_own_rules, progress)

        taken = {group.name for group in body.link_group.groups}
        found = link_groups(study.skeleton, study.soles, study.limbs, study.forward)
        self._groups = [group for group in found if taken.isdisjoint(each.name for each in group.groups)]
        if not self._info.keys().isdisjoint(key_set("link_group*")):
            self._groups = []
        findings = [*study.findings, *self._group_findings()]
        self.findings = tuple(sorted(findings, key=lambda finding: _TOPICS.index(finding.topic)))

    def text(self, folder: FilePath = ".") -> str:
        """Return the sidecar as YAML text.

        Args:
            folder: The folder in which the sidecar is to be, from which it names the model's file.
        """
        return "\n\n".join("\n".join(lines) for lines in self._sections(Path(folder)) if lines) + "\n"

    def write(self, path: FilePath, force: bool = False) -> Body:
        """Write the sidecar, whole or not at all.

        Args:
            path: The file, whose name ends in `.yaml` or `.yml`. Missing folders are made.
            force: Whether to replace a file that exists.

        Returns:
            The model as loaded from the new sidecar. Its `warnings` include those of the model's file.

        Raises:
            InputError: The name is not a sidecar's, is the model's own, or exists while `force` is False.
            BodyToolsError: The file cannot be written.
        """
        check_destination(path, self._model, force)
        write_atomically(path, self.text(Path(path).parent))
        return load(path)

    def _group_findings(self) -> Iterator[Finding]:
        if kept := self._study.body.link_group.groups[1:]:
            yield Finding("groups", "kept", listed(group.name for group in kept))
        for group in (inner for outer in self._groups for inner in outer.groups):
            if isinstance(first := group.members[0], str):
                ends = dict.fromkeys([first, group.link_names[-1]])
                yield Finding("groups", "likely", f"{group.name}: {' to '.join(ends)}")

    def _sections(self, folder: Path) -> Iterator[list[str]]:
        study, body = self._study, self._study.body
        head = sidecar.comment(
            f"A sidecar for {body.name}, proposed by `body-tools init`. Review it before use."
        )
        head += sidecar.file_lines("model_file", self._model, folder)
        head += sidecar.key_lines("xacro_args", self._xacro_args) if self._xacro_args else []
        yield head + (sidecar.file_lines("srdf_file", self._srdf, folder) if self._srdf else [])

        if study.soles and not body.feet:
            yield self._section(
                "feet", "Each sole's centre, in metres in its link.", sidecar.feet_lines(study.feet)
            )
        limbs = [*(sole.leg.parts for sole in study.soles), *study.limbs.arms]
        rows = [[body.link_names[part] for part in limb] for limb in limbs]
        title = "In degrees and metres. Joints that are not listed are at their initial value."
        yield self._section("pose", title, sidecar.pose_lines(body, study.q, rows))
        if self._groups:
            yield ["link_group:", *sidecar.group_lines(self._groups)]
        if body.additional.ik_presets is None and (
            presets := ik_presets(study.skeleton, study.soles, study.limbs)
        ):
            yield [
                *sidecar.comment("For each IK target, the links that stay put."),
                *sidecar.preset_lines(presets),
            ]
        if study.from_visual:
            title = "These have no collision shapes, so their visual shapes stand in."
            yield [*sidecar.comment(title), *sidecar.list_lines("collision_from_visual", study.from_visual)]
        if self._own_rules or any(rule_set.groups for rule_set in study.rule_sets):
            lines = sidecar.rule_lines([rule_keys(rule) for rule in self._own_rules], study.rule_sets)
            yield [*sidecar.comment("Every pair of links is checked, but for these."), *lines]
        elif "collision_detection_rules" in self._info:
            yield ["collision_detection_rules: []"]

        kept = {key: value for key, value in self._info.items() if key not in _WRITTEN_ANEW}
        kept |= {"frames": frame_keys(body.additional, DEGREE)} if body.additional.frames else {}
        if kept:
            lines = (line for key, value in kept.items() for line in sidecar.key_lines(key, value))
            yield [*sidecar.comment("As the model has them."), *lines]

    def _section(self, topic: str, title: str, lines: Iterator[str]) -> list[str]:
        """Return the lines under their title, and under what the owner should look at in them."""
        doubts = [
            f"Unsure: {each.text}."
            for each in self.findings
            if (each.topic, each.certainty) == (topic, "unsure")
        ]
        return [*(line for text in (title, *doubts) for line in sidecar.comment(text)), *lines]


def _is_from_yaml(rule: CollisionRule) -> bool:
    return rule.location is not None and rule.location.file.lower().endswith(_YAML_SUFFIXES)
