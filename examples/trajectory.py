"""Check a whole trajectory, repair it, and draw its margins over time."""

import numpy as np

import body_tools
from body_tools.geometry.primitives import Sphere
from body_tools.kinematics.trajectory import draw_margins

body = body_tools.load(body_tools.DEMO_MODEL)

# In three seconds the left arm is raised, and the head nods further than it can.
dt = 0.02
phase = np.linspace(0, np.pi, 150)
poses = np.tile(body.standard_pose, (len(phase), 1))
poses[:, body.joint_index("L_SHOULDER_P")] -= 0.9 * (1 - np.cos(phase))
poses[:, body.joint_index("HEAD")] += 0.85 * np.sin(phase) ** 8

# A lamp hangs where the hand is half way up.
T_world_lamp = body.frame_pose("L_WRIST_R", poses[75])
checker = body_tools.CollisionChecker(body).with_body("lamp", Sphere(0.05), T_world_lamp)

before = body_tools.check_trajectory(body, poses, dt, checker=checker, measure_clearance=True)
print(*before.stretches, sep="\n")

repair = body_tools.repair_trajectory(body, poses, dt, checker=checker)
first, last = repair.changed_frames[[0, -1]]
print(f"Mended: {repair.report.ok}")
print(f"Frames {first} to {last} changed, by at most {np.abs(repair.poses - poses).max():.2f} rad")

after = body_tools.check_trajectory(
    body, repair.poses, dt, repair.T_world_root, checker, measure_clearance=True
)
draw_margins(after, before).save("margins.png")
print("Wrote margins.png")
