"""The compiled decoding and packing, against rclpy's own serialiser."""

import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from model_files import EXAMPLE_MODELS, OWN_MODELS, model_path
from numpy.testing import assert_allclose
from rclpy.serialization import deserialize_message, serialize_message
from ros_network import SECOND, edge, joint_state, matrix, named, nanoseconds_of
from shared_models import every_model, matrix_of, must_load
from tf2_msgs.msg import TFMessage

import body_tools
from body_tools.ros.tf.tf_kernel import TfStream
from body_tools.ros.tf.tf_plan import Edge, FrameSwitches, plan_tf
from body_tools.ros.wire.joint_state_kernel import MeasuredJoints, Problem
from body_tools.ros.wire.tf_codec import pack_transforms, unpack_transforms

BODY = body_tools.load(body_tools.DEMO_MODEL)

names = st.text(max_size=12).filter(lambda name: "\0" not in name)
numbers = st.floats(-1e6, 1e6)
stamps = st.integers(1, 2**31 * SECOND - 1)


@given(st.lists(st.tuples(names, names, st.tuples(numbers, numbers, numbers)), max_size=5), stamps)
def test_packed_transforms_decode_to_what_rclpy_makes(rows, stamp):
    wanted = TFMessage(transforms=[edge(a, b, matrix_of(p, [0, 1, 0, 0]), stamp) for a, b, p in rows])
    packed = pack_transforms([Edge(a, b, list(p), [0, 1, 0, 0]) for a, b, p in rows], stamp)
    assert deserialize_message(packed, TFMessage) == deserialize_message(serialize_message(wanted), TFMessage)
    assert unpack_transforms(serialize_message(wanted), set()) == [
        (stamp, a, b, [*p, 0, 1, 0, 0]) for a, b, p in rows
    ]


@given(st.dictionaries(names, numbers, min_size=1, max_size=8), names, stamps)
def test_joint_states_decode_as_rclpy_wrote_them(positions, frame_id, stamp):
    state, measured = joint_state(positions, stamp, velocity=[1.0]), MeasuredJoints(sorted(positions))
    state.header.frame_id = frame_id
    assert measured.update(serialize_message(state), 0, 0) == 0
    assert dict(zip(measured.joint_names, measured.positions, strict=True)) == positions
    assert set(measured.stamps) == {stamp}


def test_a_big_endian_driver():
    message = bytes(4) + struct.pack(">iII4sII4sId", 7, 5, 1, b"", 1, 4, b"hip", 1, 0.25)
    measured = MeasuredJoints(["hip"])
    assert measured.update(message, 0, 0) == 0
    assert (measured.positions[0], measured.stamps[0]) == (0.25, 7 * SECOND + 5)


@given(st.integers(0, 800), st.binary(max_size=8), st.booleans())
def test_damaged_bytes_never_put_a_nan_in_tf(at, noise, cut):
    good = serialize_message(joint_state(named(BODY, BODY.standard_pose), SECOND))
    damaged = good[:at] + noise + (b"" if cut else good[at + len(noise) :])
    measured = MeasuredJoints(BODY.joint_names)
    problems = measured.update(damaged, 0, SECOND)
    packed = TfStream(BODY, plan_tf(BODY, "", FrameSwitches()), measured, 0, 0.5, True).pack()
    if problems & Problem.MALFORMED:
        assert packed is None
    elif packed is not None:
        assert all(np.isfinite(matrix(e)).all() for e in deserialize_message(packed, TFMessage).transforms)


@given(st.integers(0, 2**32), names, stamps)
def test_the_stream_agrees_with_fk(seed, prefix, stamp):
    q = np.random.default_rng(seed).uniform(-7, 7, len(BODY.joints))
    measured = MeasuredJoints(BODY.joint_names)
    stream = TfStream(BODY, plan_tf(BODY, prefix, FrameSwitches()), measured, 0, 0.5, True)
    measured.update(serialize_message(joint_state(named(BODY, q), stamp)), 0, 0)
    edges = {e.child_frame_id: e for e in deserialize_message(stream.pack(), TFMessage).transforms}
    poses = dict(zip(BODY.link_names, BODY.fk(q), strict=True))
    for joint in BODY.joints:
        found = edges[prefix + joint.name]
        assert (found.header.frame_id, nanoseconds_of(found)) == (prefix + joint.parent, stamp)
        assert_allclose(poses[joint.parent] @ matrix(found), poses[joint.name], atol=1e-12)


@pytest.mark.parametrize("model", [*OWN_MODELS, *EXAMPLE_MODELS, *every_model(must_load)])
def test_tf_of_every_model_is_one_tree_that_agrees_with_fk(model):
    body = body_tools.load(model_path(model))
    plan, q = plan_tf(body, "", FrameSwitches()), body.with_mimics(np.sin(np.arange(len(body.joints))))
    measured = MeasuredJoints(body.joint_names)
    measured.update(serialize_message(joint_state(named(body, q), SECOND)), 0, 0)
    packed = [pack_transforms(plan.static, SECOND), TfStream(body, plan, measured, 0, 0.5, True).pack()]
    every = [
        e for message in filter(None, packed) for e in deserialize_message(message, TFMessage).transforms
    ]
    edges = {e.child_frame_id: e for e in every}
    assert len(edges) == len(every)
    floating = {link.name for link in body.links if link.is_floating}
    assert not floating & set(edges)
    for name in set(body.frames) - {body.root.name} - floating:
        T_world_parent = body.frame_pose(edges[name].header.frame_id, q)
        assert_allclose(T_world_parent @ matrix(edges[name]), body.frame_pose(name, q), atol=1e-9)
    if "center_of_mass" in edges or (body.mass and not floating):
        center = body.frame_pose(edges["center_of_mass"].header.frame_id, q) @ matrix(edges["center_of_mass"])
        assert_allclose(center[:3, 3], body.center_of_mass(q), atol=1e-9)
