"""Check poses for self-collision, measure distances, and ask why a pair is not checked."""

import body_tools
from body_tools.collision import CollisionRule

body = body_tools.load(body_tools.DEMO_MODEL)
checker = body_tools.CollisionChecker(body)
print(len(checker.pairs), "pairs are checked")

standing = body.standard_pose
print("Standing:", checker.colliding(standing))
for near in checker.within(standing, margin=0.03):
    print(f"  {near.first} is {near.distance:.3f} m from {near.second}")

crossed = body.configuration({"L_HIP_R": -0.4}, base=standing)
print("Legs crossed:", checker.colliding(crossed))

# A checker never changes. Adding a rule gives a new one.
lenient = checker.with_rules([CollisionRule("disabled_link_group", ("L_KNEE", "R_KNEE"))])
print("With one more rule, the knees are", lenient.explain("L_KNEE", "R_KNEE").reason)
