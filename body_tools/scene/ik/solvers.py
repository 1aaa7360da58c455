"""Cyclic coordinate descent and exact two-link IK on a path of a scene tree.

A path lists nodes from the top down; a node that it skips keeps its transform. Each solver moves the
nodes so as to place the origin of the last. Targets and results are in the frame of the tree's root,
which is that of `SceneNode.world_pose`, wherever the path starts.
"""

from __future__ import annotations

import numbers
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from body_tools.errors import InputError
from body_tools.geometry.transforms import Array
from body_tools.scene.ik.node_chain import NodeChain
from body_tools.scene.ik.steps import REFUSALS
from body_tools.scene.node import SceneNode


def ccd_sweep(
    path: Sequence[SceneNode], target: ArrayLike, start: int = 0, out: Array | None = None
) -> Array:
    """Turns each node once, from the end of the path back to `path[start]`. Returns where the end landed.

    The point is written to `out` if that is given, and `out` may be `target`.
    """
    if out is not None and not (
        isinstance(out, np.ndarray) and out.shape == (3,) and out.dtype.kind == "f" and out.flags.writeable
    ):
        raise InputError("out must be a writable array of three floats")
    chain = NodeChain(path, target, start)
    chain.kernel.sweep()
    chain.apply()
    if out is None:
        return chain.kernel.end
    out[:] = chain.kernel.end
    return out


def solve_ccd(
    path: Sequence[SceneNode],
    target: ArrayLike,
    start: int = 0,
    tolerance: float = 1e-6,
    max_iterations: int = 10_000,
) -> float:
    """Sweeps until the end is within `tolerance` or stops getting nearer. Returns its distance.

    A chain that its limits trap starts afresh. It ends up pointing at a target that is out of reach.
    """
    _check_tolerance(tolerance)
    if not isinstance(max_iterations, numbers.Integral) or max_iterations < 0:
        raise InputError(f"max_iterations must be a whole number, 0 or more, not {max_iterations!r}")
    chain = NodeChain(path, target, start)
    chain.kernel.iterate(tolerance, min(max_iterations, 2**62))
    chain.apply()
    return chain.kernel.error


def solve_two_link(path: Sequence[SceneNode], target: ArrayLike, tolerance: float = 1e-6) -> bool:
    """Solves a root, a hinge and an end without iteration. Returns whether the end is within `tolerance`.

    The root is a free node, or up to three hinges whose axes meet. The two offsets must be parallel when
    the hinge is at zero, and perpendicular to its axis: any other chain raises InputError and is left
    as it was. The chain is pointed at a target that is out of reach.
    """
    _check_tolerance(tolerance)
    chain = NodeChain(path, target)
    refusal = chain.kernel.solve_two_link(tolerance)
    if refusal:
        raise InputError(f"the path is no two-link chain: {REFUSALS[refusal]}")
    chain.apply()
    return chain.kernel.error <= tolerance


def _check_tolerance(tolerance: float) -> None:
    if not (isinstance(tolerance, numbers.Real) and tolerance >= 0):
        raise InputError(f"tolerance must be a number, 0 or more, not {tolerance!r}")
