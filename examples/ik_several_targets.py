"""Reach with both hands at once, while both feet stay where they are and nothing collides."""

import numpy as np

import body_tools

np.set_printoptions(precision=3, suppress=True)

body = body_tools.load(body_tools.DEMO_MODEL)
hands, feet = ["L_WRIST_R", "R_WRIST_R"], ["L_ANKLE_R", "R_ANKLE_R"]
solver = body_tools.IKSolver(body, hands, bases=feet, position_only=True)

result = solver.solve([(0.4, 0.2, 0.7), (0.4, -0.2, 0.7)], avoid_collisions=True)
print(f"{result.message}: {len(result.moved_joints)} joints moved")

# The bases are not the root, so the root has moved. Use q together with T_world_root.
print("The waist is at", result.T_world_root[:3, 3])
for link in hands:
    print(link, "is at", body.frame_pose(link, result.q, result.T_world_root)[:3, 3])
for link in feet:
    shift = body.frame_pose(link, result.q, result.T_world_root) - body.frame_pose(link, body.standard_pose)
    print(f"{link} has moved by {np.linalg.norm(shift[:3, 3]):.3f} m")
