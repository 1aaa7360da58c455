"""The queries agree with each other, refuse bad input, and fail on a missing mesh."""

import gc
import math
import pickle
import threading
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
from body_tools.model.parts import Mimic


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


def test_threads_that_start_together_read_each_mesh_once():
    disk = Disk(ball=(Shape(Sphere(divisions=100).tessellate()),), table=(Shape(Box((2, 2, 2))),))
    checker, table = CollisionChecker(disk.robot("ball", "ball")), loose(MeshFile(Path("table"), disk.read))
    start = threading.Barrier(8)

    def ask(x):
        start.wait()
        return checker.colliding([]), len(checker.with_body("t", table, transform((x, 0, 0))).colliding([]))

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(ask, [0, 9] * 4)) == [([("L0", "L1")], 3), ([("L0", "L1")], 1)] * 4
    assert disk.reads == ["ball", "table"]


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


def crossed_bars():
    """Two thin bars that always cross, on a slide. The second also turns, twice as far as the slide moves."""
    bar, twice = Box((1, 0.01, 0.01)), Mimic("slide", 2.0, 0.0)
    return CollisionChecker(
        body_of(
            link("base", joint="free"),
            link("slide", "base", "prismatic", shapes=[bar]),
            link("top", "slide", "revolute", (0.1, 0, 0.0099), [bar], mimic=twice),
            rules=(),
        )
    )


def test_a_robot_in_map_coordinates_still_collides():
    checker, rng = crossed_bars(), np.random.default_rng(0)
    roots = [random_pose(rng, 9e6) for _ in range(200)]
    assert checker.batch_collides(rng.uniform(-1, 1, (200, 2)), roots).all()


@pytest.mark.parametrize("size", [2e7, 1e20, 1e200, 1e308])
def test_a_pose_too_far_out_to_be_trusted_is_refused(size):
    near, far = crossed_bars(), transform((size, 0, 0))
    for checker, q, T in (
        (near, [size, 0], None),
        (near, [0, 0], far),
        (near.with_body("moon", loose(Sphere()), far), [0, 0], None),
    ):
        for query, *arguments in (
            (checker.colliding, q, T),
            (checker.first_collision, q, T),
            (checker.nearest, q, T),
            (checker.within, q, 1, T),
            (checker.motion_collision, q, q, T),
            (checker.batch_collides, [[0, 0], q, [0, 0]], T),
            (checker.batch_colliding, [q] * 200, T),
            (checker.batch_distance, [q], T),
        ):
            with pytest.raises(InputError, match=r"more than 1e\+07 m|split it"):
                query(*arguments)


@pytest.mark.parametrize("switch", ["self_collision", "collision_detection"])
@pytest.mark.parametrize("value", [None, 0, "off"])
def test_a_switch_is_true_or_false(switch, value):
    with pytest.raises(InputError, match=f"{switch} must be True or False"):
        CollisionChecker(loose(Sphere()), **{switch: value})


def test_a_prepared_checker_can_be_sent_to_another_process():
    checker, poses, _ = scene(0)
    copy = pickle.loads(pickle.dumps(checker.prepare()))
    assert copy.batch_distance(poses).tolist() == checker.batch_distance(poses).tolist()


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


@pytest.mark.filterwarnings("ignore:.*both fixed to the world")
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
