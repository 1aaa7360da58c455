"""Between ROS messages and arrays."""

from __future__ import annotations

import array
import math
import threading

from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Pose, Transform
from sensor_msgs.msg import JointState

from body_tools.errors import InputError, ZeroQuaternionError
from body_tools.geometry.transforms import Array, rotation_from_quaternion, transform
from body_tools.model.body import Body
from body_tools.ros.wire.tf_codec import fill_poses

_MOST_SPARE_POSES = 500
_thread = threading.local()


class RequestError(InputError):
    """A request that cannot be answered. `reason` is the word that an IK reply gives for it."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


def stamp_message(nanoseconds: int) -> Time:
    return Time(sec=nanoseconds // 10**9, nanosec=nanoseconds % 10**9)


def nanoseconds_of(stamp: Time) -> int:
    return int(stamp.sec * 10**9 + stamp.nanosec)


def point_message(point: Array) -> Point:
    x, y, z = point.tolist()
    return Point(x=x, y=y, z=z)


def fill_pose(pose: Pose, T: Array) -> None:
    """Filling a reply's own field costs less than making a message for it."""
    fill_poses([pose], T[None])


def pose_message(T: Array) -> Pose:
    pose = Pose()
    fill_pose(pose, T)
    return pose


def reused_pose_messages(poses: Array) -> list[Pose]:
    """Valid until this thread's next call. Making a Pose costs five times what filling one does."""
    spare = vars(_thread).setdefault("poses", [])
    spare += [Pose() for _ in range(min(len(poses), _MOST_SPARE_POSES) - len(spare))]
    messages = spare[: len(poses)] + [Pose() for _ in range(len(poses) - len(spare))]
    fill_poses(messages, poses)
    return messages


def position_of(point: Point, what: str) -> tuple[float, float, float]:
    if not math.isfinite(math.hypot(point.x, point.y, point.z)):
        raise RequestError("non_finite", f"{what} holds a non-finite number")
    return point.x, point.y, point.z


def transform_of(pose: Pose, what: str) -> Array:
    xyzw = pose.orientation.x, pose.orientation.y, pose.orientation.z, pose.orientation.w
    try:
        rotation = rotation_from_quaternion(xyzw)
    except InputError as error:
        reason = "zero_quaternion" if isinstance(error, ZeroQuaternionError) else "non_finite"
        raise RequestError(reason, f"{what}: {error}") from None
    return transform(position_of(pose.position, what), rotation)


def transform_of_message(message: Transform) -> Array:
    p, r = message.translation, message.rotation
    return transform((p.x, p.y, p.z), rotation_from_quaternion((r.x, r.y, r.z, r.w)))


def given_transform(pose: Pose, use_identity: bool, what: str) -> Array | None:
    """None for a pose that a request left at its default, the identity, unless `use_identity` says so."""
    p, r = pose.position, pose.orientation
    if not use_identity and (p.x, p.y, p.z, r.x, r.y, r.z, r.w) == (0, 0, 0, 0, 0, 0, 1):
        return None
    return transform_of(pose, what)


def fill_joint_state(state: JointState, body: Body, q: Array, stamp: int) -> None:
    state.header.stamp.sec, state.header.stamp.nanosec = divmod(stamp, 10**9)
    state.name = body.joint_names
    state.position = array.array("d", q.tobytes())


def joint_state_message(body: Body, q: Array, stamp: int) -> JointState:
    state = JointState()
    fill_joint_state(state, body, q, stamp)
    return state
