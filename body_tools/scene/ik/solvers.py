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
from body_tools.scene.node import SceneNode


def ccd_sweep(
    path: Sequence[SceneNode], target: ArrayLike, start: int = 0, out: Array | None = None
) -> Array:
    """Do one sweep of cyclic coordinate descent, moving each node once from the end of the path upwards.

    Args:
        path: Nodes from the top down, each below the one before. A node that it skips keeps its transform.
            The transforms of the listed nodes are changed, within their constraints.
        target: Where the last node's origin should be, in the frame of `SceneNode.world_pose`, in metres, of
            shape (3,).
        start: The index in `path` of the highest node that may move.
        out: A writable array of three floats for the result. It may be `target` itself.

    Returns:
        Where the last node's origin is now, in the same frame as `target`. This is `out`, if that was given.

    Raises:
        InputError: The path does not lead down a tree, or another argument is invalid.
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
    """Move a path's last node to a target, by sweeps of cyclic coordinate descent.

    It sweeps until the node is within the tolerance or gets no nearer. If the limits trap the chain, it
    restarts from another pose. If the target is out of reach, the chain is left pointing at it.

    Args:
        path: Nodes from the top down, each below the one before. A node that it skips keeps its transform.
            The transforms of the listed nodes are changed, within their constraints.
        target: Where the last node's origin should be, in the frame of `SceneNode.world_pose`, in metres, of
            shape (3,).
        start: The index in `path` of the highest node that may move.
        tolerance: The distance from the target that counts as reached, in metres.
        max_iterations: The greatest number of sweeps.

    Returns:
        The distance that is left between the last node's origin and the target, in metres.

    Raises:
        InputError: The path does not lead down a tree, or another argument is invalid.
    """
    _check_tolerance(tolerance)
    if not isinstance(max_iterations, numbers.Integral) or max_iterations < 0:
        raise InputError(f"max_iterations must be a whole number, 0 or more, not {max_iterations!r}")
    chain = NodeChain(path, target, start)
    chain.kernel.iterate(tolerance, min(max_iterations, 2**62))
    chain.apply()
    return chain.kernel.error


def solve_two_link(path: Sequence[SceneNode], target: ArrayLike, tolerance: float = 1e-6) -> bool:
    """Move the end of a two-link chain, such as a hip, a knee and an ankle, to a target in closed form.

    The chain starts with a free node, or with up to three hinges whose axes meet in a point. A hinge and the
    end follow. The offsets from the start to that hinge and from it to the end must be perpendicular to its
    axis, and parallel when its angle is zero. If the target is out of reach, the chain is left pointing at
    it.

    Args:
        path: The chain's nodes from the top down. Their transforms are changed, within their constraints.
        target: Where the last node's origin should be, in the frame of `SceneNode.world_pose`, in metres, of
            shape (3,).
        tolerance: The distance from the target that counts as reached, in metres.

    Returns:
        True if the last node's origin is now within the tolerance of the target.

    Raises:
        InputError: The path is not such a chain, or another argument is invalid. No node has moved then.
    """
    _check_tolerance(tolerance)
    chain = NodeChain(path, target)
    refusal = chain.kernel.solve_two_link(tolerance)
    if refusal:
        raise InputError(f"the path is no two-link chain: {refusal}")
    chain.apply()
    return chain.kernel.error <= tolerance


def _check_tolerance(tolerance: float) -> None:
    if not (isinstance(tolerance, numbers.Real) and tolerance >= 0):
        raise InputError(f"tolerance must be a number, 0 or more, not {tolerance!r}")
