"""Spreads a batch over the cores, for kernels that release the GIL."""

from __future__ import annotations

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from numbers import Integral

from body_tools.errors import InputError


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def check_threads(threads: object, error: type[InputError] = InputError) -> None:
    """Raise `error` unless a caller's `threads` is None or a whole number above 0."""
    if threads is not None and not (isinstance(threads, Integral) and int(threads) > 0):
        raise error(f"threads must be a whole number above 0, not {threads!r}")


def run_in_slices(
    work: Callable[[int, int], object], count: int, smallest_slice: int, threads: int | None = None
) -> None:
    """Calls `work(start, stop)` on slices that cover `range(count)`, on all cores by default.

    `smallest_slice` is the least work that is worth starting a thread for.
    """
    threads = min(threads or usable_cores(), count // smallest_slice)
    if threads <= 1:
        work(0, count)
        return
    # More slices than threads, so that one slow slice does not leave the other cores idle.
    slices = min(4 * threads, count // smallest_slice)
    edges = [count * index // slices for index in range(slices + 1)]
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(work, edges[:-1], edges[1:]))
