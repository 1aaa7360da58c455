"""Made-up models of any size, in each format. Every link is a box of 1 kg, 0.1 m above its parent."""

import itertools
import math

VRML_HEADER = """#VRML V2.0 utf8
PROTO Humanoid [ field MFNode humanoidBody [] ] { Group { children IS humanoidBody } }
PROTO Joint [
  field MFNode children [] field SFVec3f translation 0 0 0 field SFRotation rotation 0 0 1 0
  field SFString jointType "" field SFInt32 jointId -1 field SFVec3f jointAxis 0 0 1
  field MFFloat llimit [] field MFFloat ulimit []
] { Transform { children IS children translation IS translation rotation IS rotation } }
PROTO Segment [
  field MFNode children [] field SFFloat mass 0 field SFVec3f centerOfMass 0 0 0
  field MFFloat momentsOfInertia [0 0 0 0 0 0 0 0 0]
] { Group { children IS children } }
"""


def parents_of(form, count):
    """The parent of each link after the root, for a "chain" or for a binary "tree"."""
    return {index: index - 1 if form == "chain" else (index - 1) // 2 for index in range(1, count)}


def body_text(parents):
    contents = "mass: 1, elements: [{type: Shape, geometry: {type: Box, size: [0.1, 0.1, 0.1]}}]"
    lines = ["format: ChoreonoidBody", "format_version: 2.0", "links:", f"  - {{name: L0, {contents}}}"]
    lines += [
        f"  - {{name: L{index}, parent: L{parent}, translation: [0, 0, 0.1], joint_type: revolute, "
        f"joint_axis: Y, joint_id: {index - 1}, joint_range: 90, {contents}}}"
        for index, parent in parents.items()
    ]
    return "\n".join(lines)


def urdf_text(parents):
    contents = (
        '<inertial><mass value="1"/><inertia ixx="1" iyy="1" izz="1"/></inertial>'
        '<collision><geometry><box size="0.1 0.1 0.1"/></geometry></collision>'
    )
    lines = [f'<link name="L{index}">{contents}</link>' for index in (0, *parents)]
    lines += [
        f'<joint name="L{index}" type="revolute"><parent link="L{parent}"/><child link="L{index}"/>'
        '<origin xyz="0 0 0.1"/><axis xyz="0 1 0"/><limit lower="-1.5" upper="1.5"/></joint>'
        for index, parent in parents.items()
    ]
    return "\n".join(['<robot name="large">', *lines, "</robot>"])


def vrml_text(parents, shape=lambda index: "Shape { geometry Box { size 0.1 0.1 0.1 } }"):
    children = {index: [] for index in (0, *parents)}
    for index, parent in parents.items():
        children[parent].append(index)
    lines, pending = [VRML_HEADER, "Humanoid { humanoidBody"], [0]
    while pending:
        if (index := pending.pop()) is None:
            lines.append("] }")
            continue
        joint = f'"rotate" jointId {index - 1} translation 0 0 0.1 jointAxis 0 1 0' if index else '"fixed"'
        segment = f"Segment {{ mass 1 children {shape(index)} }}"
        lines.append(f"DEF L{index} Joint {{ jointType {joint} children [ {segment}")
        pending += [None, *reversed(children[index])]
    return "\n".join([*lines, "}"])


def _vrml_ring(steps):
    """A torus of 2 * steps**2 triangles."""
    points, faces = [], []
    for i, j in itertools.product(range(steps), repeat=2):
        around, across = 2 * math.pi * i / steps, 2 * math.pi * j / steps
        radius, height = 0.04 + 0.01 * math.cos(across), 0.01 * math.sin(across)
        points.append(f"{radius * math.cos(around):.6f} {radius * math.sin(around):.6f} {height:.6f},")
        a, b, c, d = ((i + di) % steps * steps + (j + dj) % steps for di in (0, 1) for dj in (0, 1))
        faces += [f"{a}, {c}, {d}, -1,", f"{a}, {d}, {b}, -1,"]
    start = "#VRML V2.0 utf8\nShape { geometry IndexedFaceSet { coord Coordinate { point ["
    return "\n".join([start, *points, "] } coordIndex [", *faces, "] } }"])


def vrml_with_meshes(folder, count=40):
    """Writes a tree whose links each have a mesh file in place of the box, and returns its path."""
    for index in range(count):
        (folder / f"L{index}.wrl").write_text(_vrml_ring(20 + index // 2))
    path = folder / "made_up.wrl"
    path.write_text(vrml_text(parents_of("tree", count), lambda index: f'Inline {{ url "L{index}.wrl" }}'))
    return path


WRITERS = {".body": body_text, ".urdf": urdf_text, ".wrl": vrml_text}
