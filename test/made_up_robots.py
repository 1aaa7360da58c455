"""Made-up robots. The URDFs have names that say nothing, and link frames turned as a CAD exporter might."""

import numpy as np
from scipy.spatial.transform import Rotation

X, Y, Z = np.eye(3)
SHIN = ((0, 0, -0.16), (0.06, 0.06, 0.24))
_QUARTER_TURNS = Rotation.create_group("O").as_matrix()


class Builder:
    """Places are given in the world, in the zero pose. `names` maps a part's role to its name in the file."""

    def __init__(self, seed=0, scale=1.0, is_turned=True):
        self.random, self.scale, self.is_turned = np.random.default_rng(seed), scale, is_turned
        self.names, self.poses, self.elements = {}, {}, []

    def add(
        self, role, parent, place, axis=None, limits=(-2, 2), box=None, ball=None, mass=1.0, tag="collision"
    ):
        """Add a link. `box` is (centre, size) and `ball` is (centre, radius), from the link's own place."""
        name = self.names[role] = f"n{self.random.integers(10**6)}"
        R = _QUARTER_TURNS[self.random.integers(24)] if self.is_turned and parent else np.eye(3)
        place = np.array(place, dtype=float)
        self.poses[role] = R, place
        center, shape = np.zeros(3), ""
        if box or ball:
            center = np.array((box or ball)[0])
            geometry = (
                f'<box size="{self._text(box[1])}"/>' if box else f'<sphere radius="{ball[1] * self.scale}"/>'
            )
            shape = f"<{tag}>{self._origin(R.T, R.T @ center)}<geometry>{geometry}</geometry></{tag}>"
        inertia = '<inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/>'
        inertial = (
            f'<inertial>{self._origin(np.eye(3), R.T @ center)}<mass value="{mass}"/>{inertia}</inertial>'
        )
        self.elements.append(f'<link name="{name}">{inertial}{shape}</link>')
        if parent:
            R_parent, parent_place = self.poses[parent]
            joint = f'<parent link="{self.names[parent]}"/><child link="{name}"/>'
            joint += self._origin(R_parent.T @ R, R_parent.T @ (place - parent_place))
            kind = "fixed" if axis is None else "revolute" if limits else "continuous"
            if axis is not None:
                sign = self.random.choice((-1, 1))
                joint += '<axis xyz="{} {} {}"/>'.format(*sign * R.T @ axis)
            if kind == "revolute":
                lower, upper = sorted(sign * np.array(limits))
                joint += f'<limit lower="{lower}" upper="{upper}" effort="9" velocity="9"/>'
            self.elements.append(f'<joint name="{name}_j" type="{kind}">{joint}</joint>')
        return role

    def save(self, folder):
        self.random.shuffle(self.elements)
        path = folder / "made_up.urdf"
        path.write_text("\n".join(['<robot name="made_up">', *self.elements, "</robot>"]))
        return path

    def _text(self, values):
        return " ".join(str(value * self.scale) for value in values)

    def _origin(self, R, place):
        # Quarter turns are at the gimbal lock, where the angles must still give the matrix exactly.
        pitch = np.arcsin(np.clip(-R[2, 0], -1, 1))
        locked = abs(R[2, 0]) > 0.5
        roll = 0 if locked else np.arctan2(R[2, 1], R[2, 2])
        yaw = np.arctan2(-R[0, 1], R[1, 1]) if locked else np.arctan2(R[1, 0], R[0, 0])
        return f'<origin xyz="{self._text(place)}" rpy="{roll} {pitch} {yaw}"/>'


def humanoid(
    robot,
    toes=False,
    waist_above_hips=False,
    knee_limits=(-2, 2),
    hips=(Z, X, Y),
    legs=True,
    hip_limits=(-2, 2),
    ankle_limits=(-2, 2),
    shin=SHIN,
):
    """Its soles are at (0.03, +-0.1, -0.86). Its hands have only visual shapes, and touch its thighs."""
    chest = ((0, 0, 0.15), (0.2, 0.3, 0.26))
    if waist_above_hips:
        robot.add("chest", None, (0, 0, 0), box=((0, 0, 0.3), chest[1]), mass=20)
        robot.add("pelvis", "chest", (0, 0, 0.1), Z, box=((0, 0, -0.08), (0.15, 0.2, 0.1)))
    else:
        robot.add("pelvis", None, (0, 0, 0), box=((0, 0, 0.02), (0.15, 0.2, 0.1)))
        robot.add("chest", "pelvis", (0, 0, 0.15), Z, box=chest, mass=20)
    robot.add("neck", "chest", (0, 0, 0.45), Z)
    robot.add("head", "neck", (0, 0, 0.5), Y, ball=((0, 0, 0.08), 0.08))
    for side, y in (("left", 1), ("right", -1)):
        last = robot.add(f"{side} shoulder", "chest", (0, 0.19 * y, 0.4), Y)
        last = robot.add(f"{side} arm", last, (0, 0.19 * y, 0.4), X, box=((0, 0, -0.14), (0.05, 0.05, 0.2)))
        last = robot.add(
            f"{side} forearm", last, (0, 0.19 * y, 0.1), Y, (-2, 0), ((0, 0, -0.13), (0.05, 0.05, 0.2))
        )
        robot.add(f"{side} hand", last, (0, 0.19 * y, -0.17), Z, ball=((0, 0, -0.05), 0.06), tag="visual")
        if not legs:
            continue
        last = robot.add(f"{side} hip", "pelvis", (0, 0.1 * y, -0.1), hips[0])
        last = robot.add(f"{side} hip 2", last, (0, 0.1 * y, -0.1), hips[1])
        last = robot.add(
            f"{side} thigh",
            last,
            (0, 0.1 * y, -0.1),
            hips[2],
            hip_limits,
            box=((0, 0, -0.17), (0.08, 0.08, 0.28)),
        )
        last = robot.add(f"{side} shin", last, (0, 0.1 * y, -0.45), Y, knee_limits, shin)
        last = robot.add(f"{side} ankle", last, (0, 0.1 * y, -0.8), Y, ankle_limits)
        foot = ((0, 0, -0.04), (0.16, 0.1, 0.04)) if toes else ((0.03, 0, -0.04), (0.22, 0.1, 0.04))
        last = robot.add(f"{side} foot", last, (0, 0.1 * y, -0.8), X, box=foot)
        if toes:
            robot.add(f"{side} toe", last, (0.09, 0.1 * y, -0.84), Y, box=((0.025, 0, 0), (0.05, 0.1, 0.04)))
    return robot


def quadruped(robot, way=-Z, wheels=False):
    """In its zero pose its legs point along `way`, and its feet are balls or wheels of radius 0.03."""
    robot.add("trunk", None, (0, 0, 0), box=((0, 0, 0), (0.4, 0.16, 0.1)), mass=10)
    for side, x, y in (("FL", 1, 1), ("FR", 1, -1), ("HL", -1, 1), ("HR", -1, -1)):
        hip = np.array([0.3 * x, 0.14 * y, 0])
        last = robot.add(f"{side} hip", "trunk", hip - 0.06 * y * Y, X, (-0.8, 0.8))
        last = robot.add(f"{side} thigh", last, hip, Y, (-3, 3), ball=(0.1 * way, 0.03))
        last = robot.add(f"{side} shin", last, hip + 0.2 * way, Y, (-2.5, 0))
        robot.add(f"{side} foot", last, hip + 0.4 * way, Y if wheels else None, None, ball=((0, 0, 0), 0.03))
    return robot


def arm_with_gripper(robot):
    """It hangs from the ceiling, so that its two jointed fingers are the lowest things."""
    last = robot.add("base", None, (0, 0, 0), box=((0, 0, 0), (0.2, 0.2, 0.05)))
    for number, axis in enumerate((Z, Y, Y, Z, Y, Z)):
        last = robot.add(
            f"link {number}", last, (0, 0, -0.1 - 0.15 * number), axis, ball=((0, 0, -0.05), 0.04)
        )
    for y in (1, -1):
        finger = robot.add(f"finger {y}", last, (0, 0.04 * y, -0.96), X, ball=((0, 0, -0.03), 0.01))
        robot.add(f"tip {y}", finger, (0, 0.04 * y, -1.02), X, ball=((0, 0, -0.05), 0.01))
    return robot


def cart(robot):
    """It has four steered wheels."""
    robot.add("base", None, (0, 0, 0), box=((0, 0, 0.05), (0.6, 0.4, 0.1)))
    for x, y in ((1, 1), (1, -1), (-1, 1), (-1, -1)):
        fork = robot.add(f"fork {x} {y}", "base", (0.25 * x, 0.15 * y, 0), Z, None)
        robot.add(f"wheel {x} {y}", fork, (0.25 * x, 0.15 * y, -0.12), Y, None, ball=((0, 0, 0), 0.1))
    return robot


def biped_on_rods(pitch, geom, root_joints="<freejoint/>"):
    """MJCF of a biped that starts on its toes: each foot is a rod that is pitched down by `pitch` degrees."""
    legs = "".join(
        f"""<body name="{side}_thigh" pos="0 {y} -0.1">
          <joint axis="0 0 1"/><joint axis="1 0 0"/><joint axis="0 1 0"/><geom size="0.03" pos="0 0 -0.2"/>
          <body pos="0 0 -0.4"><joint axis="0 1 0" range="0 140"/><geom size="0.03" pos="0 0 -0.2"/>
            <body name="{side}_foot" pos="0 0 -0.4"><joint axis="0 1 0" range="-120 120"/>
              <frame euler="0 {pitch} 0"><geom {geom}/></frame>
        </body></body></body>"""
        for side, y in (("left", 0.1), ("right", -0.1))
    )
    pelvis = f'<body name="pelvis">{root_joints}<geom size="0.08"/>{legs}</body>'
    return f"<mujoco><worldbody>{pelvis}</worldbody></mujoco>"
