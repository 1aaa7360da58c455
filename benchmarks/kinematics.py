"""Root poses, the centre of mass, Jacobians and batches on G1, with the process held to one core.

Contestants get the same seeded poses and take turns. The Jacobian is that of the deepest link, from `q`,
along the world's axes. Ours checks its input and returns a new array, as Pinocchio does. MuJoCo runs only the
stages that `mj_jacBody` needs, and fills arrays made beforehand. The peers read the URDF themselves, and
their answers are compared with ours before timing.

A batch is held against `np.full` of an array as large as the poses of all links, which is the least that
returning a new one can cost. The same batches are then timed with each narrower instruction set.
"""

import os
from xml.etree import ElementTree

import mujoco
import numpy as np
import pinocchio as pin

import body_tools
from benchmarks.models import g1
from benchmarks.timing import interleave, print_target, print_times
from body_tools.model.tree_kernel import INSTRUCTION_SETS, use_instruction_set

COUNT = 10_000


def ratio(times, name, reference):
    return np.median(times[name]) / np.median(times[reference])


def one_pose(body, poses):
    matrix, seven = body.T_world_root.copy(), (0.1, 0.2, 0.8, 0.0, 0.0, 0.6, 0.8)
    calls = {
        "fk(q)": lambda q: body.fk(q),
        "fk(q, matrix)": lambda q: body.fk(q, matrix),
        "fk(q, seven numbers)": lambda q: body.fk(q, seven),
        "center_of_mass(q)": lambda q: body.center_of_mass(q),
    }
    times = interleave(calls, list(poses[:500]), 40)
    print_times("One pose", times)
    for name, bound in zip(list(calls)[1:], (1.3, 1.3, 1.5), strict=True):
        print_target(f"{name} over fk(q)", ratio(times, name, "fk(q)"), at_most=bound)


def mujoco_model(path):
    """The URDF without its shapes, which a Jacobian does not need. Fixed links are fused, as by default."""
    robot = ElementTree.parse(path).getroot()
    for link in robot.findall("link"):
        for shape in [*link.findall("visual"), *link.findall("collision")]:
            link.remove(shape)
    return mujoco.MjModel.from_xml_string(ElementTree.tostring(robot, encoding="unicode"))


def jacobians(body, path, poses):
    link = max((joint.name for joint in body.joints), key=lambda name: len(body.ancestors(name)))
    pin_model = pin.buildModelFromUrdf(str(path))
    pin_data, frame = pin_model.createData(), pin_model.getFrameId(link)
    pin_order = [body.joint_index(name) for name in pin_model.names[1:]]
    model = mujoco_model(path)
    data, target = mujoco.MjData(model), model.body(link).id
    order = [body.joint_index(model.joint(index).name) for index in range(model.njnt)]
    ours, pin_q, qpos = (
        list(np.ascontiguousarray(poses[:500, each])) for each in (slice(None), pin_order, order)
    )
    state, filled = data.qpos, np.empty((6, model.nv))
    linear, angular, axes = filled[:3], filled[3:], pin.LOCAL_WORLD_ALIGNED

    def with_pinocchio(index):
        return pin.computeFrameJacobian(pin_model, pin_data, pin_q[index], frame, axes)

    def with_mujoco(index):
        state[:] = qpos[index]
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        mujoco.mj_jacBody(model, data, linear, angular, target)
        return filled

    wanted = body.jacobian(link, ours[0], np.eye(4))
    np.testing.assert_allclose(with_pinocchio(0), wanted[:, pin_order], atol=1e-9)
    np.testing.assert_allclose(with_mujoco(0), wanted[:, order], atol=1e-9)
    calls = {
        "body_tools": lambda index: body.jacobian(link, ours[index]),
        "Pinocchio": with_pinocchio,
        "MuJoCo": with_mujoco,
    }
    times = interleave(calls, range(500), 40)
    print_times(f"Jacobian of {link}", times)
    for peer in ("Pinocchio", "MuJoCo"):
        print_target(f"times as fast as {peer}", ratio(times, peer, "body_tools"), at_least=1)
    calls = {
        "body_tools": lambda index: body.com_jacobian(ours[index]),
        "Pinocchio": lambda index: pin.jacobianCenterOfMass(pin_model, pin_data, pin_q[index], False),
    }
    print_times("Jacobian of the centre of mass", interleave(calls, range(500), 40))
    return link


def batches(body, link, poses):
    kept = np.full((len(poses), len(body.links), 4, 4), 1.0)
    calls = {
        "filling a new array": lambda _: np.full(kept.shape, 1.0),
        "all links": lambda _: body.fk(poses),
        "filling a kept array": lambda _: kept.fill(1.0),
        "all links, into a kept array": lambda _: body.fk(poses, out=kept),
        "one frame": lambda _: body.frame_pose(link, poses),
        "centre of mass": lambda _: body.center_of_mass(poses),
        "Jacobian": lambda _: body.jacobian(link, poses),
    }
    for name in reversed(INSTRUCTION_SETS):
        use_instruction_set(name)
        times = interleave(calls, [None], 30)
        print_times(f"{len(poses):,} poses, {name}", times)
        for job, bound in (("all links", 2), ("one frame", 0.3)):
            share = ratio(times, job, "filling a new array")
            if name == INSTRUCTION_SETS[-1]:
                print_target(f"{job} over filling a new array", share, at_most=bound)
            else:
                print(f"       {job} over filling a new array: {share:.3g}")


def main():
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    label, path = g1()
    body = body_tools.load(path)
    poses = np.random.default_rng(0).uniform(body.lower_limits, body.upper_limits, (COUNT, len(body.joints)))
    print(f"{label}: {len(body.links)} links, {len(body.joints)} joints")
    one_pose(body, poses)
    batches(body, jacobians(body, path, poses), poses)


if __name__ == "__main__":
    main()
