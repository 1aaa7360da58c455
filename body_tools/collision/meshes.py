"""Each link's hierarchy, built once and shared by every checker."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from functools import cache
from weakref import WeakKeyDictionary

from body_tools.errors import InputError, ModelError
from body_tools.geometry.hierarchy import Hierarchy
from body_tools.geometry.pieces import build_hierarchy
from body_tools.geometry.shapes import MeshFile, load_shapes
from body_tools.model.parts import Link

_built: WeakKeyDictionary[Link, Hierarchy | None] = WeakKeyDictionary()
_building = threading.Lock()


def hierarchies_of(links: Sequence[Link]) -> list[Hierarchy | None]:
    """None stands for a link whose files hold no triangle. Raises ModelError, naming the file.

    A failure is not remembered, so a mesh that turns up later is used.
    """
    # Looking before locking lets queries on built links pass while a large mesh is being read.
    if any(link not in _built for link in links):
        load = cache(MeshFile.load)
        with _building:
            for link in links:
                if link not in _built:
                    try:
                        _built[link] = build_hierarchy(load_shapes(link.collision_shapes, load))
                    except InputError as error:
                        cause = f"a collision shape of link '{link.name}' cannot be used: {error}"
                        raise ModelError(link.location, cause) from None
    return [_built[link] for link in links]
