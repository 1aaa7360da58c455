"""Pair rules and collision queries."""

from body_tools.collision.checker import CollisionChecker
from body_tools.collision.results import MotionContact, Proximity
from body_tools.collision.rules import PairRules, PairVerdict
from body_tools.collision.suggest import RuleSuggestion, suggest_rules
from body_tools.model.additional import CollisionRule

__all__ = [
    "CollisionChecker",
    "CollisionRule",
    "MotionContact",
    "PairRules",
    "PairVerdict",
    "Proximity",
    "RuleSuggestion",
    "suggest_rules",
]
