"""Load a MuJoCo scene, and use its robot like any other: FK, IK and collisions."""

from pathlib import Path

import body_tools

Path("arm.xml").write_text("""
<mujoco model="arm">
  <default>
    <joint axis="0 1 0" range="-150 150"/>
    <geom type="capsule" size="0.02"/>
  </default>
  <worldbody>
    <light pos="0 0 3"/>
    <geom name="floor" type="plane" size="1 1 0.1"/>
    <body name="column">
      <geom fromto="0 0 0 0 0 0.5"/>
      <body name="upper" pos="0 0 0.55">
        <joint name="pan" axis="0 0 1"/>
        <joint name="lift"/>
        <geom fromto="0 0 0 0.3 0 0"/>
        <body name="lower" pos="0.3 0 0">
          <joint name="elbow"/>
          <geom fromto="0 0 0 0.3 0 0"/>
          <site name="tip" pos="0.3 0 0"/>
        </body>
      </body>
    </body>
  </worldbody>
  <contact><exclude body1="column" body2="upper"/></contact>
  <keyframe><key name="home" qpos="0 -0.5 1"/></keyframe>
</mujoco>
""")

body = body_tools.load("arm.xml")
print(body.warnings[0].cause)
print(f"{body.mass:.2f} kg from its geoms, with the joints {', '.join(body.joint_names)}")

# The keyframe "home" is the standard pose, and a site is a frame.
print("The tip is at", body.frame_pose("tip", body.standard_pose)[:3, 3].round(3))
result = body_tools.IKSolver(body, "tip", position_only=True).solve((0.3, 0.3, 0.4), avoid_collisions=True)
print("IK:", result.message)

# The checked pairs are those that MuJoCo's contact filters leave.
checker = body_tools.CollisionChecker(body)
print("Folded:", checker.colliding(body.configuration({"lift": 0.6, "elbow": 2.3})))
