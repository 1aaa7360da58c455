"""Trajectories for tests: each function returns the poses and the root poses."""

import numpy as np

import body_tools
from body_tools.geometry.transforms import rotation_from_rpy


def ease(fraction):
    return (1 - np.cos(np.pi * np.clip(fraction, 0, 1))) / 2


def bump(count, first, last):
    """Rises smoothly from 0 at the frame `first` to 1, and is back to 0 at `last`."""
    return np.sin(np.pi * np.clip((np.arange(count) - first) / (last - first), 0, 1)) ** 2


def standing(body, count, **changes):
    """The standard pose, with an array or a number added to each joint that is named."""
    poses = np.tile(body.standard_pose, (count, 1))
    for name, change in changes.items():
        poses[:, body.joint_index(name)] += change
    return poses, np.tile(body.T_world_root, (count, 1, 1))


def feet_of(body, poses, roots):
    """The left and the right foot's poses, of shape (N, 2, 4, 4)."""
    return np.stack(
        [body.frame_pose(foot.link, poses, roots) for foot in (body.left_foot, body.right_foot)], 1
    )


def following(body, roots, feet):
    """The poses that put the root and both feet at these places."""
    legs = body_tools.IKSolver(body, [body.left_foot.link, body.right_foot.link], body.root.name)
    poses = [body.standard_pose]
    for root, targets in zip(roots, feet, strict=True):
        result = legs.solve(targets, poses[-1], root)
        assert result.success, result.message
        poses.append(result.q)
    return np.array(poses[1:]), roots


def leaning(body, shift):
    """Both feet stay, while the root is 4 cm lower than usual and moves by these (N, 3) offsets."""
    poses, roots = standing(body, len(shift))
    feet = feet_of(body, poses, roots)
    roots[:, :3, 3] += np.add(shift, (0, 0, -0.04))
    return following(body, roots, feet)


def walking(body, steps=2, sway=1.15, toe_off=0.0, frames=60):
    """A slow walk. The root sways by a share of the way to one foot, and then the other swings."""
    count = (2 * steps + 1) * frames
    poses, roots = standing(body, count)
    feet, phase = feet_of(body, poses, roots), np.arange(count) / frames
    start = feet[0, :, :3, 3].copy()
    middle = start.mean(axis=0)
    roots[:, 2, 3] -= 0.05
    place = np.zeros(2)
    for step in range(steps):
        swinging, swing = step % 2, phase - 2 * step - 1
        goal = np.array([0.06 * step, sway * (start[1 - swinging, 1] - middle[1])])
        roots[:, :2, 3] += np.outer(ease(phase - 2 * step), goal - place)
        place = goal
        lift = np.sin(np.pi * np.clip(swing, 0, 1)) ** 2
        feet[:, swinging, 0, 3] += (0.12 if step else 0.06) * ease(swing)
        feet[:, swinging, 2, 3] += 0.04 * lift
        feet[:, swinging, :3, :3] = [rotation_from_rpy(0, toe_off * each, 0) for each in lift] @ feet[
            0, 0, :3, :3
        ]
    return following(body, roots, feet)
