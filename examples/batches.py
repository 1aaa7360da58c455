"""Run FK, collision checks and IK on many poses in one call each."""

import numpy as np

import body_tools

body = body_tools.load(body_tools.DEMO_MODEL)
rng = np.random.default_rng(0)
poses = rng.uniform(body.lower_limits, body.upper_limits, (2000, len(body.joints)))

print("All links:", body.fk(poses).shape)
print("Centres of mass:", body.center_of_mass(poses).shape)

collides = body_tools.CollisionChecker(body).batch_collides(poses)
print(f"{collides.mean():.0%} of the random poses collide")

# These targets come from FK with the waist in place, so each one is within reach.
targets = body.frame_pose("L_WRIST_R", poses[~collides][:100])
results = body_tools.IKSolver(body, "L_WRIST_R", bases="WAIST").solve_many(targets)
print(f"IK solved {sum(result.success for result in results)} of {len(targets)} targets")
