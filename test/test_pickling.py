"""Bodies, solvers and checkers go to other processes, and arrive as they left."""

import copy
import dataclasses
import multiprocessing
import operator
import pickle
from collections.abc import Mapping
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
from model_files import OWN_MODELS, load_model
from numpy.testing import assert_array_equal

import body_tools
from body_tools.collision import CollisionRule

BODY = load_model("demo")
Q = BODY.standard_pose


def arrays_in(value):
    if isinstance(value, np.ndarray):
        yield value
    elif dataclasses.is_dataclass(value) or isinstance(value, body_tools.Body):
        yield from arrays_in({name: item for name, item in vars(value).items() if name[0] != "_"})
    elif isinstance(value, Mapping | tuple | list):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from arrays_in(item)


@pytest.mark.parametrize("model", OWN_MODELS)
def test_an_unpickled_body_is_as_read_only_as_a_loaded_one(model):
    body = load_model(model)
    for twin in (
        *(pickle.loads(pickle.dumps(body, protocol)) for protocol in (2, 4, 5)),
        copy.deepcopy(body),
    ):
        pairs = list(zip(arrays_in(body), arrays_in(twin), strict=True))
        assert len(pairs) > 4 * len(body.links)
        for original, array in pairs:
            assert not original.flags.writeable and not array.flags.writeable
            assert_array_equal(array, original)
        with pytest.raises(TypeError):
            twin.info["key"] = 1


def test_solvers_and_checkers_answer_alike_in_another_process():
    target = BODY.frame_pose("L_WRIST_R", BODY.configuration({"L_ELBOW": -1.2}, Q))
    solver = body_tools.IKSolver(
        BODY, "L_WRIST_R", joints=(name for name in BODY.joint_names), weights=(2, 1)
    )
    ccd = body_tools.IKSolver(BODY, "L_WRIST_R", method="ccd")
    checker = body_tools.CollisionChecker(BODY, [CollisionRule("disabled_links", ("HEAD",))])
    checker = checker.with_body("twin", BODY, (0.3, 0.1, 0.85, 0, 0, 1, 0))
    call = operator.methodcaller
    jobs = [
        (solver, call("solve", target, avoid_collisions=True), lambda result: result.q),
        (ccd, call("solve", target[:3, 3]), lambda result: result.q),
        (body_tools.Balance(BODY), call("move_center_of_mass", "left"), lambda result: result.q),
        (body_tools.Balance(BODY), call("support"), lambda support: support.polygon),
        (checker, call("within", Q, 0.1), lambda found: [(*near.pair, near.distance) for near in found]),
        (checker, call("batch_colliding", [Q, 0 * Q]), lambda table: table),
        (checker, call("explain", "HEAD", "CHEST"), lambda verdict: verdict.reason),
    ]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        for subject, job, essence in jobs:
            # Once before its first use, and once with its caches full.
            fresh = pool.submit(job, subject).result()
            wanted = essence(job(subject))
            assert len(wanted) > 0
            assert_array_equal(essence(fresh), wanted)
            assert_array_equal(essence(pool.submit(job, subject).result()), wanted)
