"""The page of one version of the model: it applies what the users did, and shows the result."""

from __future__ import annotations

import logging
from collections import deque
from collections.abc import Callable, Sequence

import viser

from body_tools.errors import BodyToolsError
from body_tools.viewer.body_nodes import Switches
from body_tools.viewer.controls import Controls
from body_tools.viewer.dragging import STEP
from body_tools.viewer.panel import add_panel
from body_tools.viewer.playback import Playback
from body_tools.viewer.readings import Gauges, Readings
from body_tools.viewer.scene_view import SceneView
from body_tools.viewer.session import Session
from body_tools.viewer.situation import Situation
from body_tools.viewer.wording import Line, status_lines

# In seconds. While the robot moves, the panel follows this often. After as long a rest, distances are exact.
_PANEL_PERIOD = 0.2
_STATUS_ROWS = 7
_PANEL_PIXELS = 400


class Page:
    """Replaces all that the server shows. One thread calls `tick`, and any may call `submit`.

    Attributes:
        load_error: Why the model's file could not be loaded again, or empty text.
        lacking: The joints of which the running robot has given no fresh value.
    """

    def __init__(
        self,
        server: viser.ViserServer,
        session: Session,
        switches: Switches | None = None,
        wake: Callable[[], None] = lambda: None,
    ) -> None:
        self.session, self.switches = session, switches or Switches()
        self.playback: Playback | None = None
        self.load_error = ""
        self.lacking: Sequence[str] = ()
        self._server, self._wake = server, wake
        self._requests: deque[Callable[[], object]] = deque()
        self._gauges = Gauges(session.situation.checker)
        self._readings = Readings(collision_problem="the meshes are being read.")
        self._measured: Situation | None = None
        self._is_exact = False
        self._shown_problems: tuple[str, Sequence[str]] = self.load_error, self.lacking
        self._last_tick = self._last_step = self._last_change = self._last_panel = -_PANEL_PERIOD
        server.scene.reset()
        self.scene = SceneView(server, session, self.switches, self.submit)
        self._add_panel()

    @property
    def is_busy(self) -> bool:
        """Whether the next tick has something to move."""
        return self.session.is_moving or bool(self.playback and self.playback.is_playing)

    def submit(self, request: Callable[[], object]) -> None:
        self._requests.append(request)
        self._wake()

    def play(self, playback: Playback) -> None:
        self.playback = playback
        self.session.show(*playback.pose())
        self._add_panel()

    def tick(self, now: float) -> None:
        """Apply the requests, move on by one step, and send what has changed. `now` is in seconds."""
        session, before = self.session, self.session.situation
        has_requests = bool(self._requests)
        while self._requests:
            self._attempt(self._requests.popleft())
        is_stepping = session.is_moving and (has_requests or now - self._last_step >= STEP)
        if is_stepping:
            self._last_step = now
            self._attempt(session.step)
        if self.playback and self.playback.is_playing:
            if session.situation.q is before.q:
                self.playback.advance(min(now - self._last_tick, _PANEL_PERIOD))
                session.show(*self.playback.pose())
            else:
                # A user has posed the robot by hand.
                self.playback.is_playing = False
        self._last_tick = now

        problems = self.load_error, self.lacking
        if (
            has_requests
            or is_stepping
            or session.situation is not self._measured
            or problems != self._shown_problems
        ):
            self._last_change, self._shown_problems = now, problems
            self._show(now, is_at_rest=self._measured is None)
        elif not self._is_exact and now - self._last_change >= _PANEL_PERIOD:
            self._show(now, is_at_rest=True)

    def _attempt(self, request: Callable[[], object]) -> None:
        try:
            request()
        except BodyToolsError as error:
            self.session.notice = str(error)
        except Exception as error:
            # One faulty request must not end the page, and with it the user's pose.
            logging.getLogger(__name__).exception("a request from the page failed")
            self.session.notice = f"internal error: {error!r}"

    def _show(self, now: float, is_at_rest: bool) -> None:
        self._is_exact, is_dragged = is_at_rest, self.session.is_dragging
        if is_at_rest or self.session.situation is not self._measured:
            self._measured = self.session.situation
            self._readings = self._gauges.read(self._measured, is_moving=not is_at_rest)
        with self._server.atomic():
            self.scene.refresh(self._readings, is_moving=not is_at_rest)
            if is_at_rest or now - self._last_panel >= _PANEL_PERIOD:
                self._last_panel = now
                # During a drag the eye is on the robot, so the controls wait for a pause.
                (self._refresh_status if is_dragged and not is_at_rest else self._controls.refresh)()

    def _add_panel(self) -> None:
        gui = self._server.gui
        gui.reset()
        gui.set_panel_label(self.session.body.name)
        gui.main_panel.dock_right()
        gui.main_panel.set_width(_PANEL_PIXELS)
        self._controls = controls = Controls(gui, self.submit)
        controls.text(self._load_error_lines)
        self._refresh_status = controls.text(
            lambda: status_lines(self.session, self._readings, self.lacking), _STATUS_ROWS
        )
        add_panel(controls, self.session, self.scene, self.switches, self.playback)
        controls.refresh()

    def _load_error_lines(self) -> list[Line]:
        if not self.load_error:
            return []
        return [
            ("bad", self.load_error),
            ("plain", "The last good model is shown, until the file is saved again."),
        ]
