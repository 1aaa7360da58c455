"""What every node shares: parameters, the clock, services, and its part in running one model."""

from __future__ import annotations

import shlex
import time
import traceback
from collections.abc import Callable, Mapping
from typing import Any, Generic, TypeVar

from body_tools_msgs.srv import FollowReload, ReloadModel
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rcl_interfaces.msg import SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from body_tools.errors import BodyToolsError, InputError
from body_tools.ros.node import parameters
from body_tools.ros.node.description_feed import DescriptionFeed
from body_tools.ros.node.dispatch import Dispatcher
from body_tools.ros.node.model_parameters import ModelParameters
from body_tools.ros.node.model_source import ModelSource, PinnedModel
from body_tools.ros.node.peers import Peers
from body_tools.ros.node.qos import overridden_qos
from body_tools.ros.node.reloads import Reloads
from body_tools.ros.node.running_model import Prepared, RunningModel
from body_tools.ros.node.world_keeper import WorldKeeper
from body_tools.ros.node_table import QUERY_SERVER, STATE_PUBLISHER, NodeKind
from body_tools.ros.wire.conversions import stamp_message

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)

Settings_co = TypeVar("Settings_co", bound=parameters.NodeSettings, covariant=True)
Handler = Callable[[Any, Any], None]


def joint_state_qos(node: Node) -> QoSProfile:
    """Best effort matches every driver. The queue is deeper than sensor data's 5, to outlast a stall."""
    default = QoSProfile(depth=200, reliability=ReliabilityPolicy.BEST_EFFORT)
    return overridden_qos(node, "joint_states", "subscription", default)


class ModelNode(Node, Generic[Settings_co]):
    """A subclass implements `prepare_model`, and calls `load_first_model` once it is ready for that.

    Attributes:
        peers: The other nodes of this robot.
        keeper: This node's copy of the world; None in the query server, which has the world itself.
        running: The model in use. Call its `require_agreement` before answering from that model.
    """

    def __init__(
        self, kind: NodeKind, settings: type[Settings_co], dispatcher: Dispatcher, model_argument: str
    ) -> None:
        super().__init__(kind.name)
        self.dispatcher, self._kind = dispatcher, kind
        self.settings = parameters.declare(self, settings)
        self.frame_prefix = self.settings.frame_prefix
        self.uses_sim_time = bool(self.get_parameter("use_sim_time").value)
        self._model_argument = model_argument
        self._clock_feed = dispatcher.polled_clock(self)
        self._last_warned: dict[str, float] = {}
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self.peers = Peers(self, kind, self.frame_prefix, self.settings.discovery_time)
        dispatcher.on_stop.append(self.peers.leave)
        self.running = RunningModel(self, self.peers)
        self.keeper = None if kind is QUERY_SERVER else WorldKeeper(self.peers)
        self._reloads = Reloads(self, self.peers, self.running)
        self._model_parameters = ModelParameters(self, self._reloads, self.explain)
        self.add_on_set_parameters_callback(self._keep_the_clock)

    def prepare_model(self, model: PinnedModel) -> Prepared:
        """Do all that can fail or take time in order to use a model, and change nothing yet."""
        raise NotImplementedError

    def pin_model(self, source: ModelSource) -> PinnedModel:
        """Read the files for a reload."""
        return source.pin()

    def model_changed(self, model: PinnedModel) -> None:
        self._model_parameters.show(model)
        for warning in self.running.warnings:
            self.get_logger().warning(warning)

    def world_revision(self) -> int:
        """Return the number of the latest world that this node has, or 0."""
        return self.keeper.revision if self.keeper else 0

    def started(self) -> None:
        """Called once the node's threads run."""

    def load_first_model(self) -> None:
        """Take the running model, or else this node's own. It raises BodyToolsError if it can use neither."""
        settings = self.settings
        given = {
            "the topic robot_description": settings.use_robot_description_topic,
            "the argument MODEL": self._model_argument,
            "parameter 'model_file'": settings.model_file not in ("", self._model_argument),
            "parameter 'robot_description'": settings.robot_description,
        }
        sources = [name for name, is_given in given.items() if is_given]
        for unused in sources[1:]:
            self.get_logger().warning(f"{unused} has no effect, because {sources[0]} gives the model")
        model_file = (
            "" if settings.use_robot_description_topic else self._model_argument or settings.model_file
        )
        if settings.xacro_args and not model_file:
            self.get_logger().warning("parameter 'xacro_args' has no effect, because no file gives the model")
        if settings.use_robot_description_topic:
            feed = DescriptionFeed(self, self.peers)
            feed.start(self.running)
            self.dispatcher.run(lambda: feed.follow(self._reloads))
        else:
            self.running.start(
                ModelSource(model_file, settings.robot_description, xacro_args=settings.xacro_args)
            )
        self.dispatcher.run(self.running.follow)
        services: dict[str, tuple[Any, Handler]] = {
            f"{self._kind.name}/follow_reload": (FollowReload, self._follow_reload),
            "~/reload_model": (ReloadModel, self._reload_model),
        }
        if self._kind is STATE_PUBLISHER:
            services["reload_model"] = (ReloadModel, self._reload_model)
        self.serve(services, threads=2)

    def publish_diagnostics(self, *statuses: DiagnosticStatus) -> None:
        """Publish the statuses, and after them that of the model. Every node calls this once a second."""
        self._model_parameters.show()
        model, problem = self.running.model, self.running.problem
        values = {
            "model_id": model.id,
            "model_file": model.model_file,
            "reloads": str(self.peers.own.version.reloads),
            "world_revision": str(self.world_revision()),
        }
        bad = DiagnosticStatus.ERROR if self.peers.own.settled else DiagnosticStatus.WARN
        status = DiagnosticStatus(
            level=bad if problem else DiagnosticStatus.OK,
            name=f"{self.get_fully_qualified_name().lstrip('/')}: model",
            message=problem or "ok",
            hardware_id=self.frame_prefix + model.id,
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )
        report = DiagnosticArray(status=[*statuses, status])
        report.header.stamp = stamp_message(self.now())
        self._diagnostics.publish(report)

    def destroy_node(self) -> None:
        self.peers.destroy()
        super().destroy_node()

    def now(self) -> int:
        """ROS time in nanoseconds. Under use_sim_time it is 0 until /clock is heard."""
        if not self.uses_sim_time:
            return time.time_ns()
        self._clock_feed.poll()
        nanoseconds: int = self.get_clock().now().nanoseconds
        return nanoseconds

    def time_of_arrival(self, system_arrival: int, now: int) -> int:
        """Return the ROS time at which a polled message came, given what `Dispatcher.polled` says of it."""
        return min(system_arrival, now) if system_arrival and not self.uses_sim_time else now

    def may_warn(self, subject: str, every: float = 10.0) -> bool:
        """True for the first warning on a subject, and then once in `every` seconds."""
        now = time.monotonic()
        if now - self._last_warned.get(subject, -every) < every:
            return False
        self._last_warned[subject] = now
        return True

    def serve(self, services: Mapping[str, tuple[Any, Handler]], threads: int, queue: int = 10) -> None:
        """Each handler fills in its reply, which is a success unless it says otherwise or raises."""
        handlers = {name: (kind, self._guarded(handler)) for name, (kind, handler) in services.items()}
        self.dispatcher.serve(self, handlers, threads, queue)

    def _guarded(self, handler: Handler) -> Callable[[Any, Any], Any]:
        def answer(request: Any, reply: Any) -> Any:
            try:
                reply.success = True
                handler(request, reply)
            except Exception as error:
                reply = type(reply)(success=False, message=self.explain(error))
                if hasattr(reply, "reason"):
                    reply.reason = str(getattr(error, "reason", "bad_request"))
                if hasattr(reply, "model_id"):
                    reply.model_id = self.running.model.id
            return reply

        return answer

    def explain(self, error: Exception) -> str:
        """Words for a reply. An error that we did not raise on purpose is also logged in full."""
        if isinstance(error, BodyToolsError):
            # A file name may hold bytes that are not UTF-8, which a ROS string cannot carry.
            return str(error).encode(errors="backslashreplace").decode()
        self.get_logger().error("".join(traceback.format_exception(error)))
        return f"internal error, logged by {self.get_name()}: {error!r}"

    def _reload_model(self, request: ReloadModel.Request, reply: ReloadModel.Response) -> None:
        def choose(running: PinnedModel) -> ModelSource:
            source = running.source
            if request.xacro_args or request.use_xacro_args:
                source = source._replace(xacro_args=shlex.join(request.xacro_args))
            if request.model_file:
                return ModelSource(request.model_file, xacro_args=source.xacro_args)
            if request.xacro_args and not source.model_file:
                raise InputError("xacro_args is for a model_file, and robot_description is read as it is")
            return source

        model = self._reloads.reload(choose)
        assert model is not None
        reply.message, reply.model_id, reply.warnings = (
            f"loaded {model.name}",
            model.id,
            self.running.warnings,
        )

    def _follow_reload(self, request: FollowReload.Request, reply: FollowReload.Response) -> None:
        def choose(running: PinnedModel) -> ModelSource | None:
            if (request.replaces, request.frame_prefix) != (running.model_file, self.frame_prefix):
                return None
            xacro_args = running.source.xacro_args
            return ModelSource(request.model_file, request.robot_description, xacro_args=xacro_args)

        if choose(self.running.model) is None or self._reloads.reload(choose) is None:
            reply.message = "this node runs another model, which it keeps"

    def _keep_the_clock(self, changes: list[Parameter]) -> SetParametersResult:
        if any(change.name == "use_sim_time" and change.value != self.uses_sim_time for change in changes):
            return SetParametersResult(successful=False, reason="use_sim_time is read at start only")
        return SetParametersResult(successful=True)
