"""What RViz shows of the robot's state: soles, balance, colliding links, held objects and other bodies."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import partial

import numpy as np
from visualization_msgs.msg import Marker, MarkerArray

from body_tools.errors import BodyToolsError
from body_tools.geometry.transforms import IDENTITY, Array, inverse, transform_points
from body_tools.kinematics import Balance
from body_tools.model.body import Body
from body_tools.model.floating import floating_parts, root_in_base
from body_tools.ros.node.model_node import ModelNode
from body_tools.ros.rviz.geometry_markers import GeometryMarkers
from body_tools.ros.rviz.shape_markers import MarkerRenderer, new_marker, swell
from body_tools.ros.tf.tf_plan import STANDARD_POSE_PREFIX
from body_tools.ros.wire.conversions import fill_pose, point_message
from body_tools.ros.world.description import OtherBody
from body_tools.ros.world.robot_state import RobotState
from body_tools.ros.world.served_model import ServedModel
from body_tools.scene import Placement, ResourceManager, ShapeDrawer

_GHOST = (0.55, 0.75, 1.0, 0.25)
_BLUE = (0.2, 0.5, 1.0, 1.0)
_GREEN = (0.2, 0.8, 0.3, 1.0)
_RED = (1.0, 0.1, 0.1, 1.0)
# A link turns red while the robot moves, so its marker must be quick to make.
_MOST_RED_BYTES = 300_000

# Each namespace that should be on show: what its markers depend on, and how to make them.
Layers = dict[str, tuple[Hashable, Callable[[str], list[Marker]]]]


class Markers:
    """Markers are locked to frames, so a namespace is sent again only when it changes."""

    def __init__(self, node: ModelNode) -> None:
        self._node, self._prefix = node, node.frame_prefix
        self._latched = [
            GeometryMarkers(node, "body_geometry", self._prefix),
            GeometryMarkers(node, "standard_pose_markers", self._prefix + STANDARD_POSE_PREFIX, _GHOST),
        ]
        self._publisher = node.create_publisher(MarkerArray, "body_markers", 10)
        self._subscribers = 0
        self._shown: dict[str, tuple[Hashable, int]] = {}

    def publish(self, model: ServedModel) -> None:
        try:
            for topic in self._latched:
                topic.publish(model.body)
            before, self._subscribers = self._subscribers, self._publisher.get_subscription_count()
            if self._subscribers:
                self._send(self._layers(model), everything=self._subscribers > before)
        except Exception as error:
            # The services matter more than their picture.
            if self._node.may_warn("markers"):
                self._node.get_logger().warning(f"cannot make the markers: {self._node.explain(error)}")

    def _send(self, layers: Layers, everything: bool) -> None:
        markers, shown = [], {}
        for namespace, (version, make) in layers.items():
            shown[namespace] = self._shown.get(namespace, (None, 0))
            if everything or shown[namespace][0] != version:
                made = make(namespace)
                shown[namespace] = version, len(made)
                markers += made
        for namespace, (_, count) in self._shown.items():
            gone = range(shown.get(namespace, (None, 0))[1], count)
            markers += [Marker(ns=namespace, id=number, action=Marker.DELETE) for number in gone]
        self._shown = shown
        if markers:
            self._publisher.publish(MarkerArray(markers=markers))

    def _layers(self, model: ServedModel) -> Layers:
        """What cannot be known from fresh joint states is left out."""
        body, states = model.body, model.states
        layers: Layers = {"soles": (body, partial(self._soles, body))}
        for name, other in model.world.current.bodies.items():
            if other.grip:
                layers[f"held/{name}"] = (body, other), partial(self._held, body, other, other.grip.link)
            elif not other.frame_id:
                layers[f"other_bodies/{name}"] = (body, other), partial(self._other_body, model, other)
        try:
            state = states.current(body)
        except BodyToolsError:
            return layers
        balance = model.balance() if body.feet and body.mass else None
        if balance and states.is_measured(state, balance.required_joints):
            version = balance, state.q.tobytes(), state.T_world_root.tobytes()
            layers["balance"] = version, partial(self._balance, balance, state)
        try:
            checker = model.world.checker()
            if states.is_measured(state, checker.needed_joints):
                for name in {
                    name for pair in checker.colliding(state.q, state.T_world_root) for name in pair
                }:
                    if not checker.owner(name)[0]:
                        layers[f"colliding/{name}"] = body, partial(self._in_red, checker.rules.body, name)
        except BodyToolsError as error:
            if self._node.may_warn("red markers", every=60.0):
                self._node.get_logger().warning(f"colliding links are not shown: {self._node.explain(error)}")
        return layers

    def _soles(self, body: Body, namespace: str) -> list[Marker]:
        markers, size = [], _size_of(body)
        for number, sole in enumerate(body.sole_frames):
            disc = 2 * size, 2 * size, size / 5
            markers.append(
                new_marker(self._prefix + sole.link, namespace, number, Marker.CYLINDER, _BLUE, disc)
            )
            fill_pose(markers[-1].pose, sole.T_link_frame)
        return markers

    def _balance(self, balance: Balance, state: RobotState, namespace: str) -> list[Marker]:
        support, size = balance.support(state.q, state.T_world_root), _size_of(state.body)
        plumb_line = [support.center_of_mass, support.projection]
        outline = [*support.polygon, support.polygon[0]]
        color, frame = _GREEN if support.margin >= 0 else _RED, self._prefix + floating_parts(state.body).base
        T_base_world = root_in_base(state.body, state.q) @ inverse(state.T_world_root)
        markers: list[Marker] = []
        for kind, width, points in (
            (Marker.LINE_STRIP, size / 5, outline),
            (Marker.LINE_STRIP, size / 10, plumb_line),
            (Marker.SPHERE_LIST, 1.5 * size, plumb_line),
        ):
            markers.append(new_marker(frame, namespace, len(markers), kind, color, (width,) * 3))
            markers[-1].points = list(map(point_message, transform_points(T_base_world, points)))
        return markers

    def _in_red(self, body: Body, link: str, namespace: str) -> list[Marker]:
        resources = ResourceManager()
        renderer = MarkerRenderer(self._prefix, namespace, resources, _RED, most_bytes=_MOST_RED_BYTES)
        ShapeDrawer(body.link(link).collision_shapes, resources).draw(renderer, Placement(link, IDENTITY))
        return [swell(marker) for marker in renderer.make_markers()]

    def _other_body(self, model: ServedModel, other: OtherBody, namespace: str) -> list[Marker]:
        frame = model.states.world_frame
        T_base_world = root_in_base(model.body, model.body.standard_pose) @ inverse(model.body.T_world_root)
        T_frame_root = other.T_frame_root if frame else T_base_world @ other.T_frame_root
        frame = frame or self._prefix + floating_parts(model.body).base
        return _drawn(other, frame, T_frame_root, namespace)

    def _held(self, body: Body, other: OtherBody, link: str, namespace: str) -> list[Marker]:
        frame = body.frame(link)
        return _drawn(other, self._prefix + frame.link, frame.T_link_frame @ other.T_frame_root, namespace)


def _drawn(other: OtherBody, frame: str, T_frame_root: Array, namespace: str) -> list[Marker]:
    resources = ResourceManager(skip_unreadable=True)
    tree = other.body.scene_tree(other.q, T_frame_root)
    tree.set_resource_manager(resources)
    renderer = MarkerRenderer("", namespace, resources, one_frame=frame)
    tree.draw(renderer)
    return renderer.make_markers()


def _size_of(body: Body) -> float:
    """A length for dots and lines that suits the robot: 2 or 3 cm on a full-sized humanoid."""
    origins = body.fk(body.standard_pose)[:, :3, 3]
    return max(float(np.ptp(origins, axis=0).max()) / 60, 0.001)
