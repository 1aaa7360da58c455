"""Whole-body tracking: moving targets, followed within limits, in balance and clear of collisions."""
