"""Seeded random bodies with every kind of joint, and the same bodies in Pinocchio."""

import numpy as np
import pytest
from shared_models import matrix_of

import body_tools
from body_tools.model.parts import Device, Link, Mimic


def random_pose(rng):
    return matrix_of(rng.normal(size=3), rng.normal(size=4))


def random_axis(rng):
    """Half of them lie along X, Y or Z, either way, since FK has a shortcut for those."""
    axis = rng.normal(size=3) if rng.random() < 0.5 else rng.choice([-1, 1]) * np.eye(3)[rng.integers(3)]
    return axis / np.linalg.norm(axis)


def random_body(rng, mimics=True):
    """A tree of up to 12 links, named by number, with a frame "tip" on the last."""
    links = [Link("0", T_parent_link=random_pose(rng), mass=1)]
    for number in range(1, rng.integers(2, 13)):
        kind = str(rng.choice(["revolute", "revolute", "prismatic", "fixed"]))
        leaders = [link.name for link in links if link.is_movable]
        follows = mimics and leaders and kind != "fixed" and rng.random() < 0.3
        links.append(
            Link(
                str(number),
                str(rng.integers(max(0, number - 3), number)),
                joint_type=kind,
                joint_id=int(rng.choice([-1, 40 - 3 * number])),
                T_parent_link=random_pose(rng)
                if rng.random() < 0.5
                else matrix_of(rng.normal(size=3), [0, 0, 0, 1]),
                axis=random_axis(rng),
                mimic=Mimic(str(rng.choice(leaders)), *rng.uniform(-1.5, 1.5, 2)) if follows else None,
                mass=rng.choice([0, rng.random()]),
                center_of_mass=rng.normal(size=3),
            )
        )
    return body_tools.Body("random", links, [Device("tip", "IMU", links[-1].name, -1, random_pose(rng))])


def in_pinocchio(body):
    """The model with a free root, a frame for each of ours, and each mimic joint as a joint of its own."""
    pin = pytest.importorskip("pinocchio")
    model = pin.Model()
    carriers = {}
    for link in body.links:
        if link.parent is None:
            joint, T = model.addJoint(0, pin.JointModelFreeFlyer(), pin.SE3.Identity(), "/root"), np.eye(4)
        else:
            joint, T = carriers[link.parent]
            T = T @ link.T_parent_link
        if link.is_movable:
            turns = link.joint_type == "revolute"
            kind = pin.JointModelRevoluteUnaligned if turns else pin.JointModelPrismaticUnaligned
            joint, T = model.addJoint(joint, kind(*link.axis), pin.SE3(T), link.joint_name), np.eye(4)
        carriers[link.name] = joint, T
        inertia = pin.Inertia(float(link.mass), link.center_of_mass.copy(), np.eye(3))
        model.appendBodyToJoint(joint, inertia, pin.SE3(T))
    for frame in body.frames.values():
        joint, T = carriers[frame.link]
        model.addFrame(pin.Frame(frame.name, joint, 0, pin.SE3(T @ frame.T_link_frame), pin.OP_FRAME))
    return model
