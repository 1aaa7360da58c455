"""Load a robot as its maker ships it: xacro with arguments, in a checkout that was never built."""

from pathlib import Path

import body_tools

# The folder has the name that a download gave it. Its package.xml has the package's real name.
folder = Path("Mast-Robot-main")
folder.mkdir(exist_ok=True)
(folder / "package.xml").write_text("<package><name>mast_description</name></package>")
(folder / "plate.ply").write_text("""ply
format ascii 1.0
element vertex 4
property float x
property float y
property float z
element face 1
property list uchar int vertex_indices
end_header
-1 -1 0
1 -1 0
1 1 0
-1 1 0
4 0 1 2 3
""")
(folder / "mast.urdf.xacro").write_text("""
<robot name="mast" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:arg name="height" default="1"/>
  <link name="plate">
    <collision><geometry><mesh filename="package://mast_description/plate.ply"/></geometry></collision>
  </link>
  <link name="pole"/>
  <link name="lamp"><collision><geometry><sphere radius="0.1"/></geometry></collision></link>
  <joint name="turn" type="continuous"><parent link="plate"/><child link="pole"/><axis xyz="0 0 1"/></joint>
  <joint name="lift" type="prismatic">
    <parent link="pole"/><child link="lamp"/><origin xyz="0 0 $(arg height)"/><axis xyz="0 0 1"/>
    <limit lower="0" upper="$(eval height / 2)" effort="100" velocity="1"/>
    <safety_controller soft_lower_limit="0.01" soft_upper_limit="0.4" k_velocity="10"/>
  </joint>
</robot>
""")

body = body_tools.load(folder / "mast.urdf.xacro", xacro_args={"height": 1.5})
lift = body.link("lamp")
print(f"The lift ends at {lift.upper} m, and its soft limit is {lift.soft_upper} m")
nearest = body_tools.CollisionChecker(body).nearest(body.standard_pose)
print(f"The lamp is {nearest.distance:.2f} m above the plate")

# A sidecar keeps the arguments. One that the model does not take is a warning.
Path("mast.yaml").write_text(f"model_file: {folder}/mast.urdf.xacro\nxacro_args: {{hieght: 2}}\n")
for warning in body_tools.load("mast.yaml").warnings:
    print(f"Warning: {warning.cause} ({warning.fix})")
