"""One small robot and one small mesh, written by hand in every format that is read."""

import base64
import json
import struct

import numpy as np

from body_tools.geometry.shapes import load_shapes
from body_tools.geometry.transforms import transform_points

CORNERS = [(0, 0, 0), (0.25, 0, 0), (0, 0.5, 0), (0, 0, 0.75)]
FACES = [(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)]

BODY = """\
# An arm with two joints
format: ChoreonoidBody
format_version: 2.0
name: arm
LOOKS: &looks
  material: { diffuse: [ 0.5, 0.5, 1 ] }
links:
  - name: base
    joint_type: free
    mass: 2
    inertia: [ 1, 0, 0, 1, 0, 1 ]
    elements:
      - type: Shape
        geometry: { type: Box, size: [ 0.5, 0.5, 0.25 ] }
        appearance: *looks
  - &hinge
    name: upper
    parent: base
    translation: [ 0, 0, 0.5 ]
    joint_type: revolute
    joint_axis: Y
    joint_id: 0
    joint_range: [ -90, 90 ]
    mass: 1
    center_of_mass: [ 0, 0, 0.25 ]
    inertia: [ 0.1, 0, 0, 0, 0.1, 0, 0, 0, 0.1 ]
  - <<: *hinge
    name: lower
    parent: upper
    rotation: [ 0, 0, 1, 90 ]
    joint_id: 1
    elements:
      - type: Resource
        uri: "meshes/tip.stl"
      - type: ForceSensor
        name: wrist
standard_pose: [ 30, -45 ]
default_ik_setup:
  lower: [ base ]
collision_detection_rules:
  - disabled_link_chain_level: 1
"""

URDF = """\
<?xml version="1.0"?>
<!-- An arm with two joints -->
<robot name="arm">
  <link name="base">
    <inertial><mass value="2"/><inertia ixx="1" ixy="0" ixz="0" iyy="1" iyz="0" izz="1"/></inertial>
    <collision><geometry><box size="0.5 0.5 0.25"/></geometry></collision>
  </link>
  <link name="upper">
    <inertial>
      <origin xyz="0 0 0.25"/><mass value="1"/><inertia ixx="0.1" iyy="0.1" izz="0.1"/>
    </inertial>
  </link>
  <link name="lower">
    <inertial>
      <origin xyz="0 0 0.25"/><mass value="1"/><inertia ixx="0.1" iyy="0.1" izz="0.1"/>
    </inertial>
    <collision><geometry><mesh filename="meshes/tip.stl"/></geometry></collision>
  </link>
  <joint name="upper" type="revolute">
    <parent link="base"/>
    <child link="upper"/>
    <origin xyz="0 0 0.5"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.5707963268" upper="1.5707963268" effort="10" velocity="1"/>
  </joint>
  <joint name="lower" type="revolute">
    <parent link="upper"/>
    <child link="lower"/>
    <origin xyz="0 0 0.5" rpy="0 0 1.5707963268"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1.5707963268" upper="1.5707963268" effort="10" velocity="1"/>
  </joint>
</robot>
"""

VRML = """\
#VRML V2.0 utf8
# An arm with two joints
PROTO Humanoid [ field MFNode humanoidBody [] ] { Group { children IS humanoidBody } }
PROTO Joint [
  exposedField MFNode children []
  exposedField SFVec3f translation 0 0 0
  exposedField SFRotation rotation 0 0 1 0
  exposedField SFString jointType "rotate"
  exposedField SFInt32 jointId -1
  exposedField SFVec3f jointAxis 0 1 0
  exposedField MFFloat llimit [ -1.5707963268 ]
  exposedField MFFloat ulimit [ 1.5707963268 ]
] { Transform { children IS children translation IS translation rotation IS rotation } }
PROTO Segment [
  exposedField MFNode children []
  exposedField SFFloat mass 1
  exposedField SFVec3f centerOfMass 0 0 0.25
  exposedField MFFloat momentsOfInertia [ 0.1 0 0 0 0.1 0 0 0 0.1 ]
] { Group { children IS children } }
PROTO ForceSensor [ exposedField SFInt32 sensorId -1 ] { Group { } }
DEF arm Humanoid {
  humanoidBody DEF base Joint {
    jointType "free"
    children [
      Segment {
        mass 2 centerOfMass 0 0 0 momentsOfInertia [ 1 0 0, 0 1 0, 0 0 1 ]
        children Shape { geometry Box { size 0.5 0.5 0.25 } }
      }
      DEF upper Joint {
        jointId 0
        translation 0 0 0.5
        children [
          Segment { }
          DEF lower Joint {
            jointId 1
            translation 0 0 0.5
            rotation 0 0 1 1.5707963268
            children [
              Segment { children Inline { url "meshes/tip.stl" } }
              DEF wrist ForceSensor { sensorId 0 }
            ]
          }
        ]
      }
    ]
  }
}
"""

SIDECAR = """\
# An arm with two joints
model_file: "arm.urdf"
standard_pose: [ 30, -45 ]
link_group:
  - name: moving
    links: [ upper, lower ]
foot_links:
  - link: base
    sole_center: [ 0, 0, -0.125 ]
"""


def _rows(rows, before="", after="", offset=0):
    return "".join(f"{before}{' '.join(str(value + offset) for value in row)}{after}\n" for row in rows)


TEXT_STL = "solid tip\n{}endsolid tip\n".format(
    "".join(
        "facet normal 0 0 0\n outer loop\n"
        + _rows([CORNERS[index] for index in face], "  vertex ")
        + " endloop\nendfacet\n"
        for face in FACES
    )
)
BINARY_STL = struct.pack("<80sI", b"solid, yet binary", len(FACES)) + b"".join(
    struct.pack("<12x9f2x", *(value for index in face for value in CORNERS[index])) for face in FACES
)
OBJ = "# A tetrahedron\no tip\n" + _rows(CORNERS, "v ") + _rows(FACES, "f ", offset=1)
VRML_MESH = f"""\
#VRML V2.0 utf8
# A tetrahedron
DEF tip Shape {{ geometry IndexedFaceSet {{
coord Coordinate {{ point [
{_rows(CORNERS, "  ", ",")}] }}
coordIndex [
{_rows(FACES, "  ", " -1,")}] }} }}
"""
SCENE = f"""\
# A tetrahedron
format: ChoreonoidScene
format_version: 2.0
scene:
  type: Shape
  geometry:
    type: TriangleMesh
    vertices: {np.ravel(CORNERS).tolist()}
    faces: {np.ravel(FACES).tolist()}
"""
COLLADA = f"""\
<?xml version="1.0"?>
<!-- A tetrahedron -->
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
  <asset><unit meter="1"/><up_axis>Y_UP</up_axis></asset>
  <library_geometries><geometry id="shape"><mesh>
    <source id="points">
      <float_array id="numbers" count="12">{_rows(CORNERS)}</float_array>
      <technique_common><accessor source="#numbers" count="4" stride="3">
        <param name="X" type="float"/><param name="Y" type="float"/><param name="Z" type="float"/>
      </accessor></technique_common>
    </source>
    <vertices id="corners"><input semantic="POSITION" source="#points"/></vertices>
    <triangles count="4">
      <input semantic="VERTEX" source="#corners" offset="0"/><p>{_rows(FACES)}</p>
    </triangles>
  </mesh></geometry></library_geometries>
  <library_visual_scenes><visual_scene id="all">
    <node name="tip"><instance_geometry url="#shape"/></node>
  </visual_scene></library_visual_scenes>
  <scene><instance_visual_scene url="#all"/></scene>
</COLLADA>
"""
PLY = f"""\
ply
format ascii 1.0
comment A tetrahedron
element vertex 4
property float x
property float y
property float z
element face 4
property list uchar int vertex_indices
end_header
{_rows(CORNERS)}{_rows(FACES, "3 ")}"""
POINTS = np.array(CORNERS, "<f4").tobytes()
BINARY_PLY = PLY[: PLY.index("end_header")].replace("ascii", "binary_little_endian").encode()
BINARY_PLY += b"end_header\n" + POINTS + b"".join(struct.pack("<B3i", 3, *face) for face in FACES)
GLTF_BUFFER = POINTS + np.array(FACES, "<u2").tobytes()


def gltf_tree(**buffer):
    return {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"name": "tip", "mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3"},
            {"bufferView": 0, "byteOffset": 48, "componentType": 5123, "count": 12, "type": "SCALAR"},
        ],
        "bufferViews": [{"buffer": 0, "byteLength": len(GLTF_BUFFER)}],
        "buffers": [{"byteLength": len(GLTF_BUFFER), **buffer}],
    }


def data_uri(content):
    return f"data:application/octet-stream;base64,{base64.b64encode(content).decode()}"


def glb(tree, buffer=GLTF_BUFFER):
    text = json.dumps(tree).encode()
    text += b" " * (-len(text) % 4)
    chunks = (
        struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(buffer), b"BIN") + buffer
    )
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


MODELS = {"arm.body": BODY, "arm.urdf": URDF, "arm.wrl": VRML, "arm.yaml": SIDECAR}
MESHES = {
    "meshes/tip.stl": TEXT_STL,
    "meshes/tip.obj": OBJ,
    "meshes/tip.wrl": VRML_MESH,
    "meshes/tip.scen": SCENE,
    "meshes/tip.dae": COLLADA,
    "meshes/tip.gltf": json.dumps(gltf_tree(uri=data_uri(GLTF_BUFFER)), indent=1),
    "meshes/tip.ply": PLY,
}
BINARY_MESHES = {
    "meshes/binary.stl": BINARY_STL,
    "meshes/tip.glb": glb(gltf_tree()),
    "meshes/binary.ply": BINARY_PLY,
}
FILES = {name: text.encode() for name, text in (MODELS | MESHES).items()} | BINARY_MESHES


def write_samples(folder):
    (folder / "meshes").mkdir(parents=True, exist_ok=True)
    for name, data in FILES.items():
        (folder / name).write_bytes(data)
    return folder


def triangles_of(shapes):
    """Every triangle's corners, in an order that does not depend on the file's."""
    placed = [(shape.transform, shape.tessellate()) for shape in load_shapes(shapes)]
    corners = [transform_points(T, mesh.vertices[mesh.faces]).round(6) + 0.0 for T, mesh in placed]
    return sorted(triangle for mesh in corners for triangle in mesh.tolist())


def summary(body):
    """What the formats have in common, as plain data."""

    def rounded(values):
        return (np.round(values, 8) + 0.0).tolist()

    return {
        "links": [(link.name, link.parent, link.joint_type, link.joint_id) for link in body.links],
        "limits": rounded([body.lower_limits, body.upper_limits]),
        "fk": rounded(body.fk(np.linspace(0.3, 0.7, len(body.joints)))),
        "mass": [(link.mass, rounded(link.center_of_mass), rounded(link.inertia)) for link in body.links],
        "triangles": [triangles_of(link.collision_shapes) for link in body.links],
    }


def line_of(path, text):
    """The number of the first line that holds `text`."""
    return next(number for number, line in enumerate(path.read_text().split("\n"), 1) if text in line)
