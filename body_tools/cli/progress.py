"""The progress bar of the commands that can take long."""

from __future__ import annotations

import inspect
from typing import Any

from tqdm import tqdm

# Ubuntu 22.04's tqdm, 4.57, has no delay, so there the bar appears at once.
_DELAY: dict[str, Any] = {"delay": 0.5} if "delay" in inspect.signature(tqdm.__init__).parameters else {}


def progress_bar(job: str, total: int, unit: str) -> tqdm[Any]:
    """Return a bar on standard error, which appears once the job has taken half a second."""
    return tqdm(total=total, unit=unit, desc=job, leave=False, miniters=0, **_DELAY)
