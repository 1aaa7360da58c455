"""check_trajectory on G1, against a loop over `motion_collision` and `Balance.support`, and its growth.

The trajectory is at 100 Hz, with the feet held. The root sways and dips, and each joint above the legs swings
at a rate of its own, so that the arms are in the body for a part of the time. The pairs are the model's
default ones, with the pelvis and the hips always near.

The loop uses only what release 0.1.0 has. With TRAJECTORY_BASELINE set to the Python of an environment that
has that release, the loop runs there, and otherwise on this code. Times are the thread's CPU time, with the
meshes read before. The loop finds one pair in a step at most, and checks neither limits nor slipping.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import body_tools
from benchmarks.timing import duration, print_target, shared

DT, COUNT, MOST = 0.01, 5000, 50_000

LOOP = """
import sys, time, numpy as np, body_tools
body, data = body_tools.load(sys.argv[1]), np.load(sys.argv[2])
checker, balance = body_tools.CollisionChecker(body).prepare(), body_tools.Balance(body)
poses, roots = data["poses"], data["roots"]
checker.motion_collision(poses[0], poses[1]), balance.support()
start = time.thread_time()
steps = zip(poses, poses[1:], roots, roots[1:])
colliding = [frame for frame, step in enumerate(steps) if checker.motion_collision(*step)]
margins = [balance.support(q, root).margin for q, root in zip(poses, roots)]
np.savez(sys.argv[2], seconds=time.thread_time() - start, colliding=colliding, margins=margins)
"""


def swaying(body, count):
    """The poses and the root poses."""
    times, feet = np.arange(count) * DT, [foot.link for foot in body.feet]
    roots = np.tile(body.T_world_root, (count, 1, 1))
    roots[:, :3, 3] += np.sin(np.outer(times, (0.7, 1.1, 0.5))) * (0.03, 0.06, 0.02) - (0, 0, 0.04)
    legs = body_tools.IKSolver(body, feet, body.root.name)
    targets = [body.frame_pose(foot, body.standard_pose) for foot in feet]
    poses = np.array([legs.solve(targets, body.standard_pose, root).q for root in roots])
    above = [slot for slot, name in enumerate(body.joint_names) if name not in legs.movable_joints]
    poses[:, above] += 0.15 * np.sin(np.outer(times, np.random.default_rng(0).uniform(1, 3, len(above))))
    return poses, roots


def run_loop(model, poses, roots):
    with tempfile.TemporaryDirectory() as folder:
        file, baseline = Path(folder, "data.npz"), os.environ.get("TRAJECTORY_BASELINE")
        np.savez(file, poses=poses, roots=roots)
        # In isolated mode the other Python cannot find this code in place of its own.
        python = [baseline, "-I"] if baseline else [sys.executable]
        subprocess.run([*python, "-c", LOOP, model, file], check=True)
        return dict(np.load(file)), "the baseline" if baseline else "this code"


def timed(function, *arguments):
    start = time.thread_time()
    return function(*arguments), time.thread_time() - start


def main():
    model = shared("humanoids/g1/g1.yaml")
    body = body_tools.load(model)
    checker, (poses, roots) = body_tools.CollisionChecker(body).prepare(), swaying(body, MOST)
    report, ours = timed(body_tools.check_trajectory, body, poses[:COUNT], DT, roots[:COUNT], checker)
    loop, where = run_loop(model, poses[:COUNT], roots[:COUNT])
    colliding = {
        each.frame for each in report.findings if each.kind == "collision" and each.frame < COUNT - 1
    }
    assert np.allclose(report.margins["balance"], loop["margins"], atol=1e-6)
    print(f"G1, {COUNT} poses, {len(checker.pairs)} pairs: {len(colliding)} steps collide")
    print(f"  the loop differs in {len(colliding ^ set(loop['colliding'].tolist()))}, as near misses may")
    print(f"  the loop, on {where}: {duration(loop['seconds'])}\n  check_trajectory: {duration(ours)}")
    print_target("times the loop's speed", loop["seconds"] / ours, at_least=10)
    _, longest = timed(body_tools.check_trajectory, body, poses, DT, roots, checker)
    print(f"  check_trajectory, {MOST} poses: {duration(longest)}")
    print_target(f"time for a pose, over that at {COUNT}", longest / MOST / (ours / COUNT), at_most=1.3)
    repair, seconds = timed(body_tools.repair_trajectory, body, poses[:1000], DT, roots[:1000], checker)
    counts = f"{len(repair.before.findings)} findings, {len(repair.report.findings)} left"
    print(f"  repair_trajectory, 1000 poses: {duration(seconds)}, {counts}")


if __name__ == "__main__":
    main()
