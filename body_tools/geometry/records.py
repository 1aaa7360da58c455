"""Keeps the arrays of immutable records read-only through pickling and deep copies."""

from __future__ import annotations

from typing import Any

import numpy as np


class ReadOnlyRecord:
    """The base of a frozen dataclass that holds arrays. numpy alone would unpickle them as writable."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        for value in state.values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False
        vars(self).update(state)
