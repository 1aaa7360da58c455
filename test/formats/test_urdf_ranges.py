"""Joint ranges that URDF allows but that surprise: none at all, and one that does not hold 0."""

import pytest
from shared_models import PROJECT

from body_tools import IKSolver, load
from body_tools.cli.main import main

HINGE = PROJECT / "test/cases/joint-locked-by-missing-range/hinge.urdf"
PAW = PROJECT / "test/cases/default-pose-outside-limits/paw.urdf"


def hinge(folder, ends, kind="revolute"):
    path = folder / "hinge.urdf"
    path.write_text(HINGE.read_text().replace("<limit", f"<limit {ends}").replace("revolute", kind))
    return load(path)


def test_check_names_a_joint_that_a_missing_range_locks(capsys):
    main(["check", str(HINGE)])
    output = "".join(capsys.readouterr())
    assert "hinge.urdf:4" in output
    assert "'swing' has a <limit> without lower and upper, so it is locked at 0" in output


@pytest.mark.parametrize(
    ("ends", "kind", "warns"),
    [
        ("", "prismatic", True),
        ('lower="0"', "revolute", True),
        ("", "continuous", False),
        ('upper="1"', "revolute", False),
        ('lower="0" upper="0"', "revolute", False),
    ],
)
def test_only_a_lock_by_omission_is_warned_of(tmp_path, ends, kind, warns):
    assert ["locked at 0" in str(each) for each in hinge(tmp_path, ends, kind).warnings] == [True] * warns


def test_a_range_without_zero_is_no_fault():
    assert main(["check", "--strict", str(PAW)]) == 0
    paw = load(PAW)
    assert paw.standard_pose.tolist() == paw.initial_pose.tolist() == [-0.8]
    assert IKSolver(paw, "calf").solve(paw.frame_pose("calf", paw.standard_pose)).moved_joints == ()


@pytest.mark.parametrize(
    ("lower", "upper", "initial"),
    [(0.1, 0.3, 0.1), (-1, 1, 0), ("-inf", -1, -1), (2, 1, 1)],
)
def test_a_joint_starts_at_the_value_of_its_range_that_is_nearest_zero(tmp_path, lower, upper, initial):
    assert hinge(tmp_path, f'lower="{lower}" upper="{upper}"', "prismatic").initial_pose.tolist() == [initial]
