"""The queries agree with each other, refuse bad input, and fail on a missing mesh."""

import gc
import math
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from collision_models import body_of, link, loose, random_pose, random_robot

from body_tools import InputError, ModelError
from body_tools.collision import CollisionChecker, CollisionRule
from body_tools.diagnostics import Location
from body_tools.geometry.primitives import Box, Sphere
from body_tools.geometry.shapes import MeshFile, Shape
from body_tools.geometry.transforms import transform


def scene(seed, count=40):
    rng = np.random.default_rng(seed)
    robot = random_robot(rng)
    checker = CollisionChecker(robot).with_body("box", loose(Box((0.2, 0.2, 0.2))), transform((0.5, 0, 0)))
    roots = np.array([random_pose(rng, 0.3) for _ in range(count)])
    return checker, rng.uniform(-1, 1, (count, len(robot.joints))), roots


@pytest.mark.parametrize("seed", range(8))
def test_every_query_agrees_with_the_distances_of_all_pairs(seed):
    checker, poses, roots = scene(seed)
    for q, T in zip(poses, roots, strict=True):
        everything = checker.within(q, math.inf, T)
        distances = {found.pair: found.distance for found in everything}
        assert sorted(distances) == sorted(checker.pairs)
        assert list(distances.values()) == sorted(distances.values())
        touching = [pair for pair in checker.pairs if distances[pair] == 0]
        assert checker.colliding(q, T) == touching
        assert checker.first_collision(q, T) == next(iter(touching), None)
        assert checker.nearest(q, T).distance == pytest.approx(everything[0].distance, abs=1e-8)
        for margin in (0, 0.1):
            near = {pair for pair, distance in distances.items() if distance <= margin}
            assert {found.pair for found in checker.within(q, margin, T)} == near


@pytest.mark.parametrize("threads", [None, 1, 3])
def test_a_batch_equals_its_poses_one_by_one(threads):
    checker, poses, roots = scene(0, 300)
    for given, each in ((roots, roots), (roots[0], [roots[0]] * 300), (None, [None] * 300)):
        hits = [checker.colliding(q, T) for q, T in zip(poses, each, strict=True)]
        table = checker.batch_colliding(poses, given, threads)
        assert table.tolist() == [[pair in found for pair in checker.pairs] for found in hits]
        assert checker.batch_collides(poses, given, threads).tolist() == list(map(bool, hits))
        distances = [checker.nearest(q, T).distance for q, T in zip(poses, each, strict=True)]
        assert checker.batch_distance(poses, given, threads).tolist() == distances


def test_threads_share_a_checker():
    checker, poses, _ = scene(1, 400)
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda q: (checker.colliding(q), checker.nearest(q).distance), poses))
    assert together == [(checker.colliding(q), checker.nearest(q).distance) for q in poses]


def test_nothing_to_check_and_no_poses():
    checker = CollisionChecker(loose(Sphere()))
    assert checker.pairs == checker.colliding([]) == checker.within([], 1) == []
    assert checker.nearest([]) is checker.first_collision([]) is checker.motion_collision([], []) is None
    assert checker.batch_distance(np.empty((2, 0))).tolist() == [math.inf] * 2
    assert checker.batch_colliding(np.empty((2, 0))).shape == (2, 0)
    checker, poses, roots = scene(0)
    assert checker.batch_collides(poses[:0], roots[:0]).shape == (0,)


def test_a_single_precision_root_does_not_change_self_distances():
    checker, poses, roots = scene(2)
    checker = checker.without_body("box")
    for q, T in zip(poses, roots, strict=True):
        assert checker.nearest(q, T.astype("f4")).distance == pytest.approx(
            checker.nearest(q).distance, abs=1e-8
        )


def test_bad_input_is_refused():
    checker, poses, roots = scene(0)
    q = poses[0]
    for call, words in [
        (lambda: checker.colliding(q[1:]), "must have shape"),
        (lambda: checker.colliding(poses), "one pose"),
        (lambda: checker.nearest(q * math.nan), "non-finite"),
        (lambda: checker.colliding(q, np.diag([1.0, 1, -1, 1])), "not a rigid transform"),
        (lambda: checker.colliding(q, transform((math.nan, 0, 0))), "non-finite"),
        (lambda: checker.colliding(q, "here"), "must be numbers"),
        (lambda: checker.within(q, -1), "margin"),
        (lambda: checker.within(q, math.nan), "margin"),
        (lambda: checker.motion_collision(q, q, tolerance=0), "tolerance"),
        (lambda: checker.batch_collides(q), "N poses"),
        (lambda: checker.batch_collides(poses, roots[:3]), "must have shape"),
        (lambda: checker.batch_collides(poses, roots * 2), "not a rigid transform"),
        (lambda: checker.batch_distance(poses, threads=0), "threads"),
    ]:
        with pytest.raises(InputError, match=words):
            call()


@pytest.mark.parametrize("size", [1e20, 1e200, 1e308])
def test_absurd_joint_values_end_without_a_nan(size):
    for seed in range(4):
        checker, poses, _ = scene(seed, 5)
        assert not np.isnan(checker.batch_distance(poses * size)).any()
        assert all(set(checker.colliding(q * size)) <= set(checker.pairs) for q in poses)


class Disk:
    """Stands for the mesh readers."""

    def __init__(self, **files):
        self.files, self.reads = files, []

    def read(self, file):
        self.reads.append(file.path.name)
        if file.path.name not in self.files:
            raise ModelError(Location(str(file.path)), "no such file")
        return self.files[file.path.name]

    def robot(self, *names):
        shapes = [[MeshFile(Path(name), self.read)] for name in names]
        others = [link(f"L{i}", "L0", "free", shapes=shapes[i]) for i in range(1, len(names))]
        return body_of(link("L0", shapes=shapes[0]), *others)


def test_a_missing_mesh_stays_in_the_pairs_and_fails_every_query_that_needs_it():
    disk = Disk(ball=(Shape(Sphere()),))
    checker = CollisionChecker(disk.robot("ball", "ball", "lost"))
    assert (len(checker.pairs), checker.explain("L0", "L2").checked, disk.reads) == (3, True, [])
    for query in (
        checker.prepare,
        lambda: checker.colliding([]),
        lambda: checker.first_collision([]),
        lambda: checker.nearest([]),
        lambda: checker.within([], 0),
        lambda: checker.motion_collision([], []),
        lambda: checker.batch_collides([[]]),
    ):
        with pytest.raises(ModelError, match="lost"):
            query()
    assert checker.with_rules([CollisionRule("disabled_links", ("L2",))]).colliding([]) == [("L0", "L1")]
    disk.files["lost"] = (Shape(Sphere()),)
    assert len(checker.colliding([])) == 3


def test_a_file_without_triangles_touches_nothing():
    checker = CollisionChecker(Disk(ball=(Shape(Sphere()),), empty=()).robot("ball", "empty", "ball"))
    assert checker.colliding([]) == [("L0", "L2")]
    assert checker.batch_colliding([[]]).tolist() == [[False, True, False]]


def test_meshes_are_read_once_for_all_checkers():
    disk = Disk(ball=(Shape(Sphere().tessellate()),), table=(Shape(Box()),))
    robot, table = disk.robot("ball", "ball"), disk.robot("table")
    checker = CollisionChecker(robot).with_body("table", table).prepare()
    assert disk.reads == ["ball", "table"]
    checker.with_rules([CollisionRule("enabled_links", ("L0",))]).prepare()
    checker.with_body_moved("table", transform((1, 0, 0))).prepare()
    checker.without_body("table").with_body("again", table).prepare()
    derived = CollisionChecker(robot).prepare()
    assert disk.reads == ["ball", "table"]
    del robot, table, checker
    gc.collect()
    assert derived.colliding([]) == [("L0", "L1")]


@pytest.mark.parametrize("seed", range(6))
def test_needed_joints_are_those_that_change_a_distance(seed):
    rng = np.random.default_rng(seed)
    robot = random_robot(rng)
    group = tuple(rng.choice(robot.link_names, 3, replace=False))
    rules = [CollisionRule("disabled_links", None), CollisionRule("enabled_link_group", group)]
    alone = CollisionChecker(robot, rules)
    for checker in (alone, alone.with_body("ball", loose(Sphere(0.1)), transform((3, 0, 0)))):
        q = rng.uniform(-1, 1, len(robot.joints))

        def distances(q, checker=checker):
            return [
                found.distance for found in sorted(checker.within(q, math.inf), key=lambda found: found.pair)
            ]

        steps = zip(robot.joint_names, np.eye(len(q)), strict=True)
        moving = [
            name for name, step in steps if distances(q + step) != pytest.approx(distances(q), abs=1e-7)
        ]
        assert list(checker.needed_joints) == moving
