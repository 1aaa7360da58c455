"""Made-up files that each pass one limit, and the words by which the refusal names that limit."""

import json
import struct

from benchmarks.made_up_models import VRML_HEADER, WRITERS, parents_of
from body_tools.formats.reading import limits

BODY = "format: ChoreonoidBody\nformat_version: 2.0\n"
BOX = "{type: Shape, geometry: {type: Box}}"
VRML = "#VRML V2.0 utf8\n"
VRML_BOX = "Shape { geometry Box { } }"


def one_link(elements, anchors=""):
    return f"{BODY}{anchors}\nlinks: [{{name: A, mass: 1, elements: {elements}}}]"


def humanoid(children, above=""):
    segment = f"Segment {{ children [ {children} ] }}"
    joint = f'DEF A Joint {{ jointType "free" children {segment} }}'
    return f"{VRML_HEADER}{above}\nHumanoid {{ humanoidBody {joint} }}"


def tenfold(first, further, levels=12):
    """Lines in which each level uses the one before it ten times."""
    return "\n".join([first, *(further(level, level - 1) for level in range(1, levels + 1))])


def sparse(size, start=b""):
    """A file that takes no room on disk."""

    def write(path):
        with path.open("wb") as stream:
            stream.write(start)
            stream.truncate(size)

    return write


def text(make):
    return lambda path: path.write_text(make())


def many_files(content, last, count):
    """A file that names the next of `count` further files; `content` is given that file's name."""

    def write(path):
        names = [path.name, *(f"{index}_{path.name}" for index in range(count))]
        for name, following in zip(names, [*names[1:], None], strict=True):
            path.with_name(name).write_text(last if following is None else content(following))

    return write


def too_many_links(suffix):
    return text(lambda: WRITERS[suffix](parents_of("chain", limits.MAX_LINKS + 1)))


def aliases():
    levels = tenfold("A0: &A0 [1]", lambda n, m: f"A{n}: &A{n} [{', '.join([f'*A{m}'] * 10)}]")
    return one_link("[]", levels)


def uses():
    levels = tenfold(
        f"DEF A0 {VRML_BOX}", lambda n, m: f"DEF A{n} Group {{ children [{f' USE A{m}' * 10} ] }}"
    )
    return humanoid("USE A12", levels)


def segments():
    levels = tenfold(
        "DEF A0 Segment { }", lambda n, m: f"DEF A{n} Group {{ children [{f' USE A{m}' * 10} ] }}"
    )
    return f'{VRML_HEADER}{levels} Humanoid {{ humanoidBody Joint {{ jointType "free" children USE A12 }} }}'


def protos():
    levels = tenfold(
        f"PROTO A0 [] {{ {VRML_BOX} }}",
        lambda n, m: f"PROTO A{n} [] {{ Group {{ children [{f' A{m} {{}}' * 10} ] }} }}",
    )
    return humanoid("A12 {}", levels)


def sub_bodies(name):
    copies = [f"{{type: SubBody, uri: {name}, parent: A, prefix: p{index}}}" for index in range(10)]
    return f"{BODY}links: [{{name: A, mass: 1}}, {', '.join(copies)}]"


def resources(name):
    return f"[{', '.join([f'{{type: Resource, uri: {name}}}'] * 10)}]"


def included_resources(path):
    many_files(resources, f"[{BOX}]", 12)(path.with_suffix(".yaml"))
    path.write_text(one_link(resources(path.with_suffix(".yaml").name)))


def inlines(name):
    return VRML + f'Inline {{ url "{name}" }}\n' * 10


def long_extrusion():
    section, spine = [[index, index % 2] for index in range(2000)], [[0, index, 0] for index in range(2000)]
    flat = [[value for row in rows for value in row] for rows in (section, spine)]
    return one_link(
        f"[{{type: Shape, geometry: {{type: Extrusion, cross_section: {flat[0]}, spine: {flat[1]}}}}}]"
    )


def macros():
    define = '<xacro:macro name="m{}">{}</xacro:macro>'.format
    levels = tenfold(define(0, "<gazebo/>"), lambda n, m: define(n, f"<xacro:m{m}/>" * 10))
    return f'<robot xmlns:xacro="http://www.ros.org/wiki/xacro"><link name="A"/>{levels}<xacro:m12/></robot>'


FACETS = limits.MAX_TRIANGLES + 1
MANY_GLTF_TRIANGLES = {
    "asset": {"version": "2.0"},
    "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
    "accessors": [{"bufferView": 0, "count": 3 * FACETS}],
}
TRACK = "{type: ContinuousTrack, name: T, parent: A, numJoints: 1000000000, joint_offset: [1, 0, 0]}"
SPHERE = "[{type: Shape, geometry: {type: Sphere, division_number: 100000}}]"

# File name: how to write it, and what the refusal says.
OVERSIZED = {
    "bytes.body": (sparse(limits.MAX_TEXT_BYTES + 1), "bytes in a file"),
    "bytes.urdf": (sparse(limits.MAX_TEXT_BYTES + 1), "bytes in a file"),
    "bytes.wrl": (sparse(limits.MAX_MESH_BYTES + 1), "bytes in a file"),
    "bytes.stl": (sparse(limits.MAX_MESH_BYTES + 1), "bytes in a file"),
    "nesting.body": (text(lambda: BODY + "links: " + "[" * 100_000), "nesting"),
    "nesting.urdf": (text(lambda: "<robot>" + "<a>" * 100_000), "levels of nesting"),
    "nesting.wrl": (text(lambda: VRML + "Group { children " * 100_000), "nest"),
    "nested_shapes.wrl": (
        text(lambda: humanoid("Group { children " * 200 + VRML_BOX + "}" * 200)),
        "nesting",
    ),
    "links.body": (too_many_links(".body"), "links"),
    "links.urdf": (too_many_links(".urdf"), "links"),
    "links.wrl": (too_many_links(".wrl"), "links"),
    "track.body": (text(lambda: f"{BODY}links: [{{name: A, mass: 1}}, {TRACK}]"), "links"),
    "name.body": (text(lambda: f"{BODY}links: [{{name: {'A' * 100_000}}}]"), "characters in a name"),
    "values.body": (text(lambda: one_link("[]", f"A: [{'1,' * limits.MAX_VALUES}]")), "YAML values"),
    "lines.body": (text(lambda: BODY + "links:\n" + "-\n" * limits.MAX_VALUES), "YAML values"),
    "elements.urdf": (text(lambda: f"<robot>{'<a/>' * limits.MAX_ELEMENTS}</robot>"), "XML elements"),
    "nodes.wrl": (text(lambda: VRML + "Group { }\n" * (limits.MAX_PARTS + 1)), "VRML nodes"),
    "words.wrl": (text(lambda: VRML + "Script { url [" + ' "a"' * limits.MAX_WORDS), "VRML words"),
    "numbers.wrl": (text(lambda: VRML + "Coordinate { point [" + " 1" * (limits.MAX_NUMBERS + 1)), "numbers"),
    "aliases.body": (text(aliases), "aliases expanded"),
    "uses.wrl": (text(uses), "counted"),
    "segments.wrl": (text(segments), "USE counted"),
    "protos.wrl": (text(protos), "PROTOs"),
    "includes.yaml": (many_files("model_file: {}".format, one_link("[]"), 100), "nested includes"),
    "sub_bodies.body": (many_files(sub_bodies, one_link("[]"), 12), "links"),
    "resources.body": (included_resources, "reuse counted"),
    "inlines.wrl": (many_files(inlines, VRML + VRML_BOX, 12), "reuse counted"),
    "divisions.body": (text(lambda: one_link(SPHERE)), "divisions"),
    "extrusion.body": (text(long_extrusion), "triangles"),
    "triangles.stl": (sparse(84 + 50 * FACETS, struct.pack("<80xI", FACETS)), "triangles"),
    "triangles.obj": (text(lambda: "v 0 0 0\n" + "f 1 1 1\n" * FACETS), "triangles"),
    "triangles.dae": (text(lambda: f'<COLLADA><triangles count="{FACETS}"/></COLLADA>'), "triangles"),
    "bytes.glb": (sparse(limits.MAX_MESH_BYTES + 1), "bytes in a file"),
    "values.gltf": (text(lambda: "[" + "0," * limits.MAX_VALUES), "JSON values"),
    "nesting.gltf": (text(lambda: "[" * 1_000_000), "JSON"),
    "triangles.gltf": (text(lambda: json.dumps(MANY_GLTF_TRIANGLES)), "triangles"),
    "triangles.ply": (
        text(lambda: f"ply\nformat ascii 1.0\nelement face {FACETS}\nend_header\n"),
        "triangles",
    ),
    "macros.xacro": (text(macros), "xacro macros"),
}
