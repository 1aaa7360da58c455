"""A short run of the sweep, and robots that Pinocchio reads and judges on its own."""

import numpy as np
import pytest
from ik_models import load_shared

import body_tools
from benchmarks.ik_sweep import CHAINS, EXAMPLE_ROBOTS, is_near, random_poses, sweep


@pytest.mark.parametrize("path", CHAINS)
def test_reachable_targets_are_solved(path):
    for base, link in CHAINS[path]:
        tally = sweep(load_shared(path), base, link, 1000)
        assert tally.solved >= 999
        assert tally.false_successes == 0


@pytest.mark.parametrize(
    ("name", "link"),
    [
        ("panda_description/urdf/panda.urdf", "panda_hand"),
        ("talos_data/robots/talos_reduced.urdf", "arm_left_7_link"),
        ("solo_description/robots/solo12.urdf", "HR_FOOT"),
    ],
)
def test_pinocchio_agrees(name, link):
    pinocchio = pytest.importorskip("pinocchio")
    if not (EXAMPLE_ROBOTS / name).exists():
        pytest.skip("example-robot-data is absent")
    body, model = (
        body_tools.load(EXAMPLE_ROBOTS / name),
        pinocchio.buildModelFromUrdf(str(EXAMPLE_ROBOTS / name)),
    )
    data, order = model.createData(), [body.joint_index(joint) for joint in model.names[1:]]

    def fk(q):
        pinocchio.framesForwardKinematics(model, data, q[order])
        return data.oMf[model.getFrameId(link)].homogeneous

    solver = body_tools.IKSolver(body, link)
    for q in random_poses(body, solver.movable_joints, 200):
        result = solver.solve(fk(q))
        assert result.success
        assert is_near(fk(result.q), fk(q))
        assert np.all(
            (model.lowerPositionLimit <= result.q[order]) & (result.q[order] <= model.upperPositionLimit)
        )
