"""Use a Jacobian to find a hand's velocity, and the joint torques that hold a load in it."""

import numpy as np

import body_tools

body = body_tools.load(body_tools.DEMO_MODEL)
q = body.standard_pose
J = body.jacobian("L_WRIST_R", q)

velocities = np.zeros(len(q))
velocities[body.joint_index("L_ELBOW")] = -1.0
print(f"The elbow at 1 rad/s moves the wrist at {np.linalg.norm(J[:3] @ velocities):.2f} m/s")

torques = J[:3].T @ (0, 0, 2 * 9.81)
print(f"Holding 2 kg takes {abs(torques[body.joint_index('L_ELBOW')]):.1f} N m at the elbow")

# With a floating root, the first six columns are for the root's own velocity.
J_com = body.com_jacobian(q, floating=True)
print("Centre of mass:", J_com.shape)
print("For 1,000 poses:", body.jacobian("l_sole", np.tile(q, (1000, 1))).shape)
