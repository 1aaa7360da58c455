"""Ties the parameters that give the model to the running model, in both directions."""

from __future__ import annotations

import threading
from collections.abc import Callable

from rcl_interfaces.msg import SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from body_tools.errors import InputError
from body_tools.ros.node.model_source import ModelSource, PinnedModel
from body_tools.ros.node.parameters import NodeSettings, checked, settings_of
from body_tools.ros.node.reloads import Reloads

_NAMES = ("model_file", "robot_description", "xacro_args")
_SETTINGS = settings_of(NodeSettings)


class ModelParameters:
    """Setting any of them reloads, and is refused unless every node takes the model."""

    def __init__(self, node: Node, reloads: Reloads, explain: Callable[[Exception], str]) -> None:
        self._node, self._reloads, self._explain = node, reloads, explain
        self._lock = threading.RLock()
        self._writer: int | None = None
        self._values: dict[str, str] = {}
        node.add_on_set_parameters_callback(self._on_set)

    def show(self, model: PinnedModel | None = None) -> None:
        """Write a model into the parameters, or else the last one again.

        rclpy writes a value that was set only after its reload has ended, and so perhaps after the next one.
        """
        with self._lock:
            if model is not None:
                source = model.source
                self._values = {name: getattr(source, name) for name in _NAMES}
            node, self._writer = self._node, threading.get_ident()
            for name, value in self._values.items():
                if node.get_parameter(name).value != value:
                    node.set_parameters([Parameter(name, value=value)])
            self._writer = None

    def _on_set(self, changes: list[Parameter]) -> SetParametersResult:
        given = {change.name: change.value for change in changes if change.name in _NAMES}
        if not given or self._writer == threading.get_ident():
            return SetParametersResult(successful=True)

        def choose(running: PinnedModel) -> ModelSource:
            # A relative model_file that stays still means the file that it meant when it was read.
            source = running.source._replace(**given, **({} if [*given] == ["xacro_args"] else {"path": ""}))
            if source.model_file and "robot_description" in given and "model_file" not in given:
                raise InputError("robot_description is not read while model_file is set")
            if given.get("xacro_args") and not source.model_file:
                raise InputError("xacro_args is for a model_file, and robot_description is read as it is")
            return source

        try:
            given = {name: checked(name, _SETTINGS[name], value) for name, value in given.items()}
            self._reloads.reload(choose)
        except Exception as error:
            return SetParametersResult(successful=False, reason=self._explain(error))
        return SetParametersResult(successful=True)
