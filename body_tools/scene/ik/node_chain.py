"""A path of scene nodes as a chain for the kernels, and back."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from body_tools.errors import InputError
from body_tools.geometry.chains.chain_kernel import ChainKernel
from body_tools.geometry.chains.steps import Step, StepKind, frame_along
from body_tools.geometry.transforms import (
    IDENTITY,
    Array,
    finite_array,
    quaternion_from_rotation,
    rotation_from_axis_angle,
    rotation_from_quaternion,
    transform,
)
from body_tools.scene.constraints import Fixed, Hinge, Slider
from body_tools.scene.node import SceneNode

_FARTHEST_TARGET = 1e100


class NodeChain:
    """The nodes of `path[start:]` that can move the last one's origin. `apply` moves them."""

    def __init__(self, path: Sequence[SceneNode], target: ArrayLike, start: int = 0) -> None:
        nodes = _checked_path(path, start)
        point = finite_array(target, (3,), "the target")
        if np.abs(point).max() > _FARTHEST_TARGET:
            raise InputError(f"the target's coordinates must be within {_FARTHEST_TARGET}")
        self._moving: list[tuple[SceneNode, Array, int]] = []
        steps: list[Step] = []
        values: list[float] = []
        lower: list[float] = []
        upper: list[float] = []
        T_step_node, above = IDENTITY, None
        for node in nodes:
            T_step_node = T_step_node @ _transform_between(above, node)
            above, constraint = node, node.constraint
            T_parent_node = IDENTITY if node.transform is None else node.transform
            if isinstance(constraint, Fixed) or (node is nodes[-1] and not isinstance(constraint, Slider)):
                T_step_node = T_step_node @ T_parent_node
                continue
            kind: StepKind
            if constraint is None:
                kind, T_zero, T_node_axis = "ball", T_parent_node, IDENTITY
                own, limits = [0.0, 0.0, 0.0, 1.0], (-math.inf, math.inf)
            else:
                kind = "revolute" if isinstance(constraint, Hinge) else "prismatic"
                T_node_axis = frame_along(constraint.axis)
                value = _value_of(constraint, T_parent_node)
                T_zero = T_parent_node @ _motion(constraint, [-value])
                limits = constraint.lower, constraint.upper
                own = [min(max(value, constraint.lower), constraint.upper)]
            self._moving.append((node, T_zero, len(values)))
            steps.append(Step(T_step_node @ T_zero @ T_node_axis, kind, len(steps), len(values)))
            values += own
            lower += [limits[0]] * len(own)
            upper += [limits[1]] * len(own)
            T_step_node = T_node_axis.T
        self.kernel = ChainKernel(steps, values, lower, upper, T_step_node[:3, 3], point)

    def apply(self) -> None:
        values = self.kernel.values
        for node, T_zero, slot in self._moving:
            node.transform = T_zero @ _motion(node.constraint, values[slot : slot + 4].tolist())


def _checked_path(path: Sequence[SceneNode], start: int) -> list[SceneNode]:
    nodes = list(path) if np.iterable(path) else []
    if not nodes or not all(isinstance(node, SceneNode) for node in nodes):
        raise InputError("a path is a list of scene nodes, each below the one before it")
    try:
        in_range = 0 <= operator.index(start) < len(nodes)
    except TypeError:
        in_range = False
    if not in_range:
        raise InputError(f"start must be an index from 0 to {len(nodes) - 1}, not {start!r}")
    for above, node in pairwise(nodes[: start + 1]):
        _transform_between(above, node)
    return nodes[start:]


def _transform_between(above: SceneNode | None, node: SceneNode) -> Array:
    """The pose of `node`'s parent in `above`, or in the tree's frame if that is None."""
    T_above_parent, between = IDENTITY, node.parent
    while between is not above:
        if between is None:
            assert above is not None
            raise InputError(f"'{node.name}' follows '{above.name}' in the path, but is not below it")
        if between.transform is not None:
            T_above_parent = between.transform @ T_above_parent
        between = between.parent
    return T_above_parent


def _value_of(constraint: Hinge | Slider, T_parent_node: Array) -> float:
    """The node's distance, or its angle: on the turn within the limits that is nearest zero."""
    R = T_parent_node[:3, :3]
    if isinstance(constraint, Slider):
        return float((T_parent_node[:3, 3] - constraint.rest_translation) @ R @ constraint.axis)
    xyzw = quaternion_from_rotation(constraint.rest_rotation.T @ R)
    angle = 2 * math.atan2(xyzw[:3] @ constraint.axis, xyzw[3])
    if constraint.lower <= angle <= constraint.upper:
        return angle
    lower, upper = constraint.lower, constraint.upper
    half_range = min((upper - lower) / 2, math.pi - 1e-9)
    middle = lower + half_range if angle < lower else upper - half_range
    return middle + math.remainder(angle - middle, math.tau)


def _motion(constraint: object, values: Sequence[float]) -> Array:
    if isinstance(constraint, Hinge):
        return transform(rotation=rotation_from_axis_angle(constraint.axis, values[0]))
    if isinstance(constraint, Slider):
        return transform(constraint.axis * values[0])
    return transform(rotation=rotation_from_quaternion(values))
