"""Reach far with the centre of mass over the feet, and circle a hand without the posture drifting."""

import numpy as np

import body_tools

body = body_tools.load(body_tools.DEMO_MODEL)
balance, rest = body_tools.Balance(body), body.standard_pose
solver = body_tools.IKSolver(body, "L_WRIST_R", bases=balance.feet, position_only=True)

far, middle = (0.7, 0.2, 0.8), balance.zmp_target("middle")[:2]
plain = solver.solve(far)
balanced = solver.solve(far, center_of_mass=middle, rest_pose=rest)
for name, result in (("Plain", plain), ("In balance", balanced)):
    print(f"{name}: {result.message}, margin {balance.support(result.q, result.T_world_root).margin:.3f} m")

angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
lap = [(0.4, 0.2 + 0.15 * np.sin(angle), 0.9 + 0.15 * np.cos(angle)) for angle in angles]
for name, rest_pose in (("without a rest pose", None), ("with it", rest)):
    q = solver.solve_path(lap * 30, center_of_mass=middle, rest_pose=rest_pose).q
    print(f"Drift in 30 laps, {name}: {np.abs(q[-24] - q[0]).max():.3f} rad")
