"""Keeps a copy of the published world, so that a query server that restarts gets its bodies back."""

from __future__ import annotations

import array

from body_tools_msgs.msg import World, WorldCopy, WorldReceipt, WorldVersion
from rclpy.serialization import deserialize_message

from body_tools.ros.node.peers import Peers
from body_tools.ros.node_table import QUERY_SERVER


class WorldKeeper:
    """The copies stay serialised, since decoding hundreds of bodies would hold up TF.

    Attributes:
        revision: The number of the latest world, or 0.
        latest: The message that came last, if any has.
    """

    def __init__(self, peers: Peers) -> None:
        self._peers = peers
        # By the id of the server that published it, which is the last of its origins.
        self._copies: dict[str, tuple[WorldVersion, bytes]] = {}
        self._confirmed: dict[str, tuple[int, list[str]]] = {}
        self.revision = 0
        self.latest: bytes | None = None
        self._receipts = peers.publisher(WorldReceipt, "body_world_receipts", depth=10)
        with peers.changed:
            peers.listeners.append(self._confirm)
            self._confirm()
        peers.subscribe(World, "body_world", self._keep, raw=True)

    def _keep(self, message: bytes) -> None:
        version = deserialize_message(message, WorldVersion)
        if version.frame_prefix == self._peers.own.frame_prefix and version.origins:
            self._copies[version.origins[-1]] = version, message
            self.latest = message
            for taken_over in [author for kept, _ in self._copies.values() for author in kept.origins[:-1]]:
                self._copies.pop(taken_over, None)
            self.revision = max((kept.revision for kept, _ in self._copies.values()), default=0)

    def _confirm(self) -> None:
        for server in self._peers.statuses(QUERY_SERVER):
            copies = {author: copy for author, copy in self._copies.items() if copy[0].server == server.name}
            revision = copies.pop(server.id)[0].revision if server.id in copies else 0
            if self._confirmed.get(server.id) != (revision, list(copies)):
                self._confirmed[server.id] = revision, list(copies)
                earlier = [WorldCopy(data=array.array("B", message)) for _, message in copies.values()]
                self._receipts.publish(
                    WorldReceipt(
                        keeper=self._peers.own.id, server=server.id, revision=revision, copies=earlier
                    )
                )
