"""Frames, masses, limits, pairs and keyframes of MJCF files, held against MuJoCo."""

import struct

import numpy as np
import pytest
from mjcf_models import BRACKET_FACES, BRACKET_VERTICES, RandomModel, Simulated
from numpy.testing import assert_allclose
from shared_models import shared

from body_tools import CollisionChecker, IKSolver, load
from body_tools.geometry.shapes import load_shapes
from body_tools.geometry.transforms import transform_points

MAKERS = [
    "humanoids/g1/g1_29dof_rev_1_0.xml",
    "humanoids/t1/T1_locomotion.xml",
    "humanoids/mujoco-humanoid/humanoid.xml",
]


def simulated(tmp_path, text):
    (tmp_path / "model.xml").write_text(f"<mujoco>{text}</mujoco>")
    return Simulated(tmp_path / "model.xml")


@pytest.mark.parametrize("seed", range(25))
def test_a_random_model(seed, tmp_path):
    both = Simulated(RandomModel(seed).write(tmp_path))
    both.assert_same_limits()
    # MuJoCo keeps a mesh's vertices in single precision.
    both.assert_same_frames_and_masses(seed, mass_tolerance=1e-5)
    both.assert_same_pairs()


@pytest.mark.parametrize("name", MAKERS)
def test_a_makers_model(name):
    both = Simulated(shared(name))
    model = both.model
    assert both.body.joint_names == tuple(model.joint(index).name for index in range(1, model.njnt))
    assert both.body.mass == pytest.approx(model.body_mass.sum())
    (warning,) = both.body.warnings
    assert "skipped" in warning and "floor" in warning and "light" in warning
    both.assert_same_limits()
    both.assert_same_frames_and_masses()
    both.assert_same_pairs()


@pytest.mark.parametrize("seed", range(8))
def test_each_shape_fills_the_box_that_mujoco_gives_it(seed, tmp_path):
    both = Simulated(RandomModel(seed).write(tmp_path))
    model, data = both.model, both.data
    both.move(both.body.initial_pose)
    for name, index in both.ids.items():
        solid = (model.geom_contype | model.geom_conaffinity) > 0
        solid[[*model.pair_geom1, *model.pair_geom2]] = True
        geoms = np.flatnonzero((model.geom_bodyid == index) & solid) if index else []
        T_world_link = both.body.frame_pose(name, both.body.initial_pose)
        for geom, shape in zip(geoms, both.body.link(name).collision_shapes, strict=True):
            (part,) = load_shapes([shape])
            points = transform_points(T_world_link @ part.transform, part.tessellate().vertices)
            points = (points - data.geom_xpos[geom]) @ data.geom_xmat[geom].reshape(3, 3)
            center, half = model.geom_aabb[geom].reshape(2, 3)
            # A round shape is drawn with flat sides.
            assert_allclose(
                [points.min(0), points.max(0)], [center - half, center + half], atol=0.02 * max(half)
            )


def test_the_humanoid_touches_itself_when_mujoco_says_so():
    both = Simulated(shared("humanoids/mujoco-humanoid/humanoid.xml"))
    body, model, touching = both.body, both.model, 0
    checker = CollisionChecker(body)
    for q in np.random.default_rng(0).uniform(body.lower_limits, body.upper_limits, (200, len(body.joints))):
        both.move(q)
        both.mujoco.mj_collision(model, both.data)
        pairs = [pair for pair in model.geom_bodyid[both.data.contact.geom] if pair.all()]
        theirs = {frozenset(model.body(index).name for index in pair) for pair in pairs}
        assert set(map(frozenset, checker.colliding(q))) == theirs
        touching += bool(theirs)
    assert 20 < touching < 180


@pytest.mark.reference
def test_a_g1_from_its_mjcf_and_from_its_urdf_agree():
    mjcf, urdf = (load(shared(f"humanoids/g1/g1_29dof_rev_1_0.{suffix}")) for suffix in ("xml", "urdf"))
    assert mjcf.joint_names == urdf.joint_names
    assert_allclose([mjcf.lower_limits, mjcf.upper_limits], [urdf.lower_limits, urdf.upper_limits], atol=1e-5)
    assert mjcf.mass == pytest.approx(urdf.mass, rel=1e-5)
    poses = np.random.default_rng(0).uniform(urdf.lower_limits, urdf.upper_limits, (20, 29))
    root = np.eye(4)
    for name in mjcf.link_names:
        assert_allclose(mjcf.frame_pose(name, poses, root), urdf.frame_pose(name, poses, root), atol=1e-5)
    assert_allclose(mjcf.center_of_mass(poses, root), urdf.center_of_mass(poses, root), atol=1e-5)


def test_an_msh_mesh(tmp_path):
    header = struct.pack("<4i", len(BRACKET_VERTICES), 0, 0, len(BRACKET_FACES))
    data = BRACKET_VERTICES.astype("<f4").tobytes() + np.array(BRACKET_FACES, "<i4").tobytes()
    (tmp_path / "part.msh").write_bytes(header + data)
    both = simulated(
        tmp_path,
        '<asset><mesh file="part.msh"/></asset>'
        '<worldbody><body name="part"><freejoint/><geom type="mesh" mesh="part"/></body></worldbody>',
    )
    both.assert_same_frames_and_masses(mass_tolerance=1e-5)


def test_keyframes_skip_the_values_of_other_bodies(tmp_path):
    both = simulated(
        tmp_path,
        """<worldbody>
          <body name="ball"><freejoint/><geom size=".1"/></body>
          <body name="trunk" pos="0 0 1"><freejoint/><geom size=".1"/>
            <body name="arm" pos="0 .3 0"><joint name="shoulder" type="ball" pos="0 -.1 0"/><geom size=".1"/>
              <body name="hand" pos=".3 0 0"><joint name="wrist" ref="20"/><geom size=".1"/></body>
            </body>
          </body>
        </worldbody>
        <keyframe>
          <key name="rest"/>
          <key name="Home" qpos="1 2 3 1 0 0 0  0 0 1 1 0 0 0  .8 .2 -.4 .4  .7"/>
        </keyframe>""",
    )
    both.mujoco.mj_resetDataKeyframe(both.model, both.data, 1)
    both.mujoco.mj_kinematics(both.model, both.data)
    T = both.body.frame_pose("hand", both.body.standard_pose)
    assert_allclose(T[:3, 3], both.data.body("hand").xpos, atol=1e-12)
    assert_allclose(T[:3, :3].ravel(), both.data.body("hand").xmat, atol=1e-12)


LINKAGE = """<worldbody>
  <site name="pivot" pos=".4 0 0"/>
  <body name="crank"><joint name="a" axis="0 1 0" ref="10"/><geom size=".01"/>
    <body name="coupler" pos="0 0 .2"><joint name="b" axis="0 1 0"/><geom size=".01"/>
      <body name="rocker" pos=".45 0 .05" euler="0 15 0">
        <joint name="c" axis="0 1 0" ref="-5"/><geom size=".01"/>
        <site name="end" pos=".02 0 -.25"/>
        <body name="spare" pos=".1 0 0"><joint name="d" type="slide" ref=".1"/><geom size=".01"/></body>
      </body>
    </body>
  </body>
  <body name="free_arm" pos=".3 .1 0">
    <joint name="x" type="slide" axis="1 0 0"/><joint name="y" type="slide" axis="0 1 0"/>
    <joint name="z" type="slide"/><joint name="turn" type="ball"/><geom size=".01"/>
  </body>
</worldbody>
<equality>{}</equality>
<actuator><motor joint="a"/></actuator>"""


@pytest.mark.parametrize(
    "equality",
    [
        '<connect body1="rocker" anchor=".02 0 -.25"/>',
        '<connect site1="end" site2="pivot"/>',
        '<connect body1="free_arm" body2="coupler" anchor=".1 .2 .3"/>',
        '<weld body1="free_arm" body2="coupler" anchor=".1 .2 .3"/>',
        '<weld body1="free_arm" body2="coupler" anchor=".1 0 .1" relpose="0 .1 .2 .9 .1 .2 0"/>',
        '<joint joint1="d" joint2="a" polycoef=".02 -.3"/>',
        '<joint joint1="d" joint2="a" polycoef=".02 -.3"/><joint joint1="d" joint2="c" polycoef=".1 2"/>',
        '<joint joint1="d" polycoef=".05"/>',
    ],
)
def test_an_answer_of_ik_keeps_mujocos_equalities(equality, tmp_path):
    both = simulated(tmp_path, LINKAGE.format(equality))
    body = both.body
    target = body.frame_pose("crank", body.configuration({"a": 0.5}))
    result = IKSolver(body, "crank").solve(target, position_tolerance=1e-8, orientation_tolerance=1e-8)
    assert result.success, result.message
    both.move(result.q)
    both.mujoco.mj_fwdPosition(both.model, both.data)
    assert both.data.ne > 0
    assert_allclose(both.data.efc_pos[: both.data.ne], 0, atol=1e-6)
