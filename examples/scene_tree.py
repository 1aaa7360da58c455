"""Build a lamp as a scene tree, bend it to a point with CCD, and select a part of it with a ray."""

import numpy as np

from body_tools.geometry.primitives import Box, Sphere
from body_tools.geometry.shapes import Shape
from body_tools.geometry.transforms import transform
from body_tools.scene import Hinge, SceneNode, ShapeDrawer
from body_tools.scene.ik import solve_ccd

np.set_printoptions(precision=3, suppress=True)

rod = ShapeDrawer([Shape(Box((0.02, 0.02, 0.3)), transform((0, 0, 0.15)))])
rod_end = transform((0, 0, 0.3))
bend = Hinge(axis=(0, 1, 0), lower=-2.0, upper=2.0)

lamp = SceneNode("swivel", constraint=Hinge(axis=(0, 0, 1)))
lower = lamp.add(SceneNode("lower arm", drawer=rod, constraint=bend))
upper = lower.add(SceneNode("upper arm", rod_end, rod, bend))
bulb = upper.add(SceneNode("bulb", rod_end, ShapeDrawer([Shape(Sphere(0.05))])))
print(f"The lamp fits in a sphere of {lamp.bounding_radius():.2f} m")

# Cyclic coordinate descent moves the nodes of a path, so as to place the origin of the last one.
miss = solve_ccd([lamp, lower, upper, bulb], target=(0.3, 0.2, 0.25))
print(f"The bulb is at {bulb.world_pose()[:3, 3]}, {miss:.4f} m from the target")

hit = lamp.select(origin=(0.3, 0.2, 0), direction=(0, 0, 1))[0]
print(f"A ray from below meets {' / '.join(hit.path)} after {hit.distance:.2f} m")
