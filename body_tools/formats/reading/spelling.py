"""The accepted spellings of keys, and the valid key that a misspelt one resembles."""

from __future__ import annotations

import difflib
import functools


@functools.cache
def spellings(name: str) -> tuple[str, ...]:
    """A key's spellings, best first. `|` separates them, and a final `*` adds the lowerCamelCase form."""
    found = []
    for spelling in name.split("|"):
        found.append(spelling.removesuffix("*"))
        if spelling.endswith("*"):
            first, *rest = found[-1].split("_")
            found.append(first + "".join(word.capitalize() for word in rest))
    return tuple(found)


def key_set(names: str) -> frozenset[str]:
    """Return every spelling of the keys in `names`, which spaces separate."""
    return frozenset(spelling for name in names.split() for spelling in spellings(name))


@functools.lru_cache(maxsize=4096)
def misspelling_of(key: str, valid: frozenset[str]) -> str | None:
    """Return the valid key from which `key` differs by a typo or by its naming style, if there is one."""
    if not 3 <= len(key) <= 60:
        return None
    folded = fold(key)
    by_folded = _by_folded(valid, "_" in key or key.islower())
    for candidate, spelling in by_folded.items():
        if len(candidate) == len(folded) and _one_typo_apart(candidate, folded):
            return spelling
    close = difflib.get_close_matches(folded, by_folded, n=1, cutoff=0.84)
    return by_folded[close[0]] if close else None


@functools.cache
def _by_folded(valid: frozenset[str], snake_case: bool) -> dict[str, str]:
    return {fold(key): key for key in sorted(valid, key=lambda key: (key.islower() == snake_case, key))}


def fold(key: str) -> str:
    """Return the key in a form that all its naming styles share."""
    return key.replace("_", "").replace("-", "").casefold()


def _one_typo_apart(first: str, second: str) -> bool:
    """Return whether two words of one length differ by swapped neighbours or, at 5 or 6 letters, in one."""
    differing = [index for index in range(len(first)) if first[index] != second[index]]
    if len(differing) == 2:
        left, right = differing
        return right == left + 1 and first[left] == second[right] and first[right] == second[left]
    return len(differing) == 1 and 5 <= len(first) <= 6
