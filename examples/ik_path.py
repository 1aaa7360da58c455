"""Draw a circle with one hand, with no jump from one pose to the next."""

import numpy as np

import body_tools

body = body_tools.load(body_tools.DEMO_MODEL)
solver = body_tools.IKSolver(body, "L_WRIST_R", position_only=True)

circle = [(0.3, 0.2 + 0.1 * np.sin(t), 1.0 + 0.1 * np.cos(t)) for t in np.linspace(0, 2 * np.pi, 100)]
start = solver.solve(circle[0]).q

# Each target is seeded with the answer before it. The path stops rather than jump.
path = solver.solve_path(circle, seed=start, max_joint_step=0.1)
print(f"Circle: {path.message}, {len(path.q)} poses, largest step {path.largest_joint_step:.3f} rad")

line = np.linspace(circle[0], (1.5, 0.2, 1.1), 100)
path = solver.solve_path(line, seed=start)
print(f"Line: stopped at target {path.failed_index} of {len(line)}, because of {path.reason}")
