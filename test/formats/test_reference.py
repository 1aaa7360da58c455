"""Every reference and field model against what Choreonoid makes of it."""

import math
import xml.etree.ElementTree as ElementTree

import numpy as np
import pytest
from numpy.testing import assert_allclose
from shared_models import (
    LOADS_ONLY_HERE,
    MESHES_ARE_MISSING,
    every_model,
    expected,
    matrix_of,
    must_load,
    pose_of,
    shared,
)

from body_tools import ModelError
from body_tools.collision import CollisionChecker
from body_tools.formats import load
from body_tools.geometry.shapes import load_shapes
from body_tools.geometry.transforms import transform, transform_points
from body_tools.model.additional import LinkGroup

# Where body_tools differs on purpose, beside those in shared_models.py.
AXIS_IS_NORMALISED = {"reference/cases/joint_axis_not_unit.body"}
PRISMATIC_POSE_IN_METRES = {
    "reference/cases/standard_pose_prismatic.body",
    "reference/cases/version_1_0.body",
}
BEGIN_CAP_IS_READ = ("reference/cases/primitives.body", "EXTRUSION_SNAKE_CAPS")

DEVICE_TYPES = {
    "Imu": "IMU",
    "RangeCamera": "Camera",
    "HolderDevice": "Holder",
    "AttachmentDevice": "Attachment",
    "DigitalIoDevice": "DigitalIO",
}
JOINT_TYPES = {"pseudo continuous track": "pseudo_continuous_track"}
GL_TO_OPTICAL = np.diag([1, -1, -1])


def close(ours, theirs, what, tolerance=1e-9):
    assert_allclose(np.ravel(ours), np.ravel(theirs), rtol=tolerance, atol=tolerance, err_msg=what)


@pytest.mark.parametrize("model", every_model())
def test_agrees_with_choreonoid(model):
    theirs = expected(model)
    if not must_load(model):
        with pytest.raises(ModelError) as refusal:
            load(shared(model))
        assert refusal.value.line
        return
    body = load(shared(model))
    if model in LOADS_ONLY_HERE:
        assert body.warnings
        return
    # The results lack a URDF robot's name, which Choreonoid keeps in another field.
    assert body.name == (theirs["name"] or ElementTree.parse(shared(model)).getroot().get("name"))
    compare_links(body, theirs)
    compare_devices(body, theirs)
    compare_extra_joints(body, theirs)
    compare_additional_information(body, theirs, model)
    compare_shapes(body, theirs, model)
    if model not in AXIS_IS_NORMALISED:
        compare_kinematics(body, theirs)
    compare_pairs(body, theirs, model)


def compare_pairs(body, theirs, model):
    pairs = sorted(sorted(pair) for pair in CollisionChecker(body).pairs)
    if model in MESHES_ARE_MISSING:
        # Choreonoid was given empty scenes for these links. Here they stay, so that a query fails.
        emptied = {link["name"] for link in theirs["links"] if not link["collision"]}
        assert any(emptied.intersection(pair) for pair in pairs)
        pairs = [pair for pair in pairs if emptied.isdisjoint(pair)]
    assert pairs == sorted(theirs["self_collision"]["pairs"])


def compare_links(body, theirs):
    assert body.root.name == theirs["root_link"]
    assert list(body.link_names) == [link["name"] for link in theirs["links"]]
    close(body.mass, theirs["mass"], "total mass")
    for link, their in zip(body.links, theirs["links"], strict=True):
        assert (link.parent, link.joint_name, link.joint_id) == (
            their["parent"],
            their["joint_name"],
            their["joint_id"],
        )
        assert link.joint_type == JOINT_TYPES.get(their["joint_type"], their["joint_type"])
        close(
            link.T_parent_link,
            transform(their["translation"], np.reshape(their["rotation"], (3, 3))),
            link.name,
        )
        for field in ("mass", "center_of_mass", "inertia"):
            close(getattr(link, field), their[field], f"{field} of {link.name}")
        if link.joint_type not in ("fixed", "free"):
            close(link.axis, their["axis"] / np.linalg.norm(their["axis"]), f"axis of {link.name}")
            limits = [their[key] for key in ("q_lower", "q_upper", "dq_lower", "dq_upper")]
            limits = [
                sign * math.inf if value is None else value
                for value, sign in zip(limits, (-1, 1) * 2, strict=True)
            ]
            close([link.lower, link.upper, link.velocity_lower, link.velocity_upper], limits, link.name)
            close(link.initial, their["q_initial"], f"initial value of {link.name}")


def compare_devices(body, theirs):
    assert [(device.name, device.type, device.id, device.link) for device in body.devices] == [
        (their["name"], DEVICE_TYPES.get(their["type"], their["type"]), their["id"], their["link"])
        for their in theirs["devices"]
    ]
    for device, their in zip(body.devices, theirs["devices"], strict=True):
        close(device.T_link_device[:3, 3], their["translation"], device.name)
        close(device.T_link_device[:3, :3], their["rotation"], device.name)
        assert (device.R_device_optical is not None) == ("optical_frame_rotation" in their)
        if device.R_device_optical is not None:
            close(device.R_device_optical @ GL_TO_OPTICAL, their["optical_frame_rotation"], device.name)


def compare_extra_joints(body, theirs):
    for joint, their in zip(body.extra_joints, theirs["extra_joints"], strict=True):
        assert (joint.type, list(joint.links)) == (their["type"], their["links"])
        poses = np.array([joint.T_first_joint, joint.T_second_joint])
        close(poses[:, :3, 3], their["translations"], "extra joint")
        close(poses[:, :3, :3], their["rotations"], "extra joint")
        close(joint.axis, their["axis"], "extra joint")


def as_data(member):
    if isinstance(member, LinkGroup):
        return {"name": member.name, "links": [as_data(inner) for inner in member.members]}
    return member


def compare_additional_information(body, theirs, model):
    assert as_data(body.link_group) == theirs["link_group"]
    presets = body.additional.ik_presets
    assert (presets and {target: list(bases) for target, bases in presets.items()}) == theirs[
        "default_ik_setup"
    ]
    for foot, their in zip(body.feet, theirs["feet"] or [], strict=True):
        assert (foot.link, foot.knee_pitch_joint) == (their["link"], their["knee_pitch_joint"])
        for point in ("sole_center", "home_cop", "toe_offset"):
            close(getattr(foot, point), their[point], point)
    assert (body.additional.standard_pose is None) == (theirs["standard_pose"] is None)
    if theirs["standard_pose"] is not None:
        pose = dict(theirs["standard_pose"])
        if model in PRISMATIC_POSE_IN_METRES:
            sliders = [
                name for name in body.additional.standard_pose if body.link(name).joint_type == "prismatic"
            ]
            pose |= {name: math.degrees(pose[name]) for name in sliders}
        close(body.standard_pose, pose_of(body, pose), "standard pose")


def compare_kinematics(body, theirs):
    for sample in theirs["fk"]:
        q = pose_of(body, sample["q"])
        poses = [matrix_of(**sample["links"][name]) for name in body.link_names]
        close(body.fk(q), poses, sample["name"])
        if sample["center_of_mass"] is not None:
            close(body.center_of_mass(q), sample["center_of_mass"], sample["name"])


def compare_shapes(body, theirs, model):
    for link, their in zip(body.links, theirs["links"], strict=True):
        for purpose, shapes in (("visual", link.visual_shapes), ("collision", link.collision_shapes)):
            try:
                placed = [(shape.transform, shape.tessellate()) for shape in load_shapes(shapes)]
            except ModelError:
                assert model in MESHES_ARE_MISSING
                continue
            what = f"{purpose} shapes of {link.name}"
            triangles = sum(len(mesh.faces) for _, mesh in placed)
            assert bool(triangles) == bool(their[purpose]), what
            if triangles:
                points = np.vstack([transform_points(T, mesh.vertices) for T, mesh in placed])
                close(
                    [points.min(0), points.max(0)], [their[purpose]["min"], their[purpose]["max"]], what, 2e-6
                )
                # Choreonoid drops the triangles of no area when it cuts up polygons.
                surplus = triangles / their[purpose]["triangles"] - 1
                assert 0 <= surplus < 0.03 or (model, link.name) == BEGIN_CAP_IS_READ, what
