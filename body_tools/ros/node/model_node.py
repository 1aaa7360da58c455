"""What the three nodes share: parameters, the clock, and loading and swapping the model."""

from __future__ import annotations

import threading
import time
import traceback
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic, TypeVar

from body_tools_msgs.srv import FollowReload, ReloadModel
from rcl_interfaces.msg import SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from body_tools.errors import BodyToolsError, InputError
from body_tools.ros.node import parameters
from body_tools.ros.node.dispatch import Dispatcher
from body_tools.ros.node.model_source import ModelSource
from body_tools.ros.node.qos import overridden_qos
from body_tools.ros.node_table import NODES, STATE_PUBLISHER, USUAL_NODES, NodeKind

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)

_LONGEST_PEER_RELOAD = 60.0
# Fast DDS announces a process every 3 s.
_LONGEST_DISCOVERY = 4.0

Settings_co = TypeVar("Settings_co", bound=parameters.NodeSettings, covariant=True)
Handler = Callable[[Any, Any], None]


def joint_state_qos(node: Node) -> QoSProfile:
    """Best effort matches every driver. The queue is deeper than sensor data's 5, to outlast a stall."""
    default = QoSProfile(depth=200, reliability=ReliabilityPolicy.BEST_EFFORT)
    return overridden_qos(node, "joint_states", "subscription", default)


class ModelNode(Node, Generic[Settings_co]):
    """A subclass implements `swap_model`, and calls `load_first_model` once it is ready for that."""

    def __init__(
        self, kind: NodeKind, settings: type[Settings_co], dispatcher: Dispatcher, model_argument: str
    ) -> None:
        super().__init__(kind.name)
        self.dispatcher = dispatcher
        self.settings = parameters.declare(self, settings)
        self.frame_prefix = self.settings.frame_prefix
        if model_argument:
            self.set_parameters([Parameter("model_file", value=model_argument)])
        self.uses_sim_time = bool(self.get_parameter("use_sim_time").value)
        self._source = ModelSource(
            model_argument or self.settings.model_file, self.settings.robot_description
        )
        self._clock_feed = dispatcher.polled_clock(self)
        self._reloading = threading.RLock()
        self._last_warned: dict[str, float] = {}
        self._peers = {
            peer.name: self.create_client(FollowReload, f"{peer.name}/follow_reload")
            for peer in NODES
            if peer is not kind
        }
        self._role = kind.name

    def swap_model(self, source: ModelSource, first: bool) -> Sequence[str]:
        """Loads the model, starts to use it, and returns its warnings. If it raises, nothing has changed."""
        raise NotImplementedError

    def started(self) -> None:
        """Called once the node's threads run."""

    def load_first_model(self) -> None:
        """Raises BodyToolsError if the model is bad. From here on it can be reloaded."""
        for warning in self.swap_model(self._source, first=True):
            self.get_logger().warning(warning)
        services = {
            f"{self._role}/follow_reload": (FollowReload, self._follow_reload),
            "~/reload_model": (ReloadModel, self._reload_model),
        }
        if self._role == STATE_PUBLISHER.name:
            services["reload_model"] = (ReloadModel, self._reload_model)
        self.serve(services, threads=2)
        self.add_on_set_parameters_callback(self._on_set_parameters)

    def now(self) -> int:
        """ROS time in nanoseconds. Under use_sim_time it is 0 until /clock is heard."""
        if not self.uses_sim_time:
            return time.time_ns()
        self._clock_feed.poll()
        nanoseconds: int = self.get_clock().now().nanoseconds
        return nanoseconds

    def may_warn(self, subject: str, every: float = 10.0) -> bool:
        """True for the first warning on a subject, and then once in `every` seconds."""
        now = time.monotonic()
        if now - self._last_warned.get(subject, -every) < every:
            return False
        self._last_warned[subject] = now
        return True

    def serve(self, services: Mapping[str, tuple[Any, Handler]], threads: int) -> None:
        """Each handler fills in its reply, which is a success unless it says otherwise or raises."""
        handlers = {name: (kind, self._guarded(handler)) for name, (kind, handler) in services.items()}
        self.dispatcher.serve(self, handlers, threads)

    def _guarded(self, handler: Handler) -> Callable[[Any, Any], Any]:
        def answer(request: Any, reply: Any) -> Any:
            try:
                reply.success = True
                handler(request, reply)
            except Exception as error:
                reply = type(reply)(success=False, message=self.explain(error))
                if hasattr(reply, "reason"):
                    reply.reason = str(getattr(error, "reason", "bad_request"))
            return reply

        return answer

    def explain(self, error: Exception) -> str:
        """Words for a reply. An error that we did not raise on purpose is also logged in full."""
        if isinstance(error, BodyToolsError):
            # A file name may hold bytes that are not UTF-8, which a ROS string cannot carry.
            return str(error).encode(errors="backslashreplace").decode()
        self.get_logger().error("".join(traceback.format_exception(error)))
        return f"internal error, logged by {self.get_name()}: {error!r}"

    def _reload_model(self, request: Any, reply: Any) -> None:
        with self._reloading:
            old = self._source
            new = ModelSource(request.model_file) if request.model_file else old
            reply.warnings = self._reload(new, update_parameters=True)
        failures = self._tell_peers(old, new)
        reply.success = not failures
        reply.message = "; ".join(failures) or f"loaded {new.model_file or 'robot_description'}"

    def _follow_reload(self, request: Any, reply: Any) -> None:
        with self._reloading:
            if (request.replaces, request.frame_prefix) != (self._source.model_file, self.frame_prefix):
                reply.message = "this node runs another model, which it keeps"
                return
            self._reload(ModelSource(request.model_file, request.robot_description), update_parameters=True)

    def _on_set_parameters(self, changes: list[Parameter]) -> SetParametersResult:
        values = {change.name: change.value for change in changes}
        if values.get("use_sim_time", self.uses_sim_time) != self.uses_sim_time:
            return SetParametersResult(successful=False, reason="use_sim_time is read at start only")
        given = {name: value for name, value in values.items() if name in ModelSource._fields}
        if not given or getattr(_own_update, "running", False):
            return SetParametersResult(successful=True)
        try:
            if not all(isinstance(value, str) for value in given.values()):
                raise InputError(f"{' and '.join(given)} must be text")
            with self._reloading:
                old = self._source
                new = old._replace(**given)
                if new.model_file and "model_file" not in given:
                    raise InputError("robot_description is not read while model_file is set")
                self._reload(new, update_parameters=False)
        except Exception as error:
            return SetParametersResult(successful=False, reason=self.explain(error))
        # The peers' replies come through the executor, which is waiting for this callback.
        threading.Thread(target=self._tell_peers, args=(old, new), daemon=True).start()
        return SetParametersResult(successful=True)

    def _reload(self, source: ModelSource, update_parameters: bool) -> list[str]:
        try:
            warnings = [str(warning) for warning in self.swap_model(source, first=False)]
        except BodyToolsError as error:
            self.get_logger().error(f"keeping the old model: {self.explain(error)}")
            raise
        self._source = source
        self.get_logger().info(f"reloaded {source.model_file or 'robot_description'}")
        for warning in warnings:
            self.get_logger().warning(warning)
        if update_parameters:
            _own_update.running = True
            self.set_parameters([Parameter(name, value=value) for name, value in source._asdict().items()])
            _own_update.running = False
        return warnings

    def _tell_peers(self, old: ModelSource, new: ModelSource) -> list[str]:
        """Has the other nodes that ran the old model load the new one, and says which of them failed."""
        request = FollowReload.Request(
            replaces=old.model_file, frame_prefix=self.frame_prefix, **new._asdict()
        )
        # TF and the queries must not part ways because one node has not been discovered yet.
        for name in {kind.name for kind in USUAL_NODES} - {self._role}:
            self._peers[name].wait_for_service(_LONGEST_DISCOVERY)
        calls = {
            name: peer.call_async(request) for name, peer in self._peers.items() if peer.service_is_ready()
        }
        deadline = time.monotonic() + _LONGEST_PEER_RELOAD
        failures = []
        for name, call in calls.items():
            while not call.done() and time.monotonic() < deadline and self._peers[name].service_is_ready():
                time.sleep(0.02)
            if not call.done():
                self._peers[name].remove_pending_request(call)
                failures.append(f"{self._role} has the new model, but {name} did not answer")
            elif not call.result().success:
                failures.append(
                    f"{self._role} has the new model, but {name} kept the old: {call.result().message}"
                )
        for failure in failures:
            self.get_logger().error(failure)
        return failures


# Set while a thread writes a reload's source into the parameters, so that this does not reload again.
_own_update = threading.local()
