"""Every use of rclpy's private API. Its executors cost several times what taking a message does."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from rclpy.guard_condition import GuardCondition
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.service import Service
from rclpy.subscription import Subscription

try:
    from rclpy.impl.implementation_singleton import rclpy_implementation as _rclpy
except ImportError:
    _rclpy = None

_NEEDED = {
    "WaitSet": (
        "clear_entities",
        "add_subscription",
        "add_service",
        "add_guard_condition",
        "wait",
        "is_ready",
    ),
    "Subscription": ("take_message",),
    "Service": ("service_take_request",),
}


def is_available() -> bool:
    """Whether this rclpy has everything that this module calls."""
    return all(hasattr(getattr(_rclpy, owner, None), name) for owner in _NEEDED for name in _NEEDED[owner])


def take_message(subscription: Subscription) -> tuple[Any, int] | None:
    """The next message and when it arrived, in nanoseconds of the system clock (0 if that is unknown)."""
    taken = subscription.handle.take_message(subscription.msg_type, subscription.raw)
    return None if taken is None else (taken[0], taken[1]["received_timestamp"])


def raw_sender(publisher: Publisher) -> Callable[[bytes], None]:
    """Return a function that publishes serialised messages, without the checks that `publish` repeats."""
    send: Callable[[bytes], None] = getattr(publisher.handle, "publish_raw", publisher.publish)
    return send


def run_event_callbacks(node: Node, subscription: Subscription) -> None:
    """Call back for each of the subscription's events that has happened, without waiting for one."""
    for handler in subscription.event_handlers:
        wait_set = _rclpy.WaitSet(0, 0, 0, 0, 0, 1, node.context.handle)
        wait_set.clear_entities()
        handler.add_to_wait_set(wait_set)
        wait_set.wait(0)
        if handler.is_ready(wait_set) and (event := handler.take_data()):
            handler.callback(event)


def take_request(service: Service) -> tuple[Any, Any]:
    """The next request and the header to answer it with; both None if there is none."""
    request, header = service.handle.service_take_request(service.srv_type.Request)
    return request, header


def given_parameter_names(node: Node) -> list[str]:
    """The names in the node's parameter files and arguments, declared or not."""
    return list(getattr(node, "_parameter_overrides", ()))


class WaitSet:
    """Waits for the same entities again and again, or until `wake` is triggered."""

    def __init__(
        self,
        node: Node,
        wake: GuardCondition,
        subscriptions: Sequence[Subscription] = (),
        services: Sequence[Service] = (),
    ) -> None:
        self._services = services
        self._set = _rclpy.WaitSet(len(subscriptions), 1, 0, 0, len(services), 0, node.context.handle)
        self._additions = [
            (self._set.add_guard_condition, wake.handle),
            *((self._set.add_subscription, subscription.handle) for subscription in subscriptions),
            *((self._set.add_service, service.handle) for service in services),
        ]

    def wait(self) -> None:
        self._set.clear_entities()
        for add, handle in self._additions:
            add(handle)
        self._set.wait(-1)

    def ready_services(self) -> list[Service]:
        return [
            service for index, service in enumerate(self._services) if self._set.is_ready("service", index)
        ]
