"""What must hold between a body and its exports, judged by Pinocchio, urdfdom and a second load."""

import functools
import itertools
import shutil
import subprocess
import zlib
from dataclasses import asdict, replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.spatial import cKDTree

import body_tools
from body_tools.geometry.mesh import TriangleMesh
from body_tools.geometry.shapes import MeshFile, load_shapes
from body_tools.geometry.transforms import transform, transform_points
from body_tools.scene import ResourceManager

DATA = Path(__file__).parent / "export" / "data"
SAMPLER = DATA / "source" / "sampler.body"

_LINK_NAMES = ("name", "parent", "joint_name", "joint_type", "joint_id", "info")
_LINK_NUMBERS = (
    *("T_parent_link", "axis", "initial", "lower", "upper", "velocity_lower", "velocity_upper"),
    *("max_effort", "joint_axis_inertia", "mass", "center_of_mass", "inertia"),
)


def assert_close(got, wanted, what="", tolerance=1e-12):
    """Nested data, with numbers compared to rounding."""
    if isinstance(wanted, dict):
        assert got.keys() == wanted.keys(), what
        for key in wanted:
            assert_close(got[key], wanted[key], f"{what}.{key}", tolerance)
    elif isinstance(wanted, list | tuple):
        assert len(got) == len(wanted), what
        for mine, theirs in zip(got, wanted, strict=True):
            assert_close(mine, theirs, what, tolerance)
    elif isinstance(wanted, float | np.ndarray):
        assert np.shape(got) == np.shape(wanted), what
        assert np.array_equal(got, wanted) or np.allclose(got, wanted, tolerance, tolerance), what
    else:
        assert got == wanted, what


def parts_of(shapes, lacks_meshes=False):
    """The loaded shapes. Where a model is known to lack meshes, a file that is absent stands for itself."""
    parts = []
    for shape in shapes:
        try:
            parts += load_shapes([shape])
        except body_tools.ModelError:
            if not lacks_meshes or shape.geometry.path.exists():
                raise
            parts.append(shape)
    return parts


@functools.cache
def _pixel_digest(path):
    """None for a file that is absent. One that is there must be readable."""
    pixels = ResourceManager().image(path) if Path(path).exists() else None
    return None if pixels is None else (pixels.shape, zlib.crc32(pixels))


def _look(appearance):
    if appearance is None:
        return None
    look = asdict(appearance)
    if appearance.texture is not None:
        pixels = _pixel_digest(look["texture"].pop("path"))
        look["texture"] = None if pixels is None else look["texture"] | {"pixels": pixels}
    return look | {"specular_exponent": float(np.clip(appearance.specular_exponent, 1, 128))}


def _shape_data(shape):
    geometry = shape.geometry
    data = {"type": type(geometry), "transform": shape.transform}
    if isinstance(geometry, MeshFile):
        return data
    data["look"] = _look(shape.appearance)
    if not isinstance(geometry, TriangleMesh):
        return data | asdict(geometry)
    fields = {name: getattr(geometry, name) for name in ("normals", "colors", "tex_coords", "solid")}
    return data | fields | {"corners": geometry.vertices[geometry.faces], "crease": geometry.crease_angle}


def _record(record):
    return asdict(replace(record, location=None))


def assert_same_body(got, wanted, lacks_meshes=False):
    assert (got.name, got.link_names, got.joint_names) == (wanted.name, wanted.link_names, wanted.joint_names)
    assert list(got.frames) == list(wanted.frames)
    for mine, theirs in zip(got.links, wanted.links, strict=True):
        for name in (*_LINK_NAMES, *_LINK_NUMBERS):
            assert_close(getattr(mine, name), getattr(theirs, name), f"{theirs.name}.{name}")
        for name in ("visual_shapes", "collision_shapes"):
            shapes = (
                [_shape_data(part) for part in parts_of(getattr(link, name), lacks_meshes)]
                for link in (mine, theirs)
            )
            assert_close(*shapes, f"{theirs.name}.{name}")
    for name in ("devices", "feet"):
        assert_close(*([_record(item) for item in getattr(body, name)] for body in (got, wanted)), name)
    assert_close(*([asdict(joint) for joint in body.extra_joints] for body in (got, wanted)), "extra_joints")
    assert_close(got.standard_pose, wanted.standard_pose, "standard_pose")
    assert got.link_group == wanted.link_group
    assert got.additional.ik_presets == wanted.additional.ik_presets
    assert got.additional.collision_rules == wanted.additional.collision_rules
    assert body_tools.CollisionChecker(got).pairs == body_tools.CollisionChecker(wanted).pairs


def assert_urdfdom_accepts(path):
    if shutil.which("check_urdf") is None:
        pytest.skip("check_urdf is not installed")
    result = subprocess.run(["check_urdf", str(path)], capture_output=True, text=True, errors="replace")
    assert result.returncode == 0 and "Error" not in result.stderr, result.stderr


def random_poses(body, count, seed=0):
    lower, upper = np.sort(np.clip([body.lower_limits, body.upper_limits], -3, 3), axis=0)
    return body.with_mimics(np.random.default_rng(seed).uniform(lower, upper, (count, len(lower))))


def assert_pinocchio_agrees(body, path):
    """Every frame and the centre of mass, with the root somewhere else too."""
    pin = pytest.importorskip("pinocchio")
    model = pin.buildModelFromXML(path.read_text(), pin.JointModelFreeFlyer(), "the free-flyer root")
    data = model.createData()
    floating = [link.joint_name for link in body.links if link.is_floating]
    assert sorted(model.names[2:]) == sorted([*body.joint_names, *floating])
    elsewhere = transform((1, -2, 3), pin.exp3(np.array([0.3, -1.1, 2.0])))
    for pose, T_world_root in zip(random_poses(body, 2), (body.T_world_root, elsewhere), strict=True):
        q = pin.neutral(model)
        q[:7] = pin.SE3ToXYZQUAT(pin.SE3(np.array(T_world_root)))
        for name, value in zip(body.joint_names, pose, strict=True):
            joint = model.joints[model.getJointId(name)]
            q[joint.idx_q : joint.idx_q + joint.nq] = (
                value if joint.nq == 1 else (np.cos(value), np.sin(value))
            )
        pin.framesForwardKinematics(model, data, q)
        T_world_links = body.fk(pose, T_world_root)
        for frame in body.frames.values():
            theirs = data.oMf[model.getFrameId(frame.name, pin.BODY)].homogeneous
            ours = T_world_links[body.link_index(frame.link)] @ frame.T_link_frame
            assert np.abs(theirs - ours).max() < 1e-9, frame.name
        if body.mass > 0:
            ours = body.center_of_mass(pose, T_world_root)
            assert np.abs(pin.centerOfMass(model, data, q) - ours).max() < 1e-9


def pairs_left_by(urdf, srdf):
    links = ElementTree.parse(urdf).findall("link")
    shaped = [link.get("name") for link in links if link.find("collision") is not None]
    disabled = ElementTree.parse(srdf).findall("disable_collisions")
    return set(map(frozenset, itertools.combinations(shaped, 2))) - {
        frozenset((pair.get("link1"), pair.get("link2"))) for pair in disabled
    }


def _used_vertices(mesh):
    return mesh.vertices[np.bincount(mesh.faces.ravel(), minlength=len(mesh.vertices)) > 0]


def points_of(shapes, lacks_meshes=False):
    parts = [part for part in parts_of(shapes, lacks_meshes) if not isinstance(part.geometry, MeshFile)]
    meshes = [(part.transform, part.tessellate()) for part in parts]
    return np.vstack([np.empty((0, 3)), *(transform_points(T, _used_vertices(m)) for T, m in meshes)])


def _as_colliding(shapes, lacks_meshes):
    """For collision, a round primitive is the exact solid, however few divisions it is drawn with."""
    return [
        replace(part, geometry=replace(part.geometry, divisions=40))
        if hasattr(part.geometry, "divisions")
        else part
        for part in parts_of(shapes, lacks_meshes)
    ]


def assert_same_shapes(got, wanted, lacks_meshes=False):
    """Each link of `wanted` has shapes that reach as far in `got`, which was read from a URDF."""
    for link in wanted.links:
        seen = [s for s in link.visual_shapes if s.appearance is None or s.appearance.transparency < 1]
        _assert_same_bounds(got.link(link.name).visual_shapes, seen, link.name, lacks_meshes)
        solids = (_as_colliding(one.collision_shapes, lacks_meshes) for one in (got.link(link.name), link))
        _assert_same_bounds(*solids, link.name, lacks_meshes)


def _assert_same_bounds(got, wanted, what, lacks_meshes):
    """Within what two ways to cut one curved solid into triangles differ by."""
    got, wanted = points_of(got, lacks_meshes), points_of(wanted, lacks_meshes)
    assert bool(len(got)) == bool(len(wanted)), what
    if len(wanted):
        slack = 0.02 * np.ptp(wanted, axis=0).max() + 1e-6
        assert np.abs(got.min(axis=0) - wanted.min(axis=0)).max() < slack, what
        assert np.abs(got.max(axis=0) - wanted.max(axis=0)).max() < slack, what


def assert_same_points(got, wanted):
    got, wanted = points_of(got), points_of(wanted)
    assert cKDTree(got).query(wanted)[0].max() < 1e-6 and cKDTree(wanted).query(got)[0].max() < 1e-6


def files_in(folder):
    """Everything below the folder, with each file's content."""
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def mesh_uris(urdf_text):
    return [mesh.get("filename") for mesh in ElementTree.fromstring(urdf_text).iter("mesh")]
