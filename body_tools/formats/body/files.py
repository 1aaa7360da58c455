"""Whole files: a Body file, a sidecar, or a `.scen` scene."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

from body_tools.errors import ModelError
from body_tools.formats.additional import ACTED_ON, ADDITIONAL_KEYS, split_info
from body_tools.formats.body.elements import ElementReader, typed_items
from body_tools.formats.body.joints import read_extra_joint
from body_tools.formats.body.links import FIELD_KEYS, LinkReader
from body_tools.formats.body.resources import Resources
from body_tools.formats.body.values import DEGREE, read_angle_unit
from body_tools.formats.meshes.building import checked_divisions
from body_tools.formats.reading.context import Context
from body_tools.formats.reading.draft import Draft, Origin
from body_tools.formats.reading.limits import MAX_VALUES
from body_tools.formats.reading.parts import Group
from body_tools.formats.reading.sources import locate_model, read_text
from body_tools.formats.reading.spelling import key_set
from body_tools.formats.reading.validation import order_links
from body_tools.formats.rules import LinkNames
from body_tools.formats.syntax.yaml_nodes import Mapping, Node
from body_tools.formats.syntax.yaml_parser import parse_yaml
from body_tools.geometry.shapes import Shape
from body_tools.model.parts import Link

_BODY_KEYS = key_set("format format_version* angle_unit* name root_link* links extra_joints*")
_SIDECAR_KEYS = key_set("model_file* geometry linkInfo xacro_args")


def read_yaml_model(path: Path, context: Context) -> Draft:
    """Read the file as a Body file if it has the key `format`, and otherwise as a sidecar."""
    top, anchors = _parse(path, context)
    if "format" in top.entries:
        return _read_body(top, anchors, path, context)
    if top.key("model_file*") is None:
        top.warn_of_misspellings(key_set("format model_file*"))
        fix = "a Body file has 'format: ChoreonoidBody', and a sidecar names its model in 'model_file'"
        raise top.error("the file has neither 'format' nor 'model_file'", fix)
    return _read_sidecar(top, path, context)


def read_scene(path: Path, context: Context) -> Group:
    top, anchors = _parse(path, context)
    reader = ElementReader(context, anchors, read_angle_unit(top), is_scene=True)
    scene = Group(reader.read(top.require("scene", "the file"), path.parent), top.location)
    reader.resources.cut_out_in_place(scene)
    return scene


def _parse(path: Path, context: Context) -> tuple[Mapping, dict[str, Node]]:
    root, anchors = parse_yaml(read_text(path), str(path), context.report)
    context.spend(root.size, MAX_VALUES, "included values", root.location)
    return root.as_mapping("the file"), anchors


def _read_body(top: Mapping, anchors: dict[str, Node], path: Path, context: Context) -> Draft:
    report = context.report
    if (name := top.text("format")) != "ChoreonoidBody":
        raise top.entries["format"].error(f"unknown format '{name}'", "write 'format: ChoreonoidBody'")
    top.warn_of_misspellings(_BODY_KEYS | ADDITIONAL_KEYS)
    angle_unit = DEGREE
    with report:
        angle_unit = read_angle_unit(top)
    elements = ElementReader(context, anchors, angle_unit)
    reader = LinkReader(context, elements, path.parent, angle_unit)
    entries = top.require("links", "the file")
    for item, keyed_type in typed_items(entries, "links"):
        with report:
            reader.read_entry(item, keyed_type)
    if not reader.links:
        raise entries.error("the model has no link")
    links = [*reader.inner_links, *reader.links]
    root = reader.links[0]
    with report:
        root = _named_root(top, links) or root
    links = _cut_out_fragments(order_links(links, root, report), elements.resources)
    _refuse_repeated_joint_names(links, context)

    index_of = {link.name: index for index, link in enumerate(links)}
    devices = sorted((d for d in reader.devices if d.link in index_of), key=lambda d: index_of[d.link])
    if extra_joints := top.sequence("extra_joints*"):
        for item in extra_joints.items:
            with report:
                reader.extra_joints.append(read_extra_joint(item, index_of, angle_unit))
    info, origins = split_info(top, _BODY_KEYS)
    for node, sub_body in reader.sub_bodies:
        _inherit(info, origins, sub_body, node)
    name = top.text("name") or path.stem
    return Draft(name, links, devices, reader.extra_joints, info, origins, angle_unit)


def _named_root(top: Mapping, links: list[Link]) -> Link | None:
    if (node := top.get("root_link*")) is None:
        return None
    name = node.as_text("root_link")
    by_name = {link.name: link for link in reversed(links)}
    if name not in by_name:
        raise node.error(f"root_link '{name}' is not defined", top.source.report.suggest(name, by_name))
    return by_name[name]


def _refuse_repeated_joint_names(links: list[Link], context: Context) -> None:
    named: dict[str, int] = {}
    for index, link in enumerate(links):
        if (link.is_movable or link.joint_name != link.name) and (
            first := named.setdefault(link.joint_name, index)
        ) != index:
            links[index] = replace(link, joint_name=f"{link.joint_name} of {link.name}")
            with context.report:
                cause = f"joint name '{link.joint_name}' is already that of link '{links[first].name}'"
                raise ModelError(link.location, cause, "give each joint its own name")


def _cut_out_fragments(links: list[Link], resources: Resources) -> list[Link]:
    if not resources.has_fragments():
        return links
    done: dict[Shape, Shape] = {}
    return [
        replace(
            link,
            visual_shapes=resources.cut_out_fragments(link.visual_shapes, done),
            collision_shapes=resources.cut_out_fragments(link.collision_shapes, done),
        )
        for link in links
    ]


def _inherit(info: dict[str, Any], origins: dict[str, Origin], sub_body: Draft, node: Mapping) -> None:
    """Add a sub-body's top-level keys that the including file lacks, as Choreonoid does."""
    for key, value in sub_body.info.items():
        if key not in info:
            info[key] = value
            if key in ACTED_ON:
                origin = origins[key] = sub_body.info_origins.get(key, Origin(node.location))
                place = origin.key_location or origin.location
                cause = f"{key} is inherited from {place} with its names, ids and numbers unchanged"
                node.warn(cause, f"give this file its own {key}")


def _read_sidecar(top: Mapping, path: Path, context: Context) -> Draft:
    top.warn_of_misspellings(_SIDECAR_KEYS | ADDITIONAL_KEYS)
    if (key := top.key("angle_unit*")) and top.text(key) != "degree":
        top.keys[key].warn(f"a sidecar's {key} is ignored", "give standard_pose in degrees")
    if key := top.key("links|root_link*|extra_joints*"):
        top.keys[key].warn(f"a sidecar's {key} is ignored", "change the model file instead")
    uri = top.require("model_file*", "the sidecar")
    model = locate_model(uri.as_text("model_file"), path.parent, uri.location, context.report)
    outer = context.divisions
    if geometry := top.mapping("geometry"):
        geometry.warn_of_misspellings(key_set("divisionNumber"))
        context.divisions = checked_divisions(
            geometry.number("divisionNumber", outer), outer, geometry.location
        )
    arguments = top.mapping("xacro_args")
    given = {} if arguments is None else arguments.entries
    texts = {name: value.as_text(f"xacro argument '{name}'") for name, value in given.items()}
    try:
        with context.with_xacro_args(texts, lambda name: given[name].location):
            draft = context.read_model(model, uri.location)
    finally:
        context.divisions = outer
    info, origins = split_info(top, _SIDECAR_KEYS | _BODY_KEYS)
    links = _with_link_info(draft, top.mapping("linkInfo"))
    return replace(draft, links=links, info=info, info_origins=origins, angle_unit=DEGREE)


def _with_link_info(draft: Draft, link_info: Mapping | None) -> list[Link]:
    links = {link.name: link for link in draft.links}
    if link_info is not None:
        names = LinkNames(draft.links)
        for name, value in link_info.entries.items():
            if names.one(link_info.keys[name], "linkInfo") is not None and isinstance(value, Mapping):
                added = value.plain_without(FIELD_KEYS)
                links[name] = replace(links[name], info={**added, **links[name].info})
    return list(links.values())
