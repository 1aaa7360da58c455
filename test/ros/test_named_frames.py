"""A sidecar's `frames`, as a TF listener in another process sees them."""

from numpy.testing import assert_allclose
from ros_network import STATE, TfListener
from shared_models import PROJECT
from small_models import saved

BIPED = PROJECT / "test" / "cases" / "urdf-feet-not-found" / "biped.urdf"


def test_a_named_frame_is_in_tf(ros, tmp_path):
    frames = "frames: {toe: {link: l_foot, translation: [0.1, 0, -0.05], rotation: [0, 0, 1, 90]}}"
    ros.start(STATE, saved(tmp_path, "robot.yaml", f"model_file: {BIPED}\n{frames}\n"))
    tf = TfListener(ros)
    moving = tf.exchange({f"{side}_{joint}": 0.0 for side in "lr" for joint in ("hip", "knee", "ankle")})
    expected = [[0, -1, 0, 0.1], [1, 0, 0, 0.1], [0, 0, 1, -0.65], [0, 0, 0, 1]]
    assert_allclose(tf.look_up(moving, "pelvis", "toe"), expected, atol=1e-12)
