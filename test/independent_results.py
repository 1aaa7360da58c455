"""What the main job must give for a model, worked out with no code of ours.

The results have the form of Choreonoid's in ../shared. For the demo model they come from PyYAML, SciPy and
coal; for G1 from Pinocchio, which reads the URDF and its meshes itself.
"""

import itertools
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import yaml
from model_files import G1, model_path
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.transform import Rotation
from shared_models import expected, is_shared, matrix_of

_DEVICES = ("IMU", "ForceSensor", "Camera")
# Metres. Links that are this near may be reported either way.
_MARGINAL = 1e-6


@cache
def _robot(model):
    return {"demo": _BodyFile, G1: _UrdfWithSidecar}[model](model_path(model))


def results(model):
    """Everything but the collisions."""
    if is_shared(model):
        return expected(model)
    robot = _robot(model)
    joints = [link["joint_name"] for link in robot.joints]
    standard = dict(zip(joints, np.radians(robot.file["standard_pose"]), strict=True))
    cases = [("standard", standard), *(("random", q) for q in _random_poses(robot, 5))]
    return {
        "root_link": next(name for name, parent in robot.parents.items() if parent is None),
        "joints_by_id": joints,
        "links": robot.joints,
        "devices": robot.devices,
        "standard_pose": standard,
        "feet": robot.file["foot_links"],
        "link_group": {"name": "Whole Body", "links": robot.file["link_group"]},
        "default_ik_setup": robot.file["default_ik_setup"],
        "fk": [_fk_case(robot, name, q) for name, q in cases],
        "self_collision": {"pairs": _pairs(robot)},
    }


def collision_samples(model):
    """Poses with the pairs that collide. Those of ours also list the pairs that are certainly `apart`."""
    if is_shared(model):
        return expected(model)["collision_samples"]
    robot, samples = _robot(model), []
    coal, solids, pairs = pytest.importorskip("coal"), robot.solids(), _pairs(robot)

    def touch(first, second, margin):
        request = coal.CollisionRequest()
        request.security_margin = margin
        return any(
            coal.collide(*a, *b, request, coal.CollisionResult()) for a, b in itertools.product(first, second)
        )

    for q in _random_poses(robot, 40):
        poses = robot.fk(q)[0]
        placed = {name: [] for name in solids}
        for name, parts in solids.items():
            for solid, T_link_solid in parts:
                T = poses[name] @ T_link_solid
                placed[name].append((solid, coal.Transform3s(T[:3, :3], T[:3, 3])))
        near = [(a, b) for a, b in pairs if touch(placed[a], placed[b], _MARGINAL)]
        marginal = [(a, b) for a, b in near if not touch(placed[a], placed[b], 0)]
        samples.append({"q": q, "colliding": near, "marginal": marginal, "apart": set(pairs) - set(near)})
    return samples


def _random_poses(robot, count):
    random = np.random.default_rng(0)
    return [
        {link["joint_name"]: random.uniform(link["q_lower"], link["q_upper"]) for link in robot.joints}
        for _ in range(count)
    ]


def _fk_case(robot, name, q):
    poses, center = robot.fk(q)
    links = {
        link: {"position": T[:3, 3], "quaternion": Rotation.from_matrix(T[:3, :3]).as_quat()}
        for link, T in poses.items()
    }
    return {"name": name, "q": q, "links": links, "center_of_mass": center}


def _pairs(robot):
    """The rules as docs/collision.md states them."""
    names = list(robot.parents)
    steps = shortest_path(np.array([[robot.parents[a] == b for b in names] for a in names]), directed=False)
    checked, disabled = np.ones(steps.shape, bool), np.zeros(len(names), bool)
    for rule in robot.file.get("collision_detection_rules", [{"disabled_link_chain_level": 1}]):
        ((kind, value),) = rule.items()
        if kind == "disabled_link_chain_level":
            checked &= steps > value
            continue
        listed, enable = np.isin(names, value), kind.startswith("enabled")
        if kind.endswith("_links"):
            disabled[listed] = not enable
            checked[listed] = checked[:, listed] = enable
            checked[disabled] = checked[:, disabled] = False
        else:
            checked[np.ix_(listed, listed)] = enable
    pairs = itertools.combinations(sorted(robot.shaped), 2)
    return [(a, b) for a, b in pairs if checked[names.index(a), names.index(b)]]


def _turn(axis, angle):
    return Rotation.from_rotvec(angle * np.array(axis) / np.linalg.norm(axis)).as_quat()


def _placement(node):
    *axis, degrees = node.get("rotation", (0, 0, 1, 0))
    return matrix_of(node.get("translation", (0, 0, 0)), _turn(axis, np.radians(degrees)))


def _collision_shapes(node):
    """Each geometry below a node, with its pose in that node."""
    for child in [node["shape"]] if "shape" in node else node.get("elements", ()):
        if "geometry" in child:
            yield child["geometry"], _placement(child)
        elif child["type"] == "Collision":
            yield from ((shape, _placement(child) @ T) for shape, T in _collision_shapes(child))


class _BodyFile:
    """Knows as much of the Body format as the demo model uses."""

    def __init__(self, path):
        self.file = yaml.safe_load(path.read_text())
        self._links = self.file["links"]
        self.parents = {link["name"]: link.get("parent") for link in self._links}
        self.shaped = [link["name"] for link in self._links if any(_collision_shapes(link))]
        self.joints = [
            {
                "name": link["name"],
                "joint_name": link["name"],
                **dict(zip(("q_lower", "q_upper"), np.radians(link["joint_range"]), strict=True)),
            }
            for link in sorted(self._links[1:], key=lambda link: link["joint_id"])
        ]
        self.devices = [
            {
                "name": node["name"],
                "link": link["name"],
                "translation": _placement(node)[:3, 3],
                "rotation": _placement(node)[:3, :3].ravel(),
            }
            for link in self._links
            for node in link.get("elements", ())
            if node["type"] in _DEVICES
        ]

    def fk(self, q):
        """The pose of each link, and the centre of mass."""
        poses = {}
        for link in self._links:
            T = _placement(link)
            if "parent" in link:
                turn = _turn(np.eye(3)["XYZ".index(link["joint_axis"])], q[link["name"]])
                T = poses[link["parent"]] @ T @ matrix_of((0, 0, 0), turn)
            poses[link["name"]] = T
        centers = [poses[link["name"]] @ [*link.get("center_of_mass", (0, 0, 0)), 1] for link in self._links]
        return poses, np.average(centers, axis=0, weights=[link["mass"] for link in self._links])[:3]

    def solids(self):
        """Each link's coal geometries, with their poses in the link."""
        coal = pytest.importorskip("coal")

        def solid(shape, T):
            if shape["type"] == "Box":
                return coal.Box(*shape["size"]), T
            if shape["type"] == "Sphere":
                return coal.Sphere(shape["radius"]), T
            # coal's round shapes lie along Z, and the file's along Y.
            along_y = _placement({"rotation": (1, 0, 0, 90)})
            return getattr(coal, shape["type"])(shape["radius"], shape["height"]), T @ along_y

        return {link["name"]: list(itertools.starmap(solid, _collision_shapes(link))) for link in self._links}


class _UrdfWithSidecar:
    devices = ()

    def __init__(self, path):
        self._pin = pin = pytest.importorskip("pinocchio")
        self.file = yaml.safe_load(path.read_text())
        self._urdf = self.file["model_file"]
        self._model = model = pin.buildModelFromUrdf(self._urdf, pin.JointModelFreeFlyer())
        robot = ElementTree.parse(self._urdf)
        self.parents = dict.fromkeys(link.get("name") for link in robot.findall("link"))
        self.shaped = [link.get("name") for link in robot.findall("link[collision]")]
        self.joints = []
        for joint in robot.findall("joint"):
            name, child = joint.get("name"), joint.find("child").get("link")
            self.parents[child] = joint.find("parent").get("link")
            if joint.get("type") != "fixed":
                slot = self._slot(name)
                limits = {
                    "q_lower": model.lowerPositionLimit[slot],
                    "q_upper": model.upperPositionLimit[slot],
                }
                self.joints.append({"name": child, "joint_name": name, **limits})

    def _slot(self, joint):
        return self._model.joints[self._model.getJointId(joint)].idx_q

    def fk(self, q):
        """The pose of each link, and the centre of mass."""
        pin, model, data = self._pin, self._model, self._model.createData()
        theirs = pin.neutral(model)
        theirs[list(map(self._slot, q))] = list(q.values())
        pin.framesForwardKinematics(model, data, theirs)
        poses = {name: data.oMf[model.getFrameId(name, pin.BODY)].homogeneous for name in self.parents}
        return poses, pin.centerOfMass(model, data, theirs).copy()

    def solids(self):
        """Each link's coal geometries, with their poses in the link."""
        pin, solids = self._pin, {name: [] for name in self.shaped}
        packages = [str(folder) for folder in Path(self._urdf).parents]
        self._geometry = pin.buildGeomFromUrdf(self._model, self._urdf, pin.COLLISION, package_dirs=packages)
        for item in self._geometry.geometryObjects:
            frame = self._model.frames[item.parentFrame]
            solids[frame.name].append(
                (item.geometry, (frame.placement.inverse() * item.placement).homogeneous)
            )
        return solids
