"""Small models for the tests of the model and the nodes."""

# Joint names differ from link names, and the tail has no id.
ARM = """\
format: ChoreonoidBody
format_version: 2.0
name: Arm
root_link: BASE
links:
  - { name: BASE, joint_type: fixed, mass: 2, translation: [ 0, 0, 0.5 ] }
  - { name: UPPER, joint_name: shoulder, parent: BASE, joint_type: revolute, joint_axis: Y, joint_id: 0,
      joint_range: [ -90, 90 ], translation: [ 0, 0, 0.1 ], mass: 1 }
  - { name: LOWER, joint_name: slide, parent: UPPER, joint_type: prismatic, joint_axis: X, joint_id: 1,
      joint_range: [ 0, 0.2 ], translation: [ 0.3, 0, 0 ], rotation: [ 0, 0, 1, 30 ], mass: 1 }
  - { name: TOOL, joint_name: mount, parent: LOWER, joint_type: fixed, translation: [ 0.25, 0, 0 ], mass: 0 }
  - { name: TAIL, joint_name: tail, parent: BASE, joint_type: revolute, joint_axis: Z, joint_angle: 20,
      mass: 0.1 }
"""

GRIPPER = """\
<?xml version="1.0"?>
<robot name="gripper">
  <!-- kept as it came -->
  <link name="base_link"/><link name="left"/><link name="right"/>
  <joint name="close" type="prismatic">
    <parent link="base_link"/><child link="left"/><axis xyz="0 1 0"/>
    <limit lower="0" upper="0.1" effort="1" velocity="1"/>
  </joint>
  <joint name="follow" type="prismatic">
    <parent link="base_link"/><child link="right"/><axis xyz="0 1 0"/>
    <limit lower="-0.2" upper="0.1" effort="1" velocity="1"/>
    <mimic joint="close" multiplier="-1" offset="0.01"/>
  </joint>
  <ros2_control name="hardware" type="system"/>
</robot>
"""

_CORNERS = {"FL": (0.3, 0.1), "FR": (0.3, -0.1), "HL": (-0.1, 0.1), "HR": (-0.1, -0.1)}
QUADRUPED = (
    "format: ChoreonoidBody\nformat_version: 2.0\nname: Dog\nroot_link: TRUNK\nlinks:\n"
    "  - { name: TRUNK, joint_type: free, mass: 5 }\n"
    + "".join(
        f"  - {{ name: {leg}, parent: TRUNK, joint_type: prismatic, joint_axis: Z, joint_id: {number},"
        f" translation: [ {x}, {y}, -0.3 ] }}\n"
        for number, (leg, (x, y)) in enumerate(_CORNERS.items())
    )
    + "foot_links:\n"
    + "".join(f"  - {{ link: {leg}, sole_center: [ 0, 0, -0.1 ] }}\n" for leg in _CORNERS)
)


def block(size):
    return (
        "format: ChoreonoidBody\nformat_version: 2.0\nname: Block\nroot_link: TOP\nlinks:\n"
        "  - name: TOP\n    joint_type: fixed\n    elements:\n"
        f"      - {{ type: Shape, geometry: {{ type: Box, size: {list(size)} }} }}\n"
    )


def saved(folder, name, text):
    (folder / name).write_text(text)
    return folder / name
