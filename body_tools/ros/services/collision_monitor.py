"""Publishes the least distance and the pairs within a margin, from the latest joint states."""

from __future__ import annotations

import math
from collections.abc import Callable

from body_tools_msgs.msg import CollisionStatus
from visualization_msgs.msg import Marker, MarkerArray

from body_tools.collision import CollisionChecker, Contact, ContactStream, Proximity
from body_tools.geometry.transforms import IDENTITY, inverse
from body_tools.model.floating import floating_parts, root_in_base
from body_tools.ros.node.model_node import ModelNode
from body_tools.ros.rviz.shape_markers import new_marker
from body_tools.ros.services.collision_services import contact_message, distance_message
from body_tools.ros.services.settings import ServerSettings
from body_tools.ros.wire.conversions import RequestError, stamp_message
from body_tools.ros.world.robot_state import RobotState
from body_tools.ros.world.served_model import ServedModel

_COLORS = {
    CollisionStatus.COLLIDING: (1.0, 0.1, 0.1, 1.0),
    CollisionStatus.NEAR: (1.0, 0.7, 0.0, 1.0),
    CollisionStatus.CLEAR: (0.2, 0.8, 0.3, 1.0),
}


class CollisionMonitor:
    """Only one thread may call `publish`, since a stream keeps what it learnt from the last pose."""

    def __init__(self, node: ModelNode[ServerSettings]) -> None:
        self._node, self._margin = node, node.settings.monitor_margin
        self._frame = node.settings.world_frame
        self._stream: ContactStream | None = None
        self._status = node.create_publisher(CollisionStatus, "collision_status", 10)
        self._markers = node.create_publisher(MarkerArray, "collision_markers", 1)

    def publish(self, agreed_model: Callable[[], ServedModel]) -> None:
        """Check the model that `agreed_model` returns. What that raises is published as a failure."""
        status = CollisionStatus(distance=math.nan)
        status.header.frame_id = self._frame
        try:
            model = agreed_model()
            self._frame = status.header.frame_id = (
                model.states.world_frame or self._node.frame_prefix + floating_parts(model.body).base
            )
            self._check(model, status)
        except Exception as error:
            status.state = (
                CollisionStatus.STALE if isinstance(error, RequestError) else CollisionStatus.FAILED
            )
            status.message, status.distance, status.pairs = self._node.explain(error), math.nan, []
            status.contacts = []
            status.header.stamp = stamp_message(self._node.now())
        self._status.publish(status)
        if self._markers.get_subscription_count():
            self._markers.publish(MarkerArray(markers=_markers(status)))

    def _check(self, model: ServedModel, status: CollisionStatus) -> None:
        checker = model.world.checker()
        # Before the joint states are read, since reading the meshes can take long enough to age them.
        stream = self._stream = self._stream or checker.stream(self._margin)
        stream.follow(checker.prepare())
        state = model.states.current(model.body)
        model.states.require(state, checker.needed_joints, always=True)
        near = stream.contacts(state.q, state.T_world_root)
        status.state = CollisionStatus.NEAR if near else CollisionStatus.CLEAR
        if not near and (nearest := stream.nearest(state.q, state.T_world_root)):
            near = [nearest]
        status.distance = max(0.0, near[0].distance) if near else math.inf
        if status.distance <= 0:
            status.state = CollisionStatus.COLLIDING
        T_frame_world = IDENTITY
        if not model.states.world_frame:
            T_frame_world = root_in_base(model.body, state.q) @ inverse(state.T_world_root)
        status.pairs = [distance_message(pair, T_frame_world) for pair in _unsigned(checker, state, near)]
        status.contacts = [contact_message(contact, T_frame_world) for contact in near]
        status.header.stamp = stamp_message(state.stamp)


def _unsigned(checker: CollisionChecker, state: RobotState, contacts: list[Contact]) -> list[Proximity]:
    """Links that collide get the distance 0 and a point that they share, which a contact does not have."""
    collides = contacts and contacts[0].distance <= 0
    touching = (
        {each.pair: each for each in checker.within(state.q, 0, state.T_world_root)} if collides else {}
    )
    return [
        touching.get(each.pair)
        or Proximity(*each.pair, max(0.0, each.distance), each.first_point, each.second_point)
        for each in contacts
    ]


def _markers(status: CollisionStatus) -> list[Marker]:
    """A dot at each nearest point, and a line between the two of a pair. Nothing is shown when stale."""
    markers = []
    for number, (kind, size) in enumerate(((Marker.SPHERE_LIST, 0.012), (Marker.LINE_LIST, 0.003))):
        color = _COLORS.get(status.state, (0.0, 0.0, 0.0, 0.0))
        marker = new_marker(status.header.frame_id, "nearest_points", number, kind, color, (size, size, size))
        marker.points = [point for pair in status.pairs for point in (pair.first_point, pair.second_point)]
        marker.action = Marker.ADD if marker.points else Marker.DELETE
        markers.append(marker)
    return markers
