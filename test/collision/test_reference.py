"""Pairs and verdicts against Choreonoid's, and distances on real meshes against coal's."""

import itertools
import math
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from collision_models import coal_distance, coal_shape
from model_files import load_model
from shared_models import every_model, expected, must_load, pose_of, shared

import body_tools
from body_tools.collision import CollisionChecker, CollisionRule
from body_tools.geometry.mesh import TriangleMesh
from body_tools.geometry.shapes import MeshFile, Shape, load_shapes
from body_tools.geometry.transforms import transform_points
from body_tools.model.body import Body

WITHOUT_MESHES = "jaxon_red.yaml"
# Here that is a collision, while coal measures to the mesh's surface.
HAVE_PRIMITIVES_INSIDE_MESHES = ("example/panda.urdf", "example/talos_reduced.urdf")


def with_key(key):
    """Leaves out the model with no meshes, and the one whose failed SubBody Choreonoid goes on without."""
    return every_model(
        lambda model: must_load(model) and expected(model).get(key) and WITHOUT_MESHES not in model
    )


def links_without_their_mesh(body):
    return tuple(
        link.name
        for link in body.links
        if any(
            isinstance(s.geometry, MeshFile) and not s.geometry.path.exists() for s in link.collision_shapes
        )
    )


def checker_of(body):
    """Choreonoid's results were made with an empty scene for each missing file: JAXON's four fingers."""
    return CollisionChecker(body, [CollisionRule("disabled_links", links_without_their_mesh(body))])


@pytest.mark.parametrize("model", with_key("self_collision"))
def test_pairs_equal_choreonoids(model):
    body, reference = body_tools.load(shared(model)), expected(model)["self_collision"]
    assert checker_of(body).pairs == [tuple(pair) for pair in reference["pairs"]]
    assert sorted(CollisionChecker(body).rules.disabled_links) == sorted(reference["excluded_links"])


@pytest.mark.parametrize(
    ("model", "lost_links", "file"),
    [
        ("jsk_choreonoid/share/model/JAXON_RED_WITH_BUSH/jaxon_red.yaml", 39, "CHEST_LINK0.wrl"),
        ("rtmros_choreonoid/jvrc_models/JAXON_JVRC/JAXON_JVRCmain_hrpsys_bush.wrl", 4, "FINGER_BB_0.wrl"),
    ],
)
def test_queries_on_jaxon_fail_and_name_a_missing_mesh(model, lost_links, file):
    body = body_tools.load(shared(f"field-models/jaxon/src/{model}"))
    checker, lost = CollisionChecker(body), links_without_their_mesh(body)
    assert len(lost) == lost_links
    assert set(lost) <= {name for pair in checker.pairs for name in pair}
    with pytest.raises(body_tools.ModelError, match=file):
        checker.colliding(body.standard_pose)


def lies_inside(shape, T_world_shape, surface, T_world_surface):
    """Whether a vertex of one shape is enclosed by the other's triangles, by their solid angle."""
    inner, outer = shape.tessellate(), surface.tessellate()
    point = transform_points(T_world_shape @ shape.transform, inner.vertices[inner.faces[0, 0]])
    rays = transform_points(T_world_surface @ surface.transform, outer.vertices)[outer.faces] - point
    a, b, c = (rays / np.linalg.norm(rays, axis=2, keepdims=True)).transpose(1, 0, 2)
    halves = np.arctan2((a * np.cross(b, c)).sum(axis=1), 1 + (a * b + b * c + c * a).sum(axis=1))
    return abs(halves.sum()) > math.pi


def cause_of_contact(first, T_world_first, second, T_world_second):
    """Why two links touch, though Choreonoid finds no contact; None if they should not."""
    for a, b in itertools.product(first, second):
        gap = coal_distance(cached_coal_shape(a), T_world_first, cached_coal_shape(b), T_world_second)
        if isinstance(a.geometry, TriangleMesh) and isinstance(b.geometry, TriangleMesh):
            if gap == 0:
                return "crossing triangles that Choreonoid misses, as it does thrice on JAXON"
        elif gap < 2e-9:
            return "exact solids"
        elif lies_inside(a, T_world_first, b, T_world_second) or lies_inside(
            b, T_world_second, a, T_world_first
        ):
            return "one inside the other"
    return None


cached_coal_shape = cache(coal_shape)


@pytest.mark.parametrize("model", with_key("collision_samples"))
def test_verdicts_equal_choreonoids_or_come_from_exact_solids(model):
    body, samples = body_tools.load(shared(model)), expected(model)["collision_samples"]
    checker = checker_of(body)
    shapes = cache(lambda name: load_shapes(body.link(name).collision_shapes))
    for sample in samples:
        q = pose_of(body, sample["q"])
        ours = set(checker.colliding(q))
        theirs, marginal = (set(map(tuple, sample[key])) for key in ("colliding", "marginal"))
        assert theirs - marginal <= ours
        T = dict(zip(body.link_names, body.fk(q), strict=True))
        for first, second in ours - theirs - marginal:
            assert cause_of_contact(shapes(first), T[first], shapes(second), T[second]), (first, second)


def as_coal_has_it(link):
    """coal has no oval cylinder, so both sides get its triangles."""
    coal = pytest.importorskip("coal")
    shapes = (
        Shape(shape.tessellate(), shape.transform)
        if isinstance(coal_shape(shape)[0], coal.BVHModelOBBRSS)
        else shape
        for shape in load_shapes(link.collision_shapes)
    )
    return replace(link, collision_shapes=tuple(shapes))


@pytest.mark.parametrize(
    ("model", "count"),
    [
        ("demo", 5),
        ("example/panda.urdf", 10),
        ("example/talos_reduced.urdf", 1),
        ("reference/models/HRP4C/HRP4C.body", 5),
        ("field-models/hrp4c/HRP4Cmain.wrl", 2),
    ],
)
def test_distances_on_real_robots_equal_coals(model, count):
    body = load_model(model)
    body = Body(body.name, [as_coal_has_it(link) for link in body.links], additional=body.additional)
    checker = CollisionChecker(body)
    shapes = {link.name: list(map(coal_shape, link.collision_shapes)) for link in body.links}
    for q in np.random.default_rng(0).uniform(
        body.lower_limits, body.upper_limits, (count, len(body.joints))
    ):
        T = dict(zip(body.link_names, body.fk(q), strict=True))
        everything = checker.within(q, math.inf)
        assert len(everything) == len(checker.pairs)
        for first, second, distance, *_ in everything:
            parts = itertools.product(shapes[first], shapes[second])
            coals = min(coal_distance(a, T[first], b, T[second]) for a, b in parts)
            if distance == 0 and coals > 1e-6 and model in HAVE_PRIMITIVES_INSIDE_MESHES:
                a, b = body.link(first).collision_shapes, body.link(second).collision_shapes
                assert cause_of_contact(a, T[first], b, T[second]) == "one inside the other"
            else:
                assert distance == pytest.approx(coals, abs=1e-6)
        assert checker.nearest(q).distance == pytest.approx(everything[0].distance, abs=1e-8)
