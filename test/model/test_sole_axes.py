"""A sole's frame has Z along the sole's normal and X forward, however the foot link is turned."""

import json
from dataclasses import replace

import numpy as np
import pytest
from ik_models import FEET, HUMANOIDS, MANNEQUIN, X, Y, Z, changed, pose
from model_files import load_model
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation
from shared_models import PROJECT

from body_tools import Balance
from body_tools.cli.main import main
from body_tools.geometry.shapes import Shape
from body_tools.model.additional import Foot

CAD = PROJECT / "test/cases/sole-axes-follow-foot-link/cad.yaml"
TIPTOE = {**MANNEQUIN.additional.standard_pose, "L_ANKLE_P": 0.1, "L_HIP_Y": 0.5}


def with_turned_feet(body, turn, shapes=True):
    """The same robot, as an exporter may write it: only the foot links' frames are turned."""
    T = pose(turn=turn)

    def fields(link):
        if link.name not in FEET:
            return {}
        kept = [Shape(each.geometry, T.T @ each.transform) for each in link.collision_shapes if shapes]
        vectors = {name: getattr(link, name) @ T[:3, :3] for name in ("axis", "center_of_mass")}
        return {"T_parent_link": link.T_parent_link @ T, "collision_shapes": tuple(kept), **vectors}

    feet = [
        replace(f, sole_center=f.sole_center @ T[:3, :3], home_cop=f.home_cop @ T[:3, :3]) for f in body.feet
    ]
    return changed(body, fields, feet=tuple(feet))


def assert_same_soles(body, original):
    q = np.random.default_rng(0).uniform(-1, 1, len(body.joints))
    for name in ("l_sole", "r_sole", "L_ANKLE_R_sole"):
        assert_allclose(
            body.frame_pose(name, q, np.eye(4)), original.frame_pose(name, q, np.eye(4)), atol=1e-9
        )


def test_the_command_gives_a_level_sole(capsys):
    assert main(["fk", str(CAD), "l_sole", "--json"]) == 0
    sole = json.loads(capsys.readouterr().out)["frames"]["l_sole"]
    assert [*sole["position"], *sole["quaternion_xyzw"]] == pytest.approx([0, 0.1, -0.65, 0, 0, 0, 1])


@pytest.mark.parametrize("shapes", [True, False])
def test_each_right_angled_turn_of_the_foot_link_leaves_the_sole(shapes):
    for original in (MANNEQUIN, changed(MANNEQUIN, standard_pose=TIPTOE)):
        for turn in Rotation.create_group("O").as_rotvec():
            assert_same_soles(with_turned_feet(original, turn, shapes), original)


@pytest.mark.parametrize("turn", [0.1 * Y, 0.5 * X, np.pi / 4 * Z, (0.4, -1.1, 0.7)])
def test_any_other_turn_leaves_the_sole_and_the_balance(turn):
    assert_same_soles(with_turned_feet(MANNEQUIN, turn, shapes=False), MANNEQUIN)
    turned = with_turned_feet(MANNEQUIN, turn)
    assert_same_soles(turned, MANNEQUIN)
    assert Balance(turned).support().margin == pytest.approx(Balance(MANNEQUIN).support().margin)
    assert Balance(turned).set_stance_width(0.3).q == pytest.approx(
        Balance(MANNEQUIN).set_stance_width(0.3).q
    )


@pytest.mark.parametrize("model", HUMANOIDS)
def test_soles_that_have_their_links_axes_keep_them_exactly(model):
    for sole in load_model(model).sole_frames:
        assert np.array_equal(sole.T_link_frame[:3, :3], np.eye(3))


@pytest.mark.parametrize("turn", [2 * Z, 0.2 * Y, np.pi / 2 * Y, np.pi * X])
def test_where_the_file_puts_the_root_does_not_matter(turn):
    moved = changed(MANNEQUIN, lambda link: {} if link.parent else {"T_parent_link": pose(turn=turn)})
    assert_same_soles(moved, MANNEQUIN)


def test_a_ball_foot_is_level_in_the_standard_pose():
    feet = tuple(Foot(f"{leg}_FOOT", 0 * Z, 0 * Z) for leg in ("FL", "FR", "HL", "HR"))
    bent = {f"{leg}_LOWER_LEG": 0.7 for leg in ("FL", "FR", "HL", "HR")}
    solo = changed(load_model("example/solo12.urdf"), feet=feet, standard_pose=bent)
    for sole in solo.sole_frames:
        assert_allclose(solo.frame_pose(sole.name, solo.standard_pose)[:3, :3], np.eye(3), atol=1e-9)


@pytest.mark.reference
def test_a_makers_turned_feet_agree_with_the_makers_own_sole_links():
    wolfgang = load_model("humanoids/wolfgang/wolfgang_description/urdf/robot.urdf")
    body = changed(wolfgang, feet=tuple(Foot(f"{side}_foot", 0 * Z, 0 * Z) for side in "lr"))
    for side in "lr":
        ours, theirs = (body.frame_pose(side + end, body.standard_pose) for end in ("_foot_sole", "_sole"))
        assert_allclose(ours[:3, :3], theirs[:3, :3], atol=1e-3)
