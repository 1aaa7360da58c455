"""FK of all SR1's links against MuJoCo and Pinocchio, on the same seeded poses.

Without the reference models, the demo model stands in for SR1.

Ours returns a new array and checks its input. MuJoCo leaves the poses in its data, uncopied, for one pose;
for 10,000 they are copied into arrays made beforehand, since otherwise nothing would remain of them.
"""

import mujoco
import numpy as np
import pinocchio as pin

import body_tools
from benchmarks.collision import MuJoCo, Pinocchio
from benchmarks.models import sr1_or_demo
from benchmarks.timing import interleave, print_target, print_times

OURS = "body_tools"


def main():
    label, path = sr1_or_demo()
    body = body_tools.load(path)
    poses = np.random.default_rng(0).uniform(-1.5, 1.5, (10_000, len(body.joints)))
    peer, other = MuJoCo(body, []), Pinocchio(body, [])
    model, data, xpos, xmat = peer.model, peer.data, peer.data.xpos, peer.data.xmat
    pin_model, pin_data = other.model, other.model.createData()
    qpos, pin_q = np.ascontiguousarray(poses[:, peer.order]), np.ascontiguousarray(poses[:, other.order])
    positions, rotations = np.empty((len(poses), *xpos.shape)), np.empty((len(poses), *xmat.shape))
    state, kinematics = data.qpos, mujoco.mj_kinematics

    def with_mujoco(index):
        state[:] = qpos[index]
        kinematics(model, data)

    def many_with_mujoco(_):
        for index, q in enumerate(qpos):
            state[:] = q
            kinematics(model, data)
            positions[index], rotations[index] = xpos, xmat

    def with_pinocchio(index):
        pin.forwardKinematics(pin_model, pin_data, pin_q[index])

    def with_pinocchio_as_arrays(index):
        with_pinocchio(index)
        return [placement.homogeneous for placement in pin_data.oMi]

    many_with_mujoco(None)
    links = [model.body(name).id for name in body.link_names]
    np.testing.assert_allclose(body.fk(poses)[:, :, :3, 3], positions[:, links], atol=1e-12)

    one = {
        OURS: lambda index: body.fk(poses[index]),
        "MuJoCo": with_mujoco,
        "Pinocchio, as arrays": with_pinocchio_as_arrays,
        "Pinocchio, left in its Data": with_pinocchio,
    }
    many = {
        OURS: lambda _: body.fk(poses),
        "MuJoCo": many_with_mujoco,
        "Pinocchio, left in its Data": lambda _: list(map(with_pinocchio, range(len(poses)))),
    }
    for title, times, bound in (
        ("one pose", interleave(one, range(2000), 10), 1),
        ("10,000 poses", interleave(many, [None], 30), 0.5),
    ):
        print_times(f"FK of {label}, {title}", times)
        share = np.median(times[OURS]) / np.median(times["MuJoCo"])
        print_target(f"{title}, as a share of MuJoCo's time", share, at_most=bound)


if __name__ == "__main__":
    main()
