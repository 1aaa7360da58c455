"""The page's state, and what its controls do to it. Nothing here knows of the browser."""

from __future__ import annotations

import itertools
from collections import deque
from collections.abc import Hashable
from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike

from body_tools.collision import CollisionChecker
from body_tools.collision.members import qualified
from body_tools.errors import InputError
from body_tools.geometry.transforms import Array, finite_array, inverse, transform
from body_tools.kinematics import Balance, BalanceResult, IKError, close_loops
from body_tools.viewer.dragging import STEP, PresetDrag, Progress, WholeBodyDrag, dragged_link
from body_tools.viewer.situation import Situation

_MOST_UNDOS = 200
# After the handle is let go, the whole body has this many steps to come to rest.
_SETTLING_STEPS = round(3 / STEP)


class Session:
    """One robot with its pose, which every tab shows. It is for one thread at a time.

    A method that cannot do what is asked raises a BodyToolsError, and leaves the situation as it was.

    Attributes:
        situation: The pose and the objects.
        home: The standard pose, as it stands on the floor.
        selected: The link that has the handle, by its name in pairs, or None.
        pins: The links that hold still in a drag.
        whole_body: Whether drags move the whole body, in place of the file's preset IK.
        hold_orientation: Whether a link that is shifted keeps its orientation.
        is_live: Whether a running robot sets the pose, so that no control may.
        zmp: The ZMP mark in the world, or None.
        dragged: The link of the last drag.
        target: Where that drag wanted its link, until the pose is changed in another way.
        progress: How near that drag came.
        notice: What went wrong with the last request, or empty text.
    """

    def __init__(self, checker: CollisionChecker, is_live: bool = False) -> None:
        self.body, self.is_live = checker.body, is_live
        self.situation = self.home = Situation(
            checker, self._closed(self.body.standard_pose), self.body.T_world_root
        )
        self.selected: str | None = None
        self.pins: tuple[str, ...] = ()
        self.whole_body, self.hold_orientation = False, True
        self.zmp: Array | None = None
        self.dragged = self.body.root.name
        self.target: Array | None = None
        self.progress: Progress | None = None
        self.notice = ""
        self._history: deque[Situation] = deque(maxlen=_MOST_UNDOS)
        self._last_edit: Hashable = None
        self._boxes: set[str] = set()
        self._drag: PresetDrag | WholeBodyDrag | None = None
        self._T_handle_link: Array | None = None
        self._steps_left = 0
        self._followed = np.empty((0, 0))

    @property
    def selected_object(self) -> str:
        """The name of the object that has the handle, or empty text."""
        return self.situation.checker.owner(self.selected)[0] if self.selected else ""

    @property
    def is_dragging(self) -> bool:
        """Whether the handle is held, or the robot is still on its way to it."""
        return self._T_handle_link is not None or self.is_moving

    @property
    def is_moving(self) -> bool:
        return self._steps_left > 0

    @property
    def is_missed(self) -> bool:
        """Whether the last drag fell short, and not only because the link is still on its way."""
        progress = self.progress
        return progress is not None and progress.is_missed and bool(progress.obstacles or not self.is_moving)

    def selected_pose(self) -> Array | None:
        """Return the pose of what the handle moves, or None if it can move nothing."""
        if name := self.selected_object:
            return self.situation.placed(name)[1]
        return None if self.selected is None or self.is_live else self.situation.link_pose(self.selected)

    def select(self, name: str | None) -> None:
        if name is not None:
            self.situation.checker.owner(name)
        self._stop_drag()
        self.selected = name

    def set_pinned(self, is_pinned: bool) -> None:
        if self.selected is None or self.selected_object:
            raise InputError("click a link of the robot first")
        others = tuple(name for name in self.pins if name != self.selected)
        self.pins, self.notice = (*others, self.selected) if is_pinned else others, ""

    def grab(self, T_world_handle: Array) -> None:
        """Begin a drag of the selected link or object, by a handle that is now at this pose."""
        self._stop_drag()
        if self.selected is None or (T_world_link := self.selected_pose()) is None:
            return
        if not self.selected_object:
            self.dragged = dragged_link(self.body, self.selected)
            T_world_link = self.situation.link_pose(self.dragged)
        self._T_handle_link, self._last_edit = inverse(T_world_handle) @ T_world_link, None

    def drag_to(self, T_world_handle: Array) -> None:
        """Move the handle. An object goes there at once, and a link follows with each `step`."""
        if self._T_handle_link is None:
            return
        target = T_world_handle @ self._T_handle_link
        if name := self.selected_object:
            self._record(self.situation.with_object_moved(name, target), "drag")
            return
        if self._drag is None:
            change = np.abs(target - self.situation.link_pose(self.dragged))
            if change.max() < 1e-6:
                return
            is_turn = change[:3, :3].max() > change[:3, 3].max()
            kind = WholeBodyDrag if self.whole_body else PresetDrag
            grip, self._T_handle_link = self._T_handle_link, None
            # If the drag cannot begin, the handle is let go.
            self._drag = kind(self.situation, self.dragged, self.pins, self.hold_orientation, is_turn)
            self._T_handle_link = grip
        self.target, self._steps_left = target, _SETTLING_STEPS

    def let_go(self) -> None:
        self._T_handle_link = None

    def step(self) -> None:
        """Bring the dragged link nearer to its target, if it is not yet as near as it can come."""
        if self.is_moving and self._drag and self.target is not None:
            self._steps_left, left = 0, self._steps_left
            self.progress = self._drag.step(self.target)
            self._record(self.progress.situation, "drag")
            self._steps_left = 0 if self.progress.is_settled else left - 1

    def set_joint(self, slot: int, value: float) -> None:
        """Set one joint, within its limits. Successive values for one joint are undone together."""
        body, now = self.body, self.situation
        within = np.clip(value, body.lower_limits[slot], body.upper_limits[slot])
        q = body.configuration({body.joint_names[slot]: float(within)}, now.q)
        self._pose(close_loops(body, q) if body.extra_joints else q, now.T_world_root, slot)

    def take_pose(self, q: Array) -> None:
        """Take a whole pose, standing on the floor where the robot began."""
        self._pose(*self.standing(q))

    def standing(self, q: Array) -> tuple[Array, Array]:
        """Return the pose with its loops closed, and the root pose that puts its lowest sole on the floor."""
        q, root = self._closed(q), self.home.T_world_root
        return q, transform((0, 0, self._lowest_sole(self.home.q, root) - self._lowest_sole(q, root))) @ root

    def settle_here(self) -> None:
        """Move the floor, and the home on it, under the present pose."""
        now, root = self.situation, self.body.T_world_root
        rise = self._lowest_sole(now.q, now.T_world_root) - self._lowest_sole(self.home.q, root)
        shift = (*(now.T_world_root[:2, 3] - root[:2, 3]), rise)
        self.home = self.home.posed(self.home.q, transform(shift) @ root)

    def show(self, q: Array, T_world_root: Array) -> None:
        """Show a pose that comes from outside the page. It cannot be undone."""
        if not self.selected_object:
            self._stop_drag()
        self.situation = self.situation.posed(q, T_world_root)

    def follow(self, q: ArrayLike) -> None:
        """Show a running robot's joint values, standing on the floor."""
        pose = self.body.check_pose(q)
        if not np.array_equal(pose, self._followed):
            self._followed = pose.copy()
            self.show(*self.standing(pose))

    def undo(self) -> None:
        if not self._history:
            raise InputError("there is nothing to undo")
        self._stop_drag()
        earlier, self._last_edit = self._history.pop(), None
        self.situation = (
            earlier.posed(self.situation.q, self.situation.T_world_root) if self.is_live else earlier
        )
        if self.selected not in earlier.checker.link_names:
            self.selected = None

    def shift_weight(self, over: str | ArrayLike) -> None:
        """Move the centre of mass over "middle", a foot or a point, as `Balance.move_center_of_mass` does."""
        now = self.situation
        self._balanced(Balance(self.body, now.checker).move_center_of_mass(over, now.q, now.T_world_root))

    def shift_weight_to_zmp(self) -> None:
        if self.zmp is None:
            raise InputError("set the ZMP mark first")
        self.shift_weight(self.zmp)

    def set_stance_width(self, width: float) -> None:
        now = self.situation
        self._balanced(Balance(self.body, now.checker).set_stance_width(width, now.q, now.T_world_root))

    def mark_zmp(self, under: str) -> None:
        now = self.situation
        self.zmp = Balance(self.body, now.checker).zmp_target(under, now.q, now.T_world_root)
        self.notice = ""

    def add_box(self, size: ArrayLike, position: ArrayLike) -> None:
        """Add a box with these edge lengths, and select it."""
        x, y, z = finite_array(size, (3,), "the box's size").tolist()
        if not min(x, y, z) > 0:
            raise InputError("each side of a box must be above 0")
        taken = {*self.situation.objects, *self.body.frames}
        name = next(name for number in itertools.count(1) if (name := f"box{number}") not in taken)
        self._edit(self.situation.with_box(name, (x, y, z), transform(position)))
        self._boxes.add(name)
        self.selected = qualified(name, "Root")

    def hold_object(self, link: str) -> None:
        self._edit(self.situation.with_object_held(self._object(), link))

    def release_object(self) -> None:
        self._edit(self.situation.with_object_released(self._object()))

    def remove_object(self) -> None:
        self._edit(self.situation.without_object(self._object()))
        self.selected = None

    def reloaded(self, checker: CollisionChecker) -> Session:
        """Return the session of a new version of the model, with what still applies of this one.

        A joint that was in the standard pose goes to the new standard pose, so that editing that shows.
        """
        new, old = Session(checker, self.is_live), self.situation
        body, home = new.body, self.home
        values = zip(self.body.joint_names, old.q, home.q, strict=True)
        kept = {name: value for name, value, usual in values if value != usual and name in body.joint_names}
        q = np.clip(body.configuration(kept, new.home.q), body.lower_limits, body.upper_limits)
        q = new._closed(np.where([name in kept for name in body.joint_names], q, new.home.q))
        if not np.array_equal(home.T_world_root, self.body.T_world_root):
            new.home = new.home.posed(new.home.q, home.T_world_root)
        is_at_home = np.array_equal(old.T_world_root, home.T_world_root)
        new.situation = new.situation.posed(q, (new.home if is_at_home else old).T_world_root)
        new._boxes = self._boxes.intersection(old.objects)
        for name in sorted(new._boxes):
            new.situation = new.situation.with_object_from(old, name)
        new.selected = self.selected if self.selected in new.situation.checker.link_names else None
        new.pins = tuple(name for name in self.pins if name in body.link_names)
        new.whole_body, new.hold_orientation, new.zmp = self.whole_body, self.hold_orientation, self.zmp
        return new

    def _object(self) -> str:
        if not self.selected_object:
            raise InputError("add a box, or click one, first")
        return self.selected_object

    def _lowest_sole(self, q: Array, T_world_root: Array) -> float:
        """Return the height of the lowest sole, or of the root if there are no feet."""
        heights = [self.body.frame_pose(sole.name, q, T_world_root)[2, 3] for sole in self.body.sole_frames]
        return float(min(heights, default=T_world_root[2, 3]))

    def _closed(self, q: Array) -> Array:
        if self.body.extra_joints:
            # A loop that cannot be closed is shown open.
            with suppress(IKError):
                return close_loops(self.body, q)
        return self.body.with_mimics(q)

    def _balanced(self, result: BalanceResult) -> None:
        self._pose(result.q, result.T_world_root)
        self.notice = "" if result.success else result.message

    def _pose(self, q: Array, T_world_root: Array, edit: Hashable = None) -> None:
        if self.is_live:
            raise InputError("the running robot sets the pose")
        self._edit(self.situation.posed(q, T_world_root), edit)

    def _edit(self, situation: Situation, edit: Hashable = None) -> None:
        self._stop_drag()
        self._record(situation, edit)

    def _record(self, situation: Situation, edit: Hashable) -> None:
        """Go to a new situation. Changes in a row with the same `edit`, unless None, are undone together."""
        if edit is None or edit != self._last_edit:
            self._history.append(self.situation)
        self.situation, self._last_edit = situation, edit

    def _stop_drag(self) -> None:
        """End any drag, and forget what was said of the last request."""
        self._drag = self._T_handle_link = self.target = self.progress = None
        self._steps_left, self.notice = 0, ""
