"""placo's side of the waist benchmark, for placo's own Python.

The first line of input is the job, as JSON. Each further line asks for one round, which is answered with a
line of JSON: the seconds that each target took, and the answers.
"""

import json
import sys
import time

import numpy as np
import placo


def main():
    job = json.loads(sys.stdin.readline())
    robot = placo.RobotWrapper(job["urdf"], placo.Flags.ignore_collisions)
    for name, value in job["seed"].items():
        robot.set_joint(name, value)
    robot.set_T_world_fbase(np.array(job["root"]))
    robot.update_kinematics()
    seed = robot.state.q.copy()
    solver = placo.KinematicsSolver(robot)
    solver.enable_joint_limits(True)
    frames = [solver.add_frame_task(link, robot.get_T_world_frame(link)) for link in job["links"]]
    checks = [
        (task, tolerance)
        for frame in frames
        for task, tolerance in zip((frame.position(), frame.orientation()), job["tolerances"], strict=True)
    ]

    def is_met():
        for task, tolerance in checks:
            task.update()
            if task.error_norm() > tolerance:
                return False
        return True

    def solve(target):
        robot.state.q = seed
        robot.update_kinematics()
        frames[0].T_world_frame = target
        for _ in range(job["most_steps"]):
            solver.solve(True)
            robot.update_kinematics()
            if is_met():
                break

    for _ in sys.stdin:
        seconds, answers = [], []
        for target in np.array(job["targets"]):
            start = time.perf_counter()
            solve(target)
            seconds.append(time.perf_counter() - start)
            answers.append(
                [[robot.get_joint(name) for name in job["seed"]], robot.get_T_world_fbase().tolist()]
            )
        print(json.dumps([seconds, answers]), flush=True)


if __name__ == "__main__":
    main()
