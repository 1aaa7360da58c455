"""Carry a box in two hands, look at it, and keep it above a table, with tasks and a limit of one's own."""

import numpy as np

import body_tools
from body_tools.geometry.transforms import inverse
from body_tools.kinematics import Limit, LookAtTask, RelativeFrameTask

LEFT, RIGHT, TABLE_HEIGHT = "L_WRIST_R", "R_WRIST_R", 0.95


class AboveTable(Limit):
    frames = (LEFT, RIGHT)

    def compute_margin(self, configuration):
        return [configuration.frame_pose(hand)[2, 3] - TABLE_HEIGHT for hand in self.frames]

    def compute_jacobian(self, configuration):
        return [configuration.jacobian(hand)[2] for hand in self.frames]


body = body_tools.load(body_tools.DEMO_MODEL)
holding = body.configuration({"L_ELBOW": -1.5, "R_ELBOW": -1.5}, body.standard_pose)
target = body.frame_pose(LEFT, holding)
grip = inverse(target) @ body.frame_pose(RIGHT, holding)

tasks = [RelativeFrameTask(RIGHT, LEFT, grip), LookAtTask("HEAD", LEFT, weight=0.01)]
tracker = body_tools.Tracker(body, LEFT, tasks=tasks, limits=[AboveTable()], rest_pose=holding)
tracker.reset(holding)

# Only the left hand has a target, which goes forward, and down through the table.
for _ in range(200):
    target[:3, 3] += 0.0005, 0, -0.001
    step = tracker.step(target, dt=0.01)

left, right = (body.frame_pose(hand, step.q, step.T_world_root) for hand in (LEFT, RIGHT))
print(f"The left hand stops at a height of {left[2, 3]:.2f} m, held back by", *step.limited_by)
print(f"The right hand is {np.linalg.norm((left @ grip - right)[:3, 3]):.3f} m from its grip")
