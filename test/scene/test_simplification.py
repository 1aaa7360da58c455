"""Meshes with fewer triangles, for display."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from body_tools.errors import InputError
from body_tools.geometry.mesh import TriangleMesh
from body_tools.geometry.primitives import Box, Sphere
from body_tools.geometry.shapes import Shape
from body_tools.geometry.simplification import simplify_mesh, simplify_shapes

BALL = Sphere(1.0, 100).tessellate()


def sheet(side=40):
    """The unit square, as a grid of triangles that face up."""
    x, y = np.mgrid[0 : 1 : (side + 1) * 1j, 0 : 1 : (side + 1) * 1j]
    at = np.arange(x.size).reshape(x.shape)
    a, b, c, d = at[:-1, :-1], at[1:, :-1], at[1:, 1:], at[:-1, 1:]
    faces = np.concatenate([np.stack([a, b, c], 2), np.stack([a, c, d], 2)]).reshape(-1, 3)
    return TriangleMesh(np.stack([x, y, 0 * x], 2), faces)


def area_vectors(mesh):
    a, b, c = np.moveaxis(mesh.vertices[mesh.faces], 1, 0)
    return np.cross(b - a, c - a) / 2


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
@pytest.mark.parametrize("merged", [True, False])
def test_a_ball_stays_closed_and_round(scale, merged):
    corners = BALL.vertices[BALL.faces].reshape(-1, 3)
    mesh = TriangleMesh(*((BALL.vertices, BALL.faces) if merged else (corners, np.arange(len(corners)))))
    small = simplify_mesh(replace(mesh, vertices=(mesh.vertices + 10) * scale), 500)
    small = replace(small, vertices=small.vertices / scale - 10)
    assert 480 < len(small.faces) <= 500
    middles = small.vertices[small.faces].mean(axis=1)
    assert np.linalg.norm(middles, axis=1).min() > 0.96
    assert (np.sum(area_vectors(small) * middles, axis=1) > 0).all()
    edges = {(face[i], face[i - 1]) for face in small.faces.tolist() for i in range(3)}
    assert edges == {(end, start) for start, end in edges}


def test_a_sheet_keeps_its_border_and_its_texture():
    mesh = sheet()
    small = simplify_mesh(replace(mesh, tex_coords=mesh.vertices[mesh.faces][..., :2] * 3), 30)
    assert_allclose(abs(area_vectors(small)).sum(axis=0), [0, 0, 1], atol=1e-12)
    assert_allclose(small.tex_coords, small.vertices[small.faces][..., :2] * 3)


def test_a_seam_between_colours_stays_in_place():
    mesh = sheet()
    is_left = mesh.vertices[mesh.faces].mean(axis=1)[:, 0] < 0.25
    colors = np.where(is_left[:, None, None], [1.0, 0, 0], [0, 0, 1.0]).repeat(3, axis=1)
    small = simplify_mesh(replace(mesh, colors=colors), 40)
    assert_allclose(area_vectors(small)[:, 2] @ small.colors.mean(axis=1), [0.25, 0, 0.75], atol=1e-12)


@pytest.mark.parametrize("kind", ["tangle", "dust", "fan", "point", "line", "huge"])
def test_any_mesh_comes_within_the_limit(kind):
    rng, count = np.random.default_rng(0), 3000
    vertices, faces = rng.normal(size=(3 * count, 3)), np.arange(3 * count).reshape(-1, 3)
    if kind == "tangle":
        faces = rng.integers(0, 50, faces.shape)
    if kind == "fan":
        faces = np.stack([np.zeros(count, int), np.arange(count), np.arange(count) + 1], axis=1)
    vertices *= {"point": 0, "line": [1, 0, 0], "huge": 1e307}.get(kind, 1)
    small = simplify_mesh(TriangleMesh(vertices, faces), 100)
    assert len(small.faces) <= 100
    assert set(map(tuple, small.vertices)) <= set(map(tuple, vertices))


def test_a_small_mesh_is_returned_as_it_is_and_a_tiny_limit_is_refused():
    assert simplify_mesh(BALL, len(BALL.faces)) is BALL
    with pytest.raises(InputError, match="12 or more"):
        simplify_mesh(BALL, 3)


def test_shapes_share_the_limit_by_their_size():
    shapes = [Shape(BALL), Shape(BALL, np.diag([0.25, 0.25, 0.25, 1])), Shape(Box()), Shape(sheet(2))]
    large, small, *rest = simplify_shapes(shapes, 1008)
    assert rest == shapes[2:] and np.array_equal(small.transform, shapes[1].transform)
    counts = len(large.geometry.faces), len(small.geometry.faces)
    assert counts == pytest.approx((800, 200), abs=3) and sum(counts) <= 1000
    assert 0 < len(simplify_shapes(shapes, 0)[1].geometry.faces) <= 12
