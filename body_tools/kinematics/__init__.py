"""Inverse kinematics on bodies, presets and balance."""
