"""Put another body in the world, and check a whole motion against it."""

import body_tools
from body_tools.geometry.transforms import transform

SHELF = """
<robot name="shelf">
  <link name="board">
    <collision><geometry><box size="0.3 0.8 0.01"/></geometry></collision>
  </link>
</robot>
"""

body = body_tools.load(body_tools.DEMO_MODEL)
shelf = body_tools.load_urdf(SHELF)
checker = body_tools.CollisionChecker(body).with_body("shelf", shelf, transform((0.5, 0, 1.1)))

arm_down = body.standard_pose
arm_up = body.configuration({"L_SHOULDER_P": -2.2}, base=arm_down)
print("Arm down:", checker.colliding(arm_down))
print("Arm up:", checker.colliding(arm_up))

# Both ends are free, but the way between them is not. The check cannot step over a thin board.
contact = checker.motion_collision(arm_down, arm_up)
print(f"On the way, {contact.first} meets {contact.second} at {contact.fraction:.0%} of the motion")

farther = checker.with_body_moved("shelf", transform((1.0, 0, 1.1)))
print("With the shelf farther off:", farther.motion_collision(arm_down, arm_up))
