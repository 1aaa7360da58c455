"""The page's scene: the robot on its grid, the objects, the handle and the marks."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable
from functools import partial

import numpy as np
import viser
from numpy.typing import ArrayLike

from body_tools.collision.members import ROBOT, qualified
from body_tools.geometry.appearance import Appearance
from body_tools.geometry.display import painted
from body_tools.geometry.transforms import Array, finite_array, pose_matrix, transform
from body_tools.scene import ResourceManager
from body_tools.viewer.body_nodes import BodyNodes, Switches
from body_tools.viewer.glb import shapes_as_glb
from body_tools.viewer.marks import Marks
from body_tools.viewer.placing import place, placement
from body_tools.viewer.readings import Readings
from body_tools.viewer.session import Session
from body_tools.viewer.situation import Situation

# Hands a change of the session to the thread that owns it.
Submit = Callable[[Callable[[], object]], None]

_GHOST = Appearance(diffuse=(0.45, 0.65, 1.0), transparency=0.75)
# From the top of the window to its bottom. Many robots are white, and would be lost on viser's white.
_BACKDROP = np.linspace([[176, 192, 212]], [[222, 228, 236]], 32).astype(np.uint8)
_FIELD_OF_VIEW = math.radians(35)
_TOWARD_EYE = np.array([0.8, 0.53, 0.28])
_HANDLE_PIXELS = 80
# In radians or metres. While the robot moves, a change of less than half a pixel waits until it has grown.
_UNSEEN = 1e-3


class SceneView:
    """Draws a session, and sends only what has changed since it last did.

    Attributes:
        size: The longest side of the box around the robot, in metres.
        resources: The meshes and textures that were read, with warnings of those that could not be.
    """

    def __init__(
        self, server: viser.ViserServer, session: Session, switches: Switches, submit: Submit
    ) -> None:
        self._server, self._scene = server, server.scene
        self._session, self._switches, self._submit = session, switches, submit
        self.resources = ResourceManager(skip_unreadable=True)
        self._robot = BodyNodes(self._scene, "/robot", session.body, self.resources)
        self._robot.set_pose(session.situation.q, session.situation.T_world_root)
        self._robot.show(switches, ())
        self._low, self._high = self._robot.bounds(session.home.q, session.home.T_world_root)
        self.size = float((self._high - self._low).max()) or 1.0
        self._home = session.home
        self._scene.set_background_image(_BACKDROP, "png")
        self._add_floor()
        self._objects: dict[str, BodyNodes] = {}
        self._object_count = 0
        self._optional: dict[str, list[viser.SceneNodeHandle]] = {}
        self._switched: tuple[bool, ...] = ()
        self._marks = Marks(self._scene, self.size, self._robot.paths)
        self._handle = self._scene.add_transform_controls(
            "/handle", _HANDLE_PIXELS, line_width=3.5, fixed=True, depth_test=False, visible=False
        )
        self._handle.on_update(self._on_handle)
        # A mesh with a click of its own would take the mouse from the parts of the handle that lie inside it.
        self._scene.remove_click_callback()
        self._scene.on_click()(self._on_click)

    def refresh(self, readings: Readings, is_moving: bool) -> None:
        session, now = self._session, self._session.situation
        unseen = _UNSEEN * min(self.size, 1.0) if is_moving else 0.0
        red = defaultdict(set)
        for owner, link in {now.checker.owner(name) for pair in readings.colliding for name in pair}:
            red[owner].add(link)
        self._robot.set_pose(now.q, now.T_world_root, unseen)
        self._robot.show(self._switches, red[ROBOT])
        self._refresh_objects(now, red)
        if session.home is not self._home:
            self._move_home()
        self._refresh_optional()
        self._marks.refresh(session, readings, self._switches, unseen)
        if not session.is_dragging:
            if (T_world_selected := session.selected_pose()) is not None:
                # The world's axes are easier to drag along than a link's own.
                place(self._handle, transform(T_world_selected[:3, 3]))
            self._handle.visible = T_world_selected is not None

    def select_along(self, origin: ArrayLike, direction: ArrayLike) -> None:
        """Select the first link on show that a ray in the world meets, if there is one."""
        ray = finite_array(origin, (3,), "the ray's origin"), finite_array(direction, (3,), "its direction")
        hits = [
            (distance, qualified(owner, link))
            for owner, nodes in {ROBOT: self._robot, **self._objects}.items()
            for distance, link in nodes.hits(*ray)
        ]
        if hits:
            self._session.select(min(hits)[1])

    def free_spot(self) -> Array:
        """Return a place for a new object: in front of the robot, and beside the objects before it."""
        now = self._session.situation
        low, high = self._robot.bounds(now.q, now.T_world_root)
        aside = (len(now.objects) % 5 + 1) // 2 * (-1) ** len(now.objects) * 0.15 * self.size
        return np.array(
            [high[0] + 0.15 * self.size, (low[1] + high[1]) / 2 + aside, 0.4 * low[2] + 0.6 * high[2]]
        )

    def aim(self, camera: viser.CameraHandle | viser.InitialCameraConfig) -> None:
        """Have a camera frame the robot where it is now."""
        now = self._session.situation
        low, high = self._robot.bounds(now.q, now.T_world_root)
        middle, radius = (low + high) / 2, float(np.linalg.norm(high - low)) / 2 or 0.5
        camera.fov, camera.near, camera.far = _FIELD_OF_VIEW, radius / 50, radius * 200
        camera.position = middle + _TOWARD_EYE * 1.12 * radius / math.sin(_FIELD_OF_VIEW / 2)
        camera.look_at = middle

    async def _on_handle(self, event: viser.TransformControlsEvent) -> None:
        # As a coroutine this runs in the order of the messages, which viser's threads would not keep.
        self._submit(partial(self._drag, event.phase, self._handle.position.copy(), self._handle.wxyz.copy()))

    def _drag(self, phase: str, position: Array, wxyz: Array) -> None:
        if phase == "end":
            self._session.let_go()
            return
        T_world_handle = pose_matrix(np.concatenate((position, wxyz[1:], wxyz[:1])), "the handle's pose")
        (self._session.grab if phase == "start" else self._session.drag_to)(T_world_handle)

    def _on_click(self, event: viser.SceneClickEvent) -> None:
        self._submit(partial(self.select_along, event.ray_origin, event.ray_direction))

    def _refresh_objects(self, now: Situation, red: dict[str, set[str]]) -> None:
        placed = {name: now.placed(name) for name in now.objects}
        for name, nodes in list(self._objects.items()):
            if name not in placed or placed[name][0] is not nodes.body:
                self._objects.pop(name).remove()
        for name, (body, T_world_root, q) in placed.items():
            if name not in self._objects:
                self._object_count += 1
                path = f"/objects/{self._object_count}"
                self._objects[name] = BodyNodes(self._scene, path, body, self.resources)
            self._objects[name].set_pose(q, T_world_root)
            self._objects[name].show(self._switches, red[name])

    def _add_floor(self) -> None:
        step = 10.0 ** round(math.log10(self.size / 10))
        self._scene.add_grid(
            "/floor",
            100 * step,
            100 * step,
            cell_size=step,
            cell_color=(170, 178, 190),
            section_size=10 * step,
            section_color=(130, 140, 155),
            fade_distance=10 * self.size,
            position=(*np.round(self._home.T_world_root[:2, 3] / (10 * step)) * 10 * step, self._low[2]),
        )
        self.aim(self._server.initial_camera)

    def _move_home(self) -> None:
        self._home, self._switched = self._session.home, ()
        self._low, self._high = self._robot.bounds(self._home.q, self._home.T_world_root)
        self._add_floor()
        for node in self._optional.pop("ghost", ()):
            node.remove()

    def _refresh_optional(self) -> None:
        """Show or hide what has a switch. Each is made when it is first asked for."""
        makers = {"ghost": self._add_ghost, "frames": self._add_frames, "soles": self._add_soles}
        if (switched := tuple(getattr(self._switches, name) for name in makers)) == self._switched:
            return
        self._switched = switched
        for (name, make), is_on in zip(makers.items(), switched, strict=True):
            if is_on and name not in self._optional:
                self._optional[name] = make()
            for node in self._optional.get(name, ()):
                node.visible = is_on

    def _add_ghost(self) -> list[viser.SceneNodeHandle]:
        shapes = self._robot.posed_shapes(self._home.q, self._home.T_world_root)
        glb = shapes_as_glb([painted(shape, _GHOST) for shape in shapes], self.resources)
        return [self._scene.add_glb("/ghost", glb, cast_shadow=False, receive_shadow=False)] if glb else []

    def _add_frames(self) -> list[viser.SceneNodeHandle]:
        body, length = self._session.body, self.size / 14
        return [
            self._scene.add_frame(
                f"{self._robot.paths[body.link_index(frame.link)]}/frame{number}",
                axes_length=length,
                axes_radius=length / 40,
                **placement(frame.T_link_frame),
            )
            for number, frame in enumerate(body.frames.values())
        ]

    def _add_soles(self) -> list[viser.SceneNodeHandle]:
        body, length = self._session.body, self.size / 8
        nodes: list[viser.SceneNodeHandle] = []
        for number, sole in enumerate(body.sole_frames):
            path = f"{self._robot.paths[body.link_index(sole.link)]}/sole{number}"
            pose = placement(sole.T_link_frame)
            nodes.append(self._scene.add_frame(path, axes_length=length, axes_radius=length / 60, **pose))
            self._scene.add_label(f"{path}/label", sole.name, anchor="top-center")
        return nodes
