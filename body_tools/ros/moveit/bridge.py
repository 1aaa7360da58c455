"""Adds MoveIt's interface to the query server. This module alone works without moveit_msgs."""

from __future__ import annotations

from collections.abc import Callable

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.exceptions import InvalidNamespaceException
from rclpy.validate_namespace import validate_namespace

from body_tools.errors import InputError
from body_tools.ros.node.model_node import ModelNode
from body_tools.ros.world.served_model import ServedModel

_MOVEIT_FK = "moveit_msgs/srv/GetPositionFK"
_GRAPH_PERIOD = 2.0
_REMEDY = "start body_tools in a namespace of its own, as docs/migration.md shows"


class MoveItBridge:
    """Offers the services and follows the topics if there is a namespace, and looks out for move_group.

    Args:
        node: The query server.
        namespace: The parameter moveit_namespace. Without a leading slash, it is below the node's namespace.
        model: Returns the model to answer from, or raises BodyToolsError.

    Raises:
        InputError: The namespace is not valid, our own compute_fk is in it, or moveit_msgs is missing.
    """

    def __init__(self, node: ModelNode, namespace: str, model: Callable[[], ServedModel]) -> None:
        self._node = node
        self._own_fk = node.resolve_service_name("compute_fk")
        self._namespace = self._checked(namespace) if namespace else None
        self._warned: set[str] = set()
        self.statuses: Callable[[], list[DiagnosticStatus]] = list
        node.dispatcher.every(_GRAPH_PERIOD, self._warn_of_move_group)
        if self._namespace is not None:
            _require_moveit_msgs()
            from body_tools.ros.moveit.object_topics import ObjectTopics
            from body_tools.ros.moveit.services import offer_services

            topics = ObjectTopics(node, self._namespace, model)
            offer_services(node, self._namespace, model, topics.catch_up)
            self.statuses = topics.statuses

    def _checked(self, given: str) -> str:
        """Return the absolute namespace with no slash at its end, so that the root is empty text."""
        above = "" if given.startswith("/") else self._node.get_namespace().rstrip("/") + "/"
        namespace = (above + given).rstrip("/")
        try:
            validate_namespace(namespace or "/")
        except InvalidNamespaceException as error:
            cause = str(error).splitlines()[0].rstrip(":")
            raise InputError(f"parameter 'moveit_namespace' cannot be {given!r}: {cause}") from None
        if self._node.resolve_service_name(f"{namespace}/compute_fk") == self._own_fk:
            raise InputError(
                f"parameter 'moveit_namespace' cannot be {given!r}: {self._own_fk} is this node's own "
                f"service, with another type than MoveIt's; choose another namespace, or {_REMEDY}"
            )
        return namespace

    def _warn_of_move_group(self) -> None:
        node = self._node
        nodes = node.get_node_names_and_namespaces()
        namespaces = {namespace.rstrip("/") for name, namespace in nodes if name == "move_group"}
        own_types = dict(node.get_service_names_and_types()).get(self._own_fk, ())
        warnings = set()
        if _MOVEIT_FK in own_types or any(f"{each}/compute_fk" == self._own_fk for each in namespaces):
            warnings.add(
                f"move_group, or a client of it, uses {self._own_fk} with another type than this node, so "
                f"calls to it may go unanswered; remap compute_fk on this node, or {_REMEDY}"
            )
        if self._namespace in namespaces:
            warnings.add(
                f"move_group runs in the moveit_namespace {self._namespace or '/'}, so a client may get "
                "either node's answer; stop it, or choose another namespace"
            )
        for text in warnings - self._warned:
            node.get_logger().warning(text)
        self._warned = warnings


def _require_moveit_msgs() -> None:
    try:
        import moveit_msgs.srv  # noqa: F401
    except ImportError as error:
        raise InputError(
            f"parameter 'moveit_namespace' needs the package moveit_msgs ({error}): install it, as with "
            "'sudo apt install ros-$ROS_DISTRO-moveit-msgs', or leave the parameter empty"
        ) from None
