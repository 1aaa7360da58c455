"""Timing and reporting that the benchmarks share. Only ratios within one run count."""

import sys
import time
from pathlib import Path

import numpy as np

PROJECT = Path(__file__).resolve().parents[1]
SHARED = PROJECT.parent / "shared"
SR1 = "reference/models/SR1/SR1.body"


def shared(relative):
    """The path of a reference model. Ends the benchmark, saying why, where it is absent."""
    if not (SHARED / relative).exists():
        print(f"skipped: {SHARED / relative} is absent")
        sys.exit(0)
    return SHARED / relative


def interleave(contestants, inputs, rounds=5, clock=time.perf_counter):
    """Seconds that each `name: function(input)` took for each input, taking turns round by round."""
    times = {name: [] for name in contestants}
    for _ in range(rounds):
        for name, function in contestants.items():
            for value in inputs:
                start = clock()
                function(value)
                times[name].append(clock() - start)
    return {name: np.array(values) for name, values in times.items()}


def duration(seconds):
    for unit, size in (("s", 1), ("ms", 1e-3)):
        if seconds >= size:
            return f"{seconds / size:.2f} {unit}"
    return f"{seconds * 1e6:.2f} us"


def print_times(title, times):
    print(f"\n{title}")
    for name, values in times.items():
        median, tail = np.percentile(values, [50, 99])
        print(f"  {name:<34} median {duration(median):>10}   p99 {duration(tail):>10}")


def print_target(what, ratio, at_least=None, at_most=None):
    met = ratio >= at_least if at_most is None else ratio <= at_most
    bound = f">= {at_least}" if at_most is None else f"<= {at_most}"
    print(f"  {'met ' if met else 'MISS'} {what}: {ratio:.4g} (target {bound})")
