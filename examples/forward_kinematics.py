"""Compute the poses of links and frames, and the centre of mass, from joint values."""

import numpy as np

import body_tools
from body_tools.geometry.transforms import inverse, rpy_from_rotation, transform

np.set_printoptions(precision=3, suppress=True)

body = body_tools.load(body_tools.DEMO_MODEL)
q = body.configuration({"L_HIP_P": -0.8, "L_KNEE": 1.2}, base=body.standard_pose)

T_world_links = body.fk(q)
print("All links:", T_world_links.shape)
print("Left knee:", T_world_links[body.link_index("L_KNEE"), :3, 3])

# A frame is a link, a device, a camera's optical frame or a sole. T_a_b is the pose of b in a.
T_world_left = body.frame_pose("l_sole", q)
T_right_left = inverse(body.frame_pose("r_sole", q)) @ T_world_left
print("Left sole from the right one:", T_right_left[:3, 3])
print("Its roll, pitch and yaw:", np.array(rpy_from_rotation(T_right_left[:3, :3])))

# The root link is where the file puts it, unless the call says otherwise.
print("Centre of mass:", body.center_of_mass(q))
print("The same, 2 m ahead:", body.center_of_mass(q, transform((2, 0, 0)) @ body.T_world_root))
