"""The page's panel of controls."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import viser

from body_tools.kinematics.trajectory import Stretch
from body_tools.viewer.body_nodes import Switches
from body_tools.viewer.controls import Controls
from body_tools.viewer.downloads import pose_json, pose_sidecar
from body_tools.viewer.dragging import dragged_link, preset_drag_bases
from body_tools.viewer.joint_sliders import add_joint_sliders
from body_tools.viewer.playback import Playback
from body_tools.viewer.scene_view import SceneView
from body_tools.viewer.session import Session
from body_tools.viewer.situation import likely_hands
from body_tools.viewer.wording import Line, pair_line

_NOTHING = "(nothing)"
_PRESET, _WHOLE_BODY = "Preset IK", "Whole body"
_MOST_FINDINGS = 200
_MOST_WARNINGS = 50


def add_panel(
    controls: Controls, session: Session, scene: SceneView, switches: Switches, playback: Playback | None
) -> None:
    gui, body = controls.gui, session.body
    poses = {"Standard": body.standard_pose, "Initial": body.initial_pose}
    actions = {name: partial(session.take_pose, q) for name, q in poses.items() if not session.is_live}
    controls.buttons("Pose", {**actions, "Undo": session.undo})
    _add_downloads(controls, session)
    tabs = gui.add_tab_group()
    if playback is not None:
        with tabs.add_tab("Motion"):
            _add_motion(controls, session, playback)
    if not session.is_live:
        with tabs.add_tab("Drag"):
            _add_dragging(controls, session)
    with tabs.add_tab("Joints"):
        add_joint_sliders(controls, session)
    with tabs.add_tab("Balance"):
        _add_balance(controls, session)
    with tabs.add_tab("Collision"):
        _add_pair(controls, session)
        _add_boxes(controls, session, scene)
    with tabs.add_tab("Show"):
        _add_switches(controls, scene, switches)
    sources = body, session.home.checker, scene.resources
    if warnings := list(dict.fromkeys(warning for source in sources for warning in source.warnings)):
        with gui.add_folder(f"Warnings about the model ({len(warnings)})", expand_by_default=False):
            for warning in warnings[:_MOST_WARNINGS]:
                controls.note(warning)


def _add_downloads(controls: Controls, session: Session) -> None:
    writers = {"Sidecar": pose_sidecar, "JSON": pose_json}
    hint = "Save this pose as a sidecar's standard_pose, or as JSON for the commands' --pose."
    row = controls.gui.add_button_group("Download", list(writers), hint=hint)

    def send(client: viser.ClientHandle, kind: str) -> None:
        client.send_file_download(*writers[kind](session.situation), save_immediately=True)

    @row.on_click
    async def _(event: viser.GuiEvent) -> None:
        if event.client is not None:
            controls.submit(partial(send, event.client, row.value))


def _add_dragging(controls: Controls, session: Session) -> None:
    gui = controls.gui
    controls.bind(
        _link_list(controls, session, "Link", (_NOTHING,)),
        lambda: session.selected or _NOTHING,
        lambda name: session.select(None if name == _NOTHING else name),
    )
    controls.bind(
        gui.add_dropdown("Mode", (_PRESET, _WHOLE_BODY)),
        lambda: _WHOLE_BODY if session.whole_body else _PRESET,
        lambda mode: setattr(session, "whole_body", mode == _WHOLE_BODY),
    )
    controls.switch(
        "Hold orientation", session, "hold_orientation", "Keep the link from turning as it shifts."
    )
    pin = gui.add_checkbox("Pinned", False, hint="A pinned link stays where it is while others are dragged.")
    controls.bind(pin, lambda: session.selected in session.pins, session.set_pinned)
    controls.buttons("Pins", {"Remove all": partial(setattr, session, "pins", ())})

    def explain() -> list[Line]:
        pins: Line = "plain", f"Pinned: {', '.join(session.pins)}." if session.pins else ""
        if session.whole_body:
            return [("plain", "The whole body helps. It keeps its balance and avoids collisions."), pins]
        if session.selected is None or session.selected_object:
            return [("plain", "The file's preset says which links stay put."), pins]
        bases = preset_drag_bases(session.body, dragged_link(session.body, session.selected), session.pins)
        if bases:
            return [("plain", f"Stays put: {', '.join(bases)}."), pins]
        is_free = session.body.root.joint_type == "free"
        return [("plain", "The robot moves as one." if is_free else "The file fixes the root."), pins]

    controls.text(explain)


def _add_balance(controls: Controls, session: Session) -> None:
    body = session.body
    if not (body.feet and body.mass):
        controls.note("Balance needs a model with mass and foot_links. `body-tools init` finds the feet.")
        return
    is_biped = body.left_foot is not None
    places = {"Left": "left", "Middle": "middle", "Right": "right"}
    if not is_biped:
        places = {"Middle": "middle"} | {foot.link: foot.link for foot in body.feet}

    def each(action: Callable[[str], None]) -> dict[str, Callable[[], None]]:
        return {label: partial(action, place) for label, place in places.items()}

    if not session.is_live:
        shifts = each(session.shift_weight) | {"ZMP": session.shift_weight_to_zmp}
        controls.buttons("Weight over", shifts, "Shift the centre of mass over this place. The feet stay.")
    marks = each(session.mark_zmp) | {"CoM": partial(session.mark_zmp, "center_of_mass")}
    controls.buttons(
        "ZMP mark", marks, "Put the mark of the zero moment point on the floor below this place."
    )
    if is_biped and not session.is_live:
        left, right = (session.home.link_pose(foot.link)[:3, 3] for foot in body.feet)
        apart = round(float(np.linalg.norm(left - right)), 3)
        width = controls.gui.add_number("Stance width (m)", apart, min=0.0, step=0.001)
        controls.buttons("", {"Set stance width": lambda: session.set_stance_width(width.value)})


def _add_pair(controls: Controls, session: Session) -> None:
    checker = session.situation.checker
    pair, last_selected = list(checker.pairs[0] if checker.pairs else checker.link_names[:1] * 2), None

    def follow_selection() -> None:
        nonlocal last_selected
        if session.selected not in (None, last_selected):
            last_selected = session.selected
            pair[:] = pair[1], str(last_selected)
        names = session.situation.checker.link_names
        pair[:] = (name if name in names else names[0] for name in pair)

    controls.each_refresh(follow_selection)
    with controls.gui.add_folder("Is a pair checked?"):
        for index, label in enumerate(("First link", "Second link")):
            choice = _link_list(controls, session, label)
            controls.bind(choice, partial(pair.__getitem__, index), partial(pair.__setitem__, index))
        controls.text(lambda: [pair_line(session.situation.checker, *pair)], rows=3)


def _add_boxes(controls: Controls, session: Session, scene: SceneView) -> None:
    gui, side = controls.gui, float(f"{scene.size / 15:.1g}")
    with gui.add_folder("Boxes"):
        size = gui.add_vector3("Size (m)", (side, side, side), step=0.001)
        add = {"Add": lambda: session.add_box(size.value, scene.free_spot())}
        controls.buttons("Box", add | {"Remove": session.remove_object})
        hand = gui.add_dropdown("Hand", likely_hands(session.body))
        grips = {"Put in hand": lambda: session.hold_object(hand.value), "Let go": session.release_object}
        controls.buttons("", grips, "These act on the selected box.")


def _add_switches(controls: Controls, scene: SceneView, switches: Switches) -> None:
    for name, label in (
        ("visual", "Visual shapes"),
        ("collision", "Collision shapes"),
        ("frames", "Frames"),
        ("soles", "Soles"),
        ("ghost", "Standard pose"),
        ("balance", "Balance marks"),
        ("nearest", "Nearest pair"),
    ):
        controls.switch(label, switches, name)

    @controls.gui.add_button("Frame the robot").on_click
    def _(event: viser.GuiEvent) -> None:
        if event.client is not None:
            controls.submit(partial(scene.aim, event.client.camera))


def _add_motion(controls: Controls, session: Session, playback: Playback) -> None:
    gui, times, stretches = controls.gui, playback.motion.times, playback.report.stretches

    def go_to(frame: int | Stretch) -> None:
        playback.is_playing = False
        if isinstance(frame, Stretch):
            playback.go_to(frame)
        else:
            playback.seek(round(frame))
        session.show(*playback.pose())

    def toggle() -> None:
        playback.is_playing = not playback.is_playing

    play = gui.add_button("Play")
    play.on_click(lambda _: controls.submit(toggle))
    controls.each_refresh(lambda: setattr(play, "label", "Pause" if playback.is_playing else "Play"))
    marks = tuple((frame, "▲") for frame in sorted({each.first for each in stretches[:_MOST_FINDINGS]}))
    slider = gui.add_slider("Frame", 0, len(times) - 1, 1, 0, marks=marks or None, disabled=len(times) == 1)
    controls.bind(slider, lambda: playback.frame, go_to)
    speed = gui.add_slider("Speed", 0.1, 2.0, 0.1, 1.0)
    controls.bind(speed, lambda: playback.speed, partial(setattr, playback, "speed"))
    controls.text(lambda: [("plain", f"At {times[playback.frame]:.2f} s of {times[-1]:.2f} s.")])
    with gui.add_folder(f"Findings ({len(stretches)})"):
        if not 0 < len(stretches) <= _MOST_FINDINGS:
            controls.note(
                f"These are the first {_MOST_FINDINGS}." if stretches else "The check found no fault."
            )
        for stretch in stretches[:_MOST_FINDINGS]:
            what = f"{stretch.kind.replace('_', ' ')}: {', '.join(stretch.names)}"
            button = gui.add_button(f"{times[stretch.first]:.2f} s, {what}", color="red", hint=str(stretch))
            button.on_click(partial(lambda each, _: controls.submit(partial(go_to, each)), stretch))
    for warning in playback.report.warnings:
        controls.note(f"Warning: {warning}")


def _link_list(
    controls: Controls, session: Session, label: str, first: Sequence[str] = ()
) -> viser.GuiDropdownHandle:
    """Add a list of the links of every body, which follows the objects as they come and go."""

    def names() -> tuple[str, ...]:
        return tuple(dict.fromkeys((*first, *session.situation.checker.link_names)))

    def update() -> None:
        if choice.options != (options := names()):
            choice.options = options

    choice = controls.gui.add_dropdown(label, names())
    controls.each_refresh(update)
    return choice
