"""Solve IK for one target, and see what a target out of reach gives."""

import body_tools

body = body_tools.load(body_tools.DEMO_MODEL)
solver = body_tools.IKSolver(body, "l_sole")  # keep it: making one costs far more than a solve

target = body.frame_pose("l_sole", body.standard_pose)
target[:3, 3] += (0.1, 0, 0.05)  # a step forward and up
result = solver.solve(target, seed=body.standard_pose)
print("Step:", result.message)
for name in result.moved_joints:
    print(f"  {name:10} {result.q[body.joint_index(name)]:6.3f} rad")
print(f"The sole is now {body.frame_pose('l_sole', result.q)[2, 3]:.3f} m above the floor")

# A miss is a result, not an error. It holds the best pose that was found.
target[0, 3] += 2
result = solver.solve(target, seed=body.standard_pose)
print(f"Leap: {result.reason}, by {result.position_error:.1f} m")
