"""Follow two moving targets with the whole body, and draw the motion as a moving picture."""

from collections import Counter
from itertools import product

import numpy as np
from PIL import Image
from scipy.interpolate import PchipInterpolator

import body_tools
from body_tools.geometry.appearance import Appearance
from body_tools.geometry.primitives import Sphere
from body_tools.geometry.shapes import Shape
from body_tools.geometry.transforms import transform
from body_tools.scene import SceneNode, ShapeDrawer

body = body_tools.load(body_tools.DEMO_MODEL)
hands = ["L_WRIST_R", "R_WRIST_R"]
tracker = body_tools.Tracker(
    body, hands, keep_balance=True, position_only=True, max_velocity=3, max_acceleration=20
)

# The targets go up, down to the knees, through the body, and then out of reach.
home = [body.frame_pose(hand, tracker.q)[:3, 3] for hand in hands]
stops = [
    home,
    [(0.3, 0.3, 1.5), (0.3, -0.3, 1.5)],
    [(0.35, 0.25, 0.5), (0.35, -0.25, 0.5)],
    [(0.3, 0.3, 1.1), (0.0, 0.05, 1.1)],
    [(0.45, 1.0, 1.1), (0.35, -0.1, 1.1)],
    home,
    home,
]
dt = 0.01
targets = PchipInterpolator(1.5 * np.arange(len(stops)), stops)(np.arange(0, 9, dt))

steps = [tracker.step(each, dt) for each in targets]

limits = Counter(kind for step in steps for kind in {each.kind for each in step.limited_by})
print(f"Steps held back by collisions: {limits['collision']}, by balance: {limits['balance']}")
print(f"Least support margin: {min(step.support_margin for step in steps):.3f} m")
report = body_tools.check_trajectory(body, [step.q for step in steps], dt, [s.T_world_root for s in steps])
print(f"The motion passes its check: {report.ok}")
print(f"The posture is home to {np.abs(tracker.q - body.standard_pose).max():.2f} rad")

# The camera fits all that is drawn, so specks at the corners of the space keep it still.
specks = [
    Shape(Sphere(1e-4), transform(corner)) for corner in product((-0.2, 0.4), (-0.4, 0.9), (-0.002, 1.55))
]
orange = Appearance(diffuse=(1.0, 0.45, 0.0))
pictures = []
for step, points in zip(steps[::10], targets[::10], strict=True):
    balls = [Shape(Sphere(0.055), transform(point), orange) for point in points]
    scene = SceneNode("world", drawer=ShapeDrawer(specks + balls))
    scene.add(body.scene_tree(step.q, step.T_world_root))
    pictures.append(Image.fromarray(body_tools.render(scene, size=(280, 300)).pixels))
palette = pictures[0].quantize(64, Image.FASTOCTREE)
pictures = [each.quantize(palette=palette, dither=0) for each in pictures]
pictures[0].save("tracking.gif", save_all=True, append_images=pictures[1:], duration=100, loop=0)
print("Wrote tracking.gif")
