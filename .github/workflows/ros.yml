name: ROS 2

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  colcon:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { distro: jazzy, rmw: fastrtps, runner: ubuntu-24.04 }
          - { distro: humble, rmw: cyclonedds, runner: ubuntu-24.04-arm }
    runs-on: ${{ matrix.runner }}
    container: ros:${{ matrix.distro }}
    timeout-minutes: 60
    env:
      RMW_IMPLEMENTATION: rmw_${{ matrix.rmw }}_cpp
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
          apt-get install -y python3-pip python3-venv liburdfdom-tools "ros-$ROS_DISTRO-rmw-${{ matrix.rmw }}-cpp"
          rosdep update --rosdistro "$ROS_DISTRO"
          rosdep install --from-paths src --ignore-src --rosdistro "$ROS_DISTRO" -y
      - name: Install Cython 3
        if: matrix.distro == 'humble'
        run: python3 -m pip install "Cython>=3.0.8"
      - name: Build
        run: |
          # shellcheck source=/dev/null
          source "/opt/ros/$ROS_DISTRO/setup.bash"
          colcon build
      - name: Test, the launch files included
        run: |
          # shellcheck source=/dev/null
          source install/setup.bash
          make -C src/body_tools test
