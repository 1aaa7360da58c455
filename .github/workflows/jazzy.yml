name: ROS 2 Jazzy

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  colcon:
    runs-on: ubuntu-24.04
    container: ros:jazzy
    timeout-minutes: 60
    env:
      ROS_AUTOMATIC_DISCOVERY_RANGE: LOCALHOST
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          path: src/body_tools
      - name: Install the dependencies
        run: |
          apt-get update
          apt-get install -y python3-venv liburdfdom-tools
          rosdep update --rosdistro jazzy
          rosdep install --from-paths src --ignore-src --rosdistro jazzy -y
      - name: Build
        run: |
          # shellcheck source=/dev/null
          source /opt/ros/jazzy/setup.bash
          colcon build
      - name: Test, the launch files included
        run: |
          # shellcheck source=/dev/null
          source install/setup.bash
          make -C src/body_tools test
