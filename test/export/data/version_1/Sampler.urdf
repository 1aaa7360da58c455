<?xml version="1.0"?>
<robot name="Sampler">
  <link name="BASE">
    <inertial>
      <origin xyz="0.01 0 0" rpy="0 0 0" />
      <mass value="4" />
      <inertia ixx="0.06" ixy="0.001" ixz="0" iyy="0.06" iyz="0" izz="0.1" />
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <mesh filename="meshes/BASE_70a2a2c1f930.obj" />
      </geometry>
      <material name="color_0">
        <color rgba="1 1 1 1" />
      </material>
    </visual>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <mesh filename="meshes/BASE_db6d55ab776c.obj" />
      </geometry>
      <material name="color_0">
        <color rgba="1 1 1 1" />
      </material>
    </visual>
    <collision>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <box size="0.4 0.6 0.1" />
      </geometry>
    </collision>
  </link>
  <link name="MAST">
    <inertial>
      <origin xyz="0 0 0.2" rpy="0 0 0" />
      <mass value="2" />
      <inertia ixx="0.03" ixy="0" ixz="0" iyy="0.03" iyz="0" izz="0.002" />
    </inertial>
    <visual>
      <origin xyz="0 0 0.2" rpy="0 0 0" />
      <geometry>
        <cylinder radius="0.04" length="0.4" />
      </geometry>
      <material name="color_1">
        <color rgba="0.9 0.5 0.1 1" />
      </material>
    </visual>
    <collision>
      <origin xyz="0 0 0.2" rpy="0 0 0" />
      <geometry>
        <cylinder radius="0.04" length="0.4" />
      </geometry>
    </collision>
  </link>
  <link name="SLIDE">
    <inertial>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <mass value="1" />
      <inertia ixx="0.01" ixy="0" ixz="0" iyy="0.001" iyz="0" izz="0.01" />
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <mesh filename="meshes/SLIDE_ba0f27f61687.obj" />
      </geometry>
      <material name="color_2">
        <color rgba="0.1 0.4 0.9 1" />
      </material>
    </visual>
    <collision>
      <origin xyz="0 0 0" rpy="-1.5707963267948966 0 0" />
      <geometry>
        <cylinder radius="0.03" length="0.3" />
      </geometry>
    </collision>
    <collision>
      <origin xyz="0 0.15 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.03" />
      </geometry>
    </collision>
    <collision>
      <origin xyz="0 -0.15 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.03" />
      </geometry>
    </collision>
  </link>
  <link name="WHEEL">
    <inertial>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <mass value="0.5" />
      <inertia ixx="0.001" ixy="0" ixz="0" iyy="0.001" iyz="0" izz="0.001" />
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <mesh filename="meshes/WHEEL_122b54a5fe53.obj" />
      </geometry>
      <material name="color_3">
        <color rgba="0.2 0.8 0.3 1" />
      </material>
    </visual>
    <collision>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <mesh filename="meshes/WHEEL_00bb2d6e2fb2.stl" />
      </geometry>
    </collision>
  </link>
  <link name="BULB">
    <inertial>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <mass value="0.1" />
      <inertia ixx="0.0001" ixy="0" ixz="0" iyy="0.0001" iyz="0" izz="0.0001" />
    </inertial>
    <visual>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.06" />
      </geometry>
      <material name="color_4">
        <color rgba="0.8 0.1 0.6 0.75" />
      </material>
    </visual>
    <collision>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <geometry>
        <sphere radius="0.06" />
      </geometry>
    </collision>
  </link>
  <joint name="turn" type="revolute">
    <parent link="BASE" />
    <child link="MAST" />
    <origin xyz="-0.1 0 0.05" rpy="0 0 0" />
    <axis xyz="0 0 1" />
    <limit lower="-1.5707963267948966" upper="2.0943951023931953" effort="40" velocity="3.141592653589793" />
  </joint>
  <joint name="SLIDE" type="prismatic">
    <parent link="MAST" />
    <child link="SLIDE" />
    <origin xyz="0 0 0.43" rpy="0 0 0" />
    <axis xyz="0 1 0" />
    <limit lower="0" upper="0.3" effort="1000000" velocity="1000000" />
  </joint>
  <joint name="WHEEL" type="continuous">
    <parent link="SLIDE" />
    <child link="WHEEL" />
    <origin xyz="0 0.25 0" rpy="0 0 0" />
    <axis xyz="0 1 0" />
  </joint>
  <joint name="BULB" type="fixed">
    <parent link="BASE" />
    <child link="BULB" />
    <origin xyz="0.1 -0.2 0.11" rpy="0 0 0" />
  </joint>
  <link name="eye">
    <inertial>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <mass value="0" />
      <inertia ixx="0" ixy="0" ixz="0" iyy="0" iyz="0" izz="0" />
    </inertial>
  </link>
  <joint name="eye_joint" type="fixed">
    <parent link="MAST" />
    <child link="eye" />
    <origin xyz="0.04 0 0.3" rpy="0 -1.5707963267948963 0" />
  </joint>
  <link name="eye_optical">
    <inertial>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <mass value="0" />
      <inertia ixx="0" ixy="0" ixz="0" iyy="0" iyz="0" izz="0" />
    </inertial>
  </link>
  <joint name="eye_optical_joint" type="fixed">
    <parent link="eye" />
    <child link="eye_optical" />
    <origin xyz="0 0 0" rpy="3.141592653589793 0 0" />
  </joint>
  <link name="BASE_sole">
    <inertial>
      <origin xyz="0 0 0" rpy="0 0 0" />
      <mass value="0" />
      <inertia ixx="0" ixy="0" ixz="0" iyy="0" iyz="0" izz="0" />
    </inertial>
  </link>
  <joint name="BASE_sole_joint" type="fixed">
    <parent link="BASE" />
    <child link="BASE_sole" />
    <origin xyz="0 0 -0.05" rpy="0 0 0" />
  </joint>
</robot>
