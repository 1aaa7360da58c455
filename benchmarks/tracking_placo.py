"""placo's side of the tracking benchmark, for placo's own Python.

It reads the job as JSON, and writes a line of JSON: each step's seconds, joint values and root pose.
"""

import json
import sys
import time

import numpy as np
import placo


def main():
    job = json.load(sys.stdin)
    robot = placo.RobotWrapper(job["urdf"], placo.Flags.ignore_collisions)
    for name, value in job["standing"].items():
        robot.set_joint(name, value)
    robot.set_velocity_limits(job["speed"])
    robot.update_kinematics()
    solver = placo.KinematicsSolver(robot)
    solver.dt = job["dt"]
    solver.enable_joint_limits(True)
    solver.enable_velocity_limits(True)
    # mink squares its costs, and placo does not.
    frames = [
        solver.add_frame_task(link, robot.get_T_world_frame(link)) for link in job["feet"] + job["wrists"]
    ]
    for index, costs in enumerate([(200, 100)] * 2 + [(100, 5)] * 2):
        frames[index].configure(f"frame{index}", "soft", *(float(cost**2) for cost in costs))
    center = solver.add_com_task(robot.com_world())
    center.configure("center", "soft", 200.0**2)
    posture = solver.add_joints_task()
    posture.set_joints(job["standing"])
    posture.configure("posture", "soft", 1.0)

    seconds, poses, roots = [], [], []
    for (left, right), point in zip(np.array(job["targets"]), np.array(job["centers"]), strict=True):
        start = time.thread_time()
        frames[2].T_world_frame, frames[3].T_world_frame, center.target_world = left, right, point
        solver.solve(True)
        robot.update_kinematics()
        seconds.append(time.thread_time() - start)
        poses.append([robot.get_joint(name) for name in job["standing"]])
        roots.append(robot.get_T_world_fbase().tolist())
    print(json.dumps([seconds, poses, roots]))


if __name__ == "__main__":
    main()
