"""A root pose means the same to every call: a matrix or seven numbers, and one or N for N poses."""

import numpy as np
import pytest
from model_files import load_model
from numpy.testing import assert_allclose
from shared_models import matrix_of

import body_tools
from body_tools import IKError, InputError
from body_tools.geometry.primitives import Box
from body_tools.geometry.shapes import Shape
from body_tools.model.parts import Link

BODY = load_model("demo")
Q = BODY.standard_pose
CRATE = body_tools.Body("crate", [Link("box", collision_shapes=(Shape(Box((0.3, 0.3, 0.3))),))])
CHECKER = body_tools.CollisionChecker(BODY, self_collision=False).with_body(
    "crate", CRATE, (1, 0, 1, 0, 0, 0, 1)
)
LEG, BALANCE = body_tools.IKSolver(BODY, "l_sole", "WAIST"), body_tools.Balance(BODY)
NEAR_THE_FOOT = matrix_of((0.05, 0.1, -0.7), (0, 0, 0, 1))

# The quaternion is not of unit length, on purpose.
SEVEN = (0.6, -0.1, 0.9, 0.02, 0.04, 0.5, 2)
MATRIX = matrix_of(SEVEN[:3], SEVEN[3:])

TAKES_ONE = {
    "fk": lambda root: BODY.fk(Q, root),
    "frame_pose": lambda root: BODY.frame_pose("l_sole", Q, root),
    "center_of_mass": lambda root: BODY.center_of_mass(Q, root),
    "jacobian": lambda root: BODY.jacobian("l_sole", Q, root),
    "com_jacobian": lambda root: BODY.com_jacobian(Q, root),
    "scene_tree": lambda root: BODY.scene_tree(Q, root).transform,
    "render": lambda root: body_tools.render(BODY, Q, root, size=(32, 32), shadows=False).pixels,
    "colliding": lambda root: len(CHECKER.colliding(Q, root)),
    "first_collision": lambda root: CHECKER.first_collision(Q, root) is None,
    "nearest": lambda root: CHECKER.nearest(Q, root).first_point,
    "within": lambda root: [near.distance for near in CHECKER.within(Q, 1, root)],
    "motion_start": lambda root: CHECKER.motion_collision(Q, Q, root, (1, 0, 1, 0, 0, 0, 1)).fraction,
    "motion_end": lambda root: CHECKER.motion_collision(Q, Q, (2, 0, 1, 0, 0, 0, 1), root).fraction,
    "with_body": lambda root: CHECKER.with_body("crate", CRATE, root).nearest(Q).distance,
    "with_body_moved": lambda root: CHECKER.with_body_moved("crate", root).nearest(Q).distance,
    "solve": lambda root: LEG.solve(MATRIX @ NEAR_THE_FOOT, Q, root).q,
    "solve_path": lambda root: LEG.solve_path([MATRIX @ NEAR_THE_FOOT], Q, root).T_world_root,
    "support": lambda root: BALANCE.support(Q, root).center_of_mass,
    "zmp_target": lambda root: BALANCE.zmp_target("middle", Q, root),
    "move_center_of_mass": lambda root: BALANCE.move_center_of_mass("left", Q, root).T_world_root,
    "set_stance_width": lambda root: BALANCE.set_stance_width(0.25, Q, root).T_world_root,
}


def solve_many(poses, roots, **options):
    results = LEG.solve_many([NEAR_THE_FOOT] * len(poses), poses, roots, frame="WAIST", **options)
    return [[*result.q, *result.T_world_root.ravel()] for result in results]


TAKES_MANY = {
    "fk": BODY.fk,
    "frame_pose": lambda poses, roots: BODY.frame_pose("l_sole", poses, roots),
    "center_of_mass": BODY.center_of_mass,
    "jacobian": lambda poses, roots: BODY.jacobian("l_sole", poses, roots, floating=True),
    "com_jacobian": BODY.com_jacobian,
    "batch_collides": CHECKER.batch_collides,
    "batch_colliding": CHECKER.batch_colliding,
    "batch_distance": CHECKER.batch_distance,
    "solve_many": solve_many,
    "solve_many_avoiding": lambda poses, roots: solve_many(poses, roots, avoid_collisions=True),
}

BAD = [
    ((0, 0, 0, 0, 0, 0, 0), "quaternion is zero", "zero_quaternion"),
    ((np.nan, 0, 0, 0, 0, 0, 1), "non-finite", "non_finite"),
    (np.full((4, 4), np.inf), "non-finite", "non_finite"),
    (np.diag([1, 1, -1, 1]), "not a rigid transform", "invalid_argument"),
    ((0, 0, 0), "must have shape", "invalid_argument"),
    ([10**400] * 7, "must be numbers", "invalid_argument"),
    ("here", "must be numbers", "invalid_argument"),
]


@pytest.mark.parametrize("call", TAKES_ONE.values(), ids=TAKES_ONE)
def test_every_call_takes_a_matrix_or_seven_numbers(call):
    wanted = np.asarray(call(MATRIX), float)
    for root in (SEVEN, list(SEVEN), np.array(SEVEN), MATRIX.tolist(), np.asfortranarray(MATRIX)):
        assert_allclose(np.asarray(call(root), float), wanted, atol=1e-7)


@pytest.mark.parametrize("call", TAKES_ONE.values(), ids=TAKES_ONE)
def test_every_call_refuses_a_bad_root_in_the_same_words(call):
    for root, words, reason in [*BAD, ([MATRIX] * 2, "must have shape", "invalid_argument")]:
        with pytest.raises(InputError, match=f"T_world_root.*{words}") as caught:
            call(root)
        assert not isinstance(caught.value, IKError) or caught.value.reason == reason


# Four and seven poses are where one root's shape could be taken for that of N.
@pytest.mark.parametrize("count", [1, 4, 7])
@pytest.mark.parametrize("call", TAKES_MANY.values(), ids=TAKES_MANY)
def test_every_batch_takes_one_root_or_one_for_each_pose(call, count):
    rng = np.random.default_rng(count)
    poses = Q + rng.uniform(-0.1, 0.1, (count, len(Q)))
    sevens = SEVEN + rng.uniform(-0.3, 0.3, (count, 7))
    matrices = np.array([matrix_of(row[:3], row[3:]) for row in sevens])
    for roots, each in [(sevens, matrices), (matrices, matrices), (SEVEN, [MATRIX] * count)]:
        wanted = [call(q[None], T)[0] for q, T in zip(poses, each, strict=True)]
        assert_allclose(np.asarray(call(poses, roots), float), np.asarray(wanted, float), atol=1e-7)


@pytest.mark.parametrize("call", TAKES_MANY.values(), ids=TAKES_MANY)
def test_every_batch_names_its_bad_root(call):
    for roots, words in [
        ([SEVEN, SEVEN], r"\(3, 4, 4\) or \(3, 7\), not \(2, 7\)"),
        ([SEVEN, SEVEN, (0,) * 7], r"\(pose 2\) is zero"),
        ([MATRIX, 2 * MATRIX, MATRIX * np.nan], r"\(pose 1\) is not a rigid"),
    ]:
        with pytest.raises(InputError, match=words):
            call([Q] * 3, roots)


def test_one_seed_serves_many_roots_and_many_threads():
    roots = np.tile(SEVEN, (600, 1)) + np.linspace(0, 1, 600)[:, None] * np.eye(7)[0]
    results = LEG.solve_many([NEAR_THE_FOOT] * 600, None, roots, frame="WAIST", threads=2)
    assert all(results)
    assert_allclose([result.T_world_root[0, 3] for result in results], roots[:, 0])


def test_a_huge_quaternion_is_normalised_like_any_other():
    assert_allclose(BODY.fk(Q, (*SEVEN[:3], *np.multiply(SEVEN[3:], 1e300))), BODY.fk(Q, MATRIX), atol=1e-14)
