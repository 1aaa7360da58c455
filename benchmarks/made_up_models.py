"""Made-up models of any size, in each format. Every link is a box of 1 kg, 0.1 m above its parent."""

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


def vrml_text(parents):
    segment = "Segment { mass 1 children Shape { geometry Box { size 0.1 0.1 0.1 } } }"
    children = {index: [] for index in (0, *parents)}
    for index, parent in parents.items():
        children[parent].append(index)
    lines, pending = [VRML_HEADER, "Humanoid { humanoidBody"], [0]
    while pending:
        if (index := pending.pop()) is None:
            lines.append("] }")
            continue
        joint = f'"rotate" jointId {index - 1} translation 0 0 0.1 jointAxis 0 1 0' if index else '"fixed"'
        lines.append(f"DEF L{index} Joint {{ jointType {joint} children [ {segment}")
        pending += [None, *reversed(children[index])]
    return "\n".join([*lines, "}"])


WRITERS = {".body": body_text, ".urdf": urdf_text, ".wrl": vrml_text}
