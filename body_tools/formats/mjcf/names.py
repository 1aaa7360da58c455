"""The attributes and elements of MJCF that describe a robot, and warnings about other names."""

from __future__ import annotations

from collections.abc import Iterable

from body_tools.formats.reading.report import Report
from body_tools.formats.reading.slips import Slips
from body_tools.formats.reading.spelling import key_set, misspelling_of
from body_tools.formats.syntax.xml_elements import Element

_POSE = "pos quat axisangle xyaxes zaxis euler"
_SOLVER = "name class active solimp solref"
_IN_BODY = (
    "body frame inertial joint freejoint geom site camera light plugin attach replicate composite flexcomp"
)
# The attributes and the children of each element, whether they are used or only concern a simulation.
_NAMES = {
    tag: (key_set(attributes), key_set(children))
    for tag, (attributes, children) in {
        "mujoco": (
            "model",
            "compiler option size statistic visual default extension custom asset worldbody deformable "
            "contact equality tendon actuator sensor keyframe",
        ),
        "compiler": (
            "alignfree angle assetdir autolimits balanceinertia boundinertia boundmass conflict convexhull "
            "coordinate discardvisual eulerseq exactmeshinertia fitaabb fusestatic inertiafromgeom "
            "inertiagrouprange meshdir passthrough savecanonical savecompiled saveinertial settotalmass "
            "strippath texturedir usethread",
            "lengthrange",
        ),
        "default": (
            "class",
            "default mesh texture material joint geom site camera light flex pair equality tendon general "
            "motor position velocity intvelocity orientation pid damper cylinder muscle adhesion dcmotor",
        ),
        "asset": ("", "mesh hfield skin texture material model"),
        "mesh": (
            "name class file content_type scale refpos refquat vertex face normal texcoord facetexcoord "
            "smoothnormal maxhullvert inertia builtin params material",
            "plugin",
        ),
        "material": (
            "name class texture texrepeat texuniform emission specular shininess reflectance metallic "
            "roughness rgba",
            "layer",
        ),
        "worldbody": ("", _IN_BODY),
        "body": (f"name childclass {_POSE} mocap gravcomp fuse simple sleep user", _IN_BODY),
        "frame": (f"name childclass {_POSE}", _IN_BODY),
        "inertial": (f"{_POSE} mass diaginertia fullinertia", ""),
        "joint": (
            "name class type pos axis range limited ref armature actuatorfrcrange actuatorfrclimited "
            "actuatorgravcomp damping frictionloss group margin solimpfriction solimplimit solreffriction "
            "solreflimit springdamper springref springyield stiffness user",
            "",
        ),
        "freejoint": ("name group align", ""),
        "geom": (
            f"name class type {_POSE} fromto size mesh fitscale hfield contype conaffinity group mass "
            "density shellinertia material rgba adhesion castshadow condim fluidcoef fluidshape friction gap "
            "margin priority solimp solmix solref surfacevel user",
            "plugin",
        ),
        "site": (f"name class type {_POSE} fromto size mesh group material rgba user", ""),
        "camera": (
            f"name class {_POSE} mode target fovy resolution distortion focal focalpixel ipd orthographic "
            "output principal principalpixel projection sensorsize user",
            "",
        ),
        "contact": ("", "pair exclude"),
        "pair": (
            "name class geom1 geom2 adhesion condim friction gap margin solimp solref solreffriction",
            "",
        ),
        "exclude": ("name body1 body2", ""),
        "equality": ("active solimp solref", "connect weld joint tendon flex flexstrain flexvert distance"),
        "connect": (f"{_SOLVER} body1 body2 site1 site2 anchor", ""),
        "weld": (f"{_SOLVER} body1 body2 site1 site2 anchor relpose torquescale", ""),
        "equality joint": (f"{_SOLVER} joint1 joint2 polycoef", ""),
        "keyframe": ("", "key"),
        "key": ("name time qpos qvel act ctrl mpos mquat plastic", ""),
    }.items()
}
# A <joint> is a joint in a body, and an equality in <equality>.
_ATTRIBUTES = {tag: attributes for tag, (attributes, _) in _NAMES.items()}
_ATTRIBUTES["joint"] |= _ATTRIBUTES["equality joint"]

_SLIPS = Slips(
    {
        "pos": "xyz position translation origin offset",
        "euler": "rpy rotation orientation",
        "quat": "quaternion wxyz xyzw",
        "range": "limit limits lower upper",
        "size": "radius length dimensions",
        "file": "filename uri path",
        "diaginertia": "inertia",
        "body": "link",
        "geom": "geometry collision visual",
    }
)


def known_attributes(element: Element) -> Iterable[str]:
    """Return the element's attributes that MJCF has. Only these are handed down to other elements."""
    valid = _ATTRIBUTES.get(element.tag)
    return element.attributes if valid is None else valid.intersection(element.attributes)


def warn_of_unknown_names(top: Element, report: Report) -> None:
    """Warn of each name that MuJoCo would refuse, in the elements that describe the robot."""
    pending = [(top, top.tag)]
    while pending:
        element, kind = pending.pop()
        attributes, children = _NAMES[kind]
        for name in element.attributes:
            if name not in attributes:
                _warn(name, element, element, attributes, report)
        for inner in reversed(element.children):
            if inner.tag not in children:
                _warn(inner.tag, inner, element, children, report)
            elif (kind, inner.tag) == ("equality", "joint"):
                pending.append((inner, "equality joint"))
            elif inner.tag in _NAMES:
                pending.append((inner, inner.tag))


def _warn(name: str, place: Element, owner: Element, valid: frozenset[str], report: Report) -> None:
    if ":" in name or name == "xmlns":
        return
    meant = misspelling_of(name, valid) or _SLIPS.meant_by(name, valid, ())
    kind = "attribute" if place is owner else "element"
    fix = f"did you mean '{meant}'?" if meant else f"MJCF's <{owner.tag}> has no such {kind}"
    report.warn(place.location, f"'{name}' is not read", fix)
