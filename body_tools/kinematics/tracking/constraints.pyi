"""Holds only a C class, for step_kernel.pyx to cimport."""
