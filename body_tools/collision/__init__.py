"""Pair rules and collision queries."""

from body_tools.collision.checker import CollisionChecker, UncheckedContactWarning
from body_tools.collision.members import Attachment
from body_tools.collision.results import Contact, MotionContact, Proximity
from body_tools.collision.rules import PairRules, PairVerdict
from body_tools.collision.stream import ContactStream
from body_tools.collision.suggest import RuleSuggestion, suggest_rules
from body_tools.model.additional import CollisionRule

__all__ = [
    "Attachment",
    "CollisionChecker",
    "CollisionRule",
    "Contact",
    "ContactStream",
    "MotionContact",
    "PairRules",
    "PairVerdict",
    "Proximity",
    "RuleSuggestion",
    "UncheckedContactWarning",
    "suggest_rules",
]
