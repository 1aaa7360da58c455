"""TF's soles and footprint are level on a robot whose foot links are turned."""

import pytest
from numpy.testing import assert_allclose
from ros_network import STATE, TfListener, named
from shared_models import PROJECT, matrix_of

import body_tools

CAD = PROJECT / "test/cases/sole-axes-follow-foot-link/cad.yaml"


@pytest.mark.parametrize(
    "more", ["", "standard_pose: { l_ankle: 30, r_ankle: 30 }"], ids=["flat", "on tiptoe"]
)
def test_the_soles_and_the_footprint_have_z_up(ros, tmp_path, more):
    sidecar = tmp_path / "cad.yaml"
    sidecar.write_text(CAD.read_text().replace("cad.urdf", str(CAD.with_suffix(".urdf"))) + more)
    body = body_tools.load(sidecar)
    ros.start(STATE, sidecar)
    tf = TfListener(ros)
    moving = tf.exchange(named(body, body.initial_pose))
    for frame, y in (("l_sole", 0.1), ("r_foot_sole", -0.1), ("base_footprint", 0)):
        assert_allclose(
            tf.look_up(moving, "pelvis", frame), matrix_of([0, y, -0.65], [0, 0, 0, 1]), atol=1e-9
        )
