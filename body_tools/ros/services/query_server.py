"""The node body_query_server: IK, FK, collision and information services, and what RViz shows of them."""

from __future__ import annotations

import threading
import warnings
from collections.abc import Callable
from typing import Any

from body_tools.collision.checker import UncheckedContactWarning
from body_tools.errors import BodyToolsError
from body_tools.ros.moveit.bridge import MoveItBridge
from body_tools.ros.node.dispatch import Dispatcher
from body_tools.ros.node.model_node import Handler, ModelNode
from body_tools.ros.node.model_source import PinnedModel
from body_tools.ros.node.running_model import Prepared
from body_tools.ros.node_table import QUERY_SERVER
from body_tools.ros.rviz.markers import Markers
from body_tools.ros.services import (
    balance_services,
    collision_services,
    ik_services,
    info_services,
    trajectory_services,
    world_services,
)
from body_tools.ros.services.collision_monitor import CollisionMonitor
from body_tools.ros.services.service import Lane
from body_tools.ros.services.settings import ServerSettings
from body_tools.ros.world.collision_world import CollisionWorld
from body_tools.ros.world.configured_bodies import configured_bodies
from body_tools.ros.world.query_frames import QueryFrames
from body_tools.ros.world.robot_state import StateSource
from body_tools.ros.world.served_model import ServedModel
from body_tools.ros.world.shared_world import SharedWorld

_MODULES = (
    info_services,
    ik_services,
    balance_services,
    collision_services,
    trajectory_services,
    world_services,
)
# Each lane's threads, and how many requests may wait for one service. Long ones must not pile up.
_LANES = {Lane.QUICK: (8, 100), Lane.SOLVING: (8, 10), Lane.SWEEPING: (4, 10), Lane.CHANGING: (4, 1000)}
_POLL_PERIOD = 0.01


class QueryServer(ModelNode[ServerSettings]):
    def __init__(self, dispatcher: Dispatcher, model_argument: str) -> None:
        super().__init__(QUERY_SERVER, ServerSettings, dispatcher, model_argument)
        # check_collisions reports these in its reply and in the log.
        warnings.filterwarnings("ignore", category=UncheckedContactWarning)
        moveit = MoveItBridge(self, self.settings.moveit_namespace, self._agreed_model)
        self._states = StateSource(self)
        configured = configured_bodies(self, self.settings.other_bodies, self.settings.world_frame)
        self._world = SharedWorld(self, configured)
        self.load_first_model()
        for lane, (threads, queue) in _LANES.items():
            services = {
                name: (service.kind, self._on_agreed_model(service.handler))
                for module in _MODULES
                for name, service in module.SERVICES.items()
                if service.lane is lane
            }
            self.serve(services, threads, queue)
        dispatcher.every(1.0, lambda: self.publish_diagnostics(*moveit.statuses()))
        dispatcher.every(_POLL_PERIOD, self._states.poll)
        if rate := self.settings.monitor_rate:
            monitor = CollisionMonitor(self)
            dispatcher.every(1 / rate, lambda: monitor.publish(self._agreed_model))
        if rate := self.settings.marker_rate:
            markers = Markers(self)
            dispatcher.every(1 / rate, lambda: markers.publish(self._model))

    def prepare_model(self, model: PinnedModel) -> Prepared:
        body = model.body
        frames = QueryFrames(self, self._states, body)
        world = CollisionWorld(self.settings, self._states, frames, body, self._world, self._warn)
        served = ServedModel(model, self._states, frames, world, self.settings.request_time_limit)
        return Prepared(lambda: self._use(served), body.warnings)

    def world_revision(self) -> int:
        return self._world.revision

    def _use(self, model: ServedModel) -> None:
        body = model.body
        self._states.set_body(body)
        self._model: ServedModel = model
        threading.Thread(target=self._read_meshes, args=[model.world], daemon=True).start()
        self.get_logger().info(f"{body.name}: serving {len(body.joints)} joints and {len(body.links)} links")

    def _warn(self, text: str) -> None:
        self.get_logger().warning(text)

    def _agreed_model(self) -> ServedModel:
        self.running.require_agreement()
        return self._model

    def _on_agreed_model(self, handler: Callable[[ServedModel, Any, Any], None]) -> Handler:
        return lambda request, reply: handler(self._agreed_model(), request, reply)

    def _read_meshes(self, world: CollisionWorld) -> None:
        """Ahead of the first collision query, which would otherwise wait for it."""
        try:
            world.prepare()
        except BodyToolsError as error:
            self.get_logger().warning(f"collision queries will fail: {self.explain(error)}")
