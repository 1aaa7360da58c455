"""`body-tools pairs`: the checked pairs, the reasons for the others, and suggested rules."""

from __future__ import annotations

import argparse
import itertools
import sys
from collections.abc import Iterable
from typing import Any

from body_tools.cli.checker_options import add_checker, chosen_checker
from body_tools.cli.options import print_json
from body_tools.collision import CollisionChecker, CollisionRule, RuleSuggestion, suggest_rules
from body_tools.onboarding.sidecar import yaml_name


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_checker(parser)
    job = parser.add_mutually_exclusive_group()
    job.add_argument("--explain", nargs=2, metavar="LINK", help="say whether two links are checked, and why")
    job.add_argument("--excluded", action="store_true", help="list the unchecked pairs, with their reasons")
    job.add_argument("--suggest", action="store_true", help="sample poses, and print rules for the file")
    parser.add_argument("--samples", type=int, default=10_000, metavar="N", help="for --suggest (10000)")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="for --suggest (0)")


def run(arguments: argparse.Namespace) -> int:
    checker = chosen_checker(arguments)
    result: dict[str, Any]
    if arguments.explain:
        result = _verdict(checker, *arguments.explain)
        lines = [_verdict_line(result)]
    elif arguments.excluded:
        verdicts = (_verdict(checker, *pair) for pair in itertools.combinations(checker.link_names, 2))
        result = {"excluded": [verdict for verdict in verdicts if not verdict["checked"]]}
        lines = [_verdict_line(verdict) for verdict in result["excluded"]]
    elif arguments.suggest:
        suggestion = _sample(checker, arguments.samples, arguments.seed)
        lines = _rules_to_paste(checker, suggestion)
        result = {**suggestion._asdict(), "yaml": "".join(f"{line}\n" for line in lines)}
    else:
        rules, pairs = checker.rules, checker.pairs
        described = [rules.describe(rule) for rule in rules.rules]
        result = {
            "pairs": pairs,
            "rules": described,
            "uses_default": rules.uses_default,
            "disabled_links": rules.disabled_links,
        }
        lines = [f"rule: {text}" for text in described]
        lines += [f"checked pairs: {len(pairs)}", *(f"  {first}  {second}" for first, second in pairs)]
    if arguments.json:
        print_json(result)
    else:
        sys.stdout.writelines(f"{line}\n" for line in lines)
    return 0


def _verdict(checker: CollisionChecker, first: str, second: str) -> dict[str, Any]:
    checked, reason, rule = checker.explain(first, second)
    file, line = rule.location if rule and rule.location else (None, None)
    return {
        "first": first,
        "second": second,
        "checked": checked,
        "reason": reason,
        "rule": rule.kind if rule else None,
        "file": file,
        "line": line,
    }


def _verdict_line(verdict: dict[str, Any]) -> str:
    state = "checked" if verdict["checked"] else "not checked"
    return f"{verdict['first']}  {verdict['second']}  {state}: {verdict['reason']}"


def _sample(checker: CollisionChecker, samples: int, seed: int) -> RuleSuggestion:
    from tqdm import tqdm

    checker.prepare()
    with tqdm(total=max(samples, 0), unit="pose", desc="sampling", leave=False) as bar:
        return suggest_rules(checker, samples, seed, bar.update)


def _rules_to_paste(checker: CollisionChecker, suggestion: RuleSuggestion) -> list[str]:
    """Repeats the rules in force, since a list in the file turns off the default and the older keys."""
    lines = ["# Use this in place of the file's collision rules.", "collision_detection_rules:"]
    lines += [f"  - {rule.kind}: {_value(rule)}" for rule in checker.rules.rules]
    for title, pairs in (
        (f"Touched in all {suggestion.samples} random poses:", suggestion.always_touching),
        ("Touch in the standard pose, but not always. Look at each:", suggestion.touching_in_standard_pose),
    ):
        if pairs:
            lines += [f"  # {title}", *(f"  - disabled_link_group: {_names(pair)}" for pair in pairs)]
    if lines[-1].endswith(":"):
        lines[-1] += " []"
    if suggestion.rules:
        lines += [
            "",
            "# `body-tools init` writes such rules into a sidecar, with a standard pose that is free.",
        ]
    if suggestion.never_touched:
        lines += [
            "",
            f"# Never touched in {suggestion.samples} random poses. That is no proof, so they stay:",
        ]
        lines += [f"#   {_names(pair)}" for pair in suggestion.never_touched]
    return lines


def _value(rule: CollisionRule) -> str:
    if rule.kind == "disabled_link_chain_level":
        return str(rule.level)
    return "all" if rule.links is None else _names(rule.links)


def _names(names: Iterable[str]) -> str:
    return f"[{', '.join(map(yaml_name, names))}]"
