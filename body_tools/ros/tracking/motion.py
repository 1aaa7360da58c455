"""The tracker's work from one enabling to the next stop."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from body_tools_msgs.msg import TrackerStatus
from geometry_msgs.msg import PointStamped, PoseStamped

from body_tools.collision import CollisionChecker
from body_tools.errors import BodyToolsError
from body_tools.geometry.transforms import IDENTITY, Array, transform, transform_points
from body_tools.kinematics.tracking.steps import TrackerStep
from body_tools.ros.tracking.placement import base_drift, levelled, standing_as
from body_tools.ros.tracking.targets import CENTER_OF_MASS, Target
from body_tools.ros.tracking.tracked_model import TrackedModel
from body_tools.ros.wire.conversions import RequestError, fill_pose, nanoseconds_of, position_of, transform_of
from body_tools.ros.world.robot_state import RobotState, StateSource

# A base that turns counts as having moved as far as a point at this distance has, in metres.
_LEVER = 0.5
# A joint that another controller moves is taken over after this many radians, at most once in this time.
_LEAST_FOLLOWED_CHANGE = 0.01
_NANOSECONDS_BETWEEN_FOLLOWS = 50_000_000


class Motion:
    """Begins at the measured state, and turns targets into commands while the robot follows them.

    A RequestError from any method but `set_bases` means that the motion must stop. One thread at a time may
    use it, except that `receive` and `check_bases`, which can wait for TF, may run beside the rest.

    Raises:
        BodyToolsError: A joint or the root has no fresh measurement, or the tracker cannot start from there.
    """

    def __init__(self, model: TrackedModel, states: StateSource, bases: Sequence[str]) -> None:
        self.model, self._states, body, settings = model, states, model.body, model.settings
        checker = model.world.robot_checker()
        rest_pose = states.current(body).q if settings.rest_pose == "measured" else None
        self._tracker = tracker = model.new_tracker(bases, checker, rest_pose)
        self._slots = np.array([body.joint_index(name) for name in model.joints], np.intp)
        # Last, since what comes before can take long enough for the robot to move.
        self._command = self._measured = states.current(body)
        self._read_stance()
        states.require(self._measured, self._needed, always=True)
        if tracker.keeps_balance and not states.world_frame:
            # Balance needs to know which way is up, and the root may lean.
            self._command = levelled(self._measured)
        tracker.reset(self._command.q, self._command.T_world_root)
        self._turns_freely = np.isinf(body.upper_limits - body.lower_limits) & (model.units == 1)
        self._targets: dict[str, Target] = {}
        self._active = [False] * len(model.links)
        self._step: TrackerStep | None = None
        self._why_holding = "no target has come"
        self._following_error = 0.0
        self._last_followed = 0
        self._pin_free_feet()

    def advance(self, now: int, dt: float, wait_for: str = "") -> Array:
        """Return the next positions of the commanded joints. It brakes while `wait_for` gives a reason."""
        self._check_measurements()
        self._follow_other_joints(now)
        tracker, targets = self._tracker, self._live_targets()
        faults = [fault for name, target in targets.items() if (fault := self._fault(name, target, now))]
        values = {name: target.value for name, target in targets.items()}
        no_target = "" if any(each.time is not None for each in targets.values()) else "no target has come"
        self._why_holding = wait_for or "; ".join(faults) or no_target
        if self._why_holding:
            values, step = {}, tracker.brake(dt)
        else:
            step = tracker.step(
                [values.get(link) for link in self.model.links], dt, values.get(CENTER_OF_MASS)
            )
        self._step, self._active = step, [link in values for link in self.model.links]
        self._command = RobotState(self.model.body, step.q, step.T_world_root, [], [], now)
        positions: Array = step.q[self._slots]
        return positions

    @property
    def keeps_balance(self) -> bool:
        return self._tracker.keeps_balance

    def come_to_rest(self) -> None:
        """Go on from a standstill at the last command, where a robot is that has had none for a while."""
        self._tracker.reset(self._tracker.q, self._tracker.T_world_root)
        self._read_stance()

    def receive(self, name: str, message: PoseStamped | PointStamped, arrival: int) -> None:
        """Place a target in the world. One that cannot be used makes the motion hold."""
        stamp = nanoseconds_of(message.header.stamp)
        try:
            T_world_frame = self._world_pose(message.header.frame_id, stamp)
            if isinstance(message, PointStamped):
                value = transform_points(T_world_frame, position_of(message.point, "it"))[:2]
            elif name in self.model.position_only:
                value = T_world_frame @ transform(position_of(message.pose.position, "it"))
            else:
                value = T_world_frame @ transform_of(message.pose, "its pose")
            self._targets[name] = Target(value, min(stamp or arrival, arrival))
        except BodyToolsError as error:
            self._targets[name] = Target(None, arrival, str(error))

    def forget_unusable_targets(self, now: int) -> None:
        for name, target in self._live_targets().items():
            if self._fault(name, target, now):
                self._targets.pop(name)
        self._pin_free_feet()

    def set_bases(self, bases: Sequence[str]) -> None:
        """Change the bases, or raise BodyToolsError. A link that is let go keeps its pose until told."""
        model = self.model
        released = model.released(self._tracker.bases, bases)
        self._tracker.set_bases(bases)
        self._read_stance()
        for link in model.links:
            if self._is_on(link, released):
                self._targets.pop(link, None)
        self._pin(released)

    def set_checker(self, checker: CollisionChecker) -> None:
        self._tracker.set_checker(checker)
        self._read_stance()

    def check_bases(self) -> None:
        """Raise RequestError if TF does not have the bases where the commands take them to be."""
        bases, most = self._tracker.bases, self.model.settings.max_base_drift
        distance, angle = base_drift(self._command, self._states.current(self.model.body), bases)
        if max(distance, _LEVER * angle) > most:
            raise RequestError(
                "base_moved",
                f"the base '{bases[0]}' has moved by {distance:.3f} m and {angle:.3f} rad in "
                f"'{self._states.world_frame}'; max_base_drift allows {most:g} m or {most / _LEVER:g} rad",
            )

    def describe(self, status: TrackerStatus) -> None:
        status.state = TrackerStatus.HOLDING if self._why_holding else TrackerStatus.TRACKING
        status.message = f"holding: {self._why_holding}" if self._why_holding else "tracking"
        status.active, status.following_error = self._active, self._following_error
        fill_pose(status.root_pose, self._command.T_world_root)
        if (step := self._step) is not None:
            status.position_errors = np.where(self._active, step.position_errors, math.nan).tolist()
            status.orientation_errors = np.where(self._active, step.orientation_errors, math.nan).tolist()
            status.position_error, status.orientation_error = step.position_error, step.orientation_error
            status.limited_by = [str(limit) for limit in step.limited_by]

    def _pin_free_feet(self) -> None:
        """A foot with no target would go to the rest pose, and perhaps through the floor."""
        self._pin([foot.link for foot in self.model.body.feet if foot.link not in self._tracker.bases])

    def _pin(self, links: Sequence[str]) -> None:
        """Give each tracked frame on these links its present pose as a target, unless it has one."""
        body, command = self.model.body, self._command
        for name in self.model.links:
            if self._is_on(name, links):
                self._targets.setdefault(
                    name, Target(body.frame_pose(name, command.q, command.T_world_root), None)
                )

    def _read_stance(self) -> None:
        model, tracker = self.model, self._tracker
        self._needed = {*model.joints, *tracker.required_joints}
        self._on_bases = {link for link in model.links if self._is_on(link, tracker.bases)}
        # The passive joints of a loop are seldom measured, and the tracker has worked them out.
        unmeasured = set(self._measured.assumed).intersection(model.body.passive_joint_names)
        others = set(tracker.required_joints).difference(tracker.movable_joints, model.joints, unmeasured)
        self._other_slots = np.array([model.body.joint_index(name) for name in others], np.intp)

    def _live_targets(self) -> dict[str, Target]:
        """The library would let go of a base that has a target. Here only `set_bases` does that."""
        return {name: target for name, target in self._targets.copy().items() if name not in self._on_bases}

    def _follow_other_joints(self, now: int) -> None:
        changes = np.abs((self._measured.q - self._command.q) / self.model.units)[self._other_slots]
        is_due = abs(now - self._last_followed) >= _NANOSECONDS_BETWEEN_FOLLOWS
        if is_due and changes.max(initial=0.0) > _LEAST_FOLLOWED_CHANGE:
            q = self._tracker.q
            q[self._other_slots] = self._measured.q[self._other_slots]
            self._tracker.follow(q)
            self._last_followed = now

    def _check_measurements(self) -> None:
        model, command = self.model, self._command
        measured = self._measured = self._states.current(model.body, T_world_root=IDENTITY)
        try:
            self._states.require(measured, self._needed, always=True)
        except RequestError as error:
            raise RequestError("stale_state", str(error)) from None
        gaps = measured.q - command.q
        # A driver may wrap the angle of a joint that has no limits.
        gaps = np.where(self._turns_freely, (gaps + math.pi) % math.tau - math.pi, gaps)
        errors = np.abs(gaps / model.units)[self._slots]
        worst = int(errors.argmax())
        slot, most = self._slots[worst], model.settings.max_following_error
        self._following_error = abs(float(gaps[slot]))
        if errors[worst] > most:
            raise RequestError(
                "following_error",
                f"joint '{model.joints[worst]}' is measured at {measured.q[slot]:.3f}, and commanded to "
                f"{command.q[slot]:.3f}; max_following_error allows {most * model.units[slot]:g}",
            )

    def _world_pose(self, frame_id: str, stamp: int) -> Array:
        """The body's own frames are as commanded, so that the driver's lag does not feed back."""
        frames, state = self.model.frames, self._command
        if frame_id and not self._states.world_frame and not frames.is_own(frame_id):
            # TF gives this frame from the measured root, which lags behind the commanded one.
            state = standing_as(state, self._measured.q, self._tracker.bases)
        return frames.world_pose(state, frame_id, stamp)

    def _fault(self, name: str, target: Target, now: int) -> str:
        whose, timeout = f"'{name}'" if name else "the centre of mass", self.model.settings.target_timeout
        if target.fault:
            return f"the target of {whose} cannot be used: {target.fault}"
        if target.time is not None and (age := abs(now - target.time) * 1e-9) > timeout:
            return f"the target of {whose} is stale: {age:.2f} s old, and target_timeout is {timeout:g}"
        return ""

    def _is_on(self, name: str, links: Sequence[str]) -> bool:
        return name != CENTER_OF_MASS and self.model.body.frames[name].link in links
