"""Runs a tracker, and judges its motion by queries that share no code with its steps."""

import numpy as np
from ik_models import FEET, HANDS, MANNEQUIN
from scipy.spatial.transform import Rotation

from body_tools import Balance, Tracker

DT = 0.01
G1 = "humanoids/g1/g1.yaml"


def humanoid(links=HANDS, body=MANNEQUIN, **options):
    return Tracker(body, links, FEET, **options)


def home(tracker, shift=(0, 0, 0)):
    """The present poses of the tracker's links, shifted in the world."""
    poses = np.array(
        [tracker.body.frame_pose(link, tracker.q, tracker.T_world_root) for link in tracker.links]
    )
    poses[:, :3, 3] += shift
    return poses


def wandered(poses, random, reach):
    moved = poses.copy()
    moved[:, :3, 3] += reach * random.normal(size=(len(poses), 3))
    moved[:, :3, :3] = (
        Rotation.from_rotvec(0.5 * random.normal(size=(len(poses), 3))).as_matrix() @ poses[:, :3, :3]
    )
    return moved


class Run:
    """Records the steps of a tracker from its present state on."""

    def __init__(self, tracker, dt=DT):
        self.tracker, self.body, self.dt, self.steps = tracker, tracker.body, dt, []
        self._start = tracker.q, tracker.T_world_root, tracker.velocity

    def hold(self, targets, seconds, **more):
        for _ in range(round(seconds / self.dt)):
            self.step(targets, **more)
        return self.steps[-1]

    def step(self, targets, **more):
        self.steps.append(self.tracker.step(targets, self.dt, **more))
        return self.steps[-1]

    @property
    def q(self):
        return np.array([self._start[0], *(step.q for step in self.steps)])

    @property
    def roots(self):
        return np.array([self._start[1], *(step.T_world_root for step in self.steps)])

    @property
    def velocities(self):
        return np.diff(self.q, axis=0) / self.dt

    @property
    def accelerations(self):
        return np.diff([self._start[2], *self.velocities], axis=0) / self.dt

    def poses_of(self, frame):
        return self.body.frame_pose(frame, self.q, self.roots)

    def slip(self, frame):
        poses = self.poses_of(frame)
        return np.abs(poses - poses[0]).max()

    def margins(self, every=10, feet=None, checker=None):
        balance = Balance(self.body, checker)
        stances = zip(self.q[::every], self.roots[::every], strict=True)
        return np.array([balance.support(q, root, feet).margin for q, root in stances])

    def chatter(self):
        """The number of steps at which a joint that is moving turns back for the third time in a row."""
        before, after = self.velocities[:-1], self.velocities[1:]
        turns = (before * after < 0) & (np.minimum(abs(before), abs(after)) > 0.05)
        return int((turns[:-2] & turns[1:-1] & turns[2:]).any(axis=1).sum())

    def assert_within_limits(self, speed=None, acceleration=np.inf):
        body, q = self.body, self.q
        assert (q >= body.lower_limits).all() and (q <= body.upper_limits).all()
        fastest = [joint.velocity_upper for joint in body.joints] if speed is None else speed
        assert (np.abs(self.velocities) <= np.add(fastest, 1e-9)).all()
        assert np.abs(self.velocities - [step.velocity for step in self.steps]).max() < 1e-9
        assert np.abs(self.accelerations).max() <= acceleration + 1e-6
        assert max(map(self.slip, self.tracker.bases), default=0) < 1.5e-6

    def assert_clear(self, checker, clearance=0.01, every=1):
        assert (
            checker.batch_distance(self.q[::every], self.roots[::every], threads=1).min() > clearance - 0.001
        )
