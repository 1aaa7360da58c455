"""Tasks and limits in Python."""

import numpy as np
import pytest
from ik_models import HANDS, MANNEQUIN, X, Z, pose
from tracking_runs import DT, Run, home, humanoid

from body_tools import IKError, Tracker
from body_tools.kinematics import Configuration, Limit, LookAtTask, RelativeFrameTask, Task


class Ceiling(Limit):
    frames = HANDS[:1]

    def __init__(self, height):
        self.height = height

    def compute_margin(self, configuration):
        return self.height - configuration.frame_pose(HANDS[0])[2, 3]

    def compute_jacobian(self, configuration):
        return -configuration.jacobian(HANDS[0])[2]


def between_hands(q, root=None):
    left, right = (MANNEQUIN.frame_pose(hand, q, root) for hand in HANDS)
    return np.linalg.inv(left) @ right


@pytest.mark.parametrize("kind", ["point", "frame", "relative"])
def test_a_tasks_jacobian_is_its_errors_derivative(kind):
    random = np.random.default_rng(0)
    q, root = random.uniform(-1, 1, 30), pose((1, 2, 3), (0.3, 0.2, 1))
    task = {
        "point": LookAtTask("HEAD", (2, 1, 3), (1, 0, 1)),
        "frame": LookAtTask("HEAD", HANDS[0]),
        "relative": RelativeFrameTask(HANDS[1], HANDS[0], between_hands(q)),
    }[kind]

    def error(change):
        moved = pose(turn=change[3:6]) @ root
        moved[:3, 3] = root[:3, 3] + change[:3]
        return task.compute_error(Configuration(MANNEQUIN, q + change[6:], moved))

    rates = np.transpose([(error(change) - error(-change)) / 2e-6 for change in 1e-6 * np.eye(36)])
    assert task.compute_jacobian(Configuration(MANNEQUIN, q, root)) == pytest.approx(rates, abs=1e-7)


def test_the_head_looks_at_a_hand_that_keeps_its_target():
    tracker = humanoid(tasks=[LookAtTask("HEAD", HANDS[0])])
    run = Run(tracker)
    assert run.hold(home(tracker, (0.3, 0, 0.35)), 4).position_error < 1e-3
    head, hand = run.poses_of("HEAD")[-1], run.poses_of(HANDS[0])[-1]
    way = (hand - head)[:3, 3]
    assert head[:3, 0] @ way / np.linalg.norm(way) > np.cos(0.01)


def test_a_tracker_of_tasks_alone_follows_a_target_that_is_reassigned():
    task = LookAtTask("HEAD", (5, 0, 1.4))
    run = Run(Tracker(MANNEQUIN, [], "CHEST", tasks=[task]))
    assert run.tracker.movable_joints == ("NECK_Y", "HEAD")
    task.target = (5, 5, 1.4)
    assert run.hold(None, 1).q[MANNEQUIN.joint_index("NECK_Y")] == pytest.approx(np.pi / 4, abs=0.01)


def test_the_other_hand_carries_a_box_along():
    grip = between_hands(MANNEQUIN.standard_pose)
    tracker = humanoid(HANDS[0], tasks=[RelativeFrameTask(HANDS[1], HANDS[0], grip)])
    run, start = Run(tracker), home(tracker)[0]
    for share in np.linspace(0, 1, 150):
        step = run.step(pose(share * np.array([0.2, 0.05, 0.15]), 0.2 * share * Z) @ start)
        assert between_hands(step.q) == pytest.approx(grip, abs=1e-3)
    assert step.position_error < 1e-3


@pytest.mark.parametrize("acceleration", [None, 20])
def test_a_users_limit_holds_and_is_named(acceleration):
    start = home(humanoid())
    ceiling = Ceiling(start[0, 2, 3] + 0.1)
    run = Run(humanoid(limits=[ceiling], max_acceleration=acceleration))
    step = run.hold(pose(0.3 * Z + 0.1 * X) @ start, 2)
    assert ceiling.height - 0.001 < run.poses_of(HANDS[0])[:, 2, 3].max() <= ceiling.height
    assert "limit: Ceiling" in step.limited_by
    run.assert_within_limits(acceleration=acceleration or np.inf)
    ceiling.height -= 0.05
    run.hold(pose(0.3 * Z) @ start, 2)
    assert run.poses_of(HANDS[0])[-1, 2, 3] <= ceiling.height


@pytest.mark.parametrize(
    "error, jacobian, weight, cause",
    [
        ([np.nan], np.zeros((1, 36)), 1, "error of Faulty holds a non-finite"),
        ([0], np.zeros((1, 30)), 1, r"shape \(1, 36\)"),
        ("far", np.zeros((1, 36)), 1, "must be numbers"),
        ([0], np.zeros((1, 36)), (1, 1), "2 weights for 1 errors"),
        ([0], np.zeros((1, 36)), -1, "must not be negative"),
    ],
)
def test_a_faulty_task_is_named_and_moves_nothing(error, jacobian, weight, cause):
    fields = {"compute_error": lambda *_: error, "compute_jacobian": lambda *_: jacobian, "weight": weight}
    tracker = humanoid(tasks=[type("Faulty", (Task,), fields)()])
    with pytest.raises(IKError, match=cause):
        tracker.step(home(tracker, 0.1 * X), DT)
    assert (tracker.q == MANNEQUIN.standard_pose).all()
