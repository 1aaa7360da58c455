"""Stand on a floor with a pole in one hand, and see the pole hit a shelf that the empty hand would miss."""

import numpy as np

import body_tools
from body_tools.geometry.primitives import Box
from body_tools.geometry.transforms import transform

body = body_tools.load(body_tools.DEMO_MODEL)
standing = body.standard_pose
raised = body.configuration({"L_SHOULDER_P": -1.4}, standing)

room = body_tools.CollisionChecker(body).with_body("floor", Box((4, 4, 0.1)), transform((0, 0, -0.05)))
room = room.with_body("shelf", Box((0.3, 1, 0.02)), transform((0.9, 0, 1.1)))
for foot in body.feet:
    room = room.with_allowed(foot.link, "floor")
holding = room.with_attached("pole", Box((0.03, 0.03, 0.5)), "L_WRIST_R", transform((0, 0, -0.35)), mass=2.0)

print("Standing:", holding.colliding(standing))
print("Raising the empty hand:", room.motion_collision(standing, raised))
contact = holding.motion_collision(standing, raised)
print(f"Raising the pole: {contact.first} meets {contact.second} at {contact.fraction:.0%}")

shift = holding.body_with_attached.center_of_mass(standing) - body.center_of_mass(standing)
print(f"The pole moves the centre of mass by {1000 * np.linalg.norm(shift):.0f} mm")
