"""Bodies with closed loops, and a judge of closure that shares no code with the solver."""

from dataclasses import replace

import numpy as np
from ik_models import MANNEQUIN, X, Y, Z, joint, pose

from benchmarks.ik_sweep import pose_errors, reference_pose
from body_tools.model.body import Body
from body_tools.model.parts import ExtraJoint, Link


def closing(kind, first, second, at_first, at_second, axis=Z):
    return ExtraJoint(kind, (first, second), axis, pose(at_first), pose(at_second))


def four_bar(rocker=0.2, coupler=0.3, ids=(0, 1, 2), kind="hinge", **rocker_fields):
    """A parallelogram in the XY plane, which other lengths leave open at zero."""
    links = [
        Link("ground"),
        Link("crank", "ground", joint_id=ids[0], **joint()),
        Link("coupler", "crank", joint_id=ids[1], **joint(at=0.2 * Y)),
        Link("rocker", "ground", joint_id=ids[2], **joint(at=0.3 * X, **rocker_fields)),
    ]
    return Body("four_bar", links, extra_joints=[closing(kind, "coupler", "rocker", coupler * X, rocker * Y)])


def with_parallel_ankles(passive_ankles=True):
    """The demo humanoid, with each foot driven from the shin by two cranks and two rods."""
    links, loops = [], []
    for link in MANNEQUIN.links:
        is_passive = passive_ankles and "ANKLE" in link.name
        links.append(replace(link, joint_id=-1) if is_passive else link)
    for side in "LR":
        T_knee_foot = np.linalg.inv(at_zero(f"{side}_KNEE")) @ at_zero(f"{side}_ANKLE_R")
        for name, y, height in (("A", 0.03, 0.2), ("B", -0.03, 0.14)):
            motor, cross, rod = (f"{side}_{part}_{name}" for part in ("MOTOR", "CROSS", "ROD"))
            at = T_knee_foot[:3, 3] + (0, y, height)
            links += [
                Link(motor, f"{side}_KNEE", joint_id=100 + len(loops), **joint(Y, at, lower=-1.3, upper=1.3)),
                Link(cross, motor, **joint(Y, -0.05 * X)),
                Link(rod, cross, **joint(X)),
            ]
            loops.append(closing("ball", rod, f"{side}_ANKLE_R", -height * Z, (-0.05, y, 0)))
    # A standard pose goes by joint id, so it can give the motors and not the passive joints.
    standard = {
        link.name: value for link, value in zip(MANNEQUIN.joints, MANNEQUIN.standard_pose, strict=True)
    }
    standard |= {f"{s}_MOTOR_{name}": standard[f"{s}_ANKLE_P"] for s in "LR" for name in "AB"}
    standard = {link.name: standard[link.name] for link in links if link.joint_id >= 0 and link.is_movable}
    return Body("parallel", links, (), loops, replace(MANNEQUIN.additional, standard_pose=standard))


def at_zero(name):
    return reference_pose(MANNEQUIN, name, np.zeros(len(MANNEQUIN.joints)))


def assert_closed(body, q):
    for loop in body.extra_joints:
        first = reference_pose(body, loop.links[0], q) @ loop.T_first_joint
        second = reference_pose(body, loop.links[1], q) @ loop.T_second_joint
        gap, axis = second[:3, 3] - first[:3, 3], first[:3, :3] @ loop.axis
        assert np.linalg.norm(np.cross(gap, axis) if loop.type == "piston" else gap) <= 1.001e-6
        if loop.type == "fixed":
            assert pose_errors(first, second)[1] <= 1.001e-5
        elif loop.type != "ball":
            assert np.linalg.norm(second[:3, :3] @ loop.axis - axis) <= 1.001e-5
