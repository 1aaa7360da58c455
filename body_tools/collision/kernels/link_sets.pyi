from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from body_tools.model.body import Body

class LinkSet:
    """The links of one body that can be in a pair. It keeps their OBB trees once a table has needed them."""

    names: tuple[str, ...]
    def __init__(
        self,
        body: Body,
        links: Sequence[str],
        names: Sequence[str],
        static_links: Collection[str],
        matrix: NDArray[np.bool_],
        is_carried: bool,
    ) -> None:
        """`names` has what pairs call each of `links`, and `matrix` which of them are checked together.

        The robot, and whatever it holds, `is_carried`.
        """

_Override = tuple[LinkSet, int, LinkSet, int, bool]

def checked_pairs(sets: list[LinkSet], overrides: list[_Override], robot_only: bool) -> NDArray[np.intc]:
    """Return the checked pairs in ascending order, with shape (pairs, 2). Links count through all sets.

    An override is a link of one set, a link of another, and whether the two may be checked. A link of -1
    stands for the whole set, and the last override for a pair decides.
    """

def static_pairs(sets: list[LinkSet], overrides: list[_Override], focus: set[LinkSet]) -> NDArray[np.intc]:
    """Return the pairs with a link in `focus` that are not checked only because both links are static."""
