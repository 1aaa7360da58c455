"""Every reference model, in each format."""

import functools

import pytest
from export_checks import (
    assert_pinocchio_agrees,
    assert_same_body,
    assert_same_shapes,
    assert_urdfdom_accepts,
    pairs_left_by,
)
from shared_models import every_model, shared

import body_tools
from body_tools.formats.export import export

# Choreonoid's results leave this one out.
JAXON_WITHOUT_BUSHES = (
    "field-models/jaxon/src/rtmros_choreonoid/jvrc_models/JAXON_JVRC/JAXON_JVRCmain_hrpsys.wrl"
)


def is_loadable(model):
    """The few cases that are meant to be refused have nothing to export."""
    if not isinstance(model, str) or not model.startswith("reference/cases/"):
        return True
    try:
        body_tools.load(shared(model))
    except body_tools.ModelError:
        return False
    return True


@pytest.fixture(scope="module", params=[*filter(is_loadable, every_model()), JAXON_WITHOUT_BUSHES])
def body(request):
    return body_tools.load(shared(request.param))


@pytest.fixture(scope="module")
def exported(body, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    return functools.cache(lambda format: export(body, format, folder).path)


def test_urdfdom_accepts_the_urdf(exported):
    assert_urdfdom_accepts(exported("urdf"))


def test_pinocchio_finds_our_frames_and_centre_of_mass(body, exported):
    assert_pinocchio_agrees(body, exported("urdf"))


def test_the_urdf_has_the_shapes_where_they_were(body, exported):
    again = body_tools.load(exported("urdf"))
    assert again.joint_names == body.joint_names
    assert_same_shapes(again, body)


def test_the_srdf_leaves_exactly_our_pairs(body, exported):
    ours = set(map(frozenset, body_tools.CollisionChecker(body).pairs))
    assert pairs_left_by(exported("urdf"), exported("srdf")) == ours


def test_the_body_file_loads_back_equal(body, exported):
    again = body_tools.load(exported("body"))
    assert_same_body(again, body)
    assert again.info == body.info
