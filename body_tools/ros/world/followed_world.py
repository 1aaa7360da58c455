"""The query server's world, as another node has it from the topic body_world."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import replace

from body_tools_msgs import msg
from rclpy.serialization import deserialize_message

from body_tools.errors import BodyToolsError
from body_tools.ros.node.model_node import ModelNode
from body_tools.ros.node_table import QUERY_SERVER
from body_tools.ros.world.description import World
from body_tools.ros.world.messages import world_of
from body_tools.ros.world.settings import WorldSettings

_LONGEST_WAIT = 30.0


class FollowedWorld:
    """It stands in for a `SharedWorld`, and keeps the last world when the query server ends.

    Attributes:
        current: The world as of the last `require_whole`. It is empty if no query server has run.
    """

    def __init__(self, node: ModelNode[WorldSettings]) -> None:
        assert node.keeper is not None
        self._peers, self._keeper, self._world_frame = node.peers, node.keeper, node.settings.world_frame
        self.current = World()
        self._lock = threading.Lock()
        self._read: bytes | None = None
        self._entries: dict[str, msg.WorldBody] = {}

    @property
    def latest(self) -> bytes | None:
        """The last message that has come, which may not have been read yet."""
        return self._keeper.latest

    def require_whole(self) -> None:
        """Bring `current` up to date, or raise BodyToolsError if a query server runs and that fails."""
        peers = self._peers
        if not peers.wait(lambda: self.latest or not peers.statuses(QUERY_SERVER), _LONGEST_WAIT):
            raise BodyToolsError(
                "the other bodies are not known yet: the query server has published no world"
            )
        with self._lock:
            if (latest := self.latest) is not self._read:
                self._take(deserialize_message(latest, msg.World))
                self._read = latest

    def change(self, edit: Callable[[World], World]) -> int:
        """Change this copy alone, as for a body that the query server has yet to place."""
        with self._lock:
            self.current = edit(self.current)
        return self._keeper.revision

    def _take(self, message: msg.World) -> None:
        if message.world_frame != self._world_frame:
            raise BodyToolsError(
                f"the parameter world_frame is '{self._world_frame}' here, "
                f"but '{message.world_frame}' in {message.version.server}"
            )
        world, entries = world_of(message), {entry.name: entry for entry in message.bodies}
        bodies = dict(world.bodies)
        # A checker redoes only the bodies and the models that are new objects.
        for name, new in world.bodies.items():
            if (old := self.current.bodies.get(name)) and old.model == new.model:
                bodies[name] = old if entries[name] == self._entries[name] else replace(new, model=old.model)
        self.current, self._entries = replace(world, bodies=bodies), entries
