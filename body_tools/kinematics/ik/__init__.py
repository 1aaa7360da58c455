"""Inverse kinematics for one pose at a time."""
