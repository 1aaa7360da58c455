"""Pair rules and collision queries."""

from body_tools.collision.rules import PairRules, PairVerdict

__all__ = ["PairRules", "PairVerdict"]
