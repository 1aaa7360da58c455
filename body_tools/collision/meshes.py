"""Each link's OBB tree, built once and shared by every checker."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from functools import cache
from weakref import WeakKeyDictionary

from body_tools.errors import InputError, ModelError
from body_tools.geometry.proximity.obb_tree import OBBTree
from body_tools.geometry.proximity.patches import add_patches
from body_tools.geometry.proximity.pieces import build_obb_tree
from body_tools.geometry.shapes import MeshFile, load_shapes
from body_tools.model.parts import Link

_built: WeakKeyDictionary[Link, OBBTree | None] = WeakKeyDictionary()
_building = threading.Lock()


def obb_trees_of(links: Sequence[Link]) -> list[OBBTree | None]:
    """Return each link's OBB tree, or None for a link whose files hold no triangle.

    Raises ModelError, naming the file. That is not remembered, so a mesh that turns up later is used.
    """
    # Looking before locking lets queries on built links pass while a large mesh is being read.
    if any(link not in _built for link in links):
        load = cache(MeshFile.load)
        with _building:
            for link in links:
                if link not in _built:
                    try:
                        _built[link] = build_obb_tree(load_shapes(link.collision_shapes, load))
                    except InputError as error:
                        cause = f"a collision shape of link '{link.name}' cannot be used: {error}"
                        raise ModelError(link.location, cause) from None
    return [_built[link] for link in links]


def add_patches_to(trees: Sequence[OBBTree]) -> None:
    """Give the trees the hulls that contacts and motions need. Other queries never pay for them."""
    with _building:
        for tree in trees:
            add_patches(tree)
