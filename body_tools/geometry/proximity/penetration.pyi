"""Holds only C functions, for other kernels to cimport."""
