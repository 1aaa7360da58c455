from pathlib import Path

import numpy as np
import pytest

from body_tools.geometry.appearance import Texture
from body_tools.geometry.mesh import TriangleMesh
from body_tools.geometry.primitives import Box, Capsule, Cone, Cylinder, Sphere
from body_tools.geometry.shading import corner_normals, texture_coordinates

ROOF = [[0, 0, 1], [0, 1, 1], [1, 0, 0], [-1, 0, 0]], [[0, 2, 1], [0, 1, 3]]
HALF = 0.5**0.5
PLAIN = Texture(Path("image.png"))


@pytest.mark.parametrize(
    ("crease", "ridge"), [(0, [HALF, 0, HALF]), (1.5, [HALF, 0, HALF]), (1.6, [0, 0, 1])]
)
def test_an_edge_is_smooth_only_within_the_crease_angle(crease, ridge):
    normals = corner_normals(TriangleMesh(*ROOF, crease_angle=crease))
    np.testing.assert_allclose(normals[0], [ridge, [HALF, 0, HALF], ridge], atol=1e-12)


def test_a_sphere_is_shaded_as_a_sphere_and_a_cylinder_keeps_its_rims():
    sphere = Sphere(divisions=40).tessellate()
    np.testing.assert_allclose(corner_normals(sphere), sphere.vertices[sphere.faces], atol=0.005)
    assert set(corner_normals(Cylinder().tessellate())[..., 1].round(12).ravel()) == {-1, 0, 1}


def test_given_normals_are_normalised_and_useless_ones_replaced():
    given = np.tile([0.0, 3, 0], (2, 3, 1))
    given[0, 0], given[0, 1] = 0, np.nan
    normals = corner_normals(TriangleMesh(*ROOF, normals=given))
    np.testing.assert_allclose(normals[0], [[HALF, 0, HALF], [HALF, 0, HALF], [0, 1, 0]])


@pytest.mark.parametrize("faces", [[], [[0, 0, 0]], [[0, 1, 2], [0, 2, 1]], [[0, 1, 2]] * 50_000])
def test_degenerate_meshes_get_unit_normals(faces):
    normals = corner_normals(TriangleMesh(np.eye(3), faces, crease_angle=4))
    assert normals.shape == (len(faces), 3, 3)
    np.testing.assert_allclose(np.linalg.norm(normals, axis=2), 1)


def test_the_texture_transform_translates_then_rotates_then_scales():
    mesh = TriangleMesh(np.eye(3), [[0, 1, 2]], tex_coords=[[[0, 0], [1, 0], [0, 1]]])
    texture = Texture(PLAIN.path, translation=(1, 0), scale=(2, 3), center=(0, 0.5), rotation=np.pi / 2)
    np.testing.assert_allclose(texture_coordinates(mesh, texture), [[[-1, 2.5], [-1, 5.5], [-3, 2.5]]])


@pytest.mark.parametrize("geometry", [Box((1, 2, 3)), Sphere(), Cylinder(), Cone(), Capsule()])
def test_a_primitive_takes_the_whole_image_unmirrored(geometry):
    st = texture_coordinates(geometry, PLAIN)
    np.testing.assert_allclose([st.min(axis=(0, 1)), st.max(axis=(0, 1))], [[0, 0], [1, 1]], atol=1e-7)
    assert (np.linalg.det(st[:, 1:] - st[:, :1]) > 0).all()


def test_a_mesh_without_coordinates_is_mapped_along_its_two_longest_sides():
    mesh = TriangleMesh([[1, 1, 1], [1, 5, 1], [1, 1, 3]], [[0, 1, 2]])
    np.testing.assert_allclose(texture_coordinates(mesh, PLAIN), [[[0, 0], [1, 0], [0, 0.5]]])
