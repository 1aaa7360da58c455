"""IK keeps within the limits of a URDF's safety_controller only when it is asked to."""

import numpy as np
import pytest
from ik_models import MANNEQUIN, Z, chain, changed, joint, pose

from body_tools import Balance, IKSolver, load
from body_tools.cli.main import main
from body_tools.model.parts import Mimic

DOOR = """<robot name="door"><link name="frame"/><link name="door"/>
<joint name="swing" type="revolute"><parent link="frame"/><child link="door"/><axis xyz="0 0 1"/>
<limit lower="-1" upper="1" effort="1" velocity="1"/>
<safety_controller soft_lower_limit="-2" soft_upper_limit="0.5" k_velocity="1"/></joint></robot>"""


@pytest.fixture
def door(tmp_path):
    (tmp_path / "door.urdf").write_text(DOOR)
    return tmp_path / "door.urdf"


def test_soft_limits_narrow_the_range_and_never_widen_it(door):
    hard, soft = IKSolver(load(door), "door"), IKSolver(load(door), "door", soft_limits=True)
    assert hard.solve(pose(turn=0.8 * Z))
    for angle, nearest in ((0.8, 0.5), (-1.5, -1)):
        result = soft.solve(pose(turn=angle * Z))
        assert (result.reason, result.q.tolist()) == ("out_of_reach", [nearest])
    assert soft.solve(pose(turn=0.4 * Z), [0.9])


def test_the_command_offers_them(door):
    words = ["ik", str(door), "--target", "door=0,0,0,0,0,0.8"]
    assert (main(words), main([*words, "--soft-limits"])) == (0, 1)


def test_a_mimic_joints_soft_limits_narrow_its_leaders():
    body = chain(joint(lower=-1), joint(mimic=Mimic("j0", 2), soft_upper=0.4))
    assert IKSolver(body, "j0", soft_limits=True).solve(pose(turn=0.3 * Z)).q == pytest.approx([0.2, 0.4])


def test_balance_offers_them():
    body = changed(
        MANNEQUIN, lambda j: {"soft_lower": -0.05, "soft_upper": 0.05} if "HIP_R" in j.name else {}
    )
    assert Balance(body).move_center_of_mass("left")
    result = Balance(body, soft_limits=True).move_center_of_mass("left")
    assert result.reason == "out_of_reach"
    assert 0.049 < np.abs(result.q[body.joint_index("L_HIP_R")]) <= 0.05
