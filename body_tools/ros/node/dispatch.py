"""The threads that hand messages and requests to a node's callbacks.

Busy subscriptions and services bypass rclpy's executor. Where rclpy lacks the private calls for that,
everything goes through a public executor instead: slower, with the same behaviour.
"""

from __future__ import annotations

import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from rclpy.callback_groups import CallbackGroup, MutuallyExclusiveCallbackGroup, ReentrantCallbackGroup
from rclpy.exceptions import InvalidHandle
from rclpy.executors import Executor, MultiThreadedExecutor, SingleThreadedExecutor
from rclpy.guard_condition import GuardCondition
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.service import Service
from rclpy.subscription import Subscription

from body_tools.ros.node import rclpy_private

_LONGEST_SHUTDOWN = 1.0
_EVENT_PERIOD = 1.0
# A publisher that is faster than the callback must not hold a poll for ever.
_MOST_MESSAGES_A_POLL = 2000


class _NotForTheExecutor(CallbackGroup):
    def can_execute(self, entity: object) -> bool:
        return False


class PolledSubscription:
    """Messages wait in the subscription's queue, at no cost, until `poll` is called."""

    def __init__(self, subscription: Subscription | None, callback: Callable[[Any, int], None]) -> None:
        self._subscription, self._callback = subscription, callback
        self._lock = threading.Lock()

    def poll(self) -> None:
        if self._subscription is None:
            return
        with self._lock:
            try:
                with self._subscription.handle:
                    for _ in range(_MOST_MESSAGES_A_POLL):
                        if (taken := rclpy_private.take_message(self._subscription)) is None:
                            break
                        self._callback(*taken)
            except InvalidHandle:
                self._subscription = None


class Dispatcher:
    """Collects a node's callbacks, then runs them from `start` until `stop`."""

    def __init__(self) -> None:
        self.is_fast = rclpy_private.is_available()
        self.stopping = threading.Event()
        self._bypass = _NotForTheExecutor()
        # These end waits that `stopping` cannot.
        self.on_stop: list[Callable[[], None]] = []
        self._loops: list[Callable[[], None]] = []
        self._threads: list[threading.Thread] = []
        self._wakers: list[GuardCondition] = []
        self._service_threads = 0
        self._blank_replies: dict[Service, Any] = {}

    def stream(
        self, node: Node, kind: Any, topic: str, callback: Callable[[bytes], None], **options: Any
    ) -> None:
        """Calls `callback` with each serialised message as it arrives, on a thread of its own."""
        subscription = self._subscribe(node, kind, topic, callback, options)
        if not self.is_fast:
            return
        wait_set = rclpy_private.WaitSet(node, self._waker(node), subscriptions=[subscription])

        def loop() -> None:
            while not self.stopping.is_set():
                wait_set.wait()
                if (taken := rclpy_private.take_message(subscription)) is not None:
                    callback(taken[0])

        self._loops.append(loop)

    def polled(
        self, node: Node, kind: Any, topic: str, callback: Callable[[bytes, int], None], **options: Any
    ) -> PolledSubscription:
        """`callback` gets each serialised message, and the system time at which it arrived, or 0."""
        subscription = self._subscribe(node, kind, topic, lambda message: callback(message, 0), options)
        return PolledSubscription(subscription if self.is_fast else None, callback)

    def polled_clock(self, node: Node) -> PolledSubscription:
        """Takes over the node's /clock subscription, which a simulator may feed at several kilohertz."""
        clocks = [each for each in node.subscriptions if self.is_fast and each.msg_type.__name__ == "Clock"]
        for clock in clocks:
            for entity in (clock, *clock.event_handlers):
                entity.callback_group = self._bypass
        return PolledSubscription(clocks[0] if clocks else None, lambda tick, _: clocks[0].callback(tick))

    def serve(
        self, node: Node, handlers: dict[str, tuple[Any, Callable[[Any, Any], Any]]], threads: int, queue: int
    ) -> None:
        """Answer up to `threads` requests at once, while up to `queue` wait for each service.

        `handlers` has each service's type and handler.
        """
        group = self._bypass if self.is_fast else ReentrantCallbackGroup()
        services = [
            node.create_service(
                kind, name, handler, qos_profile=QoSProfile(depth=queue), callback_group=group
            )
            for name, (kind, handler) in handlers.items()
        ]
        self._service_threads += threads
        if self.is_fast:
            wait_set = rclpy_private.WaitSet(node, self._waker(node), services=services)
            turn = threading.Lock()
            ready: list[Service] = []
            self._loops += [lambda: self._answer_requests(node, wait_set, turn, ready)] * threads

    def run(self, loop: Callable[[], None]) -> None:
        """Call `loop` on a thread of its own. It must return when the node stops."""
        self._loops.append(loop)

    def every(self, seconds: float, job: Callable[[], None]) -> None:
        """Calls `job` on a thread of its own, by the steady clock, so that it goes on when /clock stops."""

        def loop() -> None:
            due = time.monotonic() + seconds
            while not self.stopping.wait(due - time.monotonic()):
                job()
                due = max(due + seconds, time.monotonic())

        self._loops.append(loop)

    def start(self, node: Node, on_crash: Callable[[], object]) -> None:
        self._executor: Executor = SingleThreadedExecutor()
        if not self.is_fast:
            node.get_logger().warning(
                "this rclpy lacks the private calls of the fast path; using its executor"
            )
            self._executor = MultiThreadedExecutor(self._service_threads + 2)
        self._executor.add_node(node)
        if self.is_fast:
            self.every(_EVENT_PERIOD, lambda: self._report_events(node))

        def spin() -> None:
            while not self.stopping.is_set():
                self._executor.spin_once()

        def run(loop: Callable[[], None]) -> None:
            try:
                loop()
            except BaseException:
                # A node with a dead thread would look alive and answer with old data.
                if not self.stopping.is_set():
                    node.get_logger().fatal(f"stopping on an internal error:\n{traceback.format_exc()}")
                    on_crash()

        self._threads = [
            threading.Thread(target=run, args=[loop], daemon=True) for loop in [*self._loops, spin]
        ]
        for thread in self._threads:
            thread.start()

    def stop(self) -> bool:
        """Whether every thread has ended, so that the node may be destroyed."""
        self.stopping.set()
        for job in self.on_stop:
            job()
        for waker in self._wakers:
            waker.trigger()
        deadline = time.monotonic() + _LONGEST_SHUTDOWN
        self._executor.shutdown(_LONGEST_SHUTDOWN)
        for thread in self._threads:
            thread.join(max(deadline - time.monotonic(), 0))
        return not any(thread.is_alive() for thread in self._threads)

    def _subscribe(
        self, node: Node, kind: Any, topic: str, callback: Callable[[bytes], None], options: dict[str, Any]
    ) -> Subscription:
        group = self._bypass if self.is_fast else MutuallyExclusiveCallbackGroup()
        return node.create_subscription(kind, topic, callback, callback_group=group, raw=True, **options)

    def _report_events(self, node: Node) -> None:
        """Run the bypassed subscriptions' event callbacks, such as rclpy's warning of incompatible QoS.

        An executor that waited for these would wake at every message, which doubles the cost of TF.
        """
        for subscription in list(node.subscriptions):
            if subscription.callback_group is self._bypass:
                with suppress(InvalidHandle):
                    rclpy_private.run_event_callbacks(node, subscription)

    def _waker(self, node: Node) -> GuardCondition:
        self._wakers.append(node.create_guard_condition(lambda: None, self._bypass))
        return self._wakers[-1]

    def _answer_requests(
        self, node: Node, wait_set: rclpy_private.WaitSet, turn: threading.Lock, ready: list[Service]
    ) -> None:
        """One thread waits for a request; while it answers, the next one waits."""
        while True:
            with turn:
                header = None
                while header is None:
                    if self.stopping.is_set():
                        return
                    if ready:
                        service = ready.pop()
                        request, header = rclpy_private.take_request(service)
                    else:
                        wait_set.wait()
                        ready += wait_set.ready_services()
            reply = service.callback(
                request, self._blank_replies.pop(service, None) or service.srv_type.Response()
            )
            try:
                service.send_response(reply, header)
            except RuntimeError as error:
                node.get_logger().warning(f"cannot reply on {service.srv_name}; has the client gone? {error}")
            # Made while no client waits.
            self._blank_replies[service] = service.srv_type.Response()
