"""A whole-body tracking step on G1, against mink and placo.

The motion and the pairs are those of contacts.py. A step sets the targets, solves and integrates. Each side
is called from Python, the sides take turns round by round, and times are the thread's CPU time.

The peers hold the feet and the posture by costs, as their examples do. The tracker holds the feet exactly,
and keeps the centre of mass over them too. With avoidance, mink sees convex hulls and the tracker the meshes.
Every side's motion is judged afterwards by the same FK and the exact distance query.
"""

import json
import os
import subprocess
import time

import mink
import numpy as np

import body_tools
from benchmarks.collision import MuJoCo
from benchmarks.contacts import (
    CLEARANCE,
    DT,
    MARGIN,
    UNITREE_ENDS,
    MinkController,
    motion_shifts,
    sensible_checker,
    standing_pose,
)
from benchmarks.models import g1
from benchmarks.timing import PROJECT, print_target, print_times
from body_tools.geometry.transforms import pose_matrix
from body_tools.model.additional import AdditionalInfo, Foot

FEET, WRISTS = UNITREE_ENDS[:2], UNITREE_ENDS[2:]
SOLE_CENTER = np.array([0.035, 0, -0.035])
ROUNDS = 5
OURS = "body_tools"


class Scene:
    def __init__(self):
        self.label, self.path = g1()
        robot = body_tools.load(self.path)
        self.standing = standing_pose(robot)
        additional = AdditionalInfo(feet=tuple(Foot(foot, SOLE_CENTER, SOLE_CENTER) for foot in FEET))
        self.body = body = body_tools.Body(robot.name, robot.links, additional=additional)
        self.checker = sensible_checker(body, self.standing)
        self.peer = MuJoCo(body, self.checker.pairs, MARGIN, floating=True)
        center_shifts, wrist_shifts = motion_shifts()
        self.centers = body.center_of_mass(self.standing) + center_shifts
        start = np.array([body.frame_pose(wrist, self.standing) for wrist in WRISTS])
        self.targets = np.tile(start, (len(self.centers), 1, 1, 1))
        self.targets[:, :, :3, 3] += wrist_shifts

    def least_distances(self, poses, roots):
        """For each step, the exact least distance if that is within the clearance, and otherwise infinity."""
        near = (self.checker.within(q, CLEARANCE, root) for q, root in zip(poses, roots, strict=True))
        return np.array([pairs[0].distance if pairs else np.inf for pairs in near])

    def errors(self, poses, roots):
        """For each step, the largest miss in metres of a wrist, a foot or the centre of mass."""
        goals = [*self.targets.swapaxes(0, 1), *(self.body.frame_pose(foot, self.standing) for foot in FEET)]
        misses = [
            (self.body.frame_pose(name, poses, roots) - goal)[:, :3, 3]
            for name, goal in zip([*WRISTS, *FEET], goals, strict=True)
        ]
        misses.append(self.body.center_of_mass(poses, roots) - self.centers)
        return np.linalg.norm(misses, axis=2).max(axis=0)


def timed(step, inputs):
    seconds, answers = [], []
    for arguments in inputs:
        start = time.thread_time()
        answer = step(*arguments)
        seconds.append(time.thread_time() - start)
        answers.append(answer)
    return seconds, answers


def with_tracker(scene, speed, avoid):
    tracker = body_tools.Tracker(
        scene.body,
        WRISTS,
        FEET,
        weights=(100, 5),
        avoid_collisions=avoid and scene.checker,
        clearance=CLEARANCE,
        max_velocity=speed,
        rest_pose=scene.standing,
    )
    tracker.reset(scene.standing)
    inputs = [(targets, DT, center) for targets, center in zip(scene.targets, scene.centers, strict=True)]
    seconds, steps = timed(tracker.step, inputs)
    return seconds, [step.q for step in steps], [step.T_world_root for step in steps]


def with_mink(scene, speed, avoid):
    peer = scene.peer
    qpos = np.concatenate([peer.model.qpos0[:7], scene.standing[peer.order]])
    controller = MinkController(peer, qpos, UNITREE_ENDS, avoid, speed)
    wrists = [[mink.SE3.from_matrix(T) for T in targets] for targets in scene.targets]
    seconds, motion = timed(controller.step, zip(wrists, scene.centers, strict=True))
    poses = [qpos[7:][np.argsort(peer.order)] for qpos in motion]
    return seconds, poses, [pose_matrix([*qpos[:3], *qpos[4:7], qpos[3]]) for qpos in motion]


def with_placo(scene, speed, _avoid):
    job = {
        "urdf": str(scene.path),
        "standing": dict(zip(scene.body.joint_names, scene.standing.tolist(), strict=True)),
        "feet": FEET,
        "wrists": WRISTS,
        "targets": scene.targets.tolist(),
        "centers": scene.centers.tolist(),
        "dt": DT,
        "speed": speed,
    }
    command = [os.environ["PLACO_PYTHON"], "-I", str(PROJECT / "benchmarks" / "tracking_placo.py")]
    done = subprocess.run(command, input=json.dumps(job), stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def compare(scene, title, speed, avoid):
    """Return each side's times, and its errors and least distances at each step."""
    sides = {OURS: with_tracker, "mink": with_mink}
    if not avoid and os.environ.get("PLACO_PYTHON"):
        sides["placo"] = with_placo
    times, motions = {name: [] for name in sides}, {}
    for _ in range(ROUNDS):
        for name, run in sides.items():
            seconds, *motion = run(scene, speed, avoid)
            times[name] += seconds
            motions[name] = list(map(np.array, motion))
    print_times(f"{scene.label}: {title}", times)
    errors = {name: scene.errors(*motion) for name, motion in motions.items()}
    distances = {name: scene.least_distances(*motion) for name, motion in motions.items()}
    for name in sides:
        median, most = 1000 * np.percentile(errors[name], [50, 100])
        inside, colliding = (distances[name] < CLEARANCE - 0.001).sum(), (distances[name] <= 0).sum()
        print(
            f"  {name:<11} misses by {median:.3f} mm in the median, {most:.3f} at most; "
            f"{colliding} steps collide, {inside} are over 1 mm inside the clearance"
        )
    return times, errors, distances


def print_speed(times, peer, at_least):
    if peer in times:
        print_target(f"times {peer}'s speed", np.median(times[peer]) / np.median(times[OURS]), at_least)
    else:
        print(f"  skipped: {peer}, since PLACO_PYTHON does not name its Python")


def main():
    scene = Scene()
    for speed in (2.0, 0.4):
        times, errors, distances = compare(
            scene, f"no avoidance, joints limited to {speed} rad/s", speed, False
        )
        print_speed(times, "mink", 20)
        print_speed(times, "placo", 3)
        if speed == 2.0:
            plain_median = np.median(times["mink"])
            print_target("largest error over mink's", errors[OURS].max() / errors["mink"].max(), at_most=1)
            # With avoidance the targets are in reach until the motion without it first comes too near.
            in_reach = np.cumsum(distances["mink"] < CLEARANCE) == 0
    times, errors, distances = compare(scene, "with avoidance", 2.0, True)
    print_speed(times, "mink", 8)
    print_target("p99 over mink's median without", np.percentile(times[OURS], 99) / plain_median, at_most=1)
    ours, theirs = (errors[name][in_reach].max() for name in (OURS, "mink"))
    print_target(
        f"largest error in the {in_reach.sum()} steps in reach, over mink's", ours / theirs, at_most=1
    )
    print_target(
        "steps over 1 mm inside the clearance", (distances[OURS] < CLEARANCE - 0.001).sum(), at_most=0
    )


if __name__ == "__main__":
    main()
