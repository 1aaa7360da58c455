"""How large a model may be. Each limit is far above real robots, and keeps a bad file cheap to refuse."""

from __future__ import annotations

from body_tools.diagnostics import Location
from body_tools.errors import ModelError

MAX_TEXT_BYTES = 32 << 20
MAX_MESH_BYTES = 256 << 20
MAX_NESTING = 128
MAX_INCLUDE_DEPTH = 16
MAX_LINKS = 20_000
MAX_NAME_LENGTH = 1_000
MAX_VALUES = 4_000_000
MAX_WORDS = 1_500_000
MAX_ELEMENTS = 500_000
MAX_NUMBERS = 24_000_000
MAX_PARTS = 200_000
MAX_TRIANGLES = 5_000_000
MAX_DIVISIONS = 1_000
MAX_XACRO_CALLS = 3_000
MAX_XACRO_ITEMS = 100_000
MAX_XACRO_SECONDS = 10
MAX_XACRO_BYTES = 300 << 20


class LimitError(ModelError):
    """Input past a limit. Reading stops here, even when other errors are being collected."""


def enforce(amount: int, limit: int, what: str, location: Location | None) -> None:
    if amount > limit:
        raise LimitError(location, f"past the limit of {limit:,} {what}")
