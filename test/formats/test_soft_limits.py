"""URDF's <safety_controller> gives a joint its soft limits."""

import math

import pytest

from body_tools import load, load_urdf
from body_tools.formats.export import export

OPEN = (-math.inf, math.inf)


def robot(safety, kind="revolute"):
    return f"""<robot name="r"><link name="a"/><link name="b"/>
      <joint name="j" type="{kind}"><parent link="a"/><child link="b"/>
        <limit lower="-1" upper="1" effort="1" velocity="1"/><safety_controller k_velocity="9" {safety}/>
      </joint></robot>"""


@pytest.mark.parametrize(
    ("safety", "kind", "limits", "warning"),
    [
        ('soft_lower_limit="-0.9" soft_upper_limit="1.5"', "revolute", (-0.9, 1.5), None),
        ('soft_upper_limit="0.5"', "prismatic", (-math.inf, 0.5), None),
        ('soft_lower_limit="-0.9" soft_upper_limit="0.8"', "continuous", OPEN, None),
        ('soft_lower_limit="0" soft_upper_limit="0"', "revolute", OPEN, None),
        ('soft_lower_limit="2" soft_upper_limit="3"', "revolute", OPEN, "leave it no range"),
        ('soft_lower_limit="low"', "revolute", OPEN, "must be a finite number"),
        ('soft_lower_limt="0.5"', "revolute", OPEN, "did you mean 'soft_lower_limit'"),
    ],
)
def test_soft_limits(safety, kind, limits, warning):
    body = load_urdf(robot(safety, kind))
    assert (body.joints[0].soft_lower, body.joints[0].soft_upper) == limits
    assert [(warning in each, each.location.line) for each in body.warnings] == [(True, 3)] * bool(warning)


def test_an_export_keeps_them(tmp_path):
    export(load_urdf(robot('soft_lower_limit="-0.9" soft_upper_limit="0.8"')), "urdf", tmp_path / "r.urdf")
    (joint,) = load(tmp_path / "r.urdf").joints
    assert (joint.soft_lower, joint.soft_upper) == (-0.9, 0.8)
