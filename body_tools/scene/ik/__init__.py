"""Inverse kinematics on a path of a scene tree."""

from body_tools.scene.ik.solvers import ccd_sweep, solve_ccd, solve_two_link

__all__ = ["ccd_sweep", "solve_ccd", "solve_two_link"]
