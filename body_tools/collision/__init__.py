"""Pair rules and collision queries."""
