"""Draw a pose to a PNG file with its colliding links in red, and find the link at a pixel."""

import body_tools
from body_tools.pictures import View

body = body_tools.load(body_tools.DEMO_MODEL)
q = body.configuration({"L_HIP_R": -0.25, "R_SHOULDER_P": -1.4}, base=body.standard_pose)
colliding = body_tools.CollisionChecker(body).colliding(q)

picture = body_tools.render(
    body, q, size=(640, 480), view=View(azimuth=0.5), frames=["R_WRIST_R"], colliding=colliding
)
picture.save("robot.png")
print("Wrote robot.png")

x, y = picture.project(body.frame_pose("head_camera", q)[:3, 3])
print(f"Pixel ({x:.0f}, {y:.0f}) shows {picture.pick(x, y).name}")
