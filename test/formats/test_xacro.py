"""xacro files expand as with the xacro command, and run no code."""

from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from body_tools import InputError, ModelError, load, load_urdf
from body_tools.cli.main import main

xacro = pytest.importorskip("xacro")

CASES = Path(__file__).parents[1] / "cases"
POLE = CASES / "xacro-arguments/pole.urdf.xacro"
LEG = """<robot xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:macro name="leg" params="side sign:=1 *origin">
    <link name="${side}_leg"/>
    <joint name="${side.upper()}" type="revolute">
      <parent link="hip"/><child link="${side}_leg"/><xacro:insert_block name="origin"/>
      <axis xyz="0 ${sign} 0"/><limit lower="${-pi / 2}" upper="${radians(sizes['bend'])}"/>
    </joint>
  </xacro:macro>
</robot>"""
ROBOT = """<robot name="biped" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:property name="sizes" value="${xacro.load_yaml('sizes.yaml')}"/>
  <xacro:include filename="leg.xacro"/>
  <link name="hip"/>
  <xacro:leg side="left"><origin xyz="0 ${sizes.width / 2} 0"/></xacro:leg>
  <xacro:if value="${sizes.width > 0 and 'a' in [c for c in 'abc']}">
    <xacro:leg side="right" sign="-1"><origin xyz="0 ${-sizes.width / 2} EXTRA"/></xacro:leg>
  </xacro:if>
</robot>"""


def write(folder, extra="0"):
    (folder / "leg.xacro").write_text(LEG)
    (folder / "sizes.yaml").write_text("width: 0.3\nbend: 30")
    (folder / "biped.urdf.xacro").write_text(ROBOT.replace("EXTRA", extra))
    return folder / "biped.urdf.xacro"


def test_expands_as_the_xacro_package_does(tmp_path):
    path = write(tmp_path)
    body, theirs = load(path), load_urdf(xacro.process_file(str(path)).toxml())
    assert body.joint_names == theirs.joint_names == ("LEFT", "RIGHT")
    assert_allclose(body.upper_limits, theirs.upper_limits)
    assert_allclose(body.fk([0.1, 0.2]), theirs.fk([0.1, 0.2]))
    assert_allclose(body.link("right_leg").T_parent_link[:3, 3], [0, -0.15, 0])
    assert load_urdf(body.urdf).link_names == body.link_names


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("${no_such_name}", "not defined"),
        ("${open('FOLDER/made', 'w')}", "not defined"),
        ("${sizes.__class__}", "no method that a model may call"),
        ("${python.sum(python.range(10**12))}", "past the limit"),
        ("$(anon name)", "not allowed"),
        ("$(eval open)", "argument 'open' has no value"),
        ("$(eval pi.real)", "no method that a model may call"),
    ],
)
def test_an_expression_that_is_refused(expression, cause, tmp_path):
    with pytest.raises(ModelError, match=cause) as refusal:
        load(write(tmp_path, expression.replace("FOLDER", str(tmp_path))))
    assert refusal.value.line == 7
    assert not (tmp_path / "made").exists()


def height_of(body, link="top"):
    return body.link(link).T_parent_link[2, 3]


def test_case_xacro_arguments(capsys):
    assert main(["fk", str(POLE), "top", "--xacro", "height:=1.5"]) == 0
    assert "1.5000" in capsys.readouterr().out
    assert main(["check", "--xacro", "height:=1.5", str(POLE)]) == 0
    assert main(["info", str(POLE)]) == 2
    assert "--xacro height:=VALUE" in capsys.readouterr().err
    assert main(["info", str(POLE), "--xacro", "height=1.5"]) == 2
    assert "NAME:=VALUE" in capsys.readouterr().err


def test_the_caller_wins_over_the_sidecar(tmp_path):
    sidecar = tmp_path / "pole.yaml"
    sidecar.write_text(f"model_file: {POLE}\nxacro_args:\n  height: 2.5\n  hieght: ''\n")
    body = load(sidecar)
    assert height_of(body) == 2.5
    assert body.warnings == (
        f"{sidecar}:4: the model has no xacro argument 'hieght' (did you mean 'height'?)",
    )
    assert not body.info
    assert height_of(load(sidecar, xacro_args={"height": 3})) == 3


def test_arguments_for_a_model_that_takes_none():
    (warning,) = load(CASES / "description-from-topic/pan.urdf", xacro_args={"height": 1}).warnings
    assert "no xacro argument 'height'" in warning


@pytest.mark.parametrize("values", ["height:=1", {"height": None}, {1: 2}])
def test_arguments_of_the_wrong_kind(values):
    with pytest.raises(InputError, match="xacro"):
        load(POLE, xacro_args=values)


def test_case_xacro_eval():
    assert height_of(load(CASES / "xacro-eval/tool.xacro"), "hook") == 0.12


def test_eval_gives_what_the_xacro_package_gives(tmp_path):
    expressions = [
        "2 * size",
        "count + 1",
        "flag and not false",
        "end + '_tip'",
        "pi / 2",
        "1 if flag else 2",
    ]
    expressions += ["end in ['hook', 'cup']", "'a  b'", "${1 + 1} * count", "text"]
    links = "".join(f'<link name="{i} $(eval {text})"/>' for i, text in enumerate(expressions))
    joints = "".join(
        f'<joint name="{i}" type="fixed"><parent link="base"/><child link="{i} $(eval {text})"/></joint>'
        for i, text in enumerate(expressions)
    )
    path = tmp_path / "robot.xacro"
    path.write_text(f'<robot name="r"><link name="base"/>{links}{joints}</robot>')
    given = {"size": "0.25", "count": "3", "flag": "true", "end": "hook", "text": "a"}
    theirs = load_urdf(xacro.process_file(str(path), mappings=dict(given)).toxml())
    body = load(path, xacro_args=given | {"size": 0.25, "flag": True})
    assert body.link_names == theirs.link_names
    assert not body.warnings
