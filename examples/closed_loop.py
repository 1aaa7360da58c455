"""Move a four-bar linkage, whose loop IK keeps closed."""

from pathlib import Path

import numpy as np

import body_tools
from body_tools.kinematics import close_loops

# Only the crank has an id. The coupler and the rocker are passive, and an extra joint pins them together.
Path("four_bar.body").write_text("""
format: ChoreonoidBody
format_version: 2.0
links:
  - { name: ground, mass: 1 }
  - { name: crank, parent: ground, joint_type: revolute, joint_id: 0, mass: 1 }
  - { name: coupler, parent: crank, joint_type: revolute, translation: [0, 0.2, 0], mass: 1 }
  - { name: rocker, parent: ground, joint_type: revolute, translation: [0.3, 0, 0], joint_range: 45, mass: 1 }
extra_joints:
  - { link1_name: coupler, link2_name: rocker, joint_type: hinge, axis: [0, 0, 1],
      translation_in_link1: [0.3, 0, 0], translation_in_link2: [0, 0.2, 0] }
""")
body = body_tools.load("four_bar.body")
solver = body_tools.IKSolver(body, "coupler", position_only=True)

result = solver.solve((-0.1, 0.17320508, 0))
print(f"{result.message}: {', '.join(body.joint_names)} at {np.degrees(result.q).round(1)} degrees")

# The crank alone could go there, but the rocker stops at 45 degrees.
print(solver.solve((-0.17320508, 0.1, 0)).message)

measured = body.configuration({"crank": np.radians(-20)})
print(f"From the crank's encoder alone: {np.degrees(close_loops(body, measured)).round(1)}")
