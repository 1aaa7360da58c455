"""The tracker's QP solver, against daqp."""

import ctypes

import numpy as np
import pytest

from body_tools.kinematics.tracking.qp import solve_qp

daqp = pytest.importorskip("daqp", reason="daqp is the independent reference")
EQUALITY = 5


def reference(hessian, linear, lower, upper, rows, bounds, equalities):
    most = np.concatenate([upper, bounds[:equalities], np.full(len(rows) - equalities, 1e30)])
    senses = np.zeros(len(most), ctypes.c_int)
    senses[len(linear) : len(linear) + equalities] = EQUALITY
    least = np.concatenate([lower, bounds])
    x, _, flag, _ = daqp.solve(hessian, -linear, rows, most, least, senses, primal_tol=1e-10)
    return x if flag > 0 else None


def problem(random, condition=1e4):
    """One that is feasible at a random point, with many constraints that bind."""
    size = int(random.integers(1, 36))
    turn = np.linalg.qr(random.normal(size=(size, size)))[0]
    hessian = turn * condition ** -random.uniform(size=size) @ turn.T
    inside = random.normal(size=size)
    rows = random.normal(size=(int(random.integers(1, 60)), size))
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    equalities = int(random.integers(0, min(size, len(rows), 12)))
    slack = random.uniform(0.01, 1, len(rows)) * (np.arange(len(rows)) >= equalities)
    lower, upper = inside - random.uniform(0.01, 2, size), inside + random.uniform(0.01, 2, size)
    linear = hessian @ (inside + 3 * random.normal(size=size))
    return [(hessian + hessian.T) / 2, linear, lower, upper, rows, rows @ inside - slack, equalities], inside


def assert_as_good(x, expected, hessian, linear, lower, upper, rows, bounds, equalities):
    assert (x >= lower - 1e-8).all() and (x <= upper + 1e-8).all() and (rows @ x >= bounds - 1e-8).all()
    assert rows[:equalities] @ x == pytest.approx(bounds[:equalities], abs=1e-8)
    ours, theirs = (each @ hessian @ each / 2 - linear @ each for each in (x, expected))
    assert ours <= theirs + 1e-8 * (1 + abs(theirs))


@pytest.mark.parametrize("condition", [1, 1e4, 1e9])
def test_random_problems_agree(condition):
    random = np.random.default_rng(0)
    for _ in range(200):
        parts, _ = problem(random, condition)
        x, expected = solve_qp(*parts), reference(*parts)
        assert_as_good(x, expected, *parts)
        assert condition > 1e4 or x == pytest.approx(expected, abs=1e-6)


def test_repeated_dependent_and_empty_rows_change_nothing():
    random = np.random.default_rng(1)
    for _ in range(200):
        parts, _ = problem(random)
        *same, rows, bounds, equalities = parts
        mix = random.normal(size=(3, equalities))
        blend = random.uniform(size=(5, len(rows))) * (random.uniform(size=(5, len(rows))) < 0.1)
        sums = np.vstack([np.eye(equalities, len(rows)), mix @ np.eye(equalities, len(rows))])
        every = np.vstack([sums, np.eye(len(rows)), blend, -sums, np.eye(len(rows)), np.zeros(len(rows))])
        x = solve_qp(*same, every @ rows, every @ bounds, len(sums))
        assert x == pytest.approx(reference(*parts), abs=1e-6)


def test_a_vertex_where_more_constraints_meet_than_there_are_variables():
    random = np.random.default_rng(2)
    for _ in range(200):
        (hessian, linear, lower, upper, rows, _, equalities), inside = problem(random)
        pinned = random.uniform(size=len(inside)) < 0.3
        lower[pinned] = upper[pinned] = inside[pinned]
        parts = hessian, linear, lower, upper, rows, rows @ inside, equalities
        expected = reference(*parts)
        assert_as_good(solve_qp(*parts), inside if expected is None else expected, *parts)


def test_infeasible_problems_are_recognised():
    random, verdicts = np.random.default_rng(3), []
    for _ in range(400):
        parts, _ = problem(random)
        parts[5] = parts[5] + random.uniform(0, 1.5) * random.normal(size=len(parts[5]))
        x, expected = solve_qp(*parts), reference(*parts)
        assert (x is None) == (expected is None)
        assert x is None or x == pytest.approx(expected, abs=1e-6)
        verdicts.append(x is None)
    assert 0.2 < np.mean(verdicts) < 0.8


@pytest.mark.parametrize(
    "lower, upper, rows, bounds, equalities",
    [
        ([1, 0], [0, 0], np.empty((0, 2)), [], 0),
        ([-9, -9], [9, 9], [[1, 0], [1, 0]], [1, 2], 2),
        ([-9, -9], [9, 9], [[0, 0]], [1], 0),
        ([-9, -9], [9, 9], [[1, 1], [-1, -1]], [1, -0.999], 0),
    ],
)
def test_plain_contradictions(lower, upper, rows, bounds, equalities):
    assert solve_qp(np.eye(2), np.ones(2), lower, upper, np.array(rows), np.array(bounds), equalities) is None


@pytest.mark.parametrize("hessian", [np.diag([1.0, -1]), np.zeros((2, 2)), np.full((2, 2), np.nan)])
def test_a_cost_that_is_not_convex_is_refused(hessian):
    assert solve_qp(hessian, np.ones(2), -1, 1, np.empty((0, 2)), np.empty(0)) is None


@pytest.mark.parametrize("anew", [False, True])
def test_starting_from_another_answer_gives_the_same_one(anew):
    random = np.random.default_rng(4)
    for _ in range(200):
        parts, _ = problem(random)
        earlier = parts[5] + 0.3 * random.normal(size=len(parts[5]))
        assert solve_qp(*parts, earlier, anew) == pytest.approx(reference(*parts), abs=1e-6)
