"""The parameter xacro_args: in the model's identity, over reloads, and for other bodies."""

import dataclasses
import shutil
import sys

import pytest
from ros_network import LATCHED, QUERY, STATE, matrix
from shared_models import PROJECT
from tf2_msgs.msg import TFMessage

import body_tools
from body_tools.ros.node.model_source import ModelSource

pytest.importorskip("xacro")

POLE = PROJECT / "test/cases/xacro-arguments/pole.urdf.xacro"


def height_in_queries(ros):
    return ros.must("compute_fk", frames=["top"]).poses[0].position.z


def height_in_tf(messages):
    edges = messages[-1].transforms if messages else []
    return next((matrix(edge)[2, 3] for edge in edges if edge.child_frame_id == "top"), None)


def test_the_arguments_are_part_of_the_identity_and_travel_with_the_model(tmp_path):
    file = str(shutil.copy(POLE, tmp_path))
    low, quoted, high = (
        ModelSource(file, xacro_args=text).pin() for text in ("height:=1", "height:='1'", "height:=2")
    )
    assert low.id == quoted.id != high.id
    (tmp_path / POLE.name).unlink()
    assert dataclasses.replace(high).body.frame_pose("top", [])[2, 3] == 2


def test_every_way_to_reload_keeps_or_changes_them_in_all_nodes(ros):
    static = ros.listen(TFMessage, "/tf_static", LATCHED)
    ros.start(STATE, POLE, xacro_args="height:=1.5")
    ros.start(QUERY, POLE, xacro_args=["height:=1.5"])

    def assert_height(height):
        assert height_in_queries(ros) == height
        ros.wait(lambda: height_in_tf(static) == height, f"{height} in TF")
        assert ros.text_parameter(QUERY, "xacro_args") == f"height:={height}"

    assert_height(1.5)
    ros.must("reload_model", model_file=str(shutil.copy(POLE, ros.folder)))
    assert_height(1.5)
    assert ros.set_parameter(STATE, "xacro_args", "height:=2.5").successful
    assert_height(2.5)
    ros.must(f"{QUERY}/reload_model", xacro_args=["height:=0.5"])
    assert "'height'" in ros.call("reload_model", use_xacro_args=True).message
    assert "NAME:=VALUE" in ros.set_parameter(QUERY, "xacro_args", "height=3").reason
    assert "quotation" in ros.set_parameter(QUERY, "xacro_args", "height:='3").reason
    assert_height(0.5)


def test_serve_passes_them_on(ros):
    serve = sys.executable, "-m", "body_tools", "serve", POLE, "--xacro", "height:=1.5"
    ros.run(*serve)
    assert height_in_queries(ros) == 1.5


@pytest.mark.parametrize(("service", "fields"), [("add_body", {}), ("attach_body", {"link": "HEAD"})])
def test_other_bodies_take_their_own(ros, service, fields):
    configured = {"mast": {"model_file": str(POLE), "xacro_args": "height:=1"}}
    ros.start(QUERY, body_tools.DEMO_MODEL, other_bodies=["mast"], other_body=configured)
    fields = {"name": "pole", "model_file": str(POLE), **fields}
    assert "'height'" in ros.call(service, **fields).message
    assert "mast" in ros.must(service, xacro_args=["height:=2"], **fields).bodies
