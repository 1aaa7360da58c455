"""N poses at once: each instruction set, `out`, and the memory that a batch takes."""

import platform
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from model_files import load_model
from numpy.testing import assert_allclose, assert_array_equal
from random_trees import random_body, random_pose
from shared_models import PROJECT

import body_tools
from body_tools import InputError
from body_tools.geometry.transforms import transform
from body_tools.model.parts import Link
from body_tools.model.tree_kernel import INSTRUCTION_SETS, use_instruction_set

BODY = load_model("demo")


@pytest.fixture(params=INSTRUCTION_SETS, scope="module")
def instruction_set(request):
    use_instruction_set(request.param)
    yield
    use_instruction_set(INSTRUCTION_SETS[-1])


def queries(body, frame):
    return [
        body.fk,
        body.center_of_mass,
        body.com_jacobian,
        lambda q, root: body.com_jacobian(q, root, floating=True),
        lambda q, root: body.frame_pose(frame, q, root),
        lambda q, root: body.jacobian(frame, q, root),
        lambda q, root: body.jacobian(frame, q, root, floating=True),
    ]


def test_every_instruction_set_of_this_cpu_is_offered():
    flags = Path("/proc/cpuinfo").read_text().split()
    wider = [name for name, flag in (("avx2", "avx2"), ("avx512", "avx512f")) if flag in flags]
    assert list(INSTRUCTION_SETS) == (["sse2", *wider] if platform.machine() == "x86_64" else ["neon"])
    with pytest.raises(InputError, match=INSTRUCTION_SETS[0]):
        use_instruction_set("mmx")


@settings(max_examples=40)
@given(st.integers(0, 2**32), st.integers(0, 19))
def test_a_batch_gives_the_same_bits_as_one_pose_at_a_time(instruction_set, seed, count):
    rng = np.random.default_rng(seed)
    body = random_body(rng)
    poses = rng.uniform(-9, 9, (count, len(body.joints))) * rng.choice([1, 1, 1, 1e7], (count, 1))
    for roots in (None, random_pose(rng), rng.normal(size=(count, 7))):
        each = roots if np.shape(roots) == (count, 7) else [roots] * count
        for query in queries(body, "tip"):
            found = query(poses, roots)
            assert found.shape == (count, *query(body.initial_pose, None).shape)
            assert found.tobytes() == b"".join(
                query(q, T).tobytes() for q, T in zip(poses, each, strict=True)
            )


def test_a_batch_that_is_spread_over_threads_keeps_each_pose_with_its_root(instruction_set):
    rng = np.random.default_rng(0)
    poses, roots = rng.uniform(-2, 2, (12_001, len(BODY.joints))), rng.normal(size=(12_001, 7))
    for query in queries(BODY, "l_sole"):
        found = query(poses, roots)
        for index in (0, 127, 128, *rng.integers(len(poses), size=40), -1):
            assert_array_equal(found[index], query(poses[index], roots[index]))


def test_sines_and_cosines_are_exact_at_any_angle(instruction_set):
    wheel = body_tools.Body("wheel", [Link("axle"), Link("wheel", "axle", joint_type="revolute")])
    rng = np.random.default_rng(0)
    sizes = 10 ** np.concatenate([rng.uniform(-3, 6, 5000), rng.uniform(-300, 300, 500)])
    angles = np.concatenate([sizes, -sizes, np.arange(-40, 41) * np.pi / 4])
    T = wheel.frame_pose("wheel", angles[:, None])
    assert_allclose(T[:, :2, 0].T, [np.cos(angles), np.sin(angles)], rtol=0, atol=1e-15)


def test_a_long_chain_works_like_a_short_one():
    step = transform((0, 0, 0.01))
    links = [
        Link(str(i), str(i - 1) if i else None, joint_type="revolute", T_parent_link=step, mass=1)
        for i in range(400)
    ]
    chain = body_tools.Body("chain", links)
    q = np.full(399, 0.001)
    assert_allclose(chain.frame_pose("399", q)[:3, 3], [0, 0, 4], atol=1e-12)
    assert_allclose(chain.jacobian("399", q), np.outer([0, 0, 0, 0, 0, 1], np.ones(399)), atol=1e-12)
    for query in queries(chain, "399"):
        assert_array_equal(query([q] * 3, None)[2], query(q, None))


def test_fk_fills_the_array_that_it_is_given():
    poses = np.random.default_rng(0).uniform(-2, 2, (11, len(BODY.joints)))
    for q in (poses, poses[0]):
        out = np.full_like(BODY.fk(q), np.nan)
        assert BODY.fk(q, out=out) is out
        assert_array_equal(out, BODY.fk(q))


def test_the_poses_may_lie_in_the_array_that_is_filled():
    out = np.random.default_rng(0).uniform(-2, 2, (40, len(BODY.links), 4, 4))
    poses = out.ravel()[: 40 * len(BODY.joints)].reshape(40, -1)
    wanted = BODY.fk(poses)
    assert_array_equal(BODY.fk(poses, out=out), wanted)


def test_an_unfit_out_is_refused_and_left_alone():
    shape = (3, len(BODY.links), 4, 4)
    locked = np.zeros(shape)
    locked.flags.writeable = False
    for out in (
        np.zeros(shape[1:]),
        np.zeros((4, *shape[1:])),
        np.zeros(shape, np.float32),
        np.zeros(shape, ">f8"),
        np.zeros(shape, order="F"),
        np.zeros(shape).tolist(),
        locked,
    ):
        with pytest.raises(InputError, match=re.escape(f"float64 with shape {shape}")):
            BODY.fk(np.zeros((3, len(BODY.joints))), out=out)
        assert not np.any(out)


def test_a_batch_takes_little_memory_beyond_its_result():
    script = """if True:
        import numpy as np, body_tools
        def peak():
            return next(int(line.split()[1]) for line in open("/proc/self/status") if "VmHWM" in line) * 1024
        body = body_tools.load(body_tools.DEMO_MODEL)
        poses, roots = np.ones((200_000, len(body.joints))), np.ones((200_000, 7))
        before = peak()
        results = [body.center_of_mass(poses, roots)]
        print((peak() - before) / results[0].nbytes)
        results.append(body.frame_pose("l_sole", poses, roots))
        print((peak() - before) / sum(result.nbytes for result in results))
    """
    output = subprocess.run(
        [sys.executable, "-c", script], cwd=PROJECT, capture_output=True, check=True
    ).stdout
    assert [float(ratio) < 2 for ratio in output.split()] == [True, True], output
