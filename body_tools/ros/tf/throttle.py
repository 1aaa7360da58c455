"""The parameters `publish_frequency` and `ignore_timestamp`, which may be set while the node runs."""

from __future__ import annotations

import threading

from rcl_interfaces.msg import SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from body_tools.errors import InputError
from body_tools.ros.node import parameters
from body_tools.ros.tf.settings import PublisherSettings
from body_tools.ros.tf.tf_kernel import TfStream


class Throttle:
    """Keeps the period of the running TF stream in step with the parameters.

    Make it before the node adds another callback for parameters. rclpy calls the first one last, so a change
    that another refuses then never takes effect.
    """

    def __init__(self, node: Node, settings: PublisherSettings) -> None:
        self._values = {
            "publish_frequency": settings.publish_frequency,
            "ignore_timestamp": settings.ignore_timestamp,
        }
        self._stream: TfStream | None = None
        self._lock = threading.Lock()
        node.add_on_set_parameters_callback(self._on_set_parameters)

    def control(self, stream: TfStream) -> None:
        """Throttle this stream from now on, in place of the last."""
        with self._lock:
            self._stream = stream
            self._apply()

    def _on_set_parameters(self, changes: list[Parameter]) -> SetParametersResult:
        described = parameters.settings_of(PublisherSettings)
        try:
            values = {
                change.name: parameters.checked(change.name, described[change.name], change.value)
                for change in changes
                if change.name in self._values
            }
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        if values:
            with self._lock:
                self._values.update(values)
                self._apply()
        return SetParametersResult(successful=True)

    def _apply(self) -> None:
        frequency = 0 if self._values["ignore_timestamp"] else self._values["publish_frequency"]
        if self._stream is not None:
            self._stream.set_period(1 / frequency if frequency else 0.0)
