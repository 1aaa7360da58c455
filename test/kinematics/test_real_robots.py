"""A short run of the sweep, and robots that Pinocchio reads and judges on its own."""

import numpy as np
import pytest
from model_files import load_model, model_path

import body_tools
from benchmarks.ik_sweep import CHAINS, DEMO_CHAINS, MORE_ROBOTS, is_near, leaf_chains, random_poses, sweep


@pytest.mark.parametrize("model", ["demo", *(f"example/{name}" for name in MORE_ROBOTS), *CHAINS])
def test_reachable_targets_are_solved(model):
    body = load_model(model)
    chains = {"demo": DEMO_CHAINS, **CHAINS}.get(model) or leaf_chains(body)
    assert chains
    for base, link in chains:
        tally = sweep(body, base, link, 1000)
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
    path = model_path(f"example/{name}")
    body, model = body_tools.load(path), pinocchio.buildModelFromUrdf(str(path))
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
