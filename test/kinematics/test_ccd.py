"""Cyclic coordinate descent on scene trees and on bodies."""

import cmath

import numpy as np
import pytest
from ik_models import (
    MANNEQUIN,
    X,
    Y,
    Z,
    assert_solves,
    at_rest,
    node_path,
    origin,
    pose,
    turn_of,
    without_limits,
)

from benchmarks.ik_sweep import reachable_targets
from body_tools import IKSolver, InputError, SceneNode
from body_tools.scene import Fixed, Hinge, Slider
from body_tools.scene.ik import ccd_sweep, solve_ccd


def sweep_in_the_plane(points, target, start):
    """CCD on complex numbers."""
    points = list(points)
    for index in range(len(points) - 2, start - 1, -1):
        pivot = points[index]
        turn = cmath.rect(1, cmath.phase((target - pivot) / (points[-1] - pivot)))
        points[index:] = [pivot + turn * (point - pivot) for point in points[index:]]
    return points


@pytest.mark.parametrize("constraint", [None, Hinge(Z), Hinge(-Z)])
@pytest.mark.parametrize("start", [0, 1, 3])
def test_each_sweep_equals_one_worked_out_in_the_plane(constraint, start):
    lengths = [1, 0.5, 0.8, 0.3]
    path, points = node_path(*np.outer(lengths, X), constraint=constraint), np.cumsum([0j, *lengths])
    for target in (1 + 1j, -0.5 + 2j, 0.2 - 0.7j):
        landed = ccd_sweep(path, (target.real, target.imag, 0), start)
        points = sweep_in_the_plane(points, target, start)
        assert [complex(*origin(node)[:2]) for node in path] == pytest.approx(points, abs=1e-12)
        assert landed == pytest.approx(origin(path[-1]), abs=1e-12)


def test_a_free_node_takes_the_least_rotation():
    path = node_path(2 * X)
    assert ccd_sweep(path, (0, 3, 4)) == pytest.approx((0, 1.2, 1.6))
    assert turn_of(path[0]) == pytest.approx(np.pi / 2 * np.array([0, -0.8, 0.6]))
    assert ccd_sweep(path, (0, -3, -4)) == pytest.approx((0, -1.2, -1.6))


def test_the_output_may_be_the_input():
    expected, point = ccd_sweep(node_path(X, X), (0.5, 1, 0.2)), np.array([0.5, 1, 0.2])
    assert ccd_sweep(node_path(X, X), point, out=point) is point
    assert np.array_equal(point, expected)


def test_target_and_result_are_in_the_roots_frame_wherever_the_path_starts():
    root = SceneNode("root")
    mount = root.add(SceneNode("mount", pose((5, 0, 0), np.pi / 2 * Z)))
    path = node_path(X)
    mount.add(path[0])
    assert ccd_sweep(path, (5, 0, 7)) == pytest.approx((5, 0, 1))
    assert solve_ccd([root, mount, *path], (4, 0, 0), start=2) < 1e-12
    assert root.transform is None
    assert np.array_equal(mount.transform, pose((5, 0, 0), np.pi / 2 * Z))


def test_fixed_and_skipped_nodes_keep_their_transforms():
    path = node_path(X, X, X, X)
    path[1].constraint = Fixed()
    assert solve_ccd([path[0], path[1], path[3], path[4]], (0, 3, 1)) <= 1e-6
    assert np.array_equal([path[1].transform, path[2].transform], [pose(X), pose(X)])


def test_iteration_stops_at_the_tolerance_or_the_limit_and_returns_the_error():
    target, errors = np.array([1, 1.5, 2]), []
    for options in ({"max_iterations": 0}, {"max_iterations": 1}, {"tolerance": 1e-3}, {"tolerance": 1e-10}):
        path = node_path(X, X, X)
        errors.append(solve_ccd(path, target, **options))
        assert errors[-1] == pytest.approx(np.linalg.norm(origin(path[-1]) - target), abs=1e-12)
    assert errors[0] > errors[1] > 1e-3 >= errors[2] > 1e-10 >= errors[3]
    assert errors[1] == pytest.approx(np.linalg.norm(ccd_sweep(node_path(X, X, X), target) - target))


@pytest.mark.parametrize(
    ("constraint", "direction"), [(None, (2 / 7, -3 / 7, 6 / 7)), (Hinge(Z), (-0.6, 0.8, 0))]
)
@pytest.mark.parametrize("distance", [3.001, 10])
def test_the_chain_points_at_a_target_out_of_reach(constraint, direction, distance):
    path = node_path(X, Y, X, constraint=constraint)
    assert solve_ccd(path, distance * np.array(direction)) == pytest.approx(distance - 3)
    assert np.array([origin(node) for node in path]) == pytest.approx(np.outer(range(4), direction), abs=1e-6)


def test_a_limit_on_the_last_joint_stops_the_end_from_over_rotating():
    free, limited = node_path(X, X, X), node_path(X, X, X)
    limited[2].constraint = Hinge(Z, -0.2, 0.2)
    for path in (free, limited):
        ccd_sweep(path, (1.5, 1, 0))
    assert turn_of(free[2]) == pytest.approx(np.arctan2(1, -0.5) * Z)
    assert turn_of(limited[2]) == pytest.approx(0.2 * Z)
    assert solve_ccd(limited, (1.5, 1, 0)) <= 1e-6
    assert abs(turn_of(limited[2])[2]) <= 0.2 + 1e-12


def test_random_constraints_are_respected_and_no_sweep_makes_things_worse():
    rng = np.random.default_rng(5)
    for _ in range(40):
        offsets, target = rng.normal(size=(5, 3)), rng.normal(size=3)
        path, error = node_path(*offsets), np.inf
        for node in path[:-1]:
            node.constraint = Hinge(rng.normal(size=3), -rng.uniform(0, 3), rng.uniform(0, 3))
        for _ in range(4):
            error, before = np.linalg.norm(ccd_sweep(path, target) - target), error
            assert error <= before + 1e-12
        assert np.array([node.transform[:3, 3] for node in path[1:]]) == pytest.approx(offsets)
        for node in path[:-1]:
            hinge, turn = node.constraint, turn_of(node)
            assert np.cross(turn, hinge.axis) == pytest.approx(0, abs=1e-9)
            assert hinge.lower - 1e-9 <= turn @ hinge.axis <= hinge.upper + 1e-9


def test_a_slider_slides_within_its_limits():
    path = node_path(X)
    path[1].constraint = Slider(X, 0, 2, rest_translation=X)
    assert solve_ccd(path, (0, 2.5, 0)) <= 1e-6
    assert solve_ccd(path, (0, 0, 5)) == pytest.approx(2)


@pytest.mark.parametrize("constraint", [None, Hinge(Z), Hinge(Y, -3, 0), Hinge(Y, 0, 3)])
@pytest.mark.parametrize("links", [2, 3, 7])
@pytest.mark.parametrize("fraction", [0.3, 0.5, 0.9, 0.999])
def test_a_straight_chain_gets_to_a_nearer_target_that_it_points_at(constraint, links, fraction):
    path = node_path(*[X] * links, constraint=constraint)
    path[0].constraint = None
    assert solve_ccd(path, fraction * links * X) <= 1e-6
    assert origin(path[-1]) == pytest.approx(fraction * links * X, abs=1e-6)


def test_chains_with_nothing_to_turn():
    assert solve_ccd([SceneNode("alone")], (0, 3, 4)) == 5
    assert solve_ccd(node_path(0 * X, 0 * X), (0, 3, 4)) == 5
    assert solve_ccd(node_path(X), (0, 0, 0)) == pytest.approx(1)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"path": []}, "list of scene nodes"),
        ({"path": node_path(X, X)[::-1]}, "not below it"),
        ({"target": (0, np.nan, 0)}, "the target"),
        ({"target": (0, 1)}, "the target"),
        ({"start": 3}, "from 0 to 2"),
        ({"tolerance": -1}, "tolerance"),
        ({"max_iterations": 0.5}, "max_iterations"),
    ],
)
def test_bad_arguments_are_named(arguments, words):
    with pytest.raises(InputError, match=words):
        solve_ccd(**{"path": node_path(X, X), "target": Y, **arguments})


def test_a_bodys_scene_tree_has_its_joints_as_constraints():
    tree, names = MANNEQUIN.scene_tree(shapes=None), MANNEQUIN.link_group.find("L_LEG").link_names
    path, target = [tree.find(name) for name in names], at_rest("L_ANKLE_R", shift=(0.1, 0, 0.2))[:3, 3]
    assert solve_ccd(path, target) <= 1e-6
    bend = 2 * np.arccos(np.linalg.norm(target - origin(path[0])) / 0.72)
    assert turn_of(tree.find("L_KNEE")) == pytest.approx(bend * Y, abs=1e-4)


@pytest.mark.parametrize(
    ("link", "base"), [("L_WRIST_R", "WAIST"), ("r_sole", "WAIST"), ("WAIST", "L_ANKLE_R")]
)
def test_on_a_body(link, base):
    solver = IKSolver(MANNEQUIN, link, base, method="ccd")
    for target in reachable_targets(solver, 100):
        assert_solves(solver, solver.solve(target[:3, 3]), target, orientation=False)


@pytest.mark.parametrize("body", [MANNEQUIN, without_limits(MANNEQUIN)], ids=["limits", "none"])
def test_on_a_body_a_straight_leg_bends_forward(body):
    target = pose(at_rest("L_HIP_Y")[:3, 3] - 0.6 * Z)
    result = IKSolver(body, "L_ANKLE_R", method="ccd").solve(target, np.zeros(30))
    assert (result.success, result.restarted) == (True, False)
    assert result.q[body.joint_index("L_KNEE")] == pytest.approx(2 * np.arccos(0.6 / 0.72), abs=1e-4)
