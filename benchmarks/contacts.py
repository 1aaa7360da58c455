"""Contacts within 5 cm along a whole-body motion, on the makers' meshes, against MuJoCo on convex hulls.

Pairs: all, less those that are rigid, one moving joint apart, or within 1 cm when standing.

The motion has a floating base and 400 steps of 5 ms. With phase p from 0 to 2 pi and s = (1 - cos p) / 2, the
centre of mass moves by (0, 0.04 sin p, -0.06 s) and the left wrist by (0.08 s, -0.22 s, 0.05 s + 0.1 sin p).
The right wrist mirrors its y and its sine. mink works the motion out twice: with collision avoidance, as a
controller would move, and without, when the arms go through each other and the chest in most steps.

Each side is called from Python with FK included, and times are the thread's CPU time. Ours returns a list of
Contact with names. MuJoCo leaves its contacts in its data, and finds only one for each pair of shapes.
Before timing, every tenth answer of the stream is held against the exact query.

Load times are from the file to the first contacts, in a new process for each side, after its imports. MuJoCo
cannot read a Body file, so for HRP-4C it is only charged for compiling triangles that it is handed.
"""

import itertools
import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor
from xml.etree import ElementTree

import mink
import mujoco
import numpy as np

import body_tools
from benchmarks.collision import MuJoCo
from benchmarks.models import HRP4C, g1, print_skipped, reference
from benchmarks.timing import duration, interleave, print_target, print_times
from body_tools.collision import CollisionChecker, CollisionRule
from body_tools.geometry.mesh import TriangleMesh
from body_tools.geometry.primitives import Box
from body_tools.geometry.shapes import load_shapes
from body_tools.model.body import Body
from body_tools.model.parts import Link

H2 = "humanoids/h2/H2.urdf"
MARGIN, CLEARANCE, STEPS, DT = 0.05, 0.01, 400, 0.005
CROUCH = {"hip_pitch": -0.3, "knee": 0.6, "ankle_pitch": -0.3, "elbow": 0.3}
CROUCH |= {"left_shoulder_roll": 0.3, "right_shoulder_roll": -0.3}
UNITREE_ENDS = [f"{side}_{end}_link" for end in ("ankle_roll", "wrist_yaw") for side in ("left", "right")]


def standing_pose(body):
    values = {name: value for name in body.joint_names for part, value in CROUCH.items() if part in name}
    return body.configuration(values, body.standard_pose)


def sensible_checker(body, standing):
    moving_parent = {body.root.name: body.root.name}
    for link in body.links[1:]:
        moving_parent[link.name] = link.name if link.is_movable else moving_parent[link.parent]
    above = {link.name: moving_parent.get(link.parent) for link in body.links}
    checker = CollisionChecker(body, [CollisionRule("enabled_links", None)])
    neighbours = [
        pair
        for pair in checker.pairs
        for a, b in itertools.permutations(map(moving_parent.get, pair))
        if b in (a, above[a])
    ]
    checker = checker.with_rules(CollisionRule("disabled_link_group", pair) for pair in set(neighbours))
    near = checker.within(standing, CLEARANCE)
    return checker.with_rules(CollisionRule("disabled_link_group", each.pair) for each in near)


def motion_shifts():
    """How far the centre of mass and the two wrists have moved at each step: (steps, 3) and (steps, 2, 3)."""
    phases = np.linspace(0, 2 * np.pi, STEPS)
    s, sine = (1 - np.cos(phases)) / 2, np.sin(phases)
    wrists = [(0.08 * s, -0.22 * s * side, 0.05 * s + 0.1 * sine * side) for side in (1, -1)]
    return np.transpose([0 * s, 0.04 * sine, -0.06 * s]), np.transpose(wrists, (2, 0, 1))


class MinkController:
    """Holds the two feet of `ends`, and moves its two wrists and the centre of mass."""

    def __init__(self, peer, qpos, ends, avoid, speed=2.0):
        self.configuration = mink.Configuration(peer.model, qpos)
        frames = [
            mink.FrameTask(end, "body", *costs)
            for end, costs in zip(ends, [(200, 100)] * 2 + [(100, 5)] * 2, strict=True)
        ]
        self.wrists, self.center = frames[2:], mink.ComTask(200)
        self.tasks = [*frames, self.center, mink.PostureTask(peer.model, 1)]
        for task in self.tasks:
            task.set_target_from_configuration(self.configuration)
        speeds = {peer.model.joint(index).name: speed for index in range(1, peer.model.njnt)}
        self.limits = [mink.ConfigurationLimit(peer.model), mink.VelocityLimit(peer.model, speeds)]
        if avoid:
            pairs = [([first], [second]) for first, second in peer.geom_pairs]
            self.limits.append(mink.CollisionAvoidanceLimit(peer.model, pairs, 0.85, CLEARANCE, MARGIN))

    def step(self, wrists, center):
        """Return MuJoCo's `qpos` after one step toward these targets."""
        self.center.set_target(center)
        for task, target in zip(self.wrists, wrists, strict=True):
            task.set_target(target)
        velocity = mink.solve_ik(self.configuration, self.tasks, DT, "daqp", 1e-3, limits=self.limits)
        self.configuration.integrate_inplace(velocity, DT)
        return self.configuration.q


def whole_body_motion(peer, qpos, ends, avoid):
    """MuJoCo's `qpos` at each step."""
    controller = MinkController(peer, qpos, ends, avoid)
    home = controller.center.target_com.copy()
    starts = [task.transform_target_to_world for task in controller.wrists]
    motion = []
    for center_shift, wrist_shifts in zip(*motion_shifts(), strict=True):
        wrists = [mink.SE3.from_translation(s) @ start for s, start in zip(wrist_shifts, starts, strict=True)]
        motion.append(controller.step(wrists, home + center_shift))
    return motion


def time_stream(label, checker, peer, motion):
    order = np.argsort(peer.order)
    ours = [(qpos[7:][order], (*qpos[:3].tolist(), *qpos[4:7].tolist(), float(qpos[3]))) for qpos in motion]
    stream, counts, colliding = checker.stream(MARGIN), [], 0
    for index, pose in enumerate(ours):
        found = {contact.pair: contact.distance for contact in stream.contacts(*pose)}
        counts.append(len(found))
        colliding += min(found.values(), default=1) <= 0
        for exact in checker.within(pose[0], MARGIN, pose[1]) if index % 10 == 0 else ():
            assert found[exact.pair] <= exact.distance + 1e-9
            assert exact.distance == 0 or found[exact.pair] >= exact.distance - 0.002
    model, data = peer.padded, peer.padded_data

    def with_mujoco(index):
        data.qpos = motion[index]
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)

    calls = {
        "body_tools, stream": lambda index: stream.contacts(*ours[index]),
        "MuJoCo, on hulls": with_mujoco,
    }
    times = interleave(calls, range(STEPS), 5, time.thread_time)
    print_times(f"{label}: {np.mean(counts):.0f} pairs in reach, {colliding} steps collide", times)
    median, tail = np.percentile(times["body_tools, stream"], [50, 99])
    print_target("over MuJoCo's time", median / np.median(times["MuJoCo, on hulls"]), at_most=1.5)
    print_target("p99 over the median", tail / median, at_most=5)


def our_load_time(path, rules):
    start = time.perf_counter()
    body = body_tools.load(path)
    CollisionChecker(body, rules).stream(MARGIN).contacts(standing_pose(body))
    return time.perf_counter() - start


def mujoco_load_time(path, _rules):
    if path.suffix != ".urdf":
        return MuJoCo(body_tools.load(path), []).compile_time
    body, robot = body_tools.load(path), ElementTree.parse(path).getroot()
    # MuJoCo does not know where package:// is.
    for link in robot.findall("link"):
        meshes = (shape.geometry for shape in body.link(link.get("name")).collision_shapes)
        files = [str(mesh.path) for mesh in meshes if hasattr(mesh, "path")]
        for element, file in zip(link.findall("collision/geometry/mesh"), files, strict=True):
            element.set("filename", file)
    for settings in robot.findall("mujoco"):
        robot.remove(settings)
    ElementTree.SubElement(
        ElementTree.SubElement(robot, "mujoco"), "compiler", strippath="false", balanceinertia="true"
    )
    start = time.perf_counter()
    model = mujoco.MjModel.from_xml_string(ElementTree.tostring(robot, encoding="unicode"))
    mujoco.mj_forward(model, mujoco.MjData(model))
    return time.perf_counter() - start


def time_loading(path, checker):
    times = {our_load_time: [], mujoco_load_time: []}
    for measure in [*times] * 3:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            times[measure].append(fresh.submit(measure, path, checker.rules.extra_rules).result())
    ours, theirs = map(min, times.values())
    print(f"\nReady to stream in {duration(ours)}; MuJoCo loads in {duration(theirs)}")
    print_target("over MuJoCo's load time", ours / theirs, at_most=3)


def has_mesh(link):
    return any(isinstance(shape.geometry, TriangleMesh) for shape in load_shapes(link.collision_shapes))


def depth_quality(checker):
    """Hold the depths of overlapping meshes against the shortest parting move among many directions."""
    body, rng, ratios, parted, primitives_parted = checker.body, np.random.default_rng(0), [], [], []
    directions = rng.normal(size=(400, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    for q in rng.uniform(body.lower_limits, body.upper_limits, (100, len(body.joints))):
        for contact in checker.contacts(q, 0)[:2]:
            first, second = (
                Body(name, [Link(name, joint_type="free", collision_shapes=body.link(name).collision_shapes)])
                for name in contact.pair
            )
            pair = CollisionChecker(second).with_body("first", first, body.frame_pose(contact.first, q))
            T_world_second, depth = body.frame_pose(contact.second, q), -contact.distance

            def any_parts(moves, pair=pair, T=T_world_second):
                roots = np.tile(T, (len(moves), 1, 1))
                roots[:, :3, 3] += moves
                return not pair.batch_collides(np.empty((len(moves), 0)), roots).all()

            parts = any_parts([contact.normal * (depth + 1e-6)])
            if not any(has_mesh(body.link(name)) for name in contact.pair):
                primitives_parted.append(parts)
                continue
            parted.append(parts)
            ways = np.vstack([directions, contact.normal])
            shares = (share for share in (0.25, 0.5, 0.8) if (1 - share) * depth > 0.001)
            ratios.append(next((share for share in shares if any_parts(share * depth * ways)), 1))
    print(f"\nOf {len(parted)} overlaps with a mesh in random poses, the depth parts {np.mean(parted):.1%}.")
    for share in (0.8, 0.5, 0.25):
        found = np.mean(np.array(ratios) <= share)
        print(f"  For {found:.1%}, {share:.0%} of it (and over 1 mm less) would do in one of 401 directions")
    if primitives_parted:
        count, share = len(primitives_parted), np.mean(primitives_parted)
        print(f"Of {count} between links of primitives, parting the deepest two parts {share:.1%}.")


def time_motions(checker, standing):
    body = checker.body
    poses = np.random.default_rng(0).uniform(body.lower_limits, body.upper_limits, (400, len(standing)))
    free = poses[~checker.batch_collides(poses)][:50]
    calls = {"motion_collision": lambda q: checker.motion_collision(q, standing)}
    print_times(
        f"From {len(free)} random free poses to standing", interleave(calls, free, 3, time.thread_time)
    )


def time_adding(checker, standing):
    print("\nAdding one box, and the first query after it")
    box, places = Box((0.1, 0.1, 0.1)), np.mgrid[2:12:20j, -5:5:10j, 0:5:10j].reshape(3, -1).T
    for count in (50, 500, 2000):
        world = checker
        for index, place in enumerate(places[:count]):
            world = world.with_body(f"box{index}", box, (*place, 0, 0, 0, 1))
        calls = {
            "both": lambda _, w=world: w.with_body("new", box, (1, 0, 0, 0, 0, 0, 1)).colliding(standing),
            "query": lambda _, w=world: w.colliding(standing),
        }
        world.colliding(standing)
        both, query = map(np.median, interleave(calls, [None], 30, time.thread_time).values())
        print(f"  to {count:>4} boxes: {duration(both):>10}, where any later query takes {duration(query)}")


def run(label, path, ends):
    body = body_tools.load(path)
    standing = standing_pose(body)
    checker = sensible_checker(body, standing)
    print(f"\n---- {label}: {len(checker.pairs)} pairs ----")
    peer = MuJoCo(body, checker.pairs, MARGIN, floating=True)
    qpos = np.concatenate([peer.model.qpos0[:7], standing[peer.order]])
    for name, avoid in (("With avoidance", True), ("Without avoidance", False)):
        time_stream(name, checker, peer, whole_body_motion(peer, qpos, ends, avoid))
    time_loading(path, checker)
    time_motions(checker, standing)
    depth_quality(checker)
    return checker, standing


def main():
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    time_adding(*run(*g1(), UNITREE_ENDS))
    for label, relative, ends in (
        ("H2", H2, [name.replace("ankle_roll", "ankle_pitch") for name in UNITREE_ENDS]),
        ("HRP-4C", HRP4C, ["L_ANKLE_R", "R_ANKLE_R", "L_WRIST_R", "R_WRIST_R"]),
    ):
        if model := reference(label, relative):
            run(*model, ends)
        else:
            print_skipped(label, relative)


if __name__ == "__main__":
    main()
