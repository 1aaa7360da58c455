"""Collision queries against MuJoCo on SR1's primitives, and against Pinocchio with coal on HRP-4C's meshes.

Without the reference models, the demo model stands in for SR1, and G1 and Talos for HRP-4C.

Every contestant gets the same seeded poses, uniform within the joint limits, and the same link pairs, and
is called from Python with FK included. Contestants take turns, and ratios are of median times. Where a peer
offers several ways, the fastest counts, even if it is not exact. The peers' answers are compared with ours
before timing; they are not charged for turning their result into names.

About a third of the poses collide, and then the least distance is known as soon as one contact is. So that
query is timed on the collision-free poses alone, which is the harder case for us.

Set-up is measured in a new process for each side, after its imports: the time and the growth in resident
memory from the files to the first answer. Ours includes reading the Body file; the peer's does not.
"""

import itertools
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

import coal
import mujoco
import numpy as np
import pinocchio as pin

import body_tools
from benchmarks.models import HRP4C, HRP4C_VRML, example_g1, example_talos, reference, sr1_or_demo
from benchmarks.timing import duration, interleave, print_target, print_times
from body_tools.collision import CollisionChecker, CollisionRule, suggest_rules
from body_tools.geometry.mesh import TriangleMesh
from body_tools.geometry.primitives import Box, Capsule, Cylinder, Sphere
from body_tools.geometry.shapes import MeshFile, Shape, load_shapes
from body_tools.geometry.transforms import (
    is_rigid,
    quaternion_from_rotation,
    rotation_from_axis_angle,
    transform,
    transform_points,
)
from body_tools.model.body import Body

OURS = "body_tools"
# In metres: a round figure that SR1's least distance stays below.
MUJOCO_MARGIN = 0.1

# The peers' cylinders lie along Z.
T_Y_Z = transform(rotation=rotation_from_axis_angle((1, 0, 0), -np.pi / 2))
MUJOCO_ROUND_SHAPES = {Cylinder: mujoco.mjtGeom.mjGEOM_CYLINDER, Capsule: mujoco.mjtGeom.mjGEOM_CAPSULE}


class MuJoCo:
    """Its own broad phase runs, with the unchecked pairs excluded. It takes a mesh for its convex hull."""

    def __init__(self, body, pairs, margin=MUJOCO_MARGIN, floating=False):
        def placement(T):
            return {"pos": T[:3, 3], "quat": np.roll(quaternion_from_rotation(T[:3, :3]), 1)}

        spec = mujoco.MjSpec()
        spec.compiler.degree = False
        # Limits are for mink to read. MuJoCo itself spends no time on them in the stages that run here.
        spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_FILTERPARENT
        spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_MULTICCD
        parts = {None: spec.worldbody}
        for link in body.links:
            part = parts[link.name] = parts[link.parent].add_body(
                name=link.name,
                mass=max(link.mass, 1e-6),
                ipos=link.center_of_mass,
                inertia=[1, 1, 1],
                explicitinertial=True,
                **placement(link.T_parent_link),
            )
            if link.is_movable:
                part.add_joint(name=link.joint_name, axis=link.axis, range=(link.lower, link.upper))
            elif floating and link.parent is None:
                part.add_freejoint()
            for shape in load_shapes(link.collision_shapes):
                geometry = shape.geometry
                if isinstance(geometry, TriangleMesh) or not is_rigid(shape.transform):
                    mesh = shape.tessellate()
                    corners = transform_points(shape.transform, mesh.vertices)[mesh.faces].reshape(-1, 3)
                    vertices, faces = np.unique(corners, axis=0, return_inverse=True)
                    name = f"mesh{len(spec.meshes)}"
                    spec.add_mesh(
                        name=name,
                        uservert=vertices.ravel(),
                        userface=faces.ravel(),
                        inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL,
                    )
                    part.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=name)
                    continue
                if isinstance(geometry, Box):
                    kind, size, T = mujoco.mjtGeom.mjGEOM_BOX, np.array(geometry.size) / 2, shape.transform
                elif isinstance(geometry, Sphere):
                    kind, size, T = mujoco.mjtGeom.mjGEOM_SPHERE, [geometry.radius, 0, 0], shape.transform
                else:
                    kind, T = MUJOCO_ROUND_SHAPES[type(geometry)], shape.transform @ T_Y_Z
                    size = [geometry.radius, geometry.height / 2, 0]
                part.add_geom(type=kind, size=size, **placement(T))
        for first, second in set(itertools.combinations(sorted(body.link_names), 2)) - set(pairs):
            spec.add_exclude(bodyname1=first, bodyname2=second)
        start = time.perf_counter()
        self.model = spec.compile()
        self.compile_time = time.perf_counter() - start
        self.data = mujoco.MjData(self.model)
        self.order = [
            body.joint_index(self.model.joint(index).name) for index in range(floating, self.model.njnt)
        ]
        geoms = {
            name: np.flatnonzero(self.model.geom_bodyid == self.model.body(name).id).tolist()
            for name in body.link_names
        }
        self.geom_pairs = [pair for a, b in pairs for pair in itertools.product(geoms[a], geoms[b])]

        self.padded = spec.compile()
        # MuJoCo adds up the margins of the two shapes.
        self.padded.geom_margin[:] = self.padded.body_margin[:] = margin / 2
        self.padded_data = mujoco.MjData(self.padded)
        self.collision_ways = {"MuJoCo": self.colliding}
        self.distance_ways = {
            "MuJoCo, mj_geomDistance": self.distance,
            f"MuJoCo, contacts within {MUJOCO_MARGIN} m": self.distance_by_contacts,
        }

    def colliding(self, qpos):
        self.data.qpos = qpos
        mujoco.mj_kinematics(self.model, self.data)
        mujoco.mj_collision(self.model, self.data)
        return self.data.ncon

    def distance_by_contacts(self, qpos):
        self.padded_data.qpos = qpos
        mujoco.mj_kinematics(self.padded, self.padded_data)
        mujoco.mj_collision(self.padded, self.padded_data)
        return self.padded_data.contact.dist.min()

    def distance(self, qpos):
        """The least so far is passed on as the cutoff, which lets MuJoCo skip the far pairs."""
        model, data, measure, least = self.model, self.data, mujoco.mj_geomDistance, 10.0
        data.qpos = qpos
        mujoco.mj_kinematics(model, data)
        for first, second in self.geom_pairs:
            least = measure(model, data, first, second, least, None)
        return least


def coal_geometry(shape, loader):
    """coal's own primitive where it has one, or else a mesh; and its pose in the link."""
    geometry, T = shape.geometry, shape.transform
    if is_rigid(T):
        if isinstance(geometry, MeshFile):
            return loader.load(str(geometry.path)), T
        if isinstance(geometry, Box):
            return coal.Box(*geometry.size), T
        if isinstance(geometry, Sphere):
            return coal.Sphere(geometry.radius), T
        if isinstance(geometry, Cylinder | Capsule):
            make = coal.Cylinder if isinstance(geometry, Cylinder) else coal.Capsule
            return make(geometry.radius, geometry.height), T @ T_Y_Z
    elif isinstance(geometry, Sphere):
        axes, scales, _ = np.linalg.svd(T[:3, :3])
        return coal.Ellipsoid(*scales * geometry.radius), transform(T[:3, 3], axes * np.linalg.det(axes))
    mesh, model = shape.tessellate(), coal.BVHModelOBBRSS()
    model.beginModel(len(mesh.faces), len(mesh.vertices))
    model.addVertices(transform_points(T, mesh.vertices))
    model.addTriangles(mesh.faces.astype(np.int64))
    model.endModel()
    return model, np.eye(4)


def one_mesh_for_each_link(body):
    """coal cannot read VRML, so it is handed the triangles, in the form in which it is fastest."""
    links = []
    for link in body.links:
        parts = [(shape.transform, shape.tessellate()) for shape in load_shapes(link.collision_shapes)]
        corners = [transform_points(T, mesh.vertices)[mesh.faces] for T, mesh in parts]
        vertices = np.concatenate([np.empty((0, 3, 3)), *corners]).reshape(-1, 3)
        shapes = (Shape(TriangleMesh(vertices, np.arange(len(vertices)))),) if len(vertices) else ()
        links.append(replace(link, collision_shapes=shapes))
    return Body(body.name, links, additional=body.additional)


class Pinocchio:
    """For a body with revolute and fixed joints. coal reads the mesh files itself."""

    def __init__(self, body, pairs):
        self.model, self.geometry = pin.Model(), pin.GeometryModel()
        loader, carriers, objects = coal.MeshLoader(), {None: (0, np.eye(4))}, {}
        for link in body.links:
            joint, T_joint_parent = carriers[link.parent]
            T_joint_link = T_joint_parent @ link.T_parent_link
            if link.is_movable:
                kind = pin.JointModelRevoluteUnaligned(*link.axis)
                joint = self.model.addJoint(joint, kind, pin.SE3(T_joint_link), link.joint_name)
                T_joint_link = np.eye(4)
            carriers[link.name], objects[link.name] = (joint, T_joint_link), []
            for shape in link.collision_shapes:
                solid, T = coal_geometry(shape, loader)
                item = pin.GeometryObject(link.name, joint, pin.SE3(T_joint_link @ T), solid)
                objects[link.name].append(self.geometry.addGeometryObject(item))
        for first, second in pairs:
            for pair in itertools.product(objects[first], objects[second]):
                self.geometry.addCollisionPair(pin.CollisionPair(*pair))
        self.data, self.geometry_data = self.model.createData(), self.geometry.createData()
        self.order = [body.joint_index(name) for name in self.model.names[1:]]
        self.distance_ways = {"Pinocchio": self.distance}

    @cached_property
    def collision_ways(self):
        """With each of the broad phases that are fastest here, and with none."""
        ways, self.kept_alive = {"Pinocchio, no broad phase": self.colliding}, []
        for name in ("DynamicAABBTree", "SSaP", "Naive"):
            self.kept_alive.append(self.geometry.createData())
            make = getattr(pin, f"BroadPhaseManager_{name}CollisionManager")
            manager = make(self.model, self.geometry, self.kept_alive[-1])
            ways[f"Pinocchio, {name}"] = partial(self.colliding_through, manager)
        return ways

    def colliding_through(self, manager, q):
        return pin.computeCollisions(self.model, self.data, manager, q, False)

    def colliding(self, q):
        return pin.computeCollisions(self.model, self.data, self.geometry, self.geometry_data, q, False)

    def distance(self, q):
        nearest = pin.computeDistances(self.model, self.data, self.geometry, self.geometry_data, q)
        return self.geometry_data.distanceResults[nearest].min_distance


def race(title, ours, ways, poses, order, rounds):
    """The median time of the peer's fastest way, over ours."""
    contestants = {OURS: lambda both: ours(both[0])}
    contestants |= {name: lambda both, way=way: way(both[1]) for name, way in ways.items()}
    times = interleave(contestants, [(q, q[order]) for q in poses], rounds)
    print_times(title, times)
    return min(np.median(times[name]) for name in ways) / np.median(times[OURS])


def compare(title, checker, make_peer, count, distance_count):
    """How many times as fast as the peer we find the colliding pairs, and the least distance."""
    body = checker.body
    peer = make_peer(body, checker.pairs)
    poses = np.random.default_rng(0).uniform(body.lower_limits, body.upper_limits, (count, len(body.joints)))
    collides = checker.batch_collides(poses)
    free = poses[~collides][:distance_count]
    print(f"\n{title}: {len(checker.pairs)} pairs, {collides.mean():.0%} of {count} poses collide")
    for name, way in peer.collision_ways.items():
        agreed = np.mean([bool(way(q[peer.order])) for q in poses] == collides)
        print(f"  {name}: agrees on {agreed:.1%} of the verdicts")
    for name, way in peer.distance_ways.items():
        error = np.abs([way(q[peer.order]) for q in free] - checker.batch_distance(free)).max()
        print(f"  {name}: agrees on the least distance to {error:.1e} m")
    return (
        race("Colliding pairs", checker.colliding, peer.collision_ways, poses, peer.order, 5),
        race("Least distance", checker.nearest, peer.distance_ways, free, peer.order, 3),
    )


def resident_bytes():
    status = dict(line.split(":") for line in Path("/proc/self/status").read_text().splitlines())
    return int(status["VmRSS"].split()[0]) * 1024


def set_up(side, path):
    body = body_tools.load(path)
    pairs = CollisionChecker(body).pairs
    memory, start = resident_bytes(), time.perf_counter()
    made = CollisionChecker(body_tools.load(path)) if side == OURS else Pinocchio(body, pairs)
    made.colliding(np.zeros(len(body.joints)))
    return time.perf_counter() - start, resident_bytes() - memory


def compare_set_up(path):
    runs = {OURS: [], "Pinocchio": []}
    for _, side in itertools.product(range(7), runs):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            runs[side].append(process.submit(set_up, side, path).result())
    print("\nSet-up")
    medians = {side: np.median(values, axis=0) for side, values in runs.items()}
    for side, (seconds, memory) in medians.items():
        print(f"  {side:<34} {duration(seconds):>10}   {memory / 1e6:.1f} MB")
    return medians[OURS] / medians["Pinocchio"]


def race_on_meshes(title, checker):
    colliding, distance = compare(title, checker, Pinocchio, 300, 20)
    print_target("colliding pairs, times as fast as Pinocchio with coal", colliding, at_least=10)
    print_target("least distance, times as fast as Pinocchio with coal", distance, at_least=10)


def with_suggested_rules(body):
    """For a file that has no rules: without some, every pose collides."""
    checker = CollisionChecker(body, [CollisionRule("disabled_link_chain_level", level=3)])
    return checker.with_rules(suggest_rules(checker, 100).rules)


def main():
    label, path = sr1_or_demo()
    colliding, distance = compare(label, CollisionChecker(body_tools.load(path)), MuJoCo, 1000, 500)
    print_target("colliding pairs, times as fast as MuJoCo", colliding, at_least=1)
    print_target("least distance, times as fast as MuJoCo", distance, at_least=5)

    model = reference("HRP-4C", HRP4C) or example_g1()
    make_checker = CollisionChecker if model.is_reference else with_suggested_rules
    race_on_meshes(f"{model.label}, meshes and primitives", make_checker(body_tools.load(model.path)))
    seconds, memory = compare_set_up(model.path)
    print_target("set-up time, as a share of theirs", seconds, at_most=1)
    print_target("set-up memory, as a share of theirs", memory, at_most=1)

    label, path = reference("HRP-4C in VRML", HRP4C_VRML) or example_talos()
    body = one_mesh_for_each_link(body_tools.load(path))
    race_on_meshes(f"{label}, meshes only", with_suggested_rules(body))


if __name__ == "__main__":
    main()
