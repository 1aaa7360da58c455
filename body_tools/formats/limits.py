"""The names that `meshes/numbers.pyx` imports from here. The limits are in `reading/limits.py`."""

from body_tools.formats.reading.limits import MAX_NUMBERS, enforce

__all__ = ["MAX_NUMBERS", "enforce"]
