"""What each format holds of a model, and what it says that it leaves out."""

import math
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from export_checks import (
    SAMPLER,
    assert_pinocchio_agrees,
    assert_same_body,
    assert_same_points,
    assert_same_shapes,
    assert_urdfdom_accepts,
    pairs_left_by,
    parts_of,
)
from scene_samples import random_rotation, random_shape

import body_tools
from body_tools.formats import read_mesh_file
from body_tools.formats.export import export
from body_tools.geometry.appearance import Appearance
from body_tools.geometry.primitives import Box, Capsule, Cone, Cylinder, Sphere
from body_tools.geometry.shapes import MeshFile, Shape
from body_tools.geometry.transforms import rotation_from_axis_angle, transform
from body_tools.model.parts import Device, Link, Mimic
from body_tools.pictures import View

GRIPPER = """<robot name="gripper">
  <link name="palm"/> <link name="left"/> <link name="right"/>
  <joint name="open" type="prismatic">
    <parent link="palm"/> <child link="left"/> <axis xyz="0 1 0"/>
    <limit lower="0" upper="0.1" effort="5" velocity="1"/> <dynamics damping="0.7"/>
  </joint>
  <joint name="follow" type="prismatic">
    <parent link="palm"/> <child link="right"/> <axis xyz="0 1 0"/>
    <limit lower="-0.1" upper="0.1" effort="5" velocity="1"/>
    <mimic joint="open" multiplier="-1" offset="0.01"/>
  </joint>
  <ros2_control name="hand" type="system"><joint name="open"/></ros2_control>
</robot>"""


@pytest.fixture(scope="module")
def sampler():
    return body_tools.load(SAMPLER)


def arm(**fields):
    """A root and one link, whose joint URDF holds whole unless `fields` changes that."""
    limits = {"lower": -1, "upper": 1, "velocity_lower": -2, "velocity_upper": 2, "max_effort": 3}
    link = Link("arm", "root", joint_type="revolute", joint_id=0, mass=1, inertia=np.eye(3), **limits)
    return body_tools.Body("robot", [Link("root"), replace(link, **fields)])


def through(format, body, folder):
    return body_tools.load(export(body, format, folder).path)


def random_body(rng):
    links = []
    for index in range(rng.integers(1, 7)):
        # Right angles are where roll, pitch and yaw, or an axis and an angle, are hardest to find.
        square = rotation_from_axis_angle(np.eye(3)[rng.integers(3)], rng.integers(4) * math.pi / 2)
        near = rotation_from_axis_angle(rng.normal(size=3), rng.choice([0, 1e-9, 1e-7, 1e-4, 1]))
        shapes, axis, root = (
            [random_shape(rng) for _ in range(3)],
            rng.normal(size=3),
            rng.normal(size=(3, 3)),
        )
        links.append(
            Link(
                f"link{index}",
                links[-1].name if links else None,
                joint_type=str(rng.choice(["revolute", "prismatic", "fixed"])) if links else "free",
                joint_id=int(rng.choice([-1, 20 - 2 * index])) if links else -1,
                T_parent_link=transform(rng.normal(size=3), square @ near),
                axis=axis / np.linalg.norm(axis),
                lower=rng.choice([-math.inf, -rng.random()]),
                upper=rng.choice([math.inf, rng.random()]),
                mass=rng.uniform(0.1, 5),
                center_of_mass=rng.normal(size=3),
                inertia=root @ root.T,
                visual_shapes=tuple(shapes[: rng.integers(3)]),
                collision_shapes=tuple(shapes[rng.integers(4) :]),
            )
        )
    return body_tools.Body("random", links)


@pytest.mark.parametrize("seed", range(30))
def test_a_random_body_keeps_its_kinematics_shapes_and_pairs(seed, tmp_path):
    body = random_body(np.random.default_rng(seed))
    assert_same_body(through("body", body, tmp_path), body)
    urdf, srdf = (export(body, format, tmp_path).path for format in ("urdf", "srdf"))
    assert pairs_left_by(urdf, srdf) == set(map(frozenset, body_tools.CollisionChecker(body).pairs))
    assert_same_shapes(body_tools.load(urdf), body)
    assert_pinocchio_agrees(body, urdf)
    assert_urdfdom_accepts(urdf)


@pytest.mark.parametrize("format", ["urdf", "body"])
@pytest.mark.parametrize("azimuth", [0.5, 3.5])
def test_colours_textures_and_transparency_look_the_same(sampler, format, azimuth, tmp_path):
    first, second = (
        body_tools.render(body, sampler.standard_pose, np.eye(4), size=(160, 160), view=View(azimuth, 0.5))
        for body in (sampler, through(format, sampler, tmp_path))
    )
    # Mesh files hold 32-bit floats, which moves a few samples across the edge of a shape or a shadow.
    assert (np.abs(first.pixels.astype(int) - second.pixels).max(axis=2) > 8).sum() <= 10


@pytest.mark.parametrize("solid", [Cylinder(0.1, 2), Capsule(0.1, 2), Cone(0.1, 2)])
def test_round_solids_keep_their_axes(solid, tmp_path):
    R = random_rotation(np.random.default_rng(0))
    shapes = (Shape(solid, transform((1, 2, 3), R)),)
    path = export(arm(visual_shapes=shapes, collision_shapes=shapes), "urdf", tmp_path).path
    link = body_tools.load(path).link("arm")
    if not isinstance(solid, Cylinder):
        assert_same_points(link.visual_shapes, shapes)
    if isinstance(solid, Cone):
        assert_same_points(link.collision_shapes, shapes)
        return
    pin = pytest.importorskip("pinocchio")
    shaft, *ends = pin.buildGeomFromUrdf(pin.buildModelFromUrdf(path), path, pin.COLLISION).geometryObjects
    assert (shaft.geometry.radius, shaft.geometry.halfLength) == pytest.approx((0.1, 1))
    assert abs(shaft.placement.rotation[:, 2] @ R[:, 1]) == pytest.approx(1)
    along = sorted((end.placement.translation - (1, 2, 3)) @ R[:, 1] for end in ends)
    assert along == pytest.approx([-1, 1] if isinstance(solid, Capsule) else [])


def test_a_cylinder_of_no_height_stays_a_disc(tmp_path):
    path = export(arm(collision_shapes=(Shape(Cylinder(0.5, 0)),)), "urdf", tmp_path).path
    (solid,) = ElementTree.parse(path).find("link/collision/geometry")
    assert (solid.tag, solid.attrib) == ("cylinder", {"radius": "0.5", "length": "0"})


def test_a_converted_mesh_keeps_its_material(tmp_path):
    look = Appearance((0.1, 0.2, 0.3), (0.4, 0.5, 0.6), (0.7, 0.8, 0.9), 0.5, 40, 0.25)
    link = through("urdf", arm(visual_shapes=(Shape(Cone(), appearance=look),)), tmp_path).link("arm")
    (part,) = parts_of(link.visual_shapes)
    assert replace(part.appearance, ambient=0.5) == look


def test_a_mirrored_mesh_keeps_its_outside_out(tmp_path):
    shapes = (Shape(Box((1, 2, 3)).tessellate(), np.diag([-1.0, 1, 1, 1])),)
    link = through("urdf", arm(visual_shapes=shapes, collision_shapes=shapes), tmp_path).link("arm")
    volumes = [
        np.linalg.det(part.geometry.vertices[part.geometry.faces]).sum() / 6 * np.linalg.det(part.transform)
        for part in parts_of(link.visual_shapes + link.collision_shapes)
    ]
    assert volumes == pytest.approx([6, 6])


@pytest.mark.parametrize("format", ["urdf", "body"])
def test_a_missing_collision_mesh_does_not_become_free_space(format, tmp_path):
    lost = Shape(MeshFile(tmp_path / "x.stl", read_mesh_file))
    links = [
        Link("root", collision_shapes=(Shape(Sphere()),)),
        Link("between", "root", joint_type="revolute"),
        Link("arm", "between", joint_type="revolute", collision_shapes=(lost,)),
    ]
    result = export(body_tools.Body("robot", links), format, tmp_path)
    assert any("x.stl" in line and line.endswith(": arm") for line in result.omitted)
    again = body_tools.load(result.path)
    with pytest.raises(body_tools.BodyToolsError, match="missing_x"):
        body_tools.CollisionChecker(again).colliding(again.initial_pose)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"joint_type": "pseudo_continuous_track", "joint_id": -1}, "joints are written as fixed: arm"),
        ({"upper": math.inf}, "open end of a range"),
        ({"lower": 2}, "reversed range"),
        ({"velocity_lower": -1}, "keeps the slower one"),
        ({"max_effort": math.inf}, "unlimited effort"),
        ({"joint_id": 5}, "joint ids are left out"),
        ({"initial": 0.5}, "initial joint values"),
        ({"joint_axis_inertia": 0.5}, "rotor inertias"),
        ({"inertia": [[1, 0.5, 0], [0, 1, 0], [0, 0, 1]]}, "asymmetric inertia"),
        ({"info": {"material": "Rubber"}}, "other keys are left out: material"),
        ({"collision_shapes": (Shape(Cone()),)}, "collide as triangles"),
    ],
)
def test_what_urdf_cannot_hold_of_a_link_is_listed(fields, words, tmp_path):
    usual = export(arm(), "urdf", tmp_path).omitted
    result = export(arm(**fields), "urdf", tmp_path)
    (line,) = set(result.omitted) - set(usual)
    assert words in line
    assert_urdfdom_accepts(result.path)


def test_what_urdf_and_srdf_cannot_hold_of_a_model_is_listed(sampler, tmp_path):
    listed = "\n".join(export(sampler, "urdf", tmp_path).omitted)
    for words in ("free joint", "stands at 0 0 0.05", "settings: eye", *sampler.info):
        assert words in listed
    (line,) = export(sampler, "srdf", tmp_path).omitted
    assert set(line.partition(": ")[2].split(", ")) == {"foot_links", "default_ik_setup", "owner"}
    assert export(sampler, "body", tmp_path).omitted == ()
    nameless = body_tools.Body("robot", [Link("root")], [Device("", "IMU", "root")])
    assert "devices without a name are left out: IMU on root" in export(nameless, "urdf", tmp_path).omitted


def test_a_source_urdf_keeps_its_mimics_and_other_elements_or_lists_them(tmp_path):
    body = body_tools.load_urdf(GRIPPER)
    result = export(body, "urdf", tmp_path)
    robot = ElementTree.parse(result.path)
    assert robot.find("ros2_control/joint").get("name") == "open"
    assert robot.find("joint[@name='open']/dynamics").get("damping") == "0.7"
    assert body_tools.load(result.path).link("right").mimic == Mimic("open", -1, 0.01)
    assert result.omitted == ()
    assert export(body, "body", tmp_path).omitted == (
        "mimic joints no longer follow their leaders: follow",
        "the URDF's other elements are left out: ros2_control, dynamics",
    )


def test_the_srdf_has_the_groups_the_standard_pose_and_a_floating_root(sampler, tmp_path):
    path = export(sampler, "srdf", tmp_path).path
    robot = ElementTree.parse(path)
    assert {g.get("name"): [(m.tag, m.get("name")) for m in g] for g in robot.findall("group")} == {
        "Whole Body": [("link", "BASE"), ("group", "ARM")],
        "ARM": [("link", "MAST"), ("group", "TIP")],
        "TIP": [("link", "SLIDE"), ("link", "WHEEL")],
        "All Joints": [("joint", "turn"), ("joint", "SLIDE"), ("joint", "WHEEL")],
    }
    floating = {"name": "virtual_joint", "type": "floating", "parent_frame": "world", "child_link": "BASE"}
    assert robot.find("virtual_joint").attrib == floating
    assert ElementTree.parse(export(arm(), "srdf", tmp_path).path).find("virtual_joint") is None

    pin = pytest.importorskip("pinocchio")
    urdf = export(sampler, "urdf", tmp_path).path
    model = pin.buildModelFromUrdf(urdf)
    geometry = pin.buildGeomFromUrdf(model, urdf, pin.COLLISION, package_dirs=[str(tmp_path)])
    geometry.addAllCollisionPairs()
    pin.removeCollisionPairs(model, geometry, path)
    links = [model.frames[item.parentFrame].name for item in geometry.geometryObjects]
    theirs = {frozenset((links[pair.first], links[pair.second])) for pair in geometry.collisionPairs}
    assert theirs == set(map(frozenset, body_tools.CollisionChecker(sampler).pairs))
    pin.loadReferenceConfigurations(model, path)
    assert model.referenceConfigurations["standard_pose"][:2] == pytest.approx([math.pi / 6, 0.1])


@pytest.mark.parametrize("kind", ["floating", "planar"])
def test_a_floating_or_planar_joint_keeps_its_type(kind, tmp_path):
    body = body_tools.load_urdf(
        f'<robot name="r"><link name="world"/><link name="pelvis"/><joint name="float" type="{kind}">'
        '<parent link="world"/><child link="pelvis"/><axis xyz="0 1 0"/></joint></robot>'
    )
    urdf = export(body, "urdf", tmp_path)
    joint = ElementTree.parse(urdf.path).find("joint")
    assert (joint.get("type"), urdf.omitted) == (kind, ())
    assert kind == "floating" or joint.find("axis").get("xyz") == "0 1 0"
    copy = export(body, "body", tmp_path)
    assert body_tools.load(copy.path).link("pelvis").joint_type == "free"
    assert ("planar joints are written as free: float" in copy.omitted) == (kind == "planar")
    assert_urdfdom_accepts(urdf.path)
