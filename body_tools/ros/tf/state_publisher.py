"""The node body_state_publisher: joint states in, TF out."""

from __future__ import annotations

import gc
import threading
import time
from dataclasses import fields
from typing import NamedTuple

from rclpy.qos import QoSProfile
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage

from body_tools.errors import BodyToolsError
from body_tools.model.body import Body
from body_tools.ros.node.dispatch import Dispatcher
from body_tools.ros.node.model_node import LATCHED, ModelNode, joint_state_qos
from body_tools.ros.node.model_source import ModelSource, PinnedModel
from body_tools.ros.node.qos import overridden_qos
from body_tools.ros.node.rclpy_private import raw_sender
from body_tools.ros.node.running_model import Prepared
from body_tools.ros.node.scheduling import ask_for_short_slices
from body_tools.ros.node.worker import call_in_process
from body_tools.ros.node_table import STATE_PUBLISHER
from body_tools.ros.tf.attitude import AttitudeFeed
from body_tools.ros.tf.driver_health import DriverHealth
from body_tools.ros.tf.settings import PublisherSettings
from body_tools.ros.tf.tf_kernel import TfStream
from body_tools.ros.tf.tf_model import TfModel, describe, describe_body, load_tf_model, pin_tf_model
from body_tools.ros.tf.tf_plan import FrameSwitches
from body_tools.ros.tf.throttle import Throttle
from body_tools.ros.wire.joint_state_kernel import MeasuredJoints
from body_tools.ros.wire.tf_codec import pack_transforms


class _Running(NamedTuple):
    """What a reload replaces, all at once."""

    body: Body
    measured: MeasuredJoints
    stream: TfStream


class StatePublisher(ModelNode[PublisherSettings]):
    def __init__(self, dispatcher: Dispatcher, model_argument: str) -> None:
        super().__init__(STATE_PUBLISHER, PublisherSettings, dispatcher, model_argument)
        settings = self.settings
        self._switches = FrameSwitches(
            **{f.name: getattr(settings, f"publish_{f.name}") for f in fields(FrameSwitches)}
        )
        self._throttle = Throttle(self, settings)
        tf_qos = overridden_qos(self, "/tf", "publisher", QoSProfile(depth=100))
        self._send_tf = raw_sender(self.create_publisher(TFMessage, "/tf", tf_qos))
        self._tf_static = self.create_publisher(
            TFMessage, "/tf_static", overridden_qos(self, "/tf_static", "publisher", LATCHED)
        )
        self._description = None
        if settings.publish_robot_description and not settings.use_robot_description_topic:
            self.peers.announce(publishes_description=True)
            self._description = self.create_publisher(String, "robot_description", LATCHED)
        self._describing = threading.Lock()
        self._health = DriverHealth(self, settings.max_state_age)
        self._attitude = None
        if self._switches.base_footprint and (settings.imu_topic or settings.odometry_topic):
            self._attitude = AttitudeFeed(self, settings.imu_topic, settings.odometry_topic)
        self._has_model = False
        self._just_loaded: dict[PinnedModel, TfModel] = {}
        self.load_first_model()
        dispatcher.stream(
            self, JointState, "joint_states", self._on_joint_state, qos_profile=joint_state_qos(self)
        )
        dispatcher.every(1.0, self._look_after)

    def started(self) -> None:
        ask_for_short_slices()
        # The collector runs only in `_look_after`, and only over the few objects made from here on.
        gc.disable()
        gc.freeze()

    def pin_model(self, source: ModelSource) -> PinnedModel:
        # Starting the process is most of the cost, so it also makes what `prepare_model` is about to need.
        model, loaded = call_in_process(pin_tf_model, source, self.frame_prefix, self._switches)
        self._just_loaded = {model: loaded}
        return model

    def prepare_model(self, model: PinnedModel) -> Prepared:
        arguments = model, self.frame_prefix, self._switches
        loaded = self._just_loaded.pop(model, None) or (
            call_in_process(load_tf_model, *arguments) if self._has_model else load_tf_model(*arguments)
        )
        return Prepared(lambda: self._use(model, loaded), loaded.warnings)

    def _use(self, source: PinnedModel, model: TfModel) -> None:
        body, plan = model.body, model.plan
        measured = MeasuredJoints(body.joint_names, [link.joint_name for link in body.links])
        max_age, rest = self.settings.max_state_age, self.settings.rest_passive_joints
        stream = TfStream(body, plan, measured, 0.0, max_age, rest)
        self._throttle.control(stream)
        if self._has_model:
            measured.adopt(self._running.measured)
        self._running: _Running = _Running(body, measured, stream)
        self._has_model = True
        self._has_footprint = plan.base_footprint is not None
        # The topic keeps one message, so that message holds every static frame.
        self._tf_static.publish(pack_transforms(plan.static, self.now()))
        if self._description is not None:
            threading.Thread(target=self._describe, args=(source, body), daemon=True).start()
        for note in plan.notes:
            self.get_logger().info(note)
        self.get_logger().info(f"{body.name}: {len(plan.moving)} moving and {len(plan.static)} static frames")

    def _on_joint_state(self, message: bytes) -> None:
        body, measured, stream = self._running
        measured.set_clock(now := self.now())
        problems = measured.update(message, time.monotonic_ns(), now)
        if self._attitude is not None:
            self._attitude.feed(body, stream)
        if (transforms := stream.pack()) is not None:
            self._send_tf(transforms)
        if problems:
            self._health.note(problems, message)

    def _look_after(self) -> None:
        body, measured, stream = self._running
        measured.set_clock(self.now())
        self._health.warn(body)
        self._health.report(body, measured)
        unlevelled = self._has_footprint and measured.message_count and not stream.attitude_used
        if self._attitude is not None and unlevelled and self.may_warn("attitude"):
            self.get_logger().warning(
                f"base_footprint is levelled by the supporting sole, not by {self._attitude.topic}: "
                f"{self._attitude.problem}"
            )
        gc.collect()

    def _describe(self, source: PinnedModel, body: Body) -> None:
        """A URDF only has its file names resolved. Any other model is converted in another process."""
        assert self._description is not None
        with self._describing:
            if body is not self._running.body:
                return
            try:
                text, warnings = describe_body(body) if body.urdf else call_in_process(describe, source)
            except BodyToolsError as error:
                if not self.dispatcher.stopping.is_set():
                    self.get_logger().error(f"robot_description is not published: {self.explain(error)}")
                return
            if body is self._running.body and not self.dispatcher.stopping.is_set():
                self._description.publish(String(data=text))
                for warning in warnings:
                    self.get_logger().warning(f"robot_description: {warning}")
