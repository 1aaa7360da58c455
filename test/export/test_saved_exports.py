"""Files that the first release wrote. Never change them: they stand for the exports that users have."""

import numpy as np
import pytest
from export_checks import DATA, SAMPLER, assert_same_body, assert_same_shapes, pairs_left_by

import body_tools

VERSION_1 = DATA / "version_1"


@pytest.fixture(scope="module")
def sampler():
    return body_tools.load(SAMPLER)


def test_the_body_file_still_opens(sampler):
    body = body_tools.load(VERSION_1 / "Sampler.body")
    assert body.warnings == ()
    assert_same_body(body, sampler)
    assert body.standard_pose == pytest.approx([np.pi / 6, 0.1, -np.pi / 4])
    assert body.info["owner"] == {"team": "R&D", "tags": ["one", "2", 3]}


def test_the_urdf_still_opens(sampler):
    body, q = body_tools.load(VERSION_1 / "Sampler.urdf"), sampler.standard_pose
    assert (body.warnings, body.joint_names, body.mass) == (
        (),
        ("turn", "SLIDE", "WHEEL"),
        pytest.approx(7.6),
    )
    for name in body.link_names:
        pose = body.frame_pose(name, q, sampler.T_world_root)
        np.testing.assert_allclose(pose, sampler.frame_pose(name, q), atol=1e-12)
    assert_same_shapes(body, sampler)
    assert body_tools.render(body, size=(8, 8)).warnings == ()


def test_the_srdf_still_gives_our_pairs(sampler):
    left = pairs_left_by(VERSION_1 / "Sampler.urdf", VERSION_1 / "Sampler.srdf")
    assert left == set(map(frozenset, body_tools.CollisionChecker(sampler).pairs))
