"""Cyclic coordinate descent (CCD) and closed-form two-link IK on a serial chain of joints."""
