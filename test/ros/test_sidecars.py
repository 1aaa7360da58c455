"""A sidecar's frames and an SRDF's rules, through the nodes."""

import shutil

import pytest
from numpy.testing import assert_allclose
from ros_network import QUERY, STATE, TfListener, matrix, stamped_pose
from shared_models import PROJECT
from small_models import saved

from body_tools.geometry.transforms import rotation_from_rpy, transform

CASE = PROJECT / "test/cases/srdf-not-read"
PAIR = CASE / "pair.urdf"


def test_a_named_frame_is_in_tf_fk_and_ik(ros):
    text = f"model_file: {PAIR}\nframes:\n  tip: {{link: arm, translation: [0.2, 0, 0]}}\n"
    model = saved(ros.folder, "robot.yaml", text)
    for program in (STATE, QUERY):
        ros.start(program, model, frame_prefix="r1/")
    tip, tf = transform(rotation=rotation_from_rpy(0, 0, 0.7)) @ transform((0.2, 0, 0)), TfListener(ros)
    solution = ros.must("solve_ik", link="tip", target=stamped_pose(tip, "r1/post")).solution
    assert_allclose(matrix(ros.must("compute_fk", frames=["tip"], state=solution).poses[0]), tip, atol=1e-5)
    assert_allclose(tf.look_up(tf.exchange({"turn": 0.7}), "r1/post", "r1/tip"), tip, atol=1e-12)


@pytest.mark.parametrize("name", ["pair.srdf", "rules.yaml"])
def test_the_parameter_of_rules_may_name_a_file(ros, name):
    shutil.copy(CASE / "pair.srdf", ros.folder)
    saved(ros.folder, "rules.yaml", "- disabled_link_group: [post, bead]\n")
    ros.start(QUERY, PAIR, collision_rules=f"@{ros.folder / name}")
    assert ros.must("check_collisions").collision_free
    (ros.folder / name).unlink()
    assert name in ros.call(f"{QUERY}/reload_model").message


def test_a_sidecars_srdf_is_part_of_the_model(ros):
    srdf = ros.folder / "pair.srdf"
    shutil.copy(CASE / "pair.srdf", srdf)
    model = saved(ros.folder, "robot.yaml", f"model_file: {PAIR}\nsrdf_file: pair.srdf\n")
    ros.start(STATE, model)
    first = ros.must("reload_model").model_id
    srdf.write_text('<robot name="pair"/>')
    ros.start(QUERY, model)
    assert ros.must("check_collisions").collision_free
    assert ros.must("reload_model").model_id != first
    assert not ros.must("check_collisions").collision_free
