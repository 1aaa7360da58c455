"""Makes links of the robot's bodies, joints and sites, and devices of its cameras."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterable, Sequence
from typing import Any

from body_tools.diagnostics import Location
from body_tools.formats.mjcf.geoms import Geom, GeomReader, is_floor
from body_tools.formats.mjcf.inertia import bounded, read_inertial
from body_tools.formats.mjcf.joints import read_motions
from body_tools.formats.mjcf.poses import read_pose, read_segment
from body_tools.formats.mjcf.settings import Compiler
from body_tools.formats.mjcf.skipped import Skipped
from body_tools.formats.mjcf.tree import GENERATORS, Node, Part, Tree
from body_tools.formats.mjcf.values import Values
from body_tools.formats.reading.context import Context
from body_tools.formats.reading.devices import OPTICAL_FRAMES, with_defaults
from body_tools.formats.reading.limits import MAX_LINKS, enforce
from body_tools.formats.reading.parts import Mass, combine, compose
from body_tools.formats.reading.report import LinkKey
from body_tools.formats.syntax.xml_elements import Element
from body_tools.geometry.shapes import Shape
from body_tools.geometry.transforms import IDENTITY, ORIGIN, transform
from body_tools.model.parts import Device, Link


class Names:
    """Hands out names that nothing in the file has."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._last_number = dict.fromkeys(taken, 1)

    def __contains__(self, name: str) -> bool:
        return name in self._last_number

    def new(self, wanted: str) -> str:
        name = wanted
        while name in self._last_number:
            self._last_number[wanted] += 1
            name = f"{wanted}_{self._last_number[wanted]}"
        self._last_number[name] = 1
        return name


class LinkBuilder:
    """Gives each body a link with MuJoCo's name and frame.

    A link has one joint, at its origin. So each further joint, and one that is elsewhere, gets a link of its
    own above the body's, with no mass and no shape.

    Attributes:
        links: The links by name, each after its parent. Their joints have no ids yet.
        devices: The cameras.
        link_of: The name of each body's link.
        geoms: The geoms of each body.
        joint_links: For each <joint>, the names of its one or three links.
        sites: For each named site, the name of its link.
    """

    def __init__(
        self, tree: Tree, compiler: Compiler, geoms: GeomReader, skipped: Skipped, context: Context
    ) -> None:
        self._tree, self._compiler, self._geoms = tree, compiler, geoms
        self._skipped, self._context, self._report = skipped, context, context.report
        self._link_names = Names([*tree.named["body"], *tree.named["site"], *tree.named["camera"]])
        self._joint_names = Names(tree.named["joint"])
        self._paired = {
            pair.attributes.get(key)
            for pair in tree.document.entries("contact", "pair")
            for key in ("geom1", "geom2")
        }
        self.links: dict[str, Link] = {}
        self.devices: list[Device] = []
        self.link_of: dict[Node, str] = {}
        self.geoms: dict[Node, list[Geom]] = {}
        self.joint_links: dict[Element, list[str]] = {}
        self.sites: dict[str, str] = {}

    def add_body(self, node: Node) -> None:
        """Add a body after its parent. One whose parent was not added is the root."""
        name = self.link_of[node] = node.name or self._link_names.new(f"body_{len(self.link_of)}")
        parent = self.link_of.get(node.parent) if node.parent else None
        fields: dict[str, Any] = {"T_parent_link": node.T_parent_body, "location": node.element.location}
        if node.is_free:
            fields |= {"joint_type": "free", "joint_name": node.all("joint")[0].values.text("name")}
        elif parent is not None:
            fields |= self._add_joints(node, name, parent)
        geoms = self.geoms[node] = self.read_geoms(node)
        self._skipped.add(
            "floor", *(part.values.element for part in node.all("geom") if is_floor(part.values))
        )
        mass = self.read_mass(node, geoms)
        solid = [geom.shape for geom in geoms if self._is_solid(geom)]
        link = Link(
            name,
            mass=mass.mass,
            center_of_mass=mass.center,
            inertia=mass.inertia,
            visual_shapes=_without_twins([geom.shape for geom in geoms if geom.is_shown]),
            collision_shapes=(*solid, *self._lost_shapes(node)),
            **fields,
        )
        self._add(link)
        self._report.key_finders.setdefault(link.location, functools.partial(_place_of, node, None))
        for part in (*node.all("site"), *node.all("camera")):
            with self._report:
                (self._add_site if part.values.element.tag == "site" else self._add_camera)(part, name)
        self._skipped.add("light", *(part.values.element for part in node.all("light")))

    def _is_solid(self, geom: Geom) -> bool:
        """Return whether anything can touch the geom."""
        return bool(geom.contype or geom.conaffinity or geom.name in self._paired)

    def read_geoms(self, node: Node) -> list[Geom]:
        source = self._compiler.inertia_from_geoms
        gives_mass = node.parent is not None and (
            source == "true" or (source == "auto" and not node.all("inertial"))
        )
        geoms = []
        for values, T_body_frame in node.all("geom"):
            with self._report:
                if not is_floor(values):
                    geoms.append(self._geoms.read(values, T_body_frame, gives_mass))
        return geoms

    def read_mass(self, node: Node, geoms: Sequence[Geom]) -> Mass:
        mass = combine([geom.mass for geom in geoms if geom.mass])
        for values, T_body_frame in node.all("inertial")[-1:] if not mass.mass else ():
            with self._report:
                mass = read_inertial(values, self._compiler).moved(T_body_frame)
        return mass if node.parent is None else bounded(mass, self._compiler)

    def _add_joints(self, node: Node, name: str, parent: str) -> dict[str, Any]:
        """Add the links that the body's joints need, and return the fields of its own link's joint."""
        motions = []
        for joint in node.all("joint"):
            with self._report:
                own = read_motions(joint, self._compiler, self._report)
                motions += [(joint.values, motion) for motion in own]
        # `origin` is where the last link is in the body's frame, and `T` leads on from that link.
        T, origin = node.T_parent_body, ORIGIN
        for index, (values, motion) in enumerate(motions):
            joint_name = values.text("name")
            if motion.suffix or not joint_name:
                joint_name = self._joint_names.new((joint_name or f"{name}_joint") + motion.suffix)
            anchor = origin if motion.anchor is None else motion.anchor
            T = T @ transform(anchor - origin) @ motion.at_zero()
            fields = motion.fields.copy()
            fields.update(parent=parent, joint_name=joint_name, T_parent_link=T)
            is_own = index == len(motions) - 1 and not anchor.any()
            parent = name if is_own else self._link_names.new(f"{joint_name}_link")
            self.joint_links.setdefault(values.element, []).append(parent)
            self._report.key_finders[values.location] = functools.partial(_place_of, node, values)
            if is_own:
                return fields
            self._add(Link(parent, **fields))
            T, origin = IDENTITY, anchor
        T = compose(T, transform(-origin))
        return {"parent": parent, "joint_name": self._fixed_joint_name(name), "T_parent_link": T}

    def _fixed_joint_name(self, link: str) -> str:
        return self._joint_names.new(f"{link}_fixed" if link in self._joint_names else link)

    def _lost_shapes(self, node: Node) -> list[Shape]:
        """Stand in for what the body's generators would add, so that no query answers without it."""
        fix = "have MuJoCo write it out, with mj_saveLastXML or its viewer's Save xml"
        return [
            Shape(self._context.lost_mesh(part.values.location, f"<{tag}> is not read", fix))
            for tag in GENERATORS
            for part in node.all(tag)
        ]

    def _add_site(self, site: Part, link: str) -> None:
        values, T_body_frame = site
        if not (wanted := values.text("name")):
            self._skipped.add("unnamed site", values.element)
            return
        name = self._link_names.new(f"{wanted}_site") if wanted in self._tree.named["body"] else wanted
        T = read_segment(values)[0] if values.text("fromto").strip() else read_pose(values, self._compiler)
        T_parent_link = compose(T_body_frame, T)
        self._add(
            Link(
                name,
                link,
                self._fixed_joint_name(name),
                T_parent_link=T_parent_link,
                location=values.location,
            )
        )
        self.sites[wanted] = name

    def _add_camera(self, camera: Part, link: str) -> None:
        values, T_body_frame = camera
        name = values.text("name")
        if not name or values.text("mode", "fixed") != "fixed":
            self._skipped.add("viewing camera", values.element)
            return
        if name in self._tree.named["body"] or name in self._tree.named["site"]:
            name = self._link_names.new(f"{name}_camera")
        T_link_device = compose(T_body_frame, read_pose(values, self._compiler))
        properties: dict[str, Any] = {
            "format": "COLOR",
            "field_of_view": math.radians(values.number("fovy", 45.0)),
        }
        if "resolution" in values:
            properties["width"], properties["height"] = map(int, values.numbers("resolution", (1.0, 1.0)))
        properties = with_defaults("Camera", properties)
        self.devices.append(
            Device(name, "Camera", link, -1, T_link_device, OPTICAL_FRAMES["gl"], properties, values.location)
        )

    def _add(self, link: Link) -> None:
        self.links[link.name] = link
        enforce(len(self.links), MAX_LINKS, "links", link.location)


def _place_of(node: Node, joint: Values | None, key: LinkKey) -> Location:
    if joint is not None and key not in ("mass", "inertia"):
        return joint.giver(key).location
    inertials = node.all("inertial")
    return inertials[-1].values.location if inertials else node.element.location


def _without_twins(shapes: Sequence[Shape]) -> tuple[Shape, ...]:
    """Drop a shape that repeats an earlier one. Converters write a mesh once to see and once to touch."""
    unique: dict[object, Shape] = {}
    for shape in shapes:
        unique.setdefault((shape.geometry, shape.transform.tobytes()), shape)
    return tuple(unique.values())
