"""Cost as models grow: chains and trees of 1,000 and 10,000 links, and input past each limit.

Each refused file is loaded, meshes and all, in a fresh process. Its time is processor time from the start
of the load, children included, and its memory is the process's peak.
"""

import multiprocessing
import resource
import tempfile
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.made_up_models import WRITERS, parents_of
from benchmarks.oversized_models import OVERSIZED
from benchmarks.timing import duration, interleave, print_target
from body_tools import ModelError, load
from body_tools.geometry.shapes import load_shapes


def peak_bytes(path):
    tracemalloc.start()
    load(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def growth(folder):
    print("\n1,000 and 10,000 links: time, and peak memory")
    for suffix, write in WRITERS.items():
        for form in ("chain", "tree"):
            paths = [folder / f"{form}_{count}{suffix}" for count in (1_000, 10_000)]
            for path, count in zip(paths, (1_000, 10_000), strict=True):
                path.write_text(write(parents_of(form, count)))
            times = interleave({"load": load}, paths, rounds=2)["load"].reshape(-1, 2).min(axis=0)
            small, large = (peak_bytes(path) / 1e6 for path in paths)
            print(
                f"  {suffix:<6}{form:<6}{duration(times[0]):>10}{duration(times[1]):>11}"
                f" (x{times[1] / times[0]:4.1f}){small:8.1f} MB{large:7.1f} MB (x{large / small:4.1f})"
            )


def usage():
    own, children = (resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    seconds = own.ru_utime + own.ru_stime + children.ru_utime + children.ru_stime
    # ru_maxrss would count the process that this one was started from.
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return seconds, max(int(status["VmHWM"].split()[0]), children.ru_maxrss) * 1024 / 1e6


def refuse(path):
    before, _ = usage()
    try:
        for link in load(path).links:
            load_shapes(link.collision_shapes)
    except ModelError as error:
        after, megabytes = usage()
        return after - before, megabytes, error.cause
    raise AssertionError(f"{path.name} was not refused")


def refusals():
    print("\nRefusals")
    costs = []
    for name, (write, _) in OVERSIZED.items():
        fresh = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        with tempfile.TemporaryDirectory() as folder, fresh:
            write(Path(folder, name))
            seconds, megabytes, cause = fresh.submit(refuse, Path(folder, name)).result()
        costs.append((seconds, megabytes))
        print(f"  {name:<18}{seconds:6.2f} s{megabytes:6.0f} MB  {cause}")
    print_target("the slowest, in seconds", max(seconds for seconds, _ in costs), at_most=2)
    print_target("the largest, in MB", max(megabytes for _, megabytes in costs), at_most=500)


def main():
    with tempfile.TemporaryDirectory() as folder:
        growth(Path(folder))
    refusals()


if __name__ == "__main__":
    main()
