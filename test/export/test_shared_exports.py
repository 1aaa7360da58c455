"""Every reference model, in each format."""

import functools

import pytest
from export_checks import (
    assert_pinocchio_agrees,
    assert_same_body,
    assert_same_bounds,
    assert_urdfdom_accepts,
    pairs_left_by,
)
from shared_models import every_model, shared

import body_tools
from body_tools.formats.export import export


@pytest.fixture(scope="module", params=every_model())
def body(request):
    try:
        return body_tools.load(shared(request.param))
    except body_tools.ModelError as error:
        pytest.skip(f"not a loadable model: {error.cause}")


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
    for link in body.links:
        seen = [s for s in link.visual_shapes if s.appearance is None or s.appearance.transparency < 1]
        assert_same_bounds(again.link(link.name).visual_shapes, seen, link.name)
        assert_same_bounds(again.link(link.name).collision_shapes, link.collision_shapes, link.name)


def test_the_srdf_leaves_exactly_our_pairs(body, exported):
    ours = set(map(frozenset, body_tools.CollisionChecker(body).pairs))
    assert pairs_left_by(exported("urdf"), exported("srdf")) == ours


def test_the_body_file_loads_back_equal(body, exported):
    again = body_tools.load(exported("body"))
    assert_same_body(again, body)
    assert again.info == body.info
