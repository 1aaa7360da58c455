"""Serves the page, and keeps it up to date from a thread of its own."""

from __future__ import annotations

import importlib.util
import logging
import os
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from numpy.typing import ArrayLike

from body_tools.collision import CollisionChecker
from body_tools.errors import BodyToolsError, InputError
from body_tools.formats import load
from body_tools.geometry.transforms import Array, pose_matrix
from body_tools.kinematics.trajectory import TrajectoryReport
from body_tools.model.body import Body
from body_tools.viewer.model_watch import ModelWatch, asset_files
from body_tools.viewer.playback import Playback
from body_tools.viewer.session import Session

Model = str | os.PathLike[str] | Body | CollisionChecker | Callable[[], Body | CollisionChecker]
LiveSource = Callable[[Body], tuple[Array, Sequence[str]]]

# In seconds: the time between two looks at the model's files, and between two ticks, in motion and at rest.
_WATCH_PERIOD, _TICK, _IDLE = 0.2, 1 / 60, 0.05
_MOST_LINKS, _DEEPEST = 2000, 100
_log = logging.getLogger(__name__)


class Viewer:
    """Serves a page on which a robot can be seen and dragged, until `close` or the end of a `with` block.

    Every tab shows the same state. Threads may share a viewer.

    Args:
        model: A model's path, a `Body`, or a `CollisionChecker`, whose rules and other bodies are shown too.
            It may also be a function that loads a body or a checker. A path is loaded again, and a function
            called again, when a file that it read is saved.
        host: The address to listen on. Anyone who can reach it can use the page.
        port: The port. By default it is the first free one from 8080, and with 0 the system chooses one.
        live: A function that takes the body, and returns a running robot's pose and the names of the joints
            that have no fresh value. It is called 60 times a second, and the page cannot change the pose.

    Raises:
        BodyToolsError: The extra `viewer` is not installed.
        InputError: An argument is invalid, or the address cannot be listened on.
        ModelError: The model cannot be loaded.

    Attributes:
        url: The page's address.
        is_private: Whether only this machine can reach it.
    """

    def __init__(
        self,
        model: Model,
        *,
        host: str = "127.0.0.1",
        port: int | None = None,
        live: LiveSource | None = None,
    ) -> None:
        require_viser()
        from body_tools.viewer.page import Page
        from body_tools.viewer.server import PrivateServer, is_loopback

        self._model = Path(model).absolute() if isinstance(model, str | os.PathLike) else model
        self._live, self._watch = live, ModelWatch()
        session = Session(self._load(), is_live=live is not None)
        self._lock, self._wake = threading.RLock(), threading.Event()
        self._closed, self._ended = threading.Event(), threading.Event()
        self._server = PrivateServer(host, port)
        try:
            self._page = Page(self._server, session, wake=self._wake.set)
        except BaseException:
            self._server.stop()
            raise
        self.is_private = is_loopback(host)
        shown_host = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
        self.url = f"http://{shown_host}:{self._server.get_port()}"
        self._thread = threading.Thread(target=self._run, name="viewer", daemon=True)
        self._thread.start()

    def __enter__(self) -> Viewer:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def body(self) -> Body:
        """The robot, as it was last loaded."""
        return self._page.session.body

    @property
    def checker(self) -> CollisionChecker:
        """The robot's checker, with the boxes that were added on the page."""
        return self._page.session.situation.checker

    @property
    def q(self) -> Array:
        """A new array of the joint values that the page shows, of shape (joints,)."""
        return self._page.session.situation.q.copy()

    @property
    def T_world_root(self) -> Array:
        """A new 4x4 array of the root's pose that the page shows."""
        return self._page.session.situation.T_world_root.copy()

    def set_pose(
        self, q: ArrayLike, T_world_root: ArrayLike | None = None, *, move_floor: bool = False
    ) -> None:
        """Show a pose.

        Args:
            q: The joint values in radians and metres, of shape (joints,).
            T_world_root: The root's pose, as a 4x4 matrix or (x, y, z, qx, qy, qz, qw). By default the root
                is where the file puts it.
            move_floor: Whether to put the grid under the feet in this pose, and have new tabs look there.

        Raises:
            InputError: An argument is invalid.
        """
        with self._lock:
            body, session = self.body, self._page.session
            root = body.T_world_root if T_world_root is None else pose_matrix(T_world_root, "T_world_root")
            session.show(body.with_mimics(body.check_pose(q)), root.copy())
            if move_floor:
                session.settle_here()
        self._wake.set()

    def play(
        self, poses: ArrayLike, dt: ArrayLike, T_world_root: ArrayLike | None = None
    ) -> TrajectoryReport:
        """Check a trajectory, and play it in a loop, with its findings marked.

        Args:
            poses: N poses, of shape (N, joints).
            dt: The seconds from each pose to the next, or the N times of the poses.
            T_world_root: One root pose or N. By default the root is where the file puts it.

        Returns:
            What `check_trajectory` finds with the viewer's checker.

        Raises:
            InputError: An argument is invalid, or the viewer follows a running robot.
            ModelError: A mesh that the check needs cannot be read.
        """
        if self._live is not None:
            raise InputError("a viewer that follows a running robot cannot play a trajectory")
        with self._lock:
            playback = Playback(self.checker, poses, dt, T_world_root)
            playback.is_playing = True
            self._page.play(playback)
            self._page.session.settle_here()
        self._wake.set()
        return playback.report

    def wait(self) -> None:
        """Block until another thread calls `close`, or until Ctrl-C raises KeyboardInterrupt.

        Raises:
            BodyToolsError: The viewer's thread has ended by an error, such as one from `live`.
        """
        # A `join` that Ctrl-C interrupts takes the thread for ended, and `close` would then not wait for it.
        self._ended.wait()
        if not self._closed.is_set():
            raise BodyToolsError("the viewer has stopped, because of the error above")

    def close(self) -> None:
        """Stop serving the page. The last pose can still be read."""
        if not self._closed.is_set():
            self._closed.set()
            self._thread.join()
            self._server.stop()

    def _load(self) -> CollisionChecker:
        model = self._model
        loaded = self._watch.read(
            lambda: load(model) if isinstance(model, Path) else model() if callable(model) else model
        )
        if not isinstance(loaded, Body | CollisionChecker):
            raise InputError(f"a viewer shows a model's path, a Body or a CollisionChecker, not {loaded!r}")
        _check_size(loaded if isinstance(loaded, Body) else loaded.body)
        checker = CollisionChecker(loaded) if isinstance(loaded, Body) else loaded
        if loaded is not model:
            self._watch.add(asset_files(checker.body))
        return checker

    def _run(self) -> None:
        try:
            self._tick_until_closed()
        finally:
            self._ended.set()

    def _tick_until_closed(self) -> None:
        last_look, prepared = time.monotonic(), None
        while not self._closed.is_set():
            now = time.monotonic()
            self._wake.clear()
            with self._lock:
                if now - last_look >= _WATCH_PERIOD:
                    last_look = now
                    if self._watch.has_changed():
                        self._reload()
                if self._live is not None:
                    self._follow(self._live)
                self._page.tick(now)
            if prepared is not self.body:
                prepared = self.body
                # The robot is on show by now, and the first drag will not have to wait for this.
                with suppress(BodyToolsError):
                    self.checker.prepare()
            if not self._page.is_busy and self._live is None:
                self._wake.wait(_IDLE)
            self._closed.wait(now + _TICK - time.monotonic())

    def _follow(self, live: LiveSource) -> None:
        page, session = self._page, self._page.session
        q, lacking = live(session.body)
        page.lacking = tuple(lacking)
        session.follow(q)

    def _reload(self) -> None:
        old = self._page
        try:
            session = old.session.reloaded(self._load())
            playback = old.playback and old.playback.reloaded(session.situation.checker)
        except BodyToolsError as error:
            _log.warning("the model was not reloaded: %s", error)
            old.load_error = str(error)
            return
        self._page = type(old)(self._server, session, old.switches, self._wake.set)
        if playback is not None:
            self._page.play(playback)


def require_viser() -> None:
    """Raise BodyToolsError, with the line that installs it, if the extra `viewer` is missing."""
    if importlib.util.find_spec("viser") is None:
        raise BodyToolsError(
            'the viewer needs the extra `viewer`. In a clone of body_tools, run: pip install ".[viewer]"'
            " (or, anywhere: pip install viser==1.1.1)"
        )


def _check_size(body: Body) -> None:
    """The page's nodes are nested as the links are, and a browser slows down or fails past these numbers."""
    if len(body.links) > _MOST_LINKS:
        raise InputError(
            f"'{body.name}' has {len(body.links)} links, and the viewer takes at most {_MOST_LINKS}"
        )
    if (depth := max(len(body.ancestors(name)) for name in body.link_names)) > _DEEPEST:
        raise InputError(
            f"'{body.name}' has a chain of {depth} joints, and the viewer takes at most {_DEEPEST}"
        )
