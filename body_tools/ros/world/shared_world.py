"""The query server's world: changed one step at a time, published, and taken back after a restart."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import replace

from body_tools_msgs import msg
from rclpy.serialization import deserialize_message

from body_tools.errors import BodyToolsError
from body_tools.geometry.transforms import inverse
from body_tools.model.floating import floating_parts, root_in_base
from body_tools.ros.node.model_node import ModelNode
from body_tools.ros.node_table import QUERY_SERVER
from body_tools.ros.world.configured_bodies import ConfiguredBody
from body_tools.ros.world.description import OtherBody, World
from body_tools.ros.world.messages import WorldWriter, world_of
from body_tools.ros.world.settings import WorldSettings

# Longer than DDS takes to give up on a node that has stopped answering.
_LONGEST_HANDOVER = 30.0
_LONGEST_RECEIPT = 2.0


class SharedWorld:
    """It outlives every reload. Each other node keeps a copy, through its `WorldKeeper`.

    Attributes:
        current: The world. Until `require_whole` has returned, it may lack bodies from before a restart.
        revision: The number of the last published world, or 0.
    """

    def __init__(self, node: ModelNode[WorldSettings], configured: Mapping[str, ConfiguredBody]) -> None:
        self._node, self._peers, self._configured = node, node.peers, configured
        self.current = World({name: entry.other for name, entry in configured.items()})
        self.revision = 0
        self._is_whole = False
        self._origins = [self._peers.own.id]
        self._changed_names: set[str] = set()
        self._changed_pairs: set[frozenset[str]] = set()
        self._end_of_patience: float | None = None
        self._lock = threading.Lock()
        self._writer = WorldWriter()
        self._copies: list[bytes] = []
        self._receipts: dict[str, int] = {}
        self._silent: set[str] = set()
        self._publisher = self._peers.publisher(msg.World, "body_world")
        self._peers.subscribe(msg.WorldReceipt, "body_world_receipts", self._hear)
        node.dispatcher.run(self._take_over_copies)

    def require_whole(self) -> None:
        """Wait until the other nodes have handed over what they keep, or raise BodyToolsError."""
        if not (self._is_whole or self._peers.wait(lambda: self._is_whole, _LONGEST_HANDOVER)):
            names = " and ".join(self._lacking(0).values()) or "another node"
            raise BodyToolsError(f"the other bodies are not known yet: {names} has not handed over its copy")

    def is_whole_soon(self) -> bool:
        """Return whether the handover is done. All calls together wait for it only briefly."""
        if not self._is_whole:
            self._end_of_patience = self._end_of_patience or time.monotonic() + _LONGEST_RECEIPT
            self._peers.wait(lambda: self._is_whole, max(0.0, self._end_of_patience - time.monotonic()))
        return self._is_whole

    def change(self, edit: Callable[[World], World]) -> int:
        """Replace the world with `edit(world)`, publish it and return its revision, unless `edit` raises."""
        self.require_whole()
        with self._lock:
            old, new = self.current.bodies, edit(self.current)
            if new is not self.current:
                names = old.keys() | new.bodies.keys()
                self._changed_names |= {name for name in names if old.get(name) is not new.bodies.get(name)}
                self._changed_pairs |= set(map(frozenset, {*self.current.allowed} ^ {*new.allowed}))
                self._publish(new)
            return self.revision

    def wait_for_copies(self, revision: int) -> str:
        """Wait until every other node keeps this revision, and return a warning if one does not."""
        peers = self._peers
        with peers.changed:
            # A node that has died must not slow down every change until DDS notices.
            peers.wait(lambda: self._lacking(revision).keys() <= self._silent, _LONGEST_RECEIPT)
            lacking = self._lacking(revision)
            self._silent.update(lacking)
        if not lacking:
            return ""
        return f"done, but {' and '.join(lacking.values())} did not confirm a copy to keep for a restart"

    def _lacking(self, revision: int) -> dict[str, str]:
        """Return the name, by id, of each node that has not confirmed the revision."""
        return {
            other.id: other.name
            for other in self._peers.statuses()
            if other.kind != QUERY_SERVER.name and self._receipts.get(other.id, -1) < revision
        }

    def _hear(self, receipt: msg.WorldReceipt) -> None:
        if receipt.server == self._peers.own.id:
            self._receipts[receipt.keeper] = receipt.revision
            self._silent.discard(receipt.keeper)
            self._copies += [bytes(copy.data) for copy in receipt.copies]

    def _take_over_copies(self) -> None:
        """Publish the first world once every node has had its say, and then serve any that is found late."""
        peers = self._peers

        def is_due() -> bool:
            return bool(self._copies) if self._is_whole else peers.own.settled and not self._lacking(0)

        while not peers.own.leaving:
            with peers.changed:
                if not peers.wait(is_due, _LONGEST_HANDOVER):
                    continue
                copies, self._copies = self._copies, []
            messages = [deserialize_message(copy, msg.World) for copy in copies]
            with self._lock:
                world = self.current
                for message in sorted(messages, key=lambda each: -each.version.revision):
                    if message.version.origins[-1] not in self._origins:
                        world = self._merged(world, message)
                if world is not self.current or not self._is_whole:
                    self._publish(world)
            with peers.changed:
                self._is_whole = True
                peers.changed.notify_all()

    def _merged(self, world: World, message: msg.World) -> World:
        """Add an earlier server's world. A request to this one wins, and so does a parameter that is new."""
        earlier_world = world_of(message)
        earlier = earlier_world.bodies
        seen = {name for name, entry in self._configured.items() if entry.digest in message.configured}
        kept = self._changed_names | (self._configured.keys() - seen)
        removed = seen - earlier.keys() - kept
        bodies = {name: other for name, other in world.bodies.items() if name not in removed}
        bodies |= {
            name: self._in_this_world(other, message.world_frame)
            for name, other in earlier.items()
            if name not in kept
        }
        self._origins = list(dict.fromkeys([*message.version.origins, *self._origins]))
        self.revision = max(self.revision, message.version.revision)
        self._node.get_logger().info(f"took over {len(earlier)} other bodies from before this node started")
        for name in earlier_world.held.keys() & kept:
            self._node.get_logger().warning(
                f"the robot held '{name}' before this node started, but a newer body has taken that name"
            )
        merged = World(bodies, world.allowed_without(removed))
        for pair in earlier_world.allowed_without(kept):
            if frozenset(pair) not in self._changed_pairs:
                merged = merged.with_allowed(*pair)
        return merged

    def _in_this_world(self, other: OtherBody, world_frame: str) -> OtherBody:
        """Have a body placed again, if the parameter world_frame has changed."""
        if other.grip or other.frame_id or world_frame == self._node.settings.world_frame:
            return other
        if world_frame:
            return replace(other, frame_id=world_frame)
        robot = self._node.running.model.body
        T_base_world = root_in_base(robot, robot.standard_pose) @ inverse(robot.T_world_root)
        base = self._node.frame_prefix + floating_parts(robot).base
        return replace(other, T_frame_root=T_base_world @ other.T_frame_root, frame_id=base)

    def _publish(self, world: World) -> None:
        own, message = self._peers.own, self._writer.message(world)
        message.version = msg.WorldVersion(
            frame_prefix=own.frame_prefix, server=own.name, origins=self._origins, revision=self.revision + 1
        )
        message.world_frame = self._node.settings.world_frame
        message.configured = [entry.digest for entry in self._configured.values()]
        self._publisher.publish(message)
        self.current, self.revision = world, self.revision + 1
