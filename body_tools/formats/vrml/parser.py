"""VRML97 text as nodes.

Joints nest as deep as the robot's longest chain, so nodes are parsed by generators on a stack of their
own: a step yields the step for an inner node, and is sent the result.
"""

from __future__ import annotations

import re
from collections.abc import Generator
from pathlib import Path
from typing import Any

from body_tools.diagnostics import Location
from body_tools.errors import ModelError
from body_tools.formats.meshes.numbers import count_words, scan_numbers
from body_tools.formats.reading.context import Context
from body_tools.formats.reading.limits import (
    MAX_LINKS,
    MAX_MESH_BYTES,
    MAX_PARTS,
    MAX_WORDS,
    LimitError,
    enforce,
)
from body_tools.formats.reading.sources import read_text
from body_tools.formats.syntax.characters import with_character_hint
from body_tools.formats.vrml.nodes import Binding, Node, Proto, Value

Step = Generator["Step", Any, Any]

_NOT_VRML97 = re.compile(rb"\s*(?:#VRML V1|#X3D|<|\x1f|\Z)")
# Choreonoid knows no escapes, and a Shift-JIS letter can end in a backslash. So `\"` may end a line's string.
_STRING = rb'"[^"\\]*(?:\\(?!"[ \t,]*[\r\n\]}]).[^"\\]*){0,10000}\\?"'
_TOKEN = re.compile(rb'[\s,]*(?:#[^\n]*[\s,]*){0,1000}([^\s,#"\[\]{}]+|%s|.|\Z)' % _STRING, re.DOTALL)
_JOINT = re.compile(rb"Joint\s*\{")
_NUMBER_STARTS = frozenset("0123456789+-.")
_NUMBER_WORDS = frozenset(["nan", "inf"])
_PUNCTUATION = frozenset(["", "[", "]", "{", "}"])
_GROUPING = "children addChildren removeChildren bboxCenter bboxSize"
# The nodes whose fields decide shapes and colours. A wrong field there is an error, as in Choreonoid.
_FIELDS = {
    name: frozenset(fields.split())
    for name, fields in {
        "Group": _GROUPING,
        "Transform": f"{_GROUPING} center rotation scale scaleOrientation translation",
        "Inline": "url bboxCenter bboxSize",
        "Shape": "appearance geometry",
        "Appearance": "material texture textureTransform",
        "Material": "ambientIntensity diffuseColor emissiveColor shininess specularColor transparency",
        "Box": "size",
        "Sphere": "radius",
        "Cylinder": "bottom height radius side top",
        "Cone": "bottomRadius height side bottom",
        "Coordinate": "point",
        "IndexedFaceSet": "color coord normal texCoord ccw colorIndex colorPerVertex convex coordIndex "
        "creaseAngle normalIndex normalPerVertex solid texCoordIndex",
        "Extrusion": "beginCap ccw convex creaseAngle crossSection endCap orientation scale solid spine",
        "ElevationGrid": "color normal texCoord height ccw colorPerVertex creaseAngle normalPerVertex solid "
        "xDimension xSpacing zDimension zSpacing",
    }.items()
}
_OTHER_NODES = (
    "Anchor AudioClip Background Billboard Collision Color ColorInterpolator CoordinateInterpolator "
    "CylinderSensor DirectionalLight Fog FontStyle ImageTexture IndexedLineSet LOD MovieTexture "
    "NavigationInfo Normal NormalInterpolator OrientationInterpolator PixelTexture PlaneSensor PointLight "
    "PointSet PositionInterpolator ProximitySensor ScalarInterpolator Script Sound SphereSensor SpotLight "
    "Switch Text TextureCoordinate TextureTransform TimeSensor TouchSensor Viewpoint VisibilitySensor "
    "WorldInfo"
)
_STANDARD = frozenset([*_FIELDS, *_OTHER_NODES.split()])
# Choreonoid takes these fields whether or not the file's PROTO declares them.
_OPTIONAL_FIELDS = {
    name: frozenset(fields.split())
    for name, fields in {
        "Humanoid": "info name version scale scaleOrientation",
        "Joint": "name llimit ulimit lvlimit uvlimit climit limitOrientation jointValue scale gearRatio "
        "rotorInertia rotorResistor torqueConst encoderPulse",
        "Segment": "name",
        "VisionSensor": "frameRate",
        "RangeSensor": "minDistance",
        "SpotLightDevice": "cutOffExponent",
    }.items()
}
_CHILD_FIELDS = frozenset(["children", "choice", "level", "visual", "collision"])
_OPENHRP = frozenset(["Humanoid", "Joint", "Segment"])


def parse_vrml(path: Path, context: Context) -> list[Node]:
    """The file's top-level nodes."""
    data = read_text(path, MAX_MESH_BYTES).encode()
    if _NOT_VRML97.match(data):
        fix = "VRML 1.0, X3D and compressed files must be converted first"
        raise ModelError(Location(str(path), 1), "the file is empty, or is not VRML97", fix)
    _refuse_by_counting(data, Location(str(path)), context)
    try:
        return _run(_Parser(data, path, context))
    except ModelError as error:
        raise with_character_hint(error, data.decode()) from None


def _refuse_by_counting(data: bytes, location: Location, context: Context) -> None:
    """Parsing up to a limit would take far longer."""
    context.spend(count_words(data), MAX_WORDS, "VRML words, numbers aside", location)
    enforce(braces := data.count(b"{"), MAX_PARTS, "VRML nodes", location)
    if braces > MAX_LINKS:
        enforce(len(_JOINT.findall(data)), MAX_LINKS, "links", location)


def _run(parser: _Parser) -> list[Node]:
    stack: list[Step] = [parser.statements("")]
    result: Any = None
    while stack:
        try:
            stack.append(stack[-1].send(result))
            result = None
        except StopIteration as finished:
            stack.pop()
            result = finished.value
        if len(stack) > 2 * MAX_LINKS:
            enforce(len(stack), 2 * MAX_LINKS, "nested VRML nodes", parser.location())
    return list(result)


class _Parser:
    def __init__(self, data: bytes, path: Path, context: Context) -> None:
        self._data, self._path, self._file, self._report = data, path, str(path), context.report
        self._protos: dict[str, Proto | None] = {}
        self._named: dict[str, Node] = {}
        self._named_outside: dict[str, Node] = {}
        self._proto_depth = self._copies = 0
        self._start = self._end = self._counted = 0
        self._line = 1
        self._token = ""
        self._advance()

    def location(self) -> Location:
        self._line += self._data.count(b"\n", self._counted, self._start)
        self._counted = self._start
        return Location(self._file, self._line)

    def statements(self, closing: str) -> Step:
        nodes = []
        while self._token != closing:
            if self._token in ("PROTO", "EXTERNPROTO", "ROUTE"):
                yield self._declaration()
            elif (node := (yield self._node())) is not None:
                nodes.append(node)
        self._advance()
        return nodes

    def _advance(self) -> str:
        """Moves on to the next token, and returns the one that was current."""
        passed = self._token
        while True:
            match: Any = _TOKEN.match(self._data, self._end)
            self._start, self._end = match.span(1)
            self._token = match[1].decode(errors="replace")
            if self._token != "#":
                return passed
            self._end = self._start

    def _unexpected(self, wanted: str, fix: str = "") -> ModelError:
        found = f"'{self._token[:40]}'" if self._token else "the end of the file"
        return ModelError(self.location(), f"expected {wanted}, not {found}", fix)

    def _expect(self, token: str) -> None:
        if self._token != token:
            raise self._unexpected(f"'{token}'")
        self._advance()

    def _word(self, wanted: str) -> str:
        if self._token in _PUNCTUATION or self._token[0] == '"':
            raise self._unexpected(wanted, "look for an unbalanced bracket or quote above")
        return self._advance()

    def _node(self) -> Step:
        location = self.location()
        kind, name = self._word("a node"), ""
        if kind == "NULL":
            return None
        if kind == "USE":
            name = self._word("a name")
            if (used := self._named.get(name) or self._named_outside.get(name)) is None:
                raise ModelError(
                    location, f"USE of '{name}', which no DEF names", self._report.suggest(name, self._named)
                )
            return used
        if kind == "DEF":
            name = self._word("a name")
            # Exporters write DEF with an empty name.
            name, kind = ("", name) if self._token == "{" else (name, self._word("a node type"))
        node = self._new_node(kind, name, location)
        valid = node.proto.defaults if node.proto else None if kind in self._protos else _FIELDS.get(kind)
        self._expect("{")
        while self._token != "}":
            if self._token in ("PROTO", "EXTERNPROTO", "ROUTE"):
                yield self._declaration()
            elif kind == "Script" and self._token in ("field", "exposedField", "eventIn", "eventOut"):
                yield from self._interface_item({}, has_value=True)
            else:
                location = self.location()
                field = self._word(f"a field or the '}}' of the {kind} on line {node.location.line}")
                is_valid = valid is None or field in valid or field in _OPTIONAL_FIELDS.get(kind, ())
                if not is_valid and self._token != "IS":
                    fix = self._report.suggest(
                        field, valid or (), "declare it in the PROTO" if node.proto else ""
                    )
                    with self._report:
                        raise ModelError(location, f"{kind} has no field '{field}'", fix)
                node.lines[field] = self._line
                node.fields[field] = value = yield from self._value()
                if field in _CHILD_FIELDS and isinstance(value, list):
                    node.size += sum(child.size for child in value if isinstance(child, Node))
                    enforce(node.size, MAX_PARTS, "VRML nodes, with every USE counted", location)
        self._advance()
        if name:
            self._named.setdefault(name, node)
        return node

    def _new_node(self, kind: str, name: str, location: Location) -> Node:
        if not (self._protos.get(kind) if kind in _OPENHRP else kind in _STANDARD or kind in self._protos):
            known = [] if kind in _OPENHRP else [*self._protos, *_STANDARD]
            fix = self._report.suggest(kind, known, "put its PROTO in this file, above its first use")
            raise ModelError(location, f"unknown node type '{kind[:80]}'", fix)
        proto = self._protos.get(kind)
        self._copies += (self._proto_depth > 0) + (proto.size if proto else 0)
        enforce(self._copies, MAX_PARTS, "VRML nodes copied out of PROTOs", location)
        return Node(kind, name, self._path, location, proto)

    def _value(self) -> Step:
        if self._token == "IS":
            if not self._proto_depth:
                raise self._unexpected("a value", "IS belongs inside a PROTO")
            self._advance()
            return Binding(self._word("a field's name"))
        is_list = self._token == "["
        if is_list:
            self._advance()
        if self._token[:1] in _NUMBER_STARTS or self._token.lower() in _NUMBER_WORDS:
            return self._numbers(is_list)
        items: list[Any] = []
        while not is_list or self._token != "]":
            if len(self._token) > 1 and self._token[0] == '"':
                items.append(re.sub(r'\\(["\\])', r"\1", self._advance()[1:-1]))
            elif self._token in ("TRUE", "FALSE", "true", "false"):
                items.append(self._advance().upper() == "TRUE")
            elif is_list and self._token in ("PROTO", "EXTERNPROTO", "ROUTE"):
                yield self._declaration()
            elif (node := (yield self._node())) is not None:
                items.append(node)
            if not is_list:
                return items
        self._advance()
        return items

    def _numbers(self, is_list: bool) -> Value:
        try:
            numbers, self._end = scan_numbers(self._data, self._start)
        except LimitError as error:
            raise LimitError(self.location(), error.cause) from None
        self._advance()
        if self._token[:1] in _NUMBER_STARTS or (is_list and self._token != "]"):
            raise self._unexpected("a number or ']'" if is_list else "a number")
        if is_list:
            self._advance()
        return numbers

    def _declaration(self) -> Step:
        keyword = self._advance()
        name = self._word("a name")
        if keyword == "ROUTE":
            self._expect("TO")
            self._word("the route's target")
            return
        defaults: dict[str, Value] = {}
        self._expect("[")
        while self._token != "]":
            yield from self._interface_item(defaults, has_value=keyword == "PROTO")
        self._advance()
        if keyword == "EXTERNPROTO":
            self._report.warn(
                self.location(),
                f"EXTERNPROTO {name} is not read, so its nodes are skipped",
                "copy its PROTO into this file",
            )
            yield from self._value()
            self._protos.setdefault(name, None)
            return
        self._expect("{")
        outer = self._named, self._named_outside, self._copies
        self._named, self._named_outside, self._copies = {}, self._named, 0
        self._proto_depth += 1
        body = yield self.statements("}")
        self._proto_depth -= 1
        self._protos[name] = Proto(defaults, body[0] if body else None, self._copies)
        self._named, self._named_outside, self._copies = outer

    def _interface_item(self, defaults: dict[str, Value], has_value: bool) -> Step:
        if self._token not in ("field", "exposedField", "eventIn", "eventOut"):
            raise self._unexpected("field, exposedField, eventIn or eventOut")
        is_field = not self._advance().startswith("event")
        self._word("a field's type")
        name = self._word("a field's name")
        if (is_field and has_value) or self._token == "IS":
            defaults[name] = yield from self._value()
