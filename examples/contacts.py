"""Watch contacts along a motion with a stream, and use their gradients to move out of an overlap."""

import numpy as np

import body_tools

body = body_tools.load(body_tools.DEMO_MODEL)
checker = body_tools.CollisionChecker(body)
stream = checker.stream(margin=0.02)

crossed = body.configuration({"L_HIP_R": -0.25}, body.standard_pose)
for step, q in enumerate(np.linspace(body.standard_pose, crossed, 100)):
    if (contacts := stream.contacts(q)) and contacts[0].distance <= 0:
        print(f"{contacts[0].first} and {contacts[0].second} touch at step {step}")
        break

deepest = stream.contacts(crossed)[0]
print(f"At the end, {deepest.first} and {deepest.second} are {-1000 * deepest.distance:.0f} mm deep")

# Each step is the least change of the joints that would bring every near pair to 12 mm.
q = crossed
for _ in range(10):
    near = [contact for contact in stream.contacts(q) if contact.distance < 0.012]
    wanted = [0.012 - contact.distance for contact in near]
    if near:
        q = q + np.linalg.lstsq(checker.distance_gradients(near, q), wanted, rcond=1e-3)[0]
print(f"After 10 steps the nearest pair is {1000 * stream.nearest(q).distance:.0f} mm apart")
