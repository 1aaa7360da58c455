"""A reload in all nodes or in none: every node prepares the model, and only then does any commit it."""

from __future__ import annotations

import threading
import time
import uuid
from collections.abc import Callable

from body_tools_msgs.msg import ModelFiles, ModelVersion, NodeStatus

from body_tools.errors import BodyToolsError
from body_tools.ros.node.model_source import ModelSource, PinnedModel
from body_tools.ros.node.peers import Peers
from body_tools.ros.node.running_model import (
    ModelHost,
    Offer,
    RunningModel,
    files_message,
    pinned_model,
    rank,
)

_LONGEST_STEP = 60.0

# Given the running model, it returns the source to load, or None if there is nothing to do.
Choice = Callable[[PinnedModel], ModelSource | None]


class Reloads:
    """Leads the reloads that this node is asked for.

    A node proposes only while it sees no other proposal, and withdraws its own when it sees a greater one.
    Since each leader needs the other's vote, two reloads never commit at once.
    """

    def __init__(self, host: ModelHost, peers: Peers, running: RunningModel) -> None:
        self._host, self._peers, self._running = host, peers, running
        self._leading = threading.Lock()

    def reload(self, choose: Choice) -> PinnedModel | None:
        """Swap the model in every node and return it, or return None if `choose` declines.

        Raises:
            BodyToolsError: The file is bad, or a node cannot use it or does not answer. Nothing has changed.
        """
        with self._leading:
            try:
                while True:
                    base = self._wait_for_a_turn()
                    if (source := choose(pinned_model(base.files))) is None:
                        return None
                    model = self._host.pin_model(source)
                    if self._lead(base.version, model):
                        return model
            except BodyToolsError as error:
                self._host.get_logger().error(f"keeping the old model: {self._host.explain(error)}")
                raise

    def _wait_for_a_turn(self) -> Offer:
        peers, running = self._peers, self._running
        patience = peers.search_time_left() + 2 * _LONGEST_STEP
        is_turn = peers.wait(lambda: peers.own.settled and not running.proposal(), patience)
        if peers.own.leaving:
            raise BodyToolsError(f"{peers.own.name} is stopping")
        if not is_turn or (newest := running.newest()) is None:
            raise BodyToolsError("another reload has not ended; ask again")
        return newest

    def _lead(self, base: ModelVersion, model: PinnedModel) -> bool:
        """Return False if another reload came first, so that this one has to begin again."""
        peers, running = self._peers, self._running
        version = ModelVersion(reloads=base.reloads + 1, since=time.time_ns(), token=uuid.uuid4().hex)
        offer = Offer(version, files_message(model), peers.own.name)

        def is_overtaken() -> bool:
            return (first := running.proposal()) is None or first.version.token != version.token

        def objections() -> list[str]:
            voters = (each for each in self._nodes() if each.vote == version.token)
            return [
                f"{each.name} cannot use {model.name}: {each.objection}" for each in voters if each.objection
            ]

        def silent() -> list[str]:
            return [each.name for each in self._nodes() if each.vote != version.token]

        def has_committed(status: NodeStatus) -> bool:
            return rank(status.version) >= rank(version)

        with peers.changed:
            newest = running.newest()
            if running.proposal() or newest is None or newest.version.token != base.token:
                return False
            try:
                peers.announce(proposed_version=version, proposed_model=offer.files)
                peers.wait(lambda: is_overtaken() or objections() or not silent(), _LONGEST_STEP)
                if is_overtaken():
                    return False
                if objections() or silent():
                    cause = "; ".join(objections()) or f"{' and '.join(silent())} did not answer"
                    raise BodyToolsError(f"{cause}. Every node keeps the old model")
                running.decide(offer)
                peers.wait(lambda: has_committed(peers.own), _LONGEST_STEP)
            finally:
                peers.announce(proposed_version=ModelVersion(), proposed_model=ModelFiles())
            # A node that stalls from here on takes the model when it goes on, so the reload stands.
            peers.wait(
                lambda: all(has_committed(each) or each.refused == version.token for each in self._nodes()),
                _LONGEST_STEP,
            )
        return True

    def _nodes(self) -> list[NodeStatus]:
        return [self._peers.own, *self._peers.others.values()]
