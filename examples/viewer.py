"""Show a motion in the browser, with its faults marked. This needs the extra `viewer`."""

import sys

import numpy as np

import body_tools
from body_tools.geometry.primitives import Box
from body_tools.viewer import Viewer

body = body_tools.load(body_tools.DEMO_MODEL)
checker = body_tools.CollisionChecker(body).with_body(
    "shelf", Box((0.3, 0.8, 0.03)), (0.45, 0, 1, 0, 0, 0, 1)
)
raised = body.configuration({"R_SHOULDER_P": -2.0}, base=body.standard_pose)

with Viewer(checker) as viewer:
    report = viewer.play(np.linspace(body.standard_pose, raised, 100), dt=0.03)
    for stretch in report.stretches:
        print(stretch)
    print(f"Open {viewer.url} in a browser.")
    if sys.stdin.isatty():
        input("Press Enter to stop.")
    print(f"The page showed the right shoulder at {viewer.q[body.joint_index('R_SHOULDER_P')]:.2f} rad")
