"""The pairs that rules leave, and the reasons given."""

import itertools

import numpy as np
import pytest
from collision_models import body_of, link

from body_tools import InputError, UnknownNameError
from body_tools.collision import CollisionChecker, CollisionRule, PairRules
from body_tools.diagnostics import Location
from body_tools.geometry.primitives import Sphere

BALL = [Sphere(0.1)]
LIST_RULES = "disabled_links", "disabled_link_group", "enabled_links", "enabled_link_group"


def chain(rules=None):
    links = [link(name, parent, "revolute", shapes=BALL) for parent, name in ("ab", "bc", "cd")]
    return body_of(link("a", shapes=BALL), *links, link("bare", "d"), rules=rules)


def level(value, **more):
    return CollisionRule("disabled_link_chain_level", level=value, **more)


def test_the_default_level_is_reported_and_can_be_zero():
    checker = CollisionChecker(chain())
    assert checker.pairs == [("a", "c"), ("a", "d"), ("b", "d")]
    assert "the default" in checker.explain("b", "a").reason
    assert len(CollisionChecker(chain(), default_chain_level=0).pairs) == 6
    assert len(CollisionChecker(chain(rules=())).pairs) == 6


def test_added_rules_come_after_the_default():
    checker = CollisionChecker(chain(), [CollisionRule("enabled_link_group", ("c", "d"))])
    assert checker.pairs == [("a", "c"), ("a", "d"), ("b", "d"), ("c", "d")]
    assert checker.explain("c", "d").reason == "enabled by enabled_link_group: [c, d] (an added rule)"
    assert checker.with_rules([level(2)]).pairs == [("a", "d")]


def test_reasons_name_the_rule_and_its_line():
    rule = level(2, location=Location("arm.body", 12))
    rules = PairRules(chain((rule,)))
    assert rules.explain("a", "c") == (
        False,
        "2 joints apart, within disabled_link_chain_level: 2 (arm.body:12)",
        rule,
    )
    assert rules.explain("a", "d") == (True, "no rule excludes the pair", None)
    assert rules.explain("a", "bare").reason == "'bare' has no collision shape"
    assert not rules.explain("a", "a").checked


@pytest.mark.parametrize("seed", range(30))
def test_the_explanations_agree_with_the_pairs(seed):
    rng = np.random.default_rng(seed)
    names = list("abcdefgh")
    links = [
        link(
            name,
            names[rng.integers(index)] if index else None,
            rng.choice(["fixed", "revolute", "free"], p=[0.4, 0.5, 0.1]),
            shapes=BALL * (rng.random() < 0.9),
        )
        for index, name in enumerate(names)
    ]
    rules = [CollisionRule(kind, tuple(rng.choice(names, 3))) for kind in rng.choice(LIST_RULES, 5)]
    rules.insert(rng.integers(5), level(rng.integers(4)))
    checker = CollisionChecker(body_of(*links, rules=tuple(rules)))
    assert checker.pairs == [
        pair for pair in itertools.combinations(names, 2) if checker.explain(*pair).checked
    ]


def test_an_unknown_name_is_skipped_in_a_file_and_refused_from_a_caller():
    rule = CollisionRule("disabled_links", ("ghost",))
    assert len(PairRules(chain((rule,))).pairs) == 6
    with pytest.raises(UnknownNameError, match="ghost"):
        PairRules(chain(), [rule])
    with pytest.raises(UnknownNameError, match="ghost"):
        CollisionChecker(chain()).explain("a", "ghost")


@pytest.mark.parametrize(
    "rule", ["disabled_links: all", CollisionRule("off"), CollisionRule("enabled_links", "ab")]
)
def test_what_is_no_rule_is_refused(rule):
    with pytest.raises(InputError, match="rule"):
        PairRules(chain(), [rule])


def test_a_long_chain_works_and_too_many_shapes_are_refused():
    def long_chain(every):
        links = (
            link(f"{i}", f"{i - 1}", "revolute", (1, 0, 0), BALL * (i % every == 0)) for i in range(1, 10_000)
        )
        return body_of(link("0"), *links)

    body = long_chain(1000)
    checker = CollisionChecker(body, [level(1000)])
    assert checker.nearest(body.initial_pose).distance == pytest.approx(1999.8)
    assert len(checker.needed_joints) == 8000
    with pytest.raises(InputError, match="at most 3000"):
        CollisionChecker(long_chain(1))
