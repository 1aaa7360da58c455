"""How many reachable targets the default solver reaches, and whether it ever claims one falsely.

For each chain, targets are the FK of poses drawn uniformly within the joint limits (one turn where there
are none), and the seed is the standard pose. Solved means within the limits, and within 1e-5 m and
1e-4 rad by an FK that shares no code with the product: SciPy rotations, multiplied along the links.

    python -m benchmarks.ik_sweep [--count N] [--more]

`--more` adds robots from the example-robot-data package. Without the reference models, it runs on those and
on the demo model.
"""

import argparse
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

import body_tools
from benchmarks.models import DEMO, example_robot, print_skipped, reference

POSITION_TOLERANCE, ORIENTATION_TOLERANCE = 1e-5, 1e-4
TOLERANCES = {"position_tolerance": POSITION_TOLERANCE, "orientation_tolerance": ORIENTATION_TOLERANCE}


def both_sides(*chains):
    return [tuple(name.format(side) for name in chain) for chain in chains for side in "RL"]


# Each model's chains, as (base, link).
CHAINS = {
    "reference/models/SR1/SR1.body": both_sides(
        ("WAIST", "{}LEG_ANKLE_R"),
        ("CHEST", "{}ARM_WRIST_R"),
        ("WAIST", "{}ARM_WRIST_R"),
        ("{}LEG_ANKLE_R", "WAIST"),
    ),
    "reference/models/HRP4C/HRP4C.body": [
        *both_sides(("WAIST", "{}_ANKLE_R"), ("CHEST_Y", "{}_WRIST_R"), ("WAIST", "{}_WRIST_R")),
        ("WAIST", "CHEST_Y"),
        ("CHEST_Y", "NECK_P"),
    ],
    "reference/models/GR001/GR001.body": both_sides(("WAIST", "{}_ANKLE_R"), ("WAIST", "{}_ELBOW_P")),
    "field-models/thormang3/Thormang3.body": both_sides(
        ("WAIST", "{}LEG_FOOT"), ("TORSO_Y", "{}ARM_WRIST_P"), ("WAIST", "{}ARM_WRIST_P")
    ),
    "field-models/jaxon/src/jsk_choreonoid/share/model/JAXON_RED_WITH_BUSH/jaxon_red.yaml": both_sides(
        ("WAIST", "{}LEG_JOINT5"), ("CHEST_JOINT2", "{}ARM_JOINT7")
    ),
    "reference/models/PA10/PA10.body": [("BASE", "J6"), ("BASE", "J7"), ("BASE", "HAND_L")],
    "reference/models/UniversalRobots/UR5.body": [("BASE", "FLANGE")],
}

DEMO_CHAINS = both_sides(
    ("WAIST", "{}_ANKLE_R"), ("CHEST", "{}_WRIST_R"), ("WAIST", "{}_WRIST_R"), ("{}_ANKLE_R", "WAIST")
)

# Each leaf link's chain from the root is tried.
MORE_ROBOTS = (
    "panda_description/urdf/panda.urdf",
    "ur_description/urdf/ur10_robot.urdf",
    "kinova_description/robots/kinova.urdf",
    "talos_data/robots/talos_reduced.urdf",
    "icub_description/robots/icub_reduced.urdf",
    "romeo_description/urdf/romeo_small.urdf",
    "g1_description/urdf/g1_29dof_rev_1_0.urdf",
    "baxter_description/urdf/baxter.urdf",
    "tiago_description/robots/tiago_no_hand.urdf",
    "anymal_b_simple_description/robots/anymal.urdf",
    "solo_description/robots/solo12.urdf",
)


class Tally(NamedTuple):
    solved: int
    false_successes: int
    restarted: int
    seconds: float


def reference_pose(body, frame_name, q, T_world_root=None):
    """A frame's pose for one q or N, from the links' own fields."""
    q = np.asarray(q, dtype=float)

    def value(link):
        if link.mimic is None:
            return q[..., body.joint_names.index(link.joint_name)]
        leader = body.joints[body.joint_names.index(link.mimic.joint)]
        return link.mimic.multiplier * value(leader) + link.mimic.offset

    frame = body.frame(frame_name)
    link, T = body.link(frame.link), np.tile(frame.T_link_frame, (*q.shape[:-1], 1, 1))
    while link.parent is not None:
        motion = np.tile(np.eye(4), (*q.shape[:-1], 1, 1))
        if link.joint_type == "revolute":
            motion[..., :3, :3] = Rotation.from_rotvec(value(link)[..., None] * link.axis).as_matrix()
        elif link.joint_type == "prismatic":
            motion[..., :3, 3] = value(link)[..., None] * link.axis
        link, T = body.link(link.parent), link.T_parent_link @ motion @ T
    return (body.T_world_root if T_world_root is None else T_world_root) @ T


def pose_errors(T_a, T_b):
    turn = Rotation.from_matrix(T_a[..., :3, :3] @ np.swapaxes(T_b[..., :3, :3], -1, -2))
    return np.linalg.norm(T_a[..., :3, 3] - T_b[..., :3, 3], axis=-1), turn.magnitude()


def is_near(T_a, T_b):
    position, orientation = pose_errors(T_a, T_b)
    return (position <= POSITION_TOLERANCE) & (orientation <= ORIENTATION_TOLERANCE)


def within_limits(body, q):
    return ((body.lower_limits <= q) & (q <= body.upper_limits)).all(axis=-1)


def random_poses(body, joints, count, seed=0):
    """The standard pose with these joints drawn uniformly."""
    random = np.random.default_rng(seed)
    q = np.tile(body.standard_pose, (count, 1))
    for slot in map(body.joint_index, joints):
        lower, upper = body.lower_limits[slot], body.upper_limits[slot]
        if not np.isfinite(upper - lower):
            lower, upper = max(lower, -np.pi), min(upper, np.pi)
        q[:, slot] = random.uniform(lower, upper, count)
    return q


def reachable_targets(solver, count, seed=0):
    """Poses that the solver's link can take while its one base is as in the standard pose."""
    body, (base,), (link,) = solver.body, solver.bases, solver.links
    q = random_poses(body, solver.movable_joints, count, seed)
    T_base_link = np.linalg.inv(reference_pose(body, base, q)) @ reference_pose(body, link, q)
    return reference_pose(body, base, body.standard_pose) @ T_base_link


def sweep(body, base, link, count):
    solver = body_tools.IKSolver(body, link, bases=[base])
    targets = reachable_targets(solver, count)
    began = time.perf_counter()
    results = solver.solve_many(targets, body.standard_pose, **TOLERANCES)
    seconds = time.perf_counter() - began
    q, roots = np.array([r.q for r in results]), np.array([r.T_world_root for r in results])
    right = within_limits(body, q) & is_near(reference_pose(body, link, q, roots), targets)
    right &= is_near(reference_pose(body, base, q, roots), reference_pose(body, base, body.standard_pose))
    claimed = np.array([r.success for r in results])
    return Tally(
        (claimed & right).sum(), (claimed & ~right).sum(), sum(r.restarted for r in results), seconds
    )


def leaf_chains(body):
    """From the root to each leaf link that at least three joints move."""
    leaves = [link for index, link in enumerate(body.link_names) if index not in body.parent_indices]
    by_joints = {body_tools.IKSolver(body, leaf, body.root.name).movable_joints: leaf for leaf in leaves}
    return [(body.root.name, leaf) for joints, leaf in by_joints.items() if len(joints) >= 3]


def reference_chains():
    for path, chains in CHAINS.items():
        if model := reference(path, path):
            yield body_tools.load(model.path), chains
        else:
            print_skipped(f"the chains of {Path(path).stem}", path)


def more_chains():
    for name in MORE_ROBOTS:
        body = body_tools.load(example_robot(name))
        yield body, leaf_chains(body)


def main(count=10_000, more=False):
    """Prints a line for each chain, and returns whether all reached 99.9% with no false success."""
    print(f"\nIK sweep: {count} reachable targets a chain")
    models = list(reference_chains())
    if not models:
        models, more = [(body_tools.load(DEMO.path), DEMO_CHAINS)], True
    passed = True
    for body, chains in [*models, *(more_chains() if more else ())]:
        for base, link in chains:
            tally = sweep(body, base, link, count)
            met = tally.solved >= 0.999 * count and tally.false_successes == 0
            passed &= met
            chain = f"{body.name}: {base} to {link}"
            print(
                f"  {'met ' if met else 'MISS'} {chain:<58} {tally.solved / count:7.2%}"
                f" solved, {tally.false_successes} false, {tally.restarted / count:4.0%} restarted,"
                f" {tally.seconds / count * 1e6:5.1f} us each"
            )
    return passed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=10_000)
    parser.add_argument("--more", action="store_true")
    sys.exit(not main(**vars(parser.parse_args())))
