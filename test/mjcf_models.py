"""Seeded random MJCF files, and the comparison of a loaded model with what MuJoCo makes of the same file."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from body_tools import load
from body_tools.collision import PairRules

# An L-shaped prism, which is not convex, so that MuJoCo's ways to weigh a mesh all differ.
_OUTLINE = [(0, 0), (3, 0), (3, 0.5), (0.7, 0.5), (0.7, 2), (0, 2)]
_CAP = [(3, 0, 1), (3, 1, 2), (3, 4, 5), (3, 5, 0)]
BRACKET_VERTICES = np.array([(x, y, z) for z in (0, 0.9) for x, y in _OUTLINE]) / 10
BRACKET_FACES = [
    *((a, c, b) for a, b, c in _CAP),
    *((a + 6, b + 6, c + 6) for a, b, c in _CAP),
    *((i, (i + 1) % 6, (i + 1) % 6 + 6) for i in range(6)),
    *((i, (i + 1) % 6 + 6, i + 6) for i in range(6)),
]
BRACKET_OBJ = "".join(
    [f"v {x} {y} {z}\n" for x, y, z in BRACKET_VERTICES]
    + [f"f {a + 1} {b + 1} {c + 1}\n" for a, b, c in BRACKET_FACES]
)


def _text(values):
    return " ".join(f"{value:.5g}" for value in np.ravel(values))


def _tag(tag, attributes, content=""):
    written = "".join(f' {k}="{v if isinstance(v, str) else _text(v)}"' for k, v in attributes.items())
    return f"<{tag}{written}>\n{content}</{tag}>\n" if content else f"<{tag}{written}/>\n"


class RandomModel:
    """Writes one robot that uses most of what MJCF can say about links, joints, masses and contacts."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.turn = self.pick([1.0, 57.0])
        self.names = {"body": [], "joint": [], "geom": [], "site": []}

    def pick(self, choices):
        return choices[self.random.integers(len(choices))]

    def some(self, chance=0.5, /, **attributes):
        return {key: value for key, value in attributes.items() if self.random.random() < chance}

    def vector(self, count=3, scale=0.3):
        return self.random.normal(size=count) * scale

    def name(self, kind):
        self.names[kind].append(f"{kind}{len(self.names[kind])}")
        return {"name": self.names[kind][-1]}

    def orientation(self):
        forms = {
            "quat": self.vector(4),
            "euler": self.vector(3, self.turn),
            "axisangle": [*self.vector(), self.random.normal() * self.turn],
            "xyaxes": self.vector(6),
            "zaxis": self.pick([self.vector(), [0, 0, -1]]),
        }
        form = self.pick(list(forms))
        return self.some(0.7, **{form: forms[form]})

    def pose(self):
        return self.some(0.8, pos=self.vector()) | self.orientation()

    def of_class(self, key="class"):
        return self.some(0.3, **{key: self.pick(["a", "b", "c"])})

    def masks(self):
        return self.some(0.3, contype=self.random.integers(4), conaffinity=self.random.integers(4))

    def geom(self):
        kind = self.pick(["sphere", "capsule", "cylinder", "ellipsoid", "box", "mesh"])
        geom = self.name("geom") | {"type": kind} | self.of_class() | self.masks()
        geom |= self.some(0.3, mass=self.random.uniform(0.1, 3), density=500, group=self.random.integers(5))
        if kind == "mesh" or self.random.random() < 0.15:
            geom |= {"mesh": self.pick(["bracket", "mirrored", "inline", "hull"])} | self.some(fitscale=0.8)
            return _tag("geom", geom | self.pose())
        geom |= self.some(0.8, size=self.random.uniform(0.02, 0.2, self.random.integers(1, 4)))
        geom |= self.some(0.3, shellinertia="true")
        is_segment = kind != "sphere" and self.random.random() < 0.3
        return _tag("geom", geom | ({"fromto": self.vector(6)} if is_segment else self.pose()))

    def joint(self, kind):
        joint = self.name("joint") | {"type": kind} | self.of_class() | self.some(pos=self.vector())
        if kind == "ball":
            return _tag("joint", joint | {"limited": "false", "ref": 0})
        scale = self.turn if kind == "hinge" else 1
        ends = self.random.uniform(1, 2, 2) * [-scale, scale]
        joint |= self.some(axis=self.vector(), range=ends, ref=self.random.uniform(-0.5, 0.5) * scale)
        return _tag("joint", joint)

    def framed(self, text):
        is_framed = self.random.random() < 0.15
        return _tag("frame", self.pose() | self.of_class("childclass"), text) if is_framed else text

    def body(self, depth, is_free=False):
        attributes = self.name("body") | self.pose() | self.of_class("childclass")
        kinds = self.pick([[], ["hinge"], ["hinge"], ["slide"], ["ball"], ["slide", "ball"], ["hinge"] * 3])
        content = "<freejoint/>\n" if is_free else "".join(self.framed(self.joint(kind)) for kind in kinds)
        if self.random.random() < 0.3:
            moments = self.random.uniform(0.2, 0.3, 3)
            tensor = {"diaginertia": moments} | self.orientation()
            tensor = self.pick([tensor, {"fullinertia": [*moments, *self.vector(3, 0.01)]}])
            content += _tag("inertial", {"pos": self.vector(), "mass": 2.5} | tensor)
        content += _tag("geom", self.name("geom") | {"type": "sphere", "group": 1} | self.masks())
        content += "".join(self.framed(self.geom()) for _ in range(self.random.integers(3)))
        site = self.pick([self.pose(), {"type": "capsule", "fromto": self.vector(6)}])
        content += self.framed(_tag("site", self.name("site") | site))
        children = self.random.integers(1, 3) if depth else 0
        return _tag(
            "body", attributes, content + "".join(self.framed(self.body(depth - 1)) for _ in range(children))
        )

    def defaults(self):
        geom = (
            self.some(size=self.random.uniform(0.02, 0.2, 2), density=800) | self.masks() | self.orientation()
        )
        joint = self.some(axis=self.vector(), pos=self.vector(), armature=0.1, range=[-3, 3])
        return _tag("geom", geom) + _tag("joint", joint)

    def assets(self):
        def mesh(**attributes):
            mode = self.some(0.8, inertia=self.pick(["legacy", "exact", "convex", "shell"]))
            return _tag("mesh", attributes | mode | self.some(refpos=self.vector(), refquat=self.vector(4)))

        return (
            mesh(file="bracket.obj")
            + mesh(name="mirrored", file="bracket.obj", scale=[1, -2, 0.7])
            + mesh(name="inline", vertex=BRACKET_VERTICES, face=BRACKET_FACES)
            + mesh(name="hull", vertex=self.vector(24, 0.1))
        )

    def contacts(self):
        text = ""
        for tag, kind in (("exclude", "body"), ("exclude", "body"), ("pair", "geom")):
            first, second = self.random.choice(self.names[kind], 2, replace=False)
            text += _tag(tag, {f"{kind}1": first, f"{kind}2": second})
        return text

    def write(self, folder):
        sequence = self.pick(["xyz", "zyx", "XYZ", "zXz"])
        compiler = {
            "angle": "radian" if self.turn == 1 else "degree",
            "meshdir": "meshes",
            "eulerseq": sequence,
        }
        compiler |= self.some(0.25, inertiafromgeom="true", inertiagrouprange=[1, 3], fitaabb="true")
        compiler |= self.some(0.25, boundmass=3, boundinertia=0.01, settotalmass=50)
        inner = _tag("default", {"class": "b"}, self.defaults())
        classes = _tag("default", {"class": "a"}, inner + self.defaults())
        classes += _tag("default", {"class": "c"}, self.defaults())
        robot = self.framed(self.body(3, is_free=self.random.random() < 0.6))
        flag = _tag("flag", self.some(0.2, filterparent="disable"))
        (folder / "meshes").mkdir(exist_ok=True)
        (folder / "meshes" / "bracket.obj").write_text(BRACKET_OBJ)
        (folder / "robot.xml").write_text(_tag("mujocoinclude", {}, robot))
        sections = [
            _tag("compiler", compiler),
            _tag("option", {}, flag),
            _tag("default", {}, '<geom size=".05 .06 .07"/>\n' + classes),
            _tag("asset", {}, self.assets()),
            _tag("worldbody", {}, '<geom type="plane" size="1 1 1"/>\n<include file="robot.xml"/>\n'),
            _tag("contact", {}, self.contacts()),
        ]
        (folder / "scene.xml").write_text(_tag("mujoco", {}, "".join(sections)))
        return folder / "scene.xml"


class Simulated:
    """A file as MuJoCo has it and as body_tools has it. Its bodies and joints must have names."""

    def __init__(self, path):
        self.mujoco = pytest.importorskip("mujoco")
        # MuJoCo would write its warnings to a file in the working directory.
        self.mujoco.set_mju_user_warning(lambda text: None)
        self.model = self.mujoco.MjModel.from_xml_path(str(path))
        self.data = self.mujoco.MjData(self.model)
        self.body = load(path)
        names = [self.model.body(index).name for index in range(self.model.nbody)]
        self.ids = {name: index for index, name in enumerate(names) if name in self.body.link_names}

    def move(self, q, T_world_root=None):
        """Put MuJoCo's model in this pose."""
        values = dict(zip(self.body.joint_names, self.body.with_mimics(q), strict=True))
        self.data.qpos[:] = self.model.qpos0
        for index in range(self.model.njnt):
            joint, qpos = self.model.joint(index), self.data.joint(index).qpos
            if joint.name in values:
                qpos[0] = values[joint.name]
            elif f"{joint.name}_x" in values:
                turns = Rotation.from_euler("XYZ", [values[f"{joint.name}_{axis}"] for axis in "xyz"])
                qpos[:] = np.roll(turns.as_quat(), 1)
            elif T_world_root is not None and joint.bodyid[0] == self.ids[self.body.root.name]:
                qpos[:] = [
                    *T_world_root[:3, 3],
                    *np.roll(Rotation.from_matrix(T_world_root[:3, :3]).as_quat(), 1),
                ]
        self.mujoco.mj_kinematics(self.model, self.data)

    def assert_same_frames_and_masses(self, seed=0, mass_tolerance=1e-9):
        body, random = self.body, np.random.default_rng(seed)
        root = body.T_world_root.copy()
        for q in (body.initial_pose, *random.uniform(-2, 2, (3, len(body.joints)))):
            self.move(q, root)
            frames = {name: self.data.body(index) for name, index in self.ids.items()}
            sites = (self.data.site(index) for index in range(self.model.nsite))
            frames |= {s.name: s for s in sites if s.name in body.frames and s.name not in frames}
            for name, theirs in frames.items():
                T = body.frame_pose(name, q, root)
                np.testing.assert_allclose(T[:3, 3], theirs.xpos, atol=1e-9, err_msg=name)
                np.testing.assert_allclose(T[:3, :3].ravel(), theirs.xmat, atol=1e-9, err_msg=name)
            ids = list(self.ids.values())
            center = np.average(self.data.xipos[ids], axis=0, weights=self.model.body_mass[ids])
            np.testing.assert_allclose(body.center_of_mass(q, root), center, atol=mass_tolerance)
            if body.root.joint_type == "free":
                root[:3, :3], root[:3, 3] = (
                    Rotation.from_rotvec(random.normal(size=3)).as_matrix(),
                    random.random(3),
                )
        for name, index in self.ids.items():
            link, theirs = body.link(name), self.model.body(index)
            assert link.mass == pytest.approx(theirs.mass[0], rel=mass_tolerance), name
            R = Rotation.from_quat(np.roll(theirs.iquat, -1)).as_matrix()
            # MuJoCo stops its search for the principal axes early.
            error = max(mass_tolerance, 1e-5) * theirs.inertia.max() + 1e-11
            np.testing.assert_allclose(link.inertia, R * theirs.inertia @ R.T, atol=error, err_msg=name)

    def assert_same_limits(self):
        for link in self.body.joints:
            index = self.mujoco.mj_name2id(self.model, self.mujoco.mjtObj.mjOBJ_JOINT, link.joint_name)
            if index >= 0:
                joint = self.model.joint(index)
                ends = joint.range if joint.limited[0] else (-np.inf, np.inf)
                assert (link.lower, link.upper) == pytest.approx(tuple(ends)), link.joint_name
                assert (link.initial, link.joint_axis_inertia) == pytest.approx(
                    (np.clip(joint.qpos0[0], *ends), joint.armature[0])
                )

    def assert_same_pairs(self):
        """With a huge margin, MuJoCo reports a contact for every pair that passes its filters."""
        model, mujoco = self.model, self.mujoco
        model.opt.o_margin = 100
        model.opt.enableflags |= mujoco.mjtEnableBit.mjENBL_OVERRIDE
        model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_MIDPHASE
        # Spheres have a contact at any distance, which not every pair of other shapes has.
        model.geom_type[:] = np.where(
            model.geom_bodyid > 0, mujoco.mjtGeom.mjGEOM_SPHERE.value, model.geom_type
        )
        self.move(self.body.initial_pose)
        mujoco.mj_collision(model, self.data)
        names = {index: name for name, index in self.ids.items() if index}
        theirs = {
            tuple(sorted((names[first], names[second])))
            for first, second in model.geom_bodyid[self.data.contact.geom]
            if first != second
            and first in names
            and second in names
            and model.body_weldid[[first, second]].any()
        }
        assert set(PairRules(self.body).pairs) == theirs
