"""URDF against Pinocchio on real humanoids, and its parts that Choreonoid does not have."""

import json
import math
import pickle
import xml.etree.ElementTree as ElementTree
from importlib import metadata
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from body_tools import CollisionChecker, IKSolver, ModelError, load, load_urdf
from body_tools.geometry.shapes import load_shapes
from body_tools.geometry.transforms import transform_points

HUMANOIDS = [
    "talos_reduced.urdf",
    "romeo.urdf",
    "icub.urdf",
    "g1_29dof_rev_1_0.urdf",
    "simple_humanoid.urdf",
    "alex_sake_hands.urdf",
    "human.urdf",
]


def example_robot(name):
    try:
        files = metadata.files("example-robot-data")
    except metadata.PackageNotFoundError:
        pytest.skip("example-robot-data is not installed")
    return next(Path(file.locate()).resolve() for file in files if file.name == name)


@pytest.mark.parametrize("name", HUMANOIDS)
def test_agrees_with_pinocchio(name):
    pin = pytest.importorskip("pinocchio")
    path = example_robot(name)
    body, model = load(path), pin.buildModelFromUrdf(str(path), pin.JointModelFreeFlyer())
    data = model.createData()
    assert sorted(body.joint_names) == sorted(model.names[2:])
    assert body.mass == pytest.approx(pin.computeTotalMass(model), rel=1e-12)
    mimics = {
        joint.get("name"): joint.find("mimic").attrib
        for joint in ElementTree.parse(path).findall("joint[mimic]")
        if joint.get("type") != "fixed"
    }
    random = np.random.default_rng(0)
    for _ in range(10):
        q = random.uniform(-2, 2, len(body.joints))
        values = dict(zip(body.joint_names, q, strict=True))
        for follower, mimic in mimics.items():
            scaled = float(mimic.get("multiplier", 1)) * values[mimic["joint"]]
            values[follower] = scaled + float(mimic.get("offset", 0))
        theirs = pin.neutral(model)
        for joint_name, value in values.items():
            joint = model.joints[model.getJointId(joint_name)]
            slots = slice(joint.idx_q, joint.idx_q + joint.nq)
            theirs[slots] = value if joint.nq == 1 else (math.cos(value), math.sin(value))
        pin.framesForwardKinematics(model, data, theirs)
        T_world_links = body.fk(q)
        frames = [data.oMf[model.getFrameId(link, pin.BODY)].homogeneous for link in body.link_names]
        assert_allclose(T_world_links, frames, atol=1e-12)
        center = body.center_of_mass(q)
        assert_allclose(center, pin.centerOfMass(model, data, theirs), atol=1e-12)
        pin.ccrba(model, data, theirs, np.zeros(model.nv))
        assert_allclose(inertia_about(center, body, T_world_links), data.Ig.inertia, atol=1e-10)
    for joint in body.joints:
        their = model.joints[model.getJointId(joint.joint_name)]
        if their.nq == 1:
            limits = model.lowerPositionLimit[their.idx_q], model.upperPositionLimit[their.idx_q]
            assert (joint.lower, joint.upper) == limits


def inertia_about(point, body, T_world_links):
    total = np.zeros((3, 3))
    for link, T in zip(body.links, T_world_links, strict=True):
        arm = transform_points(T, link.center_of_mass) - point
        total += T[:3, :3] @ link.inertia @ T[:3, :3].T
        total += link.mass * (arm @ arm * np.eye(3) - np.outer(arm, arm))
    return total


def joint(name, parent, extra="", kind="revolute", link=""):
    return (
        f'<link name="{name}">{link}</link>\n<joint name="to_{name}" type="{kind}"><parent link="{parent}"/>'
        f'<child link="{name}"/><origin xyz="1 0 0"/><axis xyz="0 0 1"/>'
        f'<limit lower="-3" upper="3" effort="5" velocity="2"/>{extra}</joint>\n'
    )


def robot(*parts):
    return f'<robot name="test">\n<link name="base"/>\n{"".join(parts)}</robot>'


FINGER = robot(
    joint("a", "base"),
    joint("b", "a", '<mimic joint="to_a" multiplier="0.5" offset="0.1"/>'),
    joint("c", "b", '<mimic joint="to_b" multiplier="-2"/>'),
    joint("tip", "c", kind="fixed"),
)


def finger_tip(a):
    b = 0.5 * a + 0.1
    headings = np.cumsum([0, a, b, -2 * b])
    return np.array([np.cos(headings).sum(), np.sin(headings).sum(), 0])


def test_mimic_joints_follow_in_fk_whatever_their_slots_hold():
    body = load_urdf(FINGER)
    assert body.joint_names == ("to_a", "to_b", "to_c")
    assert_allclose(body.configuration({"to_a": 0.6}), [0.6, 0.4, -0.8])
    assert_allclose(body.fk([[0.6, 9, 9], [-1, 0, 0]])[:, -1, :3, 3], [finger_tip(0.6), finger_tip(-1)])


def test_mimic_joints_follow_in_ik():
    body = load_urdf(FINGER)
    result = IKSolver(body, "tip", bases=["base"]).solve(body.fk([0.7, 0, 0])[-1], seed=body.initial_pose)
    assert result.success
    assert_allclose(result.q, [0.7, 0.45, -0.9], atol=1e-4)


def test_a_mimic_of_an_unknown_joint_is_reported():
    body = load_urdf(robot(joint("a", "base"), joint("b", "a", '<mimic joint="to_aa"/>')))
    (warning,) = body.warnings
    assert (warning.location.line, warning.fix) == (6, "did you mean 'to_a'?")


def test_a_cycle_of_mimics_is_refused():
    with pytest.raises(ModelError, match="cycle"):
        load_urdf(
            robot(joint("a", "base", '<mimic joint="to_b"/>'), joint("b", "a", '<mimic joint="to_a"/>'))
        )


def test_joint_types():
    kinds = ["continuous", "floating", "prismatic", "planar"]
    body = load_urdf(robot(*(joint(kind, "base", kind=kind) for kind in kinds)))
    assert [(link.joint_type, link.joint_id, link.upper) for link in body.links] == [
        ("free", -1, math.inf),
        ("revolute", 0, math.inf),
        ("free", -1, math.inf),
        ("prismatic", 1, 3),
        ("planar", -1, math.inf),
    ]
    assert [warning.location.line for warning in body.warnings] == [6, 10]


def test_a_cylinder_lies_along_z():
    cylinder = '<collision><geometry><cylinder radius="0.1" length="2"/></geometry></collision>'
    (shape,) = load_urdf(robot(joint("a", "base", link=cylinder))).link("a").collision_shapes
    assert_allclose(transform_points(shape.transform, shape.tessellate().vertices).max(0), [0.1, 0.1, 1])


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ('<parent link="a"/>', '<parent link="aa"/>', 6, "parent 'aa' .*did you mean 'a'"),
        ('<link name="base"/>', "", 4, "parent 'base' of link 'a' is not defined"),
        ('<child link="b"/>', '<child link="a"/>', 6, "already the child"),
        ('<link name="c">', '<link name="b">', 7, "already defined on line 5"),
        ('multiplier="0.5"', 'multiplier="0,5"', 6, "decimal point"),
        ('multiplier="0.5"', 'multiplier="${half}"', 6, "xacro"),
        ('offset="0.1"/>', 'offset="0.1">', 6, "invalid XML"),
        ("<robot", '<!DOCTYPE robot [<!ENTITY a "b">]><robot', 1, "entities"),
        ("</robot>", '<link name="loose"/></robot>', 11, "has no parent"),
    ],
)
def test_a_fault_is_refused_with_its_line(old, new, line, cause):
    with pytest.raises(ModelError, match=cause) as refusal:
        load_urdf(FINGER.replace(old, new))
    assert refusal.value.line == line


def test_comments_that_ros_accepts_are_skipped():
    body = load_urdf("\n<?xml version='1.0'?><!-- a -- b\n<link name='no'/> --->" + FINGER)
    assert body.link("a").location.line == 6
    assert "no" not in body.link_names


def test_the_text_is_kept_and_the_body_pickles():
    body = pickle.loads(pickle.dumps(load_urdf(FINGER)))
    assert body.urdf == FINGER
    assert_allclose(body.fk([0.3, 0, 0])[-1, :3, 3], finger_tip(0.3))


def test_a_sidecar_gives_a_humanoid_soles_presets_and_rules(tmp_path):
    path = example_robot("talos_reduced.urdf")
    sidecar = tmp_path / "talos.yaml"
    sidecar.write_text(
        f"model_file: {path}\n"
        "foot_links:\n"
        "  - {link: leg_right_6_link, sole_center: [0, 0, -0.107]}\n"
        "  - {link: leg_left_6_link, sole_center: [0, 0, -0.107]}\n"
        "default_ik_setup: {base_link: [leg_left_6_link, leg_right_6_link]}\n"
        "collision_detection_rules:\n"
        "  - disabled_links: all\n"
        "  - enabled_link_group: [leg_left_6_link, leg_right_6_link]\n"
    )
    body = load(sidecar)
    assert body.warnings == ()
    assert body.urdf == path.read_text()
    assert json.loads(json.dumps(dict(body.info)))["foot_links"][0]["sole_center"] == [0, 0, -0.107]
    q = body.standard_pose
    assert_allclose(body.frame_pose("l_sole", q), body.frame_pose("left_sole_link", q), atol=1e-12)
    assert [set(pair) for pair in CollisionChecker(body).pairs] == [{"leg_left_6_link", "leg_right_6_link"}]
    assert load_shapes(body.link("leg_left_6_link").collision_shapes)
