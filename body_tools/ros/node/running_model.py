"""Keeps a node on the model that its peers run, and prepares the reloads that any of them proposes."""

from __future__ import annotations

import array
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Protocol

from body_tools_msgs.msg import ModelFiles, ModelVersion

from body_tools.errors import BodyToolsError
from body_tools.ros.node.model_source import ModelSource, PinnedModel
from body_tools.ros.node.peers import Peers
from body_tools.ros.node_table import STATE_PUBLISHER

# Where nodes start together with different models, this makes the state publisher's the older.
_HEAD_START_OF_TF = 500_000_000
# How long a start waits for a node that is discovered but not heard. TF must not be late for one.
_LONGEST_GREETING = 0.3
# How long a query waits for this node to find the others, and for a swap that is under way.
_LONGEST_START = 60.0
_LONGEST_SWAP = 2.0


class Prepared(NamedTuple):
    """A model that is ready for use. `commit` puts it to use, and is quick and cannot fail."""

    commit: Callable[[], None]
    warnings: Sequence[str]


class ModelHost(Protocol):
    """The node, as `RunningModel` needs it."""

    def pin_model(self, source: ModelSource) -> PinnedModel: ...
    def prepare_model(self, model: PinnedModel) -> Prepared: ...
    def model_changed(self, model: PinnedModel) -> None: ...
    def explain(self, error: Exception) -> str: ...
    def get_logger(self) -> Any: ...


class ModelMismatchError(BodyToolsError):
    """This node cannot vouch that its model is that of TF."""

    reason = "model_mismatch"


class Offer(NamedTuple):
    """A version of the model, and the name of the node that runs or proposes it."""

    version: ModelVersion
    files: ModelFiles
    node: str


def rank(version: ModelVersion) -> tuple[bool, int, int, str]:
    """Order versions so that the one to run is the greatest."""
    return bool(version.token), version.reloads, -version.since, version.token


def files_message(model: PinnedModel) -> ModelFiles:
    return ModelFiles(
        id=model.id,
        model_file=model.model_file,
        robot_description=model.robot_description,
        files=array.array("B", model.files),
    )


def pinned_model(message: ModelFiles) -> PinnedModel:
    return PinnedModel(message.id, message.model_file, message.robot_description, bytes(message.files))


class RunningModel:
    """Every node runs the greatest version that any of them does. `reloads.py` makes greater ones.

    After `start`, only the thread in `follow` prepares and commits models.

    Attributes:
        model: The model in use, from `start` on.
        problem: Why this node must not answer queries, or empty text.
        warnings: What preparing the model in use warned of.
    """

    model: PinnedModel

    def __init__(self, host: ModelHost, peers: Peers) -> None:
        self._host, self._peers = host, peers
        head_start = _HEAD_START_OF_TF if peers.own.kind == STATE_PUBLISHER.name else 0
        self._first_version = ModelVersion(since=time.time_ns() - head_start, token=peers.own.id)
        self._prepared: dict[str, tuple[PinnedModel, Prepared]] = {}
        self._decided: list[Offer] = []
        self.problem = "this node is starting"
        self.warnings: Sequence[str] = ()
        peers.listeners.append(self._find_problem)

    def start(self, source: ModelSource | None) -> None:
        """Take the model of a node that is running, or else the one from `source`.

        Raises:
            BodyToolsError: Neither can be used.
        """
        peers, own = self._peers, None
        try:
            if source is None:
                raise BodyToolsError("no model has come on the topic robot_description")
            own = source.pin()
            peers.wait(peers.are_all_heard, _LONGEST_GREETING)
            offer = self.newest()
            is_behind = offer and rank(offer.version) > rank(self._first_version)
            if not (offer and is_behind and offer.files.id != own.id and self._take(offer, str(own))):
                self._commit(self._first_version, own, self._host.prepare_model(own))
        except BodyToolsError as error:
            peers.wait(self.newest, peers.search_time_left())
            if not (offer := self.newest()) or not self._take(
                offer, f"its own ({self._host.explain(error)})"
            ):
                raise

    def follow(self) -> None:
        """Do whatever the other nodes' statuses call for, until this node leaves."""
        peers = self._peers
        while not peers.own.leaving:
            peers.forget_the_gone()
            while not peers.own.leaving and peers.wait(self._next_job, 1.0 if peers.own.settled else 0.05):
                if job := self._next_job():
                    job()

    def newest(self) -> Offer | None:
        """Return the greatest version that any node runs, or that this one has decided on."""
        with self._peers.changed:
            statuses = self._peers.own, *self._peers.others.values()
            offers = [Offer(each.version, each.model, each.name) for each in statuses if each.version.token]
            return max(offers + self._decided, key=lambda offer: rank(offer.version), default=None)

    def proposal(self) -> Offer | None:
        """Return the reload that is being prepared. Of several, it is the one to which the rest give way."""
        with self._peers.changed:
            statuses, newest = (self._peers.own, *self._peers.others.values()), self.newest()
            offers = [
                Offer(each.proposed_version, each.proposed_model, each.name)
                for each in statuses
                if newest and rank(each.proposed_version) > rank(newest.version)
            ]
            return max(offers, key=lambda offer: rank(offer.version), default=None)

    def decide(self, offer: Offer) -> None:
        """Have this node commit a proposal. The others follow when they see that it has."""
        with self._peers.changed:
            self._decided = [offer]
            self._peers.changed.notify_all()

    def require_agreement(self) -> None:
        """Raise ModelMismatchError unless this node runs the model of TF. It waits for a swap to end."""
        if not self.problem:
            return
        peers = self._peers
        peers.wait(lambda: peers.own.settled, peers.search_time_left() + _LONGEST_START)
        peers.wait(lambda: not self.problem or self._refusals(), _LONGEST_SWAP)
        if problem := self.problem:
            raise ModelMismatchError(problem)

    def _next_job(self) -> Callable[[], object] | None:
        with self._peers.changed:
            own, newest, proposal = self._peers.own, self.newest(), self.proposal()
            if newest and newest.version.token not in (own.version.token, own.refused):
                return lambda: self._take(newest, str(self.model))
            if proposal and proposal.version.token != own.vote:
                return lambda: self._vote(proposal)
            if own.vote and not proposal:
                return self._drop_vote
            if not own.settled and self._peers.are_found():
                return lambda: self._peers.announce(settled=True)
            return None

    def _vote(self, proposal: Offer) -> None:
        model, objection = pinned_model(proposal.files), ""
        try:
            self._prepared = {proposal.version.token: (model, self._host.prepare_model(model))}
        except Exception as error:
            objection = self._host.explain(error)
        self._peers.announce(vote=proposal.version.token, objection=objection)

    def _drop_vote(self) -> None:
        self._prepared = {}
        self._peers.announce(vote="", objection="")

    def _take(self, offer: Offer, in_place_of: str) -> bool:
        own, log = self._peers.own, self._host.get_logger()
        if offer.version.token in self._prepared:
            self._commit(offer.version, *self._prepared.pop(offer.version.token))
            log.info(f"reloaded {self.model}")
            return True
        # The same content may have another path here, which is the one that leads to this machine's meshes.
        if offer.files.id == own.model.id and not offer.version.reloads:
            self._peers.announce(version=offer.version, refused="", refusal="")
            return True
        model = pinned_model(offer.files)
        try:
            prepared = self._host.prepare_model(model)
        except Exception as error:
            cause = f"{own.name} cannot run {model}: {self._host.explain(error)}"
            log.error(cause)
            self._peers.announce(refused=offer.version.token, refusal=cause)
            return False
        if model.id != own.model.id:
            log.warning(
                f"taking the running model {model} from {offer.node}, in place of {in_place_of}; "
                "call reload_model to change it in every node"
            )
        self._commit(offer.version, model, prepared)
        return True

    def _commit(self, version: ModelVersion, model: PinnedModel, prepared: Prepared) -> None:
        prepared.commit()
        # The copy has no loaded body, which the state publisher would only carry around.
        self.model, self.warnings = replace(model), [str(warning) for warning in prepared.warnings]
        self._host.model_changed(self.model)
        # A start that has refused the running model falls back on its own, and still has to say why.
        cleared = {} if version is self._first_version else {"refused": "", "refusal": ""}
        self._peers.announce(version=version, model=files_message(model), **cleared)

    def _refusals(self) -> list[str]:
        newest, statuses = self.newest(), (self._peers.own, *self._peers.statuses(STATE_PUBLISHER))
        return [each.refusal for each in statuses if newest and each.refused == newest.version.token]

    def _find_problem(self) -> None:
        own, newest = self._peers.own, self.newest()
        if not (own.settled and newest):
            return
        rivals = [("TF has", each.model) for each in self._peers.statuses(STATE_PUBLISHER) if each.model.id]
        if newest.node != own.name:
            rivals.append((f"{newest.node} runs", newest.files))
        for whose, files in rivals:
            if files.id != own.model.id:
                why = "; ".join(self._refusals()) or "one of them has yet to take the other's"
                self.problem = f"{own.name} runs {self.model}, but {whose} {pinned_model(files)}: {why}"
                return
        self.problem = ""
