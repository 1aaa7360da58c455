"""Shift the weight onto one foot so that the other can be lifted, and widen the stance."""

import body_tools

body = body_tools.load(body_tools.DEMO_MODEL)
balance = body_tools.Balance(body)

# The margin is the distance of the centre of mass from the edge of the support polygon: positive inside.
print(f"Margin on both feet: {balance.support().margin:.3f} m")
print(f"Margin on the left foot alone: {balance.support(feet='left').margin:.3f} m")

shifted = balance.move_center_of_mass("left")
support = balance.support(shifted.q, shifted.T_world_root, feet="left")
print(f"Shift to the left: {shifted.message}, and that margin is now {support.margin:.3f} m")
x, y, _ = balance.zmp_target("left")
print(f"ZMP target under the left foot: x = {x:.3f}, y = {y:.3f}")

wide = balance.set_stance_width(0.3)
left, right = (body.frame_pose(sole, wide.q, wide.T_world_root) for sole in ("l_sole", "r_sole"))
print(f"Wider stance: {wide.message}, with the soles {left[1, 3] - right[1, 3]:.3f} m apart")
