"""The node body_query_server: IK, FK, collision and information services, and what RViz shows of them."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from typing import Any

from body_tools.errors import BodyToolsError
from body_tools.ros.node.dispatch import Dispatcher
from body_tools.ros.node.model_node import Handler, ModelNode
from body_tools.ros.node.model_source import ModelSource
from body_tools.ros.node_table import QUERY_SERVER
from body_tools.ros.rviz.markers import Markers
from body_tools.ros.services import balance_services, collision_services, ik_services, info_services
from body_tools.ros.services.collision_monitor import CollisionMonitor
from body_tools.ros.services.settings import ServerSettings
from body_tools.ros.world.collision_world import CollisionWorld, other_bodies_from_parameters
from body_tools.ros.world.query_frames import QueryFrames
from body_tools.ros.world.robot_state import StateSource
from body_tools.ros.world.served_model import ServedModel

# This many long queries may run before a short one has to wait.
_QUERY_THREADS = 8
_POLL_PERIOD = 0.01


class QueryServer(ModelNode[ServerSettings]):
    def __init__(self, dispatcher: Dispatcher, model_argument: str) -> None:
        super().__init__(QUERY_SERVER, ServerSettings, dispatcher, model_argument)
        self._states = StateSource(self)
        self.load_first_model()
        modules = info_services, ik_services, balance_services, collision_services
        services = {
            name: (kind, self._on_present_model(handler))
            for module in modules
            for name, (kind, handler) in module.SERVICES.items()
        }
        self.serve(services, _QUERY_THREADS)
        dispatcher.every(_POLL_PERIOD, self._states.poll)
        if rate := self.settings.monitor_rate:
            monitor = CollisionMonitor(self)
            dispatcher.every(1 / rate, lambda: monitor.publish(self._model))
        if rate := self.settings.marker_rate:
            markers = Markers(self)
            dispatcher.every(1 / rate, lambda: markers.publish(self._model))

    def swap_model(self, source: ModelSource, first: bool) -> Sequence[str]:
        body = source.load()
        others = other_bodies_from_parameters(self) if first else self._model.world.others
        frames = QueryFrames(self, self._states, body)
        world = CollisionWorld(self.settings, self._states, frames, body, others)
        self._states.set_body(body)
        self._model: ServedModel = ServedModel(body, self._states, frames, world)
        threading.Thread(target=self._read_meshes, args=[world], daemon=True).start()
        self.get_logger().info(f"{body.name}: serving {len(body.joints)} joints and {len(body.links)} links")
        return body.warnings

    def _on_present_model(self, handler: Callable[[ServedModel, Any, Any], None]) -> Handler:
        return lambda request, reply: handler(self._model, request, reply)

    def _read_meshes(self, world: CollisionWorld) -> None:
        """Ahead of the first collision query, which would otherwise wait for it."""
        try:
            world.unplaced_checker().prepare()
        except BodyToolsError as error:
            self.get_logger().warning(f"collision queries will fail: {self.explain(error)}")
