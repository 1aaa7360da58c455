"""What the readers that use the trimesh package share."""

from __future__ import annotations

import importlib.util
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from body_tools.diagnostics import Location
from body_tools.errors import ModelError
from body_tools.formats.meshes.building import reported_at


@contextmanager
def reading_with_trimesh(location: Location, what: str) -> Iterator[None]:
    """Check that trimesh is installed, and turn whatever a malformed file raises into a ModelError."""
    if importlib.util.find_spec("trimesh") is None:
        fix = "run `pip install trimesh`, or convert the mesh to STL, OBJ or COLLADA"
        raise ModelError(location, f"reading {what} needs the trimesh package", fix)
    try:
        with warnings.catch_warnings(), reported_at(location, what):
            warnings.simplefilter("ignore")
            yield
    except (ModelError, MemoryError):
        raise
    except KeyError as error:
        raise ModelError(location, f"invalid {what}: {error} is missing or unknown") from error
    except TypeError as error:
        cause = f"invalid {what}: a value is of the wrong kind, such as a number in quotes ({error})"
        raise ModelError(location, cause, "export it again") from error
    except Exception as error:
        raise ModelError(location, f"invalid {what}: {str(error) or 'its parts do not fit'}") from error
