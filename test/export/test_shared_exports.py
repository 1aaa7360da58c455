"""Our own models, real URDF robots and every sound reference model, in each format."""

import functools

import pytest
from export_checks import (
    assert_pinocchio_agrees,
    assert_same_body,
    assert_same_shapes,
    assert_urdfdom_accepts,
    pairs_left_by,
)
from model_files import EXAMPLE_MODELS, OWN_MODELS, model_path
from shared_models import MESHES_ARE_MISSING, every_model, must_load

import body_tools
from body_tools.formats.export import export

# Choreonoid's results leave this one out.
JAXON_WITHOUT_BUSHES = (
    "field-models/jaxon/src/rtmros_choreonoid/jvrc_models/JAXON_JVRC/JAXON_JVRCmain_hrpsys.wrl"
)
MODELS = [*OWN_MODELS, *EXAMPLE_MODELS, *every_model(must_load), JAXON_WITHOUT_BUSHES]
# A Body file has no mimic joints, so this one's offset cannot come back. Panda has one with no offset.
MODELS.remove("own/gripper.urdf")
LACK_A_MESH = {*MESHES_ARE_MISSING, JAXON_WITHOUT_BUSHES, "reference/cases/resource_missing.body"}


@pytest.fixture(scope="module", params=MODELS)
def model(request):
    return request.param


@pytest.fixture(scope="module")
def body(model):
    return body_tools.load(model_path(model))


@pytest.fixture(scope="module")
def exported(body, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    return functools.cache(lambda format: export(body, format, folder).path)


def test_urdfdom_accepts_the_urdf(exported):
    assert_urdfdom_accepts(exported("urdf"))


def test_pinocchio_finds_our_frames_and_centre_of_mass(body, exported):
    assert_pinocchio_agrees(body, exported("urdf"))


def test_the_urdf_has_the_shapes_where_they_were(model, body, exported):
    again = body_tools.load(exported("urdf"))
    assert again.joint_names == body.joint_names
    assert_same_shapes(again, body, model in LACK_A_MESH)


def test_the_srdf_leaves_exactly_our_pairs(body, exported):
    ours = set(map(frozenset, body_tools.CollisionChecker(body).pairs))
    assert pairs_left_by(exported("urdf"), exported("srdf")) == ours


def test_the_body_file_loads_back_equal(model, body, exported):
    again = body_tools.load(exported("body"))
    assert_same_body(again, body, model in LACK_A_MESH)
    assert again.info == body.info
