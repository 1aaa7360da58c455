"""xacro files expand as with the xacro command, and run no code."""

import pytest
from numpy.testing import assert_allclose

from body_tools import ModelError, load, load_urdf

xacro = pytest.importorskip("xacro")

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
        ("$(eval 1)", "not allowed"),
    ],
)
def test_an_expression_that_is_refused(expression, cause, tmp_path):
    with pytest.raises(ModelError, match=cause) as refusal:
        load(write(tmp_path, expression.replace("FOLDER", str(tmp_path))))
    assert refusal.value.line == 7
    assert not (tmp_path / "made").exists()
