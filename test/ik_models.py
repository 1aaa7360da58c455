"""Bodies for the IK tests, and a judge of answers that shares no code with the solver."""

from dataclasses import replace

import numpy as np
from model_files import G1
from scipy.spatial.transform import Rotation
from shared_models import SR1

import body_tools
from benchmarks.ik_sweep import pose_errors, reference_pose, within_limits
from body_tools.model.body import Body
from body_tools.model.parts import Link
from body_tools.scene import SceneNode

X, Y, Z = np.eye(3)
MANNEQUIN = body_tools.load(body_tools.DEMO_MODEL)
FEET = ("L_ANKLE_R", "R_ANKLE_R")
HANDS = ("L_WRIST_R", "R_WRIST_R")
THIGH = 0.36

HUMANOIDS = (
    "demo",
    G1,
    SR1,
    "reference/models/HRP4C/HRP4C.body",
    "reference/models/GR001/GR001.body",
    "field-models/jaxon/src/jsk_choreonoid/share/model/JAXON_RED_WITH_BUSH/jaxon_red.yaml",
)


def pose(position=(0, 0, 0), turn=(0, 0, 0)):
    T = np.eye(4)
    T[:3, :3], T[:3, 3] = Rotation.from_rotvec(turn).as_matrix(), position
    return T


def joint(axis=Z, at=(0, 0, 0), joint_type="revolute", **more):
    return {"axis": axis, "T_parent_link": pose(at), "joint_type": joint_type, **more}


def chain(*joints, tip=(1, 0, 0)):
    """A fixed `base`, then links `j0`, `j1` and so on, then a fixed `tip`."""
    links = [Link("base")]
    for index, fields in enumerate(joints):
        links.append(Link(f"j{index}", links[-1].name, **{"joint_id": index, **fields}))
    return Body("chain", [*links, Link("tip", links[-1].name, T_parent_link=pose(tip))])


def changed(body, links=lambda link: {}, **additional):
    """A copy, with the fields that `links(link)` gives, and with this additional information."""
    new_links = [replace(link, **links(link)) for link in body.links]
    return Body(body.name, new_links, body.devices, additional=replace(body.additional, **additional))


def without_limits(body, **additional):
    return changed(body, lambda link: {"lower": -np.inf, "upper": np.inf}, **additional)


def at_rest(name, body=MANNEQUIN, shift=(0, 0, 0)):
    """A frame's pose in the standard pose, shifted in the world."""
    return pose(shift) @ reference_pose(body, name, body.standard_pose)


def placed(body, name, result):
    return reference_pose(body, name, result.q, result.T_world_root)


def assert_at(body, result, name, T_world_goal, orientation=True):
    distance, angle = pose_errors(placed(body, name, result), T_world_goal)
    assert distance <= 1.001e-6
    assert not orientation or angle <= 1.001e-5


def assert_solves(solver, result, targets, seed=None, T_world_root=None, orientation=True):
    """The answer is within the limits, with each link at its target and each base where the seed has it."""
    body = solver.body
    assert result.success, result.message
    assert within_limits(body, result.q)
    for name, target in zip(solver.links, np.reshape(targets, (-1, 4, 4)), strict=True):
        assert_at(body, result, name, target, orientation)
    for base in solver.bases:
        start = body.standard_pose if seed is None else seed
        assert_at(body, result, base, reference_pose(body, base, start, T_world_root))


def node_path(*offsets, constraint=None):
    """A first node at the origin, and then one at each offset from the last."""
    path = [SceneNode("n0", constraint=constraint)]
    for offset in offsets:
        path.append(path[-1].add(SceneNode(f"n{len(path)}", pose(offset), constraint=constraint)))
    return path


def origin(node):
    return node.world_pose()[:3, 3]


def turn_of(node):
    return Rotation.from_matrix(node.transform[:3, :3].copy()).as_rotvec()
