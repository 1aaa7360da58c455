"""Load a model, and print its joints, devices, feet and additional information."""

import body_tools

body = body_tools.load(body_tools.DEMO_MODEL)  # or any Body, VRML, URDF or xacro file
print(f"{body.name}: {len(body.links)} links, {len(body.joints)} joints, {body.mass:.1f} kg")
for warning in body.warnings:
    print("warning:", warning)

# A pose has one value for each of body.joints, in this order.
left_leg = body.link_group.find("L_LEG").link_names
for joint, value in zip(body.joints, body.standard_pose, strict=True):
    if joint.name in left_leg:
        print(f"  {joint.joint_name:10} {value:5.2f} rad, within {joint.lower:5.2f} to {joint.upper:4.2f}")

for device in body.devices:
    print(f"{device.type} '{device.name}' is on {device.link}")
print("The left foot is", body.left_foot.link)
print("The file's step length is", body.info["walking"]["step_length"], "m")
