"""The shapes and poses in a CollisionObject."""

from __future__ import annotations

import math
from itertools import zip_longest

import numpy as np
from geometry_msgs.msg import Pose
from moveit_msgs.msg import CollisionObject
from shape_msgs.msg import Mesh, Plane, SolidPrimitive

from body_tools.errors import InputError
from body_tools.formats.meshes.polygons import triangulate
from body_tools.geometry.chains.steps import frame_along
from body_tools.geometry.proximity.pieces import LARGEST_COORDINATE
from body_tools.geometry.transforms import IDENTITY, Array, transform
from body_tools.ros.wire.conversions import position_of, transform_of
from body_tools.ros.world.shapes_model import Piece, ShapesModel

# For each type of SolidPrimitive, our kind, and the places of our sizes in its dimensions.
_PRIMITIVES = {
    SolidPrimitive.BOX: ("box", (0, 1, 2)),
    SolidPrimitive.SPHERE: ("sphere", (0,)),
    SolidPrimitive.CYLINDER: ("cylinder", (1, 0)),
    SolidPrimitive.CONE: ("cone", (1, 0)),
}
# A plane becomes a square that reaches this far each way, in metres.
_PLANE_REACH = 1000.0
# One object beyond the checker's range would make every query fail.
_FARTHEST = LARGEST_COORDINATE / 10
# A box needs some thickness, but perception gives a table top none.
_THINNEST = 1e-9


def has_shapes(message: CollisionObject) -> bool:
    return bool(message.primitives or message.meshes or message.planes)


def pose_of(pose: Pose, what: str) -> Array:
    """Return an object's or a shape's pose. As in MoveIt, a quaternion of zeros is no rotation."""
    r = pose.orientation
    return (
        transform_of(pose, what) if any((r.x, r.y, r.z, r.w)) else transform(position_of(pose.position, what))
    )


def shape_poses(message: CollisionObject) -> list[Array]:
    """Return the poses that the message gives, in the order of an object's pieces."""
    poses = (*message.primitive_poses, *message.mesh_poses, *message.plane_poses)
    return [pose_of(pose, "a shape's pose") for pose in poses]


def read_object(message: CollisionObject) -> tuple[ShapesModel, Array]:
    """Return the object's model, and its pose in the header's frame. Raises InputError."""
    if not has_shapes(message):
        raise InputError("it has no primitive, mesh or plane")
    pieces = []
    for what, shapes, poses, read in (
        ("primitive", message.primitives, message.primitive_poses, _primitive),
        ("mesh", message.meshes, message.mesh_poses, _mesh),
        ("plane", message.planes, message.plane_poses, _plane),
    ):
        if len(poses) > len(shapes):
            raise InputError(f"it has {len(poses)} {what}_poses for {len(shapes)} such shapes")
        for shape, pose in zip_longest(shapes, poses):
            pieces.append(
                Piece(*read(shape), IDENTITY if pose is None else pose_of(pose, f"a {what}'s pose"))
            )
    names, poses = message.subframe_names, message.subframe_poses
    if len(names) != len(poses):
        raise InputError(f"it has {len(names)} subframe_names and {len(poses)} subframe_poses")
    frames = {name: pose_of(pose, f"subframe '{name}'") for name, pose in zip(names, poses, strict=True)}
    T_header_object = pose_of(message.pose, "its pose")
    if len(pieces) == 1 and np.array_equal(T_header_object, IDENTITY):
        # MoveIt takes a lone shape's pose for that of the object, if the object has none.
        T_header_object, pieces = pieces[0].T_object_piece, [pieces[0]._replace(T_object_piece=IDENTITY)]
    for piece in pieces:
        piece.shape()  # This checks its sizes, or its vertices and their indices.
    positions = [T[:3, 3] for T in (T_header_object, *(piece.T_object_piece for piece in pieces))]
    if np.abs(np.concatenate([*positions, *(piece.numbers for piece in pieces)])).max() > _FARTHEST:
        raise InputError(f"a size or a position is beyond {_FARTHEST:g} m")
    return ShapesModel.of(pieces, frames), T_header_object


_Geometry = tuple[str, list[float], list[int]]


def _primitive(primitive: SolidPrimitive) -> _Geometry:
    sizes = list(primitive.dimensions)
    if primitive.type == SolidPrimitive.PRISM and sizes:
        return _prism([(point.x, point.y) for point in primitive.polygon.points], sizes[0])
    kind, places = _PRIMITIVES.get(primitive.type, ("", ()))
    if not kind or len(sizes) < len(places):
        raise InputError(f"a primitive of type {primitive.type} with {len(sizes)} dimensions is not valid")
    return kind, [sizes[place] or _THINNEST for place in places], []


def _prism(outline: list[tuple[float, float]], height: float) -> _Geometry:
    count = len(outline)
    vertices = np.array([(x, y, z) for z in (-height / 2, height / 2) for x, y in outline])
    if count < 3 or not np.isfinite(vertices).all() or height < 0:
        raise InputError("a prism needs a height, and a polygon of three or more finite points")
    cap = triangulate(vertices, np.arange(count, dtype=np.int64))[0]
    here = np.arange(count)
    ahead = np.roll(here, -1)
    sides = np.column_stack([here, ahead, ahead + count, here, ahead + count, here + count])
    faces = np.concatenate([cap[:, ::-1], cap + count, sides], axis=None)
    return "mesh", vertices.ravel().tolist(), faces.tolist()


def _mesh(mesh: Mesh) -> _Geometry:
    if not mesh.triangles:
        raise InputError("a mesh has no triangle")
    vertices = [number for point in mesh.vertices for number in (point.x, point.y, point.z)]
    return "mesh", vertices, np.ravel([triangle.vertex_indices for triangle in mesh.triangles]).tolist()


def _plane(plane: Plane) -> _Geometry:
    *normal, offset = map(float, plane.coef)
    if not (0 < (length := math.hypot(*normal)) < math.inf and math.isfinite(offset)):
        raise InputError(f"a plane needs finite coefficients and a normal, not {[*normal, offset]}")
    corners = [
        (x, y, -offset / length) for x in (-_PLANE_REACH, _PLANE_REACH) for y in (-_PLANE_REACH, _PLANE_REACH)
    ]
    R = frame_along(np.divide(normal, length))[:3, :3]
    return "mesh", (corners @ R.T).ravel().tolist(), [0, 2, 3, 0, 3, 1]
