"""The node body_tracker: targets in, and joint commands out, for as long as it is enabled."""

from __future__ import annotations

import gc
import math
import threading
import time
from collections.abc import Callable

from body_tools_msgs.msg import TrackerStatus
from body_tools_msgs.srv import SetBases
from diagnostic_msgs.msg import DiagnosticStatus
from std_srvs.srv import SetBool

from body_tools.errors import BodyToolsError
from body_tools.model.floating import floating_parts
from body_tools.ros.node.dispatch import Dispatcher
from body_tools.ros.node.model_node import LATCHED, ModelNode
from body_tools.ros.node.model_source import PinnedModel
from body_tools.ros.node.running_model import ModelMismatchError, Prepared
from body_tools.ros.node.scheduling import ask_for_short_slices
from body_tools.ros.node_table import TRACKER
from body_tools.ros.tracking.commands import CommandPublisher
from body_tools.ros.tracking.motion import Motion
from body_tools.ros.tracking.settings import TrackerSettings
from body_tools.ros.tracking.targets import TargetFeed, target_topics
from body_tools.ros.tracking.tracked_model import TrackedModel
from body_tools.ros.wire.conversions import RequestError, stamp_message
from body_tools.ros.world.collision_world import CollisionWorld
from body_tools.ros.world.followed_world import FollowedWorld
from body_tools.ros.world.query_frames import QueryFrames
from body_tools.ros.world.robot_state import StateSource

_STATUS_PERIOD = 0.05
_LOOK_AROUND_PERIOD = 0.02
# After a stall of this process, a step covers no more time than this, so that the commands do not jump.
_LONGEST_STEP = 0.02
# After this long with no command the robot stands still, and must not be sent on at its former speed.
_STANDSTILL_TIME = 0.25
# It brakes if it takes longer than this to use a changed world, as when it has to read meshes.
_LONGEST_WORLD_DELAY = 0.1


class TrackerNode(ModelNode[TrackerSettings]):
    """It sends commands only while it has a `Motion`, which only the service `enable` makes."""

    def __init__(self, dispatcher: Dispatcher, model_argument: str) -> None:
        super().__init__(TRACKER, TrackerSettings, dispatcher, model_argument)
        self._commands = CommandPublisher(self)
        self._status = self.create_publisher(TrackerStatus, "~/status", LATCHED)
        self._states, self._targets, self._world = StateSource(self), TargetFeed(self), FollowedWorld(self)
        # It guards the motion, so that no command follows a stop.
        self._lock = threading.RLock()
        # Requests run one after the other, so that a slow one to enable cannot undo a later one to disable.
        self._requests = threading.Lock()
        self._motion: Motion | None = None
        self._idle = TrackerStatus.DISABLED, "", "disabled: call the service enable to begin"
        self._chosen_bases: tuple[str, ...] = ()
        self._last_step = 0
        self._used_world: bytes | None = None
        self._world_is_due = math.inf
        self._period = 1 / self.settings.control_rate
        self.load_first_model()
        self.serve(
            {"~/enable": (SetBool, self._enable), "~/set_bases": (SetBases, self._set_bases)}, threads=1
        )
        dispatcher.every(self._period, lambda: self._or_stop(self._step))
        dispatcher.every(self._period, self._read_targets)
        dispatcher.every(_LOOK_AROUND_PERIOD, self._states.poll)
        dispatcher.every(_LOOK_AROUND_PERIOD, lambda: self._or_stop(self._look_around))
        dispatcher.every(_STATUS_PERIOD, self._publish_status)
        dispatcher.every(1.0, self._diagnose)
        dispatcher.on_stop.insert(0, lambda: self._stop("shutdown", "the node is shutting down"))

    def started(self) -> None:
        ask_for_short_slices()
        # A collection then passes over the objects that were made at the start.
        gc.freeze()

    def prepare_model(self, model: PinnedModel) -> Prepared:
        body, settings = model.body, self.settings
        frames = QueryFrames(self, self._states, body)
        # The query server logs what a world lacks.
        world = CollisionWorld(settings, self._states, frames, body, self._world, lambda _: None)
        tracked = TrackedModel(settings, body, frames, world)
        return Prepared(lambda: self._use(tracked), ())

    def _use(self, model: TrackedModel) -> None:
        with self._lock:
            # While the nodes swap one by one, they disagree for a moment.
            if self._motion or self._idle[1] == ModelMismatchError.reason:
                self._halt(TrackerStatus.STOPPED, "model_reloaded", "the model was reloaded")
            self._states.set_body(model.body)
            self._model: TrackedModel = model
        self._targets.listen(model.links)
        threading.Thread(target=self._rehearse, args=[model], daemon=True).start()
        topics = ", ".join(map(self.resolve_topic_name, target_topics(model.links).values()))
        self.get_logger().info(
            f"once enabled, it takes targets on {topics}, and commands {self._commands.topic}"
        )

    def _rehearse(self, model: TrackedModel) -> None:
        try:
            model.rehearse()
        except BodyToolsError as error:
            self.get_logger().warning(f"it may refuse to be enabled: {self.explain(error)}")

    @property
    def _bases(self) -> tuple[str, ...]:
        return self._chosen_bases or self._model.bases

    def _enable(self, request: SetBool.Request, reply: SetBool.Response) -> None:
        with self._requests:
            if request.data:
                reply.message = self._begin()
            else:
                self._halt(TrackerStatus.DISABLED, "", "disabled")
                reply.message = "disabled"

    def _begin(self) -> str:
        with self._lock:
            if self._motion:
                self._motion.forget_unusable_targets(self.now())
                return "it was enabled already, and has let go of any stale target"
        self.running.require_agreement()
        self._world.require_whole()
        model, world = self._model, self._world.latest
        motion = Motion(model, self._states, self._bases)
        with self._lock:
            if model is not self._model:
                raise BodyToolsError("the model was reloaded meanwhile; ask again")
            self._used_world, self._world_is_due, self._last_step = world, math.inf, self.now()
            self._motion = motion
            self._publish_status()
        notes = [f"enabled, with {len(model.joints)} joints on {self._commands.topic}"]
        if self.settings.keep_balance and not motion.keeps_balance:
            notes.append("it keeps no balance, as none of the model's foot_links is a base")
        if world is None:
            notes.append("no query server has published a world, so it knows no obstacles or held objects")
        root_moves = floating_parts(model.body).base not in self._bases
        if self._world.current.standing_names and root_moves and not self.settings.world_frame:
            notes.append("without world_frame, other bodies are placed from where the root is now")
        self.get_logger().info("; ".join(notes))
        return "; ".join(notes)

    def _set_bases(self, request: SetBases.Request, reply: SetBases.Response) -> None:
        with self._requests, self._lock:
            chosen = self._model.base_links(request.bases, "bases")
            if self._motion:
                self._motion.set_bases(chosen or self._model.bases)
            elif chosen:
                self._model.released(self._model.bases, chosen)
            self._chosen_bases = chosen
            reply.bases = self._bases

    def _or_stop(self, work: Callable[[Motion], None]) -> None:
        """Do some work on the motion, if there is one, and stop that motion on any error."""
        if motion := self._motion:
            try:
                work(motion)
            except Exception as error:
                reason = error.reason if isinstance(error, RequestError | ModelMismatchError) else "failed"
                with self._lock:
                    if motion is self._motion:
                        self._stop(reason, self.explain(error))

    def _step(self, motion: Motion) -> None:
        with self._lock:
            if motion is not self._motion:
                return
            if problem := self.running.problem:
                raise ModelMismatchError(problem)
            now = self.now()
            elapsed = abs(now - self._last_step) * 1e-9
            # A simulation may be slow or paused.
            if elapsed < self._period / 2:
                return
            self._last_step = now
            if elapsed > _STANDSTILL_TIME:
                motion.come_to_rest()
            if self._world.latest is not self._used_world:
                self._world_is_due = min(self._world_is_due, time.monotonic() + _LONGEST_WORLD_DELAY)
            wait_for = (
                "the world has changed, and is being read" if time.monotonic() > self._world_is_due else ""
            )
            positions = motion.advance(now, min(elapsed, max(_LONGEST_STEP, self._period)), wait_for)
            self._commands.publish(motion.model.joints, positions, now)

    def _read_targets(self) -> None:
        motion = self._motion
        for name, message, arrival in self._targets.take():
            if motion and motion.model is self._model:
                motion.receive(name, message, arrival)

    def _look_around(self, motion: Motion) -> None:
        if (world := self._world.latest) is not self._used_world:
            checker = motion.model.world.robot_checker()
            with self._lock:
                if motion is self._motion:
                    motion.set_checker(checker)
                    self._used_world, self._world_is_due = world, math.inf
        if self.settings.world_frame:
            motion.check_bases()

    def _stop(self, reason: str, cause: str) -> None:
        with self._lock:
            if self._motion:
                self._halt(TrackerStatus.STOPPED, reason, cause)

    def _halt(self, state: int, reason: str, cause: str) -> None:
        with self._lock:
            self._motion = None
            self._idle = state, reason, f"stopped until it is enabled again: {cause}" if reason else cause
            self._publish_status()
        if reason:
            self.get_logger().error(self._idle[2])

    def _current_status(self) -> TrackerStatus:
        with self._lock:
            links, status = self._model.links, TrackerStatus(bases=self._bases)
            status.header.stamp, status.header.frame_id = stamp_message(self.now()), self.settings.world_frame
            status.links, status.active = links, [False] * len(links)
            status.position_errors = status.orientation_errors = [math.nan] * len(links)
            if self._motion:
                self._motion.describe(status)
            else:
                status.state, status.reason, status.message = self._idle
            return status

    def _publish_status(self) -> None:
        with self._lock:
            self._status.publish(self._current_status())

    def _diagnose(self) -> None:
        status = self._current_status()
        self.publish_diagnostics(
            DiagnosticStatus(
                level=DiagnosticStatus.ERROR
                if status.state == TrackerStatus.STOPPED
                else DiagnosticStatus.OK,
                name=f"{self.get_fully_qualified_name().lstrip('/')}: tracking",
                message=status.message,
                hardware_id=self.frame_prefix + self._model.body.name,
            )
        )
