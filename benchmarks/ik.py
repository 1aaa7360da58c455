"""IK on SR1, or else the demo model, against each peer: a leg, an arm, and the waist with both feet fixed.

Everyone gets the same 1,000 reachable targets and starts from the standard pose. A limb's targets are drawn
uniformly within its joint limits; the waist's within a few centimetres and degrees of a crouch. Solved means
within the limits, 1e-5 m and 1e-4 rad by the independent FK of ik_sweep.py. Contestants take turns, and
ratios are of median times.

The peers are favoured: each has a model of the moving joints alone, gets its targets in its own frame and
form, and is not charged for checking its input or its answer. Of several settings, the fastest counts. EAIK
gives every closed-form answer, and is not charged for picking one. placo runs in the Python that the
PLACO_PYTHON variable names.
"""

import json
import os
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import mink
import mujoco
import numpy as np
import pink
import pinocchio as pin
import pytracik
import roboticstoolbox as rtb
from eaik.IK_HP import HPRobot
from scipy.spatial.transform import Rotation

import body_tools
from benchmarks.ik_sweep import (
    ORIENTATION_TOLERANCE,
    POSITION_TOLERANCE,
    is_near,
    reachable_targets,
    reference_pose,
    within_limits,
)
from benchmarks.models import sr1_or_demo
from benchmarks.timing import interleave, print_target, print_times
from body_tools.formats.export import export
from body_tools.geometry.transforms import transform
from body_tools.model.parts import Link

COUNT, ROUNDS, MOST_STEPS = 1000, 3, 50
OURS = "body_tools"


def ours(solver, targets):
    """A contestant is two functions: from a target's index to a result, and from that to (joints, root)."""
    seed, slots = solver.body.standard_pose, list(map(solver.body.joint_index, solver.movable_joints))
    targets = list(targets)

    def solve(index):
        return solver.solve(
            targets[index],
            seed,
            position_tolerance=POSITION_TOLERANCE,
            orientation_tolerance=ORIENTATION_TOLERANCE,
        )

    return solve, lambda result: (result.q[slots], result.T_world_root)


def write_urdf(body, top, links, folder):
    """The link `top` and these below it, without shapes. Pinocchio wants no joint named as a link is."""
    below = [
        replace(body.link(name), joint_name=f"{name}_joint", visual_shapes=(), collision_shapes=())
        for name in links
    ]
    return export(body_tools.Body("part", [Link(top), *below]), "urdf", Path(folder) / "part.urdf").path


def limits_of(joints):
    return np.array([(joint.lower, joint.upper) for joint in joints]).T


def toolbox(joints, seed, targets, damping, orientation_weight):
    """It stops when half the weighted sum of squared errors is under `tol`.

    An orientation weight of 0.01 makes that 1e-4 rad; a weight of 1 asks for more, but can be the faster.
    """
    steps = []
    for joint in joints:
        if not np.array_equal(joint.T_parent_link, np.eye(4)):
            steps.append(rtb.ET.SE3(joint.T_parent_link.copy()))
        turn = (rtb.ET.Rx, rtb.ET.Ry, rtb.ET.Rz)[joint.axis.tolist().index(1)]
        steps.append(turn(qlim=[joint.lower, joint.upper]))
    chain, mask = rtb.ETS(steps), np.repeat([1.0, orientation_weight], 3)
    tolerance = POSITION_TOLERANCE**2 / 2
    return (
        lambda index: chain.ik_LM(targets[index], seed, tol=tolerance, mask=mask, k=damping),
        lambda result: (result.q, None),
    )


def trac_ik(urdf, base, joints, seed, targets, epsilon):
    """`epsilon` holds for each axis, so only the tolerance over the root of 3 is sure to meet it."""
    solver = pytracik.TRAC_IK(
        base, joints[-1].name, urdf.read_text(), 0.05, epsilon, pytracik.SolveType.Speed
    )
    poses = [[*T[:3, 3].tolist(), *Rotation.from_matrix(T[:3, :3]).as_quat().tolist()] for T in targets]
    return (
        lambda index: pytracik.ik(solver, seed, *poses[index]),
        # It rounds the limits to single precision, which is forgiven.
        lambda result: (result[1:].clip(*limits_of(joints)) if result[0] >= 0 else seed, None),
    )


def eaik(joints, targets):
    offsets = [*(joint.T_parent_link[:3, 3] for joint in joints), np.zeros(3)]
    robot = HPRobot(np.array([joint.axis for joint in joints]), np.array(offsets))
    lower, upper = limits_of(joints)

    def pick(result):
        answers = (np.array(result.Q) - lower) % (2 * np.pi) + lower
        return answers[np.argmax((answers <= upper).all(axis=1) & ~np.array(result.is_LS))], None

    return lambda index: robot.IK(targets[index]), pick


def is_met(errors):
    return all(
        error[:3] @ error[:3] <= POSITION_TOLERANCE**2 and error[3:] @ error[3:] <= ORIENTATION_TOLERANCE**2
        for error in errors
    )


def with_mink(urdf, links, seed, root, targets):
    spec = mujoco.MjSpec.from_file(str(urdf))
    spec.compiler.fusestatic = False
    top = spec.body(links[0])
    top.mass, top.inertia, top.ipos = 1, [1, 1, 1], [0, 0, 0]
    top.add_freejoint()
    model = spec.compile()
    slots = [model.joint(name).qposadr[0] for name in seed]
    start = np.zeros(model.nq)
    start[:7], start[slots] = np.roll(mink.SE3.from_matrix(root).wxyz_xyz, 3), list(seed.values())
    state, limits = mink.Configuration(model, start), [mink.ConfigurationLimit(model)]
    tasks = [mink.FrameTask(link, "body", 1.0, 1.0) for link in links]
    for task in tasks:
        task.set_target_from_configuration(state)
    poses = [mink.SE3.from_matrix(T) for T in targets]

    def solve(index):
        state.update(start)
        tasks[0].set_target(poses[index])
        for _ in range(MOST_STEPS):
            state.integrate_inplace(mink.solve_ik(state, tasks, 1.0, "daqp", limits=limits), 1.0)
            if is_met(task.compute_error(state) for task in tasks):
                break
        return state.q

    return solve, lambda q: (q[slots], mink.SE3(np.roll(q[:7], 4)).as_matrix())


def with_pink(urdf, links, seed, root, targets):
    model = pin.buildModelFromUrdf(str(urdf), pin.JointModelFreeFlyer())
    slots = [model.joints[model.getJointId(name)].idx_q for name in seed]
    start = np.zeros(model.nq)
    start[:7], start[slots] = pin.SE3ToXYZQUAT(pin.SE3(root)), list(seed.values())
    state, limits = (
        pink.Configuration(model, model.createData(), start),
        [pink.limits.ConfigurationLimit(model, 1.0)],
    )
    tasks = [pink.FrameTask(link, 1.0, 1.0) for link in links]
    for task in tasks:
        task.set_target_from_configuration(state)
    poses = [pin.SE3(T) for T in targets]

    def solve(index):
        state.update(start)
        tasks[0].set_target(poses[index])
        for _ in range(MOST_STEPS):
            state.integrate_inplace(
                pink.solve_ik(state, tasks, 1.0, "daqp", limits=limits, safety_break=False), 1.0
            )
            if is_met(task.compute_error(state) for task in tasks):
                break
        return state.q

    return solve, lambda q: (q[slots], pin.XYZQUATToSE3(q[:7]).homogeneous)


def placo_rounds(urdf, links, seed, root, targets):
    """Yields each round's seconds and answers."""
    job = {
        "urdf": str(urdf),
        "links": links,
        "seed": seed,
        "root": root.tolist(),
        "targets": targets.tolist(),
    }
    job.update(tolerances=(POSITION_TOLERANCE, ORIENTATION_TOLERANCE), most_steps=MOST_STEPS)
    command = [os.environ["PLACO_PYTHON"], "-I", Path(__file__).with_name("ik_placo.py")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as worker:
        print(json.dumps(job), file=worker.stdin)
        for _ in range(ROUNDS):
            print(file=worker.stdin, flush=True)
            yield json.loads(worker.stdout.readline())


def solved_fraction(solver, targets, answers):
    body = solver.body
    q = np.tile(body.standard_pose, (len(targets), 1))
    q[:, list(map(body.joint_index, solver.movable_joints))] = [values for values, _ in answers]
    roots = np.array([body.T_world_root if root is None else root for _, root in answers])
    right = within_limits(body, q) & is_near(reference_pose(body, solver.links[0], q, roots), targets)
    for base in solver.bases:
        right &= is_near(reference_pose(body, base, q, roots), reference_pose(body, base, body.standard_pose))
    return right.mean()


def race(title, solver, targets, peers, placo=None):
    """Prints the times, and returns each contestant's median over ours."""
    contestants = {OURS: ours(solver, targets), **peers}
    answers = {name: [read(solve(i)) for i in range(COUNT)] for name, (solve, read) in contestants.items()}
    times = {}
    for _ in range(ROUNDS):
        latest = interleave({name: solve for name, (solve, _) in contestants.items()}, range(COUNT), rounds=1)
        if placo is not None:
            latest["placo"], answers["placo"] = next(placo)
        times = {name: [*times.get(name, ()), *seconds] for name, seconds in latest.items()}
    solved = {name: solved_fraction(solver, targets, answers[name]) for name in times}
    print_times(title, {f"{name:<26}{solved[name]:>8.1%}": seconds for name, seconds in times.items()})
    return {name: np.median(seconds) / np.median(times[OURS]) for name, seconds in times.items()}


def limb(body, what, base, link, folder):
    solver = body_tools.IKSolver(body, link, bases=[base])
    targets, joints = reachable_targets(solver, COUNT), list(map(body.link, solver.movable_joints))
    seed = body.standard_pose[list(map(body.joint_index, solver.movable_joints))]
    local = list(np.linalg.inv(reference_pose(body, base, body.standard_pose)) @ targets)
    peers = {
        f"ik_LM k={damping} mask={weight}": toolbox(joints, seed, local, damping, weight)
        for damping in (0.1, 0.01)
        for weight in (1, 0.01)
    }
    urdf = write_urdf(body, base, solver.movable_joints, folder)
    for epsilon in (POSITION_TOLERANCE, POSITION_TOLERANCE / np.sqrt(3)):
        peers[f"TRAC-IK epsilon={epsilon:.2g}"] = trac_ik(urdf, base, joints, seed, local, epsilon)
    if len(joints) == 6:
        peers["EAIK"] = eaik(joints, local)
    ratios = race(f"{what}, {len(joints)} joints from {base}: solved, and time", solver, targets, peers)
    for peer, at_least in (("ik_LM", 4), ("TRAC-IK", 25)):
        fastest = min(ratio for name, ratio in ratios.items() if name.startswith(peer))
        print_target(f"{what}, times as fast as {peer}", fastest, at_least)


def waist(body, folder):
    solver, random = body_tools.IKSolver(body, "WAIST"), np.random.default_rng(0)
    shifts = random.uniform((-0.05, -0.05, -0.08), (0.05, 0.05, 0.02), (COUNT, 3))
    turns = Rotation.from_rotvec(random.uniform(-0.1, 0.1, (COUNT, 3))).as_matrix()
    targets = body.T_world_root @ np.array(list(map(transform, shifts, turns)))
    seed = {f"{name}_joint": body.standard_pose[body.joint_index(name)] for name in solver.movable_joints}
    urdf = write_urdf(body, "WAIST", solver.movable_joints, folder)
    job = urdf, ["WAIST", *solver.bases], seed, body.T_world_root.copy(), targets
    placo = placo_rounds(*job) if os.environ.get("PLACO_PYTHON") else None
    peers = {"mink": with_mink(*job), "pink": with_pink(*job)}
    ratios = race("Waist, with both feet fixed: solved, and time", solver, targets, peers, placo)
    if placo is None:
        print("  skipped: placo, since PLACO_PYTHON is not set")
    else:
        placo.close()
    print_target("Waist, times as fast as mink", ratios["mink"], at_least=25)


def whole_pose(body, hands):
    """No peer has these calls, so each is held against our own plain solve."""
    q, feet, random = body.standard_pose, [foot.link for foot in body.feet], np.random.default_rng(0)
    waist, balance = body_tools.IKSolver(body, "WAIST"), body_tools.Balance(body)
    both = body_tools.IKSolver(body, hands, feet)
    shifts = np.array([transform(each) for each in random.uniform(-0.05, 0.05, (200, 3)) * (1, 1, 0)])
    roots, targets = (
        list(shifts @ body.T_world_root),
        shifts[:, None] @ [body.frame_pose(h, q) for h in hands],
    )
    center = body.center_of_mass(q)[:2]
    points = list(center + shifts[:, :2, 3])
    calls = {
        "waist": lambda i: waist.solve(roots[i], q),
        "weight shift": lambda i: balance.move_center_of_mass(points[i], q),
        "weight shift to the middle": lambda i: balance.move_center_of_mass("middle", q),
        "hands": lambda i: both.solve(targets[i], q),
        "hands, center_of_mass": lambda i: both.solve(targets[i], q, center_of_mass=center),
        "hands, rest_pose": lambda i: both.solve(targets[i], q, rest_pose=q),
        "hands, both": lambda i: both.solve(targets[i], q, center_of_mass=center, rest_pose=q),
    }
    solved = {name: np.mean([call(i).success for i in range(len(roots))]) for name, call in calls.items()}
    times = interleave(calls, range(len(roots)), ROUNDS)
    rows = {f"{name:<26}{solved[name]:>8.1%}": seconds for name, seconds in times.items()}
    print_times("The whole pose, with both feet fixed: solved, and time", rows)
    ratio = np.median(times["weight shift"]) / np.median(times["waist"])
    print_target("Weight shift, in waist solves", ratio, at_most=10)


def main():
    model = sr1_or_demo()
    body = body_tools.load(model.path)
    ankle, wrist = ("RLEG_ANKLE_R", "RARM_WRIST_R") if model.is_reference else ("R_ANKLE_R", "R_WRIST_R")
    print(f"IK on {model.label}")
    with tempfile.TemporaryDirectory() as folder:
        limb(body, "Leg", "WAIST", ankle, folder)
        limb(body, "Arm", "CHEST", wrist, folder)
        waist(body, folder)
    whole_pose(body, [wrist, f"L{wrist[1:]}"])


if __name__ == "__main__":
    main()
