"""Controls whose use is handed to the thread that owns the session."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import viser

from body_tools.viewer.scene_view import Submit
from body_tools.viewer.wording import Line, as_html


class Controls:
    """Makes controls, and keeps those that show a part of the state up to date."""

    def __init__(self, gui: viser.GuiApi, submit: Submit) -> None:
        self.gui, self.submit = gui, submit
        self._updates: list[Callable[[], None]] = []

    def refresh(self) -> None:
        for update in self._updates:
            update()

    def each_refresh(self, update: Callable[[], None]) -> None:
        self._updates.append(update)

    def bind(self, control: Any, read: Callable[[], Any], write: Callable[[Any], object]) -> None:
        """Have one of viser's inputs show `read()`, and call `write` with each value that a user gives it."""
        shown = control.value

        def update() -> None:
            nonlocal shown
            # Only a change of the state is sent, so that a value still on its way from a tab is not undone.
            if (value := read()) != shown:
                control.value = shown = value

        def apply(value: Any) -> None:
            nonlocal shown
            shown = value
            write(value)

        # As a coroutine this runs in the order of the messages, which viser's threads would not keep.
        async def on_update(event: viser.GuiEvent) -> None:
            # viser also calls this for our own changes, which have no client.
            if event.client is not None:
                self.submit(partial(apply, control.value))

        control.on_update(on_update)
        self.each_refresh(update)

    def switch(self, label: str, owner: object, name: str, hint: str | None = None) -> None:
        """Add a checkbox for an attribute."""
        read = partial(getattr, owner, name)
        self.bind(self.gui.add_checkbox(label, read(), hint=hint), read, partial(setattr, owner, name))

    def buttons(
        self,
        label: str,
        actions: Mapping[str, Callable[[], object]],
        hint: str | None = None,
        disabled: bool = False,
    ) -> None:
        """Add a row of buttons, each with its text and its action."""
        row = self.gui.add_button_group(label, list(actions), hint=hint, disabled=disabled)

        @row.on_click
        async def _(_: viser.GuiEvent) -> None:
            self.submit(actions[row.value])

    def text(self, read: Callable[[], Iterable[Line]], rows: int | None = None) -> Callable[[], None]:
        """Add text that shows `read()`, and return the function that refreshes it alone."""
        block = self.gui.add_html("")

        def update() -> None:
            block.content = as_html(read(), rows)

        self.each_refresh(update)
        return update

    def note(self, text: str) -> None:
        self.gui.add_html(as_html([("plain", text)]))
