"""The progress bar of the commands that can take long."""

from __future__ import annotations

from typing import Any

from tqdm import tqdm


def progress_bar(job: str, total: int, unit: str) -> tqdm[Any]:
    """Return a bar on standard error, which appears once the job has taken half a second."""
    return tqdm(total=total, unit=unit, desc=job, leave=False, delay=0.5, miniters=0)
