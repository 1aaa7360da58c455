"""The nodes' parameters and arguments, and the table of nodes."""

import pkgutil
import sys

import pytest
import surfaces
import yaml
from rcl_interfaces.srv import DescribeParameters
from ros_network import POSE, QUERY, STATE, TfListener
from shared_models import PROJECT
from small_models import GRIPPER, block, saved

import body_tools
from body_tools.ros import entry
from body_tools.ros.node.parameters import settings_of
from body_tools.ros.node_table import NODES

CONFIG = PROJECT / "config/body_tools.yaml"
SETTINGS = {
    kind.name: settings_of(pkgutil.resolve_name(f"body_tools.ros.{kind.settings_class}")) for kind in NODES
}


def run_program(ros, program, *arguments):
    return ros.run(sys.executable, "-m", "body_tools.ros.entry", program, *arguments)


@pytest.mark.parametrize("name", SETTINGS)
def test_each_node_of_the_table_is_a_program(name):
    assert surfaces.script_surface()[f"script {name}"] == {"calls": f"body_tools.ros.entry:{name}"}
    assert name in entry.__all__


def test_the_config_file_holds_every_default():
    defaults = {
        name: each.default for node in SETTINGS.values() for name, each in node.items() if each.default != []
    }
    assert yaml.safe_load(CONFIG.read_text())["/**"]["ros__parameters"] == defaults


def test_parameters_have_descriptions(ros):
    ros.start(STATE, body_tools.DEMO_MODEL)
    names = list(SETTINGS[STATE])
    described = ros.call(f"{STATE}/describe_parameters", DescribeParameters, names=names).descriptors
    assert [descriptor.name for descriptor in described if descriptor.description] == names
    assert not ros.set_parameter(STATE, "frame_prefix", "late/").successful


@pytest.mark.parametrize(
    ("program", "given", "cause"),
    [
        (STATE, {"model_file": ""}, "set the parameter model_file"),
        (STATE, {"model_file": "/no/such.body"}, "/no/such.body"),
        (STATE, {"publish_frequency": -1}, "'publish_frequency' must be 0, or from"),
        (STATE, {"frame_prefix": "/r1/"}, "leading '/'"),
        (STATE, {"imu_topic": "a", "odometry_topic": "b"}, "not both"),
        (STATE, {"imu_topic": "no topic"}, "no topic name"),
        (QUERY, {"max_state_age": "soon"}, "'max_state_age' must be a number"),
        (QUERY, {"collision_rules": "[{disabled_links: [HAED]}]"}, "HEAD"),
        (QUERY, {"other_bodies": ["table"]}, "other_body.table.model_file"),
        (POSE, {"rate": 0}, "'rate' must be"),
    ],
)
def test_a_bad_parameter_stops_the_start(ros, program, given, cause):
    node = ros.start(program, body_tools.DEMO_MODEL, **given)
    assert node.wait(60) == 2
    assert cause in node.log


def test_a_misspelt_parameter_is_reported(ros):
    node = ros.start(STATE, body_tools.DEMO_MODEL, publish_frequncy=10)
    assert "did you mean 'publish_frequency'" in ros.wait_for_log(node, "publish_frequncy")


def test_a_body_is_reported_where_other_bodies_is_not_given_at_all(ros):
    node = ros.start(QUERY, body_tools.DEMO_MODEL, other_body={"shelf": {"model_file": "shelf.body"}})
    assert "other_bodies does not list 'shelf'" in ros.wait_for_log(node, "shelf")


def test_a_body_that_is_not_listed_and_any_other_unused_parameter_are_reported(ros):
    table = {"model_file": str(saved(ros.folder, "table.body", block((1, 1, 1))))}
    bodies = {"table": {**table, "pos": [1.0, 0.0, 0.0]}, "shelf": table}
    node = ros.start(QUERY, body_tools.DEMO_MODEL, other_bodies=["table"], other_body=bodies, zebra=1)
    assert "other_bodies does not list 'shelf'" in ros.wait_for_log(node, "other_body.shelf.model_file")
    assert "did you mean 'other_body.table.pose'" in ros.wait_for_log(node, "'other_body.table.pos'")
    assert "has no effect" in ros.wait_for_log(node, "zebra")


def test_the_parameters_of_another_node_are_reported_only_where_they_are_addressed_to_this_one(ros):
    for_all = {"other_body.shelf.model_file": "x", "qos_overrides./other.publisher.depth": 1}
    sections = {"/**": {"ros__parameters": for_all}, STATE: {"ros__parameters": {"world_frame": "odom"}}}
    file = saved(ros.folder, "own.yaml", yaml.safe_dump(sections))
    arguments = "--params-file", CONFIG, "--params-file", file, "-p", f"{STATE}:rate:=5.0"
    node = run_program(ros, STATE, body_tools.DEMO_MODEL, "--ros-args", *arguments)
    assert ros.text_parameter(STATE, "frame_prefix") == ""
    assert sorted(line.partition("parameter ")[2] for line in node.log.splitlines() if "effect" in line) == [
        f"'rate' has no effect here; it belongs to {POSE}",
        f"'world_frame' has no effect here; it belongs to {QUERY} and body_tracker",
    ]


def test_the_model_may_be_a_positional_argument(ros):
    model = saved(ros.folder, "gripper.urdf", GRIPPER)
    run_program(ros, STATE, model, "--ros-args", "-p", "frame_prefix:=r1/")
    assert "r1/left" in TfListener(ros).exchange({"close": 0.0})
    assert ros.text_parameter(STATE, "model_file") == str(model)


@pytest.mark.parametrize("arguments", [("a.urdf", "b.urdf"), ("--model",)])
def test_other_arguments_stop_the_start(ros, arguments):
    node = run_program(ros, STATE, *arguments)
    assert node.wait(60) == 2 and "[MODEL] [--ros-args ...]" in node.log
