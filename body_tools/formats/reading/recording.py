"""Records what a load reads, so that the same model can be loaded again after its files have changed."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal

# A "content" is the text of a file. A "look-up" is a fact about the disk, such as where a file was found.
Kind = Literal["content", "look-up"]
Recording = dict[tuple[Kind, str], bytes]

_active: ContextVar[Recording | None] = ContextVar("recording", default=None)


@contextmanager
def recording_in(recording: Recording) -> Iterator[None]:
    """Have this thread's loads take what `recording` holds from there, and add what they read from disk."""
    token = _active.set(recording)
    try:
        yield
    finally:
        _active.reset(token)


def recorded(kind: Kind, key: str, read: Callable[[], bytes]) -> bytes:
    """Return `read()`, or what it gave when the active recording was made."""
    if (recording := _active.get()) is None:
        return read()
    if (kind, key) not in recording:
        recording[kind, key] = read()
    return recording[kind, key]
